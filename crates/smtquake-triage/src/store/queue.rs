//! Confirmed findings that look like a bug which the campaign has, and wait on disk until a reduction can tell.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use smtquake_files::records::{read_versioned, write_atomically, write_json};
use smtquake_oracle::Finding;

use super::layout::{QUEUE, id_of, name_of};
use super::trigger::Trigger;
use super::{Added, Evidence, Store, VERSION};
use crate::BugId;

/// Past this, the commonest tenth is dropped, and counted.
const MOST_QUEUED: usize = 5000;

/// What is known of a finding without reading its script.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Likeness {
    /// Its kind, and the theories, operators and options that it uses.
    pub features: Vec<String>,
    /// The bug that it looks like, and whether that is by more than a theory.
    pub resembles: BugId,
    pub is_specific: bool,
}

impl Likeness {
    pub fn of(
        finding: &Finding,
        uses: &BTreeSet<String>,
        resembles: BugId,
        is_specific: bool,
    ) -> Self {
        let used = uses.iter().cloned();
        Likeness {
            features: used.chain([finding.kind.name().to_owned()]).collect(),
            resembles,
            is_specific,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Queued {
    version: u32,
    pub likeness: Likeness,
    pub evidence: Evidence,
    found_at: f64,
    /// The run in whose counts it belongs. `None` if it is in that of the bug which it resembles.
    run: Option<String>,
}

/// The findings in the queue by their ids, in the order in which they deserve a reduction.
#[derive(Default)]
pub struct Queue {
    waiting: BTreeMap<BugId, (Likeness, Trigger)>,
    /// For each feature: the findings with it that have left for a reduction, and those that wait.
    seen: HashMap<String, [u32; 2]>,
    /// For each bug, how many look like it.
    resembling: HashMap<BugId, u64>,
}

impl Queue {
    fn insert(&mut self, id: BugId, likeness: &Likeness, trigger: &Trigger) {
        for it in likeness.features.iter() {
            self.seen.entry(it.clone()).or_default()[1] += 1;
        }
        *self.resembling.entry(likeness.resembles).or_default() += 1;
        self.waiting.insert(id, (likeness.clone(), trigger.clone()));
    }

    fn remove(&mut self, id: BugId, is_reduced: bool) {
        let removed = self.waiting.remove(&id).into_iter();
        for feature in removed.flat_map(|(likeness, _)| likeness.features) {
            let [reduced, waiting] = self.seen.entry(feature).or_default();
            (*reduced, *waiting) = (*reduced + u32::from(is_reduced), waiting.saturating_sub(1));
        }
    }

    /// The least comes first: one that no specific bug explains, of a good tier, with a feature that few others have had.
    fn rank(&self, (likeness, trigger): &(Likeness, Trigger)) -> impl Ord + use<> {
        let features = likeness.features.iter();
        let rarest = features.filter_map(|feature| self.seen.get(feature)).min();
        (
            likeness.is_specific,
            trigger.finding.rating.tier,
            rarest.copied(),
            trigger.bytes,
        )
    }

    pub fn rarest(&self, is_wanted: impl Fn(&Likeness, &Trigger) -> bool) -> Option<BugId> {
        let waiting = self.waiting.iter();
        let wanted = waiting.filter(|(_, (likeness, trigger))| is_wanted(likeness, trigger));
        wanted
            .min_by_key(|(_, entry)| self.rank(entry))
            .map(|(id, _)| *id)
    }

    pub(super) fn commonest_first(&self) -> Vec<BugId> {
        let mut ids: Vec<BugId> = self.waiting.keys().cloned().collect();
        ids.sort_by_cached_key(|id| std::cmp::Reverse(self.rank(&self.waiting[id])));
        ids
    }

    pub(super) fn resembling(&self, bug: BugId) -> u64 {
        self.resembling.get(&bug).copied().unwrap_or(0)
    }
}

impl Store {
    /// How many findings wait for a reduction to tell whether they are new bugs.
    pub fn queued_count(&self) -> usize {
        QUEUE.files(&self.folder).len()
    }

    /// A running campaign may take one at any moment.
    pub fn queued(&self) -> impl Iterator<Item = Result<Queued>> {
        let read = |file: std::path::PathBuf| {
            Some(read_versioned(&file, VERSION)).filter(|read| read.is_ok() || file.exists())
        };
        QUEUE.files(&self.folder).into_iter().filter_map(read)
    }

    /// Forgets those that have become a bug, as after a kill or a merge.
    pub(super) fn load_queue(&mut self) {
        self.queue = Queue::default();
        let bugs = self.bugs.values();
        let ids = bugs.flat_map(|bug| bug.aliases.iter().chain([&bug.id]));
        let listed: HashSet<&BugId> = ids.collect();
        for file in QUEUE.files(&self.folder) {
            let Some(id) = id_of(&file).filter(|id| !listed.contains(id)) else {
                QUEUE.remove(&file);
                continue;
            };
            match read_versioned::<Queued>(&file, VERSION)
                .and_then(|it| it.evidence.trigger.check_names().map(|()| it))
            {
                Ok(it) => self.queue.insert(id, &it.likeness, &it.evidence.trigger),
                Err(error) => self.damage.push(format!("{error:#}")),
            }
        }
    }

    /// `id` hashes the script, so one that is there already is the same finding and no guess. With `is_counted`
    /// the finding is in the count of the bug that it resembles.
    pub fn enqueue(
        &mut self,
        id: BugId,
        evidence: Evidence,
        likeness: Likeness,
        found_at: f64,
        is_counted: bool,
    ) -> Result<()> {
        if self.listed(id).is_some() || self.queue.waiting.contains_key(&id) {
            if !is_counted {
                self.count_repeat(id, None);
            }
            return Ok(());
        }
        let run = (!is_counted).then(|| self.run.clone());
        let queued = Queued {
            version: VERSION,
            likeness,
            evidence,
            found_at,
            run,
        };
        self.create_queue_folder()?;
        write_json(&QUEUE.named(&self.folder, id), &queued)?;
        self.queue
            .insert(id, &queued.likeness, &queued.evidence.trigger);
        if self.queue.waiting.len() > MOST_QUEUED {
            self.queue
                .commonest_first()
                .iter()
                .take(MOST_QUEUED / 10)
                .for_each(|&id| self.drop_queued(id));
        }
        Ok(())
    }

    /// Takes a finding for one job. It stays on disk until `list_queued` or `discard_queued`.
    pub fn take_queued(&mut self, id: BugId) -> Result<Queued> {
        self.queue.remove(id, true);
        let mut queued: Queued = read_versioned(&QUEUE.named(&self.folder, id), VERSION)?;
        let Evidence {
            trigger, script, ..
        } = &mut queued.evidence;
        trigger.fill_in_tier(|_| script.clone());
        Ok(queued)
    }

    /// Makes the finding with the id `queued_as` the bug `id`, or a repeat of it.
    pub fn list_queued(&mut self, queued_as: BugId, id: BugId, queued: &Queued) -> Result<Added> {
        let added = self.add_in_run(id, &queued.evidence, queued.found_at, queued.run.clone())?;
        self.discard_queued(queued_as);
        Ok(added)
    }

    pub fn discard_queued(&mut self, id: BugId) {
        QUEUE.remove(&QUEUE.named(&self.folder, id));
    }

    pub(super) fn drop_queued(&mut self, id: BugId) {
        self.queue.remove(id, false);
        self.discard_queued(id);
        self.dropped += 1;
    }

    pub(super) fn merge_queues(&mut self, others: &[Store]) -> Result<()> {
        for file in others.iter().flat_map(|other| QUEUE.files(&other.folder)) {
            let own = self.folder.join(QUEUE.folder).join(name_of(&file));
            // Of two with one name the lesser stays, so that the order of merging does not matter.
            if let Ok(theirs) = fs::read(&file)
                && fs::read(&own).ok().is_none_or(|own| theirs < own)
            {
                self.create_queue_folder()?;
                write_atomically(&own, theirs)?;
            }
        }
        self.load_queue();
        let _ = fs::remove_dir(self.folder.join(QUEUE.folder));
        Ok(())
    }

    fn create_queue_folder(&self) -> Result<()> {
        let folder = self.folder.join(QUEUE.folder);
        fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))
    }
}

#[test]
fn a_feature_that_no_reduction_has_seen_goes_first() {
    let trigger: Trigger = serde_json::from_str(
        r#"{"name": "t", "bytes": 1, "kind": "wrong-sat", "solver": "z3", "proved": true, "check": 0,
            "evidence": "", "family": "z3", "command": [], "has_witness": false}"#,
    )
    .unwrap();
    let mut queue = Queue::default();
    let id = |number: usize| format!("{number:012}").parse().unwrap();
    let findings = ["+", "+", "+", "abs", "div", "div", "+ mod"];
    for (number, operators) in findings.into_iter().enumerate() {
        let features = operators.split(' ').chain(["ints"]).map(String::from);
        let likeness = Likeness {
            features: features.collect(),
            resembles: id(0),
            is_specific: operators == "abs",
        };
        queue.insert(id(number), &likeness, &trigger);
    }
    for number in [6, 4, 5, 0, 1, 2, 3] {
        assert_eq!(queue.rarest(|_, _| true), Some(id(number)));
        queue.remove(id(number), true);
    }
}
