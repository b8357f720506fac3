//! z3: it needs no flags, and reports a failed assertion in a block of lines.

use super::Quirks;
use crate::Crash;
use crate::options::{Syntax, help};
use crate::reply::site;
use crate::reuse::Piping;

pub const QUIRKS: Quirks = Quirks {
    name: "z3",
    program: "z3",
    banners: &["Z3 version "],
    syntax: Some(Syntax::Parameter),
    takes_abbreviations: false,
    help_flags: &["-pd"],
    read_help: help::parameters,
    review: include_str!("reviews/z3.txt"),
    tolerance_option: Some("smt.arith.nl.transcendental_tolerance"),
    rounds_decimals: false,
    lists_assumptions_in_cores: true,
    flags: |_| Vec::new(),
    failure,
    piping: Some(Piping {
        flags: &["-smt2"],
        // After a failed assertion, a debug build asks on standard input what to do.
        block: Some(1024),
        options_outlive_reset: true,
        takes_arguments: false,
        probes_in_scopes: true,
    }),
};

fn failure(lines: &[&str]) -> Option<Crash> {
    match lines {
        ["ASSERTION VIOLATION", file, line, condition, ..] if line.starts_with("Line: ") => {
            let file = site::file_name(file.strip_prefix("File: ")?);
            // Releases word this differently.
            let condition = if condition.contains("CODE WAS REACHED") {
                "unreachable code"
            } else {
                condition
            };
            let summary = format!(
                "assertion violation at {file}:{}: {condition}",
                &line["Line: ".len()..]
            );
            Some(Crash::new(format!("{file}: {condition}"), summary))
        }
        [line, ..] if line.starts_with("Failed to verify: ") => Some(Crash::new(*line, *line)),
        [
            line @ ("UNEXPECTED CODE WAS REACHED." | "UNEXPECTED CODE WAS REACHED"),
            ..,
        ] => Some(Crash::new("unreachable code", *line)),
        _ => None,
    }
}
