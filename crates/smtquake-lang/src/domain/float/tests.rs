//! Checks floating point against `rustc_apfloat`, the processor and exact rationals.

use dashu_base::{Abs, BitTest};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;
use rustc_apfloat::{Round, ieee};

use super::{Float, Format, Rounding};
use crate::domain::testing::TestRng;

const SINGLE: Format = Format {
    exponent: 8,
    significand: 24,
};
const DOUBLE: Format = Format {
    exponent: 11,
    significand: 53,
};

fn random(rng: &mut TestRng, format: Format) -> Float {
    Float::from_bits(
        format,
        &rng.bits((format.exponent + format.significand) as usize),
    )
}

fn check_against_apfloat<F: rustc_apfloat::Float>(format: Format) {
    let modes = [
        Round::NearestTiesToEven,
        Round::NearestTiesToAway,
        Round::TowardPositive,
        Round::TowardNegative,
        Round::TowardZero,
    ];
    let theirs = |x: &Float| F::from_bits(x.bits().try_into().unwrap());
    let ours = |x: F| Float::from_bits(format, &x.to_bits().into());
    let rng = &mut TestRng::new(2);
    for _ in 0..20_000 {
        let [a, b, c] = [(); 3].map(|()| random(rng, format));
        let [x, y, z] = [&a, &b, &c].map(theirs);
        assert_eq!(a.compare(&b), x.partial_cmp(&y));
        assert_eq!(
            (a.is_normal(), a.is_subnormal()),
            (x.is_normal(), x.is_denormal())
        );
        for (rounding, mode) in Rounding::ALL.into_iter().zip(modes) {
            let case = (rounding, &a, &b, &c);
            assert_eq!(
                a.add(rounding, &b),
                ours(x.add_r(y, mode).value),
                "{case:?}"
            );
            assert_eq!(
                a.sub(rounding, &b),
                ours(x.sub_r(y, mode).value),
                "{case:?}"
            );
            assert_eq!(
                a.mul(rounding, &b),
                ours(x.mul_r(y, mode).value),
                "{case:?}"
            );
            assert_eq!(
                a.div(rounding, &b),
                ours(x.div_r(y, mode).value),
                "{case:?}"
            );
            assert_eq!(
                a.fma(rounding, &b, &c),
                ours(x.mul_add_r(y, z, mode).value),
                "{case:?}"
            );
            assert_eq!(
                a.round_to_integral(rounding),
                ours(x.round_to_integral(mode).value),
                "{case:?}"
            );
        }
    }
}

#[test]
fn agrees_with_apfloat() {
    check_against_apfloat::<ieee::Half>(Format {
        exponent: 5,
        significand: 11,
    });
    check_against_apfloat::<ieee::Single>(SINGLE);
    check_against_apfloat::<ieee::Double>(DOUBLE);
    check_against_apfloat::<ieee::Quad>(Format {
        exponent: 15,
        significand: 113,
    });
}

#[test]
fn agrees_with_the_processor() {
    let rng = &mut TestRng::new(3);
    for _ in 0..50_000 {
        let a = random(rng, DOUBLE);
        let x = f64::from_bits(a.bits().try_into().unwrap());
        assert_eq!(
            a.sqrt(Rounding::Rne),
            Float::from_bits(DOUBLE, &x.sqrt().to_bits().into())
        );
        let single = a.convert(SINGLE, Rounding::Rne);
        assert_eq!(
            single,
            Float::from_bits(SINGLE, &(x as f32).to_bits().into())
        );
        assert_eq!(
            single.sqrt(Rounding::Rne),
            Float::from_bits(SINGLE, &(x as f32).sqrt().to_bits().into())
        );
    }
}

#[test]
fn directed_square_roots_bracket_the_truth() {
    let rng = &mut TestRng::new(4);
    for significand in 2..300 {
        let format = Format {
            exponent: 6,
            significand,
        };
        for _ in 0..30 {
            let a = random(rng, format).abs();
            // Squaring in a wide format gives the exact cases that random numbers miss.
            let wide = Format {
                exponent: 12,
                significand: 2 * significand,
            };
            let widened = a.convert(wide, Rounding::Rne);
            assert_eq!(
                widened.mul(Rounding::Rne, &widened).sqrt(Rounding::Rtp),
                widened
            );
            let Some(value) = a.to_rational() else {
                continue;
            };
            let (down, up) = (a.sqrt(Rounding::Rtn), a.sqrt(Rounding::Rtp));
            let square = |x: &Float| x.to_rational().unwrap().pow(2);
            assert!(square(&down) <= value && value <= square(&up));
            assert_eq!(
                up.bits() - down.bits(),
                UBig::from(u8::from(square(&down) != value))
            );
        }
    }
}

/// Rounds by searching the magnitudes of a format, in the order of their encodings.
fn round_by_search(format: Format, magnitudes: &[RBig], rounding: Rounding, value: &RBig) -> Float {
    let (negative, magnitude) = (*value < RBig::ZERO, value.clone().abs());
    let below = magnitudes
        .partition_point(|m| *m <= magnitude)
        .min(magnitudes.len() - 1)
        - 1;
    let nearness = (&magnitude - &magnitudes[below]).cmp(&(&magnitudes[below + 1] - &magnitude));
    let up = match rounding {
        Rounding::Rne => nearness.is_gt() || (nearness.is_eq() && below % 2 == 1),
        Rounding::Rna => nearness.is_ge(),
        Rounding::Rtp | Rounding::Rtn => {
            magnitude != magnitudes[below] && negative == (rounding == Rounding::Rtn)
        }
        Rounding::Rtz => false,
    };
    let float = Float::from_bits(format, &(below + usize::from(up)).into());
    if negative { float.neg() } else { float }
}

fn exact_remainder(x: &RBig, y: &RBig) -> RBig {
    let shifted = x / y + RBig::from_parts(1.into(), 2_u8.into());
    let odd_tie = shifted.is_int() && shifted.floor().bit(0);
    x - y * RBig::from(shifted.floor() - IBig::from(u8::from(odd_tie)))
}

#[test]
fn tiny_formats_agree_with_rationals() {
    for (exponent, significand) in [(2, 2), (2, 4), (3, 3), (4, 2)] {
        let format = Format {
            exponent,
            significand,
        };
        let all = (0..1_u32 << (exponent + significand))
            .map(|bits| Float::from_bits(format, &bits.into()));
        let finite: Vec<_> = all.filter_map(|x| Some((x.to_rational()?, x))).collect();
        let positive = finite.iter().filter(|(_, x)| x.is_positive());
        let mut magnitudes: Vec<_> = positive.map(|(v, _)| v.clone()).collect();
        // Infinity stands where the next power of two would.
        magnitudes.push(RBig::from(1_u32 << (1 << (exponent - 1))));
        for rounding in Rounding::ALL {
            let check = |got: Float, value: RBig| {
                let expected = round_by_search(format, &magnitudes, rounding, &value);
                assert_eq!(Float::from_rational(format, rounding, &value), expected);
                assert_eq!(
                    if value.is_zero() { got.abs() } else { got },
                    expected,
                    "{rounding:?} {value}"
                );
            };
            for (x, a) in &finite {
                check(
                    a.round_to_integral(rounding),
                    a.to_integer(rounding).unwrap().into(),
                );
                for (y, b) in &finite {
                    check(a.add(rounding, b), x + y);
                    check(a.mul(rounding, b), x * y);
                    finite
                        .iter()
                        .for_each(|(z, c)| check(a.fma(rounding, b, c), x * y + z));
                    if !y.is_zero() {
                        check(a.div(rounding, b), x / y);
                        check(a.rem(b), exact_remainder(x, y));
                        assert!(!a.rem(b).is_zero() || a.rem(b).is_negative() == a.is_negative());
                    }
                }
            }
        }
    }
}

#[test]
fn remainders_of_doubles_are_exact() {
    let rng = &mut TestRng::new(5);
    for _ in 0..5000 {
        let (a, b) = (random(rng, DOUBLE), random(rng, DOUBLE));
        match (a.to_rational(), b.to_rational()) {
            (Some(x), Some(y)) if !y.is_zero() => {
                assert_eq!(a.rem(&b).to_rational(), Some(exact_remainder(&x, &y)))
            }
            (Some(_), None) if b.is_infinite() => assert_eq!(a.rem(&b), a),
            _ => assert!(a.rem(&b).is_nan()),
        }
    }
}

#[test]
fn the_widest_format_stays_cheap() {
    let format = Format {
        exponent: 60,
        significand: 65536,
    };
    let least = Float::from_bits(format, &UBig::ONE);
    let most = Float::from_bits(format, &(Float::infinity(format, false).bits() - UBig::ONE));
    assert!(most.add(Rounding::Rtp, &least).is_infinite());
    assert_eq!(least.fma(Rounding::Rne, &least, &most), most);
    assert_eq!(least.div(Rounding::Rtp, &most), least);
    assert!(most.rem(&least).is_zero());
    assert!(
        most.rem(&Float::from_rational(format, Rounding::Rne, &7.into()))
            .is_normal()
    );
    assert_eq!(least.to_integer(Rounding::Rtp), Some(IBig::ONE));
    assert_eq!(
        (most.to_integer(Rounding::Rne), least.to_rational()),
        (None, None)
    );
}
