//! Reading the terms that a solver prints in answer to a command, in the scope of that command.

use rustc_hash::FxHashSet;

use super::scope::Binding;
use super::{Flavour, Reader, Result};
use crate::script::{Query, Script};
use crate::sexpr::{Forest, Sexpr};
use crate::sort::Sort;
use crate::term::{Symbol, SymbolId, TermId, Terms};

/// The operators whose arguments are all formulas, and those whose arguments all have one sort.
const CONNECTIVES: [&str; 5] = ["not", "and", "or", "=>", "xor"];
const OF_ONE_SORT: &str = "= distinct < <= > >= + - * bvadd bvmul bvand bvor bvxor bvule bvsle";
/// A sort is inferred only from a neighbour of at most this many S-expressions.
const LARGEST_NEIGHBOUR: usize = 64;
const INFERENCE_ROUNDS: usize = 4;

pub struct ResponseReader(Reader);

impl ResponseReader {
    pub fn new(script: &Script, query: &Query) -> ResponseReader {
        let mut reader = Reader::new(Terms::fork(&script.terms), Flavour::Standard);
        for &position in &query.declarations {
            reader
                .scope
                .declare(&script.commands[position], &reader.terms);
        }
        ResponseReader(reader)
    }

    pub fn term(&mut self, sexpr: Sexpr, sort: &Sort) -> Result<TermId> {
        let term = self.any_term(sexpr)?;
        let mismatch = || sexpr.error(format!("expected sort {sort}"));
        self.0.terms.coerce(term, sort).ok_or_else(mismatch)
    }

    fn any_term(&mut self, sexpr: Sexpr) -> Result<TermId> {
        let mark = self.0.scope.terms.mark();
        let term = self.0.either_flavour(|reader| {
            reader.doubt = None;
            let term = reader.term(sexpr);
            reader.scope.terms.undo(mark);
            term
        })?;
        self.0
            .doubt
            .take()
            .map_or(Ok(term), |doubt| Err(sexpr.error(doubt)))
    }

    /// Declares the constants that z3 has made up in these formulas, such as `k!7`, as far as their places show
    /// their sorts. z3 prints every conversion, so a neighbour's sort is exact.
    pub fn declare_fresh_constants(&mut self, formulas: &[Sexpr]) -> Vec<SymbolId> {
        let all = || formulas.iter().flat_map(|formula| formula.descendants());
        let binders =
            all().filter(|it| matches!(it.head(), Some("let" | "forall" | "exists" | "lambda")));
        let bindings = binders.filter_map(|it| it.item(1)).flat_map(Sexpr::items);
        let bound: FxHashSet<&str> = bindings.filter_map(|it| it.item(0)?.symbol()).collect();
        let mut declared = Vec::new();
        for &formula in formulas {
            declared.extend(self.declare_if_fresh(formula, &Sort::Bool, &bound));
        }
        for application in (0..INFERENCE_ROUNDS).flat_map(|_| all()) {
            let Some(head) = application.head() else {
                continue;
            };
            let args = application.items().skip(1);
            if !args.clone().any(|arg| self.is_fresh(arg, &bound)) {
                continue;
            }
            let is_closed = |it: &Sexpr| {
                it.descendants().len() <= LARGEST_NEIGHBOUR
                    && !it
                        .descendants()
                        .filter_map(Sexpr::symbol)
                        .any(|it| bound.contains(it))
            };
            let sort = match head {
                _ if CONNECTIVES.contains(&head) => Some(Sort::Bool),
                _ if OF_ONE_SORT.split(' ').any(|name| name == head) => {
                    let neighbour = args
                        .clone()
                        .filter(is_closed)
                        .find_map(|arg| self.any_term(arg).ok());
                    neighbour.map(|term| self.0.terms.sort(term).clone())
                }
                _ => None,
            };
            declared
                .extend(args.filter_map(|arg| self.declare_if_fresh(arg, sort.as_ref()?, &bound)));
        }
        declared
    }

    fn is_fresh(&self, sexpr: Sexpr, bound: &FxHashSet<&str>) -> bool {
        sexpr.symbol().is_some_and(|name| {
            name.contains('!')
                && !name.contains("!val!")
                && !bound.contains(name)
                && self.0.scope.terms.get(name).is_empty()
        })
    }

    fn declare_if_fresh(
        &mut self,
        sexpr: Sexpr,
        sort: &Sort,
        bound: &FxHashSet<&str>,
    ) -> Option<SymbolId> {
        let name = sexpr.symbol().filter(|_| self.is_fresh(sexpr, bound))?;
        let symbol = self
            .0
            .terms
            .add_symbol(Symbol::new(name, Vec::new(), sort.clone()));
        self.0.scope.terms.bind(name, Binding::Symbol(symbol));
        Some(symbol)
    }

    /// Reads a short text in which `$0`, `$1` and so on stand for these terms.
    pub fn term_over(&mut self, text: &str, arguments: &[TermId]) -> Option<TermId> {
        let (forest, mark) = (Forest::read(text).ok()?, self.0.scope.terms.mark());
        let whole = forest.roots().next()?;
        for (position, &argument) in arguments.iter().enumerate() {
            self.0
                .scope
                .terms
                .bind(format!("${position}"), Binding::Term(argument));
        }
        let term = self.any_term(whole).ok();
        self.0.scope.terms.undo(mark);
        self.0.spellings.clear();
        term
    }

    pub fn sort(&mut self, text: &str) -> Option<Sort> {
        self.0.sort(Forest::read(text).ok()?.roots().next()?).ok()
    }

    /// Whether the script has given the name a meaning.
    pub fn declares(&self, name: &str) -> bool {
        !self.0.scope.terms.get(name).is_empty()
    }

    /// A fork of the script's arena, with what was read.
    pub fn terms(&mut self) -> &mut Terms {
        &mut self.0.terms
    }

    pub fn into_terms(self) -> Terms {
        self.0.terms
    }
}
