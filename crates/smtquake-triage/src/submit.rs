//! From a finding to a stored bug or a place in the queue, and away from the bugs that are common.

use std::collections::BTreeSet;
use std::time::Instant;

use anyhow::Result;
use smtquake_lang::logic::Features;
use smtquake_lang::{Rng, Script};
use smtquake_oracle::{
    Confirmed, Document, Execution, Finding, Kind, Target, classify, confirm,
    confirm_after_earlier, confirm_flaky, confirm_steady, rate, wrong_answer_from_step,
};
use smtquake_solver::{Limits, Product, interrupt};
use tracing::{debug, info};

use crate::BugId;
use crate::Triage;
use crate::signature;
use crate::store::{Added, Evidence, Likeness, Listed, Origin};
use crate::tuning;

/// The case that a finding is of.
#[derive(Clone, Copy)]
pub struct Source<'s> {
    pub script: &'s Script,
    pub features: &'s Features,
    pub origin: &'s Origin,
}

/// A finding that is on disk as a new bug, and has yet to be reduced and announced.
#[must_use]
pub struct Pending {
    id: BugId,
    /// Whether a reduction may show it to be a repeat.
    may_be_repeat: bool,
}

/// What a maintainer would give for the bug, beside all the others.
pub(crate) fn reward(bug: &Listed, all: &[Listed]) -> f64 {
    let of_kind = tuning::KIND_REWARDS
        .iter()
        .find(|(kind, _)| *kind == bug.finding.kind);
    let near = all
        .iter()
        .filter(|other| other.id != bug.id && other.is_near(bug))
        .count();
    tuning::TIER_REWARDS[bug.finding.rating.tier as usize]
        * of_kind.map_or(tuning::OTHER_KIND_REWARD, |(_, reward)| *reward)
        * tuning::NEAR_FACTOR.powf(near as f64)
}

impl Triage<'_> {
    /// Stores a finding that repeats in a fresh process, and counts one that does not.
    pub fn submit(
        &self,
        finding: &Finding,
        execution: &Execution,
        target: &Target,
        source: Source,
    ) -> Result<Option<Pending>> {
        let (product, text) = (&target.solver().product(), &execution.invocation.text);
        let uses = signature::of_step(finding).map_or_else(
            || signature::uses(source.script, source.features, text),
            BTreeSet::from_iter,
        );
        let guess = BugId::of(
            finding.kind,
            product,
            &signature::guessed_cause(finding, &uses),
        );
        // Only a crash's site and a false step's shape show a repeat. All else takes a reduction.
        let has_site = finding.specific_site().is_some();
        let has_cause = has_site || finding.step.is_some();
        if has_cause {
            let mut rated = finding.clone();
            rate(&mut rated, execution, target);
            let trigger = Some((rated.rating.tier, text.len()));
            if self.store.lock().count_repeat(guess, trigger) {
                return Ok(None);
            }
        }
        let is_reducing = self.settings.reduce_share > 0.0;
        let likeness = if has_cause {
            None
        } else {
            self.likeness(finding, execution, guess, &uses)
        };
        let Some((mut finding, execution)) =
            self.confirm(finding, execution, target, likeness.is_none(), source)?
        else {
            return Ok(None);
        };
        // One fault in memory strikes many later scripts, and what those use says nothing of it.
        let late_signal = (finding.site.clone())
            .filter(|_| execution.invocation.text != *text && !has_cause && is_reducing);
        let first_late = (late_signal.as_ref().filter(|_| !self.has_overtime()))
            .and_then(|signal| self.state.lock().first_after_earlier.get(signal).copied());
        let likeness = first_late
            .map(|bug| Likeness::of(&finding, &uses, bug, true))
            .or(likeness);
        match likeness {
            None => classify(
                &mut finding,
                &execution,
                target,
                &self.limits_to_confirm(&execution),
            )?,
            Some(_) => rate(&mut finding, &execution, target),
        }
        let evidence = Evidence::of(&finding, &execution, source.origin);
        let own_id = BugId::of(finding.kind, product, &evidence.script);
        let cannot_store = |_: &anyhow::Error| info!("cannot store this finding:\n{evidence}");

        let mut store = self.store.lock();
        let found_at = store.started_at + self.clock.elapsed().as_secs_f64();
        let likeness = likeness.filter(|_| finding.flaky.is_none());
        let id = match likeness {
            Some(likeness) => {
                // With no reduction, the list has to go by what a case uses. The queue still has each one.
                let is_grouped = !is_reducing && store.is_unreduced(guess);
                store
                    .enqueue(own_id, evidence.clone(), likeness, found_at, is_grouped)
                    .inspect_err(cannot_store)?;
                if !is_grouped {
                    return Ok(None);
                }
                guess
            }
            None if has_cause => guess,
            None if finding.flaky.is_some() => {
                signature::flaky_id(&finding, product, &evidence.script)
            }
            None if store.listed(guess).is_some() => own_id,
            None => guess,
        };
        if store.count_repeat(id, Some((finding.rating.tier, evidence.script.len()))) {
            return Ok(None);
        }
        let was_unreduced = store.is_unreduced(id);
        let added = store
            .add(id, &evidence, found_at)
            .inspect_err(cannot_store)?;
        let is_superseded = !was_unreduced && store.is_unreduced(id);
        drop(store);
        if added == Added::Repeat {
            if is_superseded {
                self.reduction_time().taken.remove(&id);
            }
            return Ok(None);
        }
        let may_be_repeat = is_reducing && !has_site && finding.flaky.is_none();
        let mut state = self.state.lock();
        state.reduction_time.reserved.insert(id);
        if let Some(signal) = late_signal {
            state.first_after_earlier.entry(signal).or_insert(id);
        }
        if may_be_repeat {
            state.waiting.entry(guess).or_default().push(id);
        }
        Ok(Some(Pending { id, may_be_repeat }))
    }

    /// Reduces a new bug if there is time, and announces it unless it proves to be a repeat. Gives its reward:
    /// at most 1, for a wrong `unsat` in a supported feature that is known to be new.
    pub fn settle(&self, Pending { id, may_be_repeat }: Pending) -> Result<f64> {
        let added = self.announce_bug(id)?;
        self.reduction_time().reserved.remove(&id);
        let novelty = match added {
            Some(Added::Repeat) => return Ok(0.0),
            None if may_be_repeat => tuning::UNREDUCED_REWARD,
            _ => 1.0,
        };
        let bugs = self.store.lock().list();
        let own = bugs.iter().find(|bug| bug.has_id(id));
        own.map_or(Ok(0.0), |own| {
            Ok((novelty * reward(own, &bugs)).max(self.seek_wrong_answer(own)?))
        })
    }

    /// A false step that leads to a wrong answer gives a bug of that kind too, and its reward.
    fn seek_wrong_answer(&self, bug: &Listed) -> Result<f64> {
        let suspect = self
            .suspect(&bug.trigger)
            .filter(|_| bug.finding.step.is_some());
        // Another job may be replacing the trigger.
        let Some((target, evidence)) = suspect.and_then(|it| Some((it, bug.evidence().ok()?)))
        else {
            return Ok(0.0);
        };
        self.submit_wrong_answer(&evidence.finding(), &evidence.script, target, &bug.origin)?
            .flatten()
            .map_or(Ok(0.0), |it| self.settle(it))
    }

    /// Submits the wrong answer that comes of a false step in the reasoning on `script`. `None` if none does.
    pub fn submit_wrong_answer(
        &self,
        step: &Finding,
        script: &str,
        target: &Target,
        origin: &Origin,
    ) -> Result<Option<Option<Pending>>> {
        let limits = self
            .settings
            .limits
            .with_time(self.settings.limits.time.min(tuning::RELEASE_TIME));
        let Some((finding, execution)) = wrong_answer_from_step(step, script, target, &limits)?
        else {
            return Ok(None);
        };
        let document = Document::read(&execution.invocation.text)?;
        let Some((script, features)) = document.source() else {
            return Ok(None);
        };
        let origin = &Origin {
            layers: [&origin.layers[..], &["false-step".into()]].concat(),
            ..origin.clone()
        };
        self.submit(
            &finding,
            &execution,
            target,
            Source {
                script,
                features,
                origin,
            },
        )
        .map(Some)
    }

    /// One that goes to the queue is run once, and again when its turn comes.
    fn confirm(
        &self,
        finding: &Finding,
        execution: &Execution,
        target: &Target,
        is_listed: bool,
        source: Source,
    ) -> Result<Confirmed> {
        let (solver, limits) = (target.solver(), self.limits_to_confirm(execution));
        let mut confirmed =
            if is_listed { confirm_steady } else { confirm }(finding, execution, target, &limits)?;
        let may_replay = self.state.lock().replaying
            <= tuning::REPLAY_HEAD_START + self.clock.elapsed().mul_f64(tuning::REPLAY_SHARE);
        if confirmed.is_none() && may_replay {
            let started = Instant::now();
            confirmed = confirm_after_earlier(finding, execution, target, &limits)?;
            self.state.lock().replaying += started.elapsed();
        }
        if confirmed.is_none() && !solver.is_replaced() {
            let flaky = signature::flaky_id(finding, &solver.product(), &execution.invocation.text);
            if finding.kind == Kind::Crash && self.store.lock().count_repeat(flaky, None) {
                return Ok(None);
            }
            confirmed = confirm_flaky(finding, execution, target, &limits)?;
        }
        // Another build may read the script in another way, and a half-written one crashes on anything.
        if solver.is_replaced() {
            return Ok(None);
        }
        if confirmed.is_none() {
            self.store
                .lock()
                .add_unconfirmed(&Evidence::of(finding, execution, source.origin));
            let why = if interrupt::requested() {
                "was cut short"
            } else {
                "did not repeat"
            };
            debug!(
                "dropped what {why}: {finding} It came of {}.",
                source.origin.seed
            );
        }
        Ok(confirmed)
    }

    pub(super) fn limits_to_confirm(&self, execution: &Execution) -> Limits {
        self.settings.limits.with_time(
            (execution.run.wall * 10 + tuning::CONFIRM_TIME).min(self.settings.limits.time),
        )
    }

    /// The bug that a finding looks like, if there is one. With `--known` each finding has to be reduced.
    fn likeness(
        &self,
        finding: &Finding,
        execution: &Execution,
        guess: BugId,
        uses: &BTreeSet<String>,
    ) -> Option<Likeness> {
        let (mut state, store) = (self.state.lock(), self.store.lock());
        let waiting = &mut state.waiting;
        let (resembles, is_specific) = if self.settings.reduce_share == 0.0 {
            (store.listed(guess)?.id, false)
        } else if self.has_overtime() {
            return None;
        } else {
            waiting.retain(|_, ids| {
                ids.retain(|id| store.is_unreduced(*id));
                !ids.is_empty()
            });
            let bugs = store.common(
                Product::of(execution.solver.family, &execution.solver.command),
                0,
            );
            match signature::most_alike(bugs, finding, uses, &execution.invocation.text) {
                Some(alike) => alike,
                None => (
                    waiting
                        .get(&guess)
                        .filter(|ids| ids.len() >= tuning::MOST_WAITING)?[0],
                    false,
                ),
            }
        };
        Some(Likeness::of(finding, uses, resembles, is_specific))
    }

    /// Whether `should_skip` may say yes.
    pub fn has_common_bugs(&self, target: &Target) -> bool {
        let store = self.store.lock();
        store
            .common(target.solver().product(), tuning::COMMON)
            .any(|bug| !bug.signature.is_wide())
    }

    /// Whether to pass over a case that would most likely show a common bug once more.
    pub fn should_skip(
        &self,
        script: &Script,
        features: &Features,
        target: &Target,
        rng: &mut Rng,
    ) -> bool {
        let uses = std::cell::LazyCell::new(|| signature::uses(script, features, ""));
        let store = self.store.lock();
        // A seed's flags go on its cases only later, and on the cases of few seeds.
        let alike = store
            .common(target.solver().product(), tuning::COMMON)
            .filter(|bug| !bug.signature.is_wide() && bug.signature.is_within(&uses));
        let count = alike.map(|bug| bug.count).max().unwrap_or(tuning::COMMON);
        rng.chance((1.0 - tuning::COMMON as f64 / count as f64).min(tuning::MOST_SKIPPED))
    }
}
