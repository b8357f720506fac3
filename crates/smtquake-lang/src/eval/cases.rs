//! Decides formulas whose unknown parts cannot change the result: by arithmetic, or by listing their few values.

use dashu_base::BitTest;
use dashu_int::UBig;
use rustc_hash::FxHashSet;

use super::domain::tuples;
use super::{Evaluator, Solution, Unknown};
use crate::sort::Sort;
use crate::term::TermId;
use crate::value::{BitVec, Value};

const MAX_CASES: u64 = 4096;
/// For one formula that a model leaves open. Most such formulas do depend on what is open.
const SETTLING_STEPS: u64 = 100_000;

impl Evaluator<'_> {
    /// As `truth`, and also where all values of what the model leaves open give the same.
    pub fn settled_truth(&mut self, formula: TermId) -> Result<bool, Unknown> {
        self.truth(formula).or_else(|reason| match reason {
            Unknown::Unspecified(_) | Unknown::Unassigned(_) => {
                let kept = self.budget.saturating_sub(SETTLING_STEPS);
                self.budget -= kept;
                let truth = [false, true]
                    .into_iter()
                    .find(|&truth| self.is_impossible(&[(formula, !truth)]));
                self.budget += kept;
                truth.ok_or(reason)
            }
            _ => Err(reason),
        })
    }

    /// Whether no reading of what the model leaves open gives each formula its truth.
    pub fn is_impossible(&mut self, goals: &[(TermId, bool)]) -> bool {
        if self.fails(goals) {
            return true;
        }
        let (unknowns, values): (Vec<_>, Vec<_>) = self.few_valued(goals).into_iter().unzip();
        // Arithmetic has tried Booleans.
        unknowns
            .iter()
            .any(|&term| *self.terms.sort(term) != Sort::Bool)
            && tuples(&values).into_iter().all(|case| {
                let mut assuming = Evaluator::new(self.terms, self.model)
                    .with_budget(self.budget)
                    .with_tolerance(self.tolerance);
                assuming
                    .closed
                    .extend(unknowns.iter().copied().zip(case.into_iter().map(Ok)));
                let fails = assuming.fails(goals);
                self.budget = assuming.budget;
                fails
            })
    }

    fn fails(&mut self, goals: &[(TermId, bool)]) -> bool {
        goals
            .iter()
            .any(|&(formula, truth)| self.truth(formula) == Ok(!truth))
            || matches!(self.solve(&[], goals), Ok(Solution::None))
    }

    /// The lowest terms with no value that can have only a few, each with those.
    fn few_valued(&mut self, goals: &[(TermId, bool)]) -> Vec<(TermId, Vec<Value>)> {
        let terms = self.terms;
        let mut below = terms.reachable(&Vec::from_iter(goals.iter().map(|goal| goal.0)));
        below.sort_unstable();
        let (mut chosen, mut decided, mut room) = (Vec::new(), FxHashSet::default(), MAX_CASES);
        for term in below
            .into_iter()
            .filter(|&term| terms.node(term).is_closed())
        {
            if self.spend(1).is_err()
                || !matches!(
                    self.value(term),
                    Err(Unknown::Unspecified(_) | Unknown::Unassigned(_))
                )
            {
                continue;
            }
            let node = terms.node(term);
            let definition = match node.head {
                crate::term::Head::Call(symbol) => Some(self.definition(symbol).map(|it| it.body)),
                _ => None,
            };
            let parts = node.args.iter().copied().chain(definition.flatten());
            let unknown_parts = Vec::from_iter(parts.filter(|&part| self.value(part).is_err()));
            let is_uninterpreted = definition == Some(None);
            if !is_uninterpreted
                && !unknown_parts.is_empty()
                && unknown_parts.iter().all(|it| decided.contains(it))
            {
                decided.insert(term);
            } else if (node.sort != Sort::Bool || is_uninterpreted)
                && let Some(values) = self.possible_values(term, room)
            {
                room /= values.len() as u64;
                decided.insert(term);
                chosen.push((term, values));
            }
        }
        chosen
    }

    fn possible_values(&mut self, term: TermId, most: u64) -> Option<Vec<Value>> {
        let node = self.terms.node(term);
        let known = Vec::from_iter(node.args.iter().filter_map(|&arg| self.value(arg).ok()));
        match (node.op_name(), &known[..]) {
            ("fp.min" | "fp.max", [_, _]) if most >= 2 => Some(known),
            ("bvand", [Value::BitVec(mask), ..]) => {
                let mut values = vec![UBig::ZERO];
                for bit in (0..mask.bits.bit_len()).filter(|&bit| mask.bits.bit(bit)) {
                    (2 * values.len() as u64 <= most).then_some(())?;
                    values.extend(
                        values
                            .clone()
                            .into_iter()
                            .map(|value| value | UBig::ONE << bit),
                    );
                }
                Some(
                    values
                        .into_iter()
                        .map(|bits| BitVec::new(mask.width, bits).into())
                        .collect(),
                )
            }
            _ => Some(
                self.enumerate(std::slice::from_ref(&node.sort), most)?
                    .concat(),
            ),
        }
    }
}
