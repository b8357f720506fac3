//! One file on both builds: the first runs, the proof of a wrong answer, and the repeat of a suspect.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use smtquake_files::input::{SeedFile, in_file, read_witnesses};
use smtquake_oracle::{
    Document, Finding, Kind, Subject, Target, Timed, Unjudged, Variant, assess, try_document,
};

use crate::folder::Folder;
use crate::stability::{self, Variation};
use crate::{Class, Plan, commands};

/// For evaluating one model, which is to cost less than finding it.
const STEPS: u64 = 200_000;
/// A crash that may be chance gets this many more runs.
const CRASH_REPEATS: usize = 4;

#[derive(Default, Serialize, Deserialize)]
pub struct FileResult {
    pub file: String,
    /// That of its worst check.
    pub class: Class,
    pub checks: Vec<CheckResult>,
    /// For each solver, every run of the file itself.
    pub runs: Vec<Vec<Timed>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub variations: Vec<Variation>,
    #[serde(default)]
    pub unjudged_models: usize,
    /// The `reduce` and `bisect` commands for its worst change.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct CheckResult {
    pub class: Class,
    /// One for each solver, in its first run.
    pub answers: Vec<String>,
    /// What else there is to say, in sentences.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub note: String,
    /// What one of the solvers is proved to have done wrong.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub finding: Option<Finding>,
}

/// What is kept of a build's first run of a file, for any later comparison.
#[derive(Serialize, Deserialize)]
struct FirstRun {
    timed: Timed,
    findings: Vec<Finding>,
    unjudged_models: usize,
}

impl FileResult {
    pub fn first_run(&self, side: usize) -> Option<&Timed> {
        self.runs.get(side)?.first()
    }

    /// The checks that this solver decides, apart from those before which it alone has refused a command.
    pub(crate) fn decided(&self, side: usize) -> usize {
        let is_void =
            |check: usize| self.checks[check].class == [Class::Gained, Class::Rejected][side];
        self.first_run(side)
            .map_or(0, |run| run.decided().filter(|&it| !is_void(it)).count())
    }

    pub(crate) fn seconds_lost(&self) -> f64 {
        let seconds = |side| self.first_run(side).map_or(0.0, |it| it.seconds);
        seconds(1) - seconds(0)
    }

    /// The position of the first check that has the file's class.
    pub fn worst_check(&self) -> Option<usize> {
        self.checks.iter().position(|it| it.class == self.class)
    }

    /// As in `unsat in 0.02 s, then unknown in 0.31 s`.
    pub fn outcome(&self, check: usize) -> String {
        let firsts = self.runs.iter().filter_map(|it| it.first());
        let place = if self.checks.len() > 1 {
            format!("at check {check}: ")
        } else {
            String::new()
        };
        place
            + &Vec::from_iter(
                firsts.map(|it| format!("{} in {:.2} s", it.answers[check], it.seconds)),
            )
            .join(", then ")
    }
}

/// Fails only if the comparison cannot go on.
pub fn compare(file: &SeedFile, plan: &Plan, folder: &Folder) -> Result<FileResult> {
    let name = file.path.display().to_string();
    let unreadable = |error: anyhow::Error| {
        Ok(FileResult {
            file: name.clone(),
            error: Some(format!("{error:#}")),
            ..FileResult::default()
        })
    };
    let text = match file.text() {
        Ok(text) => text,
        Err(error) => return unreadable(error),
    };
    let hash = &smtquake_files::records::digest(&text, 24);
    let mut result = match folder.result::<FileResult>(hash) {
        Some(result) => result,
        None => {
            let read = Document::read(&text).map_err(|error| in_file(&file.path, &error));
            match read.and_then(|it| Ok((read_witnesses(&file.path, it.check_count(), None)?, it)))
            {
                Ok((witnesses, document)) => {
                    folder.keep_result(hash, judge(&document, &witnesses, hash, plan, folder)?)?
                }
                Err(error) => return unreadable(error),
            }
        }
    };
    if result.class.is_worse() {
        let path = if file.is_on_disk() {
            file.path.clone()
        } else {
            folder.keep_copy(hash, &text)?
        };
        result.commands = commands::for_change(&result, &path, plan);
    }
    Ok(FileResult {
        file: name,
        ..result
    })
}

fn judge(
    document: &Document,
    witnesses: &[String],
    hash: &str,
    plan: &Plan,
    folder: &Folder,
) -> Result<FileResult> {
    let first = |(side, target)| {
        folder.first_run(side, hash, || run_first(document, witnesses, target, plan))
    };
    let firsts: Vec<FirstRun> = plan
        .targets
        .iter()
        .enumerate()
        .map(first)
        .collect::<Result<_>>()?;
    let classed = |check: usize| CheckResult {
        class: match &firsts[..] {
            [old, new] => Class::of(&old.timed, &new.timed, check, plan.slowdown),
            _ if firsts[0].timed.answers[check] == "crash" => Class::Crash,
            _ => Class::Same,
        },
        answers: firsts
            .iter()
            .map(|it| it.timed.answers[check].clone())
            .collect(),
        ..CheckResult::default()
    };
    let mut result = FileResult {
        checks: (0..firsts[0].timed.answers.len()).map(classed).collect(),
        unjudged_models: firsts.iter().map(|it| it.unjudged_models).sum(),
        runs: firsts.iter().map(|it| vec![it.timed.clone()]).collect(),
        ..FileResult::default()
    };
    let mut findings = Vec::from_iter(firsts.into_iter().map(|it| it.findings));
    if result
        .checks
        .iter()
        .any(|it| it.class == Class::Disagreement)
    {
        for finding in try_document(document, witnesses, &plan.targets, &plan.limits, &[])?
            .findings
            .into_iter()
            .filter(is_wrong_reply)
        {
            // The proof is of a run with models, which must have had the same answer.
            if result.checks[finding.check].answers[finding.execution] == finding.answer {
                findings[finding.execution].push(finding);
            }
        }
    }
    blame(&mut result, findings, &plan.targets);
    if let [old, new] = &plan.targets[..] {
        repeat(&mut result, document, [old, new], plan)?;
    }
    stability::judge(&mut result, document, plan)?;
    let last = result.runs.last().and_then(|it| it.last());
    for (check, own) in result
        .checks
        .iter_mut()
        .enumerate()
        .filter(|it| it.1.note.is_empty())
    {
        own.note = match own.class {
            Class::Crash => result.runs.iter().flatten().find_map(|it| it.crash.clone()),
            Class::Rejected => last.and_then(|it| it.refusal(check)).map(String::from),
            Class::Gained => result.runs[0][0]
                .refusal(check)
                .map(|it| format!("The baseline refused a command: {it}")),
            _ => None,
        }
        .unwrap_or_default();
    }
    result.class = result
        .checks
        .iter()
        .map(|it| it.class)
        .min()
        .unwrap_or_default();
    Ok(result)
}

fn is_wrong_reply(finding: &Finding) -> bool {
    finding.proved && finding.kind != Kind::Crash
}

/// Models come with the timed run where that changes nothing in the search, and else from a run of their own.
fn run_first(
    document: &Document,
    witnesses: &[String],
    target: &Target,
    plan: &Plan,
) -> Result<FirstRun> {
    let models = document.script().is_some() && target.has_models_unasked();
    let (timed, mut execution) = document
        .invocation(target, Variant::Verbatim { models })
        .execute_timed(target, &plan.limits)?;
    let is_sat = |check: &usize| timed.answers[*check] == "sat" && timed.refusal(*check).is_none();
    let sat = (0..timed.answers.len()).filter(is_sat).count();
    if sat > 0 && !models && document.script().is_some() {
        execution = document
            .invocation(target, Variant::WithModels)
            .execute_timed(target, &plan.limits)?
            .1;
    }
    let is_judged = |check: &usize| {
        is_sat(check) && execution.judged(*check).is_some() && document.script().is_some()
    };
    let judged = (0..timed.answers.len()).filter(is_judged).count();
    let subject = Subject {
        script: document.script(),
        witnesses,
        steps: Some(STEPS),
        search_steps: Some(0),
        ..Subject::default()
    };
    let mut judgement = assess(&subject, &[execution]);
    judgement.findings.retain(is_wrong_reply);
    let open = judgement
        .unjudged
        .iter()
        .filter(|it| it.what == Unjudged::SAT)
        .count();
    Ok(FirstRun {
        timed,
        findings: judgement.findings,
        unjudged_models: sat - judged + open,
    })
}

/// `findings` are those of each solver.
fn blame(result: &mut FileResult, findings: Vec<Vec<Finding>>, targets: &[Target]) {
    for (check, own) in result.checks.iter_mut().enumerate() {
        let of = |side: usize| {
            let finding = findings
                .get(side)?
                .iter()
                .filter(|it| it.check == check)
                .min_by_key(|it| it.kind)?;
            Some(Finding {
                solver: targets[side].name().into(),
                ..finding.clone()
            })
        };
        let (old, new) = if targets.len() == 1 {
            (None, of(0))
        } else {
            (of(0), of(1))
        };
        own.class = match (&old, &new) {
            (None, None) => continue,
            (Some(old), Some(new)) if old.kind <= new.kind => Class::Same,
            (_, Some(_)) => Class::Wrong,
            _ if matches!(own.class, Class::Crash | Class::Rejected) => continue,
            _ => Class::Fixed,
        };
        own.finding = new.or(old);
        own.note = own.finding.iter().map(Finding::to_string).collect();
    }
}

/// Both builds, the candidate with the time that it would take to be slower if that is over the limit.
pub fn run_both(
    documents: [&Document; 2],
    [old, new]: [&Target; 2],
    plan: &Plan,
) -> Result<[Timed; 2]> {
    let (before, _) = documents[0].time(old, &plan.limits)?;
    let slow = if before.has_timed_out() {
        plan.limits.time
    } else {
        plan.slowdown.beyond(&before)
    };
    let (now, _) = documents[1].time(new, &plan.limits.with_time(plan.limits.time.max(slow)))?;
    Ok([before, now])
}

/// A change that does not come again is noise if it was one of time, and otherwise chance.
fn repeat(
    result: &mut FileResult,
    document: &Document,
    targets: [&Target; 2],
    plan: &Plan,
) -> Result<()> {
    let is_suspect = |class| {
        matches!(
            class,
            Class::Crash | Class::Rejected | Class::Lost | Class::Slower | Class::Faster
        )
    };
    let Some(worst) = result
        .checks
        .iter()
        .map(|it| it.class)
        .filter(|it| is_suspect(*it))
        .min()
    else {
        return Ok(());
    };
    for _ in 0..if worst == Class::Crash {
        CRASH_REPEATS
    } else {
        1
    } {
        let again = run_both([document; 2], targets, plan)?;
        result
            .runs
            .iter_mut()
            .zip(again)
            .for_each(|(runs, again)| runs.push(again));
    }
    let (olds, news) = (&result.runs[0], &result.runs[1]);
    for (check, own) in result
        .checks
        .iter_mut()
        .enumerate()
        .filter(|it| is_suspect(it.1.class))
    {
        let mut again = olds
            .iter()
            .zip(news)
            .skip(1)
            .map(|(old, new)| Class::of(old, new, check, plan.slowdown));
        let has_ever_crashed = olds.iter().any(|it| it.crash.is_some());
        let is_slower = plan.slowdown.is_between(&olds[1], &news[1]) && !olds[1].has_timed_out();
        (own.class, own.note) = match own.class {
            Class::Crash if has_ever_crashed => {
                (Class::Unstable, "Both crash in some runs.".into())
            }
            class if again.any(|it| it == class) => continue,
            Class::Lost | Class::Slower if is_slower => (Class::Slower, String::new()),
            Class::Slower | Class::Faster => (Class::Same, String::new()),
            Class::Lost if own.answers[1] == "timeout" => (
                Class::Unstable,
                "It takes both builds about as long as the limit.".into(),
            ),
            _ => (
                Class::Unstable,
                "The same file gave another result in a second run.".into(),
            ),
        };
    }
    Ok(())
}
