//! Runs one script after another on the same solver.

use std::collections::VecDeque;
use std::fs::OpenOptions;
use std::io::{self, Write};
use std::time::Duration;

use tempfile::TempPath;

use crate::instrument::{Counters, Edge};
use crate::process::watchdog::temporary_script;
use crate::process::{Launch, SoftLimit, run_with};
use crate::reuse::{Resident, Shape, quick_environment};
use crate::{Counter, Ending, Limits, Run, Solver, Transcript};

/// How many command lines a session remembers, each with at most one process.
const MOST_SETUPS: usize = 12;
const MOST_RESIDENTS: usize = 5;
/// Statistics take one part in this many of the time.
const STATISTICS_RARITY: u32 = 12;

/// One thread's line to a solver.
pub struct Session {
    solver: Solver,
    /// The file that fresh processes read.
    file: TempPath,
    /// The latest first.
    setups: VecDeque<Setup>,
    /// The time that scripts have yet to take before statistics are asked for again.
    statistics_debt: Duration,
    /// Of an instrumented solver.
    edge_counters: Option<Counters>,
}

/// Arguments and persistent options, which a process cannot change. Scopes have a process of their own, since
/// a script between them would cost two resets.
struct Setup {
    words: Vec<String>,
    resident: Option<Resident>,
}

/// How [`Session::serve`] saves time.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    /// A time limit below the user's. Where a process can be reused, it counts the processor time of the
    /// script alone, so that neither a start nor a busy machine uses it up.
    pub soft_limit: Duration,
    /// Whether to ask for the solver's statistics, as often as that is cheap.
    pub statistics: bool,
    /// Whether to read the edges that an instrumented solver ran.
    pub edges: bool,
    /// Whether the script is a batch, each of whose parts has the soft limit for itself.
    pub is_batch: bool,
}

impl Pace {
    pub const UNHURRIED: Pace = Pace::within(Duration::MAX);

    pub const fn within(soft_limit: Duration) -> Pace {
        Pace {
            soft_limit,
            statistics: false,
            edges: false,
            is_batch: false,
        }
    }

    pub(crate) fn with_first_limit(self, cpu: Duration) -> SoftLimit {
        SoftLimit {
            renewal: self.is_batch.then_some(self.soft_limit),
            ..cpu.into()
        }
    }
}

/// A run that may have shared its process.
pub struct Served {
    pub run: Run,
    pub counters: Vec<Counter>,
    pub edges: Vec<Edge>,
    /// What a reused process has run, up to this script.
    pub transcript: Transcript,
    /// The run in which a reused process died. `run` is then that of a fresh one.
    pub reuse_crash: Option<Run>,
}

impl From<Run> for Served {
    fn from(run: Run) -> Served {
        Served {
            run,
            counters: Vec::new(),
            edges: Vec::new(),
            transcript: Transcript::default(),
            reuse_crash: None,
        }
    }
}

impl Session {
    pub(crate) fn new(solver: Solver) -> io::Result<Session> {
        Ok(Session {
            solver,
            file: temporary_script()?,
            setups: VecDeque::new(),
            statistics_debt: Duration::ZERO,
            edge_counters: None,
        })
    }

    /// Lets its processes count their edges where we can read them, if the solver is instrumented.
    pub fn with_edges(mut self) -> io::Result<Session> {
        self.edge_counters = self
            .solver
            .covered_build()
            .map(|it| Counters::new(it))
            .transpose()?;
        self.solver
            .environment
            .extend(self.edge_counters.as_ref().map(Counters::variable));
        Ok(self)
    }

    /// Gives what `serve` gives, with the edges that ran meanwhile if `pace` asks for them.
    fn watch(
        &mut self,
        pace: Pace,
        serve: impl FnOnce(&mut Self) -> io::Result<Served>,
    ) -> io::Result<Served> {
        self.edge_counters
            .iter_mut()
            .filter(|_| pace.edges)
            .for_each(Counters::clear);
        let served = serve(self)?;
        let counters = self.edge_counters.as_ref().filter(|_| pace.edges);
        Ok(Served {
            edges: counters.map(Counters::edges).unwrap_or_default(),
            ..served
        })
    }

    /// Runs `script` in a fresh process, with `extra` after the solver's own arguments.
    pub fn run(&mut self, extra: &[String], script: &str, limits: &Limits) -> io::Result<Run> {
        self.write(script)?;
        self.solver.run_file(extra, &self.file, limits)
    }

    /// As `run`, with the soft limit in wall time.
    pub fn serve_afresh(
        &mut self,
        extra: &[String],
        script: &str,
        limits: &Limits,
        pace: Pace,
    ) -> io::Result<Served> {
        self.write(script)?;
        let (command, environment) = (
            self.solver.command_for(extra, &self.file)?,
            self.solver.environment.clone(),
        );
        let soft_limit = SoftLimit {
            wall: pace.soft_limit,
            ..pace.with_first_limit(Duration::MAX)
        };
        let launch = Launch {
            folder: None,
            command: &command,
            environment: &environment,
        };
        self.watch(pace, |_| {
            run_with(launch, limits, soft_limit).map(Served::from)
        })
    }

    /// As `run`, but in a process that earlier scripts have used, if the solver allows that.
    pub fn serve(
        &mut self,
        extra: &[String],
        script: &str,
        limits: &Limits,
        pace: Pace,
    ) -> io::Result<Served> {
        let Some(&protocol) = self.solver.protocol() else {
            return self.serve_afresh(extra, script, limits, pace);
        };
        let mut served = None;
        if let Some(shape) = Shape::of(script, &protocol.piping) {
            let arguments = if protocol.piping.takes_arguments {
                &[]
            } else {
                extra
            };
            let words = || {
                arguments
                    .iter()
                    .map(String::as_str)
                    .chain(shape.persistent.iter().copied())
                    .chain([shape.undo])
            };
            let mut setups = self.setups.iter();
            let known = setups.position(|setup| setup.words.iter().eq(words()));
            let mut setup = match known.and_then(|position| self.setups.remove(position)) {
                Some(setup) => setup,
                None => Setup {
                    words: words().map(String::from).collect(),
                    resident: None,
                },
            };
            if let Some(resident) = setup.resident.take() {
                setup.resident = resident.prepare(extra, &shape, limits)?;
            }
            // Most mixes of options come once, and would only push a useful process out.
            if setup.resident.is_none() && (known.is_some() || shape.persistent.is_empty()) {
                setup.resident = Resident::start(&self.solver, &protocol, extra, limits)?;
            }
            if let Some(resident) = setup.resident.take() {
                // Only a reset clears the counters.
                let wants_statistics = pace.statistics && !shape.is_scope();
                let statistics = wants_statistics && self.statistics_debt.is_zero();
                let reply = self.watch(pace, |_| {
                    let reply;
                    (reply, setup.resident) =
                        resident.serve(&shape, limits, Pace { statistics, ..pace })?;
                    Ok(reply)
                })?;
                if statistics {
                    self.statistics_debt = protocol.statistics_time * STATISTICS_RARITY;
                } else if wants_statistics {
                    self.statistics_debt = self.statistics_debt.saturating_sub(reply.run.cpu);
                }
                served = Some(reply);
            }
            remember(&mut self.setups, setup);
        }
        // What came before, or the undoing, may be what killed it. Of a batch, the part that did is run again.
        if let Some(served) = served.take_if(|it| {
            pace.is_batch || !matches!(it.run.ending, Ending::Signal(_) | Ending::Exit(2..))
        }) {
            return Ok(served);
        }
        let soft_limit = pace.with_first_limit(protocol.with_start_up(pace.soft_limit));
        self.write(script)?;
        let command = self.solver.command_for(extra, &self.file)?;
        let environment = quick_environment(&self.solver);
        let launch = Launch {
            folder: None,
            command: &command,
            environment: &environment,
        };
        let fresh = self.watch(pace, |_| {
            run_with(launch, limits, soft_limit).map(Served::from)
        })?;
        Ok(match served {
            Some(served) => Served {
                run: fresh.run,
                edges: fresh.edges,
                reuse_crash: Some(served.run),
                ..served
            },
            None => fresh,
        })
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
    living
        .skip(MOST_RESIDENTS)
        .for_each(|setup| setup.resident = None);
    if setups.len() > MOST_SETUPS {
        let idle = setups.iter().rposition(|setup| setup.resident.is_none());
        setups.remove(idle.unwrap_or(MOST_SETUPS));
    }
}
