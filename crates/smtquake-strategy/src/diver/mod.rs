//! Diver, from "DIVER: Oracle-Guided SMT Solver Testing with Unrestricted Random Mutations".
//!
//! One occurrence of a term in a true formula gives way to a random term, and the mutant is kept if
//! the same model still satisfies it. A pre-analysis says where that is likely.

mod analysis;
mod base;
mod constraint;
mod formula;
mod language;
mod mutation;
mod pinning;
mod rules;

use std::cell::OnceCell;
use std::sync::Arc;

pub use analysis::{Analysis, Site};
use base::{Base, Solved};
pub use constraint::{Constraint, Interval};
use formula::Formula;
pub use language::Language;
use mutation::Mutation;
use pinning::Pinning;
pub(crate) use pinning::is_proved_from_text;

use crate::{Case, Context, Generator, Seed, Strategy};

/// The paper's bound on the mutants of one seed.
const CASES: usize = 1000;
const CASES_PER_BASE: usize = 25;
/// So many share one pre-analysis.
const MUTANTS_PER_PARENT: usize = 5;
/// Each generation adds a layer to the arena, and terms to the formula.
const MAX_GENERATION: u32 = 4;
/// Failures in a row after which a base, and then the seed, is given up.
const MAX_BASE_FAILURES: usize = 20;
const MAX_SEED_FAILURES: usize = 400;

pub struct Diver;

impl Strategy for Diver {
    fn name(&self) -> &'static str {
        "diver"
    }

    fn about(&self) -> &'static str {
        "random new terms in a seed, kept where a model still satisfies it"
    }

    fn default_share(&self) -> u32 {
        8
    }

    fn start(&self, seed: &Arc<Seed>, context: &mut Context) -> Result<Box<dyn Generator>, String> {
        Method::default().start(seed, context)
    }
}

/// The parts of the search that can be turned off, to measure what each gains.
#[derive(Clone, Copy, Debug)]
pub struct Method {
    /// Whether sites are chosen by the paper's weights, and not evenly.
    pub weighted: bool,
    /// Whether it goes past the paper: terms aimed at a value, added statements, excerpts and pins.
    pub aimed: bool,
}

impl Default for Method {
    fn default() -> Self {
        Method {
            weighted: true,
            aimed: true,
        }
    }
}

impl Method {
    pub fn start(
        self,
        seed: &Arc<Seed>,
        context: &mut Context,
    ) -> Result<Box<dyn Generator>, String> {
        let operators = &context.settings.focus.operators;
        if !operators.is_empty()
            && !operators
                .iter()
                .any(|op| op.generated && context.dialect.op(op).is_some())
        {
            return Err("none of the chosen operators can be generated for this solver".into());
        }
        let mut pool = Pool {
            seed: seed.clone(),
            method: self,
            solved: OnceCell::new(),
            population: None,
            cases_left: CASES,
            whole_is_slow: false,
        };
        // Random values may leave everything undecided by chance.
        let population = (0..3).fold(pool.new_population(context), |population, _| {
            population.or_else(|_| pool.new_population(context))
        })?;
        pool.population = Some(population);
        Ok(Box::new(pool))
    }
}

struct Pool {
    seed: Arc<Seed>,
    method: Method,
    /// Asked for when a population first wants it.
    solved: OnceCell<Option<Solved>>,
    population: Option<Population>,
    cases_left: usize,
    /// Whether a case with all the seed's assertions went badly.
    whole_is_slow: bool,
}

/// The descendants of one base.
struct Population {
    base: Base,
    whole: bool,
    members: Vec<Formula>,
    /// The member that is being mutated, and how many more times.
    parent: Option<(Formula, Analysis, usize)>,
    /// The last mutant. It joins the members unless it went badly.
    newest: Option<Formula>,
    cases: usize,
    failures: usize,
    /// How many of its cases went badly.
    bad_results: usize,
}

impl Pool {
    fn new_population(&self, context: &mut Context) -> Result<Population, String> {
        let whole = !self.method.aimed || (!self.whole_is_slow && context.rng.chance(0.3));
        // A solver's values are mostly zeros; random ones reach the edges.
        let asks = context.rng.chance(if whole { 0.85 } else { 0.15 });
        let solved = asks
            .then(|| self.solved.get_or_init(|| Solved::ask(&self.seed, context)))
            .and_then(Option::as_ref);
        let base = Base::new(&self.seed, solved, whole, context)?;
        let members = vec![base.root.clone()];
        Ok(Population {
            base,
            whole,
            members,
            parent: None,
            newest: None,
            cases: 0,
            failures: 0,
            bad_results: 0,
        })
    }
}

impl Population {
    fn is_exhausted(&self) -> bool {
        self.cases >= CASES_PER_BASE || self.failures >= MAX_BASE_FAILURES || self.bad_results >= 2
    }

    fn case(&mut self, seed: &Seed, method: Method, context: &mut Context) -> Option<Case> {
        self.members.extend(
            self.newest
                .take()
                .filter(|mutant| mutant.generation < MAX_GENERATION),
        );
        let (parent, analysis, turns) = self
            .parent
            .take()
            .filter(|parent| parent.2 > 0)
            .unwrap_or_else(|| {
                let chosen = if context.rng.chance(0.4) {
                    0
                } else {
                    context.rng.below(self.members.len())
                };
                let member = self.members[chosen].clone();
                let analysis = Analysis::new(&member.terms, &member.model, &member.assertions);
                (member, analysis, MUTANTS_PER_PARENT)
            });
        let mutation = Mutation {
            parent: &parent,
            analysis: &analysis,
            vocabulary: &self.base.vocabulary,
            method,
        };
        let pinning = if method.aimed {
            Pinning::choose(self.base.is_heavy, self.bad_results > 0, context.rng)
        } else {
            Pinning::Free
        };
        let mutant = mutation.mutant(pinning.statements(context.rng), context);
        self.parent = Some((parent, analysis, turns - 1));
        let mut mutant = mutant?;

        let mut case_with = |pinning| pinning::case(&mutant, pinning, &self.base, seed, context);
        let case = case_with(pinning).or_else(|| {
            if pinning == Pinning::Negated {
                case_with(Pinning::Pinned)
            } else {
                None
            }
        })?;
        // Statements that are easy while pinned add up to a hard formula, so one at most is inherited.
        mutant.assertions.truncate(
            mutant.assertions.len() - mutant.statements.saturating_sub(context.rng.below(2)),
        );
        self.newest = Some(mutant);
        Some(case)
    }
}

impl Generator for Pool {
    fn next(&mut self, context: &mut Context) -> Option<Case> {
        self.cases_left = self.cases_left.checked_sub(1)?;
        for _ in 0..MAX_SEED_FAILURES {
            if self
                .population
                .as_ref()
                .is_none_or(Population::is_exhausted)
            {
                self.population = self.new_population(context).ok();
            }
            let Some(population) = &mut self.population else {
                continue;
            };
            if let Some(case) = population.case(&self.seed, self.method, context) {
                (population.cases, population.failures) = (population.cases + 1, 0);
                return Some(case);
            }
            population.failures += 1;
        }
        self.cases_left = 0;
        None
    }

    fn observe(&mut self, went_well: bool) {
        if let Some(population) = self.population.as_mut().filter(|_| !went_well) {
            (population.newest, population.parent) = (None, None);
            population.bad_results += 1;
            self.whole_is_slow |= population.whole;
        }
    }
}
