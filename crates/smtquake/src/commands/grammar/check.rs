//! `grammar check`: what the solvers make of a grammar's productions and samples.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use smtquake_campaign::load_grammar;
use smtquake_files::count;
use smtquake_learn::Complaint;
use smtquake_learn::check::{Checked, Remark, Sampling, Validity, check};

use super::ReaderFlags;
use super::sample::MOST_SAMPLES;
use crate::Status;
use crate::console::{say, say_json};

const MOST_COMPLAINTS_SHOWN: usize = 5;

#[derive(Args)]
#[command(after_help = "Exit status: 1 if a sample is refused, or a production by every solver.")]
pub struct Arguments {
    /// A grammar file, or a theory's name
    #[arg(value_name = "FILE")]
    grammar: PathBuf,
    /// How many samples each solver gets, made of the productions that it has
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..=MOST_SAMPLES))]
    count: u32,
    /// Solve each sample too, which is slower: some solvers refuse a term only then
    #[arg(long)]
    solve: bool,
    /// The start of the random numbers
    #[arg(long, value_name = "K", default_value_t = 0)]
    rng_seed: u64,
    #[command(flatten)]
    solvers: ReaderFlags,
}

pub fn run(arguments: &Arguments, json: bool) -> Result<Status> {
    let (grammar, readers) = (load_grammar(&arguments.grammar)?, arguments.solvers.open()?);
    let sampling = Sampling {
        count: arguments.count,
        solve: arguments.solve,
        rng_seed: arguments.rng_seed,
    };
    let checked = check(&grammar, &readers, &sampling)?;

    if json {
        say_json(&checked)
    } else {
        describe(&checked, arguments)
    }
    let is_clean =
        checked.refused.is_empty() && checked.solvers.iter().all(|one| one.errors.is_empty());
    let has_samples = checked.solvers.iter().any(|one| one.samples > 0);
    Ok(if is_clean && has_samples {
        Status::Clean
    } else {
        Status::Found
    })
}

fn describe(checked: &Checked, arguments: &Arguments) {
    let path = arguments.grammar.display();
    let rules = count(checked.rules, "rule");
    let productions = count(checked.productions, "production");
    say(format_args!(
        "{path}: {rules}, {productions}, {} of them foreign",
        checked.foreign
    ));
    for Remark { line, text, reason } in checked.unreachable.iter().chain(&checked.refused) {
        say(format_args!("{path}:{line}: {text}: {reason}"));
    }
    for Validity {
        solver,
        productions,
        samples,
        valid,
        errors,
    } in &checked.solvers
    {
        match samples {
            0 => say(format_args!(
                "{solver} has too little of the grammar for any sample"
            )),
            _ => say(format_args!(
                "{solver} has {}, and reads {valid} of {}",
                count(*productions, "production"),
                count(*samples, "sample")
            )),
        }
        for Complaint { reason, count } in errors.iter().take(MOST_COMPLAINTS_SHOWN) {
            say(format_args!("  {count} × {reason}"));
        }
    }
}
