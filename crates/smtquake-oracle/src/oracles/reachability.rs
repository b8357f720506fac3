//! z3's `query` says sat for a relation that the rules leave empty, or unsat for one that they do not.

use smtquake_solver::Answer;

use crate::check::Check;
use crate::prover::NoWitness;
use crate::{Finding, Judgement, Kind, Unjudged};

pub fn judge(check: &Check, judgement: &mut Judgement) {
    for at in check.saying(Answer::Sat) {
        match check
            .prover
            .witness(check.problem(at), [], check.prover.usual_effort())
        {
            Ok(witness) => {
                let evidence = "Its `query` answered sat, but every rule is true under the witness, in which the relation is empty.";
                judgement.findings.push(Finding {
                    witness: Some(witness.text),
                    ..check.finding(at, Kind::WrongSat, evidence.into())
                });
            }
            Err(NoWitness::Impossible) => {}
            Err(NoWitness::NotFound(reason)) => {
                judgement
                    .unjudged
                    .push(check.unjudged(at, Unjudged::SAT, &reason))
            }
        }
    }
    for at in check.saying(Answer::Unsat) {
        let (problem, evidence) = (
            check.problem(at),
            "Its `query` answered unsat, but the rules derive a fact of the relation.",
        );
        if let Some(refutation) = check.prover.refutation(problem) {
            judgement.findings.push(Finding {
                witness: refutation.instances,
                ..check.finding(at, Kind::WrongUnsat, evidence.into())
            });
        } else if check
            .prover
            .witness(problem, [], check.prover.usual_effort())
            .is_err()
        {
            judgement
                .unjudged
                .push(check.unjudged(at, Unjudged::UNSAT, Unjudged::NO_WITNESS));
        }
    }
}

#[test]
fn sat_says_that_the_relation_is_reached() {
    let found = |bad| {
        let rules = "(rule (count 0))(rule (=> (and (count n) (< n 6)) (count (+ n 2))))";
        let start = "(declare-rel count (Int))(declare-rel bad ())(declare-var n Int)";
        super::testing::found_in(
            &format!("{start}{rules}(rule (=> (and (count n) {bad}) bad))(query bad)"),
            &["sat", "unsat"],
        )
    };
    assert_eq!(
        [found("(= n 6)"), found("(< n n)")],
        [["1 wrong-unsat"], ["0 wrong-sat"]]
    );
}
