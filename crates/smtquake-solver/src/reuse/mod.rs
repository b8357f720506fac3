//! One process for many scripts: each goes down a pipe, and is followed by `(reset)` or `(pop 1)`.

mod resident;
mod shape;
mod statistics;
mod transcript;

use std::fs::File;
use std::io::Read;

use std::time::Duration;

pub(crate) use resident::Resident;
pub(crate) use shape::Shape;
pub use statistics::Counter;
pub use transcript::Transcript;

use crate::solver::PROBE_PLAN;
use crate::{Answer, Limits, Pace, Solver, family};

const START_TIME: Duration = Duration::from_secs(5);

/// How a family's program takes scripts from a pipe.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Piping {
    /// They go before the user's.
    pub flags: &'static [&'static str],
    /// If it opens the pipe as a file: the most bytes that it waits for before it reads on.
    pub block: Option<usize>,
    pub options_outlive_reset: bool,
    /// Whether it can be given other arguments between two scripts, as our drivers can.
    pub takes_arguments: bool,
    /// Whether a reset is slow and a refusal harmless, so that probes are best tried as scopes.
    pub probes_in_scopes: bool,
}

impl Piping {
    pub const PLAIN: Piping = Piping {
        flags: &[],
        block: None,
        options_outlive_reset: false,
        takes_arguments: false,
        probes_in_scopes: false,
    };
}

/// A way of piping that this build has been seen to take.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Protocol {
    pub piping: Piping,
    /// The processor time of a fresh process on a trivial script.
    pub start_up: Duration,
    /// What asking for statistics adds to a script. Some releases take as long as for several tests.
    pub statistics_time: Duration,
}

impl Protocol {
    pub fn find(solver: &Solver) -> Option<Protocol> {
        let program = &solver.command[..1];
        // Starting Java takes longer than hundreds of tests, so any solver in a jar is tried on its standard input.
        let is_jar = solver.command.iter().any(|word| word == "-jar");
        let mut piping = if is_jar {
            Piping::PLAIN
        } else {
            solver.family.quirks().piping?
        };
        if solver.is_driver() {
            (piping.flags, piping.takes_arguments) = (&["--smtquake-serve"], true);
        } else if !is_jar
            && (!is_native(&program[0]) || family::detect(program, &[]).ok()?.0 != solver.family)
        {
            // A wrapper may look at its file, or at the solver's exit.
            return None;
        }
        let limits = Limits::default().with_time(START_TIME);
        let start_up = solver
            .session()
            .ok()?
            .run(&[], solver.probe(), &limits)
            .ok()?
            .cpu;
        let mut protocol = Protocol {
            piping,
            start_up,
            statistics_time: Duration::ZERO,
        };

        let refuted = solver
            .probe()
            .replace("(assert b)", "(assert b)(assert (not b))");
        let mut resident = Resident::start(solver, &protocol, &[], &limits).ok()?;
        let mut times = Vec::new();
        for (round, (script, answer)) in [(solver.probe(), Answer::Sat), (&refuted, Answer::Unsat)]
            .repeat(4)
            .into_iter()
            .enumerate()
        {
            let served;
            (served, resident) = resident?
                .serve(
                    &Shape::of(script, &piping)?,
                    &limits,
                    Pace {
                        statistics: round >= 4,
                        ..Pace::UNHURRIED
                    },
                )
                .ok()?;
            times.push(served.run.cpu);
            let reply = solver.read(&served.run, &PROBE_PLAN);
            let first = reply.checks.first();
            first.filter(|check| check.trusted && check.answer == answer)?;
        }
        // The least of several is the one that nothing disturbed.
        let (plain, with_statistics) = (*times[..4].iter().min()?, *times[4..].iter().min()?);
        protocol.statistics_time = with_statistics.saturating_sub(plain).max(plain / 4);
        resident.map(|_| protocol)
    }

    /// A process's first script also pays for setting up its logic, which can take longer than the probe's.
    pub fn with_start_up(&self, soft_limit: Duration) -> Duration {
        soft_limit.saturating_add(2 * self.start_up)
    }
}

fn is_native(program: &str) -> bool {
    let mut start = [0; 4];
    File::open(program)
        .and_then(|mut file| file.read_exact(&mut start))
        .is_ok()
        && start == *b"\x7fELF"
}

/// Huge pages halve the start of a solver that clears large tables, and memory that it keeps after a reset need not be
/// mapped again.
const MALLOC_TUNABLES: &str = "glibc.malloc.hugetlb=1:glibc.malloc.trim_threshold=67108864:glibc.malloc.mmap_threshold=33554432";

pub(crate) fn quick_environment(solver: &Solver) -> Vec<(String, String)> {
    let tunables = "GLIBC_TUNABLES";
    let quick = std::env::var_os(tunables)
        .is_none()
        .then(|| (tunables.into(), MALLOC_TUNABLES.into()));
    let own = solver.environment.iter().cloned();
    own.chain(quick).collect()
}
