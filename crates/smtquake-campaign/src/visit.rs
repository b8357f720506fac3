//! One turn: a strategy makes cases of one seed for a slice of time, and the solvers are tested on each.

mod batch;
mod feedback;
pub mod reasoning;

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use smtquake_lang::Rng;
use smtquake_oracle::{Execution, Invocation, Spent, Target};
use smtquake_solver::tier::Tier;
use smtquake_solver::{Answer, Ending, Pace};
use smtquake_strategy::{Identity, Outcome, Seed};
use smtquake_triage::Pending;
use smtquake_triage::store::Origin;
use tracing::trace;

use super::bandit::TurnYield;
use super::schedule::{Preflight, Purpose, Turn, Visited};
use super::test::{SeedSolver, Test};
use crate::cases::{Cases, Made, Order, lacking_commands};
use crate::helper_solvers::CaseHelpers;
use crate::tuning;
use crate::worker::{LARGEST_SEED, Workers};
use crate::{Rule, corpus, time_limit};

/// A turn under way.
struct Visit<'v, 'c> {
    turn: &'v Turn,
    order: &'v Order<'v>,
    seed_solvers: &'v mut [SeedSolver<'c>],
    turn_yield: &'v mut TurnYield,
    new_bugs: &'v mut Vec<Pending>,
    /// The solver time that earlier tests of the turn have been charged.
    charged: Duration,
    tests: u64,
    failures: u32,
    timeouts: u64,
    /// The next would mostly end alike, and a time-out there takes several times as long.
    has_failed_self_check: bool,
    /// The tests since the last that found something, and whether those are too many.
    since_find: u32,
    is_exhausted: bool,
}

struct Tested {
    /// Whether all solvers answered in time and with no finding, and one decided a check.
    went_well: bool,
    outcomes: Vec<Outcome>,
}

impl<'c> Workers<'c> {
    /// Adds the tests and the new behaviour to `turn_yield`.
    pub(super) fn visit(
        &self,
        turn: &Turn,
        turn_yield: &mut TurnYield,
        new_bugs: &mut Vec<Pending>,
        rng: &mut Rng,
    ) -> Result<Visited> {
        let (plan, target, arrived) = (self.plan, &self.plan.targets[turn.target], Instant::now());
        let strategy = match turn.purpose {
            Purpose::Measure => &Identity,
            _ => plan.recipe.strategies[turn.strategy].0,
        };
        let in_seed = |reason: &str| format!("{}: {reason}", turn.file.path.display());
        let aim = match &self.aims[turn.target] {
            Ok(aim) => aim,
            Err(obstacle) => return Ok(Visited::BadForSolver(in_seed(&obstacle.to_string()))),
        };
        if let Some(reason) = lacking_commands(
            strategy,
            &CaseHelpers::new(&self.helpers, target, Duration::MAX),
        ) {
            return Ok(Visited::BadForStrategy(
                in_seed(&reason),
                turn.trials.clone(),
            ));
        }
        let read = if strategy.is_endless() {
            turn.file.read_slice(LARGEST_SEED, rng)
        } else {
            turn.file.read_within(LARGEST_SEED)
        };
        let (text, script) = match read {
            Ok(read) => read,
            Err(error) => return Ok(Visited::BadSeed(format!("{error:#}"))),
        };
        let seed = aim.seed(&turn.file, &script);
        drop(script);
        let seed = match seed {
            Ok(seed) => Arc::new(seed),
            // No probe runs after the end, so the solver only seems to lack something.
            Err(_) if self.clock.must_stop() => return Ok(Visited::Cut),
            Err(reason) => return Ok(Visited::BadForSolver(in_seed(&reason))),
        };
        let command_lines = target.solver().seed_arguments(&text);
        let seed_tier = aim.tier_of_seed(&seed, command_lines.first().map_or(&[], Vec::as_slice));
        let open_tier = turn.tier.clamp(aim.least, aim.most);
        if seed_tier > open_tier && turn.may_defer {
            return Ok(Visited::Deferred(seed_tier));
        }
        let mut trials = turn.trials.clone();
        let mut seed_solvers = self.seed_solvers(&seed, &text, turn, &mut trials)?;
        if self.clock.must_stop() {
            return Ok(Visited::Cut);
        }
        if let Some(Preflight::Refused(reason)) = &trials[turn.target] {
            return Ok(Visited::BadForSolver(in_seed(reason)));
        }

        let has_timed_out = trials[turn.target]
            .as_ref()
            .is_some_and(Preflight::has_timed_out);
        if has_timed_out
            && turn.is_over_budget
            && turn.slow_turns == 0
            && plan.recipe.is_endless(strategy)
        {
            return Ok(Visited::Slow);
        }

        let own = seed_solvers
            .iter()
            .find(|seed_solver| seed_solver.position == turn.target);
        let solvers = CaseHelpers::new(
            &self.helpers,
            target,
            own.map_or(Duration::MAX, |own| own.soft_limit(false)),
        )
        .knowing(
            corpus::split(&text).1,
            self.observers[turn.target].names.as_ref(),
        );
        let order = &Order {
            recipe: &plan.recipe,
            aim,
            solvers: &solvers,
            seed: seed.clone(),
            partners: &plan.seeds,
            strategy,
            enumeration: self.enumerations.of_solver[turn.target].clone(),
            solvers_take_batches: Some(
                strategy.makes_batches() && self.take_batches(&seed_solvers),
            ),
            layers: plan
                .recipe
                .chosen_layers(strategy, |position| turn.layers[position]),
            tier: open_tier.max(seed_tier),
            allowance: turn.allowance,
        };
        let started = order.start(rng);
        if self.is_over() {
            return Ok(Visited::Cut);
        }
        self.refusals
            .lock()
            .record(strategy, started.as_ref().err().map(String::as_str));
        let mut cases = match started {
            Ok(cases) => cases,
            Err(reason) => return Ok(Visited::BadForStrategy(in_seed(&reason), trials)),
        };
        let mut visit = Visit {
            turn,
            order,
            seed_solvers: &mut seed_solvers,
            turn_yield,
            new_bugs,
            charged: Duration::ZERO,
            tests: 0,
            failures: 0,
            timeouts: 0,
            has_failed_self_check: false,
            since_find: 0,
            is_exhausted: false,
        };
        self.test_cases(
            &mut visit,
            &mut cases,
            self.slice(turn, arrived.elapsed()),
            rng,
        )?;
        let Visit {
            tests,
            failures,
            timeouts,
            ..
        } = visit;
        turn_yield.logic_count = cases.logic_count;
        for solver in seed_solvers {
            trials[solver.position] = Some(Preflight::Read {
                time: solver.usual,
                needs_widest_logic: solver.needs_widest_logic,
            });
        }
        Ok(match tests {
            0 => Visited::Cut,
            _ => Visited::Tested {
                trials,
                was_wasteful: failures > 0 && u64::from(failures) * 8 > tests,
                mostly_timed_out: 2 * timeouts > tests,

                seed_tier: aim.share_of(seed_tier),
            },
        })
    }

    /// How long a turn tests, after a set-up of this length.
    fn slice(&self, turn: &Turn, set_up: Duration) -> Duration {
        let plan = self.plan;
        if turn.is_first && plan.seeds.len() > tuning::FEW_SEEDS {
            let for_each_seed = plan.time.map_or(Duration::MAX, |time| {
                time.mul_f64(plan.jobs as f64 / plan.seeds.len() as f64 / 2.0)
            });
            return for_each_seed.clamp(tuning::SHORTEST_FIRST_TURN, tuning::FIRST_TURN_TIME);
        }
        let usual = if turn.is_first {
            tuning::FIRST_TURN_TIME
        } else {
            tuning::TURN_TIME
        };
        usual.max((set_up * tuning::SET_UP_FACTOR).min(tuning::LONGEST_TURN))
    }

    fn test_cases(
        &self,
        visit: &mut Visit<'_, 'c>,
        cases: &mut Cases,
        slice: Duration,
        rng: &mut Rng,
    ) -> Result<()> {
        let (plan, turn) = (self.plan, visit.turn);
        // A short campaign still spreads over its seeds.
        let most = plan
            .tests
            .map_or(u64::MAX, |tests| (tests / plan.seeds.len() as u64).max(4));
        let (started, mut passed_over) = (Instant::now(), 0);
        let is_of_trigger = turn.purpose == Purpose::MutateTrigger;
        while visit.tests < most
            && (is_of_trigger || (visit.failures < tuning::MAX_FAILURES && !visit.is_exhausted))
            && (visit.tests == 0 || started.elapsed() < slice)
            && !(turn.is_over_budget && visit.timeouts > 0)
            && let Some(made) = cases.next(rng)
        {
            let batch = cases.as_batch(&made.case);
            // The first case always runs, so that a turn is never in vain.
            if visit.tests > 0
                && batch.is_none()
                && !cases.is_exhaustive()
                && !is_of_trigger
                && plan.recipe.follows(Rule::Skipping)
                && self.triage.should_skip(
                    &made.case.script,
                    &made.features,
                    &plan.targets[turn.target],
                    rng,
                )
            {
                cases.observe(false);
                trace!(
                    "passed over a {} case of {}: it looks like a common bug",
                    visit.order.strategy.name(),
                    turn.file.path.display()
                );
                passed_over += 1;
                visit.failures += u32::from(passed_over % tuning::SKIPS_IN_A_FAILURE == 0);
                continue;
            }
            let tested = match &batch {
                _ if !self.begin_test() => None,
                Some(batch) => self.test_batch(visit, &made, batch, !cases.is_exhaustive(), rng)?,
                None => self.test(visit, &made, rng)?,
            };
            let Some(Tested {
                went_well,
                outcomes,
            }) = tested
            else {
                break;
            };
            cases.observe(went_well);
            cases.learn(&outcomes, rng);
            (visit.tests, visit.failures) =
                (visit.tests + 1, visit.failures + u32::from(!went_well));
        }
        Ok(())
    }

    fn origin(&self, visit: &Visit, made: &Made) -> Origin {
        Origin {
            strategy: visit.order.strategy.name().into(),
            layers: made.layers.clone(),
            seed: visit.turn.file.path.display().to_string(),
            rng_seed: self.plan.recipe.rng_seed,
        }
    }

    fn as_test<'t>(&self, visit: &Visit, made: &'t Made, origin: &'t Origin) -> Test<'t> {
        let (
            order,
            Made {
                case,
                features,
                named,
                ..
            },
        ) = (visit.order, made);
        Test {
            case,
            features,
            origin,
            is_one_of_many: self.plan.recipe.is_endless(order.strategy)
                || visit.turn.purpose == Purpose::Measure,
            tier: order
                .tier
                .max(order.aim.rater.tier(&case.script, features, &[])),
            named,
            is_self_check: false,
            check_flags: &[],
            samples: tuning::SMALL_SAMPLES * usize::from(order.strategy.takes_only_theories()),
        }
    }

    /// Counts the solver time since the last test for what this one has. `tier` is the worst that it had for a solver.
    fn charge(&self, visit: &mut Visit, made: &Made, sent: &str, is_read: bool, tier: Tier) {
        let spent = Spent::so_far().all;
        let seconds = (spent - std::mem::replace(&mut visit.charged, spent)).as_secs_f64();
        self.tally
            .lock()
            .add_tested(&made.case, &made.features, sent, is_read, tier, seconds);
        let aim = visit.order.aim;
        let charged_tier = if tier > aim.rater.tier(&made.case.script, &made.features, &[]) {
            tier
        } else {
            made.own_tier
        };
        visit.turn_yield.tier_seconds[aim.share_of(charged_tier) as usize] += seconds;
    }

    /// `None` if the campaign ended first.
    fn test(
        &self,
        visit: &mut Visit<'_, 'c>,
        made: &Made,
        rng: &mut Rng,
    ) -> Result<Option<Tested>> {
        let (plan, order, origin) = (self.plan, visit.order, self.origin(visit, made));
        let test @ Test {
            case,
            is_one_of_many,
            ..
        } = self.as_test(visit, made, &origin);
        let (mut executions, tier) = self.execute_case(test, visit.seed_solvers, rng)?;
        let has_ending = |ending| {
            executions
                .iter()
                .any(|execution| execution.run.ending == ending)
        };
        // A call that the campaign's end cut short is no test.
        let has_crashed = executions
            .iter()
            .any(|execution| execution.reply.crash.is_some());
        if self.clock.must_stop()
            && !has_crashed
            && (has_ending(Ending::TimeLimit) || has_ending(Ending::Interrupted))
        {
            return Ok(None);
        }
        visit.timeouts += u64::from(has_ending(Ending::TimeLimit));
        self.tally
            .lock()
            .add_test(order.strategy.name(), case, &executions);
        let observed = self.observe(case, &mut executions);
        let is_read = !executions.iter().all(Execution::is_rejected);
        let own = executions
            .iter()
            .find(|it| plan.targets[visit.turn.target].ran(it))
            .or(executions.first());
        let sent = own.map(|it| it.invocation.text.clone()).unwrap_or_default();
        let said_unsat = |solver: &&SeedSolver| {
            executions.iter().any(|it| {
                solver.target.ran(it)
                    && it
                        .reply
                        .checks
                        .iter()
                        .any(|check| check.answer == Answer::Unsat)
            })
        };
        let mut to_check = Vec::from_iter(visit.seed_solvers.iter().filter(said_unsat));
        to_check.retain(|_| {
            plan.self_check_share >= 1.0
                || (is_one_of_many
                    && !visit.has_failed_self_check
                    && rng.chance(plan.self_check_share))
        });

        // A solver that says `unknown` to all of a kind of case is better tested on another.
        let is_decided = executions
            .iter()
            .flat_map(|it| &it.reply.checks)
            .any(|check| check.answer != Answer::Unknown)
            || executions.iter().any(|it| it.answered_questions() > 0);
        let own = executions
            .iter()
            .find(|it| visit.turn.asks_for_reasoning && plan.targets[visit.turn.target].ran(it));
        let is_unsat = own.and_then(|it| reasoning::unsat_checks(case, it));
        let outcome = crate::batch::outcome(case, &executions);
        let judged = self.judge_case(test, executions, visit.new_bugs)?;
        let mut went_well = judged.went_well && is_decided;
        for solver in to_check {
            if went_well && !self.self_check(test, solver, rng, visit.new_bugs)? {
                (went_well, visit.has_failed_self_check) = (false, true);
            }
        }
        if let Some(is_unsat) = is_unsat.filter(|_| went_well) {
            self.test_reasoning(visit, test, &is_unsat, rng)?;
        }

        self.charge(visit, made, &sent, is_read, tier);
        visit.turn_yield.tests += f64::from(went_well);
        self.take_feedback(visit, made, &observed, went_well);
        let outcome = Outcome {
            is_judged: is_decided && judged.leaves_nothing_open,
            ..outcome
        };
        Ok(Some(Tested {
            went_well,
            outcomes: vec![outcome],
        }))
    }

    /// Gives the seed itself to each solver that has not answered it yet.
    fn seed_solvers(
        &self,
        seed: &Seed,
        text: &str,
        turn: &Turn,
        trials: &mut [Option<Preflight>],
    ) -> Result<Vec<SeedSolver<'c>>> {
        let (slow_turns, is_over_budget) = (turn.slow_turns, turn.is_over_budget);
        let mut seed_solvers = Vec::new();
        for (position, (target, trial)) in self.plan.targets.iter().zip(trials).enumerate() {
            let is_due = trial.as_ref().is_none_or(Preflight::has_timed_out);
            if is_due && target.dialect().lacks(&seed.features).is_none() {
                *trial =
                    Some(self.preflight(seed, target, time_limit::for_seed(target, slow_turns))?);
            }
            if let Some(Preflight::Read {
                time: usual,
                needs_widest_logic,
            }) = *trial
            {
                let command_lines = target.solver().seed_arguments(text);
                seed_solvers.push(SeedSolver {
                    position,
                    target,
                    usual,
                    slow_turns,
                    is_over_budget,
                    needs_widest_logic,
                    command_lines,
                });
            }
        }
        Ok(seed_solvers)
    }

    fn preflight(&self, seed: &Seed, target: &Target, soft_limit: Duration) -> Result<Preflight> {
        let (mut script, mut rejection) = (seed.script(), String::new());
        for needs_widest_logic in [false]
            .into_iter()
            .chain(self.plan.recipe.aim.logic.is_none().then_some(true))
        {
            if needs_widest_logic {
                script.set_logic(seed.features.widest_logic());
            }
            let invocation = Invocation::of_script(&script, &seed.features, target, &[], false);
            let execution =
                invocation.execute_at(target, &self.limits(), Pace::within(soft_limit))?;
            if !execution.is_rejected() {
                let time = [
                    (execution.run.ending != Ending::TimeLimit).then(|| execution.cost()),
                    None,
                ];
                return Ok(Preflight::Read {
                    time,
                    needs_widest_logic,
                });
            }
            rejection = execution.reply.rejection.unwrap_or_default();
        }
        Ok(Preflight::Refused(format!(
            "{} rejects it: {rejection}",
            target.name()
        )))
    }
}
