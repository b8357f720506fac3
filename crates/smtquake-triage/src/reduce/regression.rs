//! Shrinks a file while one solver stays slower on it than another, or goes on losing that one's answer.

use std::time::Duration;

use anyhow::{Result, anyhow};
use smtquake_oracle::{Document, Execution, Finding, Kind, Slowdown, Target, Timed, Variant};
use smtquake_reduce::{
    Candidate, Observer, Predicate, Progress, Reduction, Settings, Stop, reduce,
};
use smtquake_solver::{Limits, ResourceCount, interrupt};

use super::budget::{Budget, time_limit_after};
use super::predicate::is_beyond_logic;
use super::values::value_of;

/// A candidate has to be this much slower than is asked, or the result would end at the very edge.
const MARGIN: f64 = 1.4;
/// A smaller count says more of a solver's set-up than of its search.
const LEAST_COUNT: u64 = 100_000;

#[derive(Clone)]
pub struct Regression<'a> {
    baseline: &'a Target,
    pub suspect: &'a Target,
    /// How the suspect fails to answer. `None` for a slowdown, which a time-out is too.
    loss: Option<String>,
    slowdown: Slowdown,
    /// For the baseline, and for the suspect where it loses an answer.
    limits: [Limits; 2],
    /// What candidates may be only if the input is: ill-formed, beyond their logic, and refused in part by the baseline.
    allowed: [bool; 3],
    /// If set, the suspect is taken to be slow once it has passed this count.
    count: Option<ResourceCount>,
    budget: &'a Budget,
}

fn flaws(document: &Document, baseline: Option<&Timed>) -> [bool; 3] {
    [
        document.source().is_none(),
        is_beyond_logic(document),
        baseline.is_some_and(|it| it.rejection.is_some()),
    ]
}

impl<'a> Regression<'a> {
    /// The first among these solvers, of the kind `Slow` or `Incomplete`. An earlier solver is the baseline if it can be.
    pub fn find(
        document: &Document,
        kind: Kind,
        targets: &'a [Target],
        (limits, slowdown): (Limits, Slowdown),
        budget: &'a Budget,
    ) -> Result<Option<Regression<'a>>> {
        budget.spend(targets.len());
        let runs = targets
            .iter()
            .map(|it| Ok((it, document.time(it, &limits)?.0)))
            .collect::<Result<Vec<_>>>()?;
        for ((baseline, old), (suspect, new)) in runs
            .iter()
            .flat_map(|old| runs.iter().map(move |new| (old, new)))
        {
            let loss = new.losses(old).map(|it| it.1).find(|way| way != "crash");
            let is_slow = old.decided().next().is_some()
                && (slowdown.is_between(old, new) || (new.has_timed_out() && !old.has_timed_out()));
            let loss = match loss.filter(|way| kind == Kind::Incomplete && way != "timeout") {
                None if !is_slow || (kind == Kind::Incomplete && !new.has_timed_out()) => continue,
                loss => loss,
            };
            let after = |timed: &Timed| {
                limits.with_time(time_limit_after(Duration::from_secs_f64(timed.seconds)))
            };
            let (limits, allowed) = ([after(old), after(new)], flaws(document, Some(old)));
            let regression = Regression {
                baseline,
                suspect,
                loss,
                slowdown,
                limits,
                allowed,
                count: None,
                budget,
            };
            if regression.show(document.text(), 1.0)?.is_some() {
                return Ok(Some(regression));
            }
        }
        Ok(None)
    }

    /// By processor time, and with the suspect's run. It has to be `margin` times slower than is asked.
    pub fn show(&self, text: &str, margin: f64) -> Result<Option<(Finding, Execution)>> {
        let Ok(document) = Document::read(text) else {
            return Ok(None);
        };
        let Some((old, _)) = self.run_baseline(&document, "")? else {
            return Ok(None);
        };
        let (kind, limits) = match self.loss {
            Some(_) => (Kind::Incomplete, self.limits[1]),
            None => (
                Kind::Slow,
                self.limits[1].with_time(self.slowdown.beyond(&old).mul_f64(margin)),
            ),
        };
        self.budget.spend(1);
        let (new, execution) = document.time(self.suspect, &limits)?;
        let is_kept = self.loss.as_ref().map_or(new.has_timed_out(), |loss| {
            new.losses(&old).any(|it| it.1 == *loss)
        });
        let finding = is_kept.then(|| {
            new.regression(
                (&execution, self.suspect),
                kind,
                (self.baseline.name(), &old),
                self.slowdown,
            )
        });
        Ok(finding.flatten().map(|it| (it, execution)))
    }

    /// `None` unless it decides a check in time.
    fn run_baseline(&self, document: &Document, after: &str) -> Result<Option<(Timed, Execution)>> {
        self.budget.spend(1);
        let mut invocation =
            document.invocation(self.baseline, Variant::Verbatim { models: false });
        let end = invocation
            .text
            .rfind("(exit)")
            .unwrap_or(invocation.text.len());
        invocation.text.insert_str(end, after);
        let (old, execution) = invocation.execute_timed(self.baseline, &self.limits[0])?;
        let is_fine = old.decided().next().is_some()
            && !old.has_timed_out()
            && old.crash.is_none()
            && (self.allowed[2] || old.rejection.is_none());
        Ok(is_fine.then_some((old, execution)))
    }

    fn exceeds_count(
        &self,
        text: &str,
        ResourceCount { statistic, limit }: ResourceCount,
    ) -> Result<bool> {
        let Ok(document) = Document::read(text) else {
            return Ok(false);
        };
        let Some((old, execution)) =
            self.run_baseline(&document, "\n(get-info :all-statistics)\n")?
        else {
            return Ok(false);
        };
        let output = String::from_utf8_lossy(&execution.run.stdout);
        let number = output.rsplit_once(statistic).and_then(|it| {
            it.1.split(|it: char| !it.is_ascii_digit())
                .find(|it| !it.is_empty())
        });
        let used = number.and_then(|it| it.parse::<u64>().ok()).unwrap_or(0);
        let most = ((used as f64 * self.slowdown.factor * MARGIN) as u64)
            .clamp(LEAST_COUNT, u32::MAX.into());
        let mut invocation = document.invocation(self.suspect, Variant::Verbatim { models: false });
        invocation
            .text
            .insert_str(0, &format!("(set-option :{limit} {most})"));
        self.budget.spend(1);
        let limits = self.limits[1].with_time(self.slowdown.beyond(&old).mul_f64(MARGIN));
        let (new, _) = invocation.execute_timed(self.suspect, &limits)?;
        Ok(new
            .losses(&old)
            .any(|(_, way)| way == "unknown" || way == "timeout" || way.contains("resource")))
    }

    /// `observer` is told only of files that were slow by the clock.
    pub fn run(
        &self,
        text: &str,
        settings: &Settings,
        observer: &mut dyn Observer<()>,
    ) -> Result<Reduction<()>> {
        let mut start = text.to_owned();
        let family = self.suspect.solver().family;
        let count = family
            .resource_count()
            .filter(|_| self.loss.is_none() && self.baseline.solver().family == family);
        if let Some(count) = count
            && self.exceeds_count(text, count)?
        {
            let mut timing = TimingEachHalf {
                regression: self,
                observer,
                slow: &mut start,
            };
            let counted = reduce(
                text,
                (),
                &Regression {
                    count: Some(count),
                    ..self.clone()
                },
                settings,
                &mut timing,
            )
            .map_err(|error| anyhow!(error))?;
            if counted.stopped.is_none() {
                // Whether it is slow or not, the rest goes by the clock.
                let _ = timing.take(&counted.text);
            }
        }
        reduce(&start, (), self, settings, observer).map_err(|error| anyhow!(error))
    }
}

/// The count gives up early and has no noise, but only stands for the time as long as the clock bears it out.
struct TimingEachHalf<'t, 'a> {
    regression: &'t Regression<'a>,
    observer: &'t mut dyn Observer<()>,
    slow: &'t mut String,
}

impl TimingEachHalf<'_, '_> {
    fn take(&mut self, text: &str) -> Result<(), Stop> {
        self.regression.check(text, ())?.ok_or(Stop::OutOfTime)?;
        text.clone_into(self.slow);
        self.observer.improved(text, &())
    }
}

impl Observer<()> for TimingEachHalf<'_, '_> {
    fn improved(&mut self, text: &str, (): &()) -> Result<(), Stop> {
        if 2 * text.len() <= self.slow.len() {
            self.take(text)
        } else {
            Ok(())
        }
    }

    fn checked(&mut self, progress: Progress) {
        self.observer.checked(progress);
    }
}

impl Predicate for Regression<'_> {
    type Evidence = ();

    fn screen(&self, candidate: Candidate, (): &()) -> Option<()> {
        let document = Document::read(candidate.text)
            .ok()
            .filter(|it| it.check_count() > 0)?;
        flaws(&document, None)
            .into_iter()
            .zip(self.allowed)
            .all(|(has, may)| may || !has)
            .then_some(())
    }

    fn check(&self, text: &str, (): ()) -> Result<Option<()>, Stop> {
        let passes = match self.count {
            Some(count) => self.exceeds_count(text, count),
            None => self.show(text, MARGIN).map(|it| it.is_some()),
        };
        let stop = |error| {
            if interrupt::requested() {
                Stop::Interrupted
            } else {
                Stop::Failed(format!("{error:#}"))
            }
        };
        Ok(passes.map_err(stop)?.then_some(()))
    }

    fn value(&self, script: &str, term: &str, (): &()) -> Option<String> {
        value_of(script, term, None)
    }

    fn proceed(&self) -> Result<(), Stop> {
        self.budget.proceed()
    }
}
