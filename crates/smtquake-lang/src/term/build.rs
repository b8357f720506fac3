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
