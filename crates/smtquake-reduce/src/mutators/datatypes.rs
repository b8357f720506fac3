//! Mutators for algebraic datatypes.

use super::bindings::erase_arguments;
use crate::document::Node;
use crate::edit::Edit;
use crate::facts::Kind;

/// For a selector's name: its field, the field's position, and the constructor's name.
fn field_of(selector: Node) -> Option<(Node, usize, Node)> {
    let field = selector
        .introduces()
        .filter(|symbol| symbol.kind == Kind::Selector)
        .and(selector.parent())?;
    let constructor = field.parent()?;
    Some((
        field,
        constructor.arguments().position(|other| other == field)?,
        constructor.item(0)?,
    ))
}

pub fn select_from_constructor(node: Node) -> Option<Edit> {
    let [selector, built] = node.items().exactly()?;
    let (_, position, constructor) = field_of(node.document.node(selector.refers_to()?.name))?;
    let is_own = built.item(0)?.refers_to()?.name == constructor.index;
    is_own.then_some(Edit::hoist(node, built.item(position + 1)?))
}

pub fn remove_datatype(name: Node) -> Option<Edit> {
    let command = name.document.node(
        name.introduces()
            .filter(|symbol| symbol.kind == Kind::Sort)?
            .site,
    );
    let [names, bodies] = command
        .call("declare-datatypes")
        .or_else(|| command.call("declare-codatatypes"))?;
    let entry = name.parent()?;
    let mut pairs = names.items().zip(bodies.items());
    let Some((_, body)) = pairs.find(|&(other, _)| other == entry) else {
        return Some(Edit::erase(entry));
    };
    if bodies.item(1).is_none() && command.head() == "declare-datatypes" {
        return Some(Edit::replace(
            command,
            format!("(declare-datatype {name} {body})"),
        ));
    }
    Some(Edit::erase(entry).and(Edit::erase(body)))
}

pub fn remove_constructor(name: Node) -> Option<Edit> {
    name.introduces()
        .filter(|symbol| symbol.kind == Kind::Constructor)?;
    let headed = name.parent().filter(|parent| parent.item(0) == Some(name));
    let constructor = headed.unwrap_or(name);
    let first_field = constructor.parent()?.item(1);
    first_field.map(|_| Edit::erase(constructor))
}

pub fn remove_selector(name: Node) -> Option<Edit> {
    let (field, position, constructor) = field_of(name)?;
    Some(Edit::erase(field).and(erase_arguments(constructor, position)))
}
