//! `bugs`: lists a campaign's bugs, or shows one.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use smtquake_files::count;
use smtquake_triage::signature::headings;
use smtquake_triage::store::{Listed, Store};

use super::shared::{FailFlag, report_damage};
use crate::Status;
use crate::config::ConfigFlags;
use crate::console::{note, say, say_json};

#[derive(Args)]
#[command(
    after_help = "Exit status: 1 if the campaign has a bug.\n\nExamples:\n  smtquake bugs smtquake-out\n  smtquake bugs smtquake-out 1f89087b4b0e"
)]
pub struct Arguments {
    /// A campaign's folder [default: smtquake-out]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    /// Show only this bug, with its input and witness. An earlier id will do, or the start of one.
    #[arg(value_name = "ID")]
    id: Option<String>,
    #[command(flatten)]
    fail: FailFlag,
    /// Print a JSON array, or with ID one object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    config: ConfigFlags,
}

pub fn run(mut arguments: Arguments) -> Result<Status> {
    let config = arguments.config.read()?;
    arguments.fail.configure(&config);
    let folder = arguments.folder.or(config.out.0);
    let store = Store::open(&folder.unwrap_or(super::fuzz::DEFAULT_FOLDER.into()))?;
    let mut bugs = store.list();
    match &arguments.id {
        Some(id) => {
            bugs = vec![Listed::find(bugs, id, "the campaign")?];
            let bug = &bugs[0];
            if arguments.json {
                say_json(bug)
            } else {
                show(bug)?
            }
        }
        None if arguments.json => say_json(&bugs),
        None => list(&bugs, &store),
    }
    let status = match &store.totals.untested {
        _ if arguments.fail.fails(bugs.iter().map(|bug| &bug.finding)) => Status::Found,
        Some(reason) => {
            note(format_args!("error: not tested: {reason}"));
            Status::Untested
        }
        None => Status::Clean,
    };
    Ok(report_damage(&store).max(status))
}

fn list(bugs: &[Listed], store: &Store) {
    for heading in headings(bugs) {
        let indent = if heading.feature.is_some() {
            "    "
        } else {
            ""
        };
        if let Some(feature) = heading.feature {
            let solver = bugs[heading.bugs[0]].trigger.product();
            say(format_args!(
                "{solver}, {feature}: {} bugs that probably share one broken feature\n",
                heading.bugs.len()
            ));
        }
        for at in heading.bugs {
            say(bugs[at]
                .to_string()
                .lines()
                .map(|line| format!("{indent}{line}\n"))
                .collect::<String>());
        }
    }
    say(format_args!(
        "{} in {}",
        count(bugs.len(), "bug"),
        count(store.totals.tests, "test")
    ));
    store.unlisted().iter().for_each(say);
}

fn show(bug: &Listed) -> Result<()> {
    let evidence = bug.evidence()?;
    say(format_args!("{bug}\n\n{}", evidence.script.trim_end()));
    evidence
        .witness
        .iter()
        .for_each(|witness| say(format_args!("\nIts witness:\n{}", witness.trim_end())));
    Ok(())
}
