//! One run of a campaign: starts the jobs, watches the solvers and the disk, and saves.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use anyhow::Result;
use parking_lot::Mutex;
use smtquake_lang::Rng;
use smtquake_oracle::{ReferenceSolvers, Target};
use smtquake_solver::interrupt;
use smtquake_triage::store::{KeptSeeds, Listed, ModelCache, Store, bytes_used};
use smtquake_triage::{Clock, ReductionTime, Settings, Triage};
use tracing::info;

use crate::enumerations::Enumerations;
use crate::helper_solvers::HelperSolvers;
use crate::observe::Observer;
use crate::schedule::{Schedule, Scope};
use crate::tally::Tally;
use crate::worker::Workers;
use crate::{Event, Listener, Plan, Summary, reopen};

const TICK: Duration = Duration::from_millis(250);
const SAVE_INTERVAL: Duration = Duration::from_secs(2);
/// The record of edges is large.
const EDGES_INTERVAL: Duration = Duration::from_secs(30);
/// Measuring the folder takes at most one part in this many of the time.
const DISK_CHECK_RARITY: u32 = 200;

/// With the reason why the first was skipped.
#[derive(Debug)]
pub struct NoSeed(String);

impl std::fmt::Display for NoSeed {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "no seed can be used; the first: {}", self.0)
    }
}

impl std::error::Error for NoSeed {}

/// A run goes on in a new stage each time that a solver is rebuilt. This is what its stages share.
struct Run<'r> {
    store: Mutex<Store>,
    tally: Mutex<Tally>,
    clock: Clock,
    listener: Listener<'r>,
    earlier_runs: u64,
}

pub fn run(plan: &mut Plan, store: Store, listener: Listener) -> Result<(Summary, Store)> {
    let (earlier_runs, clock) = (store.totals.runs, Clock::start(plan.time));
    let run = Run {
        store: Mutex::new(store),
        tally: Mutex::default(),
        clock,
        listener,
        earlier_runs,
    };
    let summary = run.all_stages(plan);
    listener(Event::Finished);
    let (mut summary, mut store) = (summary?, run.store.into_inner());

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
    store.set_run_totals(summary.totals());
    store.save()?;
    Ok((summary, store))
}

impl Run<'_> {
    fn all_stages(&self, plan: &mut Plan) -> Result<Summary> {
        let (mut reduction_time, mut stage) = (ReductionTime::default(), 0);
        loop {
            let summary;
            (summary, reduction_time) = self.stage(plan, stage, reduction_time)?;
            self.clock.set_halted(false);
            let tests = plan.tests;
            let is_over = || self.clock.must_stop() || !self.tally.lock().has_tests_left(tests);
            if !reopen::replaced_solvers(&mut plan.targets, is_over)? {
                return Ok(summary);
            }
            stage += 1;
        }
    }

    fn stage(
        &self,
        plan: &Plan,
        stage: u64,
        reduction_time: ReductionTime,
    ) -> Result<(Summary, ReductionTime)> {
        // Each shard, run and job draws other numbers.
        let first_stream =
            (u64::from(plan.shard.number - 1) << 48) ^ (self.earlier_runs << 28) ^ (stage << 16);
        let stream = |job: usize| Rng::stream(plan.recipe.rng_seed, first_stream + job as u64);
        plan.targets
            .iter()
            .filter(|_| !plan.is_fresh)
            .for_each(Target::allow_reuse);
        let aim_on = |target| plan.recipe.aim.on(Some(target), &plan.recipe.settings);
        let aims = Vec::from_iter(plan.targets.iter().map(aim_on));
        for target in &plan.targets {
            // With known bugs or a base, solvers are run past the end, and that needs probes.
            if let Some(end) = self
                .clock
                .end()
                .filter(|_| !plan.known.is_given && plan.base.is_none())
            {
                target.end_probes_at(end);
            }
        }

        let references = ReferenceSolvers::new(&plan.targets);
        let kept = KeptSeeds::new(&plan.folder);
        let kept_before = if plan.is_uniform || !plan.recipe.is_all_endless() {
            Vec::new()
        } else {
            kept.list()
        };
        let observers = Observer::for_each_solver(plan, !kept_before.is_empty())?;
        let settings = Settings {
            targets: &plan.targets,
            references: &references,
            limits: plan.limits,
            jobs: plan.jobs,
            reduce_share: plan.reduce_share,
            known: &plan.known,
            base: plan.base.as_ref(),
            reduces_all: plan.known.is_given,
            on_bug: &|bug: &Listed| (self.listener)(Event::Bug(bug)),
        };
        let scope = Scope {
            reasoning_share: plan.reasoning_share,
            recipe: &plan.recipe,
            seeds: &plan.seeds,
            solvers: plan.targets.len(),
            is_uniform: plan.is_uniform,
            is_steered_by_edges: observers.iter().any(Observer::is_steered_by_edges),
            tests: plan.tests,
        };
        let worker = Workers {
            plan,
            clock: &self.clock,
            tally: &self.tally,
            triage: Triage::new(settings, &self.store, &self.clock, reduction_time),
            helpers: HelperSolvers::new(
                &references,
                &plan.limits,
                Some(ModelCache::new(&plan.folder)),
            ),
            schedule: Mutex::new(Schedule::new(scope, kept_before, stream(0))),
            enumerations: Enumerations::open(plan, &aims),
            aims,
            has_learnt_sorts: false.into(),
            refusals: Mutex::default(),
            reasoning: Default::default(),
            observers,
            store: &self.store,
            followed: Mutex::default(),
            kept,
        };
        if stage == 0 {
            worker.survey();
            (self.listener)(Event::Started {
                plan,
                is_resumed: self.earlier_runs > 0,
            });
        }
        self.save(&worker)?;
        let outcome = self.supervise(&worker, (1..=plan.jobs).map(stream));
        let reduction_time = outcome.and_then(|()| worker.triage.finish());
        self.tally.lock().find_unreached(&worker.aims);
        worker.refusals.lock().warn(&plan.recipe.aim);
        let (trimmed, saved) = (self.trim(plan), self.save(&worker));
        let mut summary = self.summary(&worker);
        summary.enumerated = worker.enumerations.extents();
        let saved = saved.and(self.save_edges(&worker, true));
        let reduction_time = reduction_time
            .and_then(|reduction_time| trimmed.and(saved).map(|()| reduction_time))?;

        let mut reaches = worker.observers.iter().flat_map(|it| &it.reach);
        summary.changed = reaches.find_map(|it| Some(it.changes.as_ref()?.report()));
        if summary.seeds_skipped == plan.seeds.len()
            && !worker.has_new_solver()
            && let Some(reason) = worker.schedule.lock().first_reason()
        {
            return Err(NoSeed(reason).into());
        }
        self.tally.lock().add_calls(worker.calls());
        Ok((summary, reduction_time))
    }

    /// Runs a job for each stream of random numbers, until all have ended.
    fn supervise(&self, worker: &Workers, streams: impl Iterator<Item = Rng>) -> Result<()> {
        std::thread::scope(|scope| {
            let (sender, endings) = channel();
            for (rng, sender) in streams.zip(std::iter::repeat(sender)) {
                scope.spawn(move || sender.send(worker.work(rng)));
            }
            let (mut outcome, mut next_save, mut next_trim) =
                (Ok(()), Instant::now() + SAVE_INTERVAL, Instant::now());
            let mut next_edges = Instant::now() + EDGES_INTERVAL;
            loop {
                let now = Instant::now();
                let step = match endings.recv_timeout(TICK) {
                    Ok(ending) => ending,
                    Err(RecvTimeoutError::Disconnected) => return outcome,
                    Err(RecvTimeoutError::Timeout) if now >= next_save => {
                        next_save = now + SAVE_INTERVAL;
                        self.save(worker)
                    }
                    Err(RecvTimeoutError::Timeout) if now >= next_edges => {
                        next_edges = now + EDGES_INTERVAL;
                        self.save_edges(worker, false)
                    }
                    Err(RecvTimeoutError::Timeout) if now >= next_trim => {
                        let started = Instant::now();
                        let trimmed = self.trim(worker.plan);
                        next_trim = Instant::now()
                            + SAVE_INTERVAL.max(started.elapsed() * DISK_CHECK_RARITY);
                        trimmed
                    }
                    Err(RecvTimeoutError::Timeout) => Ok(()),
                };
                if step.is_err() || worker.has_new_solver() {
                    self.clock.set_halted(true);
                }
                outcome = outcome.and(step);
                let bugs = self.store.lock().bug_count();
                let summary = &self.summary(worker);
                (self.listener)(Event::Progress {
                    summary,
                    bugs,
                    time_left: self.clock.time_left(),
                });
            }
        })
    }

    fn summary(&self, worker: &Workers) -> Summary {
        let mut summary = self.tally.lock().summary();
        (summary.seeds_used, summary.seeds_skipped) = worker.schedule.lock().used_and_skipped();
        summary.seeds_waiting = worker.schedule.lock().waiting_count();
        summary.solver_calls += worker.calls();
        summary.edges = worker
            .reaches()
            .iter()
            .map(|it| it.reached())
            .reduce(|a, b| a + b);
        summary.seconds = self.clock.elapsed().as_secs_f64();
        summary.reduce_seconds = worker.triage.time_in_reduction().as_secs_f64();
        let store = self.store.lock();
        Summary {
            dropped: store.dropped,
            unconfirmed: store.unconfirmed,
            ..summary
        }
    }

    fn save(&self, worker: &Workers) -> Result<()> {
        worker.enumerations.save(worker.plan)?;
        let totals = self.summary(worker).totals();
        let mut store = self.store.lock();
        worker
            .reaches()
            .iter()
            .for_each(|it| it.mark(store.started_at + totals.seconds));
        store.set_run_totals(totals);
        store.save()
    }

    fn save_edges(&self, worker: &Workers, is_last: bool) -> Result<()> {
        let mut all = worker.reaches().into_iter();
        all.try_for_each(|reach| reach.save(&worker.plan.folder, is_last))
    }

    /// Brings the folder back under its cap.
    fn trim(&self, plan: &Plan) -> Result<()> {
        let is_over =
            bytes_used(&plan.folder) > plan.max_disk && !self.store.lock().trim(plan.max_disk)?;
        if is_over && !std::mem::replace(&mut self.tally.lock().has_warned_of_disk, true) {
            info!(
                "warning: the bugs' smallest triggers alone take more than --max-disk; they are all kept"
            );
        }
        Ok(())
    }
}
