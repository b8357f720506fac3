//! The Markdown for a solver's tracker, and for a CI job's summary.

use super::dossier::Dossier;
use super::printable;
use crate::console::count;
use crate::oracle::Kind;
use crate::store::Totals;

/// Text that stays text: no markup, link, mention or table cell comes of it.
fn plain(text: &str) -> String {
    let mut escaped = String::new();
    for character in printable(text).chars() {
        match character {
            '\n' | '\t' => escaped.push(' '),
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            // A tracker would notify a person or link an issue of that name, even after a backslash.
            '@' | '#' => escaped.extend([character, '\u{2060}']),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '!' => escaped.extend(['\\', character]),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// The fence is longer than any run of backticks inside.
fn block(language: &str, text: &str) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

pub fn report(dossier: &Dossier) -> String {
    let finding = &dossier.bug.finding;
    let mut facts = vec![
        format!("- **Release:** {}", plain(&dossier.release())),
        format!("- **Expected:** {}", dossier.expected()),
        format!("- **Actual:** {}", plain(&finding.evidence)),
    ];
    facts.extend((finding.check > 0).then(|| format!("- **At:** check {} of the input", finding.check + 1)));
    let stack = plain(&dossier.bug.standing.stack.join(", called by "));
    facts.extend((!stack.is_empty()).then(|| format!("- **Faults in:** {stack}")));
    facts.extend(dossier.affected().map(|releases| format!("- **Releases affected:** {}", plain(&releases))));
    let experts = plain(&finding.expert_options.join(", "));
    facts.extend((!experts.is_empty()).then(|| format!("- **Expert or experimental options:** {experts}")));
    facts.extend((!finding.proved).then(|| "- **Not proved:** this rests on a solver's word.".to_owned()));

    let mut parts = vec![
        format!("# {}", plain(&dossier.title())),
        facts.join("\n"),
        "This writes the input and runs the solver on it:".into(),
        block("sh", &dossier.command()),
    ];
    if !dossier.output.trim().is_empty() {
        parts.extend(["It prints:".into(), block("text", &dossier.output)]);
    }
    if let Some(witness) = dossier
        .model
        .as_ref()
        .filter(|model| finding.kind != Kind::InvalidModel && model.contains("define-fun"))
    {
        parts.extend(["The witness:".into(), block("smt2", witness)]);
    }
    if let Some(asserted) = &dossier.asserted {
        parts.extend(["With the model asserted, any solver can check this:".into(), block("smt2", asserted)]);
    }
    parts.push(format!("Found by smtquake, as bug `{}`.\n", dossier.bug.id));
    parts.join("\n\n")
}

pub fn summary(dossiers: &[Dossier], totals: &Totals) -> String {
    let known = dossiers.iter().filter(|dossier| dossier.bug.known).count();
    let mut text = format!(
        "## smtquake: {}\n\n{} in {:.0} s; {}.\n",
        count(dossiers.len() - known, "new bug"),
        count(totals.tests, "test"),
        totals.seconds,
        count(known, "known bug"),
    );
    if !dossiers.is_empty() {
        text +=
            "\n| Bug | Status | Kind | Solver | Proved | Times | Title |\n|---|---|---|---|---|---|---|\n";
    }
    let (old, new): (Vec<_>, Vec<_>) = dossiers.iter().partition(|dossier| dossier.bug.known);
    for dossier in new.into_iter().chain(old) {
        let (bug, yes) = (&dossier.bug, |truth, yes, no| if truth { yes } else { no });
        text += &format!(
            "| `{}` | {} | {} | {} | {} | {} | {} |\n",
            bug.id,
            yes(bug.known, "known", "**new**"),
            bug.finding.kind.name(),
            plain(&dossier.release()),
            yes(bug.finding.proved, "yes", "no"),
            bug.count,
            plain(&dossier.title()),
        );
    }
    text
}
