//! Bitwuzla: its version is a bare number, and only early builds have a flag for incremental mode.

use super::suite::{Suite, SuiteFiles, SuiteTest, set_option};
use super::{Family, OTHER, Quirks, SelfChecks};
use crate::options::{Syntax, help};
use crate::releases::Package;
use crate::reuse::Piping;

pub const QUIRKS: Quirks = Quirks {
    name: "bitwuzla",
    program: "bitwuzla",
    banners: &["Bitwuzla version ", "Bitwuzla ", "bitwuzla "],
    copyright_name: Some("Bitwuzla"),
    package: Some(Package {
        family: Family::Bitwuzla,
        project: "bitwuzla",
        driver: Some(include_str!("../../drivers/run_bitwuzla.py")),
        unusable_versions: &[],
    }),
    syntax: Some(Syntax::Flag),
    help_flags: &["--help"],
    read_help: help::columns,
    review: include_str!("reviews/bitwuzla.txt"),
    harmless_when_on: &["check-model"],
    self_checks: SelfChecks {
        model: Some("check-model"),
        core: Some("check-unsat-core"),
        proof: None,
    },
    suite: Suite {
        place: "`test/regress/`, with a line in its `meson.build`",
        can_keep_only_answers: true,
        reads_statuses: true,
        files: suite_files,
        ..Suite::PLAIN
    },
    flags: |needs| vec![(needs.incremental, &["--incremental"])],
    piping: Some(Piping::PLAIN),
    ..OTHER
};

/// The suite expects the `:status` before each check, or else `.expect`.
fn suite_files(test: &SuiteTest) -> Option<SuiteFiles> {
    let mut script = String::new();
    script.extend(test.ignores_replies.then_some("; ignore output\n"));
    let mut files = vec![("smt2", script + &as_options(test.flags)? + test.script)];
    files.extend((!test.has_only_answers).then(|| ("expect", test.expected.into())));
    Some(SuiteFiles {
        files,
        sets_flags: true,
    })
}

/// The flags as commands, so that the file needs nothing beside it.
fn as_options(flags: &[String]) -> Option<String> {
    let (mut options, mut words) = (String::new(), flags.iter().peekable());
    while let Some(word) = words.next() {
        let flag = word.strip_prefix("--").or(word.strip_prefix('-'))?;
        let (name, value) = match (flag.split_once('='), flag.strip_prefix("no-")) {
            (Some(setting), _) => setting,
            (_, Some(negated)) => (negated, "false"),
            _ => (
                flag,
                words
                    .next_if(|next| !next.starts_with('-'))
                    .map_or("true", String::as_str),
            ),
        };
        let is_literal = ["true", "false"].contains(&value) || value.parse::<u64>().is_ok();
        let value = if is_literal {
            value.to_owned()
        } else {
            format!("\"{value}\"")
        };
        options.extend((name != "lang").then(|| set_option(name, &value)));
    }
    Some(options)
}
