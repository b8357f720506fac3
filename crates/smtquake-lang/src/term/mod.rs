//! Sorted terms, hash-consed in an arena that can be forked without copying.

mod build;
mod cases;
mod walk;

use std::hash::BuildHasher;
use std::sync::Arc;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

pub(crate) use cases::Cases;
pub use walk::Shape;

pub use crate::id::{SymbolId, TermId};
use crate::memory::if_unshared;
use crate::operator::OpRef;
use crate::sort::{Name, Sort};
use crate::value::Value;

/// A node, with its entry in the table that interns it.
const NODE_BYTES: usize = size_of::<Node>() + 32;
/// A symbol, with its name and its entry in a scope.
const SYMBOL_BYTES: usize = size_of::<Symbol>() + 192;

pub type Args = SmallVec<[TermId; 4]>;
pub type Indices = SmallVec<[u32; 2]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Head {
    /// A value with no parts; `Terms::literal` writes the others with operators.
    Const(Value),
    /// A variable of a binder or a definition. Each binder in a text has variables of its own.
    Var(SymbolId),
    /// A declared or defined symbol, with all its arguments or, as a function value, with none.
    Call(SymbolId),
    Op(OpRef, Indices),
    Construct(u32),
    /// A constructor and its field.
    Select(u32, u32),
    Update(u32, u32),
    Test(u32),
    /// The matched term, then one `Binder::Case` for each case.
    Match,
    /// That many variables, then the body.
    Bind(Binder, u32),
    /// The annotated term, then the terms of its patterns.
    Note(Arc<[Attribute]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binder {
    Forall,
    Exists,
    /// A function or, in z3, an array.
    Lambda,
    /// z3's `choice`: some value of the one variable for which the body holds.
    Choice,
    /// Two bodies: the condition and the member.
    Comprehension,
    /// A constructor's fields, or with `None` the whole matched value.
    Case(Option<u32>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Attribute {
    Named(Name),
    /// A pattern of that many terms.
    Pattern(u32),
    NoPattern,
    /// A keyword and its atom, as written.
    Other(String),
}

#[derive(Clone, Debug)]
pub struct Node {
    pub head: Head,
    pub args: Args,
    pub sort: Sort,
    /// Nodes when written out with no sharing; it saturates.
    pub size: u32,
    pub depth: u32,
    free: Option<Arc<[SymbolId]>>,
}

impl Node {
    /// The bound variables that are free in this term, in order.
    pub fn free(&self) -> &[SymbolId] {
        self.free.as_deref().unwrap_or_default()
    }

    pub fn is_closed(&self) -> bool {
        self.free.is_none()
    }

    pub fn op(&self) -> Option<OpRef> {
        match self.head {
            Head::Op(op, _) => Some(op),
            _ => None,
        }
    }

    /// The operator's first name, or "" for any other head.
    pub fn op_name(&self) -> &'static str {
        self.op().map_or("", |op| op.name())
    }

    pub fn constant(&self) -> Option<&Value> {
        match &self.head {
            Head::Const(value) => Some(value),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: Name,
    pub params: Vec<Sort>,
    pub result: Sort,
    pub definition: Option<Definition>,
    pub recursive: bool,
    /// Another symbol of this name was in scope with it.
    pub overloaded: bool,
}

impl Symbol {
    pub fn new(name: impl Into<Name>, params: Vec<Sort>, result: Sort) -> Self {
        Symbol {
            name: name.into(),
            params,
            result,
            definition: None,
            recursive: false,
            overloaded: false,
        }
    }

    pub fn sort(&self) -> Sort {
        Sort::function(self.params.clone(), self.result.clone())
    }
}

#[derive(Clone, Debug)]
pub struct Definition {
    pub params: Vec<SymbolId>,
    pub body: TermId,
}

/// An arena. Ids of a parent stay valid in its forks.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    parent: Option<Arc<Terms>>,
    first_term: u32,
    first_symbol: u32,
    nodes: Vec<Node>,
    symbols: Vec<Symbol>,
    interned: HashTable<(u64, TermId)>,
    bytes: usize,
}

impl Terms {
    pub fn with_capacity(terms: usize) -> Terms {
        Terms {
            nodes: Vec::with_capacity(terms),
            interned: HashTable::with_capacity(terms),
            ..Terms::default()
        }
    }

    pub fn fork(parent: &Arc<Terms>) -> Terms {
        Terms {
            first_term: parent.count() as u32,
            first_symbol: parent.first_symbol + parent.symbols.len() as u32,
            parent: Some(parent.clone()),
            ..Terms::default()
        }
    }

    /// A copy with no parent, in which every id keeps its meaning and every symbol can be changed.
    pub fn flattened(&self) -> Terms {
        let mut flat = Terms::default();
        for layer in self.layers().collect::<Vec<_>>().into_iter().rev() {
            flat.nodes.extend_from_slice(&layer.nodes);
            flat.symbols.extend_from_slice(&layer.symbols);
            for &entry in &layer.interned {
                flat.interned.insert_unique(entry.0, entry, |entry| entry.0);
            }
        }
        flat
    }

    pub fn count(&self) -> usize {
        self.first_term as usize + self.nodes.len()
    }

    /// An estimate of the memory that the terms and symbols made in this arena take.
    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    fn layers(&self) -> impl Iterator<Item = &Terms> {
        std::iter::successors(Some(self), |layer| layer.parent.as_deref())
    }

    #[inline]
    pub fn node(&self, term: TermId) -> &Node {
        let mut layer = self;
        while let (true, Some(parent)) = (term.0 < layer.first_term, &layer.parent) {
            layer = parent;
        }
        &layer.nodes[(term.0 - layer.first_term) as usize]
    }

    #[inline]
    pub fn sort(&self, term: TermId) -> &Sort {
        &self.node(term).sort
    }

    pub fn symbol(&self, symbol: SymbolId) -> &Symbol {
        let mut layer = self;
        while let (true, Some(parent)) = (symbol.0 < layer.first_symbol, &layer.parent) {
            layer = parent;
        }
        &layer.symbols[(symbol.0 - layer.first_symbol) as usize]
    }

    /// `None` for a symbol of a parent arena.
    pub fn symbol_mut(&mut self, symbol: SymbolId) -> Option<&mut Symbol> {
        self.symbols
            .get_mut(symbol.0.checked_sub(self.first_symbol)? as usize)
    }

    pub fn add_symbol(&mut self, symbol: Symbol) -> SymbolId {
        let sorts = symbol.params.iter().chain([&symbol.result]);
        self.bytes += SYMBOL_BYTES
            + sorts
                .map(|sort| size_of::<Sort>() + sort.unshared_bytes())
                .sum::<usize>();
        self.symbols.push(symbol);
        SymbolId(self.first_symbol + self.symbols.len() as u32 - 1)
    }

    /// Whether any symbol, bound or not, has this name.
    pub fn has_name(&self, name: &str) -> bool {
        self.layers()
            .any(|layer| layer.symbols.iter().any(|symbol| &*symbol.name == name))
    }

    /// Interns a node. The caller answers for its sort.
    pub fn make(&mut self, head: Head, args: &[TermId], sort: Sort) -> TermId {
        // Only their sorts tell apart the constructors of many datatypes, and the members of many sorts.
        let distinguishing_sort =
            matches!(head, Head::Construct(_) | Head::Const(Value::Member(_))).then_some(&sort);
        let hash = FxBuildHasher.hash_one((&head, args, distinguishing_sort));
        let newest = args.iter().map(|arg| arg.0).max().unwrap_or(0);
        for layer in self
            .layers()
            .take_while(|layer| newest as usize <= layer.count())
        {
            let same = |entry: &(u64, TermId)| {
                entry.0 == hash && {
                    let node = layer.node(entry.1);
                    node.args.iter().eq(args) && node.head == head && node.sort == sort
                }
            };
            if let Some(entry) = layer.interned.find(hash, same) {
                return entry.1;
            }
        }
        let (mut size, mut depth, mut is_open) = (1u32, 1, matches!(head, Head::Var(_)));
        for &arg in args {
            let node = self.node(arg);
            (size, depth) = (size.saturating_add(node.size), depth.max(node.depth + 1));
            is_open |= !node.is_closed();
        }
        let free = if is_open {
            self.free_in(&head, args)
        } else {
            None
        };
        let id = TermId(self.count() as u32);
        let node = Node {
            head,
            args: Args::from_slice(args),
            sort,
            size,
            depth,
            free,
        };
        self.bytes += NODE_BYTES
            + size_of_val(args)
            + node.sort.unshared_bytes()
            + node.constant().map_or(0, Value::unshared_bytes)
            + node
                .free
                .as_ref()
                .map_or(0, |free| if_unshared(free, size_of_val));
        self.nodes.push(node);
        self.interned
            .insert_unique(hash, (hash, id), |entry| entry.0);
        id
    }

    fn free_in(&self, head: &Head, args: &[TermId]) -> Option<Arc<[SymbolId]>> {
        let (bound, bodies) = match head {
            Head::Var(symbol) => return Some(Arc::new([*symbol])),
            Head::Bind(_, count) => args.split_at(*count as usize),
            _ => args.split_at(0),
        };
        let sets = || {
            bodies
                .iter()
                .filter_map(|&body| self.node(body).free.as_ref())
        };
        let widest = sets().max_by_key(|set| set.len())?;
        let is_covered = |set: &Arc<[SymbolId]>| {
            Arc::ptr_eq(set, widest) || set.iter().all(|var| widest.binary_search(var).is_ok())
        };
        if bound.is_empty() && sets().all(is_covered) {
            return Some(widest.clone());
        }
        let mut bound = self.variables(bound);
        bound.sort_unstable();
        let mut free: Vec<SymbolId> = sets().flat_map(|set| set.iter().copied()).collect();
        free.sort_unstable();
        free.dedup();
        free.retain(|var| bound.binary_search(var).is_err());
        (!free.is_empty()).then(|| free.into())
    }

    /// The symbols of the variables among these terms.
    pub fn variables(&self, terms: &[TermId]) -> Vec<SymbolId> {
        let symbol = |&term| {
            if let Head::Var(symbol) = self.node(term).head {
                Some(symbol)
            } else {
                None
            }
        };
        terms.iter().filter_map(symbol).collect()
    }
}
