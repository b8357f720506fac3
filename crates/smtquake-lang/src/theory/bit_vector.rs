//! Fixed-size bit-vectors, with their overflow predicates and conversions.

use dashu_base::{BitTest, RemEuclid, Signed};
use dashu_int::{IBig, UBig};

use super::{Call, ILL_SORTED, Op, op, own, value};
use crate::rng::Rng;
use crate::sort::Sort;
use crate::value::{BitVec, Outcome, Unknown};

pub(super) fn rows() -> Vec<Op> {
    let mut rows = structure();
    rows.extend([
        op("bvnot", "V -> V", |c| wrap(c, !c.bits(0)?.unsigned())),
        op("bvneg", "V -> V", |c| wrap(c, -c.bits(0)?.unsigned())),
        op("bvand", "V V ... -> V", |c| fold(c, |a, b| a & b)).or_single(),
        op("bvor", "V V ... -> V", |c| fold(c, |a, b| a | b)).or_single(),
        op("bvxor", "V V ... -> V", |c| fold(c, |a, b| a ^ b)).or_single(),
        op("bvadd", "V V ... -> V", |c| fold(c, |a, b| a + b)).or_single(),
        op("bvmul", "V V ... -> V", |c| fold(c, |a, b| a * b)).or_single(),
        op("bvsub", "V V -> V", |c| fold(c, |a, b| a - b)),
        own("bvsub", "V V V ... -> V", |c| fold(c, |a, b| a - b)).read_only(),
        op("bvnand", "V V -> V", |c| fold(c, |a, b| !(a & b))),
        op("bvnor", "V V -> V", |c| fold(c, |a, b| !(a | b))),
        op("bvxnor", "V V -> V", |c| fold(c, |a, b| !(a ^ b))),
        op("bvcomp", "V V -> (BitVec 1)", |c| {
            bit(c.bits(0)? == c.bits(1)?)
        }),
        op("bvudiv", "V V -> V", |c| {
            fold(c, |a, b| if b.is_zero() { IBig::NEG_ONE } else { a / b })
        }),
        op("bvurem", "V V -> V", |c| fold(c, remainder)),
        op("bvsdiv", "V V -> V", |c| {
            wrap(c, signed(c, signed_quotient)?)
        }),
        op("bvsrem", "V V -> V", |c| wrap(c, signed(c, remainder)?)),
        op("bvsmod", "V V -> V", |c| wrap(c, signed(c, modulus)?)),
        op("bvshl", "V V -> V", |c| {
            wrap(c, c.bits(0)?.unsigned() << distance(c)?)
        }),
        op("bvlshr", "V V -> V", |c| {
            wrap(c, c.bits(0)?.unsigned() >> distance(c)?)
        }),
        op("bvashr", "V V -> V", |c| {
            wrap(c, c.bits(0)?.signed() >> distance(c)?)
        }),
        op("bvult", "V V -> Bool", |c| {
            value(unsigned(c, |a, b| a < b)?)
        }),
        op("bvule", "V V -> Bool", |c| {
            value(unsigned(c, |a, b| a <= b)?)
        }),
        op("bvugt", "V V -> Bool", |c| {
            value(unsigned(c, |a, b| a > b)?)
        }),
        op("bvuge", "V V -> Bool", |c| {
            value(unsigned(c, |a, b| a >= b)?)
        }),
        op("bvslt", "V V -> Bool", |c| value(signed(c, |a, b| a < b)?)),
        op("bvsle", "V V -> Bool", |c| value(signed(c, |a, b| a <= b)?)),
        op("bvsgt", "V V -> Bool", |c| value(signed(c, |a, b| a > b)?)),
        op("bvsge", "V V -> Bool", |c| value(signed(c, |a, b| a >= b)?)),
        op("bvnego", "V -> Bool", |c| {
            overflows_signed(c, -c.bits(0)?.signed())
        }),
        op("bvuaddo", "V V -> Bool", |c| {
            overflows(c, unsigned(c, |a, b| a + b)?)
        }),
        op("bvusubo", "V V -> Bool", |c| {
            overflows(c, unsigned(c, |a, b| a - b)?)
        }),
        op("bvumulo", "V V -> Bool", |c| {
            overflows(c, unsigned(c, |a, b| a * b)?)
        }),
        op("bvsaddo", "V V -> Bool", |c| {
            overflows_signed(c, signed(c, |a, b| a + b)?)
        }),
        op("bvssubo", "V V -> Bool", |c| {
            overflows_signed(c, signed(c, |a, b| a - b)?)
        }),
        op("bvsmulo", "V V -> Bool", |c| {
            overflows_signed(c, signed(c, |a, b| a * b)?)
        }),
        op("bvsdivo", "V V -> Bool", |c| {
            overflows_signed(c, signed(c, |a, b| if b.is_zero() { b } else { a / b })?)
        }),
        own("bvumul_noovfl", "V V -> Bool", |c| {
            value(unsigned(c, |a, b| a * b)?.bit_len() <= c.bits(0)?.width as usize)
        }),
        own("bvsmul_noovfl", "V V -> Bool", |c| {
            value(signed(c, |a, b| a * b)? < half_range(c)?)
        }),
        own("bvsmul_noudfl", "V V -> Bool", |c| {
            value(signed(c, |a, b| a * b)? >= -half_range(c)?)
        }),
        own("bvredor", "V -> (BitVec 1)", |c| {
            bit(!c.bits(0)?.bits.is_zero())
        }),
        own("bvredand", "V -> (BitVec 1)", |c| {
            bit(c.bits(0)?.signed() == IBig::NEG_ONE)
        }),
        own("bvredxor", "V -> (BitVec 1)", |c| {
            bit(c.bits(0)?.bits.count_ones() % 2 == 1)
        }),
        own("bvinc", "V -> V", |c| {
            wrap(c, c.bits(0)?.unsigned() + IBig::ONE)
        }),
        own("bvdec", "V -> V", |c| {
            wrap(c, c.bits(0)?.unsigned() - IBig::ONE)
        }),
        own("bvite", "(BitVec 1) V V -> V", |c| {
            Ok(c.args[if c.bits(0)?.bits.is_one() { 1 } else { 2 }].clone())
        }),
        own("bvultbv", "V V -> (BitVec 1)", |c| {
            bit(unsigned(c, |a, b| a < b)?)
        }),
        own("bvsltbv", "V V -> (BitVec 1)", |c| {
            bit(signed(c, |a, b| a < b)?)
        }),
        op("ubv_to_int bv2nat bv2int", "V -> Int", |c| {
            value(c.bits(0)?.unsigned())
        }),
        op("sbv_to_int", "V -> Int", |c| value(c.bits(0)?.signed())),
        op("int_to_bv int2bv", "Int -> (BitVec #0)", |c| {
            wrap(c, c.int(0)?.clone())
        })
        .indexed(&[(1, 16)]),
    ]);
    // z3's forms for a divisor known not to be zero.
    let inner = |op: Op| op.disputed().read_only();
    rows.extend([
        inner(own("bvudiv_i", "V V -> V", |c| {
            nonzero(c, BitVec::unsigned, |a, b| a / b)
        })),
        inner(own("bvurem_i", "V V -> V", |c| {
            nonzero(c, BitVec::unsigned, remainder)
        })),
        inner(own("bvsdiv_i", "V V -> V", |c| {
            nonzero(c, BitVec::signed, signed_quotient)
        })),
        inner(own("bvsrem_i", "V V -> V", |c| {
            nonzero(c, BitVec::signed, remainder)
        })),
        inner(own("bvsmod_i", "V V -> V", |c| {
            nonzero(c, BitVec::signed, modulus)
        })),
    ]);
    rows
}

/// The operators that move bits about.
fn structure() -> Vec<Op> {
    vec![
        op("concat", "V V ... -> W", concat)
            .rule(|indices, args, _| {
                let widths = args.iter().map(|arg| arg.width().map(u64::from));
                let width = widths.sum::<Option<u64>>()?;
                Sort::bit_vec(width).filter(|_| indices.is_empty() && args.len() > 1)
            })
            .aim(|wanted, rng, _| {
                let width = wanted.width().filter(|&width| width > 1)?;
                let high = rng.between(1, width - 1);
                Some((vec![], vec![Sort::BitVec(high), Sort::BitVec(width - high)]))
            })
            .or_single(),
        op("extract", "V -> W", |c| {
            wrap(c, c.bits(0)?.unsigned() >> c.indices[1] as usize)
        })
        .rule(|indices, args, _| match (indices, args) {
            (&[high, low], [Sort::BitVec(width)]) if low <= high && high < *width => {
                Some(Sort::BitVec(high - low + 1))
            }
            _ => None,
        })
        .aim(|wanted, rng, any_sort| {
            let width = wanted.width()?;
            let wider = any_sort(rng).width().filter(|&from| from >= width);
            let from = wider.unwrap_or(width + rng.between(0, 8));
            let low = rng.between(0, from - width);
            Some((vec![low + width - 1, low], vec![Sort::BitVec(from)]))
        }),
        op("repeat", "V -> W", |c| {
            let (part, whole) = (c.bits(0)?, c.sort.width().ok_or(ILL_SORTED)?);
            wrap(
                c,
                (UBig::ones(whole as usize) / UBig::ones(part.width as usize) * &part.bits).into(),
            )
        })
        .rule(|indices, args, _| resized(indices, args, |count, width| count * width))
        .aim(|wanted, rng, _| {
            let width = wanted.width()?;
            let count = (1..=rng.between(1, 8))
                .rev()
                .find(|count| width % count == 0)?;
            Some((vec![count], vec![Sort::BitVec(width / count)]))
        }),
        extension(op("zero_extend", "V -> W", |c| {
            wrap(c, c.bits(0)?.unsigned())
        })),
        extension(op("sign_extend", "V -> W", |c| {
            wrap(c, c.bits(0)?.signed())
        })),
        op("rotate_left", "V -> V", |c| {
            rotate_left(c, c.indices[0].into())
        })
        .indexed(&[(0, 70)]),
        op("rotate_right", "V -> V", |c| {
            rotate_left(c, -IBig::from(c.indices[0]))
        })
        .indexed(&[(0, 70)]),
        own("ext_rotate_left bvrol", "V V -> V", |c| {
            rotate_left(c, c.bits(1)?.unsigned())
        }),
        own("ext_rotate_right bvror", "V V -> V", |c| {
            rotate_left(c, -c.bits(1)?.unsigned())
        }),
        own("bit2bool | @bit", "V -> Bool", |c| {
            value(c.bits(0)?.bits.bit(c.indices[0] as usize))
        })
        .rule(|indices, args, _| {
            matches!((indices, args), ([bit], [Sort::BitVec(width)]) if bit < width)
                .then_some(Sort::Bool)
        })
        .read_only(),
    ]
}

fn resized(indices: &[u32], args: &[&Sort], width: fn(u64, u64) -> u64) -> Option<Sort> {
    let (&[index], [Sort::BitVec(from)]) = (indices, args) else {
        return None;
    };
    Sort::bit_vec(width(index.into(), (*from).into()))
}

fn extension(op: Op) -> Op {
    fn aim(
        wanted: &Sort,
        rng: &mut Rng,
        any_sort: &mut dyn FnMut(&mut Rng) -> Sort,
    ) -> Option<(Vec<u32>, Vec<Sort>)> {
        let width = wanted.width()?;
        let narrower = any_sort(rng).width().filter(|&from| from < width);
        let from = narrower.unwrap_or(rng.between(1, width));
        Some((vec![width - from], vec![Sort::BitVec(from)]))
    }
    op.rule(|indices, args, _| resized(indices, args, |added, width| added + width))
        .aim(aim)
}

/// The number at the result's width.
fn wrap(call: &Call, number: IBig) -> Outcome {
    value(BitVec::wrap(call.sort.width().ok_or(ILL_SORTED)?, number))
}

fn bit(set: bool) -> Outcome {
    value(BitVec::new(1, u8::from(set).into()))
}

fn fold(call: &mut Call, combine: fn(IBig, IBig) -> IBig) -> Outcome {
    let mut total = call.bits(0)?.clone();
    for position in 1..call.args.len() {
        total = BitVec::wrap(
            total.width,
            combine(total.unsigned(), call.bits(position)?.unsigned()),
        );
    }
    value(total)
}

fn unsigned<T>(call: &Call, combine: fn(IBig, IBig) -> T) -> Result<T, Unknown> {
    Ok(combine(call.bits(0)?.unsigned(), call.bits(1)?.unsigned()))
}

fn signed<T>(call: &Call, combine: fn(IBig, IBig) -> T) -> Result<T, Unknown> {
    Ok(combine(call.bits(0)?.signed(), call.bits(1)?.signed()))
}

fn nonzero(call: &Call, read: fn(&BitVec) -> IBig, combine: fn(IBig, IBig) -> IBig) -> Outcome {
    let (a, b) = (read(call.bits(0)?), read(call.bits(1)?));
    if b.is_zero() {
        call.disputed()
    } else {
        wrap(call, combine(a, b))
    }
}

fn signed_quotient(a: IBig, b: IBig) -> IBig {
    match (b.is_zero(), a.is_negative()) {
        (true, true) => IBig::ONE,
        (true, false) => IBig::NEG_ONE,
        _ => a / b,
    }
}

/// With the dividend's sign.
fn remainder(a: IBig, b: IBig) -> IBig {
    if b.is_zero() { a } else { a % b }
}

/// With the divisor's sign.
fn modulus(a: IBig, b: IBig) -> IBig {
    if b.is_zero() { a } else { (a % &b + &b) % b }
}

fn distance(call: &Call) -> Result<usize, Unknown> {
    let amount = call.bits(1)?;
    Ok(usize::try_from(&amount.bits)
        .unwrap_or(usize::MAX)
        .min(amount.width as usize))
}

fn half_range(call: &Call) -> Result<IBig, Unknown> {
    Ok(IBig::ONE << (call.bits(0)?.width as usize - 1))
}

fn overflows(call: &Call, exact: IBig) -> Outcome {
    value(exact.is_negative() || exact.bit_len() > call.bits(0)?.width as usize)
}

fn overflows_signed(call: &Call, exact: IBig) -> Outcome {
    overflows(call, exact + half_range(call)?)
}

fn concat(call: &mut Call) -> Outcome {
    call.spend(call.args.len() * (call.sort.width().unwrap_or(0) as usize / 1024))?;
    let parts = call.all(Call::bits)?;
    wrap(
        call,
        parts
            .iter()
            .fold(UBig::ZERO, |high, low| {
                (high << low.width as usize) | &low.bits
            })
            .into(),
    )
}

fn rotate_left(call: &Call, amount: IBig) -> Outcome {
    let BitVec { width, bits } = call.bits(0)?;
    let amount = usize::try_from(amount.rem_euclid(IBig::from(*width))).map_err(|_| ILL_SORTED)?;
    value(BitVec::new(
        *width,
        (bits << amount) | (bits >> (*width as usize - amount)),
    ))
}
