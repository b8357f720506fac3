//! One bug's folder: its record, and a few triggers with their witness, output and command line.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use smtquake_solver::Family;

use super::Standing;
use super::files::{digest, read_json, sync_folder, write_json};
use super::totals::add_counts;
use super::trigger::Trigger;
use crate::console::count;
use crate::input::witness_path;
use crate::oracle::{Finding, Hearing, Kind};

const RECORD: &str = "bug.json";
/// The smallest triggers are kept.
pub const MAX_TRIGGERS: usize = 5;
const MAX_ALIASES: usize = 2000;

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
    /// The same by run.
    #[serde(default)]
    pub counts: BTreeMap<String, u64>,
    /// Whether a reduction has come to its end.
    #[serde(default)]
    pub reduced: bool,
    /// The campaign's seconds when it was first found.
    #[serde(default)]
    pub found_at: f64,
    #[serde(flatten)]
    pub standing: Standing,
    /// Smallest first.
    pub triggers: Vec<Trigger>,
    #[serde(skip)]
    has_unsaved_count: bool,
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
    pub reduced: bool,
    /// The trigger that `file` was reduced from.
    pub original: Option<String>,
    pub found_at: f64,
    #[serde(flatten)]
    pub standing: Standing,
    /// Whether a campaign that `--known` names has it.
    pub known: bool,
}

impl Bug {
    pub(super) fn new(id: &str, found_at: f64) -> Bug {
        Bug {
            id: id.to_owned(),
            aliases: Vec::new(),
            count: 0,
            counts: BTreeMap::new(),
            reduced: false,
            found_at,
            standing: Standing::default(),
            triggers: Vec::new(),
            has_unsaved_count: false,
        }
    }

    /// A folder with no record is one whose first write was cut off, before its bug was printed.
    pub(super) fn read_all(campaign: &Path) -> Result<Vec<Bug>> {
        let entries = fs::read_dir(campaign.join("bugs")).into_iter().flatten().flatten();
        let records = entries.map(|entry| entry.path().join(RECORD)).filter(|record| record.is_file());
        // A running campaign may regroup a bug at any moment, and a killed one may have left both folders.
        let read =
            records.filter_map(|record| Some(read_json(&record)).filter(|it| it.is_ok() || record.exists()));
        let mut bugs: Vec<Bug> = read.collect::<Result<_>>()?;
        let replaced: HashSet<String> = bugs
            .iter()
            .flat_map(|bug| bug.aliases.iter().filter(|alias| **alias != bug.id).cloned())
            .collect();
        // Names go into paths, and a folder may come from anywhere.
        let is_plain = |name: &str| {
            !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        };
        for bug in &bugs {
            let triggers = bug
                .triggers
                .iter()
                .flat_map(|trigger| [trigger].into_iter().chain(trigger.original.as_deref()));
            let is_sound = is_plain(&bug.id) && triggers.into_iter().all(|trigger| is_plain(&trigger.name));
            ensure!(
                is_sound,
                "the bug {} in {} is damaged: a name in it is no plain word",
                bug.id,
                campaign.display()
            );
        }
        bugs.retain(|bug| !replaced.contains(&bug.id));
        Ok(bugs)
    }

    pub(super) fn folder(&self, campaign: &Path) -> PathBuf {
        campaign.join("bugs").join(&self.id)
    }

    pub(super) fn create_folder(&self, campaign: &Path) -> Result<PathBuf> {
        let folder = self.folder(campaign);
        if !folder.is_dir() {
            fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
            sync_folder(&campaign.join("bugs"));
        }
        Ok(folder)
    }

    pub(super) fn write_record(&self, campaign: &Path) -> Result<()> {
        write_json(&self.folder(campaign).join(RECORD), self)
    }

    pub(super) fn wants(&self, bytes: usize) -> bool {
        bytes < self.triggers.get(MAX_TRIGGERS - 1).map_or(usize::MAX, |largest| largest.bytes)
    }

    pub(super) fn count_repeat(&mut self, run: &str) {
        *self.counts.entry(run.to_owned()).or_default() += 1;
        (self.count, self.has_unsaved_count) = (self.count + 1, true);
    }

    pub(super) fn save_count(&mut self, campaign: &Path) -> Result<()> {
        if self.has_unsaved_count {
            self.write_record(campaign)?;
            self.has_unsaved_count = false;
        }
        Ok(())
    }

    /// The record is written after the files that it names, and before any file is removed.
    pub(super) fn add(&mut self, campaign: &Path, evidence: &Evidence, run: &str) -> Result<()> {
        let folder = self.create_folder(campaign)?;
        let trigger = Trigger::of(evidence);
        let originals = self.triggers.iter().filter_map(|known| known.original.as_deref());
        if self.triggers.iter().chain(originals).all(|known| known.name != trigger.name) {
            trigger.write(&folder, evidence)?;
            self.triggers.push(trigger);
        }
        self.count_repeat(run);
        self.keep_smallest(campaign)
    }

    /// Puts a reduced trigger in the place of the one in `file`, which stays as its original.
    pub(super) fn add_reduced(&mut self, campaign: &Path, file: &Path, evidence: &Evidence) -> Result<()> {
        let (folder, mut reduced) = (self.folder(campaign), Trigger::of(evidence));
        if self.triggers.iter().any(|known| known.name == reduced.name) {
            return self.keep_smallest(campaign);
        }
        reduced.write(&folder, evidence)?;
        let position = self.triggers.iter().position(|known| known.script(&folder) == file);
        let mut replaced = position.map(|position| self.triggers.remove(position));
        // A reduction that was cut off and taken up again still has one original.
        reduced.original =
            replaced.as_mut().and_then(|it| it.original.take()).or_else(|| replaced.take().map(Box::new));
        self.triggers.insert(0, reduced);
        self.keep_smallest(campaign)?;
        self.remove_files(campaign, replaced.as_slice());
        Ok(())
    }

    /// Takes over another bug's triggers, count and ids, and then removes its folder.
    pub(super) fn absorb(&mut self, campaign: &Path, other: Bug) -> Result<()> {
        let (from, to) = (other.folder(campaign), self.create_folder(campaign)?);
        for trigger in other.triggers {
            if self.triggers.iter().all(|known| known.name != trigger.name) {
                trigger.copy(&from, &to)?;
                self.triggers.push(trigger);
            }
        }
        self.aliases.extend(other.aliases.into_iter().chain([other.id]));
        // Every reduced repeat brings one, and the first and the latest are those that were seen.
        let excess = self.aliases.len().saturating_sub(MAX_ALIASES);
        self.aliases.drain(
            (MAX_ALIASES / 2).min(self.aliases.len())..(MAX_ALIASES / 2 + excess).min(self.aliases.len()),
        );
        if !self.reduced {
            self.standing = other.standing;
        }
        add_counts(&mut self.counts, &other.counts);
        self.found_at = self.found_at.min(other.found_at);
        (self.count, self.reduced) = (self.count + other.count, true);
        self.keep_smallest(campaign)?;
        let _ = fs::remove_file(from.join(RECORD)).and_then(|()| fs::remove_dir_all(&from));
        Ok(())
    }

    fn keep_smallest(&mut self, campaign: &Path) -> Result<()> {
        self.triggers.sort_by_key(|trigger| trigger.bytes);
        let dropped = self.triggers.split_off(self.triggers.len().min(MAX_TRIGGERS));
        self.has_unsaved_count = true;
        self.save_count(campaign)?;
        self.remove_files(campaign, &dropped);
        Ok(())
    }

    /// Gives up its other triggers, and what the smallest was reduced from.
    pub(super) fn keep_only_smallest(&mut self, campaign: &Path) -> Result<()> {
        let mut dropped = self.triggers.split_off(self.triggers.len().min(1));
        dropped.extend(
            self.triggers.first_mut().and_then(|smallest| smallest.original.take()).map(|original| *original),
        );
        self.has_unsaved_count |= !dropped.is_empty();
        self.save_count(campaign)?;
        self.remove_files(campaign, &dropped);
        Ok(())
    }

    /// One script can be both a trigger and another's original.
    fn remove_files(&self, campaign: &Path, dropped: &[Trigger]) {
        let folder = self.folder(campaign);
        let needed: HashSet<PathBuf> =
            self.triggers.iter().flat_map(|trigger| trigger.files(&folder)).collect();
        for file in
            dropped.iter().flat_map(|trigger| trigger.files(&folder)).filter(|file| !needed.contains(file))
        {
            let _ = fs::remove_file(file);
        }
    }

    pub(super) fn listed(&self, campaign: &Path) -> Option<Listed> {
        self.listed_by(0, campaign)
    }

    pub(super) fn listed_by(&self, trigger: usize, campaign: &Path) -> Option<Listed> {
        let trigger = self.triggers.get(trigger)?.clone();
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
            reduced: self.reduced,
            found_at: self.found_at,
            standing: self.standing.clone(),
            known: false,
            original: trigger.original.map(|it| it.script(&self.folder(campaign)).display().to_string()),
        })
    }
}

pub fn shell_words(words: &[String]) -> String {
    // Only a zero byte cannot be quoted, and no argument of a process holds one.
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
}

impl fmt::Display for Listed {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Listed { id, finding, origin, .. } = self;
        let command = shell_words(&[&self.command[..], std::slice::from_ref(&self.file)].concat());
        writeln!(formatter, "{}bug {id}: {finding}", if self.known { "known " } else { "" })?;
        writeln!(formatter, "  run:     {command}")?;
        if let Some(witness) = &self.witness {
            writeln!(formatter, "  witness: {witness}")?;
        }
        if !self.standing.stack.is_empty() {
            writeln!(formatter, "  stack:   {}", self.standing.stack.join(" < "))?;
        }
        if let Some(release) = &self.standing.fixed_in {
            writeln!(formatter, "  fixed:   in {} {release}", self.family)?;
        }
        let (times, size) = (count(self.count, "time"), count(self.bytes, "byte"));
        write!(formatter, "  found:   {times}; {size}, by {} from {}", origin.strategy, origin.seed)
    }
}
