//! Arrays and functions as values: listed entries, and a rule for every other point.

use std::collections::BTreeMap;
use std::sync::Arc;

use rpds::RedBlackTreeMapSync;

use super::{Extent, Outcome, Size, Unknown, Value};
use crate::id::{SymbolId, TermId};

/// The most nodes in a table's keys and elements, written out.
const MAX_NODES: u32 = 1 << 20;

pub type Entries = BTreeMap<Vec<Value>, Value>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Table {
    /// What the table gives wherever it has no entry.
    pub fill: Fill,
    /// Keys are canonical. The map is persistent, so that the arrays of a chain of `store`s share it.
    pub entries: RedBlackTreeMapSync<Vec<Value>, Value>,
    pub domain: Size,
    /// How many of the entries' elements are not canonical.
    uncanonical_elements: usize,
    pub(super) extent: Extent,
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

impl Fill {
    pub(crate) fn values(&self) -> Vec<&Value> {
        match self {
            Fill::Value(value) => vec![value],
            Fill::Lambda(_, captured) => captured.iter().map(|bound| &bound.1).collect(),
            Fill::Symbol(_) => vec![],
            Fill::Partial(function, values) | Fill::Map(function, values) => {
                values.iter().chain([function]).collect()
            }
        }
    }

    fn is_constant(&self, element: &Value) -> bool {
        matches!(self, Fill::Value(default) if default == element)
    }
}

impl Table {
    /// How many entries it lists.
    pub(crate) fn len(&self) -> usize {
        self.entries.size()
    }

    /// The same table with one more point, in time and memory that are logarithmic in its entries.
    pub(crate) fn stored(&self, key: Vec<Value>, element: Value, domain: Size) -> Outcome {
        let mut table = Table {
            domain,
            ..self.clone()
        };
        if let Some(old) = self.entries.get(&key) {
            table.extent.nodes -= Extent::around(key.iter().chain([old])).nodes - 1;
            table.uncanonical_elements -= usize::from(!old.is_canonical());
        }
        if table.fill.is_constant(&element) {
            table.entries.remove_mut(&key);
        } else {
            table.insert(key, element)?;
        }
        table.extent.canonical = table.is_canonical(|| false);
        Ok(Value::Table(Arc::new(table)))
    }

    fn insert(&mut self, key: Vec<Value>, element: Value) -> Result<(), Unknown> {
        let added = Extent::around(key.iter().chain([&element]));
        let nodes = self.extent.nodes.saturating_add(added.nodes - 1);
        self.extent = Extent {
            depth: self.extent.depth.max(added.depth),
            nodes,
            ..self.extent
        }
        .within(MAX_NODES)?;
        self.uncanonical_elements += usize::from(!element.is_canonical());
        self.entries.insert_mut(key, element);
        Ok(())
    }

    /// One meaning has one form only if the default is the commonest value, the least one of a tie.
    /// `is_default_commonest` is asked where the number of entries does not show that.
    fn is_canonical(&self, is_default_commonest: impl FnOnce() -> bool) -> bool {
        self.uncanonical_elements == 0
            && matches!(&self.fill, Fill::Value(default) if default.is_canonical())
            && match self.domain {
                Size::Vast => true,
                Size::Exactly(size) => size > 2 * self.len() as u64 || is_default_commonest(),
                Size::AtLeast(_) | Size::Open => false,
            }
    }
}

impl Value {
    /// A table as given. `Evaluator::table` also brings one to its canonical form.
    pub fn table(fill: Fill, entries: Entries, domain: Size) -> Outcome {
        let extent = Extent::around(fill.values()).within(MAX_NODES)?;
        let mut table = Table {
            fill,
            entries: Default::default(),
            domain,
            uncanonical_elements: 0,
            extent,
        };
        for (key, element) in entries {
            if !table.fill.is_constant(&element) {
                table.insert(key, element)?;
            }
        }
        table.extent.canonical = table.is_canonical(|| {
            let filled = domain.least().saturating_sub(table.len() as u64);
            matches!(&table.fill, Fill::Value(default) if commonest(table.entries.values())
                .is_none_or(|(value, count)| (filled, value) > (count, default)))
        });
        Ok(Value::Table(Arc::new(table)))
    }
}

/// The value that occurs most, the least one of a tie, and its count.
pub(crate) fn commonest<'v>(values: impl Iterator<Item = &'v Value>) -> Option<(&'v Value, u64)> {
    let mut counts: BTreeMap<&Value, u64> = BTreeMap::new();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    counts.into_iter().rev().max_by_key(|counted| counted.1)
}
