//! `coverage`: a campaign for each strategy on an instrumented or gcov-built solver, and how much of the solver each reaches.

use anyhow::Result;
use clap::Args;
use smtquake_campaign::coverage::{Row, Table, measure};

use crate::Status;
use crate::commands::fuzz;
use crate::console::{say, say_json};
use crate::progress::Progress;

const DEFAULT_FOLDER: &str = "smtquake-coverage";

#[derive(Args)]
#[group(skip)]
#[command(
    after_help = "Build the solver with `smtquake instrument`, or with gcc --coverage. --time and --tests count for each strategy \
                        [default: 1m], and --out is smtquake-coverage.\n\n\
                        Example:\n  smtquake coverage seeds/ --solver ./build/z3 --time 10m"
)]
pub struct Arguments {
    /// The gcov of the compiler that built the solver
    #[arg(long, value_name = "PROGRAM", default_value = "gcov")]
    gcov: String,
    #[command(flatten)]
    campaign: fuzz::Arguments,
}

pub fn run(Arguments { gcov, mut campaign }: Arguments) -> Result<Status> {
    campaign.solvers.configure(&campaign.config.read()?);
    let progress = Progress::new(true);
    let mut plan = campaign.plan(campaign.out.clone().unwrap_or(DEFAULT_FOLDER.into()))?;

    let table = measure(&mut plan, &gcov, &|event| progress.show(event))?;
    if campaign.json {
        say_json(&table)
    } else {
        describe(&table)
    }
    Ok(Status::Clean)
}

fn describe(table: &Table) {
    let share = |part: usize, whole: usize| {
        format!("{part} ({:.1}%)", 100.0 * part as f64 / whole.max(1) as f64)
    };
    say(format_args!(
        "{:<11} {:>9} {:>16} {:>16} {:>11}{}",
        "strategy",
        "tests",
        "lines",
        "functions",
        "own lines",
        table.all.edges.map_or("", |_| "     edges")
    ));
    for Row {
        strategy,
        tests,
        edges,
        lines,
        functions,
        own_lines,
    } in table.strategies.iter().chain([&table.all])
    {
        let lines = share(*lines, table.lines);
        let functions = share(*functions, table.functions);
        let edges = edges
            .map(|edges| format!(" {edges:>9}"))
            .unwrap_or_default();
        say(format_args!(
            "{strategy:<11} {tests:>9} {lines:>16} {functions:>16} {own_lines:>11}{edges}"
        ));
    }
    say(format_args!(
        "The solver has {} lines in {} functions.",
        table.lines, table.functions
    ));
}
