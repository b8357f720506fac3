//! The correctly rounded operations. A result has the format of the first operand.

use dashu_base::{SquareRootRem, UnsignedAbs};
use dashu_int::{IBig, UBig};

use super::round::Dyadic;
use super::{Float, Format, Rounding};

impl Float {
    pub fn add(&self, rounding: Rounding, other: &Float) -> Float {
        match (self.exact(), other.exact()) {
            (Some(a), Some(b)) => sum(a, b, self.format, rounding),
            (Some(_), None) => other.convert(self.format, rounding),
            (None, None) if other.is_nan() || self.negative != other.negative => {
                Float::nan(self.format)
            }
            (None, _) => self.clone(),
        }
    }

    pub fn sub(&self, rounding: Rounding, other: &Float) -> Float {
        self.add(rounding, &other.neg())
    }

    pub fn mul(&self, rounding: Rounding, other: &Float) -> Float {
        match (self.exact(), other.exact()) {
            (Some(a), Some(b)) => product(a, b).round(self.format, rounding),
            _ if self.is_nan() || other.is_nan() || self.is_zero() || other.is_zero() => {
                Float::nan(self.format)
            }
            _ => Float::infinity(self.format, self.negative != other.negative),
        }
    }

    pub fn div(&self, rounding: Rounding, other: &Float) -> Float {
        let negative = self.negative != other.negative;
        match (self.exact(), other.exact()) {
            _ if self.is_nan() || other.is_nan() || (self.is_zero() && other.is_zero()) => {
                Float::nan(self.format)
            }
            (None, None) => Float::nan(self.format),
            (Some(_), None) => Float::zero(self.format, negative),
            (Some(a), Some(b)) if !other.is_zero() => {
                a.quotient(&b, self.format).round(self.format, rounding)
            }
            _ => Float::infinity(self.format, negative),
        }
    }

    /// `self * factor + addend`, rounded once.
    pub fn fma(&self, rounding: Rounding, factor: &Float, addend: &Float) -> Float {
        match (self.exact(), factor.exact(), addend.exact()) {
            (Some(a), Some(b), Some(c)) => sum(product(a, b), c, self.format, rounding),
            (Some(_), Some(_), None) => addend.convert(self.format, rounding),
            _ => self.mul(rounding, factor).add(rounding, addend),
        }
    }

    pub fn sqrt(&self, rounding: Rounding) -> Float {
        match self.exact() {
            _ if self.is_zero() => self.clone(),
            _ if self.negative => Float::nan(self.format),
            None => self.clone(),
            Some(value) => {
                let shift = 2 * (self.format.precision() + 2) + value.exponent.rem_euclid(2);
                let (root, remainder) = (value.magnitude << shift as usize).sqrt_rem();
                Dyadic::with_sticky_bit(
                    false,
                    root,
                    (value.exponent - shift) / 2,
                    !remainder.is_zero(),
                )
                .round(self.format, rounding)
            }
        }
    }

    /// IEEE's remainder: `self - n * other` for the integer `n` nearest the quotient, ties to even.
    pub fn rem(&self, other: &Float) -> Float {
        match (self.exact(), other.exact()) {
            _ if other.is_nan() || other.is_zero() => Float::nan(self.format),
            (None, _) => Float::nan(self.format),
            // The remainder is representable, so the rounding mode does not matter.
            (Some(a), Some(b)) if !self.is_zero() && a.top() + 1 >= b.top() => {
                remainder(a, b).round(self.format, Rounding::Rne)
            }
            _ => self.clone(),
        }
    }

    /// In a format whose largest number is not an integer, rounding up from it gives an infinity.
    pub fn round_to_integral(&self, rounding: Rounding) -> Float {
        match self.exact() {
            Some(value) => value
                .round_to_place(0, rounding)
                .round(self.format, rounding),
            None => self.clone(),
        }
    }
}

fn product(a: Dyadic, b: Dyadic) -> Dyadic {
    Dyadic {
        negative: a.negative != b.negative,
        magnitude: a.magnitude * b.magnitude,
        exponent: a.exponent + b.exponent,
    }
}

fn sum(a: Dyadic, b: Dyadic, format: Format, rounding: Rounding) -> Float {
    let negative_zero = if a.negative == b.negative {
        a.negative
    } else {
        rounding == Rounding::Rtn
    };
    let (large, mut small) = match (a.magnitude.is_zero(), b.magnitude.is_zero()) {
        (true, true) => return Float::zero(format, negative_zero),
        (true, false) => return b.round(format, rounding),
        (false, true) => return a.round(format, rounding),
        _ if a.top() >= b.top() => (a, b),
        _ => (b, a),
    };
    // The large term and every rounding boundary near it are multiples of `2^grid`, so of a smaller
    // term only the sign matters.
    let grid = large.exponent.min(large.top() - format.precision() - 3);
    if small.top() < grid {
        small = Dyadic {
            negative: small.negative,
            magnitude: UBig::ONE,
            exponent: grid - 1,
        };
    }
    let exponent = large.exponent.min(small.exponent);
    let total = large.in_units_of(exponent) + small.in_units_of(exponent);
    let negative = if total.is_zero() {
        negative_zero
    } else {
        total < IBig::ZERO
    };
    Dyadic {
        negative,
        magnitude: total.unsigned_abs(),
        exponent,
    }
    .round(format, rounding)
}

/// The exact remainder of a dividend that is not much smaller than the divisor.
fn remainder(dividend: Dyadic, divisor: Dyadic) -> Dyadic {
    let exponent = dividend.exponent.min(divisor.exponent);
    let step = divisor.in_units_of(exponent).unsigned_abs();
    // Working modulo twice the divisor keeps the parity of the quotient.
    let period = &step << 1;
    let residue = dividend.magnitude
        * power_of_two_modulo((dividend.exponent - exponent) as u64, &period)
        % &period;
    let odd = residue >= step;
    let below = if odd { residue - &step } else { residue };
    let above = step - &below;
    if above < below || (above == below && odd) {
        Dyadic {
            negative: !dividend.negative,
            magnitude: above,
            exponent,
        }
    } else {
        Dyadic {
            negative: dividend.negative,
            magnitude: below,
            exponent,
        }
    }
}

fn power_of_two_modulo(exponent: u64, modulus: &UBig) -> UBig {
    (0..u64::BITS - exponent.leading_zeros())
        .rev()
        .fold(UBig::ONE, |power, bit| {
            (power.sqr() << (exponent >> bit & 1) as usize) % modulus
        })
}
