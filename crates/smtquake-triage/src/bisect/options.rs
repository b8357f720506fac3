//! Finds the options that make a bug go away. They point a maintainer to its cause, tell two causes apart, and
//! give a user a way round.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use glob::Pattern;
use serde::Serialize;
use smtquake_oracle::{
    Document, Finding, Sought, Target, Variant, Verdict, command_line_comment, verdict,
};
use smtquake_solver::options::canonical_name;
use smtquake_solver::{Limits, interrupt};
use tracing::info;

use super::Probe;

/// Many options make a solver search without end. So a run gets this many times what the bug took, and a little more.
const TIME_FACTOR: u32 = 5;
const EXTRA_TIME: Duration = Duration::from_millis(500);

/// Each setting is `NAME=VALUE`.
#[derive(Default, Serialize)]
pub struct Workarounds {
    pub finding: Option<Finding>,
    /// Under these the solver answers, and the bug does not show.
    pub good: Vec<String>,
    pub bad: Vec<String>,
    /// Under these it refuses the file, times out, says `unknown` or shows another bug.
    pub skipped: Vec<String>,
}

pub fn search(probe: &Probe, target: &Target, names: &str) -> Result<Workarounds> {
    let settings = settings_to_try(probe.document, target, names)?;
    let (sought, started) = (probe.kind.map_or(Sought::Any, Sought::Kind), Instant::now());
    let finding = match verdict(
        probe.document,
        &probe.witnesses,
        sought,
        target,
        &probe.limits,
    )? {
        Verdict::Shows(finding) => *finding,
        Verdict::Clean => return Ok(Workarounds::default()),
        Verdict::Skipped(reason) => bail!("nothing is known of {}: {reason}", target.name()),
    };
    let time = started.elapsed() * TIME_FACTOR + EXTRA_TIME;
    let limits = probe.limits.with_time(time.min(probe.limits.time));
    let witnesses = [&probe.witnesses[..], finding.witness.as_slice()].concat();
    let sought = match finding.flaky {
        Some(_) => Sought::Like(&finding),
        None => Sought::Kind(finding.kind),
    };

    info!("trying {} settings", settings.len());
    let mut found = Workarounds::default();
    for (name, value) in settings {
        let text = with_setting(probe.document, target, name, value);
        let document = Document::read(&text)?;
        let list = match verdict(&document, &witnesses, sought, target, &limits)? {
            Verdict::Shows(_) => &mut found.bad,
            Verdict::Clean if !gives_up(&document, &finding, target, &limits)? => &mut found.good,
            _ => &mut found.skipped,
        };
        ensure!(!interrupt::requested(), "interrupted");
        list.push(format!("{name}={}", value.trim_matches('"')));
    }
    Ok(Workarounds {
        finding: Some(finding),
        ..found
    })
}

/// Those that a campaign would draw, of the options that the file leaves alone.
fn settings_to_try<'t>(
    document: &Document,
    target: &'t Target,
    names: &str,
) -> Result<Vec<(&'t str, &'t str)>> {
    let pattern = Pattern::new(&canonical_name(names))
        .with_context(|| format!("--options `{names}` is no pattern"))?;
    let own = BTreeSet::from_iter(document.option_names(target).map(|it| canonical_name(&it)));
    let options = target.solver().options().iter().filter(|option| {
        let name = canonical_name(&option.name);
        pattern.matches(&name) && !own.contains(&name)
    });
    let settings = options.flat_map(|it| it.values.iter().map(|value| (&*it.name, &**value)));
    let settings = Vec::from_iter(settings);
    ensure!(
        !settings.is_empty(),
        "{} lists no option that matches `{names}` and can be changed",
        target.name()
    );
    Ok(settings)
}

/// Only a file's first `COMMAND-LINE` comment counts, so the new one repeats its flags.
fn with_setting(document: &Document, target: &Target, name: &str, value: &str) -> String {
    let text = document.text();
    match target.solver().flag_for(name, value) {
        Some(flag) => {
            let flags = [document.flags(target), vec![flag]].concat();
            command_line_comment(&flags) + text
        }
        None => format!("(set-option :{name} {value})\n{text}"),
    }
}

fn gives_up(document: &Document, bug: &Finding, target: &Target, limits: &Limits) -> Result<bool> {
    let invocation = document.invocation(target, Variant::WithModels);
    let execution = invocation.execute(target, limits)?;
    Ok(bug.question.is_none() && execution.word(bug.check) == "unknown")
}
