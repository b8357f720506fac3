//! Writing a model in the form that z3 uses, which `read_model` reads back.

use std::sync::Arc;

use super::atom::member_name;
use super::{Printer, Spellings};
use crate::model::{INSTANCE, Meaning, Model};
use crate::term::{Definition, SymbolId, Terms};
use crate::value::Value;

pub fn write_model(
    terms: &Arc<Terms>,
    model: &Model,
    dialect: &dyn Spellings,
    wanted: impl Fn(SymbolId) -> bool,
) -> String {
    let mut terms = Terms::fork(terms);
    let meanings = model
        .meanings()
        .filter(|(symbol, _)| wanted(*symbol) || model.helpers().contains(symbol));
    let definitions: Vec<(SymbolId, Definition)> = meanings
        .filter_map(|(symbol, meaning)| match meaning {
            Meaning::Defined(definition) => Some((symbol, definition.clone())),
            Meaning::Value(value) => Some((symbol, definition_of(&mut terms, symbol, value)?)),
        })
        .collect();

    let mut printer = Printer::new(&terms, dialect);
    printer.put("(\n");
    for (sort, universe) in &model.universes {
        let members: Vec<String> = (0..universe.known_members)
            .map(|number| member_name(sort, number))
            .collect();
        members
            .iter()
            .for_each(|member| printer.put(&format!("  (declare-fun {member} () {})\n", sort)));
        if universe.closed {
            let cases: String = members
                .iter()
                .map(|member| format!(" (= x {member})"))
                .collect();
            printer.put(&format!("  (forall ((x {})) (or{cases}))\n", sort));
        }
    }
    definitions
        .iter()
        .for_each(|(symbol, _)| printer.reserve(&terms.symbol(*symbol).name));
    for (symbol, definition) in &definitions {
        printer.put("  ");
        printer.define_fun(*symbol, definition);
        printer.put(")\n");
    }
    for instance in &model.instances {
        printer.put(&format!("  ({INSTANCE}"));
        for (name, term) in &instance.0 {
            printer.put(&format!(" ({} ", super::symbol(name)));
            printer.term(*term);
            printer.put(")");
        }
        printer.put(")\n");
    }
    printer.out + ")\n"
}

fn definition_of(terms: &mut Terms, symbol: SymbolId, value: &Value) -> Option<Definition> {
    let term = terms.quote(value, &terms.symbol(symbol).sort(), true)?;
    if terms.symbol(symbol).params.is_empty() {
        return Some(Definition {
            params: Vec::new(),
            body: term,
        });
    }
    let (&body, variables) = terms.node(term).args.split_last()?;
    Some(Definition {
        params: terms.variables(variables),
        body,
    })
}
