//! What a solver said, or was asked, that no oracle has confirmed or refuted.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use smtquake_lang::{Command, Request, Script};
use smtquake_solver::{Answer, commands};

use super::Execution;
use super::queries::{CORE_REQUESTS, GET_VALUE, query_name};

/// These say nothing about the formula.
const WITHOUT_CLAIM: [&str; 4] = ["echo", "get-info", "get-option", "help"];

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Unjudged {
    pub solver: String,
    /// `None` if it is about the whole script.
    pub check: Option<usize>,
    pub what: String,
    pub reason: String,
    #[serde(skip)]
    pub execution: usize,
}

impl Unjudged {
    pub const SAT: &str = "sat";
    pub const UNSAT: &str = "unsat";
    pub const NO_WITNESS: &str = "we found neither a witness nor a refutation";

    pub(super) fn new(
        executions: &[Execution],
        at: usize,
        check: Option<usize>,
        what: &str,
        reason: &str,
    ) -> Self {
        let solver = executions[at].solver.name.clone();
        Unjudged {
            solver,
            check,
            what: what.into(),
            reason: reason.into(),
            execution: at,
        }
    }
}

impl fmt::Display for Unjudged {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}: {}", self.solver, self.what, self.reason)
    }
}

/// The checks and queries of a script that never came before an oracle.
pub(super) fn passed_over(script: &Script, executions: &[Execution], at: usize) -> Vec<Unjudged> {
    let execution = &executions[at];
    if let Some(doubt) = &execution.invocation.doubt {
        return vec![Unjudged::new(
            executions,
            at,
            None,
            "all but crashes",
            doubt,
        )];
    }
    let mut unjudged = Vec::new();
    let mut queries: BTreeMap<(&str, &str), usize> = BTreeMap::new();
    let (mut checks, mut has_result) = (0, false);
    for command in script.live() {
        if command.is_check() {
            let reason = missing_answer(execution, checks);
            unjudged
                .extend(reason.map(|reason| {
                    Unjudged::new(executions, at, Some(checks), "the check", reason)
                }));
            checks += 1;
        }
        let name = query_name(command);
        has_result = command.is_check() || (has_result && name.is_some());
        let Some(name) =
            name.filter(|name| commands::is_query(name) && !WITHOUT_CLAIM.contains(name))
        else {
            continue;
        };
        let needed = match name {
            _ if matches!(command, Command::Ask(_)) => continue,
            "get-model" | GET_VALUE | "get-assignment" | "get-objectives" => Some(Answer::Sat),
            "get-proof" => Some(Answer::Unsat),
            _ if CORE_REQUESTS.map(Request::command).contains(&name) => Some(Answer::Unsat),
            _ => None,
        };
        let reason = match needed {
            None if commands::is_question(name) => "we cannot read it",
            None => "smtquake has no oracle for it",
            Some(_) if !has_result => "it does not follow a check",
            Some(answer) if !execution.said(checks - 1, answer) => {
                "the check before it has no such result"
            }
            Some(_) => continue,
        };
        *queries.entry((name, reason)).or_default() += 1;
    }
    unjudged.extend(queries.into_iter().map(|((name, reason), times)| {
        let what = if times == 1 {
            format!("`{name}`")
        } else {
            format!("`{name}`, {times} times")
        };
        Unjudged::new(executions, at, None, &what, reason)
    }));
    unjudged
}

fn missing_answer(execution: &Execution, check: usize) -> Option<&'static str> {
    Some(match execution.word(check) {
        // The crash is a finding.
        "sat" | "unsat" | "crash" => return None,
        "delta-sat" => "it answered delta-sat, which promises no exact model",
        "unknown" => "it answered unknown",
        "rejected" => "it refused a command",
        "timeout" => "it ran out of time",
        "memout" => "it ran out of memory",

        _ => "it printed no answer that we can read",
    })
}
