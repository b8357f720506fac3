//! Shrinks a case while it keeps a command's behaviour, or a finding of the oracle.

pub mod behaviour;
mod budget;
pub mod files;
mod finding;
mod lift;
mod predicate;
mod regression;
mod storm;
mod values;
mod witness;

pub use budget::Budget;
pub use finding::{Reduced, Shrinking, Trigger, reduce_finding};
pub use predicate::{Reproduction, needs_references, oracles_for, references};
pub use regression::Regression;
