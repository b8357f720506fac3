//! IEEE 754 binary numbers of any width, as SMT-LIB's FloatingPoint theory defines them.

mod arithmetic;
mod round;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;

use dashu_base::{BitTest, UnsignedAbs};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

use round::Dyadic;

/// The largest power of two that a conversion to an exact number writes out.
const MAX_EXACT_BITS: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rounding {
    /// To nearest, ties to even.
    Rne,
    /// To nearest, ties away from zero.
    Rna,
    /// Toward positive infinity.
    Rtp,
    /// Toward negative infinity.
    Rtn,
    /// Toward zero.
    Rtz,
}

impl Rounding {
    pub const ALL: [Rounding; 5] = [
        Rounding::Rne,
        Rounding::Rna,
        Rounding::Rtp,
        Rounding::Rtn,
        Rounding::Rtz,
    ];
}

/// The widths of `(_ FloatingPoint exponent significand)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Format {
    /// From 2 to 60.
    pub exponent: u32,
    /// From 2 to 65536, with the hidden bit.
    pub significand: u32,
}

impl Format {
    fn precision(self) -> i64 {
        self.significand.into()
    }

    fn fraction_bits(self) -> usize {
        self.significand as usize - 1
    }

    /// The exponent field of infinities and NaN.
    fn special_field(self) -> i64 {
        (1 << self.exponent) - 1
    }

    /// The exponent of the last place of a subnormal number.
    fn least_exponent(self) -> i64 {
        let bias = self.special_field() / 2;
        2 - bias - self.precision()
    }
}

/// A floating-point value, held as its three fields. There is one NaN, so `Eq` is SMT-LIB's `=`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Float {
    format: Format,
    negative: bool,
    exponent_field: i64,
    fraction: UBig,
}

impl Float {
    /// Reads sign, exponent and fraction; bits above the sign are ignored.
    pub fn from_bits(format: Format, bits: &UBig) -> Float {
        let (fraction, upper) = bits.clone().split_bits(format.fraction_bits());
        let exponent_field = (0..format.exponent as usize)
            .map(|bit| i64::from(upper.bit(bit)) << bit)
            .sum();
        let float = Float {
            format,
            negative: upper.bit(format.exponent as usize),
            exponent_field,
            fraction,
        };
        if float.is_nan() {
            Float::nan(format)
        } else {
            float
        }
    }

    /// The interchange encoding; NaN is the positive quiet one with no payload.
    pub fn bits(&self) -> UBig {
        let upper = u64::from(self.negative) << self.format.exponent | self.exponent_field as u64;
        (UBig::from(upper) << self.format.fraction_bits()) + &self.fraction
    }

    pub fn format(&self) -> Format {
        self.format
    }

    pub fn nan(format: Format) -> Float {
        Float {
            fraction: UBig::ONE << (format.fraction_bits() - 1),
            ..Float::infinity(format, false)
        }
    }

    pub fn infinity(format: Format, negative: bool) -> Float {
        Float {
            format,
            negative,
            exponent_field: format.special_field(),
            fraction: UBig::ZERO,
        }
    }

    pub fn zero(format: Format, negative: bool) -> Float {
        Float {
            format,
            negative,
            exponent_field: 0,
            fraction: UBig::ZERO,
        }
    }

    pub fn is_nan(&self) -> bool {
        !self.is_finite() && !self.fraction.is_zero()
    }

    pub fn is_infinite(&self) -> bool {
        !self.is_finite() && self.fraction.is_zero()
    }

    pub fn is_zero(&self) -> bool {
        self.exponent_field == 0 && self.fraction.is_zero()
    }

    pub fn is_normal(&self) -> bool {
        self.exponent_field != 0 && self.is_finite()
    }

    pub fn is_subnormal(&self) -> bool {
        self.exponent_field == 0 && !self.fraction.is_zero()
    }

    /// True of negative zero, false of NaN.
    pub fn is_negative(&self) -> bool {
        self.negative
    }

    /// True of positive zero, false of NaN.
    pub fn is_positive(&self) -> bool {
        !self.negative && !self.is_nan()
    }

    pub fn abs(&self) -> Float {
        Float {
            negative: false,
            ..self.clone()
        }
    }

    pub fn neg(&self) -> Float {
        Float {
            negative: self.is_positive(),
            ..self.clone()
        }
    }

    /// IEEE's order: the zeros are equal and NaN is unordered. So are values of different formats.
    pub fn compare(&self, other: &Float) -> Option<Ordering> {
        if self.is_nan() || other.is_nan() || self.format != other.format {
            return None;
        }
        let by_magnitude =
            (self.exponent_field, &self.fraction).cmp(&(other.exponent_field, &other.fraction));
        Some(match (self.negative, other.negative) {
            _ if self.is_zero() && other.is_zero() => Ordering::Equal,
            (false, false) => by_magnitude,
            (true, true) => by_magnitude.reverse(),
            (true, false) => Ordering::Less,
            (false, true) => Ordering::Greater,
        })
    }

    pub fn convert(&self, format: Format, rounding: Rounding) -> Float {
        match self.exact() {
            Some(value) => value.round(format, rounding),
            None if self.is_nan() => Float::nan(format),
            None => Float::infinity(format, self.negative),
        }
    }

    /// Zero becomes positive zero, and a number that underflows keeps its sign.
    pub fn from_rational(format: Format, rounding: Rounding, value: &RBig) -> Float {
        let negative = *value.numerator() < IBig::ZERO;
        let numerator = Dyadic {
            negative,
            magnitude: value.numerator().unsigned_abs(),
            exponent: 0,
        };
        let denominator = Dyadic {
            negative: false,
            magnitude: value.denominator().clone(),
            exponent: 0,
        };
        numerator
            .quotient(&denominator, format)
            .round(format, rounding)
    }

    /// `None` for NaN, the infinities and numbers too large or too small to write out.
    pub fn to_rational(&self) -> Option<RBig> {
        if self.is_zero() {
            return Some(RBig::ZERO);
        }
        let value = self
            .exact()
            .filter(|value| value.exponent.unsigned_abs() <= MAX_EXACT_BITS)?;
        let unit = value.exponent.min(0);
        Some(RBig::from_parts(
            value.in_units_of(unit),
            UBig::ONE << unit.unsigned_abs() as usize,
        ))
    }

    /// `None` for NaN, the infinities and numbers too large to write out.
    pub fn to_integer(&self, rounding: Rounding) -> Option<IBig> {
        let integer = self.exact()?.round_to_place(0, rounding);
        (integer.exponent.unsigned_abs() <= MAX_EXACT_BITS).then(|| integer.in_units_of(0))
    }

    fn is_finite(&self) -> bool {
        self.exponent_field != self.format.special_field()
    }

    /// The value of a finite number.
    fn exact(&self) -> Option<Dyadic> {
        self.is_finite().then(|| {
            let mut magnitude = self.fraction.clone();
            if self.is_normal() {
                magnitude.set_bit(self.format.fraction_bits());
            }
            let exponent = self.format.least_exponent() + (self.exponent_field - 1).max(0);
            Dyadic {
                negative: self.negative,
                magnitude,
                exponent,
            }
        })
    }
}
