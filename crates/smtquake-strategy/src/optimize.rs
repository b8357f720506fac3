//! Objectives and soft constraints over a satisfiable case, whose witness bounds the optimum.

use std::sync::Arc;

use smtquake_lang::question::{Extension, Objective, Priority};
use smtquake_lang::theory::Theory;
use smtquake_lang::value::BitVec;
use smtquake_lang::{Command, Head, IBig, Model, RBig, Request, Sort, TermId, Terms, Value};

use crate::independent::{generator, script_of};
use crate::linear::{Linear, draw_sorts, is_linear_sort};
use crate::storm::{Bounds, Storm};
use crate::witness::evaluator;
use crate::{Case, Context, Expect, Generator, Seed, Settings, Strategy};

/// The other cases are new linear problems.
const SEED_CHANCE: f64 = 0.4;
/// The share of the new constraints that bound a number of true atoms.
const PSEUDO_BOOLEAN_CHANCE: f64 = 0.12;
/// An optimizer makes many checks, so its constraints are few.
const BOUNDS: Bounds = Bounds {
    depth: 10,
    assertions: 6,
};

pub struct Optimize;

impl Strategy for Optimize {
    fn name(&self) -> &'static str {
        "optimize"
    }

    fn about(&self) -> &'static str {
        "objectives and soft constraints over a satisfiable case"
    }

    fn default_share(&self) -> u32 {
        6
    }

    fn extensions(&self) -> &'static [Extension] {
        &[Extension::Objectives]
    }

    fn start(&self, seed: &Arc<Seed>, context: &mut Context) -> Result<Box<dyn Generator>, String> {
        let settings = Settings {
            storm: BOUNDS,
            ..context.settings.clone()
        };
        let is_promised = !seed.features.has(Theory::Quantifiers) && !seed.features.is_disputed();
        let mut storm = is_promised
            .then(|| Storm.start(seed, &mut context.with(&settings)).ok())
            .flatten();
        let (seed, has_exact_optima) = (seed.clone(), seed.features.has_exact_optima());
        Ok(generator(move |context| {
            let of_seed = storm.as_mut().filter(|_| context.rng.chance(SEED_CHANCE));
            let problem = match of_seed.and_then(|storm| storm.next(&mut context.with(&settings))) {
                Some(case) => Problem::of_case(case, &seed, has_exact_optima)?,
                None => Problem::new(context)?,
            };
            problem.optimized(context)
        }))
    }
}

/// Hard constraints with a witness, and the terms that objectives may be made of.
struct Problem {
    terms: Terms,
    commands: Vec<Command>,
    witness: Arc<Model>,
    leaves: Vec<TermId>,
}

impl Problem {
    fn new(context: &mut Context) -> Option<Problem> {
        let (mut terms, sorts, count) = (
            Terms::default(),
            draw_sorts(context.rng),
            context.rng.between(2, 5),
        );
        let constants = Linear {
            terms: &mut terms,
            rng: context.rng,
        }
        .constants("x", count, &sorts);
        let mut problem = Problem {
            terms,
            commands: constants.declarations,
            witness: constants.model.into(),
            leaves: constants.terms,
        };
        for _ in 0..context.rng.between(1, 5) {
            let constraint = problem.true_formula(context)?;
            problem.commands.push(Command::Assert(constraint));
        }
        Some(problem)
    }

    fn of_case(
        Case { script, expect }: Case,
        seed: &Seed,
        has_exact_optima: bool,
    ) -> Option<Problem> {
        let [Expect::Sat(witness)] = &expect[..] else {
            return None;
        };
        let mut leaves = script.terms.postorder(&seed.assertions);
        leaves.retain(|&term| {
            let node = script.terms.node(term);
            let is_plain = node.is_closed()
                && node.size < 12
                && !matches!(node.head, Head::Const(_) | Head::Note(_) | Head::Bind(..));
            is_plain && is_linear_sort(&node.sort) && (has_exact_optima || !node.sort.is_numeric())
        });
        let is_kept = |it: &&Command| it.is_declaration() || matches!(it, Command::Assert(_));
        let commands = script.commands.iter().filter(is_kept).cloned().collect();
        Some(Problem {
            terms: Terms::fork(&script.terms),
            commands,
            witness: witness.clone(),
            leaves,
        })
    }

    /// The formula or its negation, whichever the witness satisfies.
    fn made_true(&mut self, formula: TermId) -> Option<TermId> {
        let truth = evaluator(&self.terms, &self.witness).truth(formula).ok()?;
        Some(self.terms.signed(formula, truth))
    }

    fn true_formula(&mut self, context: &mut Context) -> Option<TermId> {
        let depth = context.rng.one_of([0, 0, 1, 2]);
        let mut linear = Linear {
            terms: &mut self.terms,
            rng: context.rng,
        };
        let formula = if linear.rng.chance(PSEUDO_BOOLEAN_CHANCE) {
            linear.pseudo_boolean(&self.leaves)
        } else {
            linear.formula(&self.leaves, depth)
        }?;
        self.made_true(formula)
    }

    /// Bounds the term on one side, a little way from its value under the witness.
    fn bound(&mut self, term: TermId, is_above: bool, context: &mut Context) -> Option<()> {
        let gap = IBig::from(context.rng.between(0, 6)) * if is_above { 1 } else { -1 };
        let limit = match evaluator(&self.terms, &self.witness).value(term).ok()? {
            Value::Int(number) => Value::Int(number + gap),
            Value::BitVec(bits) => BitVec::wrap(bits.width, bits.unsigned() + gap).into(),
            real => Value::rational(real.as_rational()? + RBig::from(gap)),
        };
        let limit = self.terms.literal(&limit, &self.terms.sort(term).clone())?;
        let names = context
            .rng
            .one_of([["<=", "bvule"], ["<=", "bvsle"], ["<", "bvult"]]);
        let sides = if is_above {
            [term, limit]
        } else {
            [limit, term]
        };
        let bound = Linear {
            terms: &mut self.terms,
            rng: context.rng,
        }
        .op(names, &sides)?;
        let bound = self.made_true(bound)?;
        self.commands.push(Command::Assert(bound));
        Some(())
    }

    fn add_objective(
        &mut self,
        priority: Priority,
        group: usize,
        context: &mut Context,
    ) -> Option<()> {
        let sort = self.terms.sort(*context.rng.pick(&self.leaves)?).clone();
        // A front of reals has no end, and neither has the climb to it.
        if sort == Sort::Bool
            || (&sort, priority) == (&Sort::Real, Priority::Pareto)
            || context.rng.chance(0.2)
        {
            return self.add_soft_constraints(group, context);
        }
        let depth = context.rng.one_of([0, 1, 1, 2]);
        let term = Linear {
            terms: &mut self.terms,
            rng: context.rng,
        }
        .term(&sort, &self.leaves, depth)?;
        let is_maximized = context.rng.chance(0.5);
        if priority == Priority::Pareto || context.rng.chance(0.4) {
            self.bound(term, is_maximized, context)?;
        } else {
            // The optimum is then a corner of several bounds, or there is none.
            let mut parts = self.terms.postorder(&[term]);
            parts.retain(|&part| self.leaves.contains(&part) && self.terms.sort(part).is_numeric());
            for (part, is_above) in parts
                .into_iter()
                .flat_map(|part| [(part, true), (part, false)])
            {
                context
                    .rng
                    .chance(0.85)
                    .then(|| self.bound(part, is_above, context));
            }
        }
        self.commands.push(Command::Objective(if is_maximized {
            Objective::Maximize(term)
        } else {
            Objective::Minimize(term)
        }));
        Some(())
    }

    fn add_soft_constraints(&mut self, group: usize, context: &mut Context) -> Option<()> {
        let group = (group > 0 || context.rng.chance(0.5)).then(|| format!("g{group}").into());
        for _ in 0..context.rng.between(1, 6) {
            let depth = context.rng.below(2) as u32;
            let formula = Linear {
                terms: &mut self.terms,
                rng: context.rng,
            }
            .formula(&self.leaves, depth)?;
            let weight = RBig::from(context.rng.one_of([2, 2, 2, 4, 4, 6, 10, 16, 64, 1, 5, -2]))
                / RBig::from(2);
            self.commands.push(Command::Objective(Objective::Soft {
                formula,
                weight,
                group: group.clone(),
            }));
        }
        Some(())
    }

    fn add_check(&mut self, may_assume: bool, context: &mut Context) -> Option<()> {
        let is_flag = |it: &TermId| {
            *self.terms.sort(*it) == Sort::Bool && self.terms.node(*it).args.is_empty()
        };
        let flags = Vec::from_iter(self.leaves.iter().copied().filter(is_flag));
        let check = match context
            .rng
            .pick(&flags)
            .filter(|_| may_assume && context.rng.chance(0.25))
        {
            Some(&flag) => Command::CheckAssuming(vec![self.made_true(flag)?]),
            None => Command::Check,
        };
        self.commands
            .extend([check, Command::Get(Request::Objectives)]);
        Some(())
    }

    fn optimized(mut self, context: &mut Context) -> Option<Case> {
        let count = context.rng.one_of([1, 1, 2, 2, 3]);
        let (priority, name) = Priority::ALL[if count == 1 {
            0
        } else {
            context.rng.one_of([0, 0, 1, 2])
        }];
        let is_lexicographic = priority == Priority::Lexicographic;
        self.commands.splice(
            0..0,
            (!is_lexicographic).then(|| Command::SetOption(Priority::OPTION.into(), name.into())),
        );
        for group in 0..count {
            self.add_objective(priority, group, context)?;
        }
        self.add_check(is_lexicographic, context)?;
        if is_lexicographic && context.rng.chance(0.2) {
            let narrower = self.true_formula(context)?;
            self.commands
                .extend([Command::Push(1), Command::Assert(narrower)]);
            self.add_check(true, context)?;
            self.commands.push(Command::Pop(1));
            self.add_check(true, context)?;
        }
        let mut expect = vec![
            Expect::Sat(self.witness.clone());
            self.commands.iter().filter(|it| it.is_check()).count()
        ];
        for _ in 0..context.rng.below(3) * usize::from(priority == Priority::Pareto) {
            self.add_check(false, context)?;
            expect.push(Expect::Nothing);
        }
        Some(Case {
            script: script_of(self.terms, self.commands, context),
            expect,
        })
    }
}
