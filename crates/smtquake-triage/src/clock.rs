//! How long a run has lasted, and whether it has to stop.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use smtquake_solver::{Limits, interrupt};

pub struct Clock {
    started: Instant,
    /// `None` for a run with no end.
    pub length: Option<Duration>,
    is_halted: AtomicBool,
}

impl Clock {
    pub fn start(length: Option<Duration>) -> Clock {
        Clock {
            started: Instant::now(),
            length,
            is_halted: AtomicBool::new(false),
        }
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn end(&self) -> Option<Instant> {
        self.length.map(|length| self.started + length)
    }

    pub fn time_left(&self) -> Option<Duration> {
        self.length
            .map(|length| length.saturating_sub(self.elapsed()))
    }

    /// A run halts at an error, and while a solver is replaced.
    pub fn set_halted(&self, is_halted: bool) {
        self.is_halted.store(is_halted, Ordering::Relaxed);
    }

    pub fn must_stop(&self) -> bool {
        interrupt::requested()
            || self.is_halted.load(Ordering::Relaxed)
            || self.time_left() == Some(Duration::ZERO)
    }

    /// These limits, with no more time than is left.
    pub fn within(&self, limits: Limits) -> Limits {
        limits.with_time(limits.time.min(self.time_left().unwrap_or(Duration::MAX)))
    }
}
