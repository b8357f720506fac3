//! Integers and reals.

use std::cmp::Ordering;

use dashu_base::{Abs, BitTest, DivEuclid, RemEuclid, Signed, UnsignedAbs};
use dashu_int::IBig;

use super::{Call, ILL_SORTED, Op, all_hold, decided, op, own, value};
use crate::domain::real::Real;
use crate::sort::Sort;
use crate::value::{BitVec, Outcome, Unknown, Value};

/// The longest integer that a product or a power may give, in bits.
const MAX_BITS: usize = 1 << 20;
pub(crate) const UNDECIDED_SIGN: Unknown = Unknown::Undecided("the sign of an irrational number");

/// The rows over `N` serve reals too.
pub(super) fn int_rows() -> Vec<Op> {
    vec![
        op("+", "N N ... -> N", |c| {
            fold(c, |a, b| Some(a + b), Real::add)
        })
        .or_single(),
        op("-", "N N ... -> N", |c| {
            fold(c, |a, b| Some(a - b), Real::sub)
        }),
        op("- | ~", "N -> N", |c| negate(&c.args[0])),
        op("*", "N N ... -> N", |c| {
            fold(
                c,
                |a, b| (a.bit_len() + b.bit_len() < MAX_BITS).then(|| a * b),
                Real::mul,
            )
        })
        .or_single(),
        op("<", "N N ... -> Bool", |c| chain(c, Ordering::is_lt)),
        op("<=", "N N ... -> Bool", |c| chain(c, Ordering::is_le)),
        op(">", "N N ... -> Bool", |c| chain(c, Ordering::is_gt)),
        op(">=", "N N ... -> Bool", |c| chain(c, Ordering::is_ge)),
        op("div", "Int Int ... -> Int", div),
        op("mod", "Int Int -> Int", |c| match c.int(1)? {
            divisor if divisor.is_zero() => c.unspecified("mod0", c.args),
            divisor => value(IBig::from(c.int(0)?.rem_euclid(divisor))),
        }),
        op("abs", "Int -> Int", |c| value(c.int(0)?.abs())),
        op("divisible", "Int -> Bool", |c| {
            value((c.int(0)? % IBig::from(c.indices[0])).is_zero())
        })
        .indexed(&[(1, 9)])
        .rule(|indices, args, _| {
            matches!((indices, args), ([1..=u32::MAX], [Sort::Int])).then_some(Sort::Bool)
        }),
        own("rem", "Int Int -> Int", rem).disputed(),
        own("^", "N (lit N) -> N", power).disputed(),
        own("**", "Int (lit Int) -> Int", power)
            .disputed()
            .read_only(),
        own("iand", "Int Int -> Int", |c| and_bits(c, c.indices[0], 0)).indexed(&[(1, 9)]),
        own("piand", "Int Int Int -> Int", |c| {
            match u32::try_from(c.int(0)?) {
                Ok(width @ 1..) => and_bits(c, width, 1),
                _ => c.disputed(),
            }
        })
        .disputed(),
        own("int.pow2", "Int -> Int", |c| match c.int(0)? {
            exponent if exponent.is_negative() => c.disputed(),
            exponent => decided(
                usize::try_from(exponent)
                    .ok()
                    .filter(|&n| n < MAX_BITS)
                    .map(|n| IBig::ONE << n),
            ),
        })
        .disputed(),
        own("int.log2", "Int -> Int", |c| match c.int(0)? {
            number if *number > IBig::ZERO => Ok(Value::int(number.bit_len() - 1)),
            _ => c.disputed(),
        })
        .disputed(),
        own("div_total", "Int Int -> Int", |c| {
            if c.int(1)?.is_zero() {
                Ok(Value::int(0))
            } else {
                div(c)
            }
        })
        .read_only(),
        own("mod_total", "Int Int -> Int", |c| match c.int(1)? {
            divisor if divisor.is_zero() => Ok(c.args[0].clone()),
            divisor => value(IBig::from(c.int(0)?.rem_euclid(divisor))),
        })
        .read_only(),
    ]
}

pub(super) fn real_rows() -> Vec<Op> {
    vec![
        op("/", "Real Real ... -> Real", divide),
        op("to_real", "Int -> Real", |c| {
            value(Real::from(c.int(0)?.clone()))
        }),
        own("to_real", "Real -> Real", |c| Ok(c.args[0].clone())).read_only(),
        op("to_int", "Real -> Int", |c| {
            Ok(c.real(0)?.floor().ok_or(UNDECIDED_SIGN)?.into())
        }),
        op("is_int", "Real -> Bool", |c| {
            let floor = Real::from(c.real(0)?.floor().ok_or(UNDECIDED_SIGN)?);
            value(floor.compare(c.real(0)?).ok_or(UNDECIDED_SIGN)?.is_eq())
        }),
        own("abs", "Real -> Real", |c| {
            if sign(c.real(0)?)?.is_lt() {
                negate(&c.args[0])
            } else {
                Ok(c.args[0].clone())
            }
        }),
        own("/_total", "Real Real -> Real", |c| {
            if sign(c.real(1)?)?.is_eq() {
                Ok(Value::rational(0))
            } else {
                divide(c)
            }
        })
        .read_only(),
    ]
}

pub(super) fn sign(real: &Real) -> Result<Ordering, Unknown> {
    real.sign().ok_or(UNDECIDED_SIGN)
}

pub(crate) fn compare(a: &Value, b: &Value) -> Result<Ordering, Unknown> {
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => Ok(a.cmp(b)),
        (Value::Real(a), Value::Real(b)) => a.compare(b).ok_or(UNDECIDED_SIGN),
        _ => Err(ILL_SORTED),
    }
}

fn chain(call: &mut Call, holds: fn(Ordering) -> bool) -> Outcome {
    value(all_hold(
        call.args
            .windows(2)
            .map(|pair| compare(&pair[0], &pair[1]).map(holds)),
    )?)
}

fn fold(
    call: &mut Call,
    on_ints: fn(&IBig, &IBig) -> Option<IBig>,
    on_reals: fn(&Real, &Real) -> Option<Real>,
) -> Outcome {
    call.args[1..]
        .iter()
        .try_fold(call.args[0].clone(), |total, next| match (&total, next) {
            (Value::Int(a), Value::Int(b)) => decided(on_ints(a, b)),
            (Value::Real(a), Value::Real(b)) => decided(on_reals(a, b)),
            _ => Err(ILL_SORTED),
        })
}

fn negate(number: &Value) -> Outcome {
    match number {
        Value::Int(int) => value(-int),
        Value::Real(real) => value(real.neg()),
        _ => Err(ILL_SORTED),
    }
}

fn div(call: &mut Call) -> Outcome {
    call.args[1..]
        .iter()
        .try_fold(call.args[0].clone(), |dividend, divisor| {
            match (&dividend, divisor) {
                (_, Value::Int(b)) if b.is_zero() => {
                    call.unspecified("div0", &[dividend, divisor.clone()])
                }
                (Value::Int(a), Value::Int(b)) => value(a.div_euclid(b)),
                _ => Err(ILL_SORTED),
            }
        })
}

fn divide(call: &mut Call) -> Outcome {
    call.args[1..]
        .iter()
        .try_fold(call.args[0].clone(), |dividend, divisor| {
            match (&dividend, divisor) {
                (_, Value::Real(b)) if sign(b)?.is_eq() => {
                    call.unspecified("/0", &[dividend, divisor.clone()])
                }
                (Value::Real(a), Value::Real(b)) => decided(a.div(b)),
                _ => Err(ILL_SORTED),
            }
        })
}

/// z3's remainder: `mod` with the divisor's sign.
fn rem(call: &mut Call) -> Outcome {
    let divisor = call.int(1)?;
    if divisor.is_zero() {
        return call.disputed();
    }
    value(IBig::from(call.int(0)?.rem_euclid(divisor)) * divisor.signum())
}

/// All agree on whole exponents only, and there not on `0^0` nor on integers' negative powers.
fn power(call: &mut Call) -> Outcome {
    let rational = call.args[1].as_rational();
    let Some(exponent) = rational.filter(|exponent| exponent.is_int()) else {
        return call.disputed();
    };
    let exponent = exponent.numerator();
    let count = u32::try_from(exponent.unsigned_abs()).map_err(|_| Unknown::Budget);
    match &call.args[0] {
        Value::Int(base) if exponent.is_negative() || (base.is_zero() && exponent.is_zero()) => {
            call.disputed()
        }
        Value::Int(base) => {
            let count = count? as usize;
            decided((base.bit_len().max(1) * count < MAX_BITS).then(|| base.pow(count)))
        }
        Value::Real(base) if *exponent <= IBig::ZERO && sign(base)?.is_eq() => call.disputed(),
        Value::Real(base) if exponent.is_negative() => decided(
            base.pow(count?)
                .and_then(|power| Real::from(IBig::ONE).div(&power)),
        ),
        Value::Real(base) => decided(base.pow(count?)),
        _ => Err(ILL_SORTED),
    }
}

fn and_bits(call: &mut Call, width: u32, first: usize) -> Outcome {
    let both = call.int(first)? & call.int(first + 1)?;
    decided(((width as usize) < MAX_BITS).then(|| BitVec::wrap(width, both).unsigned()))
}
