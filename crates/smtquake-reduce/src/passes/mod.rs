//! The ways to go through a document with mutators: many nodes at once, one at a time, or with lookahead.

mod bisect;
mod lookahead;
mod walk;

/// How much a pass tries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effort {
    /// Likely edits, of the mutators that have often passed so far.
    Quick,
    Likely,
    /// Unlikely edits too.
    Thorough,
}

impl Effort {
    fn allows(self, edit: &crate::edit::Edit) -> bool {
        self == Effort::Thorough || !edit.is_unlikely
    }
}
