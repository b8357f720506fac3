//! A logic for a script that has generated terms in it.

use smtquake_lang::logic::Features;

use crate::Context;

/// Narrow ones first. Solvers set themselves up differently for each.
const COMMON: [&str; 16] = [
    "QF_UF",
    "QF_BV",
    "QF_LIA",
    "QF_LRA",
    "QF_NIA",
    "QF_NRA",
    "QF_FP",
    "QF_BVFP",
    "QF_SLIA",
    "QF_UFLIA",
    "QF_ABV",
    "QF_AUFLIA",
    "BV",
    "LIA",
    "LRA",
    "NRA",
];

const FUNCTION_IN_ALL: &str =
    "(set-logic ALL)(declare-const f (-> Int Int))(assert (= (f 0) 0))(check-sat)";

/// The preferred logic if it allows the features; else a common one that does, or the widest.
pub fn choose_logic(features: &Features, preferred: Option<&str>, context: &mut Context) -> String {
    let narrows = context.rng.chance(0.3);
    let mut candidates = preferred
        .into_iter()
        .chain(COMMON.into_iter().filter(|_| narrows));
    let found = candidates.find(|logic| features.fits(logic) && context.dialect.has_logic(logic));
    match found.unwrap_or(features.widest_logic()) {
        // z3 hides its own operators in every logic but ALL, and needs no other for functions.
        "HO_ALL" if context.dialect.is_probed() && context.dialect.accepts(FUNCTION_IN_ALL) => {
            "ALL".into()
        }
        logic => logic.into(),
    }
}
