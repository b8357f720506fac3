//! Confirmed findings that look like a bug which the campaign has, and wait on disk until a reduction can tell.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use smtquake_files::records::{read_versioned, write_atomically, write_json};

use super::layout::{QUEUE, name_of};
use super::trigger::Trigger;
use super::{Added, Evidence, Store, VERSION};

/// Past this, the commonest tenth is dropped, and counted.
const MOST_QUEUED: usize = 5000;

/// What is known of a finding without reading its script.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Likeness {
    /// Its kind, and the theories, operators and options that it uses.
    pub features: Vec<String>,
    /// The bug that it looks like, and whether that is by more than a theory.
    pub resembles: String,
    pub is_specific: bool,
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
    waiting: BTreeMap<String, (Likeness, Trigger)>,
    /// For each feature: the findings with it that have left for a reduction, and those that wait.
    seen: HashMap<String, [u32; 2]>,
    /// For each bug, how many look like it.
    resembling: HashMap<String, u64>,
}

impl Queue {
    fn insert(&mut self, id: &str, likeness: &Likeness, trigger: &Trigger) {
        likeness
            .features
            .iter()
            .for_each(|it| self.seen.entry(it.clone()).or_default()[1] += 1);
        *self
            .resembling
            .entry(likeness.resembles.clone())
            .or_default() += 1;
        self.waiting
            .insert(id.to_owned(), (likeness.clone(), trigger.clone()));
    }

    fn remove(&mut self, id: &str, is_reduced: bool) {
        for feature in self
            .waiting
            .remove(id)
            .into_iter()
            .flat_map(|(likeness, _)| likeness.features)
        {
            let [reduced, waiting] = self.seen.entry(feature).or_default();
            (*reduced, *waiting) = (*reduced + u32::from(is_reduced), waiting.saturating_sub(1));
        }
    }

    /// The least comes first: one that no specific bug explains, with a feature that few others have had.
    fn rank(&self, (likeness, trigger): &(Likeness, Trigger)) -> impl Ord + use<> {
        let rarest = likeness
            .features
            .iter()
            .filter_map(|feature| self.seen.get(feature))
            .min();
        (likeness.is_specific, rarest.copied(), trigger.bytes)
    }

    pub fn rarest(
        &self,
        is_wanted: impl Fn(&Likeness, &Trigger) -> bool,
    ) -> Option<(&str, &Likeness)> {
        let wanted = self
            .waiting
            .iter()
            .filter(|(_, (likeness, trigger))| is_wanted(likeness, trigger));
        wanted
            .min_by_key(|(_, entry)| self.rank(entry))
            .map(|(id, (likeness, _))| (id.as_str(), likeness))
    }

    pub(super) fn commonest_first(&self) -> Vec<String> {
        let mut ids: Vec<String> = self.waiting.keys().cloned().collect();
        ids.sort_by_cached_key(|id| std::cmp::Reverse(self.rank(&self.waiting[id])));
        ids
    }

    pub(super) fn resembling(&self, bug: &str) -> u64 {
        self.resembling.get(bug).copied().unwrap_or(0)
    }
}

fn id_of(file: &Path) -> &str {
    name_of(file).trim_end_matches(".json")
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
        let names: std::collections::HashSet<&String> = self
            .bugs
            .values()
            .flat_map(|bug| bug.aliases.iter().chain([&bug.id]))
            .collect();
        for file in QUEUE.files(&self.folder) {
            if names.contains(&id_of(&file).to_owned()) {
                QUEUE.remove(&file);
                continue;
            }
            match read_versioned::<Queued>(&file, VERSION)
                .and_then(|it| it.evidence.trigger.check_names().map(|()| it))
            {
                Ok(it) => self
                    .queue
                    .insert(id_of(&file), &it.likeness, &it.evidence.trigger),
                Err(error) => self.damage.push(format!("{error:#}")),
            }
        }
    }

    /// `id` hashes the script, so one that is there already is the same finding and no guess. With `is_counted`
    /// the finding is in the count of the bug that it resembles.
    pub fn enqueue(
        &mut self,
        id: &str,
        evidence: Evidence,
        likeness: Likeness,
        found_at: f64,
        is_counted: bool,
    ) -> Result<()> {
        if self.listed(id).is_some() || self.queue.waiting.contains_key(id) {
            if !is_counted {
                self.count_repeat(id, usize::MAX);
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
                .for_each(|id| self.drop_queued(id));
        }
        Ok(())
    }

    /// Takes a finding for one job. It stays on disk until `list_queued` or `discard_queued`.
    pub fn take_queued(&mut self, id: &str) -> Result<Queued> {
        self.queue.remove(id, true);
        read_versioned(&QUEUE.named(&self.folder, id), VERSION)
    }

    /// Makes the finding with the id `queued_as` the bug `id`, or a repeat of it.
    pub fn list_queued(&mut self, queued_as: &str, id: &str, queued: &Queued) -> Result<Added> {
        let added = self.add_in_run(id, &queued.evidence, queued.found_at, queued.run.clone())?;
        self.discard_queued(queued_as);
        Ok(added)
    }

    pub fn discard_queued(&mut self, id: &str) {
        QUEUE.remove(&QUEUE.named(&self.folder, id));
    }

    pub(super) fn drop_queued(&mut self, id: &str) {
        self.queue.remove(id, false);
        self.discard_queued(id);
        self.dropped += 1;
    }

    pub(super) fn merge_queues(&mut self, others: &[Store]) -> Result<()> {
        for file in others.iter().flat_map(|other| QUEUE.files(&other.folder)) {
            let own = QUEUE.named(&self.folder, id_of(&file));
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
    for (id, features, is_specific) in [
        ("common 1", "ints +", false),
        ("common 2", "ints +", false),
        ("common 3", "ints +", false),
        ("explained", "ints abs", true),
        ("less rare 1", "ints div", false),
        ("less rare 2", "ints div", false),
        ("rare", "ints + mod", false),
    ] {
        let features = features.split(' ').map(String::from).collect();
        queue.insert(
            id,
            &Likeness {
                features,
                is_specific,
                ..Likeness::default()
            },
            &trigger,
        );
    }
    let order = std::iter::from_fn(|| {
        let id = queue.rarest(|_, _| true)?.0.to_owned();
        queue.remove(&id, true);
        Some(id)
    });
    let expected = [
        "rare",
        "less rare 1",
        "less rare 2",
        "common 1",
        "common 2",
        "common 3",
        "explained",
    ];
    assert_eq!(order.collect::<Vec<_>>(), expected);
}
