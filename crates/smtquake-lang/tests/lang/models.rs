//! Models, as each solver prints them.

use std::time::Duration;

use smtquake_lang::Unknown;
use smtquake_lang::eval::{Truth, satisfies};
use smtquake_lang::logic::Features;
use smtquake_lang::print::print_script;
use smtquake_lang::read::{Escapes, read_model};
use smtquake_solver::{Answer, Plan};

use crate::support::peer::{NEWEST_BITWUZLA, NEWEST_CVC5, NEWEST_Z3, OLDER, Peer, all_needs};
use crate::text::{assert_true, assert_unknown, judge, read};

const SATISFIABLE: [&str; 9] = [
    "(declare-const n Int)(declare-const r Real)(assert (< (- 3) n (- 1)))(assert (= (* 3.0 r) (- 1.0)))",
    "(declare-const a (Array (_ BitVec 4) (_ BitVec 3)))(declare-fun f ((_ BitVec 3) Bool) (_ BitVec 4))
     (assert (distinct (select a (f #b000 true)) (select a (f #b000 false)) (select a #x0)))",
    "(declare-sort U 0)(declare-const u U)(declare-fun f (U) U)(assert (distinct u (f u) (f (f u))))",
    "(declare-const a (Array Int (Array Int Int)))(declare-const b (Array Int (Array Int Int)))
     (assert (distinct a b))(assert (< (select (select a 1) 2) (select (select b 2) 1) 0))",
    r#"(declare-const s String)(assert (= (str.len s) 3))(assert (str.prefixof "a""" s))"#,
    "(declare-datatypes ((L 1)) ((par (T) ((nil) (cons (hd T) (tl (L T)))))))(declare-const l (L Int))
     (assert ((_ is cons) l))(assert (< (hd l) 0))",
    "(declare-const f Float32)(declare-const m RoundingMode)(assert (fp.isSubnormal f))(assert (distinct m RNE))",
    "(declare-const s (Seq Int))(assert (= (seq.len s) 2))(assert (seq.contains s (seq.unit (- 4))))",
    "(declare-const s (Set Int))(assert (set.member 1 s))(assert (not (set.member 2 s)))",
];

#[test]
fn real_solvers_models_are_true() {
    for peer in [NEWEST_Z3, NEWEST_CVC5, NEWEST_BITWUZLA]
        .into_iter()
        .chain(OLDER)
        .map(Peer::open)
    {
        let mut judged = 0;
        for text in SATISFIABLE {
            let script = read(&format!(
                "(set-option :produce-models true)(set-logic ALL){text}(check-sat)(get-model)"
            ));
            if peer.dialect.lacks(&Features::of_script(&script)).is_some() {
                continue;
            }
            let printed = print_script(&script, &peer.dialect);
            let reply = peer.ask(
                &all_needs(),
                &printed,
                Plan {
                    checks: 1,
                    models: true,
                },
                Duration::from_secs(20),
            );
            let first = reply.checks.first();
            let Some(check) = first.filter(|check| check.answer == Answer::Sat) else {
                continue;
            };
            let (model, query) = (check.model.as_deref().unwrap(), script.query(0));
            let read = read_model(model, &script, &query, peer.escapes()).unwrap();
            assert_eq!(
                satisfies(&script, &query, &read.terms, &read.model),
                Truth::True,
                "{}: {model}",
                peer.name
            );
            judged += 1;
        }
        assert!(judged >= 2, "{}", peer.name);
    }
}

#[test]
fn the_frame_around_a_model_is_optional() {
    let entry = "(define-fun |x\nunsat| () Int 2)";
    for model in [
        format!("sat\n(model {entry})"),
        format!("({entry})"),
        entry.into(),
    ] {
        assert_eq!(
            judge(
                "(declare-const |x\nunsat| Int)(assert true)(assert (> |x\nunsat| 2))",
                &model
            ),
            Truth::False(1)
        );
    }
}

#[test]
fn z3_arrays_and_completions_are_read() {
    assert_true(
        "(declare-const a (Array Int Int))(declare-const b (Array Int Int))(declare-fun f (Int) Int)",
        "(define-fun a () (Array Int Int) (_ as-array k!0))
         (define-fun b () (Array Int Int) (lambda ((x!1 Int)) (ite (= x!1 1) 5 7)))
         (define-fun f () (Array Int Int) ((as const (Array Int Int)) 8))
         (define-fun k!0 ((x!0 Int)) Int (ite (= x!0 1) 5 7))
         (define-fun div0 ((x!0 Int) (x!1 Int)) Int (ite (= x!0 3) 9 0))
         (define-fun /0 ((x!0 Real) (x!1 Real)) Real 0.5)",
        "(= a b)\n(= (select a 2) 7)\n(= (f 1) 8)\n(= (div 3 0) 9)\n(= (/ 1.0 0.0) 0.5)",
    );
}

#[test]
fn algebraic_numbers_are_exact() {
    assert_true(
        "(declare-const a Real)(declare-const b Real)",
        "(define-fun a () Real (root-obj (+ (^ x 2) (- 5)) 1))
         (define-fun b () Real (_ real_algebraic_number <1*x^2 + (-5), (2, 9/4)>))",
        "(= (* a a) 5.0)\n(= (+ a b) 0.0)\n(< 2.2360679774997896 b 2.2360679774997897)\n(not (is_int a))",
    );
}

#[test]
fn a_stated_universe_bounds_quantifiers() {
    let script = "(declare-sort U 0)(declare-const u U)(assert (forall ((v U)) (= u v)))";
    assert_eq!(
        judge(
            script,
            "(\n; cardinality of U is 1\n(define-fun u () U (as @U_0 U)))"
        ),
        Truth::True
    );
    assert_eq!(
        judge(
            script,
            "(\n; cardinality of U is 2\n(define-fun u () U @uc_U_1))"
        ),
        Truth::False(0)
    );
    assert!(matches!(
        judge(script, "((define-fun u () U U!val!0))"),
        Truth::Unknown(_)
    ));
}

#[test]
fn old_z3_escapes_are_read_on_request() {
    let script = read("(declare-const s String)(assert (= (str.len s) 2))");
    let query = script.query(0);
    for (escapes, expected) in [
        (Escapes::Legacy, Truth::True),
        (Escapes::Standard, Truth::False(0)),
    ] {
        let read = read_model(
            r#"(define-fun s () String "\x00\n")"#,
            &script,
            &query,
            escapes,
        )
        .unwrap();
        assert_eq!(
            satisfies(&script, &query, &read.terms, &read.model),
            expected
        );
    }
}

#[test]
fn a_value_of_the_wrong_sort_is_told_from_one_that_we_cannot_read() {
    let script = read("(declare-const n Int)");
    let read = |value| {
        read_model(
            &format!("(define-fun n () Int {value})"),
            &script,
            &script.query(0),
            Escapes::Standard,
        )
    };
    assert!(read("(/ 1.0 2.0)").unwrap().ill_sorted.is_some());
    let unread = read("(witness ((x Int)) true)").unwrap();
    assert!(unread.ill_sorted.is_none() && unread.skipped.is_some());
    assert!(read("2.0").unwrap().skipped.is_none());
}

#[test]
fn replies_to_get_value_fill_in_only_what_is_unspecified() {
    let declarations = "(declare-const n Int)(declare-datatype A ((a) (b (of-b Int))))(declare-datatype C ((c) (d (of-d Int))))";
    let model = "sat ((define-fun n () Int 0)) (((mod (div 3 n) n) 1) ((div 3 n) 8) ((div 4 2) 9) ((of-b a) 5))";
    assert_true(
        declarations,
        model,
        "(= (div 3 0) 8)\n(= (mod 8 0) 1)\n(= (div 4 2) 2)\n(= (of-b a) 5)",
    );
    assert_unknown(
        declarations,
        model,
        "(= (div 4 0) 8)\n(= (of-d c) 5)",
        |reason| matches!(reason, Unknown::Unspecified(_)),
    );
}

#[test]
fn a_constructor_with_no_ascription_takes_the_sort_of_its_place() {
    assert_true(
        "(declare-datatypes ((L 1)) ((par (T) ((nil) (cons (hd T) (tl (L T)))))))
         (declare-const l (L (L Int)))(declare-fun f ((L Int)) (L Bool))(declare-const a (Array Int (L Int)))",
        "(define-fun l () (L (L Int)) (cons nil (cons (cons 1 nil) nil)))
         (define-fun f ((x!0 (L Int))) (L Bool) (ite (= x!0 nil) (cons true nil) nil))
         (define-fun a () (Array Int (L Int)) (store ((as const (Array Int (L Int))) nil) 1 (cons 2 nil)))",
        "(= (hd (hd (tl l))) 1)\n(hd (f (hd l)))\n(= (select a 0) (hd l))",
    );
}
