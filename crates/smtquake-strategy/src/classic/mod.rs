//! The classic mutators, which the five papers build on and compare with.

mod chain;
mod fusion;
mod occurrence;
mod opfuzz;
mod typefuzz;

pub use fusion::Fusion;
pub use opfuzz::OpFuzz;
pub use typefuzz::TypeFuzz;
