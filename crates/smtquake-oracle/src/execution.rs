//! What was sent to a solver, what came back, how it ended and what it cost. It is plain data.

use std::sync::Arc;
use std::time::Duration;

use smtquake_lang::sexpr::Forest;
use smtquake_solver::commands::Printed;
use smtquake_solver::instrument::{Edge, Instrumentation};
use smtquake_solver::{
    Answer, CheckReply, Counter, Ending, Family, Plan, Reply, Run, Served, Transcript,
};

use crate::{Invocation, Precision};

/// All that the oracles need to know of a solver.
#[derive(Debug)]
pub struct Profile {
    pub name: String,
    pub family: Family,
    pub version: Option<String>,
    /// Its program, and the user's arguments.
    pub command: Vec<String>,
    /// Whether it is known to read the standard's string escapes.
    pub standard_strings: bool,
    pub precision: Precision,
    /// Whether its scripts share processes.
    pub is_reused: bool,
    /// Whether its Python bindings stand in for its program.
    pub is_in_bindings: bool,
    pub instrumentation: Option<Instrumentation>,
}

#[derive(Clone)]
pub struct Execution {
    pub solver: Arc<Profile>,
    pub invocation: Invocation,
    pub run: Run,
    pub reply: Reply,
    /// The solver's statistics, if it was asked for them.
    pub counters: Vec<Counter>,
    /// Those that an instrumented solver ran, if they were asked for.
    pub edges: Vec<Edge>,
    /// What a reused process has run, up to this script.
    pub transcript: Transcript,
    /// The run in which a reused process died, before a fresh one gave this reply.
    pub reuse_crash: Option<Run>,
    /// The logs of its clauses, if the script asked for them.
    pub logs: Vec<String>,
}

impl Execution {
    pub fn new(
        solver: Arc<Profile>,
        invocation: Invocation,
        served: impl Into<Served>,
    ) -> Execution {
        let Served {
            run,
            counters,
            edges,
            transcript,
            reuse_crash,
        } = served.into();
        let mut reply = read_reply(&invocation.text, &run, &invocation.plan);
        for check in reply
            .checks
            .iter_mut()
            .filter(|check| solver.precision.is_delta_complete && check.answer == Answer::Sat)
        {
            check.answer = Answer::DeltaSat;
        }
        Execution {
            solver,
            invocation,
            run,
            reply,
            counters,
            edges,
            transcript,
            reuse_crash,
            logs: Vec::new(),
        }
    }

    /// The execution of the reused process, if that died and the fresh one did not.
    pub fn of_reused_process(&self) -> Option<Self> {
        let reuse_crash = self.reuse_crash.clone();
        let run = reuse_crash.filter(|_| self.reply.crash.is_none())?;
        Some(Execution {
            transcript: self.transcript.clone(),
            ..Execution::new(self.solver.clone(), self.invocation.clone(), run)
        })
    }

    /// The time that counts against a `Pace`.
    pub fn cost(&self) -> Duration {
        if self.solver.is_reused {
            self.run.cpu
        } else {
            self.run.wall
        }
    }

    /// The reply to a check, if it is about the script as we read it.
    pub fn judged(&self, check: usize) -> Option<&CheckReply> {
        self.reply
            .checks
            .get(check)
            .filter(|reply| reply.trusted && self.invocation.doubt.is_none())
    }

    pub fn said(&self, check: usize, answer: Answer) -> bool {
        self.judged(check)
            .is_some_and(|reply| reply.answer == answer)
    }

    /// The answer to a check, or why there is none.
    pub fn word(&self, check: usize) -> &'static str {
        match (self.reply.checks.get(check), self.run.ending) {
            (Some(reply), _) if !reply.trusted => "rejected",
            (Some(reply), _) => match reply.answer {
                Answer::Sat => "sat",
                Answer::Unsat => "unsat",
                Answer::DeltaSat => "delta-sat",
                Answer::Unknown => "unknown",
            },
            _ if self.reply.crash.is_some() => "crash",
            _ if self.reply.rejection.is_some() => "rejected",
            (_, Ending::TimeLimit) => "timeout",
            (_, Ending::MemoryLimit) => "memout",
            _ => "none",
        }
    }

    /// How many questions, such as `simplify`, it answered with a term or a goal.
    pub fn answered_questions(&self) -> usize {
        let answers = self
            .reply
            .questions
            .iter()
            .filter_map(|it| it.printed.as_ref());
        answers
            .filter(|it| !matches!(it, Printed::Error(_)))
            .count()
    }

    /// Whether the solver refused the script before it answered the last check.
    pub fn is_rejected(&self) -> bool {
        self.word(self.invocation.plan.checks.saturating_sub(1)) == "rejected"
    }

    /// The whole command line, without the file.
    pub fn command(&self) -> Vec<String> {
        [&self.solver.command[..], &self.invocation.arguments].concat()
    }
}

/// Reads a run of this text, and gives each query its response.
pub fn read_reply(text: &str, run: &Run, plan: &Plan) -> Reply {
    let mut reply = Reply::of(run, plan);
    // Most cases ask for models only, and those need no matching.
    let has_queries = text.matches("get-").count() > if plan.models { plan.checks } else { 0 };
    if (has_queries || text.contains("simplify") || text.contains("apply"))
        && let Ok(forest) = Forest::read(text)
    {
        let names: Vec<&str> = forest
            .roots()
            .map(|command| command.head().unwrap_or_default())
            .collect();
        reply.match_commands(&names);
    }
    reply
}
