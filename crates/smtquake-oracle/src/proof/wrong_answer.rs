//! From a false step to a wrong answer: a solver that takes the step may call its counterexample unsat.

use anyhow::Result;
use smtquake_lang::Command;
use smtquake_lang::logic::Features;
use smtquake_lang::read::read_script;
use smtquake_solver::Limits;

use crate::{Confirmed, Finding, Invocation, Kind, Subject, Target, judge};

/// Runs the step's counterexample as it is, and then under the options of `trigger`, the script of the proof.
pub fn wrong_answer_from_step(
    finding: &Finding,
    trigger: &str,
    target: &Target,
    limits: &Limits,
) -> Result<Confirmed> {
    let counterexample = finding
        .counterexample
        .as_deref()
        .filter(|_| finding.step.is_some());
    let Some(mut script) = counterexample.and_then(|it| read_script(it).ok()) else {
        return Ok(None);
    };
    let features = Features::of_script(&script);
    if target.dialect().lacks(&features).is_some() {
        return Ok(None);
    }
    let mut options = read_script(trigger)
        .map(|it| it.commands)
        .unwrap_or_default();
    options.retain(|it| matches!(it, Command::SetOption(name, _) if !target.is_logging(name)));
    for options in [Vec::new()]
        .into_iter()
        .chain(Some(options).filter(|it| !it.is_empty()))
    {
        script.commands.splice(0..0, options);
        let executions = [
            Invocation::of_script(&script, &features, target, &[], false)
                .execute_afresh(target, limits)?,
        ];
        let subject = Subject {
            script: Some(&script),
            witnesses: finding.witness.as_slice(),
            ..Subject::default()
        };
        if let Some(wrong) = judge(&subject, &executions)
            .into_iter()
            .find(|it| it.kind == Kind::WrongUnsat && it.proved)
        {
            let [execution] = executions;
            return Ok(Some((wrong, execution)));
        }
    }
    Ok(None)
}
