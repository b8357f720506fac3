//! STORM, from "Detecting Critical Bugs in SMT Solvers Using Blackbox Mutational Fuzzing".
//!
//! A seed is broken into Boolean fragments with known truth under one assignment. New formulas are
//! built of them with `and` and `not`, and each is asserted with its truth, so every case is sat.

mod fragment;
pub(crate) mod tactic;

use std::sync::Arc;

use fragment::{Formula, Fragments};
use smtquake_lang::{Command, Model, Rng, TermId, Terms};

use crate::{Case, Context, Expect, Generator, Seed, Strategy};

/// The paper's chance of drawing from the initial pool rather than the constructed one.
const INITIAL_CHANCE: f64 = 0.3;
/// A case takes no more assertions once it has this many nodes: solvers would only time out.
const MAX_CASE_NODES: usize = 12_000;

/// The paper's D_max and A_max.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub depth: u32,
    pub assertions: u32,
}

impl Default for Bounds {
    fn default() -> Self {
        Bounds {
            depth: 64,
            assertions: 64,
        }
    }
}

pub struct Storm;

impl Strategy for Storm {
    fn name(&self) -> &'static str {
        "storm"
    }

    fn about(&self) -> &'static str {
        "new Boolean structure over a seed's subformulas, sat by construction"
    }

    fn default_share(&self) -> u32 {
        2
    }

    fn start(&self, seed: &Arc<Seed>, context: &mut Context) -> Result<Box<dyn Generator>, String> {
        context.settings.focus.require(&seed.features)?;
        Ok(Box::new(Pools::new(
            seed,
            fragment::value(seed, context)?,
            context,
        )))
    }
}

/// A generator whose fragments are valued under a given model, as minimization needs.
/// The model belongs to `terms`, the seed's arena or a fork of it.
pub fn under_model(
    seed: &Arc<Seed>,
    terms: Terms,
    model: Model,
    context: &mut Context,
) -> Result<Box<dyn Generator>, String> {
    let fragments = fragment::value_under(seed, terms, model, context.settings.storm.depth)?;
    Ok(Box::new(Pools::new(seed, fragments, context)))
}

struct Pools {
    seed: Arc<Seed>,
    terms: Arc<Terms>,
    model: Arc<Model>,
    initial: Vec<Formula>,
    constructed: Vec<Formula>,
    cases_left: usize,
}

impl Pools {
    fn new(seed: &Arc<Seed>, fragments: Fragments, context: &mut Context) -> Self {
        let Fragments {
            mut terms,
            model,
            formulas: initial,
        } = fragments;
        // The paper's NC and NM, which grow with the initial pool.
        let wanted = (2 * initial.len()).clamp(200, 1500);
        let cases_left = initial.len().clamp(300, 1000);
        let mut constructed = Vec::with_capacity(wanted);
        // A tight depth bound can leave nothing to construct.
        for _ in 0..8 * wanted {
            let first = draw(&initial, &constructed, context.rng);
            let formula = if context.rng.chance(0.5) {
                let second = draw(&initial, &constructed, context.rng);
                let term = terms.and(&[first.term, second.term]);
                Formula {
                    term,
                    truth: first.truth && second.truth,
                    proved: first.proved && second.proved,
                }
            } else {
                Formula {
                    term: terms.not(first.term),
                    truth: !first.truth,
                    ..first
                }
            };
            if terms.node(formula.term).depth <= context.settings.storm.depth {
                constructed.push(formula);
            }
            if constructed.len() == wanted {
                break;
            }
        }
        Pools {
            seed: seed.clone(),
            terms: Arc::new(terms),
            model: Arc::new(model),
            initial,
            constructed,
            cases_left,
        }
    }
}

fn draw(initial: &[Formula], constructed: &[Formula], rng: &mut Rng) -> Formula {
    let pool = if constructed.is_empty() || rng.chance(INITIAL_CHANCE) {
        initial
    } else {
        constructed
    };
    pool[rng.below(pool.len())]
}

impl Generator for Pools {
    fn next(&mut self, context: &mut Context) -> Option<Case> {
        self.cases_left = self.cases_left.checked_sub(1)?;
        let mut terms = Terms::fork(&self.terms);
        let mut assertions: Vec<TermId> = Vec::new();
        let (mut nodes, mut proved) = (0, true);
        for _ in 0..context.rng.between(1, context.settings.storm.assertions) {
            let formula = draw(&self.initial, &self.constructed, context.rng);
            nodes += (terms.node(formula.term).size as usize).min(self.seed.terms.count());
            proved &= formula.proved;
            assertions.push(if formula.truth {
                formula.term
            } else {
                terms.not(formula.term)
            });
            if nodes > MAX_CASE_NODES {
                break;
            }
        }
        let mut script = self.seed.script_with(Arc::new(terms), &[], &assertions);
        if let (Some(tactic), Some(check)) = (
            tactic::choose(&self.seed.features, context),
            script.commands.last_mut(),
        ) {
            *check = Command::CheckUsing(tactic);
        }
        Some(Case {
            script,
            expect: vec![if proved {
                Expect::Sat(self.model.clone())
            } else {
                Expect::PresumedSat
            }],
        })
    }
}
