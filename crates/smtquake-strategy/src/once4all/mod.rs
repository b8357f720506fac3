//! Once4All, from "Once4All: Skeleton-Guided SMT Solver Fuzzing with LLM-Synthesized Generators".
//!
//! Some atoms are taken out of a seed, and formulas from the generators of several theories fill the
//! holes. The mutant is mutated again.

mod chain;
mod skeleton;

use std::sync::Arc;

use chain::Chain;
use smtquake_lang::Script;
use smtquake_lang::logic::Features;
use smtquake_lang::theory::Theory;

use crate::diver::is_proved_from_text;
use crate::grammar::Reach;
use crate::witness::Sampler;
use crate::{Case, Context, Expect, Generator, Seed, Strategy};

/// The paper's number of mutations in a row.
const GENERATIONS: u32 = 10;
const CASES: usize = 1000;
/// Failures in a row after which the seed is given up.
const MAX_FAILURES: usize = 60;
const ASSIGNMENTS: usize = 6;

pub struct Once4All;

impl Strategy for Once4All {
    fn name(&self) -> &'static str {
        "once4all"
    }

    fn about(&self) -> &'static str {
        "a seed's quantifiers and connectives around new atoms from each theory's generator"
    }

    fn default_share(&self) -> u32 {
        4
    }

    fn start(&self, seed: &Arc<Seed>, context: &mut Context) -> Result<Box<dyn Generator>, String> {
        if !Reach::of(context).allows(&seed.features, context.dialect) {
            return Err("not every solver reads it; name a solver, or ask for its theory".into());
        }
        let operators = &context.settings.focus.operators;
        if !operators.is_empty()
            && !operators
                .iter()
                .any(|op| op.generated && context.dialect.op(op).is_some())
        {
            return Err("none of the chosen operators can be generated for this solver".into());
        }
        Ok(Box::new(Mutants {
            seed: seed.clone(),
            chain: None,
            cases_left: CASES,
        }))
    }
}

struct Mutants {
    seed: Arc<Seed>,
    chain: Option<Chain>,
    cases_left: usize,
}

impl Generator for Mutants {
    fn next(&mut self, context: &mut Context) -> Option<Case> {
        self.cases_left = self.cases_left.checked_sub(1)?;
        for _ in 0..MAX_FAILURES {
            let unfinished = self
                .chain
                .take()
                .filter(|chain| chain.generation < GENERATIONS);
            let mut chain = unfinished.unwrap_or_else(|| Chain::new(&self.seed, context));
            if let Some(script) = chain.mutate(&self.seed, context) {
                self.chain = Some(chain);
                return Some(with_witness(script, context));
            }
        }
        self.cases_left = 0;
        None
    }

    /// Its descendants would time out too, or show the same bug.
    fn observe(&mut self, went_well: bool) {
        self.chain.take_if(|_| !went_well);
    }
}

/// Tries a few random assignments, so that one solver is enough to prove a wrong `unsat`.
fn with_witness(script: Script, context: &mut Context) -> Case {
    let features = Features::of_script(&script);
    // Nobody could check a witness against a text that we cannot read back.
    let tries = if features.foreign { 0 } else { ASSIGNMENTS };
    let expect = Sampler::new(&script, &script.query(0), context).expect(
        &script,
        &Expect::Nothing,
        tries,
        context,
    );
    let is_in_doubt = matches!(expect, Expect::Sat(_)) && features.has(Theory::Quantifiers);
    let mut case = Case {
        script,
        expect: vec![expect],
    };
    if is_in_doubt && is_proved_from_text(&case) != Some(true) {
        case.expect = vec![Expect::Nothing];
    }
    case
}
