//! `eval`: judges a model.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use serde::Serialize;
use smtquake_lang::read::read_script;

use crate::Status;
use crate::console::{count, say, say_json};
use crate::input::{in_file, read_text, witness_path};
use crate::oracle::{ModelVerdict, judge_model};

#[derive(Args)]
#[command(after_help = "Exit status: 1 if the model makes an assertion false.\n\n\
                        Example:\n  z3 -model query.smt2 > query.model\n  smtquake eval query.smt2 --model query.model")]
pub struct Arguments {
    file: PathBuf,
    /// A model as a solver printed it, with or without a leading `sat`
    #[arg(long)]
    model: PathBuf,
    /// Which check the model is for, counted from 0 [default: K for FILE.K.model, else 0]
    #[arg(long, value_name = "INDEX")]
    check: Option<usize>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Evaluated {
    value: &'static str,
    reason: String,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let Arguments { file, model, check, json } = arguments;
    let script = read_script(&read_text(file)?).map_err(|error| in_file(file, &error))?;
    let checks = script.check_count();
    let check =
        &check.or_else(|| (0..checks).find(|&check| witness_path(file, check) == *model)).unwrap_or(0);
    ensure!(*check < checks.max(1), "{} has {}, counted from 0", file.display(), count(checks, "check"));

    let text = read_text(model)?;
    // Only releases that write this header have the older escapes.
    let verdict = judge_model(&text, &script, &script.query(*check), || text.contains("(model"));
    let (value, reason) = match (verdict.map_err(|error| in_file(model, &error))?, script.doubt) {
        (_, Some(doubt)) => ("unknown", doubt),
        (ModelVerdict::True(_), _) => ("true", "every assertion is true under the model".into()),
        (ModelVerdict::False(fault), _) => ("false", fault),
        (ModelVerdict::Unknown { reason, .. }, _) => ("unknown", reason),
    };
    if *json {
        say_json(&Evaluated { value, reason })
    } else {
        say(format_args!("{value}: {reason}"))
    }
    Ok(if value == "false" { Status::Found } else { Status::Clean })
}
