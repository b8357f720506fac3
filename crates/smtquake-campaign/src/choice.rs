//! The bandit's arms for strategies, layers and theories, and the draws among them.

use smtquake_lang::Rng;
use smtquake_lang::theory::Theory;

use super::bandit::{Arm, Baseline, RelativeYield, TurnYield};
use super::schedule::Turn;
use crate::Recipe;

/// The bounds on a layer's share of the turns.
const LAYER_CHANCES: (f64, f64) = (0.05, 0.75);
/// The share of a strategy's turns in which it is aimed at one theory, if it can be.
const AIM_CHANCE: f64 = 0.4;
/// The share of draws that ignore what was learnt, so that a bad start does not rule a choice out for good.
const BLIND_CHANCE: f64 = 0.1;
/// The least share of turns for each of the two sources of seeds, so that neither starves.
const LEAST_SOURCE_CHANCE: f64 = 0.15;

pub struct Choices<'c> {
    recipe: &'c Recipe,
    /// Whether nothing is learnt.
    is_uniform: bool,
    pub baseline: Baseline,
    strategies: Vec<Arm>,
    /// For each layer: turns without it, and turns with it.
    layers: Vec<[Arm; 2]>,
    /// Turns on seeds of a theory, and turns aimed at it.
    theories: [Arm; Theory::ALL.len()],
    aims: [Arm; Theory::ALL.len()],
    /// Turns that the round gave, and turns of favourite seeds.
    sources: [Arm; 2],
}

impl<'c> Choices<'c> {
    pub fn new(recipe: &'c Recipe, is_uniform: bool) -> Self {
        let (baseline, theories, aims, sources) = Default::default();
        let strategies = vec![Arm::default(); recipe.strategies.len()];
        let layers = vec![Default::default(); recipe.layers.len()];
        Choices {
            recipe,
            is_uniform,
            baseline,
            strategies,
            layers,
            theories,
            aims,
            sources,
        }
    }

    /// `theories` are those of the turn's seed.
    pub fn credit(
        &mut self,
        turn: &Turn,
        theories: &[Theory],
        turn_yield: TurnYield,
    ) -> Option<RelativeYield> {
        if self.is_uniform {
            return None;
        }
        let relative = self.baseline.compare(turn_yield);
        self.strategies[turn.strategy].credit(&relative);
        self.sources[usize::from(turn.is_favourite)].credit(&relative);
        for (arms, &is_on) in self.layers.iter_mut().zip(&turn.layers) {
            arms[usize::from(is_on)].credit(&relative);
        }
        match turn.aim {
            Some(theory) => self.aims[theory as usize].credit(&relative),
            None => theories
                .iter()
                .for_each(|&theory| self.theories[theory as usize].credit(&relative)),
        }
        Some(relative)
    }

    fn weight(&self, arm: &Arm) -> f64 {
        arm.score() * self.baseline.timeout_penalty(arm.waste(0.0))
    }

    /// The chance that the next turn goes to a favourite seed.
    pub fn favourite_chance(&self) -> f64 {
        let [round, favourites] = self.sources.each_ref().map(|arm| self.weight(arm));
        let most = 1.0 - LEAST_SOURCE_CHANCE;
        match (self.is_uniform, self.baseline.is_over_budget()) {
            (true, _) => 0.0,
            // Only favourites are chosen for how seldom they time out.
            (_, true) => most,
            _ => (favourites / (round + favourites)).clamp(LEAST_SOURCE_CHANCE, most),
        }
    }

    pub fn theory_score(&self, theories: &[Theory]) -> f64 {
        let scores = theories
            .iter()
            .map(|&theory| self.theories[theory as usize].score());
        (scores.sum::<f64>() + 1.0) / (theories.len() + 1) as f64
    }

    /// `on_seed` gives a strategy's arm for this seed, or nothing if it cannot use the seed.
    pub fn strategy(
        &self,
        seed_waste: f64,
        on_seed: impl Fn(usize) -> Option<Arm>,
        rng: &mut Rng,
    ) -> Option<usize> {
        let is_blind = rng.chance(BLIND_CHANCE);
        let weight = |(position, arm): (usize, &Arm)| {
            let share = if self.is_uniform {
                1
            } else {
                self.recipe.strategies[position].1
            };
            on_seed(position).map_or(0.0, |own| {
                let waste = own.waste((seed_waste + arm.waste(0.0)) / 2.0);
                f64::from(share)
                    * if is_blind {
                        1.0
                    } else {
                        arm.score() * own.score() * self.baseline.timeout_penalty(waste)
                    }
            })
        };
        rng.weighted(
            &self
                .strategies
                .iter()
                .enumerate()
                .map(weight)
                .collect::<Vec<_>>(),
        )
    }

    /// Whether each of the recipe's layers is on.
    pub fn layers(&self, rng: &mut Rng) -> Vec<bool> {
        let chance = |([off, on], &(_, usual)): (&[Arm; 2], &(_, f64))| {
            let (off, on) = ((1.0 - usual) * self.weight(off), usual * self.weight(on));
            if usual >= 1.0 {
                1.0
            } else {
                (on / (on + off)).clamp(LAYER_CHANCES.0, LAYER_CHANCES.1)
            }
        };
        self.layers
            .iter()
            .zip(&self.recipe.layers)
            .map(chance)
            .map(|chance| rng.chance(chance))
            .collect()
    }

    /// One of the `possible` theories for a strategy to bring in.
    pub fn aim(&self, strategy: usize, possible: &[Theory], rng: &mut Rng) -> Option<Theory> {
        let settings = &self.recipe.settings;
        let is_free = settings.focus.theories.is_empty()
            && settings.focus.operators.is_empty()
            && settings.grammars.is_empty();
        if self.is_uniform
            || !is_free
            || !self.recipe.strategies[strategy].0.can_add_theories()
            || !rng.chance(AIM_CHANCE)
        {
            return None;
        }
        if rng.chance(BLIND_CHANCE) {
            return rng.pick(possible).copied();
        }
        let weights: Vec<f64> = possible
            .iter()
            .map(|&theory| self.weight(&self.aims[theory as usize]))
            .collect();
        rng.weighted(&weights).map(|position| possible[position])
    }
}
