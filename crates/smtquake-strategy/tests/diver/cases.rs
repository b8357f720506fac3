use std::collections::BTreeSet;

use smtquake_lang::logic::Features;
use smtquake_lang::theory::{self, Theory};
use smtquake_lang::{Command, Dialect};
use smtquake_strategy::diver::Method;
use smtquake_strategy::{Case, Context, Expect, Focus};

use crate::support::{Given, SEEDS, assert_proved_from_text, cases, seed, text, with_context};

const PAPER: Method = Method {
    weighted: true,
    aimed: false,
};

fn shipped(seed_text: &str, count: usize, rng_seed: u64, focus: Focus) -> Vec<Case> {
    with_context(rng_seed, focus, |context| {
        cases(Method::default(), &seed(seed_text), count, context)
    })
}

#[test]
fn every_case_of_every_seed_is_proved_from_its_text() {
    for (number, seed_text) in SEEDS.iter().enumerate() {
        let all = shipped(seed_text, 1000, number as u64, Focus::default());
        all.iter().for_each(assert_proved_from_text);
        let unsat = all
            .iter()
            .filter(|case| matches!(case.expect[0], Expect::Unsat))
            .count();
        assert!(
            (20..500).contains(&unsat),
            "{unsat} unsat cases of {seed_text}"
        );
        assert!(
            all.iter().map(text).collect::<BTreeSet<_>>().len() > 950,
            "{seed_text}"
        );
    }
}

#[test]
fn a_chosen_theory_is_in_every_case_and_each_is_proved_from_its_text() {
    for (theory, name) in Theory::ALL {
        let all = shipped(
            SEEDS[0],
            400,
            1,
            Focus {
                theories: vec![theory],
                ..Focus::default()
            },
        );
        assert_eq!(all.len(), 400, "{name}");
        assert!(
            all.iter().all(|case| theory == Theory::Core || Features::of_script(&case.script).has(theory)),
            "{name}"
        );
        all.iter().for_each(assert_proved_from_text);
    }
}

#[test]
fn every_generated_operator_can_be_chosen() {
    let mut missing = Vec::new();
    for op in theory::all().iter().filter(|op| op.generated) {
        let all = shipped(
            SEEDS[0],
            10,
            2,
            Focus {
                operators: vec![op],
                ..Focus::default()
            },
        );
        all.iter().for_each(assert_proved_from_text);
        assert!(
            all.iter()
                .all(|case| Features::of_script(&case.script).ops.contains(&op)),
            "{op:?}"
        );
        missing.extend((all.len() < 10).then_some(op));
    }
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn the_same_random_seed_makes_the_same_cases() {
    let texts = |rng_seed| {
        shipped(SEEDS[5], 200, rng_seed, Focus::default())
            .iter()
            .map(text)
            .collect::<Vec<_>>()
    };
    assert_eq!(texts(7), texts(7));
    assert_ne!(texts(7), texts(8));
}

const NEEDLE: &str =
    "(declare-const x Int)(declare-const y Int)(assert (= (* x y) 9991))(assert (< 1 x y))";

fn under(model: &'static str, method: Method) -> Vec<Case> {
    with_context(3, Focus::default(), |context| {
        let context = &mut Context {
            rng: context.rng,
            solvers: &Given(model),
            ..*context
        };
        cases(method, &seed(NEEDLE), 400, context)
    })
}

#[test]
fn a_solvers_model_keeps_the_seeds_assertions_and_a_wrong_one_is_not_believed() {
    let keeps = |case: &&Case| text(case).contains("(assert (= (* x y) 9991))");
    let right = under(
        "((define-fun x () Int 97) (define-fun y () Int 103))",
        PAPER,
    );
    assert!(right.iter().filter(keeps).count() > 100);
    let wrong = under(
        "((define-fun x () Int 97) (define-fun y () Int 104))",
        PAPER,
    );
    let under_wrong: Vec<&Case> = wrong
        .iter()
        .filter(|case| case.witness(0).unwrap().contains("y () Int 104"))
        .collect();
    assert!(under_wrong.len() > 100 && !under_wrong.iter().any(keeps));
    right.iter().chain(&wrong).for_each(assert_proved_from_text);
}

#[test]
fn complicate_declares_a_variable_and_mutants_are_mutated_again() {
    let all = under(
        "((define-fun x () Int 97) (define-fun y () Int 103))",
        PAPER,
    );
    let declaring = |name: &str| {
        all.iter()
            .filter(|case| text(case).contains(&format!(" {name} ")))
            .count()
    };
    // One step brings in one variable, so a second shows a second generation.
    assert!(declaring("n0") > 50 && declaring("n1") > 10);
}

#[test]
fn a_mutant_that_went_badly_is_not_mutated_again() {
    with_context(4, Focus::default(), |context| {
        let mut generator = PAPER.start(&seed(NEEDLE), context).unwrap();
        for _ in 0..300 {
            let text = text(&generator.next(context).unwrap());
            assert!(!text.contains(" n1 "), "{text}");
            generator.observe(false);
        }
    });
}

#[test]
fn a_case_keeps_its_seeds_logic_only_where_it_fits() {
    let all = shipped(SEEDS[0], 1000, 5, Focus::default());
    let fits = |case: &Case| Features::of_script(&case.script).fits(case.script.logic().unwrap());
    assert!(all.iter().all(fits));
    assert!(
        all.iter()
            .filter(|case| case.script.logic() == Some("QF_LIA"))
            .count()
            > 100
    );
    assert!(
        all.iter()
            .all(|case| matches!(case.script.commands.last(), Some(Command::Check)))
    );
}

#[test]
fn a_seed_with_a_recursion_that_may_not_end_is_refused() {
    let seed =
        seed("(define-fun-rec f ((n Int)) Int (+ 1 (f n)))(declare-const x Int)(assert (> x 0))");
    let refusal = with_context(0, Focus::default(), |context| {
        Method::default().start(&seed, context).err()
    });
    assert!(refusal.unwrap().contains("not shown to terminate"));
}

#[test]
fn nothing_that_the_dialect_refuses_is_generated() {
    let refused = [
        "str.replace",
        "Seq",
        "FloatingPoint",
        "Float32",
        "bvxor",
        "(+ ",
    ];
    let dialect = Dialect::probing(
        Box::new(move |script| Some(!refused.iter().any(|word| script.contains(word)))),
        false,
    );
    let all = with_context(6, Focus::default(), |context| {
        let context = &mut Context {
            rng: context.rng,
            dialect: &dialect,
            ..*context
        };
        cases(Method::default(), &seed(SEEDS[2]), 1000, context)
    });
    assert_eq!(all.len(), 1000);
    for case in &all {
        assert_eq!(
            dialect.lacks(&Features::of_script(&case.script)),
            None,
            "{}",
            text(case)
        );
    }
}
