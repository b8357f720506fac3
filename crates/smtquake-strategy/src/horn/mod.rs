//! Horn clauses that are safe by a known invariant or unsafe by a known trace, and mutants of a seed's clauses.

mod mutant;
mod safe;
mod system;
mod unsafe_by_trace;

use std::sync::Arc;

use smtquake_lang::horn::Clause;
use smtquake_lang::question::Extension;

use crate::independent::generator;
use crate::{Context, Generator, Seed, Strategy};

/// Of the cases of a seed that has clauses.
const MUTANT_CHANCE: f64 = 0.5;
/// A wrong invariant is the likelier fault.
const SAFE_CHANCE: f64 = 0.65;
const RULES_CHANCE: f64 = 0.2;

pub struct Horn;

impl Strategy for Horn {
    fn name(&self) -> &'static str {
        "horn"
    }

    fn about(&self) -> &'static str {
        "Horn clauses with a known invariant or trace, and mutants of a seed's clauses"
    }

    fn default_share(&self) -> u32 {
        6
    }

    fn extensions(&self) -> &'static [Extension] {
        &[Extension::Horn]
    }

    fn start(&self, seed: &Arc<Seed>, context: &mut Context) -> Result<Box<dyn Generator>, String> {
        let clauses = Clause::all_of(&seed.terms, &seed.assertions).filter(|_| seed.is_horn);
        let (seed, has_rules) = (seed.clone(), context.solvers.has(Extension::Rules));
        Ok(generator(move |context| {
            let system = match &clauses {
                Some(clauses) if context.rng.chance(MUTANT_CHANCE) => {
                    mutant::of(&seed, clauses, context.rng)?
                }
                _ if context.rng.chance(SAFE_CHANCE) => safe::make(context.rng)?,
                _ => unsafe_by_trace::make(context.rng)?,
            };
            system.into_case(has_rules && context.rng.chance(RULES_CHANCE), context.rng)
        }))
    }
}
