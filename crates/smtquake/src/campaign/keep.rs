//! From a finding to a stored bug, and away from the bugs that are known.

use anyhow::Result;
use smtquake_lang::Rng;
use smtquake_strategy::Case;

use super::{Campaign, group};
use crate::oracle::{Finding, Hearing, confirm};
use crate::store::{Added, Evidence, Origin, bug_id, is_telling};
use crate::sync::lock;
use crate::target::Target;

/// How many findings that look alike wait for their reduction, each on its own. More are only counted.
const MOST_WAITING: usize = 2;
/// Cases with all the parts of a bug's form are passed over once it has been found this often.
const COMMON: u64 = 5;
/// Never all of them: they may hold other bugs.
const MOST_PASSED_OVER: f64 = 0.75;

impl Campaign<'_> {
    /// A finding that does not repeat in a fresh process is dropped. A new bug is printed once it is on disk.
    pub(super) fn keep(
        &self,
        finding: &Finding,
        hearing: &Hearing,
        case: &Case,
        origin: &Origin,
    ) -> Result<()> {
        let (family, text) = (hearing.target.solver().family, &hearing.question.text);
        let guess = bug_id(finding.kind, family, &group::guessed_cause(finding, &case.script, text));
        // Looking alike makes no repeat of a wrong answer: only its reduction can tell.
        let awaits_reduction = group::site(finding).is_none() && self.plan.reduce_share > 0.0;
        let is_counted = if awaits_reduction {
            self.count_if_crowded(&guess)
        } else {
            lock(&self.store).count_repeat(&guess, text.len())
        };
        if is_counted {
            return Ok(());
        }
        let Some((finding, hearing)) = confirm(finding, hearing, &self.plan.limits)? else {
            self.explain(
                "dropped",
                Some(format!("what did not repeat: {finding} It came of {}.", origin.seed)),
            );
            return Ok(());
        };
        let found_at = self.earlier.seconds + self.started.elapsed().as_secs_f64();
        let mut store = lock(&self.store);
        let is_taken = awaits_reduction && store.listed(&guess).is_some();
        let id = if is_taken { bug_id(finding.kind, family, text) } else { guess.clone() };
        let added = store.add(&id, &Evidence { finding: &finding, hearing: &hearing, origin }, found_at)?;
        drop(store);
        if added == Added::Repeat {
            return Ok(());
        }
        if awaits_reduction {
            lock(&self.waiting).entry(guess).or_default().push(id.clone());
        }
        self.announce_bug(&id)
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
    pub(super) fn is_old_ground(&self, case: &Case, target: &Target, rng: &mut Rng) -> bool {
        let (family, forms) = (target.solver().family.name(), lock(&self.store).forms(COMMON));
        let old = self.plan.known.bugs.iter().filter(|bug| bug.count >= COMMON);
        let old = old.map(|bug| (&bug.family, &bug.standing.form, bug.count));
        let mut all = forms.iter().map(|(family, form, count)| (family, form, *count)).chain(old).peekable();
        if all.peek().is_none() {
            return false;
        }
        let uses = group::uses(&case.script, "");
        let alike = all.filter(|(of, form, _)| {
            *of == family && form.iter().any(|it| is_telling(it)) && form.iter().all(|it| uses.contains(it))
        });
        let count = alike.map(|(_, _, count)| count).max().unwrap_or(COMMON);
        rng.chance((1.0 - COMMON as f64 / count as f64).min(MOST_PASSED_OVER))
    }
}
