//! Reduces new bugs within a share of the campaign's time, and regroups them by what is left.

use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use parking_lot::{MappedMutexGuard, MutexGuard};
use smtquake_oracle::{Document, Kind, Target};
use smtquake_reduce::Stop;
use smtquake_solver::interrupt;
use tracing::{debug, info};

use crate::BugId;
use crate::Triage;
use crate::reduce::{Budget, Reduced, Trigger, needs_references, reduce_finding};
use crate::store::{Added, Evidence, Listed, Placing};
use crate::tuning;

/// Where the time for reduction has gone.
#[derive(Clone, Default)]
pub struct ReductionTime {
    /// With the whole time of the reductions under way.
    promised: Duration,
    pub spent: Duration,
    pub spent_on_queue: Duration,
    /// The bugs that this run has taken up.
    pub(crate) taken: HashSet<BugId>,
    /// The time that each bug has had whose slice ran out. It goes on when there is time to spare.
    paused: HashMap<BugId, Duration>,
    /// The new bugs that the job which found them is about to take up.
    pub(crate) reserved: HashSet<BugId>,
}

pub enum Outcome {
    /// With its place among the bugs, unless the reduction was cut off.
    Reduced(Box<Evidence>, Option<Box<Placing>>),
    Failed,
    NotNow,
}

impl Triage<'_> {
    pub(super) fn reduction_time(&self) -> MappedMutexGuard<'_, ReductionTime> {
        MutexGuard::map(self.state.lock(), |state| &mut state.reduction_time)
    }

    /// Reduces a bug that has just been stored, if there is time, and prints it unless it proves to be known.
    pub(super) fn announce_bug(&self, id: BugId) -> Result<Option<Added>> {
        let bug = self.store.lock().listed(id);
        // Another job may have found it waiting already.
        let Some(bug) = bug.filter(|bug| !bug.reduced) else {
            return Ok(None);
        };
        let added = if bug.finding.flaky.is_none() {
            self.shrink(&bug, self.slice(bug.id))?
        } else {
            None
        };
        self.store.lock().save()?;
        if added != Some(Added::Repeat) {
            self.announce(id)?;
        }
        Ok(added)
    }

    /// Reduces the bugs that had to wait, those of earlier runs included. With `is_last`, no test is left that the
    /// time could go to.
    pub(super) fn shrink_backlog(&self, is_last: bool) -> Result<()> {
        if !self.has_time_to_reduce() {
            return Ok(());
        }
        let mut waiting = self.store.lock().unreduced();
        let reserved = self.reduction_time().reserved.clone();
        waiting.retain(|bug| !reserved.contains(&bug.id));
        waiting.sort_by_key(|bug| (!bug.finding.proved, bug.finding.rating.tier, bug.bytes));
        for bug in waiting {
            let is_paused = self.reduction_time().paused.contains_key(&bug.id);
            let most = match () {
                _ if is_last => Duration::MAX,
                _ if is_paused && !self.has_time_to_spare() => continue,
                _ => self.slice(bug.id),
            };
            let Some(added) = self.shrink(&bug, most)? else {
                continue;
            };
            if self.reduction_time().paused.contains_key(&bug.id) {
                continue;
            }
            let now = self
                .store
                .lock()
                .listed(bug.id)
                .map(|bug| bug.id)
                .filter(|now| *now != bug.id);
            now.into_iter()
                .for_each(|now| info!("bug {} is now bug {now}", bug.id));
            if added == Added::NewBug {
                self.announce(bug.id)?;
            }
        }
        Ok(())
    }

    pub(super) fn has_time_to_reduce(&self) -> bool {
        self.time_on_offer(&self.reduction_time()).is_some()
    }

    /// The time that reduction may have taken by now.
    pub(super) fn time_earned(&self) -> Duration {
        let share = self.settings.reduce_share * self.settings.jobs as f64;
        self.clock.elapsed().mul_f64(share)
    }

    fn has_time_to_spare(&self) -> bool {
        self.reduction_time().promised < self.time_earned().mul_f64(tuning::PAUSED_SHARE)
    }

    /// What a bug gets at one go, so that a large trigger leaves time for those that are found after it. Each slice is as
    /// long as all before it.
    fn slice(&self, id: BugId) -> Duration {
        let length = self.clock.length.unwrap_or(self.clock.elapsed());
        let first = length.mul_f64(self.settings.reduce_share * tuning::FIRST_SLICE_SHARE);
        let so_far = self.reduction_time().paused.get(&id).copied();
        let slice = first
            .max(tuning::LEAST_SLICE)
            .max(so_far.unwrap_or_default());
        if self.has_overtime() || 2 * slice >= tuning::LONGEST_REDUCTION {
            Duration::MAX
        } else {
            slice
        }
    }

    pub(super) fn has_overtime(&self) -> bool {
        let end = self.clock.length.map(|time| time + tuning::OVERTIME);
        self.settings.reduces_all
            && self.settings.reduce_share > 0.0
            && end.is_none_or(|end| self.clock.elapsed() < end)
    }

    fn time_on_offer(&self, reduction_time: &ReductionTime) -> Option<Duration> {
        if self.has_overtime() {
            return (!interrupt::requested()).then_some(tuning::FULL_REDUCTION);
        }
        let length = self
            .clock
            .length
            .unwrap_or(self.clock.elapsed() + tuning::HEAD_START);
        let of_one_job = length.mul_f64(self.settings.reduce_share);
        let left = of_one_job
            .mul_f64(self.settings.jobs as f64)
            .saturating_sub(reduction_time.promised);
        let affordable = left.min(of_one_job).min(tuning::LONGEST_REDUCTION);
        let time = affordable.min(self.clock.time_left().unwrap_or(Duration::MAX));
        // Without an end, more time will come, and it is better to wait for it.
        let least = if self.clock.length.is_some() {
            tuning::SHORTEST_REDUCTION
        } else {
            tuning::FULL_REDUCTION
        };
        (time >= least && !self.clock.must_stop()).then_some(time)
    }

    /// `None` if the bug stays as it was.
    fn shrink(&self, bug: &Listed, most: Duration) -> Result<Option<Added>> {
        let Some(suspect) = self.suspect(&bug.trigger) else {
            return Ok(None);
        };
        let outcome = self.reduce_in_time(bug.id, || bug.evidence(), suspect, most)?;
        let Outcome::Reduced(evidence, placing) = outcome else {
            return Ok(None);
        };
        let is_paused = placing.is_none() && most < Duration::MAX;
        let added = (self.store.lock()).add_reduced(bug, &evidence, placing.map(|it| *it))?;
        let mut reduction_time = self.reduction_time();
        if is_paused {
            *reduction_time.paused.entry(bug.id).or_default() += most;
            reduction_time.taken.remove(&bug.id);
        } else {
            reduction_time.paused.remove(&bug.id);
        }
        Ok(Some(added))
    }

    /// What is cut off by `most` is not final.
    pub(super) fn reduce_in_time(
        &self,
        id: BugId,
        read: impl FnOnce() -> Result<Evidence>,
        suspect: &Target,
        most: Duration,
    ) -> Result<Outcome> {
        let mut reduction_time = self.reduction_time();
        let on_offer = self.time_on_offer(&reduction_time);
        let Some(time) = on_offer.filter(|_| reduction_time.taken.insert(id)) else {
            return Ok(Outcome::NotNow);
        };
        let is_full = (tuning::FULL_REDUCTION..=most).contains(&time);
        let time = time.min(most);
        reduction_time.promised += time;
        drop(reduction_time);

        let budget = Budget::new(Some(time), None);
        // A fault of ours on one trigger must not cost the campaign.
        let reduce = || {
            let stored = read()?;
            let reduced = self.reduce(&stored, suspect, &budget)?;
            anyhow::Ok((reduced, stored.trigger.origin))
        };
        let reduced = catch_unwind(AssertUnwindSafe(reduce))
            .unwrap_or_else(|_| Err(anyhow!("smtquake failed on it")));
        let mut reduction_time = self.reduction_time();
        reduction_time.promised = reduction_time.promised - time + budget.elapsed();
        reduction_time.spent += budget.elapsed();
        drop(reduction_time);
        debug!("spent {:.1?} on reducing {id}", budget.elapsed());

        let (reduction, execution, origin) = match reduced {
            _ if suspect.solver().is_replaced() => return Ok(Outcome::NotNow),
            Ok((
                Reduced {
                    reduction,
                    repeated: Some(execution),
                },
                origin,
            )) => (reduction, execution, origin),
            _ if self.clock.must_stop() => return Ok(Outcome::NotNow),
            failed => {
                let reason = failed.map_or_else(
                    |error| format!("{error:#}"),
                    |_| "the result did not repeat".into(),
                );
                debug!("did not reduce bug {id}: {reason}");
                return Ok(Outcome::Failed);
            }
        };
        let finding = &reduction.evidence.finding;
        let is_final = reduction
            .stopped
            .is_none_or(|stop| stop == Stop::OutOfTime && is_full);
        let (document, started) = (Document::read(&execution.invocation.text)?, Instant::now());
        let placing = is_final.then(|| self.place(finding, &document, &execution, suspect));
        let mut reduction_time = self.reduction_time();
        reduction_time.promised += started.elapsed();
        reduction_time.spent += started.elapsed();
        drop(reduction_time);
        let evidence = Evidence::of(finding, &execution, &origin);
        Ok(Outcome::Reduced(evidence.into(), placing.map(Box::new)))
    }

    fn reduce<'r>(
        &'r self,
        stored: &Evidence,
        suspect: &'r Target,
        budget: &'r Budget,
    ) -> Result<Reduced> {
        let finding = stored.finding();
        let wanted = if needs_references(&finding) {
            tuning::MOST_REFERENCES
        } else {
            0
        };
        let is_peer = |other: &&Target| {
            finding.kind != Kind::Slow || other.solver().family == suspect.solver().family
        };
        let others = self.settings.references.independent_of(suspect);
        let references = others.filter(is_peer).take(wanted).collect();
        let limits = if self.has_overtime() {
            self.settings.limits
        } else {
            self.clock.within(self.settings.limits)
        };
        let storm = stored.trigger.origin.strategy == "storm";

        let trigger = Trigger {
            text: &stored.script,
            finding: &finding,
            suspect,
            references,
            limits,
            storm,
        };
        reduce_finding(trigger, budget)
    }
}
