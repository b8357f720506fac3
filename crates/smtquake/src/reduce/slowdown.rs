//! The test that keeps a slowdown: one solver answers, and another takes many times as long.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use smtquake_reduce::{Candidate, Predicate, Stop};
use smtquake_solver::{Answer, Ending, Limits};

use super::budget::{Budget, time_limit_after};
use crate::oracle::{Document, Form, Hearing};
use crate::target::Target;

const FACTOR: u32 = 10;
/// A run that is shorter than this is not slow, however quick the other is.
const NOTICEABLE: Duration = Duration::from_millis(200);
/// Each case that passes costs the slow solver's threshold, so that is no longer than this without need.
const LONG_ENOUGH: Duration = Duration::from_secs(1);

pub struct Slowdown<'a> {
    pub slow: &'a Target,
    pub quick: &'a Target,
    quick_limits: Limits,
    /// The least that the slow solver has to take.
    floor: Duration,
    budget: &'a Budget,
}

impl<'a> Slowdown<'a> {
    /// Takes the quickest solver that answers, and the slowest of all.
    pub fn observe(text: &str, targets: &'a [Target], limits: Limits, budget: &'a Budget) -> Result<Self> {
        ensure!(targets.len() >= 2, "a slowdown needs two solvers");
        let document = Document::read(text)?;
        budget.spend(targets.len());
        let ask = |target| document.question(target, Form::AsWritten).ask(target, &limits);
        let mut hearings = targets.iter().map(ask).collect::<Result<Vec<_>>>()?;
        hearings.sort_by_key(|hearing| hearing.run.wall);
        let (Some(quick), Some(slow)) = (hearings.iter().find(|it| has_answered(it)), hearings.last()) else {
            bail!("no solver answers it in time");
        };
        let (quick_time, slow_time) = (quick.run.wall, slow.run.wall);
        ensure!(
            slow_time >= NOTICEABLE.max(quick_time * FACTOR),
            "no solver is {FACTOR} times slower than another: {} took {quick_time:.2?} and {} took {slow_time:.2?}",
            quick.target.name(),
            slow.target.name(),
        );
        let quick_limits = Limits { time: time_limit_after(quick_time), ..limits };
        let floor = (slow_time / 2).clamp(NOTICEABLE, LONG_ENOUGH);
        Ok(Slowdown { slow: slow.target, quick: quick.target, quick_limits, floor, budget })
    }

    fn holds(&self, text: &str) -> Result<bool> {
        let document = Document::read(text)?;
        let ask = |target, limits: &Limits| {
            self.budget.spend(1);
            document.question(target, Form::AsWritten).ask(target, limits)
        };
        let quick = ask(self.quick, &self.quick_limits)?;
        if !has_answered(&quick) {
            return Ok(false);
        }
        let time = self.floor.max(quick.run.wall * FACTOR);
        let slow = ask(self.slow, &Limits { time, ..self.quick_limits })?;
        Ok(slow.run.ending == Ending::TimeLimit && slow.reply.rejection.is_none())
    }
}

fn has_answered(hearing: &Hearing) -> bool {
    let checks = &hearing.reply.checks;
    !checks.is_empty()
        && checks.len() == hearing.question.plan.checks
        && checks.iter().all(|check| check.trusted && check.answer != Answer::Unknown)
}

impl Predicate for Slowdown<'_> {
    type Evidence = ();

    fn screen(&self, candidate: Candidate, (): &()) -> Option<()> {
        (Document::read(candidate.text).ok()?.check_count() > 0).then_some(())
    }

    fn check(&self, text: &str, (): ()) -> Result<Option<()>, Stop> {
        self.holds(text).map(|holds| holds.then_some(())).map_err(|error| Stop::Failed(format!("{error:#}")))
    }

    fn proceed(&self) -> Result<(), Stop> {
        self.budget.proceed()
    }
}
