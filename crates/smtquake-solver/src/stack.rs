//! Where a solver faults, as gdb sees it. A bare signal says nothing of that.

use std::io;
use std::path::Path;
use std::time::Duration;

use crate::process::{Launch, run_with};
use crate::reply::site;
use crate::{Limits, Solver};

const FRAMES: usize = 3;
/// Of gdb's processor time, most of which goes to reading the solver's symbols.
const PROCESSOR_TIME: Duration = Duration::from_secs(5);
/// It reads no settings of the user's, and fetches no symbols. `env` lets it start a script.
const DEBUGGER: [&str; 13] = [
    "gdb",
    "-nx",
    "-batch",
    "-iex",
    "set debuginfod enabled off",
    "-ex",
    "run",
    "-ex",
    "printf \"\\nsignal code %d\\n\", $_siginfo.si_code",
    "-ex",
    "backtrace 24",
    "--args",
    "env",
];
const SYSTEM_LIBRARIES: [&str; 13] = [
    "ld",
    "libc",
    "libm",
    "libpthread",
    "libgcc_s",
    "libstdc++",
    "libc++",
    "libc++abi",
    "libunwind",
    "libgmp",
    "libgmpxx",
    "libmpfr",
    "libcln",
];

impl Solver {
    /// The innermost functions of its own at a fault on this file. Empty if it does not fault, or has no symbols.
    pub fn stack_at_fault(
        &self,
        extra: &[String],
        file: &Path,
        limits: &Limits,
    ) -> io::Result<Vec<String>> {
        let command = [
            DEBUGGER.map(String::from).to_vec(),
            self.command_for(extra, file)?,
        ]
        .concat();
        let launch = Launch {
            folder: None,
            command: &command,
            environment: &self.environment,
        };
        Ok(read(&String::from_utf8_lossy(
            &run_with(launch, limits, PROCESSOR_TIME)?.stdout,
        ))
        .unwrap_or_default())
    }
}

fn read(output: &str) -> Option<Vec<String>> {
    let mut lines = output.rsplit_once("\nsignal code ")?.1.lines();
    // Above zero it comes from the processor. A signal that a program sends itself has one stack for all causes.
    lines.next()?.parse::<i32>().ok().filter(|&code| code > 0)?;
    let functions = lines.filter_map(own_function).take(FRAMES);
    let names = functions.take_while(|name| name != "??");
    Some(names.collect::<Vec<_>>()).filter(|names| names.len() > 1)
}

/// `#2  0x7f in a::B::f(int) () from /lib/libz3.so` gives `B::f`.
fn own_function(frame: &str) -> Option<String> {
    let rest = frame.strip_prefix('#')?.split_once(' ')?.1.trim_start();
    let call = if rest.starts_with("0x") {
        rest.split_once(" in ")?.1
    } else {
        rest
    };
    let is_system = call
        .rsplit_once(") from ")
        .is_some_and(|(_, path)| is_system_library(site::file_name(path)));
    let name = site::function_name(call);
    // Memory that was corrupted anywhere shows in an allocator.
    let is_plumbing = name.starts_with('_')
        || name.contains("alloc")
        || ["free", "new", "delete"].contains(&&*name);
    (!is_plumbing && !is_system).then_some(name)
}

/// Whether a fault in the file of this name is its caller's. A wheel's copy has a name like `libgmp-1a2b.so.10`.
pub(crate) fn is_system_library(file_name: &str) -> bool {
    let stem = file_name.split(['.', '-']).next();
    stem.is_some_and(|name| SYSTEM_LIBRARIES.contains(&name))
}
