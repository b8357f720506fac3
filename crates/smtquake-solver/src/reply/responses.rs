//! Gives each command of a script its own part of the output.
//!
//! Answers are told by their words, so they fix where the output stands. Between two answers, what was printed
//! goes to the commands that print, in order. A command gets nothing where that can be done in two ways.

use super::{Answer, Reply, items};

/// One thing that a solver printed, other than an answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Printed {
    List(String),
    Line(String),
    Error(String),
}

/// A query about a check's result, and what the solver printed for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Response {
    pub command: String,
    pub printed: Option<Printed>,
}

impl Response {
    pub fn list(&self) -> Option<&str> {
        match &self.printed {
            Some(Printed::List(text)) => Some(text),
            _ => None,
        }
    }
}

pub fn is_check(command: &str) -> bool {
    matches!(
        command,
        "check-sat" | "check-sat-assuming" | "check-sat-using" | "get-consequences" | "query"
    )
}

/// Whether the command is answered with a formula or a term, whatever the checks before it said.
pub fn is_question(command: &str) -> bool {
    let name = command.strip_suffix("-next").unwrap_or(command);
    matches!(
        name,
        "simplify" | "apply" | "get-qe" | "get-interpolant" | "get-interpolants" | "get-abduct"
    )
}

/// Whether the command may print a bare word, which could pass for an answer.
pub fn prints_bare(command: &str) -> bool {
    [
        "eval",
        "simplify",
        "display",
        "help",
        "labels",
        "get-option",
        "echo",
    ]
    .contains(&command)
}

/// Whether a line of just this word is read as the outcome of a check or a command.
pub fn is_answer_word(word: &str) -> bool {
    super::read_answer(word).is_some()
        || ["timeout", "interrupted", "memout", "success"].contains(&word)
}

pub fn is_query(command: &str) -> bool {
    (command.starts_with("get-") && !is_check(command))
        || is_question(command)
        || prints_bare(command)
}

/// Whether the last check's model or core can still be asked for after the command.
pub fn keeps_result(command: &str) -> bool {
    is_query(command) || matches!(command, "set-info" | "set-option")
}

impl Reply {
    /// What was printed for each of the script's commands, which are given by their names.
    pub fn printed_for(&self, commands: &[&str]) -> Vec<Option<Printed>> {
        let mut all = Vec::with_capacity(commands.len());
        let runs = commands.split_inclusive(|command| is_check(command));
        for (answers, run) in runs.enumerate() {
            let printed = self.printed.get(answers).map_or(&[][..], Vec::as_slice);
            all.extend(assign(run, printed, self.rejection.is_none()));
        }
        all
    }

    /// Gives each check the responses to the queries about it, and its model if the script asked for one.
    pub fn match_commands(&mut self, commands: &[&str]) {
        let (mut checks, mut has_result) = (0, false);
        for (&command, printed) in commands.iter().zip(self.printed_for(commands)) {
            checks += usize::from(is_check(command));
            has_result = is_check(command) || (has_result && keeps_result(command));
            if is_question(command) {
                self.questions.push(Response {
                    command: command.to_owned(),
                    printed: printed.clone(),
                });
            }
            if has_result
                && is_query(command)
                && let Some(check) = self.checks.get_mut(checks - 1)
            {
                let response = Response {
                    command: command.to_owned(),
                    printed,
                };
                if command == "get-model" && check.model.is_none() && check.answer != Answer::Unsat
                {
                    check.model = response.list().map(String::from);
                }
                check.responses.push(response);
            }
        }
    }
}

/// `errors_are_refusals` says that each error refuses a query, and none a command that prints nothing.
fn assign(
    commands: &[&str],
    printed: &[Printed],
    errors_are_refusals: bool,
) -> Vec<Option<Printed>> {
    let queries: Vec<usize> = (0..commands.len())
        .filter(|&at| is_query(commands[at]))
        .collect();
    let takes_lines = commands.iter().any(|command| takes_line(command));
    let mut printed: Vec<&Printed> = printed
        .iter()
        .filter(|it| takes_lines || !matches!(it, Printed::Line(_)))
        .collect();
    if printed.len() != queries.len() || !errors_are_refusals {
        printed.retain(|it| !matches!(it, Printed::Error(_)));
    }
    let take = |open: &mut dyn Iterator<Item = &usize>, item: &Printed| {
        let mut open = open.copied();
        open.find(|&at| fits(commands[at], item))
    };
    let (mut forward, mut backward) = (queries.iter(), queries.iter().rev());
    let earliest: Option<Vec<usize>> = printed
        .iter()
        .map(|item| take(&mut forward, item))
        .collect();
    let latest: Option<Vec<usize>> = printed
        .iter()
        .rev()
        .map(|item| take(&mut backward, item))
        .collect();

    let mut assigned = vec![None; commands.len()];
    let forwards = earliest.into_iter().flatten();
    let ways = forwards.zip(latest.into_iter().flatten().rev());
    for ((first, last), item) in ways.zip(printed) {
        if first == last {
            assigned[first] = Some(item.clone());
        }
    }
    assigned
}

fn takes_line(command: &str) -> bool {
    prints_bare(command) || (is_question(command) && command != "apply")
}

fn fits(command: &str, printed: &Printed) -> bool {
    let list = match printed {
        Printed::List(list) => list,
        Printed::Line(_) => return takes_line(command),
        Printed::Error(_) => return true,
    };
    let inner = list[1..].trim_start();
    let has_definitions = inner.starts_with("model") || list.contains("(define-fun");
    let is_proof = || {
        ["(proof", "(assume ", ":args "]
            .iter()
            .any(|it| list.contains(it))
            && !inner.starts_with("(define-fun")
    };
    match command {
        "get-model" => items::is_model(list) && !is_proof(),
        "get-proof" => is_proof() || !items::is_model(list),
        "get-objectives" => inner.starts_with("objectives"),
        "apply" => inner.starts_with("goals"),
        "get-assignment" => inner.starts_with(['(', ')']) && !has_definitions,
        "get-value" => inner.starts_with('(') && !has_definitions,
        "get-info" => inner.starts_with([':', ')']),
        "get-unsat-core" | "get-unsat-assumptions" => {
            !inner.starts_with(':') && !list.contains("(define-fun")
        }
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Ending, Plan, Run};

    fn lists(commands: &str, stdout: &str) -> Vec<String> {
        let commands: Vec<&str> = commands.split(' ').collect();
        let (wall, cpu) = Default::default();
        let run = Run {
            stdout: stdout.into(),
            stderr: Vec::new(),
            ending: Ending::Exit(0),
            wall,
            cpu,
        };
        let plan = Plan {
            checks: commands.iter().filter(|it| is_check(it)).count(),
            models: false,
        };
        let text = |printed| match printed {
            Some(Printed::List(text) | Printed::Line(text)) => text,
            Some(Printed::Error(_)) => "error".into(),
            None => "-".into(),
        };
        Reply::of(&run, &plan)
            .printed_for(&commands)
            .into_iter()
            .map(text)
            .collect()
    }

    #[test]
    fn each_query_gets_what_was_printed_for_it() {
        assert_eq!(
            lists(
                "simplify check-sat get-assertions get-value assert",
                "7\nsat\n((> a 1))\n((a 2))\n"
            ),
            ["7", "-", "((> a 1))", "((a 2))", "-"]
        );
        assert_eq!(
            lists(
                "check-sat get-model get-unsat-core",
                "unsat\n(error \"model is not available\")\n(a)\n"
            ),
            ["-", "error", "(a)"]
        );
        assert_eq!(
            lists(
                "check-sat get-model get-unsat-core",
                "unsat\nwarning\n(a)\n"
            ),
            ["-", "-", "(a)"]
        );
    }

    #[test]
    fn a_reply_that_could_be_either_command_s_is_nobody_s() {
        assert_eq!(
            lists("check-sat get-value get-value", "sat\n((a 2))\n"),
            ["-"; 3]
        );
        assert_eq!(
            lists("check-sat get-value", "sat\n((a 2))\n((a 3))\n"),
            ["-"; 2]
        );
        let refused_assertion = "unsat\n(p)\n(error \"unknown constant q\")\n";
        assert_eq!(
            lists(
                "check-sat get-unsat-core get-assertions assert",
                refused_assertion
            ),
            ["-"; 4]
        );
    }
}
