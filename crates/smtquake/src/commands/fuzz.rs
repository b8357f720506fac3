//! `fuzz`: runs a campaign, and sums it up.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use serde::Serialize;

use super::shared::{SolverFlags, cores, duration};
use crate::Status;
use crate::campaign::{self, Plan, Summary};
use crate::console::{count, note, say, say_json};
use crate::input::find_seeds;
use crate::recipe::RecipeFlags;
use crate::store::{Known, Listed, Store, Totals};

pub const DEFAULT_FOLDER: &str = "smtquake-out";

#[derive(Args)]
#[command(after_help = "Examples:\n  smtquake fuzz --solver z3@4.8.7 --time 1m\n  \
                        smtquake fuzz seeds/ --solver ./build/z3 --solver cvc5 --theory strings --time 2h --out strings")]
pub struct Arguments {
    /// Scripts, or folders of .smt2 files [default: the built-in seeds]
    #[arg(value_name = "SEED")]
    seeds: Vec<PathBuf>,
    #[command(flatten)]
    solvers: SolverFlags,
    /// Stop after this long [default: at Ctrl-C]
    #[arg(long, value_name = "T", value_parser = duration)]
    time: Option<Duration>,
    /// Stop after this many tests
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    tests: Option<u64>,
    /// How many solver calls run at once [default: the cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The campaign's folder. The same folder resumes it.
    #[arg(long, value_name = "DIR", default_value = DEFAULT_FOLDER)]
    out: PathBuf,
    /// Keep triggers as they were found
    #[arg(long)]
    no_reduce: bool,
    /// The most of the campaign's time that goes to reducing new bugs
    #[arg(long, value_name = "PERCENT", default_value_t = 40, value_parser = clap::value_parser!(u8).range(..=100))]
    reduce_share: u8,
    /// A campaign whose bugs are known: exit with 1 only for a new one. May be repeated.
    #[arg(long, value_name = "DIR")]
    known: Vec<PathBuf>,
    /// Start a solver process for each test, and reuse none
    #[arg(long)]
    fresh: bool,
    /// Choose seeds and strategies evenly, and not by what they yield
    #[arg(long)]
    uniform: bool,
    /// Say why each seed is skipped and each case rejected
    #[arg(long, short)]
    verbose: bool,
    /// Print one JSON summary at the end
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    recipe: RecipeFlags,
}

#[derive(Serialize)]
struct Fuzzed<'f> {
    #[serde(flatten)]
    summary: &'f Summary,
    rng_seed: u64,
    totals: &'f Totals,
    bugs: &'f [Listed],
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let mut plan = Plan {
        recipe: arguments.recipe.recipe(true)?,
        seeds: find_seeds(&arguments.seeds)?,
        targets: arguments.solvers.open()?,
        limits: arguments.solvers.limits(),
        oracles: arguments.solvers.oracles.clone(),
        time: arguments.time,
        tests: arguments.tests,
        jobs: arguments.jobs.unwrap_or_else(cores).get(),
        folder: arguments.out.clone(),
        reduce_share: if arguments.no_reduce { 0.0 } else { f64::from(arguments.reduce_share) / 100.0 },
        is_uniform: arguments.uniform,
        is_fresh: arguments.fresh,
        known: Known::read(&arguments.known)?,
        verbose: arguments.verbose,
        bugs_to_stderr: arguments.json,
    };
    let (summary, store) = campaign::run(&mut plan, Store::claim(&arguments.out)?)?;
    let bugs = plan.known.mark(store.list());
    if summary.seeds_skipped > 0 && !arguments.verbose {
        note(format_args!("skipped {}; --verbose says why", count(summary.seeds_skipped, "seed")));
    }
    if arguments.json {
        say_json(&Fuzzed {
            summary: &summary,
            rng_seed: plan.recipe.rng_seed,
            totals: &store.totals,
            bugs: &bugs,
        });
    } else {
        describe(&summary, &bugs, arguments);
    }
    Ok(if bugs.iter().all(|bug| bug.known) { Status::Clean } else { Status::Found })
}

fn describe(summary: &Summary, bugs: &[Listed], arguments: &Arguments) {
    say(format_args!(
        "{} of {} in {:.1} s: {}, {} rejected, {}",
        count(summary.tests, "test"),
        count(summary.seeds_used, "seed"),
        summary.seconds,
        count(summary.solver_calls, "solver call"),
        summary.rejected,
        count(summary.timeouts, "time-out"),
    ));
    if bugs.is_empty() {
        return say("no bug found");
    }
    let proved = bugs.iter().filter(|bug| bug.finding.proved).count();
    let folder = arguments.out.display().to_string();
    let folder = shlex::try_quote(&folder).unwrap_or_default();
    let new = bugs.iter().filter(|bug| !bug.known).count();
    let new = if arguments.known.is_empty() { String::new() } else { format!(", {new} new") };
    say(format_args!(
        "{}, {proved} proved{new}; `smtquake bugs {folder}` lists them",
        count(bugs.len(), "bug")
    ));
}
