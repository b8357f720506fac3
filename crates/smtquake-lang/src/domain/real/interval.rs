//! Fixed-point interval arithmetic that always rounds outwards.

use dashu_base::{BitTest, DivEuclid, SquareRoot, UnsignedAbs};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

/// The closed interval from `lo / 2^scale` to `hi / 2^scale`. Operands must share their scale.
#[derive(Clone, Debug)]
pub struct Interval {
    pub lo: IBig,
    pub hi: IBig,
    pub scale: usize,
}

impl Interval {
    pub fn one(scale: usize) -> Interval {
        Interval {
            lo: IBig::ONE << scale,
            hi: IBig::ONE << scale,
            scale,
        }
    }

    pub fn around(value: &RBig, scale: usize) -> Interval {
        let scaled = value.numerator() << scale;
        Interval {
            lo: scaled.clone(),
            hi: scaled,
            scale,
        }
        .div_positive(&value.denominator().clone().into())
    }

    /// The least `n` such that both scaled ends are below `2^n` in magnitude.
    pub fn bits(&self) -> usize {
        bits(&self.lo).max(bits(&self.hi))
    }

    pub fn is_positive(&self) -> bool {
        self.lo > IBig::ZERO
    }

    pub fn is_negative(&self) -> bool {
        self.hi < IBig::ZERO
    }

    pub fn rescale(&self, scale: usize) -> Interval {
        let ends = match scale.checked_sub(self.scale) {
            Some(more) => self.shift_left(more),
            None => self.shift_right(self.scale - scale),
        };
        Interval { scale, ..ends }
    }

    pub fn shift_left(&self, by: usize) -> Interval {
        self.with(&self.lo << by, &self.hi << by)
    }

    pub fn shift_right(&self, by: usize) -> Interval {
        self.with(&self.lo >> by, -(-&self.hi >> by))
    }

    /// Allows for an error as large as any value in `error`.
    pub fn widen(&self, error: &Interval) -> Interval {
        let margin = IBig::ONE << error.bits();
        self.with(&self.lo - &margin, &self.hi + &margin)
    }

    /// Narrows the enclosure of a value known to lie between -1 and 1.
    pub fn clamp_to_unit(self) -> Interval {
        let one = IBig::ONE << self.scale;
        Interval {
            lo: self.lo.max(-&one),
            hi: self.hi.min(one),
            scale: self.scale,
        }
    }

    pub fn neg(&self) -> Interval {
        self.with(-&self.hi, -&self.lo)
    }

    pub fn add(&self, other: &Interval) -> Interval {
        self.with(&self.lo + &other.lo, &self.hi + &other.hi)
    }

    pub fn sub(&self, other: &Interval) -> Interval {
        self.with(&self.lo - &other.hi, &self.hi - &other.lo)
    }

    pub fn mul(&self, other: &Interval) -> Interval {
        let mut corners = [
            &self.lo * &other.lo,
            &self.lo * &other.hi,
            &self.hi * &other.lo,
            &self.hi * &other.hi,
        ];
        corners.sort_unstable();
        let [lo, _, _, hi] = corners;
        self.with(lo, hi).shift_right(self.scale)
    }

    pub fn div_positive(&self, divisor: &IBig) -> Interval {
        self.with(
            (&self.lo).div_euclid(divisor),
            -(-&self.hi).div_euclid(divisor),
        )
    }

    /// `None` if the interval holds zero.
    pub fn inverse(&self) -> Option<Interval> {
        if self.is_negative() {
            return Some(self.neg().inverse()?.neg());
        }
        let one = IBig::ONE << (2 * self.scale);
        self.is_positive()
            .then(|| self.with(&one / &self.hi, &one / &self.lo + IBig::ONE))
    }

    /// The `n`-th root, for `n` from 1, of a value known not to be negative.
    pub fn root(&self, n: u32) -> Interval {
        let floor = |end: &IBig| {
            let end = UBig::try_from(end.clone()).unwrap_or(UBig::ZERO);
            IBig::from(floor_root(&(end << (self.scale * (n as usize - 1))), n))
        };
        self.with(floor(&self.lo), floor(&self.hi) + IBig::ONE)
    }

    fn with(&self, lo: IBig, hi: IBig) -> Interval {
        Interval {
            lo,
            hi,
            scale: self.scale,
        }
    }
}

/// The length of the magnitude.
pub fn bits(value: &IBig) -> usize {
    value.unsigned_abs().bit_len()
}

/// The `n`-th root rounded down. Each level of recursion halves the length of the answer.
pub fn floor_root(value: &UBig, n: u32) -> UBig {
    if n == 2 {
        return value.sqrt();
    }
    let degree = n as usize;
    let length = value.bit_len().div_ceil(degree);
    if length <= 32 {
        return (0..length).rev().fold(UBig::ZERO, |root, bit| {
            let larger = &root + (UBig::ONE << bit);
            if larger.pow(n as _) <= *value {
                larger
            } else {
                root
            }
        });
    }
    // Newton's method falls to the answer from above, and quickly only from close by.
    let low = length / 2;
    let mut root = (floor_root(&(value >> (low * degree)), n) + UBig::ONE) << low;
    loop {
        let next = (&root * UBig::from(n - 1) + value / root.pow((n - 1) as _)) / UBig::from(n);
        if next >= root {
            return root;
        }
        root = next;
    }
}
