//! Judging a given file on some solvers, from the first run to the repeated finding.

use anyhow::Result;
use smtquake_solver::{Ending, Limits};

use super::judge::{Judgement, assess};
use super::unjudged::passed_over;
use super::{Document, Finding, Form, Hearing, Kind, Optional, Subject, Unjudged, confirm, confirm_flaky};
use crate::Target;

const SAMPLES: usize = 64;

pub struct Trial {
    /// One for each solver, in their order.
    pub hearings: Vec<Hearing>,
    pub findings: Vec<Finding>,
    pub unjudged: Vec<Unjudged>,
}

/// Asks each solver for models first. One that shows nothing that way also gets the file as written.
pub fn try_document(
    document: &Document,
    witnesses: &[String],
    targets: &[Target],
    limits: &Limits,
    oracles: &[Optional],
) -> Result<Trial> {
    let subject =
        Subject { script: document.script(), witnesses, samples: SAMPLES, oracles, ..Subject::default() };
    let form = if subject.script.is_some() { Form::WithModels } else { Form::AsWritten };
    let ask = |target| document.question(target, form).ask(target, limits);
    let mut hearings = targets.iter().map(ask).collect::<Result<Vec<_>>>()?;
    let Judgement { mut findings, mut unjudged } = assess(&subject, &hearings);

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
        if let Some(doubt) = as_written.doubt.as_ref().filter(|_| first.question.doubt.is_none()) {
            unjudged.push(Unjudged::new(&hearings, at, None, "its answers to the file as written", doubt));
        }
        // Its own first model is a witness against it too.
        let own = first.reply.checks.iter().filter_map(|check| check.model.clone());
        let witnesses: Vec<String> = witnesses.iter().cloned().chain(own).collect();
        let first = std::mem::replace(&mut hearings[at], as_written.ask(target, limits)?);
        let again = assess(&Subject { witnesses: &witnesses, ..subject }, &hearings);
        let is_guilty = is_guilty(&again.findings);
        if is_guilty || (first.is_rejected() && !hearings[at].is_rejected()) {
            findings.retain(|found| found.hearing != at && (found.proved || !is_guilty));
            findings.extend(again.findings.into_iter().filter(|found| found.hearing == at));
            unjudged.retain(|it| it.hearing != at);
            unjudged.extend(again.unjudged.into_iter().filter(|it| it.hearing == at));
        } else {
            hearings[at] = first;
        }
    }

    for finding in &mut findings {
        finding.expert_options = targets[finding.hearing].expert_options(&hearings[finding.hearing]);
    }
    for finding in findings.iter_mut().filter(|finding| finding.kind == Kind::Crash) {
        let (hearing, first) = (finding.hearing, &hearings[finding.hearing]);
        if confirm(finding, first, &targets[hearing], limits)?.is_none() {
            match confirm_flaky(finding, first, &targets[hearing], limits)? {
                Some((flaky, _)) => *finding = Finding { hearing, ..flaky },
                None => {
                    (finding.proved, finding.evidence) =
                        (false, format!("{} It did not repeat.", finding.evidence))
                }
            }
        }
    }
    if let Some(script) = subject.script {
        unjudged.retain(|it| !it.is_confirmed(script));
        unjudged.extend((0..hearings.len()).flat_map(|at| passed_over(script, &hearings, at)));
    }
    findings.sort_by_key(|finding| (finding.check, finding.hearing));
    unjudged.sort_by_key(|it| (it.hearing, it.check));
    Ok(Trial { hearings, findings, unjudged })
}
