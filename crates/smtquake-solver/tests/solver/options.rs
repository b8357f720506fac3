//! Which options a seed may pass on, and which change the question.

use smtquake_solver::options::{changes_meaning, is_safe};

use crate::support::*;

fn each(list: &str) -> impl Iterator<Item = (&str, &str)> {
    list.split_whitespace().map(|option| option.split_once('=').unwrap_or((option, "")))
}

#[test]
fn options_that_change_the_question_are_known_in_every_spelling() {
    let list = "global-negate global-negate=true global-neg solve-int-as-bv=4 solve-real-as-int fmf-fun \
        strings-alpha-card=32 encoding=ascii rewriter.hi_div0=false REWRITER.HI_FP_UNSPECIFIED=true \
        no-dt-cyclic smt.array.extensional=false lang=smt2.5 parse-only fmf-mbqi=trust";
    for (name, value) in each(list) {
        assert!(changes_meaning(name, value) && !is_safe(name, value), "{name}");
    }
}

#[test]
fn options_for_files_output_and_limits_are_unsafe_but_keep_the_meaning() {
    let list = "regular-output-channel=stderr print-success=true verbosity=2 dump-models trace=true tlimit=5 \
        timeout=5 rlimit-per=9 pp.decimal=true sat.drat.file=x solver.smtlib2_log=x write-cnf=x out=x \
        no-produce-models model-cores=simple force-logic=ALL smt.threads=2 check-proofs-complete \
        future-dump-lemmas future-option=/tmp/x future-option=x.txt lang=smt2";
    for (name, value) in each(list) {
        assert!(!is_safe(name, value) && !changes_meaning(name, value), "{name}");
    }
}

#[test]
fn options_that_only_steer_the_search_are_safe() {
    let list = "solve-bv-as-int=sum solve-int-as-bv=0 no-global-negate produce-models=true model=true \
        finite-model-find sygus-inst check-models smt.arith.solver=2 rewriter.hi_div0=true encoding=unicode \
        nl-ext=full random-freq=0.5 uf-ho ho-elim pp-variable-subst mbqi future-heuristic=eager";
    for (name, value) in each(list) {
        assert!(is_safe(name, value) && !changes_meaning(name, value), "{name}");
    }
}

#[test]
fn a_seed_passes_on_what_is_safe_and_accepted() {
    let seed = "; COMMAND-LINE: -iq --no-such-flag --decision internal --dump-models -o inst\r\n\
        ;COMMAND-LINE: --global-negate smt.relevancy=0 smt.no_such=1 trace=true\n\
        (assert true) ; EXPECT: sat";
    assert_eq!(solver("cvc5").seed_arguments(seed), [words("--incremental --decision=internal"), vec![]]);
    assert_eq!(solver("z3").seed_arguments(seed), [vec![], words("smt.relevancy=0")]);
    assert_eq!(solver("true").seed_arguments(seed), [words(""), words("")]);
}

#[test]
fn the_users_arguments_count_towards_the_meaning() {
    assert!(solver("cvc5 --solve-int-as-bv 4").changes_meaning(&[]));
    assert!(solver("z3 rewriter.hi_div0=false").changes_meaning(&[]));
    assert!(solver("cvc5").changes_meaning(&words("--global-negate")));
    assert!(!solver("cvc5 --tlimit=900 -q").changes_meaning(&words("--strings-exp")));
}

#[test]
fn each_solver_lists_its_options_with_safe_values_only() {
    let expected = [
        ("z3@4.8.7", "smt.string_solver", "z3str3", "smt.array.extensional"),
        ("z3@latest", "smt.arith.solver", "2", "trace"),
        ("cvc4", "decision", "justification", "global-negate"),
        ("cvc5", "decision", "justification", "nl-cov-force"),
        ("cvc5@latest", "simplification", "none", "solve-real-as-int"),
        ("bitwuzla@latest", "bv-solver", "prop", "verbosity"),
    ];
    for (spec, name, value, unsafe_name) in expected {
        let solver = crate::support::solver(spec);
        let values = |name: &str| &solver.options().iter().find(|option| option.name == name).unwrap().values;
        assert!(values(name).iter().any(|known| known == value), "{spec}");
        assert!(!values(unsafe_name).iter().any(|known| known != "false"), "{spec}");
        assert!(!values(name).iter().any(|known| ["0", "empty"].contains(&known.as_str())), "{spec}");
    }
}
