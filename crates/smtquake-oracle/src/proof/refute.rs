//! Looks for an assignment that makes a step's premises true and its conclusion false.

use std::collections::{BTreeSet, BinaryHeap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use smtquake_lang::logic::Features;
use smtquake_lang::print::{print_model, print_term};
use smtquake_lang::read::ResponseReader;
use smtquake_lang::search::{OutOfSteps, Search, Searched};
use smtquake_lang::term::{Binder, Symbol};
use smtquake_lang::theory::Theory;
use smtquake_lang::{Command, Head, Model, Script, Sort, SymbolId, TermId, Terms};

use super::context::may_hold_under;
use super::form::follows_by_form;
use super::meaning::{Meanings, Role, bind_constants};
use super::{FalseStep, Promise, Proof, Step, StepCounts};
use crate::Subject;
use crate::objection::{Objection, Ruling, Upheld, asserting};
use crate::prover::{Problem, Prover};

pub(super) const UNKNOWN_SYMBOL: &str = "with a symbol whose meaning we do not know";
const NO_PROMISE: &str = "that claim no implication";
const FRESH_SYMBOL: &str = "that may define a fresh symbol";
const IN_CONTEXT: &str = "that may hold under the assertions";
const LEFT_OPEN: &str = "that hang on what the standard leaves open";
const NO_TIME: &str = "for which there was no time";

/// The evaluator's steps for a whole proof, which are some seconds, and for one search.
const BUDGET: u64 = 10_000_000;
const STEPS_FOR_A_SEARCH: u64 = 60_000;
/// What holding a step against the assertions counts for.
const CONTEXT_STEPS: u64 = 300_000;
/// What reading or copying a node counts for.
const STEPS_FOR_A_NODE: u64 = 4;
/// Random assignments for a step. A user's file gets twice as many.
const FEW_SAMPLES: usize = 16;
/// The assignments that the steps past the budget have in common.
const COMMON_SAMPLES: usize = 8;
/// The undecided steps about which a solver is asked at once, and the nodes that each may have.
const MOST_ASKED: usize = 64;
const LARGEST_ASKED: u32 = 300;
/// In nodes. A larger formula is not written into a sentence.
const LARGEST_QUOTED: u32 = 60;
const MOST_REMEMBERED: usize = 1 << 21;

/// The steps in which no fault was found, up to renaming. Most recur in every proof.
pub struct TriedSteps {
    hashes: Mutex<FxHashSet<u64>>,
    /// The evaluator's steps for one proof.
    budget: u64,
}

impl Default for TriedSteps {
    fn default() -> Self {
        TriedSteps::within(BUDGET)
    }
}

impl TriedSteps {
    pub fn within(budget: u64) -> Self {
        TriedSteps {
            hashes: Mutex::default(),
            budget,
        }
    }

    fn insert(&self, hash: u64) {
        let mut hashes = self.hashes.lock();
        if hashes.len() >= MOST_REMEMBERED {
            hashes.clear();
        }
        hashes.insert(hash);
    }
}

pub struct Examined {
    pub counts: StepCounts,
    /// The first that was found.
    pub false_step: Option<(FalseStep, Upheld)>,
    pub is_cut_short: bool,
}

enum Outcome {
    ByForm,
    Searched,
    Sampled,
    Unjudged(&'static str),
    False(Box<(FalseStep, Upheld)>),
}

/// A step with its meaning.
#[derive(Clone)]
struct Claim {
    premises: Vec<TermId>,
    conclusion: TermId,
    guard: Option<TermId>,
}

impl Claim {
    /// What a counterexample satisfies.
    fn denial(&self, terms: &mut Terms) -> Vec<TermId> {
        self.premises
            .iter()
            .copied()
            .chain([terms.not(self.conclusion)])
            .chain(self.guard)
            .collect()
    }
}

struct Examination<'e, 't> {
    subject: &'e Subject<'e>,
    problem: Problem<'e>,
    proof: &'e Proof<'t>,
    meanings: Meanings<'e, 't>,
    tried: &'e TriedSteps,
    spent: u64,
    counts: StepCounts,
    placeholders: FxHashMap<(Sort, usize), TermId>,
    /// The assertions by the symbols that they have.
    assertions: FxHashMap<BTreeSet<SymbolId>, Vec<TermId>>,
    undecided: Vec<(&'e Step, Claim)>,
}

pub fn examine(
    subject: &Subject,
    problem: Problem,
    proof: &Proof,
    reader: ResponseReader,
) -> Examined {
    let own = TriedSteps::default();
    let mut examination = Examination {
        subject,
        problem,
        proof,
        meanings: Meanings::new(proof, reader, problem.judged.solver.standard_strings),
        tried: subject.tried_steps.unwrap_or(&own),
        spent: 0,
        counts: StepCounts {
            proofs: 1,
            ..StepCounts::default()
        },
        placeholders: FxHashMap::default(),
        assertions: FxHashMap::default(),
        undecided: Vec::new(),
    };
    let mut outcomes = Vec::from_iter(proof.steps.iter().map(|step| examination.judge(step)));
    if subject.samples > 0 {
        examination.sample_rest(&mut outcomes);
    }
    let mut false_step = None;
    for (step, outcome) in proof.steps.iter().zip(outcomes) {
        examination.count(step, &outcome);
        if let Outcome::False(found) = outcome {
            false_step.get_or_insert(*found);
        }
    }
    let false_step = false_step.or_else(|| examination.ask_about_undecided());
    Examined {
        is_cut_short: examination.counts.unjudged.contains_key(NO_TIME),
        counts: examination.counts,
        false_step,
    }
}

impl<'e, 't> Examination<'e, 't> {
    fn count(&mut self, step: &Step, outcome: &Outcome) {
        let counts = &mut self.counts;
        *match outcome {
            Outcome::ByForm => &mut counts.by_form,
            Outcome::Searched | Outcome::False(_) => &mut counts.searched,
            Outcome::Sampled => &mut counts.sampled,
            Outcome::Unjudged(reason) => counts.unjudged.entry(reason).or_default(),
        } += 1;
        let rule = counts.rules.entry(step.rule.clone()).or_default();
        rule.steps += 1;
        rule.tried += u64::from(!matches!(outcome, Outcome::Unjudged(_)));
        if !matches!(outcome, Outcome::ByForm) && step.promise != Promise::Asserted {
            let mut hasher = DefaultHasher::new();
            step.rule.hash(&mut hasher);
            self.proof.dag.hash_operators(
                step.conclusion,
                1,
                &|it| self.meanings.is_own(it),
                &mut hasher,
            );
            counts.shapes.push(hasher.finish());
        }
    }

    fn judge(&mut self, step: &'e Step) -> Outcome {
        if step.promise == Promise::Nothing {
            return Outcome::Unjudged(NO_PROMISE);
        } else if follows_by_form(&self.proof.dag, &step.premises, step.conclusion) {
            return Outcome::ByForm;
        } else if self.spent + STEPS_FOR_A_NODE * self.meanings.count() as u64 > self.tried.budget {
            return Outcome::Unjudged(NO_TIME);
        }
        match self.claim(&step.premises, step) {
            Ok(claim) if step.promise == Promise::Asserted => self.judge_assumption(step, claim),
            Ok(claim) => self.judge_claim(step, claim),
            Err(name) => self.unknown_symbol(name),
        }
    }

    fn unknown_symbol(&mut self, name: &str) -> Outcome {
        let without_number = name.trim_end_matches(|it: char| it.is_ascii_digit());
        let name = if without_number.ends_with(['!', '_']) {
            without_number
        } else {
            name
        };
        let name = if name.starts_with('"') {
            "\"…\"".into()
        } else {
            crate::objection::quote(name)
        };
        *self.counts.unknown_symbols.entry(name).or_default() += 1;
        Outcome::Unjudged(UNKNOWN_SYMBOL)
    }

    fn claim(&mut self, premises: &[super::Node], step: &Step) -> Result<Claim, &'t str> {
        let premises = premises
            .iter()
            .map(|&it| self.meanings.of_formula(it))
            .collect::<Result<Vec<_>, _>>()?;
        let conclusion = self.meanings.of_formula(step.conclusion)?;
        let guard = self
            .meanings
            .together(premises.iter().chain([&conclusion]).map(|it| it.guard));
        Ok(Claim {
            premises: premises.iter().map(|it| it.term).collect(),
            conclusion: conclusion.term,
            guard,
        })
    }

    /// A step that is false stays so with any terms in the place of those that it only passes on. So that small
    /// and common form of it is tried first.
    fn judge_claim(&mut self, step: &'e Step, claim: Claim) -> Outcome {
        for witness in self.subject.witnesses {
            if let found @ Outcome::False(_) = self.prove_false(step, &claim, Some(witness)) {
                return found;
            }
        }
        let denial = claim.denial(self.meanings.terms());
        let general = self.generalized(&denial);
        let is_thorough = self.subject.samples > 0;
        let is_small = denial
            .iter()
            .all(|&it| self.meanings.terms().node(it).size <= LARGEST_ASKED);
        match self.search_once(&general) {
            None | Some(Searched::Impossible) => return Outcome::Searched,
            Some(Searched::Nothing) if !is_thorough || !is_small => return Outcome::Searched,
            Some(_) => {}
        }
        match self.search_once(&denial) {
            None | Some(Searched::Impossible) => Outcome::Searched,
            Some(Searched::Nothing) => {
                self.undecided.extend(is_small.then_some((step, claim)));
                Outcome::Searched
            }
            Some(Searched::Found(model)) => self.prove_false_at(step, &claim, model),
        }
    }

    fn prove_false_at(&mut self, step: &Step, claim: &Claim, model: Model) -> Outcome {
        let denial = claim.denial(self.meanings.terms());
        let model = Search::new(self.meanings.terms(), &denial, &mut { STEPS_FOR_A_SEARCH })
            .simplified(model);
        let used = self.meanings.terms().declared_in(&denial);
        let witness = self.with_script(&denial, |script, _| {
            print_model(&script.terms, &model, |it| used.contains(&it))
        });
        self.prove_false(step, claim, Some(&witness))
    }

    /// Evaluates all the steps for which there was no time at the same assignments.
    fn sample_rest(&mut self, outcomes: &mut [Outcome]) {
        let (mut rest, mut denials) = (Vec::new(), Vec::new());
        for (step, outcome) in self.proof.steps.iter().zip(outcomes) {
            if matches!(outcome, Outcome::Unjudged(NO_TIME)) && step.promise != Promise::Asserted {
                match self.claim(&step.premises, step) {
                    Ok(claim) => {
                        denials.push(claim.denial(self.meanings.terms()));
                        rest.push((step, claim, outcome));
                    }
                    Err(name) => *outcome = self.unknown_symbol(name),
                }
            }
        }
        let mut left = BUDGET;
        // A step that cannot be proved false is set aside, and the others are tried again.
        while !rest.is_empty() {
            let sampled = Search::new(self.meanings.terms(), &denials.concat(), &mut left)
                .sample_all(&denials, COMMON_SAMPLES);
            match sampled {
                Ok(Some((position, model))) => {
                    let ((step, claim, outcome), _) =
                        (rest.swap_remove(position), denials.swap_remove(position));
                    *outcome = self.prove_false_at(step, &claim, model);
                    left = left.saturating_sub(STEPS_FOR_A_NODE * self.meanings.count() as u64);
                }
                Ok(None) => rest
                    .drain(..)
                    .for_each(|(_, _, outcome)| *outcome = Outcome::Sampled),
                Err(OutOfSteps) => break,
            }
        }
    }

    /// `None` if formulas like these have been searched in vain.
    fn search_once(&mut self, formulas: &[TermId]) -> Option<Searched> {
        let shape = self.meanings.terms().shape(formulas);
        self.spent += STEPS_FOR_A_NODE * shape.nodes as u64;
        if self.tried.hashes.lock().contains(&shape.hash) {
            return None;
        }
        let searched = self.search(
            formulas,
            FEW_SAMPLES << usize::from(self.subject.samples > 0),
        );
        if !matches!(searched, Searched::Found(_)) {
            self.tried.insert(shape.hash);
        }
        Some(searched)
    }

    fn search(&mut self, formulas: &[TermId], samples: usize) -> Searched {
        let mut left = STEPS_FOR_A_SEARCH;
        let searched = Search::new(self.meanings.terms(), formulas, &mut left).afresh(samples);
        self.spent += STEPS_FOR_A_SEARCH - left;
        searched
    }

    /// With a constant in the place of each largest term that occurs twice. A term is made after its arguments, so
    /// all its occurrences are known when it is the newest that is left.
    fn generalized(&mut self, formulas: &[TermId]) -> Vec<TermId> {
        let terms = self.meanings.terms();
        let (mut left, mut kept, mut new) = (
            BinaryHeap::from_iter(formulas.iter().copied()),
            Vec::new(),
            FxHashMap::default(),
        );
        while let Some(term) = left.pop() {
            let mut is_repeated = false;
            while left.peek() == Some(&term) {
                is_repeated = left.pop().is_some();
            }
            let node = terms.node(term);
            let is_literal = node
                .args
                .iter()
                .all(|&it| terms.node(it).constant().is_some())
                && !matches!(node.head, Head::Call(_));
            if is_repeated
                && node.is_closed()
                && !node.args.is_empty()
                && !is_literal
                && !matches!(node.sort, Sort::RegLan | Sort::Fun(_))
            {
                let key = (node.sort.clone(), new.len());
                let placeholder = self
                    .placeholders
                    .entry(key)
                    .or_insert_with_key(|(sort, _)| {
                        let symbol = terms.add_symbol(Symbol::new("t", Vec::new(), sort.clone()));
                        terms.call(symbol, &[])
                    });
                new.insert(term, *placeholder);
            } else {
                left.extend(&node.args);
                kept.push(term);
            }
        }
        for term in kept.into_iter().rev() {
            let arguments = Vec::from_iter(terms.node(term).args.iter().map(|it| new[it]));
            new.insert(term, terms.with_args(term, &arguments));
        }
        formulas.iter().map(|it| new[it]).collect()
    }

    /// Lends the arena to a script that asserts the formulas.
    fn with_script<T>(
        &mut self,
        formulas: &[TermId],
        work: impl FnOnce(Script, Problem) -> T,
    ) -> T {
        let terms = Arc::new(std::mem::take(self.meanings.terms()));
        let new = terms
            .declared_in(formulas)
            .into_iter()
            .filter(|it| self.meanings.roles.contains_key(it));
        let script = asserting(
            self.problem.script,
            self.problem.query,
            &terms,
            &Vec::from_iter(new.map(Command::Declare)),
            formulas,
        );
        let result = work(script, self.problem);
        *self.meanings.terms() = Arc::unwrap_or_clone(terms);
        result
    }

    fn symbols(&mut self, formulas: &[TermId], roles: &[Role]) -> BTreeSet<SymbolId> {
        let mut symbols = self.meanings.terms().declared_in(formulas);
        symbols.retain(|it| {
            self.meanings
                .roles
                .get(it)
                .is_some_and(|role| roles.contains(role))
        });
        symbols
    }

    /// The claim as far as the rule promises it, or why it promises none.
    fn as_promised(&mut self, step: &Step, claim: &Claim) -> Result<Claim, &'static str> {
        let mut claim = match step.promise {
            Promise::Consequence => self
                .claim(&self.proof.assumed, step)
                .map_err(|_| IN_CONTEXT)?,
            _ => claim.clone(),
        };
        let (all, solver) = (
            claim.denial(self.meanings.terms()),
            &self.problem.judged.solver,
        );
        let terms = self.meanings.terms();
        let reachable = terms.reachable(&all);
        self.spent += STEPS_FOR_A_NODE * reachable.len() as u64;
        let compares_languages = reachable.iter().map(|&it| terms.node(it)).any(|it| {
            matches!(it.op_name(), "=" | "distinct") && *terms.sort(it.args[0]) == Sort::RegLan
        });
        if (compares_languages && !solver.standard_strings)
            || Features::of_terms(terms, &all).has(Theory::Transcendentals)
        {
            return Err(LEFT_OPEN);
        }
        let (equation, has_binder) = (
            terms.node(claim.conclusion).clone(),
            terms
                .postorder(&[claim.conclusion])
                .iter()
                .any(|&it| matches!(terms.node(it).head, Head::Bind(..))),
        );
        let defines = match (step.promise, equation.op_name(), &equation.args[..]) {
            (Promise::Implication, "=", &[left, right]) => {
                let old = self.symbols(&[&claim.premises[..], &[left]].concat(), &[Role::Fresh]);
                !self.symbols(&[right], &[Role::Fresh]).is_subset(&old)
            }
            (Promise::Implication, ..) => false,
            _ => !self.symbols(&all, &[Role::Fresh]).is_empty(),
        };
        if defines {
            return Err(FRESH_SYMBOL);
        }
        // A premise about a quantifier's body holds for all values of its variables.
        let pointwise = if has_binder {
            BTreeSet::new()
        } else {
            self.symbols(&[claim.conclusion], &[Role::Variable])
        };
        for premise in &mut claim.premises {
            let variables = &self.symbols(&[*premise], &[Role::Variable]) - &pointwise;
            let terms = self.meanings.terms();
            let constants = Vec::from_iter(variables.into_iter().map(|it| terms.call(it, &[])));
            if !constants.is_empty() {
                claim.guard.is_none().then_some(()).ok_or(UNKNOWN_SYMBOL)?;
                *premise = bind_constants(terms, Binder::Forall, &constants, *premise);
            }
        }
        Ok(claim)
    }

    fn quoted(&mut self, formula: TermId) -> Option<String> {
        let terms = self.meanings.terms();
        (terms.node(formula).size <= LARGEST_QUOTED)
            .then(|| Vec::from_iter(print_term(terms, formula).split_whitespace()).join(" "))
    }

    /// The finding rests on the prover alone, which evaluates a witness as text.
    fn prove_false(&mut self, step: &Step, claim: &Claim, witness: Option<&String>) -> Outcome {
        let promised = match self.as_promised(step, claim) {
            Ok(promised) => promised,
            Err(reason) => return Outcome::Unjudged(reason),
        };
        let conclusion = self
            .quoted(claim.conclusion)
            .unwrap_or("a long conclusion".into());
        let fault = match promised.premises.len() {
            0 => "is false",
            _ if step.promise == Promise::Consequence => {
                "is false though all assumed clauses are true"
            }
            _ => "is false though its premises are true",
        };
        let place = if step.promise == Promise::Consequence {
            "Its log of clauses"
        } else {
            "Its proof"
        };
        let evidence = format!(
            "{place} has a step by `{}` to {conclusion}, which {fault}",
            step.rule
        );
        // Where the promise has changed the claim, the witness is only a start.
        let is_stored = witness.is_some_and(|it| self.subject.witnesses.contains(it));
        let search_steps = if is_stored || promised.premises == claim.premises {
            0
        } else {
            STEPS_FOR_A_SEARCH
        };
        self.spent += search_steps;
        let subject = Subject {
            witnesses: witness.map_or(&[], std::slice::from_ref),
            search_steps: Some(search_steps),
            ..Subject::default()
        };
        let denial = promised.denial(self.meanings.terms());
        let ruling = self.with_script(&denial, |script, problem| {
            let objection = Objection {
                evidence,
                satisfiable: Some(script),
                ..Objection::default()
            };
            Prover::new(&subject).rule_on(vec![objection], problem.judged)
        });
        let assertions = &self.problem.query.assertions;
        match ruling {
            Ruling::Upheld(_)
                if step.may_use_assertions
                    && may_hold_under(
                        self.meanings.terms(),
                        assertions,
                        claim.conclusion,
                        &denial,
                    ) =>
            {
                self.spent += CONTEXT_STEPS;
                Outcome::Unjudged(IN_CONTEXT)
            }
            Ruling::Upheld(upheld) => Outcome::False((self.false_step(step, claim), upheld).into()),
            Ruling::Dismissed => Outcome::Searched,
            Ruling::Open(_) if step.promise == Promise::Consequence => {
                Outcome::Unjudged(IN_CONTEXT)
            }
            Ruling::Open(_) if search_steps > 0 => Outcome::Searched,
            Ruling::Open(_) => Outcome::Unjudged(LEFT_OPEN),
        }
    }

    /// A rewrite goes by what it rewrites.
    fn false_step(&mut self, step: &Step, claim: &Claim) -> FalseStep {
        let mut general = self.generalized(&[&claim.premises[..], &[claim.conclusion]].concat());
        let terms = self.meanings.terms();
        if let [only] = general[..]
            && terms.node(only).op_name() == "="
        {
            general = vec![terms.node(only).args[0]];
        }
        let operators = BTreeSet::from_iter(
            Features::of_terms(terms, &general)
                .ops
                .iter()
                .map(|it| it.name()),
        );
        FalseStep {
            rule: step.rule.clone(),
            operators: operators.into_iter().map(String::from).collect(),
            is_logged: step.promise == Promise::Consequence,
        }
    }

    /// The script has not made it if each assertion can be true where it is false. Solvers write an assertion in
    /// their own way, so those with the same symbols come first: one of them is mostly the same.
    fn judge_assumption(&mut self, step: &Step, claim: Claim) -> Outcome {
        let (asserted, terms) = (&self.problem.query.assertions, self.meanings.terms());
        if self.assertions.is_empty() {
            for &assertion in asserted {
                self.assertions
                    .entry(terms.declared_in(&[assertion]))
                    .or_default()
                    .push(terms.bare(assertion));
            }
        }
        let alike = self
            .assertions
            .get(&terms.declared_in(&[claim.conclusion]))
            .cloned()
            .unwrap_or_default();
        if alike.contains(&claim.conclusion) {
            return Outcome::ByForm;
        }
        let (truth, denial) = (terms.boolean(true), claim.denial(terms));
        if !self
            .symbols(
                &denial,
                &[Role::Fresh, Role::Skolem, Role::Variable, Role::Guarded],
            )
            .is_empty()
        {
            return Outcome::Unjudged(FRESH_SYMBOL);
        }
        let mut upheld = None;
        for assertion in alike
            .into_iter()
            .chain([truth])
            .chain(asserted.iter().copied())
        {
            let formulas = [&[assertion], &denial[..]].concat();
            let Searched::Found(model) = self.search(&formulas, 2 * FEW_SAMPLES) else {
                return Outcome::Searched;
            };
            let assumed = self
                .quoted(claim.conclusion)
                .unwrap_or("a long formula".into());
            upheld = self.with_script(&formulas, |script, problem| {
                let witness = [print_model(&script.terms, &model, |_| true)];
                let subject = Subject { witnesses: &witness, search_steps: Some(0), ..Subject::default() };
                let ruling = Prover::new(&subject).rule_on(vec![Objection { satisfiable: Some(script), ..Objection::default() }], problem.judged);
                let evidence = format!("Its proof assumes {assumed}, which the script does not assert: each assertion can be true where that is false.");
                matches!(ruling, Ruling::Upheld(_)).then(|| Upheld::by_evidence(evidence))
            });
            if upheld.is_none() {
                return Outcome::Unjudged(LEFT_OPEN);
            } else if self.spent > self.tried.budget {
                return Outcome::Unjudged(NO_TIME);
            }
        }
        let shape = FalseStep {
            rule: step.rule.clone(),
            operators: Vec::new(),
            is_logged: false,
        };
        upheld.map_or(Outcome::Searched, |upheld| {
            Outcome::False((shape, upheld).into())
        })
    }

    /// Asks a solver for an assignment at which one of the steps that our search left undecided is false.
    fn ask_about_undecided(&mut self) -> Option<(FalseStep, Upheld)> {
        let helper = self.subject.helper?;
        let mut undecided = std::mem::take(&mut self.undecided);
        undecided.retain(|(step, claim)| {
            let denial = claim.denial(self.meanings.terms());
            step.promise != Promise::Consequence
                && !Features::of_terms(self.meanings.terms(), &denial).has(Theory::Quantifiers)
                && self.as_promised(step, claim).is_ok()
        });
        // More would seldom be answered in time.
        for some in undecided.chunks(MOST_ASKED).take(2) {
            let terms = self.meanings.terms();
            let denials = Vec::from_iter(some.iter().map(|(_, claim)| {
                let denial = claim.denial(terms);
                terms.and(&denial)
            }));
            let (any, mut model) = (terms.or(&denials), None);
            self.with_script(&[any], |script, problem| {
                helper.suggest(problem.judged, &script, &mut |text| {
                    model.replace(text.to_owned()).is_none()
                });
            });
            for (step, claim) in some.iter().filter(|_| model.is_some()) {
                if let Outcome::False(found) = self.prove_false(step, claim, model.as_ref()) {
                    return Some(*found);
                }
            }
        }
        None
    }
}
