//! What an operator is: its spellings, sort rule and meaning. `theory` lists the operators.

mod call;
mod signature;

use std::hash::{Hash, Hasher};

pub use call::{Call, Evaluate};
pub(crate) use call::{ILL_SORTED, all_hold, decided, value};
pub(crate) use signature::Shape;
pub use signature::{Instance, Typing};

use crate::rng::Rng;
use crate::sort::Sort;
use crate::value::Outcome;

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

pub type OpRef = &'static Op;
pub(crate) type Meaning = fn(&mut Call) -> Outcome;
pub(crate) type SortRule = fn(&[u32], &[&Sort], Option<&Sort>) -> Option<Sort>;
/// Indices and argument sorts that give the wanted sort; the last argument supplies any sort.
pub(crate) type Aim =
    fn(&Sort, &mut Rng, &mut dyn FnMut(&mut Rng) -> Sort) -> Option<(Vec<u32>, Vec<Sort>)>;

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
    pub(crate) shape: Shape,
    pub(crate) index_ranges: &'static [(u32, u32)],
    pub(crate) rule: Option<SortRule>,
    pub(crate) aim: Option<Aim>,
}

impl Op {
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

    pub fn check(
        &self,
        indices: &[u32],
        args: &[&Sort],
        ascribed: Option<&Sort>,
    ) -> Option<Typing> {
        let typing = match self.rule {
            Some(rule) => {
                // Relations and tables share their rules, and the signature tells them apart.
                let result =
                    rule(indices, args, ascribed).filter(|sort| self.shape.has_form_of(sort))?;
                Typing {
                    result,
                    to_real: Vec::new(),
                }
            }
            None if indices.len() == self.index_ranges.len() => {
                self.shape.check(indices, args, ascribed)?
            }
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
        let indices = self
            .index_ranges
            .iter()
            .map(|&(low, high)| rng.between(low, high))
            .collect();
        let mut instance = self.shape.instantiate(indices, wanted, rng, any_sort)?;
        if let Some(aim) = self.aim {
            (instance.indices, instance.args) = aim(&instance.result, rng, any_sort)?;
        }
        let args: Vec<&Sort> = instance.args.iter().collect();
        self.check(&instance.indices, &args, Some(&instance.result))?
            .to_real
            .is_empty()
            .then_some(instance)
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
