//! The steps that got no search, or that their search left undecided.

use smtquake_lang::logic::Features;
use smtquake_lang::search::{OutOfSteps, Search};
use smtquake_lang::theory::Theory;

use super::{BUDGET, Examination, NO_TIME, Outcome, STEPS_FOR_A_NODE};
use crate::objection::Upheld;
use crate::proof::{FalseStep, Promise};

/// The assignments that the steps past the budget have in common.
const COMMON_SAMPLES: usize = 8;
/// The undecided steps about which a solver is asked at once.
const MOST_ASKED: usize = 64;

impl Examination<'_, '_> {
    /// Evaluates all the steps for which there was no time at the same assignments.
    pub(super) fn sample_rest(&mut self, outcomes: &mut [Outcome]) {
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

    /// Asks a solver for an assignment at which one of the steps that our search left undecided is false.
    pub(super) fn ask_about_undecided(&mut self) -> Option<(FalseStep, Upheld)> {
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
