//! Derives a formula: draws a size, and spends it on productions from the first rule down.

use rustc_hash::FxHashMap;
use smtquake_lang::print::print_script;
use smtquake_lang::term::Args;
use smtquake_lang::{Head, Sort, TermId};

use super::{Form, Grammar, Production, Renaming, Rule, ScriptBuilder, Template};
use crate::Context;
use crate::terms::Maker;

/// The productions that a formula may have beyond the fewest.
const SPARE_SIZES: [u32; 8] = [2, 3, 4, 5, 6, 8, 11, 16];
/// The most productions tried for one formula, so that a grammar that the solver cannot read costs little.
const FUEL: u32 = 2000;
/// Rewrite rules look for equal subterms.
const REPEAT_CHANCE: f64 = 0.15;
/// A solver whose function sorts are arrays refuses this.
const FUNCTION_AS_VALUE: &str =
    "(set-logic HO_ALL)(declare-fun f (Int) Int)(assert (= f f))(check-sat)";

impl Grammar {
    /// A formula that may use these bound variables. It fails if the solver reads too little of the grammar.
    pub fn formula(
        &self,
        builder: &mut ScriptBuilder,
        scope: &[TermId],
        context: &mut Context,
    ) -> Option<TermId> {
        if !builder.admit(self, context) {
            return None;
        }
        let size = self.rules[0].least + context.rng.one_of(SPARE_SIZES);
        let (scope, made) = (scope.to_vec(), Vec::new());
        Derivation {
            grammar: self,
            builder,
            context,
            scope,
            made,
            fuel: FUEL,
        }
        .expand(0, size)
    }
}

struct Derivation<'d, 'c> {
    grammar: &'d Grammar,
    builder: &'d mut ScriptBuilder,
    context: &'d mut Context<'c>,
    scope: Vec<TermId>,
    /// The terms that may be repeated, each with its rule.
    made: Vec<(usize, TermId)>,
    fuel: u32,
}

impl Derivation<'_, '_> {
    /// A term of at most `size` productions. Each level spends one, which bounds the recursion.
    fn expand(&mut self, position: usize, size: u32) -> Option<TermId> {
        let rule = &self.grammar.rules[position];
        if size == rule.least && self.context.rng.chance(REPEAT_CHANCE) {
            let own: Vec<_> = self.made.iter().filter(|made| made.0 == position).collect();
            if let Some(made) = self.context.rng.pick(&own) {
                return Some(made.1);
            }
        }
        let fitting = rule.productions.iter().filter(|one| one.least <= size);
        // A leaf would waste what is left of the size, so it is the last resort.
        let (growing, leaves) = fitting.partition(|one| !one.holes().is_empty());
        let term = self
            .one_of(growing, rule, size)
            .or_else(|| self.one_of(leaves, rule, size))?;
        self.made.push((position, term));
        Some(term)
    }

    fn one_of(&mut self, mut open: Vec<&Production>, rule: &Rule, size: u32) -> Option<TermId> {
        while !open.is_empty() {
            self.fuel = self.fuel.checked_sub(1)?;
            let production = open.swap_remove(self.draw(&open));
            if !self.is_within_reach(production) {
                continue;
            }
            let term = match &production.form {
                Form::Variable => self.variable(&rule.sort),
                Form::Literal => self.literal(&rule.sort),
                Form::Template(template) => self.fill(template, size - production.least),
            };
            if term.is_some() {
                return term;
            }
        }
        None
    }

    /// The position of a production, by weight.
    fn draw(&mut self, productions: &[&Production]) -> usize {
        let weights = || {
            productions
                .iter()
                .map(|production| u64::from(production.weight))
        };
        let ticket = self.context.rng.word() % weights().sum::<u64>();
        let sums = weights().scan(0, |sum, weight| {
            *sum += weight;
            Some(*sum)
        });
        sums.take_while(|sum| *sum <= ticket).count()
    }

    fn is_within_reach(&self, production: &Production) -> bool {
        let (reach, dialect) = (&self.builder.reach, self.context.dialect);
        // Only the solver can say whether it has what we do not know.
        let must_ask = production.features.foreign && dialect.is_probed();
        reach.allows(&production.features, dialect)
            && (!must_ask
                || dialect.accepts(&print_script(&self.grammar.probe([production]), dialect)))
    }

    fn variable(&mut self, sort: &Sort) -> Option<TermId> {
        if matches!(sort, Sort::Fun(_)) && !self.context.dialect.accepts(FUNCTION_AS_VALUE) {
            return None;
        }
        let bound: Vec<&TermId> = self
            .scope
            .iter()
            .filter(|&&one| self.builder.terms.sort(one) == sort)
            .collect();
        let drawn = self.context.rng.pick(&bound);
        match drawn.filter(|_| self.context.rng.chance(0.65)) {
            Some(&&variable) => Some(variable),
            None => Some(self.builder.variable(sort, self.context.rng)),
        }
    }

    fn literal(&mut self, sort: &Sort) -> Option<TermId> {
        let ScriptBuilder {
            terms,
            vocabulary,
            reach,
            ..
        } = &mut *self.builder;
        let literal = Maker::new(terms, vocabulary, self.context).literal(sort)?;
        reach
            .allows_term(terms, literal, self.context.dialect)
            .then_some(literal)
    }

    /// Copies the template into the builder, with new bound variables and a term for each hole.
    fn fill(&mut self, template: &Template, spare: u32) -> Option<TermId> {
        let (grammar, source) = (self.grammar, &self.grammar.terms);
        let mut renaming = Renaming::default();
        for &node in &template.nodes {
            if let Head::Var(id) = source.node(node).head {
                let variable = source.symbol(id);
                renaming.insert(
                    id,
                    self.builder
                        .terms
                        .fresh_variable(&variable.name, variable.result.clone()),
                );
            }
        }

        let mut sizes: Vec<u32> = template
            .holes
            .iter()
            .map(|hole| grammar.rules[hole.rule].least)
            .collect();
        for _ in 0..spare {
            if let Some(size) = sizes.get_mut(self.context.rng.below(template.holes.len())) {
                *size += 1;
            }
        }
        for (hole, size) in template.holes.iter().zip(sizes) {
            let (scope, made) = (self.scope.len(), self.made.len());
            let variables = source.variables(&hole.scope);
            self.scope
                .extend(variables.iter().map(|variable| renaming[variable]));
            let term = self.expand(hole.rule, size);
            if self.scope.len() > scope {
                self.scope.truncate(scope);
                self.made.truncate(made);
            }
            renaming.insert(hole.symbol, term?);
        }
        self.copy(template, &renaming)
    }

    fn copy(&mut self, template: &Template, renaming: &Renaming) -> Option<TermId> {
        let mut copies: FxHashMap<TermId, TermId> = FxHashMap::default();
        for &term in &template.nodes {
            let node = self.grammar.terms.node(term);
            let args: Args = node.args.iter().map(|arg| copies[arg]).collect();
            let copy = match node.head {
                Head::Var(id) | Head::Call(id) if renaming.contains_key(&id) && args.is_empty() => {
                    renaming[&id]
                }
                Head::Call(id) if renaming.contains_key(&id) => self.apply(renaming[&id], &args)?,
                Head::Call(id) => {
                    let head = Head::Call(self.builder.import(self.grammar, id));
                    self.builder.terms.make(head, &args, node.sort.clone())
                }
                _ => self
                    .builder
                    .terms
                    .make(node.head.clone(), &args, node.sort.clone()),
            };
            copies.insert(term, copy);
        }
        copies.get(template.nodes.last()?).copied()
    }

    /// A derived function, applied to all its arguments.
    fn apply(&mut self, function: TermId, args: &[TermId]) -> Option<TermId> {
        let terms = &mut self.builder.terms;
        match terms.node(function).head {
            Head::Call(symbol) if terms.node(function).args.is_empty() => {
                Some(terms.call(symbol, args))
            }
            _ => terms.op("@", &[&[function], args].concat()),
        }
    }
}
