//! z3: it needs no flags, and reports a failed assertion in a block of lines.

use smtquake_lang::logic::{Features, Syntax as Construct};
use smtquake_lang::theory::Theory;

use super::suite::{Suite, SuiteFiles, SuiteTest, set_option};
use super::tracker::{Field, Tracker};
use super::{Family, OTHER, Quirks, ResourceCount, SelfChecks};
use crate::Crash;
use crate::instrument::Assertions;
use crate::options::{Syntax, help};
use crate::releases::{Package, Recipe};
use crate::reply::site;
use crate::reuse::Piping;
use crate::tier::{Support, first_operator, first_theory};

pub const QUIRKS: Quirks = Quirks {
    name: "z3",
    program: "z3",
    assertions: Some(Assertions {
        define: Some("Z3DEBUG"),
        own_switch: "cmake -DCMAKE_BUILD_TYPE=Debug, or mk_make.py --debug",
    }),
    banners: &["Z3 version "],
    package: Some(Package {
        family: Family::Z3,
        project: "z3-solver",
        driver: None,
        recipe: Some(Recipe {
            configure: "cmake -G Ninja -S source/core -B build -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE=-O1 \
                -DBUILD_SHARED_LIBS=OFF -DZ3_BUILD_LIBZ3_SHARED=OFF -DZ3_INCLUDE_GIT_HASH=OFF \
                -DZ3_INCLUDE_GIT_DESCRIBE=OFF -DZ3_ENABLE_EXAMPLE_TARGETS=OFF -DZ3_BUILD_TEST_EXECUTABLES=OFF",
            program: "z3",
        }),
        unusable_versions: &["4.4.2.1"],
    }),
    syntax: Some(Syntax::Parameter),
    help_flags: &["-pd"],
    read_help: help::parameters,
    review: include_str!("reviews/z3.txt"),
    tactic_review: include_str!("reviews/z3-tactics.txt"),
    tactic_parameter_review: include_str!("reviews/z3-tactic-parameters.txt"),
    equivalence_tactics: EQUIVALENCE_TACTICS,
    other_ways: &[
        "(check-sat-using (then simplify smt))",
        "(set-option :smt.arith.solver 2)(set-option :smt.relevancy 0)(check-sat-using smt)",
        "(check-sat-using (then qe smt))",
    ],
    other_horn_ways: &[
        "(set-option :fp.xform.slice false)(set-option :fp.xform.inline_linear false)(set-option :fp.xform.inline_eager false)",
        "(set-option :fp.xform.elim_term_ite true)(set-option :fp.xform.tail_simplifier_pve false)(set-option :fp.xform.subsumption_checker false)",
        "(set-option :fp.spacer.native_mbp false)(set-option :fp.spacer.iuc 0)",
        "(set-logic ALL)",
    ],
    // Printing, and the older name of the module for Horn clauses.
    unsafe_modules: &["pp.", "fixedpoint."],
    harmless_when_on: &["model", "model-validate"],
    clause_log_option: Some("solver.proof.log"),
    seed_options: &["smt.random_seed", "sat.random_seed", "nlsat.seed"],
    resource_count: Some(ResourceCount {
        statistic: ":rlimit-count",
        limit: "rlimit",
    }),
    self_checks: SelfChecks {
        model: Some("model_validate"),
        core: Some("smt.core.validate"),
        proof: Some("proof"),
    },
    synonyms: &[
        ["produce-models", "model"],
        ["produce-proofs", "proof"],
        ["produce-unsat-cores", "unsat-core"],
        ["random-seed", "smt.random-seed"],
    ],
    support: Support {
        experimental,
        verdict: "we count as experimental in z3",
        default_options: "model unsat-core opt.priority solver.proof.log",
        experimental_options: "sat.euf sat.smt euf",
        debugging_check: Some("smt.core.validate"),
        ..Support::STANDARD
    },
    // From `.github/ISSUE_TEMPLATE/01-bug-report.yml`.
    tracker: Tracker {
        sections: &[
            ("### Bug Category", Field::Category),
            ("### Bug Description", Field::Description),
            ("### Minimal Reproduction", Field::Reproduction),
            ("### Expected Behavior", Field::Expected),
            ("### Actual Behavior", Field::Actual),
            ("### Z3 Version", Field::Version),
            ("### Platform", Field::Platform),
            ("### Interface Used", Field::Interface),
            ("### Installation Method", Field::Installation),
            ("### Additional Context", Field::Context),
        ],
        categories: [
            "Crash/Assertion failure",
            "Incorrect result (SAT/UNSAT/Unknown)",
            "Performance regression",
        ],
        configuration_flag: None,
    },
    tolerance_option: Some("smt.arith.nl.transcendental_tolerance"),
    sets_are_arrays: true,
    suite: Suite {
        place: "`regressions/smt2/` of z3test",
        core_check_flag: Some("smt.core.validate=true"),
        files: suite_files,
        ..Suite::PLAIN
    },
    lists_assumptions_in_cores: true,

    failure,
    piping: Some(Piping {
        flags: &["-smt2"],
        // After a failed assertion, a debug build asks on standard input what to do. Its scanner reads 1,024
        // bytes at a time, and beneath that LLVM's C++ library reads up to 4,096.
        block: Some(1024 + 4096),
        options_outlive_reset: true,
        takes_arguments: false,
        probes_in_scopes: true,
    }),
    ..OTHER
};

/// Its makers promise only that a tactic keeps satisfiability (issues 6090, 10646). These are documented to put an
/// equal term or formula in the place of another, and nothing else.
const EQUIVALENCE_TACTICS: &str = "simplify elim-and ctx-simplify ctx-solver-simplify dom-simplify propagate-values \
    blast-term-ite cofactor-term-ite der distribute-forall qe qe-light";

/// z3 has no safe mode, so this rule is ours, read from its tracker. Soundness comes first there (issue 4461),
/// and obscure tactics and mixes of options last (5452, 6002).
fn experimental(features: &Features) -> Option<&'static str> {
    let arrays_as_sets = || {
        first_operator(features, "union intersection setminus complement subset")
            .map(|_| "arrays as sets")
    };
    first_theory(features, &[Theory::Sets])
        .or_else(arrays_as_sets)
        .or_else(|| first_theory(features, &[Theory::FiniteFields, Theory::Transcendentals]))
        .or(features
            .syntax
            .contains(&Construct::Choice)
            .then_some("choice"))
        // Its guide says that the solver does not handle them.
        .or(features
            .has_regex_variable
            .then_some("regular-expression variables"))
}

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

/// The suite runs `z3 model_validate=true FILE`, and compares all output with `.expected.out`.
fn suite_files(test: &SuiteTest) -> Option<SuiteFiles> {
    // Saying so in the file too lets it fail in the same way when it is run by hand.
    let mut script = set_option("model_validate", "true");
    let parameters = test.flags.iter().filter(|it| !it.starts_with('-'));
    let settings = parameters.filter_map(|it| it.split_once('='));
    script.extend(settings.map(|(name, value)| set_option(name, value)));
    script += test.script;
    Some(SuiteFiles {
        files: vec![("smt2", script), ("expected.out", test.expected.into())],
        sets_flags: true,
    })
}
