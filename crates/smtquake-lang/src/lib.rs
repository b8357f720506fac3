//! SMT-LIB as data: S-expressions, sorts, terms, theories, printing, values and evaluation.
//!
//! Nothing here does I/O, and nothing recurses on the depth of a term.

pub mod dialect;
pub mod domain;
mod error;
pub mod eval;
pub mod logic;
mod memory;
pub mod model;
pub mod print;
pub mod read;
pub mod rng;
pub mod sample;
pub mod script;
pub mod sexpr;
pub mod sort;
pub mod term;
pub mod theory;
pub mod value;

pub use dashu_int::{IBig, UBig};
pub use dashu_ratio::RBig;
pub use dialect::Dialect;
pub use error::Error;
pub use eval::{Evaluator, Outcome, Unknown};
pub use model::Model;
pub use rng::Rng;
pub use script::{Command, Script};
pub use sort::Sort;
pub use term::{Head, SymbolId, TermId, Terms};
pub use value::Value;
