//! Atoms in a normal form, so that those which differ only in their constant are seen to.

use std::cmp::Ordering;

use dashu_base::{Abs, Gcd, Signed};
use dashu_int::UBig;
use dashu_ratio::RBig;

use super::Sum;

/// What an atom says of its sum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Negative,
    NotPositive,
    Zero,
    /// Only of a sum of integer variables.
    Whole,
}

impl Relation {
    /// For a sum of this sign. It says nothing of `Whole`.
    pub(super) fn holds_at(self, sign: Ordering) -> bool {
        match self {
            Relation::Negative => sign.is_lt(),
            Relation::NotPositive => sign.is_le(),
            Relation::Zero | Relation::Whole => sign.is_eq(),
        }
    }
}

/// In a comparison the first coefficient is 1 or, if all variables are integers, the least that makes all whole.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Atom {
    pub relation: Relation,
    pub sum: Sum,
}

pub(super) enum Normal {
    Constant(bool),
    /// An atom, and whether it is that or its negation.
    Literal(Atom, bool),
}

pub(super) fn least_common_multiple(a: &UBig, b: &UBig) -> UBig {
    a / a.gcd(b) * b
}

fn common_denominator(sum: &Sum) -> UBig {
    let denominators = sum.terms.iter().map(|term| term.1.denominator());
    denominators.fold(UBig::ONE, |all, one| least_common_multiple(&all, one))
}

pub(super) fn normalise(mut relation: Relation, mut sum: Sum, is_integer: bool) -> Normal {
    if relation == Relation::Whole {
        return whole(sum);
    }
    let Some((_, first)) = sum.terms.first() else {
        return Normal::Constant(relation.holds_at(sum.constant.cmp(&RBig::ZERO)));
    };
    let is_mirrored = first.is_negative();
    if !first.is_one() {
        sum = sum.times(&(RBig::ONE / first));
    }
    let mut is_positive = true;
    if is_mirrored && relation != Relation::Zero {
        is_positive = false;
        relation = match relation {
            Relation::Negative => Relation::NotPositive,
            _ => Relation::Negative,
        };
    }
    if is_integer {
        let scale = common_denominator(&sum);
        if !scale.is_one() {
            sum = sum.times(&scale.into());
        }
        match relation {
            Relation::Negative => sum.constant = RBig::from(sum.constant.floor()) + RBig::ONE,
            Relation::NotPositive => sum.constant = sum.constant.ceil().into(),
            _ if sum.constant.is_int() => return Normal::Literal(Atom { relation, sum }, true),
            _ => return Normal::Constant(false),
        }
        relation = Relation::NotPositive;
    }
    Normal::Literal(Atom { relation, sum }, is_positive)
}

/// Whole parts make no difference.
fn whole(mut sum: Sum) -> Normal {
    let fraction = |number: &RBig| number - RBig::from(number.floor());
    sum.terms
        .iter_mut()
        .for_each(|term| term.1 = fraction(&term.1));
    sum.terms.retain(|term| !term.1.is_zero());
    sum.constant = fraction(&sum.constant);
    let is_possible = (&sum.constant * RBig::from(common_denominator(&sum))).is_int();
    match is_possible && !sum.terms.is_empty() {
        true => Normal::Literal(
            Atom {
                relation: Relation::Whole,
                sum,
            },
            true,
        ),
        false => Normal::Constant(is_possible),
    }
}

impl Atom {
    /// Whether one literal implies another, for comparisons whose sums differ only in their constants.
    pub fn implies(&self, is_positive: bool, other: &Atom, is_other_positive: bool) -> bool {
        use Ordering::*;
        // The signs that the two sums can have together.
        let signs: &[(Ordering, Ordering)] = match self.sum.constant.cmp(&other.sum.constant) {
            Equal => &[(Less, Less), (Equal, Equal), (Greater, Greater)],
            Less => &[
                (Less, Less),
                (Less, Equal),
                (Less, Greater),
                (Equal, Greater),
                (Greater, Greater),
            ],
            Greater => &[
                (Less, Less),
                (Equal, Less),
                (Greater, Less),
                (Greater, Equal),
                (Greater, Greater),
            ],
        };
        signs.iter().all(|&(own, others)| {
            self.relation.holds_at(own) != is_positive
                || other.relation.holds_at(others) == is_other_positive
        })
    }

    pub fn magnitude(coefficient: &RBig) -> UBig {
        coefficient.numerator().abs().into_parts().1
    }
}
