//! One module for each command: its arguments, and what it prints.

pub mod bisect;
pub mod bugs;
pub mod check;
pub mod cluster;
pub mod corpus;
pub mod coverage;
pub mod eval;
pub mod fuzz;
pub mod generate;
pub mod grammar;
pub mod instrument;
pub mod merge;
pub mod parse;
mod recipe;
pub mod reduce;
pub mod replay;
pub mod report;
pub mod shared;
pub mod solvers;
