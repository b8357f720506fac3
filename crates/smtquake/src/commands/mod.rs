//! One module for each command: its arguments, and what it prints.

pub mod bugs;
pub mod check;
pub mod eval;
pub mod fuzz;
pub mod generate;
pub mod merge;
pub mod parse;
pub mod replay;
pub mod shared;
pub mod solvers;
