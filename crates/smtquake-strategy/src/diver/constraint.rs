//! The values that one occurrence of a term may take while the formula stays true.

use smtquake_lang::value::BitVec;
use smtquake_lang::{IBig, RBig, Sort, TermId, UBig, Value};

use super::language::Language;
use crate::terms::Maker;

/// The paper's least score, that of a single value.
const LEAST: f64 = 0.001;
/// Under a binder no constraint is known, yet a replacement holds more often than it hits a single value.
const UNKNOWN: f64 = 0.05;

#[derive(Clone, Debug, PartialEq)]
pub enum Constraint {
    Any,
    /// One value of any sort, a truth value included.
    Exactly(Value),
    /// Of an integer, a real, or a bit-vector read as unsigned.
    Between(Interval),
    /// Of a bit-vector read as two's complement.
    Signed(Interval),
    /// The bits of the mask are those of the value.
    Bits {
        mask: UBig,
        value: BitVec,
    },
    Words(Language),
    /// No value is known to keep the formula true.
    Unknown,
}

/// Closed at each end that it has.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Interval {
    pub low: Option<RBig>,
    pub high: Option<RBig>,
}

impl Interval {
    pub fn point(number: RBig) -> Self {
        Interval {
            low: Some(number.clone()),
            high: Some(number),
        }
    }

    pub fn contains(&self, number: &RBig) -> bool {
        self.low.as_ref().is_none_or(|low| low <= number)
            && self.high.as_ref().is_none_or(|high| number <= high)
    }

    pub(super) fn plus(&self, offset: &RBig) -> Self {
        let moved = |end: &Option<RBig>| end.as_ref().map(|end| end + offset);
        Interval {
            low: moved(&self.low),
            high: moved(&self.high),
        }
    }

    /// The factor is not zero.
    pub(super) fn times(&self, factor: &RBig) -> Self {
        let scaled = |end: &Option<RBig>| end.as_ref().map(|end| end * factor);
        let (low, high) = (scaled(&self.low), scaled(&self.high));
        if *factor < RBig::ZERO {
            Interval {
                low: high,
                high: low,
            }
        } else {
            Interval { low, high }
        }
    }

    /// The same integers, between whole ends.
    pub(super) fn whole(&self) -> Self {
        let (low, high) = (self.low.as_ref(), self.high.as_ref());
        Interval {
            low: low.map(|low| low.ceil().into()),
            high: high.map(|high| high.floor().into()),
        }
    }

    fn score(&self) -> f64 {
        let (Some(low), Some(high)) = (&self.low, &self.high) else {
            return 1.0;
        };
        (((high - low).to_f64_fast() + 1.0) / 1000.0).clamp(LEAST, 1.0)
    }
}

impl Constraint {
    pub fn admits(&self, value: &Value) -> bool {
        match (self, value) {
            (Constraint::Any, _) => true,
            (Constraint::Exactly(only), _) => only == value,
            (Constraint::Between(range), Value::BitVec(bits)) => {
                range.contains(&bits.unsigned().into())
            }
            (Constraint::Between(range), _) => value
                .as_rational()
                .is_some_and(|number| range.contains(&number)),
            (Constraint::Signed(range), Value::BitVec(bits)) => {
                range.contains(&bits.signed().into())
            }
            (Constraint::Bits { mask, value }, Value::BitVec(bits)) => {
                ((&bits.bits ^ &value.bits) & mask).is_zero()
            }
            (Constraint::Words(language), Value::String(word)) => language.contains(word),
            _ => false,
        }
    }

    /// The paper's score: the weaker the constraint, the likelier a random term meets it.
    pub fn score(&self) -> f64 {
        match self {
            Constraint::Any => 1.0,
            Constraint::Exactly(Value::Bool(_)) => 0.5,
            Constraint::Exactly(_) => LEAST,
            Constraint::Between(range) | Constraint::Signed(range) => range.score(),
            Constraint::Bits { mask, .. } => {
                0.5f64.powi(mask.count_ones().min(64) as i32).max(LEAST)
            }
            Constraint::Words(language) if language.is_unbounded() => 1.0,
            Constraint::Words(_) => LEAST,
            Constraint::Unknown => UNKNOWN,
        }
    }

    /// The paper's `convert`: formulas which together say that the term meets this constraint.
    pub(super) fn state(&self, term: TermId, maker: &mut Maker) -> Option<Vec<TermId>> {
        let sort = maker.terms.sort(term).clone();
        match self {
            Constraint::Any | Constraint::Unknown => Some(Vec::new()),
            Constraint::Exactly(value) => Some(vec![maker.pin_by_bounds(term, value)?]),
            Constraint::Between(range) if sort.is_numeric() => bounds(range, "<=", term, maker),
            Constraint::Between(range) => bounds(range, "bvule", term, maker),
            Constraint::Signed(range) => bounds(range, "bvsle", term, maker),
            Constraint::Bits { mask, value } => {
                let literal = maker.quote(&BitVec::new(value.width, mask.clone()).into(), &sort)?;
                let masked = maker.op("bvand", &[term, literal])?;
                Some(vec![maker.pin(
                    masked,
                    &BitVec::new(value.width, mask & &value.bits).into(),
                )?])
            }
            Constraint::Words(language) => Some(vec![language.state(term, maker)?]),
        }
    }
}

fn bounds(range: &Interval, at_most: &str, term: TermId, maker: &mut Maker) -> Option<Vec<TermId>> {
    let sort = maker.terms.sort(term).clone();
    let mut formulas = Vec::new();
    for (end, is_low) in [(&range.low, true), (&range.high, false)] {
        let Some(end) = end else { continue };
        let whole = || -> IBig { if is_low { end.ceil() } else { end.floor() } };
        let value = match sort {
            Sort::Real => Value::rational(end.clone()),
            Sort::BitVec(width) => BitVec::wrap(width, whole()).into(),
            _ => whole().into(),
        };
        let end = maker.quote(&value, &sort)?;
        formulas.push(maker.op(at_most, &if is_low { [end, term] } else { [term, end] })?);
    }
    Some(formulas)
}
