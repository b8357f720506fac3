//! Puts each answer to a question such as `simplify` before the oracle for it.

use smtquake_lang::question::Question;
use smtquake_lang::read::ResponseReader;
use smtquake_lang::script::Query;
use smtquake_lang::sexpr::{Forest, Sexpr};
use smtquake_lang::{Command, Script, Sort, TermId};
use smtquake_solver::commands::{self, Printed};

use super::{interpolant, rewrite};
use crate::objection::{Objection, Ruling};
use crate::prover::Prover;
use crate::{Execution, Finding, Judgement, Kind, Unjudged};

/// A question in its scope, with what one solver printed for it.
pub struct Answered<'a> {
    pub script: &'a Script,
    pub query: &'a Query,
    pub execution: &'a Execution,
    pub response: Sexpr<'a>,
    pub reader: ResponseReader,
}

impl Answered<'_> {
    pub fn read(&mut self, part: Sexpr, sort: &Sort) -> Result<TermId, String> {
        self.reader
            .term(part, sort)
            .map_err(|error| format!("we cannot read its answer: {}", error.cause))
    }
}

pub fn judge(
    prover: &Prover,
    script: &Script,
    executions: &[Execution],
    judgement: &mut Judgement,
) {
    let is_question = |command: &Command| match command {
        Command::Other { name, .. } => commands::is_question(name),
        _ => matches!(command, Command::Ask(_)),
    };
    let checks = Vec::from_iter(
        script
            .live()
            .enumerate()
            .filter(|it| it.1.is_check())
            .map(|it| it.0),
    );
    for (number, query) in script.queries_at(is_question).enumerate() {
        let Command::Ask(question) = &script.commands[query.position] else {
            continue;
        };
        let check = checks
            .partition_point(|&position| position < query.position)
            .min(checks.len().saturating_sub(1));
        for (at, execution) in executions
            .iter()
            .enumerate()
            .filter(|it| it.1.invocation.doubt.is_none())
        {
            let ruling = objections(script, &query, question, number, execution);
            let kind = match question {
                Question::Simplify(..) | Question::Apply(_) | Question::Eliminate(_) => {
                    Kind::WrongRewrite
                }
                Question::Interpolant(_)
                | Question::InterpolantOfPair(..)
                | Question::InterpolantsOfParts { .. } => Kind::InvalidInterpolant,
                Question::Abduct(_) => Kind::InvalidAbduct,
            };
            match ruling.map_or_else(Ruling::Open, |objections| {
                prover.rule_on(objections, execution)
            }) {
                Ruling::Upheld(upheld) => {
                    judgement
                        .findings
                        .push(upheld.into_finding(|evidence| Finding {
                            question: Some(number),
                            answer: String::new(),
                            ..Finding::new(executions, at, check, kind, evidence)
                        }))
                }
                Ruling::Dismissed => {}
                Ruling::Open(reason) => judgement.unjudged.push(Unjudged::new(
                    executions,
                    at,
                    None,
                    &format!("`{}`", question.command()),
                    &reason,
                )),
            }
        }
    }
}

fn objections(
    script: &Script,
    query: &Query,
    question: &Question,
    number: usize,
    execution: &Execution,
) -> Result<Vec<Objection>, String> {
    let response = execution
        .reply
        .questions
        .get(number)
        .ok_or("it was left out of this run")?;
    let text = match &response.printed {
        _ if execution.reply.rejection.is_some() => return Err("it refused a command".into()),
        Some(Printed::Line(word)) if ["fail", "none", "null"].contains(&&**word) => {
            return Err("it found none".into());
        }
        Some(Printed::List(text) | Printed::Line(text)) => text,
        Some(Printed::Error(_)) => return Err("it gave up".into()),
        None => return Err("it printed no answer that we can tell to be this command's".into()),
    };
    if !execution.solver.standard_strings && (text.contains('\\') || !text.is_ascii()) {
        return Err("its answer has string escapes that may not be the standard's".into());
    }
    let forest = Forest::read(text)
        .map_err(|error| format!("we cannot read its answer: {}", error.cause))?;
    let (Some(response), None) = (forest.roots().next(), forest.roots().nth(1)) else {
        return Err("its answer is not one term".into());
    };
    let answered = Answered {
        script,
        query,
        execution,
        response,
        reader: ResponseReader::new(script, query),
    };
    match question {
        Question::Simplify(term, _) | Question::Eliminate(term) => {
            rewrite::of_term(answered, question.command(), *term)
        }
        Question::Apply(tactic) => rewrite::of_goal(answered, tactic),
        Question::Interpolant(asked) => interpolant::of_interpolant(answered, asked),
        Question::InterpolantOfPair(first, second) => {
            interpolant::of_pair(answered, *first, *second)
        }
        Question::InterpolantsOfParts { parts, is_sequence } => {
            interpolant::of_parts(answered, parts, *is_sequence)
        }
        Question::Abduct(asked) => interpolant::of_abduct(answered, asked),
    }
}
