//! Grammar files and skeleton-guided mutation, with no solver.

mod files;
mod mutants;
mod support;
