//! Where a reduced trigger belongs: by its form, its stack, and the installed releases that show it.

use std::time::Duration;

use smtquake_solver::{Limits, Solver, releases};

use super::{Campaign, group};
use crate::oracle::{Document, Finding, Hearing, Kind, Sought, verdict};
use crate::store::{Placing, Release, Standing, bug_id, version_key};
use crate::sync::lock;
use crate::target::Target;

/// A reduced trigger is answered at once, or not at all.
const RELEASE_TIME: Duration = Duration::from_secs(1);
/// Of wall time, with room for a busy machine.
const DEBUGGER_TIME: Duration = Duration::from_secs(20);

impl Campaign<'_> {
    pub(super) fn place(&self, finding: &Finding, document: &Document, hearing: &Hearing) -> Placing {
        let suspect = hearing.target;
        let (family, text) = (suspect.solver().family, document.text());
        let form = document.script().map(|script| group::form(script, text));
        let cause = group::reduced_cause(finding, form.as_deref().unwrap_or(&[text.to_owned()]));
        let id = bug_id(finding.kind, family, &cause);
        let mut standing = Standing { form: form.unwrap_or_default(), ..Standing::default() };
        if finding.kind == Kind::Crash && finding.telling_site().is_none() {
            let limits = Limits { time: DEBUGGER_TIME, ..self.plan.limits };
            standing.stack = suspect.stack_at_fault(&hearing.question.arguments, text, &limits);
        }

        // Only as far as its first fix, unless it turns out to be new.
        let found_in = version_key(suspect.solver().version.as_deref().unwrap_or_default());
        let others = self.releases_like(suspect);
        let test = |release: &Target| {
            let limits = Limits { time: RELEASE_TIME, ..self.plan.limits };
            let verdict =
                verdict(document, finding.witness.as_slice(), Sought::Like(finding), release, &limits);
            let status = verdict
                .ok()
                .filter(|_| !smtquake_solver::interrupt::requested())
                .map_or("skipped", |it| it.word());
            Release { version: release.solver().version.clone().unwrap_or_default(), status: status.into() }
        };
        let key = |release: &Target| version_key(release.solver().version.as_deref().unwrap_or_default());
        for release in others.iter().filter(|release| key(release) > found_in).map(test) {
            standing.fixed_in = (release.status == "good").then(|| release.version.clone());
            standing.releases.push(release);
            if standing.fixed_in.is_some() {
                break;
            }
        }

        let all = lock(&self.store).list();
        let namesake = all.iter().find(|bug| bug.reduced && (bug.id == id || bug.aliases.contains(&id)));
        let is_apart = namesake
            .is_some_and(|bug| finding.telling_site().is_none() && bug.standing.is_apart_from(&standing));
        let kin = || all.iter().find(|bug| bug.is_kin(finding, family.name(), &standing));
        if let Some(bug) = namesake.filter(|_| !is_apart).or_else(kin) {
            return Placing { id: bug.id.clone(), alias: namesake.is_none().then_some(id), standing };
        }
        let is_tested =
            |release: &&Target| standing.releases.iter().any(|it| version_key(&it.version) == key(release));
        let rest: Vec<Release> =
            others.iter().filter(|it| !is_tested(it) && key(it) != found_in).map(test).collect();
        let own = suspect.solver().version.clone().map(|version| Release { version, status: "bad".into() });
        standing.releases.extend(rest.into_iter().chain(own));
        standing.releases.sort_by_key(|release| version_key(&release.version));
        // Its form's id belongs to another bug, so it goes by its whole canonical text.
        Placing { id: if is_apart { bug_id(finding.kind, family, text) } else { id }, alias: None, standing }
    }

    /// The installed releases of the suspect's family, with its arguments, oldest first.
    fn releases_like(&self, suspect: &Target) -> &[Target] {
        let position = self.plan.targets.iter().position(|target| std::ptr::eq(target, suspect));
        let Some(releases) = position.map(|position| &self.releases[position]) else { return &[] };
        releases.get_or_init(|| {
            let Solver { family, command, .. } = suspect.solver();
            let arguments = crate::store::shell_words(&command[1..]);
            let installed = releases::installed().into_iter().filter(|release| release.family == *family);
            let opened = installed.filter_map(|release| {
                let mut solver = Solver::open(&format!("{family}@{} {arguments}", release.version)).ok()?;
                solver.version = Some(release.version);
                Some(Target::new(solver))
            });
            opened.collect()
        })
    }
}
