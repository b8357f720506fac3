//! A step of a proof, or of z3's log of clauses, is false.

use smtquake_lang::Request;
use smtquake_lang::read::ResponseReader;
use smtquake_lang::sexpr::Forest;
use smtquake_solver::{Answer, Ending};

use crate::check::Check;
use crate::proof::{Examined, Proof, examine};
use crate::{Finding, Judgement, Kind};

pub const LOG: &str = "`solver.proof.log`";
pub const PROOF: &str = "`get-proof`";

pub fn judge(check: &Check, judgement: &mut Judgement) {
    for (at, reply) in check.unblamed(Answer::Unsat, judgement) {
        let mut responses = reply.responses.iter();
        match responses
            .find(|it| it.command == Request::Proof.command())
            .map(|it| it.list())
        {
            Some(Some(text)) => judge_text(check, at, PROOF, text, judgement),
            Some(None) => {
                judgement
                    .unjudged
                    .push(check.unjudged(at, PROOF, "it printed no whole proof"))
            }
            None => {}
        }
    }
    for (at, execution) in check.executions.iter().enumerate() {
        // A log does not say which check a clause is of, or which of a name's declarations it means.
        let is_of_check =
            check.script.check_count() == 1 && matches!(execution.run.ending, Ending::Exit(_));
        for log in execution
            .logs
            .iter()
            .filter(|_| check.index == 0 && execution.judged(0).is_some())
        {
            match is_of_check {
                true => judge_text(check, at, LOG, log, judgement),
                false => judgement.unjudged.push(check.unjudged(
                    at,
                    LOG,
                    "it is not the whole log of one check",
                )),
            }
        }
    }
}

fn judge_text(check: &Check, at: usize, what: &str, text: &str, judgement: &mut Judgement) {
    let mut leave = |reason: &str| judgement.unjudged.push(check.unjudged(at, what, reason));
    if check.script.commands.iter().any(|it| it.tactic().is_some())
        || !check.command().gives_model()
        || !check.query.objectives.is_empty()
        || check.script.logic() == Some(smtquake_lang::script::HORN)
    {
        return leave("the steps of tactics and of other engines need only keep satisfiability");
    }
    let forest = match Forest::read(text) {
        Ok(forest) => forest,
        Err(error) => return leave(&format!("we cannot read it: {}", error.cause)),
    };
    let reader = ResponseReader::new(check.script, check.query);
    let proof = match if what == LOG {
        Ok(Proof::of_log(&forest))
    } else {
        Proof::of_reply(&forest, &|name| reader.declares(name))
    } {
        Ok(proof) => proof,
        Err(reason) => return leave(&reason),
    };
    let Examined {
        counts,
        false_step,
        is_cut_short,
    } = examine(check.subject, check.problem(at), &proof, reader);
    if is_cut_short {
        leave("there was no time for all its steps");
    }
    judgement.steps.push((at, counts));
    judgement.findings.extend(false_step.map(|(step, upheld)| {
        upheld.into_finding(|evidence| Finding {
            step: Some(step),
            ..check.finding(at, Kind::InvalidProof, evidence)
        })
    }));
}
