//! Which builds show a bug, and whether the change under test has brought it in.

use anyhow::Result;
use smtquake_oracle::{Document, Kind, Target, Verdict};
use smtquake_solver::interrupt;

use crate::replay::{as_stored, replay_evidence};
use crate::store::{Evidence, Listed};
use crate::{BugId, Triage};

/// The runs in which the base must pass a trigger, for a crash and for any other finding. A crash can hang on chance.
const BASE_RUNS: [usize; 2] = [20, 3];

impl Triage<'_> {
    pub(super) fn try_on_other_builds(&self, bug: &Listed) -> Result<()> {
        let Some(suspect) = self.suspect(&bug.trigger) else {
            return Ok(());
        };
        let triggers = self.store.lock().triggers(bug.id);
        let shows = |target: &&Target| {
            std::ptr::eq(*target, suspect)
                || (target.solver().product() == suspect.solver().product()
                    && matches!(self.replay_once(&triggers, target), Verdict::Shows(_)))
        };
        let mut builds = Vec::from_iter(
            self.settings
                .targets
                .iter()
                .filter(shows)
                .map(|it| it.name().to_owned()),
        );
        let mut is_in_base = None;
        if let Some(base) = self.settings.base {
            // One bug may have triggers of two causes, and a reduction may have slipped from a new cause to an old one.
            let all = triggers
                .iter()
                .flat_map(|it| [it.evidence().ok(), it.original_evidence()])
                .flatten();
            let is_new = all
                .map(|it| self.is_brought_in(&it, base))
                .find(|it| !matches!(it, Ok(false)))
                .unwrap_or(Ok(false));
            if interrupt::requested() {
                return Ok(());
            }
            is_in_base = Some(!is_new?);
            builds.extend((is_in_base == Some(true)).then(|| base.name().to_owned()));
        }
        builds.truncate(if builds.len() > 1 { usize::MAX } else { 0 });
        self.store.lock().note_builds(bug.id, builds, is_in_base)
    }

    /// A finding that only looks like an old bug must not pass for one, so the first that the base lacks is listed.
    pub(super) fn list_new_from_queue(&self) -> Result<()> {
        let bugs = self.settings.known.mark(self.store.lock().list());
        let best_new = bugs
            .iter()
            .filter(|it| !it.known)
            .map(|it| it.finding.rating.tier)
            .min();
        let Some(base) = self.settings.base else {
            return Ok(());
        };
        let mut queued = Vec::from_iter(self.store.lock().queued().flatten());
        queued.retain(|it| {
            best_new.is_none_or(|tier| it.evidence.trigger.finding.rating.tier < tier)
        });
        queued.sort_by_key(|it| it.evidence.trigger.finding.rating.tier);
        for queued in queued.iter().take_while(|_| !interrupt::requested()) {
            let Evidence {
                trigger, script, ..
            } = &queued.evidence;
            if self
                .is_brought_in(&queued.evidence, base)
                .or_else(|error| {
                    if interrupt::requested() {
                        Ok(false)
                    } else {
                        Err(error)
                    }
                })?
            {
                let id = BugId::of(trigger.finding.kind, &trigger.product(), script);
                self.store.lock().list_queued(id, id, queued)?;
                return self.announce(id);
            }
        }
        Ok(())
    }

    fn is_brought_in(&self, evidence: &Evidence, base: &Target) -> Result<bool> {
        let Evidence { trigger, .. } = evidence;
        let Some(suspect) = self.suspect(trigger) else {
            return Ok(false);
        };
        if let Some(&known) = self.state.lock().brought_in.get(&trigger.name) {
            return Ok(known);
        }
        let shows = |target| {
            Ok::<_, anyhow::Error>(matches!(
                replay_evidence(evidence, target, &self.settings.limits)?,
                Verdict::Shows(_)
            ))
        };
        let mut is_new = true;
        // What the changed build does not show now, the base would not either.
        for run in 0..BASE_RUNS
            [usize::from(trigger.finding.kind != Kind::Crash || trigger.finding.flaky.is_some())]
        {
            is_new = match replay_evidence(evidence, base, &self.settings.limits)? {
                Verdict::Shows(_) => false,
                Verdict::Clean => run > 0 || shows(suspect)?,
                Verdict::Skipped(_) => {
                    is_new = self.differs(evidence, base, suspect)?;
                    break;
                }
            };
            if !is_new {
                break;
            }
        }
        self.state
            .lock()
            .brought_in
            .insert(trigger.name.clone(), is_new);
        Ok(is_new)
    }

    /// For a base that neither shows the bug nor passes: it may lack the feature, or fail on the trigger in its own way.
    fn differs(
        &self,
        Evidence {
            trigger, script, ..
        }: &Evidence,
        base: &Target,
        suspect: &Target,
    ) -> Result<bool> {
        let Ok(document) = Document::read(script) else {
            return Ok(true);
        };
        let run = |target: &Target| {
            let own = as_stored(trigger, script, target).ok().flatten();
            document
                .time(own.as_ref().unwrap_or(target), &self.settings.limits)
                .map(|it| it.0)
        };
        let (before, now) = (run(base)?, run(suspect)?);
        Ok(before.crash.is_none()
            && (before.answers != now.answers
                || now.crash.is_some()
                || before.rejection.is_some() != now.rejection.is_some()))
    }
}
