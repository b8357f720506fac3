//! Intervals for integers and reals.

use smtquake_lang::{IBig, RBig, Value};

use super::Place;
use crate::diver::{Constraint, Interval};

pub(super) fn rule(place: &Place) -> Option<Constraint> {
    let own = place.own().as_rational()?;
    let is_whole = matches!(place.own(), Value::Int(_));
    // The paper's n: how far a strict bound is moved to close it.
    let step = if is_whole {
        RBig::ONE
    } else {
        RBig::from_parts(IBig::ONE, 1_000_000u32.into())
    };
    let range = match (place.node.op_name(), place.sides_are_equal()) {
        (_, Some(true)) => Interval::point(own.clone()),
        (_, Some(false)) => {
            let other = place.other()?.as_rational()?;
            half_line(own < other, true, other, &step)
        }
        (order @ ("<" | "<=" | ">" | ">="), _) => ordered(
            place,
            order.starts_with('<'),
            order.len() == 1,
            place.other()?.as_rational()?,
            &step,
        )?,
        ("*", _)
            if place
                .others()
                .any(|factor| factor.as_rational() == Some(RBig::ZERO)) =>
        {
            return Some(Constraint::Any);
        }
        _ => inverted(place, &own, &step)?,
    };
    // A value within `step` of a strict bound falls outside.
    range
        .contains(&own)
        .then(|| Constraint::Between(if is_whole { range.whole() } else { range }))
}

/// The side of `other` on which a comparison keeps its truth. `less` and `strict` describe the operator.
pub(super) fn ordered(
    place: &Place,
    less: bool,
    strict: bool,
    other: RBig,
    step: &RBig,
) -> Option<Interval> {
    let truth = place.value.as_bool()?;
    Some(half_line(
        (less == truth) == (place.position == 0),
        strict == truth,
        other,
        step,
    ))
}

pub(super) fn half_line(below: bool, strict: bool, end: RBig, step: &RBig) -> Interval {
    match below {
        true => Interval {
            low: None,
            high: Some(if strict { end - step } else { end }),
        },
        false => Interval {
            low: Some(if strict { end + step } else { end }),
            high: None,
        },
    }
}

/// The numbers that a result may be.
pub(super) fn allowed(place: &Place) -> Option<Interval> {
    match place.allowed {
        Constraint::Between(range) if place.node.sort.is_numeric() => Some(range.clone()),
        Constraint::Exactly(value) => value.as_rational().map(Interval::point),
        _ => None,
    }
}

/// Undoes an operator that is monotonic in this argument.
fn inverted(place: &Place, own: &RBig, step: &RBig) -> Option<Interval> {
    let (range, value) = (allowed(place)?, place.value.as_rational()?);
    let rest = || {
        place.others().try_fold(RBig::ONE, |product, factor| {
            Some(product * factor.as_rational()?)
        })
    };
    let rest = || rest().filter(|product| !product.is_zero());
    let is_first = place.position == 0;
    match place.node.op_name() {
        "+" | "to_real" => Some(range.plus(&(own - value))),
        "-" if is_first && place.args.len() > 1 => Some(range.plus(&(own - value))),
        "-" => Some(range.times(&RBig::NEG_ONE).plus(&(own + value))),
        "*" => Some(range.times(&(RBig::ONE / rest()?))),
        "/" if is_first => Some(range.times(&rest()?)),
        "div" | "to_int" if is_first && place.args.len() <= 2 => {
            let divisor = rest().filter(|divisor| *divisor > RBig::ZERO)?;
            let Interval { low, high } = range.whole().times(&divisor);
            Some(Interval {
                low,
                high: high.map(|high| high + divisor - step),
            })
        }
        _ => None,
    }
}
