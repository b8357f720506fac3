//! `grammar sample`: writes formulas that a grammar gives.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::json;
use smtquake_campaign::{fresh_seed, load_grammar};
use smtquake_lang::print::print_script;
use smtquake_lang::{Dialect, Rng, TermId};
use smtquake_learn::Samples;

use crate::Status;
use crate::commands::shared::open_targets;
use crate::config::ConfigFlags;
use crate::console::{say, say_json};

pub const MOST_SAMPLES: i64 = 100_000;

#[derive(Args)]
pub struct Arguments {
    /// A grammar file, or a theory's name
    #[arg(value_name = "FILE")]
    grammar: PathBuf,
    /// How many formulas to write
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=MOST_SAMPLES))]
    count: u32,
    /// Keep to what this solver reads, in its dialect [default: every production]
    #[arg(long, value_name = "[NAME=]COMMAND")]
    solver: Option<String>,
    /// The start of the random numbers [default: a fresh one, which is printed]
    #[arg(long, value_name = "K")]
    rng_seed: Option<u64>,
    #[command(flatten)]
    config: ConfigFlags,
}

pub fn run(arguments: &Arguments, json: bool) -> Result<Status> {
    let grammar = load_grammar(&arguments.grammar)?;
    let in_file = arguments.config.read()?.solver.0.into_iter().next();
    let targets = open_targets(arguments.solver.clone().or(in_file).as_slice())?;
    let dialect = targets
        .first()
        .map_or(Dialect::standard(), |target| target.dialect());
    let rng_seed = arguments.rng_seed.unwrap_or_else(fresh_seed);
    let samples = Samples::draw(&grammar, arguments.count, dialect, &mut Rng::new(rng_seed));
    let path = arguments.grammar.display();
    ensure!(
        !samples.formulas.is_empty(),
        "{path} gives no formula that the solver reads; `grammar check` says why"
    );

    let text = |formulas: &[TermId]| print_script(&samples.script(formulas, true), dialect);
    if json {
        say_json(
            &json!({ "rng_seed": rng_seed, "samples": samples.formulas.chunks(1).map(text).collect::<Vec<_>>() }),
        );
    } else {
        say(format_args!(
            "; --rng-seed {rng_seed}\n{}",
            text(&samples.formulas).trim_end()
        ));
    }
    Ok(Status::Clean)
}
