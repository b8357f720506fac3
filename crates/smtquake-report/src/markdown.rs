//! The Markdown for a solver's tracker, and for a CI job's summary.

use smtquake_files::count;
use smtquake_oracle::Kind;
use smtquake_solver::tracker::Field;
use smtquake_triage::store::Store;

use super::dossier::Dossier;
use super::fault::Fault;
use super::paths::INPUT_NAME;
use super::printable;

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
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '!' => {
                escaped.extend(['\\', character])
            }
            _ => escaped.push(character),
        }
    }
    escaped
}

/// The fence is longer than any run of backticks inside.
fn block(language: &str, text: &str) -> String {
    let longest_run = text.split(|character| character != '`').map(str::len).max();
    let longest = longest_run.unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

/// In the form of the solver's own tracker.
pub fn report(dossier: &Dossier) -> String {
    let mut text = format!("# {}", plain(&dossier.title()));
    for (heading, field) in dossier.bug.family.tracker().sections {
        let separator = if heading.ends_with(':') { " " } else { "\n\n" };
        text += &format!(
            "\n\n{}",
            [heading, &*section(dossier, *field)]
                .join(separator)
                .trim_start()
        );
    }
    text + "\n"
}

fn section(dossier: &Dossier, field: Field) -> String {
    let (finding, environment) = (&dossier.bug.finding, &dossier.environment);
    match field {
        Field::Category => {
            let [crash, result, slow] = dossier.bug.family.tracker().categories;
            match finding.kind {
                Kind::Crash => crash,
                Kind::Slow => slow,
                _ => result,
            }
            .into()
        }
        Field::Description => description(dossier),
        Field::Reproduction if dossier.input.is_empty() => "The input is lost.".into(),
        Field::Reproduction => format!(
            "Save this as `{INPUT_NAME}`:\n\n{}\n\nThen run:\n\n{}",
            block("smt2", &dossier.input),
            block("sh", &environment.command)
        ),
        Field::Expected => dossier.expected().into(),
        Field::Actual if dossier.output.trim().is_empty() => evidence(dossier),
        Field::Actual => format!(
            "{} The solver printed:\n\n{}",
            evidence(dossier),
            block("text", &dossier.output)
        ),
        Field::Arguments if environment.flags.is_empty() => "none".into(),
        Field::Arguments if environment.flags.contains(['`', '\n']) => plain(&environment.flags),
        Field::Arguments => format!("`{}`", environment.flags),
        Field::Version => plain(&dossier.release()),
        Field::Platform => plain(&environment.platform),
        Field::Interface => plain(&environment.interface),
        Field::Installation => plain(&environment.installation),
        Field::Configuration => environment
            .configuration
            .as_ref()
            .map_or("Not available for this build.".into(), |text| {
                block("text", text)
            }),
        Field::Context => context(dossier),
    }
}

fn evidence(dossier: &Dossier) -> String {
    // Commands are named as they are, and any other backtick is the user's or the solver's.
    let names = [
        "get-value",
        "get-model",
        "get-assignment",
        "get-consequences",
        "get-qe",
        "simplify",
        "query",
    ];
    plain(&names.iter().fold(dossier.evidence.clone(), |text, name| {
        text.replace(&format!("`{name}`"), name)
    }))
}

fn description(dossier: &Dossier) -> String {
    let finding = &dossier.bug.finding;
    let mut text = format!(
        "{}. {}",
        dossier.fault.title(),
        plain(&finding.rating.tier_reason)
    );
    // A crash may come in any command between two checks.
    let is_at_later_check =
        finding.check > 0 && finding.kind != Kind::Crash && finding.question.is_none();
    text.extend(
        is_at_later_check
            .then(|| format!(" The fault is at check {} of the input.", finding.check + 1)),
    );
    text.extend(
        dossier
            .fault
            .caveat()
            .map(|caveat| format!("\n\n**Not proved:** {caveat}")),
    );
    text.extend(
        dossier
            .damage
            .iter()
            .map(|cause| format!("\n\n**Damaged:** {}", plain(cause))),
    );
    text
}

fn context(dossier: &Dossier) -> String {
    let (finding, mut parts) = (&dossier.bug.finding, Vec::new());
    let checks = dossier.environment.checks.as_ref();
    parts.extend(checks.map(|it| format!("**Built with:** {}", plain(it))));
    let on_release = dossier.bug.on_release.as_ref();
    parts
        .extend(on_release.map(|it| format!("**In a release build:** {}", plain(&it.to_string()))));
    let stack = &dossier.bug.signature.stack;
    parts.extend((!stack.is_empty()).then(|| {
        format!(
            "The innermost functions at the fault:\n\n{}",
            block("text", &printable(&stack.join("\n")))
        )
    }));
    let label = if finding.proved {
        "Releases affected"
    } else {
        "Releases that do the same"
    };
    parts.extend(
        dossier
            .affected()
            .map(|releases| format!("**{label}:** {}", plain(&releases))),
    );
    let experts = plain(&finding.expert_options.join(", "));
    parts.extend(
        (!experts.is_empty()).then(|| format!("**Expert or experimental options:** {experts}")),
    );
    if let Some(witness) = dossier
        .model
        .as_ref()
        .filter(|model| model.contains("define-fun"))
    {
        let satisfied = match dossier.fault {
            Fault::SatisfiableCore => "the core and all unnamed assertions",
            Fault::WronglyReached => "every rule, and leaves the relation of the query empty",
            Fault::InvalidProof => "the step's premises and the negation of its conclusion",
            fault if fault.is_of_response() => "what the reply rules out",
            _ => "every assertion of that check",
        };
        parts.extend([
            format!("This witness satisfies {satisfied}:"),
            block("smt2", witness),
        ]);
    }
    if let Some(instances) = &dossier.instances {
        parts.extend([
            "The proof tries the quantifiers at these values of their variables:".into(),
            block("smt2", instances),
        ]);
    }
    match &dossier.asserted {
        Some(Ok(asserted)) => {
            let untried = if asserted.is_tried {
                ""
            } else {
                ", which no solver has run"
            };
            let claim =
                format!("Evaluation proves the answer in the first line of this script{untried}:");
            parts.extend([claim, block("smt2", &asserted.text)]);
        }
        Some(Err(reason)) => parts.push(format!(
            "There is no script with the model asserted: {reason}."
        )),
        None => {}
    }
    parts.push(regression(dossier));
    parts.push(format!("Found by smtquake, as bug `{}`.", dossier.bug.id));
    parts.join("\n\n")
}

fn regression(dossier: &Dossier) -> String {
    let test = match &dossier.regression {
        Ok(test) => test,
        Err(reason) => return format!("There is no regression test: {reason}."),
    };
    let failing = match test.is_tried {
        true => "It was run on this build, and failed.",
        false => "It was not run, but has the input's commands up to the fault.",
    };
    let trust = if test.trusts_solver {
        " An answer that evaluation cannot decide is expected as the solver gave it."
    } else {
        ""
    };
    format!(
        "A regression test is ready for {}. {failing}{trust}",
        dossier.bug.family.suite().place
    )
}

pub fn summary(dossiers: &[Dossier], store: &Store) -> String {
    let totals = &store.totals;
    let known = dossiers.iter().filter(|dossier| dossier.bug.known).count();
    let unproved = match dossiers
        .iter()
        .filter(|it| !it.bug.known && !it.bug.finding.proved)
        .count()
    {
        0 => String::new(),
        number => format!(", {number} of them not proved"),
    };
    let mut text = format!(
        "## smtquake: {}{unproved}\n\n{} in {:.0} s; {}.\n",
        count(dossiers.len() - known, "new bug"),
        count(totals.tests, "test"),
        totals.seconds,
        count(known, "known bug"),
    );
    let reasons = totals.untested.iter();
    let untested = reasons.map(|reason| format!("Not tested: {reason}"));
    let unlisted = untested.chain(store.unlisted());
    for note in unlisted.chain(store.damage.iter().cloned()) {
        text += &format!("\n{}.\n", plain(&note));
    }
    if !dossiers.is_empty() {
        text += "\n| Bug | Status | Tier | Kind | Solver | Proved | Times | Title |\n|---|---|---|---|---|---|---|---|\n";
    }
    let (old, new): (Vec<_>, Vec<_>) = dossiers.iter().partition(|dossier| dossier.bug.known);
    for dossier in new.into_iter().chain(old) {
        let (bug, yes) = (&dossier.bug, |truth, yes, no| if truth { yes } else { no });
        text += &format!(
            "| `{}` | {} | {} | {} | {} | {} | {} | {} |\n",
            bug.id,
            yes(bug.known, "known", "**new**"),
            bug.finding.rating.tier,
            bug.finding.kind.name(),
            plain(&dossier.release()),
            yes(bug.finding.proved, "yes", "no"),
            bug.count,
            plain(&dossier.title()),
        );
    }
    text
}
