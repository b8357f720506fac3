//! The solver said unsat, and a witness satisfies the assertions, or it said sat to more of them.

use std::collections::HashSet;

use smtquake_lang::script::Query;
use smtquake_solver::Answer;

use crate::check::Check;
use crate::prover::{NoWitness, Witness};
use crate::{Finding, Judgement, Kind, ModelVerdict, Unjudged, judge_model};

pub fn judge(check: &Check, judgement: &mut Judgement) {
    for at in check.saying(Answer::Unsat) {
        judgement
            .findings
            .extend(bad_unsat(check, at, &mut judgement.unjudged));
    }
}

fn bad_unsat(check: &Check, at: usize, unjudged: &mut Vec<Unjudged>) -> Option<Finding> {
    let theirs = check
        .models
        .iter()
        .filter_map(|(other, model)| match model {
            Ok(ModelVerdict::True(text)) => Some(Witness {
                source: format!(
                    "the model of {}",
                    check.executions[*other].solver.name.as_str()
                ),
                text: text.clone(),
            }),
            _ => None,
        });
    let narrower = narrower_sat_check(check, at);
    let own = narrower.and_then(|other| check.executions[at].judged(other)?.model.clone());
    let as_witness = |text| Witness {
        source: "its own model of a narrower check".into(),
        text,
    };
    match check.prover.witness(
        check.problem(at),
        theirs.chain(own.clone().map(as_witness)),
        check.prover.usual_effort(),
    ) {
        Ok(Witness { source, text }) => {
            let evidence =
                format!("It answered unsat, but every assertion is true under {source}.");
            return Some(Finding {
                witness: Some(text),
                ..check.finding(at, Kind::WrongUnsat, evidence)
            });
        }
        Err(NoWitness::Impossible) => return None,
        Err(NoWitness::NotFound(reason)) => {
            unjudged.push(check.unjudged(at, Unjudged::UNSAT, &reason))
        }
    }
    // A false model of the narrower check is that check's own finding.
    let is_undecided = |text: &String| {
        let verdict = judge_model(text, check.script, check.query, || true);
        matches!(
            verdict,
            Ok(ModelVerdict::Unknown {
                is_disputed: false,
                ..
            })
        )
    };
    if let Some(other) =
        narrower.filter(|_| own.as_ref().is_none_or(is_undecided) && check.has_one_meaning())
    {
        let which = if other < check.index {
            "an earlier"
        } else {
            "a later"
        };
        let evidence =
            format!("It answered unsat, and sat at {which} check that has these assertions too.");
        return Some(Finding {
            proved: false,
            ..check.finding(at, Kind::Disagreement, evidence)
        });
    }
    None
}

/// A nearby check that the same run called sat, though it has all of this one's assertions.
fn narrower_sat_check(check: &Check, at: usize) -> Option<usize> {
    let is_narrower = |other: &Query| {
        let assertions: HashSet<_> = other.assertions.iter().collect();
        let mut own = check.query.assertions.iter();
        other.declarations.starts_with(&check.query.declarations)
            && own.all(|it| assertions.contains(it))
    };
    let is_sat = |index| check.executions[at].said(index, Answer::Sat);
    let mut nearby = check.nearby.iter();
    Some(
        nearby
            .find(|(index, query)| is_sat(*index) && is_narrower(query))?
            .0,
    )
}

#[test]
fn another_solver_s_model_is_a_witness_only_if_it_is_true() {
    let script =
        "(declare-const x Int)(assert (= (str.from_int x) \"123457\"))(check-sat)(get-model)";
    let found = |value| {
        super::testing::found_in(
            script,
            &["unsat", &format!("sat\n((define-fun x () Int {value}))")],
        )
    };
    assert_eq!(
        [found(123457), found(5)],
        [["0 wrong-unsat"], ["1 invalid-model"]]
    );
}
