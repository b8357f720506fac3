//! Mutators for the grammars of SyGuS, whose two lists only change together.

use crate::document::Node;
use crate::edit::Edit;

pub fn remove_grammar(command: Node) -> Option<Edit> {
    command
        .grammar()
        .map(|(declarations, rules)| Edit::erase(declarations).and(Edit::erase(rules)))
}

/// Where the nonterminal is still used, another of its sort stands in.
pub fn remove_nonterminal(declaration: Node) -> Option<Vec<Edit>> {
    let (declarations, rules) = declaration.ancestors().nth(1)?.grammar()?;
    let mut pairs = declarations.items().zip(rules.items());
    let (_, rule) = pairs.find(|&(other, _)| other == declaration)?;
    let [name, sort] = declaration.items().exactly()?;
    let uses: Vec<Node> = rules
        .descendants()
        .filter(|&atom| atom.text() == name.text() && !rule.contains(atom))
        .collect();
    let erased = Edit::erase(declaration).and(Edit::erase(rule));
    if uses.is_empty() {
        return Some(vec![erased]);
    }
    let others = declarations
        .items()
        .filter_map(|other| other.items().exactly());
    let alike = others.filter(|[other, its_sort]| *other != name && its_sort.text() == sort.text());
    Some(
        alike
            .map(|[other, _]| erased.clone().and(Edit::replace_all(uses.clone(), other)))
            .collect(),
    )
}
