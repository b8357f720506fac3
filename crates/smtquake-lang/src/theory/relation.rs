//! cvc5's relations and tables: sets and bags of tuples.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use dashu_base::BitTest;
use dashu_int::IBig;

use super::collection::{Counts, counts, fold_in_any_order, gather};
use super::tuple::{columns, fields, project, projected, projecting_to};
use super::{Call, Gate, Op, own};
use crate::rng::Rng;
use crate::sort::Sort;
use crate::value::{Outcome, Unknown, Value};

pub(super) fn relation_rows() -> Vec<Op> {
    vec![
        own("rel.transpose transpose", "(Set T) -> (Set R)", |c| {
            each_row(c, |row| {
                Value::record(0, fields(row)?.iter().rev().cloned().collect())
            })
        })
        .rule(|indices, args, _| {
            if let ([], [set @ Sort::Set(_)]) = (indices, args) {
                mirrored(set)
            } else {
                None
            }
        })
        .aim(|wanted, _, _| Some((vec![], vec![mirrored(wanted)?]))),
        own("rel.join join", "(Set T) (Set U) -> (Set R)", compose)
            .rule(|indices, args, _| {
                let ([], [a @ Sort::Set(_), b @ Sort::Set(_)]) = (indices, args) else {
                    return None;
                };
                let (last, left) = heading(a)?.split_last()?;
                let (first, right) = heading(b)?.split_first()?;
                (last == first && left.len() + right.len() > 0)
                    .then(|| like(a, [left, right].concat()))
            })
            .aim(|wanted, rng, any_sort| {
                let (left, right) =
                    heading(wanted)?.split_at(rng.below(heading(wanted)?.len() + 1));
                let link = [any_sort(rng)];
                Some((
                    vec![],
                    vec![
                        like(wanted, [left, &link].concat()),
                        like(wanted, [&link, right].concat()),
                    ],
                ))
            }),
        own(
            "rel.tclosure tclosure",
            "(Set (Tuple E E)) -> (Set (Tuple E E))",
            closure,
        ),
        own(
            "rel.iden iden",
            "(Set (Tuple E)) -> (Set (Tuple E E))",
            |c| each_row(c, |row| project(row, &[0, 0])),
        ),
        own(
            "rel.join_image join_image",
            "(Set (Tuple E E)) (lit Int) -> (Set (Tuple E))",
            join_image,
        )
        .gated(Gate::ExtendedSets)
        .disputed(),
        product(own(
            "rel.product product",
            "(Set T) (Set U) -> (Set R)",
            join,
        )),
        equijoin(own("rel.table_join", "(Set T) (Set U) -> (Set R)", join)),
        projection(own("rel.project", "(Set T) -> (Set R)", |c| {
            each_row(c, |row| project(row, c.indices))
        })),
        grouping(own("rel.group", "(Set T) -> (Set (Set T))", group)),
        aggregation(own(
            "rel.aggr",
            "(-> T B B) B (Set T) -> (Set B)",
            aggregate,
        )),
    ]
}

pub(super) fn table_rows() -> Vec<Op> {
    vec![
        product(own("table.product", "(Bag T) (Bag U) -> (Bag R)", join)),
        equijoin(own("table.join", "(Bag T) (Bag U) -> (Bag R)", join)),
        projection(own("table.project", "(Bag T) -> (Bag R)", |c| {
            each_row(c, |row| project(row, c.indices))
        })),
        grouping(own("table.group", "(Bag T) -> (Bag (Bag T))", group)),
        aggregation(own(
            "table.aggr",
            "(-> T B B) B (Bag T) -> (Bag B)",
            aggregate,
        )),
    ]
}

/// The sorts of a relation's or a table's columns.
fn heading(sort: &Sort) -> Option<&[Sort]> {
    columns(sort.element().filter(|_| !matches!(sort, Sort::Seq(_)))?)
}

/// A set or a bag of this element, whichever `pattern` is.
fn holding(pattern: &Sort, element: Sort) -> Sort {
    if let Sort::Set(_) = pattern {
        Sort::Set(Arc::new(element))
    } else {
        Sort::Bag(Arc::new(element))
    }
}

fn like(pattern: &Sort, heading: Vec<Sort>) -> Sort {
    holding(pattern, Sort::tuple(heading))
}

fn mirrored(sort: &Sort) -> Option<Sort> {
    Some(like(sort, heading(sort)?.iter().rev().cloned().collect()))
}

/// The sort of two collections' rows side by side, if each pair of indices names columns of one sort.
fn joined(indices: &[u32], args: &[&Sort]) -> Option<Sort> {
    let &[a, b] = args else { return None };
    let (left, right) = (heading(a)?, heading(b)?);
    let fits = |pair: &[u32]| matches!(*pair, [i, j] if left.get(i as usize).is_some_and(|sort| Some(sort) == right.get(j as usize)));
    (like(a, right.to_vec()) == *b && indices.chunks(2).all(fits))
        .then(|| like(a, [left, right].concat()))
}

fn halves(wanted: &Sort, rng: &mut Rng) -> Option<Vec<Sort>> {
    let all = heading(wanted).filter(|all| all.len() > 1)?;
    let (left, right) = all.split_at(1 + rng.below(all.len() - 1));
    Some(vec![
        like(wanted, left.to_vec()),
        like(wanted, right.to_vec()),
    ])
}

fn product(op: Op) -> Op {
    op.rule(|indices, args, _| joined(indices, args).filter(|_| indices.is_empty()))
        .aim(|wanted, rng, _| Some((vec![], halves(wanted, rng)?)))
}

fn equijoin(op: Op) -> Op {
    op.rule(|indices, args, _| joined(indices, args))
        .aim(|wanted, rng, _| {
            let args = halves(wanted, rng)?;
            let indices = args
                .iter()
                .map(|arg| Some(rng.below(heading(arg)?.len()) as u32));
            Some((indices.collect::<Option<_>>()?, args))
        })
}

fn projection(op: Op) -> Op {
    op.rule(|indices, args, _| {
        let &[rows] = args else { return None };
        heading(rows).and(Some(holding(rows, projected(rows.element()?, indices)?)))
    })
    .aim(|wanted, rng, any_sort| {
        let (indices, row) = projecting_to(wanted.element()?, rng, any_sort)?;
        Some((indices, vec![holding(wanted, row)]))
    })
}

fn grouping(op: Op) -> Op {
    op.disputed()
        .rule(|indices, args, _| {
            let &[rows] = args else { return None };
            heading(rows)
                .and(projected(rows.element()?, indices))
                .map(|_| holding(rows, rows.clone()))
        })
        .aim(|wanted, rng, _| {
            let rows = wanted.element()?;
            let count = heading(rows)?.len().max(1);
            Some((
                (0..=rng.below(2))
                    .map(|_| rng.below(count) as u32)
                    .collect(),
                vec![rows.clone()],
            ))
        })
}

fn aggregation(op: Op) -> Op {
    op.disputed().read_only().rule(|indices, args, _| {
        let &[function, start, rows] = args else {
            return None;
        };
        heading(rows).and(projected(rows.element()?, indices))?;
        (*function == Sort::function(vec![rows.element()?.clone(), start.clone()], start.clone()))
            .then(|| holding(rows, start.clone()))
    })
}

fn each_row(call: &mut Call, change: impl Fn(&Value) -> Outcome) -> Outcome {
    let changed = counts(call, 0)?
        .into_iter()
        .map(|(row, count)| Ok((call.evaluator.counted(change(&row))?, count)));
    let changed = changed.collect::<Result<Vec<_>, _>>()?;
    gather(call.sort, changed)
}

/// The rows that `combine` makes of each pair of the two arguments' rows.
fn pair_up(call: &mut Call, combine: impl Fn(&[Value], &[Value]) -> Option<Vec<Value>>) -> Outcome {
    let (left, right) = (counts(call, 0)?, counts(call, 1)?);
    call.spend(4 * left.len() * right.len())?;
    let mut rows = Vec::new();
    for (a, a_count) in &left {
        for (b, b_count) in &right {
            if let Some(row) = combine(fields(a)?, fields(b)?) {
                call.evaluator
                    .allocate((a_count.bit_len() + b_count.bit_len()) / 8)?;
                rows.push((
                    call.evaluator.counted(Value::record(0, row))?,
                    a_count * b_count,
                ));
            }
        }
    }
    gather(call.sort, rows)
}

fn join(call: &mut Call) -> Outcome {
    let pairs = call.indices.chunks(2);
    pair_up(call, |a, b| {
        pairs
            .clone()
            .all(|pair| a[pair[0] as usize] == b[pair[1] as usize])
            .then(|| [a, b].concat())
    })
}

fn compose(call: &mut Call) -> Outcome {
    pair_up(call, |a, b| {
        let ((last, left), (first, right)) = (a.split_last()?, b.split_first()?);
        (last == first).then(|| [left, right].concat())
    })
}

fn successors<'c>(call: &Call<'c, '_>) -> Result<BTreeMap<&'c Value, Vec<&'c Value>>, Unknown> {
    let mut successors: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for row in call.set(0)? {
        let pair = fields(row)?;
        successors.entry(&pair[0]).or_default().push(&pair[1]);
    }
    Ok(successors)
}

fn closure(call: &mut Call) -> Outcome {
    let successors = successors(call)?;
    let mut rows = Vec::new();
    for (&start, next) in &successors {
        let (mut reached, mut pending) = (BTreeSet::new(), next.clone());
        while let Some(end) = pending.pop() {
            call.spend(4)?;
            if reached.insert(end) {
                pending.extend(successors.get(end).into_iter().flatten());
                let row = Value::record(0, vec![start.clone(), end.clone()]);
                rows.push((call.evaluator.counted(row)?, IBig::ONE));
            }
        }
    }
    gather(call.sort, rows)
}

/// What is related to at least that many values. With a bound of zero that would be the universe.
fn join_image(call: &mut Call) -> Outcome {
    let least = call.int(1)?;
    if *least <= IBig::ZERO {
        return call.disputed();
    }
    let kept = successors(call)?
        .into_iter()
        .filter(|(_, next)| IBig::from(next.len()) >= *least);
    let rows = kept.map(|(start, _)| Ok((Value::record(0, vec![start.clone()])?, IBig::ONE)));
    gather(call.sort, rows.collect::<Result<Vec<_>, _>>()?)
}

/// Applies `summary` to each part whose rows agree in the indexed columns. Whether no rows make no
/// part or one empty part is not documented.
fn by_parts(call: &mut Call, summary: fn(&mut Call, Counts) -> Outcome) -> Outcome {
    let mut parts: BTreeMap<Value, Counts> = BTreeMap::new();
    for (row, count) in counts(call, call.args.len() - 1)? {
        parts
            .entry(project(&row, call.indices)?)
            .or_default()
            .insert(row, count);
    }
    if parts.is_empty() {
        return call.disputed();
    }
    let summaries = parts
        .into_values()
        .map(|part| Ok((summary(call, part)?, IBig::ONE)));
    let summaries = summaries.collect::<Result<Vec<_>, _>>()?;
    gather(call.sort, summaries)
}

fn group(call: &mut Call) -> Outcome {
    by_parts(call, |call, part| gather(call.arg_sort(0), part))
}

fn aggregate(call: &mut Call) -> Outcome {
    by_parts(call, |call, part| fold_in_any_order(call, &part))
}
