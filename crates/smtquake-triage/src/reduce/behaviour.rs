//! ddSMT's test: a command ends and prints as it did on the input.

use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use memchr::memmem;
use smtquake_reduce::{Predicate, Stop};
use smtquake_solver::{Ending, Limits, Run, releases};
use tracing::{debug, info};

use super::budget::{Budget, time_limit_after};
use super::files::Input;

const STREAMS: [(&str, &str); 2] = [("standard output", "out"), ("standard error", "err")];
const FOREVER: Duration = Duration::from_secs(365 * 24 * 3600);
/// A quick command runs twice more on the input to show that it repeats, and a slow one or a cross check once.
const QUICK: Duration = Duration::from_secs(1);

pub enum Expected {
    Anything,
    Containing(String),
    AsBefore,
}

impl Expected {
    pub fn new(is_ignored: bool, text: Option<&String>) -> Expected {
        match text {
            _ if is_ignored => Expected::Anything,
            Some(text) => Expected::Containing(text.clone()),
            None => Expected::AsBefore,
        }
    }
}

/// One command, and what it did on the input.
struct Watched {
    command: Vec<String>,
    streams: [Expected; 2],
    limits: Limits,
    first: Run,
    checks: AtomicUsize,
    refusals: AtomicUsize,
}

impl Watched {
    /// In thousandths, by Laplace's rule.
    fn chance_to_refuse(&self) -> usize {
        1000 * (self.refusals.load(Ordering::Relaxed) + 1)
            / (self.checks.load(Ordering::Relaxed) + 2)
    }

    /// The first way in which `run` departs from the first run.
    fn difference(&self, run: &Run) -> Option<String> {
        if run.ending != self.first.ending {
            return Some(format!(
                "it {}, and then it {}",
                describe(self.first.ending),
                describe(run.ending)
            ));
        }
        let outputs = [
            (&self.first.stdout, &run.stdout),
            (&self.first.stderr, &run.stderr),
        ];
        let mut streams = self.streams.iter().zip(outputs).zip(STREAMS);
        streams.find_map(
            |((expected, (before, now)), (stream, flag))| match expected {
                Expected::Containing(text) if memmem::find(now, text.as_bytes()).is_none() => {
                    Some(format!("its {stream} does not contain `{text}`"))
                }
                Expected::AsBefore if before != now => Some(format!(
                    "its {stream} changed (see --match-{flag} and --ignore-{flag})"
                )),
                _ => None,
            },
        )
    }
}

pub struct Behaviour<'a> {
    watched: Vec<Watched>,
    file_name: OsString,

    budget: &'a Budget,
}

/// A command whose behaviour is kept.
pub struct Watch {
    pub command: Vec<String>,
    /// Of standard output and standard error.
    pub streams: [Expected; 2],
    /// `None` takes the limit from the first run.
    pub timeout: Option<Duration>,
    pub memory: u64,
}

impl<'a> Behaviour<'a> {
    /// Runs the commands on the input, and again to see that they repeat. With none, every change is accepted.
    pub fn observe(
        watches: Vec<Watch>,
        input: &Input,
        budget: &'a Budget,
    ) -> Result<Behaviour<'a>> {
        let mut behaviour = Behaviour {
            watched: Vec::new(),
            file_name: input.name(),

            budget,
        };
        watches
            .into_iter()
            .try_for_each(|watch| behaviour.watch(watch, input))?;
        Ok(behaviour)
    }

    fn watch(
        &mut self,
        Watch {
            mut command,
            streams,
            timeout,
            memory,
        }: Watch,
        input: &Input,
    ) -> Result<()> {
        let (name, file) = (command.join(" "), input.path.display());
        if let Some(release) = releases::resolve(&command[0])? {
            command[0] = release.program.display().to_string();
        }

        let mut limits = Limits {
            time: timeout.unwrap_or(FOREVER),
            memory,
            ..Limits::default()
        };
        let first = self.run(&command, &limits, &input.text)?;
        ensure!(
            first.ending != Ending::Interrupted,
            "interrupted during the first run"
        );
        limits.time = timeout.unwrap_or_else(|| time_limit_after(first.wall));
        let ending = format!(
            "`{name}` {} on {file} after {:.2?}; that is kept",
            describe(first.ending),
            first.wall
        );
        match first.ending {
            Ending::TimeLimit | Ending::MemoryLimit => info!("{ending}"),
            _ => debug!("{ending}"),
        }
        for ((stream, _), bytes) in STREAMS.iter().zip([&first.stdout, &first.stderr]) {
            debug!("its {stream}: {:?}", String::from_utf8_lossy(bytes));
        }
        let watched = Watched {
            command,
            streams,
            limits,
            first,
            checks: 0.into(),
            refusals: 0.into(),
        };
        if let Some(difference) = watched.difference(&watched.first) {
            bail!("{file} shows nothing with `{name}`: {difference}");
        }
        for _ in 0..if watched.first.wall < QUICK && self.watched.is_empty() {
            2
        } else {
            1
        } {
            if let Some(difference) = self.repeat(&watched, &input.text)? {
                bail!("`{name}` is flaky: on a second run of {file}, {difference}");
            }
        }
        self.watched.push(watched);
        Ok(())
    }

    /// Runs a text that has passed before, with time to spare so that a busy machine is not taken for flakiness.
    fn repeat(&self, watched: &Watched, text: &str) -> Result<Option<String>> {
        let spare = if watched.first.ending == Ending::TimeLimit {
            1
        } else {
            4
        };
        let limits = watched
            .limits
            .with_time(watched.limits.time.saturating_mul(spare));
        let run = self.run(&watched.command, &limits, text)?;
        Ok(watched
            .difference(&run)
            .filter(|_| run.ending != Ending::Interrupted))
    }

    /// Says how a command is flaky, if the result does not pass a second time.
    pub fn confirm(&self, text: &str) -> Result<Option<String>> {
        for watched in &self.watched {
            if let Some(difference) = self.repeat(watched, text)? {
                let name = watched.command.join(" ");
                return Ok(Some(format!(
                    "`{name}` is flaky: on a second run of the result, {difference}"
                )));
            }
        }
        Ok(None)
    }

    /// Each run has a private folder of its own, whose name is taken out of what it prints.
    fn run(&self, command: &[String], limits: &Limits, text: &str) -> Result<Run> {
        let folder = tempfile::Builder::new()
            .prefix("smtquake-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir()
            .context("cannot make a temporary folder")?;
        let file = folder.path().join(&*self.file_name.to_string_lossy());
        fs::write(&file, text).with_context(|| format!("cannot write {}", file.display()))?;
        self.budget.spend(1);
        let mut run =
            smtquake_solver::run(&[command, &[file.display().to_string()]].concat(), limits)
                .map_err(|error| anyhow!("cannot run `{}`: {error}", command[0]))?;
        let prefix = format!("{}/", folder.path().display());
        for output in [&mut run.stdout, &mut run.stderr] {
            *output = without(output, prefix.as_bytes());
        }
        Ok(run)
    }
}

impl Predicate for Behaviour<'_> {
    type Evidence = ();

    fn check(&self, text: &str, (): ()) -> Result<Option<()>, Stop> {
        // One refusal settles it, so the command that refuses more often goes first.
        let mut in_order: Vec<&Watched> = self.watched.iter().collect();
        in_order.sort_by_cached_key(|watched| std::cmp::Reverse(watched.chance_to_refuse()));
        for watched in in_order {
            watched.checks.fetch_add(1, Ordering::Relaxed);
            let run = self.run(&watched.command, &watched.limits, text);
            let run = run.map_err(|error| Stop::Failed(format!("{error:#}")))?;
            if run.ending == Ending::Interrupted {
                return Err(Stop::Interrupted);
            } else if watched.difference(&run).is_some() {
                watched.refusals.fetch_add(1, Ordering::Relaxed);
                return Ok(None);
            }
        }
        Ok(Some(()))
    }

    fn value(&self, script: &str, term: &str, (): &()) -> Option<String> {
        super::values::value_of(script, term, None)
    }

    fn proceed(&self) -> Result<(), Stop> {
        self.budget.proceed()
    }
}

fn without(bytes: &[u8], part: &[u8]) -> Vec<u8> {
    let (mut kept, mut from) = (Vec::with_capacity(bytes.len()), 0);
    for at in memmem::find_iter(bytes, part) {
        kept.extend(&bytes[from..at]);
        from = at + part.len();
    }
    [&kept, &bytes[from..]].concat()
}

fn describe(ending: Ending) -> String {
    match ending {
        Ending::Exit(status) => format!("exited with {status}"),
        Ending::Signal(signal) => format!("died of signal {signal}"),
        Ending::TimeLimit => "ran out of time".into(),
        Ending::MemoryLimit => "ran out of memory".into(),
        Ending::OutputLimit => "printed too much".into(),
        Ending::Interrupted => "was interrupted".into(),
    }
}
