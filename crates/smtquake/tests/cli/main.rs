//! The program as a user runs it, against real solvers.

mod bisect;
mod check;
mod diver;
mod eval;
mod fuzz;
mod generate;
mod grammar;
mod learn;
mod parse;
mod reduce;
mod strategies;
mod support;
mod triage;
