//! Grammars for the strategy `once4all`: checking them against solvers, and learning them from documentation.

pub mod chat;
pub mod check;
pub mod learn;
mod reading;
mod samples;

pub use reading::{Complaint, Validators};
pub use samples::Samples;
