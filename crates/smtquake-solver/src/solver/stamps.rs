//! The files that a solver's code is in, as they were when it was opened.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::PROBE;
use crate::process::code_files;

/// A file's inode, size and time of change. `None` if it is missing.
type Stamp = Option<(u64, u64, i64, i64)>;

#[derive(Debug, Default)]
pub struct Stamps(BTreeMap<PathBuf, Stamp>);

impl Stamps {
    /// The files of `earlier` stay, since a run does not show one that is being written just now.
    pub fn of(command: &[String], earlier: &Stamps) -> Stamps {
        let earlier_files = earlier.0.keys().cloned();
        let known = earlier_files.chain([PathBuf::from(&command[0])]);
        let mut stamps: BTreeMap<_, _> = known.map(|file| (file.clone(), stamp(&file))).collect();
        // A command that cannot run fails with a better message when it is asked for its version.
        for file in code_files::find(command, PROBE).unwrap_or_default() {
            stamps.entry(file).or_insert_with_key(|file| stamp(file));
        }
        Stamps(stamps)
    }

    /// Without the inodes, which differ between two copies of one machine.
    pub fn describe(&self) -> String {
        let files = self.0.iter().map(|(file, stamp)| {
            (
                file,
                stamp.map(|(_, size, seconds, nanoseconds)| (size, seconds, nanoseconds)),
            )
        });
        format!("{:?}", Vec::from_iter(files))
    }

    pub fn has_changed(&self) -> bool {
        self.0.iter().any(|(file, then)| stamp(file) != *then)
    }
}

fn stamp(file: &Path) -> Stamp {
    std::fs::metadata(file)
        .ok()
        .map(|file| (file.ino(), file.size(), file.mtime(), file.mtime_nsec()))
}
