//! The scripts that one process has run.

use std::sync::Arc;

use super::Shape;
use super::shape::RESET;

/// A list that shares its past with the shorter ones, so that each run can keep its own for free.
#[derive(Clone, Debug, Default)]
pub struct Transcript(Option<Arc<Entry>>);

#[derive(Debug)]
struct Entry {
    head: Box<str>,
    body: Box<str>,
    /// What we asked after the script. A solver can crash in that too.
    query: &'static str,
    undo: &'static str,
    /// Whether the process was as after a reset.
    is_from_reset: bool,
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

    pub(super) fn with(
        &self,
        &Shape {
            head, body, undo, ..
        }: &Shape,
        query: &'static str,
        is_from_reset: bool,
    ) -> Transcript {
        let (scripts, bytes) = (self.scripts() + 1, self.bytes() + body.len());
        let (head, body, before) = (head.into(), body.into(), self.clone());
        Transcript(Some(Arc::new(Entry {
            head,
            body,
            query,
            undo,
            is_from_reset,
            before,
            scripts,
            bytes,
        })))
    }

    /// The last `count` scripts as one.
    pub fn text(&self, count: usize) -> String {
        let entries = std::iter::successors(self.0.as_deref(), |entry| entry.before.0.as_deref());
        let newest_first: Vec<&Entry> = entries.take(count).collect();
        let (mut text, mut is_reset) = (String::new(), true);
        for entry in newest_first.into_iter().rev() {
            if is_reset || entry.is_from_reset {
                text.extend([if is_reset { "" } else { RESET }, &entry.head]);
            }
            text.extend([entry.body.trim_end(), "\n", entry.query, entry.undo]);
            is_reset = entry.undo == RESET;
        }
        text
    }
}
