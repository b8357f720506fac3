//! From findings to bugs: confirming, queueing, reducing, grouping and storing them, and finding them again in
//! other builds.

mod add;
pub mod bisect;
mod builds;
mod clock;
mod dequeue;
mod id;
mod minimize;
pub mod reduce;
mod regroup;
pub mod replay;
pub mod signature;
pub mod store;
mod submit;
mod tuning;

use std::collections::HashMap;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;
use smtquake_oracle::{ReferenceSolvers, Target, Verdict};
use smtquake_solver::Limits;
use smtquake_solver::secrets::without_secrets;

use store::{Known, Listed, Store, Trigger};

pub use add::AddedFile;
pub use clock::Clock;
pub use id::BugId;
pub use minimize::ReductionTime;
pub use submit::{Pending, Source};

pub struct Settings<'s> {
    pub targets: &'s [Target],
    pub references: &'s ReferenceSolvers<'s>,
    pub limits: Limits,
    pub jobs: usize,
    /// The most of the jobs' time that goes to reduction, from 0 to 1.
    pub reduce_share: f64,
    pub known: &'s Known,
    /// The build before the change under test.
    pub base: Option<&'s Target>,
    /// Whether each finding is reduced at once, beyond its share of the time.
    pub reduces_all: bool,
    /// Is told of each new bug, once that is on disk.
    pub on_bug: &'s (dyn Fn(&Listed) + Sync),
}

/// The triage of one campaign, for as long as its solvers stay the same. Any number of jobs may use it.
pub struct Triage<'t> {
    settings: Settings<'t>,
    store: &'t Mutex<Store>,
    clock: &'t Clock,
    state: Mutex<State>,
    /// For each solver, its command as bugs store it, and the installed releases of its family.
    stored_commands: Vec<Vec<String>>,
    releases: Vec<OnceLock<Vec<Target>>>,
}

#[derive(Default)]
struct State {
    reduction_time: ReductionTime,
    /// The time that has gone to running transcripts again.
    replaying: Duration,
    /// Whether the base lacks what a trigger shows, by that one's name.
    brought_in: HashMap<String, bool>,
    /// For each first guess at an id, the bugs that wait for their reduction.
    waiting: HashMap<BugId, Vec<BugId>>,
    /// For each signal, the first bug that showed only after the earlier scripts of a reused process.
    first_after_earlier: HashMap<String, BugId>,
    /// Whether a solver shows a bug, by that one's first trigger and the solver's name.
    replayed: HashMap<(String, String), Verdict>,
}

impl<'t> Triage<'t> {
    /// `reduction_time` has the time that this run's reductions have taken so far.
    pub fn new(
        settings: Settings<'t>,
        store: &'t Mutex<Store>,
        clock: &'t Clock,
        reduction_time: ReductionTime,
    ) -> Self {
        Triage {
            stored_commands: settings
                .targets
                .iter()
                .map(|it| without_secrets(&it.solver().command))
                .collect(),
            releases: settings.targets.iter().map(|_| OnceLock::new()).collect(),
            state: Mutex::new(State {
                reduction_time,
                ..State::default()
            }),
            settings,
            store,
            clock,
        }
    }

    /// Reduces what has had to wait, as far as its share of the time allows. With `is_last`, no test is left
    /// that the time could go to.
    pub fn catch_up(&self, is_last: bool) -> Result<()> {
        self.shrink_backlog(is_last)?;
        self.reduce_queued(is_last)
    }

    /// Whether the job that found this bug is still at work on it.
    pub fn is_settling(&self, id: BugId) -> bool {
        self.state.lock().reduction_time.reserved.contains(&id)
    }

    pub fn time_in_reduction(&self) -> Duration {
        self.state.lock().reduction_time.spent
    }

    /// Holds every bug against the known ones and the other builds, those of earlier runs included.
    pub fn finish(&self) -> Result<ReductionTime> {
        let bugs = self.store.lock().list();
        bugs.iter().try_for_each(|bug| {
            self.tell_from_known(bug)
                .and_then(|()| self.try_on_other_builds(bug))
        })?;
        self.list_new_from_queue()?;
        Ok(self.state.lock().reduction_time.clone())
    }

    /// The solver under test that a stored finding is of.
    fn suspect(&self, stored: &Trigger) -> Option<&Target> {
        self.settings
            .targets
            .iter()
            .zip(&self.stored_commands)
            .find_map(|(target, command)| {
                let is_same_build = target.name() == stored.finding.solver
                    && target.solver().version == stored.release;
                (is_same_build && stored.command.starts_with(command)).then_some(target)
            })
    }

    fn announce(&self, id: BugId) -> Result<()> {
        let listed = || Vec::from_iter(self.store.lock().listed(id));
        listed().iter().try_for_each(|bug| {
            self.tell_from_known(bug)
                .and_then(|()| self.try_on_other_builds(bug))
        })?;
        self.settings
            .known
            .mark(listed())
            .iter()
            .for_each(self.settings.on_bug);
        Ok(())
    }
}
