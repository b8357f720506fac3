//! `known`: keeps the list of the bugs that a solver's maintainers know of.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use smtquake_files::count;
use smtquake_triage::replay::replay_bug;
use smtquake_triage::store::{self, KnownList, Listed, Store};

use super::shared::{SolverFlags, ensure_started, report_damage};
use crate::Status;
use crate::config::ConfigFlags;
use crate::console::{say, say_json};

#[derive(Args)]
#[command(
    after_help = "Examples:\n  smtquake known add known.toml smtquake-out 1f89087b4b0e --issue https://example.org/issues/7\n  \
    smtquake known prune known.toml --solver ./build/z3\n  smtquake fuzz --solver ./build/z3 --known known.toml"
)]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Accept bugs of a campaign. The list is created if need be
    Add {
        list: PathBuf,
        /// The campaign's folder
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// The bugs, by their ids or the starts of those [default: all]
        #[arg(value_name = "ID")]
        ids: Vec<String>,
        #[command(flatten)]
        decision: DecisionFlags,
    },
    /// Change what the list says of a bug
    Set {
        list: PathBuf,
        id: String,
        #[command(flatten)]
        decision: DecisionFlags,
    },
    /// Take bugs off the list
    Remove {
        list: PathBuf,
        #[arg(value_name = "ID", required = true)]
        ids: Vec<String>,
    },
    /// Take off the bugs that a build has fixed, and those whose option or tactic it no longer has
    Prune {
        list: PathBuf,
        #[command(flatten)]
        solvers: SolverFlags,
        #[command(flatten)]
        config: ConfigFlags,
    },
    /// Print a line for each bug
    List {
        list: PathBuf,
        /// Print a JSON array
        #[arg(long)]
        json: bool,
    },
}

#[derive(Args)]
struct DecisionFlags {
    /// It will not be fixed, so `replay` does not fail for it
    #[arg(long)]
    wont_fix: bool,
    /// It is to be fixed after all
    #[arg(long, conflicts_with = "wont_fix")]
    accepted: bool,
    /// The address of its issue
    #[arg(long, value_name = "URL")]
    issue: Option<String>,
}

impl DecisionFlags {
    fn status(&self) -> Option<store::Status> {
        self.wont_fix
            .then_some(store::Status::WontFix)
            .or(self.accepted.then_some(store::Status::Accepted))
    }
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let find = |list: &KnownList, id: &str| {
        Listed::find(list.bugs.clone(), id, "the list").map(|it| it.id)
    };
    match arguments.action {
        Action::Add {
            list: path,
            folder,
            ids,
            decision,
        } => {
            let (mut list, store) = (KnownList::open_or_new(&path)?, Store::open(&folder)?);
            let named = ids
                .iter()
                .map(|id| Listed::find(store.list(), id, "the campaign"))
                .collect::<Result<Vec<_>>>()?;
            let mut added = 0;
            for bug in if ids.is_empty() { store.list() } else { named } {
                let (id, is_new) = list.add(&bug)?;
                list.decide(id, decision.status(), decision.issue.as_deref())?;
                added += usize::from(is_new);
            }
            list.save()?;
            say(format_args!(
                "added {}; {} has {}",
                count(added, "bug"),
                path.display(),
                list.bugs.len()
            ));
            return Ok(report_damage(&store));
        }
        Action::Set { list, id, decision } => {
            ensure!(
                decision.status().is_some() || decision.issue.is_some(),
                "give --wont-fix, --accepted or --issue"
            );
            let mut list = KnownList::open(&list)?;
            list.decide(
                find(&list, &id)?,
                decision.status(),
                decision.issue.as_deref(),
            )?;
            list.save()?;
        }
        Action::Remove { list, ids } => {
            let mut list = KnownList::open(&list)?;
            ids.iter()
                .try_for_each(|id| list.remove(find(&list, id)?))?;
            list.save()?;
        }
        Action::Prune {
            list,
            mut solvers,
            config,
        } => {
            solvers.configure(&config.read()?);
            prune(KnownList::open(&list)?, &solvers)?;
        }
        Action::List { list, json: true } => say_json(&KnownList::open(&list)?.bugs),
        Action::List { list, .. } => {
            for Listed {
                id,
                finding,
                decision,
                ..
            } in KnownList::open(&list)?.bugs
            {
                say(format_args!(
                    "{id} {:<13} ({}) {}",
                    finding.kind.name(),
                    decision.unwrap_or_default(),
                    finding.evidence
                ));
            }
        }
    }
    Ok(Status::Clean)
}

fn prune(mut list: KnownList, solvers: &SolverFlags) -> Result<()> {
    ensure!(!solvers.solvers.is_empty(), "name the build with --solver");
    let (targets, before) = (solvers.open()?, list.bugs.len());
    ensure_started(&targets)?;
    for bug in list.bugs.clone() {
        let replayed = replay_bug(&[bug], &targets, true, &solvers.limits(&targets))?;
        super::replay::describe(&replayed);
        if !replayed.is_open() {
            list.remove(replayed.bug.id)?;
        }
    }
    list.save()?;
    say(format_args!(
        "dropped {}, and kept {}",
        count(before - list.bugs.len(), "bug"),
        list.bugs.len()
    ));
    Ok(())
}
