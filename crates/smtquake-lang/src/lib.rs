//! SMT-LIB as data: S-expressions, sorts, terms, theories, printing, values and evaluation.

pub mod domain;
mod error;
pub mod sexpr;

pub use error::Error;
