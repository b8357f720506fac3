//! cvc5: the flags that enable its theories, and its `Fatal failure` reports.

use super::{Flag, Needs, Quirks};
use crate::Crash;
use crate::options::{Syntax, help};
use crate::reply::site;
use crate::reuse::Piping;

pub const QUIRKS: Quirks = Quirks {
    name: "cvc5",
    program: "cvc5",
    banners: &["This is cvc5 version ", "cvc5 version ", "cvc5 "],
    syntax: Some(Syntax::Flag),
    takes_abbreviations: true,
    help_flags: &["--help"],
    read_help: help::flags,
    review: include_str!("reviews/cvc.txt"),
    tolerance_option: None,
    rounds_decimals: false,
    lists_assumptions_in_cores: false,
    flags,
    failure,
    piping: Some(Piping {
        // Standard input turns incremental mode on, which a file does not. A later flag overrides this one.
        flags: &["--lang=smt2", "--no-incremental"],
        ..Piping::PLAIN
    }),
};

pub(super) fn flags(needs: &Needs) -> Vec<Flag> {
    vec![
        (needs.incremental, &["--incremental"]),
        (needs.strings, &["--strings-exp"]),
        (needs.odd_floats, &["--fp-exp"]),
        (needs.extended_sets, &["--sets-exp", "--sets-ext"]),
        (needs.extended_arrays, &["--arrays-exp"]),
    ]
}

/// `Fatal failure within FUNCTION at FILE:LINE`, then the kind of failure.
pub(super) fn failure(lines: &[&str]) -> Option<Crash> {
    let (first, rest) = lines.split_first()?;
    let (function, place) = first
        .strip_prefix("Fatal failure within ")?
        .rsplit_once(" at ")?;
    let (function, file) = (site::function_name(function), site::file_name(place));
    let mut details = rest
        .iter()
        .map(|line| line.trim())
        .filter(|line| !line.is_empty());
    let kind = details.next().unwrap_or_default();
    // Only a failed check goes on with source text. The other kinds go on with the input's terms.
    let condition = details
        .next()
        .filter(|_| kind == "Check failure")
        .map(|text| format!(": {text}"));
    let condition = condition.unwrap_or_default();
    let self_check = kind.contains("ERRORS SATISFYING ASSERTIONS")
        || ["checkModel", "CheckModel", "AssertionsWithModel"]
            .iter()
            .any(|name| function.contains(name));
    let summary = format!("fatal failure in {function} ({file}): {kind}{condition}");
    Some(Crash {
        self_check,
        ..Crash::new(format!("{file}: {function}{condition}"), summary)
    })
}
