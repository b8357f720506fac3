//! Comparing arrays or functions that are given by formulas, by what they give at chosen points.

use super::domain::tuples;
use super::random::{self, Dictionary};
use super::{Evaluator, Unknown};
use crate::operator::all_hold;
use crate::rng::Rng;
use crate::sort::Sort;
use crate::term::{SymbolId, TermId};
use crate::value::{Fill, Size, Table, Value};

const MAX_POINTS: usize = 4096;
const GUESSES: usize = 24;

impl Evaluator<'_> {
    /// Exact if both only compare their arguments with values; else only a difference that is found decides.
    pub(super) fn equal_pointwise(
        &mut self,
        a: &Value,
        b: &Value,
        tables: [&Table; 2],
    ) -> Result<bool, Unknown> {
        let undecided = Err(Unknown::Undecided(
            "the equality of arrays or functions given by formulas",
        ));
        let Some(params) = tables.iter().find_map(|table| self.params_of(table)) else {
            return undecided;
        };
        let (points, verdict) = match self.representative_points(&params, tables) {
            Some(points) => (points, Ok(true)),
            None => {
                let mut rng = Rng::new(0);
                let guess = |_| {
                    params
                        .iter()
                        .map(|sort| {
                            random::value(sort, self.model, &Dictionary::default(), &mut rng)
                        })
                        .collect()
                };
                ((0..GUESSES).filter_map(guess).collect(), undecided)
            }
        };
        let agreements = points.iter().map(|point| {
            let (a, b) = (self.apply(a, point)?, self.apply(b, point)?);
            self.equal(&a, &b)
        });
        all_hold(agreements.chain([verdict]))
    }

    fn params_of(&self, table: &Table) -> Option<Vec<Sort>> {
        match &table.fill {
            Fill::Lambda(lambda, _) => Some(self.terms.sort(*lambda).signature()?.params.clone()),
            Fill::Symbol(symbol) => Some(
                self.terms
                    .symbol(*symbol)
                    .sort()
                    .signature()?
                    .params
                    .clone(),
            ),
            Fill::Partial(Value::Table(whole), given) => {
                Some(self.params_of(whole)?.get(given.len()..)?.to_vec())
            }
            _ => None,
        }
    }

    /// Points that between them stand for every point.
    fn representative_points(
        &mut self,
        params: &[Sort],
        tables: [&Table; 2],
    ) -> Option<Vec<Vec<Value>>> {
        matches!(tables[0].domain, Size::Exactly(_) | Size::Vast).then_some(())?;
        let mut lists = Vec::new();
        for (position, sort) in params.iter().enumerate() {
            lists.push(match self.enumerate(std::slice::from_ref(sort), 64) {
                Some(all) => all.concat(),
                // A member that stands for the others may not exist.
                None if matches!(sort, Sort::Uninterpreted(_)) => return None,
                None => {
                    let mut values = Vec::new();
                    tables
                        .iter()
                        .try_for_each(|table| self.special_values(table, position, &mut values))?;
                    values.sort();
                    values.dedup();
                    values.push(random::other_than(&values, sort, self.model)?);
                    values
                }
            });
        }
        let count = lists
            .iter()
            .try_fold(1usize, |count, list| count.checked_mul(list.len()))?;
        (count <= MAX_POINTS).then(|| tuples(&lists))
    }

    /// The values that the table singles out as this argument, if it treats all others alike.
    fn special_values(
        &mut self,
        table: &Table,
        position: usize,
        values: &mut Vec<Value>,
    ) -> Option<()> {
        let keys = table.entries.keys();
        values.extend(keys.filter_map(|key| key.get(position).cloned()));
        let (captured, variables, body): (&[_], Vec<SymbolId>, TermId) = match &table.fill {
            Fill::Value(_) => return Some(()),
            Fill::Partial(Value::Table(whole), given) => {
                return self.special_values(whole, given.len() + position, values);
            }
            Fill::Lambda(lambda, captured) => {
                let (&body, variables) = self.terms.node(*lambda).args.split_last()?;
                (captured, self.terms.variables(variables), body)
            }
            Fill::Symbol(symbol) => self
                .definition(*symbol)
                .map(|code| (&[][..], code.params.clone(), code.body))?,
            _ => return None,
        };
        let variable = *variables.get(position)?;
        self.enter(
            captured
                .iter()
                .map(|(variable, value)| (*variable, Ok(value.clone()))),
        );
        let found = self.compared_values(variable, &variables, body, values, 0);
        self.leave();
        found
    }
}
