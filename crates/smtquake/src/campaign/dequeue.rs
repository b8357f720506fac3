//! Takes findings from the queue, rarest first, at a pace that leaves time for the bugs that look new.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::shrink::FAIR;
use super::{Campaign, group};
use crate::oracle::{Document, Question, confirm_flaky, confirm_steady};
use crate::store::{Added, Evidence, Likeness, Queued, Trigger};
use crate::sync::lock;

/// The part of the time for reduction that may go to the queue: while it has findings that only a wide
/// signature explains, and while all have the whole form of a specific one.
const SHARES: [f64; 2] = [0.6, 0.15];

impl Campaign<'_> {
    /// With `is_last`, no test is left that the time could go to.
    pub(super) fn reduce_queued(&self, is_last: bool) -> Result<()> {
        while self.has_time_to_reduce() && self.has_time_for_a_whole_reduction() {
            let earned = self.started.elapsed().mul_f64(self.plan.reduce_share * self.plan.jobs as f64);
            let spent = lock(&self.ledger).spent_on_queue;
            let is_due = SHARES.map(|share| is_last || spent < earned.mul_f64(share));
            if !is_due[0] {
                break;
            }
            let is_wanted = |likeness: &Likeness, trigger: &Trigger| {
                is_due[usize::from(likeness.is_specific)]
                    && self.suspect(&trigger.finding.solver, &trigger.release, &trigger.command).is_some()
            };
            let mut store = lock(&self.store);
            let Some(id) = store.queue.rarest(is_wanted).map(|(id, _)| id.to_owned()) else { break };
            let (queued, started) = (store.take_queued(&id), Instant::now());
            drop(store);
            match queued {
                Ok(queued) => self.reduce_one(&id, queued)?,
                Err(error) => self.progress.note(format_args!("warning: {error:#}")),
            }
            lock(&self.ledger).spent_on_queue += started.elapsed();
        }
        Ok(())
    }

    /// One that is cut off would be listed as a bug, though it is most likely a repeat.
    fn has_time_for_a_whole_reduction(&self) -> bool {
        let needed = self.plan.time.map_or(Duration::ZERO, |time| FAIR.min(time / 4));
        self.time_left().is_none_or(|left| left >= needed)
    }

    fn reduce_one(&self, id: &str, mut queued: Queued) -> Result<()> {
        let Evidence { trigger, script, witness, .. } = &queued.evidence;
        let Some(suspect) = self.suspect(&trigger.finding.solver, &trigger.release, &trigger.command) else {
            return Ok(());
        };
        let finding = crate::oracle::Finding { witness: witness.clone(), ..trigger.finding.clone() };
        let arguments = trigger.command[suspect.solver().command.len()..].to_vec();
        let question = Question::as_saved(&Document::read(script)?, arguments);
        let hearing = question.ask_afresh(suspect, &self.plan.limits)?;
        let (limits, mut listed_as) = (self.limits_to_confirm(&hearing), id.to_owned());
        if finding.proved && confirm_steady(&finding, &hearing, &limits)?.is_none() {
            let flaky = confirm_flaky(&finding, &hearing, &limits)?;
            if smtquake_solver::interrupt::requested() || suspect.solver().is_replaced() {
                return Ok(());
            }
            let Some((finding, hearing)) = flaky else {
                // As after a fix of the bug that it looked like.
                lock(&self.tally).add_unconfirmed();
                crate::store::save_unconfirmed(&self.plan.folder, &queued.evidence);
                lock(&self.store).discard_queued(id);
                return Ok(());
            };
            listed_as = group::flaky_id(&finding, suspect.solver().family, script);
            queued.evidence = Evidence::of(&finding, &hearing, &trigger.origin);
        }
        if lock(&self.store).list_queued(id, &listed_as, &queued)? == Added::NewBug {
            self.announce_bug(&listed_as)?;
        }
        Ok(())
    }
}
