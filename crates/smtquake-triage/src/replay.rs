//! Whether a build still has a stored bug. It counts as fixed only if the same test was made, and passed.

use anyhow::{Result, ensure};
use smtquake_oracle::{Document, Sought, Target, Verdict, verdict};
use smtquake_solver::secrets::{assignment, variable_in};
use smtquake_solver::{Limits, Needs, interrupt};

use crate::store::{Evidence, Listed, Trigger};

/// `Clean` if no trigger shows the bug, none is damaged, and one at least runs to its end.
pub fn replay_on(triggers: &[Listed], target: &Target, limits: &Limits) -> Result<Verdict> {
    let (mut outcome, mut damage) = (Verdict::Skipped("it has no trigger".into()), None);
    for stored in triggers {
        let evidence = match stored.evidence() {
            Ok(evidence) => evidence,
            Err(error) => {
                damage = Some(Verdict::Skipped(format!("{error:#}")));
                continue;
            }
        };
        match replay_evidence(&evidence, target, limits)? {
            shows @ Verdict::Shows(_) => return Ok(shows),
            _ if !evidence.is_as_stored() => {
                damage = Some(Verdict::Skipped(format!(
                    "{} is not the script that was stored",
                    stored.file.display()
                )))
            }
            Verdict::Skipped(_) if matches!(outcome, Verdict::Clean) => {}
            verdict => outcome = verdict,
        }
    }
    Ok(damage.unwrap_or(outcome))
}

pub fn replay_evidence(evidence: &Evidence, target: &Target, limits: &Limits) -> Result<Verdict> {
    let Evidence {
        trigger,
        script,
        witness,
        ..
    } = evidence;
    let (own, document) = match (as_stored(trigger, script, target), Document::read(script)) {
        (Ok(own), Ok(document)) => (own, document),
        (Err(reason), _) => return Ok(Verdict::Skipped(reason)),
        (_, Err(error)) => {
            return Ok(Verdict::Skipped(format!(
                "its trigger cannot be read: {error}"
            )));
        }
    };
    let target = own.as_ref().unwrap_or(target);
    let verdict = verdict(
        &document,
        witness.as_slice(),
        Sought::Like(&trigger.finding),
        target,
        limits,
    )?;
    ensure!(!interrupt::requested(), "interrupted");
    Ok(verdict)
}

/// The target with the arguments and variables that the trigger was found under. `None` if it has them all.
fn as_stored(trigger: &Trigger, script: &str, target: &Target) -> Result<Option<Target>, String> {
    let (mut solver, family) = (target.solver().clone(), target.solver().family);
    if family != trigger.family {
        return Err(format!(
            "it is a bug of {}, and {} is of the family {family}",
            trigger.family, solver.name
        ));
    }
    let given = smtquake_solver::secrets::without_secrets(&solver.command);
    let (wrapper, _, arguments) = family.split_command(&trigger.command);
    for (name, value) in wrapper.iter().filter_map(|word| assignment(word)) {
        let is_set = given
            .iter()
            .any(|word| assignment(word).is_some_and(|own| own.0 == name));
        if is_set || std::env::var_os(name).is_some() {
            continue;
        }
        // A folder may come from anywhere, so its variables are not set for the user.
        let value = if variable_in(value).is_some() {
            "…"
        } else {
            value
        };
        return Err(format!(
            "it was found with {name}={value}, which is not set now"
        ));
    }

    let command_lines = solver.seed_arguments(script).into_iter().next();
    let from_script = command_lines.unwrap_or_default();
    let is_refused = |word: &String| {
        family.may_add(word) && !target.solver().arguments(&Needs::ALL).contains(word)
    };
    let mut missing: Vec<String> = arguments
        .iter()
        .filter(|word| !from_script.contains(word) && !is_refused(word))
        .cloned()
        .collect();
    let own = family.split_command(&given).2;
    if missing.starts_with(own) {
        missing.drain(..own.len());
    }
    missing.retain(|word| !word.contains('=') || !own.contains(word));
    if let Some(word) = missing.iter().find(|word| word.contains(['/', '$'])) {
        return Err(format!(
            "it was found with the argument {word}; pass that in --solver"
        ));
    }
    solver.command.extend_from_slice(&missing);
    Ok((!missing.is_empty()).then(|| target.with_command(solver.command)))
}
