//! `simplify`, `get-qe` or a tactic has changed what a term or a goal means.

use std::sync::Arc;

use smtquake_lang::print::print_term;
use smtquake_lang::sexpr::{self, Sexpr};
use smtquake_lang::{Command, Sort, Tactic, TermId};

use super::questions::Answered;
use crate::objection::{Objection, asserting, quote};

/// A solver may use the assertions in scope, so only their models count.
pub fn of_term(
    mut answered: Answered,
    command: &str,
    term: TermId,
) -> Result<Vec<Objection>, String> {
    let Answered {
        script,
        query,
        response,
        ..
    } = answered;
    let sort = script.terms.sort(term);
    if *sort == Sort::RegLan && !answered.execution.solver.standard_strings {
        return Err("this release may have another alphabet than the standard".into());
    }
    let result = answered.read(response, sort)?;
    if result == term {
        return Ok(Vec::new());
    }
    let mut terms = answered.reader.into_terms();
    let same = terms
        .op("=", &[term, result])
        .ok_or("its answer cannot be compared with the term")?;
    let formulas = [&query.assertions[..], &[terms.not(same)]].concat();
    let written = if terms.node(term).size < 40 {
        quote(&print_term(&terms, term))
    } else {
        "a term".into()
    };
    Ok(vec![Objection {
        evidence: format!(
            "`{command}` turns {written} into {}, which has another value",
            quote(response.text())
        ),
        satisfiable: Some(asserting(script, query, &Arc::new(terms), &[], &formulas)),
        is_worth_asking: command != "simplify",
        ..Objection::default()
    }])
}

/// The subgoals are a disjunction, and their fresh symbols are existential.
pub fn of_goal(mut answered: Answered, tactic: &Tactic) -> Result<Vec<Objection>, String> {
    let Answered {
        script,
        query,
        response,
        execution,
        ..
    } = answered;
    let subgoals = Vec::from_iter(response.items().skip(1).map(formulas_of));
    let subgoals = subgoals
        .into_iter()
        .collect::<Option<Vec<_>>>()
        .ok_or("its goal is not marked as precise")?;
    let fresh = answered.reader.declare_fresh_constants(&subgoals.concat());
    let (mut unread, mut cases) = (None, Vec::new());
    for formulas in &subgoals {
        let read = formulas.iter().filter_map(|&it| {
            answered
                .read(it, &Sort::Bool)
                .map_err(|why| unread = Some(why))
                .ok()
        });
        let read = Vec::from_iter(read);
        cases.push(answered.reader.terms().and(&read));
    }
    let mut terms = answered.reader.into_terms();
    let assertions = Vec::from_iter(query.assertions.iter().map(|&it| terms.bare(it)));
    let (before, after) = (terms.and(&assertions), terms.or(&cases));
    if before == after && unread.is_none() {
        return Ok(Vec::new());
    }
    let same = terms
        .op("=", &[before, after])
        .ok_or("its goal is no formula")?;
    let differ = terms.not(same);
    let result = if terms.node(after).size < 40 && unread.is_none() {
        format!("the goal {}", quote(&print_term(&terms, after)))
    } else {
        "a goal".into()
    };
    let (terms, fresh) = (
        Arc::new(terms),
        Vec::from_iter(fresh.into_iter().map(Command::Declare)),
    );
    let [input, output] = [(&[][..], &assertions[..]), (&fresh, &[after])]
        .map(|it| Some(asserting(script, query, &terms, it.0, it.1)));
    let turns = format!(
        "The tactic {} turns the assertions into {result}",
        quote(tactic.text())
    );
    let objection = |evidence: &str, satisfiable, unsatisfiable| Objection {
        evidence: format!("{turns}, {evidence}"),
        satisfiable,
        unsatisfiable,
        is_worth_asking: true,
        obstacle: None,
    };

    // Any tactic may find that a goal is satisfiable, and leave an empty one.
    let is_equivalence = execution.solver.family.keeps_equivalence(tactic.text())
        && fresh.is_empty()
        && subgoals.iter().all(|it| !it.is_empty());
    let loses_all = objection(
        "which is unsatisfiable, though they are all true",
        input.clone(),
        output.clone(),
    );
    Ok(match unread {
        // What we could read is weaker than the goal, so that only its refutation counts.
        Some(reason) => vec![loses_all, Objection::undecidable(reason)],
        None if is_equivalence => {
            vec![objection(
                "which has another truth than they",
                Some(asserting(script, query, &terms, &[], &[differ])),
                None,
            )]
        }
        None => vec![
            loses_all,
            objection(
                "and they are unsatisfiable, though it is true",
                output,
                input,
            ),
        ],
    })
}

/// Of `(goal formula… :precision precise :depth 1)`.
fn formulas_of(goal: Sexpr) -> Option<Vec<Sexpr>> {
    let items = Vec::from_iter(goal.items().skip(1));
    let (formulas, keywords) = items.split_at(
        items
            .iter()
            .position(|it| it.kind() == sexpr::Kind::Keyword)?,
    );
    let is_precise = keywords
        .windows(2)
        .any(|pair| (pair[0].text(), pair[1].text()) == (":precision", "precise"));
    (goal.head() == Some("goal") && is_precise).then(|| formulas.to_vec())
}

#[cfg(test)]
mod tests {
    use crate::oracles::testing::found_in;

    fn goal(formulas: &str, precision: &str) -> String {
        format!("(goals (goal {formulas} :precision {precision} :depth 1))")
    }

    #[test]
    fn a_term_may_be_simplified_under_the_assertions() {
        let script = "(declare-const x Int)(assert (> x 0))(simplify (abs x))(simplify (div x 0))";
        assert_eq!(
            found_in(script, &["x\n7", "(- x)\n(div x 0)"]),
            ["1 wrong-rewrite"]
        );
    }

    #[test]
    fn most_tactics_keep_only_satisfiability() {
        let found = |tactic: &str, goals: &[String]| {
            let script = format!("(declare-const x Int)(assert (< 2 x 9))(apply {tactic})");
            found_in(&script, &Vec::from_iter(goals.iter().map(String::as_str)))
        };
        let goals = [
            goal("", "precise"),
            goal("(= x 5)", "precise"),
            goal("(< k!1 0) (> k!1 0)", "precise"),
            goal("false", "under"),
            goal("(< k!1 0.5) (> k!1 0.0)", "precise"),
            "(goals (goal (< 2 x 5) :precision precise) (goal (<= 5 x 8) :precision precise))"
                .into(),
        ];
        assert_eq!(found("solve-eqs", &goals), ["2 wrong-rewrite"]);
        assert_eq!(
            found("simplify", &goals),
            ["1 wrong-rewrite", "2 wrong-rewrite"]
        );
    }

    #[test]
    fn a_goal_that_is_read_in_part_is_not_called_satisfiable() {
        let script = "(declare-const x Int)(assert (< x x))(apply nnf)";
        let goals = [
            goal("(> x 0) (f!1 x)", "precise"),
            goal("(> x 0)", "precise"),
        ];
        assert_eq!(
            found_in(script, &[&goals[0], &goals[1]]),
            ["1 wrong-rewrite"]
        );
    }
}
