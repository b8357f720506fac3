//! A campaign: workers visit seeds and test their cases, while the first thread reports and saves.

mod bandit;
mod behaviour;
mod choice;
mod dequeue;
mod group;
mod keep;
mod patience;
mod progress;
mod regroup;
mod reopen;
mod schedule;
mod shard;
mod shrink;
mod tally;
mod test;
mod visit;

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use anyhow::Result;
use smtquake_lang::Rng;
use smtquake_solver::{Limits, interrupt};

use crate::advisers::Advisers;
use crate::console::count;
use crate::input::SeedFile;
use crate::oracle::{Optional, Verdict};
use crate::recipe::Recipe;
use crate::store::{KeptSeeds, Known, ModelCache, Store, Totals, bytes_used, without_secrets};
use crate::sync::lock;
use crate::target::{Spent, Target};
use bandit::Harvest;
use behaviour::Behaviours;
use patience::SecondChances;
use progress::Progress;
use schedule::{Next, Schedule, Visited};
pub use shard::Shard;
pub use tally::Summary;
use tally::Tally;

const TICK: Duration = Duration::from_millis(250);
const SAVE_INTERVAL: Duration = Duration::from_secs(2);
/// Seeds are read before any work for this long at most. The rest are read when their turn comes.
const SURVEY_TIME: Duration = Duration::from_secs(2);

/// A larger one would cost more to read than a turn has.
const LARGEST_SEED: u64 = 64 << 20;

/// With the reason why the first was skipped.
#[derive(Debug)]
pub struct NoSeed(String);

impl std::fmt::Display for NoSeed {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "no seed can be used; the first: {}", self.0)
    }
}

impl std::error::Error for NoSeed {}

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
    /// Whether each test starts a process.
    pub is_fresh: bool,
    pub known: Known,
    pub verbose: bool,
    pub bugs_to_stderr: bool,
}

/// What outlasts a change of the solvers.
struct Lasting {
    store: Mutex<Store>,
    /// The totals of the runs before this one.
    earlier: Totals,
    tally: Mutex<Tally>,
    ledger: Mutex<shrink::Ledger>,
    progress: Progress,
    started: Instant,
    has_warned_of_disk: AtomicBool,
}

/// A run, for as long as its solvers' programs stay the same.
struct Campaign<'c> {
    plan: &'c Plan,
    lasting: &'c Lasting,
    advisers: Advisers<'c>,
    schedule: Mutex<Schedule<'c>>,
    kept: KeptSeeds,
    /// One for each solver.
    behaviours: Vec<Mutex<Behaviours>>,
    second_chances: Mutex<SecondChances>,
    /// The time that has gone to running transcripts again.
    replaying: Mutex<Duration>,
    /// For each first guess at an id, the bugs that wait for their reduction.
    waiting: Mutex<HashMap<String, Vec<String>>>,
    /// For each solver, the installed releases of its family.
    releases: Vec<OnceLock<Vec<Target>>>,
    /// For each solver, its command as bugs store it.
    stored_commands: Vec<Vec<String>>,
    /// Whether a solver shows a bug, by that one's first trigger and the solver's name.
    replayed: Mutex<HashMap<(PathBuf, String), Verdict>>,
    /// Set by an error, and when a solver is replaced.
    is_halted: AtomicBool,
}

impl std::ops::Deref for Campaign<'_> {
    type Target = Lasting;

    fn deref(&self) -> &Lasting {
        self.lasting
    }
}

pub fn run(plan: &mut Plan, store: Store) -> Result<(Summary, Store)> {
    let lasting = Lasting {
        earlier: store.totals.clone(),
        store: Mutex::new(store),
        tally: Mutex::default(),
        ledger: Mutex::default(),
        progress: Progress::new(plan.bugs_to_stderr),
        started: Instant::now(),
        has_warned_of_disk: AtomicBool::new(false),
    };
    let mut stage = 0;
    let mut summary = loop {
        let summary = run_stage(plan, &lasting, stage);
        if summary.is_err() || !reopen::replaced_solvers(plan, &lasting)? {
            lasting.progress.finish();
            break summary?;
        }
        stage += 1;
    };
    let is_gone = |target: &&Target| {
        target.solver().is_replaced()
            && !interrupt::requested()
            && !target.solver().reopen().is_ok_and(|it| it.works())
    };
    let gone = plan
        .targets
        .iter()
        .find(is_gone)
        .map(|it| format!("{} was removed or broken during the run", it.name()));
    summary.untested = gone.or_else(|| summary.why_untested());
    let mut store = lasting.store.into_inner().unwrap_or_else(|poisoned| poisoned.into_inner());
    store.set_run_totals(summary.totals());
    store.save()?;
    Ok((summary, store))
}

fn run_stage(plan: &Plan, lasting: &Lasting, stage: u64) -> Result<Summary> {
    // Each shard, run and job draws other numbers.
    let first_stream =
        (u64::from(plan.shard.number - 1) << 48) ^ (lasting.earlier.runs << 28) ^ (stage << 16);
    let stream = |job: usize| Rng::stream(plan.recipe.rng_seed, first_stream + job as u64);
    plan.targets.iter().filter(|_| !plan.is_fresh).for_each(Target::allow_reuse);
    let kept = KeptSeeds::new(&plan.folder);
    let kept_before = if plan.is_uniform || !plan.recipe.is_all_endless() { Vec::new() } else { kept.list() };
    let campaign = Campaign {
        plan,
        lasting,
        advisers: Advisers::new(&plan.targets, &plan.limits, Some(ModelCache::new(&plan.folder))),
        schedule: Mutex::new(Schedule::new(plan, kept_before, stream(0))),
        kept,
        behaviours: plan.targets.iter().map(|_| Mutex::default()).collect(),
        second_chances: Mutex::default(),
        replaying: Mutex::default(),
        waiting: Mutex::default(),
        releases: plan.targets.iter().map(|_| OnceLock::new()).collect(),
        stored_commands: plan
            .targets
            .iter()
            .map(|target| without_secrets(&target.solver().command))
            .collect(),
        replayed: Mutex::default(),
        is_halted: AtomicBool::new(false),
    };
    if let Some(time) = plan.time.filter(|_| !plan.known.is_given) {
        plan.targets.iter().for_each(|target| target.end_probes_at(campaign.started + time));
    }
    if stage == 0 {
        campaign.survey();
        campaign.announce();
    }
    campaign.save()?;

    let (sender, endings) = channel();
    let outcome = std::thread::scope(|scope| {
        for (job, sender) in std::iter::repeat_n(sender, plan.jobs).enumerate() {
            let (campaign, rng) = (&campaign, stream(1 + job));
            scope.spawn(move || sender.send(campaign.work(rng).or_else(|error| campaign.excuse(error))));
        }
        let (mut outcome, mut saved, mut next_look) = (Ok(()), Instant::now(), Instant::now());
        loop {
            let step = match endings.recv_timeout(TICK) {
                Ok(ending) => ending,
                Err(RecvTimeoutError::Timeout) if saved.elapsed() >= SAVE_INTERVAL => {
                    saved = Instant::now();
                    campaign.save()
                }
                Err(RecvTimeoutError::Timeout) if Instant::now() >= next_look => {
                    campaign.mind_the_disk().map(|wait| next_look = Instant::now() + wait)
                }
                Err(RecvTimeoutError::Timeout) => Ok(()),
                Err(RecvTimeoutError::Disconnected) => return outcome,
            };
            campaign.is_halted.fetch_or(step.is_err() || campaign.has_new_solver(), Ordering::Relaxed);
            outcome = outcome.and(step);
            let bugs = lock(&campaign.store).bug_count();
            campaign.progress.show(&campaign.summary(), bugs, campaign.time_left());
        }
    });
    let bugs = lock(&campaign.store).list();
    let outcome = outcome.and_then(|()| bugs.iter().try_for_each(|bug| campaign.tell_from_known(bug)));
    outcome.and(campaign.mind_the_disk().map(drop)).and(campaign.save())?;

    let summary = campaign.summary();
    if let Some(reason) = lock(&campaign.schedule)
        .first_reason()
        .filter(|_| summary.seeds_skipped == plan.seeds.len() && !campaign.has_new_solver())
    {
        return Err(NoSeed(reason).into());
    }
    lock(&campaign.tally).add_calls(campaign.calls());
    Ok(summary)
}

impl Campaign<'_> {
    fn survey(&self) {
        let seeds = self.plan.seeds.iter().enumerate();
        for (position, file) in seeds.take_while(|_| self.started.elapsed() < SURVEY_TIME && !self.is_over())
        {
            if let Err(error) = file.read_within(LARGEST_SEED) {
                let reason = lock(&self.schedule).drop_seed(position, format!("{error:#}"));
                self.explain("skipped", reason);
            }
        }
    }

    fn announce(&self) {
        let Plan { targets, seeds, jobs, recipe, folder, .. } = self.plan;
        let name = |target: &Target| match &target.solver().version {
            Some(version) if !target.name().contains(version) => format!("{} ({version})", target.name()),
            _ => target.name().to_owned(),
        };
        self.progress.note(format_args!(
            "{} {} with {} and {}, --rng-seed {}, into {}",
            if self.earlier.runs == 0 { "fuzzing" } else { "resuming: fuzzing" },
            targets.iter().map(name).collect::<Vec<_>>().join(", "),
            count(seeds.len(), "seed"),
            count(*jobs, "job"),
            recipe.rng_seed,
            folder.display(),
        ));
    }

    fn work(&self, mut rng: Rng) -> Result<()> {
        while !self.is_over() {
            self.shrink_backlog()?;
            self.reduce_queued(false)?;
            let next = lock(&self.schedule).next();
            let turn = match next {
                Next::Visit(turn) => turn,
                Next::Wait => {
                    std::thread::sleep(Duration::from_millis(5));
                    continue;
                }
                Next::Done => break,
            };
            // A fault of ours on one seed must not cost the campaign.
            let (started, mut harvest, _) = (Instant::now(), Harvest::default(), Spent::take());
            let result = catch_unwind(AssertUnwindSafe(|| self.visit(&turn, &mut harvest, &mut rng)))
                .unwrap_or_else(|_| {
                    let path = turn.file.path.display();
                    self.progress
                        .note(format_args!("warning: smtquake failed on {path}, and goes on without it"));
                    Ok(Visited::BadSeed(format!("{path}: smtquake failed on it")))
                })?;
            let Spent { all, timed_out } = Spent::take();
            [harvest.seconds, harvest.solver_seconds, harvest.timeout_seconds] =
                [started.elapsed(), all, timed_out].map(|time| time.as_secs_f64());
            lock(&self.tally).add_turn(&harvest);
            lock(&self.second_chances).earn(harvest.solver_seconds);
            let reason = lock(&self.schedule).hear(&turn, result, harvest);
            self.explain("skipped", reason);
        }
        self.shrink_backlog()?;
        self.reduce_queued(true)
    }

    fn has_new_solver(&self) -> bool {
        self.plan.targets.iter().any(|target| target.solver().is_replaced())
    }

    /// A solver that is being replaced cannot be started, and that is no error.
    fn excuse(&self, error: anyhow::Error) -> Result<()> {
        if self.has_new_solver() { Ok(()) } else { Err(error) }
    }

    fn explain(&self, what: &str, reason: Option<String>) {
        if let Some(reason) = reason.filter(|_| self.plan.verbose) {
            self.progress.note(format_args!("{what} {reason}"));
        }
    }

    fn time_left(&self) -> Option<Duration> {
        self.plan.time.map(|time| time.saturating_sub(self.started.elapsed()))
    }

    /// Whether no test may start, however many are left.
    fn must_stop(&self) -> bool {
        interrupt::requested()
            || self.is_halted.load(Ordering::Relaxed)
            || self.time_left() == Some(Duration::ZERO)
    }

    fn is_over(&self) -> bool {
        self.must_stop() || self.plan.tests.is_some_and(|tests| lock(&self.tally).begun >= tests)
    }

    /// Takes one of the tests that are left.
    fn begin_test(&self) -> bool {
        let mut tally = lock(&self.tally);
        let may = !self.must_stop() && self.plan.tests.is_none_or(|tests| tally.begun < tests);
        tally.begun += u64::from(may);
        may
    }

    /// The user's limits, with no more time than the campaign has left.
    fn limits(&self) -> Limits {
        let time = self.plan.limits.time.min(self.time_left().unwrap_or(Duration::MAX));
        Limits { time, ..self.plan.limits }
    }

    fn calls(&self) -> u64 {
        self.plan.targets.iter().map(Target::calls).sum::<u64>() + self.advisers.outside_calls()
    }

    fn summary(&self) -> Summary {
        let (seeds_used, seeds_skipped) = lock(&self.schedule).used_and_skipped();
        let counts = lock(&self.tally).summary();
        let solver_calls = counts.solver_calls + self.calls();
        let seconds = self.started.elapsed().as_secs_f64();
        let reduce_seconds = lock(&self.ledger).spent.as_secs_f64();
        let dropped = lock(&self.store).dropped;
        Summary { seeds_used, seeds_skipped, dropped, solver_calls, seconds, reduce_seconds, ..counts }
    }

    fn save(&self) -> Result<()> {
        let totals = self.summary().totals();
        let mut store = lock(&self.store);
        store.set_run_totals(totals);
        store.save()
    }

    /// Brings the folder back under its cap. Gives the time until the next look.
    fn mind_the_disk(&self) -> Result<Duration> {
        let started = Instant::now();
        let is_over = bytes_used(&self.plan.folder) > self.plan.max_disk
            && !lock(&self.store).trim(self.plan.max_disk)?;
        if is_over && !self.has_warned_of_disk.swap(true, Ordering::Relaxed) {
            self.progress.note(
                "warning: the bugs' smallest triggers alone take more than --max-disk; they are all kept",
            );
        }
        Ok(SAVE_INTERVAL.max(started.elapsed() * 200))
    }
}
