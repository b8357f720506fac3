//! A chain of mutants, each made of the one before, as the classic mutators make them.

use std::sync::Arc;

use smtquake_lang::logic::Features;
use smtquake_lang::theory::{self, OpRef, Theory};
use smtquake_lang::{Sort, TermId, Terms};

use super::occurrence::Occurrence;
use crate::grammar::Reach;
use crate::witness::{Sampler, fit_logic};
use crate::{Case, Context, Expect, Generator, Seed};

const CHAIN_LENGTH: usize = 300;
/// Every mutant forks the arena of the one before, so a chain starts again from the seed now and then.
const RESTART: usize = 30;
const MAX_TRIES: usize = 200;
const SAMPLES: usize = 2;

/// What a mutation may use.
pub struct Candidates {
    /// The generated operators of the seed's theories that the solver has; those in focus many times over.
    pub operators: Vec<OpRef>,
    /// The seed's subterms.
    pub subterms: Vec<TermId>,
}

/// Gives a term to stand at the occurrence.
pub type Mutation = fn(&mut Terms, &Occurrence, &Candidates, &mut Context) -> Option<TermId>;

#[derive(Clone)]
struct Mutant {
    terms: Arc<Terms>,
    assertions: Vec<TermId>,
    /// The terms that mutations brought in.
    new: Vec<TermId>,
    expect: Expect,
}

pub struct Chain {
    seed: Arc<Seed>,
    mutation: Mutation,
    candidates: Candidates,
    sampler: Sampler,
    /// The seed, the last mutant that went well, and the last mutant.
    first: Mutant,
    base: Mutant,
    last: Mutant,
    made: usize,
}

impl Chain {
    pub fn start(
        seed: &Arc<Seed>,
        mutation: Mutation,
        context: &mut Context,
    ) -> Result<Box<dyn Generator>, String> {
        let (focus, features) = (&context.settings.focus, &seed.features);
        let reach = Reach::of(context);
        let has = |theory| {
            features.has(theory) || (theory == Theory::Ints && features.has(Theory::Reals))
        };
        let is_usable = |op: &OpRef| {
            let is_wanted =
                op.standard || features.ops.contains(op) || focus.operators.contains(op);
            op.generated
                && (has(op.theory) || op.theory == Theory::Core)
                && (is_wanted || op.theory != Theory::Core)
                && reach.allows_op(op, features)
                && context.dialect.op(op).is_some()
        };
        let mut operators: Vec<OpRef> = theory::all().iter().filter(is_usable).collect();
        let aimed: Vec<OpRef> = operators
            .iter()
            .copied()
            .filter(|op| focus.operators.contains(op))
            .collect();
        if !focus.has_theory_of(features) || (aimed.is_empty() && !focus.operators.is_empty()) {
            return Err(
                "it does not use the chosen theories, or those of the chosen operators".into(),
            );
        }
        operators.extend(aimed.into_iter().cycle().take(operators.len()));

        let script = seed.script();
        let first = Mutant {
            terms: seed.terms.clone(),
            assertions: seed.assertions.clone(),
            new: vec![],
            expect: Expect::Nothing,
        };
        Ok(Box::new(Chain {
            candidates: Candidates {
                operators,
                subterms: seed.terms.postorder(&seed.assertions),
            },
            sampler: Sampler::new(&script, &script.query(0), context),
            seed: seed.clone(),
            mutation,
            base: first.clone(),
            last: first.clone(),
            first,
            made: 0,
        }))
    }

    fn mutate(
        &self,
        terms: &mut Terms,
        assertions: &mut [TermId],
        context: &mut Context,
    ) -> Option<TermId> {
        (0..MAX_TRIES).find_map(|_| {
            let occurrence = Occurrence::draw(terms, assertions, context.rng)?;
            let new = (self.mutation)(terms, &occurrence, &self.candidates, context)?;
            let is_change =
                new != occurrence.term && terms.sort(new) == terms.sort(occurrence.term);
            if !is_change || !self.is_readable(terms, new, context) {
                return None;
            }
            let mut changed = assertions.to_vec();
            occurrence.replace(terms, &mut changed, new);
            // A term can take the one around it out of a logic, as a factor that is no longer a constant does.
            let is_admitted = !context.dialect.is_bounded()
                || context.dialect.admits(&Features::of_terms(terms, &changed));
            is_admitted.then(|| {
                assertions.copy_from_slice(&changed);
                new
            })
        })
    }

    /// Solvers compare no regular expressions or functions, and a term must bring in no sort of another theory.
    fn is_readable(&self, terms: &Terms, term: TermId, context: &Context) -> bool {
        let node = terms.node(term);
        let is_special = |&arg: &TermId| matches!(terms.sort(arg), Sort::RegLan | Sort::Fun(_));
        let is_generic = node.op().is_some_and(|op| op.theory == Theory::Core);
        let features = Features::of_node(terms, node);
        !(is_generic && node.args.iter().any(is_special))
            && context.dialect.lacks(&features).is_none()
    }
}

impl Generator for Chain {
    fn next(&mut self, context: &mut Context) -> Option<Case> {
        self.made = Some(self.made + 1).filter(|&made| made <= CHAIN_LENGTH)?;
        if self.made.is_multiple_of(RESTART) {
            self.base = self.first.clone();
        }
        let Mutant {
            terms,
            mut assertions,
            mut new,
            expect,
        } = self.base.clone();
        let mut terms = Terms::fork(&terms);
        for _ in 0..context.rng.between(1, 2) {
            new.push(self.mutate(&mut terms, &mut assertions, context)?);
        }
        let mut script = self.seed.script_with(Arc::new(terms), &[], &assertions);
        fit_logic(&mut script, &new, context);
        let expect = self.sampler.expect(&script, &expect, SAMPLES, context);
        self.last = Mutant {
            terms: script.terms.clone(),
            assertions,
            new,
            expect: expect.clone(),
        };
        Some(Case {
            script,
            expect: vec![expect],
        })
    }

    fn observe(&mut self, went_well: bool) {
        if went_well {
            self.base = self.last.clone();
        }
    }
}
