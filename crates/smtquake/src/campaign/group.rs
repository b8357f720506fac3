//! Which findings count as one bug, before any of them is reduced.

use std::collections::BTreeSet;

use smtquake_lang::logic::Features;
use smtquake_lang::theory::Theory;
use smtquake_lang::{Command, Script};

use crate::oracle::{Finding, Hearing};

/// A crash's site, or else all that the trigger uses. A bare signal is no site.
pub fn cause(finding: &Finding, hearing: &Hearing, script: &Script) -> String {
    if let Some(site) = finding.site.clone().filter(|site| !site.starts_with("SIG")) {
        return site;
    }
    let features = Features::of_script(script);
    let operators = features.ops.iter().filter(|op| op.theory != Theory::Core).map(|op| op.name());
    let tactics = script.commands.iter().filter_map(|command| match command {
        Command::CheckUsing(tactic) => Some(tactic.as_str()),
        _ => None,
    });
    let uses: BTreeSet<&str> = (features.theories.iter().map(|theory| theory.name()))
        .chain(operators)
        .chain(tactics)
        .chain(hearing.question.arguments.iter().map(String::as_str))
        .chain(finding.site.as_deref())
        .chain((!finding.proved).then_some("unproved"))
        .collect();
    Vec::from_iter(uses).join(" ")
}
