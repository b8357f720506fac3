//! Keeps a campaign's folder within its size, and free of what killed runs left behind.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Store;
use super::bug::{is_unfinished, remove_folder};
use super::layout::{
    ALL_HASHED, BUGS, MODELS, QUEUE, SEEDS, entries, id_of, is_part, is_trigger_file, name_of,
};

/// Trimming goes down to this share of the cap, so that it is not needed again at once.
const TRIMMED_SHARE: f64 = 0.8;

fn size(file: &Path) -> u64 {
    file.symlink_metadata().map_or(0, |it| it.len())
}

fn size_of_bug(folder: &Path) -> u64 {
    let is_ours = |file: &&PathBuf| is_trigger_file(file) || name_of(file) == super::bug::RECORD;
    entries(folder)
        .iter()
        .filter(is_ours)
        .map(|file| size(file))
        .sum()
}

/// Of all that a campaign writes there.
pub fn bytes_used(campaign: &Path) -> u64 {
    let hashed_files = ALL_HASHED.iter().flat_map(|part| part.files(campaign));
    let hashed = hashed_files.map(|file| size(&file));
    hashed
        .chain(
            entries(&campaign.join(BUGS))
                .iter()
                .map(|folder| size_of_bug(folder)),
        )
        .sum()
}

impl Store {
    /// Removes kept seeds, cached models, all of each bug but its smallest trigger, and then the commonest
    /// findings of the queue, until it is within `cap`. Says whether that was enough.
    pub fn trim(&mut self, cap: u64) -> Result<bool> {
        let mut excess =
            bytes_used(&self.folder).saturating_sub((cap as f64 * TRIMMED_SHARE) as u64);
        for part in [SEEDS, MODELS] {
            for file in part.files(&self.folder) {
                let bytes = size(&file);
                if excess > 0 && part.remove(&file) {
                    excess = excess.saturating_sub(bytes);
                }
            }
        }
        for bug in self.bugs.values_mut() {
            if excess == 0 {
                break;
            }
            let before = size_of_bug(&bug.folder(&self.folder));
            bug.keep_only_smallest(&self.folder)?;
            excess = excess
                .saturating_sub(before.saturating_sub(size_of_bug(&bug.folder(&self.folder))));
        }
        for id in self.queue.commonest_first() {
            if excess == 0 {
                break;
            }
            excess = excess.saturating_sub(size(&QUEUE.named(&self.folder, id)));
            self.drop_queued(id);
        }
        Ok(bytes_used(&self.folder) <= cap)
    }

    /// Removes half-written files, and the folders of bugs that were regrouped or never finished.
    pub(super) fn sweep(&self) {
        let bugs = entries(&self.folder.join(BUGS));
        for folder in &bugs {
            let is_left_over = |id| {
                !self.bugs.contains_key(&id) && (self.present_id(id) != id || is_unfinished(folder))
            };
            if id_of(folder).is_some_and(is_left_over) {
                remove_folder(folder);
            }
        }
        let hashed = ALL_HASHED.iter().map(|part| self.folder.join(part.folder));
        for folder in hashed.chain(bugs).chain([self.folder.clone()]) {
            for file in entries(&folder).iter().filter(|file| is_part(file)) {
                drop(fs::remove_file(file));
            }
        }
    }
}
