//! Ranges and known bits for bit-vectors, which the paper leaves out.

use smtquake_lang::value::BitVec;
use smtquake_lang::{Head, IBig, RBig, UBig, Value};

use super::{Place, numbers};
use crate::diver::{Constraint, Interval};

pub(super) fn rule(place: &Place) -> Option<Constraint> {
    let own = bits(place.own())?;
    let name = place.node.op_name();
    match (name, place.sides_are_equal()) {
        (_, Some(true)) => None,
        (_, Some(false)) => {
            let other = bits(place.other()?)?.unsigned();
            Some(unsigned(
                numbers::half_line(own.unsigned() < other, true, other.into(), &RBig::ONE),
                own,
            ))
        }
        ("bvult" | "bvule" | "bvugt" | "bvuge", _) => {
            Some(unsigned(ordered(place, BitVec::unsigned)?, own))
        }
        ("bvslt" | "bvsle" | "bvsgt" | "bvsge", _) => {
            let half = IBig::ONE << (own.width as usize - 1);
            Some(Constraint::Signed(clipped(
                ordered(place, BitVec::signed)?,
                -&half,
                half - IBig::ONE,
            )))
        }
        ("ubv_to_int", _) => Some(unsigned(numbers::allowed(place)?, own)),
        _ => {
            let mask = fixed_bits(place, own)? & UBig::ones(own.width as usize);
            Some(if mask.is_zero() {
                Constraint::Any
            } else {
                Constraint::Bits {
                    mask,
                    value: own.clone(),
                }
            })
        }
    }
}

fn bits(value: &Value) -> Option<&BitVec> {
    match value {
        Value::BitVec(bits) => Some(bits),
        _ => None,
    }
}

fn ordered(place: &Place, read: fn(&BitVec) -> IBig) -> Option<Interval> {
    let (name, other) = (place.node.op_name(), read(bits(place.other()?)?));
    numbers::ordered(
        place,
        name[3..].starts_with('l'),
        name.ends_with('t'),
        other.into(),
        &RBig::ONE,
    )
}

fn unsigned(range: Interval, own: &BitVec) -> Constraint {
    Constraint::Between(clipped(
        range,
        IBig::ZERO,
        BitVec::ones(own.width).unsigned(),
    ))
}

fn clipped(range: Interval, least: IBig, most: IBig) -> Interval {
    let (least, most) = (RBig::from(least), RBig::from(most));
    let low = range.low.filter(|low| *low > least).unwrap_or(least);
    Interval {
        low: Some(low),
        high: Some(range.high.filter(|high| *high < most).unwrap_or(most)),
    }
}

/// The bits of the result that have to stay. Of a range, all but the low ones that cannot take it outside.
fn needed_bits(place: &Place) -> Option<UBig> {
    let value = bits(place.value)?;
    let all = UBig::ones(value.width as usize);
    let stays_inside = |free: &usize| {
        let low = (&value.bits >> *free) << *free;
        let ends = [&low | UBig::ones(*free), low];
        ends.into_iter()
            .all(|end| place.allowed.admits(&BitVec::new(value.width, end).into()))
    };
    match place.allowed {
        Constraint::Bits { mask, .. } => Some(mask.clone()),
        Constraint::Between(_) | Constraint::Signed(_) => {
            let counts: Vec<usize> = (1..value.width.min(128) as usize).collect();
            Some(all ^ UBig::ones(counts.partition_point(stays_inside)))
        }
        _ => Some(all),
    }
}

/// The bits of the argument that the needed bits of the result depend on.
fn fixed_bits(place: &Place, own: &BitVec) -> Option<UBig> {
    let Head::Op(op, indices) = &place.node.head else {
        return None;
    };
    let (needed, width) = (needed_bits(place)?, own.width as usize);
    let others = || place.others().filter_map(bits).map(|other| &other.bits);
    let distance = || {
        usize::try_from(others().next()?)
            .ok()
            .filter(|_| place.position == 0)
            .map(|by| by.min(width))
    };
    let sign_if = |is_needed: bool| UBig::from(u8::from(is_needed)) << (width - 1);
    Some(match op.name() {
        "bvnot" | "bvxor" | "bvxnor" | "zero_extend" => needed,
        "bvand" | "bvnand" => others().fold(needed, |mask, other| mask & other),
        "bvor" | "bvnor" => others().fold(needed, |mask, other| (&mask & other) ^ mask),
        // Carries only travel upwards.
        "bvadd" | "bvsub" | "bvmul" | "bvneg" => UBig::ones(
            (0..=width)
                .find(|&length| (&needed >> length).is_zero())
                .filter(|_| width <= 256)?,
        ),
        "bvshl" => needed >> distance()?,
        "bvlshr" => needed << distance()?,
        "extract" => needed << indices[1] as usize,
        "sign_extend" => sign_if(!(&needed >> width).is_zero()) | needed,
        "concat" => {
            let below = place.args[place.position + 1..].iter().filter_map(bits);
            needed >> below.map(|part| part.width as usize).sum::<usize>()
        }
        _ => return None,
    })
}
