//! Writes what a maintainer reads, pastes and commits, under `DIR/report/`.

mod asserted_model;
mod build;
mod candidates;
mod dossier;
mod environment;
mod fault;
mod folder;
mod forced;
mod highlight;
mod markdown;
mod page;
mod paths;
mod plot;
mod proof;
mod reach;
mod regression;
mod suite;
mod trigger;
mod unrecorded;

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use serde::Serialize;
use smtquake_solver::tier::Tier;
use smtquake_triage::store::{Known, Store};
use tracing::info;

use build::Builds;
use dossier::{Dossier, File};
use folder::Folder;
pub use page::{STYLE, render};

#[derive(Serialize)]
pub struct Written {
    pub page: String,
    summary: String,
    junit: String,
    /// The Markdown report of each bug.
    pub reports: Vec<String>,
    /// The user's files that stand where ours would.
    kept: Vec<String>,
    /// What the report lacks, and why.
    pub errors: Vec<String>,
}

/// A bug of a worse tier than `failing` is no failure in JUnit.
pub fn write(campaign: &Path, store: &Store, known: &Known, failing: Tier) -> Result<Written> {
    let mut folder = Folder::open(&campaign.join("report"))?;
    let builds = Builds::outside(campaign);
    let bugs = known.mark(store.list()).into_iter();
    let dossiers: Vec<Dossier> = bugs
        .map(|bug| Dossier::of(bug, &builds, folder.tried_tests()))
        .collect();
    ensure!(
        !smtquake_solver::interrupt::requested(),
        "interrupted; the old report is as it was"
    );

    let report_of = |dossier: &Dossier| format!("bugs/{}/report.md", dossier.bug.id);
    let mut files = vec![
        File::new("index.html", page::html(&dossiers, store)?),
        File::new("summary.md", markdown::summary(&dossiers, store)),
        File::new("junit.xml", page::junit(&dossiers, store, failing)?),
    ];
    for dossier in &dossiers {
        let in_place =
            |file: File| File::new(format!("bugs/{}/{}", dossier.bug.id, file.name), file.text);
        files.extend(dossier.files().into_iter().map(in_place));
        files.push(File::new(report_of(dossier), markdown::report(dossier)));
    }
    // The old report may hold the last good copy of what a damaged bug has lost.
    let is_damaged = |id: &str| match dossiers
        .iter()
        .find(|dossier| dossier.bug.id.to_string() == id)
    {
        Some(dossier) => !dossier.damage.is_empty(),
        None => has_trigger(&campaign.join("bugs").join(id)),
    };
    let published = folder.publish(&files, is_damaged)?;

    let damage = dossiers.iter().flat_map(|dossier| {
        let causes = dossier.damage.iter();
        causes.map(|cause| format!("bug {} is damaged: {cause}", dossier.bug.id))
    });
    let all_damage = damage.chain(store.damage.iter().cloned());
    let errors: Vec<String> = all_damage.chain(published.errors.iter().cloned()).collect();
    published.notes.iter().for_each(|note| info!("{note}"));
    errors.iter().for_each(|error| info!("error: {error}"));
    let path = |name: &str| {
        let published_path = published.paths.get(name);
        published_path.map(|path| path.display().to_string())
    };
    Ok(Written {
        page: path("index.html").unwrap_or_default(),
        summary: path("summary.md").unwrap_or_default(),
        junit: path("junit.xml").unwrap_or_default(),
        reports: dossiers
            .iter()
            .filter_map(|dossier| path(&report_of(dossier)))
            .collect(),
        kept: published
            .kept
            .iter()
            .map(|path| path.display().to_string())
            .collect(),
        errors,
    })
}

fn has_trigger(folder: &Path) -> bool {
    let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.any(|entry| {
        let name = entry.file_name();
        name.as_encoded_bytes().starts_with(b"trigger-")
    })
}

/// Solvers print any bytes, and neither XML nor a terminal takes control characters.
pub fn printable(text: &str) -> String {
    let is_kept =
        |character: char| !character.is_control() && !matches!(character, '\u{fffe}' | '\u{ffff}');
    text.chars()
        .map(|it| {
            if is_kept(it) || matches!(it, '\n' | '\t') {
                it
            } else {
                '\u{fffd}'
            }
        })
        .collect()
}
