//! Decides quantifiers by trying values, from the outside in.
//!
//! Each outcome comes with a reason: a conjunction of literals that holds at the values so far, and that gives the
//! same outcome wherever it holds. A variable's next value lies outside the reasons for its earlier ones, until one
//! succeeds or they cover the line. Only reasons are ever projected, so alternations cost far less than elimination.

use rustc_hash::FxHashMap;

use super::Values;
use super::atom::Relation;
use super::formula::{Formula, Formulas, Shape};
use super::sum::{Sum, Variable, VariableSet};

/// A longer list of constraints is not searched for the few that conflict.
const MOST_MINIMIZED: usize = 24;

/// A truth, and the reason for it.
type Outcome = (bool, Formula);

struct Covering<'f> {
    formulas: &'f mut Formulas,
    values: Values,
    /// The variables whose values are wanted, so that an earlier success must not stand in for a search.
    sought: VariableSet,
    /// The outcomes of each quantifier so far.
    lemmas: FxHashMap<Formula, Vec<Outcome>>,
}

impl Formulas {
    /// Puts a quantifier for each variable around just the parts that have it. The newest variable is innermost.
    pub(super) fn quantify(
        &mut self,
        variables: &VariableSet,
        mut formula: Formula,
    ) -> Option<Formula> {
        for variable in Vec::from_iter(variables.intersection(self.variables(formula)).iter())
            .into_iter()
            .rev()
        {
            let conjuncts = self.conjuncts(formula);
            let (inside, mut outside): (Vec<_>, Vec<_>) = conjuncts
                .iter()
                .partition(|&&it| self.variables(it).contains(variable));
            let body = self.and(&inside)?;
            outside.push(self.intern(Shape::Exists(variable, body))?);
            formula = self.and(&outside)?;
        }
        Some(formula)
    }

    pub(super) fn solve_by_covering(&mut self, formula: Formula) -> Option<Option<Values>> {
        let sought = self.variables(formula).clone();
        let (closed, (values, lemmas)) = (self.quantify(&sought, formula)?, Default::default());
        let mut covering = Covering {
            formulas: self,
            values,
            sought,
            lemmas,
        };
        Some(covering.outcome(closed)?.0.then_some(covering.values))
    }
}

impl Covering<'_> {
    fn outcome(&mut self, formula: Formula) -> Option<Outcome> {
        self.decide(formula, &mut FxHashMap::default())
    }

    fn decide(
        &mut self,
        formula: Formula,
        done: &mut FxHashMap<Formula, Outcome>,
    ) -> Option<Outcome> {
        let unsigned = formula.unsigned();
        let (truth, reason) = match (done.get(&unsigned), self.formulas.shape(formula)) {
            (Some(&known), _) => known,
            (None, Shape::Atom(atom)) => {
                let truth = self.formulas.holds_at(&atom, &self.values)?;
                (truth, unsigned.signed(truth))
            }
            (None, Shape::And(parts)) => self.conjunction(&parts, done)?,
            (None, Shape::Exists(variable, body)) => self.quantifier(unsigned, variable, body)?,
        };
        done.insert(unsigned, (truth, reason));
        Some((truth == formula.is_positive(), reason))
    }

    fn conjunction(
        &mut self,
        parts: &[Formula],
        done: &mut FxHashMap<Formula, Outcome>,
    ) -> Option<Outcome> {
        self.formulas.spend(1)?;
        let (quantified, plain): (Vec<_>, Vec<_>) = parts
            .iter()
            .partition(|&&it| self.formulas.is_quantified(it));
        let outcomes = plain
            .into_iter()
            .map(|part| self.decide(part, done))
            .collect::<Option<Vec<_>>>()?;
        // A reason with only older variables rules out more.
        let failures = outcomes.iter().copied().filter(|outcome| !outcome.0);
        if let Some(failure) =
            failures.min_by_key(|outcome| self.formulas.variables(outcome.1).newest())
        {
            return Some(failure);
        }
        let mut reasons = Some(Vec::from_iter(
            outcomes.into_iter().map(|outcome| outcome.1),
        ));
        for part in quantified {
            match (self.decide(part, done), &mut reasons) {
                (failure @ Some((false, _)), _) => return failure,
                (Some((_, reason)), Some(reasons)) => reasons.push(reason),
                _ => reasons = None,
            }
        }
        Some((true, self.formulas.and(&reasons?)?))
    }

    fn quantifier(
        &mut self,
        quantifier: Formula,
        variable: Variable,
        body: Formula,
    ) -> Option<Outcome> {
        let mut truths = FxHashMap::default();
        for &(truth, reason) in self.lemmas.get(&quantifier).into_iter().flatten().rev() {
            if self
                .formulas
                .all_hold_at(reason, &self.values, &mut truths)?
            {
                return Some((truth, reason));
            }
        }
        let outcome = self.search(variable, body)?;
        if !(outcome.0 && self.sought.contains(variable)) {
            self.lemmas.entry(quantifier).or_default().push(outcome);
        }
        Some(outcome)
    }

    fn search(&mut self, variable: Variable, body: Formula) -> Option<Outcome> {
        let mut constraints = self.formulas.conjuncts(body).to_vec();
        constraints.retain(|&conjunct| !self.formulas.is_quantified(conjunct));
        loop {
            let open = self.formulas.and(&constraints)?;
            let Some(value) = self.formulas.solve_for(variable, open, &self.values)? else {
                let conflict = self.conflict(variable, constraints)?;
                return self.project(variable, conflict, false);
            };
            self.values.insert(variable, value);
            match self.outcome(body)? {
                outcome if !self.formulas.variables(outcome.1).contains(variable) => {
                    return Some(outcome);
                }
                (true, reason) => return self.project(variable, reason, true),
                (false, reason) => constraints.push(!reason),
            }
        }
    }

    /// As few of the constraints as still leave the variable no value. Later reasons often cover earlier ones.
    fn conflict(&mut self, variable: Variable, mut constraints: Vec<Formula>) -> Option<Formula> {
        let mut position = 0;
        while position + 1 < constraints.len() && constraints.len() <= MOST_MINIMIZED {
            let fewer = [&constraints[..position], &constraints[position + 1..]].concat();
            let all = self.formulas.and(&fewer)?;
            match self.formulas.solve_for(variable, all, &self.values)? {
                None => constraints = fewer,
                Some(_) => position += 1,
            }
        }
        self.formulas.and(&constraints)
    }

    /// A reason without the variable, for which some value of it satisfies the formula, or none does.
    fn project(
        &mut self,
        variable: Variable,
        formula: Formula,
        has_value: bool,
    ) -> Option<Outcome> {
        let mut only = VariableSet::default();
        only.insert(variable);
        let literals = self.formulas.literals(formula, &only)?;
        let plan = self
            .formulas
            .plan(variable, &literals)
            .filter(|_| self.formulas.is_linear_in(variable, &literals));
        let Some(plan) = plan else {
            return Some((has_value, self.current_point(variable, formula)?));
        };
        let mut reasons = Vec::new();
        for point in self.formulas.points(&plan, &literals)? {
            let substituted =
                self.formulas
                    .substitute(formula, variable, &point, plan.is_from_below)?;
            match self.outcome(substituted)? {
                (false, reason) => reasons.push(reason),
                success => return Some(success).filter(|_| has_value),
            }
        }
        Some((false, self.formulas.and(&reasons)?)).filter(|_| !has_value)
    }

    /// The reason that is always at hand: the formula's other variables have just their values.
    fn current_point(&mut self, variable: Variable, formula: Formula) -> Option<Formula> {
        let mut equations = Vec::new();
        for other in Vec::from_iter(
            self.formulas
                .variables_of(formula)
                .filter(|&other| other != variable),
        ) {
            let value = Sum::from(self.values.get(&other)?.as_rational()?.clone());
            equations.push(
                self.formulas
                    .atom(Relation::Zero, Sum::from(other).minus(&value))?,
            );
        }
        self.formulas.and(&equations)
    }
}
