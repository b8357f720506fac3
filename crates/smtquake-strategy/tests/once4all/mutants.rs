use std::collections::BTreeSet;

use smtquake_lang::eval::{Truth, satisfies};
use smtquake_lang::logic::Features;
use smtquake_lang::read::{Escapes, read_model, read_script};
use smtquake_lang::theory::{self, Theory};
use smtquake_strategy::{Expect, Focus, Settings};

use crate::support::{grammar, mutants, text};

const QUANTIFIED: &str = "(set-logic UFLIA)(declare-const n Int)(declare-fun p (Int) Bool)
    (assert (=> (> n 7) (forall ((k Int)) (! (or (p k) (< k n) (> n 7)) :pattern ((p k))))))";
const PLAIN: &str = "(set-logic QF_LIA)(declare-const n Int)(assert (or (> n 7) (< n 2)))";

fn of_grammar(rules: &str) -> Settings {
    Settings {
        grammars: vec![grammar(rules)],
        ..Settings::default()
    }
}

#[test]
fn the_skeleton_stays_and_its_variables_are_swapped_in_where_they_are_bound() {
    let settings = of_grammar("(rule <A> Bool (= (abs <N>) 5)) (rule <N> Int :variable)");
    let texts: Vec<String> = mutants(QUANTIFIED, &settings, 60)
        .unwrap()
        .iter()
        .map(|case| text(&case.script))
        .collect();
    for text in &texts {
        read_script(text).unwrap_or_else(|error| panic!("{error} in\n{text}"));
        assert!(
            [
                "(=> ",
                "(forall ((k Int)) ",
                "(or ",
                ":pattern (",
                "(p k)",
                "(abs "
            ]
            .iter()
            .all(|part| text.contains(part)),
            "{text}"
        );
    }
    assert!(
        ["(abs k)", "(abs n)", "(abs v"]
            .iter()
            .all(|part| texts.concat().contains(part))
    );
}

#[test]
fn mutants_are_mutated_again_ten_times() {
    let settings = of_grammar("(rule <A> Bool (xor (< <N> 0) (< <N> 1))) (rule <N> Int :literal)");
    let cases = mutants(PLAIN, &settings, 20).unwrap();
    let counts: Vec<usize> = cases
        .iter()
        .map(|case| text(&case.script).matches("(xor ").count())
        .collect();
    assert!(counts[9] >= 6 && counts[10] <= 2, "{counts:?}");
}

#[test]
fn with_no_solver_cases_are_standard_fit_their_logic_and_have_true_witnesses() {
    let (mut theories, mut witnesses) = (BTreeSet::new(), 0);
    for case in [PLAIN, QUANTIFIED]
        .iter()
        .flat_map(|seed| mutants(seed, &Settings::default(), 250).unwrap())
    {
        let text = text(&case.script);
        let script = read_script(&text).unwrap_or_else(|error| panic!("{error} in\n{text}"));
        let features = Features::of_script(&script);
        assert!(
            features.ops.iter().all(|op| op.standard) && features.fits(script.logic().unwrap()),
            "{text}"
        );
        theories.extend(features.theories);
        if let Some(witness) = case.witness(0) {
            let read = read_model(&witness, &script, &script.query(0), Escapes::Standard).unwrap();
            assert_eq!(
                satisfies(&script, &script.query(0), &read.terms, &read.model),
                Truth::True,
                "{text}{witness}"
            );
            witnesses += 1;
        }
    }
    assert!(
        witnesses > 150 && theories.len() >= 8 && !theories.contains(&Theory::Sets),
        "{witnesses} {theories:?}"
    );
    assert!(
        mutants(
            "(declare-const b (Bag Int))(assert (= b b))",
            &Settings::default(),
            1
        )
        .is_err()
    );
}

#[test]
fn every_case_has_what_the_focus_asks_for() {
    let theories = Theory::ALL.map(|(theory, _)| Focus {
        theories: vec![theory],
        operators: Vec::new(),
    });
    let operators = ["str.rev", "bag.card", "bvsmod"].map(|name| Focus {
        theories: Vec::new(),
        operators: theory::named(name).to_vec(),
    });
    for focus in theories.into_iter().chain(operators) {
        let settings = Settings {
            focus,
            ..Settings::default()
        };
        for case in mutants(PLAIN, &settings, 12).unwrap() {
            let text = text(&case.script);
            let features = Features::of_script(
                &read_script(&text).unwrap_or_else(|error| panic!("{error} in\n{text}")),
            );
            assert!(
                settings.focus.has_theory_of(&features)
                    && settings.focus.has_operator_of(&features),
                "{text}"
            );
        }
    }
}

#[test]
fn a_grammar_s_declarations_keep_clear_of_the_seed_s() {
    let seed = "(declare-datatype E ((e)))(declare-const x E)(declare-fun f (Int) Int)(assert (or (= x e) (> (f 1) 0)))";
    let settings = of_grammar(
        "(declare-datatype D ((c) (d))) (declare-fun f (D) Bool) (rule <A> Bool (f <D>)) (rule <D> D :variable c)",
    );
    for case in mutants(seed, &settings, 30).unwrap() {
        let text = text(&case.script);
        read_script(&text).unwrap_or_else(|error| panic!("{error} in\n{text}"));
        assert!(
            text.contains("(D) Bool)") && text.matches("(declare-fun f ").count() == 1,
            "{text}"
        );
    }
}

#[test]
fn nothing_is_expected_of_a_foreign_case() {
    let settings = of_grammar(
        "(foreign-sort G) (rule <A> Bool (= <G> <G>) (odd 1) :foreign) (rule <G> G :variable)",
    );
    for case in mutants(PLAIN, &settings, 30).unwrap() {
        assert!(matches!(case.expect[..], [Expect::Nothing]) && case.script.logic() == Some("ALL"));
    }
}
