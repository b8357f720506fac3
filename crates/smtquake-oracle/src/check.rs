//! One check of a script with all the solvers' replies to it, and what the oracles ask of those.

use std::collections::HashMap;

use smtquake_lang::eval::{DEFAULT_BUDGET, doubtful_definition};
use smtquake_lang::logic::Features;
use smtquake_lang::question::Priority;
use smtquake_lang::script::Query;
use smtquake_lang::{Command, Script};
use smtquake_solver::{Answer, CheckReply};

use crate::instances::{stored_instances, suggested_instances};
use crate::models::judge_model_at;
use crate::objection::{Objection, Ruling};
use crate::prover::{Problem, Prover};
use crate::{Execution, Finding, Judgement, Kind, ModelVerdict, Subject, Unjudged};

pub struct Check<'c> {
    pub subject: &'c Subject<'c>,
    pub prover: &'c Prover<'c>,
    pub script: &'c Script,
    pub query: &'c Query,
    /// The queries of the checks around it, its own too, each with its index.
    pub nearby: &'c [(usize, Query)],
    pub index: usize,
    pub executions: &'c [Execution],
    /// For each execution that said sat: its position, and the verdict on its model or why there is none.
    pub models: Vec<(usize, Result<ModelVerdict, String>)>,
    /// The instances of quantifiers by which an execution's model was decided, if it needed any.
    pub instances: HashMap<usize, String>,
}

impl<'c> Check<'c> {
    pub fn new(
        prover: &'c Prover,
        script: &'c Script,
        index: usize,
        nearby: &'c [(usize, Query)],
        executions: &'c [Execution],
    ) -> Self {
        let mut check = Check {
            subject: prover.subject,
            prover,
            script,
            query: &nearby[index - nearby[0].0].1,
            nearby,
            index,
            executions,
            models: Vec::new(),
            instances: HashMap::new(),
        };
        for at in check.saying(Answer::Sat) {
            let verdict = check.verdict_on_model(at);
            check.models.push((at, verdict));
        }
        check
    }

    fn verdict_on_model(&mut self, at: usize) -> Result<ModelVerdict, String> {
        let reply = self.executions[at]
            .judged(self.index)
            .filter(|_| self.command().gives_model());
        let text = reply
            .and_then(|reply| reply.model.as_ref())
            .ok_or("it gave no model")?;
        let verdict = self.judge_new_assertions(at, text)?;
        let is_open = |verdict: &ModelVerdict| matches!(verdict, ModelVerdict::Unknown { .. });
        let decided_by = |instances: String| {
            let verdict = self
                .judge_as(at, &format!("{text}\n{instances}"), self.script, self.query)
                .ok()?;
            (!is_open(&verdict)).then_some((verdict, instances))
        };
        let suggested = || {
            suggested_instances(self.subject.helper?, self.problem(at), text).and_then(decided_by)
        };
        let decided = is_open(&verdict).then(|| {
            stored_instances(self.subject.witnesses)
                .and_then(decided_by)
                .or_else(suggested)
        });
        let Some((verdict, instances)) = decided.flatten() else {
            return Ok(verdict);
        };
        self.instances.insert(at, instances);
        Ok(verdict)
    }

    /// Under nested scopes a solver often repeats its model, which then need only meet the new assertions.
    fn judge_new_assertions(&self, at: usize, text: &str) -> Result<ModelVerdict, String> {
        let (query, last) = (self.query, self.prover.last_true.borrow_mut().remove(&at));
        let last = last.filter(|(model, last)| {
            model == text && !text.contains('\\') && last.declarations == query.declarations
        });
        let new = last.and_then(|(_, last)| query.assertions.strip_prefix(&last.assertions[..]));
        let of_new = new.map(|new| {
            self.judge_as(
                at,
                text,
                self.script,
                &Query {
                    assertions: new.to_vec(),
                    ..query.clone()
                },
            )
        });
        let verdict = of_new
            .filter(|it| matches!(it, Ok(ModelVerdict::True(_))))
            .unwrap_or_else(|| self.judge_as(at, text, self.script, query));
        if matches!(verdict, Ok(ModelVerdict::True(_))) && self.nearby.len() > 1 {
            self.prover
                .last_true
                .borrow_mut()
                .insert(at, (text.into(), query.clone()));
        }
        verdict
    }

    pub fn command(&self) -> &'c Command {
        &self.script.commands[self.query.position]
    }

    pub fn problem(&self, at: usize) -> Problem<'c> {
        Problem {
            script: self.script,
            query: self.query,
            judged: &self.executions[at],
        }
    }

    /// In box and Pareto mode a later check goes on with the optima of the one before, and unsat only ends them.
    /// Nothing says that other assumptions start them anew.
    pub fn is_exempt(&self, answer: Answer) -> bool {
        let is_assuming = |it: &Command| matches!(it, Command::CheckAssuming(_));
        self.index > 0
            && !self.query.objectives.is_empty()
            && self.script.priority(self.query) != Some(Priority::Lexicographic)
            && (answer == Answer::Unsat || self.script.commands.iter().any(is_assuming))
    }

    /// Adds the ruling on some objections to a command's reply.
    pub fn rule_on(
        &self,
        at: usize,
        kind: Kind,
        command: &str,
        objections: Vec<Objection>,
        judgement: &mut Judgement,
    ) {
        match self.prover.rule_on(objections, &self.executions[at]) {
            Ruling::Upheld(upheld) => judgement
                .findings
                .push(upheld.into_finding(|evidence| self.finding(at, kind, evidence))),
            Ruling::Dismissed => {}
            Ruling::Open(reason) => {
                judgement
                    .unjudged
                    .push(self.unjudged(at, &format!("`{command}`"), &reason))
            }
        }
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
            .filter(|&at| self.executions[at].said(self.index, answer) && !self.is_exempt(answer))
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
}
