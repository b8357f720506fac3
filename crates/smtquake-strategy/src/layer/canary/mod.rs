//! Canary's subspace diversification: a case narrowed to a part of its solution space.
//!
//! The paper compares two solvers. Here a case also keeps what is known of it.

mod cube;
mod domain;
mod quantifier;

use std::sync::Arc;

use smtquake_lang::dialect::Syntax;
use smtquake_lang::{Command, Model, Script, TermId, Terms};

use super::{Layer, reassert};
use crate::witness::{Sampler, evaluator, fit_logic, is_witness};
use crate::{Case, Context, Expect, Solved};

/// How often a subspace leaves the witness out.
const EXCLUDING_CHANCE: f64 = 0.25;
const TRIES: usize = 6;

pub struct Canary;

impl Layer for Canary {
    fn name(&self) -> &'static str {
        "canary"
    }

    fn about(&self) -> &'static str {
        "narrows a case by bounds, cubes or quantifiers"
    }

    fn default_chance(&self) -> f64 {
        0.15
    }

    fn apply(&self, case: &mut Case, context: &mut Context) {
        if case.expect.len() != 1 || case.script.has_push() {
            return;
        }
        let sampler = Sampler::new(&case.script, &case.script.query(0), context);
        let is_called_unsat = learn(case, &sampler, context);
        if is_called_unsat && context.rng.chance(0.5) {
            negate(case, &sampler, context);
        }
        let is_changed = match context.rng.below(5) {
            0 => quantifier::inject(case, &sampler, context),
            1 | 2 => narrow(case, context, |terms, subterms, witness, context| {
                domain::constraints(terms, subterms, witness, &sampler.dictionary, context)
            }),
            _ => false,
        };
        if !is_changed {
            narrow(case, context, |terms, subterms, _, context| {
                cube::atoms(terms, subterms, context)
            });
        }
    }
}

/// Looks for a witness of a case that has none. Says whether the case is unsat, if only by a solver's word.
fn learn(case: &mut Case, sampler: &Sampler, context: &mut Context) -> bool {
    if !matches!(case.expect[0], Expect::Nothing) {
        return case.expect[0].word() == "unsat";
    }
    case.expect[0] = sampler.expect(&case.script, &Expect::Nothing, TRIES, context);
    if !matches!(case.expect[0], Expect::Nothing) {
        return false;
    }
    match context.solvers.solve(&case.script) {
        Solved::Unsat => return true,
        Solved::Sat(read) => {
            let script = Script {
                terms: Arc::new(read.terms),
                ..case.script.clone()
            };
            if is_witness(&script, &script.query(0), &read.model) {
                *case = Case {
                    script,
                    expect: vec![Expect::Sat(Arc::new(read.model))],
                };
            }
        }
        Solved::Unknown => {}
    }
    false
}

fn negate(case: &mut Case, sampler: &Sampler, context: &mut Context) {
    let mut terms = Terms::fork(&case.script.terms);
    let whole = terms.and(&case.script.query(0).assertions);
    let negation = terms.not(whole);
    reassert(&mut case.script, terms, &[negation]);
    case.expect[0] = sampler.expect(&case.script, &Expect::Nothing, TRIES, context);
}

/// Adds the formulas that `choose` makes of the case's subterms, each plain or negated. Says whether there were any.
fn narrow(
    case: &mut Case,
    context: &mut Context,
    choose: impl FnOnce(&mut Terms, &[TermId], Option<&Model>, &mut Context) -> Vec<TermId>,
) -> bool {
    let whole = case.expect[0].clone();
    let witness = match &whole {
        Expect::Sat(model) => Some(&**model),
        _ => None,
    };
    let mut terms = Terms::fork(&case.script.terms);
    let own = terms.postorder(&case.script.query(0).assertions);
    let formulas = choose(&mut terms, &own, witness, context);
    let Some(position) = case
        .script
        .commands
        .iter()
        .position(Command::is_check)
        .filter(|_| !formulas.is_empty())
    else {
        return false;
    };

    let truths: Vec<Option<bool>> = formulas
        .iter()
        .map(|&formula| evaluator(&terms, witness?).truth(formula).ok())
        .collect();
    let excludes_one = context.rng.chance(EXCLUDING_CHANCE);
    let excluded = excludes_one.then(|| context.rng.below(formulas.len()));
    let literal = |(place, (&formula, truth)): (usize, (&TermId, &Option<bool>))| {
        let is_plain =
            truth.unwrap_or_else(|| context.rng.chance(0.5)) != (excluded == Some(place));
        if is_plain {
            formula
        } else {
            terms.not(formula)
        }
    };
    let numbered = formulas.iter().zip(&truths).enumerate();
    let literals: Vec<TermId> = numbered.map(literal).collect();
    let narrowed = match whole {
        Expect::Sat(_) if excluded.is_none() && truths.iter().all(Option::is_some) => whole.clone(),
        Expect::Unsat | Expect::PresumedUnsat => whole.clone(),
        _ => Expect::Nothing,
    };

    let commands = &mut case.script.commands;
    let check = commands.remove(position);
    // Asked about the whole as well, one solver can contradict itself.
    let asks_both = matches!(whole, Expect::Nothing)
        && context.rng.chance(0.5)
        && context.dialect.syntax(Syntax::Checks).is_some();
    let mut tail = Vec::from_iter(asks_both.then(|| check.clone()));
    if matches!(check, Command::Check) && context.rng.chance(0.5) && takes_assumptions(context) {
        tail.push(Command::CheckAssuming(literals.clone()));
    } else {
        tail.extend(literals.iter().copied().map(Command::Assert).chain([check]));
    }
    commands.splice(position..position, tail);
    let of_whole = asks_both.then_some(whole).into_iter();
    case.expect = of_whole.chain([narrowed]).collect();
    case.script.terms = Arc::new(terms);
    // A cube's atoms are the case's own, and need no other logic.
    let new: Vec<TermId> = formulas
        .into_iter()
        .filter(|&formula| !own.contains(&formula))
        .collect();
    fit_logic(&mut case.script, &new, context);
    true
}

/// The standard allows only constants as assumptions, but most solvers take any formula.
fn takes_assumptions(context: &Context) -> bool {
    context
        .dialect
        .accepts("(set-logic ALL)(declare-const p Bool)(check-sat-assuming ((not (xor p p))))")
}
