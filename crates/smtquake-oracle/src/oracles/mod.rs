//! The oracles. Each is a function of a script and its executions. It starts no process, but may ask a `Helper`.

mod consequences;
mod cores;
mod crash;
mod disagreement;
mod interpolant;
mod invalid_model;
mod optimum;
pub mod optional;
pub mod questions;
mod reachability;
pub mod reasoning;
mod rewrite;
mod values;
mod wrong_sat;
mod wrong_unsat;

use crate::check::Check;
use crate::{Execution, Finding, Judgement, Subject};

/// Adds to the judgement of one check.
type CheckOracle = fn(&Check, &mut Judgement);
/// Judges whole runs.
type RunOracle = fn(&Subject, &[Execution]) -> Vec<Finding>;

/// Each sees what those before it have found, so the strongest come first.
pub const OF_CHECKS: [CheckOracle; 9] = [
    wrong_sat::judge,
    invalid_model::judge,
    values::judge,
    optimum::judge,
    consequences::judge,
    wrong_unsat::judge,
    cores::judge,
    disagreement::judge,
    reasoning::judge,
];
/// For z3's `query`, whose answers are the other way round.
pub const OF_QUERIES: [CheckOracle; 2] = [reachability::judge, disagreement::judge];
pub const OF_RUNS: [RunOracle; 2] = [crash::judge, optional::judge];

#[cfg(test)]
pub mod testing {
    use std::sync::Arc;

    use smtquake_solver::{Ending, Family, Run};

    use crate::{Document, Execution, Invocation, Precision, Profile, Subject, judge};

    /// What the oracles find if one z3 printed each of these outputs, as `SOLVER KIND` with a `?` if not proved.
    pub fn found(script: &str, outputs: &[&str], ending: Ending) -> Vec<String> {
        found_by(script, outputs, ending, None)
    }

    pub fn found_with_log(script: &str, output: &str, log: &str) -> Vec<String> {
        found_by(script, &[output], Ending::Exit(0), Some(log))
    }

    fn found_by(script: &str, outputs: &[&str], ending: Ending, log: Option<&str>) -> Vec<String> {
        let document = Document::read(script).unwrap();
        let run = |(number, output): (usize, &&str)| {
            let (version, command, precision) = (None, vec!["z3".into()], Precision::default());
            let profile = Profile {
                name: number.to_string(),
                family: Family::Z3,
                version,
                command,
                standard_strings: true,
                precision,
                is_reused: false,
                is_in_bindings: false,
                instrumentation: None,
            };
            let (stderr, wall, cpu) = Default::default();
            let run = Run {
                stdout: output.as_bytes().to_vec(),
                stderr,
                ending,
                wall,
                cpu,
            };
            Execution::new(
                Arc::new(profile),
                Invocation::as_saved(&document, Vec::new()),
                run,
            )
        };
        let mut executions: Vec<Execution> = outputs.iter().enumerate().map(run).collect();
        executions[0].logs.extend(log.map(String::from));
        let findings = judge(
            &Subject {
                script: document.script(),
                samples: 64,
                ..Subject::default()
            },
            &executions,
        );
        let line = |it: &crate::Finding| {
            let doubt = if it.proved { "" } else { "?" };
            format!("{} {}{doubt}", it.solver, it.kind.name())
        };
        findings.iter().map(line).collect()
    }

    pub fn found_in(script: &str, outputs: &[&str]) -> Vec<String> {
        found(script, outputs, Ending::Exit(0))
    }
}
