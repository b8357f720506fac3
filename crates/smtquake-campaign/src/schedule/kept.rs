//! The seeds that the campaign has made itself: taking them in, and choosing among them.

use smtquake_files::input::SeedFile;
use smtquake_solver::tier::Tier;
use smtquake_triage::store::MOST_KEPT;

use super::{Preflight, Purpose, Schedule, SeedState, Turn};
use crate::feedback::Worth;
use crate::tuning;

/// A case that becomes a seed.
pub struct Kept {
    pub file: SeedFile,
    pub tier: Tier,
    pub worth: Option<Worth>,
    /// How each solver took it, which saves its first turn a run.
    pub trials: Vec<Option<Preflight>>,
}

impl Schedule<'_> {
    /// Takes a case of this turn as a seed. Gives the one that made room for it, which may be that case itself.
    pub fn keep(
        &mut self,
        Kept {
            file,
            tier,
            worth,
            trials,
        }: Kept,
        turn: &Turn,
    ) -> Option<SeedFile> {
        let mut new = SeedState {
            arm: self.seeds[turn.seed].arm.for_offspring(),
            maker: worth.is_some().then_some(turn.strategy),
            worth,
            trials,
            ..SeedState::new(file, self.scope)
        };
        new.tiers[turn.target] = tier;
        let given = self.scope.seeds.len();
        let kept = self.seeds.len() - given;
        if kept < MOST_KEPT {
            self.seeds.push(new);
            return None;
        }
        let candidates =
            Vec::from_iter((0..tuning::CANDIDATES).map(|_| given + self.rng.below(kept)));
        let idle = candidates
            .into_iter()
            .filter(|&seed| self.seeds[seed].turns_out == 0);
        let weight = |seed: usize| {
            let state = &self.seeds[seed];
            self.weight(state) * state.worth.as_ref().map_or(1.0, Worth::for_edges)
        };
        Some(
            match idle.min_by(|&a, &b| weight(a).total_cmp(&weight(b))) {
                Some(seed) => std::mem::replace(&mut self.seeds[seed], new).file,
                None => new.file,
            },
        )
    }

    pub fn set_worth(&mut self, turn: &Turn, tier: Tier, worth: Option<Worth>) {
        let state = &mut self.seeds[turn.seed];
        (state.worth, state.tiers[turn.target]) = (worth, tier);
    }

    /// With this chance, one of those that have any such worth. Each turn makes a seed's next one less likely.
    pub(super) fn draw_kept(&mut self, chance: f64, worth: fn(&Worth) -> f64) -> Option<usize> {
        (self.scope.is_steered_by_edges && self.rng.chance(chance)).then_some(())?;
        let open_tier = self.open_tier();
        let weight = |state: &SeedState| {
            let is_open = state.tiers.iter().any(|&tier| tier <= open_tier);
            let worth = state
                .worth
                .as_ref()
                .filter(|_| is_open)
                .map(worth)
                .filter(|&it| it > 0.0);
            worth.map_or(0.0, |worth| {
                worth * self.weight(state) / f64::from(1 + state.turns)
            })
        };
        let weights = Vec::from_iter(self.seeds.iter().map(weight));
        self.rng.weighted(&weights)
    }

    /// The next turns make mutants of this trigger for this solver.
    pub fn order_turns(&mut self, trigger: SeedFile, target: usize) {
        let mut state = SeedState::new(trigger, self.scope);
        // No other turn goes to it.
        state.slow_turns = tuning::MAX_SLOW_TURNS;
        self.ordered
            .extend([(self.seeds.len(), target); tuning::TRIGGER_TURNS]);
        self.seeds.push(state);
    }

    pub(super) fn ordered_turn(&mut self) -> Option<Turn> {
        let (seed, target) = self.ordered.pop()?;
        let strategies = &self.scope.recipe.strategies;
        let strategy = self
            .choices
            .strategy(|it| strategies[it].0.mutates_seeds(), &mut self.rng);
        let strategy = strategy.or_else(|| self.choices.strategy(|_| true, &mut self.rng))?;
        Some(Turn {
            target,
            strategy,
            ..self.plain_turn(seed, Purpose::MutateTrigger)
        })
    }

    pub(super) fn measuring_turn(&mut self) -> Option<Turn> {
        let all = self.measuring_seconds + self.source_seconds.iter().sum::<f64>();
        (self.measuring_seconds <= tuning::MEASURING_SHARE * all).then_some(())?;
        let seed = self.unmeasured.pop()?;
        Some(self.plain_turn(seed, Purpose::Measure))
    }

    /// With no layer, and of any tier.
    fn plain_turn(&self, seed: usize, purpose: Purpose) -> Turn {
        Turn {
            seed,
            file: self.seeds[seed].file.clone(),
            purpose,
            target: 0,
            strategy: 0,
            layers: vec![false; self.scope.recipe.layers.len()],
            asks_for_reasoning: false,
            tier: Tier::Supported,
            may_defer: false,
            allowance: 0,
            is_favourite: true,
            is_first: false,
            is_over_budget: false,
            slow_turns: 0,
            trials: vec![None; self.scope.solvers],
        }
    }
}
