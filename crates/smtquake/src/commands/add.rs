//! `add`: stores the bugs of a user's files in a campaign, so that `report` and `known` can take them.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use clap::Args;
use parking_lot::Mutex;
use serde::Serialize;
use smtquake_files::count;
use smtquake_files::input::find_scripts;
use smtquake_oracle::ReferenceSolvers;
use smtquake_solver::interrupt;
use smtquake_triage::store::{Known, Listed, Store, Totals};
use smtquake_triage::{AddedFile, Clock, ReductionTime, Settings, Triage};

use super::fuzz::DEFAULT_FOLDER;
use super::shared::{FailFlag, SolverFlags, ensure_started, report_damage};
use crate::Status;
use crate::config::{ConfigFlags, fill};
use crate::console::{note, say, say_json};

#[derive(Args)]
#[command(
    after_help = "Exit status: 1 for a bug that is not known, and 2 if a file cannot be read or no solver ran it.\n\n\
    Example:\n  smtquake add issue-7.smt2 --solver ./build/z3 --known known.toml"
)]
pub struct Arguments {
    /// Scripts, or folders of .smt2 files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    solvers: SolverFlags,
    /// A model that may satisfy the script [default: the .model file beside it]
    #[arg(long, value_name = "MODEL")]
    witness: Option<PathBuf>,
    /// The campaign's folder. It is created if need be. [default: smtquake-out]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// A list of known bugs, or a campaign whose bugs are known. May be repeated.
    #[arg(long, value_name = "LIST")]
    known: Vec<PathBuf>,
    #[command(flatten)]
    fail: FailFlag,
    /// Print a line of JSON for each file
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    config: ConfigFlags,
}

#[derive(Serialize)]
struct Added<'a> {
    file: String,
    bugs: &'a [Listed],
    unconfirmed: u64,
    untested: Option<&'a str>,
}

pub fn run(mut arguments: Arguments) -> Result<Status> {
    let config = arguments.config.read()?;
    arguments.solvers.configure(&config);
    arguments.fail.configure(&config);
    fill(&mut arguments.known, &config.known.0);
    let (files, known, targets) = (
        find_scripts(&arguments.files)?,
        Known::read(&arguments.known)?,
        arguments.solvers.open()?,
    );
    ensure_started(&targets)?;
    let folder = arguments
        .out
        .clone()
        .or(config.out.0)
        .unwrap_or(DEFAULT_FOLDER.into());
    let (store, clock, started) = (
        Mutex::new(Store::claim(&folder)?),
        Clock::start(None),
        Instant::now(),
    );
    let settings = Settings {
        targets: &targets,
        references: &ReferenceSolvers::new(&targets),
        limits: arguments.solvers.limits(&targets),
        jobs: 1,
        reduce_share: 1.0,
        known: &known,
        base: None,
        reduces_all: true,
        on_bug: &|_| {},
    };
    let (triage, mut status, mut tests, mut bugs) = (
        Triage::new(settings, &store, &clock, ReductionTime::default()),
        Status::Clean,
        0,
        0,
    );
    for file in &files {
        match triage.add_file(
            file,
            arguments.witness.as_deref(),
            &arguments.solvers.oracles(),
        ) {
            Ok(added) => {
                status = status.max(describe(
                    &file.path.display().to_string(),
                    &added,
                    &arguments,
                ));
                (tests, bugs) = (tests + 1, bugs + added.bugs.len());
            }
            Err(error) if interrupt::requested() => return Err(error),
            Err(error) => {
                note(format_args!("error: {error:#}"));
                status = Status::BadInput;
            }
        }
        let mut store = store.lock();
        let (seconds, unconfirmed) = (started.elapsed().as_secs_f64(), store.unconfirmed);
        let untested = (tests == 0).then(|| "no test was run".into());
        store.set_run_totals(Totals {
            runs: 1,
            tests,
            unconfirmed,
            untested,
            seconds,
            strategies: [("add".into(), tests)].into(),
            ..Totals::default()
        });
        store.save()?;
    }
    if bugs > 0 && !arguments.json {
        let folder = folder.display().to_string();
        say(format_args!(
            "`smtquake report {}` writes a report and a regression test for each",
            shlex::try_quote(&folder)?
        ));
    }
    Ok(report_damage(&store.lock()).max(status))
}

fn describe(
    file: &str,
    AddedFile {
        bugs,
        unconfirmed,
        untested,
    }: &AddedFile,
    arguments: &Arguments,
) -> Status {
    if arguments.json {
        say_json(&Added {
            file: file.into(),
            bugs,
            unconfirmed: *unconfirmed,
            untested: untested.as_deref(),
        });
    } else if bugs.is_empty() && untested.is_none() && *unconfirmed == 0 {
        say(format_args!(
            "{file}: no finding; `smtquake check` says what was judged"
        ));
    } else {
        bugs.iter()
            .for_each(|bug| say(format_args!("{file}: {bug}\n")));
    }
    if *unconfirmed > 0 {
        note(format_args!(
            "warning: {file}: {} did not show again; see unconfirmed/ in the campaign's folder",
            count(*unconfirmed, "finding")
        ));
    }
    match untested {
        _ if arguments
            .fail
            .fails(bugs.iter().filter(|it| !it.known).map(|it| &it.finding)) =>
        {
            Status::Found
        }
        Some(reason) => {
            note(format_args!("error: {file}: not tested: {reason}"));
            Status::Untested
        }
        None => Status::Clean,
    }
}
