//! Where a reduced trigger belongs: by its signature, its stack, and the builds that show it.

use anyhow::Result;
use smtquake_oracle::{Document, Execution, Finding, Kind, Sought, Target, Verdict, verdict};
use smtquake_solver::releases::{self, Version};
use smtquake_solver::secrets::shell_words;
use smtquake_solver::{Solver, interrupt};

use crate::BugId;
use crate::Triage;
use crate::replay::replay_on;
use crate::signature::{self, Release, Signature, first_fix};
use crate::store::{Listed, Placing};
use crate::tuning;

impl Triage<'_> {
    pub(super) fn place(
        &self,
        finding: &Finding,
        document: &Document,
        execution: &Execution,
        suspect: &Target,
    ) -> Placing {
        let (product, text) = (&suspect.solver().product(), document.text());
        let needed = signature::of_step(finding)
            .or_else(|| Some(signature::needed_features(document.script()?, text)));
        let mut signature = Signature {
            needed: needed.clone().unwrap_or_default(),
            ..Signature::default()
        };
        signature.add_details(finding, text);
        let parts = needed.map_or(vec![text.to_owned()], |needed| {
            [needed, signature.details.clone()].concat()
        });
        let id = BugId::of(
            finding.kind,
            product,
            &signature::reduced_cause(finding, &parts),
        );
        if finding.kind == Kind::Crash && finding.specific_site().is_none() {
            let limits = self.settings.limits.with_time(tuning::DEBUGGER_TIME);
            signature.stack =
                suspect.stack_at_fault(&execution.invocation.arguments, text, &limits);
        }

        // A release that lacks the check would seem to lack the bug.
        let is_of_check = suspect.solver().has_checks() && finding.specific_site().is_some();
        let others = if is_of_check {
            &[]
        } else {
            self.releases_like(suspect)
        };
        let version = |target: &Target| target.solver().version.clone().unwrap_or_default();
        let test = |release: &Target| {
            let limits = self.settings.limits.with_time(tuning::RELEASE_TIME);
            let status = match release.solver().command[0] == suspect.solver().command[0] {
                true => "bad",
                false => {
                    let (witnesses, sought) = (finding.witness.as_slice(), Sought::Like(finding));
                    let verdict = verdict(document, witnesses, sought, release, &limits).ok();
                    let verdict = verdict.filter(|_| !interrupt::requested());
                    verdict.map_or("skipped", |it| it.word())
                }
            };
            Release {
                version: version(release),
                status: status.into(),
            }
        };
        // From the last release up to its own as far as the first that passes, unless it turns out to be new.
        let found_in = version(suspect);
        let own = others
            .partition_point(|it| Version::of_build(&version(it)) <= Version::of_build(&found_in));
        for release in others[own.saturating_sub(1)..].iter().map(test) {
            let has_passed = release.status == "good";
            signature.releases.push(release);
            if has_passed {
                break;
            }
        }
        signature.fixed_in = first_fix(&signature.releases, &found_in);

        let all = self.store.lock().list();

        let mut same = all
            .iter()
            .filter(|bug| bug.reduced && bug.has_cause_of(id, finding, product, &signature));
        let is_fixed = |bug: &Listed| {
            let triggers = self.store.lock().triggers(bug.id);
            finding.specific_site().is_none()
                && matches!(self.replay_once(&triggers, suspect), Verdict::Clean)
        };
        let is_taken = all.iter().any(|bug| bug.reduced && bug.has_id(id));
        if let Some(bug) = same.find(|bug| !is_fixed(bug)) {
            return Placing {
                id: bug.id,
                alias: (!is_taken).then_some(id),
                signature,
            };
        }
        let is_untested = |other: &&Target| {
            let mut tested = signature.releases.iter();
            tested.all(|it| it.version != version(other))
        };
        let rest: Vec<Release> = others.iter().filter(is_untested).map(test).collect();
        signature.releases.extend(rest);
        signature
            .releases
            .sort_by_key(|release| Version::of_build(&release.version));
        // If its signature's id belongs to another bug, it goes by its whole canonical text.
        let id = match is_taken {
            true => BugId::of(finding.kind, product, text),
            false => id,
        };
        Placing {
            id,
            alias: None,
            signature,
        }
    }

    /// Whether this build has the bug of these triggers. A bug that it lacks cannot be what it shows.
    pub(super) fn replay_once(&self, triggers: &[Listed], target: &Target) -> Verdict {
        let name = triggers.first().map(|it| it.trigger.name.clone());
        let key = (name.unwrap_or_default(), target.name().to_owned());
        if let Some(verdict) = self.state.lock().replayed.get(&key) {
            return verdict.clone();
        }
        let verdict = replay_on(triggers, target, &self.settings.limits);
        let verdict = verdict.unwrap_or_else(|error| Verdict::Skipped(format!("{error:#}")));
        self.state.lock().replayed.insert(key, verdict.clone());
        verdict
    }

    /// Notes which of the known bugs that look like this one its build does not show.
    pub(super) fn tell_from_known(&self, bug: &Listed) -> Result<()> {
        let suspect = self.suspect(&bug.trigger);
        let Some(suspect) = suspect.filter(|_| bug.finding.specific_site().is_none()) else {
            return Ok(());
        };
        for old in self.settings.known.matching(bug) {
            let is_shown = matches!(self.replay_once(old, suspect), Verdict::Shows(_));
            if !is_shown && !interrupt::requested() {
                self.store.lock().tell_apart(bug.id, old[0].id)?;
            }
        }
        Ok(())
    }

    /// The installed releases of the suspect's family, with its own arguments, oldest first.
    fn releases_like(&self, suspect: &Target) -> &[Target] {
        let mut targets = self.settings.targets.iter();
        let position = targets.position(|target| std::ptr::eq(target, suspect));
        let Some(releases) = position.map(|position| &self.releases[position]) else {
            return &[];
        };
        releases.get_or_init(|| {
            let (own, family) = (suspect.solver(), suspect.solver().family);
            let arguments = shell_words(family.split_command(&own.command).2);
            let installed = releases::installed()
                .into_iter()
                .filter(|release| release.family == family);
            let opened = installed.filter_map(|release| {
                let mut solver =
                    Solver::open(&format!("{family}@{} {arguments}", release.version)).ok()?;
                solver.version = Some(release.version);
                solver.trusted_options = own.trusted_options.clone();
                Some(Target::new(solver))
            });
            opened.collect()
        })
    }
}
