//! What is known of a changed script: whatever an old witness or a few random assignments show.

use std::sync::Arc;

use smtquake_lang::eval::doubtful_definition;
use smtquake_lang::logic::Features;
use smtquake_lang::sample::{self, Dictionary};
use smtquake_lang::script::Query;
use smtquake_lang::{Evaluator, Model, Script, Sort, SymbolId, TermId, Terms};

use crate::{Context, Expect};

const BUDGET: u64 = 30_000;

pub fn evaluator<'t>(terms: &'t Terms, model: &'t Model) -> Evaluator<'t> {
    Evaluator::new(terms, model).with_budget(BUDGET + 2 * terms.count() as u64)
}

/// Whether the model is a witness of the query.
pub fn is_witness(script: &Script, query: &Query, model: &Model) -> bool {
    let mut evaluator = evaluator(&script.terms, model);
    query
        .assertions
        .iter()
        .all(|&assertion| evaluator.truth(assertion) == Ok(true))
        && doubtful_definition(script, query, &script.terms).is_none()
}

/// Random assignments to a script's symbols, with values near its own literals.
pub struct Sampler {
    declared: Vec<SymbolId>,
    sorts: Vec<Sort>,
    pub dictionary: Dictionary,
}

impl Sampler {
    pub fn new(script: &Script, query: &Query, context: &Context) -> Sampler {
        let terms = &script.terms;
        let dictionary =
            Dictionary::of_literals(terms, &query.assertions, context.dialect.standard_strings);
        let declared: Vec<SymbolId> = script.declared(query).collect();
        let mut features = Features::default();
        declared
            .iter()
            .for_each(|&symbol| features.add_sort(&terms.symbol(symbol).sort()));
        for term in terms.reachable(&query.assertions) {
            features.add_sort(terms.sort(term));
        }
        Sampler {
            declared,
            sorts: features.ordered_sorts(),
            dictionary,
        }
    }

    pub fn draw(&self, terms: &Terms, context: &mut Context) -> Model {
        sample::assignment(
            terms,
            &self.declared,
            &self.sorts,
            &self.dictionary,
            context.rng,
        )
    }

    /// Sat if the hint or one of some assignments satisfies the script's one check.
    pub fn expect(
        &self,
        script: &Script,
        hint: &Expect,
        tries: usize,
        context: &mut Context,
    ) -> Expect {
        let query = script.query(0);
        if let Expect::Sat(model) = hint
            && is_witness(script, &query, model)
        {
            return hint.clone();
        }
        let mut models = (0..tries).map(|_| self.draw(&script.terms, context));
        models
            .find(|model| is_witness(script, &query, model))
            .map_or(Expect::Nothing, |model| Expect::Sat(Arc::new(model)))
    }
}

/// Keeps the script's logic if that allows the new terms, and else takes the nearest that does.
pub fn fit_logic(script: &mut Script, new: &[TermId], context: &Context) {
    let Some(logic) = script.logic() else { return };
    let features = Features::of_terms(&script.terms, new);
    let quantified = logic
        .strip_prefix("QF_")
        .filter(|logic| context.dialect.has_logic(logic) && is_common(logic));
    let fitting = [Some(logic), quantified]
        .into_iter()
        .flatten()
        .find(|logic| features.fits(logic));
    let logic = fitting
        .unwrap_or_else(|| Features::of_script(script).widest_logic())
        .to_owned();
    script.set_logic(&logic);
}

/// The quantified logics that SMT-LIB names and that solvers of every kind know.
fn is_common(logic: &str) -> bool {
    [
        "LIA", "LRA", "NIA", "NRA", "BV", "UF", "UFLIA", "UFLRA", "UFNIA", "UFBV", "AUFLIA",
    ]
    .contains(&logic)
}
