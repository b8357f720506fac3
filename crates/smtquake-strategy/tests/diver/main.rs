//! The term generator and Diver.

mod analysis;
mod cases;
mod support;
mod terms;
