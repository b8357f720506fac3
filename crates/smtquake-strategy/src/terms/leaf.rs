//! Where a term ends: variables, repeated terms and literals.

use std::sync::Arc;

use smtquake_lang::logic::is_plain_character;
use smtquake_lang::print::print_script;
use smtquake_lang::term::{Args, Definition, Symbol};
use smtquake_lang::theory::OpRef;
use smtquake_lang::{
    Command, Dialect, Head, Model, RBig, Script, Sort, TermId, Terms, UBig, Value, sample,
};

use super::Maker;

/// Larger terms are neither repeated nor written as literals.
const MAX_LEAF_NODES: u32 = 40;
const MAX_LITERAL_BITS: usize = 1200;
const MAX_LITERAL_LENGTH: usize = 200;

impl Maker<'_> {
    pub(super) fn leaf(&mut self, sort: &Sort) -> Option<TermId> {
        let preferred = match self.rng.below(20) {
            0..=5 => self.repeated(sort),
            6..=14 => self.variable(sort),
            _ => self.literal(sort),
        };
        preferred
            .or_else(|| self.variable(sort))
            .or_else(|| self.literal(sort))
    }

    fn among(&mut self, terms: &[TermId], sort: &Sort) -> Option<TermId> {
        let fits = |term: &&TermId| {
            self.terms.sort(**term) == sort && self.terms.node(**term).size <= MAX_LEAF_NODES
        };
        let count = terms.iter().filter(fits).count();
        let drawn = terms.iter().filter(fits).nth(self.rng.below(count));
        drawn.copied()
    }

    fn repeated(&mut self, sort: &Sort) -> Option<TermId> {
        let made = std::mem::take(&mut self.made);
        let term = self.among(&made[made.len().saturating_sub(32)..], sort);
        self.made = made;
        term
    }

    fn variable(&mut self, sort: &Sort) -> Option<TermId> {
        let bound = self.among(&self.scope.clone(), sort);
        let declared = self.rng.pick(self.vocabulary.constants(sort));
        match declared {
            Some(&symbol) if bound.is_none() || self.rng.chance(0.4) => {
                Some(self.terms.call(symbol, &[]))
            }
            _ => bound,
        }
    }

    /// A random value of the sort, written out.
    pub fn literal(&mut self, sort: &Sort) -> Option<TermId> {
        let value = sample::value(
            sort,
            &Model::default(),
            &self.vocabulary.dictionary,
            self.rng,
        )?;
        self.quote(&value, sort)
    }

    /// The term with a literal for each constant, so that a solver only has to compute it.
    pub fn with_edge_values(&mut self, term: TermId) -> TermId {
        let mut pairs = Vec::new();
        for symbol in self.terms.declared_in(&[term]) {
            if self.terms.symbol(symbol).params.is_empty() {
                let constant = self.terms.call(symbol, &[]);
                let literal = self.literal(&self.terms.sort(constant).clone());
                pairs.extend(literal.map(|literal| (constant, literal)));
            }
        }
        self.terms.substitute(term, &pairs)
    }

    /// The value as a term, if that is short and the solver reads it.
    pub fn quote(&mut self, value: &Value, sort: &Sort) -> Option<TermId> {
        if sort.contains(&|part| matches!(part, Sort::Array(_)))
            && !has_array_literals(self.dialect)
        {
            return None;
        }
        let literal = self.terms.literal(value, sort);
        let term = literal.filter(|&term| self.terms.node(term).size <= MAX_LEAF_NODES)?;
        let is_fine = |part: TermId| match &self.terms.node(part).head {
            Head::Op(op, _) => self.dialect.op(op).is_some() && self.fits_logic(part),
            Head::Const(Value::String(word)) => {
                word.len() <= MAX_LITERAL_LENGTH
                    && (self.dialect.standard_strings
                        || word.iter().copied().all(is_plain_character))
            }
            Head::Const(value) => value.as_rational().is_none_or(|number| {
                let limit = UBig::ONE << MAX_LITERAL_BITS;
                *number.denominator() < limit && number.numerator().clone().into_parts().1 < limit
            }),
            _ => true,
        };
        let fine = match self.terms.node(term).size {
            1 => is_fine(term),
            _ => self.terms.postorder(&[term]).into_iter().all(is_fine),
        };
        fine.then_some(term)
    }

    /// An argument that has to be a literal. Where the operator names its sort, as for an exponent or
    /// the end of a range, solvers take few values, so it comes from a short list.
    pub(super) fn demanded_literal(&mut self, op: OpRef, sort: &Sort) -> Option<TermId> {
        let value = match sort {
            Sort::Fun(_) => return self.named_function(sort),
            _ if op.needs_ascription() => return self.literal(sort),
            Sort::Int => Value::int(self.rng.one_of([0, 1, 2, 2, 2, 3, 3, 4, -1])),
            Sort::Real => Value::rational(RBig::from(
                self.rng.one_of([0, 1, 2, 2, 2, 3, 3, 4, -1, -2]),
            )),
            Sort::String => Value::string(
                self.rng
                    .one_of(["0", "9", "A", "a", "a", "b", "b", "z", "", "ab"]),
            ),
            _ => return self.literal(sort),
        };
        self.quote(&value, sort)
    }

    /// Whether the solver takes the operator with these of the listed literals. Each form is asked once.
    pub(super) fn takes_literals(&self, term: TermId) -> bool {
        let node = self.terms.node(term);
        let Head::Op(op, indices) = &node.head else {
            return true;
        };
        let is_listed = |place: usize| {
            let sort = self.terms.sort(node.args[place]);
            op.wants_literal(place)
                && !op.needs_ascription()
                && (sort.is_numeric() || *sort == Sort::String)
        };
        let is_plain = |&arg: &TermId| self.terms.sort(arg).parts().next().is_none();
        if !self.dialect.is_probed() {
            // Some solvers take a range of single characters only.
            let is_odd = |place: usize| matches!(self.terms.node(node.args[place]).constant(), Some(Value::String(word)) if word.len() != 1);
            return !(0..node.args.len()).any(|place| is_listed(place) && is_odd(place));
        }
        if !(0..node.args.len()).any(is_listed) || !node.args.iter().all(is_plain) {
            return true;
        }
        let (mut terms, mut commands) = (Terms::default(), vec![Command::SetLogic("ALL".into())]);
        let mut declare = |terms: &mut Terms, sort: &Sort| {
            let symbol = terms.add_symbol(Symbol::new(
                format!("v{}", commands.len()),
                vec![],
                sort.clone(),
            ));
            commands.push(Command::Declare(symbol));
            terms.call(symbol, &[])
        };
        let copy =
            |(place, &arg)| match self.terms.node(arg).constant().filter(|_| is_listed(place)) {
                Some(value) => terms.constant(value.clone(), self.terms.sort(arg).clone()),
                None => declare(&mut terms, self.terms.sort(arg)),
            };
        let args: Args = node.args.iter().enumerate().map(copy).collect();
        let applied = terms.make(Head::Op(op, indices.clone()), &args, node.sort.clone());
        // An equation would be solved for its variable before the solver looks at the term.
        let (relation, sort) = if node.sort == Sort::RegLan {
            ("str.in_re", &Sort::String)
        } else {
            ("distinct", &node.sort)
        };
        let other = declare(&mut terms, sort);
        commands.extend(terms.op(relation, &[other, applied]).map(Command::Assert));
        // An equation would hide that z3 makes a power of integers a real; a definition does not.
        if node.sort.is_numeric() {
            let definition = Some(Definition {
                params: Vec::new(),
                body: applied,
            });
            let symbol = Symbol {
                definition,
                ..Symbol::new("result", Vec::new(), node.sort.clone())
            };
            commands.push(Command::Define(terms.add_symbol(symbol)));
        }
        commands.push(Command::Check);
        self.dialect.accepts(&print_script(
            &Script {
                terms: Arc::new(terms),
                commands,
                doubt: None,
            },
            self.dialect,
        ))
    }
}

/// cvc5 gives up on a script in which stores connect two constant arrays, as most pairs of literals do.
pub fn has_array_literals(dialect: &Dialect) -> bool {
    dialect.accepts(
        "(set-logic ALL)(declare-const i Int)(declare-const a (Array Int Int))\
             (assert (= (store a i 0) ((as const (Array Int Int)) 0)))\
             (assert (= (store a i 1) ((as const (Array Int Int)) 1)))(check-sat)",
    )
}
