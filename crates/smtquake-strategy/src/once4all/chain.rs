//! One seed's mutants, each made from the one before with the same few generators.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smtquake_lang::logic::Features;
use smtquake_lang::theory::Theory;
use smtquake_lang::{Script, Sort, TermId};

use super::skeleton::Skeleton;
use crate::grammar::{Grammar, Reach, ScriptBuilder, built_in};
use crate::terms::{Maker, choose_logic};
use crate::{Context, Seed};

const MAX_HOLES: usize = 8;
/// How often a hole is filled over the seed's own sorts, functions and datatypes, which no grammar has.
const OWN_CHANCE: f64 = 0.3;
const TRIES: usize = 8;

pub(super) struct Chain {
    builder: ScriptBuilder,
    grammars: Vec<Arc<Grammar>>,
    assertions: Vec<TermId>,
    pub generation: u32,
}

impl Chain {
    pub fn new(seed: &Seed, context: &mut Context) -> Chain {
        let mut builder = ScriptBuilder::of_seed(seed, Reach::of(context), context);
        let declarations = builder
            .vocabulary
            .widen_to_focus(&mut builder.terms, context);
        builder.record(declarations);
        let mut grammars = context.settings.grammars.clone();
        if grammars.is_empty() {
            let theories = choose_theories(seed, &builder.reach, context);
            grammars.extend(theories.into_iter().map(|theory| built_in(theory).clone()));
        }
        Chain {
            builder,
            grammars,
            assertions: seed.assertions.clone(),
            generation: 0,
        }
    }

    /// `None` if no hole could be filled, or the mutant misses the user's focus or the solver's dialect.
    pub fn mutate(&mut self, seed: &Seed, context: &mut Context) -> Option<Script> {
        if context.settings.without_skeletons {
            let formulas = (0..1 + context.rng.below(3))
                .filter_map(|position| self.formula(&[], position == 0, context));
            self.assertions = formulas.collect();
            return self.script(seed, &self.assertions.clone(), context);
        }
        let mut skeleton = Skeleton::of(&self.builder.terms, &self.assertions);
        context.rng.shuffle(&mut skeleton.atoms);
        let holes = 1 + context
            .rng
            .below((2 + skeleton.atoms.len() / 4).min(MAX_HOLES));
        let mut new = FxHashMap::default();
        for atom in skeleton.atoms.iter().take(holes) {
            let is_first = new.is_empty();
            let formula = (0..TRIES).find_map(|_| self.formula(&atom.scope, is_first, context));
            new.extend(
                formula
                    .filter(|&formula| formula != atom.term)
                    .map(|formula| (atom.term, formula)),
            );
        }
        let filled: Vec<TermId> = new.values().copied().collect();
        self.assertions = skeleton.fill(&mut self.builder.terms, &self.assertions, new);
        self.script(seed, &filled, context)
    }

    /// The present assertions, of which `filled` are the new formulas.
    fn script(&mut self, seed: &Seed, filled: &[TermId], context: &mut Context) -> Option<Script> {
        let focus = &context.settings.focus;
        let is_aimed = || focus.has_operator_of(&Features::of_terms(&self.builder.terms, filled));
        if filled.is_empty() || (!focus.operators.is_empty() && !is_aimed()) {
            return None;
        }
        self.generation += 1;
        let declarations = self.builder.needed(&self.assertions);
        let mut script = seed.script_with(self.builder.freeze(), &declarations, &self.assertions);
        let features = Features::of_script(&script);
        if !focus.has_theory_of(&features) || !self.builder.reach.allows(&features, context.dialect)
        {
            return None;
        }
        if let Some(logic) = script.logic() {
            script.set_logic(&choose_logic(&features, Some(logic), context));
        }
        Some(script)
    }

    fn formula(
        &mut self,
        scope: &[TermId],
        is_first: bool,
        context: &mut Context,
    ) -> Option<TermId> {
        let focus = &context.settings.focus;
        let is_users = !context.settings.grammars.is_empty();
        // Only the term generator can aim, and a user's grammars may lack what is aimed at.
        let must_aim =
            is_first && (!focus.operators.is_empty() || (is_users && !focus.theories.is_empty()));
        let grammar = context.rng.pick(&self.grammars);
        if let Some(grammar) =
            grammar.filter(|_| !must_aim && (is_users || !context.rng.chance(OWN_CHANCE)))
        {
            let formula = grammar.formula(&mut self.builder, scope, context)?;
            // Productions that a logic allows can add up to a term that it does not, such as a product.
            let is_admitted = !context.dialect.is_bounded()
                || context
                    .dialect
                    .admits(&Features::of_terms(&self.builder.terms, &[formula]));
            return is_admitted.then_some(formula);
        }
        let ScriptBuilder {
            terms,
            vocabulary,
            reach,
            ..
        } = &mut self.builder;
        let size = context.rng.one_of([1, 2, 3, 4, 6, 9]);
        let formula = Maker::new(terms, vocabulary, context)
            .within(scope)
            .term(&Sort::Bool, size)?;
        reach
            .allows_term(terms, formula, context.dialect)
            .then_some(formula)
    }
}

/// A few theories that the solver has. The seed's own come often, as their terms share its variables.
fn choose_theories(seed: &Seed, reach: &Reach, context: &mut Context) -> Vec<Theory> {
    let own: Vec<Theory> = seed.features.theories.iter().copied().collect();
    let all = Theory::ALL.map(|(theory, _)| theory);
    let wanted = context.rng.one_of([1, 1, 2, 2, 3]);
    let drawn = (0..4 * TRIES).filter_map(|_| {
        let among = match &context.settings.focus.theories[..] {
            [] if context.rng.chance(0.4) => &own,
            [] => &all[..],
            chosen => chosen,
        };
        context.rng.pick(among).copied()
    });
    let has_own_sort = |theory| {
        let own_rule = built_in(theory).rules().get(1);
        own_rule.is_none_or(|rule| context.dialect.has_sort(&rule.sort))
    };
    drawn
        .filter(|&theory| {
            reach.allows_theory(theory)
                && context.dialect.admits_theory(theory)
                && has_own_sort(theory)
        })
        .take(wanted)
        .collect()
}
