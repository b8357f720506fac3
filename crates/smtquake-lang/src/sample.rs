//! Random sorts, values and assignments.

pub use crate::eval::random::{Palette, string, value};
use crate::model::{Model, Universe};
use crate::rng::Rng;
use crate::sort::Sort;
pub use crate::sort::random::{bit_vec_sort, field_sort, float_sort, simple_sort};
use crate::term::{SymbolId, Terms};

/// The uninterpreted sorts that these sorts are built from, datatypes' fields included.
pub fn uninterpreted_in(sorts: impl IntoIterator<Item = Sort>) -> Vec<Sort> {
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
            Sort::Datatype(datatype) => pending
                .extend((0..datatype.constructors().len() as u32).flat_map(|index| datatype.fields(index))),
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
    palette: &Palette,
    rng: &mut Rng,
) -> Model {
    let sorts = symbols.iter().map(|&symbol| terms.symbol(symbol).sort()).chain(other_sorts.iter().cloned());
    let mut model = Model::default();
    model.universes = uninterpreted_in(sorts)
        .into_iter()
        .map(|sort| Universe { sort, known_members: rng.between(1, 4), closed: true })
        .collect();
    for &symbol in symbols {
        if let Some(value) = value(&terms.symbol(symbol).sort(), &model, palette, rng) {
            model.assign(symbol, value);
        }
    }
    model
}
