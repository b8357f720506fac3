//! `bugs`: lists a campaign's bugs.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use smtquake_files::count;
use smtquake_triage::store::Store;

use super::shared::report_damage;
use crate::Status;
use crate::config::ConfigFlags;
use crate::console::{note, say, say_json};

#[derive(Args)]
#[command(
    after_help = "Exit status: 1 if the campaign has a bug.\n\nExample:\n  smtquake bugs smtquake-out"
)]
pub struct Arguments {
    /// A campaign's folder [default: smtquake-out]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    config: ConfigFlags,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let config = arguments.config.read()?;
    let folder = arguments.folder.or(config.out.0);
    let folder = folder.unwrap_or(super::fuzz::DEFAULT_FOLDER.into());
    let store = Store::open(&folder)?;
    let bugs = store.list();
    if arguments.json {
        say_json(&bugs);
    } else {
        bugs.iter().for_each(|bug| say(format_args!("{bug}\n")));
        say(format_args!(
            "{} in {}",
            count(bugs.len(), "bug"),
            count(store.totals.tests, "test")
        ));
        store.unlisted().iter().for_each(say);
    }
    let status = match &store.totals.untested {
        _ if !bugs.is_empty() => Status::Found,
        Some(reason) => {
            note(format_args!("error: not tested: {reason}"));
            Status::Untested
        }
        None => Status::Clean,
    };
    Ok(report_damage(&store).max(status))
}
