//! An interpretation of a script's symbols: one that a solver printed, or one of ours.

use std::collections::BTreeMap;

use crate::sort::Sort;
use crate::term::{Definition, SymbolId, TermId};
use crate::value::Value;

#[derive(Clone, Debug)]
pub enum Meaning {
    Value(Value),
    Defined(Definition),
}

/// What a model says of an uninterpreted sort. Its members are numbered from 0.
#[derive(Clone, Debug)]
pub struct Universe {
    pub sort: Sort,
    pub known_members: u32,
    /// Whether those are all.
    pub closed: bool,
}

/// The value of a partial operator at arguments where it is unspecified.
#[derive(Clone, Debug)]
pub(crate) struct Point {
    pub application: TermId,
    pub args: Vec<Value>,
    pub value: Value,
}

/// It belongs to the arena that it was read into, and to that arena's forks.
#[derive(Clone, Debug, Default)]
pub struct Model {
    meanings: BTreeMap<SymbolId, Meaning>,
    helpers: Vec<SymbolId>,
    pub universes: Vec<Universe>,
    pub(crate) points: Vec<Point>,
}

impl Model {
    pub fn get(&self, symbol: SymbolId) -> Option<&Meaning> {
        self.meanings.get(&symbol)
    }

    pub fn meanings(&self) -> impl Iterator<Item = (SymbolId, &Meaning)> {
        self.meanings
            .iter()
            .map(|(symbol, meaning)| (*symbol, meaning))
    }

    pub fn assign(&mut self, symbol: SymbolId, value: Value) {
        self.meanings.insert(symbol, Meaning::Value(value));
    }

    pub fn define(&mut self, symbol: SymbolId, definition: Definition) {
        self.meanings.insert(symbol, Meaning::Defined(definition));
    }

    /// The symbols that the model brought itself: parts of other definitions, and `div0` and the like.
    pub fn helpers(&self) -> &[SymbolId] {
        &self.helpers
    }

    pub(crate) fn add_helper(&mut self, symbol: SymbolId) {
        self.helpers.push(symbol);
    }

    /// The size of an uninterpreted sort, if the model gives it.
    pub fn universe(&self, sort: &Sort) -> Option<u32> {
        self.universes
            .iter()
            .find(|universe| universe.closed && universe.sort == *sort)
            .map(|universe| universe.known_members)
    }

    /// How many members the sort has at least.
    pub fn known_members(&self, sort: &Sort) -> u32 {
        self.universes
            .iter()
            .find(|universe| universe.sort == *sort)
            .map_or(1, |universe| universe.known_members.max(1))
    }
}
