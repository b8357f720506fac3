//! How far `enumerate` has got, for each solver, space of formulas and shard.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use smtquake_files::records::{read_versioned, write_json};
use tracing::info;

const VERSION: u32 = 1;
const RECORD: &str = "enumerated.json";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Enumerated {
    version: u32,
    pub listings: Vec<Listing>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    /// Its name and version.
    pub solver: String,
    /// As in "string formulas".
    pub formulas: String,
    /// A hash of the operators and constants, in hexadecimal. Places mean nothing under another.
    pub fingerprint: String,
    /// Its number, and that of all shards.
    pub shard: (u16, u16),
    /// By the number of nodes.
    pub sizes: BTreeMap<usize, Walk>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Walk {
    pub walked: u64,
    pub length: u64,
    pub start: u64,
    pub tested: u64,
    pub judged: u64,
}

/// What has been tested of one space, by all the shards that are here.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Extent {
    pub solver: String,
    pub formulas: String,
    /// The size up to which all were tested, their number, and how many of their answers were judged.
    pub nodes: usize,
    pub tested: u64,
    pub judged: u64,
    /// The larger ones that were tested.
    pub sampled: u64,
    /// The shards that are here, and all.
    pub shards: (usize, u16),
}

impl Enumerated {
    /// A damaged one is left out with a warning, since a campaign can list its formulas again.
    pub fn read(campaign: &Path) -> Enumerated {
        let path = Some(campaign.join(RECORD)).filter(|it| it.exists());
        let read = path.map(|path| {
            read_versioned(&path, VERSION).inspect_err(|error| info!("warning: {error:#}"))
        });
        read.and_then(Result::ok).unwrap_or_default()
    }

    pub fn write(&mut self, campaign: &Path) -> Result<()> {
        self.version = VERSION;
        if self.listings.is_empty() {
            Ok(())
        } else {
            write_json(&campaign.join(RECORD), self)
        }
    }

    /// Keeps the longer walk of each size. Says whether that changed anything.
    pub fn add(&mut self, new: Listing) -> bool {
        let key = |it: &Listing| {
            (
                it.solver.clone(),
                it.fingerprint.clone(),
                it.shard.1,
                it.shard.0,
            )
        };
        self.listings.sort_by_cached_key(key);
        match self.listings.binary_search_by_key(&key(&new), key) {
            Err(position) => self.listings.insert(position, new),
            Ok(position) => {
                let (sizes, before) = (
                    self.listings[position].sizes.clone(),
                    &mut self.listings[position].sizes,
                );
                for (size, walk) in new.sizes {
                    before
                        .entry(size)
                        .and_modify(|it| *it = walk.max(*it))
                        .or_insert(walk);
                }
                return *before != sizes;
            }
        }
        true
    }

    pub(super) fn merge<'m>(campaign: &Path, others: impl Iterator<Item = &'m Path>) -> Result<()> {
        let mut joined = Enumerated::read(campaign);
        for listing in others.flat_map(|other| Enumerated::read(other).listings) {
            joined.add(listing);
        }
        joined.write(campaign)
    }

    /// The most tested first.
    pub fn extents(&self) -> Vec<Extent> {
        let spaces = self.listings.chunk_by(|a, b| {
            (&a.solver, &a.fingerprint, a.shard.1) == (&b.solver, &b.fingerprint, b.shard.1)
        });
        let mut all = Vec::from_iter(
            spaces
                .map(Extent::of)
                .filter(|it| it.tested > 0 || it.sampled > 0),
        );
        all.sort_by_key(|it| std::cmp::Reverse((it.tested, it.sampled)));
        all
    }
}

impl Extent {
    fn of(shards: &[Listing]) -> Extent {
        let is_exhausted = |size: &usize| {
            shards.iter().all(|it| {
                it.sizes
                    .get(size)
                    .is_some_and(|walk| walk.walked >= walk.length)
            })
        };
        let nodes = (1..).take_while(is_exhausted).count();
        let sum = |is_within: bool, part: fn(&Walk) -> u64| {
            let walks = shards
                .iter()
                .flat_map(|it| &it.sizes)
                .filter(|(size, _)| (**size <= nodes) == is_within);
            walks
                .map(|(_, walk)| part(walk))
                .fold(0, u64::saturating_add)
        };
        Extent {
            solver: shards[0].solver.clone(),
            formulas: shards[0].formulas.clone(),
            nodes,
            tested: sum(true, |it| it.tested),
            judged: sum(true, |it| it.judged),
            sampled: sum(false, |it| it.tested),
            shards: (shards.len(), shards[0].shard.1),
        }
    }
}

impl std::fmt::Display for Extent {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Extent {
            formulas,
            nodes,
            tested,
            judged,
            sampled,
            shards: (here, all),
            ..
        } = self;
        if *tested == 0 {
            return write!(formatter, "a sample of {sampled} {formulas} was tested");
        } else if *here < usize::from(*all) {
            write!(formatter, "in {here} of {all} shards, ")?;
        }
        write!(
            formatter,
            "all {formulas} of up to {nodes} nodes were tested, and {judged} of the {tested} answers could be judged"
        )
    }
}

#[test]
fn a_size_counts_once_every_shard_has_walked_it() {
    let listing = |number, walked: &[u64]| {
        let walk = |&walked| Walk {
            walked,
            length: 10,
            tested: walked / 2,
            judged: walked / 5,
            ..Walk::default()
        };
        let (solver, formulas, fingerprint) = ("z3".into(), "string formulas".into(), "1f".into());
        Listing {
            solver,
            formulas,
            fingerprint,
            shard: (number, 2),
            sizes: (1..).zip(walked.iter().map(walk)).collect(),
        }
    };
    let mut record = Enumerated::default();
    record.add(listing(2, &[10, 10, 10]));
    assert!(
        record.extents()[0]
            .to_string()
            .starts_with("in 1 of 2 shards, all string formulas of up to 3 nodes")
    );
    assert!(record.add(listing(1, &[10, 10, 4])) && !record.add(listing(1, &[10, 2])));
    let extent = &record.extents()[0];
    assert_eq!(
        extent.to_string(),
        "all string formulas of up to 2 nodes were tested, and 8 of the 20 answers could be judged"
    );
    assert_eq!(extent.sampled, 7);
}
