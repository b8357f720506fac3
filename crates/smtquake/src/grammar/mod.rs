//! `grammar`: prints, samples, checks and learns the generators of the strategy `once4all`.

mod chat;
mod check;
mod learn;
mod reading;
mod sample;

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use clap::{Args, Subcommand};
use serde_json::json;
use smtquake_lang::theory::Theory;
use smtquake_strategy::grammar::{Grammar, built_in, built_in_text};

use crate::Status;
use crate::console::{say, say_json};
use crate::input::{in_file, read_settings};

#[derive(Args)]
#[command(after_help = "Example:\n  smtquake grammar print strings > mine.grammar\n  \
    smtquake grammar check mine.grammar --solver z3\n  smtquake fuzz --strategy once4all --grammar mine.grammar")]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Action {
    /// Write a theory's built-in generator as a grammar file
    Print {
        #[arg(value_parser = Theory::ALL.map(|(_, name)| name))]
        theory: String,
    },
    /// Write formulas that a grammar gives
    Sample(sample::Arguments),
    /// Read a grammar, and ask solvers whether they read its productions and samples
    Check(check::Arguments),
    /// Have a language model turn a theory's documentation into a grammar
    Learn(Box<learn::Arguments>),
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    match &arguments.action {
        Action::Print { theory } => {
            let text = theory_named(theory).map(built_in_text).unwrap_or_default();
            if arguments.json {
                say_json(&json!({ "theory": theory, "text": text }))
            } else {
                say(text.trim_end())
            }
            Ok(Status::Clean)
        }
        Action::Sample(own) => sample::run(own, arguments.json),
        Action::Check(own) => check::run(own, arguments.json),
        Action::Learn(own) => learn::run(own, arguments.json),
    }
}

fn theory_named(name: &str) -> Option<Theory> {
    Theory::ALL.iter().find(|(_, own)| *own == name).map(|(theory, _)| *theory)
}

/// A grammar file or, where there is no such file, the built-in generator of the theory of this name.
pub fn load(path: &Path) -> Result<Arc<Grammar>> {
    match path.to_str().and_then(theory_named).filter(|_| !path.is_file()) {
        Some(theory) => Ok(built_in(theory).clone()),
        None => Ok(Arc::new(Grammar::read(&read_settings(path)?).map_err(|error| in_file(path, &error))?)),
    }
}
