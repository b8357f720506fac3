//! A test in the form that its solver's regression suite runs.

use smtquake_solver::Answer;
use smtquake_solver::suite::{Suite, SuiteTest, set_option};

use super::candidates::{OwnCheck, Step, Test};
use super::dossier::File;

pub struct Rendered {
    /// The script comes first.
    pub files: Vec<File>,
    /// The flags that it needs beside what the script sets.
    pub flags: Vec<String>,
    pub expected: String,
    /// Whether the suite compares only the lines that are answers.
    pub compares_only_answers: bool,
}

/// `None` if the suite has no way to say it.
pub fn render(suite: &Suite, test: &Test, name: &str, flags: &[String]) -> Option<Rendered> {
    let has = |is_it: fn(&Step) -> bool| test.steps.iter().any(is_it);
    let ignores_replies = has(|step| matches!(step, Step::Ignored(_)));
    let has_only_answers = !has(|step| matches!(step, Step::Truth(..) | Step::Core(_)));
    let compares_only_answers = ignores_replies && suite.can_keep_only_answers;
    if (compares_only_answers && !has_only_answers)
        || (!suite.can_forbid_replies && !test.faulty_replies.is_empty())
    {
        return None;
    }
    let mut flags = flags.to_vec();
    match test.own_check {
        Some(OwnCheck::Model) => flags.push(suite.model_check_flag?.into()),
        Some(OwnCheck::Core) => flags.push(suite.core_check_flag?.into()),
        None => {}
    }
    let replies = test.steps.iter().filter_map(|step| reply(suite, step));
    let expected: String = replies.map(|it| it + "\n").collect();
    let has_statuses = suite.reads_statuses && has_only_answers && !expected.is_empty();
    let written = (suite.files)(&SuiteTest {
        script: &script(suite, &test.steps, has_statuses),
        flags: &flags,
        expected: &expected,
        ignores_replies,
        has_only_answers,
        forbidden_replies: &Vec::from_iter(test.faulty_replies.iter().map(|it| on_one_line(it))),
    })?;
    let file = |(extension, text)| File::new(format!("{name}.{extension}"), text);
    Some(Rendered {
        files: written.files.into_iter().map(file).collect(),
        flags: if written.sets_flags { vec![] } else { flags },
        expected,
        compares_only_answers,
    })
}

/// What the family's solvers print for a step when they are right.
fn reply(suite: &Suite, step: &Step) -> Option<String> {
    Some(match step {
        Step::Silent(_) | Step::Ignored(_) => return None,
        Step::Check(_, answer) => word(*answer).into(),
        Step::Truth(name, truth) => format!("(({name} {truth}))"),
        Step::Core(name) => format!("({0}{name}{0})", suite.core_padding),
    })
}

fn script(suite: &Suite, steps: &[Step], has_statuses: bool) -> String {
    let (mut script, mut has_logic) = (String::new(), false);
    for step in steps {
        let command = match step {
            Step::Check(check, answer) if has_statuses => {
                format!("(set-info :status {})\n{check}", word(*answer))
            }
            Step::Ignored(query) if !suite.can_keep_only_answers => {
                let channel = |name| set_option("regular-output-channel", name);
                let [silence, restore] = ["\"/dev/null\"", "\"stdout\""].map(channel);
                format!("{silence}{query}\n{}", restore.trim_end())
            }
            Step::Silent(text) | Step::Check(text, _) | Step::Ignored(text) => text.clone(),
            Step::Truth(name, _) => format!("(get-value ({name}))"),
            Step::Core(_) => "(get-unsat-core)".into(),
        };
        let inside = command.trim_start_matches(['(', ' ', '\n', '\t']);
        match inside.split([' ', '\n', '\t', ')']).next() {
            Some("reset") => has_logic = false,
            Some("set-logic") => has_logic = true,
            Some("set-option" | "set-info") => {}
            _ if suite.needs_logic && !has_logic => {
                script += "(set-logic ALL)\n";
                has_logic = true;
            }
            _ => {}
        }
        script += &format!("{command}\n");
    }
    script
}

fn word(answer: Answer) -> &'static str {
    match answer {
        Answer::Sat => "sat",
        _ => "unsat",
    }
}

/// With one space for each run of white space.
pub fn on_one_line(text: &str) -> String {
    text.split_ascii_whitespace().collect::<Vec<_>>().join(" ")
}
