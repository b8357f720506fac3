//! Runs one script after another on the same solver.

use std::collections::VecDeque;
use std::fs::OpenOptions;
use std::io::{self, Write};
use std::time::Duration;

use tempfile::TempPath;

use crate::process::watchdog::temporary_script;
use crate::process::{Launch, run_with};
use crate::reuse::{Resident, quick_environment};
use crate::{Counter, Limits, Run, Solver, Transcript};

/// How many command lines a session remembers, each with at most one process.
const MOST_SETUPS: usize = 8;
const MOST_RESIDENTS: usize = 4;

/// One thread's line to a solver.
pub struct Session {
    solver: Solver,
    /// The file that fresh processes read.
    file: TempPath,
    /// The latest first.
    setups: VecDeque<Setup>,
}

/// Arguments and lasting options, which a process cannot change.
struct Setup {
    words: Vec<String>,
    resident: Option<Resident>,
}

/// How [`Session::serve`] saves time.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    /// A time limit below the user's. Where a process can be reused, it counts the processor time of the
    /// script alone, so that neither a start nor a busy machine uses it up.
    pub patience: Duration,
    /// Whether to ask for the solver's statistics, as often as that is cheap.
    pub statistics: bool,
}

impl Pace {
    pub const UNHURRIED: Pace = Pace { patience: Duration::MAX, statistics: false };
}

/// A run that may have shared its process.
pub struct Served {
    pub run: Run,
    pub counters: Vec<Counter>,
    /// What the process had run before.
    pub earlier: Transcript,
}

impl From<Run> for Served {
    fn from(run: Run) -> Served {
        Served { run, counters: Vec::new(), earlier: Transcript::default() }
    }
}

impl Session {
    pub(crate) fn new(solver: Solver) -> io::Result<Session> {
        Ok(Session { solver, file: temporary_script()?, setups: VecDeque::new() })
    }

    /// Runs `script` in a fresh process, with `extra` after the solver's own arguments.
    pub fn run(&mut self, extra: &[String], script: &str, limits: &Limits) -> io::Result<Run> {
        self.write(script)?;
        self.solver.run_file(extra, &self.file, limits)
    }

    /// As `run`, but in a process that earlier scripts have used, if the solver allows that.
    pub fn serve(&mut self, extra: &[String], script: &str, limits: &Limits, pace: Pace) -> io::Result<Served> {
        let Some(protocol) = self.solver.protocol() else {
            let limits = Limits { time: limits.time.min(pace.patience), ..*limits };
            return self.run(extra, script, &limits).map(Served::from);
        };
        if let Some(options) = protocol.lasting_options(script) {
            let words = || extra.iter().map(String::as_str).chain(options.iter().copied());
            let known = self.setups.iter().position(|setup| setup.words.iter().eq(words()));
            let mut setup = match known.and_then(|position| self.setups.remove(position)) {
                Some(setup) => setup,
                None => Setup { words: words().map(String::from).collect(), resident: None },
            };
            // Most mixes of options come once, and would only push a useful process out.
            if setup.resident.is_none() && (known.is_some() || options.is_empty()) {
                setup.resident = Resident::start(&self.solver, protocol, extra, limits)?;
            }
            let mut served = None;
            if let Some(resident) = setup.resident.take() {
                let (reply, resident) = resident.serve(script, limits, pace)?;
                (served, setup.resident) = (Some(reply), resident);
            }
            remember(&mut self.setups, setup);
            if let Some(served) = served {
                return Ok(served);
            }
        }
        let patience = pace.patience.saturating_add(protocol.start_up);
        self.write(script)?;
        let (command, environment) = (self.solver.command_for(extra, &self.file)?, quick_environment(&self.solver));
        run_with(Launch { command: &command, environment: &environment }, limits, patience).map(Served::from)
    }

    fn write(&mut self, script: &str) -> io::Result<()> {
        let write = |path: &TempPath| {
            // Cut to length afterwards: emptying a file first makes ext4 flush it to disk on close.
            let mut file = OpenOptions::new().write(true).open(path)?;
            file.write_all(script.as_bytes())?;
            file.set_len(script.len() as u64)
        };
        // The last solver, or a cleaner of temporary files, may have removed the file.
        write(&self.file).or_else(|_| {
            self.file = temporary_script()?;
            write(&self.file)
        })
    }
}

fn remember(setups: &mut VecDeque<Setup>, setup: Setup) {
    setups.push_front(setup);
    let living = setups.iter_mut().filter(|setup| setup.resident.is_some());
    living.skip(MOST_RESIDENTS).for_each(|setup| setup.resident = None);
    if setups.len() > MOST_SETUPS {
        let idle = setups.iter().rposition(|setup| setup.resident.is_none());
        setups.remove(idle.unwrap_or(MOST_SETUPS));
    }
}
