//! One script that shows a bug, with its witness, the solver's output and the command line.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{Evidence, Origin, digest, shell_words, write_atomically};
use crate::input::witness_path;
use crate::oracle::Finding;

/// What is kept of each of the solver's streams.
const MOST_OUTPUT: usize = 1 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trigger {
    /// Its files' name, without the extension.
    pub name: String,
    pub bytes: usize,
    #[serde(flatten)]
    pub finding: Finding,
    pub family: String,
    pub release: Option<String>,
    pub command: Vec<String>,
    pub has_witness: bool,
    /// What it was reduced from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub original: Option<Box<Trigger>>,
    #[serde(flatten)]
    pub origin: Origin,
}

impl Trigger {
    pub(super) fn of(&Evidence { finding, hearing, origin }: &Evidence) -> Trigger {
        let (solver, text) = (hearing.target.solver(), &hearing.question.text);
        Trigger {
            name: format!("trigger-{}", digest(&format!("{}\n{text}", solver.name), 8)),
            bytes: text.len(),
            finding: finding.clone(),
            family: solver.family.name().to_owned(),
            release: solver.version.clone(),
            command: hearing.command(),
            has_witness: finding.witness.is_some(),
            original: None,
            origin: origin.clone(),
        }
    }

    pub(super) fn script(&self, folder: &Path) -> PathBuf {
        folder.join(&self.name).with_extension("smt2")
    }

    pub(super) fn write(&self, folder: &Path, &Evidence { finding, hearing, .. }: &Evidence) -> Result<()> {
        let script = self.script(folder);
        write_atomically(&script, &hearing.question.text)?;
        if let Some(witness) = &finding.witness {
            write_atomically(&witness_path(&script, finding.check), witness)?;
        }
        let streams =
            [&hearing.run.stdout, &hearing.run.stderr].map(|bytes| &bytes[..bytes.len().min(MOST_OUTPUT)]);
        write_atomically(&script.with_extension("out"), streams.concat())?;
        let command = format!(
            "#!/bin/sh\nexec {} \"$(dirname \"$0\")/{}.smt2\"\n",
            shell_words(&self.command),
            self.name
        );
        write_atomically(&script.with_extension("sh"), command)
    }

    /// All that it may have, and its original too.
    pub(super) fn files(&self, folder: &Path) -> Vec<PathBuf> {
        let own = |trigger: &Trigger| {
            let script = trigger.script(folder);
            let [output, command] = ["out", "sh"].map(|extension| script.with_extension(extension));
            [output, command, witness_path(&script, trigger.finding.check), script]
        };
        [self].into_iter().chain(self.original.as_deref()).flat_map(own).collect()
    }

    /// Copies those of its files that differ. It is an error if its script is gone.
    pub(super) fn copy(&self, from: &Path, to: &Path) -> Result<()> {
        for (old, new) in self.files(from).into_iter().zip(self.files(to)) {
            match fs::read(&old) {
                Ok(contents) if fs::read(&new).is_ok_and(|there| there == contents) => {}
                Ok(contents) => write_atomically(&new, contents)?,
                Err(error) if old == self.script(from) => {
                    return Err(error).context(format!("cannot read {}", old.display()));
                }
                Err(_) => {}
            }
        }
        Ok(())
    }
}
