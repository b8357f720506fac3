//! From a mutant to a case: as it is, with its variables pinned, or pinned and negated.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use smtquake_lang::eval::{Truth, Valuation, refute, satisfies};
use smtquake_lang::logic::Features;
use smtquake_lang::print::print_script;
use smtquake_lang::read::{Escapes, read_model, read_script};
use smtquake_lang::theory::Theory;
use smtquake_lang::{Command, Dialect, Head, Rng, Script, Sort, SymbolId, TermId, Terms};

use super::base::Base;
use super::formula::Formula;
use crate::terms::{Maker, Reading, choose_logic};
use crate::{Case, Context, Expect, Seed};

/// The most pins on variables that only unchanged assertions have.
const MAX_OTHER_PINS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pinning {
    /// The paper's case.
    Free,
    /// The variables of what changed are held at the witness by bounds, so a solver that misreads the
    /// formula at that one point has no other model to find.
    Bounded,
    /// The same by equations, which leaves a solver little to search.
    Pinned,
    /// Pinned, with what changed negated: unsat, so that a wrong `sat` is proved too.
    Negated,
}

impl Pinning {
    /// The harder the base is or has been for the solver, the more of its cases are pinned.
    pub fn choose(is_heavy: bool, has_gone_badly: bool, rng: &mut Rng) -> Pinning {
        let open = if has_gone_badly {
            0.0
        } else if is_heavy {
            0.15
        } else {
            0.55
        };
        match rng.chance(open) {
            true => rng.one_of([Pinning::Free, Pinning::Bounded]),
            false => rng.one_of([Pinning::Pinned, Pinning::Negated]),
        }
    }

    /// How many new statements a case can carry and still be solved at once.
    pub fn statements(self, rng: &mut Rng) -> usize {
        match self {
            Pinning::Free => rng.one_of([0, 0, 1, 2]),
            Pinning::Bounded => rng.one_of([0, 1, 2, 3]),
            Pinning::Pinned | Pinning::Negated => rng.one_of([0, 2, 4, 6, 8]),
        }
    }
}

/// `None` if the case would miss the user's focus or the solver's dialect, or is not refuted where it has to be.
pub(super) fn case(
    mutant: &Formula,
    pinning: Pinning,
    base: &Base,
    seed: &Seed,
    context: &mut Context,
) -> Option<Case> {
    if pinning == Pinning::Negated && !can_be_pinned(mutant) {
        return None;
    }
    let mut terms = Terms::fork(&mutant.terms);
    let mut assertions = mutant.assertions.clone();
    let mut expect = Expect::Sat(mutant.model.clone());
    if pinning != Pinning::Free {
        let pins = pins(
            mutant,
            pinning,
            &mut Maker::new(&mut terms, &base.vocabulary, context),
        );
        if pinning == Pinning::Negated {
            let all = terms.and(&mutant.changed);
            let denial = terms.not(all);
            refute(&terms, &[&pins[..], &[denial]].concat())?;
            assertions.retain(|assertion| {
                !mutant.changed.contains(assertion) && !pins.contains(assertion)
            });
            assertions.insert(0, denial);
            expect = Expect::Unsat;
        }
        let place = context.rng.one_of([0, assertions.len()]);
        assertions.splice(place..place, pins);
    }

    let used: FxHashSet<SymbolId> =
        called(&terms, &[&assertions[..], &base.anchors].concat()).collect();
    let is_needed = |command: &&Command| match command {
        Command::Declare(symbol) | Command::Define(symbol) => used.contains(symbol),
        _ => true,
    };
    let all_declarations = base.declarations.iter().chain(&mutant.declarations);
    let declarations = all_declarations.filter(is_needed).cloned();
    let commands = declarations
        .chain(assertions.into_iter().map(Command::Assert))
        .chain([Command::Check]);
    let mut script = Script {
        terms: Arc::new(terms),
        commands: commands.collect(),
        doubt: None,
    };

    let features = Features::of_script(&script);
    let focus = &context.settings.focus;
    if !focus.has_theory_of(&features)
        || !focus.has_operator_of(&features)
        || !context.dialect.admits(&features)
    {
        return None;
    }
    let logic = choose_logic(&features, seed.logic.as_deref(), context);
    // A seed's options may rule out the theories that it does not have.
    let keeps_options =
        features.theories.is_subset(&seed.features.theories) && Some(&logic) == seed.logic.as_ref();
    let options = seed.options.iter().filter(|_| keeps_options).cloned();
    script
        .commands
        .splice(0..0, options.chain([Command::SetLogic(logic)]));
    let case = Case {
        script,
        expect: vec![expect],
    };
    (!features.has(Theory::Quantifiers) || is_proved_from_text(&case) == Some(true)).then_some(case)
}

/// Which instances of a quantifier the evaluator tries depends on how the formula is spelt, and a
/// finding has to stand on its files alone.
pub(crate) fn is_proved_from_text(case: &Case) -> Option<bool> {
    let script = read_script(&print_script(&case.script, Dialect::standard())).ok()?;
    let query = script.query(0);
    let Some(witness) = case.witness(0) else {
        return Some(refute(&script.terms, &query.assertions).is_some());
    };
    let read = read_model(&witness, &script, &query, Escapes::Standard).ok()?;
    Some(satisfies(&script, &query, &read.terms, &read.model) == Truth::True)
}

/// Whether pins can be expected to decide what changed. They say nothing of functions or universes.
fn can_be_pinned(mutant: &Formula) -> bool {
    let terms = &mutant.terms;
    terms
        .reachable(&mutant.changed)
        .into_iter()
        .map(|term| terms.node(term))
        .all(|node| match node.head {
            Head::Call(symbol) if !node.args.is_empty() => {
                terms.symbol(symbol).definition.is_some()
            }
            _ => !matches!(node.sort, Sort::Uninterpreted(_)),
        })
}

fn called<'t>(terms: &'t Terms, roots: &[TermId]) -> impl Iterator<Item = SymbolId> + use<'t> {
    let symbol = |term| {
        if let Head::Call(symbol) = terms.node(term).head {
            Some(symbol)
        } else {
            None
        }
    };
    terms.reachable(roots).into_iter().filter_map(symbol)
}

/// True formulas that fix the variables, those of the changed assertions first, as far as their
/// values can be written.
fn pins(mutant: &Formula, pinning: Pinning, maker: &mut Maker) -> Vec<TermId> {
    let reading = Reading {
        model: &mutant.model,
        known: &Valuation::default(),
    };
    let terms = &*maker.terms;
    let is_variable = |&id: &SymbolId| {
        terms.symbol(id).params.is_empty() && terms.symbol(id).definition.is_none()
    };
    let near: Vec<SymbolId> = called(terms, &mutant.changed).filter(is_variable).collect();
    let others = called(terms, &mutant.assertions)
        .filter(is_variable)
        .filter(|symbol| !near.contains(symbol));
    let others: Vec<SymbolId> = others.take(MAX_OTHER_PINS).collect();
    let pin = |(position, &symbol)| {
        let variable = maker.terms.call(symbol, &[]);
        let value = reading.value(maker.terms, variable).ok()?;
        let pin = match pinning {
            Pinning::Bounded if position < near.len() && maker.rng.chance(0.7) => {
                maker.pin_by_bounds(variable, &value)
            }
            _ => maker.pin(variable, &value),
        };
        pin.filter(|&pin| reading.value(maker.terms, pin) == Ok(true.into()))
    };
    let candidates = near.iter().chain(&others).enumerate();
    candidates.filter_map(pin).collect()
}
