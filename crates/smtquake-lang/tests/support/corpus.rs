//! The corpus of SMT-LIB files beside the workspace.

use std::fs;
use std::path::{Path, PathBuf};

use smtquake_lang::sexpr::{Forest, Sexpr};
use smtquake_solver::options;

pub struct File {
    /// The path inside the corpus.
    pub name: String,
    pub text: String,
}

/// `$SMTQUAKE_CORPUS`, or `../shared/corpus` from the workspace's root.
fn root() -> PathBuf {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/corpus");
    std::env::var_os("SMTQUAKE_CORPUS").map_or_else(beside, PathBuf::from)
}

/// The `.smt2` files under a folder of the corpus, by name.
pub fn files(folder: &str) -> Vec<File> {
    let root = root();
    let (mut pending, mut files) = (vec![root.join(folder)], Vec::new());
    while let Some(path) = pending.pop() {
        if path.extension().is_some_and(|extension| extension == "smt2") {
            let name = path.strip_prefix(&root).unwrap().display().to_string();
            files.push(File { name, text: String::from_utf8_lossy(&fs::read(&path).unwrap()).into() });
        } else if path.is_dir() {
            pending.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        }
    }
    assert!(!files.is_empty(), "no .smt2 file is under {}", root.join(folder).display());
    files.sort_by(|a, b| a.name.cmp(&b.name));
    files
}

fn is_check(command: Sexpr) -> bool {
    command.head().is_some_and(|head| head.starts_with("check-sat"))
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
    let preamble = if models { "(set-option :produce-models true)\n" } else { "" };
    let (mut text, mut checks) = (String::from(preamble), 0);
    for command in forest.roots().take_while(|command| command.head() != Some("exit")) {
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
