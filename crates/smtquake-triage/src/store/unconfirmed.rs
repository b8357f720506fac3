//! Findings that did not repeat. They are no bugs, but a developer may want to look at them.

use std::fs;

use smtquake_files::records::write_atomically;

use super::layout::UNCONFIRMED;
use super::{Evidence, Store};

const MOST_SAVED: usize = 100;

impl Store {
    /// It is counted, so a failure to write loses only its script.
    pub fn add_unconfirmed(&mut self, evidence: &Evidence) {
        self.unconfirmed += 1;
        let campaign = &self.folder;
        if UNCONFIRMED.files(campaign).len() < MOST_SAVED
            && fs::create_dir_all(campaign.join(UNCONFIRMED.folder)).is_ok()
        {
            let text = evidence.to_string();
            let _ = write_atomically(&UNCONFIRMED.path(campaign, &text), &text);
        }
    }
}
