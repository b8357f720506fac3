//! The counts of one run.

use std::collections::BTreeMap;

use rustix::time::{ClockId, clock_gettime};
use serde::Serialize;
use smtquake_solver::Ending;
use smtquake_strategy::{Case, Expect};

use super::bandit::Harvest;
use crate::oracle::Hearing;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    pub tests: u64,
    pub solver_calls: u64,
    /// Cases that no solver would read.
    pub rejected: u64,
    /// Cases whose last check has a known or presumed answer.
    pub expected: u64,
    pub timeouts: u64,
    pub seconds: f64,
    pub seeds_used: usize,
    pub seeds_skipped: usize,
    /// Cases that became seeds.
    pub seeds_kept: u64,
    /// Checks by the solvers' answer.
    pub answers: BTreeMap<&'static str, u64>,
    /// Tests by their strategy.
    pub strategies: BTreeMap<&'static str, u64>,
    /// The CPU time of smtquake itself.
    pub own_cpu_seconds: f64,
    /// The wall time of the solver calls outside reduction, and of those among them that timed out.
    pub solver_seconds: f64,
    pub timeout_seconds: f64,
    /// The wall time that the jobs together spent on reduction.
    pub reduce_seconds: f64,
}

#[derive(Default)]
pub struct Tally {
    /// Tests that a worker has taken, finished or not.
    pub begun: u64,
    counts: Summary,
}

impl Tally {
    pub fn add_test(&mut self, strategy: &'static str, case: &Case, hearings: &[Hearing]) {
        let counts = &mut self.counts;
        counts.tests += 1;
        *counts.strategies.entry(strategy).or_default() += 1;
        counts.expected += u64::from(!matches!(case.expect.last(), None | Some(Expect::Nothing)));
        counts.rejected += u64::from(hearings.iter().all(Hearing::is_rejected));
        for hearing in hearings {
            counts.timeouts += u64::from(hearing.run.ending == Ending::TimeLimit);
            for check in (0..hearing.reply.checks.len()).filter(|&check| hearing.reply.checks[check].trusted)
            {
                *counts.answers.entry(hearing.word(check)).or_default() += 1;
            }
        }
    }

    pub fn add_turn(&mut self, harvest: &Harvest) {
        self.counts.solver_seconds += harvest.solver_seconds;
        self.counts.timeout_seconds += harvest.timeout_seconds;
    }

    pub fn add_kept(&mut self) {
        self.counts.seeds_kept += 1;
    }

    /// The calls of solvers that have since been opened anew.
    pub fn add_calls(&mut self, calls: u64) {
        self.counts.solver_calls += calls;
    }

    pub fn summary(&self) -> Summary {
        let cpu = clock_gettime(ClockId::ProcessCPUTime);
        Summary { own_cpu_seconds: cpu.tv_sec as f64 + cpu.tv_nsec as f64 / 1e9, ..self.counts.clone() }
    }
}
