//! What a script leaves behind in a process, and how that is undone.

use super::Piping;

pub const RESET: &str = "(reset)\n";
const PUSH: &str = "(push 1)\n";
const POP: &str = "(pop 1)\n";
/// With these in a scope, a `pop` does not restore the process, or not in every release.
const OUTLIVE_POP: [&str; 6] = [
    "(push",
    "(pop",
    "(reset",
    "(set-",
    "(declare-datatype",
    "-rec ",
];

/// A script, split for a process that runs many.
#[derive(Debug, PartialEq, Eq)]
pub struct Shape<'s> {
    /// Options that outlive a reset. Only a process that has had just these runs it as a fresh one would.
    pub persistent: Vec<&'s str>,
    /// What a process is sent once for many scopes, and what it is sent for this script.
    pub head: &'s str,
    pub body: &'s str,
    /// The command that undoes the body.
    pub undo: &'static str,
}

impl<'s> Shape<'s> {
    /// `None` if only a fresh process will do.
    pub fn of(script: &'s str, piping: &Piping) -> Option<Shape<'s>> {
        let is_setting = |line: &str| line.starts_with("(set-") && line.matches('(').count() == 1;
        let lines = script
            .split_inclusive('\n')
            .take_while(|line| line.starts_with(';') || is_setting(line));
        let (head, body) = script.split_at(lines.clone().map(str::len).sum());
        let settings = lines.filter(|line| is_setting(line));
        // A script that is one scope needs no reset, which costs more than most checks.
        let is_scope = |scope: &str| {
            !head.contains("global-decl") && !OUTLIVE_POP.iter().any(|it| scope.contains(it))
        };
        let shape = match body.strip_prefix(PUSH).is_some_and(is_scope) {
            true => Shape {
                persistent: Vec::new(),
                head,
                body,
                undo: POP,
            },
            false => Shape {
                persistent: Vec::new(),
                head: "",
                body: script,
                undo: RESET,
            },
        };
        if !piping.options_outlive_reset {
            return Some(shape);
        }
        let is_option = |line: &&str| line.starts_with("(set-option");
        // An option after the logic may be refused the first time, and hold the second.
        let mut after_options = settings.clone().skip_while(is_option);
        let is_late = after_options.any(|line| is_option(&line));
        // Models are on by default.
        let persistent = settings
            .filter(|line| is_option(line) && *line != "(set-option :produce-models true)\n");
        (!is_late && !body.contains("set-option")).then(|| Shape {
            persistent: persistent.collect(),
            ..shape
        })
    }

    pub fn is_scope(&self) -> bool {
        self.undo == POP
    }
}
