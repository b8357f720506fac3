//! The solver said sat, and its model is false, or its own check rejects that model.

use smtquake_solver::Answer;

use crate::check::Check;
use crate::{Finding, Judgement, Kind, ModelVerdict, Unjudged};

pub fn judge(check: &Check, judgement: &mut Judgement) {
    for (at, reply) in check.unblamed(Answer::Sat, judgement) {
        let Some((_, model)) = check.models.iter().find(|(own, _)| *own == at) else {
            continue;
        };
        let invalid = |fault: &str| {
            check.finding(
                at,
                Kind::InvalidModel,
                format!("It answered sat, but {fault}."),
            )
        };
        match model {
            Ok(ModelVerdict::False(fault)) => judgement.findings.push(Finding {
                witness: check.instances.get(&at).cloned(),
                ..invalid(fault)
            }),
            Ok(ModelVerdict::True(_)) if reply.self_check_failed => {
                let evidence =
                    "Its own check rejects its model, though every assertion is true under it.";
                let site = Some("its own check of a valid model".into());
                judgement.findings.push(Finding {
                    site,
                    ..check.finding(at, Kind::Crash, evidence.into())
                });
            }
            Ok(ModelVerdict::True(_)) => {}
            Ok(ModelVerdict::Unknown {
                reason,
                is_open: false,
                ..
            }) if reply.self_check_failed => {
                let evidence =
                    format!("Its own check rejects its model; we cannot tell, since {reason}.");
                judgement.findings.push(Finding {
                    proved: false,
                    ..check.finding(at, Kind::InvalidModel, evidence)
                });
            }
            Ok(ModelVerdict::Unknown { reason, .. }) | Err(reason) => judgement
                .unjudged
                .push(check.unjudged(at, Unjudged::SAT, reason)),
        }
        let models = reply
            .responses
            .iter()
            .filter(|it| it.command == "get-model")
            .filter_map(|it| it.list());
        for text in models.filter(|text| Some(*text) != reply.model.as_deref()) {
            if let Ok(ModelVerdict::False(fault)) =
                check.judge_as(at, text, check.script, check.query)
            {
                judgement
                    .findings
                    .push(invalid(&format!("{fault} that a later `get-model` gives")));
            }
        }
    }
}

#[test]
fn a_false_model_is_invalid_and_a_partial_one_is_not() {
    let script = "(declare-const x Int)(assert (> x 2))(check-sat)(get-model)";
    let outputs = [
        "sat\n((define-fun x () Int 3))",
        "sat\n((define-fun x () Int 2))",
        "sat\n()",
    ];
    assert_eq!(
        super::testing::found_in(script, &outputs),
        ["1 invalid-model"]
    );
}
