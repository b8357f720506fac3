//! Terms for `simplify`, goals for `apply` and `set-simplifier`, and quantified formulas for `get-qe`.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use smtquake_lang::question::{Extension, Question};
use smtquake_lang::theory::Theory;
use smtquake_lang::{Command, Sort, Tactic, TermId, Terms};

use crate::independent::{generator, script_of};
use crate::linear::{Linear, draw_sorts, draw_sorts_with_array};
use crate::terms::{Maker, Vocabulary};
use crate::witness::Sampler;
use crate::{Case, Context, Expect, Generator, Seed, Strategy};

/// As a rule, and in a batch. A solver's set-up costs more than many rewrites.
const TERMS_IN_A_CASE: [usize; 2] = [24, 2048];
const GOALS_IN_A_CASE: [usize; 2] = [4, 32];
/// The share of the terms that a solver only has to compute. It has one rule for that, and many for a term with a variable.
const GROUND_CHANCE: f64 = 0.12;
/// The share of the cases of linear goals that have such constraints.
const PSEUDO_BOOLEAN_CHANCE: f64 = 0.15;
/// They start threads, print, do nothing, search without end, or take only Horn clauses.
const UNFIT_TACTICS: &str = "psmt psat pqffd collect-statistics skip fail fail-if-undecided sls-smt qfbv-sls horn horn-simplify";
/// What a tactic works on, by parts of its name.
const QUANTIFIER_SIGNS: &str =
    "qe qsat der forall nnf snf macro quantifiers small-bv demodulator predicates";
const BIT_SIGNS: &str = "bv bit-blast qffd";
const ARITHMETIC_SIGNS: &str =
    "lia lra lira idl arith ineqs bounds fm dl-var diff-neq recover-01 eq2bv pb term-ite";

pub struct Rewrite;

impl Strategy for Rewrite {
    fn name(&self) -> &'static str {
        "rewrite"
    }

    fn about(&self) -> &'static str {
        "terms to simplify, goals for each tactic, and quantifiers to eliminate"
    }

    fn default_share(&self) -> u32 {
        12
    }

    fn makes_batches(&self) -> bool {
        true
    }

    fn extensions(&self) -> &'static [Extension] {
        &[
            Extension::Simplify,
            Extension::Apply,
            Extension::Simplifier,
            Extension::Eliminate,
        ]
    }

    fn start(&self, seed: &Arc<Seed>, context: &mut Context) -> Result<Box<dyn Generator>, String> {
        let (mut terms, mut vocabulary) =
            (Terms::fork(&seed.terms), Vocabulary::of_seed(seed, context));
        let mut declarations = seed.declarations.clone();
        declarations.extend(vocabulary.widen_to_focus(&mut terms, context));
        declarations.extend(vocabulary.populate(&mut terms, context));
        let source = Source {
            seed: seed.clone(),
            terms: Arc::new(terms),
            vocabulary,
            declarations,
        };
        // A batch of terms takes as long as ten other cases.
        let of_terms = if context.settings.takes_batches { 1 } else { 8 };
        let ways = [
            (Extension::Simplify, of_terms),
            (Extension::Apply, 9),
            (Extension::Simplifier, 2),
            (Extension::Eliminate, 4),
        ];
        let is_open = |it: &Extension| {
            context.solvers.has(*it)
                && (!context.settings.is_without_tactics
                    || matches!(it, Extension::Simplify | Extension::Eliminate))
        };
        let ways = Vec::from_iter(
            ways.into_iter()
                .filter(|it| is_open(&it.0))
                .flat_map(|(way, share)| vec![way; share]),
        );
        Ok(generator(move |context| match context.rng.pick(&ways)? {
            Extension::Simplify => source.terms_to_simplify(context),
            Extension::Eliminate => formula_to_eliminate(context),
            &way => source.goals(way, context),
        }))
    }
}

struct Source {
    seed: Arc<Seed>,
    terms: Arc<Terms>,
    vocabulary: Vocabulary,
    declarations: Vec<Command>,
}

impl Source {
    fn terms_to_simplify(&self, context: &mut Context) -> Option<Case> {
        let mut terms = Terms::fork(&self.terms);
        let (count, mut seen) = (
            TERMS_IN_A_CASE[usize::from(context.settings.takes_batches)],
            FxHashSet::default(),
        );
        let (mut maker, mut asked) = (
            Maker::new(&mut terms, &self.vocabulary, context),
            Vec::new(),
        );
        for _ in 0..count {
            let size = maker.rng.one_of([1, 2, 2, 3, 4, 6]);
            let Some(mut term) = maker.any_term(size) else {
                continue;
            };
            if maker.rng.chance(GROUND_CHANCE) {
                term = maker.with_edge_values(term);
            } else if maker.terms.declared_in(&[term]).is_empty() {
                continue;
            }
            if !matches!(maker.terms.sort(term), Sort::RegLan | Sort::Fun(_)) && seen.insert(term) {
                asked.push(Command::Ask(Question::Simplify(term, String::new())));
            }
        }
        (!asked.is_empty()).then_some(())?;
        Some(Case {
            script: script_of(terms, [self.declarations.clone(), asked].concat(), context),
            expect: Vec::new(),
        })
    }

    /// `way` says whether they are for `apply` or for a simplifier.
    fn goals(&self, way: Extension, context: &mut Context) -> Option<Case> {
        let name = context
            .pick_named(context.solvers.transformations(way), |name| name)?
            .clone();
        UNFIT_TACTICS
            .split(' ')
            .all(|unfit| unfit != name)
            .then_some(())?;
        let has = |signs: &str| signs.split(' ').any(|sign| name.contains(sign));
        let is_quantified = context
            .rng
            .chance(if has(QUANTIFIER_SIGNS) { 0.9 } else { 0.1 });
        let mut sorts = draw_sorts_with_array(context.rng);
        while (has(ARITHMETIC_SIGNS) || has(BIT_SIGNS))
            && sorts[0].is_numeric() != has(ARITHMETIC_SIGNS)
        {
            sorts = draw_sorts(context.rng);
        }
        let is_of_seed = context
            .rng
            .chance(if has(QUANTIFIER_SIGNS) || has(ARITHMETIC_SIGNS) {
                0.2
            } else {
                0.5
            });
        let count = if way == Extension::Apply {
            GOALS_IN_A_CASE[usize::from(context.settings.takes_batches)]
        } else {
            1
        };
        let (terms, mut commands, goals) = match is_of_seed {
            true => self.goals_of_seed(count, context)?,
            false => linear_goals(count, &sorts, is_quantified, context)?,
        };
        if way == Extension::Simplifier {
            commands.insert(0, Command::SetSimplifier(Tactic::as_written(name)));
            commands.extend(
                goals
                    .concat()
                    .into_iter()
                    .map(Command::Assert)
                    .chain([Command::Check]),
            );
            let script = script_of(terms, commands, context);
            let expect = vec![Sampler::new(&script, &script.query(0), context).expect(
                &script,
                &Expect::Nothing,
                8,
                context,
            )];
            return Some(Case { script, expect });
        }
        // Many tactics take only what has been simplified.
        let is_prepared = name != "simplify" && context.rng.chance(0.15);
        let tactic = Tactic::as_written(if is_prepared {
            format!("(then simplify {name})")
        } else {
            name
        });
        for goal in goals {
            commands.push(Command::Push(1));
            commands.extend(goal.into_iter().map(Command::Assert));
            commands.extend([
                Command::Ask(Question::Apply(tactic.clone())),
                Command::Pop(1),
            ]);
        }
        Some(Case {
            script: script_of(terms, commands, context),
            expect: Vec::new(),
        })
    }

    fn goals_of_seed(&self, count: usize, context: &mut Context) -> Option<Goals> {
        let mut terms = Terms::fork(&self.terms);
        let mut maker = Maker::new(&mut terms, &self.vocabulary, context);
        let mut formula = || {
            let own = maker
                .rng
                .pick(&self.seed.assertions)
                .filter(|&&it| maker.terms.node(it).size < 60);
            let size = maker.rng.between(2, 8);
            own.copied()
                .filter(|_| maker.rng.chance(0.3))
                .or_else(|| maker.term(&Sort::Bool, size))
        };
        let goals = (1..=count)
            .map(|place| (0..=place % 3).map(|_| formula()).collect())
            .collect::<Option<_>>()?;
        Some((terms, self.declarations.clone(), goals))
    }
}

/// An arena, declarations, and the formulas of each goal.
type Goals = (Terms, Vec<Command>, Vec<Vec<TermId>>);

fn linear_goals(
    count: usize,
    sorts: &[Sort],
    is_quantified: bool,
    context: &mut Context,
) -> Option<Goals> {
    let is_quantified = is_quantified && context.dialect.admits_theory(Theory::Quantifiers);
    let counts = context.rng.chance(PSEUDO_BOOLEAN_CHANCE);
    let mut terms = Terms::default();
    let mut linear = Linear {
        terms: &mut terms,
        rng: context.rng,
    };
    let size = linear.rng.between(1, 4);
    let (constants, mut goals) = (linear.constants("x", size, sorts), Vec::new());
    for _ in 0..count {
        let (mut leaves, mut goal) = (constants.terms.clone(), Vec::new());
        for place in 0..linear.rng.between(1, if is_quantified { 2 } else { 5 }) {
            let depth = linear.rng.one_of([0, 0, 1, 1, 2]);
            // A formula that comes again in another context is what caches get wrong.
            leaves.extend(
                linear
                    .formula(&constants.terms, 1)
                    .filter(|_| linear.rng.chance(0.3)),
            );
            let formula = match is_quantified && place == 0 {
                true => (0..4).find_map(|_| linear.quantified(&leaves, sorts, depth.max(1)))?,
                false if counts && depth > 0 => linear.pseudo_boolean(&leaves)?,
                false => linear.formula(&leaves, depth)?,
            };
            goal.push(linear.terms.signed(formula, linear.rng.chance(0.85)));
        }
        goals.push(goal);
    }
    Some((terms, constants.declarations, goals))
}

fn formula_to_eliminate(context: &mut Context) -> Option<Case> {
    // Elimination is promised for one theory at a time.
    let sorts = Some(draw_sorts(context.rng)).filter(|sorts| sorts[0] == sorts[1])?;
    let mut terms = Terms::default();
    let mut linear = Linear {
        terms: &mut terms,
        rng: context.rng,
    };
    let constants = linear.constants("x", 3, &sorts);
    let formula = linear.quantified(&constants.terms, &sorts, 1)?;
    let commands = [
        constants.declarations,
        vec![Command::Ask(Question::Eliminate(formula))],
    ]
    .concat();
    Some(Case {
        script: script_of(terms, commands, context),
        expect: Vec::new(),
    })
}
