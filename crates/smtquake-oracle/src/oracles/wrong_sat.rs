//! The solver said sat, and evaluation refutes the assertions.

use smtquake_lang::model::INSTANCE;
use smtquake_solver::Answer;

use crate::check::Check;
use crate::models::name_assertion;
use crate::objection::quote;
use crate::prover::Refutation;
use crate::{Finding, Judgement, Kind, ModelVerdict};

/// A false model is a finding already. These steps only decide its kind, and so are the same for every caller.
const STEPS_BESIDE_FALSE_MODEL: u64 = 50_000;

pub fn judge(check: &Check, judgement: &mut Judgement) {
    let mut models = check.models.iter();
    if models.any(|(_, model)| matches!(model, Ok(ModelVerdict::True(_)))) {
        return;
    }
    for at in check.saying(Answer::Sat) {
        let has_false_model = check
            .models
            .iter()
            .any(|(own, model)| *own == at && matches!(model, Ok(ModelVerdict::False(_))));
        let refutation = match has_false_model {
            true => check
                .prover
                .refutation_within(check.problem(at), &mut { STEPS_BESIDE_FALSE_MODEL }),
            false => check.prover.refutation(check.problem(at)),
        };
        let Some(Refutation {
            assertion,
            instances,
        }) = refutation
        else {
            continue;
        };
        let name = |position| name_assertion(check.script, check.query, position);
        let fault = match (assertion, check.query.assertions.len(), &instances) {
            (_, _, Some(instances)) => {
                let values = instances.replace(&format!("({INSTANCE} "), "(");
                format!(
                    "the assertions contradict each other at these instances of their universals: {}",
                    quote(&values)
                )
            }
            (_, 1, _) => format!("{} is false under every reading", name(0)),
            (Some(position), ..) => format!("{} is false wherever the others hold", name(position)),
            (None, ..) => "the assertions contradict each other under every reading".into(),
        };
        let finding = check.finding(at, Kind::WrongSat, format!("It answered sat, but {fault}."));
        judgement.findings.push(Finding {
            witness: instances,
            ..finding
        });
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
    for contradiction in [
        "(assert (< x x))",
        "(assert (forall ((y Int)) (distinct (* 2 y) x)))(assert (exists ((y Int)) (= x (* 4 y))))",
        "(declare-fun f (Int) Int)(assert (forall ((y Int)) (> (f y) y)))(assert (< (f (f x)) (+ x 2)))",
        "(declare-const b (_ BitVec 4))(assert (= (bvmul b b) #x2))",
    ] {
        assert_eq!(found(contradiction), ["0 wrong-sat"], "{contradiction}");
    }
    for open in [
        "(assert (> (div x 0) x))",
        "(declare-sort U 0)(assert (forall ((a U) (b U)) (= a b)))",
    ] {
        assert_eq!(found(open), [""; 0], "{open}");
    }
}
