//! What can be inferred of a document without insisting that it is valid: roles, scopes and sorts.

mod commands;
mod operators;
mod reader;
mod terms;

use std::rc::Rc;

use rustc_hash::FxHashSet;

use crate::document::{Document, NONE, Node};
pub(crate) use reader::FLOAT_SORTS;

/// A sort as text, with abbreviations written out.
pub(crate) type Sort = Rc<str>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// A part that its command or term cannot do without.
    Syntax,
    Term,
    /// Part of something that we do not understand, where any change may be valid.
    Free,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Declared,
    Defined,
    /// A function to synthesize, or a `:named` label.
    Target,
    Sort,
    Constructor,
    Selector,
    Let,
    Quantified,
    Parameter,
}

/// A name that the document introduces. Nodes are held by index.
pub(crate) struct Symbol {
    pub kind: Kind,
    pub name: u32,
    /// The command or binding that introduces it.
    pub site: u32,
    pub parameters: Vec<Option<Sort>>,
    pub sort: Option<Sort>,
    /// The term that it stands for.
    pub value: Option<u32>,
    pub uses: Vec<u32>,
}

impl Symbol {
    pub fn is_local(&self) -> bool {
        matches!(self.kind, Kind::Let | Kind::Quantified | Kind::Parameter)
    }

    /// Whether its site can go once nothing uses it.
    pub fn is_removable(&self) -> bool {
        !matches!(self.kind, Kind::Target | Kind::Parameter)
    }

    pub fn is_variable(&self) -> bool {
        self.parameters.is_empty()
            && matches!(
                self.kind,
                Kind::Declared | Kind::Quantified | Kind::Parameter
            )
    }
}

#[derive(Clone)]
struct NodeFacts {
    role: Role,
    sort: Option<Sort>,
    /// The symbol that an atom introduces or uses.
    symbol: u32,
    reach: f64,
}

#[derive(Default)]
pub(crate) struct Facts {
    nodes: Vec<NodeFacts>,
    pub symbols: Vec<Symbol>,
    /// Names that are used where the document does not introduce them, built-in ones included.
    pub unbound: FxHashSet<String>,
    pub sort_errors: usize,
}

impl Facts {
    pub fn of(document: &Document) -> Facts {
        let mut facts = reader::Reader::read(document);
        facts.measure_reach(document);
        facts
    }

    /// Children come before parents, and a definition before its uses.
    fn measure_reach(&mut self, document: &Document) {
        let mut open: Vec<Node> = Vec::new();
        for node in document.nodes().map(Some).chain([None]) {
            while let Some(done) = open.pop_if(|list| node.is_none_or(|node| !list.contains(node)))
            {
                if let Some(parent) = done.parent() {
                    let part = self.nodes[done.index as usize].reach;
                    let whole = &mut self.nodes[parent.index as usize].reach;
                    *whole = log_sum(*whole, part);
                }
            }
            let Some(node) = node else { break };
            let symbol = self
                .symbols
                .get(self.nodes[node.index as usize].symbol as usize);
            let value = symbol
                .filter(|symbol| symbol.name != node.index)
                .and_then(|symbol| symbol.value);
            self.nodes[node.index as usize].reach =
                value.map_or(0.0, |at| log_sum(0.0, self.nodes[at as usize].reach));
            open.push(node);
        }
    }

    /// Whether an edit that led from `base` to these facts broke a scope or a sort.
    pub fn is_more_broken_than(&self, base: &Document) -> bool {
        let before = base.facts();
        let newly_unbound = self.unbound.difference(&before.unbound);
        let lost: FxHashSet<&str> = newly_unbound.map(String::as_str).collect();
        let is_lost = |symbol: &Symbol| {
            base.node(symbol.name)
                .symbol()
                .is_some_and(|name| lost.contains(name))
        };
        self.sort_errors > before.sort_errors
            || (!lost.is_empty() && before.symbols.iter().any(is_lost))
    }
}

/// The logarithm of the sum of two numbers that are given as logarithms.
fn log_sum(a: f64, b: f64) -> f64 {
    a.max(b) + (-(a - b).abs()).exp().ln_1p()
}

impl<'d> Node<'d> {
    fn facts(self) -> &'d NodeFacts {
        &self.document.facts().nodes[self.index as usize]
    }

    pub fn role(self) -> Role {
        self.facts().role
    }

    pub fn is_term(self) -> bool {
        self.role() == Role::Term
    }

    pub fn sort(self) -> Option<&'d str> {
        self.facts().sort.as_deref()
    }

    /// The logarithm of the size that it would have with every `let` and definition written out.
    pub fn reach(self) -> f64 {
        self.facts().reach
    }

    fn named_symbol(self) -> Option<&'d Symbol> {
        Some(self.facts().symbol)
            .filter(|&at| at != NONE)
            .map(|at| &self.document.facts().symbols[at as usize])
    }

    /// The symbol that this atom uses.
    pub fn refers_to(self) -> Option<&'d Symbol> {
        self.named_symbol()
            .filter(|symbol| symbol.name != self.index)
    }

    /// The symbol that this atom introduces.
    pub fn introduces(self) -> Option<&'d Symbol> {
        self.named_symbol()
            .filter(|symbol| symbol.name == self.index)
    }

    /// The uses of the symbol that this atom introduces.
    pub fn uses(self) -> impl Iterator<Item = Node<'d>> {
        self.introduces()
            .into_iter()
            .flat_map(|symbol| &symbol.uses)
            .map(move |&at| self.document.node(at))
    }

    /// The bindings and body of a `let` or a quantifier.
    pub fn binder(self) -> Option<(Node<'d>, Node<'d>)> {
        let is_binder = self.is_term() && matches!(self.head(), "let" | "forall" | "exists");
        let [bindings, body] = is_binder.then(|| self.arguments().exactly())??;
        body.is_term().then_some((bindings, body))
    }

    /// The nonterminals and the rules of a SyGuS command that has both.
    pub fn grammar(self) -> Option<(Node<'d>, Node<'d>)> {
        let [declarations, rules] = match self.head() {
            "synth-fun" => self
                .call(self.head())
                .map(|[_, _, _, declarations, rules]| [declarations, rules]),
            "synth-inv" => self
                .call(self.head())
                .map(|[_, _, declarations, rules]| [declarations, rules]),
            _ => None,
        }?;
        Some((declarations, rules))
    }

    /// A `let` has the value of its body, so a cut of the body does all that a cut of the `let` could.
    pub fn is_let(self) -> bool {
        self.head() == "let" && self.binder().is_some()
    }

    /// Whether it is a term that names nothing of the document's and applies no operator.
    pub fn is_literal(self) -> bool {
        let is_number = |node: Node| node.text().starts_with(|c: char| c.is_ascii_digit());
        self.is_term()
            && match self.head() {
                "_" | "as" => self.item(1).is_some_and(|name| name.refers_to().is_none()),
                "-" => self.call("-").is_some_and(|[number]| is_number(number)),
                _ => !self.is_list() && self.refers_to().is_none(),
            }
    }
}
