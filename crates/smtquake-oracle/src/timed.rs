//! A user's file as one build answers it, and how that can be worse than what another build does.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use smtquake_solver::secrets::Secrets;
use smtquake_solver::{Answer, Ending, Limits, interrupt, rejection_reason};

use crate::{Document, Execution, Finding, Invocation, Kind, Target, Variant, rate};

/// The limit is in processor time. A solver that waits, or has a child do its work, gets this many times as long.
const WALL_FACTOR: u32 = 4;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Timed {
    /// For each check, or for a file that has none: its answer, or `timeout`, `memout`, `crash`, `rejected` or `none`.
    pub answers: Vec<String>,
    /// Processor time. It is the limit, if that was reached.
    pub seconds: f64,
    /// What it refused first, and the first check after that. Some solvers go on to answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rejection: Option<(String, usize)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub crash: Option<String>,
}

/// A run is slower than another if it takes this many times as long, and this much longer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Slowdown {
    pub factor: f64,
    pub least: Duration,
}

impl Slowdown {
    pub const USUAL: Slowdown = Slowdown {
        factor: 3.0,
        least: Duration::from_millis(250),
    };

    /// The time from which a run is slower than this one.
    pub fn beyond(self, quicker: &Timed) -> Duration {
        let seconds =
            (quicker.seconds * self.factor).max(quicker.seconds + self.least.as_secs_f64());
        Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)
    }

    pub fn is_between(self, quicker: &Timed, slower: &Timed) -> bool {
        slower.seconds >= self.beyond(quicker).as_secs_f64()
    }
}

impl Invocation {
    /// In a fresh process, with the limit on time in processor time.
    pub fn execute_timed(self, target: &Target, limits: &Limits) -> Result<(Timed, Execution)> {
        // The run is stopped a sixteenth early at most.
        let cpu = limits.time.saturating_add(limits.time / 15);
        let run = target.run_within(
            &self.arguments,
            &self.text,
            &limits.with_time(limits.time.saturating_mul(WALL_FACTOR)),
            cpu,
        )?;
        ensure!(!interrupt::requested(), "interrupted");
        let execution = self.answered(target, run);
        Ok((Timed::of(&execution, limits.time), execution))
    }
}

impl Document<'_> {
    pub fn time(&self, target: &Target, limits: &Limits) -> Result<(Timed, Execution)> {
        self.invocation(target, Variant::Verbatim { models: false })
            .execute_timed(target, limits)
    }
}

impl Timed {
    fn of(execution: &Execution, limit: Duration) -> Timed {
        let Execution { reply, run, .. } = execution;
        let answer = |check: usize| match (reply.checks.get(check).map(|it| it.answer), run.ending)
        {
            (Some(Answer::Sat), _) => "sat",
            (Some(Answer::Unsat), _) => "unsat",
            (Some(Answer::DeltaSat), _) => "delta-sat",
            (Some(Answer::Unknown), _) => "unknown",
            (None, Ending::TimeLimit) if reply.crash.is_none() => "timeout",
            (None, _) => execution.word(check),
        };
        let (secrets, trusted) = (
            Secrets::of(&execution.solver.command),
            reply.checks.iter().take_while(|it| it.trusted).count(),
        );
        Timed {
            answers: (0..execution.invocation.plan.checks.max(1))
                .map(|check| answer(check).into())
                .collect(),
            seconds: if run.ending == Ending::TimeLimit {
                limit
            } else {
                run.cpu
            }
            .as_secs_f64(),
            rejection: reply
                .rejection
                .as_ref()
                .map(|it| (secrets.hide(it), trusted)),
            crash: reply.crash.as_ref().map(|it| secrets.hide(&it.summary)),
        }
    }

    pub fn decides(&self, check: usize) -> bool {
        self.answers
            .get(check)
            .is_some_and(|it| ["sat", "unsat", "delta-sat"].contains(&it.as_str()))
    }

    pub fn decided(&self) -> impl Iterator<Item = usize> {
        (0..self.answers.len()).filter(|&it| self.decides(it))
    }

    pub fn has_timed_out(&self) -> bool {
        self.answers.last().is_some_and(|it| it == "timeout")
    }

    /// What it has refused before this check.
    pub fn refusal(&self, check: usize) -> Option<&str> {
        self.rejection
            .as_ref()
            .filter(|it| it.1 <= check)
            .map(|it| it.0.as_str())
    }

    /// The checks that the baseline decides and this run does not, each with the way in which it fails. That is the
    /// same for scripts that it fails alike.
    pub fn losses<'l>(&'l self, baseline: &'l Timed) -> impl Iterator<Item = (usize, String)> + 'l {
        baseline.decided().filter_map(|check| {
            match self
                .refusal(check)
                .filter(|_| baseline.refusal(check).is_none())
            {
                Some(refusal) => Some((check, format!("rejected: {}", rejection_reason(refusal)))),
                None => (!self.decides(check)).then(|| (check, self.answers[check].clone())),
            }
        })
    }

    /// The finding of the kind `Incomplete` or `Slow` that this run is beside the named baseline's, if it is one.
    pub fn regression(
        &self,
        (execution, target): (&Execution, &Target),
        kind: Kind,
        (name, baseline): (&str, &Timed),
        slowdown: Slowdown,
    ) -> Option<Finding> {
        let (check, evidence) = if kind == Kind::Slow {
            let bound = if self.has_timed_out() { "over " } else { "" };
            let check = baseline
                .decided()
                .last()
                .filter(|_| slowdown.is_between(baseline, self))?;
            (
                check,
                format!(
                    "It took {bound}{:.2} s, and {name} took {:.3} s.",
                    self.seconds, baseline.seconds
                ),
            )
        } else {
            let (check, way) = self.losses(baseline).find(|it| it.1 != "crash")?;
            (
                check,
                format!(
                    "It gave no answer ({way}), and {name} answered {}.",
                    baseline.answers[check]
                ),
            )
        };
        let mut finding = Finding {
            proved: false,
            ..Finding::new(std::slice::from_ref(execution), 0, check, kind, evidence)
        };
        rate(&mut finding, execution, target);
        Some(finding)
    }
}
