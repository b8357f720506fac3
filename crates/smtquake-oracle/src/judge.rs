//! Puts the solvers' replies to one script before every oracle.

use std::collections::HashSet;

use smtquake_lang::{Command, Script};
use smtquake_solver::Answer;

use crate::check::Check;
use crate::oracles::{OF_CHECKS, OF_QUERIES, OF_RUNS, questions};
use crate::prover::Prover;
use crate::{Execution, Finding, Helper, Optional, StepCounts, TriedSteps, Unjudged};

/// How far apart two checks of one run may be to be held against each other.
const NEARBY: usize = 4;

/// What is known of a script apart from the replies.
#[derive(Clone, Copy, Default)]
pub struct Subject<'s> {
    /// `None` leaves only crashes.
    pub script: Option<&'s Script>,
    /// Models that may satisfy a check, and instances of its quantifiers. Each is evaluated before it counts.
    pub witnesses: &'s [String],
    /// For each check, the answer that it was built to have, on the word of a solver or a seed.
    pub presumed: &'s [Option<Answer>],
    /// The measure of our own search for a witness against an unsat. With none, only `witnesses` are tried.
    pub samples: usize,
    /// Fewer steps than usual for evaluating a check that was answered sat.
    pub steps: Option<u64>,
    /// Fewer steps than usual for each search for a witness or a refutation.
    pub search_steps: Option<u64>,
    pub helper: Option<&'s dyn Helper>,
    pub oracles: &'s [Optional],
    /// The steps of earlier proofs, which need not be tried again.
    pub tried_steps: Option<&'s TriedSteps>,
}

#[derive(Default)]
pub struct Judgement {
    /// At most one for each execution and check or question. A crash counts as proved; the caller repeats it.
    pub findings: Vec<Finding>,
    /// The replies that evaluation could neither confirm nor refute.
    pub unjudged: Vec<Unjudged>,
    /// For each proof or log that was read, with the position of its execution.
    pub steps: Vec<(usize, StepCounts)>,
}

pub fn judge(subject: &Subject, executions: &[Execution]) -> Vec<Finding> {
    assess(subject, executions).findings
}

pub fn assess(subject: &Subject, executions: &[Execution]) -> Judgement {
    let mut judgement = Judgement::default();
    if let Some(script) = subject.script {
        let prover = &Prover::new(subject);
        let answered = executions.iter().map(|it| it.reply.checks.len()).max();
        let mut queries = script.queries().enumerate().take(answered.unwrap_or(0));
        let mut nearby: Vec<_> = queries.by_ref().take(NEARBY).collect();
        for index in 0.. {
            nearby.extend(queries.next());
            nearby.retain(|(other, _)| other + NEARBY >= index);
            if nearby.last().is_none_or(|(last, _)| *last < index) {
                break;
            }
            let check = Check::new(prover, script, index, &nearby, executions);
            let mut own = Judgement::default();
            let oracles = if matches!(check.command(), Command::Reach(..)) {
                &OF_QUERIES[..]
            } else {
                &OF_CHECKS
            };
            oracles.iter().for_each(|oracle| oracle(&check, &mut own));
            for (answer, word) in [
                (Answer::Sat, Unjudged::SAT),
                (Answer::Unsat, Unjudged::UNSAT),
            ] {
                let exempt = (0..executions.len())
                    .filter(|&at| executions[at].said(index, answer) && check.is_exempt(answer));
                own.unjudged.extend(exempt.map(|at| {
                    check.unjudged(
                        at,
                        word,
                        "it may only go on with the optima of the check before",
                    )
                }));
            }
            judgement.findings.append(&mut own.findings);
            judgement.unjudged.append(&mut own.unjudged);
            judgement.steps.append(&mut own.steps);
        }
        questions::judge(prover, script, executions, &mut judgement);
    }
    let Judgement {
        findings, unjudged, ..
    } = &mut judgement;
    for oracle in OF_RUNS {
        findings.extend(oracle(subject, executions));
    }
    findings.sort_by_key(|it| (it.check, it.question, it.execution, !it.proved, it.kind));
    findings.dedup_by_key(|finding| (finding.check, finding.question, finding.execution));
    let guilty: HashSet<_> = findings
        .iter()
        .filter(|finding| finding.question.is_none())
        .map(|finding| (Some(finding.check), finding.execution))
        .collect();
    unjudged.retain(|it| !guilty.contains(&(it.check, it.execution)));
    judgement
}
