//! Exact intermediate results and their rounding, at a cost that does not depend on the exponent.

use dashu_base::{BitTest, DivRem};
use dashu_int::{IBig, UBig};

use super::{Float, Format, Rounding};

/// `magnitude * 2^exponent`, with a sign that zero has too.
#[derive(Clone)]
pub struct Dyadic {
    pub negative: bool,
    pub magnitude: UBig,
    pub exponent: i64,
}

impl Dyadic {
    /// Stands in for a truncated result. If that has two bits more than a format, both round alike.
    pub fn with_sticky_bit(
        negative: bool,
        truncated: UBig,
        exponent: i64,
        inexact: bool,
    ) -> Dyadic {
        Dyadic {
            negative,
            magnitude: (truncated << 1) + UBig::from(u8::from(inexact)),
            exponent: exponent - 1,
        }
    }

    /// The exponent of the least power of two above the magnitude.
    pub fn top(&self) -> i64 {
        self.exponent + self.magnitude.bit_len() as i64
    }

    /// The value over `2^unit`, for a unit at most the exponent and near it.
    pub fn in_units_of(&self, unit: i64) -> IBig {
        let magnitude = IBig::from(&self.magnitude << (self.exponent - unit) as usize);
        if self.negative { -magnitude } else { magnitude }
    }

    /// The quotient by a number other than zero, precise enough to round to `format`.
    pub fn quotient(&self, divisor: &Dyadic, format: Format) -> Dyadic {
        let wanted = format.significand as usize + 3 + divisor.magnitude.bit_len();
        let shift = wanted.saturating_sub(self.magnitude.bit_len());
        let (quotient, remainder) = (&self.magnitude << shift).div_rem(&divisor.magnitude);
        let exponent = self.exponent - divisor.exponent - shift as i64;
        Dyadic::with_sticky_bit(
            self.negative != divisor.negative,
            quotient,
            exponent,
            !remainder.is_zero(),
        )
    }

    /// Rounds to a multiple of `2^place`.
    pub fn round_to_place(self, place: i64, rounding: Rounding) -> Dyadic {
        let Some(zeros) = self.magnitude.trailing_zeros() else {
            return Dyadic {
                exponent: place,
                ..self
            };
        };
        if place <= self.exponent {
            return self;
        }
        // Dropping any more bits than this gives the same answer.
        let dropped = (place - self.exponent).min(self.magnitude.bit_len() as i64 + 1) as usize;
        let (half, sticky) = (self.magnitude.bit(dropped - 1), zeros < dropped - 1);
        let kept = self.magnitude >> dropped;
        let away = match rounding {
            Rounding::Rne => half && (sticky || kept.bit(0)),
            Rounding::Rna => half,
            Rounding::Rtp => (half || sticky) && !self.negative,
            Rounding::Rtn => (half || sticky) && self.negative,
            Rounding::Rtz => false,
        };
        Dyadic {
            negative: self.negative,
            magnitude: kept + UBig::from(u8::from(away)),
            exponent: place,
        }
    }

    pub fn round(self, format: Format, rounding: Rounding) -> Float {
        let last_place =
            |value: &Dyadic| (value.top() - format.precision()).max(format.least_exponent());
        let place = last_place(&self);
        let rounded = self.round_to_place(place, rounding);
        let negative = rounded.negative;
        if rounded.magnitude.is_zero() {
            return Float::zero(format, negative);
        }
        // A carry may have moved the last place up, over a zero bit.
        let place = last_place(&rounded);
        let significand = match usize::try_from(rounded.exponent - place) {
            Ok(shift) => rounded.magnitude << shift,
            Err(_) => rounded.magnitude >> 1,
        };
        let (fraction, hidden) = significand.split_bits(format.fraction_bits());
        let exponent_field = place - format.least_exponent() + i64::from(!hidden.is_zero());
        if exponent_field >= format.special_field() {
            return overflow(format, rounding, negative);
        }
        Float {
            format,
            negative,
            exponent_field,
            fraction,
        }
    }
}

fn overflow(format: Format, rounding: Rounding, negative: bool) -> Float {
    match (rounding, negative) {
        (Rounding::Rtz, _) | (Rounding::Rtp, true) | (Rounding::Rtn, false) => {
            let fraction = (UBig::ONE << format.fraction_bits()) - UBig::ONE;
            Float {
                format,
                negative,
                exponent_field: format.special_field() - 1,
                fraction,
            }
        }
        _ => Float::infinity(format, negative),
    }
}
