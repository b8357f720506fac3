//! A campaign's counts: of each run, and of all together.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Tested;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Totals {
    pub runs: u64,
    pub tests: u64,
    pub solver_calls: u64,
    pub rejected: u64,
    pub timeouts: u64,
    /// Findings that did not repeat, and queued ones for which there was no room.
    #[serde(skip_serializing_if = "is_zero")]
    pub unconfirmed: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub dropped: u64,
    /// Why finding no bug says nothing. A sum has it if all its runs do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub untested: Option<String>,
    pub seconds: f64,
    /// Checks by answer, and tests by strategy.
    pub answers: BTreeMap<String, u64>,
    pub strategies: BTreeMap<String, u64>,
    #[serde(skip_serializing_if = "Tested::is_empty")]
    pub tested: Tested,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Totals {
    pub(super) fn of<'t>(runs: impl IntoIterator<Item = &'t Totals>) -> Totals {
        let mut sum = Totals::default();
        for (position, run) in runs.into_iter().enumerate() {
            let reason = run.untested.clone();
            sum.untested = reason.filter(|_| position == 0 || sum.untested.is_some());
            for (count, more) in [
                (&mut sum.runs, run.runs),
                (&mut sum.tests, run.tests),
                (&mut sum.solver_calls, run.solver_calls),
                (&mut sum.rejected, run.rejected),
                (&mut sum.timeouts, run.timeouts),
                (&mut sum.unconfirmed, run.unconfirmed),
                (&mut sum.dropped, run.dropped),
            ] {
                *count = count.saturating_add(more);
            }
            sum.seconds += run.seconds;
            add_counts(&mut sum.answers, &run.answers);
            add_counts(&mut sum.strategies, &run.strategies);
            sum.tested.add(&run.tested);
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
