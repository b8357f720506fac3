//! Grows a term from its sort down, one row of the operator table at a time.

use smtquake_lang::logic::{Features, theory_of};
use smtquake_lang::term::Args;
use smtquake_lang::theory::{Instance, OpRef, Theory};
use smtquake_lang::{Dialect, Rng, Sort, TermId, Terms};

use super::Vocabulary;
use super::aim::STEPS;
use crate::Context;

/// The most applications in one term. With `MAX_DEPTH`, it bounds the recursion here.
const MAX_SIZE: u32 = 64;
const MAX_DEPTH: u32 = 24;
/// The most terms tried for one that is asked for, so that a sort with no terms costs little.
const FUEL: u32 = 2000;
/// How often an argument may have a sort that the vocabulary does not list.
const UNLISTED_SORT_CHANCE: f64 = 0.12;

/// Builds terms in an arena. Later terms repeat parts of earlier ones, as rewrite rules look for that.
pub struct Maker<'m> {
    pub terms: &'m mut Terms,
    pub rng: &'m mut Rng,
    pub(super) vocabulary: &'m Vocabulary,
    pub(super) dialect: &'m Dialect,
    /// The bound variables that may be used.
    pub(super) scope: Vec<TermId>,
    /// The terms that may be repeated.
    pub(super) made: Vec<TermId>,
    /// The steps for one evaluation, and how many evaluations have spent most of them in vain.
    pub(super) steps: u64,
    pub(super) overruns: u32,
    depth: u32,
    fuel: u32,
}

impl<'m> Maker<'m> {
    pub fn new(terms: &'m mut Terms, vocabulary: &'m Vocabulary, context: &'m mut Context) -> Self {
        let (rng, dialect) = (&mut *context.rng, context.dialect);
        Maker {
            terms,
            rng,
            vocabulary,
            dialect,
            scope: Vec::new(),
            made: Vec::new(),
            steps: STEPS,
            overruns: 0,
            depth: 0,
            fuel: FUEL,
        }
    }

    /// Lets terms use these bound variables.
    pub fn within(mut self, variables: &[TermId]) -> Self {
        self.scope.extend(variables);
        self
    }

    /// Lets terms repeat one that exists. It must be closed, or open only in the variables of `within`.
    pub fn offer(&mut self, term: TermId) {
        self.made.push(term);
    }

    /// A term of about `size` applications, with an operator or theory of the user's focus if there is one.
    /// It may fail by chance, and always does for a sort that has no terms.
    pub fn term(&mut self, sort: &Sort, size: u32) -> Option<TermId> {
        self.fuel = FUEL;
        let size = size.min(MAX_SIZE);
        match self.focused(size) {
            Some(inner) => self.around(inner, sort),
            None => self.grow(sort, size),
        }
    }

    /// An application of about that size and of whatever sort, so that every operator has its turn on top.
    pub fn any_term(&mut self, size: u32) -> Option<TermId> {
        self.fuel = FUEL;
        let size = size.clamp(1, MAX_SIZE);
        self.focused(size).or_else(|| {
            if self.rng.chance(0.2) {
                let sort = self.vocabulary.ordinary_sort(self.rng);
                return self.grow(&sort, size);
            }
            self.operation(None, size)
        })
    }

    fn focused(&mut self, size: u32) -> Option<TermId> {
        let focus = &self.vocabulary.focus;
        if focus.operators.is_empty() && focus.theories.is_empty() {
            return None;
        }
        (0..16).find_map(|_| {
            if let Some(&op) = self.rng.pick(&focus.operators) {
                let instance = self.instance(op, None)?;
                return self.fill(op, &instance, size.max(1), None);
            }
            let theory = *self.rng.pick(&focus.theories)?;
            let sort = self.vocabulary.ordinary_sort(self.rng);
            match theory {
                Theory::Quantifiers => self.quantifier(size),
                Theory::Uninterpreted => self.call(&sort, size),
                Theory::Datatypes if self.rng.chance(0.7) => self.over_datatype(&sort, size),
                _ => {
                    let all = self.vocabulary.operators(None);
                    let is_own = |op: &OpRef| {
                        op.theory == theory || (op.theory, theory) == (Theory::Ints, Theory::Reals)
                    };
                    let own: Vec<OpRef> = all.iter().copied().filter(is_own).collect();
                    let op = *self.rng.pick(&own)?;
                    let wanted =
                        Some(Sort::Real).filter(|real| op.theory != theory && op.may_give(real));
                    let instance = self.instance(op, wanted.as_ref())?;
                    self.fill(op, &instance, size.max(1), None)
                }
            }
        })
    }

    /// A term of the sort that has `inner` in it.
    pub fn around(&mut self, inner: TermId, sort: &Sort) -> Option<TermId> {
        let inner_sort = self.terms.sort(inner).clone();
        if inner_sort == *sort && self.rng.chance(0.7) {
            return Some(inner);
        }
        let operators = self.vocabulary.operators(Some(sort));
        let direct = (0..24).find_map(|_| {
            let op = *self.rng.pick(&operators)?;
            let instance = self.instance(op, Some(sort))?;
            let places = instance.args.iter().enumerate();
            let places =
                places.filter(|(place, sort)| **sort == inner_sort && !op.wants_literal(*place));
            let places: Vec<usize> = places.map(|(place, _)| place).collect();
            let place = *self.rng.pick(&places)?;
            self.fill(op, &instance, 1, Some((place, inner)))
        });
        direct.or_else(|| {
            let test = self.test_of(inner)?;
            if *sort == Sort::Bool {
                Some(test)
            } else {
                self.choice(test, sort)
            }
        })
    }

    pub(super) fn grow(&mut self, sort: &Sort, size: u32) -> Option<TermId> {
        let left = self.fuel.checked_sub(1);
        self.fuel = left.filter(|_| self.depth < MAX_DEPTH)?;
        self.depth += 1;
        let term = match size {
            _ if matches!(sort, Sort::Fun(_)) => self.function(sort, size),
            0 => self.leaf(sort).or_else(|| self.application(sort, 0)),
            _ => self.application(sort, size).or_else(|| self.leaf(sort)),
        };
        self.depth -= 1;
        self.made.extend(term);
        term
    }

    fn application(&mut self, sort: &Sort, size: u32) -> Option<TermId> {
        let has = |theory| self.vocabulary.theories.contains(&theory);
        let special = match self.rng.below(20) {
            0..=3 => self.call(sort, size),
            4..=9 if has(Theory::Datatypes) => self.over_datatype(sort, size),
            10 if *sort == Sort::Bool && has(Theory::Quantifiers) => self.quantifier(size),
            10 | 11 if matches!(sort, Sort::Array(_)) && has(Theory::Quantifiers) => {
                self.lambda(sort, size)
            }
            12..=15 if *sort == Sort::Bool && size > 0 => {
                let compared = self.vocabulary.ordinary_sort(self.rng);
                let sides = self.arguments(&[compared.clone(), compared], size);
                sides.and_then(|sides| self.op("=", &sides))
            }
            16 if *sort == Sort::Bool && size > 0 => self.regex_equation(size),
            _ => None,
        };
        special.or_else(|| self.operation(Some(sort), size))
    }

    fn operation(&mut self, sort: Option<&Sort>, size: u32) -> Option<TermId> {
        let operators = self.vocabulary.operators(sort);
        (0..12).find_map(|_| {
            let op = *self.rng.pick(&operators)?;
            let instance = self.instance(op, sort)?;
            // With no size left, an argument of the same sort would be no nearer to a leaf.
            if size == 0 && instance.args.contains(&instance.result) {
                return None;
            }
            self.fill(op, &instance, size, None)
        })
    }

    /// Sorts and indices for an operator that the solver has, mostly among the vocabulary's sorts.
    fn instance(&mut self, op: OpRef, wanted: Option<&Sort>) -> Option<Instance> {
        self.dialect.op(op).filter(|_| op.generated)?;
        let (vocabulary, dialect) = (self.vocabulary, self.dialect);
        let allows_unlisted =
            self.rng.chance(UNLISTED_SORT_CHANCE) || vocabulary.focus.operators.contains(&op);
        let is_special = |sort: &Sort| matches!(sort, Sort::RegLan | Sort::Fun(_));
        // A sort variable must not stand for a regular expression: solvers refuse `=` and `ite` on them.
        if wanted == Some(&Sort::RegLan) && op.may_give(&Sort::Bool) {
            return None;
        }
        let is_usable = |sort: &Sort| {
            let is_flat = || {
                !sort
                    .parts()
                    .flat_map(Sort::parts)
                    .flat_map(Sort::parts)
                    .any(|_| true)
            };
            let is_foreign = |part: &Sort| !vocabulary.theories.contains(&theory_of(part));
            let is_small = |part: &Sort| part.width().is_none_or(|width| width <= 256);
            // Functions and bit-vectors are easily made at any sort, and most of their operators change it.
            let comes_cheap = matches!(sort, Sort::Fun(_) | Sort::BitVec(_));
            vocabulary.sorts.contains(sort)
                || ((allows_unlisted || comes_cheap)
                    && is_flat()
                    && is_small(sort)
                    && !sort.contains(&is_foreign)
                    && !sort.parts().any(|part| part.contains(&is_special))
                    && vocabulary.is_readable(sort, dialect))
        };
        (0..3).find_map(|_| {
            let instance =
                op.instantiate(wanted, self.rng, &mut |rng| vocabulary.ordinary_sort(rng))?;
            let is_fine = |(place, sort)| op.wants_literal(place) || is_usable(sort);
            let fine = instance.args.iter().enumerate().all(is_fine)
                && (wanted.is_some() || is_usable(&instance.result));
            fine.then_some(instance)
        })
    }

    /// Applies the operator to new arguments, apart from one that may be given with its place.
    fn fill(
        &mut self,
        op: OpRef,
        instance: &Instance,
        size: u32,
        given: Option<(usize, TermId)>,
    ) -> Option<TermId> {
        let sizes = self.share(size, instance.args.len());
        let mut args = Args::new();
        for (place, (sort, size)) in instance.args.iter().zip(sizes).enumerate() {
            args.push(match given {
                Some((at, term)) if at == place => term,
                _ if op.wants_literal(place) => self.demanded_literal(op, sort)?,
                _ => self.grow(sort, size)?,
            });
        }
        let term = self
            .terms
            .apply(op, &instance.indices, &args, Some(&instance.result))?;
        if self.fits_logic(term) {
            return Some(term).filter(|&term| self.takes_literals(term));
        }
        // A linear logic takes the same operator with literals after its first argument.
        for (arg, sort) in args.iter_mut().zip(&instance.args).skip(1) {
            *arg = self.literal(sort)?;
        }
        self.terms
            .apply(op, &instance.indices, &args, Some(&instance.result))
            .filter(|&term| self.fits_logic(term))
    }

    pub(super) fn call(&mut self, sort: &Sort, size: u32) -> Option<TermId> {
        let function = *self.rng.pick(self.vocabulary.functions(sort))?;
        let params = self.terms.symbol(function).params.clone();
        if size == 0 && params.contains(sort) {
            return None;
        }
        let args = self.arguments(&params, size)?;
        Some(self.terms.call(function, &args))
    }

    /// The arguments of an application of this size.
    pub(super) fn arguments(&mut self, sorts: &[Sort], size: u32) -> Option<Args> {
        let sizes = self.share(size, sorts.len());
        let sized = sorts.iter().zip(sizes);
        sized.map(|(sort, size)| self.grow(sort, size)).collect()
    }

    /// Deals out what an application leaves of its size.
    pub(super) fn share(&mut self, size: u32, count: usize) -> Vec<u32> {
        let mut sizes = vec![0; count];
        for _ in 1..size {
            if let Some(size) = sizes.get_mut(self.rng.below(count)) {
                *size += 1;
            }
        }
        sizes
    }

    /// Applies the operator of this name, if the solver has it and the logic allows it.
    pub fn op(&mut self, name: &str, args: &[TermId]) -> Option<TermId> {
        self.indexed(name, &[], args)
    }

    pub fn indexed(&mut self, name: &str, indices: &[u32], args: &[TermId]) -> Option<TermId> {
        let term = self.terms.indexed_op(name, indices, args)?;
        self.dialect.op(self.terms.node(term).op()?)?;
        self.fits_logic(term).then_some(term)
    }

    pub(super) fn fits_logic(&self, term: TermId) -> bool {
        let logic = self.vocabulary.logic.as_deref();
        if logic.is_none() && !self.dialect.is_bounded() {
            return true;
        }
        let features = Features::of_node(self.terms, self.terms.node(term));
        logic.is_none_or(|logic| features.fits(logic)) && self.dialect.admits(&features)
    }
}
