//! The one list of mutators, from which switches, help and documentation come.

mod arithmetic;
mod bindings;
mod bitvectors;
mod boolean;
mod commands;
mod context;
mod datatypes;
mod grammars;
mod literals;
mod names;
mod replacements;
mod strings;
mod structure;
mod table;

use std::collections::BTreeSet;

pub(crate) use context::Context;
pub(crate) use structure::is_wide;
pub use table::GROUPS;
pub(crate) use table::{BINARY_REDUCTION, ERASE_NODE};

use crate::document::Node;
use crate::edit::Edit;

/// When the strategies use a mutator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    /// On the items of a wide list, in halves.
    Halve,
    /// Removes whole subtrees, and is tried first.
    Cut,
    /// Usually passes, so it is tried on all nodes at once.
    Tidy,
    /// A small step, for when cuts have stalled.
    Rewrite,
    /// Makes the result canonical, last of all.
    Cosmetic,
}

#[derive(Clone, Copy)]
enum Proposer {
    One(fn(Node) -> Option<Edit>),
    Many(fn(Node) -> Option<Vec<Edit>>),
    Informed(fn(Node, &Context) -> Option<Vec<Edit>>),
}

/// One way to simplify. It only proposes: the search drops edits that are invalid or no simpler.
#[derive(Clone, Copy)]
pub struct Mutator {
    pub name: &'static str,
    pub help: &'static str,
    pub(crate) stage: Stage,
    /// Its edits can be worth making though the case grows.
    pub(crate) may_grow: bool,
    proposer: Proposer,
}

impl Mutator {
    const fn new(
        name: &'static str,
        stage: Stage,
        proposer: Proposer,
        help: &'static str,
    ) -> Mutator {
        Mutator {
            name,
            help,
            stage,
            may_grow: false,
            proposer,
        }
    }

    const fn growing(self) -> Mutator {
        Mutator {
            may_grow: true,
            ..self
        }
    }

    /// Its edits for this node, the most promising first.
    pub(crate) fn propose(&self, node: Node, context: &Context) -> Vec<Edit> {
        match self.proposer {
            Proposer::One(propose) => propose(node).into_iter().collect(),
            Proposer::Many(propose) => propose(node).unwrap_or_default(),
            Proposer::Informed(propose) => propose(node, context).unwrap_or_default(),
        }
    }
}

pub struct Group {
    pub name: &'static str,
    pub mutators: &'static [Mutator],
}

pub fn all() -> impl Iterator<Item = &'static Mutator> {
    GROUPS.iter().flat_map(|group| group.mutators)
}

/// The mutators that are on: by default, all.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    off: BTreeSet<&'static str>,
}

impl Selection {
    pub fn none() -> Selection {
        Selection {
            off: all().map(|mutator| mutator.name).collect(),
        }
    }

    /// Turns the mutator or the group of this name on or off.
    pub fn switch(&mut self, name: &str, on: bool) {
        for group in GROUPS {
            let members = group.mutators.iter();
            for mutator in members.filter(|mutator| group.name == name || mutator.name == name) {
                if on {
                    self.off.remove(mutator.name)
                } else {
                    self.off.insert(mutator.name)
                };
            }
        }
    }

    pub fn has(&self, name: &str) -> bool {
        !self.off.contains(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = &'static Mutator> {
        all().filter(|mutator| self.has(mutator.name))
    }
}

fn joined<T: ToString>(parts: impl IntoIterator<Item = T>) -> String {
    let words = parts.into_iter().map(|part| part.to_string());
    words.collect::<Vec<_>>().join(" ")
}

/// The arguments of `(head a b)`, in both orders.
fn either_way<'d>(node: Node<'d>, head: &str) -> Option<[[Node<'d>; 2]; 2]> {
    node.call(head).map(|[a, b]| [[a, b], [b, a]])
}
