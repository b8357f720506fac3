//! The paper's self-correction: sample the generator, and send the solvers' errors back to the model.

use anyhow::Result;
use serde::Serialize;
use smtquake_lang::{Dialect, Rng, TermId};
use smtquake_strategy::grammar::Grammar;

use super::Validators;
use super::documentation::Documentation;
use super::rank::{Enquiry, Rank};
use super::summary::Summary;
use super::writer::{Writer, Written};
use crate::Samples;
use crate::chat::Chat;
use crate::reading::{Complaint, refusal, refusal_by_all, refusals, tally};

/// An operator is dropped once the model has given one failing answer so often.
const MAX_REPEATS: usize = 3;

pub struct Lesson<'l> {
    documentation: &'l Documentation,
    sorts: &'l [String],
    validators: &'l Validators,
    writer: Writer,
    operators: Vec<Operator<'l>>,
    rng: Rng,
}

struct Operator<'o> {
    name: &'o str,
    /// The model's newest answer, if it was a rank.
    rank: Option<Rank>,
    is_accepted: bool,
    has_been_searched: bool,
    /// The answers that failed, each with the reason.
    failures: Vec<(Option<Rank>, String)>,
}

#[derive(Clone, Serialize)]
pub struct Round {
    /// How many operators the model was asked about.
    pub asked: usize,
    /// How many operators have a rank that a solver accepts, so far.
    pub accepted: usize,
    /// How many of those got it in this round by a search near the model's last answer.
    pub mended: usize,
    /// How many are left out of the generator for good.
    pub dropped: usize,
    pub samples: usize,
    pub valid: usize,
    pub errors: Vec<Complaint>,
}

/// A round's generator.
pub struct Version {
    pub text: String,
    /// The accepted operators that its formulas can use.
    pub used: Vec<String>,
    pub unused: Vec<Unused>,
}

#[derive(Serialize)]
pub struct Unused {
    pub operator: String,
    pub reason: String,
}

impl Operator<'_> {
    fn is_given_up(&self) -> bool {
        let repeats = |last: &(Option<Rank>, _)| {
            let repeats = self.failures.iter().filter(|failure| failure.0 == last.0);
            repeats.count()
        };
        !self.is_accepted
            && self
                .failures
                .last()
                .is_some_and(|last| repeats(last) >= MAX_REPEATS)
    }

    fn is_open(&self) -> bool {
        !self.is_accepted && !self.is_given_up()
    }

    fn fail(&mut self, reason: String) {
        self.is_accepted = false;
        self.failures.push((self.rank.clone(), reason));
    }
}

impl<'l> Lesson<'l> {
    pub fn new(
        documentation: &'l Documentation,
        summary: &'l Summary,
        validators: &'l Validators,
        rng: Rng,
    ) -> Result<Self> {
        let operator = |name: &'l String| Operator {
            name,
            rank: None,
            is_accepted: false,
            has_been_searched: false,
            failures: Vec::new(),
        };
        let sorts = &summary.sorts;
        let operators = summary.operators.iter().map(operator).collect();
        Ok(Lesson {
            documentation,
            sorts,
            validators,
            writer: Writer::new(sorts, validators)?,
            operators,
            rng,
        })
    }

    /// Whether another round has anything to ask.
    pub fn is_open(&self) -> bool {
        self.operators.iter().any(Operator::is_open)
    }

    /// As the end of a sentence.
    pub fn first_failure(&self) -> Option<String> {
        self.operators
            .iter()
            .find_map(|one| Some(format!("; for `{}`: {}", one.name, one.failures.last()?.1)))
    }

    /// A rejected production stays in the generator while the model may still mend it, so that a round's
    /// figure is the model's own.
    pub fn round(
        &mut self,
        chat: &mut Chat,
        samples: u32,
        is_last: bool,
    ) -> Result<(Round, Version)> {
        let asked = self.ask(chat)?;
        let mended = self.mend(is_last)?;
        let is_kept =
            |operator: &Operator| operator.is_accepted || (operator.is_open() && !is_last);
        let (grammar, version) = self.write(is_kept)?;

        let samples = Samples::draw(&grammar, samples, Dialect::standard(), &mut self.rng);
        let Validators { targets, limits } = self.validators;
        let ask = |batch: &[TermId]| {
            refusal_by_all(targets, |target| {
                refusal(&samples.script(batch, false), target, limits)
            })
        };
        let reasons = refusals(&samples.formulas, ask)?;
        let errors = tally(reasons.iter().flatten());

        let round = Round {
            asked,
            mended,
            accepted: self
                .operators
                .iter()
                .filter(|operator| operator.is_accepted)
                .count(),
            dropped: self
                .operators
                .iter()
                .filter(|operator| !is_kept(operator))
                .count(),
            samples: reasons.len(),
            valid: reasons.iter().filter(|reason| reason.is_none()).count(),
            errors,
        };
        if !self.is_open() {
            self.blame(&round.errors);
        }
        Ok((round, version))
    }

    /// The generator of the operators that are accepted by now. It needs neither the model nor a solver.
    pub fn accepted_so_far(&self) -> Result<Version> {
        Ok(self.write(|operator| operator.is_accepted)?.1)
    }

    fn write(&self, is_kept: impl Fn(&Operator) -> bool) -> Result<(Grammar, Version)> {
        let kept = self.operators.iter().filter(|operator| is_kept(operator));
        let (names, ranks): (Vec<&str>, Vec<&Rank>) = kept
            .filter_map(|one| Some((one.name, one.rank.as_ref()?)))
            .unzip();
        let Written {
            text,
            grammar,
            is_used,
        } = self.writer.write(&ranks)?;
        let (mut used, mut unused) = (Vec::new(), Vec::new());
        for Operator {
            name,
            is_accepted,
            failures,
            ..
        } in &self.operators
        {
            let mut uses = names.iter().zip(&is_used);
            let is_used = uses.any(|(own, is_used)| own == name && *is_used);
            let operator = name.to_string();
            match (is_accepted, failures.last()) {
                (true, _) if is_used => used.push(operator),
                (false, Some((_, reason))) => unused.push(Unused {
                    operator,
                    reason: reason.clone(),
                }),
                _ => unused.push(Unused {
                    operator,
                    reason: "no formula can have a term of its sorts".into(),
                }),
            }
        }
        Ok((grammar, Version { text, used, unused }))
    }

    /// Asks for each open operator's rank, and tries it alone, so that an error has one cause.
    fn ask(&mut self, chat: &mut Chat) -> Result<usize> {
        let mut asked = 0;
        let operators = self.operators.iter_mut();
        for operator in operators.filter(|operator| operator.is_open()) {
            let enquiry = Enquiry {
                name: operator.name,
                sorts: self.sorts,
                documentation: self.documentation,
            };
            let complaint = operator.failures.last().map(|failure| failure.1.as_str());
            let prompt = enquiry.prompt(
                operator.failures.len(),
                complaint,
                self.rng.between(0, 1 << 30),
            );
            let answer = chat.ask(&prompt)?.and_then(|reply| enquiry.read(&reply));
            operator.rank = answer.clone().ok();
            let earlier = operator
                .failures
                .iter()
                .find(|failure| failure.0 == operator.rank);
            let fault = match (answer, earlier) {
                (Err(fault), _) => Some(fault),
                (Ok(_), Some((_, reason))) => Some(reason.clone()),
                (Ok(rank), None) => self.validators.refusal(&rank.probe())?,
            };
            match fault {
                Some(reason) => operator.fail(reason),
                None => operator.is_accepted = true,
            }
            asked += 1;
        }
        Ok(asked)
    }

    /// Before an operator is dropped, the solvers are asked about the ranks nearest to the model's. A small model
    /// gives one that is nearly right, and does not learn from the error.
    fn mend(&mut self, is_last: bool) -> Result<usize> {
        let mut mended = 0;
        for operator in &mut self.operators {
            let is_lost = operator.is_given_up() || (is_last && !operator.is_accepted);
            if !is_lost || std::mem::replace(&mut operator.has_been_searched, true) {
                continue;
            }
            let has_failed = |rank: &Rank| {
                operator
                    .failures
                    .iter()
                    .any(|it| it.0.as_ref() == Some(rank))
            };
            let answer = operator.failures.iter().rev().find_map(|it| it.0.as_ref());
            let mut nearest = answer.map_or(Vec::new(), |it| it.neighbours(self.sorts));
            nearest.retain(|it| !has_failed(it));
            for rank in nearest {
                if self.validators.refusal(&rank.probe())?.is_none() {
                    (operator.rank, operator.is_accepted) = (Some(rank), true);
                    mended += 1;
                    break;
                }
            }
        }
        Ok(mended)
    }

    /// Samples can fail though each production is read alone. The operators that the errors name are asked again.
    fn blame(&mut self, errors: &[Complaint]) {
        let operators = self.operators.iter_mut();
        for operator in operators.filter(|operator| operator.is_accepted) {
            let names_it = |error: &&Complaint| {
                let mut words = error.reason.split([' ', '(', ')', '\'', '`', ',']);
                words.any(|word| word == operator.name)
            };
            if let Some(error) = errors.iter().find(names_it) {
                operator.fail(error.reason.clone());
            }
        }
    }
}
