//! From a finding to a stored bug or a place in the queue, and away from the bugs that are common.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::Result;
use smtquake_lang::Rng;
use smtquake_lang::logic::Features;
use smtquake_solver::{Limits, interrupt};
use smtquake_strategy::Case;

use super::test::Test;
use super::{Campaign, group};
use crate::oracle::{
    Confirmed, Finding, Hearing, Kind, confirm, confirm_after_earlier, confirm_flaky, confirm_steady,
};
use crate::store::{Added, Common, Evidence, Likeness, bug_id, details, is_telling, save_unconfirmed};
use crate::sync::lock;
use crate::target::Target;

/// How many findings that use the same operators are listed while they wait for their reduction. More are queued.
const MOST_WAITING: usize = 2;
/// Cases with all the parts of a bug's form are passed over once it has been found this often.
const COMMON: u64 = 5;
/// Never all of them: they may hold other bugs.
const MOST_PASSED_OVER: f64 = 0.75;
/// Most findings that have to wait for their reduction turn out to be repeats.
const UNREDUCED_WORTH: f64 = 0.1;
/// The share of the time that may go to running transcripts again, after a start that short campaigns need.
const REPLAY_SHARE: f64 = 0.02;
const REPLAY_HEAD_START: Duration = Duration::from_secs(2);
/// A second run gets this, and ten times what the first took. A fault in memory may crash one run and hang the next.
const CONFIRM_TIME: Duration = Duration::from_secs(2);

impl Campaign<'_> {
    /// Stores a finding that repeats in a fresh process, and counts one that does not. A new bug is printed once
    /// it is on disk. Gives its worth to the bandit: 1 for a bug that is known to be new.
    pub(super) fn keep(&self, finding: &Finding, hearing: &Hearing, test: Test) -> Result<f64> {
        let (family, text) = (hearing.target.solver().family, &hearing.question.text);
        let uses = group::uses(&test.case.script, test.features, text);
        let guess = bug_id(finding.kind, family, &group::guessed_cause(finding, &uses));
        // Only a crash's site shows a repeat. All else takes a reduction.
        let has_site = finding.telling_site().is_some();
        if has_site && lock(&self.store).count_repeat(&guess, text.len()) {
            return Ok(0.0);
        }
        let is_reducing = self.plan.reduce_share > 0.0;
        let likeness = if has_site { None } else { self.likeness(finding, hearing, &guess, &uses) };
        let Some((finding, hearing)) = self.confirm(finding, hearing, likeness.is_none(), test)? else {
            return Ok(0.0);
        };
        let evidence = Evidence::of(&finding, &hearing, test.origin);
        let own_id = bug_id(finding.kind, family, &evidence.script);
        let cannot_store =
            |_: &anyhow::Error| self.progress.note(format_args!("cannot store this finding:\n{evidence}"));

        let mut store = lock(&self.store);
        let found_at = store.started_at + self.started.elapsed().as_secs_f64();
        let likeness = likeness.filter(|_| finding.flaky.is_none());
        let id = match likeness {
            Some(likeness) => {
                // With no reduction, the list has to go by what a case uses. The queue still has each one.
                let is_grouped = !is_reducing && store.is_unreduced(&guess);
                store
                    .enqueue(&own_id, evidence.clone(), likeness, found_at, is_grouped)
                    .inspect_err(cannot_store)?;
                if !is_grouped {
                    return Ok(0.0);
                }
                guess.clone()
            }
            None if has_site => guess.clone(),
            None if finding.flaky.is_some() => group::flaky_id(&finding, family, &evidence.script),
            None if store.listed(&guess).is_some() => own_id,
            None => guess.clone(),
        };
        if store.count_repeat(&id, evidence.script.len())
            || store.add(&id, &evidence, found_at).inspect_err(cannot_store)? == Added::Repeat
        {
            return Ok(0.0);
        }
        drop(store);
        let awaits_reduction = is_reducing && !has_site && finding.flaky.is_none();
        if awaits_reduction {
            lock(&self.waiting).entry(guess).or_default().push(id.clone());
        }
        Ok(match self.announce_bug(&id)? {
            Some(Added::Repeat) => 0.0,
            None if awaits_reduction => UNREDUCED_WORTH,
            _ => 1.0,
        })
    }

    /// One that goes to the queue is run once, and again when its turn comes.
    fn confirm<'t>(
        &self,
        finding: &Finding,
        hearing: &Hearing<'t>,
        is_listed: bool,
        test: Test,
    ) -> Result<Confirmed<'t>> {
        let (solver, limits) = (hearing.target.solver(), self.limits_to_confirm(hearing));
        let mut confirmed = if is_listed { confirm_steady } else { confirm }(finding, hearing, &limits)?;
        let may_replay =
            *lock(&self.replaying) <= REPLAY_HEAD_START + self.started.elapsed().mul_f64(REPLAY_SHARE);
        if confirmed.is_none() && may_replay {
            let started = Instant::now();
            confirmed = confirm_after_earlier(finding, hearing, &limits)?;
            *lock(&self.replaying) += started.elapsed();
        }
        if confirmed.is_none() && !solver.is_replaced() {
            let flaky = group::flaky_id(finding, solver.family, &hearing.question.text);
            if finding.kind == Kind::Crash && lock(&self.store).count_repeat(&flaky, usize::MAX) {
                return Ok(None);
            }
            confirmed = confirm_flaky(finding, hearing, &limits)?;
        }
        // Another build may read the script in another way, and a half-written one crashes on anything.
        if solver.is_replaced() {
            return Ok(None);
        }
        if confirmed.is_none() {
            lock(&self.tally).add_unconfirmed();
            save_unconfirmed(&self.plan.folder, &Evidence::of(finding, hearing, test.origin));
            let why = if interrupt::requested() { "was cut short" } else { "did not repeat" };
            self.explain("dropped", Some(format!("what {why}: {finding} It came of {}.", test.origin.seed)));
        }
        Ok(confirmed)
    }

    pub(super) fn limits_to_confirm(&self, hearing: &Hearing) -> Limits {
        Limits { time: (hearing.run.wall * 10 + CONFIRM_TIME).min(self.plan.limits.time), ..self.plan.limits }
    }

    /// The bug that a finding looks like, if there is one. With `--known` each finding has to be reduced.
    fn likeness(
        &self,
        finding: &Finding,
        hearing: &Hearing,
        guess: &str,
        uses: &BTreeSet<String>,
    ) -> Option<Likeness> {
        let (mut waiting, store) = (lock(&self.waiting), lock(&self.store));
        let (resembles, is_specific) = if self.plan.reduce_share == 0.0 {
            (store.listed(guess)?.id, false)
        } else if self.has_overtime() {
            return None;
        } else {
            waiting.retain(|_, ids| {
                ids.retain(|id| store.is_unreduced(id));
                !ids.is_empty()
            });
            let own_details = details::details(&hearing.question.text);
            let has_literal = |bug: &Common| details::share_a_literal(&bug.standing.details, &own_details);
            let has_form = |bug: &Common| bug.standing.form.iter().all(|part| uses.contains(part));
            let is_specific = |bug: &Common| !bug.standing.is_wide() || has_literal(bug);
            let bugs = store.common(hearing.target.solver().family.name(), 0);
            let alike = bugs.filter(|bug| (bug.kind, bug.site) == (finding.kind, &finding.site));
            let alike = alike.filter(|bug| has_form(bug) || has_literal(bug));
            match alike.max_by_key(|bug| (is_specific(bug), bug.count)) {
                Some(bug) => (bug.id.to_owned(), is_specific(&bug)),
                None => (waiting.get(guess).filter(|ids| ids.len() >= MOST_WAITING)?[0].clone(), false),
            }
        };
        let features = uses.iter().cloned().chain([finding.kind.name().to_owned()]).collect();
        Some(Likeness { features, resembles, is_specific })
    }

    /// Whether to pass over a case that would most likely show a common bug once more.
    pub(super) fn is_old_ground(
        &self,
        case: &Case,
        features: &Features,
        target: &Target,
        rng: &mut Rng,
    ) -> bool {
        let uses = std::cell::LazyCell::new(|| group::uses(&case.script, features, ""));
        let store = lock(&self.store);
        // A seed's flags go on its cases only later, and on the cases of few seeds.
        let alike = store.common(target.solver().family.name(), COMMON).filter(|bug| {
            let form = &bug.standing.form;
            form.iter().any(|it| is_telling(it)) && form.iter().all(|it| uses.contains(it))
        });
        let count = alike.map(|bug| bug.count).max().unwrap_or(COMMON);
        rng.chance((1.0 - COMMON as f64 / count as f64).min(MOST_PASSED_OVER))
    }
}
