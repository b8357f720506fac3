//! The solver said sat, and evaluation refutes the assertions.

use smtquake_solver::Answer;

use crate::check::Check;
use crate::models::{name_assertion, refute_at};
use crate::{Judgement, Kind, ModelVerdict};

pub fn judge(check: &Check, judgement: &mut Judgement) {
    let mut models = check.models.iter();
    if models.any(|(_, model)| matches!(model, Ok(ModelVerdict::True(_)))) {
        return;
    }
    let (terms, assertions) = (&check.script.terms, &check.query.assertions);
    for at in check.saying(Answer::Sat) {
        let Some(position) = refute_at(
            check.executions[at].solver.precision,
            terms,
            assertions,
            check.steps(),
        ) else {
            continue;
        };
        let assertion = name_assertion(check.script, check.query, position);
        let scope = if assertions.len() == 1 {
            "under every reading"
        } else {
            "wherever the others hold"
        };
        let evidence = format!("It answered sat, but {assertion} is false {scope}.");
        judgement
            .findings
            .push(check.finding(at, Kind::WrongSat, evidence));
    }
}

#[test]
fn only_a_refutation_proves_it() {
    let found = |assertions| {
        super::testing::found_in(
            &format!("(declare-const x Int){assertions}(check-sat)"),
            &["sat"],
        )
    };
    assert_eq!(found("(assert (= x 1))(assert (> x 2))"), ["0 wrong-sat"]);
    assert_eq!(found("(assert (< x x))"), [""; 0]);
}
