//! A campaign: jobs take turns from the scheduler and test their cases, while the first thread reports and saves.

mod aim;
mod bandit;
mod batch;
mod batch_tally;
mod cases;
mod choice;
pub mod cluster;
pub mod corpus;
pub mod coverage;
mod enumerations;
mod feedback;
pub mod generate;
mod helper_solvers;
mod observe;
mod on_release;
mod reach;
mod recipe;
mod reopen;
mod rule;
mod run;
mod schedule;
mod shard;
mod tally;
mod test;
mod time_limit;
mod tuning;
mod visit;
mod worker;

use std::path::PathBuf;
use std::time::Duration;

use smtquake_files::input::SeedFile;
use smtquake_oracle::{Optional, Target};
use smtquake_solver::Limits;
use smtquake_triage::store::{Known, Listed};

pub use aim::Aim;
pub use feedback::Steering;
pub use reach::{ChangedFile, ChangedLine, Diff};
pub use recipe::{Recipe, fresh_seed, load_grammar};
pub use rule::Rule;
pub use run::{NoSeed, run};
pub use shard::Shard;
pub use tally::Summary;

/// What the user asked for.
pub struct Plan {
    pub recipe: Recipe,
    pub seeds: Vec<SeedFile>,
    pub targets: Vec<Target>,
    pub limits: Limits,
    pub oracles: Vec<Optional>,
    pub time: Option<Duration>,
    pub tests: Option<u64>,
    pub jobs: usize,
    pub folder: PathBuf,
    pub max_disk: u64,
    pub shard: Shard,
    /// The most of the jobs' time that goes to reduction, from 0 to 1.
    pub reduce_share: f64,
    /// Whether seeds and strategies are chosen evenly, and not by what they yield.
    pub is_uniform: bool,
    pub steering: Steering,
    /// What `--changed` names.
    pub diff: Option<Diff>,
    /// Whether each test starts a process.
    pub is_fresh: bool,
    pub known: Known,
    /// The build before the change under test.
    pub base: Option<Target>,
    /// The share of the unsat cases that run again under the solver's own checks, from 0 to 1.
    pub self_check_share: f64,
    /// The share of the turns that ask for a solver's reasoning at first, from 0 to 1.
    pub reasoning_share: f64,
}

/// What a campaign tells whoever listens. Its notes and warnings go through `tracing`.
pub enum Event<'e> {
    /// `is_resumed` if the folder has had a run before.
    Started {
        plan: &'e Plan,
        is_resumed: bool,
    },
    /// A few times a second.
    Progress {
        summary: &'e Summary,
        bugs: usize,
        time_left: Option<Duration>,
    },
    /// A new bug, once it is on disk.
    Bug(&'e Listed),
    Finished,
}

pub type Listener<'l> = &'l (dyn Fn(Event) + Sync);
