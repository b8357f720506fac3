//! Applying a function value, to all its arguments or to the first few.

use super::{Call, Op, op};
use crate::sort::Sort;
use crate::value::{Entries, Fill, Outcome};

pub(super) fn rows() -> Vec<Op> {
    vec![
        op("@", "(-> A B) A -> B", apply).rule(|_, args, _| match args {
            [Sort::Fun(function), given @ ..] if !given.is_empty() => {
                let (first, rest) = function.params.split_at_checked(given.len())?;
                let fits = first.iter().eq(given.iter().copied());
                fits.then(|| Sort::function(rest.to_vec(), function.result.clone()))
            }
            _ => None,
        }),
    ]
}

fn apply(call: &mut Call) -> Outcome {
    let (function, given) = (&call.args[0], &call.args[1..]);
    if !matches!(call.sort, Sort::Fun(_)) {
        return call.evaluator.apply(function, given);
    }
    let table = call.table(0)?;
    match (&table.fill, given.iter().all(|arg| arg.is_canonical())) {
        (Fill::Value(_), true) => {
            call.spend(table.len() / 4)?;
            let rest = table.entries.iter().filter_map(|(key, value)| {
                Some((key.strip_prefix(given)?.to_vec(), value.clone()))
            });
            call.evaluator
                .table(call.sort, table.fill.clone(), rest.collect())
        }
        _ => call.evaluator.table(
            call.sort,
            Fill::Partial(function.clone(), given.to_vec()),
            Entries::new(),
        ),
    }
}
