//! The initial pool: a seed's Boolean subformulas, each with its truth under one assignment.

use std::sync::Arc;

use smtquake_lang::eval::{Truth, satisfies, satisfies_within};
use smtquake_lang::logic::Features;
use smtquake_lang::term::Symbol;
use smtquake_lang::{Command, Evaluator, Head, Model, Sort, TermId, Terms, sample};

use crate::{Context, Seed};

/// The most undecided fragments that another solver is asked about at once.
const MAX_ASKED: usize = 24;
const BUDGET: u64 = 60_000;

#[derive(Clone, Copy)]
pub(super) struct Formula {
    pub term: TermId,
    pub truth: bool,
    /// Whether our evaluator gave the truth, and not another solver.
    pub proved: bool,
}

pub(super) struct Fragments {
    pub terms: Terms,
    pub model: Model,
    /// Never empty.
    pub formulas: Vec<Formula>,
}

fn subformulas(seed: &Seed, depth: u32) -> Vec<TermId> {
    let is_fragment = |term: &TermId| {
        let node = seed.terms.node(*term);
        // Neither a case of a `match` nor a pattern stands alone.
        let is_term = !matches!(
            node.head,
            Head::Note(_) | Head::Bind(smtquake_lang::term::Binder::Case(_), _)
        );
        node.sort == Sort::Bool && node.is_closed() && node.depth <= depth && is_term
    };
    let subterms = seed.terms.reachable(&seed.assertions).into_iter();
    subterms.filter(is_fragment).collect()
}

/// The fragments that the evaluator decides, and the rest.
fn split(fragments: &[TermId], terms: &Terms, model: &Model) -> (Vec<Formula>, Vec<TermId>) {
    let mut evaluator = Evaluator::new(terms, model).with_budget(BUDGET);
    let (mut decided, mut undecided) = (Vec::new(), Vec::new());
    // Inner ones first, so that a spent budget costs the outer ones only.
    for &term in fragments.iter().rev() {
        match evaluator.truth(term) {
            Ok(truth) => decided.push(Formula {
                term,
                truth,
                proved: true,
            }),
            Err(_) => undecided.push(term),
        }
    }
    (decided, undecided)
}

pub(super) fn value_under(
    seed: &Seed,
    terms: Terms,
    model: Model,
    depth: u32,
) -> Result<Fragments, String> {
    let formulas = split(&subformulas(seed, depth), &terms, &model).0;
    if formulas.is_empty() {
        return Err("the evaluator decides none of its subformulas".into());
    }
    Ok(Fragments {
        terms,
        model,
        formulas,
    })
}

pub(super) fn value(seed: &Seed, context: &mut Context) -> Result<Fragments, String> {
    let depth = context.settings.storm.depth;
    let model = sample::assignment(
        &seed.terms,
        &seed.declared(),
        &seed.sorts(),
        &seed.dictionary,
        context.rng,
    );
    let bare = seed.script_with(seed.terms.clone(), &[], &[]);
    if let Truth::Unknown(reason) = satisfies(&bare, &bare.query(0), &seed.terms, &model) {
        return Err(reason.explain(&seed.terms));
    }
    let fragments = subformulas(seed, depth);
    let (formulas, mut undecided) = split(&fragments, &seed.terms, &model);
    // Cases that we can prove are worth more, so the fallback gets only its share of the turns.
    if context.rng.below(fragments.len()) < undecided.len() {
        undecided.retain(|&term| !Features::of_terms(&seed.terms, &[term]).is_disputed());
        context.rng.shuffle(&mut undecided);
        undecided.truncate(MAX_ASKED);
        if let Some(asked) = ask_another_solver(seed, &fragments, &undecided, context) {
            return Ok(asked);
        }
    }
    if formulas.is_empty() {
        return Err("the evaluator decides none of its subformulas".into());
    }
    Ok(Fragments {
        terms: Terms::fork(&seed.terms),
        model,
        formulas,
    })
}

/// Names each undecided fragment with a new constant, and takes every value from one model of that.
fn ask_another_solver(
    seed: &Seed,
    fragments: &[TermId],
    undecided: &[TermId],
    context: &Context,
) -> Option<Fragments> {
    let mut terms = Terms::fork(&seed.terms);
    let (mut declarations, mut equations, mut flags) = (Vec::new(), Vec::new(), Vec::new());
    let names = (0..)
        .map(|number| format!("fragment{number}"))
        .filter(|name| !seed.terms.has_name(name));
    for (&fragment, name) in undecided.iter().zip(names) {
        let symbol = terms.add_symbol(Symbol::new(name, vec![], Sort::Bool));
        let flag = terms.call(symbol, &[]);
        declarations.push(Command::Declare(symbol));
        equations.push(terms.op("=", &[flag, fragment])?);
        flags.push(flag);
    }
    let script = seed.script_with(Arc::new(terms), &declarations, &equations);
    let offered = context.solvers.independent_model(&script);
    let read = offered.filter(|_| !undecided.is_empty())?;
    if let Truth::False(_) =
        satisfies_within(&script, &script.query(0), &read.terms, &read.model, BUDGET)
    {
        return None;
    }
    let (mut formulas, still_undecided) = split(fragments, &read.terms, &read.model);
    let mut evaluator = Evaluator::new(&read.terms, &read.model).with_budget(BUDGET);
    let flagged = undecided.iter().zip(&flags);
    for (&term, &flag) in flagged.filter(|(term, _)| still_undecided.contains(term)) {
        formulas.extend(evaluator.truth(flag).ok().map(|truth| Formula {
            term,
            truth,
            proved: false,
        }));
    }
    (!formulas.is_empty()).then_some(Fragments {
        terms: read.terms,
        model: read.model,
        formulas,
    })
}
