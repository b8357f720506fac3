//! Scripts, terms and models as text: the printer, with a dialect.

use std::sync::Arc;

use crate::dialect::Dialect;
use crate::model::Model;
use crate::printer::{Printer, write_model};
use crate::script::Script;
pub use crate::sort::{foreign_name, is_foreign, symbol};
use crate::term::{SymbolId, TermId, Terms};

pub fn print_script(script: &Script, dialect: &Dialect) -> String {
    Printer::new(&script.terms, dialect).script(&script.commands)
}

/// One term, for a message.
pub fn print_term(terms: &Terms, term: TermId) -> String {
    Printer::new(terms, Dialect::standard()).single_term(term)
}

/// Writes the symbols that `wanted` accepts and the model's own helpers. A value that has no
/// written form is left out.
pub fn print_model(terms: &Arc<Terms>, model: &Model, wanted: impl Fn(SymbolId) -> bool) -> String {
    write_model(terms, model, Dialect::standard(), wanted)
}
