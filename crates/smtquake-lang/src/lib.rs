//! SMT-LIB as data: S-expressions, sorts, terms, theories, printing, values and evaluation.
//!
//! Nothing here does I/O, and no recursion on the depth of a term is without a bound.
//!
//! The modules stand on four floors, the lowest first. Each imports only from those named before it.
//!
//! 1. Sorts and terms: `error`, `sexpr`, `rng`, `memory`, `domain`, `sort`, `id`, `value`, `operator`, `term`
//! 2. The operator table: `theory`
//! 3. Evaluating, reading and printing: `tactic`, `question`, `script`, `model`, `eval`, `horn`, `logic`, `read`, `printer`
//! 4. Searching and dialects: `sample`, `search`, `refutation`, `dialect`, `print`

pub mod dialect;
pub mod domain;
mod error;
pub mod eval;
pub mod horn;
mod id;
pub mod logic;
mod memory;
pub mod model;
mod operator;
pub mod print;
mod printer;
pub mod question;
pub mod read;
pub mod refutation;
pub mod rng;
pub mod sample;
pub mod script;
pub mod search;
pub mod sexpr;
pub mod sort;
mod tactic;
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
pub use script::{Command, Request, Script};
pub use sort::Sort;
pub use tactic::Tactic;
pub use term::{Head, SymbolId, TermId, Terms};
pub use value::Value;
