//! From a finding to a stored bug, and away from the bugs that are known.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::Result;
use smtquake_lang::Rng;
use smtquake_lang::logic::Features;
use smtquake_solver::Limits;
use smtquake_strategy::Case;

use super::test::Test;
use super::{Campaign, group};
use crate::oracle::{Finding, Hearing, confirm, confirm_after_earlier};
use crate::store::{Added, Common, Evidence, bug_id, is_telling, shell_words};
use crate::sync::lock;
use crate::target::Target;

/// How many findings that look alike wait for their reduction, each on its own. More are only counted.
const MOST_WAITING: usize = 2;
/// Cases with all the parts of a bug's form are passed over once it has been found this often.
const COMMON: u64 = 5;
/// Never all of them: they may hold other bugs.
const MOST_PASSED_OVER: f64 = 0.75;
/// However common a bug is, this share of the findings that look like it is reduced to make sure.
const LEAST_CHECKED: f64 = 0.05;
/// Most findings that have to wait for their reduction turn out to be repeats.
const UNREDUCED_WORTH: f64 = 0.1;
/// The share of the time that may go to running transcripts again.
const REPLAY_SHARE: f64 = 0.02;
/// A second run gets this, and ten times what the first took. A fault in memory may crash one run and hang the next.
const CONFIRM_TIME: Duration = Duration::from_secs(2);

impl Campaign<'_> {
    /// A finding that does not repeat in a fresh process is dropped. A new bug is printed once it is on disk.
    /// Gives its worth to the bandit: 1 for a bug that is known to be new.
    pub(super) fn keep(
        &self,
        finding: &Finding,
        hearing: &Hearing,
        test: Test,
        rng: &mut Rng,
    ) -> Result<f64> {
        let (family, text, origin) = (hearing.target.solver().family, &hearing.question.text, test.origin);
        let uses = group::uses(&test.case.script, test.features, text);
        let guess = bug_id(finding.kind, family, &group::guessed_cause(finding, &uses));
        // Looking alike makes no repeat of a wrong answer: only its reduction can tell.
        let awaits_reduction = finding.telling_site().is_none() && self.plan.reduce_share > 0.0;
        let is_counted = if awaits_reduction {
            self.count_if_crowded(&guess) || self.count_if_common(finding, family.name(), &uses, rng)
        } else {
            lock(&self.store).count_repeat(&guess, text.len())
        };
        if is_counted {
            return Ok(0.0);
        }
        let Some((finding, hearing)) = self.confirm(finding, hearing)? else {
            self.explain(
                "dropped",
                Some(format!("what did not repeat: {finding} It came of {}.", origin.seed)),
            );
            return Ok(0.0);
        };
        let found_at = self.earlier.seconds + self.started.elapsed().as_secs_f64();
        let mut store = lock(&self.store);
        let is_taken = awaits_reduction && store.listed(&guess).is_some();
        let id = if is_taken { bug_id(finding.kind, family, text) } else { guess.clone() };
        let added = store.add(&id, &Evidence { finding: &finding, hearing: &hearing, origin }, found_at);
        drop(store);
        let added = added.inspect_err(|_| {
            let (command, witness) =
                (shell_words(&hearing.command()), finding.witness.as_deref().unwrap_or_default());
            self.progress
                .note(format_args!("cannot store this finding: {finding}\n; {command}\n{text}{witness}"));
        })?;
        if added == Added::Repeat {
            return Ok(0.0);
        }
        if awaits_reduction {
            lock(&self.waiting).entry(guess).or_default().push(id.clone());
        }
        Ok(match self.announce_bug(&id)? {
            Some(Added::Repeat) => 0.0,
            None if awaits_reduction => UNREDUCED_WORTH,
            _ => 1.0,
        })
    }

    fn confirm<'t>(
        &self,
        finding: &Finding,
        hearing: &Hearing<'t>,
    ) -> Result<Option<(Finding, Hearing<'t>)>> {
        let time = (hearing.run.wall * 10 + CONFIRM_TIME).min(self.plan.limits.time);
        let limits = Limits { time, ..self.plan.limits };
        let mut confirmed = confirm(finding, hearing, &limits)?;
        let may_replay = *lock(&self.replaying) <= self.started.elapsed().mul_f64(REPLAY_SHARE);
        if confirmed.is_none() && may_replay {
            let started = Instant::now();
            confirmed = confirm_after_earlier(finding, hearing, &limits)?;
            *lock(&self.replaying) += started.elapsed();
        }
        // Another build may read the script in another way, and a half-written one crashes on anything.
        Ok(confirmed.filter(|_| !hearing.target.solver().is_replaced()))
    }

    /// Mostly takes a finding for a common bug of its kind whose whole form it has. The rest are reduced.
    /// With no time left to tell, it also goes to a rare bug whose form is telling.
    fn count_if_common(
        &self,
        finding: &Finding,
        family: &str,
        uses: &BTreeSet<String>,
        rng: &mut Rng,
    ) -> bool {
        let (can_reduce, mut store) = (self.has_time_to_reduce(), lock(&self.store));
        let alike = store.common(family, 1).filter(|bug| {
            (bug.kind, bug.site) == (finding.kind, &finding.site)
                && bug.form.iter().all(|part| uses.contains(part))
        });
        let is_told = |bug: &Common| bug.form.iter().any(|part| is_telling(part));
        let Some(bug) = alike.max_by_key(|bug| (is_told(bug), bug.count)) else { return false };
        let chance = if !can_reduce && is_told(&bug) {
            0.0
        } else {
            (COMMON as f64 / bug.count as f64).max(LEAST_CHECKED)
        };
        let id = bug.id.to_owned();
        !rng.chance(chance) && store.count_repeat(&id, usize::MAX)
    }

    fn count_if_crowded(&self, guess: &str) -> bool {
        let (mut waiting, mut store) = (lock(&self.waiting), lock(&self.store));
        waiting.retain(|_, ids| {
            ids.retain(|id| store.is_unreduced(id));
            !ids.is_empty()
        });
        let crowd = waiting.get(guess).filter(|ids| ids.len() >= MOST_WAITING);
        crowd.is_some_and(|ids| store.count_repeat(&ids[0], usize::MAX))
    }

    /// Whether to pass over a case that would most likely show a common bug once more.
    pub(super) fn is_old_ground(
        &self,
        case: &Case,
        features: &Features,
        target: &Target,
        rng: &mut Rng,
    ) -> bool {
        let family = target.solver().family.name();
        let old = self.plan.known.bugs.iter().filter(|bug| bug.count >= COMMON && bug.family == family);
        let old = old.map(|bug| (&bug.standing.form[..], bug.count));
        let uses = group::uses(&case.script, features, "");
        let store = lock(&self.store);
        let all = store.common(family, COMMON).map(|bug| (bug.form, bug.count)).chain(old);
        // A seed's flags go on its cases only later, and on the cases of few seeds.
        let alike = all.filter(|(form, _)| {
            form.iter().all(|it| uses.contains(it)) && form.iter().any(|it| is_telling(it))
        });
        let count = alike.map(|(_, count)| count).max().unwrap_or(COMMON);
        rng.chance((1.0 - COMMON as f64 / count as f64).min(MOST_PASSED_OVER))
    }
}
