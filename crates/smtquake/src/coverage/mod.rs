//! `coverage`: a campaign for each strategy on a gcov-built solver, and how much of the solver each reaches.

mod gcov;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use serde::Serialize;
use smtquake_solver::{Solver, interrupt};
use smtquake_strategy::{STRATEGIES, Strategy};

use crate::Status;
use crate::campaign::{self, Plan};
use crate::commands::fuzz;
use crate::console::{note, say, say_json};
use crate::store::Store;
use crate::target::Target;
use gcov::Covered;

const DEFAULT_FOLDER: &str = "smtquake-coverage";
const DEFAULT_TIME: Duration = Duration::from_secs(60);

#[derive(Args)]
#[group(skip)]
#[command(after_help = "Build the solver with gcc --coverage. --time and --tests count for each strategy \
                        [default: 1m], and --out is smtquake-coverage.\n\n\
                        Example:\n  smtquake coverage seeds/ --solver ./build-gcov/z3 --time 10m")]
pub struct Arguments {
    /// The gcov of the compiler that built the solver
    #[arg(long, value_name = "PROGRAM", default_value = "gcov")]
    gcov: String,
    #[command(flatten)]
    campaign: fuzz::Arguments,
}

#[derive(Serialize)]
struct Row {
    strategy: &'static str,
    tests: u64,
    lines: usize,
    functions: usize,
    /// The lines that no other row has.
    own_lines: usize,
}

#[derive(Serialize)]
struct Table {
    /// Those that the solver has.
    lines: usize,
    functions: usize,
    strategies: Vec<Row>,
    all: Row,
}

pub fn run(Arguments { gcov, campaign }: &Arguments) -> Result<Status> {
    let mut plan = campaign.plan(campaign.out.clone().unwrap_or(DEFAULT_FOLDER.into()))?;
    let [target] = &plan.targets[..] else { bail!("coverage is of one solver; name it with --solver") };
    let (solver, folder, chosen) =
        (target.solver().clone(), std::path::absolute(&plan.folder)?, plan.recipe.clone());
    // A process writes its counts as it exits, and a reduction is no part of a strategy.
    (plan.is_fresh, plan.reduce_share, plan.bugs_to_stderr) = (true, 0.0, true);
    plan.time = plan.time.or(plan.tests.is_none().then_some(DEFAULT_TIME));

    // The seeds as they are come first, as the baseline.
    let baseline = STRATEGIES.iter().copied().filter(|strategy| !strategy.is_endless());
    let others =
        chosen.strategies.iter().map(|(strategy, _)| *strategy).filter(|strategy| strategy.is_endless());
    let mut results = Vec::new();
    for strategy in baseline.chain(others) {
        plan.recipe = chosen.clone();
        plan.recipe.strategies = vec![(strategy, 1)];
        plan.recipe.layers.retain(|_| strategy.is_endless());
        let (tests, prefix) = run_strategy(&mut plan, strategy, &solver, &folder)?;
        ensure!(!interrupt::requested(), "interrupted");
        let covered = Covered::read(&prefix, gcov)?;
        ensure!(
            tests == 0 || !covered.lines.is_empty(),
            "`{}` wrote no counts; build it with gcc --coverage",
            solver.name
        );
        results.push((strategy.name(), tests, covered));
    }
    let table = tabulate(&results);
    if campaign.json {
        say_json(&table)
    } else {
        describe(&table)
    }
    Ok(Status::Clean)
}

/// Gives the tests of all runs in its folder, and where their counts are.
fn run_strategy(
    plan: &mut Plan,
    strategy: &dyn Strategy,
    solver: &Solver,
    folder: &Path,
) -> Result<(u64, PathBuf)> {
    plan.folder = folder.join(strategy.name());
    let counting_in = |prefix: &Path| -> Result<Solver> {
        let mut solver = solver.clone();
        let prefix = prefix.to_str().context("the folder's path is not UTF-8")?;
        solver.environment =
            vec![("GCOV_PREFIX".into(), prefix.into()), ("GCOV_PREFIX_STRIP".into(), "0".into())];
        Ok(solver)
    };
    let prefix = plan.folder.join("gcov");
    plan.targets = vec![Target::probed_apart(counting_in(&prefix)?, counting_in(&folder.join("probes"))?)];
    let store = Store::claim(&plan.folder)?;
    match campaign::run(plan, store) {
        Ok((_, store)) => Ok((store.totals.tests, prefix)),
        Err(error) if strategy.is_endless() && error.is::<campaign::NoSeed>() => {
            note(format_args!("warning: {}: {error}", strategy.name()));
            Ok((0, prefix))
        }
        Err(error) => Err(error),
    }
}

fn tabulate(results: &[(&'static str, u64, Covered)]) -> Table {
    let run = |places: &HashMap<u64, bool>| places.values().filter(|has_run| **has_run).count();
    let row = |strategy, tests, covered: &Covered| {
        let runners =
            |place| results.iter().filter(|result| result.2.lines.get(place) == Some(&true)).count();
        let own_lines =
            covered.lines.iter().filter(|(place, has_run)| **has_run && runners(*place) == 1).count();
        Row { strategy, tests, lines: run(&covered.lines), functions: run(&covered.functions), own_lines }
    };
    let mut all = Covered::default();
    results.iter().for_each(|result| all.add(&result.2));
    Table {
        lines: all.lines.len(),
        functions: all.functions.len(),
        strategies: results.iter().map(|(strategy, tests, covered)| row(strategy, *tests, covered)).collect(),
        all: row("all", results.iter().map(|result| result.1).sum(), &all),
    }
}

fn describe(table: &Table) {
    let share =
        |part: usize, whole: usize| format!("{part} ({:.1}%)", 100.0 * part as f64 / whole.max(1) as f64);
    say(format_args!(
        "{:<9} {:>9} {:>16} {:>16} {:>11}",
        "strategy", "tests", "lines", "functions", "own lines"
    ));
    for Row { strategy, tests, lines, functions, own_lines } in table.strategies.iter().chain([&table.all]) {
        let (lines, functions) = (share(*lines, table.lines), share(*functions, table.functions));
        say(format_args!("{strategy:<9} {tests:>9} {lines:>16} {functions:>16} {own_lines:>11}"));
    }
    say(format_args!("The solver has {} lines in {} functions.", table.lines, table.functions));
}
