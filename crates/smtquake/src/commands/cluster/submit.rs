//! `cluster submit`: a job array, and a job that merges after it.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::json;
use smtquake_campaign::cluster::{EndMark, Submission, VERSION, slurm, task_folder};
use smtquake_campaign::fresh_seed;
use smtquake_files::count;
use smtquake_files::records::digest;
use smtquake_solver::secrets::shell_words;
use smtquake_triage::store::Store;

use crate::commands::fuzz;
use crate::config::Config;
use crate::console::{say, say_json};

/// What a task may take besides its campaign: unpacking seeds, and the last reduction.
const MARGIN: Duration = Duration::from_secs(15 * 60);
const MERGE_MINUTES: u64 = 60;

#[derive(Args)]
pub struct Arguments {
    /// Where the tasks' campaigns, the merged one and its report go. Every node must see it.
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// How many campaigns run side by side
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    tasks: u16,
    /// One more option for both jobs, such as --sbatch=--partition=long. May be repeated.
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    sbatch: Vec<String>,
    /// The arguments of `fuzz` for each task. --jobs is its number of cores [default: 1].
    #[arg(last = true, value_name = "FUZZ")]
    fuzz: Vec<String>,
}

pub fn run(arguments: &Arguments, json: bool) -> Result<()> {
    let mut words = arguments.fuzz.clone();
    let mut campaign = fuzz::Arguments::of_words(&words)?;
    let settings = campaign.config.file()?;
    campaign.configure(&Config::of(settings.as_ref())?);
    ensure!(
        campaign.time.is_some() || campaign.tests.is_some(),
        "a task has to end: give --time or --tests after `--`"
    );
    ensure!(
        campaign.shard.is_none(),
        "each task is given its own --shard"
    );
    // Mistakes show here, and not in each task's log.
    campaign.check()?;
    if campaign.recipe.rng_seed.is_none() {
        words.insert(0, format!("--rng-seed={}", fresh_seed()));
    }

    let folder = &std::path::absolute(&arguments.folder)?;
    let _only_one = Store::claim(folder)?;
    if Submission::exists(folder) {
        let is_idle = Submission::read(folder)?.queued()?.is_empty();
        ensure!(
            is_idle,
            "the jobs of {} are still in the queue",
            arguments.folder.display()
        );
    }
    let folders: Vec<PathBuf> = (1..=arguments.tasks)
        .map(|task| task_folder(folder, task))
        .collect();
    folders
        .iter()
        .chain([folder])
        .try_for_each(|folder| EndMark::of(folder).clear())?;
    fs::create_dir_all(folder.join("logs"))
        .with_context(|| format!("cannot write to {}", folder.display()))?;
    let spent = |folder: &PathBuf| {
        Store::open(folder).map_or((0.0, 0), |store| (store.totals.seconds, store.totals.tests))
    };
    let mut submission = Submission {
        version: VERSION,
        name: format!("smtquake-{}", digest(&folder.to_string_lossy(), 8)),
        array_job: String::new(),
        merge_job: String::new(),
        arguments: words,
        settings,
        before: folders.iter().map(spent).collect(),
    };
    submission.write(folder)?;

    let name = submission.name.clone();
    let submit = |own: Vec<String>, log: &str, action: &str| {
        // Slurm expands % in this path.
        let logs = folder.join("logs").to_string_lossy().replace('%', "%%");
        let common = [
            format!("--job-name={name}"),
            format!("--output={logs}/{log}"),
            "--open-mode=append".into(),
            "--requeue".into(),
        ];
        slurm::submit(
            &[&own[..], &arguments.sbatch, &common].concat(),
            &script(action, folder)?,
        )
    };
    let mut options = vec![
        format!("--array=1-{}", arguments.tasks),
        format!("--cpus-per-task={}", campaign.jobs.map_or(1, usize::from)),
    ];
    options.extend(
        campaign
            .time
            .map(|time| format!("--time={}", (time + MARGIN).as_secs().div_ceil(60))),
    );
    submission.array_job = submit(options, "task-%a.log", "task")?;
    let options = vec![
        format!("--dependency=afterany:{}", submission.array_job),
        format!("--time={MERGE_MINUTES}"),
    ];
    submission.merge_job = submit(options, "merge.log", "merge")
        .inspect_err(|_| drop(slurm::cancel(&submission.array_job)))?;
    submission.write(folder)?;

    let (array_job, merge_job) = (&submission.array_job, &submission.merge_job);
    if json {
        say_json(
            &json!({ "array_job": array_job, "merge_job": merge_job, "tasks": arguments.tasks }),
        );
    } else {
        let tasks = count(arguments.tasks, "task");
        let folder = shell_words(&[arguments.folder.display().to_string()]);
        say(format_args!(
            "submitted {tasks} as job {array_job}; job {merge_job} merges and reports after them"
        ));
        say(format_args!(
            "`smtquake cluster status {folder}` shows how far they are"
        ));
    }
    Ok(())
}

fn script(action: &str, folder: &Path) -> Result<String> {
    let program = std::env::current_exe().context("cannot find this program's own file")?;
    let words = [
        program.to_str(),
        Some("cluster"),
        Some(action),
        folder.to_str(),
    ]
    .map(|word| word.map(String::from));
    let as_text = words.into_iter().collect::<Option<_>>();
    let words: Vec<String> = as_text.context("a path is not UTF-8")?;
    Ok(format!("#!/bin/sh\nexec {}\n", shell_words(&words)))
}
