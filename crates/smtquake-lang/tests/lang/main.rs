//! The language crate's tests, as one program.

mod same;
mod shared;
#[path = "../support/mod.rs"]
mod support;
