//! Which bound variables a shared term may use.

use rustc_hash::FxHashMap;
use smtquake_lang::{Head, TermId, Terms};

/// Only the innermost are kept, so that deep nesting costs little.
const MAX_VARIABLES: usize = 16;

/// The variables that are bound around every occurrence, for the nodes and their arguments.
/// `nodes` lie under `roots`, arguments first.
pub(crate) fn scopes(
    terms: &Terms,
    roots: &[TermId],
    nodes: &[TermId],
) -> FxHashMap<TermId, Vec<TermId>> {
    let mut scopes: FxHashMap<TermId, Vec<TermId>> =
        roots.iter().map(|&root| (root, Vec::new())).collect();
    for term in nodes.iter().rev() {
        let node = terms.node(*term);
        let mut inner = scopes.get(term).cloned().unwrap_or_default();
        if let Head::Bind(_, count) = node.head {
            inner.extend(&node.args[..count as usize]);
            inner.drain(..inner.len().saturating_sub(MAX_VARIABLES));
        }
        for &arg in &node.args {
            let common =
                |scope: &mut Vec<TermId>| scope.retain(|variable| inner.contains(variable));
            scopes
                .entry(arg)
                .and_modify(common)
                .or_insert_with(|| inner.clone());
        }
    }
    scopes
}
