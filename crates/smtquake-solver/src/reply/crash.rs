//! Decides whether a run crashed. In doubt it did not: a false alarm costs more than a missed crash.

use super::items::{self, Item};
use super::{DRIVER_FAULT, reports, site};
use crate::{Ending, Family};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Crash {
    /// Where it happened, without addresses, line numbers or directories, or else the signal's name.
    pub signature: String,
    /// One line for a reader.
    pub summary: String,
    /// The solver died in its own check of a model.
    pub self_check: bool,
}

impl Crash {
    pub(crate) fn new(signature: impl AsRef<str>, summary: impl AsRef<str>) -> Crash {
        let (signature, summary) = (site::shorten(signature.as_ref()), site::shorten(summary.as_ref()));
        Crash { signature, summary, self_check: false }
    }
}

/// The signals that a program brings on itself. The others come from outside.
const FAULT_SIGNALS: [(i32, &str); 6] = [
    (libc::SIGSEGV, "SIGSEGV"),
    (libc::SIGABRT, "SIGABRT"),
    (libc::SIGBUS, "SIGBUS"),
    (libc::SIGFPE, "SIGFPE"),
    (libc::SIGILL, "SIGILL"),
    (libc::SIGTRAP, "SIGTRAP"),
];

/// With one of these in its diagnostics, a solver that died had a reason that is no bug.
const EXCUSES: &[&str] = &[
    // Memory.
    "out of memory",
    "out-of-memory",
    "out_of_memory",
    "outofmemory",
    "bad_alloc",
    "cannot allocate",
    "cannot reallocate",
    "failed to allocate",
    "memory allocation of",
    "memory exhausted",
    "memory exceeded",
    "allocation-size-too-big",
    "rss limit",
    "overflow in mpz",
    // Its own limits, and the system's.
    "interrupted by",
    "time limit",
    "memory limit",
    "resource limit",
    "resource temporarily unavailable",
    // Features that this build lacks.
    "unimplemented code",
    "not implemented",
    "not yet implemented",
    "no concrete implementation",
    "not built with",
    "not compiled with",
    "compiled without",
    // Refused input, and a `:status` that differs from the answer.
    "optionexception",
    "parserexception",
    "expected result ",
    // The harness, not the solver.
    "leaksanitizer has encountered a fatal error",
    "fatal python error",
    DRIVER_FAULT,
];

pub fn find(ending: Ending, stdout: &[Item], stderr: &str) -> Option<Crash> {
    let signal = match ending {
        Ending::Signal(signal) => Some(fault_name(signal)?),
        // A shell reports a child's signal as 128 plus its number.
        Ending::Exit(status @ 129..=159) => Some(fault_name(status - 128)?),
        Ending::Exit(_) => None,
        Ending::TimeLimit | Ending::MemoryLimit | Ending::OutputLimit | Ending::Interrupted => return None,
    };

    // A wrapper may merge the streams. But after an error, loose lines may be input that the message quotes.
    let before_errors = stdout.iter().take_while(|item| signal.is_some() || !matches!(item, Item::Error(_)));
    let mut lines = items::unquoted_lines(stderr);
    lines.extend(
        before_errors.filter_map(|item| if let Item::Line(line) = item { Some(*line) } else { None }),
    );
    let errors =
        stdout.iter().filter_map(|item| if let Item::Error(text) = item { Some(*text) } else { None });

    let crash = (0..lines.len())
        .find_map(|start| read_report(&lines[start..], ending))
        .or_else(|| errors.clone().find_map(reports::internal_error))
        .or_else(|| signal.map(|name| killed_by(name, &lines)))?;
    // A function's name in a stack trace is no excuse.
    let excused = stderr.lines().chain(lines).any(|line| !reports::is_frame(line) && is_excuse(line))
        || errors.into_iter().any(|message| message.contains("memory") && is_excuse(message));
    (!excused).then_some(crash)
}

fn read_report(lines: &[&str], ending: Ending) -> Option<Crash> {
    // Only a sanitizer reports a fault and then exits with 0 or 1, as a solver does after a mere warning.
    reports::sanitizer(lines).or_else(|| {
        let by_family = || Family::KNOWN.iter().find_map(|family| (family.quirks().failure)(lines));
        (!matches!(ending, Ending::Exit(0 | 1)))
            .then(|| by_family().or_else(|| reports::runtime_failure(lines)))?
    })
}

fn killed_by(signal: &str, lines: &[&str]) -> Crash {
    match lines.iter().find(|line| line.contains("suffered a") || line.contains("(): ")) {
        Some(line) => Crash::new(signal, format!("killed by {signal}: {line}")),
        None => Crash::new(signal, format!("killed by {signal}")),
    }
}

fn fault_name(signal: i32) -> Option<&'static str> {
    FAULT_SIGNALS.iter().find(|(number, _)| *number == signal).map(|(_, name)| *name)
}

fn is_excuse(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    EXCUSES.iter().any(|excuse| text.contains(excuse))
}
