//! Collects what a process prints, up to a limit.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

/// How long killed processes get to close their pipes before we look for one that left the group.
const DRAIN_TIME: Duration = Duration::from_millis(100);

/// Standard output and standard error, in that order.
pub struct Output {
    pipes: [Option<File>; 2],
    pub bytes: [Vec<u8>; 2],
    room: usize,
    pub overflowed: bool,
    buffer: Vec<u8>,
}

impl Output {
    pub fn new(pipes: [Option<OwnedFd>; 2], limit: u64) -> Output {
        Output {
            pipes: pipes.map(|pipe| pipe.map(File::from)),
            bytes: Default::default(),
            room: usize::try_from(limit).unwrap_or(usize::MAX),
            overflowed: false,
            buffer: vec![0; 16 << 10],
        }
    }

    /// Hands over what has come so far, and makes room for `limit` more.
    pub fn take(&mut self, limit: u64) -> [Vec<u8>; 2] {
        self.room = usize::try_from(limit).unwrap_or(usize::MAX);
        std::mem::take(&mut self.bytes)
    }

    pub fn is_closed(&self) -> bool {
        self.pipes.iter().all(Option::is_none)
    }

    /// Waits for output or a waker, then reads once from each pipe that is ready.
    pub fn collect(&mut self, wakers: &[PollFd], wait: Duration) -> io::Result<()> {
        let pipes = self.pipes.iter().flatten().map(|pipe| PollFd::new(pipe, PollFlags::IN));
        let mut watched: Vec<_> = pipes.chain(wakers.iter().cloned()).collect();
        match poll(&mut watched, Some(&Timespec::try_from(wait).map_err(io::Error::other)?)) {
            Err(Errno::INTR) => return Ok(()),
            result => result?,
        };
        let mut readiness = watched.iter().map(|fd| !fd.revents().is_empty());
        let ready = self.pipes.each_ref().map(|pipe| pipe.is_some() && readiness.next() == Some(true));

        for ((slot, bytes), ready) in self.pipes.iter_mut().zip(&mut self.bytes).zip(ready) {
            let Some(pipe) = slot.as_mut().filter(|_| ready) else { continue };
            match pipe.read(&mut self.buffer) {
                Ok(0) => *slot = None,
                Ok(count) => {
                    let kept = count.min(self.room);
                    bytes.extend_from_slice(&self.buffer[..kept]);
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
    pub fn drain(&mut self) -> io::Result<bool> {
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
