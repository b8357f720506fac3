//! What finite sets and bags have in common. A set is a bag whose counts are dropped.

use std::collections::BTreeMap;
use std::sync::Arc;

use dashu_int::IBig;

use super::{Call, ILL_SORTED, all_hold, value};
use crate::sort::Sort;
use crate::value::{Outcome, Unknown, Value};

/// The most items whose every order a fold tries.
const MAX_FOLDED: usize = 10;

pub(super) type Counts = BTreeMap<Value, IBig>;

/// The members of a set or a bag, each with its count.
pub(super) fn counts(call: &Call, position: usize) -> Result<Counts, Unknown> {
    match call.args.get(position) {
        Some(Value::Set(members)) => Ok(members
            .iter()
            .map(|member| (member.clone(), IBig::ONE))
            .collect()),
        _ => call.bag(position).cloned(),
    }
}

/// The set or bag of this sort. Counts of equal members add up, and those below one are ignored.
pub(super) fn gather(sort: &Sort, members: impl IntoIterator<Item = (Value, IBig)>) -> Outcome {
    let mut total = Counts::new();
    for (member, count) in members.into_iter().filter(|counted| counted.1 > IBig::ZERO) {
        *total.entry(member.key()?).or_default() += count;
    }
    Ok(match sort {
        Sort::Set(_) => Value::Set(Arc::new(total.into_keys().collect())),
        _ => Value::Bag(Arc::new(total)),
    })
}

pub(super) fn empty(call: &mut Call) -> Outcome {
    gather(call.sort, [])
}

/// Combines the arguments' counts, member by member, from the left.
pub(super) fn merge(call: &mut Call, combine: fn(IBig, IBig) -> IBig) -> Outcome {
    let mut total = counts(call, 0)?;
    for position in 1..call.args.len() {
        let next = counts(call, position)?;
        call.spend(total.len())?;
        total.extend(Vec::from_iter(
            next.keys()
                .filter(|member| !total.contains_key(member))
                .map(|new| (new.clone(), IBig::ZERO)),
        ));
        for (member, count) in &mut total {
            *count = combine(count.clone(), next.get(member).cloned().unwrap_or_default());
        }
    }
    gather(call.sort, total)
}

/// Keeps the first count only where the second is zero.
pub(super) fn unless_present(count: IBig, other: IBig) -> IBig {
    if other.is_zero() { count } else { IBig::ZERO }
}

pub(super) fn is_included(call: &mut Call) -> Outcome {
    let larger = counts(call, 1)?;
    value(
        counts(call, 0)?
            .iter()
            .all(|(member, count)| larger.get(member).is_some_and(|most| count <= most)),
    )
}

pub(super) fn cardinality(call: &Call) -> Result<IBig, Unknown> {
    Ok(counts(call, 0)?.into_values().sum())
}

/// Only a collection with one member leaves no choice.
pub(super) fn choose(call: &mut Call) -> Outcome {
    let only = <[Value; 1]>::try_from(Vec::from_iter(counts(call, 0)?.into_keys()));
    only.map(|[member]| member)
        .map_err(|_| Unknown::Unspecified(call.op_name))
}

fn image(call: &mut Call, member: &Value) -> Outcome {
    call.evaluator
        .apply(&call.args[0], std::slice::from_ref(member))
}

fn holds(call: &mut Call, member: &Value) -> Result<bool, Unknown> {
    image(call, member)?.as_bool().ok_or(ILL_SORTED)
}

pub(super) fn map(call: &mut Call) -> Outcome {
    let images = counts(call, 1)?
        .into_iter()
        .map(|(member, count)| Ok((image(call, &member)?, count)));
    let images = images.collect::<Result<Vec<_>, _>>()?;
    gather(call.sort, images)
}

pub(super) fn filter(call: &mut Call) -> Outcome {
    let mut kept = Vec::new();
    for (member, count) in counts(call, 1)? {
        kept.extend(holds(call, &member)?.then_some((member, count)));
    }
    gather(call.sort, kept)
}

pub(super) fn all(call: &mut Call) -> Outcome {
    value(all_hold(
        counts(call, 1)?.keys().map(|member| holds(call, member)),
    )?)
}

pub(super) fn some(call: &mut Call) -> Outcome {
    value(!all_hold(
        counts(call, 1)?
            .keys()
            .map(|member| holds(call, member).map(|truth| !truth)),
    )?)
}

pub(super) fn fold(call: &mut Call) -> Outcome {
    fold_in_any_order(call, &counts(call, 2)?)
}

/// Folds the first argument from the second. The order is the solver's choice, so all orders must agree.
pub(super) fn fold_in_any_order(call: &mut Call, members: &Counts) -> Outcome {
    let copies = |count| usize::try_from(count).unwrap_or(usize::MAX);
    let items = members
        .iter()
        .flat_map(|(member, count)| std::iter::repeat_n(member, copies(count)));
    let items: Vec<&Value> = items.take(MAX_FOLDED + 1).collect();
    if items.len() > MAX_FOLDED {
        return Err(Unknown::Undecided("the order of a long fold"));
    }
    // The total of each subset of the items, at the index whose bits name the subset.
    let mut totals = vec![call.args[1].clone()];
    for subset in 1..1usize << items.len() {
        for last in (0..items.len()).filter(|last| subset >> last & 1 == 1) {
            let args = [items[last].clone(), totals[subset ^ (1 << last)].clone()];
            let total = call.evaluator.apply(&call.args[0], &args)?;
            match totals.get(subset) {
                None => totals.push(total),
                Some(earlier) if call.evaluator.equal(earlier, &total)? => {}
                Some(_) => return Err(Unknown::Unspecified(call.op_name)),
            }
        }
    }
    totals.pop().ok_or(ILL_SORTED)
}
