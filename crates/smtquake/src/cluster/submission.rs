//! `cluster.json`: what was handed to Slurm, and where each task keeps its campaign.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::slurm::{self, Queued};
use crate::store::{read_versioned, write_json};

pub const VERSION: u32 = 1;
const RECORD: &str = "cluster.json";

#[derive(Serialize, Deserialize)]
pub struct Submission {
    pub version: u32,
    /// Both jobs' name in Slurm.
    pub name: String,
    pub array_job: String,
    pub merge_job: String,
    /// The arguments of `fuzz`, with those of `smtquake.toml`.
    pub arguments: Vec<String>,
    /// For each task: the seconds and tests that its folder had before. A requeued task does only the rest.
    pub before: Vec<(f64, u64)>,
}

impl Submission {
    pub fn exists(folder: &Path) -> bool {
        folder.join(RECORD).exists()
    }

    pub fn read(folder: &Path) -> Result<Submission> {
        ensure!(
            Submission::exists(folder),
            "nothing was submitted from {}: it has no {RECORD}",
            folder.display()
        );
        read_versioned(&folder.join(RECORD), VERSION)
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        write_json(&folder.join(RECORD), self)
    }

    pub fn tasks(&self) -> u16 {
        self.before.len().try_into().unwrap_or(u16::MAX)
    }

    pub fn queued(&self) -> Result<Vec<Queued>> {
        let mut queued = slurm::queue(&self.name)?;
        queued.retain(|it| it.job == self.array_job || it.job == self.merge_job);
        Ok(queued)
    }
}

pub fn task_folder(folder: &Path, task: u16) -> PathBuf {
    folder.join("tasks").join(task.to_string())
}

/// An empty file that says that a task, or the merge, has come to its end.
pub fn end_mark(folder: &Path) -> PathBuf {
    folder.join("done")
}
