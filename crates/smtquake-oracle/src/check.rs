//! One check of a script with all the solvers' replies to it, and what the oracles ask of those.

use smtquake_lang::Script;
use smtquake_lang::eval::{DEFAULT_BUDGET, doubtful_definition};
use smtquake_lang::logic::Features;
use smtquake_lang::script::Query;
use smtquake_solver::{Answer, CheckReply};

use crate::models::{has_wide_character, judge_model_at, sample_witness, touches_dispute};
use crate::{Execution, Finding, Judgement, Kind, ModelVerdict, Subject, Unjudged, judge_model};

pub struct Check<'c> {
    pub subject: &'c Subject<'c>,
    pub script: &'c Script,
    pub query: &'c Query,
    /// The queries of the checks around it, its own too, each with its index.
    pub nearby: &'c [(usize, Query)],
    pub index: usize,
    pub executions: &'c [Execution],
    /// For each execution that said sat: its position, and the verdict on its model or why there is none.
    pub models: Vec<(usize, Result<ModelVerdict, String>)>,
}

/// A model that satisfies a query.
pub struct Witness {
    pub source: String,
    pub text: String,
}

impl<'c> Check<'c> {
    pub fn new(
        subject: &'c Subject,
        script: &'c Script,
        index: usize,
        nearby: &'c [(usize, Query)],
        executions: &'c [Execution],
    ) -> Self {
        let check = Check {
            subject,
            script,
            query: &nearby[index - nearby[0].0].1,
            nearby,
            index,
            executions,
            models: Vec::new(),
        };
        let model_of = |at: usize| {
            let text = executions[at]
                .judged(index)
                .and_then(|reply| reply.model.as_ref());
            check.judge_as(at, text.ok_or("it gave no model")?, script, check.query)
        };
        let saying_sat = check.saying(Answer::Sat).into_iter();
        let models = saying_sat.map(|at| (at, model_of(at))).collect();
        Check { models, ..check }
    }

    /// The executions that gave this answer and have no finding so far, each with its reply.
    pub fn unblamed(&self, answer: Answer, judgement: &Judgement) -> Vec<(usize, &'c CheckReply)> {
        let saying = self.saying(answer).into_iter();
        let open = saying.filter(|&at| judgement.findings.iter().all(|it| it.execution != at));
        open.map(|at| (at, &self.executions[at].reply.checks[self.index]))
            .collect()
    }

    /// Solvers differ on some operators, and on whether a recursion with no end is an axiom or a macro.
    pub fn has_one_meaning(&self) -> bool {
        let terms = &self.script.terms;
        !Features::of_terms(terms, &self.query.assertions).is_disputed()
            && doubtful_definition(self.script, self.query, terms).is_none()
    }

    pub fn steps(&self) -> u64 {
        self.subject.steps.unwrap_or(DEFAULT_BUDGET)
    }

    pub fn saying(&self, answer: Answer) -> Vec<usize> {
        (0..self.executions.len())
            .filter(|&at| self.executions[at].said(self.index, answer))
            .collect()
    }

    pub fn names(&self, side: &[usize]) -> String {
        let names = side
            .iter()
            .map(|&at| self.executions[at].solver.name.as_str());
        names.collect::<Vec<_>>().join(" and ")
    }

    pub fn finding(&self, at: usize, kind: Kind, evidence: String) -> Finding {
        Finding::new(self.executions, at, self.index, kind, evidence)
    }

    pub fn unjudged(&self, at: usize, what: &str, reason: &str) -> Unjudged {
        Unjudged::new(self.executions, at, Some(self.index), what, reason)
    }

    /// Judges a model as this execution's solver means it.
    pub fn judge_as(
        &self,
        at: usize,
        text: &str,
        script: &Script,
        query: &Query,
    ) -> Result<ModelVerdict, String> {
        let solver = &self.executions[at].solver;
        let maybe_legacy = || !solver.standard_strings;
        judge_model_at(
            solver.precision,
            text,
            script,
            query,
            maybe_legacy,
            self.steps(),
        )
        .map_err(|error| {
            format!(
                "we cannot read line {} of its model: {}",
                error.line, error.cause
            )
        })
    }

    /// The first model that satisfies the query, of `offered` and then of ours. Otherwise why the first is none.
    pub fn witness(
        &self,
        at: usize,
        script: &Script,
        query: &Query,
        offered: impl Iterator<Item = Witness>,
    ) -> Result<Witness, String> {
        let tries = Some(self.subject.samples).filter(|&tries| tries > 0);
        let sampled = tries
            .into_iter()
            .filter_map(|tries| sample_witness(script, query, tries));
        let ours = self.subject.witnesses.iter().cloned().chain(sampled);
        let mut first_flaw = None;
        for Witness { source, text } in offered.chain(ours.map(|text| Witness {
            source: "the witness".into(),
            text,
        })) {
            let flaw = match judge_model(&text, script, query, || true) {
                Ok(ModelVerdict::True(text))
                    if has_wide_character(&text)
                        && !self.executions[at].solver.standard_strings =>
                {
                    "it needs a character that this release may not have".into()
                }
                Ok(ModelVerdict::True(text)) if touches_dispute(&text, script, query) => {
                    "it applies an operator where that has no agreed meaning".into()
                }
                Ok(ModelVerdict::True(text)) => return Ok(Witness { source, text }),
                Ok(ModelVerdict::False(reason) | ModelVerdict::Unknown { reason, .. }) => reason,
                Err(error) => format!("we cannot read its line {}: {}", error.line, error.cause),
            };
            first_flaw.get_or_insert(format!("{source} proves nothing, since {flaw}"));
        }
        Err(first_flaw.unwrap_or(Unjudged::NO_WITNESS.into()))
    }
}
