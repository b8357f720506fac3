//! Virtual substitution: the few points at which a linear formula can start to hold, and the formula at each.

use std::rc::Rc;

use dashu_int::UBig;
use dashu_ratio::RBig;
use rustc_hash::FxHashMap;

use super::atom::{Atom, Relation, least_common_multiple};
use super::formula::{Formula, Formulas};
use super::sum::{Sum, Variable};

/// Where a variable is tried. "Beyond" and "far" are seen from the side that it is approached from.
pub(super) enum Point {
    At(Sum),
    /// Beyond the sum by less than any number.
    JustBeyond(Sum),
    /// Before every bound, with the remainders of this number.
    Far(RBig),
}

/// How to eliminate one variable.
pub(super) struct Plan {
    pub variable: Variable,
    pub is_from_below: bool,
    /// After this many integers, every atom of `Whole` repeats.
    period: UBig,
    /// How many points that takes.
    pub cost: UBig,
}

/// The value of the variable at which the atom's sum is zero.
pub(super) fn root(atom: &Atom, variable: Variable) -> Option<Sum> {
    let factor = RBig::NEG_ONE / atom.sum.coefficient(variable)?;
    Some(atom.sum.without(variable).times(&factor))
}

/// Whether the literal can turn true as the variable moves away from its side.
fn is_bound(atom: &Atom, is_positive: bool, coefficient: &RBig, is_from_below: bool) -> bool {
    match atom.relation {
        Relation::Whole => false,
        Relation::Zero => true,
        _ => ((*coefficient > RBig::ZERO) == is_from_below) != is_positive,
    }
}

impl Formulas {
    pub(super) fn substitute(
        &mut self,
        formula: Formula,
        variable: Variable,
        point: &Point,
        is_from_below: bool,
    ) -> Option<Formula> {
        let change = |formulas: &mut Formulas, atom: &Atom| {
            let (coefficient, rest) = (atom.sum.coefficient(variable)?, atom.sum.without(variable));
            let grows = (*coefficient > RBig::ZERO) == is_from_below;
            let (relation, value) = match (point, atom.relation) {
                (Point::At(value), relation) => (relation, value.clone()),
                (Point::Far(value), Relation::Whole) => (Relation::Whole, value.clone().into()),
                (_, Relation::Zero) => return Some(Formula::FALSE),
                (Point::Far(_), _) => return Some(Formula::TRUE.signed(grows)),
                (Point::JustBeyond(value), _) if grows => (Relation::Negative, value.clone()),
                (Point::JustBeyond(value), _) => (Relation::NotPositive, value.clone()),
            };
            formulas.atom(relation, rest.plus_multiple(coefficient, &value))
        };
        let replaced = self.replace(formula, variable, &change, &mut FxHashMap::default())?;
        let is_whole = match point {
            Point::At(value) if self.power(variable).is_integer => {
                self.atom(Relation::Whole, value.clone())?
            }
            _ => Formula::TRUE,
        };
        let both = self.and(&[replaced, is_whole])?;
        self.simplify(both)
    }

    pub(super) fn is_linear_in(&self, variable: Variable, literals: &[(Rc<Atom>, bool)]) -> bool {
        let mut powers = literals
            .iter()
            .flat_map(|literal| &literal.0.sum.terms)
            .map(|term| self.power(term.0));
        !self.has_powers || powers.all(|power| power.degree == 1 || power.base != variable)
    }

    /// `None` for an integer that is compared with reals.
    pub(super) fn plan(&self, variable: Variable, literals: &[(Rc<Atom>, bool)]) -> Option<Plan> {
        let is_integer = self.power(variable).is_integer;
        // For each side: the equations, and the points for each period.
        let (mut period, mut counts) = (UBig::ONE, [(0usize, UBig::ONE), (0, UBig::ONE)]);
        for (atom, is_positive) in literals {
            let Some(coefficient) = atom.sum.coefficient(variable) else {
                continue;
            };
            (!is_integer || self.is_integer(&atom.sum)).then_some(())?;
            if atom.relation == Relation::Whole {
                period = least_common_multiple(&period, coefficient.denominator());
            }
            for (count, is_from_below) in counts.iter_mut().zip([true, false]) {
                match is_bound(atom, *is_positive, coefficient, is_from_below) {
                    true if atom.relation == Relation::Zero => count.0 += 1,
                    true if is_integer => count.1 += Atom::magnitude(coefficient),
                    true => count.1 += UBig::ONE,
                    false => {}
                }
            }
        }
        let [below, above] = counts.map(|(equations, points)| points * &period + equations);
        Some(Plan {
            variable,
            is_from_below: below <= above,
            period,
            cost: below.min(above),
        })
    }

    /// If the formula holds anywhere, it does at one of these.
    pub(super) fn points(
        &self,
        plan: &Plan,
        literals: &[(Rc<Atom>, bool)],
    ) -> Option<impl Iterator<Item = Point> + use<>> {
        let is_integer = self.power(plan.variable).is_integer;
        let direction = if plan.is_from_below {
            RBig::ONE
        } else {
            RBig::NEG_ONE
        };
        let count = |number: UBig| u64::try_from(number).unwrap_or(u64::MAX);
        // Runs of points, each with its start, its step and its length, and then single points.
        let (mut runs, mut singles) = (Vec::new(), Vec::new());
        for (atom, is_positive) in literals {
            let coefficient = atom.sum.coefficient(plan.variable);
            let Some(coefficient) =
                coefficient.filter(|it| is_bound(atom, *is_positive, it, plan.is_from_below))
            else {
                continue;
            };
            let (root, holds_at_root) = (
                root(atom, plan.variable)?,
                atom.relation.holds_at(std::cmp::Ordering::Equal) == *is_positive,
            );
            match (is_integer, atom.relation) {
                (false, _) | (true, Relation::Zero) if holds_at_root => {
                    singles.push(Point::At(root))
                }
                (false, _) => singles.push(Point::JustBeyond(root)),
                (true, Relation::Zero) => singles.push(Point::At(
                    root.plus_multiple(&direction, &RBig::from(plan.period.clone()).into()),
                )),
                (true, _) => {
                    let magnitude = Atom::magnitude(coefficient);
                    let step = Sum::from(&direction / RBig::from(magnitude.clone()));
                    let start = if holds_at_root {
                        root
                    } else {
                        root.plus(&step)
                    };
                    runs.push((start, step, count(magnitude * &plan.period)));
                }
            }
        }
        let far = (0..count(plan.period.clone())).map(|remainder| Point::Far(remainder.into()));
        let longest = runs.iter().map(|run| run.2).max().unwrap_or(0);
        // The runs take turns, so that a long one does not hold up the others.
        let near = (0..longest).flat_map(move |place| {
            let open = runs.iter().filter(|run| place < run.2);
            Vec::from_iter(
                open.map(|(start, step, _)| Point::At(start.plus_multiple(&place.into(), step))),
            )
        });
        Some(singles.into_iter().chain(near).chain(far))
    }
}
