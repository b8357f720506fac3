//! What a campaign has reached of one instrumented build.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use smtquake_files::records::{read_versioned, write_atomically};
use tracing::info;

use super::Timeline;
use super::layout::EDGES;

const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EdgeRecord {
    version: u32,
    /// The build's id, which names the file.
    pub build: String,
    pub solver: String,
    /// The build's edges, and those that tests have reached.
    pub all: u64,
    pub reached: u64,
    /// Reached edges over time.
    pub timeline: Timeline,
    /// By path, from the folder that holds them all. Empty until a run has ended, and if the build has no line numbers.
    pub files: BTreeMap<String, FileReach>,
    /// In hexadecimal: a bit for each edge, and for each bit that is set the tests that reached it, up to 255.
    bitmap: String,
    hits: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileReach {
    pub functions: usize,
    /// The names of those that have never run, by line.
    pub unreached: BTreeMap<u32, String>,
}

impl EdgeRecord {
    pub fn new(build: &str, solver: &str, all: u64) -> EdgeRecord {
        EdgeRecord {
            version: VERSION,
            build: build.into(),
            solver: solver.into(),
            all,
            ..EdgeRecord::default()
        }
    }

    /// A damaged one is left out with a warning, since a campaign can find its edges again.
    pub fn read_all(campaign: &Path) -> Vec<EdgeRecord> {
        let read = |path: std::path::PathBuf| {
            let record = read_versioned::<EdgeRecord>(&path, VERSION)
                .inspect_err(|error| info!("warning: {error:#}"));
            // Its id goes into a path.
            record
                .ok()
                .filter(|it| path.file_stem().is_some_and(|stem| *stem == *it.build))
        };
        EDGES.files(campaign).into_iter().filter_map(read).collect()
    }

    pub fn write(&self, campaign: &Path) -> Result<()> {
        let folder = campaign.join(EDGES.folder);
        fs::create_dir_all(&folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        write_atomically(
            &EDGES.named(campaign, &self.build),
            serde_json::to_string(self)?,
        )
    }

    pub fn remove(&self, campaign: &Path) {
        EDGES.remove(&EDGES.named(campaign, &self.build));
    }

    /// For each edge. It may end before the last ones that have none.
    pub fn hits(&self) -> Vec<u8> {
        let [bitmap, hits] =
            [&self.bitmap, &self.hits].map(|text| hex::decode(text).unwrap_or_default());
        let mut hits = hits.into_iter();
        let bits = bitmap
            .into_iter()
            .flat_map(|byte| (0..8).map(move |bit| byte >> bit & 1 == 1));
        bits.map(|is_set| if is_set { hits.next().unwrap_or(1) } else { 0 })
            .collect()
    }

    pub fn set_hits(&mut self, all: &[u8]) {
        let byte = |eight: &[u8]| {
            eight
                .iter()
                .rev()
                .fold(0, |byte, &hits| byte << 1 | u8::from(hits > 0))
        };
        let hits = Vec::from_iter(all.iter().copied().filter(|&hits| hits > 0));
        self.bitmap = hex::encode(Vec::from_iter(all.chunks(8).map(byte)));
        (self.reached, self.hits) = (hits.len() as u64, hex::encode(hits));
    }

    /// The functions that have run, and all.
    pub fn functions(&self) -> (usize, usize) {
        let all: usize = self.files.values().map(|file| file.functions).sum();
        let unreached = self.files.values().map(|file| file.unreached.len()).sum();
        (all.saturating_sub(unreached), all)
    }

    /// Takes in another campaign's record of the same build. The timeline is that of the one that got furthest.
    fn join(&mut self, other: EdgeRecord) {
        let (mut hits, more) = (self.hits(), other.hits());
        hits.resize(hits.len().max(more.len()), 0);
        hits.iter_mut()
            .zip(more)
            .for_each(|(own, more)| *own = more.max(*own));
        self.set_hits(&hits);
        let progress = |it: &Timeline| (it.0.last().map(|mark| mark.1), it.0.clone());
        if progress(&other.timeline) > progress(&self.timeline) {
            self.timeline = other.timeline;
        }
        self.solver = other.solver.min(std::mem::take(&mut self.solver));
        for (path, theirs) in other.files {
            let own = self.files.entry(path).or_insert_with(|| theirs.clone());
            own.unreached
                .retain(|line, _| theirs.unreached.contains_key(line));
        }
    }

    pub(super) fn merge<'m>(
        campaign: &'m Path,
        others: impl Iterator<Item = &'m Path>,
    ) -> Result<()> {
        let mut joined = BTreeMap::new();
        for record in others.chain([campaign]).flat_map(EdgeRecord::read_all) {
            joined
                .entry(record.build.clone())
                .or_insert_with(|| record.clone())
                .join(record);
        }
        joined
            .values()
            .try_for_each(|record| record.write(campaign))
    }
}

#[test]
fn joining_gives_the_union_in_any_order() {
    let record = |hits: &[u8], unreached: &[u32]| {
        let mut record = EdgeRecord::new("0123456789ab", "z3", 16);
        record.set_hits(hits);
        record.timeline.mark(1.0, record.reached);
        let unreached = unreached.iter().map(|&line| (line, "f".into())).collect();
        record.files.insert(
            "a.c".into(),
            FileReach {
                functions: 3,
                unreached,
            },
        );
        record
    };
    let (a, b) = (
        record(&[0, 3, 255, 0, 0, 0, 0, 0, 1], &[1, 2]),
        record(&[2, 9], &[2, 3]),
    );
    let (mut ab, mut ba) = (a.clone(), b.clone());
    ab.join(b.clone());
    ba.join(a);
    ba.join(b);
    assert_eq!(ab, ba);
    assert_eq!(ab.hits()[..9], [2, 9, 255, 0, 0, 0, 0, 0, 1]);
    assert_eq!((ab.reached, ab.functions()), (4, (2, 3)));
}
