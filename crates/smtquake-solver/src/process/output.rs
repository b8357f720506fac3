//! Collects what a process prints, up to a limit.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

/// How long killed processes get to close their pipes before we look for one that left the group.
const DRAIN_TIME: Duration = Duration::from_millis(100);
/// A flood on one stream may be followed by the report of a failure on the other. That gets this long to come,
/// and this many bytes.
const REPORT_TIME: Duration = Duration::from_millis(500);
const REPORT_BYTES: usize = 64 << 10;

/// Standard output and standard error, in that order.
pub struct Output {
    pipes: [Option<File>; 2],
    pub bytes: [Vec<u8>; 2],
    room: usize,
    pub overflowed: bool,
    is_cut: [bool; 2],
    buffer: Vec<u8>,
}

impl Output {
    pub fn new(pipes: [Option<OwnedFd>; 2], limit: u64) -> Output {
        Output {
            pipes: pipes.map(|pipe| pipe.map(File::from)),
            bytes: Default::default(),
            room: usize::try_from(limit).unwrap_or(usize::MAX),
            overflowed: false,
            is_cut: [false; 2],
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
        let open_pipes = self.pipes.iter().flatten();
        let pipes = open_pipes.map(|pipe| PollFd::new(pipe, PollFlags::IN));
        let mut watched: Vec<_> = pipes.chain(wakers.iter().cloned()).collect();
        match poll(
            &mut watched,
            Some(&Timespec::try_from(wait).map_err(io::Error::other)?),
        ) {
            Err(Errno::INTR) => return Ok(()),
            result => result?,
        };
        let mut readiness = watched.iter().map(|fd| !fd.revents().is_empty());
        let ready = self
            .pipes
            .each_ref()
            .map(|pipe| pipe.is_some() && readiness.next() == Some(true));

        let with_bytes = self.pipes.iter_mut().zip(&mut self.bytes);
        let streams = with_bytes.zip(&mut self.is_cut);
        for (((slot, bytes), is_cut), ready) in streams.zip(ready) {
            let Some(pipe) = slot.as_mut().filter(|_| ready) else {
                continue;
            };
            match pipe.read(&mut self.buffer) {
                Ok(0) => *slot = None,
                Ok(count) => {
                    // The report itself may be what passes the limit.
                    let reserve = REPORT_BYTES.saturating_sub(bytes.len());
                    self.overflowed |= count > self.room;
                    let kept = if *is_cut {
                        0
                    } else {
                        count.min(self.room.max(reserve))
                    };
                    bytes.extend_from_slice(&self.buffer[..kept]);
                    self.room = self.room.saturating_sub(kept);
                    *is_cut |= kept < count;
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Reads on for a while after a flood.
    pub fn await_report(&mut self) -> io::Result<()> {
        let started = Instant::now();
        while let Some(wait) = REPORT_TIME
            .checked_sub(started.elapsed())
            .filter(|_| !self.is_closed())
        {
            self.collect(&[], wait)?;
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

#[test]
fn a_report_is_kept_when_the_other_stream_has_just_filled_the_limit() {
    use std::io::Write;
    let [(stdout, mut report), (stderr, mut flood)] = [(); 2].map(|()| io::pipe().unwrap());
    let mut output = Output::new([Some(stdout.into()), Some(stderr.into())], 100);
    flood.write_all(&[b'x'; 100]).unwrap();
    output.collect(&[], Duration::ZERO).unwrap();
    assert!(!output.overflowed);
    report.write_all(b"failed").unwrap();
    output.collect(&[], Duration::ZERO).unwrap();
    assert!(output.overflowed);
    assert_eq!(output.bytes[0], b"failed");
}
