//! Takes findings from the queue, rarest first, at a pace that leaves time for the bugs that look new.

use std::time::{Duration, Instant};

use anyhow::Result;
use smtquake_oracle::{Document, Invocation, Target, confirm_flaky, confirm_steady, rate};
use smtquake_solver::interrupt;
use tracing::info;

use crate::BugId;
use crate::minimize::Outcome;
use crate::store::{Added, Evidence, Likeness, Queued, Trigger};
use crate::tuning;
use crate::{Triage, signature};

impl Triage<'_> {
    /// With `is_last`, no test is left that the time could go to.
    pub(super) fn reduce_queued(&self, is_last: bool) -> Result<()> {
        while self.has_time_to_reduce() {
            let earned = self.time_earned();
            let spent = self.reduction_time().spent_on_queue;
            let is_due = tuning::QUEUE_SHARES.map(|share| is_last || spent < earned.mul_f64(share));
            if !is_due[0] {
                break;
            }
            let is_wanted = |likeness: &Likeness, trigger: &Trigger| {
                is_due[usize::from(likeness.is_specific)] && self.suspect(trigger).is_some()
            };
            let mut store = self.store.lock();
            let Some(id) = store.queue.rarest(is_wanted) else {
                break;
            };
            let (queued, started) = (store.take_queued(id), Instant::now());
            drop(store);
            match queued {
                Ok(queued) => {
                    let most = self.time_left_for(&queued.likeness).filter(|_| !is_last);
                    self.reduce_one(id, queued, most.unwrap_or(Duration::MAX))?
                }
                Err(error) => info!("warning: {error:#}"),
            }
            self.reduction_time().spent_on_queue += started.elapsed();
        }
        Ok(())
    }

    /// Of the queue's share of the whole run, so that one large repeat does not take the time of the tests.
    fn time_left_for(&self, likeness: &Likeness) -> Option<Duration> {
        let share = tuning::QUEUE_SHARES[usize::from(likeness.is_specific)]
            * self.settings.reduce_share
            * self.settings.jobs as f64;
        let whole = self
            .clock
            .length
            .filter(|_| !self.has_overtime())?
            .mul_f64(share);
        let left = whole.saturating_sub(self.reduction_time().spent_on_queue);
        Some(left.max(tuning::LEAST_SLICE))
    }

    /// A finding whose reduction is cut off stays in the queue for the next run.
    fn reduce_one(&self, id: BugId, mut queued: Queued, most: Duration) -> Result<()> {
        let Some(suspect) = self.suspect(&queued.evidence.trigger) else {
            return Ok(());
        };
        let Some(evidence) = self.confirm_again(&queued.evidence, suspect)? else {
            if !interrupt::requested() && !suspect.solver().is_replaced() {
                // As after a fix of the bug that it looked like.
                self.store.lock().add_unconfirmed(&queued.evidence);
                self.store.lock().discard_queued(id);
            }
            return Ok(());
        };
        queued.evidence = evidence;
        let (finding, script) = (&queued.evidence.trigger.finding, &queued.evidence.script);
        let (listed_as, reduced) = match finding.flaky {
            Some(_) => (
                signature::flaky_id(finding, &suspect.solver().product(), script),
                None,
            ),
            None => match self.reduce_in_time(id, || Ok(queued.evidence.clone()), suspect, most)? {
                Outcome::Reduced(evidence, Some(placing)) => (id, Some((evidence, placing))),
                Outcome::Failed => (id, None),
                Outcome::Reduced(_, None) | Outcome::NotNow => return Ok(()),
            },
        };
        let mut store = self.store.lock();
        let mut added = store.list_queued(id, listed_as, &queued)?;
        if let Some(((evidence, placing), bug)) = reduced.zip(store.listed(id)) {
            added = store.add_reduced(&bug, &evidence, Some(*placing))?;
        }
        drop(store);
        if added == Added::NewBug {
            self.announce(listed_as)
        } else {
            Ok(())
        }
    }

    /// `None` if it no longer shows.
    fn confirm_again(&self, stored: &Evidence, suspect: &Target) -> Result<Option<Evidence>> {
        let finding = stored.finding();
        if !finding.proved {
            return Ok(Some(stored.clone()));
        }
        let arguments = stored.trigger.command[suspect.solver().command.len()..].to_vec();
        let invocation = Invocation::as_saved(&Document::read(&stored.script)?, arguments);
        let execution = invocation.execute_afresh(suspect, &self.settings.limits)?;
        let limits = self.limits_to_confirm(&execution);
        if confirm_steady(&finding, &execution, suspect, &limits)?.is_some() {
            return Ok(Some(stored.clone()));
        }
        let flaky = confirm_flaky(&finding, &execution, suspect, &limits)?
            .filter(|_| !suspect.solver().is_replaced());
        Ok(flaky.map(|(mut finding, execution)| {
            rate(&mut finding, &execution, suspect);
            Evidence::of(&finding, &execution, &stored.trigger.origin)
        }))
    }
}
