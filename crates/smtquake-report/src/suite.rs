//! A test in the form that its solver's regression suite runs.

use smtquake_solver::Answer;

use super::candidates::{OwnCheck, Step, Test};
use super::dossier::File;

/// Longer replies make no readable test.
const MOST_FAULTY_BYTES: usize = 2000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Suite {
    /// Runs `z3 model_validate=true FILE`, and compares all output with `.expected.out`.
    Z3,
    /// Takes the flags, a filter and the expected output from comments. Standard error must stay empty.
    Cvc5,
    /// Expects the `:status` before each check, or else `.expect`.
    Bitwuzla,
    /// Takes the flags from `.smt2.options`, and compares all output with `.smt2.gold`.
    Yices,
    Unknown,
}

pub struct Rendered {
    /// The script comes first.
    pub files: Vec<File>,
    /// The flags that it needs beside what the script sets.
    pub flags: Vec<String>,
    pub expected: String,
    /// Whether the suite compares only the lines that are answers.
    pub compares_only_answers: bool,
}

impl Suite {
    pub fn of(family: &str) -> Suite {
        match family {
            "z3" => Suite::Z3,
            "cvc5" | "cvc4" => Suite::Cvc5,
            "bitwuzla" => Suite::Bitwuzla,
            "yices2" => Suite::Yices,
            _ => Suite::Unknown,
        }
    }

    /// Where the files go.
    pub fn place(self) -> &'static str {
        match self {
            Suite::Z3 => "`regressions/smt2/` of z3test",
            Suite::Cvc5 => "`test/regress/cli/`, with a line in its `CMakeLists.txt`",
            Suite::Bitwuzla => "`test/regress/`, with a line in its `meson.build`",
            Suite::Yices => "`tests/regress/`",
            Suite::Unknown => "any suite that compares a script's output with a file",
        }
    }

    /// `None` if the suite has no way to say it.
    pub fn render(self, test: &Test, name: &str, flags: &[String]) -> Option<Rendered> {
        let has = |is_it: fn(&Step) -> bool| test.steps.iter().any(is_it);
        let ignores = has(|step| matches!(step, Step::Ignored(_)));
        let has_only_answers = !has(|step| matches!(step, Step::Truth(..) | Step::Core(_)));
        let compares_only_answers = ignores && matches!(self, Suite::Cvc5 | Suite::Bitwuzla);
        if (compares_only_answers && !has_only_answers)
            || (self != Suite::Cvc5 && !test.faulty_replies.is_empty())
        {
            return None;
        }
        let own_check = test
            .own_check
            .map_or(Some(None), |check| self.own_check(check).map(Some))?;
        let mut flags: Vec<String> = flags
            .iter()
            .cloned()
            .chain(own_check.map(str::to_owned))
            .collect();
        let expected: String = test
            .steps
            .iter()
            .filter_map(|step| self.reply(step))
            .map(|it| it + "\n")
            .collect();
        let has_statuses = self == Suite::Bitwuzla && has_only_answers && !expected.is_empty();
        let script = self.script(&test.steps, has_statuses);

        let file = |extension: &str, text: &str| File::new(format!("{name}.{extension}"), text);
        let command_line = shlex::try_join(flags.iter().map(String::as_str)).ok()?;
        // Quoting a word with `=` is needless here, and the suites do not.
        let is_plain = |flag: &String| {
            flag.chars()
                .all(|it| it.is_ascii_alphanumeric() || "-_=.,".contains(it))
        };
        let command_line = if flags.iter().all(is_plain) {
            flags.join(" ")
        } else {
            command_line
        };
        let comment = if flags.is_empty() {
            String::new()
        } else {
            format!("; COMMAND-LINE: {command_line}\n")
        };
        let files = match self {
            Suite::Z3 => {
                let parameters = flags
                    .iter()
                    .filter(|it| !it.starts_with('-'))
                    .filter_map(|it| it.split_once('='));
                let options: String = parameters
                    .map(|(name, value)| set_option(name, value))
                    .collect();
                // Saying so in the file too lets it fail in the same way when it is run by hand.
                let options = set_option("model_validate", "true") + &options;
                flags.clear();
                vec![
                    file("smt2", &(options + &script)),
                    file("expected.out", &expected),
                ]
            }
            Suite::Cvc5 => {
                vec![file(
                    "smt2",
                    &(comment + &cvc5_directives(test, ignores, &expected)? + &script),
                )]
            }
            Suite::Bitwuzla => {
                let ignoring = if ignores { "; ignore output\n" } else { "" };
                let options = as_options(&std::mem::take(&mut flags))?;
                let mut files = vec![file("smt2", &format!("{ignoring}{options}{script}"))];
                files.extend((!has_only_answers).then(|| file("expect", &expected)));
                files
            }
            Suite::Yices => {
                let mut files = vec![file("smt2", &script), file("smt2.gold", &expected)];
                files.extend(
                    (!flags.is_empty()).then(|| file("smt2.options", &(flags.join(" ") + "\n"))),
                );
                files
            }
            Suite::Unknown => vec![
                file("smt2", &(comment + &script)),
                file("expected", &expected),
            ],
        };
        Some(Rendered {
            files,
            flags,
            expected,
            compares_only_answers,
        })
    }

    /// z3's suite always checks models.
    fn own_check(self, check: OwnCheck) -> Option<&'static str> {
        match (self, check) {
            (Suite::Z3, OwnCheck::Core) => Some("smt.core.validate=true"),
            (Suite::Cvc5, OwnCheck::Model) => Some("--check-models"),
            (Suite::Cvc5, OwnCheck::Core) => Some("--check-unsat-cores"),
            _ => None,
        }
    }

    /// What the family's solvers print for a step when they are right.
    fn reply(self, step: &Step) -> Option<String> {
        Some(match (step, self) {
            (Step::Silent(_) | Step::Ignored(_), _) => return None,
            (Step::Check(_, answer), _) => word(*answer).into(),
            (Step::Truth(name, truth), _) => format!("(({name} {truth}))"),
            (Step::Core(name), Suite::Cvc5) => format!("(\n{name}\n)"),
            (Step::Core(name), _) => format!("({name})"),
        })
    }

    fn script(self, steps: &[Step], has_statuses: bool) -> String {
        let (mut script, mut has_logic) = (String::new(), false);
        for step in steps {
            let command = match step {
                Step::Check(check, answer) if has_statuses => {
                    format!("(set-info :status {})\n{check}", word(*answer))
                }
                Step::Ignored(query) if !matches!(self, Suite::Cvc5 | Suite::Bitwuzla) => {
                    let channel = |name| set_option("regular-output-channel", name);
                    format!(
                        "{}{query}\n{}",
                        channel("\"/dev/null\""),
                        channel("\"stdout\"").trim_end()
                    )
                }
                Step::Silent(text) | Step::Check(text, _) | Step::Ignored(text) => text.clone(),
                Step::Truth(name, _) => format!("(get-value ({name}))"),
                Step::Core(_) => "(get-unsat-core)".into(),
            };
            // With no logic cvc5 takes `ALL`, but warns of it on standard error.
            let head = command
                .trim_start_matches(['(', ' ', '\n', '\t'])
                .split([' ', '\n', '\t', ')'])
                .next();
            match head {
                Some("reset") => has_logic = false,
                Some("set-logic") => has_logic = true,
                Some("set-option" | "set-info") => {}
                _ if self == Suite::Cvc5 && !has_logic => {
                    script += "(set-logic ALL)\n";
                    has_logic = true;
                }
                _ => {}
            }
            script += &format!("{command}\n");
        }
        script
    }
}

fn word(answer: Answer) -> &'static str {
    if answer == Answer::Sat {
        "sat"
    } else {
        "unsat"
    }
}

fn set_option(name: &str, value: &str) -> String {
    format!("(set-option :{name} {value})\n")
}

/// With one space for each run of white space.
pub fn on_one_line(text: &str) -> String {
    text.split_ascii_whitespace().collect::<Vec<_>>().join(" ")
}

fn cvc5_directives(test: &Test, ignores: bool, expected: &str) -> Option<String> {
    if let Some((last, others)) = test.faulty_replies.split_last() {
        (test.faulty_replies.concat().len() <= MOST_FAULTY_BYTES).then_some(())?;
        let quoted = |reply: &String| format!("'{}'", on_one_line(reply).replace('\'', r"'\''"));
        let filters: String = others
            .iter()
            .map(|reply| format!(" | grep -F {}", quoted(reply)))
            .collect();
        let scrubber = format!("tr -s '[:space:]' ' '{filters} | grep -cF {}", quoted(last));
        return Some(format!(
            "; The filter counts how often the faulty reply comes.\n; SCRUBBER: {scrubber}\n; EXPECT: 0\n"
        ));
    }
    let mut directives = String::from(if ignores {
        "; SCRUBBER: grep -E '^(sat|unsat|unknown)$'\n"
    } else {
        ""
    });
    directives.extend(expected.lines().map(|line| format!("; EXPECT: {line}\n")));
    directives.extend(expected.is_empty().then_some("; EXIT: 0\n"));
    Some(directives)
}

/// Bitwuzla's flags as commands, so that the file needs nothing beside it.
fn as_options(flags: &[String]) -> Option<String> {
    let (mut options, mut words) = (String::new(), flags.iter().peekable());
    while let Some(word) = words.next() {
        let flag = word.strip_prefix("--").or(word.strip_prefix('-'))?;
        let (name, value) = match (flag.split_once('='), flag.strip_prefix("no-")) {
            (Some(setting), _) => setting,
            (_, Some(negated)) => (negated, "false"),
            _ => (
                flag,
                words
                    .next_if(|next| !next.starts_with('-'))
                    .map_or("true", String::as_str),
            ),
        };
        let is_literal = ["true", "false"].contains(&value) || value.parse::<u64>().is_ok();
        let value = if is_literal {
            value.to_owned()
        } else {
            format!("\"{value}\"")
        };
        options.extend((name != "lang").then(|| set_option(name, &value)));
    }
    Some(options)
}
