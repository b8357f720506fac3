//! What the tests and the benchmarks share: real solvers, the corpus, and the comparisons with both.

// Each program uses a part.
#![allow(dead_code)]

pub mod agreement;
pub mod corpus;
pub mod ground;
pub mod peer;
pub mod quantified;
pub mod quiet;
