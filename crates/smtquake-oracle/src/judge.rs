//! Puts the solvers' replies to one script before every oracle.

use std::collections::HashSet;

use smtquake_lang::Script;
use smtquake_solver::Answer;

use crate::check::Check;
use crate::oracles::{OF_CHECKS, OF_RUNS};
use crate::{Execution, Finding, Optional, Unjudged};

/// How far apart two checks of one run may be to be held against each other.
const NEARBY: usize = 4;

/// What is known of a script apart from the replies.
#[derive(Clone, Copy, Default)]
pub struct Subject<'s> {
    /// `None` leaves only crashes.
    pub script: Option<&'s Script>,
    /// Models that may satisfy a check. Each is evaluated before it counts.
    pub witnesses: &'s [String],
    /// For each check, the answer that it was built to have, on the word of a solver or a seed.
    pub presumed: &'s [Option<Answer>],
    /// How many assignments of our own to try on a check that was answered unsat.
    pub samples: usize,
    /// Fewer steps than usual for evaluating a check that was answered sat.
    pub steps: Option<u64>,
    pub oracles: &'s [Optional],
}

#[derive(Default)]
pub struct Judgement {
    /// At most one for each execution and check. A crash counts as proved; the caller repeats it.
    pub findings: Vec<Finding>,
    /// The replies that evaluation could neither confirm nor refute.
    pub unjudged: Vec<Unjudged>,
}

pub fn judge(subject: &Subject, executions: &[Execution]) -> Vec<Finding> {
    assess(subject, executions).findings
}

pub fn assess(subject: &Subject, executions: &[Execution]) -> Judgement {
    let mut judgement = Judgement::default();
    if let Some(script) = subject.script {
        let answered = executions.iter().map(|it| it.reply.checks.len()).max();
        let mut queries = script.queries().enumerate().take(answered.unwrap_or(0));
        let mut nearby: Vec<_> = queries.by_ref().take(NEARBY).collect();
        for index in 0.. {
            nearby.extend(queries.next());
            nearby.retain(|(other, _)| other + NEARBY >= index);
            if nearby.last().is_none_or(|(last, _)| *last < index) {
                break;
            }
            let check = Check::new(subject, script, index, &nearby, executions);
            let mut own = Judgement::default();
            OF_CHECKS.iter().for_each(|oracle| oracle(&check, &mut own));
            judgement.findings.append(&mut own.findings);
            judgement.unjudged.append(&mut own.unjudged);
        }
    }
    let Judgement { findings, unjudged } = &mut judgement;
    for oracle in OF_RUNS {
        findings.extend(oracle(subject, executions));
    }
    findings.sort_by_key(|it| (it.check, it.execution, !it.proved, it.kind));
    findings.dedup_by_key(|finding| (finding.check, finding.execution));
    let guilty: HashSet<_> = findings
        .iter()
        .map(|finding| (Some(finding.check), finding.execution))
        .collect();
    unjudged.retain(|it| !guilty.contains(&(it.check, it.execution)));
    judgement
}
