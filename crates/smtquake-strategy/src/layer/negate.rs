//! The negation of a satisfiable case at its own witness, where the solver has to refute it.
//!
//! Most strategies make satisfiable cases, so without this a solver's lemmas, proofs and cores are seldom needed.

use smtquake_lang::eval::refute_within;
use smtquake_lang::logic::Features;
use smtquake_lang::{Command, Model, Script, Sort, TermId, Terms};

use super::{Layer, reassert};
use crate::witness::evaluator;
use crate::{Case, Context, Expect};

/// With a free constant the solver has to search, and the answer may be either.
const FREE_CHANCE: f64 = 0.25;
/// A solver substitutes a plain equation, and its rewriter does the rest. One that is split reaches the theories.
const SPLIT_CHANCE: f64 = 0.6;
const REFUTING_STEPS: u64 = 30_000;

pub struct Negate;

impl Layer for Negate {
    fn name(&self) -> &'static str {
        "negate"
    }

    fn about(&self) -> &'static str {
        "fixes the constants at the witness's values and negates the case, which makes it unsat"
    }

    fn default_chance(&self) -> f64 {
        0.08
    }

    fn apply(&self, case: &mut Case, context: &mut Context) {
        let [Expect::Sat(witness)] = &case.expect[..] else {
            return;
        };
        if case.script.has_push() {
            return;
        }
        let (mut terms, own) = (
            Terms::fork(&case.script.terms),
            case.script.query(0).assertions,
        );
        let mut assertions = equations(&mut terms, &case.script, &own, witness, context);
        if !assertions.is_empty() && context.rng.chance(FREE_CHANCE) {
            assertions.remove(context.rng.below(assertions.len()));
        }
        let (fixed, whole) = (assertions.len(), terms.and(&own));
        assertions.push(terms.not(whole));
        let is_refuted = refute_within(&terms, &assertions, REFUTING_STEPS).is_some();

        let is_split = fixed > 0 && context.rng.chance(SPLIT_CHANCE);
        if is_split {
            let (symbol, side) = terms.fresh_constant("side", Sort::Bool);
            let (sides, all) = ([side, terms.not(side)], terms.and(&assertions[..fixed]));
            assertions.splice(..fixed, sides.map(|side| terms.or(&[side, all])));
            case.script.commands.push(Command::Declare(symbol));
        }
        reassert(&mut case.script, terms, &assertions);
        case.expect[0] = match (is_refuted, is_split) {
            (false, _) => Expect::Nothing,
            (true, false) => Expect::Unsat,
            // The oracles do not see through the split, so only the solver's model can prove it wrong.
            (true, true) => Expect::PresumedUnsat,
        };
    }
}

/// Between each constant of the assertions and its value, where the solver and the logic have a literal for that.
fn equations(
    terms: &mut Terms,
    script: &Script,
    assertions: &[TermId],
    witness: &Model,
    context: &Context,
) -> Vec<TermId> {
    let mut symbols = terms.declared_in(assertions);
    symbols.retain(|&it| terms.symbol(it).params.is_empty());
    let equation = |symbol| {
        let constant = terms.call(symbol, &[]);
        let (value, sort) = (
            evaluator(terms, witness).value(constant).ok()?,
            terms.sort(constant).clone(),
        );
        let literal = terms
            .literal(&value, &sort)
            .filter(|_| sort != Sort::RegLan)?;
        let equation = terms.op("=", &[constant, literal])?;
        let features = Features::of_terms(terms, &[equation]);
        let is_in_logic = script.logic().is_none_or(|logic| features.fits(logic));
        (is_in_logic && context.dialect.lacks(&features).is_none()).then_some(equation)
    };
    symbols.into_iter().filter_map(equation).collect()
}
