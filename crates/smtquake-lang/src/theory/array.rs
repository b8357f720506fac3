//! Arrays, and z3's sets, which are arrays of Booleans.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Call, Gate, ILL_SORTED, Op, all_hold, op, opaque, own, value};
use crate::sort::{Signature, Sort};
use crate::value::{Entries, Fill, Outcome, Unknown, Value};

const BY_FORMULA: Unknown = Unknown::Undecided("an array given by a formula");

pub(super) fn rows() -> Vec<Op> {
    vec![
        op("select", "(Array I E) I -> E", select),
        op("store", "(Array I E) I E -> (Array I E)", store),
        own("select", "(Array I E) I ... -> E", select)
            .read_only()
            .rule(|_, args, _| match args {
                [Sort::Array(map), index @ ..] if map.params.iter().eq(index.iter().copied()) => {
                    Some(map.result.clone())
                }
                _ => None,
            }),
        own("store", "(Array I E) I E ... -> (Array I E)", store)
            .read_only()
            .rule(|_, args, _| match args {
                [array @ Sort::Array(_), rest @ ..] if array.parts().eq(rest.iter().copied()) => {
                    Some((*array).clone())
                }
                _ => None,
            }),
        own("const", "(lit E) -> (Array I E)", constant).gated(Gate::ExtendedArrays),
        own("const", "(lit E) -> (Array I E)", constant)
            .read_only()
            .rule(|_, args, ascribed| match (args, ascribed?) {
                ([element], array @ Sort::Array(map)) if map.result == **element => {
                    Some(array.clone())
                }
                _ => None,
            }),
        // The first argument is written as an index: `((_ map f) a)`, `(_ as-array f)`.
        own("map", "(lit (-> A B)) (Array I A) -> (Array I B)", map).rule(map_sort),
        own("as-array", "(-> A B) -> (Array A B)", |c| {
            Ok(c.args[0].clone())
        })
        .read_only()
        .rule(|_, args, _| match args {
            [Sort::Fun(signature)] => Some(Sort::Array(signature.clone())),
            _ => None,
        }),
        opaque("default", "(Array I E) -> E"),
        own(
            "eqrange",
            "(Array Int E) (Array Int E) Int Int -> Bool",
            equal_in_range,
        )
        .gated(Gate::ExtendedArrays),
        own(
            "eqrange",
            "(Array V E) (Array V E) V V -> Bool",
            equal_in_range,
        )
        .gated(Gate::ExtendedArrays),
        opaque("eqrange", "(Array I E) (Array I E) I I -> Bool").gated(Gate::ExtendedArrays),
        own(
            "union",
            "(Array I Bool) (Array I Bool) ... -> (Array I Bool)",
            |c| on_members(c, |all| all.contains(&true)),
        ),
        own(
            "intersection",
            "(Array I Bool) (Array I Bool) ... -> (Array I Bool)",
            |c| on_members(c, |all| !all.contains(&false)),
        ),
        own(
            "setminus",
            "(Array I Bool) (Array I Bool) -> (Array I Bool)",
            |c| on_members(c, |all| all == [true, false]),
        ),
        own("complement", "(Array I Bool) -> (Array I Bool)", |c| {
            on_members(c, |all| all == [false])
        }),
        own("subset", "(Array I Bool) (Array I Bool) -> Bool", |c| {
            let both = on_members(c, |all| !all.contains(&false))?;
            value(c.evaluator.equal(&both, &c.args[0])?)
        }),
    ]
}

fn select(call: &mut Call) -> Outcome {
    call.evaluator.apply(&call.args[0], &call.args[1..])
}

fn store(call: &mut Call) -> Outcome {
    let (table, [_, index @ .., element]) = (call.table(0)?, call.args) else {
        return Err(ILL_SORTED);
    };
    let key = index.iter().map(Value::key).collect::<Result<_, _>>()?;
    call.evaluator.store(call.sort, table, key, element.clone())
}

fn constant(call: &mut Call) -> Outcome {
    call.evaluator
        .table(call.sort, Fill::Value(call.args[0].clone()), Entries::new())
}

/// Both bounds are included, and bit-vectors are unsigned.
fn equal_in_range(call: &mut Call) -> Outcome {
    let place = |index: &Value| match index {
        Value::Int(number) => Ok(number.clone()),
        Value::BitVec(bits) => Ok(bits.unsigned()),
        _ => Err(ILL_SORTED),
    };
    let left = call.table(0)?;
    let right = call.table(1)?;
    let range = place(&call.args[2])?..=place(&call.args[3])?;
    let (Fill::Value(left_default), Fill::Value(right_default)) = (&left.fill, &right.fill) else {
        return Err(BY_FORMULA);
    };
    let keys: BTreeSet<_> = left.entries.keys().chain(right.entries.keys()).collect();
    call.spend(keys.len())?;
    let inside = keys
        .into_iter()
        .filter(|key| place(&key[0]).is_ok_and(|index| range.contains(&index)));
    let mut pairs: Vec<_> = inside
        .map(|key| {
            (
                left.entries.get(key).unwrap_or(left_default),
                right.entries.get(key).unwrap_or(right_default),
            )
        })
        .collect();
    if range.end() - range.start() >= pairs.len().into() {
        pairs.push((left_default, right_default));
    }
    value(all_hold(
        pairs.into_iter().map(|(a, b)| call.evaluator.equal(a, b)),
    )?)
}

fn map_sort(_: &[u32], args: &[&Sort], _: Option<&Sort>) -> Option<Sort> {
    let [Sort::Fun(function), arrays @ ..] = args else {
        return None;
    };
    let params = arrays.first()?.signature()?.params.clone();
    let fits = |(array, param): (&&Sort, &Sort)| matches!(array, Sort::Array(map) if map.params == params && map.result == *param);
    (arrays.len() == function.params.len() && arrays.iter().zip(&function.params).all(fits)).then(
        || {
            Sort::Array(Arc::new(Signature {
                params: params.clone(),
                result: function.result.clone(),
            }))
        },
    )
}

fn map(call: &mut Call) -> Outcome {
    let function = &call.args[0];
    pointwise(call, 1, |call, elements| {
        call.evaluator.apply(function, elements)
    })
    .or_else(|_| {
        call.evaluator.table(
            call.sort,
            Fill::Map(function.clone(), call.args[1..].to_vec()),
            Entries::new(),
        )
    })
}

fn on_members(call: &mut Call, keep: fn(&[bool]) -> bool) -> Outcome {
    pointwise(call, 0, |_, elements| {
        value(keep(
            &elements
                .iter()
                .filter_map(Value::as_bool)
                .collect::<Vec<_>>(),
        ))
    })
}

/// Combines the arrays from argument `first` on, index by index.
fn pointwise(
    call: &mut Call,
    first: usize,
    combine: impl Fn(&mut Call, &[Value]) -> Outcome,
) -> Outcome {
    let tables = (first..call.args.len())
        .map(|position| call.table(position))
        .collect::<Result<Vec<_>, _>>()?;
    let defaults = tables.iter().map(|table| match &table.fill {
        Fill::Value(default) => Ok(default.clone()),
        _ => Err(BY_FORMULA),
    });
    let defaults = defaults.collect::<Result<Vec<_>, _>>()?;
    let mut entries = Entries::new();
    for key in tables.iter().flat_map(|table| table.entries.keys()) {
        call.spend(tables.len())?;
        let held = tables
            .iter()
            .zip(&defaults)
            .map(|(table, default)| table.entries.get(key).unwrap_or(default).clone());
        entries.insert(key.clone(), combine(call, &held.collect::<Vec<_>>())?);
    }
    let fill = Fill::Value(combine(call, &defaults)?);
    let sort = if call.sort.signature().is_some() {
        call.sort
    } else {
        call.arg_sort(first)
    };
    call.evaluator.table(sort, fill, entries)
}
