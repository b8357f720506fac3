//! Bitwuzla: its version is a bare number, and only early builds have a flag for incremental mode.

use super::Quirks;
use crate::options::{Syntax, help};
use crate::reuse::Piping;

pub const QUIRKS: Quirks = Quirks {
    name: "bitwuzla",
    program: "bitwuzla",
    banners: &["Bitwuzla version ", "Bitwuzla ", "bitwuzla "],
    syntax: Some(Syntax::Flag),
    takes_abbreviations: false,
    help_flags: &["--help"],
    read_help: help::columns,
    review: include_str!("reviews/bitwuzla.txt"),
    tolerance_option: None,
    rounds_decimals: false,
    lists_assumptions_in_cores: false,
    flags: |needs| vec![(needs.incremental, &["--incremental"])],
    // It fails through C's `assert`, which is read for every family.
    failure: |_| None,
    piping: Some(Piping::PLAIN),
};

/// Tells it, by the reply to `--copyright`, from other programs that print a bare number.
pub fn owns_copyright(notice: &str) -> bool {
    notice.lines().take(3).any(|line| line.contains("Bitwuzla"))
}
