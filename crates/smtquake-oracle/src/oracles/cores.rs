//! An unsat core, or a list of unsat assumptions, can be satisfied.

use smtquake_lang::Request;
use smtquake_solver::Answer;

use crate::check::Check;
use crate::prover::{NoWitness, Problem};
use crate::queries::{CORE_REQUESTS, claimed_unsat};
use crate::{Finding, Judgement, Kind, Unjudged};

pub fn judge(check: &Check, judgement: &mut Judgement) {
    for (at, _) in check.unblamed(Answer::Unsat, judgement) {
        let finding = CORE_REQUESTS
            .into_iter()
            .find_map(|request| bad_core(check, at, request, &mut judgement.unjudged));
        judgement.findings.extend(finding);
    }
}

fn bad_core(
    check: &Check,
    at: usize,
    request: Request,
    unjudged: &mut Vec<Unjudged>,
) -> Option<Finding> {
    let (execution, command) = (&check.executions[at], request.command());
    let (reply, family) = (execution.judged(check.index)?, execution.solver.family);
    reply.responses.iter().find(|it| it.command == command)?;
    let witness =
        match claimed_unsat(check.script, check.query, reply, request, family).transpose()? {
            Ok(core) => {
                let problem = Problem {
                    script: &core,
                    query: &core.query(0),
                    judged: execution,
                };
                check
                    .prover
                    .witness(problem, [], check.prover.usual_effort())
            }
            Err(reason) => Err(NoWitness::NotFound(reason.to_owned())),
        };
    if let Err(NoWitness::NotFound(reason)) = &witness {
        unjudged.push(check.unjudged(at, &format!("`{command}`"), reason));
    }
    let witness = witness.ok()?;
    let evidence = match request == Request::UnsatCore {
        true => "Its unsat core is satisfiable: all of it is true under the witness.",
        false => {
            "Its unsat assumptions are satisfiable: they and the assertions are true under the witness."
        }
    };
    Some(Finding {
        witness: Some(witness.text),
        ..check.finding(at, Kind::InvalidCore, evidence.into())
    })
}

#[test]
fn z3_s_core_has_to_list_the_assumptions_that_it_needs() {
    let script = "(declare-const p Bool)(assert (! p :named a))(check-sat-assuming ((not p)))(get-unsat-core)";
    let outputs = ["unsat\n(a (not p))", "unsat\n(a)", "unsat\n(a k!7)"];
    assert_eq!(
        super::testing::found_in(script, &outputs),
        ["1 invalid-core"]
    );
}
