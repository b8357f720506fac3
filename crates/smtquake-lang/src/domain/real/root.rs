//! Isolates one real root of a polynomial and refines its enclosure.

use dashu_base::Abs;
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

use super::interval::{Interval, bits};
use super::polynomial::{Polynomial, Sturm};
use super::work::Work;

/// The precision that a root keeps, enough for most signs.
const STORED_SCALE: usize = 64;

pub enum Isolated {
    Rational(RBig),
    Irrational(Root),
}

/// A root of a square-free polynomial. The polynomial and the index determine the other fields.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Root {
    polynomial: Polynomial,
    index: usize,
    /// Whether the polynomial is positive just above the root.
    rising: bool,
    cell: Cell,
}

/// The interval above `start / 2^scale` up to and including `(start + 1) / 2^scale`, with one root in it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Cell {
    start: IBig,
    scale: usize,
}

pub fn by_index(coefficients: &[RBig], index: usize) -> Option<Isolated> {
    let work = &mut Work::new();
    isolate(&Sturm::new(coefficients, work)?, index, work)
}

pub fn all(coefficients: &[RBig]) -> Option<Vec<Isolated>> {
    let work = &mut Work::new();
    let sturm = Sturm::new(coefficients, work)?;
    (1..=sturm.root_count())
        .map(|index| isolate(&sturm, index, work))
        .collect()
}

pub fn between(coefficients: &[RBig], lo: &RBig, hi: &RBig) -> Option<Isolated> {
    let work = &mut Work::new();
    let sturm = Sturm::new(coefficients, work)?;
    let before = sturm.roots_up_to(lo.numerator(), lo.denominator(), work)?;
    let at_hi = sturm
        .polynomial()
        .scaled_value(hi.numerator(), hi.denominator(), work)?
        .is_zero();
    if sturm.roots_up_to(hi.numerator(), hi.denominator(), work)? != before + 1 + usize::from(at_hi)
    {
        return None;
    }
    isolate(&sturm, before + 1, work)
}

fn isolate(sturm: &Sturm, index: usize, work: &mut Work) -> Option<Isolated> {
    let count = sturm.root_count();
    if !(1..=count).contains(&index) {
        return None;
    }
    let polynomial = sturm.polynomial().clone();
    let leading = polynomial.leading();
    // Cauchy's bound on the roots.
    let mut hi = IBig::ONE << (polynomial.bits() - bits(&leading) + 2);
    let mut lo = -&hi;
    let (mut up_to_lo, mut up_to_hi, mut scale) = (0, count, 0);
    loop {
        if &hi - &lo == IBig::ONE {
            if up_to_hi - up_to_lo == 1 {
                break;
            }
            (lo, hi, scale) = (lo << 1, hi << 1, scale + 1);
        }
        let middle = (&lo + &hi) >> 1;
        let up_to_middle = sturm.roots_up_to(&middle, &(UBig::ONE << scale), work)?;
        if up_to_middle >= index {
            (hi, up_to_hi) = (middle, up_to_middle);
        } else {
            (lo, up_to_lo) = (middle, up_to_middle);
        }
    }
    let rising = (count - index).is_multiple_of(2);
    let mut root = Root {
        polynomial,
        index,
        rising,
        cell: Cell { start: lo, scale },
    };
    root.cell = root.refine(STORED_SCALE.max(bits(&leading)), work)?;

    // A rational root is a multiple of `1 / leading`, and the cell is too narrow for two of those.
    let Cell { start, scale } = &root.cell;
    let numerator = ((start + IBig::ONE) * &leading) >> *scale;
    let inside = &numerator << *scale > start * &leading;
    let denominator = UBig::try_from(leading).ok()?;
    if inside
        && root
            .polynomial
            .scaled_value(&numerator, &denominator, work)?
            .is_zero()
    {
        return Some(Isolated::Rational(RBig::from_parts(numerator, denominator)));
    }
    Some(Isolated::Irrational(root))
}

impl Root {
    pub fn polynomial(&self) -> &Polynomial {
        &self.polynomial
    }

    pub fn coefficients(&self) -> &[IBig] {
        self.polynomial.coefficients()
    }

    pub fn index(&self) -> usize {
        self.index
    }

    pub fn enclose(&self, scale: usize, work: &mut Work) -> Option<Interval> {
        let cell = self.refine(scale, work)?;
        Some(
            Interval {
                hi: &cell.start + IBig::ONE,
                lo: cell.start,
                scale: cell.scale,
            }
            .rescale(scale),
        )
    }

    /// Quadratic interval refinement: the secant guesses `step` more bits, and signs check the guess.
    fn refine(&self, target: usize, work: &mut Work) -> Option<Cell> {
        let Cell {
            mut start,
            mut scale,
        } = self.cell.clone();
        let mut step = (scale / 2).max(2);
        while scale < target {
            step = step.min(target - scale);
            let left = self.value(&start, scale, work)?.abs();
            let rise = &left + self.value(&(&start + IBig::ONE), scale, work)?.abs();
            let last = (IBig::ONE << step) - IBig::ONE;
            let offset = ((left << step) / rise.max(IBig::ONE)).min(last);
            let guess = (&start << step) + &offset;
            // The cell's own start may be another root, where the sign says nothing.
            let starts_below = offset.is_zero() || !self.is_at_most(&guess, scale + step, work)?;
            if starts_below && self.is_at_most(&(&guess + IBig::ONE), scale + step, work)? {
                (start, scale, step) = (guess, scale + step, 2 * step);
            } else {
                let middle = (&start << 1) + IBig::ONE;
                start = if self.is_at_most(&middle, scale + 1, work)? {
                    start << 1
                } else {
                    middle
                };
                (scale, step) = (scale + 1, (step / 2).max(2));
            }
        }
        Some(Cell { start, scale })
    }

    /// Whether the root is at most `point / 2^scale`, a point in its cell.
    fn is_at_most(&self, point: &IBig, scale: usize, work: &mut Work) -> Option<bool> {
        let value = self.value(point, scale, work)?;
        Some(value.is_zero() || (value > IBig::ZERO) == self.rising)
    }

    fn value(&self, point: &IBig, scale: usize, work: &mut Work) -> Option<IBig> {
        self.polynomial
            .scaled_value(point, &(UBig::ONE << scale), work)
    }
}
