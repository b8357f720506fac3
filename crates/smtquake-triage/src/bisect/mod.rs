//! Finds the first build that shows a bug, and the first that no longer does.

pub mod git;
mod search;

use anyhow::{Result, ensure};
use serde::Serialize;
use smtquake_oracle::{Document, Finding, Kind, Sought, Target, Verdict, offered_models, verdict};
use smtquake_solver::{Family, Limits, Solver, interrupt, releases};
use tracing::info;

/// The bug that is looked for, and how to test one build for it.
pub struct Probe<'p> {
    pub document: &'p Document<'p>,
    pub witnesses: Vec<String>,
    pub kind: Option<Kind>,
    pub limits: Limits,
}

impl Probe<'_> {
    fn test(&self, name: &str, target: Result<&Target, String>) -> Result<Verdict> {
        let sought = self.kind.map_or(Sought::Any, Sought::Kind);
        let verdict = match target {
            Ok(target) => verdict(self.document, &self.witnesses, sought, target, &self.limits)?,
            Err(reason) => Verdict::Skipped(reason),
        };
        ensure!(!interrupt::requested(), "interrupted");
        match &verdict {
            Verdict::Shows(finding) => info!("{name}: bad ({})", finding.kind.name()),
            Verdict::Clean => info!("{name}: good"),
            Verdict::Skipped(reason) => info!("{name}: skipped ({reason})"),
        }
        Ok(verdict)
    }
}

#[derive(Serialize)]
pub struct Bisected {
    pub first_bad: Option<String>,
    pub first_fixed: Option<String>,
    /// Skipped builds just before each of those, any of which may be the true one.
    pub maybe_bad: Vec<String>,
    pub maybe_fixed: Vec<String>,
    pub finding: Option<Finding>,
    tested: Vec<Tested>,
}

#[derive(Serialize)]
struct Tested {
    name: String,
    status: &'static str,
    reason: Option<String>,
}

pub type Build = (String, Result<Target, String>);

pub fn published(family: Family) -> Result<Vec<Build>> {
    let (installed, mut builds) = (releases::installed(), Vec::new());
    for version in releases::available(family)? {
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
            name,
            opened.map(Target::new).map_err(|error| error.to_string()),
        ));
    }
    Ok(builds)
}

/// Bugs come and go between releases, and a run is cheap, so every one is tested.
pub fn test_all(builds: Vec<Build>, probe: &mut Probe) -> Result<Vec<(String, Verdict)>> {
    if probe.witnesses.is_empty() || builds.len() < 8 {
        let newest = builds
            .iter()
            .rev()
            .filter_map(|(_, target)| target.as_ref().ok())
            .take(8);
        probe
            .witnesses
            .extend(offered_models(probe.document, newest, &probe.limits));
    }
    let test = |(name, target): &Build| {
        Ok((
            name.clone(),
            probe.test(name, target.as_ref().map_err(String::clone))?,
        ))
    };
    let verdicts = builds.iter().map(test).collect::<Result<Vec<_>>>()?;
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
pub fn conclude(verdicts: Vec<(String, Verdict)>) -> Bisected {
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
        skipped.map(|(name, _)| name.clone()).collect()
    };
    let tested = verdicts.iter().map(|(name, verdict)| Tested {
        name: name.clone(),
        status: verdict.word(),
        reason: match verdict {
            Verdict::Skipped(reason) => Some(reason.clone()),
            _ => None,
        },
    });
    Bisected {
        first_bad: bad.map(|at| verdicts[at].0.clone()),
        first_fixed: fixed.map(|at| verdicts[at].0.clone()),
        maybe_bad: skipped_before(bad),
        maybe_fixed: skipped_before(fixed),
        finding: bad.and_then(|at| shown(&verdicts[at].1)).cloned(),
        tested: tested.collect(),
    }
}
