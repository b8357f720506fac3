//! `compare`: says what changes on the user's files from one solver to another.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use smtquake_compare::{Class, Comparison, FileResult, Plan};
use smtquake_files::count;
use smtquake_files::input::find_scripts;
use smtquake_report::printable;
use smtquake_solver::interrupt;

use super::shared::{SlowdownFlags, SolverFlags, cores, ensure_started};
use crate::Status;
use crate::config::ConfigFlags;
use crate::console::{note, say, say_json};
use crate::progress::TaskProgress;

/// The lines that the changes may take, so that the summary fits a screen.
const CHANGE_LINES: usize = 16;

#[derive(Args)]
#[command(
    mut_arg("oracles", |it| it.hide(true)),
    mut_arg("solvers", |it| it.help("The baseline, and then the candidate. With one solver, its unstable files are listed")),
    mut_arg("timeout", |it| it.help("The processor time that one file may take [default: 10s]")),
    after_help = "Exit status: 1 for a change for the worse, and 2 if a file cannot be read or no check is answered.\n\n\
    Examples:\n  smtquake compare queries/ --solver old=z3@4.14.0 --solver new=z3@5.5.0\n  smtquake compare queries/ --solver z3"
)]
pub struct Arguments {
    /// Scripts, or folders or archives of .smt2 files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    solvers: SolverFlags,
    /// How many files run at once [default: the cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The folder for index.html, results.json, results.csv and junit.xml. Nothing that it has is run again.
    #[arg(long, value_name = "DIR", default_value = "smtquake-compare")]
    out: PathBuf,
    #[command(flatten)]
    slowdown: SlowdownFlags,
    /// How many shuffled, renamed and reseeded variations of a suspect are run
    #[arg(long, value_name = "N", default_value_t = 6, value_parser = clap::value_parser!(u32).range(..=1000))]
    variations: u32,
    /// List every change, and not only the worst
    #[arg(long)]
    all: bool,
    /// Print results.json
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    config: ConfigFlags,
}

pub fn run(mut arguments: Arguments) -> Result<Status> {
    let config = arguments.config.read()?;
    arguments.solvers.configure(&config);
    let specs = arguments.solvers.solvers.clone();
    ensure!(
        matches!(specs.len(), 1 | 2),
        "give --solver twice, for the baseline and the candidate, or once to list the unstable files"
    );
    let (files, targets) = (find_scripts(&arguments.files)?, arguments.solvers.open()?);
    ensure_started(&targets)?;
    let plan = Plan {
        files,
        limits: arguments.solvers.limits(&targets),
        targets,
        specs,
        slowdown: arguments.slowdown.get(),
        variations: arguments.variations,
        jobs: arguments.jobs.or(config.jobs.0).unwrap_or_else(cores).get(),
        folder: arguments.out,
    };
    let progress = TaskProgress::default();
    let compared = smtquake_compare::run(&plan, &|done, worse| {
        progress.update(format!(
            "{done} of {} | {worse} worse",
            count(plan.files.len(), "file")
        ))
    });
    drop(progress);
    ensure!(
        !interrupt::requested(),
        "interrupted; the same command goes on from here"
    );
    let comparison = compared?;
    let errors = Vec::from_iter(comparison.files.iter().filter_map(|it| it.error.as_ref()));
    errors
        .iter()
        .for_each(|error| note(format_args!("error: {error}")));
    if arguments.json {
        say_json(&comparison);
    } else {
        describe(&comparison, &plan, arguments.all);
    }
    Ok(match comparison.untested() {
        _ if !errors.is_empty() => Status::BadInput,
        _ if comparison.worse() > 0 => Status::Found,
        Some(reason) => {
            note(format_args!("error: not tested: {reason}"));
            Status::Untested
        }
        None => Status::Clean,
    })
}

fn describe(comparison: &Comparison, plan: &Plan, lists_all: bool) {
    let is_listed = |file: &&FileResult| {
        file.class <= Class::Unstable
            || file.class == Class::Fixed
            || (lists_all && file.class != Class::Same)
    };
    let (mut changes, mut lines) = (comparison.files.iter().filter(is_listed), 0);
    while (lists_all || lines < CHANGE_LINES)
        && let Some(text) = changes.next().and_then(change)
    {
        lines += text.lines().count();
        say(printable(&text));
    }
    match changes.count() {
        0 => {}
        more => say(format_args!(
            "and {}; --all lists them",
            count(more, "more file")
        )),
    }
    let totals = comparison
        .solvers
        .iter()
        .map(|it| format!("{} decides {} in {:.1} s", it.name, it.decided, it.seconds));
    say(format_args!(
        "{}{} in {}: {}",
        if lines > 0 { "\n" } else { "" },
        count(comparison.classes.values().sum::<usize>(), "check"),
        count(comparison.files.len(), "file"),
        Vec::from_iter(totals).join(", ")
    ));
    for (class, number) in &comparison.classes {
        say(format_args!(
            "  {number:>6} {:<13}{}",
            class.name(),
            class.meaning()
        ));
    }
    let reused = (comparison.reused > 0).then(|| {
        format!(
            "{} from an earlier run",
            count(comparison.reused, "baseline result")
        )
    });
    let notes = Vec::from_iter(comparison.caveats().into_iter().chain(reused));
    if !notes.is_empty() {
        say(notes.join("; "));
    }
    say(format_args!(
        "{}; see {}",
        comparison.verdict(),
        plan.page().display()
    ));
}

fn change(file: &FileResult) -> Option<String> {
    let worst = file.worst_check()?;
    let mut text = format!(
        "{}: {}: {}",
        file.class.name(),
        file.file,
        file.outcome(worst)
    );
    let details = [&file.checks[worst].note].into_iter().chain(&file.commands);
    text.extend(
        details
            .filter(|it| !it.is_empty())
            .map(|it| format!("\n    {it}")),
    );
    Some(text)
}
