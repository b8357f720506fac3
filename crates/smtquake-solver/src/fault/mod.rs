//! Tells crashes with the same bare signal apart by the code that faults. It needs no debugger and no symbols.

mod address_space;
mod architecture;
mod call_frames;
mod unwind;

use std::collections::HashMap;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::{fs, io};

use libc::pid_t;

use crate::process::Launch;
use crate::process::trace::{Observer, Origin, Tracee, run_traced};
use crate::stack::is_system_library;
use crate::{Ending, Limits, Solver};
use address_space::{AddressSpace, CodeAddress};
use architecture::Registers;
use unwind::Unwinder;

const FAULT_SIGNALS: [i32; 6] = [
    libc::SIGSEGV,
    libc::SIGABRT,
    libc::SIGBUS,
    libc::SIGFPE,
    libc::SIGILL,
    libc::SIGTRAP,
];
/// Enough to get out of any signal handler or system library. A stack can have millions.
const MOST_FRAMES: usize = 128;

/// Where a run faulted. Places can be compared only between runs of one build.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FaultPlace {
    signal: i32,
    location: Location,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Location {
    /// The solver's own innermost instruction. In a static program, the way to it from `raise` too.
    Code(Vec<CodeAddress>),
    /// Which instruction meets the stack's end is chance.
    StackOverflow,
    /// Generated code, a library that cannot be unwound, or wherever another's signal happened to arrive.
    Unknown,
}

impl Solver {
    /// Runs as [`Solver::run_file`] does, and says where the fault was that ended the run.
    /// `None` if no fault ended it, or if the system does not let us trace it.
    pub fn place_of_fault(
        &self,
        extra: &[String],
        file: &Path,
        limits: &Limits,
    ) -> io::Result<Option<FaultPlace>> {
        let launch = Launch {
            folder: None,
            command: &self.command_for(extra, file)?,
            environment: &self.environment,
        };
        let traced = run_traced::<FaultLog>(launch, limits)?;
        Ok(traced.and_then(|(ending, log)| cause_of(fault_signal(ending)?, log.fatal)))
    }
}

fn fault_signal(ending: Ending) -> Option<i32> {
    let signal = match ending {
        Ending::Signal(signal) => signal,
        // A shell reports a child's signal as 128 plus its number.
        Ending::Exit(status) => status - 128,
        _ => return None,
    };
    FAULT_SIGNALS.contains(&signal).then_some(signal)
}

/// A fault signal that a thread received, and may survive.
#[derive(Clone, Copy)]
struct Fault {
    order: usize,
    signal: i32,
    origin: Origin,
}

/// A fault that its thread had not recovered from when the process died.
struct FatalFault {
    order: usize,
    process: pid_t,
    /// A handler may end the process with another signal than the one that it caught.
    ending_signal: i32,
    is_from_processor: bool,
    place: FaultPlace,
}

#[derive(Default)]
struct FaultLog {
    count: usize,
    /// For each thread, by the program counter and stack pointer that the signal interrupted.
    received: HashMap<pid_t, HashMap<(u64, u64), Fault>>,
    fatal: Vec<FatalFault>,
}

impl Observer for FaultLog {
    fn signalled(&mut self, thread: &Tracee, signal: i32) {
        if FAULT_SIGNALS.contains(&signal)
            && let Some(origin) = thread.signal_origin()
            && let Some(at) = Registers::of(thread)
        {
            self.count += 1;
            let fault = Fault {
                order: self.count,
                signal,
                origin,
            };
            // A signal that its handler raises again arrives at the same point, but without its address.
            self.received
                .entry(thread.id)
                .or_default()
                .entry((at.pc, at.sp))
                .or_insert(fault);
        }
    }

    fn exiting(&mut self, thread: &Tracee, status: ExitStatus) {
        let ending = status.signal().map_or(
            Ending::Exit(status.code().unwrap_or_default()),
            Ending::Signal,
        );
        if let Some(received) = self.received.remove(&thread.id)
            && let Some(signal) = fault_signal(ending)
        {
            self.fatal.extend(fatal_fault(thread, &received, signal));
        }
    }
}

/// The outermost fault that is still on the stack. One that the thread survived, as the JVM does, has left it.
fn fatal_fault(
    thread: &Tracee,
    received: &HashMap<(u64, u64), Fault>,
    ending_signal: i32,
) -> Option<FatalFault> {
    let memory = AddressSpace::open(thread.id).ok()?;
    let frames: Vec<_> = Unwinder::new(&memory, Registers::of(thread)?)
        .take(MOST_FRAMES)
        .collect();
    let (depth, fault) = frames
        .iter()
        .enumerate()
        .rev()
        .find_map(|(depth, at)| Some((depth, received.get(&(at.pc, at.sp))?)))?;
    let frames = &frames[depth..];

    let (process, threads) = process_and_thread_count(thread.id)?;
    let location = match fault.origin {
        Origin::Processor { address } if memory.is_past_stack(address, frames[0].sp) => {
            Location::StackOverflow
        }
        Origin::Processor { .. } => own_code(&memory, frames, 1),
        Origin::SentToThread { sender } if sender == process => {
            raising_code(&memory, frames, fault.signal)
        }
        // Any of several threads may get a signal that is sent to their process.
        Origin::SentToProcess { sender } if sender == process && threads == 1 => {
            raising_code(&memory, frames, fault.signal)
        }
        _ => Location::Unknown,
    };
    let is_from_processor = matches!(fault.origin, Origin::Processor { .. });
    let place = FaultPlace {
        signal: fault.signal,
        location,
    };
    Some(FatalFault {
        order: fault.order,
        process,
        ending_signal,
        is_from_processor,
        place,
    })
}

/// The code that sent itself a signal. In a static program the C library's frames look like its own.
fn raising_code(memory: &AddressSpace, frames: &[Registers], signal: i32) -> Location {
    let is_static = memory
        .code_at(frames[0].pc)
        .is_some_and(|code| !is_system_library(&code.file));
    // They are `pthread_kill`, `raise` and perhaps `abort`.
    let library_frames = if signal == libc::SIGABRT { 3 } else { 2 };
    own_code(
        memory,
        frames,
        if is_static { library_frames + 1 } else { 1 },
    )
}

fn own_code(memory: &AddressSpace, frames: &[Registers], count: usize) -> Location {
    let code = frames.iter().filter_map(|frame| memory.code_at(frame.pc));
    let outside_system = code.filter(|code| !is_system_library(&code.file));
    let own: Vec<_> = outside_system.take(count).collect();
    if own.is_empty() {
        Location::Unknown
    } else {
        Location::Code(own)
    }
}

fn process_and_thread_count(thread: pid_t) -> Option<(pid_t, i32)> {
    let status = fs::read(format!("/proc/{thread}/status")).ok()?;
    let status = String::from_utf8_lossy(&status);
    let field = |name| {
        status
            .lines()
            .find_map(|line| line.strip_prefix(name)?.trim().parse().ok())
    };
    Some((field("Tgid:")?, field("Threads:")?))
}

/// Of the faults of all the run's threads and processes, the one that made it end with this signal.
fn cause_of(ending_signal: i32, mut faults: Vec<FatalFault>) -> Option<FaultPlace> {
    faults.retain(|fault| fault.ending_signal == ending_signal);
    faults.sort_by_key(|fault| fault.order);
    // A wrapper may outlive a helper's crash, so a later process counts. But not one that only sends itself the
    // signal that its child died of, as `timeout` does.
    let cause = faults.into_iter().reduce(|cause, later| {
        if later.process != cause.process && later.is_from_processor {
            later
        } else {
            cause
        }
    });
    cause.map(|cause| cause.place)
}
