//! `smtquake.toml`. Its keys are the long flags of `fuzz`, and a command takes those for which it got no flag.

mod values;

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use clap::Args;
use clap::builder::TypedValueParser;
use serde::Deserialize;
use smtquake_campaign::cluster::SettingsFile;
use smtquake_campaign::{Shard, Steering};
use smtquake_files::input::read_settings;
use smtquake_solver::tier::Tier;
use toml::{Spanned, Table, Value};

use crate::parsers;
use values::{List, Names, One, Switch};
pub use values::{Percent, Time, fill};

const FILE: &str = "smtquake.toml";
const VERSION: i64 = 1;

#[derive(Args, Debug)]
pub struct ConfigFlags {
    /// Settings, which flags override [default: smtquake.toml, if it is there]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Read no settings from a file
    #[arg(long, conflicts_with = "config")]
    no_config: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    pub seeds: List<PathBuf>,
    #[serde(alias = "solvers")]
    pub solver: List<String>,
    #[serde(alias = "trusted-options")]
    pub trust_option: List<String>,
    pub timeout: One<Time>,
    pub memory: One<NonZeroU32>,
    #[serde(alias = "oracles")]
    pub oracle: Names,
    pub time: One<Time>,
    pub tests: One<NonZeroU64>,
    pub jobs: One<NonZeroUsize>,
    pub out: One<PathBuf>,
    pub shard: One<Shard>,
    pub max_disk: One<NonZeroU32>,
    pub no_reduce: Switch,
    pub reduce_share: One<Percent>,
    pub known: List<PathBuf>,
    pub base: One<String>,
    pub fresh: Switch,
    pub uniform: Switch,
    pub feedback: One<Steering>,
    pub changed: One<String>,
    pub verbose: Switch,
    pub json: Switch,
    #[serde(alias = "strategies")]
    pub strategy: Names,
    #[serde(alias = "layers")]
    pub layer: Names,
    pub without: Names,
    #[serde(alias = "theories")]
    pub theory: Names,
    #[serde(alias = "operators")]
    pub operator: Names,
    #[serde(alias = "grammars")]
    pub grammar: List<PathBuf>,
    pub logic: One<String>,
    pub tactic: Names,
    pub option: Names,
    pub tier: One<Tier>,
    pub fail_on: List<Tier>,
    pub self_check: One<Percent>,
    pub proofs: One<Percent>,
    pub rng_seed: One<u64>,
    pub storm_depth: One<NonZeroU32>,
    pub storm_assertions: One<NonZeroU32>,
}

impl ConfigFlags {
    pub fn file(&self) -> Result<Option<SettingsFile>> {
        let path = self.config.clone().unwrap_or(FILE.into());
        if self.no_config || (self.config.is_none() && !path.exists()) {
            return Ok(None);
        }
        let text = read_settings(&path)?;
        Ok(Some(SettingsFile { path, text }))
    }

    pub fn read(&self) -> Result<Config> {
        Config::of(self.file()?.as_ref())
    }
}

impl Config {
    pub fn of(file: Option<&SettingsFile>) -> Result<Config> {
        let Some(SettingsFile { path, text }) = file else {
            return Ok(Config::default());
        };
        let at = |offset: usize, cause: &str| {
            let line = 1 + text.bytes().take(offset).filter(|&it| it == b'\n').count();
            anyhow!("{}:{line}: {cause}", path.display())
        };
        let mut entries: BTreeMap<Spanned<String>, Value> = toml::from_str(text)
            .map_err(|error| at(error.span().map_or(0, |it| it.start), error.message()))?;
        // A later version's keys would be unknown, so the version speaks first.
        if let Some((key, version)) = entries.remove_entry("version")
            && version.as_integer() != Some(VERSION)
        {
            let cause = format!("this smtquake reads only version {VERSION}; upgrade it");
            return Err(at(key.span().start, &cause));
        }
        let mut table = Table::new();
        for (key, value) in entries {
            table.insert(key.get_ref().replace('_', "-"), value);
            // Reading it as it grows finds the line of a mistake.
            if let Err(error) = Config::of_table(&table) {
                return Err(at(
                    key.span().start,
                    &explain(key.get_ref(), &error.to_string()),
                ));
            }
        }
        let mut config = Config::of_table(&table)?;
        config.start_paths_at(path.parent().unwrap_or(Path::new("")));
        Ok(config)
    }

    fn of_table(table: &Table) -> Result<Config> {
        let config: Config = table
            .clone()
            .try_into()
            .map_err(|error: toml::de::Error| anyhow!("{}", error.message()))?;
        ensure_known(&config.strategy, parsers::strategy_names())?;
        ensure_known(&config.layer, parsers::layer_names())?;
        ensure_known(&config.without, parsers::part_names())?;
        ensure_known(&config.theory, parsers::theory_names())?;
        ensure_known(&config.oracle, parsers::oracle_names())?;
        Ok(config)
    }

    fn start_paths_at(&mut self, folder: &Path) {
        let paths = self
            .seeds
            .0
            .iter_mut()
            .chain(&mut self.known.0)
            .chain(&mut self.out.0);
        // A grammar that is no file is a theory's name.
        let grammars = self
            .grammar
            .0
            .iter_mut()
            .filter(|it| folder.join(it).exists());
        paths
            .chain(grammars)
            .for_each(|path| *path = folder.join(&path));
        for spec in self.solver.0.iter_mut().chain(&mut self.base.0) {
            *spec = solver_in(folder, spec);
        }
    }
}

fn explain(key: &str, cause: &str) -> String {
    let unknown = cause.strip_prefix("unknown field");
    match unknown.and_then(|it| it.split_once("one of ")) {
        Some((_, keys)) => format!("`{key}` is no setting; these are: {keys}"),
        None if cause.starts_with("takes ") => format!("`{key}` {cause}"),
        None => cause.to_owned(),
    }
}

fn ensure_known(names: &Names, parser: impl TypedValueParser) -> Result<()> {
    let values = parser.possible_values().into_iter().flatten();
    let known: Vec<String> = values.map(|it| it.get_name().to_owned()).collect();
    match names.0.iter().find(|name| !known.contains(name)) {
        Some(name) => bail!(
            "invalid value '{name}': expected one of {}",
            known.join(", ")
        ),
        None => Ok(()),
    }
}

/// `[NAME=]COMMAND`, with the folder before a program's relative path.
fn solver_in(folder: &Path, spec: &str) -> String {
    let name = spec
        .split_once('=')
        .filter(|(name, _)| !name.contains(['/', ' ']));
    let (name, command) = spec.split_at(name.map_or(0, |(name, _)| name.len() + 1));
    let program = command.split(' ').next().unwrap_or_default();
    let is_relative =
        program.contains('/') && !program.trim_start_matches(['"', '\'']).starts_with('/');
    let folder = folder.to_str().filter(|it| is_relative && !it.is_empty());
    match folder.map(shlex::try_quote) {
        Some(Ok(folder)) => format!("{name}{folder}/{command}"),
        _ => spec.to_owned(),
    }
}

#[test]
fn a_value_may_be_a_list_a_number_or_a_string_and_a_key_has_either_spelling() {
    let text = "strategies = 'storm,diver'\nrng_seed = '5'\ntime = 1.5\njobs = [3]\nsolver = ['a=./b', 'z3']";
    let (path, text) = ("lab/smtquake.toml".into(), text.into());
    let config = Config::of(Some(&SettingsFile { path, text })).unwrap();
    assert_eq!(config.strategy.0, ["storm", "diver"]);
    assert_eq!(config.solver.0, ["a=lab/./b", "z3"]);
    assert_eq!(config.rng_seed.0, Some(5));
    assert_eq!(config.jobs.0, NonZeroUsize::new(3));
    assert_eq!(config.time.0.unwrap().0.as_millis(), 1500);
}
