//! Proves assertions contradictory: by arithmetic, by a few cases, and by instances of their universals.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::eval::{Evaluator, pinned_model};
use crate::model::Instance;
use crate::term::{Binder, Head, SymbolId, TermId, Terms};

/// Connectives and quantifiers that lie deeper stay as they are.
const MAX_DEPTH: u32 = 64;
/// Each round of guesses may use the terms of the instances before it.
const ROUNDS: usize = 3;
const MAX_GUESSES_FOR_ONE: usize = 16;
const MAX_GUESSES: usize = 128;
const LARGEST_GUESS: u32 = 24;

/// Looks for a contradiction within some steps.
pub struct Refuter<'r> {
    /// A fork of the assertions' arena, with Skolem constants and instances.
    terms: Terms,
    assertions: &'r [TermId],
    tolerance: Option<f64>,
    pub steps: u64,
    /// The body of each existential, with constants for its variables.
    skolemized: FxHashMap<TermId, TermId>,
    /// The universals that the last weakening met.
    universals: Vec<TermId>,
}

impl<'r> Refuter<'r> {
    /// `tolerance` is that of transcendental functions.
    pub fn new(
        terms: &Arc<Terms>,
        assertions: &'r [TermId],
        tolerance: Option<f64>,
        steps: u64,
    ) -> Self {
        let (skolemized, universals) = Default::default();
        Refuter {
            terms: Terms::fork(terms),
            assertions,
            tolerance,
            steps,
            skolemized,
            universals,
        }
    }

    pub fn into_terms(self) -> Terms {
        self.terms
    }

    /// The instances that a contradiction needs, of those given or of our own. They may be none.
    pub fn refute(&mut self, given: &[Instance]) -> Option<Vec<Instance>> {
        if !given.is_empty() && self.is_refuted_by(Some(given)) {
            return Some(given.to_vec());
        } else if self.is_refuted_by(None) {
            return Some(Vec::new());
        }
        let mut instances = Vec::new();
        for _ in 0..ROUNDS {
            let (weakened, count) = (self.weakened(Some(&instances)), instances.len());
            self.add_guesses(&[self.assertions, &weakened].concat(), &mut instances);
            if instances.len() == count {
                break;
            } else if self.is_refuted_by(Some(&instances)) {
                return Some(instances);
            }
        }
        None
    }

    /// Leaves out the instances that the contradiction is seen to do without.
    pub fn minimize(&mut self, mut instances: Vec<Instance>) -> Vec<Instance> {
        for position in (0..instances.len()).rev() {
            let fewer = [&instances[..position], &instances[position + 1..]].concat();
            if self.is_refuted_by(Some(&fewer)) {
                instances = fewer;
            }
        }
        instances
    }

    /// With these instances in the place of the universals, or else with the universals as they are.
    pub fn is_refuted_by(&mut self, instances: Option<&[Instance]>) -> bool {
        let weakened = self.weakened(instances);
        let model = pinned_model(&self.terms, &weakened, &mut self.steps, self.tolerance);
        let share = if self.universals.is_empty() || instances.is_some() {
            self.steps
        } else {
            self.steps / 2
        };
        let mut evaluator = Evaluator::new(&self.terms, &model)
            .with_budget(share)
            .with_tolerance(self.tolerance);
        let is_refuted = evaluator.is_impossible(&Vec::from_iter(
            weakened.iter().map(|&formula| (formula, true)),
        ));
        self.steps -= share - *evaluator.budget();
        is_refuted
    }

    /// Formulas that have a model if the assertions do.
    fn weakened(&mut self, instances: Option<&[Instance]>) -> Vec<TermId> {
        self.universals.clear();
        let mut done = FxHashMap::default();
        Vec::from_iter(
            self.assertions
                .iter()
                .map(|&it| self.weaken(it, true, instances, 0, &mut done)),
        )
    }

    fn weaken(
        &mut self,
        formula: TermId,
        is_positive: bool,
        instances: Option<&[Instance]>,
        depth: u32,
        done: &mut FxHashMap<(TermId, bool), TermId>,
    ) -> TermId {
        let formula = self.terms.bare(formula);
        if let Some(&known) = done.get(&(formula, is_positive)) {
            return known;
        } else if depth > MAX_DEPTH || self.steps == 0 {
            return formula;
        }
        self.steps -= 1;
        let node = self.terms.node(formula).clone();
        let mut inner = |this: &mut Self, part, keeps_sign: bool| {
            this.weaken(part, is_positive == keeps_sign, instances, depth + 1, done)
        };
        let weakened =
            match (&node.head, node.op_name()) {
                (Head::Bind(binder @ (Binder::Forall | Binder::Exists), _), _)
                    if (*binder == Binder::Exists) == is_positive =>
                {
                    let body = self.skolemize(formula);
                    inner(self, body, true)
                }
                (Head::Bind(Binder::Forall | Binder::Exists, _), _) => {
                    self.universals.push(formula);
                    let Some(instances) = instances else {
                        return formula;
                    };
                    let bodies = Vec::from_iter(
                        instances
                            .iter()
                            .filter_map(|it| self.instantiate(formula, it)),
                    );
                    let bodies =
                        Vec::from_iter(bodies.into_iter().map(|body| inner(self, body, true)));
                    if is_positive {
                        self.terms.and(&bodies)
                    } else {
                        self.terms.or(&bodies)
                    }
                }
                (&Head::Call(symbol), _)
                    if node.args.is_empty() && !self.terms.symbol(symbol).recursive =>
                {
                    let body = self
                        .terms
                        .symbol(symbol)
                        .definition
                        .as_ref()
                        .map(|it| it.body);
                    body.map_or(formula, |body| inner(self, body, true))
                }
                (_, name @ ("not" | "and" | "or" | "=>" | "ite")) => {
                    let args =
                        Vec::from_iter(node.args.iter().enumerate().map(
                            |(place, &arg)| match name {
                                "ite" if place == 0 => arg,
                                _ => inner(
                                    self,
                                    arg,
                                    name != "not" && (name != "=>" || place + 1 == node.args.len()),
                                ),
                            },
                        ));
                    self.terms.with_args(formula, &args)
                }
                _ => formula,
            };
        done.insert((formula, is_positive), weakened);
        weakened
    }

    fn parts(&self, quantifier: TermId) -> (Vec<SymbolId>, TermId) {
        let args = &self.terms.node(quantifier).args;
        (
            self.terms.variables(&args[..args.len() - 1]),
            args[args.len() - 1],
        )
    }

    fn substitute(&mut self, body: TermId, pairs: Vec<(SymbolId, TermId)>) -> TermId {
        self.steps = self.steps.saturating_sub(
            2 * u64::from(self.terms.node(body).size).min(self.terms.count() as u64),
        );
        let pairs = Vec::from_iter(
            pairs
                .into_iter()
                .map(|(variable, term)| (self.terms.variable(variable), term)),
        );
        self.terms.substitute(body, &pairs)
    }

    fn skolemize(&mut self, quantifier: TermId) -> TermId {
        if !self.skolemized.contains_key(&quantifier) {
            let (variables, body) = self.parts(quantifier);
            let constant = |variable| {
                (
                    variable,
                    self.terms
                        .fresh_constant("skolem", self.terms.symbol(variable).result.clone())
                        .1,
                )
            };
            let pairs = variables.into_iter().map(constant).collect();
            let body = self.substitute(body, pairs);
            self.skolemized.insert(quantifier, body);
        }
        self.skolemized[&quantifier]
    }

    fn instantiate(&mut self, quantifier: TermId, instance: &Instance) -> Option<TermId> {
        let (variables, body) = self.parts(quantifier);
        let pairs = instance
            .terms_for(&self.terms, &variables, body)
            .filter(|_| self.steps > 0)?;
        Some(self.substitute(body, pairs))
    }

    /// For each variable: the closed terms that stand where it does, or else any of its sort.
    fn add_guesses(&mut self, formulas: &[TermId], instances: &mut Vec<Instance>) {
        let terms = &self.terms;
        let all = terms.reachable(formulas);
        let is_guess = |term: &TermId| {
            terms.node(*term).is_closed() && terms.node(*term).size <= LARGEST_GUESS
        };
        for &universal in &self.universals {
            let (variables, body) = self.parts(universal);
            let below = terms.postorder(&[body]);
            let Some(left) = self
                .steps
                .checked_sub((variables.len() * (all.len() + below.len())) as u64)
            else {
                return;
            };
            self.steps = left;
            let mut tuples = vec![Vec::new()];
            for variable in variables
                .into_iter()
                .filter(|it| terms.node(body).free().contains(it))
            {
                let places = |&term: &TermId| {
                    terms
                        .node(term)
                        .args
                        .iter()
                        .enumerate()
                        .map(move |(place, &arg)| ((&terms.node(term).head, place), arg))
                };
                let own = below
                    .iter()
                    .flat_map(places)
                    .filter(|it| terms.node(it.1).head == Head::Var(variable));
                let own: FxHashSet<_> = own.map(|it| it.0).collect();
                let symbol = terms.symbol(variable);
                let alike = all
                    .iter()
                    .flat_map(places)
                    .filter(|it| own.contains(&it.0))
                    .map(|it| it.1);
                let mut seen = FxHashSet::default();
                let candidates = alike.chain(all.iter().copied()).filter(|&it| {
                    *terms.sort(it) == symbol.result && is_guess(&it) && seen.insert(it)
                });
                let candidates = Vec::from_iter(candidates.take(MAX_GUESSES_FOR_ONE / 2));
                let mut longer = Vec::new();
                for (rank, tuple) in tuples.iter().enumerate() {
                    let named = candidates
                        .iter()
                        .enumerate()
                        .map(|(place, &term)| (place, (symbol.name.clone(), term)));
                    longer.extend(
                        named.map(|(place, pair)| (rank + place, [&tuple[..], &[pair]].concat())),
                    );
                }
                longer.sort_by_key(|it| it.0);
                tuples = longer
                    .into_iter()
                    .take(MAX_GUESSES_FOR_ONE)
                    .map(|it| it.1)
                    .collect();
            }
            for guess in tuples.into_iter().map(Instance) {
                if instances.len() < MAX_GUESSES && !instances.contains(&guess) {
                    instances.push(guess);
                }
            }
        }
    }
}
