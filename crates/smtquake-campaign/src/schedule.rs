//! Whose turn it is: which seed, for which solver, by which strategy.

use std::time::Duration;

use smtquake_files::input::SeedFile;
use smtquake_lang::Rng;
use smtquake_lang::theory::Theory;
use smtquake_triage::store::MOST_KEPT;

use super::bandit::{Arm, TurnYield};
use super::choice::Choices;
use crate::Recipe;
use crate::time_limit::Retries;

/// A strategy's start can fail by chance, so it gets a second try.
const MAX_REFUSALS: u8 = 2;
/// The most rounds that a wasteful seed sits out, so that each still comes back.
const MAX_REST: u32 = 64;
/// A seed whose cases mostly timed out in this many turns in a row is dropped, while there are others.
const MAX_SLOW_TURNS: u8 = 3;
/// That can be bad luck, so it gets one more turn after this many rounds.
const RETRY_ROUNDS: u64 = 50;
/// With this few seeds, each has a turn before any has a second.
const FEW_SEEDS: usize = 100;
/// The most of the turns that go to favourites while some seeds have had none.
const FIRST_ROUND_FAVOURITES: f64 = 0.7;
/// A favourite is drawn by weight among this many seeds.
const CANDIDATES: usize = 24;

pub struct Turn {
    pub seed: usize,
    pub file: SeedFile,
    pub target: usize,
    pub strategy: usize,
    /// Whether each of the recipe's layers is on.
    pub layers: Vec<bool>,
    /// A theory for the strategy to bring in.
    pub aim: Option<Theory>,
    /// Whether the seed was drawn by its score, and not by the round.
    pub is_favourite: bool,
    pub is_first: bool,
    /// Whether time-outs are over their share, so that the first one ends the turn.
    pub is_over_budget: bool,
    pub slow_turns: u8,
    /// How each solver took the seed itself, as far as that is known.
    pub trials: Vec<Option<Preflight>>,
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

pub enum Visited {
    /// No solver can use the seed.
    BadSeed(String),
    /// The turn's solver cannot.
    BadForSolver(String),
    /// The turn's strategy cannot.
    BadForStrategy(String, Vec<Option<Preflight>>),
    Tested {
        trials: Vec<Option<Preflight>>,
        theories: Vec<Theory>,
        /// Whether it was cut short by time-outs, rejections or known bugs.
        was_wasteful: bool,
        mostly_timed_out: bool,
    },
    /// The seed itself timed out, and there is no time to spare for its cases.
    Slow,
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
    reason: Option<String>,
    is_used: bool,
    /// The rounds that it still sits out, and how many it sat out last.
    rest: (u32, u32),
    slow_turns: u8,
    turns_out: u32,
    theories: Vec<Theory>,
    arm: Arm,
    /// One for each strategy, once it has had a turn.
    strategy_arms: Vec<Arm>,
}

impl SeedState {
    fn new(file: SeedFile, scope: Scope) -> SeedState {
        let (reason, is_used, rest, slow_turns, turns_out, theories, arm, strategy_arms) =
            Default::default();
        let refusals = vec![0; scope.solvers * scope.recipe.strategies.len()];
        let trials = vec![None; scope.solvers];
        SeedState {
            file,
            refusals,
            trials,
            reason,
            is_used,
            rest,
            slow_turns,
            turns_out,
            theories,
            arm,
            strategy_arms,
        }
    }

    fn is_open(&self) -> bool {
        self.refusals
            .iter()
            .any(|&refusals| refusals < MAX_REFUSALS)
    }
}

/// What there is to choose from.
#[derive(Clone, Copy)]
pub struct Scope<'s> {
    pub recipe: &'s Recipe,
    pub seeds: &'s [SeedFile],
    pub solvers: usize,
    /// Whether all is chosen evenly, and not by what it yields.
    pub is_uniform: bool,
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
    /// For each solver, the theories that it has been seen to have.
    theories: Vec<Vec<Theory>>,
    turns_out: usize,
    skipped: usize,
    pub retries: Retries,
}

impl<'s> Schedule<'s> {
    pub fn new(scope: Scope<'s>, kept: Vec<SeedFile>, rng: Rng) -> Self {
        let files = scope.seeds.iter().cloned().chain(kept);
        Schedule {
            scope,
            rng,
            choices: Choices::new(scope.recipe, scope.is_uniform),
            seeds: files.map(|file| SeedState::new(file, scope)).collect(),
            round: Vec::new(),
            rounds: 0,
            used: Vec::new(),
            theories: vec![Vec::new(); scope.solvers],
            turns_out: 0,
            skipped: 0,
            retries: Retries::default(),
        }
    }

    pub fn next(&mut self) -> Next {
        loop {
            let favourite = self.favourite();
            if favourite.is_none() && self.round.is_empty() {
                self.start_round();
            }
            let Some(seed) = favourite.or_else(|| self.round.pop()) else {
                return if self.turns_out == 0 {
                    Next::Done
                } else {
                    Next::Wait
                };
            };
            if let Some(turn) = self.turn(seed, favourite.is_some()) {
                self.turns_out += 1;
                self.seeds[seed].turns_out += 1;
                return Next::Visit(turn);
            }
        }
    }

    fn favourite(&mut self) -> Option<usize> {
        let (given, is_first_round) = (
            self.scope.seeds.len(),
            self.rounds <= 1 && !self.round.is_empty(),
        );
        let must_go_round = is_first_round && (given <= FEW_SEEDS || self.scope.tests.is_some());
        // The best of a few seeds is no better than the next new one.
        let used = self.used.len() as f64;
        let most = if is_first_round && !self.choices.baseline.is_over_budget() {
            FIRST_ROUND_FAVOURITES * used / (used + CANDIDATES as f64)
        } else {
            1.0
        };
        if self.used.is_empty()
            || must_go_round
            || !self.rng.chance(self.choices.favourite_chance().min(most))
        {
            return None;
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
        let candidates: Vec<usize> = (0..CANDIDATES).map(draw).collect();
        let weights: Vec<f64> = candidates
            .iter()
            .map(|&seed| self.weight(&self.seeds[seed]))
            .collect();
        self.rng
            .weighted(&weights)
            .map(|position| candidates[position])
    }

    fn weight(&self, state: &SeedState) -> f64 {
        if !state.is_open() || state.slow_turns >= MAX_SLOW_TURNS {
            return 0.0;
        }
        let score = state.arm.score().powi(2) * self.choices.theory_score(&state.theories);
        score * self.choices.baseline.timeout_penalty(state.arm.waste(0.1))
            / f64::from(1 + state.rest.1)
    }

    fn start_round(&mut self) {
        let given = &mut self.seeds[..self.scope.seeds.len()];
        for state in given
            .iter_mut()
            .filter(|_| self.rounds % RETRY_ROUNDS == RETRY_ROUNDS - 1)
        {
            state.slow_turns = state.slow_turns.min(MAX_SLOW_TURNS - 1);
        }
        let all_are_slow = given
            .iter()
            .all(|state| !state.is_open() || state.slow_turns >= MAX_SLOW_TURNS);
        let is_in = |state: &SeedState| {
            state.is_open() && (all_are_slow || state.slow_turns < MAX_SLOW_TURNS)
        };
        let least_rest = given
            .iter()
            .filter(|state| is_in(state))
            .map(|state| state.rest.0)
            .min()
            .unwrap_or(0);
        for (position, state) in given
            .iter_mut()
            .enumerate()
            .filter(|(_, state)| is_in(state))
        {
            self.round
                .extend((state.rest.0 == least_rest).then_some(position));
            state.rest.0 = state.rest.0.saturating_sub(least_rest + 1);
        }
        self.rng.shuffle(&mut self.round);
        self.rounds += 1;
    }

    fn turn(&mut self, seed: usize, is_favourite: bool) -> Option<Turn> {
        let (recipe, state, rng) = (self.scope.recipe, &mut self.seeds[seed], &mut self.rng);
        let width = recipe.strategies.len();
        let is_open = |target: usize, strategy: usize| {
            state.refusals[target * width + strategy] < MAX_REFUSALS
        };
        let targets: Vec<usize> = (0..self.scope.solvers)
            .filter(|&target| (0..width).any(|s| is_open(target, s)))
            .collect();
        let target = *rng.pick(&targets)?;
        let arm = |s: usize| {
            is_open(target, s).then(|| state.strategy_arms.get(s).copied().unwrap_or_default())
        };
        let strategy = self.choices.strategy(state.arm.waste(0.0), arm, rng)?;
        if !recipe.is_endless(recipe.strategies[strategy].0) {
            state.refusals[target * width + strategy] = MAX_REFUSALS;
        }
        Some(Turn {
            seed,
            file: state.file.clone(),
            target,
            strategy,
            layers: self.choices.layers(rng),
            aim: self
                .choices
                .aim(strategy, &self.theories[target], rng)
                .filter(|_| state.is_used),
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
        let (width, state) = (
            self.scope.recipe.strategies.len(),
            &mut self.seeds[turn.seed],
        );
        state.turns_out -= 1;
        if let Visited::Tested { theories, .. } = &visited {
            state.theories.clone_from(theories);
            let known = &mut self.theories[turn.target];
            known.extend(theories);
            known.sort();
            known.dedup();
        }
        if let Some(relative) = self.choices.credit(turn, &state.theories, turn_yield) {
            state.arm.credit(&relative);
            state.strategy_arms.resize(width, Arm::default());
            state.strategy_arms[turn.strategy].credit(&relative);
        }
        let own = turn.target * width..(turn.target + 1) * width;
        let reason = match visited {
            Visited::Cut => return None,
            Visited::Slow => {
                (state.slow_turns, state.rest) = (1, (1, 1));
                return None;
            }
            Visited::BadSeed(reason) => return self.drop_seed(turn.seed, reason),
            Visited::BadForSolver(reason) => {
                state.refusals[own].fill(MAX_REFUSALS);
                reason
            }
            Visited::BadForStrategy(reason, trials) => {
                // Without the aim it may do.
                let refusals = &mut state.refusals[own.start + turn.strategy];
                (*refusals, state.trials) =
                    (refusals.saturating_add(turn.aim.is_none().into()), trials);
                reason
            }
            Visited::Tested {
                trials,
                was_wasteful,
                mostly_timed_out,
                ..
            } => {
                let rest = if was_wasteful {
                    (2 * state.rest.1).clamp(1, MAX_REST)
                } else {
                    0
                };
                (state.trials, state.rest) = (trials, (rest, rest));
                state.slow_turns = if mostly_timed_out {
                    state.slow_turns.saturating_add(1)
                } else {
                    0
                };
                if self
                    .scope
                    .recipe
                    .is_endless(self.scope.recipe.strategies[turn.strategy].0)
                {
                    state.refusals[own.start + turn.strategy] = 0;
                } else {
                    // Its cases went to every solver that reads them.
                    let all = state.refusals.iter_mut().skip(turn.strategy).step_by(width);
                    all.for_each(|refusals| *refusals = MAX_REFUSALS);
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

    /// Takes a case as a seed. Gives the one that made room for it, which may be that case itself.
    pub fn keep(&mut self, file: SeedFile, parent: usize) -> Option<SeedFile> {
        let arm = self.seeds[parent].arm.for_offspring();
        let (given, new) = (
            self.scope.seeds.len(),
            SeedState {
                arm,
                ..SeedState::new(file, self.scope)
            },
        );
        let kept = self.seeds.len() - given;
        if kept < MOST_KEPT {
            self.seeds.push(new);
            return None;
        }
        let candidates: Vec<usize> = (0..CANDIDATES)
            .map(|_| given + self.rng.below(kept))
            .collect();
        let idle = candidates
            .into_iter()
            .filter(|&seed| self.seeds[seed].turns_out == 0);
        let weakest = idle.min_by(|&a, &b| {
            self.weight(&self.seeds[a])
                .total_cmp(&self.weight(&self.seeds[b]))
        });
        Some(match weakest {
            Some(seed) => std::mem::replace(&mut self.seeds[seed], new).file,
            None => new.file,
        })
    }

    pub fn drop_seed(&mut self, seed: usize, reason: String) -> Option<String> {
        self.seeds[seed].refusals.fill(MAX_REFUSALS);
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

    pub fn first_reason(&self) -> Option<String> {
        self.seeds.iter().find_map(|state| state.reason.clone())
    }
}

#[cfg(test)]
mod tests {
    use smtquake_strategy::{STRATEGIES, Settings};

    use super::*;

    /// The seeds of the first turns, if each turn goes as `outcome` says.
    fn turns(
        strategy: &str,
        seeds: usize,
        most: usize,
        outcome: impl Fn(usize) -> Visited,
    ) -> Vec<usize> {
        let strategies = STRATEGIES
            .iter()
            .filter(|it| it.name() == strategy)
            .map(|&it| (it, 1))
            .collect();
        let recipe = Recipe {
            strategies,
            layers: Vec::new(),
            settings: Settings::default(),
            rng_seed: 1,
        };
        let seeds: Vec<SeedFile> = (0..seeds)
            .map(|number| SeedFile::at(number.to_string().into()))
            .collect();
        let scope = Scope {
            recipe: &recipe,
            seeds: &seeds,
            solvers: 1,
            is_uniform: false,
            tests: None,
        };
        let mut schedule = Schedule::new(scope, Vec::new(), Rng::new(1));
        let next = || {
            let Next::Visit(turn) = schedule.next() else {
                return None;
            };
            schedule.record(
                &turn,
                outcome(turn.seed),
                TurnYield {
                    seconds: 0.1,
                    tests: 1.0,
                    ..TurnYield::default()
                },
            );
            Some(turn.seed)
        };
        std::iter::from_fn(next).take(most).collect()
    }

    fn tested(mostly_timed_out: bool) -> Visited {
        Visited::Tested {
            trials: vec![None],
            theories: Vec::new(),
            was_wasteful: mostly_timed_out,
            mostly_timed_out,
        }
    }

    #[test]
    fn each_seed_has_a_turn_before_any_has_a_second_and_a_finite_strategy_ends() {
        for (strategy, most) in [("storm", 5), ("identity", 100)] {
            let mut order = turns(strategy, 5, most, |_| tested(false));
            order.sort();
            assert_eq!(order, [0, 1, 2, 3, 4]);
        }
    }

    #[test]
    fn a_bad_seed_never_comes_back_and_a_slow_one_seldom() {
        let order = turns("storm", 4, 200, |seed| {
            if seed == 0 {
                Visited::BadSeed("bad".into())
            } else {
                tested(seed == 1)
            }
        });
        let turns_of = |seed| order.iter().filter(|&&it| it == seed).count();
        assert!(
            turns_of(0) == 1 && turns_of(1) < 8 && turns_of(2) > 50,
            "{order:?}"
        );
    }
}
