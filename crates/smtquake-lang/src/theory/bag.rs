//! cvc5's bags: finite sets whose members have counts.

use dashu_int::IBig;

use super::collection::{
    all, cardinality, choose, counts, empty, filter, fold, gather, is_included, map, merge, some,
    unless_present,
};
use super::{Call, Op, opaque, own, value};
use crate::value::{Outcome, Unknown};

pub(super) fn rows() -> Vec<Op> {
    const BINARY: &str = "(Bag E) (Bag E) -> (Bag E)";
    const MANY: &str = "(Bag E) (Bag E) (Bag E) ... -> (Bag E)";
    vec![
        own("bag.empty", "-> (Bag E)", empty),
        own("bag", "E Int -> (Bag E)", |c| {
            gather(c.sort, [(c.args[0].clone(), c.int(1)?.clone())])
        }),
        own("bag.union_disjoint", BINARY, |c| merge(c, |a, b| a + b)),
        own("bag.union_disjoint", MANY, |c| merge(c, |a, b| a + b)).read_only(),
        own("bag.union_max", BINARY, |c| merge(c, Ord::max)),
        own("bag.union_max", MANY, |c| merge(c, Ord::max)).read_only(),
        own("bag.inter_min", MANY, |c| merge(c, Ord::min)).read_only(),
        own("bag.difference_subtract", MANY, |c| merge(c, |a, b| a - b)).read_only(),
        own("bag.difference_remove", MANY, |c| merge(c, unless_present)).read_only(),
        own("bag.inter_min", BINARY, |c| merge(c, Ord::min)),
        own("bag.difference_subtract", BINARY, |c| {
            merge(c, |a, b| a - b)
        }),
        own("bag.difference_remove", BINARY, |c| {
            merge(c, unless_present)
        }),
        own("bag.subbag", "(Bag E) (Bag E) -> Bool", is_included),
        own("bag.count", "E (Bag E) -> Int", |c| value(count(c)?)),
        own("bag.member", "E (Bag E) -> Bool", |c| {
            value(!count(c)?.is_zero())
        }),
        own("bag.card", "(Bag E) -> Int", |c| value(cardinality(c)?)),
        own("bag.is_singleton", "(Bag E) -> Bool", |c| {
            value(cardinality(c)?.is_one())
        }),
        own(
            "bag.setof bag.duplicate_removal",
            "(Bag E) -> (Bag E)",
            each_once,
        ),
        own("bag.from_set", "(Set E) -> (Bag E)", each_once),
        own("bag.to_set", "(Bag E) -> (Set E)", each_once),
        own("bag.choose", "(Bag E) -> E", choose),
        own("bag.map", "(-> A B) (Bag A) -> (Bag B)", map),
        own("bag.filter", "(-> E Bool) (Bag E) -> (Bag E)", filter),
        own("bag.all", "(-> E Bool) (Bag E) -> Bool", all),
        own("bag.some", "(-> E Bool) (Bag E) -> Bool", some),
        own("bag.fold", "(-> E B B) B (Bag E) -> B", fold).disputed(),
        opaque("bag.partition", "(-> E E Bool) (Bag E) -> (Bag (Bag E))"),
    ]
}

fn count(call: &Call) -> Result<IBig, Unknown> {
    Ok(call
        .bag(1)?
        .get(&call.args[0].key()?)
        .cloned()
        .unwrap_or_default())
}

fn each_once(call: &mut Call) -> Outcome {
    gather(
        call.sort,
        counts(call, 0)?
            .into_keys()
            .map(|member| (member, IBig::ONE)),
    )
}
