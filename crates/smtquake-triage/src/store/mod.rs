//! The campaign folder. `docs/campaigns.md` describes its files.

mod bug;
mod edges;
mod enumerated;
mod kept;
mod known;
mod known_list;
mod layout;
mod merge;
mod models;
mod on_release;
mod queue;
mod room;
mod tested;
#[cfg(test)]
mod tests;
mod timeline;
mod totals;
mod trigger;
mod unconfirmed;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail, ensure};
use rustix::fs::{FlockOperation, flock};
use serde::{Deserialize, Serialize};
use smtquake_files::count;
use smtquake_files::output::sync_folder;
use smtquake_files::records::{digest, read_versioned, write_json};
use smtquake_oracle::{Finding, Kind};
use smtquake_solver::Product;
use smtquake_solver::tier::Tier;

use crate::BugId;
use crate::signature::Signature;
use bug::Bug;
use queue::Queue;

pub use bug::{Listed, Origin};
pub use edges::{EdgeRecord, FileReach};
pub use enumerated::{Enumerated, Extent, Listing, Walk};
pub use kept::{KeptSeeds, MOST_KEPT};
pub use known::Known;
pub use known_list::{Decision, KnownList, Status};
pub use models::ModelCache;
pub use on_release::{Effect, OnRelease};
pub use queue::{Likeness, Queued};
pub use tested::{Effort, Tested};
pub use timeline::Timeline;
pub use trigger::{Evidence, Trigger};

pub use room::bytes_used;
pub use totals::Totals;

const VERSION: u32 = 1;
const RECORD: &str = "campaign.json";
const LOCK: &str = "lock";

/// The bug that a reduced trigger starts or joins.
pub struct Placing {
    pub id: BugId,
    /// The id that it would have had alone.
    pub alias: Option<BugId>,
    pub signature: Signature,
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
    #[serde(default)]
    timelines: BTreeMap<String, Timeline>,
}

pub struct Store {
    folder: PathBuf,
    /// What all runs on the folder have added up to.
    pub totals: Totals,
    pub timeline: Timeline,
    timelines: BTreeMap<String, Timeline>,
    /// The campaign's seconds at which this run begins.
    pub started_at: f64,
    /// What is wrong with each bug or queued finding that cannot be read.
    pub damage: Vec<String>,
    /// Read only by `claim`.
    pub queue: Queue,
    /// The queued findings for which this run had no room.
    pub dropped: u64,
    /// The findings of this run that did not repeat.
    pub unconfirmed: u64,
    /// Each run has a random name, by which a merge knows it again.
    runs: BTreeMap<String, Totals>,
    run: String,
    bugs: BTreeMap<BugId, Bug>,
    /// Held while a campaign writes here. The system frees it when the process ends, however that happens.
    _lock: Option<File>,
}

/// What it takes to recognise a bug's cases.
pub struct Common<'c> {
    pub id: BugId,
    pub kind: Kind,
    pub site: &'c Option<String>,
    pub signature: &'c Signature,
    /// With the queued findings that look like it.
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
        ensure!(
            path.is_file(),
            "{} is not a campaign: it has no {RECORD}",
            folder.display()
        );
        let Record {
            totals,
            mut runs,
            timeline,
            mut timelines,
            ..
        } = read_versioned(&path, VERSION)?;
        // Counts that no run is named for go under a name that comes of the record itself.
        let nameless = digest(&serde_json::to_string(&totals)?, 12);
        if runs.is_empty() && totals.runs > 0 {
            runs.insert(nameless.clone(), totals.clone());
        }
        if timelines.is_empty() {
            timelines = Timeline::of_runs(&timeline, &runs);
        }
        let timeline = Timeline::sum(&timelines);
        let (mut bugs, damage) = Bug::read_all(folder);
        let all = bugs.iter_mut();
        for bug in all.filter(|bug| bug.counts.is_empty() && bug.count > 0) {
            bug.counts.insert(nameless.clone(), bug.count);
        }
        let bugs = bugs.into_iter().map(|bug| (bug.id, bug)).collect();
        let run = format!("{:016x}", RandomState::new().hash_one(SystemTime::now()));
        Ok(Store {
            folder: folder.to_owned(),
            started_at: timeline.end(),
            timelines,
            damage,
            queue: Queue::default(),
            dropped: 0,
            unconfirmed: 0,
            totals,
            timeline,
            runs,
            run,
            bugs,
            _lock: None,
        })
    }

    /// Starts a campaign or resumes one, for this process alone.
    pub fn claim(folder: &Path) -> Result<Store> {
        let cannot_write = || format!("cannot write to {}", folder.display());
        Store::check_claim(folder)?;
        fs::create_dir_all(folder).with_context(cannot_write)?;
        let lock = File::options()
            .append(true)
            .create(true)
            .open(folder.join(LOCK))
            .with_context(cannot_write)?;
        if flock(&lock, FlockOperation::NonBlockingLockExclusive)
            == Err(rustix::io::Errno::WOULDBLOCK)
        {
            bail!("another campaign is running in {}", folder.display());
        }
        if !folder.join(RECORD).exists() {
            write_json(
                &folder.join(RECORD),
                &Record {
                    version: VERSION,
                    ..Record::default()
                },
            )?;
            sync_folder(&folder.join(".."));
        }
        fs::create_dir_all(folder.join(layout::BUGS)).with_context(cannot_write)?;
        let mut store = Store {
            _lock: Some(lock),
            ..Store::open(folder)?
        };
        store.sweep();
        store.load_queue();
        Ok(store)
    }

    /// Refuses a folder that is neither empty nor a campaign, before anything is written to it.
    fn check_claim(folder: &Path) -> Result<()> {
        // What a first run leaves if it is killed at once, or a file system has of its own.
        let is_nothing = |path: &PathBuf| match layout::name_of(path) {
            LOCK => path
                .symlink_metadata()
                .is_ok_and(|it| it.is_file() && it.len() == 0),
            name => name == "lost+found" || layout::is_part(path),
        };
        let first = layout::entries(folder)
            .into_iter()
            .find(|path| !is_nothing(path));
        let record = folder.join(RECORD);
        match first {
            _ if record.exists() => {
                let fields: BTreeMap<String, serde_json::Value> = read_versioned(&record, VERSION)?;
                let is_ours = fields.contains_key("totals") || fields.keys().eq(["version"]);
                ensure!(
                    is_ours,
                    "{} is not the record of a campaign; name a new folder",
                    record.display()
                );
                Ok(())
            }
            Some(first) => bail!(
                "{} is neither empty nor a campaign: it holds {}, and no {RECORD}; name a new folder",
                folder.display(),
                first.file_name().unwrap_or_default().display()
            ),
            None => Ok(()),
        }
    }

    pub fn bug_count(&self) -> usize {
        self.bugs.len()
    }

    pub fn listed(&self, id: BugId) -> Option<Listed> {
        self.bugs.get(&self.present_id(id))?.listed(&self.folder)
    }

    /// The id itself, or that of the bug which has it as an alias.
    fn present_id(&self, id: BugId) -> BugId {
        let heir = self.bugs.values().find(|bug| bug.aliases.contains(&id));
        heir.map_or(id, |bug| bug.id)
    }

    pub fn unreduced(&self) -> Vec<Listed> {
        self.bugs
            .values()
            .filter(|bug| !bug.reduced)
            .filter_map(|bug| bug.listed(&self.folder))
            .filter(|bug| bug.finding.flaky.is_none())
            .collect()
    }

    pub fn is_unreduced(&self, id: BugId) -> bool {
        self.bugs.get(&id).is_some_and(|bug| !bug.reduced)
    }

    /// The reduced bugs of a solver that have been found this often.
    pub fn common(&self, product: Product, least: u64) -> impl Iterator<Item = Common<'_>> {
        self.bugs
            .values()
            .filter(|bug| bug.reduced)
            .filter_map(move |bug| {
                let smallest = bug.triggers.first().filter(|it| it.product() == product)?;
                let Finding { kind, ref site, .. } = smallest.finding;
                let count = bug.count + self.queue.resembling(bug.id);
                (count >= least).then_some(Common {
                    id: bug.id,
                    kind,
                    site,
                    signature: &bug.signature,
                    count,
                })
            })
    }

    /// The bug as each of its triggers shows it, smallest first.
    pub fn triggers(&self, id: BugId) -> Vec<Listed> {
        let listed = |bug: &'_ Bug| {
            (0..bug.triggers.len())
                .filter_map(|at| bug.listed_by(at, &self.folder))
                .collect()
        };
        self.bugs.get(&id).map_or_else(Vec::new, listed)
    }

    /// By tier, by kind, and then by what a failed check does to a release.
    pub fn list(&self) -> Vec<Listed> {
        let mut all: Vec<Listed> = self
            .bugs
            .values()
            .filter_map(|bug| bug.listed(&self.folder))
            .collect();
        all.sort_by_key(|bug| {
            let effect = bug
                .on_release
                .as_ref()
                .map_or(Effect::Crash, |it| it.effect);
            (bug.finding.rank(), effect, bug.bytes)
        });
        all
    }

    /// Counts a finding if its bug is known and has no use for a trigger of this tier and size, or there is none.
    pub fn count_repeat(&mut self, id: BugId, trigger: Option<(Tier, usize)>) -> bool {
        self.bugs
            .get_mut(&self.present_id(id))
            .filter(|bug| trigger.is_none_or(|(tier, bytes)| !bug.wants(tier, bytes)))
            .map(|bug| bug.count_repeat(&self.run))
            .is_some()
    }

    /// Stores a confirmed finding. It is on disk when this returns.
    pub fn add(&mut self, id: BugId, evidence: &Evidence, found_at: f64) -> Result<Added> {
        self.add_in_run(id, evidence, found_at, Some(self.run.clone()))
    }

    fn add_in_run(
        &mut self,
        id: BugId,
        evidence: &Evidence,
        found_at: f64,
        run: Option<String>,
    ) -> Result<Added> {
        let id = self.present_id(id);
        let known = self.bugs.get(&id).cloned();
        let added = if known.is_some() {
            Added::Repeat
        } else {
            Added::NewBug
        };
        let mut bug = known.unwrap_or_else(|| Bug::new(id, found_at));
        bug.add(&self.folder, evidence, run.as_deref())?;
        self.bugs.insert(id, bug);
        Ok(added)
    }

    /// Stores a smaller trigger of `old`. With a placing, the bug takes that id or joins the bug that has it.
    pub fn add_reduced(
        &mut self,
        old: &Listed,
        evidence: &Evidence,
        placing: Option<Placing>,
    ) -> Result<Added> {
        let id = self.present_id(old.id);
        let stored = self.bugs.get(&id).cloned();
        let mut bug = stored.with_context(|| format!("there is no bug {id}"))?;
        let new_id = placing.as_ref().map(|it| self.present_id(it.id));
        bug.reduced |= new_id == Some(id);
        if let Some(Placing {
            alias, signature, ..
        }) = placing
        {
            bug.aliases.extend(alias);
            bug.signature = signature;
        }
        bug.add_reduced(&self.folder, &old.file, evidence)?;
        self.bugs.insert(id, bug.clone());
        let Some(new_id) = new_id.filter(|new_id| *new_id != id) else {
            return Ok(Added::NewBug);
        };
        let known = self.bugs.get(&new_id).cloned();
        let added = if known.is_some() {
            Added::Repeat
        } else {
            Added::NewBug
        };
        let mut heir = known.unwrap_or_else(|| Bug::new(new_id, bug.found_at));
        heir.absorb(&self.folder, bug)?;
        self.bugs.remove(&id);
        self.bugs.insert(new_id, heir);
        Ok(added)
    }

    /// Records that a bug is not the known bug `old`, which it looks like.
    pub fn tell_apart(&mut self, id: BugId, old: BugId) -> Result<()> {
        let Some(bug) = self.bugs.get_mut(&self.present_id(id)) else {
            return Ok(());
        };
        bug.signature.differs_from.push(old);
        bug.write_record(&self.folder)
    }

    /// Records which builds show a bug, and whether the base is one of them.
    pub fn note_builds(
        &mut self,
        id: BugId,
        builds: Vec<String>,
        is_in_base: Option<bool>,
    ) -> Result<()> {
        let Some(bug) = self
            .bugs
            .get_mut(&self.present_id(id))
            .filter(|it| (&it.signature.builds, it.signature.in_base) != (&builds, is_in_base))
        else {
            return Ok(());
        };
        (bug.signature.builds, bug.signature.in_base) = (builds, is_in_base);
        bug.write_record(&self.folder)
    }

    /// Records what a release does, on the bug of this crash site, unless it is known to do worse.
    pub fn note_release(&mut self, product: &Product, site: &str, seen: OnRelease) -> Result<()> {
        let has_site =
            |it: &Trigger| it.finding.site.as_deref() == Some(site) && it.product() == *product;
        let mut bugs = self.bugs.values_mut();
        let Some(bug) = bugs.find(|bug| bug.triggers.iter().any(has_site)) else {
            return Ok(());
        };
        if bug
            .on_release
            .as_ref()
            .is_some_and(|known| known.effect <= seen.effect)
        {
            return Ok(());
        }
        bug.on_release = Some(seen);
        bug.write_record(&self.folder)
    }

    pub fn edge_records(&self) -> Vec<EdgeRecord> {
        EdgeRecord::read_all(&self.folder)
    }

    pub fn enumerated(&self) -> Vec<Extent> {
        Enumerated::read(&self.folder).extents()
    }

    /// Takes the counts of this run so far.
    pub fn set_run_totals(&mut self, totals: Totals) {
        let entry = self.timelines.entry(self.run.clone());
        let timeline = entry.or_insert_with(|| Timeline(vec![(self.started_at, 0)]));
        timeline.mark(self.started_at + totals.seconds, totals.tests);
        self.runs.insert(self.run.clone(), totals);
        self.totals = Totals::of(self.runs.values());
    }

    /// A sentence for each kind of finding that the list of bugs leaves out.
    pub fn unlisted(&self) -> Vec<String> {
        let kinds = [
            (
                self.queued_count() as u64,
                "queued",
                "like a listed bug, but not yet reduced; resuming the campaign reduces them, rarest first",
            ),
            (
                self.totals.dropped,
                "dropped",
                "the commonest of the queue, which had no more room",
            ),
            (
                self.totals.unconfirmed,
                "unconfirmed",
                "not seen again in a fresh process; see unconfirmed/ in the campaign's folder",
            ),
        ];
        let present = kinds.into_iter().filter(|(number, ..)| *number > 0);
        present
            .map(|(number, state, what)| {
                format!("{}: {what}", count(number, &format!("{state} finding")))
            })
            .collect()
    }

    /// Writes the totals and the counts of repeats.
    pub fn save(&mut self) -> Result<()> {
        self.timeline = Timeline::sum(&self.timelines);
        self.bugs
            .values_mut()
            .try_for_each(|bug| bug.save_count(&self.folder))?;
        let record = Record {
            version: VERSION,
            totals: self.totals.clone(),
            runs: self.runs.clone(),
            timeline: self.timeline.clone(),
            timelines: self.timelines.clone(),
        };
        write_json(&self.folder.join(RECORD), &record)
    }
}
