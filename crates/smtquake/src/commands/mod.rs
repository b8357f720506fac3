//! One module for each command: its arguments, and what it prints.

pub mod add;
pub mod bisect;
pub mod bugs;
pub mod check;
pub mod cluster;
pub mod compare;
pub mod corpus;
pub mod coverage;
pub mod eval;
pub mod fuzz;
pub mod generate;
pub mod grammar;
pub mod instrument;
pub mod known;
pub mod man;
pub mod merge;
pub mod parse;
mod recipe;
pub mod reduce;
pub mod replay;
pub mod report;
pub mod shared;
pub mod solvers;
