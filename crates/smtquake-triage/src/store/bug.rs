//! One bug's folder: its record, and a few triggers with their witness, output and command line.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use smtquake_files::count;
use smtquake_files::input::{read_model_text, read_text, witness_path};
use smtquake_files::output::sync_folder;
use smtquake_files::records::{read_json, write_json};
use smtquake_oracle::Finding;
use smtquake_solver::secrets::shell_words;
use smtquake_solver::tier::Tier;
use smtquake_solver::{Family, present_signature};

use super::layout::{BUGS, entries, id_of, is_part, is_trigger_file, name_of};
use super::totals::add_counts;
use super::trigger::Trigger;
use super::{Decision, Evidence, OnRelease};
use crate::BugId;
use crate::signature::Signature;

pub(super) const RECORD: &str = "bug.json";
/// Lies in a new bug's folder until that has its record.
const UNFINISHED: &str = ".unfinished";
/// The smallest triggers are kept.
pub const MAX_TRIGGERS: usize = 5;
const MAX_ALIASES: usize = 2000;

/// How a case was made.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    pub strategy: String,
    pub layers: Vec<String>,
    pub seed: String,
    pub rng_seed: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bug {
    pub id: BugId,
    /// The ids that it had before it was regrouped.
    #[serde(default)]
    pub aliases: Vec<BugId>,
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
    pub signature: Signature,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on_release: Option<OnRelease>,
    /// Smallest first.
    pub triggers: Vec<Trigger>,
    #[serde(skip)]
    has_unsaved_count: bool,
}

/// A bug as commands report it.
#[derive(Clone, Debug, Serialize)]
pub struct Listed {
    pub id: BugId,
    pub aliases: Vec<BugId>,
    #[serde(flatten)]
    pub finding: Finding,
    pub count: u64,
    pub family: Family,
    pub release: Option<String>,
    #[serde(flatten)]
    pub origin: Origin,
    #[serde(serialize_with = "as_text")]
    pub file: PathBuf,
    pub bytes: usize,
    pub command: Vec<String>,
    #[serde(serialize_with = "as_text_or_null")]
    pub witness: Option<PathBuf>,
    pub reduced: bool,
    /// The trigger that `file` was reduced from.
    pub original: Option<String>,
    pub found_at: f64,
    #[serde(flatten)]
    pub signature: Signature,
    /// How the build that shows it was instrumented, and what a release does with its trigger.
    pub instrumentation: Option<String>,
    pub on_release: Option<OnRelease>,
    /// Whether `--known` or the base build has it, and what a list of known bugs says of it.
    pub known: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<Decision>,
    /// Its script and witness, if `file` is a list that holds them.
    #[serde(skip)]
    pub texts: Option<(String, Option<String>)>,
    #[serde(skip)]
    pub trigger: Trigger,
}

/// JSON cannot hold a path that is not UTF-8.
fn as_text<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

fn as_text_or_null<S: serde::Serializer>(
    path: &Option<PathBuf>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    path.as_deref()
        .map(Path::to_string_lossy)
        .serialize(serializer)
}

/// Whether a run is writing this bug's first files, or was killed while it did, before the bug was printed.
pub(super) fn is_unfinished(folder: &Path) -> bool {
    folder.join(UNFINISHED).exists() && !folder.join(RECORD).exists()
}

/// Removes a bug's own files, and its folder unless a user has put something there.
pub(super) fn remove_folder(folder: &Path) {
    let own = entries(folder)
        .into_iter()
        .filter(|file| is_trigger_file(file) || is_part(file));
    own.chain([folder.join(RECORD), folder.join(UNFINISHED)])
        .for_each(|file| drop(fs::remove_file(file)));
    let _ = fs::remove_dir(folder);
}

impl Bug {
    pub(super) fn new(id: BugId, found_at: f64) -> Bug {
        Bug {
            id,
            aliases: Vec::new(),
            count: 0,
            counts: BTreeMap::new(),
            reduced: false,
            found_at,
            signature: Signature::default(),
            on_release: None,
            triggers: Vec::new(),
            has_unsaved_count: false,
        }
    }

    /// Also says what is wrong with each bug that cannot be read.
    pub(super) fn read_all(campaign: &Path) -> (Vec<Bug>, Vec<String>) {
        let (mut bugs, mut unread) = (Vec::new(), Vec::new());
        for folder in entries(&campaign.join(BUGS))
            .into_iter()
            .filter(|it| id_of(it).is_some())
        {
            match Bug::read(&folder) {
                Ok(bug) => bugs.push(bug),
                Err(error) => unread.push((folder, error)),
            }
        }
        // A running campaign may regroup a bug at any moment, and a killed one may have left both folders.
        let aliases = bugs
            .iter()
            .flat_map(|bug| bug.aliases.iter().filter(|alias| **alias != bug.id));
        let replaced: HashSet<BugId> = aliases.cloned().collect();
        bugs.retain(|bug| !replaced.contains(&bug.id));
        let is_lost = |folder: &Path| {
            let has_files = entries(folder)
                .iter()
                .any(|file| is_trigger_file(file) || name_of(file) == RECORD);
            has_files
                && id_of(folder).is_none_or(|id| !replaced.contains(&id))
                && !is_unfinished(folder)
                && Bug::read(folder).is_err()
        };
        let damage = unread.into_iter().filter(|(folder, _)| is_lost(folder)).map(|(folder, error)| {
            let (id, folder) = (name_of(&folder), folder.display());
            format!(
                "bug {id} is left out: {error:#}. `smtquake check {folder}` judges the triggers that it has"
            )
        });
        (bugs, damage.collect())
    }

    fn read(folder: &Path) -> Result<Bug> {
        let record = folder.join(RECORD);
        let mut bug: Bug = read_json(&record)?;
        let damaged = || format!("{} is damaged", record.display());
        ensure!(
            Some(bug.id) == id_of(folder),
            "{}: it is the record of another bug",
            damaged()
        );
        ensure!(
            !bug.triggers.is_empty(),
            "{}: it names no trigger",
            damaged()
        );
        let checked = bug.triggers.iter().try_for_each(Trigger::check_names);
        checked.with_context(damaged)?;
        bug.triggers.iter_mut().for_each(Trigger::hide_secrets);
        for trigger in &mut bug.triggers {
            let site = &mut trigger.finding.site;
            *site = site.as_deref().map(|it| present_signature(it).to_owned());
            trigger.fill_in_tier(|it| fs::read_to_string(it.script(folder)).unwrap_or_default());
        }
        // Records of the first release have no details.
        if bug.reduced && bug.signature.is_wide() && bug.signature.details.is_empty() {
            let text = fs::read_to_string(bug.triggers[0].script(folder)).unwrap_or_default();
            bug.signature.add_details(&bug.triggers[0].finding, &text);
        }
        Ok(bug)
    }

    pub(super) fn folder(&self, campaign: &Path) -> PathBuf {
        campaign.join(BUGS).join(self.id.to_string())
    }

    pub(super) fn create_folder(&self, campaign: &Path) -> Result<PathBuf> {
        let folder = self.folder(campaign);
        if !folder.is_dir() {
            let created =
                fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(UNFINISHED), ""));
            created.with_context(|| format!("cannot create {}", folder.display()))?;
            sync_folder(&campaign.join(BUGS));
        }
        Ok(folder)
    }

    pub(super) fn write_record(&self, campaign: &Path) -> Result<()> {
        let folder = self.folder(campaign);
        write_json(&folder.join(RECORD), self)
            .map(|()| drop(fs::remove_file(folder.join(UNFINISHED))))
    }

    pub(super) fn wants(&self, tier: Tier, bytes: usize) -> bool {
        let is_best_tier = (self.triggers.iter()).all(|it| tier < it.finding.rating.tier);
        let last = self.triggers.get(MAX_TRIGGERS - 1);
        is_best_tier || last.is_none_or(|last| last.finding.flaky.is_some() || bytes < last.bytes)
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
    pub(super) fn add(
        &mut self,
        campaign: &Path,
        evidence: &Evidence,
        run: Option<&str>,
    ) -> Result<()> {
        let folder = self.create_folder(campaign)?;
        let trigger = evidence.trigger.clone();
        let triggers = self.triggers.iter();
        let originals = triggers.filter_map(|known| known.original.as_deref());
        let mut all = self.triggers.iter().chain(originals);
        if all.all(|known| known.name != trigger.name) {
            evidence.write(&folder)?;
            self.reduced &= !(self.triggers.iter()).all(|known| trigger.supersedes(known));
            self.triggers.push(trigger);
        }
        run.into_iter().for_each(|run| self.count_repeat(run));
        self.keep_smallest(campaign)
    }

    /// Puts a reduced trigger in the place of the one in `file`, which stays as its original.
    pub(super) fn add_reduced(
        &mut self,
        campaign: &Path,
        file: &Path,
        evidence: &Evidence,
    ) -> Result<()> {
        let (folder, mut reduced) = (self.folder(campaign), evidence.trigger.clone());
        if self.triggers.iter().any(|known| known.name == reduced.name) {
            return self.keep_smallest(campaign);
        }
        evidence.write(&folder)?;
        let mut triggers = self.triggers.iter();
        let position = triggers.position(|known| known.script(&folder) == file);
        let mut replaced = position.map(|position| self.triggers.remove(position));
        // A reduction that was cut off and taken up again still has one original.
        let first_original = replaced.as_mut().and_then(|it| it.original.take());
        reduced.original = first_original.or_else(|| replaced.take().map(Box::new));
        // Another job may have stored one meanwhile.
        let mut unreduced = self.triggers.iter().filter(|it| it.original.is_none());
        self.reduced &= !unreduced.any(|it| it.supersedes(&reduced));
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
        self.aliases
            .extend(other.aliases.into_iter().chain([other.id]));
        // Every reduced repeat brings one, and the first and the latest are those that were seen.
        let excess = self.aliases.len().saturating_sub(MAX_ALIASES);
        self.aliases.drain(
            (MAX_ALIASES / 2).min(self.aliases.len())
                ..(MAX_ALIASES / 2 + excess).min(self.aliases.len()),
        );
        if !self.reduced {
            self.signature = other.signature;
        }
        self.on_release = OnRelease::gravest([self.on_release.take(), other.on_release]);
        add_counts(&mut self.counts, &other.counts);
        self.found_at = self.found_at.min(other.found_at);
        (self.count, self.reduced) = (self.count + other.count, true);
        self.keep_smallest(campaign)?;
        remove_folder(&from);
        Ok(())
    }

    fn keep_smallest(&mut self, campaign: &Path) -> Result<()> {
        self.triggers.sort_by_key(Trigger::rank);
        let dropped = self
            .triggers
            .split_off(self.triggers.len().min(MAX_TRIGGERS));
        self.has_unsaved_count = true;
        self.save_count(campaign)?;
        self.remove_files(campaign, &dropped);
        Ok(())
    }

    /// Gives up its other triggers, and what the smallest was reduced from.
    pub(super) fn keep_only_smallest(&mut self, campaign: &Path) -> Result<()> {
        let mut dropped = self.triggers.split_off(self.triggers.len().min(1));
        dropped.extend(
            self.triggers
                .first_mut()
                .and_then(|smallest| smallest.original.take())
                .map(|original| *original),
        );
        self.has_unsaved_count |= !dropped.is_empty();
        self.save_count(campaign)?;
        self.remove_files(campaign, &dropped);
        Ok(())
    }

    /// One script can be both a trigger and another's original.
    fn remove_files(&self, campaign: &Path, dropped: &[Trigger]) {
        let folder = self.folder(campaign);
        let needed: HashSet<PathBuf> = self
            .triggers
            .iter()
            .flat_map(|trigger| trigger.files(&folder))
            .collect();
        let files = dropped.iter().flat_map(|trigger| trigger.files(&folder));
        for file in files.filter(|file| !needed.contains(file)) {
            let _ = fs::remove_file(file);
        }
    }

    pub(super) fn listed(&self, campaign: &Path) -> Option<Listed> {
        self.listed_by(0, campaign)
    }

    pub(super) fn listed_by(&self, trigger: usize, campaign: &Path) -> Option<Listed> {
        let trigger = self.triggers.get(trigger)?.clone();
        let file = trigger.script(&self.folder(campaign));
        let witness = trigger
            .has_witness
            .then(|| witness_path(&file, trigger.finding.check));
        Some(Listed {
            trigger: trigger.clone(),
            id: self.id,
            aliases: self.aliases.clone(),
            finding: trigger.finding,
            // One from the queue may be in the count of the bug that it looked like.
            count: self.count.max(1),
            family: trigger.family,
            release: trigger.release,
            origin: trigger.origin,
            file,
            bytes: trigger.bytes,
            command: trigger.command,
            witness,
            reduced: self.reduced,
            found_at: self.found_at,
            signature: self.signature.clone(),
            instrumentation: trigger.instrumentation.map(|it| it.to_string()),
            on_release: self.on_release.clone(),
            known: self.signature.in_base == Some(true),
            decision: None,
            texts: None,
            original: trigger
                .original
                .map(|it| it.script(&self.folder(campaign)).display().to_string()),
        })
    }
}

impl Listed {
    /// The one among these that has an id or an alias which starts like this. `place` is for the message.
    pub fn find(mut bugs: Vec<Listed>, id: &str, place: &str) -> Result<Listed> {
        let start = id.to_lowercase();
        bugs.retain(|bug| {
            bug.aliases
                .iter()
                .chain([&bug.id])
                .any(|it| it.to_string().starts_with(&start))
        });
        ensure!(
            bugs.len() < 2,
            "the ids of {} bugs start with `{id}`",
            bugs.len()
        );
        bugs.pop()
            .with_context(|| format!("{place} has no bug `{id}`"))
    }

    /// Of the trigger that it was reduced from.
    pub fn original_evidence(&self) -> Option<Evidence> {
        let (trigger, file) = (
            self.trigger.original.as_deref()?.clone(),
            PathBuf::from(self.original.as_ref()?),
        );
        let witness = trigger
            .has_witness
            .then(|| witness_path(&file, trigger.finding.check));
        Listed {
            trigger,
            file,
            witness,
            ..self.clone()
        }
        .evidence()
        .ok()
    }

    /// Reads its script and its witness.
    pub fn evidence(&self) -> Result<Evidence> {
        let (script, witness) = match self.texts.clone() {
            Some(texts) => texts,
            None => (
                read_text(&self.file)?,
                self.witness.as_deref().map(read_model_text).transpose()?,
            ),
        };
        Ok(Evidence {
            trigger: self.trigger.clone(),
            script,
            witness,
            output: String::new(),
        })
    }
}

impl fmt::Display for Listed {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (id, mut finding, origin) = (self.id, self.finding.clone(), &self.origin);
        if !self.signature.builds.is_empty() {
            finding.solver = self.signature.builds.join(" and ");
        }
        let command =
            shell_words(&[&self.command[..], &[self.file.display().to_string()]].concat());
        writeln!(
            formatter,
            "{}bug {id}: {finding}",
            if self.known { "known " } else { "" }
        )?;
        writeln!(
            formatter,
            "  tier:    {}. {}",
            finding.rating.tier, finding.rating.tier_reason
        )?;
        writeln!(formatter, "  run:     {command}")?;
        if let Some(witness) = &self.witness {
            writeln!(formatter, "  witness: {}", witness.display())?;
        }
        if !self.signature.stack.is_empty() {
            writeln!(formatter, "  stack:   {}", self.signature.stack.join(" < "))?;
        }
        if let Some(on_release) = &self.on_release {
            writeln!(formatter, "  release: {on_release}")?;
        }
        if !self.signature.differs_from.is_empty() {
            let old = self.signature.differs_from.iter().map(BugId::to_string);
            let old = old.collect::<Vec<_>>().join(", ");
            writeln!(
                formatter,
                "  new:     it looks like the known bug {old}, but this build does not show that"
            )?;
        }
        match self.signature.in_base {
            Some(true) => writeln!(formatter, "  base:    it has this bug too")?,
            Some(false) => writeln!(
                formatter,
                "  base:    it does not have this bug, so the change brought it in"
            )?,
            None => {}
        }
        if let Some(decision) = &self.decision {
            writeln!(formatter, "  known:   {decision}")?;
        }
        if let Some(release) = &self.signature.fixed_in {
            writeln!(formatter, "  fixed:   in {} {release}", self.family)?;
        }
        let (times, size) = (count(self.count, "time"), count(self.bytes, "byte"));
        write!(
            formatter,
            "  found:   {times}; {size}, by {} from {}",
            origin.strategy, origin.seed
        )
    }
}
