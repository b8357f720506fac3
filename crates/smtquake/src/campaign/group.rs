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
/// constants, Boolean structure and glue. Where settings survived reduction, they and the theories stand for it.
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
    let settings: Vec<String> = settings.chain(options.map(String::from)).collect();
    let operators = features.ops.iter().filter(|op| op.theory != Theory::Core).map(|op| op.name());
    let operators: Vec<&str> = operators.filter(|name| !GLUE.contains(name)).collect();
    let mut form = BTreeSet::new();
    if settings.is_empty() && !operators.is_empty() {
        form.extend(operators.into_iter().map(String::from));
    } else {
        let commands = script.commands.iter().filter_map(|command| match command {
            Command::Push(_) => Some("push"),
            Command::CheckAssuming(_) => Some("check-sat-assuming"),
            _ => None,
        });
        let theories =
            features.theories.iter().filter(|theory| **theory != Theory::Core).map(|theory| theory.name());
        form.extend(theories.chain(commands.filter(|_| settings.is_empty())).map(String::from));
        form.extend(settings);
    }
    form.extend(finding.site.clone().into_iter().chain((!finding.proved).then(|| "unproved".to_owned())));
    format!("reduced: {}", Vec::from_iter(form).join(" "))
}
