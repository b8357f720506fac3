//! `report`: writes what a maintainer reads, pastes and commits.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use smtquake_files::count;
use smtquake_report::write;
use smtquake_triage::store::{Known, Store};

use crate::Status;
use crate::console::{say, say_json};

#[derive(Args)]
#[command(
    after_help = "Example:\n  smtquake report smtquake-out && xdg-open smtquake-out/report/index.html"
)]
pub struct Arguments {
    /// A campaign's folder
    #[arg(value_name = "DIR", default_value = super::fuzz::DEFAULT_FOLDER)]
    folder: PathBuf,
    /// A campaign whose bugs are marked as known, and are no failures in junit.xml. May be repeated.
    #[arg(long, value_name = "DIR")]
    known: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let store = Store::open(&arguments.folder)?;
    let written = write(&arguments.folder, &store, &Known::read(&arguments.known)?)?;
    if arguments.json {
        say_json(&written);
    } else {
        say(format_args!(
            "wrote {}, with {}",
            written.page,
            count(written.reports.len(), "bug")
        ));
    }
    Ok(if written.errors.is_empty() {
        Status::Clean
    } else {
        Status::BadInput
    })
}
