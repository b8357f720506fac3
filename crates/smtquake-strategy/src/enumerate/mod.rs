//! Small formulas from the operator table: all of them by size, as in "Validating SMT Solvers for Correctness and
//! Performance via Grammar-based Enumeration", and those that tell two nearly equal terms apart.

mod listed;
mod near_identity;
mod productions;
mod progress;
mod space;
mod state;
mod symbols;
#[cfg(test)]
mod tests;
mod timeouts;

use std::sync::Arc;
use std::time::Duration;

use smtquake_lang::logic::Features;
use smtquake_lang::theory::Theory;
use smtquake_lang::{Command, Dialect, Script, Terms};

use crate::independent::script_of;
use crate::{Case, Context, Generator, Outcome, Seed, Settings, Strategy};
use listed::Listed;
use near_identity::Formula;
pub use progress::{Place, Progress, Share};
use space::Space;
pub use state::Enumeration;
use state::SpaceState;

/// Each with its share of the turns.
const WAYS: [(Way, f64); 4] = [
    (Way::List, 0.15),
    (Way::Sample, 0.2),
    (Way::NearInBatches, 0.45),
    (Way::NearAsFirstChecks, 0.2),
];
/// A space starts with this many of its smallest formulas.
const FIRST_LISTED: u64 = 30;
/// Small formulas mostly fail by one operator's rules. So a turn has this much solver time for each operator of its
/// space, and for a few more.
const TIME_FOR_AN_OPERATOR: Duration = Duration::from_millis(12);
const FREE_OPERATORS: usize = 3;
const PAIR_CHANCE: f64 = 0.4;
const SPACE_DRAWS: usize = 12;
/// How steeply a space loses turns with the share of its time that times out.
const TIMEOUT_PENALTY: f64 = 6.0;
/// The new terms for each step of the search for near-identities, and the most steps for one case.
const TERMS_IN_A_STEP: usize = 128;
const MOST_STEPS: usize = 12;

pub struct Enumerate;

impl Strategy for Enumerate {
    fn name(&self) -> &'static str {
        "enumerate"
    }

    fn about(&self) -> &'static str {
        "all small formulas by size, and pairs of terms that are almost equal"
    }

    fn default_share(&self) -> u32 {
        3
    }

    fn takes_only_theories(&self) -> bool {
        true
    }

    fn makes_batches(&self) -> bool {
        true
    }

    fn start(&self, seed: &Arc<Seed>, context: &mut Context) -> Result<Box<dyn Generator>, String> {
        let (settings, mut found) = (context.settings, None);
        for _ in 0..SPACE_DRAWS {
            let Some(state) = draw_space(seed, context) else {
                continue;
            };
            let way = Way::draw(&state, context);
            let costs = if way <= Way::Sample {
                &state.listed_costs
            } else {
                &state.near_costs
            };
            let is_taken = context
                .rng
                .chance((-TIMEOUT_PENALTY * costs.lock().waste()).exp());
            found = Some((state, way));
            if is_taken {
                break;
            }
        }
        let (state, way) =
            found.ok_or("there are no small formulas of its theories for this solver")?;
        let time_left =
            TIME_FOR_AN_OPERATOR * (FREE_OPERATORS + state.space.operator_count()) as u32;
        let generator: Box<dyn Generator> = match way {
            Way::List | Way::Sample => Box::new(Listed::new(
                state,
                settings.enumeration.share,
                way == Way::Sample,
            )),
            _ => Box::new(NearlyEqual {
                state,
                is_batched: way == Way::NearInBatches && settings.takes_batches,
                last: None,
            }),
        };
        Ok(Box::new(Timed {
            generator,
            time_left,
        }))
    }
}

struct Timed {
    generator: Box<dyn Generator>,
    time_left: Duration,
}

impl Generator for Timed {
    fn next(&mut self, context: &mut Context) -> Option<Case> {
        (!self.time_left.is_zero()).then(|| self.generator.next(context))?
    }

    fn learn(&mut self, outcomes: &[Outcome], context: &mut Context) {
        self.time_left = self
            .time_left
            .saturating_sub(outcomes.iter().map(|it| it.cost).sum());
        self.generator.learn(outcomes, context);
    }

    fn is_exhaustive(&self) -> bool {
        self.generator.is_exhaustive()
    }
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Way {
    List,
    Sample,
    NearInBatches,
    NearAsFirstChecks,
}

impl Way {
    fn draw(state: &SpaceState, context: &mut Context) -> Way {
        let settings = context.settings;
        let ways = match () {
            // The listing has no place for formulas that are left out.
            _ if settings.is_in_seed_logic => &WAYS[2..],
            _ if !settings.is_campaign
                || (settings.takes_batches && state.listed_count() < FIRST_LISTED) =>
            {
                &WAYS[..1]
            }
            _ => &WAYS,
        };
        ways[context
            .rng
            .weighted(&Vec::from_iter(ways.iter().map(|it| it.1)))
            .unwrap_or(0)]
        .0
    }
}

/// Of the seed's theories and those that are aimed at.
fn draw_space(seed: &Seed, context: &mut Context) -> Option<Arc<SpaceState>> {
    let (
        Settings {
            focus, enumeration, ..
        },
        rng,
    ) = (context.settings, &mut *context.rng);
    let aimed = focus.theories.iter().copied().chain(
        focus
            .operators
            .iter()
            .map(|op| op.theory)
            .filter(|it| *it != Theory::Core),
    );
    let aimed = Vec::from_iter(aimed);
    let all = Vec::from_iter(
        seed.features
            .theories
            .iter()
            .chain(&aimed)
            .copied()
            .filter(|it| *it != Theory::Core),
    );
    let first = rng
        .pick(&aimed)
        .or_else(|| rng.pick(&all))
        .copied()
        .unwrap_or(Theory::Core);
    let second = match rng.pick(&all).copied().filter(|it| *it != first) {
        None if first == Theory::Quantifiers => Some(Theory::Ints),
        second => second.filter(|_| {
            first == Theory::Quantifiers || (first != Theory::Core && rng.chance(PAIR_CHANCE))
        }),
    };
    let state = enumeration.space(
        [first].into_iter().chain(second).collect(),
        &focus.operators,
    );
    state.filter(|it| context.dialect.admits(&it.space.features))
}

fn is_in_dialect(formula: &Formula, terms: &Terms, dialect: &Dialect) -> bool {
    dialect
        .lacks(&Features::of_terms(terms, &formula.assertions))
        .is_none()
}

/// Several formulas make a batch. One alone is a first check.
fn case_of(space: &Space, terms: Terms, formulas: &[Formula], context: &mut Context) -> Case {
    let (mut commands, is_batch) = (space.declarations.clone(), formulas.len() > 1);
    for formula in formulas {
        commands.extend(is_batch.then_some(Command::Push(1)));
        commands.extend(formula.assertions.iter().copied().map(Command::Assert));
        commands.push(Command::Check);
        commands.extend(is_batch.then_some(Command::Pop(1)));
    }
    Case {
        script: script_of(terms, commands, context),
        expect: formulas.iter().map(Formula::expect).collect(),
    }
}

struct NearlyEqual {
    state: Arc<SpaceState>,
    is_batched: bool,
    /// The declarations of the last case, by which a solver's models are read, and its formulas.
    last: Option<(Script, Vec<Formula>)>,
}

impl Generator for NearlyEqual {
    fn next(&mut self, context: &mut Context) -> Option<Case> {
        let space = &self.state.space;
        let wanted = if self.is_batched {
            self.state.near_costs.lock().batch_size()
        } else {
            context.rng.one_of([1, 2, 4, 8])
        };
        let (mut terms, mut formulas) = (Terms::fork(&space.terms), Vec::new());
        for _ in 0..MOST_STEPS {
            let count = TERMS_IN_A_STEP.min(4 * wanted).max(TERMS_IN_A_STEP / 8);
            let new = self
                .state
                .near_identities
                .lock()
                .grow(count, space, &mut terms, context.rng);
            formulas.extend(
                new.into_iter()
                    .filter(|it| is_in_dialect(it, &terms, context.dialect)),
            );
            if formulas.len() >= wanted {
                break;
            }
        }
        formulas.first()?;
        if !self.is_batched {
            formulas.truncate(wanted);
            formulas = vec![joined(&formulas, &mut terms)];
        }
        let case = case_of(space, terms, &formulas, context);
        let head = Script {
            terms: case.script.terms.clone(),
            commands: space.declarations.clone(),
            doubt: None,
        };
        self.last = Some((head, formulas));
        Some(case)
    }

    fn learn(&mut self, outcomes: &[Outcome], context: &mut Context) {
        let Some((head, formulas)) = self.last.take() else {
            return;
        };
        let table = &mut *self.state.near_identities.lock();
        for (formula, outcome) in formulas
            .iter()
            .zip(outcomes)
            .filter(|(_, it)| !it.cost.is_zero())
        {
            table.timeouts.add(&formula.terms, outcome.has_timed_out);
            if let Some(text) = &outcome.new_witness {
                table.learn(text, &head, &self.state.space, context.rng);
            }
        }
        if self.is_batched {
            self.state.near_costs.lock().add(outcomes);
        }
    }
}

/// A first check costs a reset, so it gets all the formulas that are probably unsat, and one that is sat, as a disjunction.
fn joined(formulas: &[Formula], terms: &mut Terms) -> Formula {
    let first = &formulas[0];
    let others = formulas[1..].iter().filter(|it| it.witness.is_none());
    let cases = Vec::from_iter(
        [first]
            .into_iter()
            .chain(others)
            .map(|it| terms.and(&it.assertions)),
    );
    Formula {
        assertions: if cases.len() == 1 {
            first.assertions.clone()
        } else {
            vec![terms.or(&cases)]
        },
        witness: first.witness.clone(),
        terms: if cases.len() == 1 {
            first.terms.clone()
        } else {
            Vec::new()
        },
    }
}
