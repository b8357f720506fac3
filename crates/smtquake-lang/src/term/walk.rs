//! Visiting and rewriting terms, each shared node once.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Args, Head, SymbolId, TermId, Terms};

/// Some terms apart from the names of their symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub hash: u64,
    pub nodes: usize,
    pub symbols: usize,
}

impl Terms {
    pub fn shape(&self, roots: &[TermId]) -> Shape {
        let (mut hasher, mut symbols, mut places) = (
            DefaultHasher::new(),
            FxHashMap::default(),
            FxHashMap::default(),
        );
        for term in self.postorder(roots) {
            let node = self.node(term);
            match node.head {
                Head::Call(symbol) | Head::Var(symbol) => {
                    let (next, definition) =
                        (symbols.len(), self.symbol(symbol).definition.as_ref());
                    (
                        symbols.entry(symbol).or_insert(next),
                        definition.map(|it| it.body),
                    )
                        .hash(&mut hasher);
                }
                _ => node.head.hash(&mut hasher),
            }
            node.sort.hash(&mut hasher);
            node.args
                .iter()
                .for_each(|arg| hasher.write_usize(places[arg]));
            places.insert(term, places.len());
        }
        roots
            .iter()
            .for_each(|root| hasher.write_usize(places[root]));
        Shape {
            hash: hasher.finish(),
            nodes: places.len(),
            symbols: symbols.len(),
        }
    }

    /// Every term under the roots, arguments before their applications.
    pub fn postorder(&self, roots: &[TermId]) -> Vec<TermId> {
        self.postorder_where(roots, |_| true)
    }

    /// As `postorder`, leaving out each term that `enter` refuses, and what is reached only through it.
    pub fn postorder_where(
        &self,
        roots: &[TermId],
        mut enter: impl FnMut(TermId) -> bool,
    ) -> Vec<TermId> {
        let mut seen = FxHashSet::default();
        let mut order = Vec::new();
        let mut stack: Vec<(TermId, bool)> =
            roots.iter().rev().map(|&root| (root, false)).collect();
        while let Some((term, expanded)) = stack.pop() {
            if expanded {
                order.push(term);
            } else if seen.insert(term) && enter(term) {
                stack.push((term, true));
                stack.extend(self.node(term).args.iter().rev().map(|&arg| (arg, false)));
            }
        }
        order
    }

    /// Every term under the roots and under the definitions that they call, in no stated order.
    pub fn reachable(&self, roots: &[TermId]) -> Vec<TermId> {
        let mut seen = FxHashSet::default();
        let mut found: Vec<TermId> = roots
            .iter()
            .copied()
            .filter(|&root| seen.insert(root))
            .collect();
        let mut next = 0;
        while let Some(&term) = found.get(next) {
            next += 1;
            let node = self.node(term);
            let definition = if let Head::Call(symbol) = node.head {
                self.symbol(symbol).definition.as_ref()
            } else {
                None
            };
            let args = node.args.iter().copied();
            let below = args.chain(definition.map(|definition| definition.body));
            found.extend(below.filter(|&term| seen.insert(term)));
        }
        found
    }

    /// Rebuilds the roots bottom up. `change` sees each node with its arguments rewritten, and keeps its sort.
    pub fn rewrite(
        &mut self,
        roots: &[TermId],
        mut change: impl FnMut(&mut Terms, TermId) -> TermId,
    ) -> Vec<TermId> {
        let mut done: FxHashMap<TermId, TermId> = FxHashMap::default();
        for term in self.postorder(roots) {
            let args: Args = self.node(term).args.iter().map(|arg| done[arg]).collect();
            let rebuilt = self.with_args(term, &args);
            done.insert(term, change(self, rebuilt));
        }
        roots.iter().map(|root| done[root]).collect()
    }

    /// The term with others in the place of some of its parts. Those must have no variable that it binds.
    pub fn substitute(&mut self, term: TermId, pairs: &[(TermId, TermId)]) -> TermId {
        let new: FxHashMap<TermId, TermId> = pairs.iter().copied().collect();
        self.rewrite(&[term], |_, part| new.get(&part).copied().unwrap_or(part))[0]
    }

    /// The symbols without a definition that the terms depend on, in their order.
    pub fn declared_in(&self, roots: &[TermId]) -> BTreeSet<SymbolId> {
        let declared = |term| match self.node(term).head {
            Head::Call(symbol) if self.symbol(symbol).definition.is_none() => Some(symbol),
            _ => None,
        };
        self.reachable(roots)
            .into_iter()
            .filter_map(declared)
            .collect()
    }

    /// The term without the annotations around it.
    pub fn bare(&self, mut term: TermId) -> TermId {
        while let Head::Note(_) = self.node(term).head {
            term = self.node(term).args[0];
        }
        term
    }
}
