//! A corpus file as it is sent to a solver.

use smtquake_lang::sexpr::{Forest, Sexpr};
use smtquake_solver::options;

fn is_check(command: Sexpr) -> bool {
    command
        .head()
        .is_some_and(|head| head.starts_with("check-sat"))
}

fn is_kept(command: Sexpr) -> bool {
    let item = |position| command.item(position).map_or("", Sexpr::text);
    match command.head().unwrap_or_default() {
        "set-option" => options::is_safe(item(1).trim_start_matches(':'), item(2)),
        "set-info" | "echo" | "eval" | "simplify" | "apply" | "include" => false,
        head => !head.starts_with("get-"),
    }
}

/// The file's own commands, less those that print or are unsafe, and how many checks they hold.
pub fn for_solver(forest: &Forest, models: bool) -> (String, usize) {
    let preamble = if models {
        "(set-option :produce-models true)\n"
    } else {
        ""
    };
    let (mut text, mut checks) = (String::from(preamble), 0);
    let commands = forest.roots();
    for command in commands.take_while(|command| command.head() != Some("exit")) {
        if is_kept(command) {
            text.extend([command.text(), "\n"]);
        }
        if is_check(command) {
            checks += 1;
            text.push_str(if models { "(get-model)\n" } else { "" });
        } else if command.head() == Some("reset") {
            text.push_str(preamble);
        }
    }
    (text, checks)
}
