//! A proof assumes what the script does not assert.

use smtquake_lang::print::print_model;
use smtquake_lang::search::Searched;

use super::{Claim, Examination, FEW_SAMPLES, FRESH_SYMBOL, LEFT_OPEN, NO_TIME, Outcome};
use crate::Subject;
use crate::objection::{Objection, Ruling, Upheld};
use crate::proof::meaning::Role;
use crate::proof::{FalseStep, Step};
use crate::prover::Prover;

impl Examination<'_, '_> {
    /// The script has not made it if each assertion can be true where it is false. Solvers write an assertion in
    /// their own way, so those with the same symbols come first: one of them is mostly the same.
    pub(super) fn judge_assumption(&mut self, step: &Step, claim: Claim) -> Outcome {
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
}
