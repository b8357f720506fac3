//! What a turn makes of the feedback on a test: its reward, its length, and a new seed.

use smtquake_oracle::Execution;
use smtquake_solver::tier::Tier;
use smtquake_strategy::Case;

use super::Visit;
use crate::cases::Made;
use crate::corpus;
use crate::feedback::Observation;
use crate::observe::Observed;
use crate::schedule::{Kept, Preflight, Purpose};
use crate::worker::Workers;

impl Workers<'_> {
    /// Each solver's observer takes its execution.
    pub(super) fn observe(&self, case: &Case, executions: &mut [Execution]) -> Vec<Observed<'_>> {
        let observe = |execution: &mut Execution| {
            let position = self.plan.targets.iter().position(|it| it.ran(execution))?;
            self.observers[position].observe(case, execution)
        };
        executions.iter_mut().filter_map(observe).collect()
    }

    pub(super) fn take_feedback(
        &self,
        visit: &mut Visit,
        made: &Made,
        observed: &[Observed],
        went_well: bool,
    ) {
        let turn_yield = &mut *visit.turn_yield;
        turn_yield.is_watched |= !observed.is_empty();
        let most = |part: fn(&Observation) -> f64| {
            observed
                .iter()
                .map(|it| part(&it.observation))
                .fold(0.0, f64::max)
        };
        turn_yield.novelties += most(|it| it.gain);
        turn_yield.nearness += most(|it| it.nearness);
        let patiences = observed.iter().map(|it| it.observation.patience);
        let patience = patiences
            .collect::<Option<Vec<u32>>>()
            .and_then(|all| all.into_iter().max());
        visit.since_find = patience.map_or(0, |_| visit.since_find + 1);
        visit.is_exhausted = patience.is_some_and(|patience| visit.since_find >= patience);
        let tier = visit.order.aim.share_of(made.own_tier);
        if visit.turn.purpose == Purpose::Measure {
            let worth = observed
                .iter()
                .filter(|_| went_well)
                .find_map(Observed::keep);
            self.schedule.lock().set_worth(visit.turn, tier, worth);
        } else if self.plan.recipe.is_all_endless() && !made.features.foreign {
            let is_wanted = |Observed {
                                 observation,
                                 execution,
                                 ..
                             }: &&Observed| {
                (went_well && observation.should_be_kept)
                    || (observation.runs_rare_change
                        && execution.reply.crash.is_none()
                        && !execution.is_rejected())
            };
            let new = observed.iter().find(is_wanted);
            new.iter()
                .for_each(|it| self.keep_as_seed(&made.case, visit, tier, it));
        }
    }

    fn keep_as_seed(&self, case: &Case, visit: &Visit, tier: Tier, observed: &Observed) {
        let entry = corpus::entry(case, &observed.execution, visit.order.aim.rater);
        if let Some(file) = entry.and_then(|text| self.kept.add(&text)) {
            self.tally.lock().add_kept();
            let mut trials = vec![None; self.plan.targets.len()];
            for solver in visit
                .seed_solvers
                .iter()
                .filter(|it| it.target.ran(&observed.execution))
            {
                let time = [Some(observed.execution.cost()), None];
                trials[solver.position] = Some(Preflight::Read {
                    time,
                    needs_widest_logic: solver.needs_widest_logic,
                });
            }
            let kept = Kept {
                file,
                tier,
                worth: observed.keep(),
                trials,
            };
            let dropped = self.schedule.lock().keep(kept, visit.turn);
            dropped.iter().for_each(|file| self.kept.remove(file));
        }
    }
}
