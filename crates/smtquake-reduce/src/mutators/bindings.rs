//! Mutators for `let`, quantifiers and functions.

use super::names::fresh_names;
use super::{either_way, joined};
use crate::document::Node;
use crate::edit::Edit;
use crate::facts::{Kind, Symbol};

fn introduced_as<'d>(name: Node<'d>, kinds: &[Kind]) -> Option<(&'d Symbol, Node<'d>)> {
    let symbol = name
        .introduces()
        .filter(|symbol| kinds.contains(&symbol.kind))?;
    Some((symbol, name.document.node(symbol.site)))
}

pub fn remove_unused(name: Node) -> Option<Edit> {
    let (symbol, site) = introduced_as(name, &[Kind::Let, Kind::Quantified])?;
    symbol.uses.is_empty().then(|| Edit::erase(site))
}

/// Whether writing `value` out at each use takes more tokens than its site does.
fn grows(symbol: &Symbol, site: Node, value: Node) -> bool {
    symbol.uses.len() * (value.tokens() - 1) > site.tokens()
}

/// Writing out is refused where this one step would make a text too large to hold.
fn is_affordable(symbol: &Symbol, value: Node) -> bool {
    symbol.uses.len() <= 1 || symbol.uses.len() * value.text().len() <= 1 << 20
}

pub fn substitute_binding(name: Node) -> Option<Edit> {
    let (symbol, site) = introduced_as(name, &[Kind::Let])?;
    let value = site.item(1).filter(|&value| is_affordable(symbol, value))?;
    Some(
        Edit::erase(site)
            .and(Edit::replace_all(name.uses(), value))
            .unlikely_if(grows(symbol, site, value)),
    )
}

pub fn eliminate_let(node: Node) -> Option<Edit> {
    let (bindings, _) = node.binder().filter(|_| node.head() == "let")?;
    bindings
        .items()
        .map(|binding| substitute_binding(binding.item(0)?))
        .collect()
}

/// The call that a use of a function is the operator of, or the use itself for a constant.
fn call_of(used: Node) -> Node {
    used.parent()
        .filter(|parent| !used.is_term() && parent.item(0) == Some(used))
        .unwrap_or(used)
}

pub fn inline(name: Node) -> Option<Edit> {
    let (symbol, site) = introduced_as(name, &[Kind::Defined])?;
    let body =
        Some(name.document.node(symbol.value?)).filter(|&body| is_affordable(symbol, body))?;
    let parameters: Vec<u32> = site
        .item(2)?
        .items()
        .filter_map(|pair| Some(pair.item(0)?.index))
        .collect();
    let written_out = |call: Node| {
        let (mut text, mut from) = (String::new(), body.span().start);
        for atom in body.descendants() {
            let position = atom
                .refers_to()
                .and_then(|used| parameters.iter().position(|&it| it == used.name));
            if let Some(argument) = position.and_then(|position| call.item(position + 1)) {
                text.extend([
                    &name.document.text()[from..atom.span().start],
                    argument.text(),
                ]);
                from = atom.span().end;
            }
        }
        Edit::replace(call, text + &name.document.text()[from..body.span().end])
    };
    let edit: Edit = name.uses().map(call_of).map(written_out).collect();
    (!edit.is_empty()).then(|| edit.unlikely_if(grows(symbol, site, body)))
}

pub fn forget_definition(command: Node) -> Option<Edit> {
    let [name, parameters, sort, _] = command
        .call("define-fun")
        .or_else(|| command.call("define-fun-rec"))?;
    let sorts = joined(parameters.items().filter_map(|pair| pair.item(1)));
    // A constant's body is a term like any other, and cuts reach it anyway.
    Some(
        Edit::replace(command, format!("(declare-fun {name} ({sorts}) {sort})"))
            .unlikely_if(sorts.is_empty()),
    )
}

pub fn free_quantified(node: Node) -> Option<Edit> {
    let (bindings, body) = node.binder().filter(|_| node.head() != "let")?;
    let (mut edit, mut declarations) = (Edit::hoist(node, body), String::new());
    for (binding, fresh) in bindings.items().zip(fresh_names(node.document)) {
        let [name, sort] = binding.items().exactly()?;
        declarations += &format!("(declare-const {fresh} {sort})");
        edit = edit.and(Edit::replace_all(name.uses(), &fresh));
        edit.introduced.push(crate::Introduced {
            name: fresh,
            sort: sort.to_string(),
            value: None,
        });
    }
    Some(edit.and(Edit::insert_before(node.command(), declarations)))
}

/// Relations that hold between a term and itself, so that a variable may take the value of its bound.
const REFLEXIVE: [&str; 14] = [
    "=",
    "<=",
    ">=",
    "bvule",
    "bvuge",
    "bvsle",
    "bvsge",
    "fp.eq",
    "fp.leq",
    "fp.geq",
    "str.<=",
    "str.contains",
    "str.prefixof",
    "str.suffixof",
];

pub fn eliminate_variable(node: Node) -> Option<Vec<Edit>> {
    let relation = Some(node.head()).filter(|head| REFLEXIVE.contains(head))?;
    let above_conjunctions = node.ancestors().find(|outer| outer.head() != "and");
    let is_asserted = above_conjunctions.is_some_and(|it| it.head() == "assert");
    let edits = either_way(node, relation)?
        .into_iter()
        .filter_map(|[variable, term]| {
            let symbol = variable
                .refers_to()
                .filter(|symbol| symbol.is_variable() && is_affordable(symbol, term))?;
            let uses: Vec<Node> = node.document.node(symbol.name).uses().collect();
            if uses.len() < 2 || uses.iter().any(|&used| term.contains(used)) {
                return None;
            }
            let assertion = node.parent().filter(|parent| parent.head() == "assert");
            let equation = assertion.map_or_else(|| Edit::replace(node, "true"), Edit::erase);
            let edit = equation.and(Edit::replace_all(
                uses.into_iter().filter(|&used| used != variable),
                term,
            ));
            Some(edit.unlikely_if(!is_asserted || (term.is_list() && !term.is_literal())))
        });
    Some(edits.collect())
}

/// Erases the argument at `position` from every call of the function that `name` introduces.
pub fn erase_arguments(name: Node, position: usize) -> Edit {
    let calls = name.uses().map(call_of).filter(|call| call.is_list());
    let erase = |call: Node| match call.item(2) {
        None => Some(Edit::replace(call, name)),
        Some(_) => call.item(position + 1).map(Edit::erase),
    };
    calls.filter_map(erase).collect()
}

pub fn remove_parameter(name: Node) -> Option<Vec<Edit>> {
    let (_, site) = introduced_as(name, &[Kind::Declared, Kind::Defined, Kind::Target])
        .filter(|(it, _)| !it.parameters.is_empty())?;
    let listed = site.item(2).filter(|_| site.item(1) == Some(name))?.items();
    let parameters = listed.enumerate();
    Some(
        parameters
            .map(|(position, parameter)| {
                Edit::erase(parameter).and(erase_arguments(name, position))
            })
            .collect(),
    )
}
