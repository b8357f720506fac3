//! The solver died by a signal, a failed assertion or a sanitizer.

use smtquake_solver::fault_signal;

use crate::{Execution, Finding, Kind, Subject};

pub fn judge(_: &Subject, executions: &[Execution]) -> Vec<Finding> {
    (0..executions.len())
        .filter_map(|at| crash(executions, at))
        .collect()
}

fn crash(executions: &[Execution], at: usize) -> Option<Finding> {
    let Execution {
        reply, invocation, ..
    } = &executions[at];
    let crash = reply.crash.as_ref()?;
    let answered = reply.checks.len();
    let check = answered.min(invocation.plan.checks.saturating_sub(1));
    let evidence = format!(
        "The solver crashed: {}.",
        crash.summary.trim_end_matches('.')
    );
    Some(Finding {
        site: Some(crash.signature.clone()),
        signal: fault_signal(executions[at].run.ending).map(String::from),
        ..Finding::new(executions, at, check, Kind::Crash, evidence)
    })
}

#[test]
fn only_a_fault_s_signal_is_a_crash() {
    let found = |signal| {
        super::testing::found(
            "(check-sat)",
            &[""],
            smtquake_solver::Ending::Signal(signal),
        )
    };
    assert_eq!((found(11), found(9)), (vec!["0 crash".to_owned()], vec![]));
}
