//! A dialect cut down to a part of the language. Generators keep to a dialect, so they keep to that part too.

use std::sync::Arc;

use super::{Dialect, Syntax};
use crate::logic::Features;
use crate::theory::{self, OpRef, Theory};

/// Names something in these features that is left out.
type Excludes = Box<dyn Fn(&Features) -> Option<String> + Send + Sync>;

pub(super) struct Bound {
    excludes: Excludes,
    /// For each operator, whether it is left in.
    ops: Vec<bool>,
}

impl Dialect {
    /// This dialect, less what `excludes` names.
    pub fn without(
        &self,
        excludes: impl Fn(&Features) -> Option<String> + Send + Sync + 'static,
    ) -> Dialect {
        let ops = theory::all()
            .iter()
            .map(|op| self.admits_op(op) && excludes(&Features::of_operator(op)).is_none())
            .collect();
        let outer = self.clone();
        let excludes = Box::new(move |features: &Features| {
            outer.excludes(features).or_else(|| excludes(features))
        });
        Dialect {
            bound: Some(Arc::new(Bound { excludes, ops })),
            ..self.clone()
        }
    }

    pub(super) fn unbounded(&self) -> Dialect {
        Dialect {
            bound: None,
            learnt: self.learnt.clone(),
            ..*self
        }
    }

    pub fn is_bounded(&self) -> bool {
        self.bound.is_some()
    }

    pub fn excludes(&self, features: &Features) -> Option<String> {
        (self.bound.as_ref()?.excludes)(features)
    }

    /// Whether the bound leaves these in. This and the like say nothing of what the solver reads.
    pub fn admits(&self, features: &Features) -> bool {
        self.excludes(features).is_none()
    }

    pub fn admits_op(&self, op: OpRef) -> bool {
        self.bound.as_ref().is_none_or(|bound| bound.ops[op.index])
    }

    pub fn admits_theory(&self, theory: Theory) -> bool {
        self.admits(&Features::of_theory(theory))
    }

    pub(super) fn admits_syntax(&self, syntax: Syntax) -> bool {
        !self.is_bounded()
            || self.admits(&Features {
                syntax: [syntax].into(),
                ..Features::default()
            })
    }
}
