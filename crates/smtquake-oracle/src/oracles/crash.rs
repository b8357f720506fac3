//! The solver died by a signal, a failed assertion or a sanitizer.

use crate::{Finding, Hearing, Kind, Subject};

pub fn judge(_: &Subject, hearings: &[Hearing]) -> Vec<Finding> {
    (0..hearings.len()).filter_map(|at| crash(hearings, at)).collect()
}

fn crash(hearings: &[Hearing], at: usize) -> Option<Finding> {
    let Hearing { reply, question, .. } = &hearings[at];
    let crash = reply.crash.as_ref()?;
    let check = reply.checks.len().min(question.plan.checks.saturating_sub(1));
    let evidence = format!("The solver crashed: {}.", crash.summary.trim_end_matches('.'));
    Some(Finding {
        site: Some(crash.signature.clone()),
        ..Finding::new(hearings, at, check, Kind::Crash, evidence)
    })
}

#[test]
fn only_a_fault_s_signal_is_a_crash() {
    let found = |signal| super::testing::found("(check-sat)", &[""], smtquake_solver::Ending::Signal(signal));
    assert_eq!((found(11), found(9)), (vec!["0 crash".to_owned()], vec![]));
}
