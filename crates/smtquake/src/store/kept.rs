//! The cases that a campaign has kept as seeds, because they made a solver do something new.

use std::fs;
use std::path::{Path, PathBuf};

use super::{SEEDS, digest};
use crate::input::{SeedFile, find_seeds};

pub const MOST_KEPT: usize = 1000;

pub struct KeptSeeds {
    folder: PathBuf,
}

impl KeptSeeds {
    pub fn new(campaign: &Path) -> KeptSeeds {
        KeptSeeds { folder: campaign.join(SEEDS) }
    }

    pub fn list(&self) -> Vec<SeedFile> {
        find_seeds(std::slice::from_ref(&self.folder)).unwrap_or_default()
    }

    /// `None` if it is there already or cannot be written. One that a reboot cuts short is only skipped.
    pub fn add(&self, script: &str) -> Option<SeedFile> {
        let path = self.folder.join(digest(script, 12)).with_extension("smt2");
        fs::create_dir_all(&self.folder).ok().filter(|()| !path.exists())?;
        let file = SeedFile::at(path);
        fs::write(&file.path, script).inspect_err(|_| self.remove(&file)).ok()?;
        Some(file)
    }

    pub fn remove(&self, file: &SeedFile) {
        let _ = fs::remove_file(&file.path);
    }
}
