//! Booleans, equality, `ite`, and z3's pseudo-Boolean constraints.

use std::cmp::Ordering;

use super::{Call, Lazy, Op, all_hold, op, own, value};
use crate::rng::Rng;
use crate::sort::Sort;
use crate::value::Outcome;

pub(super) fn rows() -> Vec<Op> {
    vec![
        op("not", "Bool -> Bool", |c| value(!c.truth(0)?)),
        op("and", "Bool Bool ... -> Bool", |c| {
            value(count(c) == c.args.len())
        })
        .lazy(Lazy::And)
        .or_single(),
        op("or", "Bool Bool ... -> Bool", |c| value(count(c) > 0))
            .lazy(Lazy::Or)
            .or_single(),
        op("=> | implies", "Bool Bool ... -> Bool", implies).lazy(Lazy::Implies),
        op("xor", "Bool Bool ... -> Bool", |c| value(count(c) % 2 == 1)).or_single(),
        op("= | iff", "A A ... -> Bool", |c| {
            value(all_hold(
                c.args
                    .windows(2)
                    .map(|pair| c.evaluator.equal(&pair[0], &pair[1])),
            )?)
        }),
        op("distinct", "A A ... -> Bool", distinct),
        own("distinct", "A -> Bool", distinct).read_only(),
        op("ite | if if_then_else", "Bool A A -> A", |c| {
            Ok(c.args[if *c.truth(0)? { 1 } else { 2 }].clone())
        })
        .lazy(Lazy::Ite),
        own("at-most", "Bool ... -> Bool", |c| {
            value(count(c) <= c.indices[0] as usize)
        })
        .indexed(&[(0, 3)]),
        own("at-least", "Bool ... -> Bool", |c| {
            value(count(c) >= c.indices[0] as usize)
        })
        .indexed(&[(0, 3)]),
        weighted(own("pble", "Bool ... -> Bool", |c| value(weigh(c).is_le()))),
        weighted(own("pbge", "Bool ... -> Bool", |c| value(weigh(c).is_ge()))),
        weighted(own("pbeq", "Bool ... -> Bool", |c| value(weigh(c).is_eq()))),
    ]
}

fn count(call: &Call) -> usize {
    let true_ones = call.args.iter().filter(|arg| arg.as_bool() == Some(true));
    true_ones.count()
}

fn implies(call: &mut Call) -> Outcome {
    let last = call.args.len() - 1;
    value(*call.truth(last)? || count(call) < last)
}

fn distinct(call: &mut Call) -> Outcome {
    let args = call.args;
    if args.iter().all(|arg| arg.is_canonical()) {
        return value(args.iter().collect::<std::collections::BTreeSet<_>>().len() == args.len());
    }
    call.spend(args.len() * args.len())?;
    let pairs = (0..args.len()).flat_map(|i| (0..i).map(move |j| (&args[i], &args[j])));
    value(all_hold(
        pairs.map(|(a, b)| call.evaluator.equal(a, b).map(|same| !same)),
    )?)
}

/// The indices are the bound, then one weight for each argument.
fn weighted(op: Op) -> Op {
    fn aim(
        _: &Sort,
        rng: &mut Rng,
        _: &mut dyn FnMut(&mut Rng) -> Sort,
    ) -> Option<(Vec<u32>, Vec<Sort>)> {
        let count = 1 + rng.below(4);
        Some((
            (0..=count).map(|_| rng.between(0, 5)).collect(),
            vec![Sort::Bool; count],
        ))
    }
    op.aim(aim).rule(|indices, args, _| {
        (indices.len() == args.len() + 1 && args.iter().all(|arg| **arg == Sort::Bool))
            .then_some(Sort::Bool)
    })
}

fn weigh(call: &Call) -> Ordering {
    let weighted = call.args.iter().zip(&call.indices[1..]);
    let chosen = weighted.filter(|(arg, _)| arg.as_bool() == Some(true));
    let total = chosen.map(|(_, &weight)| u64::from(weight)).sum::<u64>();
    total.cmp(&call.indices[0].into())
}
