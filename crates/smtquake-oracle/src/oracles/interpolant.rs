//! An interpolant or an abduct fails one of the conditions that define it.

use std::collections::BTreeSet;
use std::sync::Arc;

use smtquake_lang::print::symbol;
use smtquake_lang::question::Synthesis;
use smtquake_lang::{Command, Script, Sort, TermId, Terms};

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

/// The assertions without one copy of each that the part has. A solver may tell apart two that we read as one.
fn without(terms: &Terms, assertions: &[TermId], part: &[TermId]) -> Vec<TermId> {
    let mut listed = BTreeSet::from_iter(part.iter().map(|&it| terms.bare(it)));
    let others = assertions.iter().copied();
    others
        .filter(|&it| !listed.remove(&terms.bare(it)))
        .collect()
}

pub fn of_parts(
    mut answered: Answered,
    parts: &[Vec<TermId>],
    is_sequence: bool,
) -> Result<Vec<Objection>, String> {
    let Answered {
        script,
        query,
        response,
        ..
    } = answered;
    let mut earlier = script.commands[..query.position].iter().rev();
    if earlier.find(|it| !it.is_side_command()) != Some(&Command::Check) {
        return Err("it does not follow a plain `check-sat`".into());
    }
    let replies = match is_sequence {
        true => Vec::from_iter(response.items()),
        false => vec![response],
    };
    if replies.len() != parts.len() {
        return Err("its answer has not one formula for each part".into());
    }
    let interpolants = replies.iter().map(|it| answered.read(*it, &Sort::Bool));
    let interpolants = interpolants.collect::<Result<Vec<_>, _>>()?;
    let mut terms = answered.reader.into_terms();
    let negations = Vec::from_iter(interpolants.iter().map(|&it| terms.not(it)));
    let terms = Arc::new(terms);
    let with = |formulas: &[&[TermId]]| asserting(script, query, &terms, &[], &formulas.concat());

    let mut objections = Vec::new();
    for (at, part) in parts.iter().enumerate() {
        let (interpolant, text) = (interpolants[at], quote(replies[at].text()));
        let (so_far, previous) = (
            parts[..=at].concat(),
            &interpolants[at.saturating_sub(1)..at],
        );
        let others = without(&terms, &query.assertions, &so_far);
        let premises = match previous {
            [] => "the listed assertions",
            _ => "its part and the interpolant before it",
        };
        objections.extend([
            satisfied(
                format!("Its interpolant {text} is false though {premises} are true"),
                with(&[previous, part, &[negations[at]]]),
            ),
            satisfied(
                format!("Its interpolant {text} is true together with the other assertions"),
                with(&[&others, &[interpolant]]),
            ),
        ]);
        objections.extend(unshared_constant(
            &terms,
            interpolant,
            [&so_far, &others],
            &text,
        ));
    }
    Ok(objections)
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

    const PARTS: &str = "(assert (! (< x y) :named a))(assert (< y z))(assert (< z x))";

    fn found_for_parts(commands: &str, answers: &[&str]) -> Vec<String> {
        let outputs = Vec::from_iter(answers.iter().map(|it| format!("unsat\n{it}")));
        let outputs = Vec::from_iter(outputs.iter().map(String::as_str));
        found_in(&format!("{START}{PARTS}{commands}"), &outputs)
    }

    #[test]
    fn an_interpolant_of_some_assertions_follows_from_them_and_contradicts_the_others() {
        let answers = ["(< x z)", "(< (+ x 2) z)", "true", "(< x y z)"];
        assert_eq!(
            found_for_parts("(check-sat)(get-interpolant (a (< y z)))", &answers),
            [1, 2, 3].map(|it| format!("{it} invalid-interpolant"))
        );
    }

    #[test]
    fn each_interpolant_of_a_sequence_follows_from_the_one_before() {
        // The second of the last answer follows from both parts, but not from the weaker first.
        let answers = ["((< x y) (< (+ x 1) z))", "((<= x y) (< (+ x 1) z))"];
        assert_eq!(
            found_for_parts("(check-sat)(get-interpolants (a) ((< y z)))", &answers),
            ["1 invalid-interpolant"]
        );
    }

    #[test]
    fn assumptions_and_a_second_copy_of_an_assertion_may_be_on_the_other_side() {
        for (commands, answer) in [
            ("(check-sat-assuming (false))(get-interpolant (a))", "true"),
            ("(assert (< x y))(check-sat)(get-interpolant (a))", "true"),
        ] {
            assert_eq!(found_for_parts(commands, &[answer]), [""; 0]);
        }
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
