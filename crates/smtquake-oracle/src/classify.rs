//! Gives a finding its tier: by our own rule, and by asking the solver where it has a safe mode.

use anyhow::Result;
use smtquake_solver::secrets::without_secrets;
use smtquake_solver::tier::{Rating, Tier};
use smtquake_solver::{Family, Limits, interrupt, rejection_reason};

use crate::{Document, Execution, Finding, Invocation, Kind, Target, confirm};

/// By our own rule, for a solver with these flags. Also gives the expert options among them and in the text.
pub fn rate_text(
    text: &str,
    kind: Kind,
    family: Family,
    flags: &[String],
    is_expert: &dyn Fn(&str) -> bool,
) -> (Rating, Vec<String>) {
    let document = Document::read(text).ok();
    let source = document.as_ref().and_then(Document::source);
    let commands = source.map_or(&[][..], |(script, _)| &script.commands);
    let mut choices = family.choices(commands, flags, is_expert);
    // A bad core is there without the check that shows it. Any other fault may be the check's own.
    let debugging = family.debugging_choice(commands, flags);
    choices.extend(debugging.filter(|_| kind != Kind::InvalidCore));
    let rating = source.map_or_else(Rating::of_unreadable, |(script, features)| {
        family.rate(script, features, &choices)
    });
    (
        rating,
        choices
            .into_iter()
            .filter(|it| it.is_expert)
            .map(|it| it.name)
            .collect(),
    )
}

/// As `classify`, with no further run. The flags that we added are taken to be needless.
pub fn rate(finding: &mut Finding, execution: &Execution, target: &Target) {
    let (solver, command) = (target.solver(), execution.command());
    let mut flags = solver.family.split_command(&command).2.to_vec();
    flags.retain(|flag| !solver.family.may_add(flag) || solver.command.contains(flag));
    let flags = finding.needed_flags.as_ref().unwrap_or(&flags);
    (finding.rating, finding.expert_options) = rate_text(
        &execution.invocation.text,
        finding.kind,
        solver.family,
        flags,
        &|name| solver.is_expert_option(name),
    );
}

/// Runs the execution's text again without each flag, and in the solver's safe modes.
pub fn classify(
    finding: &mut Finding,
    execution: &Execution,
    target: &Target,
    limits: &Limits,
) -> Result<()> {
    let command = execution.command();
    let flags = target.solver().family.split_command(&command).2;
    let again = Reruns {
        finding: finding.clone(),
        execution: Execution {
            invocation: Invocation {
                arguments: Vec::new(),
                ..execution.invocation.clone()
            },
            ..execution.clone()
        },
        target,
        program: &command[..command.len() - flags.len()],
        limits,
    };
    if finding.flaky.is_some() {
        rate(finding, execution, target);
        return Ok(());
    }
    let needed = again.needed_flags(flags)?;
    finding.needed_flags =
        Some(without_secrets(&[again.program, &needed].concat()).split_off(again.program.len()));
    rate(finding, execution, target);
    again.ask_safe_modes(&needed, finding)
}

struct Reruns<'r> {
    finding: Finding,
    /// With no arguments, since each run has its whole command.
    execution: Execution,
    target: &'r Target,
    /// The solver, after any wrapper.
    program: &'r [String],
    limits: &'r Limits,
}

impl Reruns<'_> {
    fn with(&self, flags: &[String]) -> Target {
        self.target.with_command([self.program, flags].concat())
    }

    fn shows(&self, flags: &[String]) -> Result<bool> {
        Ok(!interrupt::requested()
            && confirm(
                &self.finding,
                &self.execution,
                &self.with(flags),
                self.limits,
            )?
            .is_some())
    }

    fn needed_flags(&self, flags: &[String]) -> Result<Vec<String>> {
        let is_option = |word: &String| word.starts_with('-') || word.contains('=');
        // A flag goes together with a value that follows it.
        let mut groups: Vec<&[String]> = flags.chunk_by(|_, next| !is_option(next)).collect();
        for position in (0..groups.len()).rev() {
            let mut fewer = groups.clone();
            if is_option(&fewer.remove(position)[0]) && self.shows(&fewer.concat())? {
                groups = fewer;
            }
        }
        Ok(groups.concat())
    }

    /// The most lenient mode decides whether the finding is experimental, whatever our rule says.
    fn ask_safe_modes(&self, needed: &[String], finding: &mut Finding) -> Result<()> {
        let (solver, modes) = (self.target.solver(), self.target.solver().family.modes());
        let has_mode = |mode: &&&str| self.with(&[]).solver().accepts(&[mode.to_string()]);
        let Some(lenient) = modes
            .last()
            .filter(has_mode)
            .filter(|_| !self.execution.is_rejected())
        else {
            return Ok(());
        };
        let others = Vec::from_iter(
            needed
                .iter()
                .filter(|flag| !modes.contains(&flag.as_str()))
                .cloned(),
        );
        // A mode restricts only the options that follow it.
        let in_mode = |mode: &str| [&[mode.to_owned()], &others[..]].concat();
        let asked = self
            .execution
            .invocation
            .clone()
            .execute_afresh(&self.with(&in_mode(lenient)), self.limits)?;
        let rating = &mut finding.rating;
        if let Some(rejection) = asked
            .reply
            .rejection
            .as_ref()
            .filter(|_| asked.is_rejected())
        {
            if rating.tier != Tier::Experimental {
                rating.tier = Tier::Experimental;
                rating.tier_reason = format!(
                    "With {lenient}, the solver refuses it: {}.",
                    rejection_reason(rejection).trim_end_matches('.')
                );
            }
            return Ok(());
        }
        for mode in modes {
            if self.shows(&in_mode(mode))? {
                finding.mode = Some(mode.to_string());
                break;
            }
        }
        let has_answered = asked.reply.checks.len() == asked.invocation.plan.checks;
        if finding.mode.is_some() || has_answered {
            let document = Document::read(&asked.invocation.text)?;
            let commands = document
                .source()
                .into_iter()
                .flat_map(|(script, _)| &script.commands);
            let own = Rating::of_choices(&solver.family.choices(commands, needed, &|_| false));
            let shown = finding
                .mode
                .as_ref()
                .map_or(format!("The solver accepts it with {lenient}"), |mode| {
                    format!("It shows with {mode}")
                });
            let options = own
                .feature
                .as_ref()
                .map_or("default options", String::as_str);
            finding.rating = Rating {
                tier: own.tier.min(Tier::Option),
                tier_reason: format!("{shown}, under {options}."),
                feature: own.feature.clone(),
            };
        }
        Ok(())
    }
}

#[test]
fn a_check_for_debugging_counts_as_default_only_for_what_it_checks() {
    let tier = |text, kind, flag: &str| {
        rate_text(text, kind, Family::Z3, &[flag.into()], &|_| false)
            .0
            .tier
    };
    let text = "(set-option :smt.core.validate true)(check-sat)";
    assert_eq!(tier(text, Kind::InvalidCore, ""), Tier::Supported);
    assert_eq!(tier(text, Kind::WrongSat, ""), Tier::Experimental);
    assert_eq!(
        tier("(check-sat)", Kind::Crash, "smt.core.validate=true"),
        Tier::Experimental
    );
    assert_eq!(
        tier("(check-sat)", Kind::Crash, "proof=true"),
        Tier::Supported
    );
}
