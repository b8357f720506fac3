//! A bug as a test in its solver's own regression suite.

use smtquake_lang::eval::refute;
use smtquake_lang::sexpr::{Forest, Sexpr};
use smtquake_solver::{Answer, Reply};

use super::dossier::File;
use crate::oracle::is_check;
use crate::oracle::{Document, Kind, is_sampled_sat};
use crate::store::Listed;

/// The files have no expected output where we cannot prove one.
pub fn files(document: &Document, bug: &Listed, reply: &Reply) -> Vec<File> {
    let name = format!("smtquake-{}", bug.id);
    let file = |extension: &str, text: String| File { name: format!("{name}.{extension}"), text };
    let (script, answers) = (script(document.text(), bug), answers(document, bug, reply));
    let lines = |prefix: &str| {
        answers.iter().flatten().map(|answer| format!("{prefix}{answer}\n")).collect::<String>()
    };
    let expected = |extension| answers.as_ref().map(|_| file(extension, lines("")));
    let flags = &bug.command[1.min(bug.command.len())..];
    let own_check = |option: &str| match bug.finding.kind {
        Kind::InvalidModel if !script.contains(option) => format!("(set-option :{option} true)\n"),
        _ => String::new(),
    };
    let files = match bug.family.as_str() {
        "z3" => {
            let settings = flags
                .iter()
                .filter_map(|flag| flag.split_once('='))
                .filter(|(name, _)| !name.starts_with('-'));
            let settings: String =
                settings.map(|(name, value)| format!("(set-option :{name} {value})\n")).collect();
            [Some(file("smt2", settings + &own_check("model_validate") + &script)), expected("expected.out")]
        }
        "cvc5" | "cvc4" => {
            let command_line = if flags.is_empty() {
                String::new()
            } else {
                format!("; COMMAND-LINE: {}\n", flags.join(" "))
            };
            [
                Some(file(
                    "smt2",
                    command_line + &lines("; EXPECT: ") + &own_check("check-models") + &script,
                )),
                None,
            ]
        }
        "bitwuzla" => match answers.as_deref() {
            Some([only]) => [Some(file("smt2", format!("(set-info :status {only})\n{script}"))), None],
            _ => [Some(file("smt2", script)), expected("expect")],
        },
        "yices2" => [Some(file("smt2", script)), expected("smt2.gold")],
        _ => [Some(file("smt2", script)), expected("expected")],
    };
    files.into_iter().flatten().collect()
}

/// The trigger up to the check that fails, with nothing that prints but the checks.
fn script(text: &str, bug: &Listed) -> String {
    let Ok(forest) = Forest::read(text) else { return text.to_owned() };
    let is_crash = bug.finding.kind == Kind::Crash;
    let is_query = |command: &Sexpr| command.head().is_some_and(|head| head.starts_with("get-"));
    let mut checks = 0;
    let commands = forest.roots().filter(|command| is_crash || !is_query(command)).take_while(|command| {
        let is_wanted = is_crash || checks <= bug.finding.check;
        checks += usize::from(is_check(*command));
        is_wanted
    });
    commands.map(|command| format!("{}\n", command.text())).collect()
}

/// Checks before the one that fails keep the answers that the solver gave.
fn answers(document: &Document, bug: &Listed, reply: &Reply) -> Option<Vec<&'static str>> {
    let (script, finding) = (document.script()?, &bug.finding);
    let is_crash = finding.kind == Kind::Crash;
    let last = if is_crash { document.check_count().checked_sub(1)? } else { finding.check };
    let answer = |check: usize| match (reply.checks.get(check).map(|it| it.answer), finding.kind) {
        (Some(Answer::Sat), _) if check < finding.check => Some("sat"),
        (Some(Answer::Unsat), _) if check < finding.check => Some("unsat"),
        (_, Kind::WrongUnsat) if check == finding.check && finding.proved => Some("sat"),
        (_, Kind::InvalidCore) if check == finding.check => Some("unsat"),
        _ if refute(&script.terms, &script.query(check).assertions).is_some() => Some("unsat"),
        _ => is_sampled_sat(script, check).then_some("sat"),
    };
    // A crash may need its queries, whose replies we cannot foretell.
    (0..=last).map(answer).collect::<Option<_>>().filter(|_| !is_crash || !document.text().contains("(get-"))
}
