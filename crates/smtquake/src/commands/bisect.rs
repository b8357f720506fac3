//! `bisect`: finds the first build that shows a bug, and the first that no longer does. Or it finds the options
//! under which one build does not show it.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::Args;
use smtquake_files::count;
use smtquake_files::input::{in_file, read_text, read_witnesses};
use smtquake_oracle::{Document, Kind, Optional, Target, Verdict, offered_models};
use smtquake_solver::secrets::{shell_words, without_secrets};
use smtquake_solver::{Family, interrupt, on_path};
use smtquake_triage::bisect::{
    Bisected, Label, Probe, conclude, git, options, published, test_all,
};

use super::shared::{SlowdownFlags, SolverFlags};
use crate::Status;
use crate::config::ConfigFlags;
use crate::console::{say, say_json};
use crate::parsers::{duration, installable_family, kind};

#[derive(Args)]
#[command(
    after_help = "Exit status: 1 if a build shows the bug.\n\nExamples:\n  \
    smtquake bisect bug.smt2 --solver z3@4.8.7 --solver z3@4.8.14 --solver z3@latest\n  \
    smtquake bisect bug.smt2 --releases z3\n  \
    smtquake bisect bug.smt2 --solver ./build/z3 --options 'smt.*'\n  \
    smtquake bisect bug.smt2 --git ~/z3 --range z3-4.8.7..z3-4.8.9 \\\n    \
    --build 'cmake -B build && make -C build shell' --solver build/z3"
)]
pub struct Arguments {
    file: PathBuf,
    #[command(flatten)]
    solvers: SolverFlags,
    /// Go through this solver's published releases, installing them as needed
    #[arg(long, value_name = "FAMILY", value_parser = installable_family(), conflicts_with_all = ["solvers", "git"])]
    releases: Option<Family>,
    /// Go through one solver's options, or those that match, and list each under which the bug goes away
    #[arg(long, value_name = "PATTERN", num_args = 0..=1, default_missing_value = "*", conflicts_with_all = ["releases", "git"])]
    options: Option<String>,
    #[command(flatten)]
    repository: CommitFlags,
    /// A model that may satisfy the script [default: the .model file beside it]
    #[arg(long, value_name = "MODEL")]
    witness: Option<PathBuf>,
    /// Which bug, if builds show several [default: the commonest; with --git the first that is seen]
    #[arg(long, value_parser = kind())]
    kind: Option<Kind>,
    #[command(flatten)]
    slowdown: SlowdownFlags,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    config: ConfigFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Commits")]
struct CommitFlags {
    /// Go through this repository's commits. --solver then names the program inside a build
    /// [default: the executable that the build wrote last]
    #[arg(long, value_name = "REPO", requires = "build")]
    git: Option<PathBuf>,
    /// The shell command that builds a checkout
    #[arg(long, value_name = "CMD", requires = "git")]
    build: Option<String>,
    /// OLD..NEW with both ends, or a commit with all before it. Merges count as one commit. With --releases, two
    /// versions [default: all]
    #[arg(long, value_name = "RANGE")]
    range: Option<String>,
    /// The longest that one build may take
    #[arg(long, value_name = "T", value_parser = duration, default_value = "3h")]
    build_timeout: Duration,
    /// Where builds are kept [default: ~/.cache/smtquake/builds]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
}

pub fn run(mut arguments: Arguments) -> Result<Status> {
    let mut config = arguments.config.read()?;
    if arguments.releases.is_some() || arguments.repository.git.is_some() {
        config.solver.0.clear();
    }
    arguments.solvers.configure(&config);
    interrupt::install();
    let text = read_text(&arguments.file)?;
    let document = Document::read(&text).map_err(|error| in_file(&arguments.file, &error))?;
    let witnesses = read_witnesses(
        &arguments.file,
        document.check_count(),
        arguments.witness.as_deref(),
    )?;
    let specs = &arguments.solvers.solvers;
    let are_named = arguments.releases.is_none() && arguments.repository.git.is_none();
    ensure!(
        !are_named || !specs.is_empty(),
        "name the builds: --solver for each in order, or --releases, or --git with --build"
    );
    let named = if are_named {
        arguments.solvers.open()?
    } else {
        Vec::new()
    };
    let mut probe = Probe {
        document: &document,
        witnesses,
        kind: arguments
            .kind
            .or(arguments.solvers.oracles().first().map(|it| {
                if *it == Optional::Incomplete {
                    Kind::Incomplete
                } else {
                    Kind::Slow
                }
            })),
        limits: arguments.solvers.limits(&named),
        slowdown: arguments.slowdown.get(),
        baseline: None,
    };
    if probe.witnesses.is_empty() && probe.regression().is_none() {
        let others: Vec<Target> = on_path().into_iter().map(Target::new).collect();
        probe.witnesses = offered_models(&document, &others, &probe.limits);
    }

    if let Some(names) = &arguments.options {
        return search_options(&probe, &named, names, arguments.json);
    }
    let commits = &arguments.repository;
    let repository = commits.git.as_deref().zip(commits.build.as_deref());
    let verdicts = match (repository, &arguments.releases) {
        (Some((repository, build)), _) => {
            let history = git::History {
                repository,
                build,
                build_timeout: commits.build_timeout,
                range: commits.range.as_deref().unwrap_or("HEAD"),
                cache: commits.cache.clone(),
            };
            git::bisect(history, specs, &mut probe)?
        }
        (None, Some(family)) => {
            test_all(published(*family, commits.range.as_deref())?, &mut probe)?
        }
        (None, None) => {
            let builds = named
                .into_iter()
                .zip(specs)
                .map(|(target, spec)| (label(&target, spec), Ok(target)));
            test_all(builds.collect(), &mut probe)?
        }
    };
    ensure!(
        verdicts
            .iter()
            .any(|(_, verdict)| !matches!(verdict, Verdict::Skipped(_))),
        "every build was skipped, so nothing is known"
    );
    let bisected = conclude(verdicts);
    if arguments.json {
        say_json(&bisected)
    } else {
        describe(&bisected)
    }
    Ok(if bisected.first_bad.is_some() {
        Status::Found
    } else {
        Status::Clean
    })
}

fn search_options(probe: &Probe, named: &[Target], names: &str, json: bool) -> Result<Status> {
    let [target] = named else {
        bail!("--options takes one --solver");
    };
    ensure!(
        probe.regression().is_none(),
        "--options looks for no slowdown and no lost answer"
    );
    let found = options::search(probe, target, names)?;
    match &found.finding {
        _ if json => say_json(&found),
        None => say(format_args!("{} shows no bug", target.name())),
        Some(finding) => {
            say(finding);
            for setting in &found.good {
                say(format_args!("goes away with: {setting}"));
            }
            let [good, bad, skipped] = [&found.good, &found.bad, &found.skipped].map(Vec::len);
            say(format_args!(
                "of {}, it goes away with {good} and stays with {bad}; {skipped} gave no answer or another bug",
                count(good + bad + skipped, "setting")
            ));
        }
    }
    Ok(found.finding.map_or(Status::Clean, |_| Status::Found))
}

/// By version and path, after any name that the user gave it.
fn label(target: &Target, spec: &str) -> Label {
    let (name, solver) = (target.name().to_owned(), target.solver());
    let release = solver
        .version
        .as_ref()
        .map(|version| format!("{} {version} at ", solver.family));
    let build = release.unwrap_or_default() + &shell_words(&without_secrets(&solver.command));
    let description = match spec.strip_prefix(&name) {
        Some("") if name.contains('@') => name.clone(),
        Some(rest) if rest.starts_with('=') => format!("{name} ({build})"),
        _ => build,
    };
    Label { name, description }
}

fn describe(bisected: &Bisected) {
    let (Some(bad), Some(finding)) = (&bisected.first_bad, &bisected.finding) else {
        return say("no build that was tested shows a bug");
    };
    let doubt = |skipped: &[String]| match skipped {
        [] => String::new(),
        [only] => format!(" (or {}, which was skipped)", bisected.describe(only)),
        [first, .., last] => format!(
            " (or one from {} to {}, which were skipped)",
            bisected.describe(first),
            bisected.describe(last)
        ),
    };
    say(finding);
    say(format_args!(
        "first bad:   {}{}",
        bisected.describe(bad),
        doubt(&bisected.maybe_bad)
    ));
    if bisected.is_bad_from_start {
        say("             That is the oldest build that could be tried, so the bug may be older.");
    }
    match &bisected.first_fixed {
        Some(fixed) => say(format_args!(
            "first fixed: {}{}",
            bisected.describe(fixed),
            doubt(&bisected.maybe_fixed)
        )),
        None => say("first fixed: none"),
    }
    if let Some(again) = &bisected.bad_again {
        say(format_args!("bad again:   {}", bisected.describe(again)));
    }
}
