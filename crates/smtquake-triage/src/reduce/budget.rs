//! Counts the solver calls of a reduction, and says when it has to stop.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use smtquake_reduce::Stop;
use smtquake_solver::interrupt;

pub struct Budget {
    started: Instant,
    most_time: Option<Duration>,
    most_calls: Option<usize>,
    calls: AtomicUsize,
}

impl Budget {
    pub fn new(most_time: Option<Duration>, most_calls: Option<usize>) -> Budget {
        Budget {
            started: Instant::now(),
            most_time,
            most_calls,
            calls: AtomicUsize::new(0),
        }
    }

    pub fn spend(&self, calls: usize) {
        self.calls.fetch_add(calls, Ordering::Relaxed);
    }

    pub fn calls(&self) -> usize {
        self.calls.load(Ordering::Relaxed)
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn has_calls_left(&self) -> bool {
        self.most_calls.is_none_or(|most| self.calls() < most)
    }

    pub fn proceed(&self) -> Result<(), Stop> {
        if interrupt::requested() {
            Err(Stop::Interrupted)
        } else if self.most_time.is_some_and(|most| self.elapsed() >= most)
            || !self.has_calls_left()
        {
            Err(Stop::OutOfTime)
        } else {
            Ok(())
        }
    }
}

/// The time that a candidate gets, from that of the first run. The constant covers the noise of short runs.
pub fn time_limit_after(first_run: Duration) -> Duration {
    first_run.mul_f64(1.5) + Duration::from_millis(500)
}
