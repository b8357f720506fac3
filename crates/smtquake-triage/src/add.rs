//! From a user's file to a stored bug: proved, reduced, and held against the known ones.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, ensure};
use smtquake_files::input::{SeedFile, in_file, read_witnesses};
use smtquake_lang::Script;
use smtquake_lang::logic::Features;
use smtquake_oracle::{Document, Optional, try_document};
use smtquake_solver::interrupt;

use crate::store::{Listed, Origin};
use crate::{Source, Triage};

/// What has become of a file.
pub struct AddedFile {
    /// Those that it shows, whether the campaign had them before or not.
    pub bugs: Vec<Listed>,
    /// Its findings that did not show again.
    pub unconfirmed: u64,
    /// Why finding nothing says nothing.
    pub untested: Option<String>,
}

impl Triage<'_> {
    /// `witness` is a model that the user named.
    pub fn add_file(
        &self,
        file: &SeedFile,
        witness: Option<&Path>,
        oracles: &[Optional],
    ) -> Result<AddedFile> {
        let (text, targets) = (file.text()?, self.settings.targets);
        let document = Document::read(&text).map_err(|error| in_file(&file.path, &error))?;
        let witnesses = read_witnesses(&file.path, document.check_count(), witness)?;
        let mut trial = try_document(
            &document,
            &witnesses,
            targets,
            &self.settings.limits,
            oracles,
        )?;
        ensure!(!interrupt::requested(), "interrupted");
        // Later checks of one run mostly repeat its first wrong one.
        trial
            .findings
            .sort_by_key(|it| (it.execution, it.kind, !it.proved, it.check));
        trial.findings.dedup_by_key(|it| (it.execution, it.kind));

        let (before, unconfirmed) = {
            let store = self.store.lock();
            (
                HashMap::<_, _>::from_iter(store.list().iter().map(|it| (it.id, it.count))),
                store.unconfirmed,
            )
        };
        let unsorted = (Script::default(), Features::default());
        let (script, features) = document.source().unwrap_or((&unsorted.0, &unsorted.1));
        let origin = &Origin {
            strategy: "add".into(),
            seed: file.path.display().to_string(),
            ..Origin::default()
        };
        for finding in &trial.findings {
            let (execution, target) = (
                &trial.executions[finding.execution],
                &targets[finding.execution],
            );
            if let Some(pending) = self.submit(
                finding,
                execution,
                target,
                Source {
                    script,
                    features,
                    origin,
                },
            )? {
                self.settle(pending)?;
            }
        }
        self.finish()?;
        let store = self.store.lock();
        let mut bugs = self.settings.known.mark(store.list());
        bugs.retain(|it| before.get(&it.id) != Some(&it.count));
        Ok(AddedFile {
            bugs,
            unconfirmed: store.unconfirmed - unconfirmed,
            untested: trial
                .why_untested(targets)
                .filter(|_| trial.findings.is_empty()),
        })
    }
}
