//! Yices 2: it needs flags for incremental mode and for models in SMT-LIB's format.

use super::suite::{Suite, SuiteFiles, SuiteTest};
use super::{OTHER, Quirks};
use crate::Crash;
use crate::instrument::Assertions;
use crate::options::{Syntax, help};
use crate::reply::site;
use crate::tier::Support;

pub const QUIRKS: Quirks = Quirks {
    name: "yices2",
    program: "yices-smt2",
    assertions: Some(Assertions {
        define: None,
        own_switch: "make MODE=debug",
    }),
    banners: &["Yices "],
    syntax: Some(Syntax::Flag),
    help_flags: &["--help", "--mcsat-help", "--ef-help"],
    read_help: help::flags,
    lists_only_flags: true,
    review: include_str!("reviews/yices2.txt"),
    rounds_decimals: true,
    support: Support {
        default_options: "smt2-model-format",
        ..Support::STANDARD
    },
    suite: Suite {
        place: "`tests/regress/`",
        files: suite_files,
        ..Suite::PLAIN
    },
    flags: |needs| {
        vec![
            (needs.incremental, &["--incremental"]),
            (needs.models, &["--smt2-model-format"]),
        ]
    },
    failure,
    ..OTHER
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

/// The suite takes the flags from `.smt2.options`, and compares all output with `.smt2.gold`.
fn suite_files(test: &SuiteTest) -> Option<SuiteFiles> {
    let (script, expected) = (test.script.into(), test.expected.into());
    let mut files = vec![("smt2", script), ("smt2.gold", expected)];
    files.extend((!test.flags.is_empty()).then(|| ("smt2.options", test.flags.join(" ") + "\n")));
    Some(SuiteFiles {
        files,
        sets_flags: false,
    })
}
