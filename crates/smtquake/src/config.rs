//! `smtquake.toml`: a campaign's settings, as the flags of `fuzz` that the command line leaves out.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command};
use toml::{Spanned, Value};

use crate::input::read_text;

const FILE: &str = "smtquake.toml";
const VERSION: i64 = 1;
/// The settings that name files. They start from the folder of the file that holds them.
const PATHS: [&str; 4] = ["seeds", "out", "known", "grammars"];

/// The words that the file adds to those which gave `given`.
pub fn words(command: &Command, given: &ArgMatches) -> Result<Vec<String>> {
    let named = given.get_one::<PathBuf>("config").map(PathBuf::as_path);
    let path = named.unwrap_or(Path::new(FILE));
    if given.get_flag("no_config") || (named.is_none() && !path.exists()) {
        return Ok(Vec::new());
    }
    let text = read_text(path)?;
    let at = |offset: usize, cause: &dyn std::fmt::Display| {
        anyhow!(
            "{}:{}: {cause}",
            path.display(),
            1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
        )
    };
    let table: BTreeMap<Spanned<String>, Value> = toml::from_str(&text)
        .map_err(|error| at(error.span().map_or(0, |span| span.start), &error.message()))?;
    // A later version's keys would be unknown, so the version speaks first.
    let (version, settings): (Vec<_>, Vec<_>) = table.iter().partition(|(key, _)| key.get_ref() == "version");
    let mut words = Vec::new();
    for (key, value) in version.into_iter().chain(settings) {
        let setting =
            Setting { command, folder: path.parent().unwrap_or(Path::new("")), key: key.get_ref(), value };
        words.extend(setting.words(given).map_err(|error| at(key.span().start, &error))?);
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
    fn words(&self, given: &ArgMatches) -> Result<Vec<String>> {
        let Setting { command, key, value, .. } = *self;
        if key == "version" {
            ensure!(
                value.as_integer() == Some(VERSION),
                "this smtquake reads only version {VERSION}; upgrade it"
            );
            return Ok(Vec::new());
        }
        let settings = || {
            command.get_arguments().filter(|arg| !["config", "no_config"].contains(&arg.get_id().as_str()))
        };
        let name = |arg: &Arg| arg.get_long().unwrap_or(arg.get_id().as_str()).to_owned();
        let Some(arg) = settings().find(|arg| name(arg) == key.replace('_', "-") || arg.get_id() == key)
        else {
            bail!(
                "`{key}` is no setting; these are: {}",
                settings().map(name).collect::<Vec<_>>().join(", ")
            );
        };
        let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        let words: Vec<String> =
            values.iter().filter_map(|it| self.word(arg, it).transpose()).collect::<Result<_>>()?;
        if let Err(error) = command.clone().try_get_matches_from(&words) {
            let message = error.to_string();
            bail!("{}", message.split("\n\n").next().unwrap_or_default().trim_start_matches("error: "));
        }
        let is_overridden = given.value_source(arg.get_id().as_str()) == Some(ValueSource::CommandLine);
        Ok(if is_overridden { Vec::new() } else { words })
    }

    fn word(&self, arg: &Arg, value: &Value) -> Result<Option<String>> {
        let (key, id) = (self.key, arg.get_id().as_str());
        let text = match (value, arg.get_action().takes_values()) {
            (Value::Boolean(is_on), false) => {
                return Ok(arg.get_long().filter(|_| *is_on).map(|long| format!("--{long}")));
            }
            (_, false) => bail!("`{key}` takes true or false"),
            (Value::String(text), _) if id == "grammars" && !self.folder.join(text).exists() => text.clone(),
            (Value::String(text), _) if PATHS.contains(&id) => self.folder.join(text).display().to_string(),
            (Value::String(text), _) if id == "solvers" => self.solver(text),
            (Value::String(text), _) => text.clone(),
            (Value::Integer(number), _) => number.to_string(),
            (Value::Float(number), _) => number.to_string(),
            _ => bail!("`{key}` takes a string or a number, or a list of those"),
        };
        Ok(Some(match arg.get_long() {
            Some(long) => format!("--{long}={text}"),
            None if text.starts_with('-') => format!("./{text}"),
            None => text,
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
        let is_relative = program.contains('/') && !program.trim_start_matches(['"', '\'']).starts_with('/');
        match self.folder.to_str().filter(|folder| is_relative && !folder.is_empty()).map(shlex::try_quote) {
            Some(Ok(folder)) => format!("{name}{folder}/{command}"),
            _ => spec.to_owned(),
        }
    }
}
