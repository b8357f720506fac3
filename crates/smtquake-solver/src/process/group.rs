//! One command in a process group of its own, from its start until it is reaped.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Once;
use std::thread;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{self, Pid, PidfdFlags, Resource, Rlimit, Signal, WaitId, WaitIdOptions};

use super::watchdog::{self, Registration};
use super::{Ending, Launch, members};

/// A process can resist SIGKILL, as when it is stuck on a dead network disk.
pub const DYING_TIME: Duration = Duration::from_secs(5);
const OPEN_FILES: u64 = 1 << 15;

pub struct Group {
    leader: Pid,
    pidfd: Option<OwnedFd>,
    mark: String,
    /// Held until the leader is reaped. Until then its id cannot pass to another process.
    registration: Option<Registration>,
}

impl Group {
    /// Also returns the pipes from standard output and standard error.
    pub fn spawn(launch: Launch, input: Stdio) -> io::Result<(Group, [Option<OwnedFd>; 2])> {
        let (program, arguments) = launch
            .command
            .split_first()
            .ok_or_else(|| io::Error::new(io::ErrorKind::InvalidInput, "the command is empty"))?;
        set_own_limits();
        let registration = Registration::reserve()?;
        let mark = watchdog::new_mark();

        // With no `pre_exec` hook this is posix_spawn, which does not copy our address space.
        let mut command = Command::new(program);
        command
            .args(arguments)
            .env(watchdog::MARK_VARIABLE, &mark)
            .process_group(0);
        launch
            .folder
            .iter()
            .for_each(|folder| _ = command.current_dir(folder));
        command.envs(launch.environment.iter().map(|(name, value)| (name, value)));
        command
            .stdin(input)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = spawn_when_not_busy(&mut command)?;

        let leader = Pid::from_child(&child);
        let registered = registration.record(leader);
        let pidfd = process::pidfd_open(leader, PidfdFlags::empty()).ok();
        let group = Group {
            leader,
            pidfd,
            mark,
            registration: Some(registration),
        };
        registered?;
        Ok((
            group,
            [
                child.stdout.take().map(OwnedFd::from),
                child.stderr.take().map(OwnedFd::from),
            ],
        ))
    }

    pub fn leader(&self) -> Pid {
        self.leader
    }

    /// Becomes readable when the leader exits.
    pub fn exit_waker(&self) -> Option<BorrowedFd<'_>> {
        self.pidfd.as_ref().map(AsFd::as_fd)
    }

    pub fn has_exited(&self) -> bool {
        let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        // A traced leader's stops are reported too, unasked.
        process::waitid(WaitId::Pid(self.leader), peek).map_or(true, |change| {
            change.is_some_and(|it| it.exited() || it.killed() || it.dumped())
        })
    }

    /// Of the leader's threads so far.
    #[expect(
        unsafe_code,
        reason = "no safe interface reads another process's clock"
    )]
    pub fn cpu_time(&self) -> Duration {
        let mut clock = 0;
        let mut time = libc::timespec {
            tv_sec: 0,
            tv_nsec: 0,
        };
        // SAFETY: both pointers are to live locals of the right types.
        let is_read = unsafe {
            libc::clock_getcpuclockid(self.leader.as_raw_nonzero().get(), &mut clock) == 0
                && libc::clock_gettime(clock, &mut time) == 0
        };
        if is_read {
            Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
        } else {
            Duration::ZERO
        }
    }

    pub fn kill(&self) {
        // Either call fails only if there is nothing that we can kill.
        let _ = process::kill_process_group(self.leader, Signal::KILL);
        let _ = process::kill_process(self.leader, Signal::KILL);
    }

    /// Kills descendants that left the group, as `timeout` and `setsid` do. This reads all of /proc.
    pub fn kill_strays(&self) {
        let entry = format!("{}={}", watchdog::MARK_VARIABLE, self.mark);
        // A stray can fork between our look and our signal, so look again.
        for _ in 0..8 {
            let strays = members::with_environment_entry(&entry);
            if strays.is_empty() {
                break;
            }
            for stray in strays {
                let _ = process::kill_process(stray, Signal::KILL);
            }
        }
    }

    /// Collects the killed leader's ending and processor time.
    pub fn reap(&mut self) -> io::Result<(Ending, Duration)> {
        let started = Instant::now();
        while !self.has_exited() && started.elapsed() < DYING_TIME {
            let waker = self.pidfd.as_ref().map(|fd| PollFd::new(fd, PollFlags::IN));
            let _ = poll(
                &mut Vec::from_iter(waker),
                Some(&Timespec {
                    tv_sec: 0,
                    tv_nsec: 2_000_000,
                }),
            );
        }
        self.registration = None;
        let leader = self.leader;
        if !self.has_exited() {
            thread::Builder::new().spawn(move || wait_with_usage(leader))?;
            return Ok((Ending::Signal(libc::SIGKILL), Duration::ZERO));
        }
        let (status, cpu) = wait_with_usage(leader)?;
        let ending = status.signal().map_or(
            Ending::Exit(status.code().unwrap_or_default()),
            Ending::Signal,
        );
        Ok((ending, cpu))
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if self.registration.is_some() {
            self.kill();
            let _ = self.reap();
        }
    }
}

/// No core dumps: children inherit that, and setting it only for them would cost a full fork. And enough open
/// files, since many jobs with a few processes each pass the usual 1,024.
fn set_own_limits() {
    static SET: Once = Once::new();
    SET.call_once(|| {
        let files = process::getrlimit(Resource::Nofile);
        let wanted = files.maximum.unwrap_or(u64::MAX).min(OPEN_FILES);
        let _ = process::setrlimit(
            Resource::Nofile,
            Rlimit {
                current: files.current.map(|now| now.max(wanted)),
                ..files
            },
        );
        let limit = Rlimit {
            current: Some(0),
            ..process::getrlimit(Resource::Core)
        };
        let _ = process::setrlimit(Resource::Core, limit);
    });
}

/// A program that was just written stays busy while another thread's child holds its descriptor.
fn spawn_when_not_busy(command: &mut Command) -> io::Result<Child> {
    for _ in 0..50 {
        match command.spawn() {
            Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy => {
                thread::sleep(Duration::from_millis(10));
            }
            result => return result,
        }
    }
    command.spawn()
}

#[expect(
    unsafe_code,
    reason = "no safe interface gives one child's processor time"
)]
fn wait_with_usage(child: Pid) -> io::Result<(ExitStatus, Duration)> {
    let mut status = 0;
    // SAFETY: all zeros is a valid `rusage`.
    let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
    // SAFETY: both pointers are to live locals of the right types.
    while unsafe { libc::wait4(child.as_raw_nonzero().get(), &mut status, 0, &mut usage) } < 0 {
        let error = io::Error::last_os_error();
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
    let duration = |time: libc::timeval| {
        Duration::from_micros(time.tv_sec as u64 * 1_000_000 + time.tv_usec as u64)
    };
    Ok((
        ExitStatus::from_raw(status),
        duration(usage.ru_utime) + duration(usage.ru_stime),
    ))
}
