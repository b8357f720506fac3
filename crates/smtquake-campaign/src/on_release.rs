//! Follows a failed assertion or a sanitizer's report into a release build of the same solver.

use std::slice;

use anyhow::Result;
use smtquake_files::input::SeedFile;
use smtquake_lang::logic::Features;
use smtquake_oracle::{Document, Finding, Kind, Target, try_document};
use smtquake_solver::interrupt;
use smtquake_triage::Source;
use smtquake_triage::store::{Effect, Listed, OnRelease};

use crate::tuning;
use crate::worker::Workers;

fn is_wrong_answer(finding: &Finding) -> bool {
    finding.proved && finding.kind < Kind::Crash
}

/// Of a build that we did not make, only the same version says that the other is its release.
fn is_release_of(release: &Target, checked: &Target) -> bool {
    let (release, checked) = (release.solver(), checked.solver());
    release.product() == checked.product()
        && !release.has_checks()
        && !release.has_program_of(checked)
        && (checked.has_checks()
            || (checked.version.is_some() && checked.version == release.version))
}

impl Workers<'_> {
    /// The solver of this name, and the position of a release build of it. One of the same version comes first.
    fn with_release(&self, name: &str) -> Option<(&Target, usize)> {
        let targets = &self.plan.targets;
        let checked = targets.iter().find(|it| it.name() == name)?;
        let releases = (0..targets.len()).filter(|&at| is_release_of(&targets[at], checked));
        let release =
            releases.min_by_key(|&at| targets[at].solver().version != checked.solver().version)?;
        Some((checked, release))
    }

    /// Gives the release each trigger that it has not had, and orders a few turns of that trigger's mutants.
    pub(crate) fn follow_failed_checks(&self) -> Result<()> {
        if self
            .plan
            .targets
            .iter()
            .all(|it| self.with_release(it.name()).is_none())
        {
            return Ok(());
        }
        let bugs = self.store.lock().list();
        let is_due = |bug: &&Listed| {
            bug.on_release
                .as_ref()
                .is_none_or(|it| it.effect == Effect::WrongAnswerOnMutant)
                && !interrupt::requested()
        };
        for bug in bugs.iter().filter(is_due) {
            if let Some((site, (checked, release))) = bug
                .finding
                .specific_site()
                .zip(self.with_release(&bug.finding.solver))
                && !self.triage.is_settling(bug.id)
                && self.followed.lock().insert(site.to_owned())
                && let Some(seen) = self.try_on_release(bug, &self.plan.targets[release])?
            {
                if seen.effect != Effect::WrongAnswer && self.plan.recipe.is_all_endless() {
                    self.schedule
                        .lock()
                        .order_turns(SeedFile::at(bug.file.clone()), release);
                }
                self.store
                    .lock()
                    .note_release(&checked.solver().product(), site, seen)?;
            }
        }
        Ok(())
    }

    /// Judges the trigger as `check` would. What the release does wrong becomes a bug of its own.
    fn try_on_release(&self, bug: &Listed, release: &Target) -> Result<Option<OnRelease>> {
        // Another job may be replacing the trigger with a smaller one.
        let Ok(evidence) = bug.evidence() else {
            self.followed
                .lock()
                .remove(bug.finding.specific_site().unwrap_or_default());
            return Ok(None);
        };
        let Ok(document) = Document::read(&evidence.script) else {
            return Ok(None);
        };
        let limits = self
            .plan
            .limits
            .with_time(self.plan.limits.time.min(tuning::RELEASE_TIME));
        let trial = try_document(&document, &[], slice::from_ref(release), &limits, &[])?;
        let shown = trial
            .findings
            .iter()
            .filter(|it| is_wrong_answer(it) || it.kind == Kind::Crash);
        let gravest = shown.min_by_key(|it| it.kind);
        if let Some((finding, script)) = gravest.zip(document.script()) {
            let source = Source {
                script,
                features: &Features::of_script(script),
                origin: &bug.origin,
            };
            if let Some(new_bug) =
                self.triage
                    .submit(finding, &trial.executions[0], release, source)?
            {
                self.triage.settle(new_bug)?;
            }
        }
        let effect = gravest.map_or(Effect::NothingSeen, |it| {
            if it.kind == Kind::Crash {
                Effect::Crash
            } else {
                Effect::WrongAnswer
            }
        });
        Ok((!interrupt::requested()).then(|| seen(release, effect, gravest)))
    }

    /// Among the findings of one test, joins a failed check to a wrong answer of the release.
    pub(crate) fn link_to_wrong_answers(&self, findings: &[Finding]) -> Result<()> {
        for failure in findings {
            if let Some((site, (checked, release))) = failure
                .specific_site()
                .zip(self.with_release(&failure.solver))
            {
                let release = &self.plan.targets[release];
                let mut wrong = findings
                    .iter()
                    .filter(|it| is_wrong_answer(it) && it.solver == release.name());
                if let Some(wrong) = wrong.next() {
                    let seen = seen(release, Effect::WrongAnswerOnMutant, Some(wrong));
                    self.store
                        .lock()
                        .note_release(&checked.solver().product(), site, seen)?;
                }
            }
        }
        Ok(())
    }
}

fn seen(release: &Target, effect: Effect, finding: Option<&Finding>) -> OnRelease {
    let secrets = smtquake_solver::secrets::Secrets::of(&release.solver().command);
    OnRelease {
        effect,
        solver: release.name().into(),
        evidence: finding.map(|it| secrets.hide(&it.evidence)),
    }
}
