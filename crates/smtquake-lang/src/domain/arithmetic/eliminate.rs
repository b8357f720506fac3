//! Eliminates existential variables outright. That is quickest for few alternations, and for integers.

use std::rc::Rc;

use dashu_int::UBig;

use rustc_hash::FxHashMap;

use super::Values;
use super::atom::{Atom, Relation};
use super::formula::{Formula, Formulas, MAX_DEPTH, Shape};
use super::points::{Plan, Point, root};
use super::sum::{Sum, Variable, VariableSet};

struct Elimination<'f> {
    formulas: &'f mut Formulas,
    known: FxHashMap<(VariableSet, Formula), Formula>,
    /// Of a result that is true: each variable that was eliminated, last first, with the formula that had it.
    trail: Vec<(Variable, Formula)>,
    depth: u32,
}

impl Formulas {
    /// A formula without quantifiers that holds just if some values of the variables make this one true.
    pub(super) fn eliminate(
        &mut self,
        variables: &VariableSet,
        formula: Formula,
    ) -> Option<Formula> {
        Some(Elimination::run(self, variables, formula)?.0)
    }

    /// It gives up after a third of the steps.
    pub(super) fn solve_by_elimination(&mut self, formula: Formula) -> Option<Option<Values>> {
        let variables = self.variables(formula).clone();
        let (truth, trail) = self.within(self.steps / 3, |this| {
            Elimination::run(this, &variables, formula)
        })?;
        let mut values = Values::default();
        for (variable, formula) in trail {
            let value = self.solve_for(variable, formula, &values).flatten();
            values.extend(value.map(|value| (variable, value)));
        }
        Some((truth == Formula::TRUE).then_some(values))
    }
}

impl Elimination<'_> {
    fn run(
        formulas: &mut Formulas,
        variables: &VariableSet,
        formula: Formula,
    ) -> Option<(Formula, Vec<(Variable, Formula)>)> {
        let formula =
            formulas.simplify(Some(formula).filter(|&it| !formulas.is_quantified(it))?)?;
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
        let linear = Vec::from_iter(
            variables
                .iter()
                .filter(|&it| self.formulas.is_linear_in(it, &literals)),
        );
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
                .filter_map(|&variable| self.formulas.plan(variable, &literals));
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
            let points = self.formulas.points(&plan?, &literals)?;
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
                    _ => None,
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
}
