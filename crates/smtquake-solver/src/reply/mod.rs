//! Reads a run's output as answers, models, a rejection and a crash.

mod crash;
mod items;
mod reports;
pub mod responses;
pub(crate) mod site;

pub use crash::{Crash, fault_signal};
pub use reports::present_signature;

use crate::{Ending, Run};
use items::Item;
use responses::{Printed, Response};

/// How the drivers of the Python releases start the report of their own fault.
const DRIVER_FAULT: &str = "smtquake driver fault";

/// What the script asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan {
    /// How many check commands it has.
    pub checks: usize,
    /// Whether `(get-model)` directly follows each.
    pub models: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Answer {
    Sat,
    Unsat,
    /// Sat once each comparison is loosened a little. It promises no exact model, so nothing refutes it.
    DeltaSat,
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CheckReply {
    pub answer: Answer,
    /// False if the solver may have answered another script, because it rejected a command.
    pub trusted: bool,
    /// The whole model as printed, with its comments.
    pub model: Option<String>,
    /// The other lists that it printed before the next answer: values, or an unsat core.
    pub lists: Vec<String>,
    /// The queries about its result, once [`Reply::match_commands`] has found them.
    pub responses: Vec<Response>,
    /// The solver's own check of the model failed.
    pub self_check_failed: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    /// The answers that were given, in order, and never more than the plan has checks.
    pub checks: Vec<CheckReply>,
    /// The first thing that the solver refused.
    pub rejection: Option<String>,
    pub crash: Option<Crash>,
    /// What came before the first answer, and after each.
    pub printed: Vec<Vec<Printed>>,
    /// One for each command that is a question, once [`Reply::match_commands`] has found them.
    pub questions: Vec<Response>,
}

pub(crate) fn read(run: &Run, plan: &Plan) -> Reply {
    let stdout = String::from_utf8_lossy(&run.stdout);
    let stderr = String::from_utf8_lossy(&run.stderr);
    let exited = matches!(run.ending, Ending::Exit(_));
    // A last line with no end may be the start of a longer one.
    let whole = exited || stdout.ends_with(')');
    let items = items::split(if whole {
        &stdout
    } else {
        &stdout[..stdout.rfind('\n').unwrap_or(0)]
    });

    let mut reply = read_answers(&items, plan);
    reply.crash = crash::find(run.ending, &items, &stderr);

    // Nothing says where standard error fits among the answers, so a rejection there taints them all.
    if let Some(line) = rejection_on_stderr(&stderr, &reply, plan) {
        reply.distrust_all(line);
    }
    if reply.checks.len() > plan.checks {
        reply.distrust_all("the solver gave more answers than the script has checks");
        reply.checks.truncate(plan.checks);
    }
    if reply.checks.len() < plan.checks && reply.crash.is_none() && reply.rejection.is_none() {
        reply.rejection = unexplained_failure(run.ending, &items, &stderr);
    }
    reply
}

impl Reply {
    /// Reads a run of any solver, such as one whose output was saved.
    pub fn of(run: &Run, plan: &Plan) -> Reply {
        read(run, plan)
    }

    fn reject(&mut self, reason: &str) {
        self.rejection.get_or_insert_with(|| site::shorten(reason));
    }

    fn record(&mut self, printed: Printed) {
        let answers = self.checks.len();
        self.printed.resize_with(answers + 1, Vec::new);
        self.printed[answers].push(printed);
    }

    fn distrust_all(&mut self, reason: &str) {
        self.reject(reason);
        self.checks
            .iter_mut()
            .for_each(|check| check.trusted = false);
    }
}

/// A rejection without what differs from one script to the next: places, numbers and the file's name.
pub fn rejection_reason(rejection: &str) -> String {
    let words = site::without_position(rejection)
        .split_whitespace()
        .filter(|word| !word.contains(".smt2") && !word.starts_with("script:"));
    let mut characters = Vec::from_iter(Vec::from_iter(words).join(" ").chars());
    characters.dedup_by(|next, last| next.is_ascii_digit() && last.is_ascii_digit());
    let mask = |it: char| if it.is_ascii_digit() { 'N' } else { it };
    characters.into_iter().map(mask).take(100).collect()
}

fn read_answers(items: &[Item], plan: &Plan) -> Reply {
    let mut reply = Reply::default();
    let mut awaits_model = false;
    let mut skipped_a_check = false;
    let mut failed_tactic = None;
    for item in items {
        match *item {
            Item::Line("timeout" | "interrupted" | "memout" | "success") => {}
            Item::Line(line) if read_answer(line).is_some() || line.starts_with(';') => {}
            Item::Line(line) => reply.record(Printed::Line(line.into())),
            Item::List(text) => reply.record(Printed::List(text.into())),
            Item::Error(message) => reply.record(Printed::Error(message.into())),
        }
        let last = reply.checks.last_mut();
        match *item {
            Item::Line("timeout" | "interrupted" | "memout") => skipped_a_check = true,
            Item::Line(line) => {
                if let Some(answer) = read_answer(line) {
                    let trusted = reply.rejection.is_none() && !skipped_a_check;
                    let (model, lists, responses) = Default::default();
                    reply.checks.push(CheckReply {
                        answer,
                        trusted,
                        model,
                        lists,
                        responses,
                        self_check_failed: false,
                    });
                    awaits_model = plan.models;
                } else if is_rejection(line) {
                    reply.reject(line);
                }
            }
            Item::List(text) => match last {
                Some(check)
                    if awaits_model && check.answer != Answer::Unsat && items::is_model(text) =>
                {
                    check.model = Some(text.to_owned());
                    awaits_model = false;
                }
                Some(check) => check.lists.push(text.to_owned()),
                None => {}
            },
            Item::Error(message) if message.starts_with("tactic failed") => {
                failed_tactic.get_or_insert((reply.checks.len(), message));
            }
            Item::Error(message) => match last {
                Some(check)
                    if site::without_position(message)
                        .starts_with("an invalid model was generated") =>
                {
                    check.self_check_failed = true;
                }
                Some(_) if awaits_model && refuses_model(message) => {
                    awaits_model = false;
                }
                Some(_) if refuses_query(message) => {}
                _ => {
                    reply.reject(message);
                    awaits_model = false;
                }
            },
        }
    }
    // A failed `apply` changes nothing, but a failed check has no answer, so that later ones would move up.
    if let Some((answered, message)) = failed_tactic.filter(|_| reply.checks.len() < plan.checks) {
        reply.reject(message);
        reply.checks[answered..]
            .iter_mut()
            .for_each(|check| check.trusted = false);
    }
    reply
}

fn read_answer(line: &str) -> Option<Answer> {
    match line {
        "sat" => Some(Answer::Sat),
        "unsat" => Some(Answer::Unsat),
        _ if line == "delta-sat" || line.starts_with("delta-sat with ") => Some(Answer::DeltaSat),
        // cvc5 can add its reason in brackets.
        _ if line == "unknown" || line.starts_with("unknown (") => Some(Answer::Unknown),
        _ => None,
    }
}

fn is_rejection(line: &str) -> bool {
    let line = line.to_ascii_lowercase();
    let start = line.trim_start_matches(['(', '[', ' ']);
    ["error", "parse error", "syntax error", DRIVER_FAULT]
        .iter()
        .any(|word| start.starts_with(word))
        || ["(error", "unsupported", "unknown parameter"]
            .iter()
            .any(|words| line.contains(words))
}

/// Some solvers print nothing for a `(get-model)` that they cannot serve, so the next error
/// may belong to a later command. Its wording has to tell.
fn refuses_model(message: &str) -> bool {
    let message = message.to_ascii_lowercase();
    let has_any = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
    has_any(&["model", "unsat"])
        && !has_any(&[
            "parse error",
            "unknown constant",
            "unknown sort",
            "undefined",
            "declared",
            "symbol",
        ])
}

/// A query that the last answer does not allow, such as `(get-value …)` after `unsat`, changes nothing.
fn refuses_query(message: &str) -> bool {
    let message = site::without_position(message).to_ascii_lowercase();
    let starts = [
        "model is not available",
        "unsat core is not available",
        "unsat assumptions is not available",
        "proof is not available",
        "proof construction is not enabled",
        "no unsat assumptions",
        "no unsat core",
        "the context is unsatisfiable",
        "cannot get ",
        "can only get ",
    ];
    starts.iter().any(|start| message.starts_with(start))
}

fn rejection_on_stderr<'a>(stderr: &'a str, reply: &Reply, plan: &Plan) -> Option<&'a str> {
    let mut modelless = reply
        .checks
        .iter()
        .filter(|check| plan.models && check.answer != Answer::Sat);
    let mut rejections = stderr.lines().filter(|line| is_rejection(line));
    rejections.find(|line| !refuses_model(line) || modelless.next().is_none())
}

/// Why a solver that failed by itself, without an error message of the usual form, left checks unanswered.
fn unexplained_failure(ending: Ending, items: &[Item], stderr: &str) -> Option<String> {
    let status = match ending {
        Ending::Exit(status @ 1..) if !items.contains(&Item::Line("timeout")) => {
            format!("exit status {status}")
        }
        Ending::Signal(libc::SIGABRT) => "aborted".to_owned(),
        _ => return None,
    };
    let last_words = stderr.lines().rfind(|line| !line.trim().is_empty());
    // The solver's own time limit is no refusal of the script.
    match last_words {
        Some(line) if line.contains("interrupted by") => None,
        Some(line) => Some(site::shorten(&format!("{status}: {line}"))),
        None => Some(status),
    }
}

#[test]
fn the_reason_for_a_rejection_loses_its_numbers_and_keeps_its_words() {
    for (rejection, reason) in [
        (
            "line 3 column 10: unknown constant x12",
            "unknown constant xN",
        ),
        ("cvc5::BadCast", "cvcN::BadCast"),
    ] {
        assert_eq!(rejection_reason(rejection), reason);
    }
}
