//! One test: a case goes to the solvers that read it, and their replies are judged.

use std::time::Duration;

use anyhow::Result;
use smtquake_lang::logic::Features;
use smtquake_lang::theory::Theory;
use smtquake_lang::{Command, Rng, Script};
use smtquake_oracle::{
    Finding, Hearing, Judgement, Optional, Question, Spent, Subject, Target, assess, core_script, judge,
    without_settings,
};
use smtquake_solver::{Answer, Ending, Limits, Pace};
use smtquake_strategy::{Case, Expect};
use smtquake_triage::store::Origin;
use smtquake_triage::{Pending, Source};
use tracing::debug;

use crate::patience;
use crate::worker::Worker;

/// Asking for models turns some of a solver's simplifications off, so some cases go without.
const NO_MODEL_CHANCE: f64 = 0.15;

#[derive(Clone, Copy)]
pub struct Test<'t> {
    pub case: &'t Case,
    pub features: &'t Features,
    pub origin: &'t Origin,
    /// If not, it is a seed as it stands, and gets the user's whole time limit.
    pub is_one_of_many: bool,
}

/// A solver that reads the seed.
pub struct Reader<'r> {
    /// Its place among the plan's solvers.
    pub position: usize,
    pub target: &'r Target,
    /// What it takes for this seed's cases, and for those that are one scope.
    pub usual: [Option<Duration>; 2],
    pub strikes: u8,
    pub is_thrifty: bool,
    pub needs_widest_logic: bool,
    /// The options of the seed's `COMMAND-LINE` comments.
    pub command_lines: Vec<Vec<String>>,
}

impl Reader<'_> {
    pub fn patience(&self, is_quick: bool) -> Duration {
        patience::for_case(self.target, self.usual[usize::from(is_quick)], self.strikes, self.is_thrifty)
    }
}

impl<'c> Worker<'c> {
    /// Runs the case on each solver that has all that it uses.
    pub(super) fn hear(&self, test: Test, readers: &mut [Reader<'c>], rng: &mut Rng) -> Result<Vec<Hearing>> {
        let Test { case, features, .. } = test;
        let is_quick = matches!(case.script.commands[..], [Command::SetLogic(_), Command::Push(1), ..]);
        let is_long = !test.is_one_of_many || self.plan.oracles.contains(&Optional::Slow);
        let needs_models = case.expect.iter().any(|expect| !matches!(expect, Expect::Sat(_) | Expect::Unsat))
            || case.script.commands.iter().any(|command| matches!(command, Command::GetValue(_)));
        let models = needs_models || is_quick || !rng.chance(NO_MODEL_CHANCE);
        let mut hearings = Vec::new();
        for reader in readers.iter_mut().filter(|reader| reader.target.dialect().lacks(features).is_none()) {
            let widened = reader.needs_widest_logic.then(|| {
                let mut script = case.script.clone();
                script.set_logic(features.widest_logic());
                script
            });
            let script = widened.as_ref().unwrap_or(&case.script);
            let options = rng.pick(&reader.command_lines).map_or(&[][..], Vec::as_slice);
            let (limits, patience) =
                (self.limits(), if is_long { Duration::MAX } else { reader.patience(is_quick) });
            let pace = Pace { patience, statistics: !self.plan.is_uniform };
            let mut hearing = ask(script, features, reader.target, options, models, &limits, pace)?;
            if hearing.run.ending == Ending::TimeLimit && hearing.reply.crash.is_none() {
                hearing = self.second_chance(hearing, reader.target, patience, rng)?;
            } else if !hearing.is_rejected() {
                let usual = &mut reader.usual[usize::from(is_quick)];
                *usual = Some(patience::blend(*usual, hearing.cost()));
            }
            hearings.push(hearing);
        }
        Ok(hearings)
    }

    fn target_of(&self, hearing: &Hearing) -> &Target {
        self.plan
            .targets
            .iter()
            .find(|target| target.ran(hearing))
            .expect("a test runs only on the solvers of the plan")
    }

    fn second_chance(
        &self,
        first: Hearing,
        target: &Target,
        patience: Duration,
        rng: &mut Rng,
    ) -> Result<Hearing> {
        let limits = self.limits();
        let Some(patience) = self.schedule.lock().second_chances.take(patience, limits.time, rng) else {
            return Ok(first);
        };
        let second = first.question.ask_at(target, &limits, Pace { patience, statistics: false })?;
        self.schedule.lock().second_chances.refund(patience.saturating_sub(second.cost()));
        Ok(second)
    }

    /// Hands the findings to triage, and adds the new ones to `new_bugs`. Says whether all solvers answered in time and with
    /// no finding.
    pub(super) fn judge_case<'h>(
        &'h self,
        test: Test,
        mut hearings: Vec<Hearing>,
        new_bugs: &mut Vec<Pending>,
    ) -> Result<bool> {
        let Test { case, origin, .. } = test;
        let tested = hearings.len();
        let is_read = !hearings.iter().all(Hearing::is_rejected);
        if !is_read {
            let rejection = hearings.first().and_then(|hearing| hearing.reply.rejection.as_deref());
            let rejection = rejection.unwrap_or("no solver has all that it uses");
            debug!("rejected a {} case of {}: {rejection}", origin.strategy, origin.seed);
        }
        let in_time =
            hearings.iter().all(|hearing| matches!(hearing.run.ending, Ending::Exit(_) | Ending::Signal(_)));

        let witnesses = self.witnesses(case, &hearings);
        let presumed = self.call_referee(case, &mut hearings);
        let subject = Subject {
            script: Some(&case.script),
            witnesses: &witnesses,
            presumed,
            samples: 0,
            steps: steps_for(test, &hearings),
            oracles: &self.plan.oracles,
        };
        let Judgement { mut findings, unjudged } = assess(&subject, &hearings);
        self.tally.lock().add_unjudged(case, &hearings[..tested], &unjudged);
        if test.features.foreign {
            findings = findings.into_iter().map(Finding::without_proof_in_text).collect();
        }
        // Later checks of one run mostly repeat its first wrong one.
        findings.retain(|finding| finding.hearing < tested);
        findings.sort_by_key(|finding| (finding.hearing, finding.kind, !finding.proved, finding.check));
        findings.dedup_by_key(|finding| (finding.hearing, finding.kind));
        let source = Source { script: &case.script, features: test.features, origin };
        let submit = |finding: &_, hearing: &_| {
            Spent::aside(|| self.triage.submit(finding, hearing, self.target_of(hearing), source))
        };
        for finding in &findings {
            new_bugs.extend(submit(finding, &hearings[finding.hearing])?);
        }
        let stumbles: Vec<Hearing> = hearings[..tested].iter().filter_map(Hearing::stumbled).collect();
        for crash in judge(&Subject::default(), &stumbles) {
            new_bugs.extend(submit(&crash, &stumbles[crash.hearing])?);
        }
        Ok(is_read && in_time && findings.is_empty() && stumbles.is_empty())
    }

    /// For each check that a solver called unsat: the case's witness, and a model of the solver's core. Where
    /// nothing else speaks for or against that answer, one more solver is asked for a model.
    fn witnesses(&self, case: &Case, hearings: &[Hearing]) -> Vec<String> {
        let mut witnesses = Vec::new();
        for (check, hearing) in
            (0..case.expect.len()).flat_map(|check| hearings.iter().map(move |it| (check, it)))
        {
            if let Some(reply) = hearing.judged(check).filter(|reply| reply.answer == Answer::Unsat) {
                let target = self.target_of(hearing);
                let core = core_script(&case.script, check, reply, hearing.solver.family);
                let patience = patience::for_case(target, Some(hearing.cost()), 0, false);
                let of_core =
                    core.and_then(|core| self.advisers.model_text(&core, std::iter::once(target), patience));
                witnesses.extend(case.witness(check).into_iter().chain(of_core));
                if matches!((&case.expect[..], hearings), ([Expect::Nothing], [_])) {
                    let outsider = self.advisers.references.outside().take(1);
                    witnesses.extend(self.advisers.model_text(
                        &without_settings(&case.script),
                        outsider,
                        patience,
                    ));
                }
            }
        }
        witnesses
    }

    /// If an answer goes against what a case rests on by hearsay, gives the answer that was presumed.
    /// Where no solver under test gave that, one more is heard.
    fn call_referee<'h>(&'h self, case: &Case, hearings: &mut Vec<Hearing>) -> Option<Answer> {
        let said = |check: usize, answer| hearings.iter().find(|hearing| hearing.said(check, answer));
        let (check, presumed) = case.expect.iter().enumerate().find_map(|(check, expect)| match expect {
            Expect::Vouched => said(check, Answer::Unsat).map(|_| (check, Answer::Sat)),
            Expect::VouchedUnsat => said(check, Answer::Sat).map(|_| (check, Answer::Unsat)),
            _ => None,
        })?;
        if said(check, presumed).is_none() {
            hearings.extend(self.advisers.referee(&without_settings(&case.script)));
        }
        Some(presumed)
    }
}

/// The search for a quantifier's instance mostly finds none, so it gets a twentieth or so of the solvers' time.
fn steps_for(test: Test, hearings: &[Hearing]) -> Option<u64> {
    let is_refuted = test.case.expect.iter().any(|expect| matches!(expect, Expect::Unsat));
    let spent: Duration = hearings.iter().map(|hearing| hearing.run.cpu).sum();
    (!is_refuted && test.features.has(Theory::Quantifiers)).then_some(spent.as_micros() as u64 / 4)
}

/// Options can rule each other out, or what the case uses, and a solver's own check of a model can
/// end it before we see that model. The script then goes again without them.
fn ask(
    script: &Script,
    features: &Features,
    target: &Target,
    options: &[String],
    models: bool,
    limits: &Limits,
    pace: Pace,
) -> Result<Hearing> {
    let mut hearing =
        Question::trusting(script, features, target, options, models).ask_at(target, limits, pace)?;
    if hearing.is_rejected() {
        let probed = Question::of_script(script, features, target, options, models);
        if probed.text != hearing.question.text {
            hearing = probed.ask_at(target, limits, pace)?;
        }
    }
    let has_settings =
        !options.is_empty() || script.commands.iter().any(|it| matches!(it, Command::SetOption(..)));
    if hearing.is_rejected() && has_settings {
        return Question::of_script(&without_settings(script), features, target, &[], models)
            .ask_at(target, limits, pace);
    }
    if hearing.reply.crash.as_ref().is_some_and(|crash| crash.self_check) {
        let mut unchecked = script.clone();
        unchecked
            .commands
            .retain(|it| !matches!(it, Command::SetOption(name, _) if name.contains("check-model")));
        let options: Vec<String> =
            options.iter().filter(|flag| !flag.contains("check-model")).cloned().collect();
        let again =
            [Question::of_script(&unchecked, features, target, &options, true)
                .ask_at(target, limits, pace)?];
        if !judge(&Subject { script: Some(script), ..Subject::default() }, &again).is_empty() {
            let [again] = again;
            return Ok(again);
        }
    }
    Ok(hearing)
}
