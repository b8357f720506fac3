//! Mutators for commands, annotations and sorts.

use super::joined;
use super::structure::canonical_key;
use crate::document::Node;
use crate::edit::Edit;
use crate::facts::{FLOAT_SORTS, Kind, Role};

pub fn remove_annotation(node: Node) -> Option<Edit> {
    (node.head() == "!").then_some(Edit::hoist(node, node.item(1)?))
}

pub fn declare_constant(command: Node) -> Option<Edit> {
    let [_, parameters, _] = command.call("declare-fun")?;
    let keyword = Edit::replace(command.item(0)?, "declare-const");
    (parameters.text() == "()").then(|| keyword.and(Edit::erase(parameters)))
}

pub fn plain_check(command: Node) -> Option<Vec<Edit>> {
    let mut edits = vec![];
    if let Some([assumptions]) = command.call("check-sat-assuming") {
        let assertions = joined(
            assumptions
                .items()
                .map(|assumption| format!("(assert {assumption})")),
        );
        edits.push(Edit::replace(command, format!("{assertions} (check-sat)")));
    }
    let is_check = matches!(command.head(), "check-sat-assuming" | "check-sat-using");
    is_check.then(|| {
        let plain_check = [Edit::replace(command, "(check-sat)")].into_iter();
        plain_check.chain(edits).collect()
    })
}

pub fn remove_recursive_function(command: Node) -> Option<Vec<Edit>> {
    let [signatures, bodies] = command.call("define-funs-rec")?;
    if let (Some([signature]), Some([body])) =
        (signatures.items().exactly(), bodies.items().exactly())
    {
        return Some(vec![Edit::replace(
            command,
            format!("(define-fun-rec {} {body})", joined(signature.items())),
        )]);
    }
    let functions = signatures.items().zip(bodies.items());
    Some(
        functions
            .map(|(signature, body)| Edit::erase(signature).and(Edit::erase(body)))
            .collect(),
    )
}

pub fn remove_scope(push: Node) -> Option<Edit> {
    let mut later =
        (push.head() == "push").then(|| push.document.roots().skip_while(|&root| root != push))?;
    let mut depth = 0i64;
    let pop = later.find(|command| {
        depth += i64::from(command.head() == "push") - i64::from(command.head() == "pop");
        depth == 0
    })?;
    Some(Edit::erase(push).and(Edit::erase(pop)))
}

/// The commands in a row, starting with `first` and not before it, that are all of one kind.
fn run_from<'d>(first: Node<'d>, is_of_kind: impl Fn(Node) -> bool) -> Option<Vec<Node<'d>>> {
    if first.parent().is_some() || !is_of_kind(first) {
        return None;
    }
    let previous = first.index.checked_sub(1);
    let before = previous.map(|last| first.document.node(last).command());
    let from_first = || first.document.roots().skip_while(|&root| root != first);
    (!before.is_some_and(&is_of_kind))
        .then(|| from_first().take_while(|&root| is_of_kind(root)).collect())
}

fn is_assertion(command: Node) -> bool {
    command.call::<1>("assert").is_some()
}

pub fn merge_assertions(first: Node) -> Option<Edit> {
    let run = run_from(first, is_assertion)?;
    let formulas = run.iter().filter_map(|assertion| assertion.item(1));
    let merged = || Edit::replace(first, format!("(assert (and {}))", joined(formulas)));
    (run.len() > 2).then(|| merged().and(Edit::replace_all(run[1..].to_vec(), "")))
}

pub fn sort_commands(first: Node) -> Option<Vec<Edit>> {
    let reorder = |run: Vec<Node>, sorted: Vec<Node>| {
        (run != sorted).then(|| {
            vec![
                run.into_iter()
                    .zip(sorted)
                    .map(|(old, new)| Edit::replace(old, new))
                    .collect(),
            ]
        })
    };
    if let Some(run) = run_from(first, is_assertion) {
        let mut sorted = run.clone();
        sorted.sort_by_cached_key(|&assertion| std::cmp::Reverse(canonical_key(assertion)));
        return reorder(run, sorted);
    }
    let run = run_from(first, |command| {
        matches!(command.head(), "declare-const" | "declare-fun")
    })?;
    let mut sorted = run.clone();
    sorted.sort_by_key(|declaration| {
        declaration
            .item(1)
            .and_then(|name| name.uses().map(|used| used.index).min())
    });
    reorder(run, sorted)
}

pub fn simplify_sort(name: Node) -> Option<Vec<Edit>> {
    let symbol = name.introduces()?;
    let sort = match symbol.kind {
        Kind::Declared | Kind::Quantified => name
            .document
            .node(symbol.site)
            .items()
            .last()
            .filter(|it| it.is_list())?,
        Kind::Sort => name,
        _ => return None,
    };
    let is_copy = |other: &Node| {
        other.role() == Role::Syntax && other.text() == sort.text() && *other != name
    };
    let copies: Vec<Node> = name.document.nodes().filter(is_copy).collect();
    let meaning = symbol.sort.as_deref().filter(|_| symbol.kind == Kind::Sort);
    Some(
        meaning
            .into_iter()
            .chain(["Int", "Bool"])
            .map(|simple| Edit::replace_all(copies.clone(), simple))
            .collect(),
    )
}

pub fn short_float_sort(node: Node) -> Option<Edit> {
    let row = FLOAT_SORTS.iter().find(|(_, long)| *long == node.text());
    row.map(|(short, _)| Edit::replace(node, short))
}

pub fn simplify_logic(command: Node) -> Option<Vec<Edit>> {
    let [logic] = command
        .call("set-logic")
        .filter(|[logic]| logic.text() != "ALL")?;
    let parts = [
        ("UF", ""),
        ("DT", ""),
        ("FP", ""),
        ("BV", ""),
        ("_S", "_"),
        ("_A", "_"),
        ("IRA", "IA"),
        ("IRA", "RA"),
        ("N", "L"),
    ];
    let smaller = parts
        .into_iter()
        .map(|(part, rest)| logic.text().replacen(part, rest, 1));
    let smaller =
        smaller.filter(|name| name != logic.text() && !name.is_empty() && !name.ends_with('_'));
    Some(
        [Edit::replace(logic, "ALL")]
            .into_iter()
            .chain(smaller.map(|it| Edit::replace(logic, it).unlikely()))
            .collect(),
    )
}
