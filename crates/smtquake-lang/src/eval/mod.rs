//! The exact, three-valued evaluator.
//!
//! It gives a value only where every reading of what the model leaves open gives that value.

mod cases;
mod domain;
mod equality;
mod extension;
mod function;
mod machine;
mod operator;
mod partial;
mod quantifier;
pub(crate) mod random;
mod symbolic;
mod termination;
mod tolerance;
mod verdict;

use rustc_hash::FxHashMap;

pub use domain::size;
pub use partial::partial_applications;
pub(crate) use partial::state;
pub(crate) use quantifier::neighbours;
pub use symbolic::Solution;
pub use verdict::conjuncts;
pub(crate) use verdict::pinned_model;
pub use verdict::{
    Truth, doubtful_definition, refute, refute_with_tolerance, refute_within, satisfies,
    satisfies_with_tolerance, satisfies_within,
};

use crate::model::Model;
use crate::term::{SymbolId, TermId, Terms};
use crate::value::Value;
pub use crate::value::{Outcome, Unknown};

/// Steps for one evaluator: a second or so of work.
pub const DEFAULT_BUDGET: u64 = 5_000_000;
/// The bytes that the values of one evaluator may take in all, however many steps it is given.
const MAX_MEMORY: usize = 512 << 20;
/// Memory costs steps too, so that a small budget keeps little.
const BYTES_PER_STEP: usize = 128;
/// How deep quantifiers and function values may call back into the machine.
const MAX_NESTING: u32 = 96;

/// What is unspecified when a selector meets another constructor; no operator has this name.
const SELECTOR: &str = "a selector";

/// The outcomes of closed terms under one model.
pub type Valuation = FxHashMap<TermId, Outcome>;

impl Unknown {
    pub fn explain(self, terms: &Terms) -> String {
        match self {
            Unknown::Unassigned(symbol) => {
                format!(
                    "the model gives no value that we can read for `{}`",
                    terms.symbol(symbol).name
                )
            }
            Unknown::Unspecified(SELECTOR) => {
                "a selector meets another constructor, and the model does not define it there"
                    .into()
            }
            Unknown::Unspecified(name) => {
                format!(
                    "`{name}` is unspecified at these arguments, and the model does not define it there"
                )
            }
            Unknown::Disputed(name) => format!("`{name}` has no agreed meaning at these arguments"),
            Unknown::Undecided(what) => format!("it depends on {what}"),
            Unknown::Quantifier => {
                "a quantifier's domain is too large to list, and no instance decides it".into()
            }
            Unknown::Recursion(symbol) => {
                format!(
                    "the recursive `{}` is not shown to terminate",
                    terms.symbol(symbol).name
                )
            }
            Unknown::Budget => "the evaluation budget ran out".into(),
        }
    }
}

/// The variables of one binder or call, and the outcomes of the terms that are open in them.
struct Scope {
    first_binding: usize,
    memo: Valuation,
}

pub struct Evaluator<'t> {
    terms: &'t Terms,
    model: &'t Model,
    known: Option<&'t Valuation>,
    closed: Valuation,
    bindings: Vec<(SymbolId, Outcome)>,
    scopes: Vec<Scope>,
    nesting: u32,
    encoding_depth: u32,
    budget: u64,
    memory_left: usize,
    tolerance: Option<f64>,
}

impl<'t> Evaluator<'t> {
    pub fn new(terms: &'t Terms, model: &'t Model) -> Self {
        let (closed, bindings, scopes) = Default::default();
        Evaluator {
            terms,
            model,
            known: None,
            closed,
            bindings,
            scopes,
            nesting: 0,
            encoding_depth: 0,
            budget: DEFAULT_BUDGET,
            memory_left: MAX_MEMORY,
            tolerance: None,
        }
    }

    /// Reuses outcomes under the same model, so that only new terms are evaluated.
    pub fn knowing(self, known: &'t Valuation) -> Self {
        Evaluator {
            known: Some(known),
            ..self
        }
    }

    pub fn with_budget(self, budget: u64) -> Self {
        Evaluator { budget, ..self }
    }

    /// The outcomes that this evaluator worked out itself.
    pub fn into_valuation(self) -> Valuation {
        self.closed
    }

    pub fn terms(&self) -> &'t Terms {
        self.terms
    }

    /// The steps that are left.
    pub fn budget(&mut self) -> &mut u64 {
        &mut self.budget
    }

    pub(crate) fn spend(&mut self, steps: usize) -> Result<(), Unknown> {
        let left = self.budget.checked_sub(steps as u64);
        self.budget = left.unwrap_or(0);
        left.map(drop).ok_or(Unknown::Budget)
    }

    /// Pays for memory. Nothing is paid back when it is freed.
    pub(crate) fn allocate(&mut self, bytes: usize) -> Result<(), Unknown> {
        self.spend(bytes / BYTES_PER_STEP)?;
        self.memory_left = self.memory_left.checked_sub(bytes).ok_or(Unknown::Budget)?;
        Ok(())
    }

    /// Pays for the memory that a new value, or a new clone of one, takes.
    pub(crate) fn counted(&mut self, outcome: Outcome) -> Outcome {
        self.allocate(outcome.as_ref().map_or(0, Value::unshared_bytes))?;
        outcome
    }

    pub fn truth(&mut self, formula: TermId) -> Result<bool, Unknown> {
        self.value(formula)?
            .as_bool()
            .ok_or(crate::operator::ILL_SORTED)
    }

    fn enter(&mut self, bindings: impl IntoIterator<Item = (SymbolId, Outcome)>) {
        self.scopes.push(Scope {
            first_binding: self.bindings.len(),
            memo: Valuation::default(),
        });
        self.bindings.extend(bindings);
    }

    fn leave(&mut self) {
        if let Some(scope) = self.scopes.pop() {
            self.bindings.truncate(scope.first_binding);
        }
    }

    /// The term's value with these variables bound.
    pub fn value_with(
        &mut self,
        bindings: impl IntoIterator<Item = (SymbolId, Outcome)>,
        term: TermId,
    ) -> Outcome {
        self.enter(bindings);
        let outcome = self.value(term);
        self.leave();
        outcome
    }

    fn lookup(&self, variable: SymbolId) -> Outcome {
        let found = self.bindings.iter().rev().find(|bound| bound.0 == variable);
        found.map_or(Err(Unknown::Unassigned(variable)), |bound| bound.1.clone())
    }

    /// Runs work that may recurse, within the nesting bound.
    fn nested<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, Unknown>,
    ) -> Result<T, Unknown> {
        if self.nesting >= MAX_NESTING {
            return Err(Unknown::Budget);
        }
        self.nesting += 1;
        let result = work(self);
        self.nesting -= 1;
        result
    }
}
