//! `smtquake.toml`: settings, as the flags of `fuzz`. Each command takes those that mean the same to it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command};
use smtquake_files::input::read_settings;
use toml::{Spanned, Value};

use crate::commands::fuzz;

const FILE: &str = "smtquake.toml";
const VERSION: i64 = 1;
/// The settings that name files. They start from the folder of the file that holds them.
const PATHS: [&str; 4] = ["seeds", "out", "known", "grammars"];

/// The long flags of `fuzz` that a command takes from the file, by the command's last word.
fn shared_with(command: &str) -> &'static [&'static str] {
    match command {
        "check" | "replay" | "learn" => &["solver", "trust-option", "timeout", "memory", "oracle"],
        "reduce" | "bisect" | "coverage" => &["solver", "trust-option", "timeout", "memory"],
        "generate" | "sample" => &["solver"],
        "report" => &["out", "known"],
        "bugs" => &["out"],
        _ => &[],
    }
}

/// Gives `--config` and `--no-config` to the commands that read the file.
pub fn with_flags(command: Command) -> Command {
    let names: Vec<String> = command
        .get_subcommands()
        .map(|it| it.get_name().to_owned())
        .collect();
    let command = names.iter().fold(command, |command, name| {
        command.mut_subcommand(name, with_flags)
    });
    if shared_with(command.get_name()).is_empty()
        || command.get_arguments().any(|arg| arg.get_id() == "config")
    {
        return command;
    }
    let config = Arg::new("config")
        .long("config")
        .value_name("FILE")
        .value_parser(clap::value_parser!(PathBuf));
    let no_config = Arg::new("no_config")
        .long("no-config")
        .action(ArgAction::SetTrue)
        .conflicts_with("config");
    command
        .next_help_heading(None)
        .arg(config.help("Settings, which flags override [default: smtquake.toml, if it is there]"))
        .arg(no_config.help("Read no settings from a file"))
}

/// The program's words, with the settings that they leave out. It exits if they are wrong as they are.
pub fn complete(program: &Command, mut words: Vec<OsString>) -> Result<Vec<OsString>> {
    let matches = program.clone().get_matches_from(&words);
    let (mut command, mut given, mut position) = (program, &matches, 1);
    while let Some((name, inner)) = given.subcommand() {
        (command, given) = (command.find_subcommand(name).unwrap_or(command), inner);
        position += 1 + words[position..]
            .iter()
            .position(|word| word == name)
            .unwrap_or(0);
    }
    let settings = match command.get_name() {
        "fuzz" => self::words(given)?,
        name if shared_with(name).is_empty() => Vec::new(),
        _ => shared_words(command, given)?,
    };
    words.splice(position..position, settings.into_iter().map(Into::into));
    Ok(words)
}

/// The words that the file adds to those of `fuzz` which gave `given`.
pub fn words(given: &ArgMatches) -> Result<Vec<String>> {
    let open = read(given)?
        .into_iter()
        .filter(|(arg, _)| !is_given(given, arg.get_id().as_str()));
    Ok(open.flat_map(|(_, words)| words).collect())
}

fn shared_words(command: &Command, given: &ArgMatches) -> Result<Vec<String>> {
    // These name what is run in another way than by --solver.
    let runs_something_else = ["command", "git", "releases"]
        .iter()
        .any(|id| is_given(given, id));
    let mut all = Vec::new();
    for (setting, mut words) in if is_given(given, "command") {
        Vec::new()
    } else {
        read(given)?
    } {
        let Some(long) = setting
            .get_long()
            .filter(|long| shared_with(command.get_name()).contains(long))
        else {
            continue;
        };
        let is_it = |arg: &&Arg| match long {
            "out" => arg.get_id() == "folder",
            _ => {
                arg.get_long() == Some(long)
                    || arg.get_all_aliases().is_some_and(|all| all.contains(&long))
            }
        };
        let own = command
            .get_arguments()
            .find(is_it)
            .filter(|arg| !is_given(given, arg.get_id().as_str()));
        match own {
            Some(_) if long == "solver" && runs_something_else => {}
            Some(own) if own.is_positional() => {
                let folder = words.last().and_then(|word| word.strip_prefix("--out="));
                all.extend(folder.map(as_positional));
            }
            Some(own) => {
                if !matches!(own.get_action(), ArgAction::Append) {
                    words.truncate(1);
                }
                all.extend(words);
            }
            None => {}
        }
    }
    Ok(all)
}

fn is_given(given: &ArgMatches, id: &str) -> bool {
    given.try_contains_id(id).unwrap_or(false)
        && given.value_source(id) == Some(ValueSource::CommandLine)
}

fn as_positional(path: &str) -> String {
    if path.starts_with('-') {
        format!("./{path}")
    } else {
        path.to_owned()
    }
}

/// Each setting of the file, as a flag of `fuzz` and its words.
fn read(given: &ArgMatches) -> Result<Vec<(Arg, Vec<String>)>> {
    let command = &fuzz::Arguments::command();
    let named = given.get_one::<PathBuf>("config").map(PathBuf::as_path);
    let path = named.unwrap_or(Path::new(FILE));
    if given.get_flag("no_config") || (named.is_none() && !path.exists()) {
        return Ok(Vec::new());
    }
    let text = read_settings(path)?;
    let at = |offset: usize, cause: &dyn std::fmt::Display| {
        anyhow!(
            "{}:{}: {cause}",
            path.display(),
            1 + text
                .bytes()
                .take(offset)
                .filter(|&byte| byte == b'\n')
                .count()
        )
    };
    let table: BTreeMap<Spanned<String>, Value> = toml::from_str(&text)
        .map_err(|error| at(error.span().map_or(0, |span| span.start), &error.message()))?;
    // A later version's keys would be unknown, so the version speaks first.
    let (version, settings): (Vec<_>, Vec<_>) = table
        .iter()
        .partition(|(key, _)| key.get_ref() == "version");
    let mut words = Vec::new();
    for (key, value) in version.into_iter().chain(settings) {
        let setting = Setting {
            command,
            folder: path.parent().unwrap_or(Path::new("")),
            key: key.get_ref(),
            value,
        };
        words.extend(
            setting
                .words()
                .map_err(|error| at(key.span().start, &error))?,
        );
    }
    Ok(words)
}

struct Setting<'s> {
    command: &'s Command,
    folder: &'s Path,
    key: &'s str,
    value: &'s Value,
}

impl Setting<'_> {
    fn words(&self) -> Result<Option<(Arg, Vec<String>)>> {
        let Setting {
            command,
            key,
            value,
            ..
        } = *self;
        if key == "version" {
            ensure!(
                value.as_integer() == Some(VERSION),
                "this smtquake reads only version {VERSION}; upgrade it"
            );
            return Ok(None);
        }
        let settings = || {
            command
                .get_arguments()
                .filter(|arg| !["config", "no_config"].contains(&arg.get_id().as_str()))
        };
        let name = |arg: &Arg| arg.get_long().unwrap_or(arg.get_id().as_str()).to_owned();
        let Some(arg) =
            settings().find(|arg| name(arg) == key.replace('_', "-") || arg.get_id() == key)
        else {
            bail!(
                "`{key}` is no setting; these are: {}",
                settings().map(name).collect::<Vec<_>>().join(", ")
            );
        };
        let values = value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice);
        let words: Vec<String> = values
            .iter()
            .filter_map(|it| self.word(arg, it).transpose())
            .collect::<Result<_>>()?;
        if let Err(error) = command.clone().try_get_matches_from(&words) {
            let message = error.to_string();
            bail!(
                "{}",
                message
                    .split("\n\n")
                    .next()
                    .unwrap_or_default()
                    .trim_start_matches("error: ")
            );
        }
        Ok(Some((arg.clone(), words)))
    }

    fn word(&self, arg: &Arg, value: &Value) -> Result<Option<String>> {
        let (key, id) = (self.key, arg.get_id().as_str());
        let text = match (value, arg.get_action().takes_values()) {
            (Value::Boolean(is_on), false) => {
                return Ok(arg
                    .get_long()
                    .filter(|_| *is_on)
                    .map(|long| format!("--{long}")));
            }
            (_, false) => bail!("`{key}` takes true or false"),
            (Value::String(text), _) if id == "grammars" && !self.folder.join(text).exists() => {
                text.clone()
            }
            (Value::String(text), _) if PATHS.contains(&id) => {
                self.folder.join(text).display().to_string()
            }
            (Value::String(text), _) if id == "solvers" => self.solver(text),
            (Value::String(text), _) => text.clone(),
            (Value::Integer(number), _) => number.to_string(),
            (Value::Float(number), _) => number.to_string(),
            _ => bail!("`{key}` takes a string or a number, or a list of those"),
        };
        Ok(Some(match arg.get_long() {
            Some(long) => format!("--{long}={text}"),
            None => as_positional(&text),
        }))
    }

    /// `[NAME=]COMMAND`, with our folder before a program's relative path.
    fn solver(&self, spec: &str) -> String {
        let name = spec
            .split_once('=')
            .filter(|(name, _)| !name.contains(['/', ' ']))
            .map_or(0, |(name, _)| name.len() + 1);
        let (name, command) = spec.split_at(name);
        let program = command.split(' ').next().unwrap_or_default();
        let is_relative =
            program.contains('/') && !program.trim_start_matches(['"', '\'']).starts_with('/');
        match self
            .folder
            .to_str()
            .filter(|folder| is_relative && !folder.is_empty())
            .map(shlex::try_quote)
        {
            Some(Ok(folder)) => format!("{name}{folder}/{command}"),
            _ => spec.to_owned(),
        }
    }
}
