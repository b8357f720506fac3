//! Terms that bind variables: quantifiers and functions.

use smtquake_lang::dialect::Syntax;
use smtquake_lang::term::Binder;
use smtquake_lang::{Sort, SymbolId, TermId};

use super::Maker;

impl Maker<'_> {
    /// A binder over new variables of these sorts, with a body of the given sort.
    pub(super) fn bind(
        &mut self,
        binder: Binder,
        sorts: &[Sort],
        body: &Sort,
        size: u32,
        whole: &Sort,
    ) -> Option<TermId> {
        let variables: Vec<TermId> = sorts
            .iter()
            .map(|sort| self.terms.fresh_variable("x", sort.clone()))
            .collect();
        let (scope, made) = (self.scope.len(), self.made.len());
        self.scope.extend(&variables);
        self.made.extend(&variables);
        let body = self.grow(body, size);
        self.scope.truncate(scope);
        self.made.truncate(made);
        Some(self.terms.bind(binder, &variables, &[body?], whole.clone()))
            .filter(|&term| self.fits_logic(term))
    }

    pub(super) fn quantifier(&mut self, size: u32) -> Option<TermId> {
        self.dialect.syntax(Syntax::Quantifier)?;
        let binder = self.rng.one_of([Binder::Forall, Binder::Exists]);
        let sorts: Vec<Sort> = (0..self.rng.one_of([1, 1, 2]))
            .map(|_| self.vocabulary.ordinary_sort(self.rng))
            .collect();
        self.bind(binder, &sorts, &Sort::Bool, size.max(2) - 1, &Sort::Bool)
    }

    /// A function, or an array where the solver has such lambdas.
    pub(super) fn lambda(&mut self, sort: &Sort, size: u32) -> Option<TermId> {
        if matches!(sort, Sort::Array(_)) {
            // The standard dialect has both kinds of lambda, and a script can have only one.
            self.dialect
                .syntax(Syntax::ArrayLambda)
                .filter(|_| self.dialect.is_probed())?;
        }
        let signature = sort.signature()?;
        self.bind(
            Binder::Lambda,
            &signature.params,
            &signature.result,
            size.clamp(1, 3),
            sort,
        )
    }

    /// A term of a function sort.
    pub(super) fn function(&mut self, sort: &Sort, size: u32) -> Option<TermId> {
        let function = self.declared_function(sort);
        match function.filter(|_| self.rng.chance(0.5)) {
            Some(symbol) => Some(self.terms.call(symbol, &[])),
            None => self.lambda(sort, size),
        }
    }

    /// A declared function in the form that an operator takes as its index.
    pub(super) fn named_function(&mut self, sort: &Sort) -> Option<TermId> {
        let symbol = self
            .declared_function(sort)
            .filter(|&one| self.terms.symbol(one).definition.is_none())?;
        let params = sort.signature()?.params.iter();
        let variables: Vec<TermId> = params
            .map(|sort| self.terms.fresh_variable("x", sort.clone()))
            .collect();
        let body = self.terms.call(symbol, &variables);
        Some(
            self.terms
                .bind(Binder::Lambda, &variables, &[body], sort.clone()),
        )
    }

    fn declared_function(&mut self, sort: &Sort) -> Option<SymbolId> {
        let signature = sort.signature()?;
        let functions = self.vocabulary.functions(&signature.result).iter().copied();
        let fitting: Vec<SymbolId> = functions
            .filter(|&one| self.terms.symbol(one).params == signature.params)
            .collect();
        self.rng.pick(&fitting).copied()
    }
}
