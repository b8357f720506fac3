//! The formulas of a space in their order. Its place moves on only when they have been tested.

use std::sync::Arc;

use smtquake_lang::Terms;

use super::near_identity::Formula;
use super::progress::{Place, Share};
use super::space::FORMULA;
use super::state::SpaceState;
use super::{case_of, is_in_dialect};
use crate::{Case, Context, Generator, Outcome};

/// Sampling goes this many sizes past the smallest that is left.
const SAMPLED_SIZES: usize = 5;
/// The most numbers that one case walks, and the most such walks in a row that may meet no formula.
const LONGEST_WALK: usize = 50_000;
const EMPTY_WALKS: usize = 24;

pub struct Listed {
    state: Arc<SpaceState>,
    share: Share,
    /// If not, it takes the smallest size that is left.
    is_sampling: bool,
    /// The size of the last case, and the numbers that it walked.
    taken: Option<(usize, u64)>,
}

impl Listed {
    pub fn new(state: Arc<SpaceState>, share: Share, is_sampling: bool) -> Listed {
        Listed {
            state,
            share,
            is_sampling,
            taken: None,
        }
    }

    /// A size that no other job is at.
    fn take(&mut self, context: &mut Context) -> Option<(usize, Place)> {
        let listing = &mut *self.state.listing.lock();
        let mut open = Vec::new();
        for (size, count) in
            (1..).map_while(|size| Some((size, self.state.space.count(FORMULA, size)?)))
        {
            let place = *listing
                .progress
                .entry(size)
                .or_insert_with(|| Place::new(count, self.share, context.rng));
            open.extend(
                (!place.is_exhausted() && !listing.taken.contains(&size)).then_some((size, place)),
            );
            if open.len() > SAMPLED_SIZES {
                break;
            }
        }
        let larger = open
            .get(1..)
            .filter(|_| self.is_sampling)
            .and_then(|larger| context.rng.pick(larger));
        let (size, place) = *larger.or(open.first())?;
        listing.taken.insert(size);
        Some((size, place))
    }

    /// With no outcomes, the formulas are left to the next case.
    fn give_back(&mut self, outcomes: Option<&[Outcome]>) {
        let Some((size, walked)) = self.taken.take() else {
            return;
        };
        let mut listing = self.state.listing.lock();
        listing.taken.remove(&size);
        if let Some((place, outcomes)) = listing.progress.get_mut(&size).zip(outcomes) {
            place.walked += walked;
            place.tested += outcomes.len() as u64;
            place.judged += outcomes.iter().filter(|it| it.is_judged).count() as u64;
        }
    }
}

impl Generator for Listed {
    fn next(&mut self, context: &mut Context) -> Option<Case> {
        self.give_back(None);
        let state = self.state.clone();
        let (space, wanted) = (
            &state.space,
            if context.settings.takes_batches {
                state.listed_costs.lock().batch_size()
            } else {
                1
            },
        );
        for _ in 0..EMPTY_WALKS {
            let (size, place) = self.take(context)?;
            let (mut terms, mut formulas, mut walked) = (Terms::fork(&space.terms), Vec::new(), 0);
            for number in place.numbers(self.share).take(LONGEST_WALK) {
                walked += 1;
                let derivation = (Some(number) < space.count(FORMULA, size))
                    .then(|| space.unrank(FORMULA, size, number));
                if let Some(derivation) = derivation.filter(|it| space.is_listed(it)) {
                    let formula = Formula {
                        assertions: vec![space.build(&derivation, &mut terms)],
                        witness: None,
                        terms: Vec::new(),
                    };
                    formulas
                        .extend(is_in_dialect(&formula, &terms, &state.dialect).then_some(formula));
                }
                if formulas.len() == wanted {
                    break;
                }
            }
            self.taken = Some((size, walked));
            if !formulas.is_empty() {
                return Some(case_of(space, terms, &formulas, context));
            }
            self.give_back(Some(&[]));
        }
        None
    }

    fn learn(&mut self, outcomes: &[Outcome], _: &mut Context) {
        self.state.listed_costs.lock().add(outcomes);
        self.give_back(Some(outcomes));
    }

    fn is_exhaustive(&self) -> bool {
        true
    }
}

impl Drop for Listed {
    fn drop(&mut self) {
        self.give_back(None);
    }
}
