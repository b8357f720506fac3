//! Tries every mutator on one node after another, from the largest node to the smallest.

use rustc_hash::FxHashSet;

use super::Effort;
use crate::document::{Document, Node, NodeId};
use crate::facts::Role;
use crate::mutators::{BINARY_REDUCTION, Mutator, is_wide};
use crate::order::Rule;
use crate::predicate::{Predicate, Stop};
use crate::search::{Search, Trial};

/// Below this depth only some levels are visited.
const SHALLOW: u32 = 64;

/// A case that stays very deep needs its depth, and a check at each level would take hours to learn that.
/// So below [`SHALLOW`] this leaves out all but the last levels and those at a power of two.
fn worth_visiting(document: &Document) -> impl Iterator<Item = Node<'_>> {
    let mut depths: Vec<u32> = Vec::with_capacity(document.nodes().len());
    for node in document.nodes() {
        depths.push(node.parent().map_or(0, |parent| {
            depths[parent.index as usize] + u32::from(parent.head() != "let")
        }));
    }
    let deepest = depths.iter().copied().max().unwrap_or(0);
    let is_kept = move |depth: u32| {
        depth < SHALLOW || depth.is_power_of_two() || depth + SHALLOW / 4 > deepest
    };
    document
        .nodes()
        .zip(depths)
        .filter(move |&(_, depth)| is_kept(depth))
        .map(|(node, _)| node)
}

impl<P: Predicate> Search<'_, P> {
    /// Visits the wanted nodes once each, and the nodes that edits put in their place.
    pub fn walk(
        &mut self,
        mutators: &[&'static Mutator],
        effort: Effort,
        is_wanted: impl Fn(Node) -> bool,
    ) -> Result<(), Stop> {
        let mut visited: FxHashSet<NodeId> = FxHashSet::default();
        let halves = self.settings.mutators.has(BINARY_REDUCTION.name);
        loop {
            let (case, context) = (self.current(), self.context());
            let unvisited = worth_visiting(&case.document)
                .filter(|&node| is_wanted(node) && !visited.contains(&node.id()));
            let mut nodes: Vec<Node> = unvisited.collect();
            nodes.sort_by(|a, b| b.reach().total_cmp(&a.reach()));
            // The items of a wide list are bisected before any is looked at alone.
            let wide = nodes
                .iter()
                .position(|&node| halves && node.role() != Role::Syntax && is_wide(node));
            nodes.truncate(wide.map_or(nodes.len(), |position| position + 1));

            let ranked = &self.statistics.rank(mutators, effort == Effort::Quick);
            let context = &context;
            let trials = nodes.iter().enumerate().flat_map(|(tag, &node)| {
                ranked.iter().flat_map(move |mutator| {
                    let proposed = mutator.propose(node, context).into_iter();
                    let edits = proposed.filter(move |edit| effort.allows(edit));
                    edits.map(move |edit| Trial {
                        tag,
                        mutator: mutator.name,
                        edit,
                    })
                })
            });
            let success = self.first_success(Rule::Simpler, trials)?;
            visited.extend(
                nodes[..success.unwrap_or(nodes.len())]
                    .iter()
                    .map(|node| node.id()),
            );
            match (success, wide) {
                (Some(_), _) => {}
                (None, Some(position)) => {
                    let items = nodes[position]
                        .items()
                        .filter(|item| item.role() != Role::Syntax);
                    self.bisect(
                        &BINARY_REDUCTION,
                        Rule::Simpler,
                        Effort::Likely,
                        items.map(Node::id).collect(),
                    )?;
                }
                (None, None) => return Ok(()),
            }
        }
    }
}
