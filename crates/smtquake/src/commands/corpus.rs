//! `corpus`: minimizes or exports the cases that a campaign has kept.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use smtquake_campaign::corpus::{self, Minimized};
use smtquake_files::count;

use super::shared::{SolverFlags, ensure_started};
use crate::Status;
use crate::config::ConfigFlags;
use crate::console::{say, say_json};
use crate::progress::TaskProgress;

#[derive(Args)]
#[command(
    after_help = "Examples:\n  smtquake corpus minimize smtquake-out --solver ./build/z3\n  \
                        smtquake corpus export smtquake-out corpus/"
)]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Action {
    /// Remove the cases whose edges smaller and quicker ones run too
    Minimize {
        #[arg(value_name = "DIR")]
        campaign: PathBuf,
        #[command(flatten)]
        solvers: SolverFlags,
        #[command(flatten)]
        config: ConfigFlags,
    },
    /// Write the cases as plain SMT-LIB, each with its witness beside it
    Export {
        #[arg(value_name = "DIR")]
        campaign: PathBuf,
        #[arg(value_name = "TO")]
        folder: PathBuf,
    },
}

pub fn run(Arguments { action, json }: Arguments) -> Result<Status> {
    match action {
        Action::Minimize {
            campaign,
            mut solvers,
            config,
        } => {
            solvers.configure(&config.read()?);
            let targets = solvers.open()?;
            let target = match Vec::from_iter(
                targets
                    .iter()
                    .filter(|it| it.solver().covered_build().is_some()),
            )[..]
            {
                [] => &targets[0],
                [only] => only,
                _ => bail!(
                    "a corpus is minimized for one instrumented solver; name it with --solver"
                ),
            };
            ensure_started(&targets)?;
            let progress = TaskProgress::default();
            let on_case =
                |done, all| progress.update(format!("ran {done} of {}", count(all, "case")));
            let minimized =
                corpus::minimize(&campaign, target, &solvers.limits(&targets), &on_case)?;
            drop(progress);
            if json {
                say_json(&minimized)
            } else {
                describe(&minimized, target.name())
            }
        }
        Action::Export { campaign, folder } => {
            let cases = corpus::export(&campaign, &folder)?;
            if json {
                say_json(&serde_json::json!({ "cases": cases }));
            } else {
                say(format_args!(
                    "wrote {} to {}",
                    count(cases, "case"),
                    folder.display()
                ));
            }
        }
    }
    Ok(Status::Clean)
}

fn describe(
    &Minimized {
        before,
        after,
        edges,
        unread,
    }: &Minimized,
    solver: &str,
) {
    say(format_args!(
        "kept {after} of {}, with the same {}",
        count(before, "case"),
        count(edges, "edge")
    ));
    if unread > 0 {
        say(format_args!(
            "{unread} of those stay only because {solver} does not read them"
        ));
    }
}
