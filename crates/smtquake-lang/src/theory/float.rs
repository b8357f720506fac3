//! Floating point of any width, and its conversions.

use std::cmp::Ordering;

use dashu_int::IBig;
use dashu_ratio::RBig;

use super::{Call, ILL_SORTED, Op, decided, op, opaque, own, value};
use crate::domain::float::{Float, Format, Rounding};
use crate::domain::real::Real;
use crate::sort::Sort;
use crate::value::{BitVec, Outcome, Unknown, Value};

const FORMAT: &[(u32, u32)] = &[(2, 11), (2, 53)];

pub(super) fn rows() -> Vec<Op> {
    let mut rows = vec![
        op("+zero", "-> (Float #0 #1)", |c| {
            value(Float::zero(format(c)?, false))
        })
        .indexed(FORMAT),
        op("-zero", "-> (Float #0 #1)", |c| {
            value(Float::zero(format(c)?, true))
        })
        .indexed(FORMAT),
        op("+oo", "-> (Float #0 #1)", |c| {
            value(Float::infinity(format(c)?, false))
        })
        .indexed(FORMAT),
        op("-oo", "-> (Float #0 #1)", |c| {
            value(Float::infinity(format(c)?, true))
        })
        .indexed(FORMAT),
        op("NaN", "-> (Float #0 #1)", |c| value(Float::nan(format(c)?))).indexed(FORMAT),
        op("fp", "(lit (BitVec 1)) (lit V) (lit W) -> F", from_fields)
            .rule(|indices, args, _| match (indices, args) {
                (
                    [],
                    [
                        Sort::BitVec(1),
                        Sort::BitVec(exponent),
                        Sort::BitVec(fraction),
                    ],
                ) => Sort::float(*exponent, fraction + 1),
                _ => None,
            })
            .aim(|wanted, _, _| {
                let Sort::Float(format) = wanted else {
                    return None;
                };
                Some((
                    vec![],
                    [1, format.exponent, format.significand - 1]
                        .map(Sort::BitVec)
                        .into(),
                ))
            }),
        op("fp.abs", "F -> F", |c| value(c.float(0)?.abs())),
        op("fp.neg", "F -> F", |c| value(c.float(0)?.neg())),
        op("fp.add", "RM F F -> F", |c| rounded(c, Float::add)),
        op("fp.sub", "RM F F -> F", |c| rounded(c, Float::sub)),
        op("fp.mul", "RM F F -> F", |c| rounded(c, Float::mul)),
        op("fp.div", "RM F F -> F", |c| rounded(c, Float::div)),
        op("fp.fma", "RM F F F -> F", |c| {
            value(c.float(1)?.fma(*c.rounding(0)?, c.float(2)?, c.float(3)?))
        }),
        op("fp.sqrt", "RM F -> F", |c| {
            value(c.float(1)?.sqrt(*c.rounding(0)?))
        }),
        op("fp.rem", "F F -> F", |c| {
            value(c.float(0)?.rem(c.float(1)?))
        }),
        op("fp.roundToIntegral", "RM F -> F", round_to_integral).disputed(),
        op("fp.min", "F F -> F", |c| extreme(c, Ordering::Less)),
        op("fp.max", "F F -> F", |c| extreme(c, Ordering::Greater)),
        op("fp.leq", "F F ... -> Bool", |c| chain(c, Ordering::is_le)),
        op("fp.lt", "F F ... -> Bool", |c| chain(c, Ordering::is_lt)),
        op("fp.geq", "F F ... -> Bool", |c| chain(c, Ordering::is_ge)),
        op("fp.gt", "F F ... -> Bool", |c| chain(c, Ordering::is_gt)),
        op("fp.eq", "F F ... -> Bool", |c| chain(c, Ordering::is_eq)),
        op("fp.isNormal", "F -> Bool", |c| {
            value(c.float(0)?.is_normal())
        }),
        op("fp.isSubnormal", "F -> Bool", |c| {
            value(c.float(0)?.is_subnormal())
        }),
        op("fp.isZero", "F -> Bool", |c| value(c.float(0)?.is_zero())),
        op("fp.isInfinite", "F -> Bool", |c| {
            value(c.float(0)?.is_infinite())
        }),
        op("fp.isNaN", "F -> Bool", |c| value(c.float(0)?.is_nan())),
        op("fp.isNegative", "F -> Bool", |c| {
            value(c.float(0)?.is_negative())
        }),
        op("fp.isPositive", "F -> Bool", |c| {
            value(c.float(0)?.is_positive())
        }),
    ];
    rows.extend(conversions());
    rows
}

fn conversions() -> Vec<Op> {
    vec![
        op("to_fp", "V -> (Float #0 #1)", |c| {
            value(Float::from_bits(format(c)?, &c.bits(0)?.bits))
        })
        .indexed(FORMAT)
        .rule(|indices, args, _| match (indices, args) {
            (&[exponent, significand], [Sort::BitVec(width)]) => {
                Sort::float(exponent, significand).filter(|_| exponent + significand == *width)
            }
            _ => None,
        })
        .aim(|wanted, _, _| {
            let Sort::Float(Format {
                exponent,
                significand,
            }) = *wanted
            else {
                return None;
            };
            Some((
                vec![exponent, significand],
                vec![Sort::BitVec(exponent + significand)],
            ))
        }),
        op("to_fp", "RM G -> (Float #0 #1)", |c| {
            value(c.float(1)?.convert(format(c)?, *c.rounding(0)?))
        })
        .indexed(FORMAT),
        op("to_fp", "RM Real -> (Float #0 #1)", |c| {
            nearest(
                c,
                c.real(1)?
                    .to_rational()
                    .ok_or(Unknown::Undecided("rounding an irrational number"))?,
            )
        })
        .indexed(FORMAT),
        op("to_fp", "RM V -> (Float #0 #1)", |c| {
            nearest(c, c.bits(1)?.signed().into())
        })
        .indexed(FORMAT),
        op("to_fp_unsigned", "RM V -> (Float #0 #1)", |c| {
            nearest(c, c.bits(1)?.unsigned().into())
        })
        .indexed(FORMAT),
        opaque("to_fp", "RM Real Int -> (Float #0 #1)").indexed(FORMAT),
        opaque("to_fp", "RM Int Real -> (Float #0 #1)").indexed(FORMAT),
        op("fp.to_ubv", "RM F -> (BitVec #0)", |c| to_bits(c, false))
            .indexed(&[(1, 33)])
            .disputed(),
        op("fp.to_sbv", "RM F -> (BitVec #0)", |c| to_bits(c, true))
            .indexed(&[(1, 33)])
            .disputed(),
        op("fp.to_real", "F -> Real", |c| match c.float(0)? {
            float if float.is_nan() || float.is_infinite() => c.unspecified("fp.to_real", c.args),
            float => decided(float.to_rational().map(Real::from)),
        }),
        own("fp.to_ieee_bv | to_ieee_bv", "F -> V", |c| {
            match c.float(0)? {
                float if float.is_nan() => c.disputed(),
                float => value(BitVec::new(c.sort.width().ok_or(ILL_SORTED)?, float.bits())),
            }
        })
        .rule(|indices, args, _| match (indices, args) {
            ([], [Sort::Float(format)]) => Some(Sort::BitVec(format.exponent + format.significand)),
            _ => None,
        })
        .aim(|wanted, _, _| {
            let width = wanted.width()?;
            let mut formats = [(64, 11), (32, 8), (16, 5), (8, 3)].iter();
            let exponent = formats.find(|row| row.0 <= width)?.1;
            Some((vec![], vec![Sort::float(exponent, width - exponent)?]))
        })
        .disputed(),
    ]
}

fn format(call: &Call) -> Result<Format, Unknown> {
    if let Sort::Float(format) = call.sort {
        Ok(*format)
    } else {
        Err(ILL_SORTED)
    }
}

fn from_fields(call: &mut Call) -> Outcome {
    let (sign, exponent, fraction) = (call.bits(0)?, call.bits(1)?, call.bits(2)?);
    let upper = (&sign.bits << exponent.width as usize) | &exponent.bits;
    value(Float::from_bits(
        format(call)?,
        &((upper << fraction.width as usize) | &fraction.bits),
    ))
}

fn rounded(call: &Call, operation: fn(&Float, Rounding, &Float) -> Float) -> Outcome {
    value(operation(
        call.float(1)?,
        *call.rounding(0)?,
        call.float(2)?,
    ))
}

fn nearest(call: &Call, number: RBig) -> Outcome {
    value(Float::from_rational(
        format(call)?,
        *call.rounding(0)?,
        &number,
    ))
}

/// IEEE 754 does not foresee a format whose largest number is no integer.
fn round_to_integral(call: &mut Call) -> Outcome {
    let result = call.float(1)?.round_to_integral(*call.rounding(0)?);
    if result.is_infinite() && !call.float(1)?.is_infinite() {
        call.disputed()
    } else {
        value(result)
    }
}

fn chain(call: &Call, holds: fn(Ordering) -> bool) -> Outcome {
    value(
        call.all(Call::float)?
            .windows(2)
            .all(|pair| pair[0].compare(pair[1]).is_some_and(holds)),
    )
}

fn extreme(call: &mut Call, wanted: Ordering) -> Outcome {
    let (a, b) = (call.float(0)?, call.float(1)?);
    if a.is_zero() && b.is_zero() && a != b {
        let name = call.op_name;
        let chosen = call.unspecified(name, call.args)?;
        return if call.args.contains(&chosen) {
            Ok(chosen)
        } else {
            Err(Unknown::Unspecified(name))
        };
    }
    Ok(call.args[usize::from(a.is_nan() || b.compare(a) == Some(wanted))].clone())
}

/// The standard tests the range before rounding, and solvers after it.
fn to_bits(call: &mut Call, signed: bool) -> Outcome {
    let (float, width) = (call.float(1)?, call.indices[0]);
    let span = IBig::ONE << (width as usize - usize::from(signed));
    let range = if signed { -&span } else { IBig::ZERO }..span;
    let fitting = |rounding| {
        float
            .to_integer(rounding)
            .filter(|integer| range.contains(integer))
    };
    match fitting(*call.rounding(0)?) {
        Some(integer) if fitting(Rounding::Rtn).and(fitting(Rounding::Rtp)).is_some() => {
            Ok(Value::BitVec(BitVec::wrap(width, integer)))
        }
        Some(_) => call.disputed(),
        // A number too large to write out may still fit a vector this wide.
        None if width >= 1 << 20 => Err(Unknown::Budget),
        None => call.unspecified(call.op_name, call.args),
    }
}
