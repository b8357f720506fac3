//! Which findings count as one bug: by a first guess, and again once they are reduced.

use std::collections::BTreeSet;

use smtquake_lang::logic::Features;
use smtquake_lang::theory::Theory;
use smtquake_lang::{Command, Script};

use smtquake_solver::Family;

use crate::oracle::{Finding, Kind};
use crate::store::bug_id;

/// Operators that only tie a formula together, or spell a constant. Triggers of one bug differ in them.
const GLUE: &str = "< <= > >= + - str.++ str.len seq.++ seq.len seq.unit \
                    seq.empty str.to_re fp +zero -zero +oo -oo NaN";

/// The tactics and options of a script and of its text.
fn settings(script: &Script, text: &str) -> BTreeSet<String> {
    let commands = script.commands.iter().flat_map(|command| match command {
        Command::CheckUsing(tactic) => {
            let words = tactic.split(|it: char| it.is_whitespace() || "()".contains(it));
            words.filter(|word| !["", "then", "smt"].contains(word)).map(String::from).collect()
        }
        Command::SetOption(name, value) if name != "produce-models" => vec![format!("{name}={value}")],
        _ => Vec::new(),
    });
    let flags = text.lines().next().and_then(|line| line.strip_prefix("; COMMAND-LINE:")).unwrap_or_default();
    commands.chain(flags.split_whitespace().map(String::from)).collect()
}

fn operators(features: &Features) -> impl Iterator<Item = String> {
    let telling = features
        .ops
        .iter()
        .filter(|op| op.theory != Theory::Core && !GLUE.split(' ').any(|name| name == op.name()));
    telling.map(|op| op.name().to_owned())
}

fn theories(features: &Features) -> impl Iterator<Item = String> {
    features.theories.iter().filter(|theory| **theory != Theory::Core).map(|theory| theory.name().to_owned())
}

/// All that could be part of a bug's form.
pub fn uses(script: &Script, features: &Features, text: &str) -> BTreeSet<String> {
    settings(script, text).into_iter().chain(operators(features)).chain(theories(features)).collect()
}

/// A reduced trigger without what varies between the triggers of one bug: its names, constants, Boolean
/// structure and glue. Where settings survived reduction, they and the theories stand for it.
pub fn form(script: &Script, text: &str) -> Vec<String> {
    let (features, mut form) = (Features::of_script(script), settings(script, text));
    if form.is_empty() && operators(&features).next().is_some() {
        return BTreeSet::from_iter(operators(&features)).into_iter().collect();
    }
    if form.is_empty() {
        form.extend(script.commands.iter().filter_map(|command| match command {
            Command::Push(_) => Some("push".to_owned()),
            Command::CheckAssuming(_) => Some("check-sat-assuming".to_owned()),
            _ => None,
        }));
    }
    form.into_iter().chain(theories(&features)).collect()
}

/// A crash's site, or else all that the unreduced trigger uses.
pub fn guessed_cause(finding: &Finding, uses: &BTreeSet<String>) -> String {
    cause(finding, "guess", &Vec::from_iter(uses.iter().cloned()))
}

/// A crash's site, or else the form.
pub fn reduced_cause(finding: &Finding, form: &[String]) -> String {
    cause(finding, "reduced", form)
}

/// What cannot be reduced has no form. Crashes go by their site or signal, and each wrong answer stands alone.
pub fn flaky_id(finding: &Finding, family: Family, script: &str) -> String {
    let cause = match (finding.kind, finding.telling_site()) {
        (_, Some(site)) => site.to_owned(),
        (Kind::Crash, None) => format!("flaky, {}", finding.site.as_deref().unwrap_or_default()),
        _ => script.to_owned(),
    };
    bug_id(finding.kind, family, &cause)
}

fn cause(finding: &Finding, stage: &str, parts: &[String]) -> String {
    finding.telling_site().map(String::from).unwrap_or_else(|| {
        let proof = if finding.proved { "proved" } else { "unproved" };
        format!("{stage}, {proof}, {}: {}", finding.site.as_deref().unwrap_or("no signal"), parts.join(" "))
    })
}
