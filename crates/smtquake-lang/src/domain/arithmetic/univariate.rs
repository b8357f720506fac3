//! Solves a formula for one variable. No comparison changes its truth between two roots of its polynomials.

use std::cmp::Ordering;
use std::rc::Rc;

use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;
use rustc_hash::FxHashMap;

use super::Values;
use super::atom::{Atom, Relation, least_common_multiple};
use super::formula::{Formula, Formulas, Shape};
use super::sum::Variable;
use crate::domain::real::Real;

/// The steps for isolating a root, or for a sign at an irrational point, for each coefficient.
const ROOT_STEPS: usize = 300;
/// Two roots that are closer than two to the minus this are not told apart.
const MAX_SCALE: usize = 4096;

/// Each atom as a polynomial in the variable, lowest coefficient first.
type Polynomials = FxHashMap<Rc<Atom>, Vec<RBig>>;

impl Formulas {
    /// A value at which the formula holds, if there is one. The other variables have theirs, or else zero.
    pub(super) fn solve_for(
        &mut self,
        variable: Variable,
        formula: Formula,
        values: &Values,
    ) -> Option<Option<Real>> {
        let (mut polynomials, mut roots, mut period) =
            (Polynomials::default(), Vec::<Real>::new(), UBig::ONE);
        for (atom, _) in self.literals(formula, &self.variables(formula).clone())? {
            self.spend(atom.sum.terms.len())?;
            let polynomial = self.polynomial(&atom, Some(variable), values)?;
            let new = match (&polynomial[..], atom.relation) {
                (_, Relation::Whole) => {
                    let denominators = polynomial[1..].iter().map(RBig::denominator);
                    period = denominators.fold(period, |all, one| least_common_multiple(&all, one));
                    Vec::new()
                }
                ([_], _) => Vec::new(),
                ([constant, slope], _) => vec![(-constant / slope).into()],
                _ => self
                    .spend(ROOT_STEPS * polynomial.len().pow(2))
                    .and_then(|()| Real::roots(&polynomial))?,
            };
            for root in new {
                self.insert_in_order(&mut roots, root)?;
            }
            polynomials.insert(atom, polynomial);
        }
        let points: Box<dyn Iterator<Item = Real>> = match self.power(variable).is_integer {
            true => Box::new(integer_points(&roots, period.into())?.map(Real::from)),
            false => Box::new(real_points(&roots)?.into_iter()),
        };
        for point in [RBig::ZERO.into()].into_iter().chain(points) {
            if self.holds(formula, &point, &polynomials, &mut FxHashMap::default())? {
                return Some(Some(point));
            }
        }
        Some(None)
    }

    pub(super) fn holds_at(&mut self, atom: &Atom, values: &Values) -> Option<bool> {
        self.spend(atom.sum.terms.len())?;
        let value = self.polynomial(atom, None, values)?.pop()?;
        Some(if atom.relation == Relation::Whole {
            value.is_int()
        } else {
            atom.relation.holds_at(value.cmp(&RBig::ZERO))
        })
    }

    /// For a conjunction of literals. `truths` holds those of atoms at these values.
    pub(super) fn all_hold_at(
        &mut self,
        formula: Formula,
        values: &Values,
        truths: &mut FxHashMap<Formula, bool>,
    ) -> Option<bool> {
        self.spend(1)?;
        for &literal in self.conjuncts(formula).iter() {
            let truth = match (truths.get(&literal.unsigned()), self.shape(literal)) {
                (Some(&known), _) => known,
                (None, Shape::Atom(atom)) => self.holds_at(&atom, values)?,
                _ => return None,
            };
            truths.insert(literal.unsigned(), truth);
            if truth != literal.is_positive() {
                return Some(false);
            }
        }
        Some(true)
    }

    fn polynomial(
        &self,
        atom: &Atom,
        variable: Option<Variable>,
        values: &Values,
    ) -> Option<Vec<RBig>> {
        let mut coefficients = vec![atom.sum.constant.clone()];
        for (own, coefficient) in &atom.sum.terms {
            let power = self.power(*own);
            if Some(power.base) == variable {
                coefficients.resize(
                    coefficients.len().max(power.degree as usize + 1),
                    RBig::ZERO,
                );
                coefficients[power.degree as usize] = coefficient.clone();
            } else if let Some(value) = values.get(&power.base) {
                let value = value.as_rational()?;
                coefficients[0] += if power.degree == 1 {
                    coefficient * value
                } else {
                    coefficient * value.pow(power.degree as _)
                };
            }
        }
        Some(coefficients)
    }

    fn insert_in_order(&mut self, roots: &mut Vec<Real>, root: Real) -> Option<()> {
        let (mut low, mut high) = (0, roots.len());
        while low < high {
            let middle = (low + high) / 2;
            self.spend(
                if root
                    .as_rational()
                    .and(roots[middle].as_rational())
                    .is_some()
                {
                    1
                } else {
                    ROOT_STEPS
                },
            )?;
            match root.compare(&roots[middle])? {
                Ordering::Equal => return Some(()),
                Ordering::Less => high = middle,
                Ordering::Greater => low = middle + 1,
            }
        }
        roots.insert(low, root);
        Some(())
    }

    fn holds(
        &mut self,
        formula: Formula,
        point: &Real,
        polynomials: &Polynomials,
        done: &mut FxHashMap<Formula, bool>,
    ) -> Option<bool> {
        self.spend(1)?;
        let truth = match (done.get(&formula.unsigned()), self.shape(formula)) {
            (Some(&known), _) => known,
            (None, Shape::Atom(atom)) => {
                let polynomial = polynomials.get(&atom)?;
                self.spend(polynomial.len() * point.as_rational().map_or(ROOT_STEPS, |_| 1))?;
                let zero = Real::from(RBig::ZERO);
                let value = polynomial.iter().try_rfold(zero, |total, next| {
                    total.mul(point)?.add(&next.clone().into())
                })?;
                match atom.relation {
                    Relation::Whole => value.as_rational()?.is_int(),
                    relation => relation.holds_at(value.sign()?),
                }
            }
            (None, Shape::Exists(..)) => return None,
            (None, Shape::And(parts)) => {
                let mut truths = parts
                    .iter()
                    .rev()
                    .map(|&part| self.holds(part, point, polynomials, done));
                truths
                    .find(|truth| *truth != Some(true))
                    .unwrap_or(Some(true))?
            }
        };
        done.insert(formula.unsigned(), truth);
        Some(truth == formula.is_positive())
    }
}

/// A point between each two roots and beyond them, and then the roots.
fn real_points(roots: &[Real]) -> Option<Vec<Real>> {
    let (Some(first), Some(last)) = (roots.first(), roots.last()) else {
        return Some(Vec::new());
    };
    let mut points = vec![
        (first.floor()? - IBig::ONE).into(),
        (last.floor()? + IBig::ONE).into(),
    ];
    for pair in roots.windows(2) {
        points.push(rational_between(&pair[0], &pair[1])?.into());
    }
    Some([&points, roots].concat())
}

fn rational_between(low: &Real, high: &Real) -> Option<RBig> {
    if let (Some(low), Some(high)) = (low.as_rational(), high.as_rational()) {
        // Small numbers keep later sums small.
        return Some(RBig::simplest_in(low.clone(), high.clone()))
            .filter(|it| low < it && it < high)
            .or_else(|| Some((low + high) / RBig::from(2)));
    }
    let scales = std::iter::successors(Some(1), |scale| {
        Some(2 * scale).filter(|&it| it <= MAX_SCALE)
    });
    for unit in scales.map(|scale| UBig::ONE << scale) {
        let above = low.mul(&IBig::from(unit.clone()).into())?.floor()? + IBig::ONE;
        let point = RBig::from_parts(above, unit);
        if high.compare(&point.clone().into())?.is_gt() {
            return Some(point);
        }
    }
    None
}

/// Each root's floor, and a period of the integers after it and before the first. None is past the next root.
fn integer_points(roots: &[Real], period: IBig) -> Option<impl Iterator<Item = IBig> + use<>> {
    let mut floors = roots.iter().map(Real::floor).collect::<Option<Vec<_>>>()?;
    floors.dedup();
    floors.extend(floors.is_empty().then_some(IBig::ZERO));
    let ends = floors[1..]
        .iter()
        .map(|next| Some(next - IBig::ONE))
        .chain([None]);
    let run = |(floor, end): (&IBig, Option<IBig>)| {
        let last = floor + &period;
        (floor.clone(), end.map_or(last.clone(), |end| end.min(last)))
    };
    let mut runs = Vec::from_iter(floors.iter().zip(ends).map(run));
    runs.push((&floors[0] - &period, &floors[0] - IBig::ONE));
    // The runs take turns, so that a long one does not hold up the others.
    let rounds = (0u64..).map(move |place| {
        let points = runs
            .iter()
            .map(|(first, last)| (first + IBig::from(place), last));
        Vec::from_iter(points.filter(|(point, last)| point <= last).map(|it| it.0))
    });
    Some(rounds.take_while(|round| !round.is_empty()).flatten())
}
