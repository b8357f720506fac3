//! Formulas of integer and real arithmetic with quantifiers, and their exact decision.
//!
//! Linear formulas are decided by virtual substitution: Loos and Weispfenning's for reals, and Cooper's for
//! integers. A formula in one variable may be polynomial, and is decided at and between its roots.

mod atom;
mod covering;
mod eliminate;
mod formula;
mod points;
mod sum;
mod univariate;

use rustc_hash::FxHashMap;

pub use atom::Relation;
pub use formula::{Formula, Formulas};
pub use sum::{Sum, Variable};

use crate::domain::real::Real;

/// The most steps for eliminating an inner quantifier. What takes more leaves a formula that is too large to use.
const ELIMINATION_STEPS: u64 = 3_000;

pub type Values = FxHashMap<Variable, Real>;

impl Formulas {
    /// A formula that holds just if some values of the variables make this one true.
    pub fn exists(&mut self, variables: &[Variable], formula: Formula) -> Option<Formula> {
        let mut set = sum::VariableSet::default();
        variables.iter().for_each(|&variable| set.insert(variable));
        let eliminated = self.within(ELIMINATION_STEPS.min(self.steps / 4), |this| {
            this.eliminate(&set, formula)
        });
        eliminated.or_else(|| self.quantify(&set, formula))
    }

    /// Values that make it true, if there are any. A variable that is left out may be zero, unless its value
    /// depends on an irrational one.
    pub fn solve(&mut self, formula: Formula) -> Option<Option<Values>> {
        self.solve_by_elimination(formula)
            .or_else(|| self.solve_by_covering(formula))
    }

    fn within<T>(&mut self, steps: u64, work: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let rest = std::mem::replace(&mut self.steps, steps) - steps;
        let result = work(self);
        self.steps += rest;
        result
    }
}
