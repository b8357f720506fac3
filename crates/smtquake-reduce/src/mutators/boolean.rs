//! Mutators for Boolean connectives and quantifiers.

use super::{either_way, joined};
use crate::document::Node;
use crate::edit::Edit;

fn negated(formula: Node) -> String {
    formula
        .call("not")
        .map_or_else(|| format!("(not {formula})"), |[inner]| inner.to_string())
}

pub fn double_negation(node: Node) -> Option<Edit> {
    let [inner] = node.call::<1>("not")?[0].call("not")?;
    Some(Edit::hoist(node, inner))
}

pub fn equal_to_false(node: Node) -> Option<Edit> {
    let [_, formula] = either_way(node, "=")?
        .into_iter()
        .find(|[constant, _]| constant.text() == "false")?;
    Some(Edit::replace(node, negated(formula)))
}

pub fn xor_constants(node: Node) -> Option<Vec<Edit>> {
    let arguments = (node.head() == "xor").then(|| node.arguments())?;
    let (constants, rest): (Vec<Node>, Vec<Node>) =
        arguments.partition(|it| matches!(it.text(), "true" | "false"));
    let rest = match rest[..] {
        _ if constants.is_empty() => return None,
        [] => return None,
        [only] => only.to_string(),
        _ => format!("(xor {})", joined(rest)),
    };
    Some(vec![
        Edit::replace(node, &rest),
        Edit::replace(node, format!("(not {rest})")),
    ])
}

pub fn binary_xor(node: Node) -> Option<Edit> {
    node.call::<2>("xor")
        .and(Some(Edit::replace(node.item(0)?, "distinct")))
}

pub fn negate_quantifier(node: Node) -> Option<Edit> {
    let [quantifier] = node.call("not")?;
    let (bindings, body) = quantifier.binder()?;
    let dual = match quantifier.head() {
        "forall" => "exists",
        "exists" => "forall",
        _ => return None,
    };
    Some(Edit::replace(
        node,
        format!("({dual} {bindings} {})", negated(body)),
    ))
}

pub fn de_morgan(node: Node) -> Option<Edit> {
    let [junction] = node.call("not")?;
    let dual = match junction.head() {
        "and" => "or",
        "or" => "and",
        _ => return None,
    };
    Some(Edit::replace(
        node,
        format!("({dual} {})", joined(junction.arguments().map(negated))),
    ))
}

pub fn implication(node: Node) -> Option<Edit> {
    let arguments: Vec<Node> = (node.head() == "=>").then(|| node.arguments().collect())?;
    let (conclusion, premises) = arguments.split_last()?;
    Some(Edit::replace(
        node,
        format!(
            "(or {} {conclusion})",
            joined(premises.iter().copied().map(negated))
        ),
    ))
}
