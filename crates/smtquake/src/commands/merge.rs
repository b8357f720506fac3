//! `merge`: joins campaigns.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use serde::Serialize;
use smtquake_files::count;
use smtquake_triage::store::{Listed, Store, Totals};

use crate::Status;
use crate::console::{say, say_json};

/// A campaign that is still running can regroup a bug while we copy it.
const TRIES: usize = 3;

#[derive(Args)]
#[command(
    after_help = "The order does not matter, and what OUT already has is not counted again.\n\n\
                        Example:\n  smtquake merge all smtquake-out-* && smtquake report all"
)]
pub struct Arguments {
    /// The campaign that takes them in. It is created if need be.
    #[arg(value_name = "OUT")]
    out: PathBuf,
    /// Campaigns' folders, which are only read
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Merged<'m> {
    totals: &'m Totals,
    bugs: Vec<Listed>,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let store = merge(&arguments.out, &arguments.folders)?;
    if arguments.json {
        say_json(&Merged {
            totals: &store.totals,
            bugs: store.list(),
        });
    } else {
        let bugs = count(store.bug_count(), "bug");
        let tests = count(store.totals.tests, "test");
        say(format_args!(
            "{} now has {bugs} in {tests}",
            arguments.out.display()
        ));
        store.unlisted().iter().for_each(say);
    }
    Ok(super::shared::report_damage(&store))
}

pub fn merge(out: &Path, folders: &[PathBuf]) -> Result<Store> {
    let once = || {
        let opened = folders.iter().map(|folder| Store::open(folder));
        let others = opened.collect::<Result<Vec<_>>>()?;
        let mut store = Store::claim(out)?;
        store.merge(&others).map(|()| store)
    };
    (1..TRIES).fold(once(), |merged, _| merged.or_else(|_| once()))
}
