//! Runs a command under ptrace, within the usual limits, and shows its signals and exits to an observer.
//!
//! ptrace is called through libc: rustix lacks it, and nix cannot pass on a real-time signal.

use std::io::{self, PipeWriter, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{mem, ptr, thread};

use libc::{c_int, c_void, pid_t};

use super::group::DYING_TIME;
use super::{Ending, Group, Launch, Limits, Output, Watch};
use crate::interrupt;

/// Holds the command back until we have attached. `PTRACE_TRACEME` would cost a full fork of our process.
const WAIT_FOR_TRACER: [&str; 4] = ["/bin/sh", "-c", "read -r _ && exec \"$@\" </dev/null", "sh"];
/// Every descendant is traced, stops before it exits, and is killed when the tracing thread ends.
const OPTIONS: c_int = libc::PTRACE_O_TRACECLONE
    | libc::PTRACE_O_TRACEFORK
    | libc::PTRACE_O_TRACEVFORK
    | libc::PTRACE_O_TRACEEXIT
    | libc::PTRACE_O_EXITKILL;
/// The calling thread's tracees, and none of the children that our other threads wait for.
const OWN_TRACEES: c_int = libc::__WALL | libc::__WNOTHREAD;

pub trait Observer: Default + Send + 'static {
    /// The thread is about to receive this signal.
    fn signalled(&mut self, thread: &Tracee, signal: c_int);
    /// The thread is about to end, and still has its registers and memory.
    fn exiting(&mut self, thread: &Tracee, status: ExitStatus);
}

/// Where a signal comes from.
#[derive(Clone, Copy)]
pub enum Origin {
    Processor { address: u64 },
    SentToThread { sender: pid_t },
    SentToProcess { sender: pid_t },
}

/// How the command ended and what was observed, or `None` if the system does not let us trace it.
pub fn run_traced<O: Observer>(launch: Launch, limits: &Limits) -> io::Result<Option<(Ending, O)>> {
    if interrupt::requested() {
        return Ok(None);
    }
    let watch = Watch {
        limits,
        soft_limit: Duration::MAX.into(),
        started: Instant::now(),
        cpu_before: Duration::ZERO,
    };
    let command = [&WAIT_FOR_TRACER.map(String::from), launch.command].concat();
    let (input, start) = io::pipe()?;
    let (group, pipes) = Group::spawn(
        Launch {
            folder: None,
            command: &command,
            ..launch
        },
        input.into(),
    )?;
    let leader = Tracee {
        id: group.leader().as_raw_nonzero().get(),
    };
    let (sender, observed) = mpsc::channel();
    thread::Builder::new().spawn(move || sender.send(trace(leader, start)))?;

    let mut output = Output::new(pipes, limits.output);
    let limit = watch.supervise(&group, &mut output, None, |_| false);
    // The tracer has to see the leader's end before we reap it.
    group.kill();
    let observer = observed.recv_timeout(DYING_TIME).ok().flatten();
    let ending = watch.finish(group, output, limit?)?.ending;
    Ok(observer.map(|observer| (ending, observer)))
}

/// Follows the leader and its descendants until the leader has exited, which it leaves for [`Group`] to reap.
fn trace<O: Observer>(leader: Tracee, mut start: PipeWriter) -> Option<O> {
    leader.control(Control::Seize)?;
    start.write_all(b"\n").ok()?;
    let mut observer = O::default();
    loop {
        match peek_at_next_change()? {
            (thread, Some(stop)) => resume(&thread, stop, &mut observer),
            (thread, None) if thread.id == leader.id => return Some(observer),
            (thread, None) => thread.release(),
        }
    }
}

/// Lets a stopped thread do what it would have done without us.
fn resume(thread: &Tracee, stop: c_int, observer: &mut impl Observer) {
    let (event, signal) = (stop >> 8, stop & 0xff);
    let control = match event {
        0 => {
            observer.signalled(thread, signal);
            Control::Continue { signal }
        }
        libc::PTRACE_EVENT_EXIT => {
            if let Some(status) = thread.exit_status() {
                observer.exiting(thread, status);
            }
            Control::Continue { signal: 0 }
        }
        libc::PTRACE_EVENT_STOP if signal != libc::SIGTRAP => Control::StayStopped,
        _ => Control::Continue { signal: 0 },
    };
    // This fails only if the thread was killed meanwhile.
    thread.control(control);
}

/// Waits for a tracee that has stopped, with the stop's code, or that has exited.
#[expect(
    unsafe_code,
    reason = "rustix's waitid does not say which process it found"
)]
fn peek_at_next_change() -> Option<(Tracee, Option<c_int>)> {
    // SAFETY: all zeros is a valid `siginfo_t`.
    let mut info: libc::siginfo_t = unsafe { mem::zeroed() };
    // SAFETY: the pointer is to a live local of the right type.
    while unsafe {
        libc::waitid(
            libc::P_ALL,
            0,
            &mut info,
            libc::WEXITED | libc::WNOWAIT | OWN_TRACEES,
        )
    } < 0
    {
        if io::Error::last_os_error().kind() != io::ErrorKind::Interrupted {
            return None;
        }
    }
    // SAFETY: waitid fills in both fields.
    let (id, status) = unsafe { (info.si_pid(), info.si_status()) };
    Some((
        Tracee { id },
        matches!(info.si_code, libc::CLD_TRAPPED | libc::CLD_STOPPED).then_some(status),
    ))
}

enum Control {
    Seize,
    Continue { signal: c_int },
    StayStopped,
}

/// A traced thread.
pub struct Tracee {
    pub id: pid_t,
}

#[expect(unsafe_code, reason = "no safe interface traces a process")]
impl Tracee {
    /// The general registers, in the order of the kernel's `user_regs_struct`.
    pub fn registers(&self) -> Option<Vec<u64>> {
        let mut words = [0_u64; 64];
        let mut buffer = libc::iovec {
            iov_base: words.as_mut_ptr().cast(),
            iov_len: size_of_val(&words),
        };
        let set = ptr::without_provenance_mut::<c_void>(libc::NT_PRSTATUS as usize);
        // SAFETY: the kernel writes at most `iov_len` bytes to `words`, and their number to `buffer`.
        let result = unsafe { libc::ptrace(libc::PTRACE_GETREGSET, self.id, set, &raw mut buffer) };
        (result == 0).then(|| words[..buffer.iov_len / size_of::<u64>()].to_vec())
    }

    /// Of the signal that it is about to receive.
    pub fn signal_origin(&self) -> Option<Origin> {
        // SAFETY: all zeros is a valid `siginfo_t`, which is the type that this request writes. The fields of its
        // union are plain integers, and the address is never followed.
        let (result, code, address, sender) = unsafe {
            let mut info: libc::siginfo_t = mem::zeroed();
            let result = libc::ptrace(
                libc::PTRACE_GETSIGINFO,
                self.id,
                ptr::null_mut::<c_void>(),
                &raw mut info,
            );
            (
                result,
                info.si_code,
                info.si_addr().addr() as u64,
                info.si_pid(),
            )
        };
        (result == 0).then_some(match code {
            1.. => Origin::Processor { address },
            libc::SI_TKILL => Origin::SentToThread { sender },
            _ => Origin::SentToProcess { sender },
        })
    }

    fn exit_status(&self) -> Option<ExitStatus> {
        let mut status: libc::c_ulong = 0;
        // SAFETY: this request writes one `unsigned long`.
        let result = unsafe {
            libc::ptrace(
                libc::PTRACE_GETEVENTMSG,
                self.id,
                ptr::null_mut::<c_void>(),
                &raw mut status,
            )
        };
        (result == 0).then(|| ExitStatus::from_raw(status as c_int))
    }

    fn control(&self, control: Control) -> Option<()> {
        let (request, number) = match control {
            Control::Seize => (libc::PTRACE_SEIZE, OPTIONS),
            Control::Continue { signal } => (libc::PTRACE_CONT, signal),
            Control::StayStopped => (libc::PTRACE_LISTEN, 0),
        };
        let number = ptr::without_provenance_mut::<c_void>(number as usize);
        // SAFETY: these requests take a plain integer, and touch none of our memory.
        (unsafe { libc::ptrace(request, self.id, ptr::null_mut::<c_void>(), number) } == 0)
            .then_some(())
    }

    /// Hands an exited thread to its parent, who cannot wait for it until we have.
    fn release(self) {
        // SAFETY: a null pointer asks for no status.
        unsafe { libc::waitpid(self.id, ptr::null_mut(), libc::WNOHANG | OWN_TRACEES) };
    }
}
