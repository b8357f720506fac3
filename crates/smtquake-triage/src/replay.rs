//! Whether a build still has a stored bug. It counts as fixed only if the same test was made, and passed.

use anyhow::{Result, ensure};
use serde::Serialize;
use smtquake_lang::sexpr::{Forest, Sexpr};
use smtquake_oracle::{Document, Sought, Target, Verdict, takes_option, verdict};
use smtquake_solver::secrets::{assignment, variable_in};
use smtquake_solver::{Limits, Needs, Product, interrupt};

use crate::store::{Evidence, Listed, Status, Store, Trigger};

#[derive(Serialize)]
pub struct Replayed {
    #[serde(flatten)]
    pub bug: Listed,
    pub status: &'static str,
    /// Why a bug that did not show still counts as open, or why it is obsolete.
    pub reason: Option<String>,
    /// The solvers that it was run on, each with its program and version.
    replayed_on: Vec<String>,
}

impl Replayed {
    pub fn is_open(&self) -> bool {
        self.status == "open"
    }

    /// Whether it is open, and not one that its maintainers won't fix.
    pub fn fails(&self) -> bool {
        self.is_open()
            && self
                .bug
                .decision
                .as_ref()
                .is_none_or(|it| it.status != Status::WontFix)
    }
}

/// Unless the solvers `are_named` by the user, they are whatever was on PATH.
/// `triggers` are the bug's, and are one at least.
pub fn replay_bug(
    triggers: &[Listed],
    targets: &[Target],
    are_named: bool,
    limits: &Limits,
) -> Result<Replayed> {
    let bug = triggers[0].clone();
    let suspects = of_product(targets, &bug.trigger.product());
    let mut verdicts = Vec::new();
    for &target in &suspects {
        let program = |command| bug.family.split_command(command).1;
        let is_another = !are_named
            && triggers
                .iter()
                .all(|it| program(&it.command) != program(&target.solver().command));
        verdicts.push(match replay_on(triggers, target, limits)? {
Verdict::Clean if is_another => Verdict::Skipped(format!(
"{} on PATH does not show it, but it was found in another program; name the build with --solver", target.name())),
verdict => verdict,
});
    }
    let (status, reason) = match verdicts.into_iter().min_by_key(gravest_first) {
        Some(Verdict::Shows(_)) => ("open", None),
        Some(Verdict::Skipped(reason)) => match suspects
            .iter()
            .map(|it| removed_feature(triggers, it, limits))
            .collect::<Result<Option<Vec<_>>>>()?
        {
            Some(mut removed) if are_named => ("obsolete", removed.pop()),
            _ => ("open", Some(reason)),
        },
        Some(Verdict::Clean) | None => ("fixed", None),
    };
    let replayed_on = suspects.iter().map(|target| target.identity()).collect();
    Ok(Replayed {
        bug,
        status,
        reason,
        replayed_on,
    })
}

/// What this build no longer has, if each trigger needs such an option or tactic.
fn removed_feature(
    triggers: &[Listed],
    target: &Target,
    limits: &Limits,
) -> Result<Option<String>> {
    let (solver, mut removed) = (target.solver(), None);
    for stored in triggers {
        let Some(mut evidence) = stored
            .evidence()
            .ok()
            .filter(|it| it.is_as_stored() && it.trigger.family == solver.family && solver.works())
        else {
            return Ok(None);
        };
        let Ok(forest) = Forest::read(&evidence.script) else {
            return Ok(None);
        };
        let is_gone = |command: &Sexpr| match (command.head(), command.item(1)) {
            (Some("set-option"), Some(name)) => !takes_option(
                target.dialect(),
                name.text().trim_start_matches(':'),
                command.item(2).map_or("", Sexpr::text),
            ),
            (Some("check-sat-using" | "apply"), Some(tactic)) => !target.dialect().accepts(
                &format!("(check-sat-using (or-else smt {}))", tactic.text()),
            ),
            (Some("set-simplifier"), _) => !target
                .dialect()
                .accepts(&format!("{}(check-sat)", command.text())),
            _ => false,
        };
        let (gone, kept): (Vec<_>, Vec<_>) = forest.roots().partition(is_gone);
        let is_refused = |flag: &String| {
            (flag.starts_with('-') || flag.contains('='))
                && !flag.contains(['/', '$'])
                && !solver.command.contains(flag)
                && !solver.family.may_add(flag)
                && !solver.accepts(std::slice::from_ref(flag))
        };
        let flags = Vec::from_iter(
            stored
                .family
                .split_command(&stored.command)
                .2
                .iter()
                .filter(|it| is_refused(it))
                .cloned(),
        );
        let Some(feature) = gone
            .first()
            .map(|it| it.text().to_owned())
            .or(flags.first().cloned())
        else {
            return Ok(None);
        };
        // It may have become the default.
        evidence.trigger.command.retain(|it| !flags.contains(it));
        evidence.script = Vec::from_iter(kept.into_iter().map(Sexpr::text)).join("\n");
        if let Verdict::Shows(_) = replay_evidence(&evidence, target, limits)? {
            return Ok(None);
        }
        removed = Some(format!("{} no longer takes {feature}", target.name()));
    }
    Ok(removed)
}

/// The queued findings that still show, though the bug that they look like is fixed.
pub fn open_in_queue(
    store: &Store,
    bugs: &[Replayed],
    targets: &[Target],
    limits: &Limits,
) -> Result<usize> {
    let mut open = 0;
    for queued in store.queued() {
        let queued = queued?;
        let explains = |it: &Replayed| it.is_open() && it.bug.has_id(queued.likeness.resembles);
        if bugs.iter().any(explains) {
            continue;
        }
        for target in of_product(targets, &queued.evidence.trigger.product()) {
            if let Verdict::Shows(_) = replay_evidence(&queued.evidence, target, limits)? {
                open += 1;
                break;
            }
        }
    }
    Ok(open)
}

/// With none of that product, those of its family. With none of those, one of another, whose verdict says so.
fn of_product<'t>(targets: &'t [Target], product: &Product) -> Vec<&'t Target> {
    let mut own = Vec::from_iter(
        targets
            .iter()
            .filter(|it| it.solver().product() == *product),
    );
    if own.is_empty() {
        own.extend(
            targets
                .iter()
                .filter(|it| it.solver().family == product.family),
        );
    }
    own.extend(targets.first().filter(|_| own.is_empty()));
    own
}

/// The switches of the build that showed a failed check, if this one does not have them all.
fn lacking_switches(trigger: &Trigger, target: &Target) -> String {
    let own = target.solver().instrumentation();
    let needed = trigger.checking_build();
    let lacking = needed.filter(|it| own.is_none_or(|own| !own.checks.is_superset(&it.checks)));
    lacking.map(|it| it.switches()).unwrap_or_default()
}

fn gravest_first(verdict: &Verdict) -> u8 {
    match verdict {
        Verdict::Shows(_) => 0,
        Verdict::Skipped(_) => 1,
        Verdict::Clean => 2,
    }
}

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
        let lacking = lacking_switches(&stored.trigger, target);
        match replay_evidence(&evidence, target, limits)? {
            shows @ Verdict::Shows(_) => return Ok(shows),
            _ if !evidence.is_as_stored() => {
                damage = Some(Verdict::Skipped(format!(
                    "{} is not the script that was stored",
                    stored.file.display()
                )))
            }
            Verdict::Clean if !lacking.is_empty() => {
                damage = Some(Verdict::Skipped(format!(
                    "{} is not known to have the check that failed; build it with `smtquake instrument {}`",
                    target.name(),
                    lacking
                )))
            }
            Verdict::Skipped(_) if matches!(outcome, Verdict::Clean) => {}
            verdict => outcome = verdict,
        }
    }
    Ok(damage.unwrap_or(outcome))
}

pub fn replay_evidence(evidence: &Evidence, target: &Target, limits: &Limits) -> Result<Verdict> {
    let (trigger, script) = (&evidence.trigger, &evidence.script);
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
        evidence.witness.as_slice(),
        Sought::Like(&trigger.finding),
        target,
        limits,
    )?;
    ensure!(!interrupt::requested(), "interrupted");
    Ok(verdict)
}

/// The target with the arguments and variables that the trigger was found under. `None` if it has them all.
pub(crate) fn as_stored(
    trigger: &Trigger,
    script: &str,
    target: &Target,
) -> Result<Option<Target>, String> {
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
