//! Finds what proves a reply wrong: a witness, or a refutation. It tries what is stored, then searches, and only
//! then asks a solver.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use smtquake_lang::eval::refute_with_tolerance;
use smtquake_lang::horn::{Clause, Unrolling};
use smtquake_lang::model::Instance;
use smtquake_lang::print::print_model;
use smtquake_lang::read::{Escapes, read_model};
use smtquake_lang::refutation::Refuter;
use smtquake_lang::script::Query;
use smtquake_lang::search::{Search, Searched};
use smtquake_lang::{Command, Model, Script, Terms};

use crate::instances::{instances_text, stored_instances, suggested_instances};
use crate::models::{has_wide_character, touches_dispute};
use crate::{Execution, ModelVerdict, Subject, Unjudged, judge_model};

/// The steps of one search, which are half a second or so, and how many such searches one script gets in all.
const SEARCH_STEPS: u64 = 2_000_000;
const SEARCHES: u64 = 4;
/// The lengths of the derivations that are looked for in Horn clauses.
const DEPTHS: [usize; 6] = [1, 2, 4, 8, 16, 32];

/// A model that satisfies a query.
pub struct Witness {
    pub source: String,
    pub text: String,
}

pub enum NoWitness {
    /// We have shown that there is none.
    Impossible,
    /// Why the first candidate is none.
    NotFound(String),
}

pub struct Refutation {
    /// The position of an assertion that is false wherever the others hold, if it is that simple.
    pub assertion: Option<usize>,
    /// The instances of universals that it needs, as the text of a model.
    pub instances: Option<String>,
}

/// How hard a witness is looked for.
#[derive(Clone, Copy)]
pub struct Effort {
    /// The number of random assignments, and the measure of the local search. With none, nothing is searched.
    pub samples: usize,
    pub may_ask: bool,
}

pub struct Prover<'p> {
    pub subject: &'p Subject<'p>,
    steps_left: Cell<u64>,
    /// For each execution, the last model that was true, and of which query.
    pub last_true: RefCell<HashMap<usize, (String, Query)>>,
}

/// One query of a script, and the execution whose reply about it is in question.
#[derive(Clone, Copy)]
pub struct Problem<'p> {
    pub script: &'p Script,
    pub query: &'p Query,
    pub judged: &'p Execution,
}

impl Problem<'_> {
    /// The query alone, without options, scopes or a tactic.
    fn plain(self) -> Script {
        let terms = &self.script.terms;
        let assertions = self
            .query
            .assertions
            .iter()
            .map(|&it| Command::Assert(terms.bare(it)));
        self.script.restated(self.query, terms.clone(), assertions)
    }

    fn tolerance(self) -> Option<f64> {
        self.judged.solver.precision.transcendental_tolerance
    }

    /// The text in our escapes if it is a witness against this solver, and else why it is none.
    fn accept(self, text: &str) -> Result<String, String> {
        Err(match judge_model(text, self.script, self.query, || true) {
            Ok(ModelVerdict::True(text))
                if has_wide_character(&text) && !self.judged.solver.standard_strings =>
            {
                "it needs a character that this release may not have".into()
            }
            Ok(ModelVerdict::True(text)) if touches_dispute(&text, self.script, self.query) => {
                "it applies an operator where that has no agreed meaning".into()
            }
            Ok(ModelVerdict::True(text)) => return Ok(text),
            Ok(ModelVerdict::False(reason) | ModelVerdict::Unknown { reason, .. }) => reason,
            Err(error) => format!("we cannot read its line {}: {}", error.line, error.cause),
        })
    }

    /// What a search finds from the text, which says nothing of unspecified values.
    fn near(self, text: &str, samples: usize, steps: &mut u64) -> Option<String> {
        let mut read = read_model(text, self.script, self.query, Escapes::Standard).ok()?;
        read.model.forget_unspecified(&read.terms);

        let found =
            Search::new(&read.terms, &self.query.assertions, steps).near(read.model, samples)?;
        self.accept(&print_model(&Arc::new(read.terms), &found, |_| true))
            .ok()
    }
}

impl<'p> Prover<'p> {
    pub fn new(subject: &'p Subject) -> Self {
        let steps_left = (SEARCHES * subject.search_steps.unwrap_or(SEARCH_STEPS)).into();
        Prover {
            subject,
            steps_left,
            last_true: RefCell::default(),
        }
    }

    pub fn usual_effort(&self) -> Effort {
        Effort {
            samples: self.subject.samples,
            may_ask: true,
        }
    }

    fn with_steps<T>(&self, search: impl FnOnce(&mut u64) -> T) -> T {
        let share = self
            .subject
            .search_steps
            .unwrap_or(SEARCH_STEPS)
            .min(self.steps_left.get() / 2);
        let mut steps = share;
        let result = search(&mut steps);
        self.steps_left
            .set(self.steps_left.get().saturating_sub(share - steps));
        result
    }

    /// `offered` come first, and then the subject's.
    pub fn witness(
        &self,
        problem: Problem,
        offered: impl IntoIterator<Item = Witness>,
        effort: Effort,
    ) -> Result<Witness, NoWitness> {
        let ours = |text| Witness {
            source: "the witness".into(),
            text,
        };
        let mut first_flaw = None;
        for Witness { source, text } in offered
            .into_iter()
            .chain(self.subject.witnesses.iter().cloned().map(ours))
        {
            match problem.accept(&text) {
                Ok(text) => return Ok(Witness { source, text }),
                Err(flaw) => {
                    first_flaw.get_or_insert(format!("{source} proves nothing, since {flaw}"))
                }
            };
        }
        let found = if effort.samples > 0 {
            self.search(problem, effort)?
        } else {
            None
        };
        found
            .map(ours)
            .ok_or_else(|| NoWitness::NotFound(first_flaw.unwrap_or(Unjudged::NO_WITNESS.into())))
    }

    fn search(
        &self,
        problem: Problem,
        Effort { samples, may_ask }: Effort,
    ) -> Result<Option<String>, NoWitness> {
        let Problem {
            script,
            query,
            judged,
        } = problem;
        if refute_with_tolerance(
            &script.terms,
            &query.assertions,
            self.with_steps(|steps| *steps),
            problem.tolerance(),
        )
        .is_some()
        {
            return Err(NoWitness::Impossible);
        }
        let near = |text: &str| self.with_steps(|steps| problem.near(text, samples, steps));
        match self.with_steps(|steps| {
            Search::new(&script.terms, &query.assertions, steps).afresh(samples)
        }) {
            Searched::Impossible => return Err(NoWitness::Impossible),
            Searched::Found(model) => {
                if let Ok(text) = problem.accept(&print_model(&script.terms, &model, |_| true)) {
                    return Ok(Some(text));
                }
            }
            Searched::Nothing => {}
        }
        if let Some(text) = self
            .subject
            .witnesses
            .iter()
            .take(2)
            .find_map(|text| near(text))
        {
            return Ok(Some(text));
        } else if may_ask && self.is_refuted(problem) {
            return Err(NoWitness::Impossible);
        }
        let mut found = None;
        if let Some(helper) = self.subject.helper.filter(|_| may_ask) {
            helper.suggest(judged, &problem.plain(), &mut |text| {
                let with_instances = || {
                    problem
                        .accept(&format!(
                            "{text}\n{}",
                            suggested_instances(helper, problem, text)?
                        ))
                        .ok()
                };
                found = problem
                    .accept(text)
                    .ok()
                    .or_else(|| near(text))
                    .or_else(with_instances);
                found.is_some()
            });
        }
        Ok(found)
    }

    pub fn is_refuted(&self, problem: Problem) -> bool {
        self.with_steps(|steps| self.instances_that_refute(problem, steps, false))
            .is_some()
    }

    pub fn refutation(&self, problem: Problem) -> Option<Refutation> {
        self.with_steps(|steps| self.refutation_within(problem, steps))
    }

    pub fn refutation_within(&self, problem: Problem, steps: &mut u64) -> Option<Refutation> {
        let plain_steps = self.subject.steps.unwrap_or(SEARCH_STEPS);
        let assertion = refute_with_tolerance(
            &problem.script.terms,
            &problem.query.assertions,
            plain_steps,
            problem.tolerance(),
        );
        let instances = if assertion.is_some() {
            None
        } else {
            self.instances_that_refute(problem, steps, true)?
        };
        Some(Refutation {
            assertion,
            instances,
        })
    }

    /// The inner `None` is a refutation that needs no instance.
    fn instances_that_refute(
        &self,
        problem: Problem,
        steps: &mut u64,
        is_shown: bool,
    ) -> Option<Option<String>> {
        let Problem { script, query, .. } = problem;
        (*steps > 0).then_some(())?;
        let stored = stored_instances(self.subject.witnesses)
            .and_then(|text| read_model(&text, script, query, Escapes::Standard).ok());
        let stored = stored.map(|read| (read.terms, read.model.instances));
        let attempt = |given: Option<(Terms, Vec<Instance>)>, steps: &mut u64, may_guess: bool| {
            let (terms, given) = given.map_or((script.terms.clone(), Vec::new()), |it| {
                (Arc::new(it.0), it.1)
            });
            let mut refuter = Refuter::new(&terms, &query.assertions, problem.tolerance(), *steps);
            let found = if may_guess {
                refuter.refute(&given)
            } else {
                refuter.is_refuted_by(Some(&given)).then_some(given)
            };
            let needed = found.map(|it| {
                if is_shown {
                    refuter.minimize(it)
                } else {
                    Vec::new()
                }
            });
            *steps = refuter.steps;
            needed.map(|instances| instances_text(refuter.into_terms(), instances))
        };
        let Some(clauses) = Clause::all_of(&script.terms, &query.assertions) else {
            return attempt(stored, steps, true);
        };
        let by_stored = stored.and_then(|stored| attempt(Some(stored), steps, false));
        by_stored.or_else(|| attempt(self.derivation(problem, &clauses, steps), steps, true))
    }

    /// The instances of Horn clauses by which they derive `false`.
    fn derivation(
        &self,
        Problem {
            script,
            query,
            judged,
        }: Problem,
        clauses: &[Clause],
        steps: &mut u64,
    ) -> Option<(Terms, Vec<Instance>)> {
        let mut undecided = None;
        for unrolling in DEPTHS
            .into_iter()
            .map_while(|depth| Unrolling::of(script, query, clauses, depth))
        {
            let (script, query) = (&unrolling.script, unrolling.script.query(0));
            let mut share = *steps / 3;
            *steps = (*steps - share).saturating_sub(4 * script.terms.count() as u64);
            let searched = Search::new(&script.terms, &query.assertions, &mut share).afresh(1);
            *steps += share;
            match searched {
                Searched::Found(model) => {
                    return Some(instances_of(&unrolling, Terms::fork(&script.terms), &model));
                }
                Searched::Impossible => {}
                Searched::Nothing => undecided = Some(unrolling),
            }
            if *steps == 0 {
                break;
            }
        }
        let (unrolling, mut found) = (undecided?, None);
        self.subject
            .helper?
            .suggest(judged, &unrolling.script, &mut |text| {
                let read = read_model(
                    text,
                    &unrolling.script,
                    &unrolling.script.query(0),
                    Escapes::Standard,
                );
                found = read
                    .ok()
                    .map(|read| instances_of(&unrolling, read.terms, &read.model));
                found.is_some()
            });
        found
    }
}

fn instances_of(unrolling: &Unrolling, mut terms: Terms, model: &Model) -> (Terms, Vec<Instance>) {
    let instances = unrolling.instances(&mut terms, model);
    (terms, instances)
}
