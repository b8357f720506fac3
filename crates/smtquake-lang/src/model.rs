//! An interpretation of a script's symbols: one that a solver printed, or one of ours.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::sort::{Name, Sort};
use crate::term::{Definition, Head, SymbolId, TermId, Terms};
use crate::value::Value;

#[derive(Clone, Debug)]
pub enum Meaning {
    Value(Value),
    Defined(Definition),
}

/// What a model says of an uninterpreted sort. Its members are numbered from 0.
#[derive(Clone, Copy, Debug, Default)]
pub struct Universe {
    pub known_members: u32,
    /// Whether those are all.
    pub closed: bool,
}

pub type Universes = IndexMap<Sort, Universe, FxBuildHasher>;

/// The value of a partial operator at arguments where it is unspecified.
#[derive(Clone, Debug)]
pub(crate) struct Point {
    pub application: TermId,
    pub args: Vec<Value>,
    pub value: Value,
}

/// How a model's text starts one: `(define-instance (x 1) (y (f a)))`.
pub const INSTANCE: &str = "define-instance";

/// Closed terms at which to try a quantifier: a counterexample, a Skolem value or a step of a derivation. It is
/// only a suggestion, so it may be tried on any quantifier that it fits.
#[derive(Clone, Debug, PartialEq)]
pub struct Instance(pub Vec<(Name, TermId)>);

impl Instance {
    /// A term for each variable that the body uses: by their names or, since printing may rename them, by their order.
    pub fn terms_for(
        &self,
        terms: &Terms,
        variables: &[SymbolId],
        body: TermId,
    ) -> Option<Vec<(SymbolId, TermId)>> {
        let fits =
            |variable: SymbolId, term: TermId| terms.symbol(variable).result == *terms.sort(term);
        let by_name = |&variable: &SymbolId| {
            let mut named = self
                .0
                .iter()
                .filter(|it| it.0 == terms.symbol(variable).name);
            Some((variable, named.find(|it| fits(variable, it.1))?.1))
        };
        let used = variables
            .iter()
            .filter(|it| terms.node(body).free().contains(it));
        used.map(by_name).collect::<Option<_>>().or_else(|| {
            let in_order = variables
                .iter()
                .zip(&self.0)
                .map(|(&variable, it)| fits(variable, it.1).then_some((variable, it.1)));
            in_order
                .collect::<Option<_>>()
                .filter(|_| variables.len() == self.0.len())
        })
    }
}

/// It belongs to the arena that it was read into, and to that arena's forks.
#[derive(Clone, Debug, Default)]
pub struct Model {
    meanings: BTreeMap<SymbolId, Meaning>,
    helpers: Vec<SymbolId>,
    pub universes: Universes,
    pub(crate) points: Vec<Point>,
    pub instances: Vec<Instance>,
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

    pub fn forget(&mut self, symbol: SymbolId) {
        self.meanings.remove(&symbol);
    }

    /// Forgets what it says of values that the standard leaves open, and every other helper that nothing calls.
    pub fn forget_unspecified(&mut self, terms: &Terms) {
        let own = self
            .meanings
            .keys()
            .filter(|symbol| !self.helpers.contains(symbol));
        let (mut pending, mut needed) = (Vec::from_iter(own.copied()), BTreeSet::new());
        while let Some(symbol) = pending.pop() {
            if let (true, Some(Meaning::Defined(definition))) =
                (needed.insert(symbol), self.get(symbol))
            {
                let heads = terms
                    .postorder(&[definition.body])
                    .into_iter()
                    .map(|it| &terms.node(it).head);
                pending.extend(heads.filter_map(|head| {
                    if let Head::Call(called) = head {
                        Some(*called)
                    } else {
                        None
                    }
                }));
            }
        }
        self.meanings.retain(|symbol, _| needed.contains(symbol));
        self.helpers.retain(|symbol| needed.contains(symbol));
        self.points.clear();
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
            .get(sort)
            .filter(|universe| universe.closed)
            .map(|universe| universe.known_members)
    }

    /// How many members the sort has at least.
    pub fn known_members(&self, sort: &Sort) -> u32 {
        self.universes
            .get(sort)
            .map_or(1, |universe| universe.known_members.max(1))
    }
}
