//! Learns during a run how often the edits of each mutator pass.

use std::collections::BTreeMap;

use crate::mutators::Mutator;

/// A mutator is not judged on fewer checks than these.
const MIN_CHECKS: usize = 16;
/// How many times worse than the best a mutator may do before it has to wait.
const TOLERATED_RATIO: f64 = 8.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PassCounts {
    pub checks: usize,
    pub successes: usize,
}

#[derive(Default)]
pub(crate) struct Statistics(pub BTreeMap<&'static str, PassCounts>);

impl Statistics {
    pub fn record(&mut self, name: &'static str, passed: bool) {
        let counts = self.0.entry(name).or_default();
        counts.checks += 1;
        counts.successes += usize::from(passed);
    }

    fn of(&self, mutator: &Mutator) -> PassCounts {
        self.0.get(mutator.name).copied().unwrap_or_default()
    }

    /// The chance that its next check passes, by Laplace's rule.
    fn rate(&self, mutator: &Mutator) -> f64 {
        let PassCounts { checks, successes } = self.of(mutator);
        (successes + 1) as f64 / (checks + 2) as f64
    }

    /// The mutators in their given order, except that those which pass far less often than the best come last
    /// or, when `quick`, not at all. The given order puts large steps first, which matters more than rates.
    pub fn rank(&self, mutators: &[&'static Mutator], quick: bool) -> Vec<&'static Mutator> {
        let is_tried = |mutator: &Mutator| self.of(mutator).checks >= MIN_CHECKS;
        let best = mutators
            .iter()
            .filter(|mutator| is_tried(mutator))
            .map(|mutator| self.rate(mutator))
            .fold(0.0, f64::max);
        let (mut poor, mut good): (Vec<&Mutator>, Vec<&Mutator>) = mutators
            .iter()
            .partition(|mutator| is_tried(mutator) && self.rate(mutator) * TOLERATED_RATIO < best);
        if !quick {
            poor.sort_by(|a, b| self.rate(b).total_cmp(&self.rate(a)));
            good.append(&mut poor);
        }
        good
    }
}
