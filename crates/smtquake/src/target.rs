//! A solver under test: its processes, its dialect, and what it has cost.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use smtquake_lang::Dialect;
use smtquake_solver::{Answer, Ending, Limits, Needs, Plan, Reply, Run, Session, Solver};

use crate::sync::lock;

const PROBE_TIME: Duration = Duration::from_secs(2);
/// Holds in a release whose string literals are not the standard's.
const ODD_ESCAPES: &str = r#"(or (distinct (str.len "\u{41}") 1) (distinct (str.len "\x41") 4))"#;

pub struct Target {
    line: Arc<Line>,
    dialect: OnceLock<Dialect>,
}

/// The part that the dialect's probes share.
struct Line {
    solver: Solver,
    idle: Mutex<Vec<Session>>,
    calls: AtomicU64,
    probes_end: OnceLock<Instant>,
}

impl Target {
    pub fn new(solver: Solver) -> Target {
        let line =
            Line { solver, idle: Mutex::default(), calls: AtomicU64::new(0), probes_end: OnceLock::new() };
        Target { line: Arc::new(line), dialect: OnceLock::new() }
    }

    pub fn solver(&self) -> &Solver {
        &self.line.solver
    }

    pub fn name(&self) -> &str {
        &self.line.solver.name
    }

    /// From then on its dialect takes everything unasked, so that a slow solver cannot hold a campaign up.
    pub fn end_probes_at(&self, end: Instant) {
        self.line.probes_end.get_or_init(|| end);
    }

    /// How often it has been run, probes included.
    pub fn calls(&self) -> u64 {
        self.line.calls.load(Ordering::Relaxed)
    }

    /// Runs a script from a clean state. Any number of threads may call it.
    pub fn run(&self, arguments: &[String], script: &str, limits: &Limits) -> Result<Run> {
        self.line.run(arguments, script, limits)
    }

    /// Runs a saved file in a fresh process.
    pub fn run_file(&self, arguments: &[String], file: &std::path::Path, limits: &Limits) -> Result<Run> {
        self.line.calls.fetch_add(1, Ordering::Relaxed);
        self.solver().run_file(arguments, file, limits).with_context(|| self.line.cannot_run())
    }

    pub fn dialect(&self) -> &Dialect {
        self.dialect.get_or_init(|| {
            let line = Arc::clone(&self.line);
            let answers = |formula: &str, expected| {
                let reply = line.probe(&format!("(set-logic ALL)(assert {formula})(check-sat)"));
                reply.map(|reply| reply.checks.first().is_some_and(|c| c.trusted && c.answer == expected))
            };
            let Some(is_sane) = answers("true", Answer::Sat) else {
                // It hangs on the simplest script, and would on every probe.
                return Dialect::probing(Box::new(|_| true), true);
            };
            let odd_escapes = is_sane
                && answers(ODD_ESCAPES, Answer::Sat) == Some(true)
                && answers(&format!("(not {ODD_ESCAPES})"), Answer::Unsat) == Some(true);
            // Only a plain refusal means no: a crash on a probe is a bug to be found.
            let accepts =
                move |script: &str| line.probe(script).is_none_or(|reply| reply.rejection.is_none());
            Dialect::probing(Box::new(accepts), !odd_escapes)
        })
    }
}

impl Line {
    fn run(&self, arguments: &[String], script: &str, limits: &Limits) -> Result<Run> {
        let idle = lock(&self.idle).pop();
        let mut session =
            idle.map_or_else(|| self.solver.session(), Ok).with_context(|| self.cannot_run())?;
        self.calls.fetch_add(1, Ordering::Relaxed);
        let run = session.run(arguments, script, limits).with_context(|| self.cannot_run())?;
        lock(&self.idle).push(session);
        Ok(run)
    }

    fn cannot_run(&self) -> String {
        format!("cannot run the solver `{}`", self.solver.name)
    }

    /// `None` if the solver neither ended nor refused anything in time.
    fn probe(&self, script: &str) -> Option<Reply> {
        if self.probes_end.get().is_some_and(|end| Instant::now() >= *end) {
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
        let limits = Limits { time: PROBE_TIME, ..Limits::default() };
        let run = self.run(&self.solver.arguments(&needs), script, &limits).ok()?;
        let reply =
            self.solver.read(&run, &Plan { checks: script.matches("(check-sat").count(), models: false });
        (run.ending != Ending::TimeLimit || reply.rejection.is_some()).then_some(reply)
    }
}
