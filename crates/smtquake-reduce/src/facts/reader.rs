//! The state of one pass over a document: the names in scope, and the facts so far.

use rustc_hash::{FxHashMap, FxHashSet};

use super::operators::Operators;
use super::{Facts, Kind, NodeFacts, Role, Sort, Symbol};
use crate::document::{Document, NONE, Node};

/// Sorts with longer text count as unknown, which stops abbreviations from growing exponentially.
const LONGEST_SORT: usize = 1000;

/// Whether it names a sort, and the name.
type Key<'d> = (bool, &'d str);

pub(super) struct Reader<'d> {
    pub facts: Facts,
    pub operators: Operators<'d>,
    scope: FxHashMap<Key<'d>, u32>,
    /// For each local name, what it hides.
    hidden: Vec<(Key<'d>, Option<u32>)>,
    sorts: FxHashSet<Sort>,
}

impl<'d> Reader<'d> {
    pub fn read(document: &'d Document) -> Facts {
        let blank = NodeFacts {
            role: Role::Syntax,
            sort: None,
            symbol: NONE,
            reach: 0.0,
        };
        let mut reader = Reader {
            facts: Facts {
                nodes: vec![blank; document.nodes().len()],
                ..Facts::default()
            },
            operators: Operators::default(),
            scope: FxHashMap::default(),
            hidden: Vec::new(),
            sorts: FxHashSet::default(),
        };
        for command in document.roots() {
            if reader.command(command).is_none() {
                reader.free(command);
            }
            reader.leave_scope(0);
        }
        reader.facts
    }

    pub fn at(&mut self, node: Node) -> &mut NodeFacts {
        &mut self.facts.nodes[node.index as usize]
    }

    pub fn sort_of(&self, node: Node) -> Option<Sort> {
        self.facts.nodes[node.index as usize].sort.clone()
    }

    pub fn intern(&mut self, text: &str) -> Sort {
        self.sorts.get(text).cloned().unwrap_or_else(|| {
            let sort = Sort::from(text);
            self.sorts.insert(sort.clone());
            sort
        })
    }

    pub fn introduce(
        &mut self,
        kind: Kind,
        name: Node<'d>,
        site: Node,
        sort: Option<Sort>,
    ) -> &mut Symbol {
        let index = self.facts.symbols.len();
        let (parameters, uses) = (Vec::new(), Vec::new());
        let symbol = Symbol {
            kind,
            name: name.index,
            site: site.index,
            parameters,
            sort,
            value: None,
            uses,
        };
        let key = (kind == Kind::Sort, name.symbol().unwrap_or(name.text()));
        let hidden = self.scope.insert(key, index as u32);
        if symbol.is_local() {
            self.hidden.push((key, hidden));
        }
        self.at(name).symbol = index as u32;
        self.facts.symbols.push(symbol);
        &mut self.facts.symbols[index]
    }

    /// Introduces the names of `((name sort)…)`, and returns their sorts.
    pub fn introduce_sorted(&mut self, kind: Kind, list: Node<'d>) -> Vec<Option<Sort>> {
        let pairs = list
            .items()
            .filter_map(|pair| Some((pair, pair.items().exactly()?)));
        let introduce = |(pair, [name, sort]): (Node, [Node<'d>; 2])| {
            let sort = self.sort(sort);
            self.introduce(kind, name, pair, sort).sort.clone()
        };
        pairs.map(introduce).collect()
    }

    pub fn scope_depth(&self) -> usize {
        self.hidden.len()
    }

    pub fn leave_scope(&mut self, depth: usize) {
        for (key, hidden) in self.hidden.drain(depth..).rev() {
            match hidden {
                Some(symbol) => self.scope.insert(key, symbol),
                None => self.scope.remove(&key),
            };
        }
    }

    pub fn look_up(&self, is_sort: bool, name: &'d str) -> Option<&Symbol> {
        self.scope
            .get(&(is_sort, name))
            .map(|&index| &self.facts.symbols[index as usize])
    }

    /// Records a use of the atom's name, and returns the index of its symbol.
    pub fn resolve(&mut self, is_sort: bool, atom: Node<'d>) -> Option<usize> {
        let name = atom.symbol()?;
        let tested = || self.scope.get(&(false, name.strip_prefix("is-")?));
        let Some(&index) = self.scope.get(&(is_sort, name)).or_else(tested) else {
            if !self.facts.unbound.contains(name) {
                self.facts.unbound.insert(name.to_owned());
            }
            return None;
        };
        self.at(atom).symbol = index;
        self.facts.symbols[index as usize].uses.push(atom.index);
        Some(index as usize)
    }

    /// Takes every atom that spells a name in scope for a use of it.
    pub fn mention(&mut self, node: Node<'d>) {
        for atom in node.descendants() {
            if let Some(name) = atom.symbol().filter(|_| self.at(atom).symbol == NONE) {
                self.resolve(
                    self.look_up(false, name).is_none() && self.look_up(true, name).is_some(),
                    atom,
                );
            }
        }
    }

    pub fn free(&mut self, node: Node<'d>) {
        self.mention(node);
        node.descendants()
            .for_each(|part| self.at(part).role = Role::Free);
    }

    pub fn sort(&mut self, node: Node<'d>) -> Option<Sort> {
        let mut text = Some(String::new());
        let mut from = node.span().start;
        for atom in node.descendants().filter(|part| !part.is_list()) {
            let meaning = match self.resolve(true, atom) {
                Some(index) => self.facts.symbols[index].sort.clone(),
                None => Some(self.intern(long_float_sort(atom.text()).unwrap_or(atom.text()))),
            };
            let gap = &node.document.text()[from..atom.span().start];
            let short = text.filter(|text| text.len() < LONGEST_SORT);
            text = short
                .zip(meaning)
                .map(|(text, meaning)| text + gap + &meaning);
            from = atom.span().end;
        }
        Some(self.intern(&(text? + &node.document.text()[from..node.span().end])))
    }
}

pub(crate) const FLOAT_SORTS: [(&str, &str); 4] = [
    ("Float16", "(_ FloatingPoint 5 11)"),
    ("Float32", "(_ FloatingPoint 8 24)"),
    ("Float64", "(_ FloatingPoint 11 53)"),
    ("Float128", "(_ FloatingPoint 15 113)"),
];

fn long_float_sort(name: &str) -> Option<&'static str> {
    let row = FLOAT_SORTS.iter().find(|(short, _)| *short == name);
    row.map(|(_, long)| *long)
}

/// Whether it reads `((name x)…)`.
pub(super) fn is_pair_list(list: Node) -> bool {
    let is_pair = |pair: Node| {
        pair.items()
            .exactly()
            .is_some_and(|[name, _]| name.symbol().is_some())
    };
    list.is_list() && list.items().all(is_pair)
}
