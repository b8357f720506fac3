//! Shrinks a case while it keeps a command's behaviour, or a finding of the oracle.

mod arguments;
mod behaviour;
mod budget;
mod command;
mod files;
mod progress;
mod switches;
mod values;

pub use arguments::Arguments;
pub use command::run;
