//! `cluster status`: what Slurm says of each job, and what its folder holds.

use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use smtquake_campaign::cluster::{EndMark, Submission, task_folder};
use smtquake_triage::store::Store;

use crate::console::{say, say_json};

#[derive(Serialize)]
struct Progress {
    #[serde(skip_serializing_if = "Option::is_none")]
    task: Option<u16>,
    /// Slurm's word while it has the job. Then `done`, or `stopped` if it failed or was cancelled.
    state: String,
    tests: u64,
    bugs: usize,
}

#[derive(Serialize)]
struct Shown<'s> {
    array_job: &'s str,
    merge_job: &'s str,
    /// Whether Slurm has nothing left to run.
    finished: bool,
    tasks: Vec<Progress>,
    merge: Progress,
    report: Option<String>,
}

pub fn run(folder: &Path, json: bool) -> Result<()> {
    let submission = Submission::read(folder)?;
    let queued = submission.queued()?;
    let progress = |job: &str, task: Option<u16>| {
        let folder = task.map_or(folder.to_owned(), |task| task_folder(folder, task));
        let entry = queued
            .iter()
            .find(|it| it.job == job && (task.is_none() || it.task == task));
        let ended = if EndMark::of(&folder).is_set() {
            "done"
        } else {
            "stopped"
        };
        let (tests, bugs) =
            Store::open(&folder).map_or((0, 0), |store| (store.totals.tests, store.bug_count()));
        Progress {
            task,
            state: entry.map_or(ended, |it| &it.state).to_owned(),
            tests,
            bugs,
        }
    };
    let page = Some(folder.join("report/index.html")).filter(|page| page.exists());
    let shown = Shown {
        array_job: &submission.array_job,
        merge_job: &submission.merge_job,
        finished: queued.is_empty(),
        tasks: (1..=submission.tasks())
            .map(|task| progress(&submission.array_job, Some(task)))
            .collect(),
        merge: progress(&submission.merge_job, None),
        report: page.map(|page| page.display().to_string()),
    };
    if json {
        say_json(&shown);
        return Ok(());
    }
    say(format_args!(
        "{:<6} {:<11} {:>12} {:>6}",
        "task", "state", "tests", "bugs"
    ));
    for Progress {
        task,
        state,
        tests,
        bugs,
    } in shown.tasks.iter().chain([&shown.merge])
    {
        let name = task.map_or("merge".into(), |task| task.to_string());
        say(format_args!("{name:<6} {state:<11} {tests:>12} {bugs:>6}"));
    }
    for page in shown.report.iter() {
        say(format_args!("report: {page}"));
    }
    Ok(())
}
