//! Tells a solver that cannot start from one that lacks a logic, is slow or crashes.

use std::time::Duration;

use super::{PROBE, PROBE_PLAN, Solver};
use crate::reply::site;
use crate::{Ending, Family, Limits, Run};

const START_TIME: Duration = Duration::from_secs(5);

/// Every solver takes one of these, if only the last, which names no logic.
const OPENINGS: [&str; 7] = [
    "(set-logic QF_BV)\n",
    "(set-logic QF_LRA)\n",
    "(set-logic QF_NRA)\n",
    "(set-logic QF_LIA)\n",
    "(set-logic QF_UF)\n",
    "(set-logic ALL)\n",
    "",
];
const SIMPLEST: &str = "(declare-fun b () Bool)\n(assert b)\n(check-sat)\n";

impl Solver {
    /// The simplest script that it answers, in a logic that it has.
    pub(crate) fn probe(&self) -> &str {
        let is_answered = |script: &String| {
            let run = self
                .session()
                .and_then(|mut it| it.run(&[], script, &Limits::default().with_time(START_TIME)));
            run.is_ok_and(|run| {
                let reply = self.read(&run, &PROBE_PLAN);
                run.ending == Ending::TimeLimit
                    || reply.checks.first().is_some_and(|check| check.trusted)
            })
        };
        let find = || {
            OPENINGS
                .iter()
                .map(|opening| format!("{opening}{SIMPLEST}"))
                .find(is_answered)
        };
        let own = (self.family == Family::Other)
            .then(|| self.simplest_script.get_or_init(find).as_deref());
        own.flatten().unwrap_or(PROBE)
    }

    /// How it ends, with its own message, if it does not answer even the simplest script. A clause for the user.
    pub fn start_failure(&self) -> Option<String> {
        let limits = Limits {
            time: START_TIME,
            output: 1 << 20,
            ..Limits::default()
        };
        let mut first_failure = None;
        for opening in OPENINGS {
            let script = format!("{opening}{SIMPLEST}");
            let run = match self
                .session()
                .and_then(|mut session| session.run(&[], &script, &limits))
            {
                Ok(run) => run,
                Err(error) => return Some(format!("it cannot be run: {error}")),
            };
            let reply = self.read(&run, &PROBE_PLAN);
            // Its own time limit can be shorter than its start.
            let gave_up = run.stdout.trim_ascii() == b"timeout";
            if !reply.checks.is_empty() || reply.crash.is_some() || gave_up {
                return None;
            }
            let ending = match run.ending {
                Ending::Exit(status) => format!("exits with status {status}"),
                Ending::Signal(signal) => format!("is ended by signal {signal}"),
                Ending::OutputLimit => "floods its output".to_owned(),
                Ending::TimeLimit | Ending::MemoryLimit | Ending::Interrupted => return None,
            };
            first_failure.get_or_insert_with(|| match message(&run) {
                Some(message) => format!("it gives no answer, {ending}, and says: {message}"),
                None => format!("it prints nothing, and {ending}"),
            });
        }
        first_failure
    }
}

/// The line that names an error, or else the first.
fn message(run: &Run) -> Option<String> {
    let printed = [&run.stderr, &run.stdout]
        .map(|bytes| String::from_utf8_lossy(bytes))
        .join("\n");
    // The indented lines of a stack trace quote code.
    let names_error =
        |line: &&str| !line.starts_with([' ', '\t']) && line.to_ascii_lowercase().contains("error");
    let mut lines = printed.lines().filter(|line| !line.trim().is_empty());
    let line = lines.clone().find(names_error).or_else(|| lines.next());
    line.map(site::shorten)
}
