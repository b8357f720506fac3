//! The bandit's arms for strategies and layers, and the draws among them.

use std::collections::HashMap;

use smtquake_lang::Rng;

use super::bandit::{Arm, Baseline, RelativeYield, TurnYield};
use super::schedule::Turn;
use crate::{Recipe, Rule, tuning};

pub struct Choices<'c> {
    recipe: &'c Recipe,
    /// Whether nothing is learnt.
    is_uniform: bool,
    pub baseline: Baseline,
    strategies: Vec<Arm>,
    /// For each strategy, the seconds that its recent turns have taken on average.
    turn_seconds: Vec<f64>,
    /// For each layer: turns without it, and turns with it.
    layers: Vec<[Arm; 2]>,
    /// The same for asking each solver for its reasoning.
    reasoning: HashMap<usize, [Arm; 2]>,
    /// Turns that the round gave, and turns of favourite seeds.
    sources: [Arm; 2],
}

impl<'c> Choices<'c> {
    pub fn new(recipe: &'c Recipe, is_uniform: bool, baseline: Baseline) -> Self {
        Choices {
            recipe,
            is_uniform,
            baseline,
            strategies: vec![Arm::default(); recipe.strategies.len()],
            turn_seconds: vec![tuning::FIRST_TURN_TIME.as_secs_f64(); recipe.strategies.len()],
            layers: vec![Default::default(); recipe.layers.len()],
            reasoning: HashMap::new(),
            sources: Default::default(),
        }
    }

    pub fn credit(&mut self, turn: &Turn, turn_yield: TurnYield) -> Option<RelativeYield> {
        if self.is_uniform {
            return None;
        }
        let relative = self.baseline.compare(turn_yield);
        self.strategies[turn.strategy].credit(&relative);
        if turn_yield.has_tested {
            let mean = &mut self.turn_seconds[turn.strategy];
            *mean += tuning::LAST_TURN_WEIGHT * (turn_yield.testing_seconds() - *mean);
        }
        self.sources[usize::from(turn.is_favourite)].credit(&relative);
        for (arms, &is_on) in self.layers.iter_mut().zip(&turn.layers) {
            arms[usize::from(is_on)].credit(&relative);
        }
        self.reasoning.entry(turn.target).or_default()[usize::from(turn.asks_for_reasoning)]
            .credit(&relative);
        Some(relative)
    }

    fn weight(&self, arm: &Arm) -> f64 {
        self.baseline.score(arm) * self.baseline.timeout_penalty(arm.waste(0.0))
    }

    /// The chance that the next turn goes to a favourite seed.
    pub fn favourite_chance(&self) -> f64 {
        let [round, favourites] = self.sources.each_ref().map(|arm| self.weight(arm));
        let most = 1.0 - tuning::LEAST_SOURCE_CHANCE;
        let has_none = self.is_uniform || !self.recipe.follows(Rule::Favourites);
        match (has_none, self.baseline.is_over_budget()) {
            (true, _) => 0.0,
            // Only favourites are chosen for how seldom they time out.
            (_, true) => most,
            _ => (favourites / (round + favourites)).clamp(tuning::LEAST_SOURCE_CHANCE, most),
        }
    }

    /// One of those that `is_open` accepts. A share is of the time, so a strategy with short turns gets more of them.
    pub fn strategy(&self, is_open: impl Fn(usize) -> bool, rng: &mut Rng) -> Option<usize> {
        let weight = |(position, arm): (usize, &Arm)| {
            let turns = f64::from(self.recipe.strategies[position].1) / self.turn_seconds[position];
            let waste = tuning::STRATEGY_PENALTY_SHARE * arm.waste(0.0);
            match () {
                _ if !is_open(position) => 0.0,
                _ if self.is_uniform => 1.0,
                _ => turns * self.baseline.score(arm) * self.baseline.timeout_penalty(waste),
            }
        };
        let weights: Vec<f64> = self.strategies.iter().enumerate().map(weight).collect();
        rng.weighted(&weights)
    }

    /// The chance of a turn with something, from the arms of turns without and with it.
    fn chance_of(&self, [off, on]: &[Arm; 2], usual: f64) -> f64 {
        let (off, on) = ((1.0 - usual) * self.weight(off), usual * self.weight(on));
        if usual >= 1.0 {
            1.0
        } else {
            (on / (on + off)).clamp(tuning::LAYER_CHANCES.0, tuning::LAYER_CHANCES.1)
        }
    }

    /// Whether each of the recipe's layers is on.
    pub fn layers(&self, rng: &mut Rng) -> Vec<bool> {
        let layers = self.layers.iter().zip(&self.recipe.layers);
        layers
            .map(|(arms, &(_, usual))| rng.chance(self.chance_of(arms, usual)))
            .collect()
    }

    /// The share starts at `usual`, and follows what those turns yield. None stays none.
    pub fn asks_for_reasoning(&self, solver: usize, usual: f64, rng: &mut Rng) -> bool {
        let arms = self.reasoning.get(&solver);
        usual > 0.0 && rng.chance(arms.map_or(usual, |arms| self.chance_of(arms, usual)))
    }
}
