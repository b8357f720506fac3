//! The cases that a campaign has kept as seeds, because they made a solver do something new.

use std::fs;
use std::path::{Path, PathBuf};

use smtquake_files::input::SeedFile;

use super::layout::SEEDS;

pub const MOST_KEPT: usize = 10_000;

pub struct KeptSeeds {
    campaign: PathBuf,
}

impl KeptSeeds {
    pub fn new(campaign: &Path) -> KeptSeeds {
        KeptSeeds {
            campaign: campaign.to_owned(),
        }
    }

    pub fn list(&self) -> Vec<SeedFile> {
        let files = SEEDS.files(&self.campaign).into_iter();
        files.map(SeedFile::at).collect()
    }

    /// `None` if it is there already or cannot be written. One that a reboot cuts short is only skipped.
    pub fn add(&self, script: &str) -> Option<SeedFile> {
        let path = SEEDS.path(&self.campaign, script);
        fs::create_dir_all(path.parent()?)
            .ok()
            .filter(|()| !path.exists())?;
        let file = SeedFile::at(path);
        fs::write(&file.path, script)
            .inspect_err(|_| drop(fs::remove_file(&file.path)))
            .ok()?;
        Some(file)
    }

    pub fn remove(&self, file: &SeedFile) {
        SEEDS.remove(&file.path);
    }
}
