//! Finds the first build that shows a bug, and the first that no longer does.

pub mod git;
pub mod options;
mod search;

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use smtquake_oracle::{
    Document, Finding, Kind, Slowdown, Sought, Target, Timed, Verdict, offered_models, verdict,
};
use smtquake_solver::releases::Version;
use smtquake_solver::{Family, Limits, Solver, interrupt, releases};
use tracing::info;

/// The bug that is looked for, and how to test one build for it.
pub struct Probe<'p> {
    pub document: &'p Document<'p>,
    pub witnesses: Vec<String>,
    pub kind: Option<Kind>,
    pub limits: Limits,
    pub slowdown: Slowdown,
    /// For a slowdown or a lost answer: the build that has done best so far.
    pub baseline: Option<(String, Timed)>,
}

/// A build's name in the JSON, and what tells a reader which it is.
#[derive(Clone)]
pub struct Label {
    pub name: String,
    pub description: String,
}

impl Probe<'_> {
    fn test(&mut self, label: &Label, target: Result<&Target, String>) -> Result<Verdict> {
        let sought = self.kind.map_or(Sought::Any, Sought::Kind);
        let verdict = match (target, self.regression()) {
            (Ok(target), Some(kind)) => self.test_beside_baseline(label, target, kind)?,
            (Ok(target), None) => {
                verdict(self.document, &self.witnesses, sought, target, &self.limits)?
            }
            (Err(reason), _) => Verdict::Skipped(reason),
        };
        ensure!(!interrupt::requested(), "interrupted");
        let name = &label.description;
        match &verdict {
            Verdict::Shows(finding) => info!("{name}: bad ({})", finding.kind.name()),
            Verdict::Clean => info!("{name}: good"),
            Verdict::Skipped(reason) => info!("{name}: skipped ({reason})"),
        }
        Ok(verdict)
    }

    /// The kind, if it takes another build to see it.
    pub fn regression(&self) -> Option<Kind> {
        self.kind
            .filter(|it| matches!(it, Kind::Slow | Kind::Incomplete))
    }

    fn test_beside_baseline(
        &mut self,
        label: &Label,
        target: &Target,
        kind: Kind,
    ) -> Result<Verdict> {
        let slow = self
            .baseline
            .as_ref()
            .map_or(Duration::ZERO, |it| self.slowdown.beyond(&it.1));
        let run = |time: Duration| -> Result<_> {
            let (timed, execution) = self.document.time(target, &self.limits.with_time(time))?;
            let beside = |(name, baseline): &(String, Timed)| {
                timed.regression((&execution, target), kind, (name, baseline), self.slowdown)
            };
            Ok((self.baseline.as_ref().and_then(beside), timed))
        };
        let (finding, mut timed) = run(self.limits.time.max(slow))?;
        if let Some(finding) = finding {
            let again;
            (again, timed) = run(if kind == Kind::Slow {
                slow
            } else {
                self.limits.time.max(slow)
            })?;
            if again.is_some() {
                return Ok(Verdict::Shows(finding.into()));
            }
        }
        let has_lost = self
            .baseline
            .as_ref()
            .and_then(|it| timed.losses(&it.1).next());
        if has_lost.is_some() || timed.decided().next().is_none() {
            // An `unknown` in a decidable logic needs no other build.
            let is_unknown =
                kind == Kind::Incomplete && timed.answers.iter().any(|it| it == "unknown");
            let alone = is_unknown
                .then(|| verdict(self.document, &[], Sought::Kind(kind), target, &self.limits))
                .transpose()?;
            let way = has_lost.map_or(timed.answers[0].clone(), |it| it.1);
            return Ok(alone
                .filter(|it| shown(it).is_some())
                .unwrap_or(Verdict::Skipped(format!("no answer: {way}"))));
        }
        let rank = |it: &Timed| (it.decided().count(), -it.seconds);
        if self
            .baseline
            .as_ref()
            .is_none_or(|(_, baseline)| rank(&timed) > rank(baseline))
        {
            self.baseline = Some((label.description.clone(), timed));
        }
        Ok(Verdict::Clean)
    }
}

#[derive(Serialize)]
pub struct Bisected {
    pub first_bad: Option<String>,
    pub first_fixed: Option<String>,
    /// If it came back and has stayed: the first build after the last good one.
    pub bad_again: Option<String>,
    /// Whether no build before the first bad one was good, so that the bug may be older.
    pub is_bad_from_start: bool,
    /// Skipped builds just before each of those, any of which may be the true one.
    pub maybe_bad: Vec<String>,
    pub maybe_fixed: Vec<String>,
    pub finding: Option<Finding>,
    tested: Vec<Tested>,
}

impl Bisected {
    pub fn describe<'d>(&'d self, name: &'d str) -> &'d str {
        self.tested
            .iter()
            .find(|it| it.name == name)
            .map_or(name, |it| &it.description)
    }
}

#[derive(Serialize)]
struct Tested {
    name: String,
    description: String,
    status: &'static str,
    reason: Option<String>,
}

pub type Build = (Label, Result<Target, String>);

/// Those from one version to another, if the range is `OLD..NEW`. Either may be left out.
pub fn published(family: Family, range: Option<&str>) -> Result<Vec<Build>> {
    let (oldest, newest) = range
        .unwrap_or("..")
        .split_once("..")
        .context("with --releases, --range is OLD..NEW, such as 4.8.7..4.12.2")?;
    let is_within = |version: &String| {
        let own = Version::of_build(version);
        (oldest.is_empty() || Version::of_build(oldest) <= own)
            && (newest.is_empty() || own <= Version::of_build(newest))
    };
    let (installed, mut builds) = (releases::installed(), Vec::new());
    for version in releases::available(family)?.into_iter().filter(is_within) {
        let name = format!("{family}@{version}");
        if !installed
            .iter()
            .any(|release| release.family == family && release.version == version)
        {
            info!("installing {name}");
        }
        let opened = releases::install(&name).and_then(|_| Solver::open(&name));
        ensure!(!interrupt::requested(), "interrupted");
        builds.push((
            Label {
                description: name.clone(),
                name,
            },
            opened.map(Target::new).map_err(|error| error.to_string()),
        ));
    }
    ensure!(!builds.is_empty(), "{family} has no release in that range");
    Ok(builds)
}

/// Bugs come and go between releases, and a run is cheap, so every one is tested.
pub fn test_all(builds: Vec<Build>, probe: &mut Probe) -> Result<Vec<(Label, Verdict)>> {
    if probe.regression().is_none() && (probe.witnesses.is_empty() || builds.len() < 8) {
        let newest = builds
            .iter()
            .rev()
            .filter_map(|(_, target)| target.as_ref().ok())
            .take(8);
        probe
            .witnesses
            .extend(offered_models(probe.document, newest, &probe.limits));
    }
    let test_each = |probe: &mut Probe| {
        let test = |(label, target): &Build| {
            Ok((
                label.clone(),
                probe.test(label, target.as_ref().map_err(String::clone))?,
            ))
        };
        builds.iter().map(test).collect::<Result<Vec<_>>>()
    };
    let mut verdicts = test_each(probe)?;
    let later_best = probe.baseline.as_ref().map(|it| &it.0).filter(|best| {
        verdicts
            .first()
            .is_some_and(|it| it.0.description != **best)
    });
    if let Some(best) = later_best.filter(|_| verdicts.iter().all(|it| shown(&it.1).is_none())) {
        info!("no build does worse than an earlier one, so now each is held against {best}");
        verdicts = test_each(probe)?;
    }
    let findings = verdicts.iter().filter_map(|(_, verdict)| shown(verdict));
    let kinds: Vec<Kind> = findings.map(|finding| finding.kind).collect();
    let commonest = kinds.iter().min_by_key(|&kind| {
        (
            usize::MAX - kinds.iter().filter(|&other| other == kind).count(),
            *kind,
        )
    });
    let Some(&kind) = commonest else {
        return Ok(verdicts);
    };
    Ok(verdicts
        .into_iter()
        .map(|(name, verdict)| (name, verdict.narrowed(kind)))
        .collect())
}

fn shown(verdict: &Verdict) -> Option<&Finding> {
    match verdict {
        Verdict::Shows(finding) => Some(finding),
        _ => None,
    }
}

/// `verdicts` are oldest first.
pub fn conclude(verdicts: Vec<(Label, Verdict)>) -> Bisected {
    let bad = verdicts
        .iter()
        .position(|(_, verdict)| shown(verdict).is_some());
    let fixed = bad
        .and_then(|bad| (bad..verdicts.len()).find(|&at| matches!(verdicts[at].1, Verdict::Clean)));
    let skipped_before = |at: Option<usize>| -> Vec<String> {
        let before = &verdicts[..at.unwrap_or(0)];
        let start = before
            .iter()
            .rposition(|(_, verdict)| !matches!(verdict, Verdict::Skipped(_)))
            .map_or(0, |at| at + 1);
        let skipped = before[start..].iter();
        skipped.map(|(label, _)| label.name.clone()).collect()
    };
    let tested = verdicts.iter().map(|(label, verdict)| Tested {
        name: label.name.clone(),
        description: label.description.clone(),
        status: verdict.word(),
        reason: match verdict {
            Verdict::Skipped(reason) => Some(reason.clone()),
            _ => None,
        },
    });
    Bisected {
        first_bad: bad.map(|at| verdicts[at].0.name.clone()),
        is_bad_from_start: bad.is_some_and(|at| {
            verdicts[..at]
                .iter()
                .all(|it| !matches!(it.1, Verdict::Clean))
        }),
        first_fixed: fixed.map(|at| verdicts[at].0.name.clone()),
        bad_again: fixed.and_then(|_| {
            let last_good = verdicts
                .iter()
                .rposition(|it| matches!(it.1, Verdict::Clean))?;
            Some(
                verdicts[last_good..]
                    .iter()
                    .find(|it| shown(&it.1).is_some())?
                    .0
                    .name
                    .clone(),
            )
        }),
        maybe_bad: skipped_before(bad),
        maybe_fixed: skipped_before(fixed),
        finding: bad.and_then(|at| shown(&verdicts[at].1)).cloned(),
        tested: tested.collect(),
    }
}
