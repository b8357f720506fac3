//! The campaign folder. `docs/campaigns.md` describes its files.

mod bug;
mod files;
mod kept;
mod kin;
mod merge;
mod models;
mod room;
mod totals;
mod trigger;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail, ensure};
use bug::Bug;
pub use bug::{Evidence, Listed, Origin, bug_id, shell_words};
pub use files::{digest, read_versioned, write_atomically, write_json};
pub use kept::{KeptSeeds, MOST_KEPT};
pub use kin::{Known, Release, Standing, is_telling, version_key};
pub use models::ModelCache;
use rustix::fs::{FlockOperation, flock};
use serde::{Deserialize, Serialize};

use crate::oracle::{Finding, Kind};
use files::sync_folder;
pub use room::bytes_used;
pub use totals::{Timeline, Totals};

const VERSION: u32 = 1;
const RECORD: &str = "campaign.json";
const MODELS: &str = "models";
const SEEDS: &str = "seeds";

/// The bug that a reduced trigger starts or joins.
pub struct Placing {
    pub id: String,
    /// The id that it would have had alone.
    pub alias: Option<String>,
    pub standing: Standing,
}

#[derive(Default, Serialize, Deserialize)]
struct Record {
    version: u32,
    #[serde(default)]
    totals: Totals,
    #[serde(default)]
    runs: BTreeMap<String, Totals>,
    #[serde(default)]
    timeline: Timeline,
}

pub struct Store {
    folder: PathBuf,
    /// What all runs on the folder have added up to.
    pub totals: Totals,
    pub timeline: Timeline,
    /// Each run has a random name, by which a merge knows it again.
    runs: BTreeMap<String, Totals>,
    run: String,
    bugs: BTreeMap<String, Bug>,
    /// Held while a campaign writes here. The system frees it when the process ends, however that happens.
    _lock: Option<File>,
}

/// What it takes to recognise a bug's cases.
pub struct Common<'c> {
    pub id: &'c str,
    pub kind: Kind,
    pub site: &'c Option<String>,
    pub form: &'c [String],
    pub count: u64,
}

/// What became of a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Added {
    NewBug,
    Repeat,
}

impl Store {
    /// Opens a campaign for reading, even while it runs.
    pub fn open(folder: &Path) -> Result<Store> {
        let path = folder.join(RECORD);
        ensure!(path.is_file(), "{} is not a campaign: it has no {RECORD}", folder.display());
        let Record { totals, mut runs, timeline, .. } = read_versioned(&path, VERSION)?;
        // Counts that no run is named for go under a name that comes of the record itself.
        let nameless = digest(&serde_json::to_string(&totals)?, 12);
        if runs.is_empty() && totals.runs > 0 {
            runs.insert(nameless.clone(), totals.clone());
        }
        let mut bugs = Bug::read_all(folder)?;
        for bug in bugs.iter_mut().filter(|bug| bug.counts.is_empty()) {
            bug.counts.insert(nameless.clone(), bug.count);
        }
        let bugs = bugs.into_iter().map(|bug| (bug.id.clone(), bug)).collect();
        let run = format!("{:016x}", RandomState::new().hash_one(SystemTime::now()));
        Ok(Store { folder: folder.to_owned(), totals, timeline, runs, run, bugs, _lock: None })
    }

    /// Starts a campaign or resumes one, for this process alone.
    pub fn claim(folder: &Path) -> Result<Store> {
        let cannot_write = || format!("cannot write to {}", folder.display());
        fs::create_dir_all(folder.join("bugs")).with_context(cannot_write)?;
        let lock = File::create(folder.join("lock")).with_context(cannot_write)?;
        if flock(&lock, FlockOperation::NonBlockingLockExclusive) == Err(rustix::io::Errno::WOULDBLOCK) {
            bail!("another campaign is running in {}", folder.display());
        }
        if !folder.join(RECORD).exists() {
            write_json(&folder.join(RECORD), &Record { version: VERSION, ..Record::default() })?;
            sync_folder(&folder.join(".."));
        }
        let store = Store { _lock: Some(lock), ..Store::open(folder)? };
        store.sweep();
        Ok(store)
    }

    pub fn bug_count(&self) -> usize {
        self.bugs.len()
    }

    pub fn listed(&self, id: &str) -> Option<Listed> {
        self.bugs.get(&self.present_id(id))?.listed(&self.folder)
    }

    /// The id itself, or that of the bug which has it as an alias.
    fn present_id(&self, id: &str) -> String {
        let has_it = |bug: &&Bug| bug.aliases.iter().any(|alias| alias == id);
        self.bugs.values().find(has_it).map_or(id, |bug| &bug.id).to_owned()
    }

    pub fn unreduced(&self) -> Vec<Listed> {
        self.bugs.values().filter(|bug| !bug.reduced).filter_map(|bug| bug.listed(&self.folder)).collect()
    }

    pub fn is_unreduced(&self, id: &str) -> bool {
        self.bugs.get(id).is_some_and(|bug| !bug.reduced)
    }

    /// The reduced bugs of a family that have been found this often.
    pub fn common(&self, family: &str, least: u64) -> impl Iterator<Item = Common<'_>> {
        self.bugs.values().filter(move |bug| bug.count >= least).filter_map(move |bug| {
            let Finding { kind, ref site, .. } =
                bug.triggers.first().filter(|it| it.family == family)?.finding;
            let common = Common { id: &bug.id, kind, site, form: &bug.standing.form, count: bug.count };
            (!common.form.is_empty()).then_some(common)
        })
    }

    /// The bug as each of its triggers shows it, smallest first.
    pub fn triggers(&self, id: &str) -> Vec<Listed> {
        let listed =
            |bug: &'_ Bug| (0..bug.triggers.len()).filter_map(|at| bug.listed_by(at, &self.folder)).collect();
        self.bugs.get(id).map_or_else(Vec::new, listed)
    }

    /// Proved bugs first, then by kind.
    pub fn list(&self) -> Vec<Listed> {
        let mut all: Vec<Listed> = self.bugs.values().filter_map(|bug| bug.listed(&self.folder)).collect();
        all.sort_by_key(|bug| (!bug.finding.proved, bug.finding.kind, bug.bytes));
        all
    }

    /// Counts a finding if its bug is known and has no use for a trigger of this size.
    pub fn count_repeat(&mut self, id: &str, bytes: usize) -> bool {
        self.bugs
            .get_mut(&self.present_id(id))
            .filter(|bug| !bug.wants(bytes))
            .map(|bug| bug.count_repeat(&self.run))
            .is_some()
    }

    /// Stores a confirmed finding. It is on disk when this returns.
    pub fn add(&mut self, id: &str, evidence: &Evidence, found_at: f64) -> Result<Added> {
        let id = &self.present_id(id);
        let known = self.bugs.get(id).cloned();
        let added = if known.is_some() { Added::Repeat } else { Added::NewBug };
        let mut bug = known.unwrap_or_else(|| Bug::new(id, found_at));
        bug.add(&self.folder, evidence, &self.run)?;
        self.bugs.insert(id.to_owned(), bug);
        Ok(added)
    }

    /// Stores a smaller trigger of `old`. With a placing, the bug takes that id or joins the bug that has it.
    pub fn add_reduced(
        &mut self,
        old: &Listed,
        evidence: &Evidence,
        placing: Option<Placing>,
    ) -> Result<Added> {
        let id = self.present_id(&old.id);
        let mut bug = self.bugs.get(&id).cloned().with_context(|| format!("there is no bug {id}"))?;
        let new_id = placing.as_ref().map(|it| self.present_id(&it.id));
        bug.reduced |= new_id.as_ref() == Some(&id);
        if let Some(Placing { alias, standing, .. }) = placing {
            bug.aliases.extend(alias);
            bug.standing = standing;
        }
        bug.add_reduced(&self.folder, Path::new(&old.file), evidence)?;
        self.bugs.insert(id.clone(), bug.clone());
        let Some(new_id) = new_id.filter(|new_id| *new_id != id) else { return Ok(Added::NewBug) };
        let known = self.bugs.get(&new_id).cloned();
        let added = if known.is_some() { Added::Repeat } else { Added::NewBug };
        let mut heir = known.unwrap_or_else(|| Bug::new(&new_id, bug.found_at));
        heir.absorb(&self.folder, bug)?;
        self.bugs.remove(&id);
        self.bugs.insert(new_id, heir);
        Ok(added)
    }

    /// Takes the counts of this run so far.
    pub fn set_run_totals(&mut self, totals: Totals) {
        self.runs.insert(self.run.clone(), totals);
        self.totals = Totals::of(self.runs.values());
    }

    /// Writes the totals and the counts of repeats.
    pub fn save(&mut self) -> Result<()> {
        self.timeline.mark(&self.totals);
        self.bugs.values_mut().try_for_each(|bug| bug.save_count(&self.folder))?;
        let (totals, runs, timeline) = (self.totals.clone(), self.runs.clone(), self.timeline.clone());
        write_json(&self.folder.join(RECORD), &Record { version: VERSION, totals, runs, timeline })
    }
}
