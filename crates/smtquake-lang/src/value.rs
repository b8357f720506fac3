//! What terms evaluate to. A value does not carry its sort.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use dashu_base::BitTest;
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

use crate::domain::float::{Float, Rounding};
use crate::domain::real::Real;
use crate::domain::regex::Regex;
use crate::eval::{Outcome, Unknown};
use crate::term::{SymbolId, TermId};

/// How deep values nest; it bounds the recursion of comparing and dropping them.
const MAX_DEPTH: u32 = 600;
/// The most nodes in a datatype value written out, as comparing one ignores sharing.
const MAX_NODES: u32 = 1 << 18;

/// The derived comparisons are structural: they agree with SMT-LIB's `=` on canonical values only.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    Bool(bool),
    Int(IBig),
    Real(Real),
    BitVec(BitVec),
    Float(Arc<Float>),
    Rounding(Rounding),
    /// The least residue that is not negative.
    Field(UBig),
    String(Arc<[u32]>),
    Regex(Regex),
    Seq(Arc<[Value]>),
    /// Members are canonical.
    Set(Arc<BTreeSet<Value>>),
    /// Members are canonical, and their counts positive.
    Bag(Arc<BTreeMap<Value, IBig>>),
    /// A datatype's value, or a tuple.
    Record(Arc<Record>),
    /// An array or a function.
    Table(Arc<Table>),
    /// A member of an uninterpreted sort.
    Member(u32),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BitVec {
    pub width: u32,
    pub bits: UBig,
}

impl BitVec {
    /// The low `width` bits.
    pub fn new(width: u32, mut bits: UBig) -> Self {
        bits.clear_high_bits(width as usize);
        BitVec { width, bits }
    }

    /// The two's complement of `number`, cut to `width` bits.
    pub fn wrap(width: u32, number: IBig) -> Self {
        BitVec { width, bits: number & Self::ones(width).bits }
    }

    pub fn ones(width: u32) -> Self {
        BitVec { width, bits: UBig::ones(width as usize) }
    }

    pub fn is_negative(&self) -> bool {
        self.bits.bit(self.width as usize - 1)
    }

    pub fn unsigned(&self) -> IBig {
        self.bits.clone().into()
    }

    pub fn signed(&self) -> IBig {
        if self.is_negative() {
            self.unsigned() - (IBig::ONE << self.width as usize)
        } else {
            self.unsigned()
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Record {
    pub constructor: u32,
    pub fields: Vec<Value>,
    extent: Extent,
}

pub type Entries = BTreeMap<Vec<Value>, Value>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Table {
    /// What the table gives wherever it has no entry.
    pub fill: Fill,
    /// Keys are canonical.
    pub entries: Entries,
    pub domain: Size,
    extent: Extent,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Fill {
    Value(Value),
    /// A lambda term, with the values of the variables free in it.
    Lambda(TermId, Vec<(SymbolId, Value)>),
    Symbol(SymbolId),
    /// A function with its first arguments given.
    Partial(Value, Vec<Value>),
    /// A function applied to what each array holds at the index.
    Map(Value, Vec<Value>),
}

/// How many values a sort has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Size {
    Exactly(u64),
    /// Infinite, or more than could ever be listed.
    Vast,
    /// That many, or more in a larger universe.
    AtLeast(u64),
    /// It depends on a universe that the model does not give.
    Open,
}

impl Size {
    pub fn least(self) -> u64 {
        match self {
            Size::Exactly(count) | Size::AtLeast(count) => count,
            Size::Vast => u64::MAX,
            Size::Open => 1,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Extent {
    depth: u32,
    nodes: u32,
    canonical: bool,
}

impl Extent {
    fn around<'v>(values: impl IntoIterator<Item = &'v Value>) -> Extent {
        values.into_iter().map(Value::extent).fold(
            Extent { depth: 1, nodes: 1, canonical: true },
            |all, one| Extent {
                depth: all.depth.max(one.depth + 1),
                nodes: all.nodes.saturating_add(one.nodes),
                canonical: all.canonical && one.canonical,
            },
        )
    }

    fn bounded(self) -> Result<Extent, Unknown> {
        if self.depth > MAX_DEPTH || self.nodes > MAX_NODES { Err(Unknown::Budget) } else { Ok(self) }
    }
}

impl Value {
    pub fn int(number: impl Into<IBig>) -> Value {
        Value::Int(number.into())
    }

    pub fn rational(number: impl Into<RBig>) -> Value {
        Value::Real(Real::from(number.into()))
    }

    pub fn string(text: &str) -> Value {
        Value::String(text.chars().map(u32::from).collect())
    }

    pub fn record(constructor: u32, fields: Vec<Value>) -> Outcome {
        let extent = Extent::around(&fields).bounded()?;
        Ok(Value::Record(Arc::new(Record { constructor, fields, extent })))
    }

    /// A table as given. `Evaluator::table` also brings one to its canonical form.
    pub fn table(fill: Fill, mut entries: Entries, domain: Size) -> Outcome {
        if let Fill::Value(default) = &fill {
            entries.retain(|_, value| value != default);
        }
        let held: Vec<&Value> = match &fill {
            Fill::Value(value) => vec![value],
            Fill::Lambda(_, captured) => captured.iter().map(|bound| &bound.1).collect(),
            Fill::Symbol(_) => vec![],
            Fill::Partial(function, values) | Fill::Map(function, values) => {
                values.iter().chain([function]).collect()
            }
        };
        let listed = entries.iter().flat_map(|(key, value)| key.iter().chain([value]));
        let mut extent = Extent::around(held.into_iter().chain(listed)).bounded()?;
        // One meaning has one form only if the default is the commonest value, the least one of a tie.
        extent.canonical &= match (&fill, domain) {
            (Fill::Value(_), Size::Vast) => true,

            (Fill::Value(default), Size::Exactly(size)) => {
                let filled = size.saturating_sub(entries.len() as u64);
                filled > entries.len() as u64
                    || commonest(entries.values())
                        .is_none_or(|(value, count)| (filled, value) > (count, default))
            }
            _ => false,
        };
        Ok(Value::Table(Arc::new(Table { fill, entries, domain, extent })))
    }

    fn extent(&self) -> Extent {
        let leaf = |canonical| Extent { depth: 0, nodes: 1, canonical };
        match self {
            Value::Real(real) => leaf(real.as_rational().is_some()),
            Value::Regex(_) => leaf(false),
            Value::Seq(items) => Extent::around(items.iter()),
            Value::Set(members) => Extent::around(members.iter()),
            Value::Bag(members) => Extent::around(members.keys()),
            Value::Record(record) => record.extent,
            Value::Table(table) => table.extent,
            _ => leaf(true),
        }
    }

    /// Whether no other canonical value means the same.
    pub fn is_canonical(&self) -> bool {
        self.extent().canonical
    }

    /// This value as an array's index or a set's member.
    pub fn key(&self) -> Outcome {
        match self {
            _ if self.is_canonical() => Ok(self.clone()),
            Value::Real(real) => {
                real.to_rational().map(Value::rational).ok_or(Unknown::Undecided("an irrational key"))
            }
            _ => Err(Unknown::Undecided("a key with no canonical form")),
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Value::Bool(truth) = self { Some(*truth) } else { None }
    }

    /// An integer or a rational real, as a rational.
    pub fn as_rational(&self) -> Option<RBig> {
        match self {
            Value::Int(number) => Some(number.clone().into()),
            Value::Real(real) => real.as_rational().cloned(),
            _ => None,
        }
    }
}

/// The value that occurs most, the least one of a tie, and its count.
pub(crate) fn commonest<'v>(values: impl Iterator<Item = &'v Value>) -> Option<(&'v Value, u64)> {
    let mut counts: BTreeMap<&Value, u64> = BTreeMap::new();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    counts.into_iter().rev().max_by_key(|counted| counted.1)
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Value::Bool(truth)
    }
}

impl From<IBig> for Value {
    fn from(number: IBig) -> Self {
        Value::Int(number)
    }
}

impl From<Real> for Value {
    fn from(real: Real) -> Self {
        Value::Real(real)
    }
}

impl From<BitVec> for Value {
    fn from(bits: BitVec) -> Self {
        Value::BitVec(bits)
    }
}

impl From<Float> for Value {
    fn from(float: Float) -> Self {
        Value::Float(Arc::new(float))
    }
}

impl From<Regex> for Value {
    fn from(regex: Regex) -> Self {
        Value::Regex(regex)
    }
}

impl From<Vec<u32>> for Value {
    fn from(characters: Vec<u32>) -> Self {
        Value::String(characters.into())
    }
}

impl From<Vec<Value>> for Value {
    fn from(items: Vec<Value>) -> Self {
        Value::Seq(items.into())
    }
}
