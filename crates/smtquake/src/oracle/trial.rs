//! Judging a given file on some solvers, from the first run to the repeated finding.

use anyhow::Result;
use smtquake_solver::{Ending, Limits};

use super::{Document, Finding, Form, Hearing, Kind, Optional, Subject, confirm, judge};
use crate::target::Target;

const SAMPLES: usize = 64;

pub struct Trial<'t> {
    /// One for each solver, in their order.
    pub hearings: Vec<Hearing<'t>>,
    pub findings: Vec<Finding>,
}

/// Asks each solver for models first. One that shows nothing that way also gets the file as written.
pub fn try_document<'t>(
    document: &Document,
    witnesses: &[String],
    targets: &'t [Target],
    limits: &Limits,
    oracles: &[Optional],
) -> Result<Trial<'t>> {
    let subject =
        Subject { script: document.script(), witnesses, samples: SAMPLES, oracles, ..Subject::default() };
    let form = if subject.script.is_some() { Form::WithModels } else { Form::AsWritten };
    let ask = |target| document.question(target, form).ask(target, limits);
    let mut hearings = targets.iter().map(ask).collect::<Result<Vec<_>>>()?;
    let mut findings = judge(&subject, &hearings);

    for (at, target) in targets.iter().enumerate() {
        let is_guilty =
            |findings: &[Finding]| findings.iter().any(|found| found.hearing == at && found.proved);
        let as_written = document.question(target, Form::AsWritten);
        let first = &hearings[at];
        if is_guilty(&findings)
            || first.run.ending == Ending::TimeLimit
            || as_written.text == first.question.text
        {
            continue;
        }
        let mut second = as_written.ask(target, limits)?;
        // Its own first model is a witness against it too.
        let own = hearings[at].reply.checks.iter().filter_map(|check| check.model.clone());
        let witnesses: Vec<String> = witnesses.iter().cloned().chain(own).collect();
        std::mem::swap(&mut hearings[at], &mut second);
        let again = judge(&Subject { witnesses: &witnesses, ..subject }, &hearings);
        if is_guilty(&again) {
            findings.retain(|found| found.hearing != at && found.proved);
            findings.extend(again.into_iter().filter(|found| found.hearing == at));
        } else if !second.is_rejected() || hearings[at].is_rejected() {
            hearings[at] = second;
        }
    }

    for finding in findings.iter_mut().filter(|finding| finding.kind == Kind::Crash) {
        if confirm(finding, &hearings[finding.hearing], limits)?.is_none() {
            finding.proved = false;
            finding.evidence += " It did not repeat.";
        }
    }
    findings.sort_by_key(|finding| (finding.check, finding.hearing));
    Ok(Trial { hearings, findings })
}
