//! Random sorts, values and assignments.

pub use crate::eval::random::{Dictionary, string, value};
use crate::model::{Model, Universe};
use crate::rng::Rng;
use crate::sort::Sort;
pub use crate::sort::random::{bit_vec_sort, field_sort, float_sort, simple_sort};
use crate::term::{SymbolId, TermId, Terms};

/// A random value of the sort, written out.
pub fn literal(
    terms: &mut Terms,
    sort: &Sort,
    dictionary: &Dictionary,
    rng: &mut Rng,
) -> Option<TermId> {
    terms.literal(&value(sort, &Model::default(), dictionary, rng)?, sort)
}

/// The uninterpreted sorts that these sorts are built from, datatypes' fields included.
fn uninterpreted_in(sorts: impl IntoIterator<Item = Sort>) -> Vec<Sort> {
    let mut found: Vec<Sort> = Vec::new();
    let mut pending: Vec<Sort> = sorts.into_iter().collect();
    let mut seen = rustc_hash::FxHashSet::default();
    while let Some(sort) = pending.pop().filter(|_| seen.len() < 10_000) {
        if sort.is_too_large() || !seen.insert(sort.clone()) {
            continue;
        }
        pending.extend(sort.parts().cloned());
        match &sort {
            Sort::Uninterpreted(_) if !sort.is_foreign() => found.push(sort),
            Sort::Datatype(datatype) => pending.extend(
                (0..datatype.constructors().len() as u32).flat_map(|index| datatype.fields(index)),
            ),
            _ => {}
        }
    }
    found
}

/// A random model of the symbols, with a small universe for each uninterpreted sort in them or in `other_sorts`.
pub fn assignment(
    terms: &Terms,
    symbols: &[SymbolId],
    other_sorts: &[Sort],
    dictionary: &Dictionary,
    rng: &mut Rng,
) -> Model {
    let mut model = Model::default();
    complete(&mut model, terms, symbols, other_sorts, dictionary, rng);
    model
}

/// As `assignment`, into a model that keeps the universes that it has.
pub fn complete(
    model: &mut Model,
    terms: &Terms,
    symbols: &[SymbolId],
    other_sorts: &[Sort],
    dictionary: &Dictionary,
    rng: &mut Rng,
) {
    let own_sorts = symbols.iter().map(|&symbol| terms.symbol(symbol).sort());
    let sorts = own_sorts.chain(other_sorts.iter().cloned());
    for sort in uninterpreted_in(sorts) {
        let known_members = rng.between(1, 4);
        model.universes.entry(sort).or_insert(Universe {
            known_members,
            closed: true,
        });
    }
    for &symbol in symbols {
        if let Some(value) = value(&terms.symbol(symbol).sort(), model, dictionary, rng) {
            model.assign(symbol, value);
        }
    }
}
