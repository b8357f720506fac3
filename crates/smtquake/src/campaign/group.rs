//! Which findings count as one bug: by a first guess, and again once they are reduced.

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

/// Operators that only tie a formula together. Triggers of one bug differ in them.
const GLUE: [&str; 12] =
    ["<", "<=", ">", ">=", "+", "-", "str.++", "str.len", "seq.++", "seq.len", "str.to_re", "fp"];

/// A crash's site, or else the reduced form without what varies between the triggers of one bug: its names,
/// constants, Boolean structure and glue. Settings that survived reduction say more than any operator.
pub fn reduced_cause(finding: &Finding, hearing: &Hearing, script: Option<&Script>) -> String {
    if let Some(site) = finding.site.clone().filter(|site| !site.starts_with("SIG")) {
        return site;
    }
    let Some(script) = script else { return hearing.question.text.clone() };
    let features = Features::of_script(script);
    let settings = script.commands.iter().filter_map(|command| match command {
        Command::CheckUsing(tactic) => Some(tactic.split_whitespace().collect::<Vec<_>>().join(" ")),
        Command::SetOption(name, value) if name != "produce-models" => Some(format!("{name}={value}")),
        _ => None,
    });
    let options = hearing.question.text.lines().filter(|line| line.starts_with("; COMMAND-LINE:"));
    let mut form: BTreeSet<String> = settings.chain(options.map(String::from)).collect();
    if form.is_empty() {
        let operators = features.ops.iter().filter(|op| op.theory != Theory::Core).map(|op| op.name());
        form.extend(operators.filter(|name| !GLUE.contains(name)).map(String::from));
    }
    if form.is_empty() {
        form.extend(features.theories.iter().map(|theory| theory.name().to_owned()));
        form.extend(script.commands.iter().filter_map(|command| match command {
            Command::Push(_) => Some("push".to_owned()),
            Command::CheckAssuming(_) => Some("check-sat-assuming".to_owned()),
            _ => None,
        }));
    }
    form.extend(finding.site.clone().into_iter().chain((!finding.proved).then(|| "unproved".to_owned())));
    format!("reduced: {}", Vec::from_iter(form).join(" "))
}
