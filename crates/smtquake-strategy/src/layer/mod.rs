//! Layers: changes that go on the cases of any strategy.

mod canary;
mod incremental;
mod negate;
mod options;
mod queries;
mod scope;

use std::sync::Arc;

use smtquake_lang::{Command, Script, TermId, Terms};

use crate::{Case, Context};
pub use options::with_self_checks;

/// Every layer, in the order in which they go on a case. Flags and help come from this list.
pub const LAYERS: &[&dyn Layer] = &[
    &canary::Canary,
    &negate::Negate,
    &incremental::Incremental,
    &options::Options,
    &scope::Scope,
];

pub trait Layer: Sync {
    fn name(&self) -> &'static str;

    fn about(&self) -> &'static str;

    /// How often a campaign that names no layer applies it.
    fn default_chance(&self) -> f64;

    /// Whether it is there to take the solver off its defaults.
    fn sets_options(&self) -> bool {
        false
    }

    /// Whether it also goes on batches, and on cases with objectives, questions or Horn clauses.
    fn takes_extensions(&self) -> bool {
        false
    }

    /// Changes the case, and keeps its expectations true.
    fn apply(&self, case: &mut Case, context: &mut Context);
}

/// Puts `assertions` in the place of the case's own, and of its assumptions.
fn reassert(script: &mut Script, terms: Terms, assertions: &[TermId]) {
    let check = script
        .commands
        .iter()
        .find(|command| matches!(command, Command::CheckUsing(_)))
        .cloned();
    script
        .commands
        .retain(|command| !matches!(command, Command::Assert(_)) && !command.is_check());
    let asserted = assertions.iter().copied().map(Command::Assert);
    script
        .commands
        .extend(asserted.chain([check.unwrap_or(Command::Check)]));
    script.terms = Arc::new(terms);
}
