//! What each job does: it takes a turn, tests its cases, and lets triage catch up.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;
use parking_lot::Mutex;
use smtquake_lang::Rng;
use smtquake_oracle::{Spent, Target};
use smtquake_solver::Limits;
use smtquake_triage::store::{KeptSeeds, Store};
use smtquake_triage::{Clock, Pending, Triage};
use tracing::{debug, info};

use crate::Plan;
use crate::aim::SolverAim;
use crate::bandit::TurnYield;
use crate::cases::Refusals;
use crate::enumerations::Enumerations;
use crate::helper_solvers::HelperSolvers;
use crate::observe::Observer;
use crate::reach::Reach;
use crate::schedule::{Next, Schedule, Turn, Visited};
use crate::tally::Tally;

/// Seeds are read before any work for this long at most. The rest are read when their turn comes.
const SURVEY_TIME: Duration = Duration::from_secs(2);
/// In bytes. A larger one would cost more to read than a turn has.
pub const LARGEST_SEED: u64 = 64 << 20;
/// How long a job sleeps while the others have all the seeds that are left.
const IDLE_TIME: Duration = Duration::from_millis(5);

/// What the jobs share, for as long as the solvers' programs stay the same.
pub struct Workers<'w> {
    pub plan: &'w Plan,
    pub clock: &'w Clock,
    pub tally: &'w Mutex<Tally>,
    pub store: &'w Mutex<Store>,
    pub triage: Triage<'w>,
    /// The sites of the failed checks whose trigger a release has had.
    pub followed: Mutex<HashSet<String>>,
    pub helpers: HelperSolvers<'w>,
    pub schedule: Mutex<Schedule<'w>>,
    /// This and the next are for each solver.
    pub aims: Vec<Result<SolverAim<'w>>>,
    pub observers: Vec<Observer>,
    pub enumerations: Enumerations,
    pub reasoning: crate::visit::reasoning::Reasoning,
    pub kept: KeptSeeds,
    pub refusals: Mutex<Refusals>,
    pub has_learnt_sorts: AtomicBool,
}

impl Workers<'_> {
    pub fn survey(&self) {
        let seeds = self.plan.seeds.iter().enumerate();
        for (position, file) in
            seeds.take_while(|_| self.clock.elapsed() < SURVEY_TIME && !self.is_over())
        {
            if let Err(error) = file.read_slice(LARGEST_SEED, &mut Rng::new(0)) {
                let reason = self
                    .schedule
                    .lock()
                    .drop_seed(position, format!("{error:#}"));
                reason.iter().for_each(|reason| debug!("skipped {reason}"));
            }
        }
    }

    /// A solver that is being replaced cannot be started, and that is no error.
    pub fn work(&self, rng: Rng) -> Result<()> {
        self.take_turns(rng).or_else(|error| {
            if self.has_new_solver() {
                Ok(())
            } else {
                Err(error)
            }
        })
    }

    fn take_turns(&self, mut rng: Rng) -> Result<()> {
        while !self.is_over() {
            self.triage.catch_up(false)?;
            self.follow_failed_checks()?;
            if self.clock.elapsed() > SURVEY_TIME {
                self.learn_sorts();
            }
            let next = self.schedule.lock().next();
            match next {
                Next::Visit(turn) => self.take_turn(&turn, &mut rng)?,
                Next::Wait => std::thread::sleep(IDLE_TIME),
                Next::Done => break,
            }
        }
        self.triage.catch_up(true)?;
        self.follow_failed_checks()
    }

    /// So that the operators of sorts which a solver lacks do not count as never reached.
    fn learn_sorts(&self) {
        if !self.has_learnt_sorts.swap(true, Ordering::Relaxed) {
            self.plan
                .targets
                .iter()
                .for_each(|target| target.dialect().learn_sorts());
        }
    }

    fn take_turn(&self, turn: &Turn, rng: &mut Rng) -> Result<()> {
        let (started, mut turn_yield, mut new_bugs) =
            (Instant::now(), TurnYield::default(), Vec::new());
        Spent::take();
        // A fault of ours on one seed must not cost the campaign.
        let visit = AssertUnwindSafe(|| self.visit(turn, &mut turn_yield, &mut new_bugs, rng));
        let visited = catch_unwind(visit).unwrap_or_else(|_| {
            let path = turn.file.path.display();
            info!("warning: smtquake failed on {path}, and goes on without it");
            Ok(Visited::BadSeed(format!("{path}: smtquake failed on it")))
        });
        let Spent { all, timed_out } = Spent::take();
        turn_yield.has_tested = matches!(visited, Ok(Visited::Tested { .. }));
        self.settle(&mut new_bugs, &mut turn_yield)?;
        turn_yield.seconds = started.elapsed().as_secs_f64();
        turn_yield.solver_seconds = all.as_secs_f64();
        turn_yield.timeout_seconds = timed_out.as_secs_f64();
        let strategy = self.plan.recipe.strategies[turn.strategy].0;
        self.tally.lock().add_turn(strategy.name(), &turn_yield);
        let reason = self.schedule.lock().record(turn, visited?, turn_yield);
        reason.iter().for_each(|reason| debug!("skipped {reason}"));
        Ok(())
    }

    /// Reducing a repeat takes time and earns nothing, which steers the scheduler away from it.
    pub(super) fn settle(
        &self,
        new_bugs: &mut Vec<Pending>,
        turn_yield: &mut TurnYield,
    ) -> Result<()> {
        let started = Instant::now();
        for bug in new_bugs.drain(..) {
            turn_yield.bugs += Spent::aside(|| self.triage.settle(bug))?;
        }
        turn_yield.reducing_seconds += started.elapsed().as_secs_f64();
        Ok(())
    }

    pub fn has_new_solver(&self) -> bool {
        let mut targets = self.plan.targets.iter();
        targets.any(|target| target.solver().is_replaced())
    }

    pub fn is_over(&self) -> bool {
        self.clock.must_stop() || !self.tally.lock().has_tests_left(self.plan.tests)
    }

    /// Takes one of the tests that are left.
    pub fn begin_test(&self) -> bool {
        !self.clock.must_stop() && self.tally.lock().begin_test(self.plan.tests)
    }

    pub fn limits(&self) -> Limits {
        self.clock.within(self.plan.limits)
    }

    /// One for each instrumented build.
    pub fn reaches(&self) -> Vec<&Reach> {
        let mut all = Vec::from_iter(self.observers.iter().filter_map(|it| it.reach.as_deref()));
        all.sort_by_key(|it| &it.build.id);
        all.dedup_by_key(|it| &it.build.id);
        all
    }

    pub fn calls(&self) -> u64 {
        self.plan.targets.iter().map(Target::calls).sum::<u64>()
            + self.helpers.references.outside_calls()
    }
}
