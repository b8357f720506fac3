//! `check`: judges the solvers' answers on given files.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use serde::Serialize;
use smtquake_solver::interrupt;

use super::shared::SolverFlags;
use crate::Status;
use crate::console::{note, say, say_json};
use crate::input::{SeedFile, find_scripts, in_file, read_witnesses};
use crate::oracle::{Document, Finding, try_document};
use crate::target::Target;

#[derive(Args)]
#[command(after_help = "Example:\n  smtquake check suspect.smt2 --solver z3 --solver cvc5")]
pub struct Arguments {
    /// Scripts, or folders of .smt2 files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    solvers: SolverFlags,
    /// A model that may satisfy the script [default: the .model file beside it]
    #[arg(long, value_name = "MODEL")]
    witness: Option<PathBuf>,
    /// Print a line of JSON for each file
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Checked {
    file: String,
    answers: BTreeMap<String, Vec<&'static str>>,
    findings: Vec<Finding>,
    /// The first thing that each solver refused.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    rejections: BTreeMap<String, String>,
    /// Why only crashes were judged.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let files = find_scripts(&arguments.files)?;
    let targets = arguments.solvers.open()?;
    let mut status = Status::Clean;
    for file in &files {
        let mut checked = Checked { file: file.path.display().to_string(), ..Checked::default() };
        if let Err(error) = check(file, arguments, &targets, &mut checked) {
            note(format_args!("error: {error:#}"));
            (checked.error, status) = (Some(format!("{error:#}")), Status::BadInput);
        }
        if interrupt::requested() {
            bail!("interrupted");
        }
        if !checked.findings.is_empty() {
            status = status.max(Status::Found);
        }
        if arguments.json { say_json(&checked) } else { describe(&checked) }
    }
    Ok(status)
}

fn check(file: &SeedFile, arguments: &Arguments, targets: &[Target], checked: &mut Checked) -> Result<()> {
    let (text, file) = (file.text()?, &file.path);
    let document = Document::read(&text).map_err(|error| in_file(file, &error))?;
    let witnesses = read_witnesses(file, document.check_count(), arguments.witness.as_deref())?;
    let trial = try_document(
        &document,
        &witnesses,
        targets,
        &arguments.solvers.limits(),
        &arguments.solvers.oracles,
    )?;
    for hearing in &trial.hearings {
        let name = hearing.target.name().to_owned();
        let rejection = hearing.reply.rejection.clone().filter(|_| hearing.is_rejected());
        checked.rejections.extend(rejection.map(|rejection| (name.clone(), rejection)));
        checked.answers.insert(name, (0..document.check_count()).map(|check| hearing.word(check)).collect());
    }
    (checked.findings, checked.reason) = (trial.findings, document.doubt());
    Ok(())
}

fn describe(checked: &Checked) {
    if checked.error.is_some() {
        return;
    }
    say(&checked.file);
    for (name, answers) in &checked.answers {
        let answers = if answers.is_empty() { "the script has no check".into() } else { answers.join(" ") };
        match checked.rejections.get(name) {
            Some(rejection) => say(format_args!("  {name}: {answers} ({rejection})")),
            None => say(format_args!("  {name}: {answers}")),
        }
    }
    if let Some(reason) = &checked.reason {
        say(format_args!("  only crashes were judged: {reason}"));
    }
    let several_checks = checked.answers.values().any(|answers| answers.len() > 1);
    for finding in &checked.findings {
        let place = if several_checks { format!("at check {}: ", finding.check) } else { String::new() };
        say(format_args!("  {place}{finding}"));
    }
    if checked.findings.is_empty() {
        say("  no finding");
    }
}
