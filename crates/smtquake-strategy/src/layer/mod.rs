//! Layers: changes that go on the cases of any strategy.

mod incremental;

use crate::{Case, Context};

/// Every layer. Flags and help come from this list.
pub const LAYERS: &[&dyn Layer] = &[&incremental::Incremental];

pub trait Layer: Sync {
    fn name(&self) -> &'static str;

    fn about(&self) -> &'static str;

    /// How often a campaign that names no layer applies it.
    fn default_chance(&self) -> f64;

    /// Changes the case, and keeps its expectations true.
    fn apply(&self, case: &mut Case, context: &mut Context);
}
