//! Transcendental functions and square roots, whose values are held as exact expressions.

use std::cmp::Ordering;

use dashu_int::IBig;

use super::arithmetic::sign;
use super::{Call, Op, decided, opaque, own, value};
use crate::domain::real::Real;
use crate::value::{Outcome, Unknown};

pub(super) fn rows() -> Vec<Op> {
    const UNARY: &str = "Real -> Real";
    let mut rows = vec![
        own("real.pi pi", "-> Real", |_| value(Real::pi())),
        own("euler", "-> Real", |_| decided(whole(1).exp())).read_only(),
        own("exp", UNARY, |c| decided(c.real(0)?.exp())),
        own("sin", UNARY, |c| decided(c.real(0)?.sin())),
        own("cos", UNARY, |c| decided(c.real(0)?.cos())),
        own("tan", UNARY, |c| {
            ratio(c, c.real(0)?.sin(), c.real(0)?.cos())
        })
        .disputed(),
        own("cot", UNARY, |c| {
            ratio(c, c.real(0)?.cos(), c.real(0)?.sin())
        })
        .disputed(),
        own("sec", UNARY, |c| ratio(c, Some(whole(1)), c.real(0)?.cos())).disputed(),
        own("csc", UNARY, |c| ratio(c, Some(whole(1)), c.real(0)?.sin())).disputed(),
        own("arctan atan", UNARY, |c| decided(c.real(0)?.atan())),
        own("arcsin asin", UNARY, |c| {
            arcsine(c.real(0)?)?.map_or(c.disputed(), value)
        })
        .disputed(),
        own("arccos acos", UNARY, |c| match arcsine(c.real(0)?)? {
            Some(angle) => decided(right_angle().and_then(|right| right.sub(&angle))),
            None => c.disputed(),
        })
        .disputed(),
        // Up to cvc5 1.1 it is either root, and later the one that is not negative.
        own("sqrt", UNARY, |c| {
            if sign(c.real(0)?)?.is_eq() {
                value(whole(0))
            } else {
                c.disputed()
            }
        })
        .disputed(),
    ];
    // No solver documents the ranges of the first three, and z3 leaves the rest uninterpreted.
    let names = [
        "arccot", "arcsec", "arccsc", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh",
    ];
    rows.extend(names.map(|name| opaque(name, UNARY)));
    rows
}

fn whole(number: i32) -> Real {
    IBig::from(number).into()
}

fn right_angle() -> Option<Real> {
    Real::pi().div(&whole(2))
}

fn ratio(call: &Call, above: Option<Real>, below: Option<Real>) -> Outcome {
    let (above, below) = above.zip(below).ok_or(Unknown::Budget)?;
    if sign(&below)?.is_eq() {
        call.disputed()
    } else {
        decided(above.div(&below))
    }
}

/// `None` outside [-1, 1].
fn arcsine(sine: &Real) -> Result<Option<Real>, Unknown> {
    let difference = sine.pow(2).and_then(|square| whole(1).sub(&square));
    let cosine_squared = difference.ok_or(Unknown::Budget)?;
    let angle = match sign(&cosine_squared)? {
        Ordering::Less => return Ok(None),
        Ordering::Equal if sign(sine)?.is_lt() => right_angle().map(|right| right.neg()),
        Ordering::Equal => right_angle(),
        Ordering::Greater => cosine_squared
            .nth_root(2)
            .and_then(|cosine| sine.div(&cosine)?.atan()),
    };
    angle.map(Some).ok_or(Unknown::Budget)
}
