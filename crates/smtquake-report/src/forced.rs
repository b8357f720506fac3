//! Decides a script that spells out a model, from its text alone.
//!
//! We evaluate it under the assignment that its own assertions force. If that makes them all true, it is sat. If it
//! makes one false, it is unsat, since every model would have to agree with that assignment.

use smtquake_lang::eval::{Truth, partial_applications, satisfies};
use smtquake_lang::model::{Meaning, Universe};
use smtquake_lang::print::print_term;
use smtquake_lang::read::{Escapes, ReadModel, read_model};
use smtquake_lang::term::Binder;
use smtquake_lang::{Evaluator, Head, Model, Sort, SymbolId, TermId, Terms, Value};
use smtquake_oracle::Document;
use smtquake_solver::Answer;

/// The answer to the script's first check, if evaluation proves it.
pub fn decide(text: &str) -> Option<Answer> {
    let document = Document::read(text).ok()?;
    let script = document.script()?;
    let query = script.query(0);
    let sides = |&assertion: &TermId| match (
        script.terms.node(assertion).op_name(),
        &script.terms.node(assertion).args[..],
    ) {
        ("=", &[left, right]) => Some((left, right)),
        _ => None,
    };
    // A model's equations come last, and their values are the plainest.
    let equations: Vec<(TermId, TermId)> =
        query.assertions.iter().rev().filter_map(sides).collect();

    // An equation for an open point of an operator says what a reply to `get-value` would.
    let partial = partial_applications(&script.terms, &query.assertions);
    let points = equations
        .iter()
        .filter(|(left, _)| partial.contains(left))
        .map(|&(left, right)| {
            format!(
                "({} {})",
                print_term(&script.terms, left),
                print_term(&script.terms, right)
            )
        });
    let replies = format!("()\n({})", points.collect::<String>());
    let ReadModel {
        terms, mut model, ..
    } = read_model(&replies, script, &query, Escapes::Standard).ok()?;

    let declared: Vec<SymbolId> = script.declared(&query).collect();
    number_members(&terms, &query.assertions, &declared, &mut model);
    for &assertion in &query.assertions {
        close_universe(&terms, assertion, &mut model);
    }
    for (left, right) in equations
        .iter()
        .flat_map(|&(left, right)| [(left, right), (right, left)])
    {
        if let Some(symbol) = constant(&terms, left).filter(|&symbol| model.get(symbol).is_none())
            && let Ok(value) = Evaluator::new(&terms, &model).value(right)
        {
            model.assign(symbol, value);
        }
    }
    match satisfies(script, &query, &terms, &model) {
        Truth::True => Some(Answer::Sat),
        Truth::False(_) => Some(Answer::Unsat),
        Truth::Unknown(_) => None,
    }
}

/// The declared constant that a term is.
fn constant(terms: &Terms, term: TermId) -> Option<SymbolId> {
    let Head::Call(id) = terms.node(term).head else {
        return None;
    };
    (terms.symbol(id).params.is_empty() && terms.symbol(id).definition.is_none()).then_some(id)
}

/// The members of an uninterpreted sort have no order, so one group of distinct constants may be taken as the first.
fn number_members(terms: &Terms, assertions: &[TermId], declared: &[SymbolId], model: &mut Model) {
    let nodes = assertions.iter().map(|&it| terms.node(it));
    let distinct = nodes.filter(|node| node.op_name() == "distinct");
    let groups =
        distinct.filter_map(|node| node.args.iter().map(|&arg| constant(terms, arg)).collect());
    let alone = declared
        .iter()
        .filter(|&&it| terms.symbol(it).params.is_empty())
        .map(|&symbol| vec![symbol]);
    for group in groups.chain(alone) {
        let group: Vec<SymbolId> = group;
        let Some(sort @ Sort::Uninterpreted(_)) = group.first().map(|&it| terms.symbol(it).sort())
        else {
            continue;
        };
        if !model.universes.contains_key(&sort) {
            (0..)
                .zip(&group)
                .for_each(|(number, &symbol)| model.assign(symbol, Value::Member(number)));
            model.universes.insert(
                sort,
                Universe {
                    known_members: group.len() as u32,
                    closed: false,
                },
            );
        }
    }
}

/// `(forall ((x U)) (or (= x a) (= x b)))` leaves `U` no members but the numbered ones.
fn close_universe(terms: &Terms, assertion: TermId, model: &mut Model) {
    let node = terms.node(assertion);
    let (Head::Bind(Binder::Forall, 1), &[variable, body]) = (&node.head, &node.args[..]) else {
        return;
    };
    let cases = if terms.node(body).op_name() == "or" {
        &terms.node(body).args[..]
    } else {
        &[body]
    };
    let names_member =
        |&case: &TermId| match (terms.node(case).op_name(), &terms.node(case).args[..]) {
            ("=", &[left, right]) if left == variable => {
                matches!(
                    constant(terms, right).and_then(|it| model.get(it)),
                    Some(Meaning::Value(Value::Member(_)))
                )
            }
            _ => false,
        };
    if cases.iter().all(names_member) {
        model
            .universes
            .get_mut(terms.sort(variable))
            .into_iter()
            .for_each(|universe| universe.closed = true);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_text_forces_decides_it() {
        let sort = "(declare-sort U 0)(declare-const a U)(declare-const b U)";
        let closed = "(assert (forall ((x U)) (or (= x a) (= x b))))";
        let third = "(assert (exists ((x U)) (distinct x a b)))";
        for (script, expected) in [
            (
                "(declare-const x Int)(assert (> x 1))(assert (= x 2))".into(),
                Some(Answer::Sat),
            ),
            (
                "(declare-const x Int)(assert (> x 1))(assert (= x 0))".into(),
                Some(Answer::Unsat),
            ),
            (
                "(declare-const x Int)(assert (> (div 7 x) 1))(assert (= x 0))".into(),
                None,
            ),
            (
                "(assert (> (div 7 0) 1))(assert (= (div 7 0) 0))".into(),
                Some(Answer::Unsat),
            ),
            ("(declare-fun f (Int) Int)(assert (> (f 0) 1))".into(), None),
            ("(assert (> y 1))".into(), None),
            (
                format!("{sort}(assert (distinct a b)){closed}{third}"),
                Some(Answer::Unsat),
            ),
            (format!("{sort}(assert (distinct a b)){third}"), None),
            (format!("{sort}(assert (not (= a b)))"), None),
        ] {
            assert_eq!(
                decide(&format!("{script}(check-sat)")),
                expected,
                "{script}"
            );
        }
    }
}
