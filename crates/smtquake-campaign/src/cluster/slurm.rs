//! Slurm's own commands.

use std::ffi::OsString;
use std::io::Write;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// A job, or one task of an array, that Slurm has not finished.
pub struct Queued {
    pub job: String,
    pub task: Option<u16>,
    /// In lower case: `pending`, `running`, …
    pub state: String,
}

/// Gives the job's id.
pub fn submit(options: &[String], script: &str) -> Result<String> {
    let printed = call(
        "sbatch",
        &[options, &["--parsable".into()]].concat(),
        script,
    )?;
    let id = printed
        .lines()
        .last()
        .and_then(|line| line.split(';').next())
        .unwrap_or_default()
        .trim();
    ensure!(
        id.parse::<u64>().is_ok(),
        "sbatch printed no job id, but: {printed}"
    );
    Ok(id.to_owned())
}

/// By name, since Slurm refuses an id that it has forgotten, and gives old ids to new jobs.
pub fn queue(name: &str) -> Result<Vec<Queued>> {
    // Without `--all`, the jobs of a hidden partition would seem to have ended.
    let options = [
        "--all",
        "--noheader",
        "--array",
        "--format=%F %K %T",
        "--name",
        name,
    ]
    .map(String::from);
    let read = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [job, task, state] => Some(Queued {
            job: job.into(),
            task: task.parse().ok(),
            state: state.to_lowercase(),
        }),
        _ => None,
    };
    Ok(call("squeue", &options, "")?
        .lines()
        .filter_map(read)
        .collect())
}

pub fn cancel(job: &str) -> Result<()> {
    call("scancel", &[job.to_owned()], "").map(drop)
}

fn call(program: &str, arguments: &[String], input: &str) -> Result<String> {
    let mut command = Command::new(program);
    command
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    // A user's defaults for these two would narrow them to some partitions or states, or make them ask.
    let is_filter = |name: &OsString| {
        ["SQUEUE_", "SCANCEL_"]
            .iter()
            .any(|prefix| name.as_encoded_bytes().starts_with(prefix.as_bytes()))
    };
    for name in std::env::vars_os().map(|(name, _)| name).filter(is_filter) {
        command.env_remove(name);
    }
    let mut child = command
        .spawn()
        .with_context(|| format!("cannot run {program}; is this a Slurm cluster?"))?;
    // If it has exited already, its status says why.
    let input_pipe = child.stdin.take();
    let _ = input_pipe.map(|mut stdin| stdin.write_all(input.as_bytes()));
    let output = child.wait_with_output()?;
    ensure!(
        output.status.success(),
        "{program} failed: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
