//! A solver under test: its processes, its dialect, and what it has cost.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use smtquake_lang::Dialect;
use smtquake_lang::dialect::Syntax;
use smtquake_lang::question::Extension;
use smtquake_solver::secrets::{shell_words, without_secrets};
use smtquake_solver::{
    Ending, Family, FaultPlace, Limits, Pace, Run, Served, Session, Solver, temporary_script,
};

use crate::probe::{self, Models};
use crate::{Execution, Precision, Profile, batch, recording};

thread_local! {
    static SPENT: Cell<Spent> = Cell::default();
}

/// The wall time of solver calls, and of those among them that timed out.
#[derive(Clone, Copy, Default)]
pub struct Spent {
    pub all: Duration,
    pub timed_out: Duration,
}

impl Spent {
    /// What this thread has spent since it last asked.
    pub fn take() -> Spent {
        SPENT.take()
    }

    /// The same, which it leaves for `take`.
    pub fn so_far() -> Spent {
        SPENT.get()
    }

    /// Runs `work` without counting its calls.
    pub fn aside<T>(work: impl FnOnce() -> T) -> T {
        let (before, result) = (SPENT.get(), work());
        SPENT.set(before);
        result
    }

    fn add(time: Duration, ending: Ending, pace: Pace) {
        let Spent { all, timed_out } = SPENT.get();
        let lost = match ending {
            Ending::TimeLimit if pace.is_batch => time.min(pace.soft_limit),
            Ending::TimeLimit => time,
            _ => Duration::ZERO,
        };
        SPENT.set(Spent {
            all: all + time,
            timed_out: timed_out + lost,
        });
    }
}

pub struct Target {
    processes: Arc<Processes>,
    dialect: Arc<OnceLock<Dialect>>,
    models: OnceLock<Models>,
    start_failure: OnceLock<Option<String>>,
    profile: OnceLock<Arc<Profile>>,
    takes_batches: OnceLock<bool>,
    logs_clauses: OnceLock<bool>,
}

/// The part that the dialect's probes share.
pub(crate) struct Processes {
    pub solver: Solver,
    /// The same solver in another environment, if probes are to leave no trace in that of the tests.
    pub prober: Option<Solver>,
    idle: Mutex<Vec<Session>>,
    calls: AtomicU64,
    pub unanswered_probes: AtomicU64,
    pub probes_end: OnceLock<Instant>,
    may_reuse: AtomicBool,
}

impl Target {
    pub fn new(solver: Solver) -> Target {
        Target::with(solver, None)
    }

    pub fn probed_apart(solver: Solver, prober: Solver) -> Target {
        Target::with(solver, Some(prober))
    }

    /// The same build with other arguments, which reads what this one reads.
    pub fn with_command(&self, command: Vec<String>) -> Target {
        let (mut solver, dialect) = (self.solver().clone(), Arc::clone(&self.dialect));
        solver.set_command(command);
        self.dialect();
        Target {
            dialect,
            ..Target::new(solver)
        }
    }

    fn with(solver: Solver, prober: Option<Solver>) -> Target {
        let (idle, calls, unanswered_probes, probes_end, may_reuse) = Default::default();
        Target {
            processes: Arc::new(Processes {
                solver,
                prober,
                idle,
                calls,
                unanswered_probes,
                probes_end,
                may_reuse,
            }),
            dialect: Arc::default(),
            models: OnceLock::new(),
            start_failure: OnceLock::new(),
            profile: OnceLock::new(),
            takes_batches: OnceLock::new(),
            logs_clauses: OnceLock::new(),
        }
    }

    /// From now on one process may serve many scripts. Only `run_saved` and `run_file` always start afresh.
    pub fn allow_reuse(&self) {
        self.processes.may_reuse.store(true, Ordering::Relaxed);
    }

    pub fn reuses_processes(&self) -> bool {
        self.processes.reuses_processes()
    }

    pub fn solver(&self) -> &Solver {
        &self.processes.solver
    }

    pub fn name(&self) -> &str {
        &self.processes.solver.name
    }

    /// From then on no probe runs, so that a slow solver cannot hold a campaign up.
    pub fn end_probes_at(&self, end: Instant) {
        self.processes.probes_end.get_or_init(|| end);
    }

    /// How often it has been run, probes included.
    pub fn calls(&self) -> u64 {
        self.processes.calls.load(Ordering::Relaxed)
    }

    /// What these asked about is taken to be missing from its dialect.
    pub fn unanswered_probes(&self) -> u64 {
        self.processes.unanswered_probes.load(Ordering::Relaxed)
    }

    /// Runs a script from a clean state. Any number of threads may call it.
    pub fn run(
        &self,
        arguments: &[String],
        script: &str,
        limits: &Limits,
        pace: Pace,
    ) -> Result<Served> {
        self.processes.run(arguments, script, limits, pace)
    }

    /// Runs a script as a maintainer would: from a file of its own, in a fresh process.
    pub fn run_saved(&self, arguments: &[String], script: &str, limits: &Limits) -> Result<Run> {
        self.run_file(
            arguments,
            &saved(script).context("cannot write a temporary file")?,
            limits,
        )
    }

    /// As `run_saved`, with a limit on its processor time too.
    pub(crate) fn run_within(
        &self,
        arguments: &[String],
        script: &str,
        limits: &Limits,
        cpu: Duration,
    ) -> Result<Run> {
        self.processes.calls.fetch_add(1, Ordering::Relaxed);
        let file = saved(script).context("cannot write a temporary file")?;
        self.solver()
            .run_file_within(arguments, &file, limits, cpu)
            .with_context(|| self.processes.cannot_run())
    }

    /// Whether the script makes it write files, so that it needs a folder of its own.
    pub fn is_logging(&self, script: &str) -> bool {
        self.solver()
            .family
            .clause_log_option()
            .is_some_and(|option| script.contains(option))
    }

    pub(crate) fn run_with_logs(
        &self,
        arguments: &[String],
        script: &str,
        limits: &Limits,
        cpu: Duration,
    ) -> Result<(Run, Vec<String>)> {
        self.processes.calls.fetch_add(1, Ordering::Relaxed);
        let (run, logs) = self
            .solver()
            .run_with_logs(arguments, script, limits, cpu)
            .with_context(|| self.processes.cannot_run())?;
        Spent::add(run.wall, run.ending, Pace::UNHURRIED);
        Ok((run, logs))
    }

    /// The line that makes it log the clauses that it infers, if this build does that.
    pub fn clause_log_setting(&self, limits: &Limits) -> Option<String> {
        let setting = format!(
            "(set-option :{} clauses.log)\n",
            self.solver().family.clause_log_option()?
        );
        let probe = || {
            let script = format!(
                "{setting}(declare-fun f (Int) Int)(assert (or (< (f 0) 0) (< (f 1) 0)))(check-sat)"
            );
            self.run_with_logs(&[], &script, limits, Duration::MAX)
                .is_ok_and(|(_, logs)| !logs.is_empty())
        };
        self.logs_clauses.get_or_init(probe).then_some(setting)
    }

    /// Whether it prints a model with no option that would send it down other paths.
    pub fn has_models_unasked(&self) -> bool {
        self.dialect().answers_probes() && self.dialect().accepts(probe::ASKS_FOR_MODEL)
    }

    /// Empty without gdb.
    pub fn stack_at_fault(
        &self,
        arguments: &[String],
        script: &str,
        limits: &Limits,
    ) -> Vec<String> {
        if self.is_logging(script) {
            return Vec::new();
        }
        saved(script)
            .and_then(|file| self.solver().stack_at_fault(arguments, &file, limits))
            .unwrap_or_default()
    }

    /// `None` if it does not die of a fault, or cannot be traced.
    pub fn place_of_fault(
        &self,
        arguments: &[String],
        script: &str,
        limits: &Limits,
    ) -> Option<FaultPlace> {
        (!self.is_logging(script)).then_some(())?;
        self.processes.calls.fetch_add(1, Ordering::Relaxed);
        saved(script)
            .and_then(|file| self.solver().place_of_fault(arguments, &file, limits))
            .ok()?
    }

    /// Runs a saved file in a fresh process.
    pub fn run_file(
        &self,
        arguments: &[String],
        file: &std::path::Path,
        limits: &Limits,
    ) -> Result<Run> {
        self.processes.calls.fetch_add(1, Ordering::Relaxed);
        self.solver()
            .run_file(arguments, file, limits)
            .with_context(|| self.processes.cannot_run())
    }

    pub fn profile(&self) -> &Arc<Profile> {
        self.profile.get_or_init(|| {
            let solver = self.solver();
            Arc::new(Profile {
                name: solver.name.clone(),
                family: solver.family,
                version: solver.version.clone(),
                command: solver.command.clone(),
                standard_strings: self.dialect().standard_strings,
                precision: Precision {
                    rounds_decimals: solver.family.rounds_decimals(),
                    transcendental_tolerance: solver.tolerance(),
                    is_delta_complete: self.processes.is_delta_complete(self.dialect()),
                },
                is_reused: self.reuses_processes(),
                is_in_bindings: solver.is_driver(),
                instrumentation: solver.instrumentation().cloned(),
            })
        })
    }

    /// Whether the execution is one of this solver.
    pub fn ran(&self, execution: &Execution) -> bool {
        self.profile
            .get()
            .is_some_and(|own| Arc::ptr_eq(own, &execution.solver))
    }

    /// What the solver said in place of running the script: that it cannot start, or its first refusal.
    pub fn failure(&self, execution: &Execution) -> Option<String> {
        let is_silent =
            execution.reply.checks.is_empty() && matches!(execution.word(0), "rejected" | "none");
        let refusal = execution.reply.rejection.as_deref();
        let rejection = refusal.filter(|_| execution.is_rejected());
        let failure = is_silent.then(|| self.start_failure()).flatten();
        failure.or(rejection).map(String::from)
    }

    /// Its own message, if it cannot run the simplest script.
    pub fn start_failure(&self) -> Option<&str> {
        self.start_failure
            .get_or_init(|| self.solver().start_failure())
            .as_deref()
    }

    /// Its name, program and version, for the user to check.
    pub fn identity(&self) -> String {
        let Solver {
            name,
            family,
            version,
            command,
            ..
        } = self.solver();
        let release = version
            .as_ref()
            .map_or("no known version".into(), |version| {
                format!("{family} {version}")
            });
        let build = self
            .solver()
            .instrumentation()
            .map(|it| format!(", built with {it}"));
        let release = release + &build.unwrap_or_default();
        format!(
            "{name}: {} ({release})",
            shell_words(&without_secrets(command))
        )
    }

    /// Of a solver that we know nothing of, we do not know what such commands promise.
    pub fn has(&self, extension: Extension) -> bool {
        self.solver().family != Family::Other && self.dialect().accepts(extension.probe())
    }

    pub fn takes_batches(&self, limits: &Limits) -> bool {
        let ask = || {
            self.dialect().syntax(Syntax::Push).is_some()
                && batch::is_taken_by(self, limits).unwrap_or(false)
        };
        *self.takes_batches.get_or_init(ask)
    }

    pub fn dialect(&self) -> &Dialect {
        self.dialect
            .get_or_init(|| probe::dialect(Arc::clone(&self.processes)))
    }

    pub(crate) fn models(&self) -> Models {
        *self
            .models
            .get_or_init(|| probe::models(self.solver(), self.dialect()))
    }
}

fn saved(script: &str) -> std::io::Result<tempfile::TempPath> {
    temporary_script().and_then(|file| std::fs::write(&file, script).map(|()| file))
}

impl Processes {
    pub(crate) fn run(
        &self,
        arguments: &[String],
        script: &str,
        limits: &Limits,
        pace: Pace,
    ) -> Result<Served> {
        let (idle, started) = (self.idle.lock().pop(), Instant::now());
        let mut session = idle
            .map_or_else(|| self.solver.session()?.with_edges(), Ok)
            .with_context(|| self.cannot_run())?;
        self.calls.fetch_add(1, Ordering::Relaxed);
        let served = if self.may_reuse.load(Ordering::Relaxed) {
            session.serve(arguments, script, limits, pace)
        } else {
            session.serve_afresh(arguments, script, limits, pace)
        };
        let served = served.with_context(|| self.cannot_run())?;
        self.idle.lock().push(session);
        Spent::add(started.elapsed(), served.run.ending, pace);
        recording::record(arguments, script, &served.run)?;
        Ok(served)
    }

    fn cannot_run(&self) -> String {
        format!("cannot run the solver `{}`", self.solver.name)
    }

    pub(crate) fn reuses_processes(&self) -> bool {
        self.may_reuse.load(Ordering::Relaxed) && self.solver.is_reusable()
    }
}
