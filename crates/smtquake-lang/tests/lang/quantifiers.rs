//! The decision of arithmetic under quantifiers, and what is built on it.

use smtquake_lang::eval::{DEFAULT_BUDGET, Solution, Truth, satisfies};
use smtquake_lang::read::{Escapes, read_model, read_script};
use smtquake_lang::search::{Search, Searched};
use smtquake_lang::{Evaluator, Model, Rng};

use crate::support::quantified::{Kind, formula, truth};

#[test]
fn a_decision_is_what_listing_every_instance_gives() {
    for (kind, count) in [(Kind::Bounded, 1000), (Kind::Differences, 100)] {
        let (mut rng, mut truths) = (Rng::new(1), [0; 2]);
        for _ in 0..count {
            let (quantified, listed) = formula(kind, &mut rng);
            let expected = truth(&listed, DEFAULT_BUDGET).unwrap();
            assert_eq!(
                truth(&quantified, DEFAULT_BUDGET),
                Some(expected),
                "{quantified}"
            );
            // With few steps, elimination gives way to covering, or to no answer.
            assert_ne!(truth(&quantified, 3_000), Some(!expected), "{quantified}");
            truths[usize::from(expected)] += 1;
        }
        assert!(truths.iter().all(|&it| it > count / 4), "{truths:?}");
    }
}

#[test]
fn the_values_of_a_solution_satisfy_the_formula() {
    let (mut rng, mut solved, model) = (Rng::new(2), 0, Model::default());
    for kind in [Kind::Integers, Kind::Reals, Kind::Mixed, Kind::Polynomial].repeat(150) {
        let text = formula(kind, &mut rng).0;
        let script = read_script(&format!("(assert {text})")).unwrap();
        let args = &script.terms.node(script.query(0).assertions[0]).args;
        let (mut evaluator, wanted) = (
            Evaluator::new(&script.terms, &model).with_budget(200_000),
            rng.chance(0.5),
        );
        if let Ok(Solution::Some {
            values,
            is_exact: true,
        }) = evaluator.solve(&script.terms.variables(&args[..1]), &[(args[1], wanted)])
        {
            let value = evaluator.value_with(
                values
                    .into_iter()
                    .map(|(variable, value)| (variable, Ok(value))),
                args[1],
            );
            assert_ne!(value, Ok((!wanted).into()), "{text}");
            solved += usize::from(value.is_ok());
        }
    }
    assert!(solved > 300, "{solved}");
}

#[test]
fn formulas_whose_truth_is_known() {
    for (text, expected) in [
        (
            "(forall ((x Int)) (exists ((y Int)) (or (= x (* 2 y)) (= x (+ (* 2 y) 1)))))",
            Some(true),
        ),
        (
            "(exists ((x Int) (y Int)) (= (+ (* 6 x) (* 4 y)) 1))",
            Some(false),
        ),
        (
            "(forall ((x Int)) (=> (> x 7) (exists ((a Int) (b Int)) (and (>= a 0) (>= b 0) (= x (+ (* 3 a) (* 5 b)))))))",
            Some(true),
        ),
        (
            "(forall ((x Int)) (=> (> x 6) (exists ((a Int) (b Int)) (and (>= a 0) (>= b 0) (= x (+ (* 3 a) (* 5 b)))))))",
            Some(false),
        ),
        (
            "(forall ((x Real) (y Real)) (=> (< x y) (exists ((z Real)) (< x z y))))",
            Some(true),
        ),
        (
            "(forall ((x Int)) (distinct (mod (* 2 x) 4294967296) 7))",
            Some(true),
        ),
        ("(exists ((x Real)) (= (* x x) 2.0))", Some(true)),
        ("(exists ((x Int)) (= (* x x) 2))", Some(false)),
        (
            "(forall ((x Real)) (> (+ (* x x x x) (* (- 2.0) x x) 1.0) 0.0))",
            Some(false),
        ),
        (
            "(forall ((x Real)) (>= (+ (* x x x x) (* (- 2.0) x x) 1.0) 0.0))",
            Some(true),
        ),
        ("(forall ((x Int)) (>= (div x 0) 0))", None),
        ("(exists ((x Int)) (= (div x 0) 3))", None),
        (
            "(forall ((s String) (t String)) (= (str.++ s t) (str.++ s t \"\")))",
            None,
        ),
    ] {
        assert_eq!(truth(text, DEFAULT_BUDGET), expected, "{text}");
    }
}

fn verdict(script: &str, model: &str) -> Option<bool> {
    let script = read_script(script).unwrap();
    let read = read_model(model, &script, &script.query(0), Escapes::Standard).unwrap();
    match satisfies(&script, &script.query(0), &read.terms, &read.model) {
        Truth::True => Some(true),
        Truth::False(_) => Some(false),
        Truth::Unknown(_) => None,
    }
}

#[test]
fn an_unspecified_value_counts_only_where_it_can_change_the_result() {
    let junk = "((_ fp.to_ubv 32) RTZ (_ NaN 8 24))";
    for (formula, expected) in [
        ("(>= (abs (div 1 0)) 0)".to_owned(), Some(true)),
        ("(= (* 0 (mod 1 0)) 1)".into(), Some(false)),
        ("(> (abs (div 1 0)) 0)".into(), None),
        (
            "(fp.isZero (fp.min (_ +zero 8 24) (_ -zero 8 24)))".into(),
            Some(true),
        ),
        (
            "(fp.isPositive (fp.min (_ +zero 8 24) (_ -zero 8 24)))".into(),
            None,
        ),
        (
            format!("(bvult (bvand {junk} #x00000011) #x00000012)"),
            Some(true),
        ),
        (
            format!("(bvult (bvand {junk} #x00000011) #x00000011)"),
            None,
        ),
        ("(>= (abs (^ 0 0)) 0)".into(), None),
    ] {
        assert_eq!(
            verdict(&format!("(assert {formula})"), "()"),
            expected,
            "{formula}"
        );
    }
}

#[test]
fn a_suggested_instance_decides_only_by_its_value() {
    let script = "(assert (forall ((b (_ BitVec 32))) (distinct (bvmul b #x00000007) #x12345678)))";
    let with = |value: &str| verdict(script, &format!("()\n(define-instance (b {value}))"));
    let root = format!("#x{:08x}", 0x1234_5678_u32.wrapping_mul(0xb6db_6db7));
    assert_eq!(
        [with(&root), with("#x00000001"), with("5")],
        [Some(false), None, None]
    );
    let of_members = "(declare-sort U 0)(declare-const a U)(assert (forall ((u U)) (= u a)))";
    assert_eq!(
        verdict(
            of_members,
            "((define-fun a () U U!val!0))\n(define-instance (u U!val!1))"
        ),
        None
    );
}

#[test]
fn the_search_finds_what_an_equation_or_an_interval_states() {
    for assertions in [
        "(declare-const r Real)(assert (< 1.5 r 1.5000001))(assert (fp.isNormal ((_ to_fp 8 24) RTZ r)))",
        "(declare-const s String)(declare-const t String)(assert (= t (str.++ s \"xyz\")))(assert (= s (str.from_int 4711)))",
        "(declare-const a (Array Int Int))(declare-const i Int)(assert (= (select a i) (* 1000 i)))(assert (= (* 3 i) 2997))",
        "(declare-const b (_ BitVec 32))(assert (bvult #x12345678 b))(assert (bvult b #x1234567a))",
    ] {
        let script = read_script(assertions).unwrap();
        let (query, mut steps) = (script.query(0), DEFAULT_BUDGET);

        let Searched::Found(model) =
            Search::new(&script.terms, &query.assertions, &mut steps).afresh(64)
        else {
            panic!("{assertions}");
        };
        assert_eq!(
            satisfies(&script, &query, &script.terms, &model),
            Truth::True
        );
    }
}
