//! Learns which terms and operators make a solver time out. One time-out costs as much as a hundred answers.

use rustc_hash::{FxHashMap, FxHashSet};

use super::space::Derivation;

/// A production is taken to have had this many answers before its first.
const PRIOR: f64 = 8.0;
/// At this rate of time-outs, half the formulas with a production are left out. Some always go through.
const HALVING_RATE: f64 = 0.02;
const LEAST_ACCEPTANCE: f64 = 0.02;
const MOST_SLOW_TERMS: usize = 10_000;

#[derive(Default)]
pub struct Timeouts {
    /// By production: its formulas, and its share of the blame for those that timed out.
    counts: FxHashMap<u16, (f64, f64)>,
    slow_terms: FxHashSet<Derivation>,
}

impl Timeouts {
    pub fn add(&mut self, terms: &[Derivation], has_timed_out: bool) {
        let productions = FxHashSet::from_iter(terms.iter().flatten().copied());
        // The blame goes mostly to those that already have it, so that common leaves get little.
        let suspicion = |production: &u16| {
            self.rate(*production)
                + 1.0 / (PRIOR + self.counts.get(production).map_or(0.0, |it| it.0))
        };
        let all: f64 = productions.iter().map(suspicion).sum();
        for (production, blame) in
            Vec::from_iter(productions.iter().map(|it| (*it, suspicion(it) / all)))
        {
            let counts = self.counts.entry(production).or_default();
            *counts = (counts.0 + 1.0, counts.1 + blame * f64::from(has_timed_out));
        }
        if has_timed_out && self.slow_terms.len() < MOST_SLOW_TERMS {
            self.slow_terms
                .extend(terms.iter().filter(|it| it.len() > 2).cloned());
        }
    }

    fn rate(&self, production: u16) -> f64 {
        self.counts
            .get(&production)
            .map_or(0.0, |(formulas, blame)| blame / (formulas + PRIOR))
    }

    /// The chance with which a formula of these terms is tested.
    pub fn acceptance(&self, terms: &[Derivation]) -> f64 {
        if terms.iter().any(|it| self.slow_terms.contains(it)) {
            return LEAST_ACCEPTANCE;
        }
        let worst = terms
            .iter()
            .flatten()
            .map(|&it| self.rate(it))
            .fold(0.0, f64::max);
        (1.0 / (1.0 + (worst / HALVING_RATE).powi(2))).max(LEAST_ACCEPTANCE)
    }
}

#[test]
fn the_operator_that_times_out_is_avoided_and_its_neighbours_are_not() {
    let mut timeouts = Timeouts::default();
    for round in 0..400 {
        let operator = 10 + round % 8;
        timeouts.add(&[vec![operator, round % 3]], operator == 10);
    }
    assert!(
        timeouts.acceptance(&[vec![10, 1]]) < 0.05 && timeouts.acceptance(&[vec![11, 1]]) > 0.7
    );
}
