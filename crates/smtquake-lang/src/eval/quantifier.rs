//! Binders. Quantifiers are exact over small domains and in arithmetic; elsewhere only an instance decides.

use std::sync::Arc;

use dashu_int::IBig;
use dashu_ratio::RBig;

use super::random::{self, Dictionary};
use super::{Evaluator, Outcome, Solution, Unknown};
use crate::operator::ILL_SORTED;
use crate::rng::Rng;
use crate::sort::Sort;
use crate::term::{Binder, SymbolId, TermId};
use crate::value::Value;

/// The most instances of a quantifier that are listed in full.
const MAX_INSTANCES: u64 = 4096;
/// How many instances are tried of an outermost quantifier; inner ones get fewer.
const TRIES: usize = 96;

impl Evaluator<'_> {
    pub(super) fn binder(&mut self, term: TermId, binder: Binder, count: usize) -> Outcome {
        let (variables, bodies) = self.terms.node(term).args.split_at(count);
        let variables = self.terms.variables(variables);
        match binder {
            Binder::Forall => self
                .find_instance(&variables, bodies[0], false)
                .map(|found| (!found).into()),
            Binder::Exists => self
                .find_instance(&variables, bodies[0], true)
                .map(Value::from),
            Binder::Lambda => self.lambda_value(term, &variables, bodies[0]),
            Binder::Comprehension => self.comprehension(&variables, bodies[0], bodies[1]),
            Binder::Choice => Err(Unknown::Disputed("choice")),
            Binder::Case(_) => Err(ILL_SORTED),
        }
    }

    fn sorts_of(&self, variables: &[SymbolId]) -> Vec<Sort> {
        variables
            .iter()
            .map(|&variable| self.terms.symbol(variable).result.clone())
            .collect()
    }

    fn value_at(&mut self, variables: &[SymbolId], values: &[Value], body: TermId) -> Outcome {
        self.value_with(
            variables
                .iter()
                .copied()
                .zip(values.iter().cloned().map(Ok)),
            body,
        )
    }

    /// Whether some instance of the body has the wanted truth.
    fn find_instance(
        &mut self,
        variables: &[SymbolId],
        body: TermId,
        wanted: bool,
    ) -> Result<bool, Unknown> {
        let body = self.terms.bare(body);
        let used: Vec<SymbolId> = variables
            .iter()
            .copied()
            .filter(|variable| self.terms.node(body).free().contains(variable))
            .collect();
        let sorts = self.sorts_of(&used);
        let (instances, mut verdict) = match self.enumerate(&sorts, MAX_INSTANCES) {
            Some(all) => (all, Ok(false)),
            None if self.is_suggested_instance(variables, body, wanted) => return Ok(true),
            None => {
                let solved = match self.solve(&used, &[(body, wanted)]) {
                    Ok(Solution::None) => return Ok(false),
                    Ok(Solution::Some { is_exact: true, .. }) => return Ok(true),
                    Ok(Solution::Some { values, .. }) => values,
                    Err(_) => Vec::new(),
                };
                // A body that is decided whatever its variables are needs no instance.
                let open = used
                    .iter()
                    .map(|&variable| (variable, Err(Unknown::Quantifier)));
                if let Ok(truth) = self.value_with(open, body) {
                    return Ok(truth == wanted.into());
                }
                let mut guesses = self.guesses(&sorts, body);
                // Some of the guesses serve only for the variables that arithmetic has given no value.
                for (variable, value) in guesses
                    .iter_mut()
                    .step_by(4)
                    .flat_map(|guess| used.iter().zip(guess))
                {
                    solved
                        .iter()
                        .filter(|it| it.0 == *variable)
                        .for_each(|it| *value = it.1.clone());
                }
                (guesses, Err(Unknown::Quantifier))
            }
        };
        for values in instances {
            self.spend(1)?;
            match self.value_at(&used, &values, body) {
                Ok(truth) if truth == wanted.into() => return Ok(true),
                Err(reason) => verdict = verdict.and(Err(reason)),
                Ok(_) => {}
            }
        }
        verdict
    }

    fn is_suggested_instance(
        &mut self,
        variables: &[SymbolId],
        body: TermId,
        wanted: bool,
    ) -> bool {
        let terms = self.terms;
        let mut suggested = self
            .model
            .instances
            .iter()
            .filter_map(|it| it.terms_for(terms, variables, body));
        suggested.any(|pairs| {
            let values = Vec::from_iter(
                pairs
                    .into_iter()
                    .map(|(variable, term)| (variable, self.value(term))),
            );
            self.value_with(values, body) == Ok(wanted.into())
        })
    }

    /// Likely instances: the values of the body's other terms, their neighbours, and edge values.
    fn guesses(&mut self, sorts: &[Sort], body: TermId) -> Vec<Vec<Value>> {
        let terms = self.terms;
        let below = terms.postorder(&[body]);
        if self.spend(below.len()).is_err() {
            return Vec::new();
        }
        let mut dictionary = Dictionary::default();
        let of_interest =
            |term: &TermId| sorts.contains(terms.sort(*term)) && terms.node(*term).size < 40;
        for term in below.into_iter().filter(of_interest).take(48) {
            if let Ok(value) = self.value(term) {
                dictionary.add(terms.sort(term), neighbours(&value).chain([value.clone()]));
            }
        }
        // Seeded alike each time, so that a verdict repeats.
        let mut rng = Rng::new(0);
        let tries = (TRIES >> (2 * self.scopes.len().min(8))).max(4);
        let guess = |_| {
            sorts
                .iter()
                .map(|sort| random::value(sort, self.model, &dictionary, &mut rng))
                .collect()
        };
        (0..tries).filter_map(guess).collect()
    }

    fn comprehension(
        &mut self,
        variables: &[SymbolId],
        condition: TermId,
        member: TermId,
    ) -> Outcome {
        let mut members = std::collections::BTreeSet::new();
        let instances = self.enumerate(&self.sorts_of(variables), MAX_INSTANCES);
        for values in instances.ok_or(Unknown::Quantifier)? {
            if self.value_at(variables, &values, condition)? == true.into() {
                members.insert(self.value_at(variables, &values, member)?.key()?);
            }
        }
        Ok(Value::Set(Arc::new(members)))
    }
}

pub(crate) fn neighbours(value: &Value) -> impl Iterator<Item = Value> {
    [IBig::ONE, IBig::NEG_ONE]
        .into_iter()
        .filter_map(move |step| match value {
            Value::Int(number) => Some(Value::Int(number + step)),
            Value::Real(real) => Some(Value::rational(
                real.as_rational()? + RBig::from_parts(step, 2u8.into()),
            )),
            Value::BitVec(bits) => {
                Some(crate::value::BitVec::wrap(bits.width, bits.unsigned() + step).into())
            }
            _ => None,
        })
}
