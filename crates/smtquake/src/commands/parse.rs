//! `parse`: reads and sort-checks scripts.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde::Serialize;
use smtquake_files::input::{SeedFile, find_scripts, in_file};
use smtquake_lang::Dialect;
use smtquake_lang::print::print_script;
use smtquake_lang::read::read_source;
use smtquake_lang::sexpr::Forest;

use crate::Status;
use crate::console::{note, say, say_json};

#[derive(Args)]
#[command(
    after_help = "Exit status: 2 if a file cannot be read or is ill-sorted.\n\n\
                        Example:\n  smtquake parse benchmarks/ --json"
)]
pub struct Arguments {
    /// Scripts, or folders of .smt2 files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Write each script back from its sorted terms
    #[arg(long)]
    print: bool,
    /// Print a line of JSON for each file
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Parsed {
    file: String,
    read: bool,
    sorted: bool,
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    script: Option<String>,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let files = find_scripts(&arguments.files)?;
    let mut status = Status::Clean;
    for file in &files {
        let mut parsed = Parsed {
            file: file.path.display().to_string(),
            ..Parsed::default()
        };
        if let Err(error) = parse(file, arguments.print, &mut parsed) {
            note(format_args!("error: {error:#}"));
            (parsed.reason, status) = (Some(format!("{error:#}")), Status::BadInput);
        }
        match &parsed.script {
            _ if arguments.json => say_json(&parsed),
            Some(script) => say(script.trim_end()),
            None if parsed.sorted => say(format_args!("{}: well-sorted", parsed.file)),
            None => {}
        }
    }
    Ok(status)
}

fn parse(file: &SeedFile, print: bool, parsed: &mut Parsed) -> Result<()> {
    let (text, file) = (file.text()?, &file.path);
    let forest = Forest::read(&text).map_err(|error| in_file(file, &error))?;
    parsed.read = true;
    let source = read_source(&forest).map_err(|error| in_file(file, &error))?;
    parsed.sorted = true;
    parsed.script = print.then(|| print_script(&source.script, Dialect::standard()));
    Ok(())
}
