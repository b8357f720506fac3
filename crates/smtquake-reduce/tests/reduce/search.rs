//! What every reduction promises: small results, few and valid candidates, and no limit on depth.

use std::collections::HashSet;

use smtquake_reduce::{Document, Layout, Settings, Strategy};

use crate::support::shrink;

fn haystack(assertions: usize) -> String {
    let assertion = |n| {
        let operator = if n == assertions / 3 { "mod" } else { "*" };
        format!(
            "(declare-fun v_{n} () Int)\n(assert (or (< v_{n} 7) (= (+ 1 ({operator} v_{n} (- v_{n} 3))) 12)))\n"
        )
    };
    format!(
        "; a comment\n(set-logic ALL)\n{}(check-sat)\n",
        (0..assertions).map(assertion).collect::<String>()
    )
}

fn has_needle(text: &str) -> bool {
    text.contains("(mod ") && text.contains("(check-sat)")
}

#[test]
fn every_strategy_and_job_count_finds_the_needle_and_checks_nothing_twice() {
    for strategy in [Strategy::Ddmin, Strategy::Hierarchical, Strategy::Hybrid] {
        for jobs in [1, 4] {
            let (result, asked) = shrink(
                &haystack(50),
                &Settings {
                    strategy,
                    jobs,
                    ..Settings::default()
                },
                has_needle,
            );
            assert_eq!(
                result, "(assert (= (mod 0 0) 0))\n(check-sat)\n",
                "{strategy:?} with {jobs} jobs"
            );
            assert_eq!(asked.iter().collect::<HashSet<_>>().len(), asked.len());
        }
    }
}

#[test]
fn checks_grow_with_the_logarithm_of_the_commands() {
    let checks = |assertions| {
        shrink(&haystack(assertions), &Settings::default(), has_needle)
            .1
            .len()
    };
    assert!(checks(4096) <= checks(16) + 2 * 8);
}

#[test]
fn no_candidate_loses_a_declaration_or_breaks_a_sort() {
    let text = "(declare-const s String) (declare-const n Int) (assert (let ((k (+ n 1))) (= (str.len s) k)))";
    let (_, asked) = shrink(text, &Settings::default(), |_| false);
    assert!(asked.len() > 5);
    for candidate in asked {
        assert!(
            !candidate.contains("(str.len s)") || candidate.contains("s String"),
            "{candidate}"
        );
        assert!(
            !candidate.contains(" k)") || candidate.contains("((k "),
            "{candidate}"
        );
        assert!(
            !candidate.contains("(= s k)") && !candidate.contains("(assert (str.len"),
            "{candidate}"
        );
    }
}

#[test]
fn a_declaration_that_matters_though_unused_is_kept() {
    let text = "(declare-const r Real) (declare-const n Int) (assert (< r 2.0)) (assert (< n 2)) (check-sat)";
    let (result, _) = shrink(text, &Settings::default(), |text| {
        text.contains("Real") && text.contains("check")
    });
    assert_eq!(result, "(declare-const x Real)\n(check-sat)\n");
}

#[test]
fn a_term_nested_100000_deep_reduces() {
    let depth = 100_000;
    let text = format!(
        "(declare-const n Int) (assert (< 0 {}(mod n 7){})) (check-sat)",
        "(+ n ".repeat(depth),
        ")".repeat(depth)
    );
    let (result, asked) = shrink(&text, &Settings::default(), has_needle);
    assert_eq!(result, "(assert (< 0 (mod 0 0)))\n(check-sat)\n");
    assert!(asked.len() < 100, "{}", asked.len());
}

#[test]
fn a_case_that_needs_its_depth_is_not_tried_at_every_level() {
    let text = format!("(assert {}true{})", "(not ".repeat(3000), ")".repeat(3000));
    let (result, asked) = shrink(&text, &Settings::default(), |text| {
        text.matches("(not").count() >= 1000
    });
    assert_eq!(result.matches("(not").count(), 1000);
    assert!(asked.len() < 500, "{}", asked.len());
}

#[test]
fn unknown_dialects_and_comments_reduce() {
    let text = "; keep\n; drop\n(advice (when (a b) (c \"d\" (needle 4))) :weight 3) stray ()";
    let (result, _) = shrink(text, &Settings::default(), |text| {
        text.contains("needle") && text.contains("; keep")
    });
    assert_eq!(result, "; keep\n(needle)\n");
}

#[test]
fn malformed_commands_are_survived() {
    let text = "(declare-fun) (define-fun f (x) Int) (assert (let (x) ())) (assert (forall ((1 2)) (! ))) (assert (match))
        (declare-datatypes () (())) (declare-datatypes ((A)) (())) (define-funs-rec ((() () ())) (1)) (define-sort S () ())
        (assert ((_ extract 0 9) ((_ zero_extend 4294967295) #b))) (assert ((as) (_ bv1 0) \"é\" || (! x :named ()) (xor) (=>)))
        (declare-const x (_ BitVec 18446744073709551615)) (assert (= x ((_ zero_extend 9) x)))";
    for strategy in [Strategy::Ddmin, Strategy::Hybrid] {
        assert_eq!(
            shrink(
                text,
                &Settings {
                    strategy,
                    ..Settings::default()
                },
                |_| false
            )
            .0,
            text
        );
    }
}

#[test]
fn two_spellings_of_one_cause_give_one_result() {
    let both_matter = |text: &str| {
        text.contains("(bvmul")
            && text.matches("BitVec 8").count() == 2
            && text.contains("(bvnot")
            && !text.contains('#')
    };
    let [first, second] = [
        "(declare-fun k () (_ BitVec 8)) (declare-fun j () (_ BitVec 8)) (assert (= j (bvmul k (bvnot j))))",
        "(declare-const |m m| (_ BitVec 8)) (declare-const o (_ BitVec 8)) (assert (= (bvmul (bvnot o) |m m|) o))",
    ]
    .map(|text| shrink(text, &Settings::default(), both_matter).0);
    assert_eq!(first, second);
}

#[test]
fn layouts_change_only_the_spacing() {
    let text = format!(
        "(assert (and {}))",
        "(distinct (f aaaaaaaa bbbbbbbb) (g cccccccc \"d  d\")) ".repeat(4)
    );
    let flat = Document::read(&text).unwrap().text().to_owned();
    for layout in [Layout::Wrapped, Layout::Indented] {
        let is_the_same = |text: &str| Document::read(text).unwrap().text() == flat;
        let (result, _) = shrink(
            &text,
            &Settings {
                layout,
                ..Settings::default()
            },
            is_the_same,
        );
        assert!(
            result.lines().count() > 2 && result.lines().all(|line| line.len() <= 84),
            "{result}"
        );
    }
}
