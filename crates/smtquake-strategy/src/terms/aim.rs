//! Terms that have a needed value under a model. A random term is made first and then repaired, so
//! that little is thrown away and every part of it bears on the result.

use smtquake_lang::eval::Valuation;
use smtquake_lang::value::BitVec;
use smtquake_lang::{Evaluator, Model, Outcome, Sort, TermId, Terms, Unknown, Value};

use super::Maker;

/// Steps for one term. More would mostly go to quantifiers that stay undecided.
pub(super) const STEPS: u64 = 800;
/// A maker gives up once so many evaluations have run out of steps.
const MAX_OVERRUNS: u32 = 2;
const TRIES: usize = 6;

/// A model, and what is already known under it.
#[derive(Clone, Copy)]
pub struct Reading<'r> {
    pub model: &'r Model,
    pub known: &'r Valuation,
}

impl Reading<'_> {
    /// Evaluates what is new in the term.
    pub fn value(self, terms: &Terms, term: TermId) -> Outcome {
        let evaluator = Evaluator::new(terms, self.model).knowing(self.known);
        evaluator.with_budget(STEPS).value(term)
    }
}

impl Maker<'_> {
    /// As `Reading::value`, within this maker's allowance.
    pub fn evaluate(&mut self, term: TermId, reading: Reading) -> Outcome {
        if self.is_spent() {
            return Err(Unknown::Budget);
        }
        let mut evaluator = Evaluator::new(self.terms, reading.model)
            .knowing(reading.known)
            .with_budget(self.steps);
        let outcome = evaluator.value(term);
        self.overruns += u32::from(outcome.is_err() && *evaluator.budget() < self.steps / 2);
        outcome
    }

    /// Adds steps to each evaluation, for terms that hold more than what was generated.
    pub fn allowing(mut self, steps: usize) -> Self {
        self.steps += steps as u64;
        self
    }

    /// Whether evaluation has cost too much for no result, so that no more aiming will succeed.
    pub fn is_spent(&self) -> bool {
        self.overruns >= MAX_OVERRUNS
    }

    /// A closed term of about `size` applications that has this value.
    pub fn aimed(
        &mut self,
        sort: &Sort,
        wanted: &Value,
        size: u32,
        reading: Reading,
    ) -> Option<TermId> {
        (0..TRIES).find_map(|_| {
            let term = match wanted {
                _ if self.is_spent() => return None,
                Value::Bool(_) if self.rng.chance(0.75) => self.statement(size, reading)?,
                _ => self.term(sort, size)?,
            };
            self.repair(term, wanted, reading)
        })
    }

    /// A term with `term` in it that has this value.
    pub fn repair(&mut self, term: TermId, wanted: &Value, reading: Reading) -> Option<TermId> {
        let value = self.evaluate(term, reading).ok()?;
        let sort = self.terms.sort(term).clone();
        if value == *wanted {
            return Some(term);
        }
        let repaired = self.shift(term, &value, wanted).or_else(|| {
            let (test, right) = (self.pin(term, &value)?, self.quote(wanted, &sort)?);
            self.op("ite", &[test, right, term])
        })?;
        (self.evaluate(repaired, reading).ok()? == *wanted).then_some(repaired)
    }

    /// Moves a term from its value to the wanted one by an operator of its own theory.
    fn shift(&mut self, term: TermId, value: &Value, wanted: &Value) -> Option<TermId> {
        let sort = self.terms.sort(term).clone();
        let (name, by) = match (value, wanted) {
            (Value::Bool(_), _) => return Some(self.terms.not(term)),
            (Value::Int(have), Value::Int(want)) => ("+", Value::Int(want - have)),
            (Value::Real(_), _) => (
                "+",
                Value::rational(wanted.as_rational()? - value.as_rational()?),
            ),
            (Value::BitVec(have), Value::BitVec(want)) => match self.rng.chance(0.5) {
                true => (
                    "bvxor",
                    BitVec::new(have.width, &have.bits ^ &want.bits).into(),
                ),
                false => (
                    "bvadd",
                    BitVec::wrap(have.width, want.unsigned() - have.unsigned()).into(),
                ),
            },
            (Value::String(have), Value::String(want)) => match want.strip_prefix(&have[..]) {
                Some(rest) => ("str.++", rest.to_vec().into()),
                None => {
                    let (old, new) = (self.quote(value, &sort)?, self.quote(wanted, &sort)?);
                    return self.op("str.replace", &[term, old, new]);
                }
            },
            _ => return None,
        };
        let by = self.quote(&by, &sort)?;
        self.op(name, &[term, by])
    }

    /// A formula whose truth hangs on the exact value of a new term.
    fn statement(&mut self, size: u32, reading: Reading) -> Option<TermId> {
        let term = self.any_term(size)?;
        match self.evaluate(term, reading).ok()? {
            Value::Bool(_) => Some(term),
            Value::Regex(language) => {
                // A random word is rarely a member.
                let example = language.example(&mut 2000).flatten();
                let member = example.filter(|_| self.rng.chance(0.4));
                let member =
                    member.and_then(|word| self.aimed(&Sort::String, &word.into(), 0, reading));
                member
                    .and_then(|word| self.op("str.in_re", &[word, term]))
                    .or_else(|| self.test_of(term))
            }
            value => self.pin(term, &value).or_else(|| self.test_of(term)),
        }
    }

    /// The formula that a term has a value.
    pub fn pin(&mut self, term: TermId, value: &Value) -> Option<TermId> {
        match value {
            Value::Bool(true) => Some(term),
            Value::Bool(false) => Some(self.terms.not(term)),
            _ => {
                let literal = self.quote(value, &self.terms.sort(term).clone())?;
                self.op("=", &[term, literal])
            }
        }
    }

    /// As `pin`, where it can in a form that a solver cannot just substitute, so that its theory has to reason.
    pub fn pin_by_bounds(&mut self, term: TermId, value: &Value) -> Option<TermId> {
        let order = match value {
            Value::Int(_) | Value::Real(_) => "<=",
            Value::BitVec(_) => self.rng.one_of(["bvule", "bvsle"]),
            Value::String(_) => self
                .rng
                .one_of(["str.prefixof", "str.suffixof", "str.contains"]),
            Value::Seq(_) => self.rng.one_of(["seq.prefixof", "seq.suffixof"]),
            Value::Float(float) if !float.is_nan() => "fp.leq",
            Value::Set(_) => "set.subset",
            Value::Bag(_) => "bag.subbag",
            _ => return self.pin(term, value),
        };
        let literal = self.quote(value, &self.terms.sort(term).clone())?;
        let bounds = [
            self.op(order, &[term, literal])?,
            self.op(order, &[literal, term])?,
        ];
        Some(self.terms.and(&bounds))
    }

    /// Some formula about the term.
    pub(super) fn test_of(&mut self, term: TermId) -> Option<TermId> {
        let size = self.rng.one_of([0, 0, 1]);
        match self.terms.sort(term).clone() {
            Sort::Bool => Some(term),
            Sort::RegLan => self
                .grow(&Sort::String, size)
                .and_then(|word| self.op("str.in_re", &[word, term])),
            sort => self
                .grow(&sort, size)
                .and_then(|other| self.op("=", &[term, other])),
        }
    }

    /// A term of the sort that depends on the formula.
    pub(super) fn choice(&mut self, test: TermId, sort: &Sort) -> Option<TermId> {
        let branches = self
            .arguments(&[sort.clone(), sort.clone()], 1)
            .filter(|_| *sort != Sort::RegLan)?;
        self.op("ite", &[test, branches[0], branches[1]])
    }
}
