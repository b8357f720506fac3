//! Clauses that hold under invariants which are drawn first.

use smtquake_lang::horn::Clause;
use smtquake_lang::term::Definition;
use smtquake_lang::{Model, Rng, SymbolId, TermId};

use super::system::{Known, System};
use crate::witness::evaluator;

/// Random clauses that are tried before one is made to hold. One that holds by itself hides the invariant.
const TRIES: usize = 4;

/// A predicate's parameters, and its invariant over them.
type Invariant = (Vec<TermId>, TermId);

pub fn make(rng: &mut Rng) -> Option<System> {
    let (mut system, mut model, mut invariants) = (System::new(rng), Model::default(), Vec::new());
    let predicates = system.predicates.clone();
    for &predicate in &predicates {
        let sorts = system
            .terms
            .symbol(predicate)
            .params
            .clone()
            .into_iter()
            .enumerate();
        let params = Vec::from_iter(
            sorts.map(|(place, sort)| system.terms.fresh_variable(&format!("p{place}"), sort)),
        );
        let depth = rng.one_of([0, 0, 1]);
        let body = system.linear(rng).formula(&params, depth)?;
        model.define(
            predicate,
            Definition {
                params: system.terms.variables(&params),
                body,
            },
        );
        invariants.push((params, body));
    }
    // A chain from a fact to a query, and then other clauses.
    let mut shapes = vec![
        (Vec::new(), Some(predicates[0])),
        (vec![*predicates.last()?], None),
    ];
    shapes.extend(
        predicates
            .windows(2)
            .map(|pair| (vec![pair[0]], Some(pair[1]))),
    );
    for _ in 0..rng.between(1, 4) {
        let premises = (0..rng.one_of([0, 1, 1, 1, 1, 2]))
            .map(|_| predicates[rng.below(predicates.len())])
            .collect();
        shapes.push((
            premises,
            predicates
                .get(rng.below(predicates.len() * 6 / 5 + 1))
                .copied(),
        ));
    }
    for (premises, head) in shapes
        .into_iter()
        .filter(|(premises, head)| head.is_some() || !premises.is_empty())
    {
        let invariant_of = |predicate| {
            &invariants[predicates
                .iter()
                .position(|&it| it == predicate)
                .unwrap_or(0)]
        };
        let mut clause = holding_clause(&mut system, &premises, head, &model, &invariant_of, rng)?;
        system.name_arguments(&mut clause, rng)?;
        system.clauses.push(clause);
    }
    Some(System {
        known: Known::Invariants(model),
        ..system
    })
}

fn holding_clause<'i>(
    system: &mut System,
    premises: &[SymbolId],
    head: Option<SymbolId>,
    model: &Model,
    invariant_of: &dyn Fn(SymbolId) -> &'i Invariant,
    rng: &mut Rng,
) -> Option<Clause> {
    for _ in 0..TRIES {
        let clause = system.clause(premises, head, rng)?;
        let formula = clause.formula(&mut system.terms);
        if evaluator(&system.terms, model).truth(formula) == Ok(true) {
            return Some(clause);
        }
    }
    // A step is guarded by its head's invariant, and a query by the negation of its premise's.
    let mut clause = system.clause(premises, head, rng)?;
    let (params, body) = invariant_of(head.or(premises.first().copied())?);
    let args = system
        .terms
        .node(clause.head.or(clause.premises.first().copied())?)
        .args
        .clone();
    let guard = system
        .terms
        .substitute(*body, &Vec::from_iter(params.iter().copied().zip(args)));
    clause.constraints.push((guard, head.is_some()));
    Some(clause)
}
