//! The operators of arithmetic. Each method gives `None` for what it cannot say exactly.

use dashu_base::Abs;
use dashu_ratio::RBig;

use super::{Bounds, Cases, Encoder, Symbolic};
use crate::domain::arithmetic::{Formula, Relation, Sum};
use crate::sort::Sort;
use crate::term::Node;
use crate::value::Value;

/// A number with more cases becomes a variable, since cases multiply.
const MAX_CASES: usize = 8;

impl Encoder<'_, '_> {
    pub(super) fn cases(&mut self, term: &Symbolic) -> Option<Cases> {
        let constant = match term {
            Symbolic::Number(cases) => return Some(cases.clone()),
            Symbolic::Known(value @ (Value::Int(_) | Value::Real(_))) => value.as_rational()?,
            Symbolic::Known(value) => self.functions.code_of(value)?,
            Symbolic::Truth(_) | Symbolic::Open => return None,
        };
        Some(vec![(Formula::TRUE, constant.into())])
    }

    /// The innermost quantifier that the cases depend on.
    pub(super) fn level(&self, cases: &[(Formula, Sum)]) -> usize {
        let variables = cases.iter().flat_map(|(condition, sum)| {
            self.formulas
                .variables_of(*condition)
                .chain(self.formulas.variables_of_sum(sum))
        });
        variables
            .map(|variable| self.level_of[&variable])
            .max()
            .unwrap_or(0)
    }

    pub(super) fn number(&mut self, mut cases: Cases, sort: &Sort) -> Option<Symbolic> {
        cases.retain(|case| case.0 != Formula::FALSE);
        if let [(_, sum)] = &cases[..]
            && let Some(constant) = sum.as_constant().filter(|_| sort.is_numeric())
        {
            return Some(Symbolic::Known(match sort {
                Sort::Int => Value::Int(constant.floor()),
                _ => Value::rational(constant.clone()),
            }));
        }
        if cases.len() > MAX_CASES {
            let level = self.level(&cases);
            let named = vec![(Formula::TRUE, self.variable(sort, level).into())];
            let definition = self.compare(&named, Relation::Zero, &cases)?;
            self.levels[level].definitions.push(definition);
            cases = named;
        }
        Some(Symbolic::Number(cases))
    }

    /// The relation of `a - b` to zero.
    pub(super) fn compare(&mut self, a: &Cases, relation: Relation, b: &Cases) -> Option<Formula> {
        let mut ways = Vec::new();
        for (condition, difference) in self.pairwise(a, b, |_, a, b| Some(a.minus(b)))? {
            let atom = self.formulas.atom(relation, difference)?;
            ways.push(self.formulas.and(&[condition, atom])?);
        }
        self.formulas.or(&ways)
    }

    fn pairwise(
        &mut self,
        a: &Cases,
        b: &Cases,
        combine: impl Fn(&mut Self, &Sum, &Sum) -> Option<Sum>,
    ) -> Option<Cases> {
        let mut cases = Vec::new();
        for ((left_condition, left), (right_condition, right)) in
            a.iter().flat_map(|a| b.iter().map(move |b| (a, b)))
        {
            let condition = self.formulas.and(&[*left_condition, *right_condition])?;
            if condition != Formula::FALSE {
                cases.push((condition, combine(self, left, right)?));
            }
        }
        Some(cases)
    }

    fn floor(&mut self, sum: Sum) -> Option<Sum> {
        if let Some(constant) = sum.as_constant() {
            return Some(RBig::from(constant.floor()).into());
        } else if let Some(&known) = self.floors.get(&sum) {
            return Some(known.into());
        }
        let level = self.level(&[(Formula::TRUE, sum.clone())]);
        let floor = self.variable(&Sort::Int, level);
        let fraction = sum.minus(&floor.into());
        let bounds = [
            !self.formulas.atom(Relation::Negative, fraction.clone())?,
            self.formulas
                .atom(Relation::Negative, fraction.minus(&RBig::ONE.into()))?,
        ];
        self.levels[level].definitions.extend(bounds);
        self.floors.insert(sum, floor);
        Some(floor.into())
    }

    fn binary(&mut self, name: &str, a: &Sum, b: &Sum) -> Option<Sum> {
        let divisor = || b.as_constant().filter(|it| !it.is_zero());
        Some(match name {
            "+" => a.plus(b),
            "-" => a.minus(b),
            "*" => self.formulas.product(a, b)?,
            "/" => a.times(&(RBig::ONE / divisor()?)),
            _ => {
                let size = divisor()?.clone().abs();
                let floor = self.floor(a.times(&(RBig::ONE / &size)))?;
                match name {
                    "div" => floor.times(&(size / divisor()?)),
                    _ => a.plus_multiple(&-size, &floor),
                }
            }
        })
    }

    pub(super) fn arithmetic(&mut self, node: &Node, args: &[Symbolic]) -> Option<Symbolic> {
        let (name, terms) = (node.op_name(), self.evaluator.terms);
        node.args
            .iter()
            .all(|&arg| terms.sort(arg).is_numeric())
            .then_some(())?;
        let args = args
            .iter()
            .map(|arg| self.cases(arg))
            .collect::<Option<Vec<_>>>()?;
        let constant = |number: RBig| vec![(Formula::TRUE, Sum::from(number))];
        let (first, zero) = (args.first()?, &constant(RBig::ZERO));
        let truth = |formula| Some(Bounds::exactly(formula).into());
        let cases = match name {
            "-" if args.len() == 1 => self.pairwise(zero, first, |_, a, b| Some(a.minus(b)))?,
            "+" | "-" | "*" | "/" | "div" | "mod" => {
                let mut total = Symbolic::Number(first.clone());
                for next in &args[1..] {
                    let so_far = self.cases(&total)?;
                    let cases =
                        self.pairwise(&so_far, next, |this, a, b| this.binary(name, a, b))?;
                    total = self.number(cases, &node.sort)?;
                }
                return Some(total);
            }
            "<" | "<=" | ">" | ">=" => {
                let relation = if name.len() == 1 {
                    Relation::Negative
                } else {
                    Relation::NotPositive
                };
                let lesser = usize::from(name.starts_with('>'));
                let links = args
                    .windows(2)
                    .map(|pair| self.compare(&pair[lesser], relation, &pair[1 - lesser]));
                let links = links.collect::<Option<Vec<_>>>()?;
                return truth(self.formulas.and(&links)?);
            }
            "to_real" => first.clone(),
            "abs" => {
                let is_negative = Bounds::exactly(self.compare(first, Relation::Negative, zero)?);
                let negated =
                    Symbolic::Number(self.pairwise(zero, first, |_, a, b| Some(a.minus(b)))?);
                return self.choice(
                    is_negative,
                    &negated,
                    &Symbolic::Number(first.clone()),
                    &node.sort,
                );
            }
            "to_int" => self.pairwise(first, zero, |this, sum, _| this.floor(sum.clone()))?,
            "is_int" | "divisible" => {
                let divisor = match &node.head {
                    crate::term::Head::Op(_, indices) => {
                        indices.first().map_or(RBig::ONE, |&it| it.into())
                    }
                    _ => return None,
                };
                let remainder = self.pairwise(first, &constant(divisor), |this, a, b| {
                    this.binary("mod", a, b)
                })?;
                return truth(self.compare(&remainder, Relation::Zero, zero)?);
            }
            _ => return None,
        };
        self.number(cases, &node.sort)
    }
}
