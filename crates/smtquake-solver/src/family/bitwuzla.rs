//! Bitwuzla: its version is a bare number, and only early builds have a flag for incremental mode.

use smtquake_lang::Sort;
use smtquake_lang::logic::Features;

use super::suite::{Suite, SuiteFiles, SuiteTest, set_option};
use super::{Family, OTHER, Quirks, SelfChecks};
use crate::instrument::Assertions;
use crate::options::{Syntax, help};
use crate::releases::{Package, Recipe};
use crate::reuse::Piping;
use crate::tier::Support;

pub const QUIRKS: Quirks = Quirks {
    name: "bitwuzla",
    program: "bitwuzla",
    assertions: Some(Assertions {
        define: None,
        own_switch: "./configure.py release --assertions, or ./configure.py debug",
    }),
    banners: &["Bitwuzla version ", "Bitwuzla ", "bitwuzla "],
    copyright_name: Some("Bitwuzla"),
    package: Some(Package {
        family: Family::Bitwuzla,
        project: "bitwuzla",
        driver: Some(include_str!("../../drivers/run_bitwuzla.py")),
        recipe: Some(Recipe {
            configure: "meson setup build source -Doptimization=1 -Db_ndebug=true -Ddefault_library=static \
                -Dpython=false -Dtesting=disabled",
            program: "src/main/bitwuzla",
        }),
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
    support: Support {
        experimental,
        verdict: "Bitwuzla supports only in part",
        ..Support::STANDARD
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

/// It warns that equality over declared sorts is not fully supported, and calls the formats that IEEE 754 does not
/// name experimental.
fn experimental(features: &Features) -> Option<&'static str> {
    let of_sort = |sort: &Sort| match sort {
        Sort::Uninterpreted(_) => Some("declared sorts"),
        Sort::Float(format) => (![(5, 11), (8, 24), (11, 53), (15, 113)]
            .contains(&(format.exponent, format.significand)))
        .then_some("unusual floating-point formats"),
        _ => None,
    };
    features.sorts.iter().filter_map(of_sort).min()
}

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
