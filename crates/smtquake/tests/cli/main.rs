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
mod limits;
mod merge;
mod outputs;
mod parse;
mod reduce;
mod reports;
mod saved;
mod settings;
mod speed;
mod strategies;
mod support;
mod triage;
mod yices;
