//! One turn: a strategy makes cases of one seed for a slice of time, and the solvers are tested on each.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use smtquake_lang::Rng;
use smtquake_solver::Ending;
use smtquake_strategy::{Context, Seed};

use super::Campaign;
use super::schedule::{Preflight, Turn, Visited};
use super::test::{Reader, widen_logic};
use crate::advisers::Advice;
use crate::oracle::Question;
use crate::store::Origin;
use crate::sync::lock;
use crate::target::Target;

const SLICE: Duration = Duration::from_secs(1);
const PREFLIGHT_TIME: Duration = Duration::from_secs(1);
/// A case gets this many times what its seed took, and at least `LEAST_TIME`.
const TIME_FACTOR: u32 = 8;
const LEAST_TIME: Duration = Duration::from_millis(300);
/// A turn ends after this many time-outs, rejections and findings.
const MAX_MISHAPS: u32 = 3;
const PASSES_IN_A_MISHAP: u32 = 16;

impl<'c> Campaign<'c> {
    pub(super) fn visit(&self, turn: &Turn, rng: &mut Rng) -> Result<Visited> {
        let (plan, target) = (self.plan, &self.plan.targets[turn.target]);
        let (file, strategy) = (&plan.seeds[turn.seed], plan.recipe.strategies[turn.strategy].0);
        let in_seed = |reason: &str| format!("{}: {reason}", file.path.display());
        let (text, script) = match file.read() {
            Ok(read) => read,
            Err(error) => return Ok(Visited::BadSeed(format!("{error:#}"))),
        };
        let seed = match Seed::new(&script, target.dialect()) {
            Ok(seed) => Arc::new(seed),
            Err(reason) => return Ok(Visited::BadForSolver(in_seed(&reason))),
        };
        let mut trials = turn.trials.clone();
        let readers = self.readers(&seed, &text, &mut trials)?;
        if self.must_stop() {
            return Ok(Visited::Cut);
        }
        if let Some(Preflight::Refused(reason)) = &trials[turn.target] {
            return Ok(Visited::BadForSolver(in_seed(reason)));
        }

        let solvers = Advice::new(&self.advisers, target);
        let mut context =
            Context { rng, dialect: target.dialect(), settings: &plan.recipe.settings, solvers: &solvers };
        let mut generator = match plan.recipe.start(strategy, &seed, &plan.seeds, &mut context) {
            Ok(generator) => generator,
            Err(reason) => return Ok(Visited::BadForStrategy(in_seed(&reason), trials)),
        };
        // A short campaign still spreads over its seeds.
        let most = plan.tests.map_or(u64::MAX, |tests| (tests / plan.seeds.len() as u64).max(4));
        let (started, mut tests, mut mishaps, mut passed_over) = (Instant::now(), 0, 0, 0);
        while tests < most && mishaps < MAX_MISHAPS && (tests == 0 || started.elapsed() < SLICE) {
            let Some(mut case) = generator.next(&mut context) else { break };
            let layers = plan.recipe.apply_layers(strategy, &mut case, &mut context);
            // The first case always runs, so that a turn is never in vain.
            if tests > 0 && self.is_old_ground(&case, target, context.rng) {
                generator.hear(false);
                passed_over += 1;
                mishaps += u32::from(passed_over % PASSES_IN_A_MISHAP == 0);
                continue;
            }
            if !self.begin_test() {
                break;
            }
            let origin = Origin {
                strategy: strategy.name().into(),
                layers,
                seed: file.path.display().to_string(),
                rng_seed: plan.recipe.rng_seed,
            };
            let hearings = self.hear(&case, &readers, plan.recipe.is_endless(strategy), context.rng)?;
            // A call that the campaign's end cut short is no test.
            if self.must_stop()
                && hearings.iter().any(|h| matches!(h.run.ending, Ending::TimeLimit | Ending::Interrupted))
            {
                break;
            }
            lock(&self.tally).add_test(strategy.name(), &case, &hearings);
            let went_well = self.judge_case(&case, hearings, &origin)?;
            generator.hear(went_well);
            (tests, mishaps) = (tests + 1, mishaps + u32::from(!went_well));
        }
        Ok(match tests {
            0 if self.is_over() => Visited::Cut,
            0 => {
                Visited::BadForStrategy(in_seed(&format!("{} makes no case of it", strategy.name())), trials)
            }
            _ => Visited::Tested { trials, was_wasteful: mishaps > 0 && u64::from(mishaps) * 8 > tests },
        })
    }

    /// Gives the seed itself to each solver that has not had it yet.
    fn readers(&self, seed: &Seed, text: &str, trials: &mut [Option<Preflight>]) -> Result<Vec<Reader<'c>>> {
        let mut readers = Vec::new();
        for (target, trial) in self.plan.targets.iter().zip(trials) {
            if trial.is_none() && target.dialect().lacks(&seed.features).is_none() {
                *trial = Some(self.preflight(seed, target)?);
            }
            if let Some(Preflight::Read { time, needs_widest_logic }) = *trial {
                // The cases of a hard seed are often easy, and the others are not worth the wait.
                let time = time.map_or(PREFLIGHT_TIME, |time| (time * TIME_FACTOR).max(LEAST_TIME));
                let command_lines = target.solver().seed_arguments(text);
                readers.push(Reader { target, time, needs_widest_logic, command_lines });
            }
        }
        Ok(readers)
    }

    fn preflight(&self, seed: &Seed, target: &Target) -> Result<Preflight> {
        let (mut script, mut rejection) = (seed.script(), String::new());
        for needs_widest_logic in [false, true] {
            if needs_widest_logic {
                widen_logic(&mut script, &seed.features);
            }
            let question = Question::of_script(&script, &seed.features, target, &[], false);
            let hearing = question.ask(target, &self.limits(PREFLIGHT_TIME))?;
            if !hearing.is_rejected() {
                let time = (hearing.run.ending != Ending::TimeLimit).then_some(hearing.run.wall);
                return Ok(Preflight::Read { time, needs_widest_logic });
            }
            rejection = hearing.reply.rejection.unwrap_or_default();
        }
        Ok(Preflight::Refused(format!("{} rejects it: {rejection}", target.name())))
    }
}
