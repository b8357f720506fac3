//! Findings that did not repeat. They are no bugs, but a developer may want to look at them.

use std::fs;
use std::path::Path;

use super::layout::UNCONFIRMED;
use super::{Evidence, write_atomically};

const MOST_SAVED: usize = 100;

/// They are counted elsewhere, so a failure to write loses only the script.
pub fn save_unconfirmed(campaign: &Path, evidence: &Evidence) {
    if UNCONFIRMED.files(campaign).len() < MOST_SAVED
        && fs::create_dir_all(campaign.join(UNCONFIRMED.folder)).is_ok()
    {
        let text = evidence.to_string();
        let _ = write_atomically(&UNCONFIRMED.path(campaign, &text), &text);
    }
}
