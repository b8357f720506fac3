//! `cluster.json`: what was handed to Slurm, and where each task keeps its campaign.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use smtquake_files::output::{Readers, present_contents, replace_durably};
use smtquake_files::records::{read_versioned, write_atomically};

use super::slurm::{self, Queued};

pub const VERSION: u32 = 1;
const RECORD: &str = "cluster.json";

#[derive(Serialize, Deserialize)]
pub struct Submission {
    pub version: u32,
    /// Both jobs' name in Slurm.
    pub name: String,
    pub array_job: String,
    pub merge_job: String,
    /// The arguments of `fuzz`.
    pub arguments: Vec<String>,
    /// As it was at the submission, so that a later edit changes no task.
    #[serde(default)]
    pub settings: Option<SettingsFile>,
    /// For each task: the seconds and tests that its folder had before. A requeued task does only the rest.
    pub before: Vec<(f64, u64)>,
}

#[derive(Serialize, Deserialize)]
pub struct SettingsFile {
    pub path: PathBuf,
    pub text: String,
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

    /// The file is private, since a solver's command may hold a secret.
    pub fn write(&self, folder: &Path) -> Result<()> {
        let text = serde_json::to_string_pretty(self)? + "\n";
        replace_durably(&folder.join(RECORD), text.as_bytes(), Readers::OnlyOwner)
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
pub struct EndMark(PathBuf);

impl EndMark {
    pub fn of(folder: &Path) -> EndMark {
        EndMark(folder.join("done"))
    }

    pub fn is_set(&self) -> bool {
        self.0.exists()
    }

    pub fn set(&self) -> Result<()> {
        self.ensure_ours()?;
        write_atomically(&self.0, "")
    }

    pub fn clear(&self) -> Result<()> {
        self.ensure_ours()?;
        if self.is_set() {
            fs::remove_file(&self.0)
                .with_context(|| format!("cannot remove {}", self.0.display()))?;
        }
        Ok(())
    }

    fn ensure_ours(&self) -> Result<()> {
        ensure!(
            present_contents(&self.0)?.is_none_or(|contents| contents.is_empty()),
            "will not replace {}: smtquake did not write it; move it away",
            self.0.display()
        );
        Ok(())
    }
}
