//! `reduce`: shrinks a file while it keeps a command's behaviour, or a finding.

mod arguments;
mod command;
mod progress;
mod switches;

pub use arguments::Arguments;
pub use command::run;
