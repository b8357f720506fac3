//! Whether a step that is false alone may hold under the assertions. z3's rewriter puts `true` for an asserted
//! formula, and a value for a term that is asserted to have it, and does not always say so.
//!
//! All the assertions together have no model, so no witness can settle this. Where in doubt, the answer is yes.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use smtquake_lang::eval::conjuncts;
use smtquake_lang::search::{Search, Searched};
use smtquake_lang::theory::Theory;
use smtquake_lang::{Head, Model, Sort, SymbolId, TermId, Terms};

/// The conjuncts that are looked at, and the orders in which they are taken.
const MOST_CONJUNCTS: usize = 24;
const MOST_ORDERS: usize = 6;
const SAMPLES: usize = 32;
const STEPS_FOR_A_SEARCH: u64 = 100_000;

/// `denial` is what a counterexample to the step satisfies.
pub fn may_hold_under(
    terms: &Terms,
    assertions: &[TermId],
    conclusion: TermId,
    denial: &[TermId],
) -> bool {
    let (own, mut near) = (terms.declared_in(denial), conjuncts(terms, assertions));
    let witness = model_of(terms, denial, &Model::default()).unwrap_or_default();
    if let ("=", &[before, after]) = (
        terms.node(conclusion).op_name(),
        &terms.node(conclusion).args[..],
    ) && *terms.sort(before) == Sort::Bool
        && occurrences(terms, before) != occurrences(terms, after)
    {
        // What has gone may be asserted, even if it has no model.
        let related = Vec::from_iter(
            near.iter()
                .filter(|&&it| !terms.declared_in(&[it]).is_disjoint(&own)),
        );
        let lacks_witness = |&&conjunct: &&TermId| {
            model_of(terms, &[&[conjunct], denial].concat(), &witness).is_none()
        };
        if is_connective(terms, before)
            || related.len() > MOST_CONJUNCTS
            || (related.len() > 1 && related.iter().any(lacks_witness))
        {
            return true;
        }
    }
    near.sort_by_cached_key(|&it| {
        let symbols = terms.declared_in(&[it]);
        (
            symbols.is_disjoint(&own),
            !symbols.is_subset(&own),
            terms.node(it).size,
        )
    });
    near.truncate(MOST_CONJUNCTS);
    (0..near.len().min(MOST_ORDERS)).any(|first| {
        holds_under_some(
            terms,
            &[&near[first..], &near[..first]].concat(),
            denial,
            witness.clone(),
        )
    })
}

/// Adds one conjunct after another, and passes over those that the others seem to rule out. Says whether some such
/// set has a model, but none that we find at which the step is false.
fn holds_under_some(
    terms: &Terms,
    conjuncts: &[TermId],
    denial: &[TermId],
    mut witness: Model,
) -> bool {
    let mut kept = Vec::new();
    for &conjunct in conjuncts {
        kept.push(conjunct);
        let with_denial = [&kept, denial].concat();
        if let Some(found) = model_of(terms, &with_denial, &witness) {
            witness = found;
            continue;
        }
        match model_of(terms, &kept, &witness).map(|it| model_of(terms, &with_denial, &it)) {
            Some(Some(found)) => witness = found,
            Some(None) => return true,
            None => _ = kept.pop(),
        }
    }
    false
}

fn is_connective(terms: &Terms, formula: TermId) -> bool {
    let node = terms.node(formula);
    matches!(node.head, Head::Bind(..))
        || (node.op().is_some_and(|it| it.theory == Theory::Core)
            && node.args.iter().all(|&it| *terms.sort(it) == Sort::Bool))
}

/// How often each symbol would be written, with no sharing.
fn occurrences(terms: &Terms, root: TermId) -> BTreeMap<SymbolId, u64> {
    let (mut times, mut symbols) = (
        FxHashMap::from_iter([(root, 1u64)]),
        BTreeMap::<SymbolId, u64>::new(),
    );
    for term in terms.postorder(&[root]).into_iter().rev() {
        let (node, own) = (terms.node(term), times[&term]);
        for &argument in &node.args {
            let count = times.entry(argument).or_default();
            *count = count.wrapping_add(own);
        }
        if let Head::Call(symbol) = node.head {
            let count = symbols.entry(symbol).or_default();
            *count = count.wrapping_add(own);
        }
    }
    symbols
}

fn model_of(terms: &Terms, formulas: &[TermId], start: &Model) -> Option<Model> {
    let near =
        Search::new(terms, formulas, &mut { STEPS_FOR_A_SEARCH }).near(start.clone(), SAMPLES);
    near.or_else(|| {
        match Search::new(terms, formulas, &mut { STEPS_FOR_A_SEARCH }).afresh(SAMPLES) {
            Searched::Found(model) => Some(model),
            _ => None,
        }
    })
}
