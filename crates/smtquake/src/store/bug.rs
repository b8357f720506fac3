//! One bug's folder: its record, and a few triggers with their witness, output and command line.

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use smtquake_solver::Family;

use super::files::{digest, read_json, write_atomically, write_json};
use crate::console::count;
use crate::input::witness_path;
use crate::oracle::{Finding, Hearing, Kind};

const RECORD: &str = "bug.json";
/// The smallest triggers are kept.
const MAX_TRIGGERS: usize = 5;

/// The same in every campaign and for every release. `cause` is the crash's site or the trigger's form.
pub fn bug_id(kind: Kind, family: Family, cause: &str) -> String {
    digest(&format!("{}\n{family}\n{cause}", kind.name()), 12)
}

/// How a case was made.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    pub strategy: String,
    pub layers: Vec<String>,
    pub seed: String,
    pub rng_seed: u64,
}

/// A confirmed finding, with the run that confirmed it.
pub struct Evidence<'e> {
    pub finding: &'e Finding,
    pub hearing: &'e Hearing<'e>,
    pub origin: &'e Origin,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bug {
    pub id: String,
    /// The ids that it had before it was regrouped.
    #[serde(default)]
    pub aliases: Vec<String>,
    pub count: u64,
    /// Smallest first.
    pub triggers: Vec<Trigger>,
    #[serde(skip)]
    has_unsaved_count: bool,
}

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
    #[serde(flatten)]
    pub origin: Origin,
}

/// A bug as commands report it.
#[derive(Debug, Serialize)]
pub struct Listed {
    pub id: String,
    pub aliases: Vec<String>,
    #[serde(flatten)]
    pub finding: Finding,
    pub count: u64,
    pub family: String,
    pub release: Option<String>,
    #[serde(flatten)]
    pub origin: Origin,
    pub file: String,
    pub bytes: usize,
    pub command: Vec<String>,
    pub witness: Option<String>,
}

impl Bug {
    pub(super) fn new(id: &str) -> Bug {
        Bug {
            id: id.to_owned(),
            aliases: Vec::new(),
            count: 0,
            triggers: Vec::new(),
            has_unsaved_count: false,
        }
    }

    /// A folder with no record is one whose first write was cut off, before its bug was printed.
    pub(super) fn read_all(campaign: &Path) -> Result<Vec<Bug>> {
        let entries = fs::read_dir(campaign.join("bugs")).into_iter().flatten().flatten();
        let records = entries.map(|entry| entry.path().join(RECORD)).filter(|record| record.is_file());
        records.map(|record| read_json(&record)).collect()
    }

    fn folder(&self, campaign: &Path) -> PathBuf {
        campaign.join("bugs").join(&self.id)
    }

    pub(super) fn wants(&self, bytes: usize) -> bool {
        self.triggers.get(MAX_TRIGGERS - 1).is_none_or(|largest| bytes < largest.bytes)
    }

    pub(super) fn count_repeat(&mut self) {
        (self.count, self.has_unsaved_count) = (self.count + 1, true);
    }

    pub(super) fn save_count(&mut self, campaign: &Path) -> Result<()> {
        if self.has_unsaved_count {
            write_json(&self.folder(campaign).join(RECORD), self)?;
            self.has_unsaved_count = false;
        }
        Ok(())
    }

    /// The record is written after the files that it names, and before any file is removed.
    pub(super) fn add(&mut self, campaign: &Path, evidence: &Evidence) -> Result<()> {
        let folder = self.folder(campaign);
        fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
        let trigger = Trigger::of(evidence);
        if self.triggers.iter().all(|known| known.name != trigger.name) {
            trigger.write(&folder, evidence)?;
            self.triggers.push(trigger);
            self.triggers.sort_by_key(|trigger| trigger.bytes);
        }
        let dropped = self.triggers.split_off(self.triggers.len().min(MAX_TRIGGERS));
        self.count_repeat();
        self.save_count(campaign)?;
        dropped.iter().for_each(|trigger| trigger.remove(&folder));
        Ok(())
    }

    pub(super) fn listed(&self, campaign: &Path) -> Option<Listed> {
        let trigger = self.triggers.first()?.clone();
        let file = trigger.script(&self.folder(campaign));
        let witness = trigger.has_witness.then(|| witness_path(&file, trigger.finding.check));
        Some(Listed {
            id: self.id.clone(),
            aliases: self.aliases.clone(),
            finding: trigger.finding,
            count: self.count,
            family: trigger.family,
            release: trigger.release,
            origin: trigger.origin,
            file: file.display().to_string(),
            bytes: trigger.bytes,
            command: trigger.command,
            witness: witness.map(|path| path.display().to_string()),
        })
    }
}

impl Trigger {
    fn of(&Evidence { finding, hearing, origin }: &Evidence) -> Trigger {
        let (solver, text) = (hearing.target.solver(), &hearing.question.text);
        Trigger {
            name: format!("trigger-{}", digest(&format!("{}\n{text}", solver.name), 8)),
            bytes: text.len(),
            finding: finding.clone(),
            family: solver.family.name().to_owned(),
            release: solver.version.clone(),
            command: hearing.command(),
            has_witness: finding.witness.is_some(),
            origin: origin.clone(),
        }
    }

    fn script(&self, folder: &Path) -> PathBuf {
        folder.join(&self.name).with_extension("smt2")
    }

    fn write(&self, folder: &Path, &Evidence { finding, hearing, .. }: &Evidence) -> Result<()> {
        let script = self.script(folder);
        write_atomically(&script, &hearing.question.text)?;
        if let Some(witness) = &finding.witness {
            write_atomically(&witness_path(&script, finding.check), witness)?;
        }
        write_atomically(
            &script.with_extension("out"),
            [&hearing.run.stdout[..], &hearing.run.stderr].concat(),
        )?;
        let command = format!(
            "#!/bin/sh\nexec {} \"$(dirname \"$0\")/{}.smt2\"\n",
            shell_words(&self.command),
            self.name
        );
        write_atomically(&script.with_extension("sh"), command)
    }

    fn remove(&self, folder: &Path) {
        let script = self.script(folder);
        let others = ["out", "sh"].map(|extension| script.with_extension(extension));
        for path in others.into_iter().chain([witness_path(&script, self.finding.check), script]) {
            let _ = fs::remove_file(path);
        }
    }
}

fn shell_words(words: &[String]) -> String {
    // Only a zero byte cannot be quoted, and no argument of a process holds one.
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
}

impl fmt::Display for Listed {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Listed { id, finding, origin, .. } = self;
        let command = shell_words(&[&self.command[..], std::slice::from_ref(&self.file)].concat());
        writeln!(formatter, "bug {id}: {finding}")?;
        writeln!(formatter, "  run:     {command}")?;
        if let Some(witness) = &self.witness {
            writeln!(formatter, "  witness: {witness}")?;
        }
        let (times, size) = (count(self.count, "time"), count(self.bytes, "byte"));
        write!(formatter, "  found:   {times}; {size}, by {} from {}", origin.strategy, origin.seed)
    }
}
