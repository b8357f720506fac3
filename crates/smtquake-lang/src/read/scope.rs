//! What names mean at a point in a script, and undoing that at `pop` or at a binder's end.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::script::Command;
use crate::sort::{Group, Name, Sort};
use crate::term::{SymbolId, TermId, Terms};

#[derive(Clone, Debug)]
pub(super) enum Binding {
    /// A `let`, a bound variable, or a `:named` term. It hides all else of its name.
    Term(TermId),
    Symbol(SymbolId),
    Constructor(Member),
    Tester(Member),
    Selector(Member, u32),
}

/// A constructor's place in its group.
#[derive(Clone, Debug)]
pub(super) struct Member {
    pub group: Arc<Group>,
    pub datatype: usize,
    pub constructor: u32,
}

#[derive(Clone, Debug)]
pub(super) enum SortBinding {
    Uninterpreted(usize),
    Alias(Vec<Arc<String>>, Sort),
    Datatype(Arc<Group>, usize),
    /// A datatype of the group being declared, and its arity.
    Sibling(usize, usize),
}

/// Names with a stack of meanings each, and a trail of the order in which they were bound.
pub(super) struct Names<T> {
    meanings: FxHashMap<Name, SmallVec<[T; 1]>>,
    trail: Vec<Name>,
}

impl<T> Default for Names<T> {
    fn default() -> Self {
        Names {
            meanings: FxHashMap::default(),
            trail: Vec::new(),
        }
    }
}

impl<T> Names<T> {
    /// Oldest first.
    #[inline]
    pub fn get(&self, name: &str) -> &[T] {
        self.meanings.get(name).map_or(&[], |meanings| meanings)
    }

    pub fn bind(&mut self, name: impl Into<Name>, meaning: T) {
        let name = name.into();
        self.meanings.entry(name.clone()).or_default().push(meaning);
        self.trail.push(name);
    }

    pub fn all(&self) -> impl Iterator<Item = &T> {
        self.meanings.values().flatten()
    }

    pub fn reserve(&mut self, count: usize) {
        self.meanings.reserve(count);
        self.trail.reserve(count);
    }

    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    pub fn undo(&mut self, mark: usize) {
        for name in self.trail.drain(mark.min(self.trail.len())..).rev() {
            self.meanings.get_mut(&name).and_then(SmallVec::pop);
        }
    }
}

#[derive(Default)]
pub(super) struct Scope {
    pub terms: Names<Binding>,
    pub sorts: Names<SortBinding>,
    /// Runs of levels pushed at once, each with the marks to go back to.
    levels: Vec<(usize, usize, usize)>,
    pub global_declarations: bool,
}

impl Scope {
    pub fn push(&mut self, count: usize) {
        if count > 0 {
            self.levels
                .push((count, self.terms.mark(), self.sorts.mark()));
        }
    }

    /// False if fewer levels were pushed.
    pub fn pop(&mut self, mut count: usize) -> bool {
        while count > 0 {
            let Some((pushed, terms, sorts)) = self.levels.pop() else {
                return false;
            };
            if !self.global_declarations {
                self.terms.undo(terms);
                self.sorts.undo(sorts);
            }
            if pushed > count {
                self.levels.push((pushed - count, terms, sorts));
            }
            count = count.saturating_sub(pushed);
        }
        true
    }

    pub fn is_nested(&self) -> bool {
        !self.levels.is_empty()
    }

    /// Binds what a command declares.
    pub fn declare(&mut self, command: &Command, terms: &Terms) {
        match command {
            Command::DeclareSort(name, arity) => self
                .sorts
                .bind(name.clone(), SortBinding::Uninterpreted(*arity)),
            Command::DeclareSortParameter(name) => {
                self.sorts.bind(
                    name.clone(),
                    SortBinding::Alias(vec![], Sort::Parameter(Arc::new(name.to_string()))),
                );
            }
            Command::DefineSort(name, params, sort) => self.sorts.bind(
                name.clone(),
                SortBinding::Alias(params.clone(), sort.clone()),
            ),
            Command::DeclareDatatypes(group) => self.declare_group(group),
            Command::Declare(symbol)
            | Command::DeclareVariable(symbol)
            | Command::Define(symbol) => self
                .terms
                .bind(terms.symbol(*symbol).name.clone(), Binding::Symbol(*symbol)),
            Command::DefineRecursive(symbols) => {
                symbols.iter().for_each(|&symbol| {
                    self.terms
                        .bind(terms.symbol(symbol).name.clone(), Binding::Symbol(symbol))
                });
            }
            _ => {}
        }
    }

    pub fn declare_group(&mut self, group: &Arc<Group>) {
        for (index, datatype) in group.datatypes.iter().enumerate() {
            self.sorts.bind(
                datatype.name.clone(),
                SortBinding::Datatype(group.clone(), index),
            );
            for (constructor, declared) in (0..).zip(&datatype.constructors) {
                let member = Member {
                    group: group.clone(),
                    datatype: index,
                    constructor,
                };
                self.terms
                    .bind(declared.name.clone(), Binding::Constructor(member.clone()));
                self.terms.bind(
                    format!("is-{}", declared.name),
                    Binding::Tester(member.clone()),
                );
                for (field, (name, _)) in (0..).zip(&declared.fields) {
                    self.terms
                        .bind(name.clone(), Binding::Selector(member.clone(), field));
                }
            }
        }
    }
}
