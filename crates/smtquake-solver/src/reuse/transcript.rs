//! The scripts that one process has run.

use std::sync::Arc;

/// A list that shares its past with the shorter ones, so that each run can keep its own for free.
#[derive(Clone, Debug, Default)]
pub struct Transcript(Option<Arc<Entry>>);

#[derive(Debug)]
struct Entry {
    script: Box<str>,
    before: Transcript,
    scripts: usize,
    bytes: usize,
}

impl Transcript {
    pub fn scripts(&self) -> usize {
        self.0.as_ref().map_or(0, |entry| entry.scripts)
    }

    pub fn bytes(&self) -> usize {
        self.0.as_ref().map_or(0, |entry| entry.bytes)
    }

    pub(super) fn with(&self, script: &str) -> Transcript {
        let (scripts, bytes) = (self.scripts() + 1, self.bytes() + script.len());
        Transcript(Some(Arc::new(Entry { script: script.into(), before: self.clone(), scripts, bytes })))
    }

    /// The last `count` scripts as one, each followed by `(reset)`.
    pub fn text(&self, count: usize) -> String {
        let entries = std::iter::successors(self.0.as_deref(), |entry| entry.before.0.as_deref());
        let newest_first: Vec<&Entry> = entries.take(count).collect();
        newest_first.iter().rev().flat_map(|entry| [entry.script.trim_end(), "\n(reset)\n"]).collect()
    }
}
