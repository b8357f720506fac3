//! Keeps a campaign's folder within its size, and free of what killed runs left behind.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

use super::files::PART_PREFIX;
use super::{MODELS, SEEDS, Store};

/// Trimming goes down to this share of the cap, so that it is not needed again at once.
const TRIMMED_SHARE: f64 = 0.8;

fn files(folder: &Path) -> impl Iterator<Item = (PathBuf, u64)> {
    let entries = WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    entries.filter_map(|entry| Some((entry.path().to_owned(), entry.metadata().ok()?.len())))
}

/// Of all that a campaign writes there.
pub fn bytes_used(folder: &Path) -> u64 {
    ["bugs", MODELS, SEEDS]
        .iter()
        .flat_map(|part| files(&folder.join(part)).collect::<Vec<_>>())
        .map(|file| file.1)
        .sum()
}

impl Store {
    /// Removes kept seeds, cached models, and then all of each bug but its smallest trigger, until it is
    /// within `cap`. Says whether that was enough.
    pub fn trim(&mut self, cap: u64) -> Result<bool> {
        let mut excess = bytes_used(&self.folder).saturating_sub((cap as f64 * TRIMMED_SHARE) as u64);
        for (file, bytes) in
            [SEEDS, MODELS].iter().flat_map(|part| files(&self.folder.join(part)).collect::<Vec<_>>())
        {
            if excess > 0 && fs::remove_file(file).is_ok() {
                excess = excess.saturating_sub(bytes);
            }
        }
        for bug in self.bugs.values_mut() {
            if excess == 0 {
                break;
            }
            let size = |folder: &Path| files(folder).map(|file| file.1).sum::<u64>();
            let (before, ()) = (size(&bug.folder(&self.folder)), bug.keep_only_smallest(&self.folder)?);
            excess = excess.saturating_sub(before.saturating_sub(size(&bug.folder(&self.folder))));
        }
        Ok(bytes_used(&self.folder) <= cap)
    }

    /// Removes half-written files, and the files of bugs that no record names.
    pub(super) fn sweep(&self) {
        let entries =
            |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let is_part = |path: &PathBuf| {
            path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(PART_PREFIX.as_bytes()))
        };
        let mut litter: Vec<PathBuf> = ["", MODELS, SEEDS]
            .iter()
            .flat_map(|part| entries(self.folder.join(part)))
            .filter(is_part)
            .collect();
        for folder in entries(self.folder.join("bugs")) {
            let id = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let is_listed = self.bugs.contains_key(&id);
            let is_replaced = !is_listed && self.present_id(&id) != id;
            // What a user has put there stays.
            let is_ours = |path: &PathBuf| {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                is_part(path)
                    || (name.starts_with("trigger-") && !is_listed)
                    || (is_replaced && name == "bug.json")
            };
            litter.extend(entries(folder.clone()).filter(is_ours));
            litter.extend((!is_listed).then_some(folder));
        }
        for path in litter {
            let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir(&path));
        }
    }
}
