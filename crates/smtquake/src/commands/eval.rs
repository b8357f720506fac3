//! `eval`: judges a model.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use serde::Serialize;
use smtquake_files::count;
use smtquake_files::input::{in_file, read_model_text, read_text, witness_path};
use smtquake_lang::eval::DEFAULT_BUDGET;
use smtquake_lang::read::read_script;
use smtquake_oracle::{ModelVerdict, Precision, judge_model_at};

use crate::Status;
use crate::console::{say, say_json};

#[derive(Args)]
#[command(
    after_help = "Exit status: 1 if the model makes an assertion false.\n\n\
                        Example:\n  z3 -model query.smt2 > query.model\n  smtquake eval query.smt2 --model query.model"
)]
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
    let Arguments {
        file,
        model,
        check,
        json,
    } = arguments;
    let script = read_script(&read_text(file)?).map_err(|error| in_file(file, &error))?;
    let checks = script.check_count();
    let check = &check
        .or_else(|| (0..checks).find(|&check| witness_path(file, check) == *model))
        .unwrap_or(0);
    ensure!(
        *check < checks.max(1),
        "{} has {}, counted from 0",
        file.display(),
        count(checks, "check")
    );

    let (text, query) = (read_model_text(model)?, script.query(*check));
    // Only Yices, and releases that have the older escapes, write this header.
    let has_header = text.contains("(model");
    let judge = |rounds_decimals| {
        let precision = Precision {
            rounds_decimals,
            ..Precision::default()
        };
        judge_model_at(
            precision,
            &text,
            &script,
            &query,
            || has_header,
            DEFAULT_BUDGET,
        )
        .map_err(|error| in_file(model, &error))
    };
    let may_be_from_yices = has_header || text.lines().any(|line| line.starts_with("(= "));
    let (value, reason) = match (judge(may_be_from_yices)?, &script.doubt) {
        (_, Some(doubt)) => ("unknown", doubt.clone()),
        (ModelVerdict::True(_), _) => ("true", "every assertion is true under the model".into()),
        (ModelVerdict::False(fault), _) => match judge(true)? {
            ModelVerdict::Unknown { reason, .. } => ("false", reason),
            _ => ("false", fault),
        },
        (ModelVerdict::Unknown { reason, .. }, _) => ("unknown", reason),
    };
    if *json {
        say_json(&Evaluated { value, reason })
    } else {
        say(format_args!("{value}: {reason}"))
    }
    Ok(if value == "false" {
        Status::Found
    } else {
        Status::Clean
    })
}
