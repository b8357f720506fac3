//! A member of the pool.

use std::sync::Arc;

use smtquake_lang::{Command, Model, TermId, Terms};

/// Assertions that our evaluator found true under the model.
#[derive(Clone)]
pub(super) struct Formula {
    pub terms: Arc<Terms>,
    pub model: Arc<Model>,
    /// The variables that Complicate brought in.
    pub declarations: Vec<Command>,
    pub assertions: Vec<TermId>,
    /// The assertions that its parent does not have.
    pub changed: Vec<TermId>,
    /// How many of its last assertions are new statements.
    pub statements: usize,
    /// How many mutations lie between it and the seed.
    pub generation: u32,
}
