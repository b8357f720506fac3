//! Mutators for arithmetic relations.

use super::joined;
use crate::document::Node;
use crate::edit::Edit;

const OPPOSITES: [(&str, &str); 6] = [
    ("=", "distinct"),
    ("distinct", "="),
    ("<", ">="),
    (">=", "<"),
    (">", "<="),
    ("<=", ">"),
];

pub fn negate_relation(node: Node) -> Option<Edit> {
    let [relation] = node.call("not")?;
    let (_, opposite) = OPPOSITES
        .iter()
        .find(|(name, _)| *name == relation.head())?;
    Some(Edit::hoist(node, relation).and(Edit::replace(relation.item(0)?, opposite)))
}

pub fn strengthen_relation(node: Node) -> Option<Vec<Edit>> {
    let stronger: &[&str] = match node.head() {
        "<=" => &["=", "<"],
        ">=" => &["=", ">"],
        "distinct" => &["=", "<", ">"],
        ">" => &["="],
        _ => return None,
    };
    let operator = node.item(0)?;
    Some(
        stronger
            .iter()
            .map(|name| Edit::replace(operator, name))
            .collect(),
    )
}

pub fn split_chain(node: Node) -> Option<Edit> {
    let relation =
        Some(node.head()).filter(|head| matches!(*head, "=" | "<" | "<=" | ">" | ">="))?;
    let neighbours = node.arguments().zip(node.arguments().skip(1));
    let links = neighbours.map(|(a, b)| format!("({relation} {a} {b})"));
    node.item(3)
        .map(|_| Edit::replace(node, format!("(and {})", joined(links))))
}
