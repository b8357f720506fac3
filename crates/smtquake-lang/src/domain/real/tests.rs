//! Checks reals against known identities and known digits.

use std::cmp::Ordering::{Equal, Greater, Less};

use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

use super::Real;
use super::elementary::Function;
use super::interval::{Interval, floor_root};
use super::work::Work;
use crate::domain::testing::TestRng;

fn ratio(numerator: i64, denominator: u64) -> RBig {
    RBig::from_parts(numerator.into(), denominator.into())
}

fn int(value: i64) -> Real {
    IBig::from(value).into()
}

fn sqrt(value: i64) -> Real {
    int(value).nth_root(2).unwrap()
}

fn polynomial(coefficients: &[i64]) -> Vec<RBig> {
    coefficients.iter().map(|&c| c.into()).collect()
}

/// Makes a test fail at the first `None`.
fn all_defined(test: impl FnOnce() -> Option<()>) {
    assert!(test().is_some(), "an operation gave up");
}

#[test]
fn proves_algebraic_identities() {
    all_defined(|| {
        let sum = sqrt(2).add(&sqrt(3))?;
        assert_eq!(sqrt(2).mul(&sqrt(2))?.to_rational(), Some(ratio(2, 1)));
        assert_eq!(
            sqrt(2).div(&sqrt(18))?.neg().to_rational(),
            Some(ratio(-1, 3))
        );
        assert_eq!(sum.to_rational(), None);
        assert_eq!(
            sum.compare(&Real::root(&polynomial(&[1, 0, -10, 0, 1]), 4)?),
            Some(Equal)
        );
        assert_eq!(
            sum.compare(&int(5).add(&sqrt(24))?.nth_root(2)?),
            Some(Equal)
        );
        assert_eq!(int(7).nth_root(5)?.pow(5)?.neg().floor(), Some((-7).into()));
        assert_eq!(sum.nth_root(3)?.pow(3)?.compare(&sum), Some(Equal));
        assert_eq!(sqrt(2).neg().floor(), Some((-2).into()));
        assert_eq!(
            Real::from(ratio(8, 27)).nth_root(3),
            Some(ratio(2, 3).into())
        );
        Some(())
    });
}

#[test]
fn tiny_numbers_are_not_zero() {
    all_defined(|| {
        for exponent in [10, 100, 1000] {
            assert_eq!(int(1).sub(&sqrt(2))?.pow(exponent + 1)?.sign(), Some(Less));
            // A power of the golden ratio is all but an integer.
            let power = int(1).add(&sqrt(5))?.div(&int(2))?.pow(exponent)?;
            assert_eq!(
                power.compare(&(power.floor()? + IBig::ONE).into()),
                Some(Less)
            );
            assert_eq!(power.to_rational(), None);
        }
        assert_eq!(sqrt(2).sub(&int(1))?.pow(100_000)?.sign(), None);
        Some(())
    });
}

#[test]
fn counts_distinct_roots() {
    // x^2 (x^2 - 2)^2 (1 - 3x)
    let p = polynomial(&[0, 0, 4, -12, -4, 12, 1, -3]);
    let root = |index| Real::root(&p, index);
    assert_eq!(
        [root(0), root(2), root(3), root(5)],
        [None, Some(int(0)), Some(ratio(1, 3).into()), None]
    );
    assert_eq!(root(1).unwrap().compare(&sqrt(2).neg()), Some(Equal));
    assert_eq!(root(4).unwrap().as_root().unwrap().1, 4);
    let between = |lo, hi| Real::root_between(&p, &ratio(lo, 3), &ratio(hi, 3));
    assert_eq!([between(-1, 1), between(1, 9)], [root(2), root(4)]);
    assert_eq!(
        [between(0, 1), between(0, 9), between(9, 1), between(0, 0)],
        [None, None, None, None]
    );
    for constant in [&[][..], &[0, 0], &[5], &[1, 0, 1]] {
        assert_eq!(Real::root(&polynomial(constant), 1), None);
    }
}

#[test]
fn random_roots_are_ordered_zeros() {
    let rng = &mut TestRng::new(6);
    all_defined(|| {
        for _ in 0..1000 {
            let p: Vec<_> = (0..2 + rng.below(7))
                .map(|_| ratio(rng.below(9) as i64 - 4, 1 + rng.below(3)))
                .collect();
            let roots: Vec<_> = (1..).map_while(|index| Real::root(&p, index)).collect();
            assert!(p.len() % 2 == 1 || p.last()?.is_zero() || !roots.is_empty());
            for root in &roots {
                let value = p
                    .iter()
                    .rev()
                    .try_fold(int(0), |sum, c| sum.mul(root)?.add(&c.clone().into()))?;
                assert_eq!(value.sign(), Some(Equal), "{p:?}");
            }
            assert!(
                roots
                    .windows(2)
                    .all(|pair| pair[0].compare(&pair[1]) == Some(Less))
            );
        }
        Some(())
    });
}

#[test]
fn knows_digits() {
    all_defined(|| {
        for (value, digits) in [
            (Real::pi(), "3141592653589793238462643383279"),
            (int(1).exp()?, "2718281828459045235360287471352"),
            (int(2).ln()?, "693147180559945309417232121458"),
            (int(1).sin()?, "841470984807896506652502321630"),
            (int(1).cos()?, "540302305868139717400936607442"),
            (sqrt(2), "1414213562373095048801688724209"),
        ] {
            assert_eq!(value.mul(&int(10).pow(30)?)?.floor()?.to_string(), digits);
        }
        Some(())
    });
}

#[test]
fn enclosures_agree_with_finer_ones_and_the_processor() {
    let rng = &mut TestRng::new(7);
    for _ in 0..300 {
        let x = ratio(rng.below(20_001) as i64 - 10_000, 16 << rng.below(20));
        let float = x.to_f64().value();
        for (function, expected) in [
            (Function::Exp, float.exp()),
            (Function::Ln, float.ln()),
            (Function::Sin, float.sin()),
            (Function::Cos, float.cos()),
            (Function::Atan, float.atan()),
        ] {
            let at = |scale| function.enclose(&Interval::around(&x, scale), &mut Work::new());
            assert_eq!(at(64).is_some(), expected.is_finite());
            let (Some(coarse), Some(fine)) = (at(64), at(400)) else {
                continue;
            };
            let coarse = coarse.rescale(400);
            assert!(coarse.lo <= fine.lo && fine.lo <= fine.hi && fine.hi <= coarse.hi);
            let got = RBig::from_parts(fine.lo, UBig::ONE << 400).to_f64().value();
            assert!(
                (got - expected).abs() <= 1e-12 * expected.abs() + 1e-100,
                "{function:?} {x}"
            );
        }
    }
}

#[test]
fn transcendental_zeros_stay_unknown() {
    all_defined(|| {
        let x = Real::from(ratio(37, 5));
        assert_eq!(Real::pi().sin()?.sign(), None);
        assert_eq!(x.ln()?.exp()?.compare(&x), None);
        assert_eq!(x.sin()?.pow(2)?.add(&x.cos()?.pow(2)?)?.floor(), None);
        assert_eq!(
            x.sin()?
                .div(&x.cos()?)?
                .atan()?
                .add(&Real::pi().mul(&int(2))?)?
                .compare(&x),
            None
        );
        assert_eq!(x.sin()?.compare(&x.sin()?), Some(Equal));
        assert_eq!(int(-1000).exp()?.sign(), Some(Greater));
        assert_eq!(sqrt(2).pow(2)?.sub(&int(2))?.exp(), Some(int(1)));
        Some(())
    });
}

#[test]
fn gives_up_past_its_bounds() {
    all_defined(|| {
        assert_eq!(int(3).pow(u32::MAX), None);
        assert_eq!(int(-1).pow(u32::MAX), Some(int(-1)));
        assert_eq!(sqrt(3).pow(u32::MAX)?.floor(), None);
        assert_eq!(int(1 << 40).exp()?.floor(), None);
        assert_eq!(
            [
                int(1).div(&int(0)),
                int(0).ln(),
                int(-1).nth_root(2),
                int(2).nth_root(0)
            ],
            [const { None }; 4]
        );
        assert_eq!(int(2).nth_root(1000)?.compare(&int(1)), Some(Greater));
        let deepest = std::iter::successors(Some(sqrt(2)), |x| x.add(&int(1))).last()?;
        assert_eq!(deepest.sign(), Some(Greater));
        let widest = std::iter::successors(Some(sqrt(2)), |x| x.add(x)).last()?;
        assert_eq!(widest.sign(), Some(Greater));
        Some(())
    });
}

#[test]
fn integer_steps_round_the_right_way() {
    let rng = &mut TestRng::new(8);
    for length in 0..3000 {
        let (value, n) = (rng.bits(length / 4), 1 + rng.below(6) as u32);
        let root = floor_root(&value, n);
        assert!(root.pow(n as _) <= value && value < (root + UBig::ONE).pow(n as _));
        let value = IBig::from(value << rng.below(200) as usize);
        let by = rng.below(400) as usize;
        let wide = Interval {
            lo: -&value,
            hi: value,
            scale: 0,
        };
        let (shifted, divided) = (wide.shift_right(by), wide.div_positive(&(IBig::ONE << by)));
        assert_eq!((shifted.lo, shifted.hi), (divided.lo, divided.hi));
    }
}
