//! Looks for an assignment that makes a step's premises true and its conclusion false.

mod assumption;
mod finding;
mod rest;

use std::collections::{BTreeSet, BinaryHeap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use smtquake_lang::read::ResponseReader;
use smtquake_lang::search::{Search, Searched};
use smtquake_lang::term::Symbol;
use smtquake_lang::{Command, Head, Script, Sort, SymbolId, TermId, Terms};

use super::form::follows_by_form;
use super::meaning::{Meanings, Role};
use super::{FalseStep, Promise, Proof, Step, StepCounts};
use crate::Subject;
use crate::objection::{Upheld, asserting};
use crate::prover::Problem;

pub(super) const UNKNOWN_SYMBOL: &str = "with a symbol whose meaning we do not know";
const NO_PROMISE: &str = "that claim no implication";
const FRESH_SYMBOL: &str = "that may define a fresh symbol";
const IN_CONTEXT: &str = "that may hold under the assertions";
const LEFT_OPEN: &str = "that hang on what the standard leaves open";
const NO_TIME: &str = "for which there was no time";

/// The evaluator's steps for a whole proof, which are some seconds, and for one search.
const BUDGET: u64 = 10_000_000;
const STEPS_FOR_A_SEARCH: u64 = 60_000;
/// What reading or copying a node counts for.
const STEPS_FOR_A_NODE: u64 = 4;
/// Random assignments for a step. A user's file gets twice as many.
const FEW_SAMPLES: usize = 12;
/// One formula gives a local search little to go by. So a small step first gets this many times as many.
const MORE_SAMPLES: usize = 12;
const STEPS_FOR_SAMPLES: u64 = 8_000;
/// In nodes. A larger step is searched only in its general form, and no solver is asked about it.
const LARGEST_ASKED: u32 = 300;
const MOST_REMEMBERED: usize = 1 << 21;

/// The steps in which no fault was found, up to renaming. Most recur in every proof.
pub struct TriedSteps {
    hashes: Mutex<FxHashSet<u64>>,
    /// The evaluator's steps for one proof.
    budget: u64,
}

impl Default for TriedSteps {
    fn default() -> Self {
        TriedSteps::within(BUDGET)
    }
}

impl TriedSteps {
    pub fn within(budget: u64) -> Self {
        TriedSteps {
            hashes: Mutex::default(),
            budget,
        }
    }

    fn insert(&self, hash: u64) {
        let mut hashes = self.hashes.lock();
        if hashes.len() >= MOST_REMEMBERED {
            hashes.clear();
        }
        hashes.insert(hash);
    }
}

pub struct Examined {
    pub counts: StepCounts,
    /// The first that was found.
    pub false_step: Option<(FalseStep, Upheld)>,
    pub is_cut_short: bool,
}

enum Outcome {
    ByForm,
    Searched,
    Sampled,
    Unjudged(&'static str),
    False(Box<(FalseStep, Upheld)>),
}

/// A step with its meaning.
#[derive(Clone)]
struct Claim {
    premises: Vec<TermId>,
    conclusion: TermId,
    guard: Option<TermId>,
}

impl Claim {
    /// What a counterexample satisfies.
    fn denial(&self, terms: &mut Terms) -> Vec<TermId> {
        self.premises
            .iter()
            .copied()
            .chain([terms.not(self.conclusion)])
            .chain(self.guard)
            .collect()
    }
}

struct Examination<'e, 't> {
    subject: &'e Subject<'e>,
    problem: Problem<'e>,
    proof: &'e Proof<'t>,
    meanings: Meanings<'e, 't>,
    tried: &'e TriedSteps,
    spent: u64,
    counts: StepCounts,
    placeholders: FxHashMap<(Sort, usize), TermId>,
    /// The assertions by the symbols that they have.
    assertions: FxHashMap<BTreeSet<SymbolId>, Vec<TermId>>,
    undecided: Vec<(&'e Step, Claim)>,
}

pub fn examine(
    subject: &Subject,
    problem: Problem,
    proof: &Proof,
    reader: ResponseReader,
) -> Examined {
    let own = TriedSteps::default();
    let mut examination = Examination {
        subject,
        problem,
        proof,
        meanings: Meanings::new(proof, reader, problem.judged.solver.standard_strings),
        tried: subject.tried_steps.unwrap_or(&own),
        spent: 0,
        counts: StepCounts {
            proofs: 1,
            ..StepCounts::default()
        },
        placeholders: FxHashMap::default(),
        assertions: FxHashMap::default(),
        undecided: Vec::new(),
    };
    let mut outcomes = Vec::from_iter(proof.steps.iter().map(|step| examination.judge(step)));
    if subject.samples > 0 {
        examination.sample_rest(&mut outcomes);
    }
    let mut false_step = None;
    for (step, outcome) in proof.steps.iter().zip(outcomes) {
        examination.count(step, &outcome);
        if let Outcome::False(found) = outcome {
            false_step.get_or_insert(*found);
        }
    }
    let false_step = false_step.or_else(|| examination.ask_about_undecided());
    Examined {
        is_cut_short: examination.counts.unjudged.contains_key(NO_TIME),
        counts: examination.counts,
        false_step,
    }
}

impl<'e, 't> Examination<'e, 't> {
    fn count(&mut self, step: &Step, outcome: &Outcome) {
        let counts = &mut self.counts;
        *match outcome {
            Outcome::ByForm => &mut counts.by_form,
            Outcome::Searched | Outcome::False(_) => &mut counts.searched,
            Outcome::Sampled => &mut counts.sampled,
            Outcome::Unjudged(reason) => counts.unjudged.entry(reason).or_default(),
        } += 1;
        let rule = counts.rules.entry(step.rule.clone()).or_default();
        rule.steps += 1;
        rule.tried += u64::from(!matches!(outcome, Outcome::Unjudged(_)));
        if !matches!(outcome, Outcome::ByForm) && step.promise != Promise::Asserted {
            let mut hasher = DefaultHasher::new();
            step.rule.hash(&mut hasher);
            self.proof.dag.hash_operators(
                step.conclusion,
                1,
                &|it| self.meanings.is_own(it),
                &mut hasher,
            );
            counts.shapes.push(hasher.finish());
        }
    }

    fn judge(&mut self, step: &'e Step) -> Outcome {
        if step.promise == Promise::Nothing {
            return Outcome::Unjudged(NO_PROMISE);
        } else if follows_by_form(&self.proof.dag, &step.premises, step.conclusion) {
            return Outcome::ByForm;
        } else if self.spent + STEPS_FOR_A_NODE * self.meanings.count() as u64 > self.tried.budget {
            return Outcome::Unjudged(NO_TIME);
        }
        match self.claim(&step.premises, step) {
            Ok(claim) if step.promise == Promise::Asserted => self.judge_assumption(step, claim),
            Ok(claim) => self.judge_claim(step, claim),
            Err(name) => self.unknown_symbol(name),
        }
    }

    fn unknown_symbol(&mut self, name: &str) -> Outcome {
        let without_number = name.trim_end_matches(|it: char| it.is_ascii_digit());
        let name = if without_number.ends_with(['!', '_']) {
            without_number
        } else {
            name
        };
        let name = if name.starts_with('"') {
            "\"…\"".into()
        } else {
            crate::objection::quote(name)
        };
        *self.counts.unknown_symbols.entry(name).or_default() += 1;
        Outcome::Unjudged(UNKNOWN_SYMBOL)
    }

    fn claim(&mut self, premises: &[crate::proof::Node], step: &Step) -> Result<Claim, &'t str> {
        let premises = premises
            .iter()
            .map(|&it| self.meanings.of_formula(it))
            .collect::<Result<Vec<_>, _>>()?;
        let conclusion = self.meanings.of_formula(step.conclusion)?;
        let guard = self
            .meanings
            .together(premises.iter().chain([&conclusion]).map(|it| it.guard));
        Ok(Claim {
            premises: premises.iter().map(|it| it.term).collect(),
            conclusion: conclusion.term,
            guard,
        })
    }

    /// A step that is false stays so with any terms in the place of those that it only passes on. So that small
    /// and common form of it is tried first.
    fn judge_claim(&mut self, step: &'e Step, claim: Claim) -> Outcome {
        for witness in self.subject.witnesses {
            if let found @ Outcome::False(_) = self.prove_false(step, &claim, Some(witness)) {
                return found;
            }
        }
        let denial = claim.denial(self.meanings.terms());
        let general = self.generalized(&denial);
        let is_thorough = self.subject.samples > 0;
        let is_small = denial
            .iter()
            .all(|&it| self.meanings.terms().node(it).size <= LARGEST_ASKED);
        match self.search_once(&general) {
            None | Some(Searched::Impossible) => return Outcome::Searched,
            Some(Searched::Nothing) if !is_thorough || !is_small => return Outcome::Searched,
            Some(_) => {}
        }
        match self.search_once(&denial) {
            None | Some(Searched::Impossible) => Outcome::Searched,
            Some(Searched::Nothing) => {
                self.undecided.extend(is_small.then_some((step, claim)));
                Outcome::Searched
            }
            Some(Searched::Found(model)) => self.prove_false_at(step, &claim, model),
        }
    }

    /// `None` if formulas like these have been searched in vain.
    fn search_once(&mut self, formulas: &[TermId]) -> Option<Searched> {
        let shape = self.meanings.terms().shape(formulas);
        self.spent += STEPS_FOR_A_NODE * shape.nodes as u64;
        if self.tried.hashes.lock().contains(&shape.hash) {
            return None;
        }
        let searched = self.search(
            formulas,
            FEW_SAMPLES << usize::from(self.subject.samples > 0),
        );
        if !matches!(searched, Searched::Found(_)) {
            self.tried.insert(shape.hash);
        }
        Some(searched)
    }

    fn search(&mut self, formulas: &[TermId], samples: usize) -> Searched {
        let (terms, [mut for_samples, mut left]) = (
            self.meanings.terms(),
            [STEPS_FOR_SAMPLES, STEPS_FOR_A_SEARCH],
        );
        let searched = match Search::new(terms, formulas, &mut for_samples)
            .sample_all(&[formulas.to_vec()], MORE_SAMPLES * samples)
        {
            Ok(Some((_, model))) => Searched::Found(model),
            _ => Search::new(terms, formulas, &mut left).afresh(samples),
        };
        self.spent += STEPS_FOR_SAMPLES - for_samples + STEPS_FOR_A_SEARCH - left;
        searched
    }

    /// With a constant in the place of each largest term that occurs twice. A term is made after its arguments, so
    /// all its occurrences are known when it is the newest that is left.
    fn generalized(&mut self, formulas: &[TermId]) -> Vec<TermId> {
        let terms = self.meanings.terms();
        let (mut left, mut kept, mut new) = (
            BinaryHeap::from_iter(formulas.iter().copied()),
            Vec::new(),
            FxHashMap::default(),
        );
        while let Some(term) = left.pop() {
            let mut is_repeated = false;
            while left.peek() == Some(&term) {
                is_repeated = left.pop().is_some();
            }
            let node = terms.node(term);
            let is_literal = node
                .args
                .iter()
                .all(|&it| terms.node(it).constant().is_some())
                && !matches!(node.head, Head::Call(_));
            if is_repeated
                && node.is_closed()
                && !node.args.is_empty()
                && !is_literal
                && !matches!(node.sort, Sort::RegLan | Sort::Fun(_))
            {
                let key = (node.sort.clone(), new.len());
                let placeholder = self
                    .placeholders
                    .entry(key)
                    .or_insert_with_key(|(sort, _)| {
                        let symbol = terms.add_symbol(Symbol::new("t", Vec::new(), sort.clone()));
                        terms.call(symbol, &[])
                    });
                new.insert(term, *placeholder);
            } else {
                left.extend(&node.args);
                kept.push(term);
            }
        }
        for term in kept.into_iter().rev() {
            let arguments = Vec::from_iter(terms.node(term).args.iter().map(|it| new[it]));
            new.insert(term, terms.with_args(term, &arguments));
        }
        formulas.iter().map(|it| new[it]).collect()
    }

    /// Lends the arena to a script that asserts the formulas.
    fn with_script<T>(
        &mut self,
        formulas: &[TermId],
        work: impl FnOnce(Script, Problem) -> T,
    ) -> T {
        let terms = Arc::new(std::mem::take(self.meanings.terms()));
        let new = terms
            .declared_in(formulas)
            .into_iter()
            .filter(|it| self.meanings.roles.contains_key(it));
        let script = asserting(
            self.problem.script,
            self.problem.query,
            &terms,
            &Vec::from_iter(new.map(Command::Declare)),
            formulas,
        );
        let result = work(script, self.problem);
        *self.meanings.terms() = Arc::unwrap_or_clone(terms);
        result
    }

    fn symbols(&mut self, formulas: &[TermId], roles: &[Role]) -> BTreeSet<SymbolId> {
        let mut symbols = self.meanings.terms().declared_in(formulas);
        symbols.retain(|it| {
            self.meanings
                .roles
                .get(it)
                .is_some_and(|role| roles.contains(role))
        });
        symbols
    }
}
