//! The grammar of a space: each way to apply an operator of the table within some sorts.

use std::collections::BTreeSet;

use smtquake_lang::logic::{Features, theory_of};
use smtquake_lang::term::{Binder, Indices};
use smtquake_lang::theory::{self, Op, OpRef, Theory};
use smtquake_lang::{Dialect, Head, Rng, Sort, TermId, Terms, Value};

use super::symbols::{Side, Symbols};
use crate::terms::has_array_literals;

/// The draws by which the applications of an operator at one sort are found, and how many that differ only in their
/// indices are kept.
const DRAWS: usize = 64;
const MOST_INDEXED: usize = 2;
/// The others would multiply a theory's formulas, and add no case for its solver.
const CONNECTIVES: &str = "not and or = distinct ite";
/// Their last two arguments can change places.
const COMMUTATIVE: &str = "= distinct and or xor + * iand bvand bvor bvxor bvadd bvmul bvnand bvnor bvxnor bvcomp bvuaddo \
    bvsaddo bvumulo bvsmulo bvumul_noovfl bvsmul_noovfl bvsmul_noudfl fp.add fp.mul fp.eq ff.add ff.mul re.union re.inter \
    union intersection set.union set.inter bag.union_max bag.union_disjoint bag.inter_min";

/// The bits of `Production::marks`. The lowest two are for the theories.
pub const VARIABLE: u8 = 4;
pub const FOCUS: u8 = 8;

pub enum Form {
    Leaf(TermId),
    /// With the number of its pair. The other one is the next production or the one before.
    Variable(TermId, usize, bool),
    /// The one variable that quantifiers bind.
    Bound(TermId),
    Quantifier(Binder, TermId),
    Application(Head),
}

pub struct Production {
    pub form: Form,
    /// These are nonterminals: a sort's position, or for its literals that plus the number of sorts.
    pub result: usize,
    pub args: Vec<usize>,
    pub is_commutative: bool,
    /// What a formula has for having it.
    pub marks: u8,
}

pub struct Productions<'p> {
    symbols: &'p Symbols,
    /// Those of the symbols, after `Bool`.
    pub sorts: Vec<Sort>,
    pub all: Vec<Production>,
}

impl<'p> Productions<'p> {
    /// `terms` is a fork of the symbols' arena.
    pub fn of(symbols: &'p Symbols, terms: &mut Terms, dialect: &Dialect, focus: &[OpRef]) -> Self {
        let others = symbols
            .sorts
            .iter()
            .filter(|it| **it != Sort::Bool)
            .cloned();
        let mut own = Productions {
            symbols,
            sorts: [Sort::Bool].into_iter().chain(others).collect(),
            all: Vec::new(),
        };
        own.add_leaves(terms, dialect);
        own.add_declared(terms);
        if symbols
            .sides
            .iter()
            .any(|it| it.theory == Theory::Quantifiers)
        {
            let sort = &symbols.sides[0].sorts[0];
            let bound = terms.fresh_variable("v", sort.clone());
            own.add(Form::Bound(bound), &[], sort, Theory::Core).marks |= VARIABLE;
            for binder in [Binder::Forall, Binder::Exists] {
                own.add(
                    Form::Quantifier(binder, bound),
                    &[Sort::Bool],
                    &Sort::Bool,
                    Theory::Quantifiers,
                );
            }
        }
        let is_of_side = |op: &Op| {
            symbols
                .sides
                .iter()
                .any(|it| it.theory == op.theory || it.needs.contains(&op.theory))
        };
        for op in theory::all()
            .iter()
            .filter(|op| op.generated && op.evaluated)
        {
            let is_wanted = is_of_side(op)
                || focus.contains(&op)
                || (op.theory == Theory::Core && is_among(op, CONNECTIVES));
            if is_wanted && dialect.op(op).is_some() {
                own.add_operator(op, dialect, focus.contains(&op));
            }
        }
        own
    }

    /// Whether some operator takes terms of one theory to the other. If not, their formulas would only stand side by side.
    pub fn joins_sides(&self) -> bool {
        let has = |production: &Production, side: &Side| {
            let mut own = production.args.iter().chain([&production.result]);
            own.any(|&it| side.sorts.contains(&self.sorts[it % self.sorts.len()]))
        };
        self.all
            .iter()
            .any(|it| self.symbols.sides.iter().all(|side| has(it, side)))
    }

    fn position(&self, sort: &Sort) -> usize {
        self.sorts
            .iter()
            .position(|it| it == sort)
            .expect("productions keep to the sorts of their symbols")
    }

    fn add(&mut self, form: Form, args: &[Sort], result: &Sort, theory: Theory) -> &mut Production {
        let sides = &self.symbols.sides;
        // The integers that strings have for their lengths do not make a formula one of both theories.
        let is_of = |at: usize| {
            let is_own = |sort: &Sort| theory_of(sort) == sides[at].theory;
            let is_borrowed = sides.iter().enumerate().any(|(other, side)| {
                other != at
                    && result == &Sort::Int
                    && side.sorts[0] != Sort::Int
                    && !side.sorts[0].contains(&|it| *it == Sort::Int)
                    && side.sorts.contains(result)
            });
            (theory == sides[at].theory && theory != Theory::Core)
                || (result.contains(&is_own) && !is_borrowed)
        };
        self.all.push(Production {
            form,
            result: self.position(result),
            args: args.iter().map(|it| self.position(it)).collect(),
            is_commutative: false,
            marks: (0..sides.len()).map(|at| u8::from(is_of(at)) << at).sum(),
        });
        self.all.last_mut().expect("it was just added")
    }

    fn add_leaves(&mut self, terms: &mut Terms, dialect: &Dialect) {
        for (number, pair) in self.symbols.variables.iter().enumerate() {
            for (&term, is_second) in pair.iter().zip([false, true]) {
                self.add(
                    Form::Variable(term, number, is_second),
                    &[],
                    terms.sort(term),
                    Theory::Core,
                )
                .marks |= VARIABLE;
            }
        }
        let sorts = self.sorts.len();
        for &term in &self.symbols.constants {
            if dialect.lacks(&Features::of_terms(terms, &[term])).is_some() {
                continue;
            }
            self.add(Form::Leaf(term), &[], terms.sort(term), Theory::Core);
            // Solvers take a range of single characters only.
            if !matches!(terms.node(term).constant(), Some(Value::String(word)) if word.len() != 1)
                && terms.node(term).args.is_empty()
            {
                self.add(Form::Leaf(term), &[], terms.sort(term), Theory::Core)
                    .result += sorts;
            }
        }
    }

    fn add_declared(&mut self, terms: &Terms) {
        for &function in &self.symbols.functions {
            let symbol = terms.symbol(function);
            self.add(
                Form::Application(Head::Call(function)),
                &symbol.params,
                &symbol.result,
                Theory::Uninterpreted,
            );
        }
        for sort in &self.symbols.sorts {
            let Some(datatype) = sort.datatype() else {
                continue;
            };
            let subject = std::slice::from_ref(sort);
            let mut add = |head, args: &[Sort], result: &Sort| {
                self.add(Form::Application(head), args, result, Theory::Datatypes);
            };
            for constructor in 0..datatype.constructors().len() as u32 {
                let fields = datatype.fields(constructor);
                add(Head::Construct(constructor), &fields, sort);
                add(Head::Test(constructor), subject, &Sort::Bool);
                for (field, result) in (0..).zip(&fields) {
                    add(Head::Select(constructor, field), subject, result);
                }
            }
        }
    }

    fn add_operator(&mut self, op: OpRef, dialect: &Dialect, is_focus: bool) {
        let (sorts, mut rng) = (self.sorts.clone(), Rng::new(0));
        let mut found = BTreeSet::new();
        for wanted in sorts.iter().filter(|it| op.may_give(it)) {
            for _ in 0..DRAWS {
                let instance = op.instantiate(Some(wanted), &mut rng, &mut |rng| {
                    sorts[rng.below(sorts.len())].clone()
                });
                if let Some(it) =
                    instance.filter(|it| it.args.iter().all(|arg| sorts.contains(arg)))
                {
                    found.insert((
                        self.position(wanted),
                        Vec::from_iter(it.args.iter().map(|arg| self.position(arg))),
                        it.indices,
                    ));
                }
            }
        }
        let arity = found.iter().map(|it| it.1.len()).min();
        let found = Vec::from_iter(found.into_iter().filter(|it| Some(it.1.len()) == arity));
        for alike in found.chunk_by(|a, b| (a.0, &a.1) == (b.0, &b.1)) {
            let (result, args) = (
                &sorts[alike[0].0],
                Vec::from_iter(alike[0].1.iter().map(|&it| sorts[it].clone())),
            );
            let has_literal = (0..args.len()).any(|place| op.wants_literal(place));
            // Rows of the integers serve reals too.
            let theory = if op.theory == Theory::Ints && args.contains(&Sort::Real) {
                Theory::Reals
            } else {
                op.theory
            };
            let is_foreign =
                theory != op.theory && self.symbols.sides.iter().all(|it| it.theory != theory);
            let is_refused = (op.theory == Theory::Core && args.contains(&Sort::RegLan))
                || (has_literal
                    && (op.disputed || (op.needs_ascription() && !has_array_literals(dialect))));
            // The least index mostly changes nothing, as in `(_ repeat 1)` and `(_ rotate_left 0)`.
            let is_idle =
                !alike[0].2.is_empty() && args == [result.clone()] && result.width().is_some();
            for (_, _, indices) in alike
                .iter()
                .skip(is_idle.into())
                .take(MOST_INDEXED)
                .filter(|_| !is_refused && !is_foreign)
            {
                let added = self.add(
                    Form::Application(Head::Op(op, Indices::from_slice(indices))),
                    &args,
                    result,
                    theory,
                );
                added.is_commutative = is_among(op, COMMUTATIVE);
                added.marks |= FOCUS * u8::from(is_focus);
                for (place, arg) in added.args.iter_mut().enumerate() {
                    *arg += sorts.len() * usize::from(op.wants_literal(place));
                }
            }
        }
    }
}

fn is_among(op: OpRef, names: &str) -> bool {
    names.split_whitespace().any(|name| name == op.name())
}
