//! The one operator table. Each theory's file gives its rows: spellings, indices, sort rule and meaning.

mod arithmetic;
mod array;
mod bag;
mod bit_vector;
mod call;
mod collection;
mod core;
mod field;
mod float;
mod function;
mod relation;
mod separation;
mod sequence;
mod set;
mod shape;
mod string;
mod transcendental;
mod tuple;
mod word;

use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

pub(crate) use arithmetic::compare;
pub use call::Call;
pub(crate) use call::{ILL_SORTED, all_hold};
use shape::Shape;
pub use shape::{Instance, Typing};

use crate::eval::Outcome;
use crate::rng::Rng;
use crate::sort::Sort;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Theory {
    Core,
    Ints,
    Reals,
    Transcendentals,
    BitVectors,
    Floats,
    Arrays,
    Uninterpreted,
    HigherOrder,
    Strings,
    Sequences,
    Datatypes,
    Sets,
    Relations,
    Bags,
    FiniteFields,
    Quantifiers,
}

impl Theory {
    /// Each theory with the name that flags and the manual use.
    pub const ALL: [(Theory, &str); 17] = [
        (Theory::Core, "core"),
        (Theory::Ints, "ints"),
        (Theory::Reals, "reals"),
        (Theory::Transcendentals, "transcendentals"),
        (Theory::BitVectors, "bv"),
        (Theory::Floats, "fp"),
        (Theory::Arrays, "arrays"),
        (Theory::Uninterpreted, "uf"),
        (Theory::HigherOrder, "ho"),
        (Theory::Strings, "strings"),
        (Theory::Sequences, "seq"),
        (Theory::Datatypes, "datatypes"),
        (Theory::Sets, "sets"),
        (Theory::Relations, "relations"),
        (Theory::Bags, "bags"),
        (Theory::FiniteFields, "ff"),
        (Theory::Quantifiers, "quantifiers"),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }
}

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

pub type OpRef = &'static Op;
type Meaning = fn(&mut Call) -> Outcome;
type SortRule = fn(&[u32], &[&Sort], Option<&Sort>) -> Option<Sort>;
/// Indices and argument sorts that give the wanted sort; the last argument supplies any sort.
type Aim = fn(&Sort, &mut Rng, &mut dyn FnMut(&mut Rng) -> Sort) -> Option<(Vec<u32>, Vec<Sort>)>;

/// An operator whose value can be known though an argument's is not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lazy {
    And,
    Or,
    Implies,
    Ite,
}

/// What a solver has to be told before it takes an operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gate {
    ExtendedSets,
    ExtendedArrays,
}

pub struct Op {
    pub index: usize,
    pub theory: Theory,
    /// The spellings to try on a solver, best first.
    pub names: Vec<&'static str>,
    /// Further spellings that are only read.
    pub aliases: Vec<&'static str>,
    /// The sort rule as written in the table.
    pub signature: &'static str,
    /// Whether SMT-LIB defines it.
    pub standard: bool,
    /// Whether solvers give it different or no meanings at some arguments.
    pub disputed: bool,
    pub generated: bool,
    /// Whether it has a meaning here; if not, it is only sort-checked.
    pub evaluated: bool,
    /// Whether one argument alone is read as that argument.
    pub allows_single: bool,
    pub lazy: Option<Lazy>,
    pub gate: Option<Gate>,
    pub(crate) meaning: Meaning,
    shape: Shape,
    index_ranges: &'static [(u32, u32)],
    rule: Option<SortRule>,
    aim: Option<Aim>,
}

/// A standard operator. `names` are spellings apart by spaces, with those that are only read after a `|`.
/// `shape.rs` explains the signature.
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
    Op { standard: false, ..op(names, signature, meaning) }
}

/// An operator that is sort-checked and never evaluated or generated.
fn opaque(names: &'static str, signature: &'static str) -> Op {
    Op { evaluated: false, ..own(names, signature, |call| call.disputed()).disputed().read_only() }
}

impl Op {
    /// One index for each range; generated indices stay in it.
    fn indexed(self, index_ranges: &'static [(u32, u32)]) -> Op {
        Op { index_ranges, ..self }
    }

    /// A sort rule that the signature cannot state.
    fn rule(self, rule: SortRule) -> Op {
        Op { rule: Some(rule), ..self }
    }

    /// How to generate it, where the signature cannot say.
    fn aim(self, aim: Aim) -> Op {
        Op { aim: Some(aim), ..self }
    }

    fn disputed(self) -> Op {
        Op { disputed: true, ..self }
    }

    fn read_only(self) -> Op {
        Op { generated: false, ..self }
    }

    fn or_single(self) -> Op {
        Op { allows_single: true, ..self }
    }

    fn lazy(self, lazy: Lazy) -> Op {
        Op { lazy: Some(lazy), ..self }
    }

    fn gated(self, gate: Gate) -> Op {
        Op { gate: Some(gate), ..self }
    }

    pub fn name(&self) -> &'static str {
        self.names[0]
    }

    /// Whether its result sort has to be written with `as`.
    pub fn needs_ascription(&self) -> bool {
        self.shape.result_is_free
    }

    /// Whether solvers insist on a literal as this argument.
    pub fn wants_literal(&self, position: usize) -> bool {
        self.shape.wants_literal(position)
    }

    pub fn check(&self, indices: &[u32], args: &[&Sort], ascribed: Option<&Sort>) -> Option<Typing> {
        let typing = match self.rule {
            Some(rule) => {
                // Relations and tables share their rules, and the signature tells them apart.
                let result = rule(indices, args, ascribed).filter(|sort| self.shape.has_form_of(sort))?;
                Typing { result, to_real: Vec::new() }
            }
            None if indices.len() == self.index_ranges.len() => self.shape.check(indices, args, ascribed)?,
            None => return None,
        };
        (ascribed.is_none_or(|sort| *sort == typing.result) && !typing.result.is_too_large())
            .then_some(typing)
    }

    /// Whether some application may have this sort. A quick filter before `instantiate`.
    pub fn may_give(&self, sort: &Sort) -> bool {
        self.shape.may_give(sort)
    }

    /// Random indices and argument sorts for a result of the wanted sort, or of any.
    /// `any_sort` supplies sorts that the signature leaves free. It may fail by chance.
    pub fn instantiate(
        &self,
        wanted: Option<&Sort>,
        rng: &mut Rng,
        any_sort: &mut dyn FnMut(&mut Rng) -> Sort,
    ) -> Option<Instance> {
        let indices = self.index_ranges.iter().map(|&(low, high)| rng.between(low, high)).collect();
        let mut instance = self.shape.instantiate(indices, wanted, rng, any_sort)?;
        if let Some(aim) = self.aim {
            (instance.indices, instance.args) = aim(&instance.result, rng, any_sort)?;
        }
        let args: Vec<&Sort> = instance.args.iter().collect();
        self.check(&instance.indices, &args, Some(&instance.result))?.to_real.is_empty().then_some(instance)
    }
}

impl PartialEq for Op {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl Eq for Op {}

impl Hash for Op {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.index.hash(state);
    }
}

impl std::fmt::Debug for Op {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} : {}", self.name(), self.signature)
    }
}

pub fn all() -> &'static [Op] {
    static TABLE: LazyLock<Vec<Op>> = LazyLock::new(|| {
        let rows =
            rows().into_iter().flat_map(|(theory, ops)| ops.into_iter().map(move |op| Op { theory, ..op }));
        rows.enumerate().map(|(index, op)| Op { index, ..op }).collect()
    });
    &TABLE
}

/// The operators that a name can mean, in the order to try them.
pub fn named(name: &str) -> &'static [OpRef] {
    static BY_NAME: LazyLock<FxHashMap<&str, Vec<OpRef>>> = LazyLock::new(|| {
        let mut by_name: FxHashMap<&str, Vec<OpRef>> = FxHashMap::default();
        for op in all() {
            op.names.iter().chain(&op.aliases).for_each(|name| by_name.entry(name).or_default().push(op));
        }
        by_name
    });
    BY_NAME.get(name).map_or(&[], Vec::as_slice)
}
