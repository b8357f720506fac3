//! The language crate's tests, as one program.

mod dialects;
mod evaluation;
mod floors;
mod limits;
mod logics;
mod manual;
mod models;
mod operators;
mod printing;
mod quantifiers;
mod reading;
mod same;
mod shared;
#[path = "../support/mod.rs"]
mod support;
mod text;
mod unspecified;
