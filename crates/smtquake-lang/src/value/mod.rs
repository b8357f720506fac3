//! What terms evaluate to. A value does not carry its sort.

mod memory;
mod table;

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use dashu_base::BitTest;
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

use crate::domain::float::{Float, Rounding};
use crate::domain::real::Real;
use crate::domain::regex::Regex;
use crate::id::SymbolId;
pub(crate) use table::commonest;
pub use table::{Entries, Fill, Table};

/// How deep values nest; it bounds the recursion of comparing and dropping them.
const MAX_DEPTH: u32 = 600;
/// The most nodes in a datatype value written out, as comparing one ignores sharing.
const MAX_NODES: u32 = 1 << 18;

pub type Outcome = Result<Value, Unknown>;

/// Why there is no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unknown {
    Unassigned(SymbolId),
    Unspecified(&'static str),
    Disputed(&'static str),
    Undecided(&'static str),
    Quantifier,
    Recursion(SymbolId),
    Budget,
}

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
        BitVec {
            width,
            bits: number & Self::ones(width).bits,
        }
    }

    pub fn ones(width: u32) -> Self {
        BitVec {
            width,
            bits: UBig::ones(width as usize),
        }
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

/// What is known of a value without walking it. It takes no part in comparing values.
#[derive(Clone, Copy, Debug)]
struct Extent {
    /// At least the depth: it does not fall when a table's entry is replaced.
    depth: u32,
    nodes: u32,
    canonical: bool,
}

impl PartialEq for Extent {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Extent {}

impl PartialOrd for Extent {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Extent {
    fn cmp(&self, _: &Self) -> Ordering {
        Ordering::Equal
    }
}

impl Hash for Extent {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl Extent {
    fn around<'v>(values: impl IntoIterator<Item = &'v Value>) -> Extent {
        values.into_iter().map(Value::extent).fold(
            Extent {
                depth: 1,
                nodes: 1,
                canonical: true,
            },
            |all, one| Extent {
                depth: all.depth.max(one.depth + 1),
                nodes: all.nodes.saturating_add(one.nodes),
                canonical: all.canonical && one.canonical,
            },
        )
    }

    fn within(self, most_nodes: u32) -> Result<Extent, Unknown> {
        if self.depth > MAX_DEPTH || self.nodes > most_nodes {
            Err(Unknown::Budget)
        } else {
            Ok(self)
        }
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
        let extent = Extent::around(&fields).within(MAX_NODES)?;
        Ok(Value::Record(Arc::new(Record {
            constructor,
            fields,
            extent,
        })))
    }

    /// About how many steps it takes to compare two values part by part.
    pub(crate) fn comparison_steps(&self, other: &Value) -> usize {
        let nodes = match (self, other) {
            (Value::Record(a), Value::Record(b)) if !Arc::ptr_eq(a, b) => {
                a.extent.nodes.min(b.extent.nodes)
            }
            (Value::Table(a), Value::Table(b)) if !Arc::ptr_eq(a, b) && a.len() == b.len() => {
                a.extent.nodes
            }
            _ => 0,
        };
        nodes as usize / 8
    }

    fn extent(&self) -> Extent {
        let leaf = |canonical| Extent {
            depth: 0,
            nodes: 1,
            canonical,
        };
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
            Value::Real(real) => real
                .to_rational()
                .map(Value::rational)
                .ok_or(Unknown::Undecided("an irrational key")),
            _ => Err(Unknown::Undecided("a key with no canonical form")),
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self {
            Value::Bool(truth) => Some(*truth),
            _ => None,
        }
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
