//! Transcendental functions as a solver promises them that checks them in floating point.

use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

use super::{Evaluator, Outcome, Unknown};
use crate::domain::real::Real;
use crate::operator::{ILL_SORTED, OpRef};
use crate::term::Node;
use crate::value::Value;

/// A double is within `2^-52` of the number that it stands for, relatively.
const DOUBLE_BITS: usize = 52;
/// z3 allows for round-off with up to 4,096 times that, of the largest of one, the argument and the result.
const ROUND_OFF_BITS: usize = DOUBLE_BITS - 12;

fn scaled_down(number: &Real, bits: usize) -> Option<Real> {
    number.mul(&RBig::from_parts(IBig::ONE, UBig::ONE << bits).into())
}

impl<'t> Evaluator<'t> {
    /// Lets each transcendental function give any value within this distance of the true one, after
    /// the round-off of doubles. An outcome is then known only if it holds for all such values.
    pub fn with_tolerance(self, tolerance: Option<f64>) -> Self {
        Evaluator { tolerance, ..self }
    }

    pub(super) fn approximately(
        &mut self,
        op: OpRef,
        node: &'t Node,
        argument: &Real,
        tolerance: f64,
    ) -> Outcome {
        // Each application errs on its own.
        let label = |source: &'static str| (op.index, node.args[0], source);
        let rounded = scaled_down(argument, DOUBLE_BITS)
            .and_then(|radius| argument.give_or_take(&radius, label("input")));
        let args = [Value::Real(rounded.ok_or(Unknown::Budget)?)];
        let Value::Real(result) = self.meaning(op, node, &[], &args)? else {
            return Err(ILL_SORTED);
        };
        let widened = || {
            result
                .give_or_take(&RBig::try_from(tolerance).ok()?.into(), label("tolerance"))?
                .give_or_take(
                    &scaled_down(&IBig::ONE.into(), ROUND_OFF_BITS)?,
                    label("one"),
                )?
                .give_or_take(&scaled_down(argument, ROUND_OFF_BITS)?, label("argument"))?
                .give_or_take(&scaled_down(&result, ROUND_OFF_BITS)?, label("result"))
        };
        widened().map(Value::Real).ok_or(Unknown::Budget)
    }
}
