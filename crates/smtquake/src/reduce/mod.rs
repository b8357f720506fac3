//! Shrinks a case while it keeps a command's behaviour, or a finding of the oracle.

mod arguments;
mod behaviour;
mod budget;
mod command;
mod files;
mod finding;
mod keeper;
mod progress;
mod storm;
mod switches;
mod values;
mod witness;

pub use arguments::Arguments;
pub use budget::Budget;
pub use command::run;
pub use finding::{Reduced, Trigger, reduce_finding};
pub use keeper::needs_references;
