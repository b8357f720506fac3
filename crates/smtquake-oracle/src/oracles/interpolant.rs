//! An interpolant or an abduct fails one of the conditions that define it.

use std::sync::Arc;

use smtquake_lang::print::symbol;
use smtquake_lang::question::Synthesis;
use smtquake_lang::{Script, Sort, TermId, Terms};

use super::questions::Answered;
use crate::objection::{Objection, asserting, quote};

/// The body of `(define-fun NAME () Bool body)`, with its text.
fn defined(answered: &mut Answered) -> Result<(TermId, String), String> {
    let definition = answered
        .response
        .exactly::<5>()
        .filter(|parts| parts[0].text() == "define-fun");
    let [.., body] = definition.ok_or("its answer is no definition")?;
    Ok((answered.read(body, &Sort::Bool)?, quote(body.text())))
}

fn satisfied(evidence: String, script: Script) -> Objection {
    Objection {
        evidence,
        satisfiable: Some(script),
        is_worth_asking: true,
        ..Objection::default()
    }
}

fn unshared_constant(
    terms: &Terms,
    interpolant: TermId,
    sides: [&[TermId]; 2],
    text: &str,
) -> Option<Objection> {
    let sides = sides.map(|side| terms.declared_in(side));
    let mut constants = terms
        .declared_in(&[interpolant])
        .into_iter()
        .filter(|&it| terms.symbol(it).params.is_empty());
    let name = &terms
        .symbol(constants.find(|it| sides.iter().any(|side| !side.contains(it)))?)
        .name;
    let evidence = format!(
        "Its interpolant {text} has {}, which the two sides do not share",
        symbol(name)
    );
    Some(Objection {
        evidence,
        ..Objection::default()
    })
}

pub fn of_interpolant(mut answered: Answered, asked: &Synthesis) -> Result<Vec<Objection>, String> {
    let (
        (interpolant, text),
        Answered {
            script,
            query,
            reader,
            ..
        },
    ) = (defined(&mut answered)?, answered);
    let mut terms = reader.into_terms();
    let (is_false, fails) = (terms.not(interpolant), terms.not(asked.conjecture));
    // A grammar says itself which symbols may be used.
    let unshared = unshared_constant(
        &terms,
        interpolant,
        [&query.assertions, &[asked.conjecture]],
        &text,
    )
    .filter(|_| asked.grammar.is_empty());
    let terms = Arc::new(terms);
    let with = |formulas: &[TermId]| asserting(script, query, &terms, &[], formulas);
    let implications = [
        satisfied(
            format!("Its interpolant {text} is false though the assertions are true"),
            with(&[&query.assertions[..], &[is_false]].concat()),
        ),
        satisfied(
            format!("Its interpolant {text} is true though the conjecture is false"),
            with(&[interpolant, fails]),
        ),
    ];
    Ok(implications.into_iter().chain(unshared).collect())
}

/// Nothing says that z3 leaves the assertions out, so only their models count.
pub fn of_pair(
    mut answered: Answered,
    first: TermId,
    second: TermId,
) -> Result<Vec<Objection>, String> {
    let Answered {
        script,
        query,
        response,
        ..
    } = answered;
    let (interpolant, text) = (
        answered.read(response, &Sort::Bool)?,
        quote(response.text()),
    );
    let mut terms = answered.reader.into_terms();
    let is_false = terms.not(interpolant);
    let sides = [first, second].map(|side| [&query.assertions[..], &[side]].concat());
    let unshared = unshared_constant(&terms, interpolant, [&sides[0], &sides[1]], &text);
    let terms = Arc::new(terms);
    let with = |side: &[TermId], formula| {
        asserting(script, query, &terms, &[], &[side, &[formula]].concat())
    };
    // Nothing is promised for a pair that has no interpolant.
    let unsatisfiable = || Some(with(&sides[0], second));
    let implications = [
        satisfied(
            format!("Its interpolant {text} is false though the first formula is true"),
            with(&sides[0], is_false),
        ),
        satisfied(
            format!("Its interpolant {text} is true together with the second formula"),
            with(&sides[1], interpolant),
        ),
    ];
    Ok(implications
        .into_iter()
        .chain(unshared)
        .map(|it| Objection {
            unsatisfiable: unsatisfiable(),
            ..it
        })
        .collect())
}

pub fn of_abduct(mut answered: Answered, asked: &Synthesis) -> Result<Vec<Objection>, String> {
    let (
        (abduct, text),
        Answered {
            script,
            query,
            reader,
            ..
        },
    ) = (defined(&mut answered)?, answered);
    let mut terms = reader.into_terms();
    let fails = terms.not(asked.conjecture);
    let terms = Arc::new(terms);
    let with = |formulas: &[TermId]| {
        asserting(
            script,
            query,
            &terms,
            &[],
            &[&query.assertions, formulas].concat(),
        )
    };
    Ok(vec![
        satisfied(
            format!("Its abduct {text} and the assertions are true though the conjecture is false"),
            with(&[abduct, fails]),
        ),
        Objection {
            evidence: format!("Its abduct {text} contradicts the assertions, which can be true"),
            satisfiable: Some(with(&[])),
            unsatisfiable: Some(with(&[abduct])),
            ..Objection::default()
        },
    ])
}

#[cfg(test)]
mod tests {
    use crate::oracles::testing::found_in;

    const START: &str = "(declare-const x Int)(declare-const y Int)(declare-const z Int)";

    fn found(commands: &str, bodies: &[&str]) -> Vec<String> {
        let outputs = Vec::from_iter(
            bodies
                .iter()
                .map(|body| format!("(define-fun I () Bool {body})")),
        );
        found_in(
            &format!("{START}{commands}"),
            &Vec::from_iter(outputs.iter().map(String::as_str)),
        )
    }

    #[test]
    fn an_interpolant_lies_between_the_two_sides_and_has_only_their_shared_constants() {
        let bodies = ["(< x z)", "(< (+ x 2) z)", "true", "(< x y z)"];
        let guilty = [
            "1 invalid-interpolant",
            "2 invalid-interpolant",
            "3 invalid-interpolant",
        ];
        assert_eq!(
            found("(assert (< x y z))(get-interpolant I (<= x z))", &bodies),
            guilty
        );
        assert_eq!(
            found_in(
                &format!("{START}(get-interpolant (< x y z) (> x z))"),
                &bodies
            ),
            guilty
        );
        assert_eq!(
            found_in(
                &format!("{START}(get-interpolant (< x y) (> x 0))"),
                &["true"]
            ),
            [""; 0]
        );
    }

    #[test]
    fn an_abduct_is_consistent_and_enough() {
        let bodies = ["(> x 3)", "(> x 1)", "(< y x)"];
        assert_eq!(
            found("(assert (< x y))(get-abduct I (> y 4))", &bodies),
            ["1 invalid-abduct", "2 invalid-abduct"]
        );
    }
}
