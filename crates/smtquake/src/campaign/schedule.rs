//! Whose turn it is: which seed, for which solver, by which strategy.

use std::time::Duration;

use smtquake_lang::Rng;

use super::Plan;

/// A strategy's start can fail by chance, so it gets a second try.
const MAX_REFUSALS: u8 = 2;
const MAX_REST: u32 = 64;

pub struct Turn {
    pub seed: usize,
    pub target: usize,
    pub strategy: usize,
    /// How each solver took the seed itself, as far as that is known.
    pub trials: Vec<Option<Preflight>>,
}

/// How a solver took a seed itself.
#[derive(Clone, Debug)]
pub enum Preflight {
    Read {
        /// `None` if it timed out.
        time: Option<Duration>,
        /// Whether it refused the seed under the seed's own logic.
        needs_widest_logic: bool,
    },
    Refused(String),
}

pub enum Visited {
    /// No solver can use the seed.
    BadSeed(String),
    /// The turn's solver cannot.
    BadForSolver(String),
    /// The turn's strategy cannot.
    BadForStrategy(String, Vec<Option<Preflight>>),
    Tested {
        trials: Vec<Option<Preflight>>,
        /// Whether it was cut short by time-outs, rejections or known bugs.
        was_wasteful: bool,
    },
    /// The campaign ended first.
    Cut,
}

pub enum Next {
    Visit(Turn),
    /// All that is left is being visited.
    Wait,
    Done,
}

#[derive(Clone)]
struct SeedState {
    /// For each solver and strategy: how often the strategy refused.
    refusals: Vec<u8>,
    trials: Vec<Option<Preflight>>,
    reason: Option<String>,
    is_used: bool,
    /// The rounds that it still sits out, and how many it sat out last.
    rest: (u32, u32),
}

impl SeedState {
    fn is_open(&self) -> bool {
        self.refusals.iter().any(|&refusals| refusals < MAX_REFUSALS)
    }
}

/// Goes round the seeds in a fresh order each time. A seed that wastes time sits out ever more rounds.
pub struct Schedule<'s> {
    plan: &'s Plan,
    rng: Rng,
    seeds: Vec<SeedState>,
    round: Vec<usize>,
    turns_out: usize,
    used: usize,
    skipped: usize,
}

impl<'s> Schedule<'s> {
    pub fn new(plan: &'s Plan, rng: Rng) -> Self {
        let state = SeedState {
            refusals: vec![0; plan.targets.len() * plan.recipe.strategies.len()],
            trials: vec![None; plan.targets.len()],
            reason: None,
            is_used: false,
            rest: (0, 0),
        };
        let seeds = vec![state; plan.seeds.len()];
        Schedule { plan, rng, seeds, round: Vec::new(), turns_out: 0, used: 0, skipped: 0 }
    }

    pub fn next(&mut self) -> Next {
        loop {
            if self.round.is_empty() {
                self.start_round();
            }
            let Some(seed) = self.round.pop() else {
                return if self.turns_out == 0 { Next::Done } else { Next::Wait };
            };
            if let Some(turn) = self.turn(seed) {
                self.turns_out += 1;
                return Next::Visit(turn);
            }
        }
    }

    fn start_round(&mut self) {
        let open = || self.seeds.iter().filter(|state| state.is_open());
        let least_rest = open().map(|state| state.rest.0).min().unwrap_or(0);
        for (position, state) in self.seeds.iter_mut().enumerate().filter(|(_, state)| state.is_open()) {
            self.round.extend((state.rest.0 == least_rest).then_some(position));
            state.rest.0 = state.rest.0.saturating_sub(least_rest + 1);
        }
        self.rng.shuffle(&mut self.round);
    }

    fn turn(&mut self, seed: usize) -> Option<Turn> {
        let (recipe, state) = (&self.plan.recipe, &mut self.seeds[seed]);
        let width = recipe.strategies.len();
        let is_open =
            |target: usize, strategy: usize| state.refusals[target * width + strategy] < MAX_REFUSALS;
        let targets: Vec<usize> =
            (0..self.plan.targets.len()).filter(|&target| (0..width).any(|s| is_open(target, s))).collect();
        let target = *self.rng.pick(&targets)?;
        let strategy = recipe.draw_strategy(&mut self.rng, |strategy| is_open(target, strategy))?;
        if !recipe.is_endless(recipe.strategies[strategy].0) {
            state.refusals[target * width + strategy] = MAX_REFUSALS;
        }
        Some(Turn { seed, target, strategy, trials: state.trials.clone() })
    }

    /// Gives the reason if the seed now counts as skipped.
    pub fn hear(&mut self, turn: &Turn, visited: Visited) -> Option<String> {
        self.turns_out -= 1;
        let (width, state) = (self.plan.recipe.strategies.len(), &mut self.seeds[turn.seed]);
        let own = turn.target * width..(turn.target + 1) * width;
        let reason = match visited {
            Visited::Cut => return None,
            Visited::BadSeed(reason) => return self.drop_seed(turn.seed, reason),
            Visited::BadForSolver(reason) => {
                state.refusals[own].fill(MAX_REFUSALS);
                reason
            }
            Visited::BadForStrategy(reason, trials) => {
                let refusals = &mut state.refusals[own.start + turn.strategy];
                (*refusals, state.trials) = (refusals.saturating_add(1), trials);
                reason
            }
            Visited::Tested { trials, was_wasteful } => {
                let rest = if was_wasteful { (2 * state.rest.1).clamp(1, MAX_REST) } else { 0 };
                (state.trials, state.rest) = (trials, (rest, rest));
                if self.plan.recipe.is_endless(self.plan.recipe.strategies[turn.strategy].0) {
                    state.refusals[own.start + turn.strategy] = 0;
                } else {
                    // Its cases went to every solver that reads them.
                    let all = state.refusals.iter_mut().skip(turn.strategy).step_by(width);
                    all.for_each(|refusals| *refusals = MAX_REFUSALS);
                }
                self.used += usize::from(!std::mem::replace(&mut state.is_used, true));
                self.skipped -= usize::from(state.reason.take().is_some());
                return None;
            }
        };
        self.skip(turn.seed, reason)
    }

    pub fn drop_seed(&mut self, seed: usize, reason: String) -> Option<String> {
        self.seeds[seed].refusals.fill(MAX_REFUSALS);
        self.skip(seed, reason)
    }

    fn skip(&mut self, seed: usize, reason: String) -> Option<String> {
        let state = &mut self.seeds[seed];
        if state.is_used || state.reason.is_some() {
            return None;
        }
        if state.is_open() {
            // Its other solvers and strategies decide at once whether it is of any use.
            self.round.push(seed);
            return None;
        }
        self.skipped += 1;
        Some(state.reason.insert(reason).clone())
    }

    pub fn used_and_skipped(&self) -> (usize, usize) {
        (self.used, self.skipped)
    }

    pub fn first_reason(&self) -> Option<String> {
        self.seeds.iter().find_map(|state| state.reason.clone())
    }
}
