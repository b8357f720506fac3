//! Whose turn it is: which seed, for which solver, by which strategy.

mod kept;
mod shares;

use std::time::Duration;

use smtquake_files::input::SeedFile;
use smtquake_lang::Rng;
use smtquake_solver::tier::Tier;

use crate::bandit::{Arm, Baseline, TurnYield};
use crate::cases::LogicCount;
use crate::choice::Choices;
use crate::feedback::Worth;
use crate::time_limit::Retries;
use crate::tuning;
use crate::{Recipe, Rule};
pub use kept::Kept;
use shares::TierShares;

pub struct Turn {
    pub seed: usize,
    pub file: SeedFile,
    pub purpose: Purpose,
    pub target: usize,
    pub strategy: usize,
    /// Whether each of the recipe's layers is on.
    pub layers: Vec<bool>,
    /// Whether its cases run again for their proofs.
    pub asks_for_reasoning: bool,
    /// The worst tier that has time to spare, and whether a seed of a worse one has to wait.
    pub tier: Tier,
    pub may_defer: bool,
    /// How many cases may leave the seed's logic.
    pub allowance: u64,
    /// Whether the seed was drawn by its score, and not by the round.
    pub is_favourite: bool,
    pub is_first: bool,
    /// Whether time-outs are over their share, so that the first one ends the turn.
    pub is_over_budget: bool,
    pub slow_turns: u8,
    /// How each solver took the seed itself, as far as that is known.
    pub trials: Vec<Option<Preflight>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Fuzz,
    /// To run a case of an earlier run as it is, and learn its edges.
    Measure,
    /// To get a wrong answer from a trigger's mutants, many of which fail as it does.
    MutateTrigger,
}

/// How a solver took a seed itself.
#[derive(Clone, Debug)]
pub enum Preflight {
    Read {
        /// What it and its cases usually take, and its cases that are one scope. `None` if all timed out.
        time: [Option<Duration>; 2],
        /// Whether it refused the seed under the seed's own logic.
        needs_widest_logic: bool,
    },
    Refused(String),
}

impl Preflight {
    pub fn has_timed_out(&self) -> bool {
        matches!(self, Preflight::Read { time, .. } if time[0].is_none())
    }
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
        mostly_timed_out: bool,
        seed_tier: Tier,
    },
    /// The seed itself timed out, and there is no time to spare for its cases.
    Slow,
    /// The seed is of this tier, which has had its share for now.
    Deferred(Tier),
    /// The campaign ended first.
    Cut,
}

pub enum Next {
    Visit(Turn),
    /// All that is left is being visited.
    Wait,
    Done,
}

struct SeedState {
    file: SeedFile,
    /// For each solver and strategy: how often the strategy refused.
    refusals: Vec<u8>,
    trials: Vec<Option<Preflight>>,
    /// For each solver, as far as it is known.
    tiers: Vec<Tier>,
    has_waited: bool,
    reason: Option<String>,
    is_used: bool,
    /// The rounds that it still sits out, and how many it sat out last.
    rest: (u32, u32),
    slow_turns: u8,
    turns_out: u32,
    arm: Arm,
    /// Of a kept case: what its edges promise, the strategy that made it, and the turns that it has had.
    worth: Option<Worth>,
    maker: Option<usize>,
    turns: u32,
}

impl SeedState {
    fn new(file: SeedFile, scope: Scope) -> SeedState {
        SeedState {
            file,
            refusals: vec![0; scope.solvers * scope.recipe.strategies.len()],
            trials: vec![None; scope.solvers],
            tiers: vec![Tier::Supported; scope.solvers],
            has_waited: false,
            reason: None,
            is_used: false,
            rest: (0, 0),
            slow_turns: 0,
            turns_out: 0,
            arm: Arm::default(),
            worth: None,
            maker: None,
            turns: 0,
        }
    }

    fn serves(&self, solver: usize) -> bool {
        let own = self
            .refusals
            .chunks(self.refusals.len() / self.tiers.len())
            .nth(solver);
        own.is_some_and(|own| own.iter().any(|&refusals| refusals < tuning::MAX_REFUSALS))
    }

    fn is_open(&self) -> bool {
        self.refusals
            .iter()
            .any(|&refusals| refusals < tuning::MAX_REFUSALS)
    }
}

/// What there is to choose from.
#[derive(Clone, Copy)]
pub struct Scope<'s> {
    pub recipe: &'s Recipe,
    pub seeds: &'s [SeedFile],
    pub solvers: usize,
    pub reasoning_share: f64,
    /// Whether all is chosen evenly, and not by what it yields.
    pub is_uniform: bool,
    pub is_steered_by_edges: bool,
    pub tests: Option<u64>,
}

/// Some turns go round the user's seeds, in a fresh order each time. The others go to the seeds that have paid.
pub struct Schedule<'s> {
    scope: Scope<'s>,
    rng: Rng,
    choices: Choices<'s>,
    /// The user's, then the cases that were kept.
    seeds: Vec<SeedState>,
    round: Vec<usize>,
    rounds: u64,
    /// The user's seeds that have given a case.
    used: Vec<usize>,
    shares: TierShares,
    /// For each tier, the user's seeds whose first turn was put off.
    waiting: [Vec<usize>; 3],
    /// The turns put off since the last within the shares.
    deferred: u32,
    logic_count: LogicCount,
    /// The seconds of the round's turns, and of the favourites'.
    source_seconds: [f64; 2],
    /// The kept cases of earlier runs whose edges are not known yet, and the seconds that others have taken.
    unmeasured: Vec<usize>,
    measuring_seconds: f64,
    /// Turns that are owed to triggers, each a seed and a solver.
    ordered: Vec<(usize, usize)>,
    turns_out: usize,
    skipped: usize,
    pub retries: Retries,
}

impl<'s> Schedule<'s> {
    pub fn new(scope: Scope<'s>, kept: Vec<SeedFile>, mut rng: Rng) -> Self {
        let measured = if scope.is_steered_by_edges {
            kept.len()
        } else {
            0
        };
        let mut unmeasured = Vec::from_iter((scope.seeds.len()..).take(measured));
        rng.shuffle(&mut unmeasured);
        let files = scope.seeds.iter().cloned().chain(kept);
        Schedule {
            scope,
            rng,
            choices: Choices::new(
                scope.recipe,
                scope.is_uniform,
                Baseline::new(scope.recipe, scope.is_steered_by_edges),
            ),
            seeds: files.map(|file| SeedState::new(file, scope)).collect(),
            round: Vec::new(),
            rounds: 0,
            used: Vec::new(),
            shares: TierShares::default(),
            waiting: Default::default(),
            deferred: 0,
            logic_count: LogicCount::default(),
            source_seconds: [0.0; 2],
            unmeasured,
            measuring_seconds: 0.0,
            ordered: Vec::new(),
            turns_out: 0,
            skipped: 0,
            retries: Retries::default(),
        }
    }

    pub fn next(&mut self) -> Next {
        if let Some(turn) = self.ordered_turn().or_else(|| self.measuring_turn()) {
            self.seeds[turn.seed].turns_out += 1;
            self.turns_out += 1;
            return Next::Visit(turn);
        }
        loop {
            let waiting = self.next_waiting();
            let favourite = waiting.is_none().then(|| self.favourite()).flatten();
            if waiting.or(favourite).is_none() && self.round.is_empty() {
                self.start_round();
            }
            let Some(seed) = waiting.or(favourite).or_else(|| self.round.pop()) else {
                return if self.turns_out == 0 {
                    Next::Done
                } else {
                    Next::Wait
                };
            };
            let Some(turn) = self.turn(seed, favourite.is_some()) else {
                continue;
            };
            self.seeds[seed].turns_out += 1;
            self.turns_out += 1;
            return Next::Visit(turn);
        }
    }

    /// The place of the turn's solver and strategy in `refusals`.
    fn slot(&self, turn: &Turn) -> usize {
        turn.target * self.scope.recipe.strategies.len() + turn.strategy
    }

    /// `--tier experimental` lifts the shares, and a campaign that ends by itself takes each seed as it is.
    fn open_tier(&self) -> Tier {
        let recipe = self.scope.recipe;
        let has_shares = recipe.aim.tier != Some(Tier::Experimental) && recipe.is_all_endless();
        if has_shares {
            self.shares.open_tier()
        } else {
            Tier::Experimental
        }
    }

    /// Whether putting a seed off can lead to one of a better tier.
    fn may_defer(&self) -> bool {
        let open_tier = self.open_tier();
        let is_within = |state: &SeedState| {
            state.is_open()
                && state.slow_turns < tuning::MAX_SLOW_TURNS
                && (0..self.scope.solvers)
                    .any(|it| state.tiers[it] <= open_tier && state.serves(it))
        };
        self.deferred < tuning::MOST_DEFERRED
            || self.used.iter().any(|&seed| is_within(&self.seeds[seed]))
    }

    fn defer(&mut self, seed: usize, tier: Tier) {
        self.deferred = self.deferred.saturating_add(1);
        let state = &mut self.seeds[seed];
        if seed < self.scope.seeds.len()
            && !state.is_used
            && !std::mem::replace(&mut state.has_waited, true)
        {
            self.waiting[tier as usize].push(seed);
        }
    }

    fn next_waiting(&mut self) -> Option<usize> {
        let open = self.open_tier() as usize;
        let waiting = self.waiting[..=open]
            .iter_mut()
            .rfind(|it| !it.is_empty())?;
        self.rng
            .chance(tuning::WAITING_CHANCE)
            .then(|| waiting.pop())?
    }

    fn favourite(&mut self) -> Option<usize> {
        let given = self.scope.seeds.len();
        let is_first_round = self.rounds <= 1 && !self.round.is_empty();
        let must_go_round =
            is_first_round && (given <= tuning::FEW_SEEDS || self.scope.tests.is_some());
        let [of_round, of_favourites] = self.source_seconds;
        let has_had_share = is_first_round
            && of_favourites >= tuning::FIRST_ROUND_FAVOURITES * (of_round + of_favourites);
        let [in_first_round, later] = tuning::CHANGES_CHANCES;
        let chance = if is_first_round {
            in_first_round
        } else {
            later
        };
        if let Some(near) = self.draw_kept(chance, Worth::for_changes) {
            return Some(near);
        } else if self.used.is_empty() || must_go_round || has_had_share {
            return None;
        } else if let Some(near) =
            self.draw_kept(tuning::CHANGED_FILES_CHANCE, Worth::for_changed_files)
        {
            return Some(near);
        } else if !self.rng.chance(self.choices.favourite_chance()) {
            return None;
        } else if let Some(rare) = self.draw_kept(tuning::CORPUS_CHANCE, Worth::for_edges) {
            return Some(rare);
        }
        let kept = self.seeds.len() - given;
        let draw = |_| {
            let is_kept = self
                .rng
                .chance(kept as f64 / (kept + kept.max(self.used.len())) as f64);
            if is_kept {
                given + self.rng.below(kept)
            } else {
                self.used[self.rng.below(self.used.len())]
            }
        };
        let candidates: Vec<usize> = (0..tuning::CANDIDATES).map(draw).collect();
        let open_tier = self.open_tier();
        let weight = |state: &SeedState| {
            self.weight(state) * f64::from(state.tiers.iter().any(|&tier| tier <= open_tier))
        };
        let weights: Vec<f64> = candidates
            .iter()
            .map(|&seed| weight(&self.seeds[seed]))
            .collect();
        self.rng
            .weighted(&weights)
            .map(|position| candidates[position])
    }

    fn weight(&self, state: &SeedState) -> f64 {
        if !state.is_open() || state.slow_turns >= tuning::MAX_SLOW_TURNS {
            return 0.0;
        }
        let penalty = self.choices.baseline.timeout_penalty(state.arm.waste(0.1));
        self.choices.baseline.score(&state.arm).powi(2) * penalty / f64::from(1 + state.rest.1)
    }

    fn start_round(&mut self) {
        let given = &mut self.seeds[..self.scope.seeds.len()];
        for state in given
            .iter_mut()
            .filter(|_| self.rounds % tuning::RETRY_ROUNDS == tuning::RETRY_ROUNDS - 1)
        {
            state.slow_turns = state.slow_turns.min(tuning::MAX_SLOW_TURNS - 1);
        }
        let all_are_slow = given
            .iter()
            .all(|state| !state.is_open() || state.slow_turns >= tuning::MAX_SLOW_TURNS);
        let is_in = |state: &SeedState| {
            state.is_open() && (all_are_slow || state.slow_turns < tuning::MAX_SLOW_TURNS)
        };
        let in_round = given.iter().filter(|state| is_in(state));
        let least_rest = in_round.map(|state| state.rest.0).min().unwrap_or(0);
        let numbered = given.iter_mut().enumerate();
        for (position, state) in numbered.filter(|(_, state)| is_in(state)) {
            self.round
                .extend((state.rest.0 == least_rest).then_some(position));
            state.rest.0 = state.rest.0.saturating_sub(least_rest + 1);
        }
        self.rng.shuffle(&mut self.round);
        self.rounds += 1;
    }

    fn turn(&mut self, seed: usize, is_favourite: bool) -> Option<Turn> {
        let (tier, may_defer, state) = (self.open_tier(), self.may_defer(), &self.seeds[seed]);
        let mut targets =
            Vec::from_iter((0..self.scope.solvers).filter(|&target| state.serves(target)));
        let best = targets.iter().map(|&target| state.tiers[target]).min()?;
        targets.retain(|&target| !may_defer || state.tiers[target] <= tier);
        if targets.is_empty() {
            self.defer(seed, best);
            return None;
        }
        let allowance = self.logic_count.draw_allowance(&mut self.rng);
        let (recipe, state, rng) = (self.scope.recipe, &mut self.seeds[seed], &mut self.rng);
        let width = recipe.strategies.len();
        let is_open = |target: usize, strategy: usize| {
            state.refusals[target * width + strategy] < tuning::MAX_REFUSALS
        };

        let target = *rng.pick(&targets)?;
        let maker = state
            .maker
            .filter(|&it| is_open(target, it) && rng.chance(tuning::SAME_STRATEGY_CHANCE));
        let strategy = maker.or_else(|| self.choices.strategy(|it| is_open(target, it), rng))?;
        state.turns += 1;
        if !recipe.is_endless(recipe.strategies[strategy].0) {
            state.refusals[target * width + strategy] = tuning::MAX_REFUSALS;
        }
        Some(Turn {
            seed,
            file: state.file.clone(),
            purpose: Purpose::Fuzz,
            target,
            strategy,
            layers: self.choices.layers(rng),
            asks_for_reasoning: self.choices.asks_for_reasoning(
                target,
                self.scope.reasoning_share,
                rng,
            ),
            tier,
            may_defer,
            allowance,
            is_favourite,
            is_first: !state.is_used,
            is_over_budget: self.choices.baseline.is_over_budget(),
            slow_turns: state.slow_turns,
            trials: state.trials.clone(),
        })
    }

    /// Gives the reason if the seed now counts as skipped.
    pub fn record(
        &mut self,
        turn: &Turn,
        visited: Visited,
        turn_yield: TurnYield,
    ) -> Option<String> {
        self.turns_out -= 1;
        self.retries.earn(turn_yield.solver_seconds);
        self.shares.add(turn_yield.tier_seconds);
        self.logic_count.add(turn_yield.logic_count);
        if turn.purpose != Purpose::Fuzz {
            self.seeds[turn.seed].turns_out -= 1;
            self.measuring_seconds +=
                turn_yield.seconds * f64::from(turn.purpose == Purpose::Measure);
            return None;
        }
        self.source_seconds[usize::from(turn.is_favourite)] += turn_yield.seconds;
        if let Visited::Deferred(tier) = visited {
            let state = &mut self.seeds[turn.seed];
            (state.tiers[turn.target], state.turns_out) = (tier, state.turns_out - 1);
            self.defer(turn.seed, tier);
            return None;
        }
        let (relative, slot) = (self.choices.credit(turn, turn_yield), self.slot(turn));

        let width = self.scope.recipe.strategies.len();
        let state = &mut self.seeds[turn.seed];
        state.turns_out -= 1;
        relative.iter().for_each(|it| state.arm.credit(it));
        let own = turn.target * width..(turn.target + 1) * width;
        let reason = match visited {
            Visited::Cut | Visited::Deferred(_) => return None,
            Visited::Slow => {
                (state.slow_turns, state.rest) = (1, (1, 1));
                return None;
            }
            Visited::BadSeed(reason) => return self.drop_seed(turn.seed, reason),
            Visited::BadForSolver(reason) => {
                state.refusals[own].fill(tuning::MAX_REFUSALS);
                reason
            }
            Visited::BadForStrategy(reason, trials) => {
                let refusals = &mut state.refusals[slot];
                *refusals = refusals.saturating_add(1);
                state.trials = trials;
                reason
            }
            Visited::Tested {
                trials,
                was_wasteful,
                mostly_timed_out,
                seed_tier,
            } => {
                state.tiers[turn.target] = seed_tier;
                if seed_tier <= turn.tier {
                    self.deferred = 0;
                }
                let rest = if was_wasteful && self.scope.recipe.follows(Rule::Resting) {
                    (2 * state.rest.1).clamp(1, tuning::MAX_REST)
                } else {
                    0
                };
                (state.trials, state.rest) = (trials, (rest, rest));
                state.slow_turns = if mostly_timed_out {
                    state.slow_turns.saturating_add(1)
                } else {
                    0
                };
                let recipe = self.scope.recipe;
                if recipe.is_endless(self.scope.recipe.strategies[turn.strategy].0) {
                    state.refusals[slot] = 0;
                } else {
                    // Its cases went to every solver that reads them.
                    let all = state.refusals.iter_mut().skip(turn.strategy).step_by(width);
                    all.for_each(|refusals| *refusals = tuning::MAX_REFUSALS);
                }
                let is_new = !std::mem::replace(&mut state.is_used, true)
                    && turn.seed < self.scope.seeds.len();
                self.used.extend(is_new.then_some(turn.seed));
                self.skipped -= usize::from(state.reason.take().is_some());
                return None;
            }
        };
        self.skip(turn.seed, reason)
    }

    pub fn drop_seed(&mut self, seed: usize, reason: String) -> Option<String> {
        self.seeds[seed].refusals.fill(tuning::MAX_REFUSALS);
        self.skip(seed, reason)
    }

    fn skip(&mut self, seed: usize, reason: String) -> Option<String> {
        let state = &mut self.seeds[seed];
        if state.is_used || state.reason.is_some() || seed >= self.scope.seeds.len() {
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
        (self.used.len(), self.skipped)
    }

    pub fn waiting_count(&self) -> usize {
        self.seeds
            .iter()
            .filter(|it| it.has_waited && !it.is_used && it.is_open())
            .count()
    }

    pub fn first_reason(&self) -> Option<String> {
        self.seeds.iter().find_map(|state| state.reason.clone())
    }
}

#[cfg(test)]
mod tests;
