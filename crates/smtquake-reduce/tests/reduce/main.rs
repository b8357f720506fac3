//! Tests of the reducer through its public interface, with predicates that run no process.

mod hooks;
mod mutators;
mod search;
mod support;
