//! Repeating a finding as a maintainer would: from a file, in a fresh process.

use std::time::{Duration, Instant};

use anyhow::Result;
use smtquake_solver::{Limits, Plan, interrupt};

use super::{Document, Execution, Finding, Invocation, Kind, Rate, Subject, judge};
use crate::Target;

/// A crash that shows in this many runs in a row is taken to show in all. Fewer do for a slow one.
const STEADY_RUNS: u32 = 10;
/// The runs by which a rate is measured: at most, for a crash and for a wrong answer, and at least.
const MOST_RUNS: [u32; 2] = [24, 6];
const LEAST_RUNS: u32 = 6;
/// Past this, the least number of runs has to do.
const MEASURING_TIME: Duration = Duration::from_secs(5);

/// A finding as it showed again, and the run that showed it.
pub type Confirmed = Option<(Finding, Execution)>;

/// Runs the execution's text again, and judges the reply by that text and the witness's alone.
pub fn confirm(
    finding: &Finding,
    first: &Execution,
    target: &Target,
    limits: &Limits,
) -> Result<Confirmed> {
    let second = [first.invocation.clone().execute_afresh(target, limits)?];

    let repeated = if finding.proved {
        let document = Document::read(&first.invocation.text).ok();
        let script = document.as_ref().and_then(Document::script);
        let subject = Subject {
            script,
            witnesses: finding.witness.as_slice(),
            ..Subject::default()
        };
        judge(&subject, &second).into_iter().find(|again| {
            again.proved
                && (again.kind, &again.site) == (finding.kind, &finding.site)
                && ((again.check, again.question) == (finding.check, finding.question)
                    || again.kind == Kind::Crash)
        })
    } else if finding.kind == Kind::Slow {
        crate::oracles::optional::is_slow_again(first, &second[0]).then(|| finding.clone())
    } else {
        // Another solver was the evidence, so there is only the answer to repeat.
        let reply = |execution: &Execution| {
            execution
                .judged(finding.check)
                .map(|c| (c.answer, c.self_check_failed))
        };
        (reply(&second[0]) == reply(first)).then(|| finding.clone())
    };
    let [second] = second;
    Ok(repeated.map(|again| {
        (
            Finding {
                execution: 0,
                ..again
            },
            second,
        )
    }))
}

/// As `confirm`, but a crash has to show several times in a row.
pub fn confirm_steady(
    finding: &Finding,
    first: &Execution,
    target: &Target,
    limits: &Limits,
) -> Result<Confirmed> {
    let (started, mut runs) = (Instant::now(), 0);
    loop {
        let confirmed = confirm(finding, first, target, limits)?;
        runs += 1;
        if confirmed.is_none()
            || finding.kind != Kind::Crash
            || runs == STEADY_RUNS
            || started.elapsed() > MEASURING_TIME
        {
            return Ok(confirmed);
        }
    }
}

/// For a proved finding that a run has failed to show: counts how often it does show. `None` if never.
pub fn confirm_flaky(
    finding: &Finding,
    first: &Execution,
    target: &Target,
    limits: &Limits,
) -> Result<Confirmed> {
    let most = if finding.proved {
        MOST_RUNS[usize::from(finding.kind != Kind::Crash)]
    } else {
        0
    };
    // The run that failed counts too.
    let (started, mut rate, mut confirmed) = (Instant::now(), Rate { shown: 0, runs: 1 }, None);
    while rate.runs < most && (rate.runs < LEAST_RUNS || started.elapsed() < MEASURING_TIME) {
        let run_started = Instant::now();
        let again = confirm(finding, first, target, limits)?;
        // What has never shown, and runs to the limit instead, takes another path in a fresh process.
        let is_in_vain = rate.shown == 0 && again.is_none() && run_started.elapsed() >= limits.time;
        if interrupt::requested() || is_in_vain {
            break;
        }
        rate = Rate {
            shown: rate.shown + u32::from(again.is_some()),
            runs: rate.runs + 1,
        };
        confirmed = confirmed.or(again);
    }
    Ok(confirmed.map(|(finding, execution)| (finding.into_flaky(rate), execution)))
}

/// For a finding that a fresh process does not show: confirms it after the scripts that its process had run
/// before, and with the commands that followed each. The execution's text is then that transcript.
pub fn confirm_after_earlier(
    finding: &Finding,
    first: &Execution,
    target: &Target,
    limits: &Limits,
) -> Result<Confirmed> {
    let all = if finding.proved {
        first.transcript.scripts()
    } else {
        0
    };
    for count in [2, 30]
        .into_iter()
        .filter(|&count| count < all)
        .chain((all > 0).then_some(all))
    {
        let text = first.transcript.text(count);
        let Ok(checks) = Document::read(&text).map(|document| document.check_count()) else {
            continue;
        };
        let questions = |text| Document::read(text).map_or(0, |it| it.question_count());
        let later = Finding {
            question: finding.question.map(|own| {
                own + questions(&text).saturating_sub(questions(&first.invocation.text))
            }),
            check: checks.saturating_sub(first.invocation.plan.checks) + finding.check,
            ..finding.clone()
        };
        let invocation = Invocation {
            text,
            plan: Plan {
                checks,
                models: true,
            },
            ..first.invocation.clone()
        };
        let execution = invocation.answered(target, first.run.clone());
        if let Some(confirmed) = confirm_steady(&later, &execution, target, limits)? {
            return Ok(Some(confirmed));
        }
    }
    Ok(None)
}
