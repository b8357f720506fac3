//! Yices 2: it needs flags for incremental mode and for models in SMT-LIB's format.

use super::Quirks;
use crate::Crash;
use crate::options::{Syntax, help};
use crate::reply::site;

pub const QUIRKS: Quirks = Quirks {
    name: "yices2",
    program: "yices-smt2",
    banners: &["Yices "],
    syntax: Some(Syntax::Flag),
    takes_abbreviations: false,
    help_flags: &["--help", "--mcsat-help", "--ef-help"],
    read_help: help::flags,
    review: include_str!("reviews/yices2.txt"),
    tolerance_option: None,
    rounds_decimals: true,
    lists_assumptions_in_cores: false,
    flags: |needs| {
        vec![
            (needs.incremental, &["--incremental"]),
            (needs.models, &["--smt2-model-format"]),
        ]
    },
    failure,
    piping: None,
};

/// A fatal error counts only where Yices itself asks for a bug report.
fn failure(lines: &[&str]) -> Option<Crash> {
    let line = lines
        .first()
        .filter(|line| line.starts_with("FATAL ERROR: "))?;
    let asks_for_report = lines
        .iter()
        .take(8)
        .any(|line| line.contains("report this bug"));
    asks_for_report.then(|| Crash::new(site::without_numbers(line), *line))
}
