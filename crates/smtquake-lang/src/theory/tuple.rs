//! cvc5's built-in datatypes: tuples and nullable values.

use super::{Call, ILL_SORTED, Op, own, value};
use crate::rng::Rng;
use crate::sort::Sort;
use crate::value::{Outcome, Unknown, Value};

pub(super) fn rows() -> Vec<Op> {
    vec![
        own("tuple mkTuple", "A ... -> R", |c| {
            Value::record(0, c.args.to_vec())
        })
        .rule(|indices, args, _| {
            (indices.is_empty() && !args.is_empty())
                .then(|| Sort::tuple(args.iter().copied().cloned().collect()))
        })
        .aim(|wanted, _, _| Some((vec![], columns(wanted)?.to_vec()))),
        own("tuple.unit tuple mkTuple", "-> (Tuple)", |_| {
            Value::record(0, Vec::new())
        }),
        own("tuple.select tupSel", "T -> A", |c| {
            Ok(c.record(0)?.fields[c.indices[0] as usize].clone())
        })
        .rule(|indices, args, _| match (indices, args) {
            (&[index], [tuple]) => columns(tuple)?.get(index as usize).cloned(),
            _ => None,
        })
        .aim(|wanted, rng, any_sort| {
            let mut parts: Vec<Sort> = (0..rng.below(3)).map(|_| any_sort(rng)).collect();
            let index = rng.below(parts.len() + 1);
            parts.insert(index, wanted.clone());
            Some((vec![index as u32], vec![Sort::tuple(parts)]))
        }),
        own("tuple.update", "T A -> T", |c| {
            let mut fields = c.record(0)?.fields.clone();
            fields[c.indices[0] as usize] = c.args[1].clone();
            Value::record(0, fields)
        })
        .rule(|indices, args, _| match (indices, args) {
            (&[index], &[tuple, new]) => {
                (columns(tuple)?.get(index as usize)? == new).then(|| tuple.clone())
            }
            _ => None,
        })
        .aim(|wanted, rng, _| {
            let index = rng.below(columns(wanted)?.len().max(1));
            Some((
                vec![index as u32],
                vec![wanted.clone(), columns(wanted)?.get(index)?.clone()],
            ))
        }),
        own("tuple.project", "T -> R", |c| {
            project(&c.args[0], c.indices)
        })
        .rule(|indices, args, _| {
            if let [tuple] = args {
                projected(tuple, indices)
            } else {
                None
            }
        })
        .aim(|wanted, rng, any_sort| {
            projecting_to(wanted, rng, any_sort).map(|(indices, tuple)| (indices, vec![tuple]))
        }),
        own("nullable.null", "-> (Nullable E)", |_| {
            Value::record(0, Vec::new())
        }),
        own("nullable.some", "E -> (Nullable E)", |c| {
            Value::record(1, c.args.to_vec())
        }),
        own("nullable.val", "(Nullable E) -> E", |c| {
            let held = c.record(0)?.fields.first().cloned();
            held.ok_or(Unknown::Unspecified("nullable.val"))
        }),
        own("nullable.is_null", "(Nullable E) -> Bool", |c| {
            value(c.record(0)?.fields.is_empty())
        }),
        own("nullable.is_some", "(Nullable E) -> Bool", |c| {
            value(!c.record(0)?.fields.is_empty())
        }),
        own(
            "nullable.lift",
            "(-> A B) (Nullable A) -> (Nullable B)",
            lift,
        )
        .rule(|indices, args, _| {
            let ([], [Sort::Fun(function), given @ ..]) = (indices, args) else {
                return None;
            };
            let params = function.params.iter().cloned();
            let wanted: Vec<Sort> = params.map(Sort::nullable).collect();
            let fits = wanted.iter().eq(given.iter().copied());
            fits.then(|| Sort::nullable(function.result.clone()))
        })
        .disputed(),
    ]
}

pub(super) fn columns(tuple: &Sort) -> Option<&[Sort]> {
    match tuple {
        Sort::Tuple(parts) => Some(parts),
        _ => None,
    }
}

pub(super) fn fields(tuple: &Value) -> Result<&[Value], Unknown> {
    if let Value::Record(record) = tuple {
        Ok(&record.fields)
    } else {
        Err(ILL_SORTED)
    }
}

fn pick<T: Clone>(items: &[T], indices: &[u32]) -> Option<Vec<T>> {
    indices
        .iter()
        .map(|&index| items.get(index as usize).cloned())
        .collect()
}

pub(super) fn project(tuple: &Value, indices: &[u32]) -> Outcome {
    Value::record(0, pick(fields(tuple)?, indices).ok_or(ILL_SORTED)?)
}

pub(super) fn projected(tuple: &Sort, indices: &[u32]) -> Option<Sort> {
    pick(columns(tuple)?, indices).map(Sort::tuple)
}

/// Indices and a tuple sort whose projection is the wanted tuple sort.
pub(super) fn projecting_to(
    wanted: &Sort,
    rng: &mut Rng,
    any_sort: &mut dyn FnMut(&mut Rng) -> Sort,
) -> Option<(Vec<u32>, Sort)> {
    let wanted = columns(wanted).filter(|parts| !parts.is_empty())?;
    let mut parts = wanted.to_vec();
    parts.extend(rng.chance(0.5).then(|| any_sort(rng)));
    rng.shuffle(&mut parts);
    let place = |sort: &Sort| {
        let fitting: Vec<u32> = (0..parts.len() as u32)
            .filter(|&i| parts[i as usize] == *sort)
            .collect();
        rng.pick(&fitting).copied()
    };
    Some((
        wanted.iter().map(place).collect::<Option<_>>()?,
        Sort::tuple(parts),
    ))
}

/// Null if any argument is. cvc5 reads a lifted `and` or `or` as SQL does, where false or true wins over null.
fn lift(call: &mut Call) -> Outcome {
    let all_fields = call.args[1..].iter().map(fields);
    let held = all_fields.collect::<Result<Vec<_>, _>>()?.concat();
    if held.len() == call.args.len() - 1 {
        return Value::record(1, vec![call.evaluator.apply(&call.args[0], &held)?]);
    }
    if held.iter().any(|value| value.as_bool().is_some()) {
        call.disputed()
    } else {
        Value::record(0, Vec::new())
    }
}
