//! Takes a step that does not shrink the case, in the hope that cuts then go further than before.

use rustc_hash::FxHashSet;

use super::Effort;
use crate::document::{Node, NodeId};
use crate::mutators::Mutator;
use crate::order::Rule;
use crate::predicate::{Predicate, Stop};
use crate::search::{Search, Trial};

impl<P: Predicate> Search<'_, P> {
    /// Tries such steps until one ends in a smaller case, or the count of checks reaches `last_check`.
    pub fn look_ahead(
        &mut self,
        growing: &[&'static Mutator],
        cuts: &[&'static Mutator],
        last_check: usize,
    ) -> Result<(), Stop> {
        let (start, context) = (self.current(), self.context());
        let rule = Rule::AtMostBytes(3 * start.document.text().len());
        for (mutator, node) in growing
            .iter()
            .flat_map(|mutator| start.document.nodes().map(move |node| (mutator, node)))
        {
            let Some(edit) = mutator.propose(node, &context).into_iter().next() else {
                continue;
            };
            if self.checks >= last_check {
                break;
            }
            let has_shrunk = self.explore(|search| {
                let trial = Trial {
                    tag: (),
                    mutator: mutator.name,
                    edit,
                };
                if search.first_success(rule, [trial].into_iter())?.is_none() {
                    return Ok(());
                }
                // What the step left alone has been cut as far as it goes.
                let grown = search.current();
                let is_as_before = |node: &Node| {
                    let old_node = start.document.find(node.id());
                    old_node.is_some_and(|old| old.tokens() == node.tokens())
                };
                let unchanged = grown.document.nodes().filter(is_as_before);
                let settled: FxHashSet<NodeId> = unchanged.map(Node::id).collect();
                search.walk(cuts, Effort::Quick, |node| !settled.contains(&node.id()))
            })?;
            if has_shrunk {
                break;
            }
        }
        Ok(())
    }
}
