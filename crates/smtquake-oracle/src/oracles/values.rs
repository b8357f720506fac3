//! What `get-value` or `get-assignment` gives contradicts the solver's model, or the assertions.

use smtquake_lang::script::Query;
use smtquake_lang::{Request, Script};
use smtquake_solver::Answer;

use crate::check::Check;
use crate::queries::{GET_VALUE, judge_values};
use crate::{Judgement, Kind};

pub fn judge(check: &Check, judgement: &mut Judgement) {
    for command in [GET_VALUE, Request::Assignment.command()] {
        judge_command(check, command, judgement);
    }
}

fn judge_command(check: &Check, command: &str, judgement: &mut Judgement) {
    for (at, reply) in check.unblamed(Answer::Sat, judgement) {
        if reply
            .responses
            .iter()
            .all(|response| response.command != command)
            || !check.command().gives_model()
        {
            continue;
        }
        let judge = |text: &str, script: &Script, query: &Query| {
            check.judge_as(at, text, script, query).ok()
        };
        let values = judge_values(check.script, check.query, reply, command, &judge);
        judgement.unjudged.extend(
            values
                .unjudged
                .map(|reason| check.unjudged(at, &format!("`{command}`"), &reason)),
        );
        let evidence = values
            .fault
            .map(|fault| format!("It answered sat, but {fault}."));
        judgement
            .findings
            .extend(evidence.map(|evidence| check.finding(at, Kind::InvalidModel, evidence)));
    }
}

#[test]
fn values_are_judged_without_a_model() {
    let script = "(declare-const x Int)(assert (> x 2))(check-sat)(get-value (x (+ x 1)))";
    let outputs = [
        "sat\n((x 3) ((+ x 1) 4))",
        "sat\n((x 3) ((+ x 1) 5))",
        "sat\n((x 0) ((+ x 1) 1))",
    ];
    assert_eq!(
        super::testing::found_in(script, &outputs),
        ["1 invalid-model", "2 invalid-model"]
    );
}

#[test]
fn an_assignment_is_held_against_the_model() {
    let script = "(declare-const x Int)(assert (or (! (> x 2) :named big) (< x 0)))(check-sat)(get-model)(get-assignment)";
    let outputs =
        ["true", "false"].map(|truth| format!("sat\n((define-fun x () Int 3))\n((big {truth}))"));
    assert_eq!(
        super::testing::found_in(script, &[&outputs[0], &outputs[1]]),
        ["1 invalid-model"]
    );
}
