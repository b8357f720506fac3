//! One solver said sat and another unsat, and evaluation settles nothing.

use smtquake_lang::logic::Features;
use smtquake_lang::theory::Theory;
use smtquake_solver::Answer;

use crate::check::Check;
use crate::{Finding, Judgement, Kind, ModelVerdict};

pub fn judge(check: &Check, judgement: &mut Judgement) {
    let (sat, unsat) = (check.saying(Answer::Sat), check.saying(Answer::Unsat));
    if sat.is_empty() || unsat.is_empty() || judgement.findings.iter().any(|finding| finding.proved)
    {
        return;
    }
    match excuse_for_conflict(check) {
        None => judgement.findings.extend(disagreement(check, &sat, &unsat)),
        Some(excuse) => {
            let what = format!("its conflict with the sat of {}", check.names(&sat));
            judgement
                .unjudged
                .extend(unsat.iter().map(|&at| check.unjudged(at, &what, &excuse)));
        }
    }
}

/// Why one solver's sat and another's unsat may both be right.
fn excuse_for_conflict(check: &Check) -> Option<String> {
    let of_model = |(_, model): &(usize, Result<ModelVerdict, String>)| match model {
        Ok(ModelVerdict::True(_)) => {
            Some("the model holds only as one solver reads the script".to_owned())
        }
        Ok(ModelVerdict::Unknown {
            is_disputed: true,
            reason,
            ..
        }) => Some(reason.clone()),
        _ => None,
    };
    let is_approximate = |(at, _): &(usize, Result<ModelVerdict, String>)| {
        Features::of_terms(&check.script.terms, &check.query.assertions)
            .has(Theory::Transcendentals)
            && check.executions[*at]
                .solver
                .precision
                .transcendental_tolerance
                .is_some()
    };
    let excuse = if !check.has_one_meaning() {
        Some("solvers give an operator or a recursion in it different meanings")
    } else {
        let is_inexact = check.models.iter().any(is_approximate);
        is_inexact.then_some("sat holds only within a tolerance")
    };
    let by_model = check.models.iter().find_map(of_model);
    by_model.or(excuse.map(String::from))
}

/// The minority is the suspect, unless the case was built to have an answer. In a tie both sides are.
fn disagreement(check: &Check, sat: &[usize], unsat: &[usize]) -> Vec<Finding> {
    let presumed = check.subject.presumed.get(check.index).copied().flatten();
    let mut findings = Vec::new();
    for (side, others, answer, [said, they_said], wrong) in [
        (sat, unsat, Answer::Sat, ["sat", "unsat"], Kind::WrongSat),
        (
            unsat,
            sat,
            Answer::Unsat,
            ["unsat", "sat"],
            Kind::WrongUnsat,
        ),
    ] {
        let (kind, conclusion) = match presumed {
            Some(presumed) if presumed != answer => (wrong, ""),
            None if side.len() < others.len() => (Kind::Disagreement, ""),
            None if side.len() == others.len() => {
                (Kind::Disagreement, ", and we do not know which is wrong")
            }
            _ => continue,
        };
        let evidence = format!(
            "It answered {said} and {} answered {they_said}; evaluation cannot settle it{conclusion}.",
            check.names(others)
        );
        let unproved = |&at: &usize| Finding {
            proved: false,
            ..check.finding(at, kind, evidence.clone())
        };
        findings.extend(side.iter().map(unproved));
    }
    findings
}

#[test]
fn the_minority_is_the_suspect_and_in_a_tie_both_sides_are() {
    let found = |outputs| {
        super::testing::found_in(
            "(declare-const s String)(assert (str.< s s))(check-sat)",
            outputs,
        )
    };
    assert_eq!(found(&["unsat", "sat", "unsat"]), ["1 disagreement?"]);
    assert_eq!(
        found(&["unsat", "sat"]),
        ["0 disagreement?", "1 disagreement?"]
    );
}
