//! Chooses names: new ones, and the canonical ones of a result.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::document::{Document, Node};
use crate::edit::Edit;
use crate::facts::{Kind, Symbol};

/// Names that the document does not hold.
pub fn fresh_names(document: &Document) -> impl Iterator<Item = String> {
    let like_ours = document.nodes().filter_map(Node::symbol);
    let taken: FxHashSet<&str> = like_ours.filter(|it| it.starts_with('v')).collect();
    (0..)
        .map(|number| format!("v{number}"))
        .filter(move |name| !taken.contains(name.as_str()))
}

/// The letters by which a reader knows a symbol's kind. No two kinds share one.
fn letters(symbol: &Symbol) -> &'static str {
    match (symbol.kind, symbol.sort.as_deref()) {
        (Kind::Sort, _) => "TUV",
        (Kind::Constructor, _) => "CD",
        (Kind::Selector, _) => "mn",
        _ if !symbol.parameters.is_empty() => "fgh",
        (_, Some("Bool")) => "pqr",
        (_, Some("String")) => "stu",
        (_, Some(sort)) if sort.starts_with("(Array") => "abc",
        _ => "xyzw",
    }
}

fn spellings(letters: &'static str) -> impl Iterator<Item = String> {
    let numbered = (1..).map(move |number| format!("{}{number}", &letters[..1]));
    letters.chars().map(String::from).chain(numbered)
}

fn respell(name: Node, new: &str) -> Edit {
    let is_tester = |used: &Node| used.symbol() != name.symbol();
    let uses = name.uses().map(|used| {
        Edit::replace(
            used,
            if is_tester(&used) {
                format!("is-{new}")
            } else {
                new.to_owned()
            },
        )
    });
    let mut edit = Edit::replace(name, new).and(uses.collect());
    if let Some(old) = name
        .symbol()
        .filter(|_| name.introduces().is_some_and(|symbol| !symbol.is_local()))
    {
        edit.renamed.push((old.to_owned(), new.to_owned()));
    }
    edit
}

/// At the first node it renames every symbol. If the names matter, each long one then gets a try of its own.
pub fn rename(node: Node) -> Option<Edit> {
    if node.index == 0 {
        return rename_all(node.document);
    }
    let symbol = node.introduces().filter(|_| node.text().len() > 4)?;
    let taken: FxHashSet<&str> = node.document.nodes().filter_map(Node::symbol).collect();
    let new = spellings(letters(symbol)).find(|name| !taken.contains(name.as_str()))?;
    (new.len() < node.text().len()).then(|| respell(node, &new))
}

fn rename_all(document: &Document) -> Option<Edit> {
    let facts = document.facts();
    let mut supplies = FxHashMap::default();
    // A name that is declared again after a `pop`, or overloaded, stays one name.
    let mut global: FxHashMap<Option<&str>, String> = FxHashMap::default();
    let mut edit = Edit::default();
    for symbol in &facts.symbols {
        let name = document.node(symbol.name);
        let supply = supplies
            .entry(letters(symbol))
            .or_insert_with(|| spellings(letters(symbol)));
        let mut next = || {
            supply
                .find(|name| !facts.unbound.contains(name))
                .unwrap_or_default()
        };
        let new = if symbol.is_local() {
            next()
        } else {
            global.entry(name.symbol()).or_insert_with(next).clone()
        };
        if new != name.text() {
            edit = edit.and(respell(name, &new));
        }
    }
    (!edit.is_empty()).then_some(edit)
}

pub fn unquote(node: Node) -> Option<Edit> {
    let name = node.symbol().filter(|_| node.text().starts_with('|'))?;
    let is_simple = |c: char| c.is_ascii_alphanumeric() || "~!$%^&*_-+=<>.?/@".contains(c);
    (name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(is_simple))
        .then(|| Edit::replace(node, name))
}
