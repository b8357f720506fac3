//! Mutators for strings and sequences.

use super::names::fresh_names;
use crate::document::Node;
use crate::edit::Edit;
use crate::predicate::Introduced;

pub fn element_of_unit(node: Node) -> Option<Edit> {
    let [sequence, _] = node.call("seq.nth")?;
    let [element] = sequence.call("seq.unit")?;
    Some(Edit::hoist(node, element))
}

pub fn index_not_found(node: Node) -> Option<Edit> {
    (node.head() == "str.indexof").then(|| Edit::replace(node, "(- 1)"))
}

pub fn replace_once(node: Node) -> Option<Edit> {
    let stem = node.head().strip_suffix("_all");
    let once = stem.filter(|name| name.starts_with("str.replace"))?;
    Some(Edit::replace(node.item(0)?, once))
}

pub fn contains_to_concatenation(node: Node) -> Option<Edit> {
    let [whole, part] = node.call("str.contains")?;
    let mut names = fresh_names(node.document);
    let (before, after) = (names.next()?, names.next()?);
    let declarations = format!("(declare-const {before} String) (declare-const {after} String)");
    let mut edit = Edit::replace(
        node,
        format!("(= {whole} (str.++ {before} {part} {after}))"),
    );
    edit.introduced
        .extend([before, after].map(|name| Introduced {
            name,
            sort: "String".to_owned(),
            value: None,
        }));
    Some(edit.and(Edit::insert_before(node.command(), declarations)))
}
