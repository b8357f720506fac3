//! Decides signs, order and integer parts by refining enclosures down to a separation bound.

use std::cmp::Ordering;

use dashu_base::BitTest;
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;
use rustc_hash::FxHashMap;

use super::interval::{Interval, bits};
use super::work::Work;
use super::{Node, Op, Real, Repr, elementary};

const FIRST_SCALE: usize = 64;
const MAX_ALGEBRAIC_SCALE: usize = 1 << 14;
/// Lower, because no precision proves a transcendental expression zero.
const MAX_TRANSCENDENTAL_SCALE: usize = 1 << 11;

impl Real {
    /// How the number compares with zero.
    pub fn sign(&self) -> Option<Ordering> {
        if let Some(value) = self.as_rational() {
            return Some(value.numerator().cmp(&IBig::ZERO));
        }
        let mut separation = None;
        self.refine_until(|enclosure| {
            if enclosure.is_positive() {
                return Some(Ordering::Greater);
            }
            if enclosure.is_negative() {
                return Some(Ordering::Less);
            }
            let gap = (*separation.get_or_insert_with(|| self.separation_bits()))?;
            (enclosure.bits().checked_add(gap)? <= enclosure.scale).then_some(Ordering::Equal)
        })
    }

    /// The numeric order.
    pub fn compare(&self, other: &Real) -> Option<Ordering> {
        match (self.as_rational(), other.as_rational()) {
            (Some(a), Some(b)) => Some(a.cmp(b)),
            _ if self == other => Some(Ordering::Equal),
            _ => self.sub(other)?.sign(),
        }
    }

    pub fn floor(&self) -> Option<IBig> {
        if let Some(value) = self.as_rational() {
            return Some(value.floor());
        }
        let (lo, hi) = self.refine_until(|enclosure| {
            let lo = &enclosure.lo >> enclosure.scale;
            let hi = &enclosure.hi >> enclosure.scale;
            (&hi - &lo <= IBig::ONE).then_some((lo, hi))
        })?;
        Some(if lo == hi || self.compare(&hi.clone().into())?.is_lt() {
            lo
        } else {
            hi
        })
    }

    /// The value, if it is provably a rational. `None` does not show that it is irrational.
    pub fn to_rational(&self) -> Option<RBig> {
        if let Some(value) = self.as_rational() {
            return Some(value.clone());
        }
        if !self.is_algebraic() || self.as_root().is_some() {
            return None;
        }
        let work = &mut Work::new();
        [128, 512, 2048].into_iter().find_map(|scale| {
            let Interval { lo, hi, .. } = Encloser::new(scale, work).enclose(self)?;
            let known_bits = scale.checked_sub(bits(&(&hi - &lo)))?;
            let end = |numerator| RBig::from_parts(numerator, UBig::ONE << scale);
            let candidate = RBig::simplest_in(end(lo - IBig::ONE), end(hi + IBig::ONE));
            // Every interval holds a fraction with about half its bits, so only a simpler one is worth a proof.
            let simple = 2 * candidate.denominator().bit_len() + 16 < known_bits;
            (simple && self.compare(&candidate.clone().into())?.is_eq()).then_some(candidate)
        })
    }

    fn refine_until<T>(&self, mut decide: impl FnMut(&Interval) -> Option<T>) -> Option<T> {
        let limit = if self.is_algebraic() {
            MAX_ALGEBRAIC_SCALE
        } else {
            MAX_TRANSCENDENTAL_SCALE
        };
        let work = &mut Work::new();
        std::iter::successors(Some(FIRST_SCALE), |scale| {
            (*scale < limit).then_some(2 * scale)
        })
        .find_map(|scale| decide(&Encloser::new(scale, work).enclose(self)?))
    }

    /// An `n` such that the number is zero or at least `2^-n` in magnitude: the BFMSS bound.
    ///
    /// The norm of a non-zero algebraic integer is at least one, so the numerator is at least the
    /// inverse of the product of its other conjugates.
    fn separation_bits(&self) -> Option<usize> {
        let mut heights = Heights {
            known: FxHashMap::default(),
            degree: 1,
        };
        let height = heights.of(self)?;
        let product = height.numerator.checked_mul(heights.degree - 1)?;
        product.checked_add(height.denominator)
    }
}

/// Evaluates an expression at one precision, each distinct node once.
struct Encloser<'a> {
    scale: usize,
    work: &'a mut Work,
    known: FxHashMap<&'a Node, Interval>,
}

impl<'a> Encloser<'a> {
    fn new(scale: usize, work: &'a mut Work) -> Self {
        Encloser {
            scale,
            work,
            known: FxHashMap::default(),
        }
    }

    /// `None` if the work is spent or this precision is too low.
    fn enclose(&mut self, real: &'a Real) -> Option<Interval> {
        let node: &Node = match &real.0 {
            Repr::Rational(value) => {
                self.work.multiply(
                    2,
                    bits(value.numerator()) + self.scale,
                    value.denominator().bit_len(),
                )?;
                return Some(Interval::around(value, self.scale));
            }
            Repr::Lazy(node) => node,
        };
        if let Some(known) = self.known.get(node) {
            return Some(known.clone());
        }
        let enclosures = node.op.operands().iter().map(|x| self.enclose(x));
        let operands = enclosures.collect::<Option<Vec<_>>>()?;
        let enclosure = self.apply(&node.op, &operands)?;
        self.work.multiply(8, enclosure.bits(), 0)?;
        self.known.insert(node, enclosure.clone());
        Some(enclosure)
    }

    /// Not inlined, which keeps the frames of the recursion small.
    #[inline(never)]
    fn apply(&mut self, op: &Op, operands: &[Interval]) -> Option<Interval> {
        match (op, operands) {
            (Op::Root(root), []) => root.enclose(self.scale, self.work),
            (Op::Pi, []) => elementary::pi(self.scale, self.work),
            (Op::Unknown(_), []) => {
                let one = Interval::one(self.scale);
                Some(Interval {
                    lo: -&one.lo,
                    ..one
                })
            }
            (Op::Neg(_), [x]) => Some(x.neg()),
            (Op::Add(_), [x, y]) => Some(x.add(y)),
            (Op::Mul(_), [x, y]) => self.multiply(x, y),
            (Op::Inverse(_), [x]) => {
                self.work.multiply(2, 2 * self.scale, x.bits())?;
                x.inverse()
            }
            (Op::Pow(_, exponent), [x]) => {
                let mut power = x.clone();
                for bit in (0..exponent.ilog2()).rev() {
                    power = self.multiply(&power, &power)?;
                    if exponent >> bit & 1 == 1 {
                        power = self.multiply(&power, x)?;
                    }
                }
                Some(power)
            }
            (Op::Radical(_, n), [x]) => {
                let size = x.bits() + self.scale * *n as usize;
                self.work.multiply(4, size, size)?;
                Some(x.root(*n))
            }
            (Op::Apply(function, _), [x]) => function.enclose(x, self.work),
            _ => None,
        }
    }

    fn multiply(&mut self, x: &Interval, y: &Interval) -> Option<Interval> {
        self.work.multiply(4, x.bits(), y.bits())?;
        Some(x.mul(y))
    }
}

/// For a number written as a quotient of algebraic integers, bounds in bits on all their conjugates.
#[derive(Clone, Copy)]
struct Height {
    numerator: usize,
    denominator: usize,
}

struct Heights<'a> {
    known: FxHashMap<&'a Node, Height>,
    /// The product of the degrees of the distinct generators so far.
    degree: usize,
}

impl<'a> Heights<'a> {
    /// `None` for a transcendental expression, or a bound too large to use.
    fn of(&mut self, real: &'a Real) -> Option<Height> {
        let node: &Node = match &real.0 {
            Repr::Rational(value) => {
                let denominator = (value.denominator() - UBig::ONE).bit_len();
                return Some(Height {
                    numerator: bits(value.numerator()),
                    denominator,
                });
            }
            Repr::Lazy(node) => node,
        };
        if let Some(&known) = self.known.get(node) {
            return Some(known);
        }
        let known = node.op.operands().iter().map(|x| self.of(x));
        let operands = known.collect::<Option<Vec<_>>>()?;
        let (numerator, denominator) = match (&node.op, operands.as_slice()) {
            // A root times the leading coefficient is an algebraic integer, within Cauchy's bound.
            (Op::Root(root), []) => {
                let polynomial = root.polynomial();
                self.degree = self.degree.checked_mul(polynomial.degree())?;
                (
                    polynomial.bits() + 1,
                    bits(&(polynomial.leading() - IBig::ONE)),
                )
            }
            (Op::Neg(_), [x]) => (x.numerator, x.denominator),
            (Op::Inverse(_), [x]) => (x.denominator, x.numerator),
            (Op::Add(_), [x, y]) => (
                (x.numerator + y.denominator).max(y.numerator + x.denominator) + 1,
                x.denominator + y.denominator,
            ),
            (Op::Mul(_), [x, y]) => (x.numerator + y.numerator, x.denominator + y.denominator),
            (Op::Pow(_, n), [x]) => (
                x.numerator.checked_mul(*n as usize)?,
                x.denominator.checked_mul(*n as usize)?,
            ),
            (Op::Radical(_, n), [x]) => {
                let n = *n as usize;
                self.degree = self.degree.checked_mul(n)?;
                (
                    (x.numerator + x.denominator * (n - 1)).div_ceil(n),
                    x.denominator,
                )
            }
            _ => return None,
        };
        if numerator.max(denominator) > super::MAX_BITS {
            return None;
        }
        self.known.insert(
            node,
            Height {
                numerator,
                denominator,
            },
        );
        Some(Height {
            numerator,
            denominator,
        })
    }
}
