//! Formulas of integer and real arithmetic, and the exact elimination of their variables.
//!
//! Linear formulas are decided by virtual substitution: Loos and Weispfenning's for reals, and Cooper's for
//! integers. A formula in one variable may be polynomial, and is decided at and between its roots.

mod atom;
mod eliminate;
mod formula;
mod sum;
mod univariate;

pub use atom::Relation;
pub use eliminate::Values;
pub use formula::{Formula, Formulas};
pub use sum::{Sum, Variable};
