//! Eliminates existential variables, by trying the few points at which a formula can start to hold.

use std::rc::Rc;

use dashu_base::Signed;
use dashu_int::UBig;
use dashu_ratio::RBig;
use rustc_hash::FxHashMap;

use super::atom::{Atom, Relation, least_common_multiple};
use super::formula::{Formula, Formulas, MAX_DEPTH, Shape};
use super::sum::{Sum, Variable, VariableSet};
use crate::domain::real::Real;

pub type Values = FxHashMap<Variable, Real>;

/// Where a variable is tried. "Beyond" and "far" are seen from the side that it is approached from.
enum Point {
    At(Sum),
    /// Beyond the sum by less than any number.
    JustBeyond(Sum),
    /// Before every bound, with the remainders of this number.
    Far(RBig),
}

/// How to eliminate one variable.
struct Plan {
    variable: Variable,
    is_from_below: bool,
    /// After this many integers, every atom of `Whole` repeats.
    period: UBig,
    /// How many points that takes.
    cost: UBig,
}

struct Elimination<'f> {
    formulas: &'f mut Formulas,
    known: FxHashMap<(VariableSet, Formula), Formula>,
    /// Of a result that is true: each variable that was eliminated, last first, with the formula that had it.
    trail: Vec<(Variable, Formula)>,
    depth: u32,
}

impl Formulas {
    /// A formula that holds just if some values of the variables make this one true.
    pub fn exists(&mut self, variables: &[Variable], formula: Formula) -> Option<Formula> {
        let mut set = VariableSet::default();
        variables.iter().for_each(|&variable| set.insert(variable));
        Some(Elimination::run(self, &set, formula)?.0)
    }

    /// Values that make it true, if there are any. A variable that is left out may be zero. Values that depend on
    /// an irrational one are left out too.
    pub fn solve(&mut self, formula: Formula) -> Option<Option<Values>> {
        let (truth, trail) = Elimination::run(self, &self.variables(formula).clone(), formula)?;
        let mut values = Values::default();
        for (variable, formula) in trail {
            let value = self.solve_for(variable, formula, &values).flatten();
            values.extend(value.map(|value| (variable, value)));
        }
        Some((truth == Formula::TRUE).then_some(values))
    }

    fn substitute(
        &mut self,
        formula: Formula,
        variable: Variable,
        point: &Point,
        is_from_below: bool,
    ) -> Option<Formula> {
        let change = |formulas: &mut Formulas, atom: &Atom| {
            let (coefficient, rest) = (atom.sum.coefficient(variable)?, atom.sum.without(variable));
            let grows = coefficient.is_positive() == is_from_below;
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
}

/// The value of the variable at which the atom's sum is zero.
fn root(atom: &Atom, variable: Variable) -> Option<Sum> {
    let factor = RBig::NEG_ONE / atom.sum.coefficient(variable)?;
    Some(atom.sum.without(variable).times(&factor))
}

/// Whether the literal can turn true as the variable moves away from its side.
fn is_bound(atom: &Atom, is_positive: bool, coefficient: &RBig, is_from_below: bool) -> bool {
    match atom.relation {
        Relation::Whole => false,
        Relation::Zero => true,
        _ => (coefficient.is_positive() == is_from_below) != is_positive,
    }
}

impl Elimination<'_> {
    fn run(
        formulas: &mut Formulas,
        variables: &VariableSet,
        formula: Formula,
    ) -> Option<(Formula, Vec<(Variable, Formula)>)> {
        let formula = formulas.simplify(formula)?;
        let (known, trail) = Default::default();
        let mut elimination = Elimination {
            formulas,
            known,
            trail,
            depth: 0,
        };
        let result = elimination.exists(variables, formula)?;
        Some((result, elimination.trail))
    }

    fn exists(&mut self, variables: &VariableSet, formula: Formula) -> Option<Formula> {
        let key = (
            variables.intersection(self.formulas.variables(formula)),
            formula,
        );
        if key.0.count() == 0 {
            return Some(formula);
        } else if let Some(&known) = self.known.get(&key) {
            return Some(known);
        }
        let height = self.trail.len();
        self.depth = Some(self.depth + 1).filter(|&depth| depth <= MAX_DEPTH)?;
        let result = self.by_structure(&key.0, formula)?;
        self.depth -= 1;
        if result != Formula::TRUE {
            self.trail.truncate(height);
            self.known.insert(key, result);
        }
        Some(result)
    }

    /// The disjunction of the results for some cases, which are made only until one is true.
    fn any<T>(
        &mut self,
        variables: &VariableSet,
        cases: impl IntoIterator<Item = T>,
        make: impl Fn(&mut Formulas, T) -> Option<Formula>,
    ) -> Option<Formula> {
        let mut results = Vec::new();
        for case in cases {
            let formula = make(self.formulas, case)?;
            match self.exists(variables, formula)? {
                Formula::TRUE => return Some(Formula::TRUE),
                Formula::FALSE => {}
                result => results.push(result),
            }
        }
        let all = self.formulas.or(&results)?;
        self.formulas.simplify(all)
    }

    fn by_structure(&mut self, variables: &VariableSet, formula: Formula) -> Option<Formula> {
        if let (Shape::And(parts), false) = (self.formulas.shape(formula), formula.is_positive()) {
            return self.any(variables, parts.iter().rev(), |_, part| Some(!*part));
        }
        let conjuncts = self.formulas.conjuncts(formula);
        let groups = self.independent_groups(variables, &conjuncts)?;
        if groups.len() == 1 {
            return self.by_one_variable(variables, formula, &conjuncts);
        }
        let mut results = Vec::new();
        for group in groups {
            let group = self.formulas.and(&group)?;
            match self.exists(variables, group)? {
                Formula::FALSE => return Some(Formula::FALSE),
                result => results.push(result),
            }
        }
        self.formulas.and(&results)
    }

    /// No two groups share one of the variables. The smallest comes first.
    fn independent_groups(
        &mut self,
        variables: &VariableSet,
        conjuncts: &[Formula],
    ) -> Option<Vec<Vec<Formula>>> {
        let mut groups: Vec<(VariableSet, Vec<Formula>)> = Vec::new();
        for &conjunct in conjuncts {
            self.formulas.spend(1 + groups.len() / 8)?;
            let (mut own, mut members) = (
                self.formulas.variables(conjunct).intersection(variables),
                Vec::new(),
            );
            let linking = own.clone();
            for (others, mut linked) in groups.extract_if(.., |group| group.0.intersects(&linking))
            {
                own.add_all(&others);
                linked.append(&mut members);
                members = linked;
            }
            members.push(conjunct);
            groups.push((own, members));
        }
        groups.sort_by_key(|group| group.0.count());
        Some(groups.into_iter().map(|group| group.1).collect())
    }

    fn by_one_variable(
        &mut self,
        variables: &VariableSet,
        formula: Formula,
        conjuncts: &[Formula],
    ) -> Option<Formula> {
        let literals = self.formulas.literals(formula, variables)?;
        let mut linear = Vec::from_iter(variables.iter());
        for (atom, _) in &literals {
            for power in atom
                .sum
                .terms
                .iter()
                .map(|term| self.formulas.power(term.0))
                .filter(|it| it.degree > 1)
            {
                linear.retain(|&variable| variable != power.base);
            }
        }
        let (variable, result) = if let Some((variable, value)) =
            self.solved_equation(&linear, conjuncts)
        {
            let substituted =
                self.formulas
                    .substitute(formula, variable, &Point::At(value), true)?;
            (variable, self.exists(variables, substituted)?)
        } else if self.formulas.variables(formula).count() == 1 {
            let variable = variables.iter().next()?;
            let value = self
                .formulas
                .solve_for(variable, formula, &Values::default())?;
            (variable, Formula::TRUE.signed(value.is_some()))
        } else {
            self.formulas.spend(linear.len() * literals.len() / 8)?;
            let plans = linear
                .iter()
                .filter_map(|&variable| self.plan(variable, &literals));
            let plan = plans.min_by(|a, b| a.cost.cmp(&b.cost));
            if let Some(cases) = self.cheaper_cases(plan.as_ref(), variables, conjuncts) {
                return self.any(variables, cases.iter().rev(), |formulas, case| {
                    let narrowed = formulas.and(&[formula, !*case])?;
                    let rest = Vec::from_iter(formulas.conjuncts(narrowed).iter().copied().filter(
                        |&it| it.is_positive() || formulas.shape(it) != Shape::And(cases.clone()),
                    ));
                    let rest = formulas.and(&rest)?;
                    formulas.simplify(rest)
                });
            }
            let Plan {
                variable,
                is_from_below,
                ..
            } = *plan.as_ref()?;
            let points = self.points(&plan?, &literals)?;
            let substitute = |formulas: &mut Formulas, point| {
                formulas.substitute(formula, variable, &point, is_from_below)
            };
            (variable, self.any(variables, points, substitute)?)
        };
        self.trail.push((variable, formula));
        Some(result)
    }

    /// A variable whose value one of the conjuncts states. A whole multiple of the others is best.
    fn solved_equation(
        &self,
        variables: &[Variable],
        conjuncts: &[Formula],
    ) -> Option<(Variable, Sum)> {
        let mut best: Option<(UBig, Variable, Rc<Atom>)> = None;
        for &conjunct in conjuncts.iter().filter(|it| it.is_positive()) {
            let Shape::Atom(atom) = self.formulas.shape(conjunct) else {
                continue;
            };
            let own = atom
                .sum
                .terms
                .iter()
                .filter(|term| atom.relation == Relation::Zero && variables.contains(&term.0));
            for (variable, coefficient) in own {
                let cost = match self.formulas.power(*variable).is_integer {
                    false => UBig::ZERO,
                    true if self.formulas.is_integer(&atom.sum) => Atom::magnitude(coefficient),
                    true => continue,
                };
                if best.as_ref().is_none_or(|best| cost < best.0) {
                    best = Some((cost, *variable, atom.clone()));
                }
            }
        }
        let (_, variable, atom) = best?;
        Some((variable, root(&atom, variable)?))
    }

    /// The negated cases of a disjunction among the conjuncts, if trying those is less work than the plan.
    fn cheaper_cases(
        &self,
        plan: Option<&Plan>,
        variables: &VariableSet,
        conjuncts: &[Formula],
    ) -> Option<Rc<[Formula]>> {
        let disjunctions =
            conjuncts
                .iter()
                .filter_map(|&conjunct| match self.formulas.shape(conjunct) {
                    Shape::And(cases) => Some(cases),
                    Shape::Atom(_) => None,
                });
        let by_cases: f64 = disjunctions
            .clone()
            .map(|cases| (cases.len() as f64).ln())
            .sum();
        let by_points = plan.map_or(f64::INFINITY, |plan| {
            f64::from(variables.count()) * plan.cost.to_f64().value().ln()
        });
        let shortest = disjunctions.min_by_key(|cases| cases.len())?;
        let is_shorter = plan.is_none_or(|plan| UBig::from(shortest.len()) < plan.cost);
        (is_shorter && by_cases < by_points).then_some(shortest)
    }

    /// `None` for an integer that is compared with reals.
    fn plan(&self, variable: Variable, literals: &[(Rc<Atom>, bool)]) -> Option<Plan> {
        let is_integer = self.formulas.power(variable).is_integer;
        // For each side: the equations, and the points for each period.
        let (mut period, mut counts) = (UBig::ONE, [(0usize, UBig::ONE), (0, UBig::ONE)]);
        for (atom, is_positive) in literals {
            let Some(coefficient) = atom.sum.coefficient(variable) else {
                continue;
            };
            (!is_integer || self.formulas.is_integer(&atom.sum)).then_some(())?;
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
    fn points(
        &self,
        plan: &Plan,
        literals: &[(Rc<Atom>, bool)],
    ) -> Option<impl Iterator<Item = Point> + use<>> {
        let is_integer = self.formulas.power(plan.variable).is_integer;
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
