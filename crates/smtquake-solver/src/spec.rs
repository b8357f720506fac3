//! Reads `[NAME=]COMMAND [ARGS]` and finds the program that it names.

use std::env;
use std::path::{self, Path, PathBuf};

use rustix::fs::{Access, access};

use crate::Error;
use crate::product::launched_file;

#[derive(Debug, PartialEq, Eq)]
pub struct Spec {
    pub name: String,
    pub program: String,
    pub arguments: Vec<String>,
}

impl Spec {
    pub fn parse(spec: &str) -> Result<Spec, Error> {
        let bad = |reason| Error::BadSpec {
            spec: spec.to_owned(),
            reason,
        };
        let text = spec.trim();
        let is_name =
            |name: &str| !name.contains(['/', '\'', '"']) && !name.contains(char::is_whitespace);
        let (name, command) = match text.split_once('=') {
            Some(("", _)) => return Err(bad("the name before `=` is empty")),
            Some((name, command)) if is_name(name) => (Some(name), command.trim_start()),
            _ => (None, text),
        };

        let (program, rest) = split_after_existing_path(command).unzip();
        let words =
            shlex::split(rest.unwrap_or(command)).ok_or_else(|| bad("a quote is not closed"))?;
        let mut words = program.map(str::to_owned).into_iter().chain(words);
        let first_word = words.next().filter(|word| !word.is_empty());
        let program = first_word.ok_or_else(|| bad("it has no command"))?;
        let command: Vec<String> = [program.clone()].into_iter().chain(words).collect();
        let own = &command[launched_file(&command).unwrap_or(0)];
        let name = name
            .or(own.rsplit('/').next())
            .unwrap_or_default()
            .to_owned();
        Ok(Spec {
            name,
            program,
            arguments: command[1..].to_vec(),
        })
    }
}

/// Lets a path with spaces go unquoted: the longest run of leading words that names a file.
fn split_after_existing_path(command: &str) -> Option<(&str, &str)> {
    let spaces = command.match_indices(' ').map(|(at, _)| at);
    let ends = spaces.chain([command.len()]);
    ends.rev()
        .map(|end| command.split_at(end))
        .find(|(path, _)| Path::new(path).is_file())
}

/// The absolute path of a program. Links are kept, since some programs go by the name they are called by.
pub fn locate(program: &str) -> Result<PathBuf, Error> {
    // The shell leaves a `~` alone inside quotes and after `NAME=`.
    let in_home = program
        .strip_prefix("~/")
        .and_then(|rest| Some(env::home_dir()?.join(rest)));
    let path = in_home
        .or_else(|| search_path(program))
        .unwrap_or_else(|| program.into());
    if !path.exists() {
        Err(Error::NotFound(program.to_owned()))
    } else if !is_executable(&path) {
        Err(Error::NotExecutable(path))
    } else {
        path::absolute(&path).map_err(Error::at(&path))
    }
}

/// Looks a bare name up on PATH.
pub fn search_path(name: &str) -> Option<PathBuf> {
    let folders = env::var_os("PATH").filter(|_| !name.contains('/'))?;
    env::split_paths(&folders)
        .map(|folder| folder.join(name))
        .find(|path| is_executable(path))
}

pub fn is_executable(path: &Path) -> bool {
    path.is_file() && access(path, Access::EXEC_OK).is_ok()
}
