//! A solver under test: its processes, its dialect, and what it has cost.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use smtquake_lang::Dialect;
use smtquake_solver::secrets::{shell_words, without_secrets};
use smtquake_solver::{
    Answer, Ending, FaultPlace, Limits, Needs, Pace, Plan, Reply, Run, Served, Session, Solver,
    interrupt, temporary_script,
};

use crate::{Execution, Precision, Profile};

/// The time limit of the first probe. Later ones get several times what it took, and at least `PROBE_TIME`.
const FIRST_PROBE_TIME: Duration = Duration::from_secs(10);
const PROBE_TIME: Duration = Duration::from_secs(2);
const PROBE_TIME_FACTOR: u32 = 4;
/// Holds in a release whose string literals are not the standard's.
const ODD_ESCAPES: &str = r#"(or (distinct (str.len "\u{41}") 1) (distinct (str.len "\x41") 4))"#;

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

    /// Runs `work` without counting its calls.
    pub fn aside<T>(work: impl FnOnce() -> T) -> T {
        let (before, result) = (SPENT.get(), work());
        SPENT.set(before);
        result
    }

    fn add(time: Duration, ending: Ending) {
        let Spent { all, timed_out } = SPENT.get();
        let lost = if ending == Ending::TimeLimit {
            time
        } else {
            Duration::ZERO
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
    start_failure: OnceLock<Option<String>>,
    profile: OnceLock<Arc<Profile>>,
}

/// The part that the dialect's probes share.
struct Processes {
    solver: Solver,
    /// The same solver in another environment, if probes are to leave no trace in that of the tests.
    prober: Option<Solver>,
    idle: Mutex<Vec<Session>>,
    calls: AtomicU64,
    unanswered_probes: AtomicU64,
    probes_end: OnceLock<Instant>,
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
        solver.command = command;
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
            start_failure: OnceLock::new(),
            profile: OnceLock::new(),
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

    /// Empty without gdb.
    pub fn stack_at_fault(
        &self,
        arguments: &[String],
        script: &str,
        limits: &Limits,
    ) -> Vec<String> {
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
                },
                is_reused: self.reuses_processes(),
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

    /// The options in force that the solver's makers call expert or experimental.
    pub fn expert_options(&self, execution: &Execution) -> Vec<String> {
        let after_options = execution.invocation.text.split("(set-option :").skip(1);
        let set = after_options.filter_map(|rest| rest.split_whitespace().next());
        let command = execution.command();
        let flags = command[1..]
            .iter()
            .filter_map(|word| word.trim_start_matches('-').split('=').next());
        let names: Vec<&str> = set
            .chain(flags)
            .filter(|name| !["produce-models", "incremental"].contains(name))
            .collect();
        if names.is_empty() {
            return Vec::new();
        }
        let is_named = |name: &str| {
            names
                .iter()
                .any(|named| named.strip_prefix("no-").unwrap_or(named) == name)
        };
        let listed = self.solver().options().iter();
        let expert = listed.filter(|option| option.is_expert && is_named(&option.name));
        expert.map(|option| option.name.clone()).collect()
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
        format!(
            "{name}: {} ({release})",
            shell_words(&without_secrets(command))
        )
    }

    pub fn dialect(&self) -> &Dialect {
        self.dialect.get_or_init(|| {
            let (processes, started) = (Arc::clone(&self.processes), Instant::now());
            let asserting = |formula: &str| format!("(set-logic ALL)(assert {formula})(check-sat)");
            let answer = |reply: Reply| {
                let trusted = reply.checks.first().filter(|check| check.trusted);
                trusted.map(|check| check.answer)
            };
            let asked = processes.probe(&asserting("true"), FIRST_PROBE_TIME);
            let Some(on_true) = asked.map(answer) else {
                // It hangs on the simplest script, and would on every probe. Tests have to show that.
                return Dialect::probing(Box::new(|_| Some(true)), false);
            };
            let time = PROBE_TIME.max(started.elapsed() * PROBE_TIME_FACTOR);
            let on = |formula: &str| processes.probe(&asserting(formula), time).and_then(answer);
            let standard_strings = match (on_true, on(ODD_ESCAPES)) {
                (Some(Answer::Sat), Some(Answer::Unsat)) => true,
                // One that is wrong however escapes are read has no dialect as an excuse.
                (Some(Answer::Unsat), Some(Answer::Sat | Answer::Unsat)) => true,
                (Some(Answer::Sat), Some(Answer::Sat)) => {
                    on(&format!("(not {ODD_ESCAPES})")) == Some(Answer::Sat)
                }
                _ => false,
            };
            Dialect::probing(
                Box::new(move |script| processes.accepts(script, time)),
                standard_strings,
            )
        })
    }
}

fn saved(script: &str) -> std::io::Result<tempfile::TempPath> {
    temporary_script().and_then(|file| std::fs::write(&file, script).map(|()| file))
}

impl Processes {
    fn run(
        &self,
        arguments: &[String],
        script: &str,
        limits: &Limits,
        pace: Pace,
    ) -> Result<Served> {
        let (idle, started) = (self.idle.lock().pop(), Instant::now());
        let mut session = idle
            .map_or_else(|| self.solver.session(), Ok)
            .with_context(|| self.cannot_run())?;
        self.calls.fetch_add(1, Ordering::Relaxed);
        let served = if self.may_reuse.load(Ordering::Relaxed) {
            session.serve(arguments, script, limits, pace)
        } else {
            session.serve_afresh(arguments, script, limits, pace)
        };
        let served = served.with_context(|| self.cannot_run())?;
        self.idle.lock().push(session);
        Spent::add(started.elapsed(), served.run.ending);
        Ok(served)
    }

    fn cannot_run(&self) -> String {
        format!("cannot run the solver `{}`", self.solver.name)
    }

    /// `None` if it did not say in time. Only a plain refusal means no: a crash on a probe is a bug to be found.
    fn accepts(&self, script: &str, time: Duration) -> Option<bool> {
        if self.accepts_in_scope(script, time) {
            return Some(true);
        }
        // A probe that is hard to solve can still be read.
        let reply = self
            .probe(script, time)
            .or_else(|| self.probe(&script.replace("(check-sat)", ""), time));
        if reply.is_none()
            && !interrupt::requested()
            && self
                .probes_end
                .get()
                .is_none_or(|end| Instant::now() < *end)
        {
            self.unanswered_probes.fetch_add(1, Ordering::Relaxed);
        }
        Some(reply?.rejection.is_none())
    }

    /// A quick way to a yes: a reused process takes a scope without setting itself up again.
    fn accepts_in_scope(&self, script: &str, time: Duration) -> bool {
        let scope = self
            .reuses_processes()
            .then(|| self.solver.probe_as_scope(script))
            .flatten();
        let reply = scope.and_then(|scope| self.probe(&scope, time));
        reply.is_some_and(|reply| reply.rejection.is_none() && !reply.checks.is_empty())
    }

    fn reuses_processes(&self) -> bool {
        self.may_reuse.load(Ordering::Relaxed) && self.solver.is_reusable()
    }

    /// `None` if the solver neither ended nor refused anything in time.
    fn probe(&self, script: &str, time: Duration) -> Option<Reply> {
        let time = self.probes_end.get().map_or(time, |end| {
            end.saturating_duration_since(Instant::now()).min(time)
        });
        if time.is_zero() {
            return None;
        }
        let needs = Needs {
            incremental: script.contains("(push"),
            strings: true,
            odd_floats: true,
            extended_sets: true,
            extended_arrays: true,
            ..Needs::default()
        };
        let limits = Limits {
            time,
            ..Limits::default()
        };
        let arguments = self.solver.arguments(&needs);
        let run = match &self.prober {
            Some(prober) => prober
                .session()
                .ok()?
                .run(&arguments, script, &limits)
                .ok()?,
            None => {
                self.run(&arguments, script, &limits, Pace::UNHURRIED)
                    .ok()?
                    .run
            }
        };
        let reply = self.solver.read(
            &run,
            &Plan {
                checks: script.matches("(check-sat").count(),
                models: false,
            },
        );
        (matches!(run.ending, Ending::Exit(_) | Ending::Signal(_))
            || reply.crash.is_some()
            || reply.rejection.is_some())
        .then_some(reply)
    }
}
