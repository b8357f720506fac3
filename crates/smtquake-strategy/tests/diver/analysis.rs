use smtquake_lang::print::print_term;
use smtquake_lang::read::read_script;
use smtquake_lang::{Evaluator, RBig, Rng, Terms, Value, sample};
use smtquake_strategy::diver::{Analysis, Constraint, Interval};

use crate::support::{SEEDS, model_of, seed};

fn analysed(script: &str, model: &str) -> (Terms, Analysis) {
    let script = read_script(script).unwrap();
    let read = model_of(&script, model);
    let analysis = Analysis::new(&read.terms, &read.model, &script.query(0).assertions);
    (read.terms, analysis)
}

fn between(low: Option<i32>, high: Option<i32>) -> Constraint {
    Constraint::Between(Interval {
        low: low.map(RBig::from),
        high: high.map(RBig::from),
    })
}

/// The constraints of each occurrence of a term, from the top down.
fn constraints_of(term: &str, script: &str, model: &str) -> Vec<Constraint> {
    let (terms, analysis) = analysed(script, model);
    let sites = analysis
        .sites()
        .iter()
        .filter(|site| print_term(&terms, site.term) == term);
    sites.map(|site| site.constraint.clone()).collect()
}

const EXAMPLE: &str =
    "(declare-const x Real)(declare-const y Real)(assert (and (<= 0.0 y) (= x (+ 2.0 y))))";
const EXAMPLE_MODEL: &str = "((define-fun x () Real 3.0) (define-fun y () Real 1.0))";

/// Section II-B. The sites come in the order of the paper's labels.
#[test]
fn the_papers_example_has_the_papers_constraints_and_probabilities() {
    let (_, analysis) = analysed(EXAMPLE, EXAMPLE_MODEL);
    let (truth, point) = (Constraint::Exactly(true.into()), |number| {
        between(Some(number), Some(number))
    });
    let (at_most_one, not_negative) = (between(None, Some(1)), between(Some(0), None));
    let expected = [
        truth.clone(),
        truth.clone(),
        truth,
        at_most_one,
        not_negative,
        point(3),
        point(3),
        point(2),
        point(1),
    ];
    assert_eq!(
        analysis
            .sites()
            .iter()
            .map(|site| site.constraint.clone())
            .collect::<Vec<_>>(),
        expected
    );
    let probabilities: Vec<String> = (3..9)
        .map(|label| format!("{:.4}", analysis.probability(label)))
        .collect();
    assert_eq!(
        probabilities,
        ["0.2854", "0.2854", "0.0003", "0.0003", "0.0003", "0.0003"]
    );

    let mut rng = Rng::new(0);
    let hits = (0..10_000)
        .filter(|_| analysis.choose(true, &mut rng) == Some(4))
        .count();
    assert!((2700..3000).contains(&hits), "{hits}");
}

#[test]
fn the_papers_mutation_changes_one_occurrence_and_stays_true() {
    let script = read_script(&format!("{EXAMPLE}(assert (= (/ (- y 1.0) x) 0.0))")).unwrap();
    let (mut read, assertions) = (model_of(&script, EXAMPLE_MODEL), script.query(0).assertions);
    let analysis = Analysis::new(&read.terms, &read.model, &assertions[..1]);
    let (_, mutant) =
        analysis.replace(4, script.terms.node(assertions[1]).args[0], &mut read.terms);
    assert_eq!(
        print_term(&read.terms, mutant),
        "(and (<= 0.0 (/ (- y 1.0) x)) (= x (+ 2.0 y)))"
    );
    assert_eq!(
        Evaluator::new(&read.terms, &read.model).truth(mutant),
        Ok(true)
    );
}

#[test]
fn an_argument_is_free_where_another_decides() {
    let script =
        "(declare-const p Bool)(declare-const q Bool)(assert (not (and p q)))(assert (or p q))";
    let model = "((define-fun p () Bool true) (define-fun q () Bool false))";
    assert_eq!(
        constraints_of("p", script, model),
        [Constraint::Exactly(true.into()), Constraint::Any]
    );
    assert_eq!(
        constraints_of("q", script, model),
        [Constraint::Any, Constraint::Exactly(false.into())]
    );
}

#[test]
fn integer_intervals_have_whole_ends() {
    let script = "(declare-const x Int)(assert (not (>= (* (- 3) x) 8)))";
    assert_eq!(
        constraints_of("x", script, "((define-fun x () Int 0))"),
        [between(Some(-2), None)]
    );
}

#[test]
fn strings_get_regular_languages() {
    let script = "(declare-const s String)(assert (str.< s \"m\"))(assert (< (str.len s) 3))";
    let found = constraints_of("s", script, "((define-fun s () String \"a\"))");
    let admitted = |word| {
        let verdicts = found.iter().map(|one| one.admits(&Value::string(word)));
        verdicts.collect::<Vec<_>>()
    };
    assert_eq!(
        [admitted("lzz"), admitted("z")],
        [[true, false], [false, true]]
    );
    assert_eq!([found[0].score(), found[1].score()], [1.0, 0.001]);
}

#[test]
fn bit_vectors_get_ranges_and_known_bits() {
    let script =
        "(declare-const v (_ BitVec 8))(assert (bvult v #x20))(assert (= (bvand v #x0c) #x04))";
    let found = constraints_of("v", script, "((define-fun v () (_ BitVec 8) #x05))");
    assert_eq!(found[0], between(Some(0), Some(31)));
    assert!(
        matches!(&found[1], Constraint::Bits { mask, .. } if *mask == 12u8.into()),
        "{found:?}"
    );
}

#[test]
fn sharing_and_depth_cost_no_more_than_a_bounded_number_of_sites() {
    let nested = "(let ((x (+ x x))) ".repeat(5000) + "(>= x 0)" + &")".repeat(5000);
    let (_, analysis) = analysed(
        &format!("(declare-const x Int)(assert {nested})"),
        "((define-fun x () Int 0))",
    );
    assert!((1000..5000).contains(&analysis.sites().len()));
}

/// The paper's Proposition 1.
#[test]
fn any_value_within_a_constraint_keeps_the_formula_true() {
    let (mut rng, mut moved) = (Rng::new(0), 0);
    let seeds = SEEDS.iter().map(|text| seed(text)).cycle();
    for seed in seeds.take(60 * SEEDS.len()) {
        let model = sample::assignment(
            &seed.terms,
            &seed.declared(),
            &seed.sorts(),
            &seed.dictionary,
            &mut rng,
        );
        let mut terms = Terms::fork(&seed.terms);
        let made_true = |&term| {
            let truth = Evaluator::new(&seed.terms, &model).truth(term).ok()?;
            Some(if truth { term } else { terms.not(term) })
        };
        let assertions: Vec<_> = seed.assertions.iter().filter_map(made_true).collect();
        let analysis = Analysis::new(&terms, &model, &assertions);
        let sites = analysis.sites().iter().enumerate();
        for (index, site) in sites.filter(|(index, _)| analysis.probability(*index) > 0.0) {
            let sort = terms.sort(site.term).clone();
            let values =
                (0..12).filter_map(|_| sample::value(&sort, &model, &seed.dictionary, &mut rng));
            for value in values.filter(|value| site.constraint.admits(value)) {
                let Some(literal) = terms.literal(&value, &sort) else {
                    continue;
                };
                let (_, mutant) = analysis.replace(index, literal, &mut terms);
                let truth = Evaluator::new(&terms, &model).truth(mutant);
                assert_ne!(
                    truth,
                    Ok(false),
                    "{site:?} in {} under {model:?}",
                    print_term(&terms, mutant)
                );
                moved += usize::from(
                    truth.is_ok()
                        && !matches!(site.constraint, Constraint::Any | Constraint::Exactly(_)),
                );
            }
        }
    }
    assert!(moved > 5000, "{moved}");
}
