//! A campaign for each strategy on an instrumented or gcov-built solver, and how much of the solver each reaches.

mod edges;
mod gcov;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use smtquake_oracle::Target;
use smtquake_solver::{Solver, interrupt};
use smtquake_strategy::{STRATEGIES, Strategy};
use smtquake_triage::store::Store;
use tracing::info;

use crate::{Listener, NoSeed, Plan};
use gcov::Covered;

const DEFAULT_TIME: Duration = Duration::from_secs(60);

#[derive(Serialize)]
pub struct Row {
    pub strategy: &'static str,
    pub tests: u64,
    /// Of an instrumented solver.
    pub edges: Option<usize>,
    pub lines: usize,
    pub functions: usize,
    /// The lines that no other row has.
    pub own_lines: usize,
}

#[derive(Serialize)]
pub struct Table {
    /// Those that the solver has.
    pub lines: usize,
    pub functions: usize,
    pub strategies: Vec<Row>,
    pub all: Row,
}

pub fn measure(plan: &mut Plan, gcov: &str, listener: Listener) -> Result<Table> {
    let [target] = &plan.targets[..] else {
        bail!("coverage is of one solver; name it with --solver")
    };
    let solver = target.solver().clone();
    let folder = std::path::absolute(&plan.folder)?;
    let chosen = plan.recipe.clone();
    // Under gcov a process writes its counts as it exits, and a reduction is no part of a strategy.
    plan.is_fresh |= solver.covered_build().is_none();
    plan.reduce_share = 0.0;
    plan.time = plan.time.or(plan.tests.is_none().then_some(DEFAULT_TIME));

    // The seeds as they are come first, as the baseline.
    let all = STRATEGIES.iter().copied();
    let baseline = all.filter(|strategy| !strategy.is_endless());
    let chosen_ones = chosen.strategies.iter().map(|(strategy, _)| *strategy);
    let others = chosen_ones.filter(|strategy| strategy.is_endless());
    let mut results = Vec::new();
    for strategy in baseline.chain(others) {
        plan.recipe = chosen.clone();
        plan.recipe.strategies = vec![(strategy, 1)];
        plan.recipe.layers.retain(|_| strategy.is_endless());
        let (tests, prefix) = run_strategy(plan, strategy, &solver, &folder, listener)?;
        ensure!(!interrupt::requested(), "interrupted");
        let covered = match solver.covered_build() {
            Some(build) => edges::covered(&plan.folder, build, &solver, &plan.limits)?,
            None => Covered::read(&prefix, gcov)?,
        };
        ensure!(
            tests == 0 || !covered.lines.is_empty(),
            "`{}` wrote no counts; build it with `smtquake instrument`, or with gcc --coverage",
            solver.name
        );
        results.push((strategy.name(), tests, covered));
    }
    Ok(tabulate(&results))
}

/// Gives the tests of all runs in its folder, and where their counts are.
fn run_strategy(
    plan: &mut Plan,
    strategy: &dyn Strategy,
    solver: &Solver,
    folder: &Path,
    listener: Listener,
) -> Result<(u64, PathBuf)> {
    plan.folder = folder.join(strategy.name());
    let counting_in = |prefix: &Path| -> Result<Solver> {
        let mut solver = solver.clone();
        let prefix = prefix.to_str().context("the folder's path is not UTF-8")?;
        solver.environment.extend([
            ("GCOV_PREFIX".into(), prefix.into()),
            ("GCOV_PREFIX_STRIP".into(), "0".into()),
        ]);
        Ok(solver)
    };
    let prefix = plan.folder.join("gcov");
    plan.targets = vec![Target::probed_apart(
        counting_in(&prefix)?,
        counting_in(&folder.join("probes"))?,
    )];
    let store = Store::claim(&plan.folder)?;
    match crate::run(plan, store, listener) {
        Ok((_, store)) => Ok((store.totals.tests, prefix)),
        Err(error) if strategy.is_endless() && error.is::<NoSeed>() => {
            info!("warning: {}: {error}", strategy.name());
            Ok((0, prefix))
        }
        Err(error) => Err(error),
    }
}

fn tabulate(results: &[(&'static str, u64, Covered)]) -> Table {
    let run = |places: &HashMap<u64, bool>| places.values().filter(|has_run| **has_run).count();
    let row = |strategy, tests, covered: &Covered| {
        let runners = |place| {
            results
                .iter()
                .filter(|result| result.2.lines.get(place) == Some(&true))
                .count()
        };
        let own_lines = covered
            .lines
            .iter()
            .filter(|(place, has_run)| **has_run && runners(*place) == 1)
            .count();
        Row {
            strategy,
            tests,
            edges: covered.edges.as_ref().map(HashSet::len),
            lines: run(&covered.lines),
            functions: run(&covered.functions),
            own_lines,
        }
    };
    let mut all = Covered::default();
    results.iter().for_each(|result| all.add(&result.2));
    Table {
        lines: all.lines.len(),
        functions: all.functions.len(),
        strategies: results
            .iter()
            .map(|(strategy, tests, covered)| row(strategy, *tests, covered))
            .collect(),
        all: row("all", results.iter().map(|result| result.1).sum(), &all),
    }
}
