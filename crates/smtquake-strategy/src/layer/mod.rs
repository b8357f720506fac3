//! Layers: changes that go on the cases of any strategy.

mod canary;
mod incremental;
mod options;
mod queries;
mod scope;

use crate::{Case, Context};
pub use options::with_self_checks;

/// Every layer, in the order in which they go on a case. Flags and help come from this list.
pub const LAYERS: &[&dyn Layer] = &[
    &canary::Canary,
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
