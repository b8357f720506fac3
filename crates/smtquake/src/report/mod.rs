//! `report`: writes what a maintainer reads, pastes and commits, under `DIR/report/`.

mod dossier;
mod highlight;
mod markdown;
mod page;
mod plot;
mod proof;
mod regression;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use serde::Serialize;

use crate::Status;
use crate::console::{count, say, say_json};
use crate::store::{Known, Store, write_atomically};
use dossier::Dossier;

#[derive(Args)]
#[command(after_help = "Example:\n  smtquake report smtquake-out && xdg-open smtquake-out/report/index.html")]
pub struct Arguments {
    /// A campaign's folder
    #[arg(value_name = "DIR", default_value = crate::commands::fuzz::DEFAULT_FOLDER)]
    folder: PathBuf,
    /// A campaign whose bugs are marked as known, and are no failures in junit.xml. May be repeated.
    #[arg(long, value_name = "DIR")]
    known: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
pub struct Written {
    pub page: String,
    summary: String,
    junit: String,
    /// The Markdown report of each bug.
    reports: Vec<String>,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let store = Store::open(&arguments.folder)?;
    let written = write(&arguments.folder, &store, &Known::read(&arguments.known)?)?;
    if arguments.json {
        say_json(&written);
    } else {
        say(format_args!("wrote {}, with {}", written.page, count(written.reports.len(), "bug")));
    }
    Ok(Status::Clean)
}

pub fn write(campaign: &Path, store: &Store, known: &Known) -> Result<Written> {
    let dossiers = known.mark(store.list()).into_iter().map(Dossier::of).collect::<Result<Vec<_>>>()?;

    let folder = campaign.join("report");
    // Bugs that have been regrouped since the last report must not linger.
    let _ = fs::remove_dir_all(folder.join("bugs"));
    let write = |name: &str, text: &str| save(&folder.join(name), text);
    let mut reports = Vec::new();
    for dossier in &dossiers {
        let place = format!("bugs/{}", dossier.bug.id);
        for file in dossier.files() {
            write(&format!("{place}/{}", file.name), &file.text)?;
        }
        reports.push(write(&format!("{place}/report.md"), &markdown::report(dossier))?);
    }
    Ok(Written {
        page: write("index.html", &page::html(&dossiers, &store.totals, &store.timeline)?)?,
        summary: write("summary.md", &markdown::summary(&dossiers, &store.totals))?,
        junit: write("junit.xml", &page::junit(&dossiers, &store.totals)?)?,
        reports,
    })
}

fn save(path: &Path, text: &str) -> Result<String> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    write_atomically(path, text)?;
    Ok(path.display().to_string())
}

/// Solvers print any bytes, and neither XML nor a terminal takes control characters.
fn printable(text: &str) -> String {
    let is_kept = |character: char| !character.is_control() && !matches!(character, '\u{fffe}' | '\u{ffff}');
    text.chars().map(|it| if is_kept(it) || matches!(it, '\n' | '\t') { it } else { '\u{fffd}' }).collect()
}
