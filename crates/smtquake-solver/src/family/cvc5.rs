//! cvc5: the flags that enable its theories, and its `Fatal failure` reports.

use smtquake_lang::logic::{Features, Syntax as Construct};
use smtquake_lang::theory::{Gate, Theory};

use super::suite::{Suite, SuiteFiles, SuiteTest, command_line_comment};
use super::tracker::{Field, Tracker};
use super::{Family, Flag, Needs, OTHER, Quirks, ResourceCount, SelfChecks};
use crate::Crash;
use crate::instrument::Assertions;
use crate::options::{Syntax, help};
use crate::releases::Package;
use crate::reply::site;
use crate::reuse::Piping;
use crate::tier::{Support, first_operator, first_theory};

/// Longer replies make no readable test.
const MOST_FORBIDDEN_BYTES: usize = 2000;

pub const QUIRKS: Quirks = Quirks {
    name: "cvc5",
    program: "cvc5",
    assertions: Some(Assertions {
        define: Some("CVC5_ASSERTIONS"),
        own_switch: "./configure.sh production --assertions, or ./configure.sh debug",
    }),
    banners: &["This is cvc5 version ", "cvc5 version ", "cvc5 "],
    package: Some(Package {
        family: Family::Cvc5,
        project: "cvc5",
        driver: Some(include_str!("../../drivers/run_cvc5.py")),
        recipe: None,
        unusable_versions: &["1.0.7", "1.0.8"],
    }),
    syntax: Some(Syntax::Flag),
    takes_abbreviations: true,
    help_flags: &["--help"],
    read_help: help::flags,
    review: include_str!("reviews/cvc.txt"),
    harmless: &[
        "finite-model-find",
        "sygus-inst",
        "proof-format-mode",
        "proof-print-conclusion",
        "safe-mode",
    ],
    harmless_when_on: &["check-models"],
    seed_options: &["seed", "sat-random-seed"],
    resource_count: Some(ResourceCount {
        statistic: "resource::resourceUnitsUsed",
        limit: "rlimit-per",
    }),
    self_checks: SelfChecks {
        model: Some("check-models"),
        core: Some("check-unsat-cores"),
        proof: Some("check-proofs"),
    },
    other_ways: &[
        "(set-option :simplification none)",
        "(set-option :finite-model-find true)(set-option :decision internal)",
    ],
    support: Support {
        experimental,
        verdict: "the stable mode of cvc5 refuses",
        // Current releases have `strings-exp` on by default.
        default_options: "safe-mode safe-options strings-exp proof-format-mode proof-print-conclusion",
        experimental_options: "",
        modes: &["--safe-mode=safe", "--safe-mode=stable"],
        // `NEWS.md` for 1.3.0 expects complete proofs for all that this mode allows.
        complete_proof_mode: Some("--safe-mode=safe"),
        debugging_check: None,
    },
    // From `.github/ISSUE_TEMPLATE/bug_report.md`.
    tracker: Tracker {
        sections: &[
            ("**Describe the bug**", Field::Description),
            ("", Field::Reproduction),
            ("Expected:", Field::Expected),
            ("Actual:", Field::Actual),
            ("", Field::Context),
            ("**Command line arguments**:", Field::Arguments),
            ("**cvc5 version/commit**:", Field::Version),
            ("", Field::Interface),
            ("**Operating system**:", Field::Platform),
            ("**`configure.sh` options**", Field::Installation),
            ("**`configure.sh` output**", Field::Configuration),
        ],
        configuration_flag: Some("--show-config"),
        ..Tracker::PLAIN
    },
    sygus_flag: Some("--lang=sygus2"),
    suite: Suite {
        place: "`test/regress/cli/`, with a line in its `CMakeLists.txt`",
        model_check_flag: Some("--check-models"),
        core_check_flag: Some("--check-unsat-cores"),
        can_keep_only_answers: true,
        can_forbid_replies: true,
        reads_statuses: false,
        // With no logic it takes `ALL`, but warns of that on standard error, which must stay empty.
        needs_logic: true,
        core_padding: "\n",
        files: suite_files,
    },
    flags,
    failure,
    piping: Some(Piping {
        // Standard input turns incremental mode on, which a file does not. A later flag overrides this one.
        flags: &["--lang=smt2", "--no-incremental"],
        ..Piping::PLAIN
    }),
    ..OTHER
};

/// What `--safe-mode=stable` refuses, by `src/smt/illegal_checker.cpp` and `set_defaults.cpp`. `NEWS.md` for 1.3.0
/// makes the safe modes the guideline for fuzzers.
fn experimental(features: &Features) -> Option<&'static str> {
    use Theory::*;
    let has = |construct| features.syntax.contains(&construct);
    let is_functional =
        has(Construct::ArrayLambda) || has(Construct::Apply) || has(Construct::Currying);
    first_theory(
        features,
        &[
            Bags,
            Relations,
            FiniteFields,
            Floats,
            Transcendentals,
            HigherOrder,
        ],
    )
    .or_else(|| {
        first_operator(features, "sep sep.emp sep.nil pto wand").map(|_| "separation logic")
    })
    .or_else(|| first_operator(features, "set.card ^ ** iand piand int.pow2 int.log2"))
    .or(is_functional.then_some("higher-order logic"))
    .or(features
        .needs(Gate::ExtendedArrays)
        .then_some("constant arrays or eqrange"))
    .or(features
        .needs(Gate::ExtendedSets)
        .then_some("the extensions of sets"))
    // It says that it does not support them, unless its rewriter has removed them first.
    .or(features
        .has_regex_variable
        .then_some("regular-expression variables"))
    .or(has(Construct::Match).then_some("match"))
    .or(features
        .sorts
        .iter()
        .any(|sort| sort.is_nullable())
        .then_some("nullable sorts"))
}

pub(super) fn flags(needs: &Needs) -> Vec<Flag> {
    vec![
        (needs.incremental, &["--incremental"]),
        (needs.strings, &["--strings-exp"]),
        (needs.odd_floats, &["--fp-exp"]),
        (needs.extended_sets, &["--sets-exp", "--sets-ext"]),
        (needs.extended_arrays, &["--arrays-exp"]),
        (needs.proofs, &["--proof-print-conclusion"]),
    ]
}

/// `Fatal failure within FUNCTION at FILE:LINE`, then the kind of failure.
pub(super) fn failure(lines: &[&str]) -> Option<Crash> {
    let (first, rest) = lines.split_first()?;
    let (function, place) = first
        .strip_prefix("Fatal failure within ")?
        .rsplit_once(" at ")?;
    let (function, file) = (site::function_name(function), site::file_name(place));
    let trimmed = rest.iter().map(|line| line.trim());
    let mut details = trimmed.filter(|line| !line.is_empty());
    let kind = details.next().unwrap_or_default();
    // Only a failed check goes on with source text. The other kinds go on with the input's terms.
    let source_text = details.next().filter(|_| kind == "Check failure");
    let condition = source_text.map(|text| format!(": {text}"));
    let condition = condition.unwrap_or_default();
    let self_check = kind.contains("ERRORS SATISFYING ASSERTIONS")
        || ["checkModel", "CheckModel", "AssertionsWithModel"]
            .iter()
            .any(|name| function.contains(name));
    let summary = format!("fatal failure in {function} ({file}): {kind}{condition}");
    // One place reports every step that lacks a proof, and names its theory or rule.
    let site = match kind.split_once("The proof was incomplete") {
        Some((_, cause)) => format!("incomplete proof{}", cause.trim_end_matches('.')),
        None => format!("{file}: {function}{condition}"),
    };
    Some(Crash {
        self_check,
        ..Crash::new(site, summary)
    })
}

/// The suite takes the flags, a filter and the expected output from comments.
fn suite_files(test: &SuiteTest) -> Option<SuiteFiles> {
    let script = command_line_comment(test.flags)? + &directives(test)? + test.script;
    Some(SuiteFiles {
        files: vec![("smt2", script)],
        sets_flags: false,
    })
}

fn directives(test: &SuiteTest) -> Option<String> {
    if let Some((last, others)) = test.forbidden_replies.split_last() {
        (test.forbidden_replies.concat().len() <= MOST_FORBIDDEN_BYTES).then_some(())?;
        let quoted = |reply: &String| format!("'{}'", reply.replace('\'', r"'\''"));
        let filter = |reply| format!(" | grep -F {}", quoted(reply));
        let filters: String = others.iter().map(filter).collect();
        let scrubber = format!("tr -s '[:space:]' ' '{filters} | grep -cF {}", quoted(last));
        return Some(format!(
            "; The filter counts how often the faulty reply comes.\n; SCRUBBER: {scrubber}\n; EXPECT: 0\n"
        ));
    }
    let mut directives = String::new();
    if test.ignores_replies {
        directives += "; SCRUBBER: grep -E '^(sat|unsat|unknown)$'\n";
    }
    let expect = |line| format!("; EXPECT: {line}\n");
    directives.extend(test.expected.lines().map(expect));
    directives.extend(test.expected.is_empty().then_some("; EXIT: 0\n"));
    Some(directives)
}
