//! Mutators that replace a term by something small of the same sort.

use super::Context;
use super::literals::simple_constants;
use super::names::fresh_names;
use crate::document::Node;
use crate::edit::Edit;
use crate::facts::{Kind, Symbol};
use crate::predicate::Introduced;
use crate::strategy::Direction;

const VARIABLES_TRIED: usize = 6;
const SUBTERMS_TRIED: usize = 3;

/// The terms that an edit at `node` replaces: all uses of a variable at its declaration, or else the term itself.
fn targets(node: Node) -> Option<Vec<Node>> {
    let targets: Vec<Node> = match node.introduces() {
        Some(symbol)
            if symbol.is_variable() || (symbol.parameters.is_empty() && symbol.value.is_some()) =>
        {
            node.uses().filter(|used| used.is_term()).collect()
        }
        _ => (node.is_term() && !node.is_let())
            .then_some(node)
            .into_iter()
            .collect(),
    };
    (!targets.is_empty()).then_some(targets)
}

/// Replacing such a term saves no tokens by itself.
fn is_leaf(node: Node) -> bool {
    node.is_term() && node.reach() == 0.0
}

/// The whole of an assertion, but for the `let`s around it.
fn is_asserted(node: Node) -> bool {
    let is_around = |outer: &Node| {
        outer.head() == "let" && outer.binder().is_some_and(|(_, body)| body.contains(node))
    };
    node.ancestors()
        .find(|outer| !is_around(outer))
        .is_some_and(|outer| outer.head() == "assert")
}

pub fn by_value(node: Node, context: &Context) -> Option<Vec<Edit>> {
    let targets = targets(node).filter(|_| !node.is_literal() && !is_asserted(node))?;
    let value = context.value(targets[0])?;
    Some(vec![
        Edit::replace_all(targets, value).unlikely_if(is_leaf(node)),
    ])
}

pub fn by_constant(node: Node) -> Option<Vec<Edit>> {
    let targets = targets(node)?;
    // Erasing the term says what a neutral constant says, and an absorbing one was tried on the parent.
    let is_in_junction = node
        .parent()
        .is_some_and(|parent| matches!(parent.head(), "and" | "or"));
    let is_unlikely = is_leaf(node) || is_in_junction || is_asserted(node);
    let constants = simple_constants(targets[0]).into_iter();
    Some(
        constants
            .map(|constant| Edit::replace_all(targets.clone(), constant).unlikely_if(is_unlikely))
            .collect(),
    )
}

pub fn by_variable(node: Node, context: &Context) -> Option<Vec<Edit>> {
    let targets = targets(node).filter(|_| !is_asserted(node) && !is_leaf(node))?;
    let (document, sort) = (node.document, targets[0].sort()?);
    let name = |symbol: &Symbol| document.node(symbol.name);
    let is_in_scope = |symbol: &Symbol| {
        let site = document.node(symbol.site);
        let binder = site.ancestors().nth(1).filter(|_| symbol.is_local());
        binder.is_none_or(|binder| binder.contains(targets[0])) && site.index < targets[0].index
    };
    let is_ahead = |symbol: &Symbol| match context.direction {
        Direction::Later => name(symbol).text() > node.text(),
        Direction::Earlier => name(symbol).text() < node.text(),
    };
    let all_symbols = document.facts().symbols.iter();
    let variables = all_symbols.filter(|it| it.is_variable() && it.sort.as_deref() == Some(sort));
    let mut variables: Vec<&Symbol> = match node.introduces() {
        Some(own) if own.is_variable() => variables.filter(|symbol| is_ahead(symbol)).collect(),
        _ => variables.filter(|symbol| is_in_scope(symbol)).collect(),
    };
    variables.sort_by_key(|symbol| std::cmp::Reverse(symbol.uses.len()));
    let edits = variables
        .into_iter()
        .take(VARIABLES_TRIED)
        .enumerate()
        .map(|(rank, symbol)| {
            let mut edit = Edit::replace_all(targets.clone(), name(symbol));
            if symbol.kind == Kind::Declared && symbol.site > targets[0].index {
                let declaration = document.node(symbol.site);
                let moved = Edit::insert_before(targets[0].command(), declaration.to_string());
                edit = edit.and(moved).and(Edit::erase(declaration));
            }
            edit.unlikely_if(rank > 0)
        });
    Some(edits.collect())
}

fn copies(term: Node) -> Vec<Node> {
    term.document
        .nodes()
        .filter(|other| other.is_term() && other.text() == term.text())
        .collect()
}

pub fn by_fresh_variable(node: Node, context: &Context) -> Option<Vec<Edit>> {
    if !node.is_term() || node.is_let() || is_leaf(node) || is_asserted(node) {
        return None;
    }
    let sort = node.sort()?;
    let name = fresh_names(node.document).next()?;
    let copies = copies(node);
    let declaration = Edit::insert_before(
        copies[0].command(),
        format!("(declare-const {name} {sort})"),
    );
    let mut edit = Edit::replace_all(copies, &name).and(declaration);
    edit.introduced.push(Introduced {
        name,
        sort: sort.to_owned(),
        value: context.value(node),
    });
    Some(vec![edit])
}

pub fn of_equal_terms(node: Node) -> Option<Vec<Edit>> {
    let copies = (node.is_term() && node.is_list() && !node.is_let()).then(|| copies(node))?;
    if copies.len() < 2 || copies[0] != node {
        return None;
    }
    let arguments = node
        .arguments()
        .filter(|argument| argument.is_term() && argument.sort() == node.sort());
    let replacements = simple_constants(node)
        .into_iter()
        .chain(arguments.take(SUBTERMS_TRIED).map(|it| it.to_string()));
    Some(
        replacements
            .map(|text| Edit::replace_all(copies.clone(), text))
            .collect(),
    )
}

pub fn isolate_subterm(node: Node, context: &Context) -> Option<Vec<Edit>> {
    if !node.is_term() || node.is_let() || !is_asserted(node) {
        return None;
    }
    let is_operation = |part: &Node| part.is_term() && part.is_list() && !part.is_literal();
    let mut parts: Vec<Node> = node.descendants().skip(1).filter(is_operation).collect();
    parts.retain(|part| {
        part.sort().is_some_and(|sort| sort != "Bool") && part.tokens() + 4 < node.tokens()
    });
    parts.sort_by_key(|part| std::cmp::Reverse(part.tokens()));
    let edits = parts.into_iter().take(SUBTERMS_TRIED).flat_map(|part| {
        let other = context
            .value(part)
            .or_else(|| simple_constants(part).into_iter().next());
        let equations = other
            .into_iter()
            .flat_map(move |other| ["=", "distinct"].map(|it| format!("({it} {part} {other})")));
        equations.map(|equation| Edit::replace(node, equation).unlikely())
    });
    Some(edits.collect())
}
