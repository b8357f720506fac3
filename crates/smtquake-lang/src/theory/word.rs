//! What strings and sequences have in common, over slices whose items compare structurally.

use dashu_int::IBig;

use super::Call;
use crate::value::{Unknown, Value};

/// A character or a sequence's element.
pub(super) trait Item: Clone + PartialEq {
    /// The steps that one more copy of a word costs.
    fn copy_steps(word: &[Self]) -> usize;
}

impl Item for u32 {
    fn copy_steps(word: &[u32]) -> usize {
        word.len()
    }
}

impl Item for Value {
    fn copy_steps(word: &[Value]) -> usize {
        word.iter().map(Value::copy_steps).sum()
    }
}

/// A position from 0 to `length`, both included.
pub(super) fn position(index: &IBig, length: usize) -> Option<usize> {
    usize::try_from(index).ok().filter(|&index| index <= length)
}

pub(super) fn extract<T: Clone>(word: &[T], start: &IBig, count: &IBig) -> Vec<T> {
    match position(start, word.len()) {
        Some(start) if *count > IBig::ZERO => word[start..]
            .iter()
            .take(usize::try_from(count).unwrap_or(usize::MAX))
            .cloned()
            .collect(),
        _ => Vec::new(),
    }
}

pub(super) fn find<T: PartialEq>(
    call: &mut Call,
    word: &[T],
    part: &[T],
) -> Result<Option<usize>, Unknown> {
    for start in 0..(word.len() + 1).saturating_sub(part.len()) {
        let common = word[start..].iter().zip(part).take_while(|(a, b)| a == b);
        let agreed = common.count();
        if agreed == part.len() {
            return Ok(Some(start));
        }
        call.spend(agreed / 16)?;
    }
    Ok(None)
}

pub(super) fn index_of<T: PartialEq>(
    call: &mut Call,
    word: &[T],
    part: &[T],
    from: &IBig,
) -> Result<IBig, Unknown> {
    let Some(from) = position(from, word.len()) else {
        return Ok(IBig::NEG_ONE);
    };
    Ok(find(call, &word[from..], part)?.map_or(IBig::NEG_ONE, |found| (from + found).into()))
}

/// `None` for the empty part, on which releases differ.
pub(super) fn last_index_of<T: PartialEq + Clone>(
    call: &mut Call,
    word: &[T],
    part: &[T],
) -> Result<Option<IBig>, Unknown> {
    let found = find(call, &reverse(word), &reverse(part))?;
    Ok((!part.is_empty()).then(|| {
        found.map_or(IBig::NEG_ONE, |found| {
            (word.len() - part.len() - found).into()
        })
    }))
}

pub(super) fn replace<T: PartialEq + Clone>(
    call: &mut Call,
    word: &[T],
    old: &[T],
    new: &[T],
) -> Result<Vec<T>, Unknown> {
    Ok(find(call, word, old)?.map_or_else(
        || word.to_vec(),
        |at| [&word[..at], new, &word[at + old.len()..]].concat(),
    ))
}

pub(super) fn replace_all<T: Item>(
    call: &mut Call,
    mut word: &[T],
    old: &[T],
    new: &[T],
) -> Result<Vec<T>, Unknown> {
    let mut result = Vec::new();
    while let Some(at) = find(call, word, old)?.filter(|_| !old.is_empty()) {
        call.spend(1 + T::copy_steps(new))?;
        result.extend(word[..at].iter().chain(new).cloned());
        word = &word[at + old.len()..];
    }
    result.extend_from_slice(word);
    Ok(result)
}

/// Overwrites from `start` on, and keeps the length.
pub(super) fn update<T: Clone>(word: &[T], start: &IBig, new: &[T]) -> Vec<T> {
    let mut result = word.to_vec();
    if let Some(start) = position(start, word.len()) {
        for (slot, item) in result[start..].iter_mut().zip(new) {
            *slot = item.clone();
        }
    }
    result
}

pub(super) fn reverse<T: Clone>(word: &[T]) -> Vec<T> {
    word.iter().rev().cloned().collect()
}

/// The word as many times as the second argument says. z3 writes long values in its models so.
pub(super) fn power<T: Item>(call: &mut Call, word: &[T]) -> Result<Vec<T>, Unknown> {
    if *call.int(1)? < IBig::ZERO {
        return Err(Unknown::Disputed(call.op_name));
    }
    let times = call.int(1)?;
    let total =
        |each: usize| usize::try_from(times * IBig::from(each)).map_err(|_| Unknown::Budget);
    call.spend(total(T::copy_steps(word))?)?;
    Ok(word
        .iter()
        .cycle()
        .take(total(word.len())?)
        .cloned()
        .collect())
}
