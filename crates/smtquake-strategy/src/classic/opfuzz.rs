//! Type-aware operator mutation: an operator gives way to another that takes the same arguments.

use std::sync::Arc;

use smtquake_lang::term::Binder;
use smtquake_lang::{Head, TermId, Terms};

use super::chain::{Candidates, Chain};
use super::occurrence::Occurrence;
use crate::{Context, Generator, Seed, Strategy};

pub struct OpFuzz;

impl Strategy for OpFuzz {
    fn name(&self) -> &'static str {
        "opfuzz"
    }

    fn about(&self) -> &'static str {
        "swaps operators for others of the same sorts"
    }

    fn default_share(&self) -> u32 {
        1
    }

    fn start(&self, seed: &Arc<Seed>, context: &mut Context) -> Result<Box<dyn Generator>, String> {
        Chain::start(seed, swap_operator, context)
    }
}

fn swap_operator(
    terms: &mut Terms,
    at: &Occurrence,
    candidates: &Candidates,
    context: &mut Context,
) -> Option<TermId> {
    let node = terms.node(at.term).clone();
    let indices = match &node.head {
        Head::Bind(Binder::Forall, count) => {
            return Some(terms.make(Head::Bind(Binder::Exists, *count), &node.args, node.sort));
        }
        Head::Bind(Binder::Exists, count) => {
            return Some(terms.make(Head::Bind(Binder::Forall, *count), &node.args, node.sort));
        }
        Head::Op(_, indices) => indices,
        _ => return None,
    };
    let sorts: Vec<_> = node.args.iter().map(|&arg| terms.sort(arg)).collect();
    let mut fitting = candidates.operators.clone();
    fitting.retain(|&op| {
        let takes_any_terms = (0..sorts.len()).all(|place| !op.wants_literal(place));
        // Some solvers read `(and p)`, but not all.
        let is_padded = op.allows_single && sorts.len() == 1;
        Some(op) != node.op()
            && takes_any_terms
            && !is_padded
            && op
                .check(indices, &sorts, Some(&node.sort))
                .is_some_and(|typing| typing.to_real.is_empty())
    });
    terms.apply(
        context.rng.pick(&fitting)?,
        indices,
        &node.args,
        Some(&node.sort),
    )
}
