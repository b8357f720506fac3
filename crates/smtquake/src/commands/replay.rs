//! `replay`: runs a campaign's bugs on another build.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use smtquake_files::count;
use smtquake_triage::replay::{Replayed, open_in_queue, replay_bug};
use smtquake_triage::store::Store;

use super::shared::{SolverFlags, report_damage};
use crate::Status;
use crate::config::ConfigFlags;
use crate::console::{note, say, say_json};

#[derive(Args)]
#[command(
    after_help = "Exit status: 1 if a bug is still open.\n\nExample:\n  smtquake replay smtquake-out --solver ./build/z3"
)]
pub struct Arguments {
    /// A campaign's folder, which is not changed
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
    let store = Store::open(&arguments.folder)?;
    let targets = arguments.solvers.open()?;
    let limits = arguments.solvers.limits(&targets);
    let (are_named, mut all) = (!arguments.solvers.solvers.is_empty(), Vec::new());
    for bug in store.list() {
        let replayed = replay_bug(&store, bug, &targets, are_named, &limits)?;
        if !arguments.json {
            describe(&replayed);
        }
        all.push(replayed);
    }
    let open = all.iter().filter(|it| it.is_open()).count();
    let queued = open_in_queue(&store, &all, &targets, &limits)?;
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
            "{}: {open} open, {} fixed",
            count(all.len(), "bug"),
            all.len() - open
        ));
    }
    Ok(report_damage(&store).max(if open + queued > 0 {
        Status::Found
    } else {
        Status::Clean
    }))
}

fn describe(replayed: &Replayed) {
    let Replayed { bug, status, .. } = replayed;
    let (id, kind, file) = (bug.id, bug.finding.kind.name(), bug.file.display());
    let mut line = format!("{status:<5} {id} {kind:<13} {file}");
    if let Some(reason) = &replayed.reason {
        line += &format!(" (not shown to be fixed: {reason})");
    }
    say(line);
}
