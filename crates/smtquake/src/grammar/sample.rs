//! `grammar sample`, and the drawing of samples for the other actions.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::json;
use smtquake_lang::print::print_script;
use smtquake_lang::{Command, Dialect, Rng, Script, TermId, Terms};
use smtquake_strategy::grammar::{Draft, Grammar, Reach};
use smtquake_strategy::{Context, NoSolvers, Settings};

use crate::Status;
use crate::commands::shared::open_targets;
use crate::console::{say, say_json};
use crate::recipe::fresh_seed;

/// Failures in a row after which a grammar is taken to give nothing.
const PATIENCE: usize = 20;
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
}

pub fn run(arguments: &Arguments, json: bool) -> Result<Status> {
    let grammar = super::load(&arguments.grammar)?;
    let targets = open_targets(arguments.solver.as_slice())?;
    let dialect = targets.first().map_or(Dialect::standard(), |target| target.dialect());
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
        say(format_args!("; --rng-seed {rng_seed}\n{}", text(&samples.formulas).trim_end()));
    }
    Ok(Status::Clean)
}

pub struct Samples {
    draft: Draft,
    terms: Arc<Terms>,
    pub formulas: Vec<TermId>,
}

impl Samples {
    /// Fewer than `count` only if the dialect has too little of the grammar.
    pub fn draw(grammar: &Grammar, count: u32, dialect: &Dialect, rng: &mut Rng) -> Samples {
        let context = &mut Context { rng, dialect, settings: &Settings::default(), solvers: &NoSolvers };
        let mut draft = Draft::new(Reach::Solver, context);
        let formula = |_| (0..PATIENCE).find_map(|_| grammar.formula(&mut draft, &[], context));
        let formulas = (0..count).map_while(formula).collect();
        Samples { terms: draft.freeze(), draft, formulas }
    }

    pub fn script(&self, formulas: &[TermId], with_check: bool) -> Script {
        let mut script = self.draft.script(&self.terms, formulas);
        script.commands.extend(with_check.then_some(Command::Check));
        script
    }
}
