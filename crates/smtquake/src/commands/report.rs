//! `report`: writes what a maintainer reads, pastes and commits.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use smtquake_files::count;
use smtquake_report::write;
use smtquake_triage::store::{Known, Store};

use super::shared::FailFlag;
use crate::Status;
use crate::config::{ConfigFlags, fill};
use crate::console::{say, say_json};

#[derive(Args)]
#[command(
    after_help = "Example:\n  smtquake report smtquake-out && xdg-open smtquake-out/report/index.html"
)]
pub struct Arguments {
    /// A campaign's folder [default: smtquake-out]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    /// A campaign whose bugs are marked as known, and are no failures in junit.xml. May be repeated.
    #[arg(long, value_name = "DIR")]
    known: Vec<PathBuf>,
    #[command(flatten)]
    fail: FailFlag,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    config: ConfigFlags,
}

pub fn run(mut arguments: Arguments) -> Result<Status> {
    let config = arguments.config.read()?;
    fill(&mut arguments.known, &config.known.0);
    arguments.fail.configure(&config);
    let folder = arguments.folder.or(config.out.0);
    let folder = folder.unwrap_or(super::fuzz::DEFAULT_FOLDER.into());
    let store = Store::open(&folder)?;
    let written = write(
        &folder,
        &store,
        &Known::read(&arguments.known)?,
        arguments.fail.worst_tier(),
    )?;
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
