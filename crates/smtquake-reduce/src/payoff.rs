//! Learns during a run which mutators pay for their checks.

use std::collections::BTreeMap;

use crate::mutators::Mutator;

/// A mutator is not judged on fewer checks than these.
const FAIR_TRIAL: usize = 16;
/// How many times worse than the best a mutator may do before it has to wait.
const TOLERATED_RATIO: f64 = 8.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Payoff {
    pub checks: usize,
    pub successes: usize,
}

#[derive(Default)]
pub(crate) struct Payoffs(pub BTreeMap<&'static str, Payoff>);

impl Payoffs {
    pub fn record(&mut self, name: &'static str, passed: bool) {
        let payoff = self.0.entry(name).or_default();
        payoff.checks += 1;
        payoff.successes += usize::from(passed);
    }

    fn of(&self, mutator: &Mutator) -> Payoff {
        self.0.get(mutator.name).copied().unwrap_or_default()
    }

    /// The chance that its next check passes, by Laplace's rule.
    fn rate(&self, mutator: &Mutator) -> f64 {
        let Payoff { checks, successes } = self.of(mutator);
        (successes + 1) as f64 / (checks + 2) as f64
    }

    /// The mutators in their given order, except that those which pay far less than the best come last
    /// or, when `hasty`, not at all. The given order puts large steps first, which matters more than rates.
    pub fn rank(&self, mutators: &[&'static Mutator], hasty: bool) -> Vec<&'static Mutator> {
        let is_tried = |mutator: &Mutator| self.of(mutator).checks >= FAIR_TRIAL;
        let best = mutators
            .iter()
            .filter(|mutator| is_tried(mutator))
            .map(|mutator| self.rate(mutator))
            .fold(0.0, f64::max);
        let (mut poor, mut paying): (Vec<&Mutator>, Vec<&Mutator>) = mutators
            .iter()
            .partition(|mutator| is_tried(mutator) && self.rate(mutator) * TOLERATED_RATIO < best);
        if !hasty {
            poor.sort_by(|a, b| self.rate(b).total_cmp(&self.rate(a)));
            paying.append(&mut poor);
        }
        paying
    }
}
