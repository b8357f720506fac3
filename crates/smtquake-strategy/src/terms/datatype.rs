//! Constructors, selectors, testers, updaters and `match`, which come from declarations and not from the table.

use smtquake_lang::dialect::Syntax;
use smtquake_lang::term::{Args, Binder};
use smtquake_lang::{Head, Sort, TermId};

use super::Maker;

/// A `match` lists no more cases than this before its catch-all.
const MAX_CASES: usize = 4;
/// A shared term may be printed twice, and cvc5 1.0.3 refuses a catch-all whose name it has seen.
const CATCH_ALL_TWICE: &str = "(set-logic ALL)(declare-datatypes ((D 0)) (((c) (d))))(declare-const e D)\
    (assert (match e ((x true))))(assert (match e ((x true))))(check-sat)";

/// Whether a script declares the sort. The built-in datatypes have rows in the table.
fn is_declared(sort: &Sort) -> bool {
    sort.datatype().is_some() && !sort.is_nullable()
}

impl Maker<'_> {
    pub(super) fn over_datatype(&mut self, sort: &Sort, size: u32) -> Option<TermId> {
        if is_declared(sort) && self.rng.chance(0.6) {
            return if size > 0 && self.rng.chance(0.3) {
                self.update(sort, size)
            } else {
                self.construct(sort, size)
            };
        }
        let all_sorts = self.vocabulary.sorts.iter();
        let declared: Vec<&Sort> = all_sorts.filter(|sort| is_declared(sort)).collect();
        let subject = *self.rng.pick(&declared).filter(|_| size > 0)?;
        match self.rng.below(4) {
            0 => self.matching(subject, sort, size),
            1 | 2 if *sort == Sort::Bool => {
                let constructor = self.constructor(subject)?;
                self.applied(
                    Head::Test(constructor),
                    std::slice::from_ref(subject),
                    sort,
                    size,
                )
            }
            _ => self.select(subject, sort, size),
        }
    }

    fn constructor(&mut self, sort: &Sort) -> Option<u32> {
        Some(self.rng.below(sort.datatype()?.constructors().len()) as u32)
    }

    fn applied(&mut self, head: Head, args: &[Sort], sort: &Sort, size: u32) -> Option<TermId> {
        let args = self.arguments(args, size)?;
        Some(self.terms.make(head, &args, sort.clone())).filter(|&term| self.fits_logic(term))
    }

    fn construct(&mut self, sort: &Sort, size: u32) -> Option<TermId> {
        let constructor = self.constructor(sort)?;
        self.applied(
            Head::Construct(constructor),
            &sort.datatype()?.fields(constructor),
            sort,
            size,
        )
    }

    fn update(&mut self, sort: &Sort, size: u32) -> Option<TermId> {
        self.dialect.syntax(Syntax::Update)?;
        let constructor = self.constructor(sort)?;
        let fields = sort.datatype()?.fields(constructor);
        let field = self.rng.below(fields.len());
        self.applied(
            Head::Update(constructor, field as u32),
            &[sort.clone(), fields.get(field)?.clone()],
            sort,
            size,
        )
    }

    fn select(&mut self, subject: &Sort, sort: &Sort, size: u32) -> Option<TermId> {
        let constructor = self.constructor(subject)?;
        let fields = subject.datatype()?.fields(constructor);
        let fitting: Vec<usize> = (0..fields.len())
            .filter(|&field| fields[field] == *sort)
            .collect();
        let field = *self.rng.pick(&fitting)? as u32;
        self.applied(
            Head::Select(constructor, field),
            std::slice::from_ref(subject),
            sort,
            size,
        )
    }

    fn matching(&mut self, subject: &Sort, sort: &Sort, size: u32) -> Option<TermId> {
        self.dialect
            .syntax(Syntax::Match)
            .filter(|_| *sort != Sort::RegLan)?;
        let datatype = subject.datatype()?;
        let mut cases: Vec<Option<u32>> = (0..datatype.constructors().len() as u32)
            .map(Some)
            .collect();
        self.rng.shuffle(&mut cases);
        if cases.len() > MAX_CASES || self.rng.chance(0.3) {
            if !self.dialect.accepts(CATCH_ALL_TWICE) {
                return None;
            }
            cases.truncate(self.rng.below(cases.len().min(MAX_CASES)));
            cases.push(None);
        }
        let sizes = self.share(size, cases.len() + 1);
        let mut args = Args::from_iter([self.grow(subject, sizes[0])?]);
        for (case, &size) in cases.into_iter().zip(&sizes[1..]) {
            let bound = case.map_or_else(
                || vec![subject.clone()],
                |constructor| datatype.fields(constructor),
            );
            args.push(self.bind(Binder::Case(case), &bound, sort, size, sort)?);
        }
        Some(self.terms.make(Head::Match, &args, sort.clone()))
            .filter(|&term| self.fits_logic(term))
    }
}
