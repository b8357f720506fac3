//! The program as a user runs it, against real solvers.

mod bisect;
mod check;
mod cluster;
mod coverage;
mod diver;
mod endurance;
mod eval;
mod fuzz;
mod gallery;
mod generate;
mod grammar;
mod learn;
mod merge;
mod parse;
mod reduce;
mod saved;
mod settings;
mod speed;
mod strategies;
mod support;
mod triage;
