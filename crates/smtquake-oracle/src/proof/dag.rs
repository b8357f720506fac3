//! A solver's reasoning as shared S-expressions, with `let` and other abbreviations resolved. It has no sorts, so
//! it can hold symbols whose meaning we do not know.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smtquake_lang::sexpr::{Kind, Sexpr};

pub const BINDERS: [&str; 5] = ["forall", "exists", "lambda", "choice", "witness"];

/// A list's number is above those of its items.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node(u32);

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Content<'t> {
    Atom(&'t str),
    List(Rc<[Node]>),
    Variable(Variable<'t>),
}

/// A variable of a binder. A step about the binder's body has it free.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variable<'t> {
    pub name: &'t str,
    pub sort: &'t str,
    /// Whether its name hides another's. Solvers print the two alike, so either may be meant.
    pub is_shadowing: bool,
}

#[derive(Default)]
pub struct Dag<'t> {
    contents: Vec<Content<'t>>,
    interned: FxHashMap<Content<'t>, Node>,
    /// What each name stands for, the innermost last, and the order in which they were bound.
    scope: FxHashMap<&'t str, Vec<Node>>,
    trail: Vec<&'t str>,
    /// The names that a solver has given to terms, which hold to the end.
    abbreviations: FxHashMap<&'t str, Node>,
    /// Every name that a binder has bound.
    pub variable_names: FxHashSet<&'t str>,
}

enum Task<'t> {
    Read(Sexpr<'t>),
    /// The results from this height on are a list's items.
    Close(usize),
    /// They are the values of this `let`.
    Enter(Sexpr<'t>, Sexpr<'t>, usize),
    Leave(usize),
    Abbreviate(&'t str),
}

pub fn unquoted(symbol: &str) -> &str {
    symbol.trim_matches('|')
}

impl<'t> Dag<'t> {
    fn intern(&mut self, content: Content<'t>) -> Node {
        *self.interned.entry(content).or_insert_with_key(|content| {
            self.contents.push(content.clone());
            Node(self.contents.len() as u32 - 1)
        })
    }

    pub fn atom(&mut self, text: &'t str) -> Node {
        self.intern(Content::Atom(text))
    }

    pub fn apply(&mut self, head: &'t str, arguments: &[Node]) -> Node {
        let items = [self.atom(head)]
            .into_iter()
            .chain(arguments.iter().copied())
            .collect();
        self.intern(Content::List(items))
    }

    pub fn clause(&mut self, literals: &[Node]) -> Node {
        match literals {
            [] => self.atom("false"),
            [only] => *only,
            _ => self.apply("or", literals),
        }
    }

    pub fn content(&self, node: Node) -> &Content<'t> {
        &self.contents[node.0 as usize]
    }

    pub fn text(&self, node: Node) -> Option<&'t str> {
        if let Content::Atom(text) = self.content(node) {
            Some(text)
        } else {
            None
        }
    }

    pub fn items(&self, node: Node) -> &[Node] {
        if let Content::List(items) = self.content(node) {
            items
        } else {
            &[]
        }
    }

    /// The operator and its arguments. The operator is empty unless it is an atom.
    pub fn application(&self, node: Node) -> (&'t str, &[Node]) {
        self.items(node)
            .split_first()
            .map_or(("", &[]), |(head, rest)| {
                (self.text(*head).unwrap_or_default(), rest)
            })
    }

    /// The name in an atom, or at the head of a list, with or without indices.
    pub fn name(&self, mut node: Node) -> &'t str {
        loop {
            node = match (self.content(node), self.application(node)) {
                (Content::Atom(text), _) => return text,
                (Content::Variable(variable), _) => return variable.name,
                (_, ("_" | "as", [name, ..])) => *name,
                (Content::List(items), _) if !items.is_empty() => items[0],
                _ => return "()",
            }
        }
    }

    /// The nodes under the roots that `enter` accepts, each after its items.
    pub fn below(&self, roots: &[Node], mut enter: impl FnMut(Node) -> bool) -> Vec<Node> {
        let (mut seen, mut stack, mut found) = (FxHashSet::default(), roots.to_vec(), Vec::new());
        while let Some(node) = stack.pop() {
            if seen.insert(node) && enter(node) {
                found.push(node);
                stack.extend(self.items(node));
            }
        }
        found.sort_unstable();
        found
    }

    /// The text of a small node, such as an index or a sort.
    pub fn print(&self, node: Node) -> Option<String> {
        const MOST_PARTS: usize = 200;
        let (mut text, mut stack) = (String::new(), vec![Some(node)]);
        for _ in 0..MOST_PARTS {
            let Some(next) = stack.pop() else {
                return Some(text);
            };
            if next.is_some() && !text.is_empty() && !text.ends_with('(') {
                text.push(' ');
            }
            match next.map(|node| self.content(node)) {
                None => text.push(')'),
                Some(Content::Atom(atom) | Content::Variable(Variable { name: atom, .. })) => {
                    text += atom
                }
                Some(Content::List(items)) => {
                    text.push('(');
                    stack.extend(
                        [None]
                            .into_iter()
                            .chain(items.iter().rev().copied().map(Some)),
                    );
                }
            }
        }
        None
    }

    /// Hashes the operators down to a depth. `is_own` says which names are the script's, and so tell nothing.
    pub fn hash_operators(
        &self,
        node: Node,
        depth: usize,
        is_own: &dyn Fn(&str) -> bool,
        hasher: &mut impl Hasher,
    ) {
        let (name, arguments) = (self.name(node), self.application(node).1);
        if !arguments.is_empty() && !is_own(name) && !name.contains('!') {
            name.hash(hasher);
            for &argument in arguments.iter().take(if depth > 0 { 2 } else { 0 }) {
                self.hash_operators(argument, depth - 1, is_own, hasher);
            }
        }
        hasher.write_u8(0);
    }

    pub fn abbreviate(&mut self, name: &'t str, node: Node) {
        self.abbreviations.insert(name, node);
    }

    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    pub fn unbind(&mut self, mark: usize) {
        for name in self.trail.drain(mark..) {
            self.scope.get_mut(name).and_then(Vec::pop);
        }
    }

    fn bind(&mut self, name: &'t str, node: Node) {
        self.scope.entry(name).or_default().push(node);
        self.trail.push(name);
    }

    fn bound(&self, name: &str) -> Option<Node> {
        self.scope.get(name)?.last().copied()
    }

    /// Binds a `(name sort)`.
    pub fn bind_variable(&mut self, declaration: Sexpr<'t>) -> Option<Node> {
        let [name, sort] = declaration.exactly()?;
        let name = name.symbol()?;
        let node = self.intern(Content::Variable(Variable {
            name,
            sort: sort.text(),
            is_shadowing: self.bound(name).is_some(),
        }));
        self.variable_names.insert(name);
        self.bind(name, node);
        Some(node)
    }

    pub fn read(&mut self, sexpr: Sexpr<'t>) -> Node {
        let (mut tasks, mut results) = (vec![Task::Read(sexpr)], Vec::new());
        while let Some(task) = tasks.pop() {
            match task {
                Task::Read(sexpr) => self.open(sexpr, &mut tasks, &mut results),
                Task::Close(height) => {
                    let list = self.intern(Content::List(results.drain(height..).collect()));
                    results.push(list);
                }
                Task::Enter(pairs, body, height) => {
                    tasks.extend([Task::Leave(self.mark()), Task::Read(body)]);
                    for (pair, value) in pairs.items().zip(results.drain(height..)) {
                        self.bind(
                            pair.item(0).and_then(Sexpr::symbol).unwrap_or_default(),
                            value,
                        );
                    }
                }
                Task::Leave(mark) => self.unbind(mark),
                Task::Abbreviate(name) => self.abbreviate(name, results[results.len() - 1]),
            }
        }
        results[0]
    }

    fn open(&mut self, sexpr: Sexpr<'t>, tasks: &mut Vec<Task<'t>>, results: &mut Vec<Node>) {
        let height = results.len();
        let are_pairs =
            |list: Sexpr| list.is_list() && list.items().all(|it| it.exactly::<2>().is_some());
        let mut read_all = |parts: &mut dyn Iterator<Item = Sexpr<'t>>, then: Task<'t>| {
            tasks.push(then);
            let first = tasks.len();
            tasks.extend(parts.map(Task::Read));
            tasks[first..].reverse();
        };
        match (sexpr.head(), sexpr.exactly()) {
            _ if !sexpr.is_list() => {
                let known = sexpr
                    .symbol()
                    .and_then(|name| self.bound(name).or(self.abbreviations.get(name).copied()));
                results.push(known.unwrap_or_else(|| self.atom(sexpr.text())));
            }
            (Some("let"), Some([_, pairs, body])) if are_pairs(pairs) => {
                read_all(
                    &mut pairs.items().filter_map(|it| it.item(1)),
                    Task::Enter(pairs, body, height),
                );
            }
            (Some("@var"), Some([_, name, sort])) if name.kind() == Kind::String => {
                let variable = Variable {
                    name: name.text(),
                    sort: sort.text(),
                    is_shadowing: false,
                };
                results.push(self.intern(Content::Variable(variable)));
            }
            (Some(binder), Some([_, variables, body]))
                if BINDERS.contains(&binder) && are_pairs(variables) =>
            {
                tasks.extend([
                    Task::Close(height),
                    Task::Leave(self.mark()),
                    Task::Read(body),
                ]);
                let variables = variables
                    .items()
                    .filter_map(|it| self.bind_variable(it))
                    .collect();
                results.extend([self.atom(binder), self.intern(Content::List(variables))]);
            }
            (Some("!"), _) if sexpr.item(1).is_some() => {
                let name = sexpr.items().skip_while(|it| it.text() != ":named").nth(1);
                tasks.extend(name.and_then(Sexpr::symbol).map(Task::Abbreviate));
                tasks.extend(sexpr.item(1).map(Task::Read));
            }
            _ => read_all(&mut sexpr.items(), Task::Close(height)),
        }
    }
}

#[test]
fn names_are_resolved_and_annotations_dropped() {
    let text = "(let ((a (+ x 1))) (forall ((x Int)) (! (< a (! x :named n) n) :qid q)))";
    let (forest, mut dag) = (
        smtquake_lang::sexpr::Forest::read(text).unwrap(),
        Dag::default(),
    );
    let node = dag.read(forest.roots().next().unwrap());
    assert_eq!(dag.print(node).unwrap(), "(forall (x) (< (+ x 1) x x))");
    let compared = dag.application(dag.items(node)[2]).1;
    assert!(matches!(dag.content(compared[1]), Content::Variable(_)));
    assert_eq!(dag.text(dag.items(compared[0])[1]), Some("x"));
}
