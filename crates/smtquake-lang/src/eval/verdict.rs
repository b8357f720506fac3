//! Judging a whole check: under a model, or under every model.

use rustc_hash::FxHashSet;

use super::termination::terminates;
use super::{DEFAULT_BUDGET, Evaluator, Unknown};
use crate::model::Model;
use crate::script::{Command, Query, Script};
use crate::term::{Head, SymbolId, TermId, Terms};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Truth {
    True,
    /// The position of a false assertion in the query.
    False(usize),
    Unknown(Unknown),
}

/// Whether the model satisfies the query. `terms` holds the script's terms and the model's.
pub fn satisfies(script: &Script, query: &Query, terms: &Terms, model: &Model) -> Truth {
    satisfies_within(script, query, terms, model, DEFAULT_BUDGET)
}

/// As `satisfies`, with this many steps beyond those that one pass over the terms takes.
pub fn satisfies_within(
    script: &Script,
    query: &Query,
    terms: &Terms,
    model: &Model,
    steps: u64,
) -> Truth {
    satisfies_with_tolerance(script, query, terms, model, steps, None)
}

/// As `satisfies_within`, for every value of a transcendental function within the tolerance.
pub fn satisfies_with_tolerance(
    script: &Script,
    query: &Query,
    terms: &Terms,
    model: &Model,
    steps: u64,
    tolerance: Option<f64>,
) -> Truth {
    let mut evaluator = Evaluator::new(terms, model)
        .with_budget(steps + 4 * terms.count() as u64)
        .with_tolerance(tolerance);
    let mut verdict = Truth::True;
    for (position, &assertion) in query.assertions.iter().enumerate() {
        match evaluator.settled_truth(assertion) {
            Ok(false) => return Truth::False(position),
            Err(reason) if verdict == Truth::True => verdict = Truth::Unknown(reason),
            _ => {}
        }
    }
    match doubtful_definition(script, query, terms) {
        Some(symbol) if verdict == Truth::True => Truth::Unknown(Unknown::Recursion(symbol)),
        _ => verdict,
    }
}

/// A recursive function in scope that is not shown to terminate. It is an axiom that may have no model.
pub fn doubtful_definition(script: &Script, query: &Query, terms: &Terms) -> Option<SymbolId> {
    query
        .declarations
        .iter()
        .find_map(|&position| match &script.commands[position] {
            Command::DefineRecursive(group) if !terminates(terms, group) => group.first().copied(),
            _ => None,
        })
}

/// The position of an assertion that is false in every model of the others: it is ground, or its
/// variables are pinned by top-level equalities. Functions, universes and partial operators stay open.
pub fn refute(terms: &Terms, assertions: &[TermId]) -> Option<usize> {
    refute_within(terms, assertions, DEFAULT_BUDGET)
}

/// As `refute`, with at most this many steps for each round.
pub fn refute_within(terms: &Terms, assertions: &[TermId], steps: u64) -> Option<usize> {
    refute_with_tolerance(terms, assertions, steps, None)
}

/// As `refute_within`, for every value of a transcendental function within the tolerance.
pub fn refute_with_tolerance(
    terms: &Terms,
    assertions: &[TermId],
    steps: u64,
    tolerance: Option<f64>,
) -> Option<usize> {
    let steps = steps.min(200_000);
    let model = pinned_model(terms, assertions, &mut (8 * steps), tolerance);
    let mut evaluator = Evaluator::new(terms, &model)
        .with_budget(steps + 4 * terms.count() as u64)
        .with_tolerance(tolerance);
    assertions
        .iter()
        .position(|&assertion| evaluator.truth(assertion) == Ok(false))
}

/// The formulas, with each conjunction taken apart.
pub fn conjuncts(terms: &Terms, formulas: &[TermId]) -> Vec<TermId> {
    let (mut pending, mut seen, mut found) = (formulas.to_vec(), FxHashSet::default(), Vec::new());
    pending.reverse();
    while let Some(formula) = pending.pop().map(|it| terms.bare(it)) {
        match terms.node(formula).op_name() {
            _ if !seen.insert(formula) => {}
            "and" => pending.extend(terms.node(formula).args.iter().rev()),
            _ => found.push(formula),
        }
    }
    found
}

/// The values of the constants that top-level equations fix.
pub(crate) fn pinned_model(
    terms: &Terms,
    assertions: &[TermId],
    steps: &mut u64,
    tolerance: Option<f64>,
) -> Model {
    let mut pins = Vec::new();
    for conjunct in conjuncts(terms, assertions) {
        let node = terms.node(conjunct);
        match (node.op_name(), &node.args[..]) {
            ("=", &[a, b]) => pins.extend([(a, Ok(b)), (b, Ok(a))]),
            ("not", &[atom]) => pins.push((atom, Err(false))),
            _ => pins.push((conjunct, Err(true))),
        }
    }
    let pinned = |(term, to): (TermId, Result<TermId, bool>)| match terms.node(term).head {
        Head::Call(id)
            if terms.symbol(id).params.is_empty() && terms.symbol(id).definition.is_none() =>
        {
            Some((id, to))
        }
        _ => None,
    };
    let pins: Vec<_> = pins.into_iter().filter_map(pinned).collect();

    let mut model = Model::default();
    // A pin may rest on an earlier one; a few rounds catch the chains that occur.
    for _ in 0..8 {
        let mut evaluator = Evaluator::new(terms, &model)
            .with_budget(*steps / 8)
            .with_tolerance(tolerance);
        let open = pins.iter().filter(|pin| model.get(pin.0).is_none());
        let found: Vec<_> = open
            .filter_map(|&(id, to)| {
                Some((
                    id,
                    to.map_or_else(|truth| Ok(truth.into()), |to| evaluator.value(to))
                        .ok()?,
                ))
            })
            .collect();
        *steps -= *steps / 8 - evaluator.budget;
        if found.is_empty() {
            break;
        }
        for (symbol, value) in found {
            model.assign(symbol, value);
        }
    }
    model
}
