//! One turn: a strategy makes cases of one seed for a slice of time, and the solvers are tested on each.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use smtquake_lang::logic::Features;
use smtquake_lang::{Command, Rng};
use smtquake_solver::{Answer, Ending};
use smtquake_strategy::{Case, Context, Expect, Seed};

use super::Campaign;
use super::schedule::{Preflight, Turn, Visited};
use crate::advisers::Advice;
use crate::oracle::{Hearing, Question, Subject, judge};
use crate::store::Origin;
use crate::sync::lock;
use crate::target::Target;

const SLICE: Duration = Duration::from_secs(1);
const PREFLIGHT_TIME: Duration = Duration::from_secs(1);
/// A case gets this many times what its seed took, and at least `LEAST_TIME`.
const TIME_FACTOR: u32 = 8;
const LEAST_TIME: Duration = Duration::from_millis(300);
/// The share of cases that get the user's whole time limit, so that deep bugs stay within reach.
const LONG_CHANCE: f64 = 0.002;
/// Asking for models turns some of a solver's simplifications off, so some cases go without.
const NO_MODEL_CHANCE: f64 = 0.15;
/// A turn ends after this many time-outs, rejections and findings.
const MAX_MISHAPS: u32 = 3;
const SAMPLES: usize = 2;

/// A solver that reads the seed.
struct Reader<'r> {
    target: &'r Target,
    time: Duration,
    needs_widest_logic: bool,
    /// The options of the seed's `COMMAND-LINE` comments.
    command_lines: Vec<Vec<String>>,
}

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

        let solvers = Advice { advisers: &self.advisers, target };
        let mut context =
            Context { rng, dialect: target.dialect(), settings: &plan.recipe.settings, solvers: &solvers };
        let mut generator = match strategy.start(&seed, &mut context) {
            Ok(generator) => generator,
            Err(reason) => return Ok(Visited::BadForStrategy(in_seed(&reason), trials)),
        };
        // A short campaign still spreads over its seeds.
        let most = plan.tests.map_or(u64::MAX, |tests| (tests / plan.seeds.len() as u64).max(4));
        let (started, mut tests, mut mishaps) = (Instant::now(), 0, 0);
        while tests < most && mishaps < MAX_MISHAPS && (tests == 0 || started.elapsed() < SLICE) {
            let Some(mut case) = generator.next(&mut context) else { break };
            if !self.begin_test() {
                break;
            }
            let origin = Origin {
                strategy: strategy.name().into(),
                layers: plan.recipe.apply_layers(&mut case, &mut context),
                seed: file.path.display().to_string(),
                rng_seed: plan.recipe.rng_seed,
            };
            let hearings = self.hear(&case, &readers, strategy.is_endless(), context.rng)?;
            // A call that the campaign's end cut short is no test.
            if self.must_stop()
                && hearings.iter().any(|h| matches!(h.run.ending, Ending::TimeLimit | Ending::Interrupted))
            {
                break;
            }
            lock(&self.tally).add_test(strategy.name(), &hearings);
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
                widen_logic(&mut script.commands, &seed.features);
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

    /// Runs the case on each solver that has all that it uses.
    fn hear(
        &self,
        case: &Case,
        readers: &[Reader<'c>],
        is_one_of_many: bool,
        rng: &mut Rng,
    ) -> Result<Vec<Hearing<'c>>> {
        let features = Features::of_script(&case.script);
        let is_long = !is_one_of_many || rng.chance(LONG_CHANCE);
        let needs_models = case.expect.iter().any(|expect| matches!(expect, Expect::Nothing));
        let models = needs_models || !rng.chance(NO_MODEL_CHANCE);
        let mut hearings = Vec::new();
        for reader in readers.iter().filter(|reader| reader.target.dialect().lacks(&features).is_none()) {
            let mut script = case.script.clone();
            if reader.needs_widest_logic {
                widen_logic(&mut script.commands, &features);
            }
            let options = rng.pick(&reader.command_lines).map_or(&[][..], Vec::as_slice);
            let limits = self.limits(if is_long { Duration::MAX } else { reader.time });
            let ask = |options| {
                Question::of_script(&script, &features, reader.target, options, models)
                    .ask(reader.target, &limits)
            };
            let hearing = ask(options)?;
            // A seed's options may rule out what the case adds, such as `push`.
            hearings.push(if hearing.is_rejected() && !options.is_empty() { ask(&[])? } else { hearing });
        }
        Ok(hearings)
    }

    /// Keeps the findings. Says whether all solvers answered in time and with no finding.
    fn judge_case<'h>(
        &'h self,
        case: &Case,
        mut hearings: Vec<Hearing<'h>>,
        origin: &Origin,
    ) -> Result<bool> {
        let tested = hearings.len();
        let is_read = !hearings.iter().all(Hearing::is_rejected);
        if !is_read {
            let rejection = hearings.first().and_then(|hearing| hearing.reply.rejection.as_deref());
            let rejection = rejection.unwrap_or("no solver has all that it uses");
            self.explain(
                "rejected",
                Some(format!("a {} case of {}: {rejection}", origin.strategy, origin.seed)),
            );
        }
        let in_time =
            hearings.iter().all(|hearing| matches!(hearing.run.ending, Ending::Exit(_) | Ending::Signal(_)));

        let said = |check: usize, answer| hearings.iter().find(|hearing| hearing.said(check, answer));
        let denied = || (0..case.expect.len()).filter(|&check| said(check, Answer::Unsat).is_some());
        let witnesses: Vec<String> = denied().filter_map(|check| case.witness(check)).collect();
        let is_vouched = |check: &usize| matches!(case.expect[*check], Expect::Vouched);
        let vouched = denied().any(|check| is_vouched(&check));
        let unsettled = denied().filter(is_vouched).find(|&check| said(check, Answer::Sat).is_none());
        let samples =
            if denied().any(|check| matches!(case.expect[check], Expect::Nothing)) { SAMPLES } else { 0 };
        if let Some(target) =
            unsettled.and_then(|check| said(check, Answer::Unsat)).map(|hearing| hearing.target)
        {
            hearings.extend(self.advisers.referee(&case.script, target));
        }

        let subject = Subject { script: Some(&case.script), witnesses: &witnesses, vouched, samples };
        let mut findings = judge(&subject, &hearings);
        // Later checks of one run mostly repeat its first wrong one.
        findings.retain(|finding| finding.hearing < tested);
        findings.sort_by_key(|finding| (finding.hearing, finding.kind, !finding.proved, finding.check));
        findings.dedup_by_key(|finding| (finding.hearing, finding.kind));
        for finding in &findings {
            self.keep(finding, &hearings[finding.hearing], case, origin)?;
        }
        Ok(is_read && in_time && findings.is_empty())
    }
}

fn widen_logic(commands: &mut [Command], features: &Features) {
    for command in commands {
        if let Command::SetLogic(logic) = command {
            *logic = features.widest_logic().into();
        }
    }
}
