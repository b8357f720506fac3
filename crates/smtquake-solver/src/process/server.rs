//! A process that stays alive between runs, and is fed through a pipe.

use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::fd::AsRawFd;
use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};

use super::{Ending, Group, Launch, Limits, Output, Run, SoftLimit, Watch};

pub struct Server {
    group: Group,
    output: Output,
    input: PipeWriter,
    /// The end that the process opens by its path.
    _named_end: Option<PipeReader>,
    cpu_so_far: Duration,
}

/// The input that a process has yet to take.
pub(super) struct Feed<'f> {
    pipe: &'f PipeWriter,
    rest: &'f [u8],
}

impl<'f> Feed<'f> {
    /// Writes what fits. Gives what to wait for, if more is left.
    pub fn push(&mut self) -> Option<PollFd<'f>> {
        while !self.rest.is_empty() {
            match self.pipe.write(self.rest) {
                Ok(count) => self.rest = &self.rest[count..],
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    return Some(PollFd::new(self.pipe, PollFlags::OUT));
                }
                // It has closed its input, and will exit or run out of time.
                Err(_) => self.rest = &[],
            }
        }
        None
    }
}

impl Server {
    /// The pipe is its standard input, or else a path after its arguments.
    pub fn start(launch: Launch, reads_path: bool) -> io::Result<Server> {
        let (reader, input) = io::pipe()?;
        rustix::io::ioctl_fionbio(&input, true)?;
        let mut command = launch.command.to_vec();
        let (stdin, _named_end) = if reads_path {
            command.push(format!(
                "/proc/{}/fd/{}",
                std::process::id(),
                reader.as_raw_fd()
            ));
            (Stdio::null(), Some(reader))
        } else {
            (reader.into(), None)
        };
        let (group, pipes) = Group::spawn(
            Launch {
                folder: None,
                command: &command,
                ..launch
            },
            stdin,
        )?;
        Ok(Server {
            group,
            output: Output::new(pipes, 0),
            input,
            _named_end,
            cpu_so_far: Duration::ZERO,
        })
    }

    /// Sends `input`, and collects the output until `is_done` accepts it. That run ends as if with status 0.
    /// After any other ending the process is gone.
    pub fn exchange(
        mut self,
        input: &[u8],
        limits: &Limits,
        soft_limit: SoftLimit,
        is_done: impl Fn(&[u8]) -> bool,
    ) -> io::Result<(Run, Option<Server>)> {
        let watch = Watch {
            limits,
            soft_limit,
            started: Instant::now(),
            cpu_before: self.cpu_so_far,
        };
        self.output.take(limits.output);
        let feed = Feed {
            pipe: &self.input,
            rest: input,
        };
        let limit = watch.supervise(&self.group, &mut self.output, Some(feed), &is_done)?;
        if limit.is_some() || !is_done(&self.output.bytes[0]) {
            return Ok((watch.finish(self.group, self.output, limit)?, None));
        }
        // Standard error may hold something that came before the last of standard output.
        self.output.collect(&[], Duration::ZERO)?;
        let [stdout, stderr] = self.output.take(0);
        self.cpu_so_far = self.group.cpu_time();
        let wall = watch.started.elapsed();
        let cpu = self.cpu_so_far.saturating_sub(watch.cpu_before);
        Ok((
            Run {
                stdout,
                stderr,
                ending: Ending::Exit(0),
                wall,
                cpu,
            },
            Some(self),
        ))
    }
}
