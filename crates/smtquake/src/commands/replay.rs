//! `replay`: runs a campaign's bugs on another build.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use smtquake_files::count;
use smtquake_triage::replay::{Replayed, open_in_queue, replay_bug};
use smtquake_triage::store::{KnownList, Store};

use super::shared::{SolverFlags, report_damage};
use crate::Status;
use crate::config::ConfigFlags;
use crate::console::{note, say, say_json};

#[derive(Args)]
#[command(
    after_help = "Exit status: 1 if a bug is still open.\n\nExample:\n  smtquake replay smtquake-out --solver ./build/z3"
)]
pub struct Arguments {
    /// A campaign's folder or a list of known bugs, which is not changed
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    solvers: SolverFlags,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    config: ConfigFlags,
}

pub fn run(mut arguments: Arguments) -> Result<Status> {
    arguments.solvers.configure(&arguments.config.read()?);
    let store = (!arguments.folder.is_file())
        .then(|| Store::open(&arguments.folder))
        .transpose()?;
    let bugs = match &store {
        Some(store) => Vec::from_iter(store.list().iter().map(|it| store.triggers(it.id))),
        None => KnownList::open(&arguments.folder)?
            .bugs
            .into_iter()
            .map(|it| vec![it])
            .collect(),
    };
    let targets = arguments.solvers.open()?;
    let limits = arguments.solvers.limits(&targets);
    let (are_named, mut all) = (!arguments.solvers.solvers.is_empty(), Vec::new());
    for triggers in bugs {
        let replayed = replay_bug(&triggers, &targets, are_named, &limits)?;
        if !arguments.json {
            describe(&replayed);
        }
        all.push(replayed);
    }
    let open = all.iter().filter(|it| it.is_open()).count();
    let queued = store
        .as_ref()
        .map_or(Ok(0), |store| open_in_queue(store, &all, &targets, &limits))?;
    let obsolete = all.iter().filter(|it| it.status == "obsolete").count();
    if queued > 0 {
        let findings = count(queued, "finding");
        note(format_args!(
            "still open: {findings} in the queue that no open bug explains; resume the campaign to reduce them"
        ));
    }
    if arguments.json {
        say_json(&all);
    } else {
        say(format_args!(
            "{}: {open} open, {} fixed{}",
            count(all.len(), "bug"),
            all.len() - open - obsolete,
            if obsolete > 0 {
                format!(", {obsolete} obsolete")
            } else {
                String::new()
            }
        ));
    }
    Ok(store.as_ref().map_or(Status::Clean, report_damage).max(
        if queued > 0 || all.iter().any(Replayed::fails) {
            Status::Found
        } else {
            Status::Clean
        },
    ))
}

pub fn describe(replayed: &Replayed) {
    let Replayed { bug, status, .. } = replayed;
    let (id, kind, file) = (bug.id, bug.finding.kind.name(), bug.file.display());
    let mut line = format!("{status:<5} {id} {kind:<13} {file}");
    match &replayed.reason {
        Some(reason) if replayed.is_open() => {
            line += &format!(" (not shown to be fixed: {reason})")
        }
        Some(reason) => line += &format!(" ({reason})"),
        None => {}
    }
    line.extend(bug.decision.iter().map(|it| format!(" ({it})")));
    say(line);
}
