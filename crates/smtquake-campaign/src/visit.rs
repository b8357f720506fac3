//! One turn: a strategy makes cases of one seed for a slice of time, and the solvers are tested on each.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use smtquake_lang::logic::Features;
use smtquake_lang::print::print_script;
use smtquake_lang::theory::Theory;
use smtquake_lang::{Dialect, Rng};
use smtquake_oracle::{Hearing, Question, Target, without_settings};
use smtquake_solver::{Ending, Pace};
use smtquake_strategy::{Case, Context, Layer, Seed};
use smtquake_triage::Pending;
use smtquake_triage::store::Origin;

use super::bandit::Harvest;
use super::schedule::{Preflight, Turn, Visited};
use super::test::{Reader, Test};
use crate::advisers::Advice;
use crate::patience;
use crate::worker::{LARGEST_SEED, Worker};

/// The time of a seed's first turn, and of its later ones.
const SLICES: [Duration; 2] = [Duration::from_millis(120), Duration::from_millis(400)];
/// A turn that took long to set up goes on for this many times as long, up to `LONGEST_SLICE`.
const AMORTIZATION: u32 = 6;
const LONGEST_SLICE: Duration = Duration::from_secs(2);
/// A turn ends after this many time-outs, rejections and findings.
const MAX_MISHAPS: u32 = 3;
const PASSES_IN_A_MISHAP: u32 = 16;
/// Cases grow from one generation of kept seeds to the next. This stops them.
const LARGEST_KEPT: usize = 8 << 10;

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

impl<'c> Worker<'c> {
    /// Adds the tests and the new behaviour to `harvest`.
    pub(super) fn visit(
        &self,
        turn: &Turn,
        harvest: &mut Harvest,
        new_bugs: &mut Vec<Pending>,
        rng: &mut Rng,
    ) -> Result<Visited> {
        let (plan, target, arrived) = (self.plan, &self.plan.targets[turn.target], Instant::now());
        let (file, strategy) = (&turn.file, plan.recipe.strategies[turn.strategy].0);
        let in_seed = |reason: &str| format!("{}: {reason}", file.path.display());
        let (text, script) = match file.read_within(LARGEST_SEED) {
            Ok(read) => read,
            Err(error) => return Ok(Visited::BadSeed(format!("{error:#}"))),
        };
        let seed = match Seed::new(&script, target.dialect()) {
            Ok(seed) => Arc::new(seed),
            // No probe runs after the end, so the solver only seems to lack something.
            Err(_) if self.clock.must_stop() => return Ok(Visited::Cut),
            Err(reason) => return Ok(Visited::BadForSolver(in_seed(&reason))),
        };
        let mut trials = turn.trials.clone();
        let mut readers = self.readers(&seed, &text, turn, &mut trials)?;
        if self.clock.must_stop() {
            return Ok(Visited::Cut);
        }
        if let Some(Preflight::Refused(reason)) = &trials[turn.target] {
            return Ok(Visited::BadForSolver(in_seed(reason)));
        }

        let has_timed_out = matches!(trials[turn.target], Some(Preflight::Read { time: [None, _], .. }));
        if has_timed_out && turn.is_thrifty && turn.strikes == 0 && plan.recipe.is_endless(strategy) {
            return Ok(Visited::Slow);
        }

        let own = readers.iter().find(|reader| reader.position == turn.target);
        let solvers =
            Advice::new(&self.advisers, target, own.map_or(Duration::MAX, |own| own.patience(false)));
        let mut settings = Cow::Borrowed(&plan.recipe.settings);
        turn.aim.into_iter().for_each(|theory| settings.to_mut().focus.theories = vec![theory]);
        let mut context = Context { rng, dialect: target.dialect(), settings: &settings, solvers: &solvers };
        let mut generator = match plan.recipe.start(strategy, &seed, &plan.seeds, &mut context) {
            Ok(generator) => generator,
            Err(reason) => return Ok(Visited::BadForStrategy(in_seed(&reason), trials)),
        };
        let layers = plan.recipe.chosen_layers(strategy, |position| turn.layers[position]);
        let mut origin = Origin {
            strategy: strategy.name().into(),
            layers: Vec::new(),
            seed: file.path.display().to_string(),
            rng_seed: plan.recipe.rng_seed,
        };
        // A short campaign still spreads over its seeds.
        let most = plan.tests.map_or(u64::MAX, |tests| (tests / plan.seeds.len() as u64).max(4));
        let slice =
            SLICES[usize::from(!turn.is_first)].max((arrived.elapsed() * AMORTIZATION).min(LONGEST_SLICE));
        let (started, mut tests, mut mishaps, mut passed_over, mut timeouts) = (Instant::now(), 0, 0, 0, 0);
        let is_one_of_many = plan.recipe.is_endless(strategy);
        while tests < most && mishaps < MAX_MISHAPS && (tests == 0 || started.elapsed() < slice) {
            let Some(mut case) = generator.next(&mut context) else { break };
            origin.layers = apply_layers(&layers, &mut case, &mut context);
            let features = Features::of_script(&case.script);
            // The first case always runs, so that a turn is never in vain.
            if tests > 0 && self.triage.should_skip(&case.script, &features, target, context.rng) {
                generator.hear(false);
                passed_over += 1;
                mishaps += u32::from(passed_over % PASSES_IN_A_MISHAP == 0);
                continue;
            }
            if !self.begin_test() {
                break;
            }
            let test = Test { case: &case, features: &features, origin: &origin, is_one_of_many };
            let hearings = self.hear(test, &mut readers, context.rng)?;
            let has_ending = |ending| hearings.iter().any(|hearing| hearing.run.ending == ending);
            // A call that the campaign's end cut short is no test.
            let has_crashed = hearings.iter().any(|hearing| hearing.reply.crash.is_some());
            if self.clock.must_stop()
                && !has_crashed
                && (has_ending(Ending::TimeLimit) || has_ending(Ending::Interrupted))
            {
                break;
            }
            timeouts += u64::from(has_ending(Ending::TimeLimit));
            self.tally.lock().add_test(strategy.name(), &case, &hearings);
            let novelty = self.novelty(&hearings);
            let is_novel = novelty == Some(true);
            harvest.is_watched |= novelty.is_some();
            let went_well = self.judge_case(test, hearings, new_bugs)?;
            harvest.tests += f64::from(went_well);
            harvest.novelties += f64::from(is_novel);
            if is_novel && went_well && plan.recipe.is_all_endless() && !features.foreign {
                self.keep_as_seed(&case, turn.seed);
            }
            generator.hear(went_well);
            (tests, mishaps) = (tests + 1, mishaps + u32::from(!went_well));
            if turn.is_thrifty && timeouts > 0 {
                break;
            }
        }
        for Reader { position, usual: time, needs_widest_logic, .. } in readers {
            trials[position] = Some(Preflight::Read { time, needs_widest_logic });
        }
        Ok(match tests {
            0 if self.is_over() => Visited::Cut,
            0 => {
                Visited::BadForStrategy(in_seed(&format!("{} makes no case of it", strategy.name())), trials)
            }
            _ => Visited::Tested {
                trials,
                theories: seed.features.theories.iter().copied().filter(|&it| it != Theory::Core).collect(),
                was_wasteful: mishaps > 0 && u64::from(mishaps) * 8 > tests,
                mostly_timed_out: 2 * timeouts > tests,
            },
        })
    }

    /// Whether any feedback saw something new. `None` if none had anything to go by.
    fn novelty(&self, hearings: &[Hearing]) -> Option<bool> {
        let mut novelty = None;
        for (target, kinds) in self.plan.targets.iter().zip(&self.feedback) {
            for hearing in hearings.iter().filter(|hearing| target.ran(hearing)) {
                kinds.lock().iter_mut().for_each(|kind| novelty = novelty.max(kind.is_new(hearing)));
            }
        }
        novelty
    }

    fn keep_as_seed(&self, case: &Case, parent: usize) {
        let text = print_script(&without_settings(&case.script), Dialect::standard());
        if let Some(file) = (text.len() <= LARGEST_KEPT).then(|| self.kept.add(&text)).flatten() {
            self.tally.lock().add_kept();
            let dropped = self.schedule.lock().keep(file, parent);
            dropped.iter().for_each(|file| self.kept.remove(file));
        }
    }

    /// Gives the seed itself to each solver that has not answered it yet.
    fn readers(
        &self,
        seed: &Seed,
        text: &str,
        &Turn { strikes, is_thrifty, .. }: &Turn,
        trials: &mut [Option<Preflight>],
    ) -> Result<Vec<Reader<'c>>> {
        let mut readers = Vec::new();
        for (position, (target, trial)) in self.plan.targets.iter().zip(trials).enumerate() {
            let is_due = matches!(trial, None | Some(Preflight::Read { time: [None, _], .. }));
            if is_due && target.dialect().lacks(&seed.features).is_none() {
                *trial = Some(self.preflight(seed, target, patience::for_seed(target, strikes))?);
            }
            if let Some(Preflight::Read { time: usual, needs_widest_logic }) = *trial {
                let command_lines = target.solver().seed_arguments(text);
                readers.push(Reader {
                    position,
                    target,
                    usual,
                    strikes,
                    is_thrifty,
                    needs_widest_logic,
                    command_lines,
                });
            }
        }
        Ok(readers)
    }

    fn preflight(&self, seed: &Seed, target: &Target, patience: Duration) -> Result<Preflight> {
        let (mut script, mut rejection) = (seed.script(), String::new());
        for needs_widest_logic in [false, true] {
            if needs_widest_logic {
                script.set_logic(seed.features.widest_logic());
            }
            let question = Question::of_script(&script, &seed.features, target, &[], false);
            let hearing = question.ask_at(target, &self.limits(), Pace { patience, statistics: false })?;
            if !hearing.is_rejected() {
                let time = [(hearing.run.ending != Ending::TimeLimit).then(|| hearing.cost()), None];
                return Ok(Preflight::Read { time, needs_widest_logic });
            }
            rejection = hearing.reply.rejection.unwrap_or_default();
        }
        Ok(Preflight::Refused(format!("{} rejects it: {rejection}", target.name())))
    }
}
