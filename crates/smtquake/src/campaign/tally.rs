//! The counts of one run.

use std::collections::BTreeMap;

use rustix::time::{ClockId, clock_gettime};
use serde::Serialize;
use smtquake_solver::Ending;
use smtquake_strategy::{Case, Expect};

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
    /// Checks by the solvers' answer.
    pub answers: BTreeMap<&'static str, u64>,
    /// Tests by their strategy.
    pub strategies: BTreeMap<&'static str, u64>,
    /// The CPU time of smtquake itself.
    pub own_cpu_seconds: f64,
    /// The wall time of the tests' solver calls, and of those among them that timed out.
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
            let seconds = hearing.run.wall.as_secs_f64();
            counts.solver_seconds += seconds;
            if hearing.run.ending == Ending::TimeLimit {
                counts.timeouts += 1;
                counts.timeout_seconds += seconds;
            }
            for check in (0..hearing.reply.checks.len()).filter(|&check| hearing.reply.checks[check].trusted)
            {
                *counts.answers.entry(hearing.word(check)).or_default() += 1;
            }
        }
    }

    pub fn summary(&self) -> Summary {
        let cpu = clock_gettime(ClockId::ProcessCPUTime);
        Summary { own_cpu_seconds: cpu.tv_sec as f64 + cpu.tv_nsec as f64 / 1e9, ..self.counts.clone() }
    }
}
