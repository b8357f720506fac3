//! Repeating a finding as a maintainer would: from a file, in a fresh process.

use anyhow::Result;
use smtquake_solver::{Limits, Plan};

use super::{Document, Finding, Hearing, Kind, Question, Subject, judge};

/// Runs the hearing's text again, and judges the reply by that text and the witness's alone.
/// Gives the finding as it then shows, and the new hearing.
pub fn confirm<'t>(
    finding: &Finding,
    first: &Hearing<'t>,
    limits: &Limits,
) -> Result<Option<(Finding, Hearing<'t>)>> {
    let second = [first.question.clone().ask_afresh(first.target, limits)?];

    let repeated = if finding.proved {
        let document = Document::read(&first.question.text).ok();
        let script = document.as_ref().and_then(Document::script);
        let subject = Subject { script, witnesses: finding.witness.as_slice(), ..Subject::default() };
        judge(&subject, &second).into_iter().find(|again| {
            again.proved
                && (again.kind, &again.site) == (finding.kind, &finding.site)
                && (again.check == finding.check || again.kind == Kind::Crash)
        })
    } else if finding.kind == Kind::Slow {
        super::optional::is_slow_again(first, &second[0]).then(|| finding.clone())
    } else {
        // Another solver was the evidence, so there is only the answer to repeat.
        let reply =
            |hearing: &Hearing| hearing.judged(finding.check).map(|c| (c.answer, c.self_check_failed));
        (reply(&second[0]) == reply(first)).then(|| finding.clone())
    };
    let [second] = second;
    Ok(repeated.map(|again| (Finding { hearing: 0, ..again }, second)))
}

/// For a finding that a fresh process does not show: confirms it after the scripts that its process had run
/// before. The hearing's text is then that transcript.
pub fn confirm_after_earlier<'t>(
    finding: &Finding,
    first: &Hearing<'t>,
    limits: &Limits,
) -> Result<Option<(Finding, Hearing<'t>)>> {
    let all = if finding.proved { first.transcript.scripts() } else { 0 };
    for count in [2, 30].into_iter().filter(|&count| count < all).chain((all > 0).then_some(all)) {
        let text = first.transcript.text(count);
        let Ok(checks) = Document::read(&text).map(|document| document.check_count()) else { continue };
        let later = Finding {
            check: checks.saturating_sub(first.question.plan.checks) + finding.check,
            ..finding.clone()
        };
        let question = Question { text, plan: Plan { checks, models: true }, ..first.question.clone() };
        if let Some(confirmed) = confirm(&later, &question.answered(first.target, first.run.clone()), limits)?
        {
            return Ok(Some(confirmed));
        }
    }
    Ok(None)
}
