//! `check`: judges the solvers' answers on given files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;
use serde::Serialize;
use smtquake_files::count;
use smtquake_files::input::{SeedFile, find_scripts, in_file, is_standard_stream, read_witnesses};
use smtquake_files::output::{Readers, replace};
use smtquake_files::records::digest;
use smtquake_oracle::{
    Document, Finding, StepCounts, Target, Unjudged, classify, try_document, wrong_answer_from_step,
};
use smtquake_report::printable;
use smtquake_solver::interrupt;

use super::shared::{FailFlag, SolverFlags};
use crate::Status;
use crate::config::{ConfigFlags, fill};
use crate::console::{note, say, say_json};

#[derive(Args)]
#[command(
    after_help = "Exit status: 1 for a finding, and 2 if a file cannot be read or no solver ran it.\n\nExample:\n  smtquake check suspect.smt2 --solver z3 --solver cvc5"
)]
pub struct Arguments {
    /// Scripts, or folders of .smt2 files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    solvers: SolverFlags,
    /// A model that may satisfy the script [default: the .model file beside it]
    #[arg(long, value_name = "MODEL")]
    witness: Option<PathBuf>,
    /// The folder in which the witnesses that it finds are saved
    #[arg(long, value_name = "DIR", default_value = "smtquake-witnesses")]
    save_witnesses: PathBuf,
    #[command(flatten)]
    fail: FailFlag,
    /// Print a line of JSON for each file
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    config: ConfigFlags,
}

#[derive(Default, Serialize)]
struct Checked {
    file: String,
    answers: BTreeMap<String, Vec<&'static str>>,
    /// How many commands such as `simplify` each solver answered, if any.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    questions: BTreeMap<String, usize>,
    /// What became of the steps of each solver's proofs, if it gave any.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    reasoning: BTreeMap<String, StepCounts>,
    findings: Vec<Witnessed>,
    unjudged: Vec<Unjudged>,
    /// Each solver's program and version.
    solvers: Vec<String>,
    /// Why finding nothing says nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    untested: Option<String>,
    /// The first thing that each solver refused.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    rejections: BTreeMap<String, String>,
    /// Why only crashes were judged.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

#[derive(Serialize)]
struct Witnessed {
    #[serde(flatten)]
    finding: Finding,
    #[serde(skip_serializing_if = "Option::is_none")]
    witness: Option<String>,
    /// Where it was saved, unless the user gave it.
    #[serde(skip_serializing_if = "Option::is_none")]
    witness_file: Option<String>,
    /// Of a false step: the script made of it that the solver wrongly calls unsat.
    #[serde(skip_serializing_if = "Option::is_none")]
    wrong_answer: Option<WrongAnswer>,
}

#[derive(Serialize)]
struct WrongAnswer {
    #[serde(flatten)]
    finding: Finding,
    script: String,
    /// Where it was saved, with its witness beside it.
    file: Option<String>,
}

/// The most of a witness that is shown.
const WITNESS_LINES: usize = 12;

pub fn run(mut arguments: Arguments) -> Result<Status> {
    let config = arguments.config.read()?;
    arguments.solvers.configure(&config);
    arguments.fail.configure(&config);
    fill(&mut arguments.solvers.oracles, &config.oracle.0);
    let files = find_scripts(&arguments.files)?;
    let targets = arguments.solvers.open()?;
    let mut status = Status::Clean;
    for file in &files {
        let solvers = targets.iter().map(Target::identity).collect();
        let mut checked = Checked {
            file: file.path.display().to_string(),
            solvers,
            ..Checked::default()
        };
        if let Err(error) = check(file, &arguments, &targets, &mut checked) {
            note(format_args!("error: {error:#}"));
            (checked.error, status) = (Some(format!("{error:#}")), Status::BadInput);
        }
        if interrupt::requested() {
            bail!("interrupted");
        }
        if arguments
            .fail
            .fails(checked.findings.iter().map(|it| &it.finding))
        {
            status = status.max(Status::Found);
        } else if let Some(reason) = &checked.untested {
            note(format_args!(
                "error: {}: not tested: {reason}",
                checked.file
            ));
            status = status.max(Status::Untested);
        }
        if arguments.json {
            say_json(&checked)
        } else {
            describe(&checked)
        }
    }
    Ok(status)
}

fn check(
    file: &SeedFile,
    arguments: &Arguments,
    targets: &[Target],
    checked: &mut Checked,
) -> Result<()> {
    let (text, file) = (file.text()?, &file.path);
    let document = Document::read(&text).map_err(|error| in_file(file, &error))?;
    let witnesses = read_witnesses(file, document.check_count(), arguments.witness.as_deref())?;
    let mut trial = try_document(
        &document,
        &witnesses,
        targets,
        &arguments.solvers.limits(targets),
        &arguments.solvers.oracles(),
    )?;
    trial.classify(targets, &arguments.solvers.limits(targets))?;
    for (target, execution) in targets.iter().zip(&trial.executions) {
        let name = execution.solver.name.clone();
        let rejection = target.failure(execution);
        checked
            .rejections
            .extend(rejection.map(|rejection| (name.clone(), rejection)));
        let answered = Some(execution.answered_questions()).filter(|&count| count > 0);
        checked
            .questions
            .extend(answered.map(|count| (name.clone(), count)));
        checked.answers.insert(
            name,
            (0..document.check_count())
                .map(|check| execution.word(check))
                .collect(),
        );
    }
    checked.untested = trial.why_untested(targets);
    let names = targets.iter().map(|it| it.name().to_owned());
    checked.reasoning = names
        .zip(trial.steps)
        .filter(|it| it.1.proofs > 0)
        .collect();
    let save = |text: &str, named_after: &str, extension: &str| {
        save_beside(
            text,
            named_after,
            extension,
            file,
            &arguments.save_witnesses,
        )
        .inspect_err(|error| note(format_args!("warning: {error:#}")))
        .ok()
    };
    let witnessed = |finding: Finding| {
        let (target, limits) = (
            &targets[finding.execution],
            &arguments.solvers.limits(targets),
        );
        let mut wrong_answer = None;
        if let Some((mut finding, execution)) =
            wrong_answer_from_step(&finding, &text, target, limits)?
        {
            classify(&mut finding, &execution, target, limits)?;
            let script = execution.invocation.text;
            finding
                .witness
                .as_ref()
                .and_then(|it| save(it, &script, "model"));
            wrong_answer = Some(WrongAnswer {
                finding,
                file: save(&script, &script, "smt2"),
                script,
            });
        }
        let found = finding
            .witness
            .as_ref()
            .filter(|it| !witnesses.contains(it));
        Ok(Witnessed {
            wrong_answer,
            witness: finding.witness.clone(),
            witness_file: found.and_then(|it| save(it, it, "model")),
            finding,
        })
    };
    checked.findings = trial
        .findings
        .into_iter()
        .map(witnessed)
        .collect::<Result<_>>()?;
    (checked.unjudged, checked.reason) = (trial.unjudged, document.doubt());
    Ok(())
}

/// Its name has the hash of a text, so that it replaces no other.
fn save_beside(
    text: &str,
    named_after: &str,
    extension: &str,
    script: &Path,
    folder: &Path,
) -> Result<String> {
    let stem = script
        .file_stem()
        .filter(|_| !is_standard_stream(script))
        .unwrap_or("input".as_ref());
    let path = folder.join(format!(
        "{}-{}.{extension}",
        stem.display(),
        digest(named_after, 8)
    ));
    std::fs::create_dir_all(folder)
        .with_context(|| format!("cannot create {}", folder.display()))?;
    if path.symlink_metadata().is_err() {
        replace(&path, text.as_bytes(), Readers::of([script]))?;
    }
    Ok(path.display().to_string())
}

fn describe(checked: &Checked) {
    if checked.error.is_some() {
        return;
    }
    say(&checked.file);
    for (name, answers) in &checked.answers {
        let answers = match checked.questions.get(name) {
            Some(&questions) if answers.is_empty() => {
                format!("answered {}", count(questions, "question"))
            }
            None if answers.is_empty() => "the script has no check".into(),
            _ => answers.join(" "),
        };
        match checked.rejections.get(name) {
            Some(rejection) => say(format_args!("  {name}: {answers} ({rejection})")),
            None => say(format_args!("  {name}: {answers}")),
        }
    }
    for (name, counts) in &checked.reasoning {
        say(format_args!("  {name}: in its reasoning, {counts}"));
        counts
            .describe_unjudged()
            .iter()
            .for_each(|it| say(format_args!("    not tried: {}", printable(it))));
    }
    if let Some(reason) = &checked.reason {
        say(format_args!("  only crashes were judged: {reason}"));
    }
    let several_checks = checked.answers.values().any(|answers| answers.len() > 1);
    let place = |check: Option<usize>| {
        check
            .filter(|_| several_checks)
            .map(|it| format!("at check {it}: "))
            .unwrap_or_default()
    };
    for Witnessed {
        finding,
        witness,
        witness_file,
        wrong_answer,
    } in &checked.findings
    {
        say(format_args!(
            "  {}{finding}",
            place(Some(finding.check).filter(|_| finding.question.is_none()))
        ));
        say(format_args!(
            "    tier: {}. {}",
            finding.rating.tier, finding.rating.tier_reason
        ));
        if let Some(WrongAnswer { file, .. }) = wrong_answer {
            say(format_args!(
                "    wrong-unsat (proved) on a script made of that step: {}",
                file.as_deref().unwrap_or("see --json")
            ));
        }
        if let Some(witness) = witness {
            say(format_args!(
                "    witness: {}",
                witness_file.as_deref().unwrap_or("")
            ));
            let lines = Vec::from_iter(witness.trim().lines());
            lines
                .iter()
                .take(WITNESS_LINES)
                .for_each(|line| say(format_args!("      {}", printable(line))));
            if lines.len() > WITNESS_LINES {
                say(format_args!(
                    "      and {}",
                    count(lines.len() - WITNESS_LINES, "more line")
                ));
            }
        }
    }
    let same = |a: &Unjudged, b: &Unjudged| {
        (&a.solver, &a.what, &a.reason) == (&b.solver, &b.what, &b.reason)
    };
    for run in checked.unjudged.chunk_by(same) {
        let more = if run.len() > 1 {
            format!(
                " (and at {})",
                count(
                    run.len() - 1,
                    if run[0].check.is_some() {
                        "more check"
                    } else {
                        "more command"
                    }
                )
            )
        } else {
            String::new()
        };
        say(format_args!(
            "  not judged: {}{}{more}",
            place(run[0].check),
            run[0]
        ));
    }
    if checked.findings.is_empty() {
        say(if checked.untested.is_some() {
            "  not tested"
        } else {
            "  no finding"
        });
    }
}
