//! From an assignment at which a step seems false to a finding, if the step's rule promises that much.

use std::collections::BTreeSet;

use smtquake_lang::logic::Features;
use smtquake_lang::print::{print_model, print_term};
use smtquake_lang::search::Search;
use smtquake_lang::term::Binder;
use smtquake_lang::theory::Theory;
use smtquake_lang::{Head, Model, Sort, TermId};

use super::{
    Claim, Examination, FRESH_SYMBOL, IN_CONTEXT, LEFT_OPEN, Outcome, STEPS_FOR_A_NODE,
    STEPS_FOR_A_SEARCH, UNKNOWN_SYMBOL,
};
use crate::Subject;
use crate::objection::{Objection, Ruling};
use crate::proof::context::may_hold_under;
use crate::proof::meaning::{Role, bind_constants};
use crate::proof::{FalseStep, Promise, Step};
use crate::prover::Prover;

/// What holding a step against the assertions counts for.
const CONTEXT_STEPS: u64 = 300_000;
/// In nodes. A larger formula is not written into a sentence.
const LARGEST_QUOTED: u32 = 60;

impl Examination<'_, '_> {
    pub(super) fn prove_false_at(&mut self, step: &Step, claim: &Claim, model: Model) -> Outcome {
        let denial = claim.denial(self.meanings.terms());
        let model = Search::new(self.meanings.terms(), &denial, &mut { STEPS_FOR_A_SEARCH })
            .simplified(model);
        let used = self.meanings.terms().declared_in(&denial);
        let witness = self.with_script(&denial, |script, _| {
            print_model(&script.terms, &model, |it| used.contains(&it))
        });
        self.prove_false(step, claim, Some(&witness))
    }

    /// The finding rests on the prover alone, which evaluates a witness as text.
    pub(super) fn prove_false(
        &mut self,
        step: &Step,
        claim: &Claim,
        witness: Option<&String>,
    ) -> Outcome {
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

    /// The claim as far as the rule promises it, or why it promises none.
    pub(super) fn as_promised(
        &mut self,
        step: &Step,
        claim: &Claim,
    ) -> Result<Claim, &'static str> {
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

    pub(super) fn quoted(&mut self, formula: TermId) -> Option<String> {
        let terms = self.meanings.terms();
        (terms.node(formula).size <= LARGEST_QUOTED)
            .then(|| Vec::from_iter(print_term(terms, formula).split_whitespace()).join(" "))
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
}
