//! Runs the tiny scripts by which we learn what a solver has.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use smtquake_lang::{Dialect, Sort};
use smtquake_solver::commands::Printed;
use smtquake_solver::{
    Answer, Ending, Family, Limits, Needs, Pace, Plan, Reply, Solver, interrupt,
};

use crate::target::Processes;

/// The time limit of the first probe. Later ones get several times what it took, and at least `PROBE_TIME`.
const FIRST_PROBE_TIME: Duration = Duration::from_secs(10);
const PROBE_TIME: Duration = Duration::from_secs(2);
const PROBE_TIME_FACTOR: u32 = 4;
/// In processor time: for solving a probe in a scope, and then on its own.
const SCOPE_TIME: Duration = Duration::from_millis(60);
const SOLVING_TIME: Duration = Duration::from_millis(400);
/// A solver has one of these.
const FIRST_LOGICS: [&str; 8] = [
    "ALL", "QF_BV", "QF_LRA", "QF_NRA", "QF_LIA", "QF_UF", "QF_SLIA", "QF_S",
];
/// Holds in a release whose string literals are not the standard's.
const ODD_ESCAPES: &str = r#"(or (not (= (str.len "\u{41}") 1)) (not (= (str.len "\x41") 4)))"#;
/// Unsat, but not once its comparisons are loosened.
const BARELY_UNSAT: &str = "(declare-fun x () Real)(declare-fun y () Real)(assert (> (+ x y) 1.0))(assert (= (+ x y) 1.0))";
/// Has exact models, so only a delta-complete solver says more than `sat`.
const PLAINLY_SAT: &str = "(declare-fun x () Real)(declare-fun y () Real)(assert (> (+ x y) 1.0))";

pub const ASKS_FOR_MODEL: &str =
    "(set-logic ALL)(declare-fun p () Bool)(assert p)(check-sat)(get-model)";

/// When a solver answers `get-model`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Models {
    /// After `:produce-models`.
    OnRequest,
    Always,
    Never,
}

pub fn models(solver: &Solver, dialect: &Dialect) -> Models {
    let may_request = !solver.user_has_set("produce-models");
    if may_request
        && (solver.family != Family::Other
            || dialect.accepts(&format!(
                "(set-option :produce-models true){ASKS_FOR_MODEL}"
            )))
    {
        Models::OnRequest
    } else if dialect.accepts(ASKS_FOR_MODEL) {
        Models::Always
    } else if may_request && !dialect.answers_probes() {
        Models::OnRequest
    } else {
        Models::Never
    }
}

fn first_answer(reply: Reply) -> Option<Answer> {
    reply
        .checks
        .first()
        .filter(|check| check.trusted)
        .map(|check| check.answer)
}

pub fn dialect(processes: Arc<Processes>) -> Dialect {
    let asserting =
        |logic: &str, formula: &str| format!("(set-logic {logic})(assert {formula})(check-sat)");
    let (mut on_true, mut time) = (None, PROBE_TIME);
    for logic in FIRST_LOGICS {
        let started = Instant::now();
        let Some(reply) = processes.probe(&asserting(logic, "true"), FIRST_PROBE_TIME) else {
            // It hangs on the simplest script, and would on every probe. Tests have to show that.
            return Dialect::probing(Box::new(|_| Some(true)), false);
        };
        time = time.max(started.elapsed() * PROBE_TIME_FACTOR);
        on_true = first_answer(reply).filter(|answer| *answer != Answer::Unknown);
        if on_true.is_some() {
            break;
        }
    }
    let on = |formula: &str| {
        let mut answers = ["ALL", "QF_SLIA"].iter().filter_map(|logic| {
            processes
                .probe(&asserting(logic, formula), time)
                .and_then(first_answer)
        });
        answers.next()
    };
    let standard_strings = match (on_true, on(ODD_ESCAPES)) {
        (Some(Answer::Sat), Some(Answer::Unsat)) => true,
        // One that is wrong however escapes are read has no dialect as an excuse.
        (Some(Answer::Unsat), Some(Answer::Sat | Answer::Unsat)) => true,
        (Some(Answer::Sat), Some(Answer::Sat)) => {
            on(&format!("(not {ODD_ESCAPES})")) == Some(Answer::Sat)
        }
        _ => false,
    };
    // From a solver that decides nothing, a missing answer says nothing of a feature. Tests have to show that too.
    let must_decide = on_true.is_some();
    Dialect::probing(
        Box::new(move |script| processes.accepts(script, time, must_decide)),
        standard_strings,
    )
}

fn checks_in(script: &str) -> usize {
    ["(check-sat", "(get-consequences", "(query "]
        .iter()
        .map(|it| script.matches(it).count())
        .sum()
}

/// Some solvers say `unknown` to what they lack. An option or a tactic may rightly leave a check open.
fn is_decided(script: &str, reply: &Reply) -> bool {
    let may_stay_open = script.contains("(set-option") || script.contains("check-sat-using");
    reply.checks.len() == checks_in(script)
        && (may_stay_open
            || reply
                .checks
                .iter()
                .all(|check| check.answer != Answer::Unknown))
}

impl Processes {
    /// Whether it says `delta-sat` at times. Such a solver promises no more by `sat`.
    pub(crate) fn is_delta_complete(&self, dialect: &Dialect) -> bool {
        if self.solver.family != Family::Other || !dialect.has_sort(&Sort::Real) {
            return false;
        }
        let Some(logic) = ["QF_LRA", "QF_NRA", "ALL"]
            .into_iter()
            .find(|logic| dialect.has_logic(logic))
        else {
            return false;
        };
        [BARELY_UNSAT, PLAINLY_SAT].iter().any(|commands| {
            let reply = self.probe(
                &format!("(set-logic {logic}){commands}(check-sat)"),
                FIRST_PROBE_TIME,
            );
            reply.and_then(first_answer) == Some(Answer::DeltaSat)
        })
    }

    /// `None` if it did not say in time, or left a check open. A crash is no refusal: it is a bug to be found.
    fn accepts(&self, script: &str, time: Duration, must_decide: bool) -> Option<bool> {
        if self.accepts_in_scope(script, time) {
            return Some(true);
        }
        if let Some(reply) = self.probe_briefly(script, time, SOLVING_TIME) {
            let is_answered = !must_decide || reply.crash.is_some() || is_decided(script, &reply);

            return if reply.rejection.is_some() {
                Some(false)
            } else {
                is_answered.then_some(true)
            };
        }
        // A probe that is hard to solve can still be read.
        let reply = self.probe(&script.replace("(check-sat)", ""), time);
        if reply.is_none()
            && !interrupt::requested()
            && self
                .probes_end
                .get()
                .is_none_or(|end| Instant::now() < *end)
        {
            self.unanswered_probes.fetch_add(1, Ordering::Relaxed);
        }
        Some(reply?.rejection.is_none())
    }

    /// A quick way to a yes: a reused process takes a scope without setting itself up again.
    fn accepts_in_scope(&self, script: &str, time: Duration) -> bool {
        let scope = self
            .reuses_processes()
            .then(|| self.solver.probe_as_scope(script))
            .flatten();
        let reply = scope.and_then(|scope| self.probe_briefly(&scope, time, SCOPE_TIME));
        reply.is_some_and(|reply| {
            reply.rejection.is_none() && !reply.checks.is_empty() && is_decided(script, &reply)
        })
    }

    /// `None` if the solver neither ended nor refused anything in time.
    fn probe(&self, script: &str, time: Duration) -> Option<Reply> {
        self.probe_at(script, time, Pace::UNHURRIED)
    }

    /// For a probe that need only be read. A fresh process's soft limit is in wall time, which a busy machine uses up.
    fn probe_briefly(&self, script: &str, time: Duration, soft_limit: Duration) -> Option<Reply> {
        let slowdown = self.solver.instrumentation().map_or(1, |it| it.slowdown());
        self.probe_at(
            script,
            time,
            if self.reuses_processes() {
                Pace::within(soft_limit * slowdown)
            } else {
                Pace::UNHURRIED
            },
        )
    }

    fn probe_at(&self, script: &str, time: Duration, pace: Pace) -> Option<Reply> {
        let time = self.probes_end.get().map_or(time, |end| {
            end.saturating_duration_since(Instant::now()).min(time)
        });
        if time.is_zero() {
            return None;
        }
        let needs = Needs {
            incremental: script.contains("(push") || checks_in(script) > 1,
            strings: true,
            odd_floats: true,
            extended_sets: true,
            extended_arrays: true,
            ..Needs::default()
        };
        let (arguments, limits) = (
            self.solver.arguments(&needs),
            Limits::default().with_time(time),
        );
        let run = match &self.prober {
            Some(prober) => prober
                .session()
                .ok()?
                .run(&arguments, script, &limits)
                .ok()?,
            None => self.run(&arguments, script, &limits, pace).ok()?.run,
        };
        let mut reply = self.solver.read(
            &run,
            &Plan {
                checks: checks_in(script),
                models: false,
            },
        );
        // A probe asks only what the answer before it allows, so any refusal is of the command itself.
        let refusal = reply
            .printed
            .iter()
            .flatten()
            .find_map(|printed| match printed {
                Printed::Error(message) => Some(message.clone()),
                _ => None,
            });
        reply.rejection = reply.rejection.take().or(refusal.filter(|_| {
            script.contains("(get-") && reply.checks.iter().all(|check| check.lists.is_empty())
        }));
        (matches!(run.ending, Ending::Exit(_) | Ending::Signal(_))
            || reply.crash.is_some()
            || reply.rejection.is_some())
        .then_some(reply)
    }
}
