//! `replay`: runs a campaign's bugs on another build.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use serde::Serialize;
use smtquake_solver::{Limits, interrupt};

use super::shared::SolverFlags;
use crate::Status;
use crate::console::{count, say, say_json};
use crate::input::{in_file, read_text};
use crate::oracle::{Document, Sought, Verdict, verdict};
use crate::store::{Listed, Store};
use crate::target::Target;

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
}

#[derive(Serialize)]
struct Replayed {
    #[serde(flatten)]
    bug: Listed,
    status: &'static str,
    /// Why a bug that did not show still counts as open.
    reason: Option<String>,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let store = Store::open(&arguments.folder)?;
    let (targets, limits) = (arguments.solvers.open()?, arguments.solvers.limits());
    let mut all = Vec::new();
    for bug in store.list() {
        let (status, reason) = match replay(&store.triggers(&bug.id), &targets, &limits)? {
            Verdict::Shows(_) => ("open", None),
            Verdict::Skipped(reason) => ("open", Some(reason)),
            Verdict::Clean => ("fixed", None),
        };
        if !arguments.json {
            let doubt = reason
                .as_ref()
                .map(|reason| format!(" (not shown to be fixed: {reason})"))
                .unwrap_or_default();
            say(format_args!("{status:<5} {} {:<13} {}{doubt}", bug.id, bug.finding.kind.name(), bug.file));
        }
        all.push(Replayed { bug, status, reason });
    }
    let open = all.iter().filter(|replayed| replayed.status == "open").count();
    if arguments.json {
        say_json(&all);
    } else {
        say(format_args!("{}: {open} open, {} fixed", count(all.len(), "bug"), all.len() - open));
    }
    Ok(if open > 0 { Status::Found } else { Status::Clean })
}

/// A bug is fixed if no trigger shows it, and one at least runs to its end.
fn replay(triggers: &[Listed], targets: &[Target], limits: &Limits) -> Result<Verdict> {
    let mut outcome = Verdict::Skipped("it has no trigger".into());
    for trigger in triggers {
        let (path, is_kin) =
            (trigger.file.as_ref(), |target: &&Target| target.solver().family.name() == trigger.family);
        let text = read_text(path)?;
        let document = Document::read(&text).map_err(|error| in_file(path, &error))?;
        let witnesses =
            Vec::from_iter(trigger.witness.as_ref().map(|path| read_text(path.as_ref())).transpose()?);
        let has_kin = targets.iter().any(|target| is_kin(&target));
        for target in targets.iter().filter(|target| is_kin(target) || !has_kin) {
            let verdict = verdict(&document, &witnesses, Sought::Like(&trigger.finding), target, limits)?;
            ensure!(!interrupt::requested(), "interrupted");
            match verdict {
                Verdict::Shows(_) => return Ok(verdict),
                Verdict::Skipped(_) if matches!(outcome, Verdict::Clean) => {}
                _ => outcome = verdict,
            }
        }
    }
    Ok(outcome)
}
