//! Enclosures of the elementary functions, by argument reduction and Taylor series with bounded tails.

use dashu_int::IBig;

use super::interval::{Interval, bits};
use super::work::Work;

/// Extra precision that absorbs the rounding of a series.
const GUARD_BITS: usize = 48;
/// A series starts from an argument below about `2^-REDUCTION`.
const REDUCTION: usize = 8;
/// The longest integer part of an argument to `exp`, and to the sine and cosine.
const MAX_EXP_BITS: usize = 15;
const MAX_ANGLE_BITS: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Function {
    Exp,
    Ln,
    Sin,
    Cos,
    Atan,
}

impl Function {
    /// Encloses the image of `x`; `None` if `x` is too wide or too large.
    pub fn enclose(self, x: &Interval, work: &mut Work) -> Option<Interval> {
        let fine = x.rescale(x.scale + GUARD_BITS);
        let image = match self {
            Function::Exp => exp(&fine, work)?,
            Function::Ln => ln(&fine, work)?,
            Function::Sin => sin_cos(&fine, work)?.0,
            Function::Cos => sin_cos(&fine, work)?.1,
            Function::Atan => atan(&fine, work)?,
        };
        Some(image.rescale(x.scale))
    }
}

pub fn pi(scale: usize, work: &mut Work) -> Option<Interval> {
    Some(
        Function::Atan
            .enclose(&Interval::one(scale), work)?
            .shift_left(2),
    )
}

fn exp(x: &Interval, work: &mut Work) -> Option<Interval> {
    let halvings = halvings(x, MAX_EXP_BITS)?;
    let [a, b, c, d] = exponential_series(&x.shift_right(halvings), work)?;
    let mut power = a.add(&b).add(&c).add(&d);
    for _ in 0..halvings {
        work.multiply(4, power.bits(), power.bits())?;
        power = power.mul(&power);
    }
    Some(power)
}

fn sin_cos(x: &Interval, work: &mut Work) -> Option<(Interval, Interval)> {
    let halvings = halvings(x, MAX_ANGLE_BITS)?;
    // Each doubling of the angle can lose two bits.
    let scale = x.scale + 2 * halvings;
    let [a, b, c, d] = exponential_series(&x.rescale(scale).shift_right(halvings), work)?;
    let (mut sin, mut cos) = (b.sub(&d), a.sub(&c));
    work.multiply(8 * halvings, scale, scale)?;
    for _ in 0..halvings {
        let doubled_cos = Interval::one(scale).sub(&sin.mul(&sin).shift_left(1));
        sin = sin.mul(&cos).shift_left(1).clamp_to_unit();
        cos = doubled_cos.clamp_to_unit();
    }
    Some((sin, cos))
}

fn atan(x: &Interval, work: &mut Work) -> Option<Interval> {
    let one = Interval::one(x.scale);
    let mut tangent = x.clone();
    for _ in 0..REDUCTION {
        let size = tangent.bits().max(x.scale);
        work.multiply(16, size, size)?;
        let secant = one.add(&tangent.mul(&tangent)).root(2);
        tangent = tangent.mul(&one.add(&secant).inverse()?);
    }
    Some(odd_series(&tangent, &tangent.mul(&tangent).neg(), work)?.shift_left(REDUCTION))
}

/// Takes square roots until `y` is near one, where `ln y = 2 atanh((y - 1) / (y + 1))`.
fn ln(x: &Interval, work: &mut Work) -> Option<Interval> {
    if !x.is_positive() {
        return None;
    }
    let octaves = bits(&x.lo)
        .abs_diff(x.scale)
        .max(bits(&x.hi).abs_diff(x.scale));
    let roots = (octaves + 1).ilog2() as usize + REDUCTION;
    let mut y = x.clone();
    for _ in 0..roots {
        let size = y.bits().max(x.scale);
        work.multiply(4, size, size)?;
        y = y.root(2);
    }
    let one = Interval::one(x.scale);
    let z = y.sub(&one).mul(&y.add(&one).inverse()?);
    Some(odd_series(&z, &z.mul(&z), work)?.shift_left(roots + 1))
}

/// How often to halve `x` before a series, if its integer part has at most `max_bits`.
fn halvings(x: &Interval, max_bits: usize) -> Option<usize> {
    let integer_bits = x.bits().saturating_sub(x.scale);
    (integer_bits <= max_bits).then_some(integer_bits + REDUCTION)
}

/// The sums of `x^n / n!` for each `n` modulo 4, for `|x| <= 1/2`, where a term exceeds all later ones together.
fn exponential_series(x: &Interval, work: &mut Work) -> Option<[Interval; 4]> {
    let mut term = Interval::one(x.scale);
    let zero = term.sub(&term);
    let mut sums = [term.clone(), zero.clone(), zero.clone(), zero];
    let mut n = 0_usize;
    while term.bits() > 2 {
        work.multiply(4, x.scale, term.bits())?;
        n += 1;
        term = term.mul(x).div_positive(&IBig::from(n));
        sums[n % 4] = sums[n % 4].add(&term);
    }
    Some(sums.map(|sum| sum.widen(&term)))
}

/// The sum of `x * ratio^n / (2n + 1)`, if the ratio is small enough for a power to exceed the tail after it.
fn odd_series(x: &Interval, ratio: &Interval, work: &mut Work) -> Option<Interval> {
    if ratio.bits() + 2 > ratio.scale {
        return None;
    }
    let (mut power, mut sum) = (x.clone(), x.clone());
    let mut divisor = 1_usize;
    while power.bits() > 2 {
        work.multiply(4, x.scale, power.bits())?;
        divisor += 2;
        power = power.mul(ratio);
        sum = sum.add(&power.div_positive(&IBig::from(divisor)));
    }
    Some(sum.widen(&power))
}
