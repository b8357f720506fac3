//! Seeds' models, kept by the hash of the script that they are for.

use std::fs;
use std::path::{Path, PathBuf};

use smtquake_files::records::write_atomically;

use super::layout::MODELS;

pub struct ModelCache {
    campaign: PathBuf,
}

impl ModelCache {
    pub fn new(campaign: &Path) -> ModelCache {
        ModelCache {
            campaign: campaign.to_owned(),
        }
    }

    fn path(&self, script: &str) -> PathBuf {
        MODELS.path(&self.campaign, script)
    }

    pub fn get(&self, script: &str) -> Option<String> {
        fs::read_to_string(self.path(script)).ok()
    }

    /// A model that cannot be kept is asked for again, so a failure costs only time.
    pub fn put(&self, script: &str, model: &str) {
        if fs::create_dir_all(self.campaign.join(MODELS.folder)).is_ok() {
            let _ = write_atomically(&self.path(script), model);
        }
    }
}
