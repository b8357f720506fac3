//! Judging a given file on some solvers, from the first run to the repeated finding.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use anyhow::Result;
use smtquake_solver::{Ending, Limits};

use super::judge::{Judgement, assess};
use super::oracles::reasoning::LOG;
use super::unjudged::passed_over;
use super::{
    Document, Execution, Finding, Kind, Optional, Subject, Unjudged, Variant, classify, confirm,
    confirm_flaky,
};
use crate::{Helper, SameSolver, StepCounts, Target, TriedSteps, wrong_answer_from_step};

const SAMPLES: usize = 64;

pub struct Trial {
    /// One for each solver, in their order.
    pub executions: Vec<Execution>,
    pub findings: Vec<Finding>,
    pub unjudged: Vec<Unjudged>,
    /// For each solver, the steps of its proofs and logs.
    pub steps: Vec<StepCounts>,
}

impl Trial {
    /// Gives each finding its tier. A run's findings of one kind share that of the first.
    pub fn classify(&mut self, targets: &[Target], limits: &Limits) -> Result<()> {
        let mut firsts: HashMap<(usize, Kind), Finding> = HashMap::new();
        for finding in &mut self.findings {
            let at = finding.execution;
            match firsts.entry((at, finding.kind)) {
                Entry::Occupied(first) => {
                    let Finding {
                        rating,
                        expert_options,
                        needed_flags,
                        mode,
                        ..
                    } = first.get().clone();
                    *finding = Finding {
                        rating,
                        expert_options,
                        needed_flags,
                        mode,
                        ..finding.clone()
                    };
                }
                Entry::Vacant(first) => {
                    classify(finding, &self.executions[at], &targets[at], limits)?;
                    first.insert(finding.clone());
                }
            }
        }
        Ok(())
    }

    /// Why finding nothing says nothing.
    pub fn why_untested(&self, targets: &[Target]) -> Option<String> {
        let runs = targets.iter().zip(&self.executions);
        let idle: Vec<_> = runs.filter(|(target, it)| !has_run(target, it)).collect();
        for (target, _) in &idle {
            if let Some(failure) = target.start_failure() {
                return Some(format!("{} does not start: {failure}", target.name()));
            }
        }
        let reason = match self.executions.iter().all(Execution::is_rejected) {
            true => "every solver rejects it",
            false => "no solver answers it",
        };
        (idle.len() == targets.len()).then(|| reason.into())
    }
}

/// A solver that runs out of time or memory has been tested, unless it does so on any script.
fn has_run(target: &Target, execution: &Execution) -> bool {
    match (execution.word(0), execution.invocation.plan.checks) {
        ("none", 0) if execution.answered_questions() > 0 => true,
        ("none", 0) => {
            execution.run.ending == Ending::Exit(0) && target.failure(execution).is_none()
        }
        ("rejected" | "none", _) => false,
        ("timeout" | "memout", _) => target.solver().works(),
        _ => true,
    }
}

/// Whether it printed only the answers of the first run, which have been judged.
fn says_nothing_new(second: &Execution, first: &Execution) -> bool {
    let has_same_answers =
        (0..first.invocation.plan.checks).all(|check| first.word(check) == second.word(check));
    has_same_answers
        && second.run.ending == Ending::Exit(0)
        && second.reply.crash.is_none()
        && second.reply.questions.is_empty()
        && second.reply.printed.iter().all(Vec::is_empty)
}

/// Asks each solver for models first. One that shows nothing that way also gets the file as written.
pub fn try_document(
    document: &Document,
    witnesses: &[String],
    targets: &[Target],
    limits: &Limits,
    oracles: &[Optional],
) -> Result<Trial> {
    try_with_helper(
        document,
        witnesses,
        targets,
        limits,
        oracles,
        Some(&SameSolver::thorough(targets, limits)),
    )
}

pub(crate) fn try_with_helper(
    document: &Document,
    witnesses: &[String],
    targets: &[Target],
    limits: &Limits,
    oracles: &[Optional],
    helper: Option<&dyn Helper>,
) -> Result<Trial> {
    let tried_steps = TriedSteps::default();
    let subject = Subject {
        helper,
        tried_steps: Some(&tried_steps),
        script: document.script(),
        witnesses,
        samples: SAMPLES,
        oracles,
        ..Subject::default()
    };
    let variant = if subject.script.is_some() && document.check_count() > 0 {
        Variant::WithModels
    } else {
        Variant::AsWritten
    };
    let ask = |target| document.invocation(target, variant).execute(target, limits);
    let mut executions = targets.iter().map(ask).collect::<Result<Vec<_>>>()?;
    let Judgement {
        mut findings,
        mut unjudged,
        mut steps,
    } = assess(&subject, &executions);

    for (at, target) in targets.iter().enumerate() {
        let is_guilty = |findings: &[Finding]| {
            findings
                .iter()
                .any(|found| found.execution == at && found.proved)
        };
        let as_written = document.invocation(target, Variant::AsWritten);
        let first = &executions[at];
        if is_guilty(&findings)
            || first.run.ending == Ending::TimeLimit
            || as_written.text == first.invocation.text
        {
            continue;
        }
        let any_doubt = as_written.doubt.as_ref();
        if let Some(doubt) = any_doubt.filter(|_| first.invocation.doubt.is_none()) {
            unjudged.push(Unjudged::new(
                &executions,
                at,
                None,
                "its answers to the file as written",
                doubt,
            ));
        }
        // Its own first model is a witness against it too.
        let checks = first.reply.checks.iter();
        let own = checks.filter_map(|check| check.model.clone());
        let witnesses: Vec<String> = witnesses.iter().cloned().chain(own).collect();
        let second = as_written.execute(target, limits)?;
        if says_nothing_new(&second, first) {
            continue;
        }
        let first = std::mem::replace(&mut executions[at], second);
        let again = assess(
            &Subject {
                witnesses: &witnesses,
                ..subject
            },
            &executions,
        );
        let is_guilty = is_guilty(&again.findings);
        if is_guilty || (first.is_rejected() && !executions[at].is_rejected()) {
            findings.retain(|found| found.execution != at && (found.proved || !is_guilty));
            let found_again = again.findings.into_iter();
            findings.extend(found_again.filter(|found| found.execution == at));
            unjudged.retain(|it| it.execution != at);
            unjudged.extend(again.unjudged.into_iter().filter(|it| it.execution == at));
            steps.retain(|it| it.0 != at);
            steps.extend(again.steps.into_iter().filter(|it| it.0 == at));
        } else {
            // Only this run had the questions.
            let is_of_question = |it: &Unjudged| {
                it.execution == at && it.check.is_none() && it.what.starts_with('`')
            };
            unjudged.retain(|it| !is_of_question(it));
            unjudged.extend(again.unjudged.into_iter().filter(is_of_question));
            executions[at] = first;
        }
    }

    for finding in Vec::from_iter(findings.extract_if(.., |it| it.is_of_logged_clause())) {
        match wrong_answer_from_step(
            &finding,
            document.text(),
            &targets[finding.execution],
            limits,
        )? {
            Some(_) => findings.push(finding),
            None => unjudged.push(Unjudged::new(
                &executions,
                finding.execution,
                Some(finding.check),
                LOG,
                "a clause is false, but may hold in the branch that the solver was in",
            )),
        }
    }
    let all = findings.iter_mut();
    for finding in all.filter(|finding| finding.kind == Kind::Crash) {
        let (execution, first) = (finding.execution, &executions[finding.execution]);
        if confirm(finding, first, &targets[execution], limits)?.is_none() {
            match confirm_flaky(finding, first, &targets[execution], limits)? {
                Some((flaky, _)) => *finding = Finding { execution, ..flaky },
                None => {
                    (finding.proved, finding.evidence) =
                        (false, format!("{} It did not repeat.", finding.evidence))
                }
            }
        }
    }
    if let Some(script) = subject.script {
        unjudged.extend((0..executions.len()).flat_map(|at| passed_over(script, &executions, at)));
    }
    findings.sort_by_key(|finding| (finding.check, finding.execution));
    unjudged.sort_by_key(|it| (it.execution, it.check));
    let mut totals = vec![StepCounts::default(); executions.len()];
    steps
        .iter()
        .for_each(|(at, counts)| totals[*at].add(counts));
    Ok(Trial {
        steps: totals,
        executions,
        findings,
        unjudged,
    })
}
