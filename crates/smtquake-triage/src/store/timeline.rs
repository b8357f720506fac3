//! Tests over time. A resumed run follows the runs before it, and merged runs stand side by side.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Totals;

const MOST_MARKS: usize = 100;

/// Moments in the campaign's seconds, each with the tests or the edges so far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Timeline(pub Vec<(f64, u64)>);

impl Timeline {
    pub fn end(&self) -> f64 {
        self.0.last().map_or(0.0, |mark| mark.0)
    }

    /// The last mark is always the latest, and those before it are spread evenly.
    pub fn mark(&mut self, seconds: f64, tests: u64) {
        if let [(start, _), .., _, _] | [(start, _), _] = self.0[..] {
            let last_step = self.end() - self.0[self.0.len() - 2].0;
            if last_step < ((seconds - start) / MOST_MARKS as f64).max(1.0) {
                self.0.pop();
            }
        }
        if self.0.len() >= MOST_MARKS {
            self.0 = self.0.iter().copied().step_by(2).collect();
        }
        self.0.push((seconds, tests));
    }

    fn tests_at(&self, seconds: f64) -> f64 {
        let after = self.0.partition_point(|mark| mark.0 <= seconds);
        match (
            after.checked_sub(1).map(|before| self.0[before]),
            self.0.get(after),
        ) {
            (None, _) => 0.0,
            (Some((_, tests)), None) => tests as f64,
            (Some((from, before)), Some(&(to, tests))) => {
                before as f64 + (tests as f64 - before as f64) * (seconds - from) / (to - from)
            }
        }
    }

    /// The tests of all runs together.
    pub(super) fn sum(runs: &BTreeMap<String, Timeline>) -> Timeline {
        let end = runs.values().map(Timeline::end).fold(0.0, f64::max);
        let steps = (end as usize).clamp(1, MOST_MARKS);
        let mark = |step: usize| {
            let seconds = if step == steps {
                end
            } else {
                end * step as f64 / steps as f64
            };
            (
                seconds,
                runs.values()
                    .map(|run| run.tests_at(seconds))
                    .sum::<f64>()
                    .round() as u64,
            )
        };
        Timeline((1..=steps).map(mark).collect())
    }

    /// The runs' own timelines, for a record that has only their sum. A merge left that with one mark.
    pub(super) fn of_runs(
        sum: &Timeline,
        runs: &BTreeMap<String, Totals>,
    ) -> BTreeMap<String, Timeline> {
        let from_start = |marks: &[(f64, u64)], totals: &Totals| {
            let inner = marks.iter().copied().filter(|mark| mark.0 < totals.seconds);
            Timeline(
                [(0.0, 0)]
                    .into_iter()
                    .chain(inner)
                    .chain([(totals.seconds, totals.tests)])
                    .collect(),
            )
        };
        match runs.keys().next() {
            Some(first) if sum.0.len() > 1 => [(
                first.clone(),
                from_start(&sum.0, &Totals::of(runs.values())),
            )]
            .into(),
            _ => runs
                .iter()
                .map(|(run, totals)| (run.clone(), from_start(&[], totals)))
                .collect(),
        }
    }
}

#[test]
fn runs_side_by_side_add_their_rates_and_a_later_one_lengthens_the_axis() {
    let run = |start: u64, seconds: u64, rate: u64| {
        let mut timeline = Timeline::default();
        (0..=seconds).for_each(|second| timeline.mark((start + second) as f64, second * rate));
        assert!(timeline.0.len() <= MOST_MARKS && timeline.0.len() >= seconds.min(40) as usize);
        timeline
    };
    let runs = [
        ("a", run(0, 600, 10)),
        ("b", run(0, 300, 5)),
        ("c", run(600, 400, 1)),
    ];
    let sum = Timeline::sum(
        &runs
            .into_iter()
            .map(|(name, run)| (name.to_owned(), run))
            .collect(),
    );
    assert_eq!(
        [300.0, 600.0, 1000.0].map(|time| sum.tests_at(time)),
        [4500.0, 7500.0, 7900.0]
    );
    assert_eq!(sum.end(), 1000.0);
}
