//! A campaign as a Slurm job array.

pub mod slurm;
mod submission;

pub use submission::{EndMark, SettingsFile, Submission, VERSION, task_folder};
