//! A campaign's counts: of each run, of all together, and over time.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

const MOST_MARKS: usize = 200;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Totals {
    pub runs: u64,
    pub tests: u64,
    pub solver_calls: u64,
    pub rejected: u64,
    pub timeouts: u64,
    pub seconds: f64,
    /// Checks by answer, and tests by strategy.
    pub answers: BTreeMap<String, u64>,
    pub strategies: BTreeMap<String, u64>,
}

impl Totals {
    pub(super) fn of<'t>(runs: impl IntoIterator<Item = &'t Totals>) -> Totals {
        let mut sum = Totals::default();
        for run in runs {
            let counts =
                [&mut sum.runs, &mut sum.tests, &mut sum.solver_calls, &mut sum.rejected, &mut sum.timeouts];
            for (count, more) in
                counts.into_iter().zip([run.runs, run.tests, run.solver_calls, run.rejected, run.timeouts])
            {
                *count = count.saturating_add(more);
            }
            sum.seconds += run.seconds;
            add_counts(&mut sum.answers, &run.answers);
            add_counts(&mut sum.strategies, &run.strategies);
        }
        sum
    }
}

pub(super) fn add_counts(sums: &mut BTreeMap<String, u64>, more: &BTreeMap<String, u64>) {
    for (name, count) in more {
        let sum = sums.entry(name.clone()).or_default();
        *sum = sum.saturating_add(*count);
    }
}

/// The seconds and the tests so far, at moments that are spread evenly over all runs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Timeline(pub Vec<(f64, u64)>);

impl Timeline {
    pub(super) fn mark(&mut self, totals: &Totals) {
        let last = self.0.last().map_or(0.0, |mark| mark.0);
        if totals.seconds - last >= (totals.seconds / MOST_MARKS as f64).max(1.0) {
            self.0.push((totals.seconds, totals.tests));
        }
        if self.0.len() > MOST_MARKS {
            self.0 = self.0.iter().copied().step_by(2).collect();
        }
    }
}
