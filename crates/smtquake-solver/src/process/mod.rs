//! Runs any command within limits on time, memory and output.

mod group;
mod members;
pub(crate) mod watchdog;

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use crate::interrupt;
use group::Group;
use members::MemoryGauge;

/// Most runs end before the first sample, and pay nothing for the memory limit.
const SAMPLE_INTERVAL: Duration = Duration::from_millis(50);
/// How long killed processes get to close their pipes before we look for one that left the group.
const DRAIN_TIME: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Wall time.
    pub time: Duration,
    /// Resident bytes of all the run's processes together.
    pub memory: u64,
    /// Bytes of standard output and standard error together.
    pub output: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Limits { time: Duration::from_secs(10), memory: 2 << 30, output: 16 << 20 }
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

/// Runs `command` with an empty standard input, and ends its whole process group afterwards.
pub fn run(command: &[String], limits: &Limits) -> io::Result<Run> {
    if interrupt::requested() {
        let (wall, cpu) = (Duration::ZERO, Duration::ZERO);
        return Ok(Run { stdout: Vec::new(), stderr: Vec::new(), ending: Ending::Interrupted, wall, cpu });
    }
    let started = Instant::now();
    let (mut group, pipes) = Group::spawn(command)?;
    let mut output = Output::new(pipes, limits.output);
    let limit = supervise(&group, &mut output, limits, started)?;
    let wall = started.elapsed();

    group.kill();
    if limit.is_some() || !output.drain()? {
        group.kill_strays();
        output.drain()?;
    }
    let (own_ending, cpu) = group.reap()?;
    let ending = limit.unwrap_or(if output.overflowed { Ending::OutputLimit } else { own_ending });
    let [stdout, stderr] = output.bytes;
    Ok(Run { stdout, stderr, ending, wall, cpu })
}

/// Collects output until the command exits (`None`) or has to be stopped.
fn supervise(
    group: &Group,
    output: &mut Output,
    limits: &Limits,
    started: Instant,
) -> io::Result<Option<Ending>> {
    let mut memory = MemoryGauge::new(group.leader());
    let mut next_sample = SAMPLE_INTERVAL;
    let wakers: Vec<_> = group.exit_waker().into_iter().chain(interrupt::waker().map(AsFd::as_fd)).collect();
    loop {
        let elapsed = started.elapsed();
        if interrupt::requested() {
            return Ok(Some(Ending::Interrupted));
        } else if output.overflowed {
            return Ok(Some(Ending::OutputLimit));
        } else if group.has_exited() {
            return Ok(None);
        } else if elapsed >= limits.time {
            return Ok(Some(Ending::TimeLimit));
        } else if elapsed >= next_sample {
            if memory.resident_bytes() > limits.memory {
                return Ok(Some(Ending::MemoryLimit));
            }
            next_sample = elapsed + SAMPLE_INTERVAL;
        }
        let mut wait = next_sample.min(limits.time) - elapsed;
        // Kernels before 5.3 cannot wake us on an exit, but closed pipes say that one is near.
        if group.exit_waker().is_none() && output.is_closed() {
            wait = wait.min(elapsed / 16);
        }
        output.collect(&wakers, wait)?;
    }
}

/// Standard output and standard error, in that order.
struct Output {
    pipes: [Option<File>; 2],
    bytes: [Vec<u8>; 2],
    room: usize,
    overflowed: bool,
}

impl Output {
    fn new(pipes: [Option<OwnedFd>; 2], limit: u64) -> Output {
        Output {
            pipes: pipes.map(|pipe| pipe.map(File::from)),
            bytes: Default::default(),
            room: usize::try_from(limit).unwrap_or(usize::MAX),
            overflowed: false,
        }
    }

    fn is_closed(&self) -> bool {
        self.pipes.iter().all(Option::is_none)
    }

    /// Waits for output or a waker, then reads once from each pipe that is ready.
    fn collect(&mut self, wakers: &[BorrowedFd], wait: Duration) -> io::Result<()> {
        let watched = self.pipes.iter().flatten().map(AsFd::as_fd).chain(wakers.iter().copied());
        let mut watched: Vec<_> = watched.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
        match poll(&mut watched, Some(&Timespec::try_from(wait).map_err(io::Error::other)?)) {
            Err(Errno::INTR) => return Ok(()),
            result => result?,
        };
        let mut readiness = watched.iter().map(|fd| !fd.revents().is_empty());
        let ready = self.pipes.each_ref().map(|pipe| pipe.is_some() && readiness.next() == Some(true));

        for ((slot, bytes), ready) in self.pipes.iter_mut().zip(&mut self.bytes).zip(ready) {
            let Some(pipe) = slot.as_mut().filter(|_| ready) else { continue };
            let mut buffer = [0; 16 << 10];
            match pipe.read(&mut buffer) {
                Ok(0) => *slot = None,
                Ok(count) => {
                    let kept = count.min(self.room);
                    bytes.extend_from_slice(&buffer[..kept]);
                    self.room -= kept;
                    self.overflowed |= kept < count;
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Reads what is left, and says whether the pipes closed.
    fn drain(&mut self) -> io::Result<bool> {
        let started = Instant::now();
        while !self.is_closed() {
            let room = self.room;
            let wait = DRAIN_TIME.saturating_sub(started.elapsed());
            self.collect(&[], wait)?;
            // On a busy machine the time can pass while finished output still waits in the pipe.
            if wait.is_zero() && self.room == room {
                break;
            }
        }
        Ok(self.is_closed())
    }
}
