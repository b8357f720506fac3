//! Asks a solver for suggestions: models, of which nothing is believed until it has been evaluated.

use std::cell::Cell;
use std::time::{Duration, Instant};

use smtquake_lang::eval::partial_applications;
use smtquake_lang::logic::Features;
use smtquake_lang::read::read_script;
use smtquake_lang::script::HORN;
use smtquake_lang::{Command, Script};
use smtquake_solver::{Answer, Limits, Pace};

use crate::{Execution, Invocation, Target};

/// How many scripts with one assertion less are tried.
const MOST_WEAKENED: usize = 4;
/// How many unspecified values are asked for with a model.
const MOST_VALUES: usize = 32;

/// What the oracles may ask beyond the replies that they judge.
pub trait Helper {
    /// Offers texts that may be models of a script with one check, until `accept` takes one. `judged` is the
    /// execution whose reply is in question.
    fn suggest(&self, judged: &Execution, script: &Script, accept: &mut dyn FnMut(&str) -> bool);
}

/// Asks the solver under test itself.
pub struct SameSolver<'s> {
    targets: &'s [Target],
    limits: Limits,
    time_for_one: Duration,
    time_left: Cell<Duration>,
    /// Whether it goes on to other options and weaker scripts when the plain script gives nothing.
    is_thorough: bool,
}

impl<'s> SameSolver<'s> {
    /// For a file that the user gave.
    pub fn thorough(targets: &'s [Target], limits: &Limits) -> Self {
        let time_for_one = limits.time.min(Duration::from_secs(1));
        SameSolver {
            targets,
            limits: *limits,
            time_for_one,
            time_left: (3 * time_for_one).into(),
            is_thorough: true,
        }
    }

    /// For one case of many.
    pub fn quick(targets: &'s [Target], limits: &Limits, time: Duration) -> Self {
        let time_for_one = limits.time.min(time);
        SameSolver {
            targets,
            limits: *limits,
            time_for_one,
            time_left: (2 * time_for_one).into(),
            is_thorough: false,
        }
    }

    fn model(&self, target: &Target, script: &Script) -> Option<String> {
        let (features, started) = (Features::of_script(script), Instant::now());
        let time =
            Some(self.time_for_one.min(self.time_left.get())).filter(|time| !time.is_zero())?;
        target.dialect().lacks(&features).is_none().then_some(())?;
        let invocation = Invocation::of_script(script, &features, target, &[], true);
        let execution = match self.is_thorough {
            true => invocation.execute(target, &self.limits.with_time(time)),
            false => invocation.execute_at(target, &self.limits, Pace::within(time)),
        };
        self.time_left
            .set(self.time_left.get().saturating_sub(started.elapsed()));
        let reply = execution
            .ok()?
            .reply
            .checks
            .into_iter()
            .next()
            .filter(|it| it.answer != Answer::Unsat)?;
        Some(
            [reply.model?]
                .into_iter()
                .chain(reply.lists)
                .collect::<Vec<_>>()
                .join("\n"),
        )
    }
}

impl Helper for SameSolver<'_> {
    fn suggest(&self, judged: &Execution, script: &Script, accept: &mut dyn FnMut(&str) -> bool) {
        let Some(target) = self.targets.iter().find(|target| target.ran(judged)) else {
            return;
        };
        let is_horn = script.logic() == Some(HORN);
        let mut script = script.clone();
        if !is_horn {
            script.set_logic(Features::of_script(&script).widest_logic());
        }
        // Some models are silent on these, and the solver's own values for them are a reading that it allows.
        let mut partial = partial_applications(&script.terms, &script.query(0).assertions);
        partial.truncate(MOST_VALUES);
        script.commands.extend(
            (self.is_thorough && !partial.is_empty()).then_some(Command::GetValue(partial)),
        );

        let other_ways = target
            .solver()
            .family
            .other_ways(is_horn)
            .iter()
            .filter_map(|way| in_another_way(&script, way));
        let ways = (!is_horn || self.is_thorough)
            .then(|| script.clone())
            .into_iter()
            .chain(other_ways);
        let ways = ways.chain(weakened(&script).filter(|_| !is_horn));
        for way in ways.take(if self.is_thorough { usize::MAX } else { 1 }) {
            if self.model(target, &way).is_some_and(|text| accept(&text)) {
                return;
            }
        }
    }
}

/// The script with the way's options, and with its logic and check in the place of the script's.
fn in_another_way(script: &Script, way: &str) -> Option<Script> {
    let mut script = script.clone();
    for command in read_script(way).ok()?.commands {
        match command {
            Command::SetLogic(logic) => script.set_logic(&logic),
            _ if command.is_check() => {
                *script.commands.iter_mut().find(|it| it.is_check())? = command
            }
            _ => script.commands.insert(0, command),
        }
    }
    Some(script)
}

/// The script less each of its last assertions. A model of that may be a witness, or near one.
fn weakened(script: &Script) -> impl Iterator<Item = Script> {
    let positions = (0..script.commands.len())
        .rev()
        .filter(|&at| matches!(script.commands[at], Command::Assert(_)));
    positions.take(MOST_WEAKENED).map(|position| {
        let mut weaker = script.clone();
        weaker.commands.remove(position);
        weaker
    })
}
