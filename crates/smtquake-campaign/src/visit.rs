//! One turn: a strategy makes cases of one seed for a slice of time, and the solvers are tested on each.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use smtquake_lang::logic::Features;
use smtquake_lang::print::print_script;
use smtquake_lang::theory::Theory;
use smtquake_lang::{Dialect, Rng};
use smtquake_oracle::{Execution, Invocation, Target, without_settings};
use smtquake_solver::{Ending, Pace};
use smtquake_strategy::{Case, Context, Layer, Seed};
use smtquake_triage::Pending;
use smtquake_triage::store::Origin;
use tracing::trace;

use super::bandit::TurnYield;
use super::schedule::{Preflight, Source, Turn, Visited};
use super::test::{SeedSolver, Test};
use crate::helper_solvers::CaseHelpers;
use crate::time_limit;
use crate::tuning;
use crate::worker::{LARGEST_SEED, Workers};

/// Gives the names of those that changed the case.
fn apply_layers(layers: &[&dyn Layer], case: &mut Case, context: &mut Context) -> Vec<String> {
    let mut names = Vec::new();
    for layer in layers {
        let before = case.script.commands.clone();
        layer.apply(case, context);
        names.extend((case.script.commands != before).then(|| layer.name().to_owned()));
    }
    names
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
        let strategy = plan.recipe.strategies[turn.strategy].0;
        let in_seed = |reason: &str| format!("{}: {reason}", turn.source);
        let (text, seed, cursor) = match &turn.source {
            Source::Cursor(cursor) => ("".into(), Ok(Seed::empty()), *cursor),
            Source::Seed(file) => match file.read_within(LARGEST_SEED) {
                Ok((text, script)) => (text, Seed::new(&script, target.dialect()), 0),
                Err(error) => return Ok(Visited::BadSeed(format!("{error:#}"))),
            },
        };
        let seed = match seed {
            Ok(seed) => Arc::new(seed),
            // No probe runs after the end, so the solver only seems to lack something.
            Err(_) if self.clock.must_stop() => return Ok(Visited::Cut),
            Err(reason) => return Ok(Visited::BadForSolver(in_seed(&reason))),
        };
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
        );
        let mut settings = Cow::Borrowed(&plan.recipe.settings);
        turn.aim
            .into_iter()
            .for_each(|theory| settings.to_mut().focus.theories = vec![theory]);
        let mut context = Context {
            rng,
            dialect: target.dialect(),
            settings: &settings,
            solvers: &solvers,
        };
        let mut generator =
            match plan
                .recipe
                .start(strategy, &seed, &plan.seeds, cursor, &mut context)
            {
                Ok(generator) => generator,
                Err(reason) => return Ok(Visited::BadForStrategy(in_seed(&reason), trials)),
            };
        let layers = plan
            .recipe
            .chosen_layers(strategy, |position| turn.layers[position]);
        let mut origin = Origin {
            strategy: strategy.name().into(),
            layers: Vec::new(),
            seed: turn.source.to_string(),
            rng_seed: plan.recipe.rng_seed,
        };
        // A short campaign still spreads over its seeds.
        let most = plan
            .tests
            .map_or(u64::MAX, |tests| (tests / plan.seeds.len() as u64).max(4));
        let slice = (if turn.is_first {
            tuning::FIRST_TURN_TIME
        } else {
            tuning::TURN_TIME
        })
        .max((arrived.elapsed() * tuning::SET_UP_FACTOR).min(tuning::LONGEST_TURN));
        let (started, mut tests, mut failures, mut passed_over, mut timeouts) =
            (Instant::now(), 0, 0, 0, 0);
        let is_one_of_many = plan.recipe.is_endless(strategy);
        while tests < most
            && failures < tuning::MAX_FAILURES
            && (tests == 0 || started.elapsed() < slice)
        {
            let Some(mut case) = generator.next(&mut context) else {
                break;
            };
            origin.layers = apply_layers(&layers, &mut case, &mut context);
            let features = Features::of_script(&case.script);
            // The first case always runs, so that a turn is never in vain.
            if tests > 0
                && self
                    .triage
                    .should_skip(&case.script, &features, target, context.rng)
            {
                generator.observe(false);
                trace!(
                    "passed over a {} case of {}: it looks like a common bug",
                    origin.strategy, origin.seed
                );
                passed_over += 1;
                failures += u32::from(passed_over % tuning::SKIPS_IN_A_FAILURE == 0);
                continue;
            }
            if !self.begin_test() {
                break;
            }
            let test = Test {
                case: &case,
                features: &features,
                origin: &origin,
                is_one_of_many,
            };
            let executions = self.execute_case(test, &mut seed_solvers, context.rng)?;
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
                break;
            }
            timeouts += u64::from(has_ending(Ending::TimeLimit));
            self.tally
                .lock()
                .add_test(strategy.name(), &case, &executions);
            let novelty = self.novelty(&executions);
            let is_novel = novelty == Some(true);
            turn_yield.is_watched |= novelty.is_some();
            let went_well = self.judge_case(test, executions, new_bugs)?;
            turn_yield.tests += f64::from(went_well);
            turn_yield.novelties += f64::from(is_novel);
            if is_novel && went_well && plan.recipe.is_all_endless() && !features.foreign {
                self.keep_as_seed(&case, turn.seed);
            }
            generator.observe(went_well);
            (tests, failures) = (tests + 1, failures + u32::from(!went_well));
            if turn.is_over_budget && timeouts > 0 {
                break;
            }
        }
        for solver in seed_solvers {
            trials[solver.position] = Some(Preflight::Read {
                time: solver.usual,
                needs_widest_logic: solver.needs_widest_logic,
            });
        }
        let theories = seed.features.theories.iter().copied();
        Ok(match tests {
            0 if self.is_over() => Visited::Cut,
            0 => Visited::BadForStrategy(
                in_seed(&format!("{} makes no case of it", strategy.name())),
                trials,
            ),
            _ => Visited::Tested {
                trials,
                theories: theories.filter(|&it| it != Theory::Core).collect(),
                was_wasteful: failures > 0 && u64::from(failures) * 8 > tests,
                mostly_timed_out: 2 * timeouts > tests,
                cursor: generator.cursor(),
            },
        })
    }

    /// Whether any feedback saw something new. `None` if none had anything to go by.
    fn novelty(&self, executions: &[Execution]) -> Option<bool> {
        let mut novelty = None;
        for (target, kinds) in self.plan.targets.iter().zip(&self.feedback) {
            for execution in executions.iter().filter(|execution| target.ran(execution)) {
                kinds
                    .lock()
                    .iter_mut()
                    .for_each(|kind| novelty = novelty.max(kind.is_new(execution)));
            }
        }
        novelty
    }

    fn keep_as_seed(&self, case: &Case, parent: usize) {
        let text = print_script(&without_settings(&case.script), Dialect::standard());
        if let Some(file) = (text.len() <= tuning::LARGEST_KEPT)
            .then(|| self.kept.add(&text))
            .flatten()
        {
            self.tally.lock().add_kept();
            let dropped = self.schedule.lock().keep(file, parent);
            dropped.iter().for_each(|file| self.kept.remove(file));
        }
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
        for needs_widest_logic in [false, true] {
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
