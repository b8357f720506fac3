//! Shrinks S-expressions while a predicate holds. It never knows what the predicate means.

mod document;
mod edit;
mod facts;
mod layout;
pub mod mutators;
mod order;
mod passes;
mod predicate;
mod search;
mod statistics;
mod strategy;
mod sweep;

pub use document::Document;
pub use layout::Layout;
pub use predicate::{Candidate, Introduced, Observer, Predicate, Progress, Stop};
pub use statistics::PassCounts;
pub use strategy::{Direction, Reduction, Settings, Strategy, reduce};
