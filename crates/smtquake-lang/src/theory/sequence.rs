//! Sequences, with z3's maps and folds over them.

use dashu_int::IBig;

use super::word::{
    extract, find, index_of, last_index_of, power, replace, replace_all, reverse, update,
};
use super::{Call, Op, opaque, own, value};
use crate::value::{Outcome, Unknown, Value};

pub(super) fn rows() -> Vec<Op> {
    vec![
        own("seq.empty", "-> (Seq E)", |_| value(Vec::<Value>::new())),
        own("seq.unit", "E -> (Seq E)", |c| value(c.args.to_vec())),
        own("seq.++ | str.++", "(Seq E) (Seq E) ... -> (Seq E)", |c| {
            value(c.all(Call::seq)?.concat())
        })
        .or_single(),
        own("seq.len | str.len", "(Seq E) -> Int", |c| {
            Ok(Value::int(c.seq(0)?.len()))
        }),
        own("seq.nth", "(Seq E) Int -> E", |c| {
            nth(c)?.map_or_else(|| c.unspecified("seq.nth_u", c.args), Ok)
        }),
        // z3 writes this for an index that it knows to be in range.
        own("seq.nth_i", "(Seq E) Int -> E", |c| {
            nth(c)?.map_or(c.disputed(), Ok)
        })
        .disputed()
        .read_only(),
        // A code point in cvc5, and a character in z3.
        opaque("seq.nth", "String Int -> Int"),
        own("seq.at | str.at", "(Seq E) Int -> (Seq E)", |c| {
            value(extract(c.seq(0)?, c.int(1)?, &IBig::ONE))
        }),
        own(
            "seq.extract | str.substr",
            "(Seq E) Int Int -> (Seq E)",
            |c| value(extract(c.seq(0)?, c.int(1)?, c.int(2)?)),
        ),
        own(
            "seq.update | str.update",
            "(Seq E) Int (Seq E) -> (Seq E)",
            |c| value(update(c.seq(0)?, c.int(1)?, c.seq(2)?)),
        ),
        own("seq.rev | str.rev", "(Seq E) -> (Seq E)", |c| {
            value(reverse(c.seq(0)?))
        }),
        own(
            "seq.prefixof | str.prefixof",
            "(Seq E) (Seq E) -> Bool",
            |c| value(keys(c, 1)?.starts_with(&keys(c, 0)?)),
        ),
        own(
            "seq.suffixof | str.suffixof",
            "(Seq E) (Seq E) -> Bool",
            |c| value(keys(c, 1)?.ends_with(&keys(c, 0)?)),
        ),
        own(
            "seq.contains | str.contains",
            "(Seq E) (Seq E) -> Bool",
            |c| value(find(c, &keys(c, 0)?, &keys(c, 1)?)?.is_some()),
        ),
        own(
            "seq.indexof | str.indexof",
            "(Seq E) (Seq E) Int -> Int",
            |c| value(index_of(c, &keys(c, 0)?, &keys(c, 1)?, c.int(2)?)?),
        ),
        own("seq.indexof", "(Seq E) (Seq E) -> Int", |c| {
            value(index_of(c, &keys(c, 0)?, &keys(c, 1)?, &IBig::ZERO)?)
        })
        .read_only(),
        own("seq.last_indexof", "(Seq E) (Seq E) -> Int", |c| {
            last_index_of(c, &keys(c, 0)?, &keys(c, 1)?)?.map_or(c.disputed(), value)
        })
        .disputed(),
        own(
            "seq.replace | str.replace",
            "(Seq E) (Seq E) (Seq E) -> (Seq E)",
            |c| value(replace(c, &keys(c, 0)?, &keys(c, 1)?, c.seq(2)?)?),
        ),
        own(
            "seq.replace_all | str.replace_all",
            "(Seq E) (Seq E) (Seq E) -> (Seq E)",
            |c| value(replace_all(c, &keys(c, 0)?, &keys(c, 1)?, c.seq(2)?)?),
        ),
        own("seq.power", "(Seq E) Int -> (Seq E)", |c| {
            value(power(c, c.seq(0)?)?)
        })
        .disputed()
        .read_only(),
        own("seq.map", "(Array A B) (Seq A) -> (Seq B)", |c| {
            map(c, None)
        }),
        own("seq.mapi", "(Array Int A B) Int (Seq A) -> (Seq B)", |c| {
            map(c, Some(c.int(1)?))
        }),
        own(
            "seq.foldl seq.fold_left",
            "(Array B A B) B (Seq A) -> B",
            |c| fold(c, None),
        ),
        own(
            "seq.foldli seq.fold_lefti",
            "(Array Int B A B) Int B (Seq A) -> B",
            |c| fold(c, Some(c.int(1)?)),
        ),
    ]
}

/// The items in canonical form, so that searching may compare them structurally.
fn keys(call: &Call, position: usize) -> Result<Vec<Value>, Unknown> {
    call.seq(position)?.iter().map(Value::key).collect()
}

fn nth(call: &Call) -> Result<Option<Value>, Unknown> {
    let items = call.seq(0)?;
    Ok(usize::try_from(call.int(1)?)
        .ok()
        .and_then(|index| items.get(index))
        .cloned())
}

/// Applies the first argument to these values, after the item's number if items are numbered.
fn step(call: &mut Call, first: Option<&IBig>, place: usize, values: &[Value]) -> Outcome {
    let number = first.map(|first| Value::Int(first + IBig::from(place)));
    call.evaluator
        .apply(&call.args[0], &[number.as_slice(), values].concat())
}

fn map(call: &mut Call, first: Option<&IBig>) -> Outcome {
    let items = call.seq(call.args.len() - 1)?.chunks(1).enumerate();
    value(
        items
            .map(|(place, item)| step(call, first, place, item))
            .collect::<Result<Vec<_>, _>>()?,
    )
}

fn fold(call: &mut Call, first: Option<&IBig>) -> Outcome {
    let last = call.args.len() - 1;
    call.seq(last)?
        .iter()
        .enumerate()
        .try_fold(call.args[last - 1].clone(), |total, (place, item)| {
            step(call, first, place, &[total, item.clone()])
        })
}
