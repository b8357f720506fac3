//! The one operator table. Each theory's file gives its rows: spellings, indices, sort rule and meaning.

mod arithmetic;
mod array;
mod bag;
mod bit_vector;
mod build;
mod collection;
mod core;
mod field;
mod float;
mod function;
mod relation;
mod separation;
mod sequence;
mod set;
mod string;
mod transcendental;
mod tuple;
mod word;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

pub(crate) use arithmetic::{UNDECIDED_SIGN, compare};

use crate::operator::{Aim, ILL_SORTED, Meaning, Shape, SortRule, all_hold, decided, value};
pub use crate::operator::{Call, Gate, Instance, Lazy, Op, OpRef, Theory, Typing};

fn rows() -> Vec<(Theory, Vec<Op>)> {
    vec![
        (Theory::Core, core::rows()),
        (Theory::Ints, arithmetic::int_rows()),
        (Theory::Reals, arithmetic::real_rows()),
        (Theory::BitVectors, bit_vector::rows()),
        (Theory::Arrays, array::rows()),
        (Theory::HigherOrder, function::rows()),
        (Theory::Strings, string::rows()),
        (Theory::Transcendentals, transcendental::rows()),
        (Theory::Floats, float::rows()),
        (Theory::Sequences, sequence::rows()),
        (Theory::Datatypes, tuple::rows()),
        (Theory::Sets, set::rows()),
        (Theory::Relations, relation::relation_rows()),
        (Theory::Bags, bag::rows()),
        (Theory::Bags, relation::table_rows()),
        (Theory::FiniteFields, field::rows()),
        (Theory::Core, separation::rows()),
    ]
}

/// A standard operator. `names` are spellings apart by spaces, with those that are only read after a `|`.
/// `operator/signature.rs` explains the signature.
fn op(names: &'static str, signature: &'static str, meaning: Meaning) -> Op {
    let (names, aliases) = names.split_once(" | ").unwrap_or((names, ""));
    Op {
        index: 0,
        theory: Theory::Core,
        names: names.split_whitespace().collect(),
        aliases: aliases.split_whitespace().collect(),
        signature,
        standard: true,
        disputed: false,
        generated: true,
        evaluated: true,
        allows_single: false,
        lazy: None,
        gate: None,
        meaning,
        shape: Shape::parse(signature),
        index_ranges: &[],
        rule: None,
        aim: None,
    }
}

/// An operator that only some solvers have, with the meaning that they document.
fn own(names: &'static str, signature: &'static str, meaning: Meaning) -> Op {
    Op {
        standard: false,
        ..op(names, signature, meaning)
    }
}

/// An operator that is sort-checked and never evaluated or generated.
fn opaque(names: &'static str, signature: &'static str) -> Op {
    Op {
        evaluated: false,
        ..own(names, signature, |call| call.disputed())
            .disputed()
            .read_only()
    }
}

impl Op {
    /// One index for each range; generated indices stay in it.
    fn indexed(self, index_ranges: &'static [(u32, u32)]) -> Op {
        Op {
            index_ranges,
            ..self
        }
    }

    /// A sort rule that the signature cannot state.
    fn rule(self, rule: SortRule) -> Op {
        Op {
            rule: Some(rule),
            ..self
        }
    }

    /// How to generate it, where the signature cannot say.
    fn aim(self, aim: Aim) -> Op {
        Op {
            aim: Some(aim),
            ..self
        }
    }

    fn disputed(self) -> Op {
        Op {
            disputed: true,
            ..self
        }
    }

    fn read_only(self) -> Op {
        Op {
            generated: false,
            ..self
        }
    }

    fn or_single(self) -> Op {
        Op {
            allows_single: true,
            ..self
        }
    }

    fn lazy(self, lazy: Lazy) -> Op {
        Op {
            lazy: Some(lazy),
            ..self
        }
    }

    fn gated(self, gate: Gate) -> Op {
        Op {
            gate: Some(gate),
            ..self
        }
    }
}

pub fn all() -> &'static [Op] {
    static TABLE: LazyLock<Vec<Op>> = LazyLock::new(|| {
        let rows = rows()
            .into_iter()
            .flat_map(|(theory, ops)| ops.into_iter().map(move |op| Op { theory, ..op }));
        rows.enumerate()
            .map(|(index, op)| Op { index, ..op })
            .collect()
    });
    &TABLE
}

/// The operators that a name can mean, in the order to try them.
pub fn named(name: &str) -> &'static [OpRef] {
    static BY_NAME: LazyLock<FxHashMap<&str, Vec<OpRef>>> = LazyLock::new(|| {
        let mut by_name: FxHashMap<&str, Vec<OpRef>> = FxHashMap::default();
        for op in all() {
            for name in op.names.iter().chain(&op.aliases) {
                by_name.entry(name).or_default().push(op);
            }
        }
        by_name
    });
    BY_NAME.get(name).map_or(&[], Vec::as_slice)
}
