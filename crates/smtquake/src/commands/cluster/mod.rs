//! `cluster`: a campaign as a Slurm job array.

mod status;
mod submit;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use serde_json::json;
use smtquake_campaign::Shard;
use smtquake_campaign::cluster::{EndMark, Submission, slurm, task_folder};
use smtquake_files::count;
use smtquake_solver::interrupt;
use smtquake_triage::store::{Known, Store};

use crate::Status;
use crate::commands::{fuzz, merge};
use crate::config::Config;
use crate::console::{note, say, say_json};

/// After a requeue, the task's last process may hold its folder for a while yet.
const LOCK_WAIT: Duration = Duration::from_secs(120);

#[derive(Args)]
#[command(after_help = "Examples:\n  \
    smtquake cluster submit week --tasks 64 --sbatch=--partition=long -- seeds/ --solver ./build/z3 --time 7d\n  \
    smtquake cluster status week")]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Action {
    /// Submit the tasks, and a job that merges and reports after them. The same DIR resumes them.
    Submit(submit::Arguments),
    /// Show each task's state, tests and bugs
    Status(Folder),
    /// Stop the tasks. What they have found is still merged and reported.
    Cancel(Folder),
    /// Merge and report what the tasks have found so far
    Merge(Folder),
    /// What each task of the array runs
    #[command(hide = true)]
    Task(Folder),
}

#[derive(Args)]
struct Folder {
    #[arg(value_name = "DIR")]
    path: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    match &arguments.action {
        Action::Submit(own) => submit::run(own, arguments.json),
        Action::Status(folder) => status::run(&folder.path, arguments.json),
        Action::Cancel(folder) => cancel(&folder.path, arguments.json),
        Action::Merge(folder) => merge_tasks(&folder.path, arguments.json),
        Action::Task(folder) => run_task(&folder.path),
    }
    .map(|()| Status::Clean)
}

fn cancel(folder: &Path, json: bool) -> Result<()> {
    let submission = Submission::read(folder)?;
    let queued = submission.queued()?;
    let tasks = queued
        .iter()
        .filter(|it| it.job == submission.array_job)
        .count();
    if tasks > 0 {
        slurm::cancel(&submission.array_job)?;
    }
    match tasks {
        _ if json => say_json(&json!({ "cancelled": tasks })),
        0 => say("no task is in the queue"),
        _ => say(format_args!(
            "cancelled {}; job {} merges what they found",
            count(tasks, "task"),
            submission.merge_job
        )),
    }
    Ok(())
}

fn campaign_of(submission: &Submission) -> Result<fuzz::Arguments> {
    let mut campaign = fuzz::Arguments::of_words(&submission.arguments)?;
    campaign.configure(&Config::of(submission.settings.as_ref())?);
    Ok(campaign)
}

fn merge_tasks(folder: &Path, json: bool) -> Result<()> {
    let submission = Submission::read(folder)?;
    let mut folders: Vec<PathBuf> = (1..=submission.tasks())
        .map(|task| task_folder(folder, task))
        .collect();
    folders.retain(|task| {
        Store::open(task)
            .inspect_err(|error| note(format_args!("warning: left out: {error:#}")))
            .is_ok()
    });
    let store = merge::merge(folder, &folders)?;
    let failing = campaign_of(&submission)?.fail.worst_tier();
    let page = smtquake_report::write(folder, &store, &Known::default(), failing)?.page;
    EndMark::of(folder).set()?;
    if json {
        say_json(
            &json!({ "merged": folders.len(), "totals": store.totals, "bugs": store.list(), "report": page }),
        );
    } else {
        let bugs = count(store.bug_count(), "bug");
        let tests = count(store.totals.tests, "test");
        say(format_args!(
            "{bugs} in {tests} of {}; wrote {page}",
            count(folders.len(), "task")
        ));
    }
    Ok(())
}

fn run_task(folder: &Path) -> Result<()> {
    let submission = Submission::read(folder)?;
    let number = std::env::var("SLURM_ARRAY_TASK_ID")
        .ok()
        .and_then(|number| number.parse().ok());
    let number: u16 = number
        .filter(|it| (1..=submission.tasks()).contains(it))
        .context("this is no task of the array")?;
    let (out, started) = (task_folder(folder, number), Instant::now());
    let totals = loop {
        match Store::claim(&out) {
            Err(_) if out.is_dir() && started.elapsed() < LOCK_WAIT => {
                std::thread::sleep(Duration::from_secs(1))
            }
            store => break store?.totals,
        }
    };
    let (seconds, tests) = submission.before[usize::from(number) - 1];
    let spent = Duration::try_from_secs_f64(totals.seconds - seconds).unwrap_or_default();
    let mut campaign = campaign_of(&submission)?;
    campaign.time = campaign.time.map(|time| time.saturating_sub(spent));
    campaign.tests = campaign
        .tests
        .map(|most| most.saturating_sub(totals.tests.saturating_sub(tests)));
    campaign.jobs = campaign.jobs.or(Some(NonZeroUsize::MIN));
    campaign.shard = Some(Shard {
        number,
        count: submission.tasks(),
    });
    campaign.out = Some(out.clone());
    EndMark::of(&out).clear()?;
    if campaign.time != Some(Duration::ZERO) && campaign.tests != Some(0) {
        fuzz::run_as_given(&campaign)?;
    }
    if interrupt::requested() {
        Ok(())
    } else {
        EndMark::of(&out).set()
    }
}
