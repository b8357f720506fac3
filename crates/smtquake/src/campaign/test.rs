//! One test: a case goes to the solvers that read it, and their replies are judged.

use std::time::Duration;

use anyhow::Result;
use smtquake_lang::logic::Features;
use smtquake_lang::term::Binder;
use smtquake_lang::{Command, Head, Rng, Script};
use smtquake_solver::{Answer, Ending, Limits};
use smtquake_strategy::{Case, Expect};

use super::Campaign;
use crate::oracle::{Hearing, Optional, Question, Subject, core_script, judge, without_settings};
use crate::store::Origin;
use crate::target::Target;

/// The share of cases that get the user's whole time limit, so that deep bugs stay within reach.
const LONG_CHANCE: f64 = 0.002;
/// Asking for models turns some of a solver's simplifications off, so some cases go without.
const NO_MODEL_CHANCE: f64 = 0.15;

/// A solver that reads the seed.
pub struct Reader<'r> {
    pub target: &'r Target,
    pub time: Duration,
    pub needs_widest_logic: bool,
    /// The options of the seed's `COMMAND-LINE` comments.
    pub command_lines: Vec<Vec<String>>,
}

impl<'c> Campaign<'c> {
    /// Runs the case on each solver that has all that it uses.
    pub(super) fn hear(
        &self,
        case: &Case,
        readers: &[Reader<'c>],
        is_one_of_many: bool,
        rng: &mut Rng,
    ) -> Result<Vec<Hearing<'c>>> {
        let features = Features::of_script(&case.script);
        let is_long =
            !is_one_of_many || self.plan.oracles.contains(&Optional::Slow) || rng.chance(LONG_CHANCE);
        let needs_models = case.expect.iter().any(|expect| !matches!(expect, Expect::Sat(_) | Expect::Unsat))
            || case.script.commands.iter().any(|command| matches!(command, Command::GetValue(_)));
        let models = needs_models || !rng.chance(NO_MODEL_CHANCE);
        let mut hearings = Vec::new();
        for reader in readers.iter().filter(|reader| reader.target.dialect().lacks(&features).is_none()) {
            let mut script = case.script.clone();
            if reader.needs_widest_logic {
                widen_logic(&mut script, &features);
            }
            let options = rng.pick(&reader.command_lines).map_or(&[][..], Vec::as_slice);
            let limits = self.limits(if is_long { Duration::MAX } else { reader.time });
            hearings.push(ask(&script, &features, reader.target, options, models, &limits)?);
        }
        Ok(hearings)
    }

    /// Keeps the findings. Says whether all solvers answered in time and with no finding.
    pub(super) fn judge_case<'h>(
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

        let witnesses = self.witnesses(case, &hearings);
        let presumed = self.call_referee(case, &mut hearings);
        let subject = Subject {
            script: Some(&case.script),
            witnesses: &witnesses,
            presumed,
            samples: 0,
            steps: steps_for(case, &hearings),
            oracles: &self.plan.oracles,
        };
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

    /// For each check that a solver called unsat: the case's witness, and a model of the solver's core.
    fn witnesses(&self, case: &Case, hearings: &[Hearing]) -> Vec<String> {
        let mut witnesses = Vec::new();
        for (check, hearing) in
            (0..case.expect.len()).flat_map(|check| hearings.iter().map(move |it| (check, it)))
        {
            if let Some(reply) = hearing.judged(check).filter(|reply| reply.answer == Answer::Unsat) {
                let core = core_script(&case.script, check, reply);
                let of_core =
                    core.and_then(|core| self.advisers.model_text(&core, std::iter::once(hearing.target)));
                witnesses.extend(case.witness(check).into_iter().chain(of_core));
            }
        }
        witnesses
    }

    /// If an answer goes against what a case rests on by hearsay, gives the answer that was presumed.
    /// Where no solver under test gave that, one more is heard.
    fn call_referee<'h>(&'h self, case: &Case, hearings: &mut Vec<Hearing<'h>>) -> Option<Answer> {
        let said = |check: usize, answer| hearings.iter().find(|hearing| hearing.said(check, answer));
        let (check, presumed, suspect) =
            case.expect.iter().enumerate().find_map(|(check, expect)| match expect {
                Expect::Vouched => Some((check, Answer::Sat, said(check, Answer::Unsat)?.target)),
                Expect::VouchedUnsat => Some((check, Answer::Unsat, said(check, Answer::Sat)?.target)),
                _ => None,
            })?;
        if said(check, presumed).is_none() {
            hearings.extend(self.advisers.referee(&without_settings(&case.script), suspect));
        }
        Some(presumed)
    }
}

/// The search for a quantifier's instance mostly finds none, so it gets a twentieth or so of the solvers' time.
fn steps_for(case: &Case, hearings: &[Hearing]) -> Option<u64> {
    let is_binder =
        |term| matches!(case.script.terms.node(term).head, Head::Bind(Binder::Forall | Binder::Exists, _));
    let is_refuted = case.expect.iter().any(|expect| matches!(expect, Expect::Unsat));
    let spent: Duration = hearings.iter().map(|hearing| hearing.run.cpu).sum();
    let has_quantifier = || case.script.terms.reachable(&case.script.roots()).into_iter().any(is_binder);
    (!is_refuted && has_quantifier()).then_some(spent.as_micros() as u64 / 4)
}

/// Options can rule each other out, or what the case uses, and a solver's own check of a model can
/// end it before we see that model. The script then goes again without them.
fn ask<'t>(
    script: &Script,
    features: &Features,
    target: &'t Target,
    options: &[String],
    models: bool,
    limits: &Limits,
) -> Result<Hearing<'t>> {
    let hearing = Question::of_script(script, features, target, options, models).ask(target, limits)?;
    let has_settings =
        !options.is_empty() || script.commands.iter().any(|it| matches!(it, Command::SetOption(..)));
    if hearing.is_rejected() && has_settings {
        return Question::of_script(&without_settings(script), features, target, &[], models)
            .ask(target, limits);
    }
    if hearing.reply.crash.as_ref().is_some_and(|crash| crash.self_check) {
        let mut unchecked = script.clone();
        unchecked
            .commands
            .retain(|it| !matches!(it, Command::SetOption(name, _) if name.contains("check-model")));
        let options: Vec<String> =
            options.iter().filter(|flag| !flag.contains("check-model")).cloned().collect();
        let again = [Question::of_script(&unchecked, features, target, &options, true).ask(target, limits)?];
        if !judge(&Subject { script: Some(script), ..Subject::default() }, &again).is_empty() {
            let [again] = again;
            return Ok(again);
        }
    }
    Ok(hearing)
}

pub fn widen_logic(script: &mut Script, features: &Features) {
    for command in &mut script.commands {
        if let Command::SetLogic(logic) = command {
            *logic = features.widest_logic().into();
        }
    }
}
