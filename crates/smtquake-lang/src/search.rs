//! Looks for a witness: at random, by arithmetic, and by changing one value at a time. It is the same every time.

use crate::eval::{Evaluator, Solution, conjuncts, neighbours};
use crate::logic::Features;
use crate::model::{Meaning, Model};
use crate::rng::Rng;
use crate::sample::{self, Dictionary};
use crate::sort::Sort;
use crate::term::{Head, SymbolId, TermId, Terms};
use crate::theory::UNDECIDED_SIGN;
use crate::value::Value;

/// One assignment gets few steps, since most fail.
const STEPS_FOR_ONE: u64 = 20_000;
/// Two equal transcendental numbers are told to be undecided only at the highest precision.
const STEPS_FOR_UNDECIDED: u64 = 200;
const MOVES_FOR_EACH_SAMPLE: usize = 4;

pub enum Searched {
    Found(Model),
    /// Arithmetic shows that there is none.
    Impossible,
    Nothing,
}

pub struct OutOfSteps;

pub struct Search<'s> {
    terms: &'s Terms,
    /// Those that the assertions use.
    declared: Vec<SymbolId>,
    conjuncts: Vec<TermId>,
    sorts: Vec<Sort>,
    dictionary: Dictionary,
    rng: Rng,
    steps: &'s mut u64,
}

impl<'s> Search<'s> {
    pub fn new(terms: &'s Terms, assertions: &[TermId], steps: &'s mut u64) -> Self {
        Search {
            terms,
            declared: terms.declared_in(assertions).into_iter().collect(),
            conjuncts: conjuncts(terms, assertions),
            sorts: Features::of_terms(terms, assertions).ordered_sorts(),
            dictionary: Dictionary::of_literals(terms, assertions, false),
            rng: Rng::new(0),
            steps,
        }
    }

    /// With this many random assignments, and a local search in proportion.
    pub fn afresh(&mut self, samples: usize) -> Searched {
        let mut best = (usize::MAX, Model::default());
        for _ in 0..samples {
            let model = self.completed(Model::default());
            match self.failing(&model).len() {
                0 => return Searched::Found(model),
                _ if *self.steps == 0 => return Searched::Nothing,
                count if count < best.0 => best = (count, model),
                _ => {}
            }
        }
        let mut start = best.1;
        match self.solve(&Model::default()) {
            Some(Solution::None) => return Searched::Impossible,
            Some(Solution::Some { values, .. }) => values
                .into_iter()
                .for_each(|(symbol, value)| start.assign(symbol, value)),
            None => {}
        }
        self.near(start, samples)
            .map_or(Searched::Nothing, Searched::Found)
    }

    /// From a model that may lack symbols, or fail some assertions.
    pub fn near(&mut self, start: Model, samples: usize) -> Option<Model> {
        let mut model = self.completed(start);
        let mut failing = self.failing(&model);
        for turn in 0..MOVES_FOR_EACH_SAMPLE * samples {
            let Some(&conjunct) = self.rng.pick(&failing).filter(|_| *self.steps > 0) else {
                break;
            };
            let moved = if turn == 0 {
                self.with_new_numbers(&model)
            } else {
                self.moved(&model, conjunct)
            };
            if let Some(moved) = moved {
                let now = self.failing(&moved);
                if now.len() <= failing.len() || self.rng.chance(0.05) {
                    (model, failing) = (moved, now);
                }
            }
        }
        failing.is_empty().then_some(model)
    }

    /// Evaluates many conjunctions at the same few assignments, which costs no more than their shared terms. Gives
    /// the position of one that is true, or `Err` if the steps did not last.
    pub fn sample_all(
        &mut self,
        conjunctions: &[Vec<TermId>],
        samples: usize,
    ) -> Result<Option<(usize, Model)>, OutOfSteps> {
        for _ in 0..samples {
            let model = self.completed(Model::default());
            let found = self.evaluating(&model, u64::MAX, |evaluator, _| {
                conjunctions
                    .iter()
                    .position(|all| all.iter().all(|&it| evaluator.truth(it) == Ok(true)))
            });
            match found {
                Some(position) => return Ok(Some((position, model))),
                None if *self.steps == 0 => return Err(OutOfSteps),
                None => {}
            }
        }
        Ok(None)
    }

    /// The witness with the plainest values that keep it one, for people to read.
    pub fn simplified(&mut self, mut model: Model) -> Model {
        for symbol in self.declared.clone() {
            let plain = match self.terms.symbol(symbol).sort() {
                Sort::Int => Vec::from([0, 1, -1, 2, 3].map(Value::int)),
                Sort::Real => Vec::from([0, 1, -1, 2].map(Value::rational)),
                Sort::String => Vec::from_iter(
                    (0..5).map(|length| Vec::from_iter((u32::from('a')..).take(length)).into()),
                ),
                _ => continue,
            };
            for value in plain {
                let mut simpler = model.clone();
                simpler.assign(symbol, value);
                if self.failing(&simpler).is_empty() {
                    model = simpler;
                    break;
                }
            }
        }
        model
    }

    fn completed(&mut self, mut model: Model) -> Model {
        let missing = Vec::from_iter(
            self.declared
                .iter()
                .copied()
                .filter(|&it| model.get(it).is_none()),
        );
        *self.steps = self.steps.saturating_sub(missing.len() as u64);
        sample::complete(
            &mut model,
            self.terms,
            &missing,
            &self.sorts,
            &self.dictionary,
            &mut self.rng,
        );
        model
    }

    fn evaluating<T>(
        &mut self,
        model: &Model,
        most: u64,
        work: impl FnOnce(&mut Evaluator, &[TermId]) -> T,
    ) -> T {
        let share = most.min(*self.steps);
        let mut evaluator = Evaluator::new(self.terms, model).with_budget(share);
        let result = work(&mut evaluator, &self.conjuncts);
        *self.steps -= share - *evaluator.budget();
        result
    }

    fn failing(&mut self, model: &Model) -> Vec<TermId> {
        self.evaluating(
            model,
            STEPS_FOR_ONE + 4 * self.terms.count() as u64,
            |evaluator, conjuncts| {
                conjuncts
                    .iter()
                    .copied()
                    .filter(|&it| {
                        let truth = evaluator.truth(it);
                        if truth == Err(UNDECIDED_SIGN) {
                            *evaluator.budget() =
                                evaluator.budget().saturating_sub(STEPS_FOR_UNDECIDED);
                        }
                        truth != Ok(true)
                    })
                    .collect()
            },
        )
    }

    fn solve(&mut self, model: &Model) -> Option<Solution> {
        self.evaluating(model, u64::MAX, |evaluator, conjuncts| {
            evaluator
                .solve(&[], &Vec::from_iter(conjuncts.iter().map(|&it| (it, true))))
                .ok()
        })
    }

    /// Keeps the functions and the values of other sorts, and solves for the numbers and Booleans.
    fn with_new_numbers(&mut self, model: &Model) -> Option<Model> {
        let is_arithmetic = |it: &SymbolId| {
            matches!(
                self.terms.symbol(*it).sort(),
                Sort::Bool | Sort::Int | Sort::Real
            )
        };
        let (mut others, mut changed) = (model.clone(), model.clone());
        self.declared
            .iter()
            .copied()
            .filter(is_arithmetic)
            .for_each(|it| others.forget(it));
        let Solution::Some { values, .. } = self.solve(&others)? else {
            return None;
        };
        values
            .into_iter()
            .for_each(|(symbol, value)| changed.assign(symbol, value));
        Some(changed)
    }

    /// Gives one constant of the conjunct, or one point of a function or an array, another value.
    fn moved(&mut self, model: &Model, conjunct: TermId) -> Option<Model> {
        let terms = self.terms;
        let mut below = terms.reachable(&[conjunct]);
        *self.steps = self.steps.saturating_sub(below.len() as u64);
        below.retain(|&term| terms.node(term).is_closed());
        let declared = |term: TermId| match terms.node(term).head {
            Head::Call(symbol) if terms.symbol(symbol).definition.is_none() => Some(symbol),
            _ => None,
        };
        let places = below.iter().filter_map(|&term| {
            match (terms.node(term).op_name(), &terms.node(term).args[..]) {
                ("select", [array, index @ ..]) if terms.node(*array).args.is_empty() => {
                    Some((term, declared(*array)?, index))
                }
                (_, args) => Some((term, declared(term)?, args)),
            }
        });
        let (term, symbol, args) = *self.rng.pick(&Vec::from_iter(places))?;
        let mut value = self.candidate(model, term, conjunct, &below)?;
        if !args.is_empty() {
            let Some(Meaning::Value(Value::Table(table))) = model.get(symbol) else {
                return None;
            };
            value = self
                .evaluating(model, STEPS_FOR_ONE, |evaluator, _| {
                    let key = args
                        .iter()
                        .map(|&arg| evaluator.value(arg)?.key())
                        .collect::<Result<_, _>>()?;
                    evaluator.store(&terms.symbol(symbol).sort(), table, key, value)
                })
                .ok()?;
        }
        let mut moved = model.clone();
        moved.assign(symbol, value);
        Some(moved)
    }

    /// The value that an equation states for the term, one of or near another term's, or any.
    fn candidate(
        &mut self,
        model: &Model,
        term: TermId,
        conjunct: TermId,
        below: &[TermId],
    ) -> Option<Value> {
        let (terms, sort) = (self.terms, self.terms.sort(term));
        let sides = &terms.node(conjunct).args;
        let is_stated =
            terms.node(conjunct).op_name() == "=" && sides.contains(&term) && self.rng.chance(0.7);
        let others = if is_stated { &sides[..] } else { below };
        let others = Vec::from_iter(
            others
                .iter()
                .copied()
                .filter(|&it| it != term && terms.sort(it) == sort),
        );
        let [first, second] = [(); 2].map(|()| {
            let other = self.rng.pick(&others).copied().unwrap_or(term);
            self.evaluating(model, STEPS_FOR_ONE, |evaluator, _| {
                evaluator.value(other)?.key()
            })
            .ok()
        });
        let near = match (self.rng.below(6), first, second) {
            (way, first, _) if is_stated || way == 0 => first,
            (1, Some(first), _) => self.rng.pick(&Vec::from_iter(neighbours(&first))).cloned(),
            (2, Some(first), Some(second)) => blend(&first, &second),
            _ => None,
        };
        near.or_else(|| sample::value(sort, model, &self.dictionary, &mut self.rng))
    }
}

/// A value between two reals, the difference of two integers, or two words joined.
fn blend(a: &Value, b: &Value) -> Option<Value> {
    Some(match (a, b) {
        (Value::Real(_), _) => {
            Value::rational((a.as_rational()? + b.as_rational()?) / dashu_ratio::RBig::from(2))
        }
        (Value::Int(a), Value::Int(b)) => Value::Int(a - b),
        (Value::String(a), Value::String(b)) => [&a[..], b].concat().into(),
        (Value::Seq(a), Value::Seq(b)) => [&a[..], b].concat().into(),
        _ => return None,
    })
}
