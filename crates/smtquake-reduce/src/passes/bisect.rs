//! Applies one mutator to many nodes at once, and halves the batches that fail.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::Effort;
use crate::document::{Node, NodeId};
use crate::edit::Edit;
use crate::mutators::Mutator;
use crate::order::Rule;
use crate::predicate::{Predicate, Stop};
use crate::search::{Search, Trial};

/// The failed batches after which a quick pass leaves the rest for when the case is smaller.
const MAX_QUICK_FAILURES: usize = 3;

struct Batch {
    nodes: Vec<NodeId>,
    /// The next in the queue is the other half of a batch that failed.
    is_first_half: bool,
}

impl<P: Predicate> Search<'_, P> {
    /// Bisects over the wanted nodes, the outermost first.
    pub fn bisect_levels(
        &mut self,
        mutator: &'static Mutator,
        rule: Rule,
        effort: Effort,
        is_wanted: impl Fn(Node) -> bool,
    ) -> Result<(), Stop> {
        let mut tried: FxHashSet<NodeId> = FxHashSet::default();
        loop {
            let (case, context) = (self.current(), self.context());
            let mut level = Vec::new();
            let mut together = Edit::default();
            let nodes = case.document.nodes();
            for node in nodes.filter(|&node| is_wanted(node) && !tried.contains(&node.id())) {
                if together.touches(node.span().start..node.span().start + 1) {
                    continue;
                }
                self.proceed()?;
                let mut proposed = mutator.propose(node, &context).into_iter();
                if let Some(edit) = proposed.find(|edit| effort.allows(edit)) {
                    together = together.and(edit);
                    level.push(node.id());
                }
            }
            drop((case, context, together));
            if level.is_empty() {
                return Ok(());
            }
            let Some(failed) = self.bisect(mutator, rule, effort, level)? else {
                return Ok(());
            };
            tried.extend(failed);
        }
    }

    /// Returns the nodes that failed alone, or `None` if it gave up after too many failures.
    pub fn bisect(
        &mut self,
        mutator: &'static Mutator,
        rule: Rule,
        effort: Effort,
        nodes: Vec<NodeId>,
    ) -> Result<Option<Vec<NodeId>>, Stop> {
        let mut queue = VecDeque::from([Batch {
            nodes,
            is_first_half: false,
        }]);
        let (mut failed_alone, mut failures) = (Vec::new(), 0);
        while !queue.is_empty() {
            let (case, context) = (self.current(), self.context());
            let ahead = queue.len().min(self.settings.jobs.max(1));
            let trials = queue
                .iter()
                .take(ahead)
                .enumerate()
                .flat_map(|(tag, batch)| {
                    let nodes = batch.nodes.iter().filter_map(|&id| case.document.find(id));
                    let edits = nodes.map(|node| {
                        let proposed = mutator.propose(node, &context).into_iter();
                        proposed.filter(|it| effort.allows(it))
                    });
                    let edits: Vec<Edit> = match batch.nodes.len() {
                        1 => edits.flatten().collect(),
                        _ => vec![edits.filter_map(|mut of_node| of_node.next()).collect()],
                    };
                    edits
                        .into_iter()
                        .filter(|edit| !edit.is_empty())
                        .map(move |edit| Trial {
                            tag,
                            mutator: mutator.name,
                            edit,
                        })
                });
            let success = self.first_success(rule, trials)?;
            let mut failed: Vec<Batch> = queue.drain(..success.unwrap_or(ahead)).collect();
            if success.is_some() && queue.pop_front().is_some_and(|batch| batch.is_first_half) {
                // The whole failed and this half passed, so the cause is in the other half.
                failed.extend(queue.pop_front());
            }
            failures += failed.len();
            if effort == Effort::Quick && failures >= MAX_QUICK_FAILURES {
                return Ok(None);
            }
            for Batch {
                nodes: mut first, ..
            } in failed
            {
                if first.len() <= 1 {
                    failed_alone.extend(first);
                } else {
                    // Later commands depend on earlier ones, so the later half goes first.
                    let second = first.split_off(first.len() / 2);
                    queue.push_back(Batch {
                        nodes: second,
                        is_first_half: true,
                    });
                    queue.push_back(Batch {
                        nodes: first,
                        is_first_half: false,
                    });
                }
            }
        }
        Ok(Some(failed_alone))
    }
}
