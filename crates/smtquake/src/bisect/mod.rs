//! `bisect`: finds the first build that shows a bug, and the first that no longer does.

mod git;
mod search;

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Args;
use serde::Serialize;
use smtquake_solver::{Family, Limits, Solver, interrupt, on_path, releases};

use crate::Status;
use crate::commands::shared::SolverFlags;
use crate::console::{note, say, say_json};
use crate::input::{in_file, read_text, read_witnesses};
use crate::oracle::{Document, Finding, Kind, Sought, Verdict, offered_models, verdict};
use crate::target::Target;

#[derive(Args)]
#[command(after_help = "Exit status: 1 if a build shows the bug.\n\nExamples:\n  \
    smtquake bisect bug.smt2 --solver z3@4.8.7 --solver z3@4.8.14 --solver z3@latest\n  \
    smtquake bisect bug.smt2 --releases z3\n  \
    smtquake bisect bug.smt2 --git ~/z3 --range z3-4.8.7..z3-4.8.9 \\\n    \
    --build 'cmake -B build && make -C build shell' --solver build/z3")]
pub struct Arguments {
    file: PathBuf,
    #[command(flatten)]
    solvers: SolverFlags,
    /// Go through this solver's published releases, installing them as needed
    #[arg(long, value_name = "FAMILY", value_parser = ["z3", "cvc5", "bitwuzla"], conflicts_with_all = ["solvers", "git"])]
    releases: Option<String>,
    #[command(flatten)]
    repository: git::Flags,
    /// A model that may satisfy the script [default: the .model file beside it]
    #[arg(long, value_name = "MODEL")]
    witness: Option<PathBuf>,
    /// Which bug, if builds show several [default: the commonest; with --git the first that is seen]
    #[arg(long)]
    kind: Option<Kind>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// The bug that is looked for, and how to test one build for it.
struct Probe<'p> {
    document: &'p Document<'p>,
    witnesses: Vec<String>,
    kind: Option<Kind>,
    limits: Limits,
}

impl Probe<'_> {
    fn test(&self, name: &str, target: Result<&Target, String>) -> Result<Verdict> {
        let sought = self.kind.map_or(Sought::Any, Sought::Kind);
        let verdict = match target {
            Ok(target) => verdict(self.document, &self.witnesses, sought, target, &self.limits)?,
            Err(reason) => Verdict::Skipped(reason),
        };
        ensure!(!interrupt::requested(), "interrupted");
        match &verdict {
            Verdict::Shows(finding) => note(format_args!("{name}: bad ({})", finding.kind.name())),
            Verdict::Clean => note(format_args!("{name}: good")),
            Verdict::Skipped(reason) => note(format_args!("{name}: skipped ({reason})")),
        }
        Ok(verdict)
    }
}

#[derive(Serialize)]
struct Bisected {
    first_bad: Option<String>,
    first_fixed: Option<String>,
    /// Skipped builds just before each of those, any of which may be the true one.
    maybe_bad: Vec<String>,
    maybe_fixed: Vec<String>,
    finding: Option<Finding>,
    tested: Vec<Tested>,
}

#[derive(Serialize)]
struct Tested {
    name: String,
    status: &'static str,
    reason: Option<String>,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    interrupt::install();
    let text = read_text(&arguments.file)?;
    let document = Document::read(&text).map_err(|error| in_file(&arguments.file, &error))?;
    let witnesses = read_witnesses(&arguments.file, document.check_count(), arguments.witness.as_deref())?;
    let mut probe =
        Probe { document: &document, witnesses, kind: arguments.kind, limits: arguments.solvers.limits() };
    let specs = &arguments.solvers.solvers;
    if arguments.releases.is_none() && arguments.repository.git.is_none() && specs.is_empty() {
        bail!("name the builds: --solver for each in order, or --releases, or --git with --build");
    }
    if probe.witnesses.is_empty() {
        let others: Vec<Target> = on_path().into_iter().map(Target::new).collect();
        probe.witnesses = offered_models(&document, &others, &probe.limits);
    }

    let verdicts = match &arguments.releases {
        _ if arguments.repository.git.is_some() => git::bisect(&arguments.repository, specs, &mut probe)?,
        Some(family) => test_all(published(family)?, &mut probe)?,
        None => test_all(
            arguments.solvers.open()?.into_iter().map(|it| (it.name().to_owned(), Ok(it))).collect(),
            &mut probe,
        )?,
    };
    ensure!(
        verdicts.iter().any(|(_, verdict)| !matches!(verdict, Verdict::Skipped(_))),
        "every build was skipped, so nothing is known"
    );
    let bisected = conclude(verdicts);
    if arguments.json {
        say_json(&bisected)
    } else {
        describe(&bisected)
    }
    Ok(if bisected.first_bad.is_some() { Status::Found } else { Status::Clean })
}

type Build = (String, Result<Target, String>);

fn published(family: &str) -> Result<Vec<Build>> {
    let known = Family::KNOWN.into_iter().filter(|known| known.name() == family);
    let installed = releases::installed();
    let mut builds = Vec::new();
    for version in known.map(releases::available).collect::<Result<Vec<_>, _>>()?.concat() {
        let name = format!("{family}@{version}");
        if !installed.iter().any(|release| release.family.name() == family && release.version == version) {
            note(format_args!("installing {name}"));
        }
        let opened = releases::install(&name).and_then(|_| Solver::open(&name));
        ensure!(!interrupt::requested(), "interrupted");
        builds.push((name, opened.map(Target::new).map_err(|error| error.to_string())));
    }
    Ok(builds)
}

/// Bugs come and go between releases, and a run is cheap, so every one is tested.
fn test_all(builds: Vec<Build>, probe: &mut Probe) -> Result<Vec<(String, Verdict)>> {
    if probe.witnesses.is_empty() || builds.len() < 8 {
        let newest = builds.iter().rev().filter_map(|(_, target)| target.as_ref().ok()).take(8);
        probe.witnesses.extend(offered_models(probe.document, newest, &probe.limits));
    }
    let test = |(name, target): &Build| {
        Ok((name.clone(), probe.test(name, target.as_ref().map_err(String::clone))?))
    };
    let verdicts = builds.iter().map(test).collect::<Result<Vec<_>>>()?;
    let kinds: Vec<Kind> =
        verdicts.iter().filter_map(|(_, verdict)| shown(verdict)).map(|finding| finding.kind).collect();
    let commonest = kinds
        .iter()
        .min_by_key(|&kind| (usize::MAX - kinds.iter().filter(|&other| other == kind).count(), *kind));
    let Some(&kind) = commonest else { return Ok(verdicts) };
    Ok(verdicts.into_iter().map(|(name, verdict)| (name, verdict.narrowed(kind))).collect())
}

fn shown(verdict: &Verdict) -> Option<&Finding> {
    if let Verdict::Shows(finding) = verdict { Some(finding) } else { None }
}

/// `verdicts` are oldest first.
fn conclude(verdicts: Vec<(String, Verdict)>) -> Bisected {
    let bad = verdicts.iter().position(|(_, verdict)| shown(verdict).is_some());
    let fixed =
        bad.and_then(|bad| (bad..verdicts.len()).find(|&at| matches!(verdicts[at].1, Verdict::Clean)));
    let skipped_before = |at: Option<usize>| -> Vec<String> {
        let before = &verdicts[..at.unwrap_or(0)];
        let start = before
            .iter()
            .rposition(|(_, verdict)| !matches!(verdict, Verdict::Skipped(_)))
            .map_or(0, |at| at + 1);
        before[start..].iter().map(|(name, _)| name.clone()).collect()
    };
    let tested = verdicts.iter().map(|(name, verdict)| Tested {
        name: name.clone(),
        status: verdict.word(),
        reason: if let Verdict::Skipped(reason) = verdict { Some(reason.clone()) } else { None },
    });
    Bisected {
        first_bad: bad.map(|at| verdicts[at].0.clone()),
        first_fixed: fixed.map(|at| verdicts[at].0.clone()),
        maybe_bad: skipped_before(bad),
        maybe_fixed: skipped_before(fixed),
        finding: bad.and_then(|at| shown(&verdicts[at].1)).cloned(),
        tested: tested.collect(),
    }
}

fn describe(bisected: &Bisected) {
    let (Some(bad), Some(finding)) = (&bisected.first_bad, &bisected.finding) else {
        return say("no build that was tested shows a bug");
    };
    let doubt = |skipped: &[String]| match skipped {
        [] => String::new(),
        [only] => format!(" (or {only}, which was skipped)"),
        [first, .., last] => format!(" (or one from {first} to {last}, which were skipped)"),
    };
    say(finding);
    say(format_args!("first bad:   {bad}{}", doubt(&bisected.maybe_bad)));
    match &bisected.first_fixed {
        Some(fixed) => say(format_args!("first fixed: {fixed}{}", doubt(&bisected.maybe_fixed))),
        None => say("first fixed: none"),
    }
}
