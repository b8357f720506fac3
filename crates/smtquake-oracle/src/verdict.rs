//! Whether one more build of a solver shows a bug that is known from another.

use anyhow::Result;
use smtquake_solver::{Answer, Ending, Limits};

use super::{Document, Finding, Kind, Optional, Rate, Unjudged};
use crate::trial::try_with_helper;
use crate::{Helper, SameSolver, Target};

/// A flaky finding is looked for until the chance of having missed it is this small, within a number of runs.
const CHANCE_OF_MISSING: f64 = 0.001;
const MOST_RUNS: u32 = 200;

#[derive(Clone, Debug)]
pub enum Verdict {
    Shows(Box<Finding>),
    Clean,
    /// It rejected the input, ran out of time, or failed in another way, so it says nothing of the bug.
    Skipped(String),
}

/// What is looked for.
#[derive(Clone, Copy)]
pub enum Sought<'s> {
    Any,
    Kind(Kind),
    /// A stored finding. One without proof shows wherever its answer is given again.
    Like(&'s Finding),
}

impl Verdict {
    pub fn word(&self) -> &'static str {
        match self {
            Verdict::Shows(_) => "bad",
            Verdict::Clean => "good",
            Verdict::Skipped(_) => "skipped",
        }
    }

    /// A build that shows another kind of bug says nothing of this one.
    pub fn narrowed(self, kind: Kind) -> Verdict {
        match self {
            // Where no model exists, each is invalid.
            Verdict::Shows(finding)
                if finding.kind != kind
                    && (kind, finding.kind) != (Kind::InvalidModel, Kind::WrongSat) =>
            {
                // A sat with a bad model is still the right answer where unsat was the wrong one.
                let is_mended = (kind, finding.kind) == (Kind::WrongUnsat, Kind::InvalidModel);
                if is_mended {
                    Verdict::Clean
                } else {
                    Verdict::Skipped(format!("another bug: {}", finding.kind.name()))
                }
            }
            verdict => verdict,
        }
    }
}

pub fn verdict(
    document: &Document,
    witnesses: &[String],
    sought: Sought,
    target: &Target,
    limits: &Limits,
) -> Result<Verdict> {
    let runs = if let Sought::Like(Finding {
        flaky: Some(rate), ..
    }) = sought
    {
        runs_to_see(*rate)
    } else {
        1
    };
    for _ in 1..runs {
        let verdict = verdict_of_one_run(document, witnesses, sought, target, limits)?;
        if !matches!(verdict, Verdict::Clean) {
            return Ok(verdict);
        }
    }
    verdict_of_one_run(document, witnesses, sought, target, limits)
}

fn runs_to_see(Rate { shown, runs }: Rate) -> u32 {
    let miss = 1.0 - f64::from(shown.max(1)) / f64::from(runs.max(shown) + 1);
    (CHANCE_OF_MISSING.log(miss).ceil() as u32).clamp(1, MOST_RUNS)
}

fn verdict_of_one_run(
    document: &Document,
    witnesses: &[String],
    sought: Sought,
    target: &Target,
    limits: &Limits,
) -> Result<Verdict> {
    let kind = match sought {
        Sought::Any => None,
        Sought::Kind(kind) => Some(kind),
        Sought::Like(finding) => Some(finding.kind),
    };
    let oracles = if kind == Some(Kind::Incomplete) {
        &[Optional::Incomplete][..]
    } else {
        &[]
    };
    let targets = std::slice::from_ref(target);
    let helper = SameSolver::thorough(targets, limits);
    // A stored finding has its whole proof.
    let needs_help = !matches!(sought, Sought::Like(_) | Sought::Kind(Kind::Crash));
    let trial = try_with_helper(
        document,
        witnesses,
        targets,
        limits,
        oracles,
        needs_help.then_some(&helper as &dyn Helper),
    )?;
    let is_firm = |finding: &&Finding| finding.proved || Some(finding.kind) == kind;
    let firm = trial.findings.iter().filter(is_firm);
    // A false step by another rule is another bug.
    let rule_of = |finding: &Finding| finding.step.as_ref().map(|it| it.rule.clone());
    let sought_rule = if let Sought::Like(finding) = sought {
        rule_of(finding)
    } else {
        None
    };
    if let Some((sought, found)) = sought_rule
        .zip(trial.findings.iter().find_map(rule_of))
        .filter(|it| it.0 != it.1)
    {
        return Ok(Verdict::Skipped(format!(
            "another bug: a false step by `{found}`, not by `{sought}`"
        )));
    }
    let best = firm.min_by_key(|finding| (Some(finding.kind) != kind, finding.kind));
    if let Some(finding) = best {
        let shows = Verdict::Shows(Box::new(finding.clone()));
        return Ok(kind.map_or(shows.clone(), |kind| shows.narrowed(kind)));
    }

    let execution = &trial.executions[0];
    let last = document.check_count().saturating_sub(1);
    let check = if let Sought::Like(finding) = sought {
        finding.check.min(last)
    } else {
        last
    };
    if let Sought::Like(finding) = sought
        && !finding.proved
    {
        let is_again = match finding.kind {
            Kind::Slow => execution.run.wall >= crate::oracles::optional::SLOW_TIME,
            Kind::InvalidModel | Kind::Incomplete | Kind::Crash => false,
            _ => execution.word(check) == finding.answer,
        };
        if is_again {
            return Ok(Verdict::Shows(Box::new(finding.clone())));
        }
    }
    if matches!(execution.word(check), "rejected" | "none")
        && let Some(failure) = target.start_failure()
    {
        return Ok(Verdict::Skipped(format!("it does not start: {failure}")));
    }
    // A build that gives the same answer, which we can no longer judge, has shown no fix.
    let doubted = match kind {
        Some(Kind::WrongUnsat) => Unjudged::UNSAT,
        Some(Kind::WrongSat | Kind::InvalidModel) => Unjudged::SAT,
        _ => "",
    };
    let mut all_unjudged = trial.unjudged.iter();
    let unjudged = all_unjudged.find(|it| it.check == Some(check) && it.what == doubted);
    // The stored witness no longer shows a reply to be wrong, but one that was not judged at all shows no fix.
    let is_of_response = matches!(
        kind,
        Some(
            Kind::WrongRewrite
                | Kind::WrongOptimum
                | Kind::InvalidInterpolant
                | Kind::InvalidAbduct
                | Kind::InvalidProof
        )
    );
    let mut responses = trial
        .unjudged
        .iter()
        .filter(|it| is_of_response && it.what.starts_with('`'));
    let unread = responses
        .find(|it| it.reason != Unjudged::NO_WITNESS && !it.what.starts_with("`get-model"));
    let any_doubt = execution.invocation.doubt.as_ref();
    let doubt = any_doubt.filter(|_| kind != Some(Kind::Crash));
    let doubt = doubt.filter(|_| document.script().is_some() || kind.is_some());
    Ok(Verdict::Skipped(
        match (execution.word(check), unjudged, doubt) {
            ("rejected", ..) => {
                format!(
                    "it rejects the input: {}",
                    execution.reply.rejection.as_deref().unwrap_or("?")
                )
            }
            ("timeout", ..) => "it timed out".into(),
            ("memout", ..) => "it ran out of memory".into(),
            ("crash", ..) => "it crashed once, and not again".into(),
            ("none", ..) if document.check_count() > 0 => "it gave no answer".into(),
            ("none", ..) if execution.run.ending != Ending::Exit(0) => {
                "it did not run the input to its end".into()
            }
            (.., Some(doubt)) => doubt.clone(),
            (_, Some(unjudged), _) => format!("it answers {doubted}, and {}", unjudged.reason),
            _ => match unread {
                Some(unread) => format!("{} was not judged: {}", unread.what, unread.reason),
                None => return Ok(Verdict::Clean),
            },
        },
    ))
}

/// The models that these solvers give for the document. Each may turn out to be a witness against another.
pub fn offered_models<'t>(
    document: &Document,
    solvers: impl IntoIterator<Item = &'t Target>,
    limits: &Limits,
) -> Vec<String> {
    let judged = solvers.into_iter().filter(|_| document.script().is_some());
    let executions = judged.filter_map(|solver| {
        let invocation = document.invocation(solver, super::Variant::WithModels);
        invocation.execute(solver, limits).ok()
    });
    let replies = executions.flat_map(|execution| execution.reply.checks);
    let satisfied = replies.filter(|reply| reply.answer == Answer::Sat);
    satisfied.filter_map(|reply| reply.model).collect()
}
