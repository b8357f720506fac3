//! Repeating a finding as a maintainer would: from a file, in a fresh process.

use std::io::Write;

use anyhow::{Context, Result};
use smtquake_solver::Limits;

use super::{Document, Finding, Hearing, Kind, Subject, judge};

/// Runs the hearing's text again, and judges the reply by that text and the witness's alone.
/// Gives the finding as it then shows, and the new hearing.
pub fn confirm<'t>(
    finding: &Finding,
    first: &Hearing<'t>,
    limits: &Limits,
) -> Result<Option<(Finding, Hearing<'t>)>> {
    let (target, question) = (first.target, first.question.clone());
    let mut file = tempfile::Builder::new().prefix("smtquake-").suffix(".smt2").tempfile();
    if let Ok(open) = &mut file {
        open.write_all(question.text.as_bytes()).context("cannot write a temporary file")?;
    }
    let file = file.context("cannot create a temporary file")?;
    let run = target.run_file(&question.arguments, file.path(), limits)?;
    let second = [question.answered(target, run)];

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
