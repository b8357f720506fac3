//! Tactics for z3's `check-sat-using`.

use smtquake_lang::Tactic;
use smtquake_lang::dialect::Syntax;
use smtquake_lang::logic::Features;
use smtquake_lang::theory::Theory;

use crate::Context;

const TACTIC_CHANCE: f64 = 0.35;

/// Tactics that keep satisfiability, by the theory that gives them work.
const TACTICS: [(Theory, &str); 7] = [
    (
        Theory::Core,
        "simplify dom-simplify ctx-simplify ctx-solver-simplify unit-subsume-simplify propagate-values solve-eqs \
         elim-uncnstr elim-term-ite blast-term-ite cofactor-term-ite nnf snf tseitin-cnf aig reduce-args reduce-invertible",
    ),
    (
        Theory::Ints,
        "purify-arith propagate-ineqs normalize-bounds factor degree-shift fm",
    ),
    (
        Theory::Reals,
        "purify-arith propagate-ineqs factor degree-shift fm",
    ),
    (
        Theory::BitVectors,
        "bit-blast max-bv-sharing reduce-bv-size propagate-bv-bounds bv_bound_chk elim-small-bv",
    ),
    (Theory::Floats, "fpa2bv"),
    (Theory::Uninterpreted, "ackermannize_bv injectivity"),
    (
        Theory::Quantifiers,
        "qe qe-light der distribute-forall macro-finder quasi-macros",
    ),
];

/// A tactic now and then.
pub(super) fn choose(features: &Features, context: &mut Context) -> Option<Tactic> {
    let has_tactic = context.rng.chance(TACTIC_CHANCE);
    has_tactic.then(|| draw(features, context))?
}

/// For a solver that is known to have tactics: one or two, and then its core solver.
pub(crate) fn draw(features: &Features, context: &mut Context) -> Option<Tactic> {
    let dialect = context.dialect;
    if !dialect.is_probed() || dialect.syntax(Syntax::Tactic).is_none() {
        return None;
    }
    let fitting = TACTICS
        .iter()
        .filter(|(theory, _)| *theory == Theory::Core || features.has(*theory));
    let names: Vec<&str> = fitting.flat_map(|(_, names)| names.split(' ')).collect();
    let drawn = (0..context.rng.between(1, 2))
        .filter_map(|_| context.pick_named(&names, |name| name).copied());
    let known: Vec<&str> = drawn
        .filter(|name| dialect.accepts(&format!("(check-sat-using (then {name} smt))")))
        .collect();
    (!known.is_empty()).then(|| Tactic::before_core(&known))
}
