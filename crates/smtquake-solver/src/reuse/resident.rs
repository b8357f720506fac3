//! A solver's process between two scripts.

use std::io;
use std::time::Duration;

use super::shape::RESET;
use super::{Piping, Protocol, START_TIME, Shape, Transcript, quick_environment, statistics};
use crate::process::Launch;
use crate::process::server::Server;
use crate::{Ending, Limits, Pace, Served, Solver};

/// Printed after a script, and before its statistics. The drivers know how the first starts.
const DONE: &str = "smtquake-done-7c1e94b2";
const STATISTICS: &str = "smtquake-statistics-7c1e94b2";
const GET_STATISTICS: &str = "(get-info :all-statistics)\n";
/// Starts a line of arguments for a driver, each after a zero byte.
const ARGUMENTS: &str = ";smtquake-arguments";
/// A process retires after this many scripts or bytes, which bounds its leaks and our transcript.
const MOST_SCRIPTS: usize = 2000;
const MOST_BYTES: usize = 2 << 20;
/// What a `pop` leaves behind slows a solver down, so it is reset after this many.
const MOST_SCOPES: usize = 100;

pub(crate) struct Resident {
    server: Server,
    protocol: Protocol,
    arguments: Vec<String>,
    /// The head that it has had, and for how many scopes, if it is not as after a reset.
    scopes: Option<(String, usize)>,
    scripts: usize,
    /// Since its arguments last changed.
    transcript: Transcript,
}

impl Resident {
    /// `None` if it does not come up, as when it refuses these arguments.
    pub fn start(
        solver: &Solver,
        protocol: &Protocol,
        extra: &[String],
        limits: &Limits,
    ) -> io::Result<Option<Resident>> {
        let (piping, mut command) = (protocol.piping, solver.command.clone());
        let arguments = if piping.takes_arguments {
            Vec::new()
        } else {
            extra.to_vec()
        };
        command.splice(1..1, piping.flags.iter().map(|&flag| flag.to_owned()));
        command.extend_from_slice(&arguments);
        let launch = Launch {
            folder: None,
            command: &command,
            environment: &quick_environment(solver),
        };
        let server = Server::start(launch, piping.block.is_some())?;
        let transcript = Transcript::default();
        Resident {
            server,
            protocol: *protocol,
            arguments,
            scopes: None,
            scripts: 0,
            transcript,
        }
        .reset(extra, limits)
    }

    fn reset(self, extra: &[String], limits: &Limits) -> io::Result<Option<Resident>> {
        let (mut line, mut transcript) = (String::new(), self.transcript);
        if self.arguments != extra {
            line = extra
                .iter()
                .fold(ARGUMENTS.to_owned(), |line, word| line + "\0" + word)
                + "\n";
            transcript = Transcript::default();
        }
        let input = framed(&[&line, RESET], &self.protocol.piping);
        let limits = limits.with_time(START_TIME.min(limits.time));
        let (run, server) = self
            .server
            .exchange(&input, &limits, Duration::MAX.into(), is_done)?;
        // What it prints as it starts would be missing from each script's output.
        let printed = mark_start(&run.stdout, DONE).map(|end| run.stdout[..end].trim_ascii());
        let is_silent = run.stderr.is_empty() && matches!(printed, Some(b"" | b"success"));
        let (arguments, scopes) = (extra.to_vec(), None);
        Ok(server.filter(|_| is_silent).map(|server| Resident {
            server,
            arguments,
            scopes,
            transcript,
            ..self
        }))
    }

    /// Makes it fit for such a script. `None` if it does not survive that.
    pub fn prepare(
        self,
        extra: &[String],
        shape: &Shape,
        limits: &Limits,
    ) -> io::Result<Option<Resident>> {
        let goes_on = |(head, count): &(String, usize)| {
            shape.is_scope() && head == shape.head && *count < MOST_SCOPES
        };
        let is_fit = self.arguments == extra && self.scopes.as_ref().is_none_or(goes_on);
        if is_fit {
            Ok(Some(self))
        } else {
            self.reset(extra, limits)
        }
    }

    /// Gives itself back if it can take another script.
    pub fn serve(
        self,
        shape: &Shape,
        limits: &Limits,
        pace: Pace,
    ) -> io::Result<(Served, Option<Resident>)> {
        let head = if self.scopes.is_none() {
            shape.head
        } else {
            ""
        };
        let is_warm = self.scripts > 0 && head.is_empty();
        let soft_limit = if is_warm {
            pace.soft_limit
        } else {
            self.protocol.with_start_up(pace.soft_limit)
        };
        let ask = ["(echo \"", STATISTICS, "\")\n", GET_STATISTICS];
        let ask = if pace.statistics {
            ask.concat()
        } else {
            String::new()
        };
        let input = framed(
            &[head, shape.body, "\n", &ask, shape.undo],
            &self.protocol.piping,
        );
        let (mut run, server) =
            self.server
                .exchange(&input, limits, pace.with_first_limit(soft_limit), is_done)?;
        run.stdout
            .truncate(mark_start(&run.stdout, DONE).unwrap_or(usize::MAX));
        let mut counters = Vec::new();
        if let Some(start) = pace
            .statistics
            .then(|| mark_start(&run.stdout, STATISTICS))
            .flatten()
        {
            counters = statistics::read(&String::from_utf8_lossy(&run.stdout.split_off(start)));
            // The script itself had ended well, so only a death is news.
            if !matches!(run.ending, Ending::Signal(_) | Ending::Exit(2..)) {
                run.ending = Ending::Exit(0);
            }
        }

        let transcript = self.transcript.with(
            shape,
            if pace.statistics { GET_STATISTICS } else { "" },
            self.scopes.is_none(),
        );
        let served = Served {
            run,
            counters,
            edges: Vec::new(),
            transcript: transcript.clone(),
            reuse_crash: None,
        };
        let (head, count) = self.scopes.unwrap_or_else(|| (shape.head.to_owned(), 0));
        let scopes = shape.is_scope().then_some((head, count + 1));
        let scripts = self.scripts + 1;
        let server = server.filter(|_| scripts < MOST_SCRIPTS && transcript.bytes() < MOST_BYTES);
        Ok((
            served,
            server.map(|server| Resident {
                server,
                scopes,
                scripts,
                transcript,
                ..self
            }),
        ))
    }
}

fn framed(parts: &[&str], piping: &Piping) -> Vec<u8> {
    let mut input = [parts, &["(echo \"", DONE, "\")\n"]]
        .concat()
        .concat()
        .into_bytes();
    if let Some(block) = piping.block {
        input.resize(input.len() + block, b' ');
    }
    input
}

fn is_done(output: &[u8]) -> bool {
    output.strip_suffix(b"\n").is_some_and(|line| {
        line.strip_suffix(b"\"")
            .unwrap_or(line)
            .ends_with(DONE.as_bytes())
    })
}

/// Where the last echo of a mark starts. Some solvers print it in quotes.
fn mark_start(output: &[u8], mark: &str) -> Option<usize> {
    let at = memchr::memmem::rfind(output, mark.as_bytes())?;
    Some(at - usize::from(output[..at].ends_with(b"\"")))
}
