//! What the tests have reached of an instrumented solver. It only counts: `feedback` says what is worth pursuing.

mod changes;
mod diff;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use anyhow::Result;
use parking_lot::Mutex;
use smtquake_oracle::{Spent, Target};
use smtquake_solver::instrument::{Build, Edge, SourceMap};
use smtquake_solver::{Limits, Pace};
use smtquake_triage::store::{EdgeRecord, FileReach};

pub use changes::{ChangedFile, ChangedLine, Changes, Goal};
pub use diff::Diff;

pub struct Reach {
    pub build: Arc<Build>,
    /// For each edge, the tests that ran it.
    hits: Vec<AtomicU32>,
    /// Whether the solver runs it on an empty script.
    is_start_up: Vec<bool>,
    reached: AtomicU64,
    pub changes: Option<Changes>,
    record: Mutex<EdgeRecord>,
}

/// What one run reached, start-up apart.
#[derive(Default)]
pub struct Trace {
    pub edges: Vec<Edge>,
    /// How many of them no test had run before.
    pub new_edges: usize,
    pub goals: Vec<Goal>,
}

/// For each edge, whether the solver runs it with no command to carry out, as a fresh or a reused process.
pub fn start_up_edges(target: &Target, build: &Build, limits: &Limits) -> Result<Vec<bool>> {
    let pace = Pace {
        edges: true,
        ..Pace::UNHURRIED
    };
    let mut fresh = target.solver().session()?.with_edges()?;
    let mut runs = vec![fresh.serve_afresh(&[], "", limits, pace)?];
    // A reused process takes other paths from its second script on.
    for _ in 0..2 {
        runs.push(Spent::aside(|| target.run(&[], "", limits, pace))?);
    }
    let mut is_start_up = vec![false; build.edge_bound()];
    let edges = runs.iter().flat_map(|run| &run.edges);
    edges.for_each(|&edge| is_start_up[edge as usize] = true);
    Ok(is_start_up)
}

impl Reach {
    /// Goes on from the campaign's record of this build. `None` if the solver counts no edges.
    pub fn open(
        target: &Target,
        limits: &Limits,
        stored: &[EdgeRecord],
        diff: Option<&Diff>,
    ) -> Result<Option<Reach>> {
        let Some(build) = target.solver().covered_build() else {
            return Ok(None);
        };
        let new = EdgeRecord::new(&build.id, target.name(), build.edge_count() as u64);
        let record = stored
            .iter()
            .find(|it| it.build == build.id)
            .cloned()
            .unwrap_or(new);
        let mut hits = record.hits();
        hits.resize(build.edge_bound(), 0);
        let changes = diff.and_then(|diff| Some((diff, build.source_map().ok()?)));
        Ok(Some(Reach {
            build: build.clone(),
            reached: AtomicU64::new(hits.iter().filter(|&&it| it > 0).count() as u64),
            hits: hits
                .into_iter()
                .map(|it| AtomicU32::new(it.into()))
                .collect(),
            is_start_up: start_up_edges(target, build, limits)?,
            changes: changes.map(|(diff, map)| Changes::new(diff, map, build.edge_bound())),
            record: Mutex::new(record),
        }))
    }

    /// Counts the edges of one test.
    pub fn add(&self, mut edges: Vec<Edge>) -> Trace {
        let goals = self
            .changes
            .as_ref()
            .map(|it| it.add(&edges))
            .unwrap_or_default();
        let mut new_edges = 0;
        edges.retain(|&edge| {
            let (hits, counts) = (&self.hits[edge as usize], !self.is_start_up[edge as usize]);
            // Only the first hit has to be exact, and a locked addition costs many times a plain one.
            match hits.load(Relaxed) {
                _ if !counts => {}
                0 => new_edges += usize::from(hits.fetch_add(1, Relaxed) == 0),
                before => hits.store(before.saturating_add(1), Relaxed),
            }
            counts
        });
        self.reached.fetch_add(new_edges as u64, Relaxed);
        Trace {
            edges,
            new_edges,
            goals,
        }
    }

    pub fn hits(&self, edge: Edge) -> u32 {
        self.hits[edge as usize].load(Relaxed)
    }

    pub fn reached(&self) -> u64 {
        self.reached.load(Relaxed)
    }

    /// By a test or at start-up.
    pub fn has_run(&self, edge: Edge) -> bool {
        self.is_start_up[edge as usize] || self.hits(edge) > 0
    }

    /// Notes the count at this second of the campaign.
    pub fn mark(&self, seconds: f64) {
        self.record.lock().timeline.mark(seconds, self.reached());
    }

    /// The functions take seconds to list, so that waits for the end.
    pub fn save(&self, campaign: &Path, is_last: bool) -> Result<()> {
        let mut record = self.record.lock();
        let hits = self
            .hits
            .iter()
            .map(|it| it.load(Relaxed).min(u8::MAX.into()) as u8);
        record.set_hits(&Vec::from_iter(hits));
        if is_last && let Ok(map) = self.build.source_map() {
            record.files = files(map, |edge| self.has_run(edge));
        }
        record.write(campaign)
    }
}

fn files(map: &SourceMap, has_run: impl Fn(Edge) -> bool + Copy) -> BTreeMap<String, FileReach> {
    let paths = map
        .functions
        .iter()
        .map(|it| map.files[it.file as usize].as_path());
    let (root, mut files) = (common_folder(paths), BTreeMap::new());
    for functions in map.functions.chunk_by(|a, b| a.file == b.file) {
        let path = &map.files[functions[0].file as usize];
        let unreached = functions.iter().filter(|it| !map.has_run(it, has_run));
        let file = FileReach {
            functions: functions.len(),
            unreached: unreached.map(|it| (it.line, it.name.clone())).collect(),
        };
        files.insert(
            path.strip_prefix(&root)
                .unwrap_or(path)
                .display()
                .to_string(),
            file,
        );
    }
    files
}

fn common_folder<'p>(mut paths: impl Iterator<Item = &'p Path>) -> PathBuf {
    let mut folder = paths
        .next()
        .and_then(Path::parent)
        .map(PathBuf::from)
        .unwrap_or_default();
    for path in paths {
        while !path.starts_with(&folder) && folder.pop() {}
    }
    folder
}

#[test]
fn paths_are_given_from_the_folder_that_holds_them_all() {
    let common = |paths: &[&str]| common_folder(paths.iter().map(Path::new));
    assert_eq!(common(&["/a/b/c/x.c", "/a/b/cd/y.c"]), Path::new("/a/b"));
    assert_eq!(common(&["/a/x.c"]), Path::new("/a"));
}
