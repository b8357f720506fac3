//! Finite sets, as cvc5, CVC4 and z3's `FiniteSet` spell them.

use dashu_int::IBig;

use super::collection::{
    all, choose, counts, empty, filter, fold, gather, is_included, map, merge, some, unless_present,
};
use super::{Call, Gate, Op, opaque, own, value};
use crate::sort::Sort;
use crate::value::{Outcome, Unknown, Value};

const MAX_RANGE: usize = 4096;

pub(super) fn rows() -> Vec<Op> {
    vec![
        own("set.empty emptyset", "-> (Set E)", empty),
        own("set.singleton singleton", "E -> (Set E)", |c| {
            gather(c.sort, [(c.args[0].clone(), IBig::ONE)])
        }),
        own("set.union union", "(Set E) (Set E) -> (Set E)", |c| {
            merge(c, Ord::max)
        }),
        own(
            "set.union union",
            "(Set E) (Set E) (Set E) ... -> (Set E)",
            |c| merge(c, Ord::max),
        )
        .read_only(),
        own(
            "set.inter set.intersect intersection",
            "(Set E) (Set E) -> (Set E)",
            |c| merge(c, Ord::min),
        ),
        own(
            "set.inter set.intersect intersection",
            "(Set E) (Set E) (Set E) ... -> (Set E)",
            |c| merge(c, Ord::min),
        )
        .read_only(),
        own(
            "set.minus set.difference setminus",
            "(Set E) (Set E) -> (Set E)",
            |c| merge(c, unless_present),
        ),
        own(
            "set.minus set.difference setminus",
            "(Set E) (Set E) (Set E) ... -> (Set E)",
            |c| merge(c, unless_present),
        )
        .read_only(),
        own("set.member set.in member", "E (Set E) -> Bool", |c| {
            value(!c.set(1)?.is_empty() && c.set(1)?.contains(&c.args[0].key()?))
        }),
        own("set.subset subset", "(Set E) (Set E) -> Bool", is_included),
        own("set.insert insert", "E (Set E) -> (Set E)", insert),
        own("set.insert insert", "E E ... -> (Set E)", insert)
            .read_only()
            .rule(|indices, args, _| {
                let (set @ Sort::Set(element), new @ [_, ..]) =
                    args.split_last().map(|(set, new)| (*set, new))?
                else {
                    return None;
                };
                (indices.is_empty() && new.iter().all(|sort| **sort == **element))
                    .then(|| set.clone())
            }),
        own("set.card set.size card", "(Set E) -> Int", |c| {
            Ok(Value::int(c.set(0)?.len()))
        }),
        own("set.is_empty", "(Set E) -> Bool", |c| {
            value(c.set(0)?.is_empty())
        }),
        own("set.is_singleton", "(Set E) -> Bool", |c| {
            value(c.set(0)?.len() == 1)
        }),
        own("set.choose choose", "(Set E) -> E", choose),
        own("set.range", "Int Int -> (Set Int)", range),
        own("set.map", "(-> A B) (Set A) -> (Set B)", map),
        own("set.map", "(Array A B) (Set A) -> (Set B)", map),
        own("set.filter", "(-> E Bool) (Set E) -> (Set E)", filter),
        own("set.filter", "(Array E Bool) (Set E) -> (Set E)", filter),
        own("set.all", "(-> E Bool) (Set E) -> Bool", all),
        own("set.some", "(-> E Bool) (Set E) -> Bool", some),
        own("set.fold", "(-> E B B) B (Set E) -> B", fold).disputed(),
        // The universe is a variable that no model prints.
        opaque("set.universe univset", "-> (Set E)").gated(Gate::ExtendedSets),
        opaque("set.complement complement", "(Set E) -> (Set E)").gated(Gate::ExtendedSets),
    ]
}

fn insert(call: &mut Call) -> Outcome {
    let last = call.args.len() - 1;
    let new = call.args[..last]
        .iter()
        .map(|member| (member.clone(), IBig::ONE));
    gather(call.sort, new.chain(counts(call, last)?))
}

/// Both bounds are members.
fn range(call: &mut Call) -> Outcome {
    let (low, high) = (call.int(0)?, call.int(1)?);
    let count = usize::try_from((high - low + IBig::ONE).max(IBig::ZERO)).ok();
    let count = count
        .filter(|&count| count <= MAX_RANGE)
        .ok_or(Unknown::Budget)?;
    call.spend(count * call.args[0].copy_steps())?;
    gather(
        call.sort,
        (0..count).map(|step| (Value::Int(low + IBig::from(step)), IBig::ONE)),
    )
}
