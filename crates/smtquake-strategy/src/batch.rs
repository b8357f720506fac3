//! A case that is many small ones: after its declarations come parts that have no bearing on each other.

use std::ops::Range;
use std::time::Duration;

use smtquake_lang::{Command, Script};

use crate::Case;

pub struct Batch<'c> {
    case: &'c Case,
    /// The number of settings and declarations before the first part.
    head: usize,
    parts: Vec<Part>,
}

/// A `push` up to its `pop`, or one question.
struct Part {
    commands: Range<usize>,
    checks: Range<usize>,
}

/// What became of a part, or of a case that has none.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// Whether evaluation confirmed or refuted the answer.
    pub is_judged: bool,
    pub has_timed_out: bool,
    /// Zero if it was passed over.
    pub cost: Duration,
    /// A model that was found true, of a check for which we knew none.
    pub new_witness: Option<String>,
}

impl<'c> Batch<'c> {
    /// `None` unless the case has that form, with two parts or more.
    pub fn of(case: &'c Case) -> Option<Batch<'c>> {
        let commands = &case.script.commands;
        let is_head = |it: &&Command| {
            it.is_declaration() || matches!(it, Command::SetOption(..) | Command::SetLogic(_))
        };
        let head = commands.iter().take_while(is_head).count();
        let (mut parts, mut start, mut checks) = (Vec::new(), head, 0);
        while let Some(first) = commands.get(start) {
            let rest = &commands[start + 1..];
            let length = match first {
                Command::Ask(_) => 1,
                Command::Push(1) => {
                    let inside = rest
                        .iter()
                        .position(|it| matches!(it, Command::Push(_) | Command::Pop(_)))?;
                    (rest[inside] == Command::Pop(1)).then_some(inside + 2)?
                }
                _ => return None,
            };
            let own = commands[start..start + length]
                .iter()
                .filter(|it| it.is_check())
                .count();
            parts.push(Part {
                commands: start..start + length,
                checks: checks..checks + own,
            });
            (start, checks) = (start + length, checks + own);
        }
        (parts.len() > 1).then_some(Batch { case, head, parts })
    }

    pub fn part_count(&self) -> usize {
        self.parts.len()
    }

    /// The case with only these parts, which are one at least.
    pub fn slice(&self, parts: Range<usize>) -> Case {
        let (first, last) = (&self.parts[parts.start], &self.parts[parts.end - 1]);
        let own = &self.case.script.commands[first.commands.start..last.commands.end];
        Case {
            script: self.with_head(own.iter()),
            expect: self.case.expect[first.checks.start..last.checks.end].to_vec(),
        }
    }

    /// A script of these parts, with the separator after the head and after each part.
    pub fn separated(&self, parts: &[usize], separator: &Command) -> Script {
        let commands = |&part: &usize| {
            self.case.script.commands[self.parts[part].commands.clone()]
                .iter()
                .chain([separator])
        };
        self.with_head(
            [separator]
                .into_iter()
                .chain(parts.iter().flat_map(commands)),
        )
    }

    fn with_head<'r>(&'r self, rest: impl Iterator<Item = &'r Command>) -> Script {
        let script = &self.case.script;
        Script {
            terms: script.terms.clone(),
            commands: script.commands[..self.head]
                .iter()
                .chain(rest)
                .cloned()
                .collect(),
            doubt: None,
        }
    }
}

#[test]
fn only_independent_parts_make_a_batch() {
    let case = |text: &str| {
        let script =
            smtquake_lang::read::read_script(&format!("(declare-const p Bool){text}")).unwrap();
        Case {
            expect: vec![crate::Expect::Nothing; script.check_count()],
            script,
        }
    };
    let part = "(push 1)(assert p)(check-sat)(pop 1)";
    let whole = case(&format!("{part}(simplify p){part}"));
    let batch = Batch::of(&whole).unwrap();
    let last = batch.slice(1..3);
    assert_eq!(
        (
            batch.part_count(),
            last.expect.len(),
            last.script.commands.len()
        ),
        (3, 1, 6)
    );
    for other in [
        part.into(),
        format!("(assert p){part}{part}"),
        format!("(push 1){part}{part}"),
        format!("{part}{part}(check-sat)"),
    ] {
        assert!(Batch::of(&case(&other)).is_none(), "{other}");
    }
}
