//! Generative type-aware mutation: a subterm gives way to a new operator over other subterms of the seed.

use std::sync::Arc;

use smtquake_lang::{Sort, TermId, Terms};

use super::chain::{Candidates, Chain};
use super::occurrence::{Occurrence, stands_alone};
use crate::{Context, Generator, Seed, Strategy};

/// Larger arguments only make the formula grow until it times out.
const MAX_ARGUMENT_SIZE: u32 = 40;

pub struct TypeFuzz;

impl Strategy for TypeFuzz {
    fn name(&self) -> &'static str {
        "typefuzz"
    }

    fn about(&self) -> &'static str {
        "replaces a subterm with a new operator over the seed's own subterms"
    }

    fn default_share(&self) -> u32 {
        2
    }

    fn start(&self, seed: &Arc<Seed>, context: &mut Context) -> Result<Box<dyn Generator>, String> {
        Chain::start(seed, grow_application, context)
    }
}

fn grow_application(
    terms: &mut Terms,
    at: &Occurrence,
    candidates: &Candidates,
    context: &mut Context,
) -> Option<TermId> {
    let (sort, scope) = (terms.sort(at.term).clone(), at.scope(terms));
    let operators = candidates.operators.iter();
    let giving: Vec<_> = operators.filter(|op| op.may_give(&sort)).collect();
    let op = **context.rng.pick(&giving)?;
    let is_usable = |term: &TermId| {
        let node = terms.node(*term);
        node.size <= MAX_ARGUMENT_SIZE
            && stands_alone(terms, *term)
            && node.free().iter().all(|var| scope.contains(var))
    };
    let all_terms = candidates.subterms.iter().chain([&at.term]).copied();
    let pool: Vec<TermId> = all_terms.filter(is_usable).collect();
    let instance = op.instantiate(Some(&sort), context.rng, &mut |rng| {
        let sort = rng.pick(&pool).map(|&term| terms.sort(term));
        sort.filter(|sort| !matches!(sort, Sort::RegLan | Sort::Fun(_)))
            .cloned()
            .unwrap_or(Sort::Bool)
    })?;
    let argument = |(place, sort): (usize, &Sort)| {
        let fitting: Vec<TermId> = pool
            .iter()
            .copied()
            .filter(|&term| terms.sort(term) == sort)
            .collect();
        // An operator that takes only literals takes only some of them, which a seed's need not be.
        let drawn = context.rng.pick(&fitting).copied();
        drawn.filter(|_| !op.wants_literal(place))
    };
    let made = instance.args.iter().enumerate().map(argument);
    let args = made.collect::<Option<Vec<_>>>()?;
    terms.apply(op, &instance.indices, &args, Some(&sort))
}
