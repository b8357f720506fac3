//! One process for many scripts: each goes down a pipe, and is followed by `(reset)`.
//!
//! Forking a solver after its set-up was measured too. Copying its pages costs about as much as a fresh start.

mod statistics;
mod transcript;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

pub use statistics::Counter;
pub use transcript::Transcript;

use crate::process::Launch;
use crate::process::server::Server;
use crate::solver::{PROBE, PROBE_PLAN};
use crate::{Answer, Ending, Limits, Pace, Served, Solver, family, releases};

/// Printed after a script, and before its statistics. The drivers know how these start.
const DONE: &str = "smtquake-done-7c1e94b2";
const STATISTICS: &str = "smtquake-statistics-7c1e94b2";
const START_TIME: Duration = Duration::from_secs(5);
/// A process retires after this many scripts or bytes, which bounds its leaks and our transcript.
const MOST_SCRIPTS: usize = 1000;
const MOST_BYTES: usize = 2 << 20;

/// How a family's program takes scripts from a pipe.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Piping {
    /// They go before the user's.
    pub flags: &'static [&'static str],
    /// If it opens the pipe as a file: how many bytes it waits for before it reads on.
    pub block: Option<usize>,
    pub options_outlive_reset: bool,
    /// Statistics are asked for after one script in this many.
    pub statistics_every: usize,
}

impl Piping {
    pub const PLAIN: Piping = Piping { flags: &[], block: None, options_outlive_reset: false, statistics_every: 4 };
}

/// A way of piping that this build has been seen to take.
#[derive(Debug)]
pub(crate) struct Protocol {
    pub piping: Piping,
    /// The processor time of a fresh process on a trivial script.
    pub start_up: Duration,
}

impl Protocol {
    pub fn find(solver: &Solver) -> Option<Protocol> {
        let (mut piping, program) = (solver.family.quirks().piping?, &solver.command[..1]);
        if releases::is_driver(Path::new(&program[0])) {
            piping.flags = &["--smtquake-serve"];
        } else if !is_native(&program[0]) || family::detect(program).ok()?.0 != solver.family {
            // A wrapper may look at its file, or at the solver's exit.
            return None;
        }
        let limits = Limits { time: START_TIME, ..Limits::default() };
        let start_up = solver.session().ok()?.run(&[], PROBE, &limits).ok()?.cpu;
        let protocol = Protocol { piping, start_up };

        let refuted = PROBE.replace("(assert b)", "(assert b)(assert (not b))");
        let mut resident = Resident::start(solver, &protocol, &[], &limits).ok()?;
        for (script, answer) in [(PROBE, Answer::Sat), (&refuted, Answer::Unsat), (PROBE, Answer::Sat)] {
            let served;
            (served, resident) = resident?.serve(script, &limits, Pace::UNHURRIED).ok()?;
            let reply = solver.read(&served.run, &PROBE_PLAN);
            reply.checks.first().filter(|check| check.trusted && check.answer == answer)?;
        }
        resident.map(|_| protocol)
    }

    /// What a process must have had before, for this script to run as in a fresh one. `None` if none will do.
    pub fn lasting_options<'s>(&self, script: &'s str) -> Option<Vec<&'s str>> {
        if !self.piping.options_outlive_reset {
            return Some(Vec::new());
        }
        let is_option = |line: &str| line.starts_with("(set-option ") && line.matches('(').count() == 1;
        let head: Vec<&str> =
            script.split_inclusive('\n').take_while(|line| line.starts_with(';') || is_option(line)).collect();
        let rest = &script[head.iter().map(|line| line.len()).sum()..];
        // Models are on by default.
        let lasts = |line: &&str| is_option(line) && line.trim_end() != "(set-option :produce-models true)";
        (!rest.contains("set-option")).then(|| head.into_iter().filter(lasts).collect())
    }
}

fn is_native(program: &str) -> bool {
    let mut start = [0; 4];
    File::open(program).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"\x7fELF"
}

/// Huge pages halve the start of a solver that clears large tables.
pub(crate) fn quick_environment(solver: &Solver) -> Vec<(String, String)> {
    let tunables = "GLIBC_TUNABLES";
    let huge_pages = std::env::var_os(tunables).is_none().then(|| (tunables.into(), "glibc.malloc.hugetlb=1".into()));
    solver.environment.iter().cloned().chain(huge_pages).collect()
}

/// A solver's process between two scripts.
pub(crate) struct Resident {
    server: Server,
    piping: Piping,
    transcript: Transcript,
}

impl Resident {
    /// `None` if it does not come up, as when it refuses these arguments.
    pub fn start(solver: &Solver, protocol: &Protocol, extra: &[String], limits: &Limits) -> io::Result<Option<Resident>> {
        let piping = protocol.piping;
        let mut command = [&solver.command[..], extra].concat();
        command.splice(1..1, piping.flags.iter().map(|&flag| flag.to_owned()));
        let launch = Launch { command: &command, environment: &quick_environment(solver) };
        let server = Server::start(launch, piping.block.is_some())?;
        let limits = Limits { time: START_TIME.min(limits.time), ..*limits };
        let (run, server) = server.exchange(&framed("", false, &piping), &limits, Duration::MAX, is_done)?;
        // What it prints as it starts would be missing from each script's output.
        let is_silent = run.stderr.is_empty() && mark_start(&run.stdout, DONE) == Some(0);
        Ok(server.filter(|_| is_silent).map(|server| Resident { server, piping, transcript: Transcript::default() }))
    }

    /// Gives itself back if it can take another script.
    pub fn serve(self, script: &str, limits: &Limits, pace: Pace) -> io::Result<(Served, Option<Resident>)> {
        let Resident { server, piping, transcript } = self;
        let statistics = pace.statistics && transcript.scripts() % piping.statistics_every == piping.statistics_every - 1;
        let (mut run, server) = server.exchange(&framed(script, statistics, &piping), limits, pace.patience, is_done)?;
        run.stdout.truncate(mark_start(&run.stdout, DONE).unwrap_or(usize::MAX));
        let mut counters = Vec::new();
        if let Some(start) = statistics.then(|| mark_start(&run.stdout, STATISTICS)).flatten() {
            counters = statistics::read(&String::from_utf8_lossy(&run.stdout.split_off(start)));
            // The script itself had ended well.
            run.ending = Ending::Exit(0);
        }
        let longer = transcript.with(script);
        let goes_on = longer.scripts() < MOST_SCRIPTS && longer.bytes() < MOST_BYTES;
        let resident = server.filter(|_| goes_on).map(|server| Resident { server, piping, transcript: longer });
        Ok((Served { run, counters, earlier: transcript }, resident))
    }
}

fn framed(script: &str, statistics: bool, piping: &Piping) -> Vec<u8> {
    let mut input = String::with_capacity(script.len() + 200 + piping.block.unwrap_or(0));
    input.extend([script, "\n"]);
    if statistics {
        input.extend(["(echo \"", STATISTICS, "\")\n(get-info :all-statistics)\n"]);
    }
    input.extend(["(reset)\n(echo \"", DONE, "\")\n"]);
    let mut input = input.into_bytes();
    if let Some(block) = piping.block {
        input.resize((input.len() + 8).next_multiple_of(block), b' ');
    }
    input
}

fn is_done(output: &[u8]) -> bool {
    output.strip_suffix(b"\n").is_some_and(|line| line.strip_suffix(b"\"").unwrap_or(line).ends_with(DONE.as_bytes()))
}

/// Where the last echo of a mark starts. Some solvers print it in quotes.
fn mark_start(output: &[u8], mark: &str) -> Option<usize> {
    let at = memchr::memmem::rfind(output, mark.as_bytes())?;
    Some(at - usize::from(output[..at].ends_with(b"\"")))
}
