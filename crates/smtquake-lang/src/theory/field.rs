//! cvc5's finite fields of prime order.

use dashu_int::UBig;

use super::{Call, ILL_SORTED, Op, own};
use crate::sort::Sort;
use crate::value::{Outcome, Unknown, Value};

pub(super) fn rows() -> Vec<Op> {
    vec![
        own("ff.add", "K K ... -> K", |c| {
            fold(c, UBig::ZERO, |total, next| total + next)
        }),
        own("ff.mul", "K K ... -> K", |c| {
            fold(c, UBig::ONE, |total, next| total * next)
        }),
        own("ff.neg", "K -> K", |c| {
            Ok(Value::Field((order(c)? - c.field(0)?) % order(c)?))
        }),
        // The arguments are binary digits, the lowest first.
        own("ff.bitsum", "K K ... -> K", |c| {
            fold(c, UBig::ZERO, |total, next| (total << 1) + next)
        }),
    ]
}

fn order<'t>(call: &Call<'_, 't>) -> Result<&'t UBig, Unknown> {
    if let Sort::Field(order) = call.sort {
        Ok(order)
    } else {
        Err(ILL_SORTED)
    }
}

/// From the last argument to the first.
fn fold(call: &Call, start: UBig, combine: fn(UBig, &UBig) -> UBig) -> Outcome {
    let order = order(call)?;
    let elements = call.all(Call::field)?.into_iter();
    Ok(Value::Field(
        elements.rfold(start, |total, next| combine(total, next) % order),
    ))
}
