//! Decides whether a run crashed. In doubt it did not: a false alarm costs more than a missed crash.

mod excuses;

use super::items::{self, Item};
use super::{reports, site};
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
        let signature = site::shorten(signature.as_ref());
        let summary = site::shorten(summary.as_ref());
        Crash {
            signature,
            summary,
            self_check: false,
        }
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

/// No report starts with a shorter line. This spares a flood of output most of the search.
const SHORTEST_HEADLINE: usize = 14;
/// What a shell or `timeout` says after the solver's own last words.
const WRAPPER_NOTICES: [&str; 5] = [
    "Aborted",
    "Segmentation fault",
    "Bus error",
    "core dumped",
    "dumped core",
];

pub fn fault_signal(ending: Ending) -> Option<&'static str> {
    match ending {
        Ending::Signal(signal) => fault_name(signal),
        // A shell reports a child's signal as 128 plus its number.
        Ending::Exit(status @ 129..=159) => fault_name(status - 128),
        _ => None,
    }
}

/// A report counts whatever became of the solver after it, unless the user ended the run.
pub fn find(ending: Ending, stdout: &[Item], stderr: &str) -> Option<Crash> {
    if ending == Ending::Interrupted {
        return None;
    }
    let signal = fault_signal(ending);
    // z3 can fail as it cleans up after that.
    if matches!(stdout.last(), Some(Item::Error(message)) if excuses::is_memory_error(message)) {
        return None;
    }

    // A wrapper may merge the streams. But after an error, loose lines may be input that the message quotes.
    let before_errors = stdout
        .iter()
        .take_while(|item| signal.is_some() || !matches!(item, Item::Error(_)));
    let diagnostics = items::unquoted_lines(stderr);
    let loose: Vec<&str> = before_errors
        .filter_map(|item| match item {
            Item::Line(line) => Some(*line),
            _ => None,
        })
        .collect();

    // The first failure is the cause, and any later one may be its effect.
    for lines in [&diagnostics, &loose] {
        for start in (0..lines.len()).filter(|&start| lines[start].len() >= SHORTEST_HEADLINE) {
            if excuses::is_exit_message(lines[start]) {
                return None;
            } else if let Some(crash) = read_report(&lines[start..], ending) {
                return Some(crash).filter(|crash| !excuses::covers_report(crash));
            }
        }
    }
    let mut errors = stdout.iter().filter_map(|item| match item {
        Item::Error(text) => Some(*text),
        _ => None,
    });
    if let Some(crash) = errors.find_map(reports::internal_error) {
        return Some(crash).filter(|crash| !excuses::covers_report(crash));
    }

    let signal = signal?;
    let mut last_lines = [last_words(&diagnostics), last_words(&loose)]
        .into_iter()
        .flatten();
    let is_explained = last_lines.any(|line| excuses::explains_signal(line, signal == "SIGABRT"));
    (!is_explained).then(|| killed_by(signal, &[&diagnostics[..], &loose].concat()))
}

fn last_words<'l>(lines: &[&'l str]) -> Option<&'l str> {
    let is_own = |line: &&str| {
        !line.is_empty()
            && !reports::is_frame(line)
            && !WRAPPER_NOTICES.iter().any(|it| line.contains(it))
    };
    lines.iter().copied().rfind(is_own)
}

fn read_report(lines: &[&str], ending: Ending) -> Option<Crash> {
    // Only a sanitizer reports a fault and then exits with 0 or 1, as a solver does after a mere warning.
    reports::sanitizer(lines).or_else(|| {
        let by_family = || {
            Family::KNOWN
                .iter()
                .find_map(|family| (family.quirks().failure)(lines))
        };
        (!matches!(ending, Ending::Exit(0 | 1)))
            .then(|| by_family().or_else(|| reports::runtime_failure(lines)))?
    })
}

fn killed_by(signal: &str, lines: &[&str]) -> Crash {
    let mut all = lines.iter();
    match all.find(|line| line.contains("suffered a") || line.contains("(): ")) {
        Some(line) => Crash::new(signal, format!("killed by {signal}: {line}")),
        None => Crash::new(signal, format!("killed by {signal}")),
    }
}

fn fault_name(signal: i32) -> Option<&'static str> {
    let row = FAULT_SIGNALS.iter().find(|(number, _)| *number == signal);
    row.map(|(_, name)| *name)
}
