//! Runs any command within limits on time, memory and output.

pub(crate) mod code_files;
mod group;
mod members;
mod output;
pub(crate) mod server;
pub(crate) mod trace;
pub(crate) mod watchdog;

use std::io;
use std::os::fd::AsFd;
use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};

use crate::interrupt;
use group::Group;
use members::MemoryGauge;
use output::Output;

/// Most runs end before the first sample, and pay nothing for the memory limit.
const SAMPLE_INTERVAL: Duration = Duration::from_millis(50);
/// On a busy machine, a run may take this many times its soft limit to get that much processor time.
const CROWDING: u32 = 20;

/// Between two reads of a batch's output. Waking for each of its lines would cost more than judging them.
const GATHERING_TIME: Duration = Duration::from_micros(500);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Wall time.
    pub time: Duration,
    /// Resident bytes of all the run's processes together.
    pub memory: u64,
    /// Bytes of standard output and standard error together.
    pub output: u64,
}

impl Limits {
    pub fn with_time(self, time: Duration) -> Limits {
        Limits { time, ..self }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Limits {
            time: Duration::from_secs(10),
            memory: 2 << 30,
            output: 16 << 20,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ending {
    Exit(i32),
    /// A signal that we did not send.
    Signal(i32),
    TimeLimit,
    MemoryLimit,
    OutputLimit,
    Interrupted,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub ending: Ending,
    pub wall: Duration,
    /// User and system time of the command, and of the children that it waited for.
    pub cpu: Duration,
}

/// Time limits below the user's.
#[derive(Clone, Copy)]
pub(crate) struct SoftLimit {
    /// The processor time of the command's own process.
    pub cpu: Duration,
    pub wall: Duration,
    /// The processor time that it has left, each time that it has printed something.
    pub renewal: Option<Duration>,
}

impl From<Duration> for SoftLimit {
    fn from(cpu: Duration) -> SoftLimit {
        SoftLimit {
            cpu,
            wall: cpu.saturating_mul(CROWDING),
            renewal: None,
        }
    }
}

/// What to start.
#[derive(Clone, Copy)]
pub(crate) struct Launch<'l> {
    pub command: &'l [String],
    pub environment: &'l [(String, String)],
    /// Its working folder, if that is not ours.
    pub folder: Option<&'l std::path::Path>,
}

/// Runs `command` with an empty standard input, and ends its whole process group afterwards.
pub fn run(command: &[String], limits: &Limits) -> io::Result<Run> {
    run_with(
        Launch {
            folder: None,
            command,
            environment: &[],
        },
        limits,
        Duration::MAX,
    )
}

pub(crate) fn run_with(
    launch: Launch,
    limits: &Limits,
    soft_limit: impl Into<SoftLimit>,
) -> io::Result<Run> {
    if interrupt::requested() {
        let (wall, cpu) = (Duration::ZERO, Duration::ZERO);
        return Ok(Run {
            stdout: Vec::new(),
            stderr: Vec::new(),
            ending: Ending::Interrupted,
            wall,
            cpu,
        });
    }
    let watch = Watch {
        limits,
        soft_limit: soft_limit.into(),
        started: Instant::now(),
        cpu_before: Duration::ZERO,
    };
    let (group, pipes) = Group::spawn(launch, Stdio::null())?;
    let mut output = Output::new(pipes, limits.output);
    let limit = watch.supervise(&group, &mut output, None, |_| false)?;
    watch.finish(group, output, limit)
}

/// The limits of one run, and where its clocks began.
struct Watch<'w> {
    limits: &'w Limits,
    soft_limit: SoftLimit,
    started: Instant,
    cpu_before: Duration,
}

impl Watch<'_> {
    /// Feeds the command and collects its output until it exits or is done (`None`), or has to be stopped.
    fn supervise(
        &self,
        group: &Group,
        output: &mut Output,
        mut feed: Option<server::Feed>,
        is_done: impl Fn(&[u8]) -> bool,
    ) -> io::Result<Option<Ending>> {
        let mut memory = MemoryGauge::new(group.leader());
        let SoftLimit {
            mut cpu,
            wall,
            renewal,
        } = self.soft_limit;
        let mut end = self.limits.time.min(wall);
        let (mut next_sample, mut next_look) = (SAMPLE_INTERVAL, cpu);
        let cpu_used = || group.cpu_time().saturating_sub(self.cpu_before);
        let on_exit = group.exit_waker().into_iter();
        let wakers = on_exit.chain(interrupt::waker().map(AsFd::as_fd));
        let wakers: Vec<_> = wakers
            .map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN))
            .collect();
        let mut is_quiet = false;
        loop {
            let elapsed = self.started.elapsed();
            if interrupt::requested() {
                return Ok(Some(Ending::Interrupted));
            } else if output.overflowed {
                return Ok(Some(Ending::OutputLimit));
            } else if is_done(&output.bytes[0]) || (is_quiet && group.has_exited()) {
                return Ok(None);
            } else if elapsed >= end {
                return Ok((!group.has_exited()).then_some(Ending::TimeLimit));
            } else if elapsed >= next_look {
                let left = cpu.saturating_sub(cpu_used());
                if left < renewal.unwrap_or(cpu) / 16 {
                    return Ok((!group.has_exited()).then_some(Ending::TimeLimit));
                }
                next_look = elapsed + left;
            }
            if elapsed >= next_sample {
                if memory.resident_bytes() > self.limits.memory {
                    return Ok(Some(Ending::MemoryLimit));
                } else if group.has_exited() {
                    return Ok(None);
                }
                next_sample = elapsed + SAMPLE_INTERVAL;
            }
            let mut wait = next_sample.min(next_look).min(end).saturating_sub(elapsed);
            // Kernels before 5.3 cannot wake us on an exit, but closed pipes say that one is near.
            if group.exit_waker().is_none() && output.is_closed() {
                wait = wait.min(elapsed / 16);
            }
            let before = output.bytes[0].len();
            match feed.as_mut().and_then(server::Feed::push) {
                Some(full) => output.collect(&[&wakers[..], &[full]].concat(), wait)?,
                None => output.collect(&wakers, wait)?,
            }
            is_quiet = output.bytes[0].len() == before;
            if let Some(renewal) = renewal.filter(|_| !is_quiet && !is_done(&output.bytes[0])) {
                // The first limit has room for the set-up, which ends with the line after the head's.
                let is_set_up = memchr::memchr_iter(b'\n', &output.bytes[0])
                    .nth(1)
                    .is_some();
                if is_set_up && cpu != Duration::MAX {
                    cpu = cpu_used().saturating_add(renewal);
                    next_look = self.started.elapsed().saturating_add(renewal);
                }
                std::thread::sleep(GATHERING_TIME);
                end = self
                    .limits
                    .time
                    .min(self.started.elapsed().saturating_add(wall));
            }
        }
    }

    /// Ends the group, and reads what it still had to say.
    fn finish(
        &self,
        mut group: Group,
        mut output: Output,
        limit: Option<Ending>,
    ) -> io::Result<Run> {
        let wall = self.started.elapsed();
        if limit == Some(Ending::OutputLimit) {
            output.await_report()?;
        }
        group.kill();
        // A solver that was being watched by its own processor time has no children that work for it.
        let may_have_strays = limit.is_some() && self.soft_limit.cpu == Duration::MAX;
        if may_have_strays || !output.drain()? {
            group.kill_strays();
            output.drain()?;
        }
        let (own_ending, cpu) = group.reap()?;
        let ending = limit.unwrap_or(if output.overflowed {
            Ending::OutputLimit
        } else {
            own_ending
        });
        let [stdout, stderr] = output.bytes;
        Ok(Run {
            stdout,
            stderr,
            ending,
            wall,
            cpu: cpu.saturating_sub(self.cpu_before),
        })
    }
}
