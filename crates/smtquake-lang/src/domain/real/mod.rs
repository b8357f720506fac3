//! Real numbers: rationals, and lazy expressions over algebraic and transcendental numbers.

mod decide;
mod elementary;
mod interval;
mod polynomial;
mod root;
#[cfg(test)]
mod tests;
mod work;

use std::cmp::Ordering;
use std::hash::BuildHasher;
use std::sync::Arc;

use dashu_base::{BitTest, UnsignedAbs};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;
use rustc_hash::FxBuildHasher;

use elementary::Function;
use root::{Isolated, Root};

/// The most bits that the numerator or denominator of a result may have.
const MAX_BITS: usize = 1 << 20;
/// Reducing a fraction takes quadratic time, so the smaller of its two parts has a tighter bound.
const MAX_GCD_BITS: usize = 1 << 18;
/// Bounds every recursion over an expression, including its drop.
const MAX_DEPTH: u32 = 256;
/// Bounds the expression as a tree, so that sharing cannot make comparing exponential.
const MAX_SIZE: u32 = 1 << 16;
const MAX_RADICAL_DEGREE: u32 = 1024;

/// A real number. `Eq`, `Ord` and `Hash` are structural, which is numeric only between rationals:
/// equal structures are equal numbers, and [`Real::compare`] decides the rest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Real(Repr);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Repr {
    Rational(RBig),
    Lazy(Arc<Node>),
}

/// The hash comes first so that it settles nearly every comparison.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Node {
    hash: u64,
    depth: u32,
    size: u32,
    algebraic: bool,
    op: Op,
}

impl std::hash::Hash for Node {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Op {
    Root(Root),
    Pi,
    /// Some number from -1 to 1. Two with one label are the same number.
    Unknown(u64),
    Neg(Real),
    Inverse(Real),
    Add([Real; 2]),
    Mul([Real; 2]),
    Pow(Real, u32),
    /// The n-th root of a positive number.
    Radical(Real, u32),
    Apply(Function, Real),
}

impl Op {
    fn operands(&self) -> &[Real] {
        match self {
            Op::Root(_) | Op::Pi | Op::Unknown(_) => &[],
            Op::Add(pair) | Op::Mul(pair) => pair,
            Op::Neg(x) | Op::Inverse(x) | Op::Pow(x, _) | Op::Radical(x, _) | Op::Apply(_, x) => {
                std::slice::from_ref(x)
            }
        }
    }
}

impl From<RBig> for Real {
    fn from(value: RBig) -> Real {
        Real(Repr::Rational(value))
    }
}

impl From<IBig> for Real {
    fn from(value: IBig) -> Real {
        RBig::from(value).into()
    }
}

impl From<Isolated> for Real {
    fn from(isolated: Isolated) -> Real {
        match isolated {
            Isolated::Rational(value) => value.into(),
            Isolated::Irrational(root) => Real::lazy(Op::Root(root)),
        }
    }
}

impl Real {
    /// The `index`-th distinct real root, from 1, of the polynomial with these coefficients, lowest first.
    pub fn root(coefficients: &[RBig], index: usize) -> Option<Real> {
        root::by_index(coefficients, index).map(Real::from)
    }

    /// All the distinct real roots of the polynomial, least first.
    pub fn roots(coefficients: &[RBig]) -> Option<Vec<Real>> {
        Some(
            root::all(coefficients)?
                .into_iter()
                .map(Real::from)
                .collect(),
        )
    }

    /// The polynomial's root in the open interval, if it has exactly one there.
    pub fn root_between(coefficients: &[RBig], lo: &RBig, hi: &RBig) -> Option<Real> {
        root::between(coefficients, lo, hi).map(Real::from)
    }

    pub fn pi() -> Real {
        Real::lazy(Op::Pi)
    }

    /// Some number that is at most `|radius|` from this one. A question about it has an answer only if that
    /// holds for all such numbers. `label` tells it from others with the same bounds.
    pub(crate) fn give_or_take(&self, radius: &Real, label: impl std::hash::Hash) -> Option<Real> {
        self.add(&radius.mul(&Real::lazy(Op::Unknown(FxBuildHasher.hash_one(label))))?)
    }

    /// The value if it is held as a rational; [`Real::to_rational`] looks harder.
    pub fn as_rational(&self) -> Option<&RBig> {
        match &self.0 {
            Repr::Rational(value) => Some(value),
            Repr::Lazy(_) => None,
        }
    }

    /// The square-free polynomial, lowest coefficient first, and the index from 1 of a plain irrational root.
    pub fn as_root(&self) -> Option<(&[IBig], usize)> {
        match self.op()? {
            Op::Root(root) => Some((root.coefficients(), root.index())),
            _ => None,
        }
    }

    pub fn neg(&self) -> Real {
        match &self.0 {
            Repr::Rational(value) => (-value).into(),
            Repr::Lazy(node) => match &node.op {
                Op::Neg(inner) => inner.clone(),
                // Negations cancel, so this passes the bounds by one at most.
                _ => Real::lazy(Op::Neg(self.clone())),
            },
        }
    }

    pub fn add(&self, other: &Real) -> Option<Real> {
        match (self.as_rational(), other.as_rational()) {
            (Some(a), Some(b)) => combine(a, b, |a, b| a + b),
            (Some(a), _) if a.is_zero() => Some(other.clone()),
            (_, Some(b)) if b.is_zero() => Some(self.clone()),
            (None, None) if *self == other.neg() => Some(RBig::ZERO.into()),
            _ => Real::bounded(Op::Add(sorted(self, other))),
        }
    }

    pub fn sub(&self, other: &Real) -> Option<Real> {
        self.add(&other.neg())
    }

    pub fn mul(&self, other: &Real) -> Option<Real> {
        match (self.as_rational(), other.as_rational()) {
            (Some(a), Some(b)) => combine(a, b, |a, b| a * b),
            (Some(a), _) | (_, Some(a)) if a.is_zero() => Some(RBig::ZERO.into()),
            (Some(a), _) if a.is_one() => Some(other.clone()),
            (_, Some(b)) if b.is_one() => Some(self.clone()),
            _ => Real::bounded(Op::Mul(sorted(self, other))),
        }
    }

    /// The quotient by a divisor that the caller has shown not to be zero.
    pub fn div(&self, divisor: &Real) -> Option<Real> {
        match divisor.as_rational() {
            Some(value) if value.is_zero() => None,
            Some(value) => self.mul(&combine(&RBig::ONE, value, |a, b| a / b)?),
            None if self == divisor => Some(RBig::ONE.into()),
            None => self.mul(&Real::bounded(Op::Inverse(divisor.clone()))?),
        }
    }

    /// The zeroth power of every number, zero too, is one.
    pub fn pow(&self, exponent: u32) -> Option<Real> {
        match (self.as_rational(), exponent) {
            (_, 0) => Some(RBig::ONE.into()),
            (_, 1) => Some(self.clone()),
            (Some(value), _) => {
                let least_bits = (rational_bits(value) - 1).saturating_mul(exponent as usize);
                (least_bits <= MAX_BITS).then(|| value.pow(exponent as _).into())
            }
            (None, _) => Real::bounded(Op::Pow(self.clone(), exponent)),
        }
    }

    /// The non-negative `n`-th root of a non-negative number.
    pub fn nth_root(&self, n: u32) -> Option<Real> {
        match self.sign()? {
            _ if n == 0 => return None,
            Ordering::Less => return None,
            Ordering::Equal => return Some(RBig::ZERO.into()),
            Ordering::Greater if n == 1 || self.as_rational().is_some_and(RBig::is_one) => {
                return Some(self.clone());
            }
            Ordering::Greater if n > MAX_RADICAL_DEGREE => return None,
            Ordering::Greater => {}
        }
        if let Some(value) = self.as_rational() {
            if rational_bits(value) > MAX_GCD_BITS {
                return None;
            }
            let exact =
                |x: &UBig| Some(interval::floor_root(x, n)).filter(|root| root.pow(n as _) == *x);
            if let Some(numerator) = exact(&value.numerator().unsigned_abs())
                && let Some(denominator) = exact(value.denominator())
            {
                return Some(RBig::from_parts(numerator.into(), denominator).into());
            }
            // As a plain root it prints, and is the same generator as the root in a solver's model.
            let mut coefficients = vec![RBig::ZERO; n as usize + 1];
            coefficients[0] = -value;
            coefficients[n as usize] = RBig::ONE;
            if let Some(root) = Real::root(&coefficients, if n.is_multiple_of(2) { 2 } else { 1 }) {
                return Some(root);
            }
        }
        Real::bounded(Op::Radical(self.clone(), n))
    }

    pub fn exp(&self) -> Option<Real> {
        self.apply(Function::Exp, RBig::ZERO, RBig::ONE)
    }

    pub fn ln(&self) -> Option<Real> {
        self.sign().filter(|sign| sign.is_gt())?;
        self.apply(Function::Ln, RBig::ONE, RBig::ZERO)
    }

    pub fn sin(&self) -> Option<Real> {
        self.apply(Function::Sin, RBig::ZERO, RBig::ZERO)
    }

    pub fn cos(&self) -> Option<Real> {
        self.apply(Function::Cos, RBig::ZERO, RBig::ONE)
    }

    pub fn atan(&self) -> Option<Real> {
        self.apply(Function::Atan, RBig::ZERO, RBig::ZERO)
    }

    /// Each function has an algebraic value at only one algebraic point.
    fn apply(&self, function: Function, exact_point: RBig, exact_value: RBig) -> Option<Real> {
        if self.is_algebraic() && self.compare(&exact_point.into()) == Some(Ordering::Equal) {
            return Some(exact_value.into());
        }
        Real::bounded(Op::Apply(function, self.clone()))
    }

    /// The heap memory that this number alone holds.
    pub(crate) fn unshared_bytes(&self) -> usize {
        match &self.0 {
            Repr::Rational(value) => {
                (value.numerator().bit_len() + value.denominator().bit_len()) / 8
            }
            Repr::Lazy(node) => crate::memory::if_unshared(node, |node| {
                let coefficients = self.as_root().map_or(&[][..], |root| root.0).iter();
                size_of::<Node>()
                    + coefficients
                        .map(|it| size_of::<IBig>() + it.bit_len() / 8)
                        .sum::<usize>()
                    + node
                        .op
                        .operands()
                        .iter()
                        .map(Real::unshared_bytes)
                        .sum::<usize>()
            }),
        }
    }

    fn node(&self) -> Option<&Node> {
        match &self.0 {
            Repr::Rational(_) => None,
            Repr::Lazy(node) => Some(node),
        }
    }

    fn op(&self) -> Option<&Op> {
        self.node().map(|node| &node.op)
    }

    fn is_algebraic(&self) -> bool {
        self.node().is_none_or(|node| node.algebraic)
    }

    fn bounded(op: Op) -> Option<Real> {
        let real = Real::lazy(op);
        real.node()
            .is_some_and(|node| node.depth <= MAX_DEPTH && node.size <= MAX_SIZE)
            .then_some(real)
    }

    fn lazy(op: Op) -> Real {
        let children = || op.operands().iter().filter_map(Real::node);
        Real(Repr::Lazy(Arc::new(Node {
            hash: FxBuildHasher.hash_one(&op),
            depth: 1 + children().map(|child| child.depth).max().unwrap_or(0),
            size: 1 + children().map(|child| child.size).sum::<u32>(),
            algebraic: !matches!(op, Op::Pi | Op::Unknown(_) | Op::Apply(..))
                && children().all(|child| child.algebraic),
            op,
        })))
    }
}

/// Orders the operands of a commutative operator, so that both orders give one structure.
fn sorted(a: &Real, b: &Real) -> [Real; 2] {
    if a <= b {
        [a.clone(), b.clone()]
    } else {
        [b.clone(), a.clone()]
    }
}

fn combine(a: &RBig, b: &RBig, operation: fn(&RBig, &RBig) -> RBig) -> Option<Real> {
    let fits = |x: &RBig| rational_bits(x) <= MAX_BITS && x.denominator().bit_len() <= MAX_GCD_BITS;
    if !fits(a) || !fits(b) {
        return None;
    }
    Some(operation(a, b)).filter(fits).map(Real::from)
}

fn rational_bits(value: &RBig) -> usize {
    interval::bits(value.numerator()).max(value.denominator().bit_len())
}
