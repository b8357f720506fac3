//! Building the terms that need no operator table.

use super::{Binder, Head, Symbol, SymbolId, TermId, Terms};
use crate::sort::Sort;
use crate::value::Value;

impl Terms {
    pub fn constant(&mut self, value: Value, sort: Sort) -> TermId {
        self.make(Head::Const(value), &[], sort)
    }

    pub fn boolean(&mut self, truth: bool) -> TermId {
        self.constant(Value::Bool(truth), Sort::Bool)
    }

    pub fn variable(&mut self, symbol: SymbolId) -> TermId {
        self.make(Head::Var(symbol), &[], self.symbol(symbol).result.clone())
    }

    pub fn fresh_variable(&mut self, name: &str, sort: Sort) -> TermId {
        let symbol = self.add_symbol(Symbol::new(name, vec![], sort));
        self.variable(symbol)
    }

    /// A new declared constant, under a name that starts with the stem and that no symbol has.
    pub fn fresh_constant(&mut self, stem: &str, sort: Sort) -> (SymbolId, TermId) {
        let mut names = (self.count()..).map(|number| format!("{stem}{number}"));
        let name = names.find(|name| !self.has_name(name)).unwrap_or_default();
        let symbol = self.add_symbol(Symbol::new(name, vec![], sort));
        (symbol, self.call(symbol, &[]))
    }

    /// `forall` or `exists` over those of the variables that the body has.
    pub fn quantify(&mut self, binder: Binder, variables: &[TermId], body: TermId) -> TermId {
        let is_free = |term: &TermId| matches!(self.node(*term).head, Head::Var(it) if self.node(body).free().contains(&it));
        match &Vec::from_iter(variables.iter().copied().filter(is_free))[..] {
            [] => body,
            used => self.bind(binder, used, &[body], Sort::Bool),
        }
    }

    /// The symbol applied to all its arguments, or with none the symbol itself.
    pub fn call(&mut self, id: SymbolId, args: &[TermId]) -> TermId {
        let symbol = self.symbol(id);
        let sort = if args.is_empty() {
            symbol.sort()
        } else {
            symbol.result.clone()
        };
        self.make(Head::Call(id), args, sort)
    }

    pub fn bind(
        &mut self,
        binder: Binder,
        variables: &[TermId],
        bodies: &[TermId],
        sort: Sort,
    ) -> TermId {
        self.make(
            Head::Bind(binder, variables.len() as u32),
            &[variables, bodies].concat(),
            sort,
        )
    }

    /// The same head over other arguments of the same sorts.
    pub fn with_args(&mut self, term: TermId, args: &[TermId]) -> TermId {
        let node = self.node(term);
        if node.args[..] == *args {
            term
        } else {
            self.make(node.head.clone(), args, node.sort.clone())
        }
    }
}
