//! `replay`: runs a campaign's bugs on another build.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde::Serialize;
use smtquake_files::count;
use smtquake_oracle::{Target, Verdict};
use smtquake_solver::{Family, Limits};
use smtquake_triage::replay::{replay_evidence, replay_on};
use smtquake_triage::store::{Listed, Store};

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

#[derive(Serialize)]
struct Replayed {
    #[serde(flatten)]
    bug: Listed,
    status: &'static str,
    /// Why a bug that did not show still counts as open.
    reason: Option<String>,
    /// The solvers that it was run on, each with its program and version.
    replayed_on: Vec<String>,
}

pub fn run(mut arguments: Arguments) -> Result<Status> {
    arguments.solvers.configure(&arguments.config.read()?);
    let store = Store::open(&arguments.folder)?;
    let (targets, limits) = (arguments.solvers.open()?, arguments.solvers.limits());
    let mut all = Vec::new();
    for bug in store.list() {
        let triggers = store.triggers(bug.id);
        let mut verdicts = Vec::new();
        let suspects = of_family(&targets, bug.family);
        for &target in &suspects {
            let is_another = arguments.solvers.solvers.is_empty()
                && triggers
                    .iter()
                    .all(|it| it.command.first() != target.solver().command.first());
            verdicts.push(match replay_on(&triggers, target, &limits)? {
                Verdict::Clean if is_another => Verdict::Skipped(format!(
                    "{} on PATH does not show it, but it was found in another program; name the build with --solver",
                    target.name()
                )),
                verdict => verdict,
            });
        }
        let (status, reason) = match worst(verdicts) {
            Verdict::Shows(_) => ("open", None),
            Verdict::Skipped(reason) => ("open", Some(reason)),
            Verdict::Clean => ("fixed", None),
        };
        if !arguments.json {
            let doubt = reason
                .as_ref()
                .map(|reason| format!(" (not shown to be fixed: {reason})"));
            let (kind, file) = (bug.finding.kind.name(), bug.file.display());
            say(format_args!(
                "{status:<5} {} {kind:<13} {file}{}",
                bug.id,
                doubt.unwrap_or_default()
            ));
        }
        let replayed_on = suspects.iter().map(|target| target.identity()).collect();
        all.push(Replayed {
            bug,
            status,
            reason,
            replayed_on,
        });
    }
    let still_open = all.iter().filter(|replayed| replayed.status == "open");
    let open = still_open.count();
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

/// With none of that family, one of another, whose verdict says so.
fn of_family(targets: &[Target], family: Family) -> Vec<&Target> {
    let own: Vec<&Target> = targets
        .iter()
        .filter(|target| target.solver().family == family)
        .collect();
    if own.is_empty() {
        targets.iter().take(1).collect()
    } else {
        own
    }
}

fn worst(verdicts: Vec<Verdict>) -> Verdict {
    let rank = |verdict: &Verdict| match verdict {
        Verdict::Shows(_) => 0,
        Verdict::Skipped(_) => 1,
        Verdict::Clean => 2,
    };
    let worst_one = verdicts.into_iter().min_by_key(rank);
    worst_one.unwrap_or(Verdict::Clean)
}

/// The queued findings that still show, though the bug that they look like is fixed.
fn open_in_queue(
    store: &Store,
    bugs: &[Replayed],
    targets: &[Target],
    limits: &Limits,
) -> Result<usize> {
    let mut open = 0;
    for queued in store.queued() {
        let queued = queued?;
        let resembles = store.listed(queued.likeness.resembles).map(|bug| bug.id);
        let mut all = bugs.iter();
        if all.any(|it| it.status == "open" && Some(it.bug.id) == resembles) {
            continue;
        }
        let suspects = of_family(targets, queued.evidence.trigger.family).into_iter();
        let verdicts = suspects.map(|target| replay_evidence(&queued.evidence, target, limits));
        open += usize::from(matches!(
            worst(verdicts.collect::<Result<_>>()?),
            Verdict::Shows(_)
        ));
    }
    Ok(open)
}
