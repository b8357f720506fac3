//! Integer polynomials and the Sturm chains that count their real roots.

use std::cmp::Ordering;

use dashu_base::{Abs, BitTest, Gcd, UnsignedAbs};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

use super::interval::bits;
use super::work::Work;

const MAX_COEFFICIENTS: usize = 257;

/// Coefficients lowest first, with no common factor and no leading zero.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Polynomial(Vec<IBig>);

impl Polynomial {
    pub fn coefficients(&self) -> &[IBig] {
        &self.0
    }

    pub fn degree(&self) -> usize {
        self.0.len().saturating_sub(1)
    }

    pub fn leading(&self) -> IBig {
        self.0.last().cloned().unwrap_or(IBig::ZERO)
    }

    /// The length of the largest coefficient.
    pub fn bits(&self) -> usize {
        longest(&self.0)
    }

    /// The value at `numerator / denominator`, times `denominator^degree`.
    pub fn scaled_value(
        &self,
        numerator: &IBig,
        denominator: &UBig,
        work: &mut Work,
    ) -> Option<IBig> {
        let point_bits = bits(numerator).max(denominator.bit_len());
        work.multiply(
            self.0.len(),
            self.bits() + self.degree() * point_bits / 2,
            point_bits,
        )?;
        // Most points are dyadic, and then the powers of the denominator are shifts.
        let twos = denominator.trailing_zeros()?;
        let odd = IBig::from(denominator >> twos);
        let (mut value, mut odd_power) = (IBig::ZERO, IBig::ONE);
        for (step, coefficient) in self.0.iter().rev().enumerate() {
            value = value * numerator + ((coefficient * &odd_power) << (step * twos));
            odd_power *= &odd;
        }
        Some(value)
    }

    /// Divides by a positive number, which keeps every sign.
    fn primitive(mut coefficients: Vec<IBig>, work: &mut Work) -> Option<Polynomial> {
        while coefficients.last().is_some_and(IBig::is_zero) {
            coefficients.pop();
        }
        let size = longest(&coefficients);
        work.multiply(coefficients.len() + 4, size, size)?;
        let nonzero = coefficients.iter().filter(|c| !c.is_zero());
        let magnitudes = nonzero.map(|c| c.unsigned_abs());
        let content = IBig::from(magnitudes.reduce(|a, b| a.gcd(b)).unwrap_or(UBig::ONE));
        Some(Polynomial(
            coefficients.into_iter().map(|c| c / &content).collect(),
        ))
    }

    fn from_rationals(coefficients: &[RBig], work: &mut Work) -> Option<Polynomial> {
        let mut common = UBig::ONE;
        for coefficient in coefficients {
            let size = common.bit_len() + super::rational_bits(coefficient);
            work.multiply(4, size, size)?;
            common = &common / (&common).gcd(coefficient.denominator()) * coefficient.denominator();
        }
        let scaled = coefficients
            .iter()
            .map(|c| c.numerator() * IBig::from(&common / c.denominator()));
        Polynomial::primitive(scaled.collect(), work)
    }

    fn neg(self) -> Polynomial {
        Polynomial(self.0.into_iter().map(|c| -c).collect())
    }

    fn derivative(&self, work: &mut Work) -> Option<Polynomial> {
        Polynomial::primitive(
            self.0
                .iter()
                .enumerate()
                .skip(1)
                .map(|(n, c)| c * IBig::from(n))
                .collect(),
            work,
        )
    }

    /// Positive multiples of the quotient and the remainder by a polynomial other than zero.
    fn divide(&self, divisor: &Polynomial, work: &mut Work) -> Option<(Polynomial, Polynomial)> {
        let (leading, lower) = divisor.0.split_last()?;
        let multiplier = leading.clone().abs();
        let mut remainder = self.0.clone();
        let mut quotient = Vec::new();
        while remainder.len() > lower.len() {
            work.multiply(
                2 * self.0.len(),
                longest(&remainder).max(longest(&quotient)),
                divisor.bits(),
            )?;
            let factor = remainder.pop()? * leading.signum();
            for coefficient in remainder.iter_mut().chain(&mut quotient) {
                *coefficient *= &multiplier;
            }
            for (target, coefficient) in remainder.iter_mut().rev().zip(lower.iter().rev()) {
                *target -= &factor * coefficient;
            }
            quotient.push(factor);
        }
        quotient.reverse();
        Some((
            Polynomial::primitive(quotient, work)?,
            Polynomial::primitive(remainder, work)?,
        ))
    }

    /// Ends with the greatest common divisor of the polynomial and its derivative.
    fn remainder_chain(self, work: &mut Work) -> Option<Vec<Polynomial>> {
        let mut next = self.derivative(work)?;
        let mut chain = vec![self];
        while !next.0.is_empty() {
            let remainder = chain.last()?.divide(&next, work)?.1;
            chain.push(std::mem::replace(&mut next, remainder.neg()));
        }
        Some(chain)
    }
}

/// The Sturm chain of a square-free polynomial whose leading coefficient is positive.
pub struct Sturm(Vec<Polynomial>);

impl Sturm {
    /// The chain for the distinct roots of a polynomial that is not constant.
    pub fn new(coefficients: &[RBig], work: &mut Work) -> Option<Sturm> {
        if coefficients.len() > MAX_COEFFICIENTS {
            return None;
        }
        let normalise = |p: Polynomial| if p.leading() < IBig::ZERO { p.neg() } else { p };
        let polynomial =
            Polynomial::from_rationals(coefficients, work).filter(|p| p.degree() > 0)?;
        let chain = normalise(polynomial).remainder_chain(work)?;
        let repeated = chain.last()?;
        if repeated.degree() == 0 {
            return Some(Sturm(chain));
        }
        normalise(chain[0].divide(repeated, work)?.0)
            .remainder_chain(work)
            .map(Sturm)
    }

    pub fn polynomial(&self) -> &Polynomial {
        &self.0[0]
    }

    pub fn root_count(&self) -> usize {
        self.changes_far_left() - sign_changes(self.0.iter().map(Polynomial::leading))
    }

    /// How many roots are at most `numerator / denominator`.
    pub fn roots_up_to(
        &self,
        numerator: &IBig,
        denominator: &UBig,
        work: &mut Work,
    ) -> Option<usize> {
        let chain = self.0.iter();
        let values = chain.map(|p| p.scaled_value(numerator, denominator, work));
        self.changes_far_left()
            .checked_sub(sign_changes(values.collect::<Option<Vec<_>>>()?))
    }

    fn changes_far_left(&self) -> usize {
        sign_changes(self.0.iter().map(|p| {
            if p.degree().is_multiple_of(2) {
                p.leading()
            } else {
                -p.leading()
            }
        }))
    }
}

fn sign_changes(values: impl IntoIterator<Item = IBig>) -> usize {
    let all_signs = values.into_iter().map(|v| v.cmp(&IBig::ZERO));
    let signs: Vec<Ordering> = all_signs.filter(|s| s.is_ne()).collect();
    signs.windows(2).filter(|pair| pair[0] != pair[1]).count()
}

fn longest(coefficients: &[IBig]) -> usize {
    coefficients.iter().map(bits).max().unwrap_or(0)
}
