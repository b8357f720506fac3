//! Exact arithmetic for the values of SMT-LIB's theories. An operation gives `None` rather than guess.

pub(crate) mod arithmetic;
pub mod float;
pub mod real;
pub mod regex;

#[cfg(test)]
mod testing;
