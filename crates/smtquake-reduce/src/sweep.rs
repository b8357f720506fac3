//! Removes the declarations and bindings that an edit left unused, so that they cost no call of their own.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::document::{Document, Node, NodeId};
use crate::edit::Edit;

/// For each site that could go, how often its names are used outside of it.
fn outside_uses(document: &Document) -> FxHashMap<u32, usize> {
    let mut counts = FxHashMap::default();
    let symbols = document.facts().symbols.iter();
    for symbol in symbols.filter(|symbol| symbol.is_removable()) {
        let site = document.node(symbol.site);
        let uses = symbol.uses.iter();
        let outside = uses.filter(|&&at| !site.contains(document.node(at)));
        *counts.entry(symbol.site).or_default() += outside.count();
    }
    counts
}

pub(crate) fn unused_sites(document: &Document) -> FxHashSet<NodeId> {
    let unused = outside_uses(document)
        .into_iter()
        .filter(|&(_, uses)| uses == 0);
    unused.map(|(site, _)| document.node(site).id()).collect()
}

/// Erases every unused site that `may_go`, then what only those used, and binders that bind nothing.
pub(crate) fn sweep(document: &Document, may_go: impl Fn(Node) -> bool) -> Edit {
    let mut counts = outside_uses(document);
    let unused = counts.iter().filter(|&(_, &uses)| uses == 0);
    let mut dying: Vec<u32> = unused.map(|(&site, _)| site).collect();
    let mut is_dead = vec![false; document.nodes().len()];
    while let Some(site) = dying.pop() {
        let site = document.node(site);
        if is_dead[site.index as usize] || !may_go(site) {
            continue;
        }
        for node in site.descendants() {
            let was_dead = std::mem::replace(&mut is_dead[node.index as usize], true);
            let used = node
                .refers_to()
                .filter(|symbol| !was_dead && !document.node(symbol.site).contains(node));
            if let Some((symbol, count)) =
                used.and_then(|symbol| Some((symbol, counts.get_mut(&symbol.site)?)))
            {
                *count -= 1;
                dying.extend((*count == 0).then_some(symbol.site));
            }
        }
    }
    let is_dead = |node: Node| is_dead[node.index as usize];
    let edits = document
        .nodes()
        .filter(|node| !node.parent().is_some_and(is_dead))
        .filter_map(|node| {
            if is_dead(node) {
                return Some(Edit::erase(node));
            }
            let (bindings, body) = node.binder()?;
            let is_unused = bindings.items().all(is_dead);
            is_unused.then(|| Edit::hoist(node, body))
        });
    edits.collect()
}
