//! What a population of mutants starts from: a model, the seed's formulas made true under it, and a vocabulary.

use std::sync::Arc;

use smtquake_lang::eval::{Truth, satisfies};
use smtquake_lang::logic::is_plain_character;
use smtquake_lang::model::Meaning;
use smtquake_lang::term::Binder;
use smtquake_lang::theory::Theory;
use smtquake_lang::{
    Command, Evaluator, Head, Model, Sort, SymbolId, TermId, Terms, Value, sample,
};

use super::analysis::budget;
use super::formula::Formula;
use crate::grammar::Reach;
use crate::terms::Vocabulary;
use crate::{Context, Seed};

/// The theories that a base may add to its seed's, each as often as it is listed. The young and the
/// intricate ones hold most of the bugs.
const ADDED_THEORIES: &[(Theory, usize)] = &[
    (Theory::Strings, 8),
    (Theory::Sequences, 4),
    (Theory::Floats, 4),
    (Theory::Ints, 2),
    (Theory::Reals, 3),
    (Theory::BitVectors, 3),
    (Theory::Arrays, 2),
    (Theory::Datatypes, 2),
    (Theory::Sets, 2),
    (Theory::Bags, 2),
    (Theory::Relations, 1),
    (Theory::FiniteFields, 1),
    (Theory::Uninterpreted, 1),
    (Theory::Quantifiers, 1),
    (Theory::HigherOrder, 1),
    (Theory::Transcendentals, 1),
];
/// The largest subformula in an excerpt, in nodes written out.
const MAX_PART_NODES: u32 = 120;
/// How many formulas may run out of steps before the rest are left out.
const MAX_OVERRUNS: usize = 4;

/// A solver's model of the seed, in its arena.
pub(super) struct Solved {
    terms: Arc<Terms>,
    model: Model,
}

impl Solved {
    pub fn ask(seed: &Seed, context: &Context) -> Option<Self> {
        let offered = context.solvers.model(&seed.script());
        let read = offered.filter(|read| read.ill_sorted.is_none())?;
        // A solver with few characters has to be able to find the witness.
        let is_foreign = |term: TermId| match read.terms.node(term).constant() {
            Some(Value::String(word)) => !word.iter().copied().all(is_plain_character),
            _ => false,
        };
        let has_foreign_strings = || {
            let mut used = read.terms.reachable(&bodies(&read.model)).into_iter();
            used.any(is_foreign)
        };
        (context.dialect.standard_strings || !has_foreign_strings()).then(|| Solved {
            terms: Arc::new(read.terms),
            model: read.model,
        })
    }
}

fn bodies(model: &Model) -> Vec<TermId> {
    let body = |(_, meaning): (SymbolId, &Meaning)| match meaning {
        Meaning::Defined(definition) => Some(definition.body),
        Meaning::Value(_) => None,
    };
    model.meanings().filter_map(body).collect()
}

pub(super) struct Base {
    pub vocabulary: Vocabulary,
    /// The seed's, then the vocabulary's own.
    pub declarations: Vec<Command>,
    /// Terms whose symbols every case declares: the model's definitions and the recursive ones name them.
    pub anchors: Vec<TermId>,
    pub root: Formula,
    /// Whether it has sorts so wide that solvers time out unless the variables are pinned.
    pub is_heavy: bool,
}

impl Base {
    /// With no solver's model the values are random. With `whole` it keeps every assertion that the
    /// evaluator decides, and otherwise a few subformulas.
    pub fn new(
        seed: &Seed,
        solved: Option<&Solved>,
        whole: bool,
        context: &mut Context,
    ) -> Result<Self, String> {
        let mut terms = Terms::fork(solved.map_or(&seed.terms, |solved| &solved.terms));
        let mut vocabulary = Vocabulary::of_seed(seed, context);
        let mut declarations = seed.declarations.clone();
        declarations.extend(extend(&mut vocabulary, seed, &mut terms, context));
        declarations.extend(vocabulary.populate(&mut terms, context));
        let mut model = solved
            .map(|solved| solved.model.clone())
            .unwrap_or_default();
        complete(&mut model, &terms, &declarations, &vocabulary, context);

        let mut anchors = bodies(&model);
        for command in &declarations {
            if let Command::DefineRecursive(group) = command {
                anchors.extend(
                    group
                        .iter()
                        .filter_map(|&one| Some(terms.symbol(one).definition.as_ref()?.body)),
                );
            }
        }
        let bare = seed.script_with(seed.terms.clone(), &[], &[]);
        if let Truth::Unknown(reason) = satisfies(&bare, &bare.query(0), &terms, &model) {
            return Err(reason.explain(&terms));
        }
        anchors.retain(|&anchor| terms.node(anchor).constant().is_none());

        let mut decided = if whole {
            decide(&seed.assertions, usize::MAX, &terms, &model)
        } else {
            Vec::new()
        };
        if decided.is_empty() {
            let mut parts = subformulas(seed);
            context.rng.shuffle(&mut parts);
            decided = decide(&parts, context.rng.between(1, 4) as usize, &terms, &model);
        }
        if decided.is_empty() {
            decided = decide(&seed.assertions, 1, &terms, &model);
        }
        if decided.is_empty() {
            return Err("the evaluator decides none of its subformulas".into());
        }
        let assertions = decided
            .into_iter()
            .map(|(term, truth)| if truth { term } else { terms.not(term) })
            .collect();
        let (terms, model) = (Arc::new(terms), Arc::new(model));
        let root = Formula {
            terms,
            model,
            declarations: Vec::new(),
            assertions,
            changed: Vec::new(),
            statements: 0,
            generation: 0,
        };
        let is_heavy = vocabulary.sorts().iter().any(|sort| match sort {
            Sort::Float(format) => format.significand > 8,
            _ => sort.width().is_some_and(|width| width > 32),
        });
        Ok(Base {
            vocabulary,
            declarations,
            anchors,
            root,
            is_heavy,
        })
    }
}

/// Settles whether mutants keep to the seed's logic, keep to its theories, or use others too.
fn extend(
    vocabulary: &mut Vocabulary,
    seed: &Seed,
    terms: &mut Terms,
    context: &mut Context,
) -> Vec<Command> {
    let focus = &context.settings.focus;
    if !focus.theories.is_empty() || !focus.operators.is_empty() {
        return vocabulary.widen_to_focus(terms, context);
    }
    let added = context.rng.one_of([0, 0, 0, 1, 1, 1, 1, 2]);
    if let Some(logic) = seed
        .logic
        .as_deref()
        .filter(|logic| added == 0 && !logic.ends_with("ALL"))
        && seed.features.fits(logic)
        && context.rng.chance(0.5)
    {
        vocabulary.confine(logic);
    }
    let reach = Reach::of(context);
    let listed: Vec<Theory> = ADDED_THEORIES
        .iter()
        .filter(|(theory, _)| {
            reach.allows_theory(*theory) && context.dialect.admits_theory(*theory)
        })
        .flat_map(|&(theory, share)| std::iter::repeat_n(theory, share))
        .collect();
    let widen = |_| Some(vocabulary.widen(*context.rng.pick(&listed)?, terms, context));
    (0..added).filter_map(widen).flatten().collect()
}

/// Gives random values to the symbols that the model leaves out.
fn complete(
    model: &mut Model,
    terms: &Terms,
    declarations: &[Command],
    vocabulary: &Vocabulary,
    context: &mut Context,
) {
    let declared = |command: &Command| match command {
        Command::Declare(symbol) => Some(*symbol),
        _ => None,
    };
    let symbols = declarations.iter().filter_map(declared);
    let open: Vec<SymbolId> = symbols.filter(|&one| model.get(one).is_none()).collect();
    sample::complete(
        model,
        terms,
        &open,
        vocabulary.sorts(),
        vocabulary.dictionary(),
        context.rng,
    );
}

fn subformulas(seed: &Seed) -> Vec<TermId> {
    let is_part = |term: &TermId| {
        let node = seed.terms.node(*term);
        let stands_alone = !matches!(
            node.head,
            Head::Note(_) | Head::Const(_) | Head::Bind(Binder::Case(_), _)
        );
        node.sort == Sort::Bool && node.is_closed() && node.size <= MAX_PART_NODES && stands_alone
    };
    let subterms = seed.terms.reachable(&seed.assertions).into_iter();
    subterms.filter(is_part).collect()
}

/// The first formulas that the evaluator decides cheaply, with their truth. Each mutant pays that cost again.
fn decide(formulas: &[TermId], most: usize, terms: &Terms, model: &Model) -> Vec<(TermId, bool)> {
    let (mut evaluator, mut overruns) = (Evaluator::new(terms, model), 0);
    let truths = formulas.iter().map_while(|&term| {
        *evaluator.budget() = budget(terms);
        let truth = evaluator.truth(term).ok();
        overruns += usize::from(*evaluator.budget() == 0);
        (overruns <= MAX_OVERRUNS).then_some(truth.map(|truth| (term, truth)))
    });
    truths.flatten().take(most).collect()
}
