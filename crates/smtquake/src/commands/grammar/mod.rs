//! `grammar`: prints, samples, checks and learns the generators of the strategy `once4all`.

mod check;
mod learn;
mod sample;

use anyhow::Result;
use clap::{Args, Subcommand};
use serde_json::json;
use smtquake_lang::theory::Theory;
use smtquake_learn::Validators;
use smtquake_solver::Limits;
use smtquake_strategy::grammar::built_in_text;

use super::shared::{announce, ensure_started, open_or_find};
use crate::Status;
use crate::config::{ConfigFlags, Time, fill};
use crate::console::{say, say_json};

#[derive(Args)]
#[command(
    after_help = "Example:\n  smtquake grammar print strings > mine.grammar\n  \
    smtquake grammar check mine.grammar --solver z3\n  smtquake fuzz --strategy once4all --grammar mine.grammar"
)]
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
        #[arg(value_parser = crate::parsers::theory_names())]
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
            let text = Theory::ALL
                .iter()
                .find(|(_, name)| name == theory)
                .map(|(theory, _)| built_in_text(*theory))
                .unwrap_or_default();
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

#[derive(Args)]
pub struct ReaderFlags {
    /// A solver: a program with its arguments, or an installed release such as z3@4.8.7. May be repeated.
    /// [default: the solvers on PATH]
    #[arg(long = "solver", value_name = "[NAME=]COMMAND")]
    solvers: Vec<String>,
    /// The longest that one solver call may take [default: 10s]
    #[arg(long, value_name = "T")]
    timeout: Option<Time>,
    #[command(flatten)]
    config: ConfigFlags,
}

impl ReaderFlags {
    fn open(&self) -> Result<Validators> {
        let (config, mut solvers) = (self.config.read()?, self.solvers.clone());
        fill(&mut solvers, &config.solver.0);
        let targets = open_or_find(&solvers, &[])?;
        announce(&targets);
        ensure_started(&targets)?;
        let mut limits = Limits::default();
        let timeout = self.timeout.or(config.timeout.0);
        limits.time = timeout.map_or(limits.time, |it| it.0);
        Ok(Validators { targets, limits })
    }
}
