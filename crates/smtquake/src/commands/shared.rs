//! The flags that several commands take.

use std::num::{NonZeroU32, NonZeroUsize};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::Args;
use smtquake_files::count;
use smtquake_oracle::{Finding, Optional, Slowdown, Target};
use smtquake_solver::tier::Tier;
use smtquake_solver::{Limits, Solver, interrupt, on_path};
use smtquake_triage::store::Store;

use crate::Status;
use crate::config::{Config, Time, fill};
use crate::console::note;
use crate::parsers::{duration, oracle_names, tier};

#[derive(Args)]
pub struct SolverFlags {
    /// A solver: a program with its arguments, or an installed release such as z3@4.8.7. May be repeated.
    /// [default: those of smtquake.toml, or else those on PATH]
    #[arg(long = "solver", value_name = "[NAME=]COMMAND")]
    pub solvers: Vec<String>,
    /// An option or tactic that smtquake does not know, and that keeps a script's meaning. May be repeated.
    #[arg(long = "trust-option", value_name = "NAME")]
    pub trusted_options: Vec<String>,
    /// The longest that one solver call may take [default: 10s, and more for an instrumented build]
    #[arg(long, value_name = "T")]
    timeout: Option<Time>,
    /// The most resident memory that one solver call may take, in megabytes [default: 2048, and more under AddressSanitizer]
    #[arg(long, value_name = "MB")]
    memory: Option<NonZeroU32>,
    /// Also report these, which are no wrong answers
    #[arg(long = "oracle", value_name = "O,…", value_delimiter = ',', value_parser = oracle_names())]
    pub oracles: Vec<String>,
}

impl SolverFlags {
    /// Takes all but the oracles.
    pub fn configure(&mut self, config: &Config) {
        fill(&mut self.solvers, &config.solver.0);
        fill(&mut self.trusted_options, &config.trust_option.0);
        self.timeout = self.timeout.or(config.timeout.0);
        self.memory = self.memory.or(config.memory.0);
    }

    /// The user's, or else those that suit the slowest and the largest of these solvers.
    pub fn limits(&self, targets: &[Target]) -> Limits {
        let mut limits = default_limits(targets);
        limits.time = self.timeout.map_or(limits.time, |it| it.0);
        limits.memory = self.memory.map_or(limits.memory, megabytes);
        limits
    }

    pub fn oracles(&self) -> Vec<Optional> {
        let named = |name: &String| match &**name {
            "slow" => Optional::Slow,
            _ => Optional::Incomplete,
        };
        self.oracles.iter().map(named).collect()
    }

    /// The solvers that were named, or else those on PATH. Never empty.
    pub fn open(&self) -> Result<Vec<Target>> {
        let targets = open_or_find(&self.solvers, &self.trusted_options)?;
        announce(&targets);
        Ok(targets)
    }
}

#[derive(Args)]
pub struct FailFlag {
    /// Only a bug of this tier or a better one is a failure. The others are still listed. [default: experimental]
    #[arg(long, value_name = "TIER", value_delimiter = ',', value_parser = tier(), hide_possible_values = true)]
    fail_on: Vec<Tier>,
}

impl FailFlag {
    pub fn configure(&mut self, config: &Config) {
        fill(&mut self.fail_on, &config.fail_on.0);
    }

    pub fn worst_tier(&self) -> Tier {
        self.fail_on
            .iter()
            .copied()
            .max()
            .unwrap_or(Tier::Experimental)
    }

    /// Whether any of these is a failure. Says how many are not.
    pub fn fails<'f>(&self, findings: impl Iterator<Item = &'f Finding>) -> bool {
        let (failing, spared): (Vec<_>, Vec<_>) =
            findings.partition(|it| it.rating.tier <= self.worst_tier());
        if !spared.is_empty() {
            note(format_args!(
                "--fail-on {} lets {} of a worse tier pass",
                self.worst_tier(),
                count(spared.len(), "bug")
            ));
        }
        !failing.is_empty()
    }
}

#[derive(Args, Debug)]
pub struct SlowdownFlags {
    /// One run is slower than another if it takes this many times the processor time [default: 3]
    #[arg(long, value_name = "FACTOR", value_parser = factor)]
    slow_factor: Option<f64>,
    /// It also has to take this much more [default: 250ms]
    #[arg(long, value_name = "T", value_parser = duration)]
    slow_margin: Option<Duration>,
}

fn factor(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|it| (1.1..=1e6).contains(it))
        .ok_or("expected a number of 1.1 or more")
}

impl SlowdownFlags {
    pub fn get(&self) -> Slowdown {
        Slowdown {
            factor: self.slow_factor.unwrap_or(Slowdown::USUAL.factor),
            least: self.slow_margin.unwrap_or(Slowdown::USUAL.least),
        }
    }
}

/// Says which programs are run.
pub fn announce(targets: &[Target]) {
    targets
        .iter()
        .for_each(|target| note(format_args!("solver {}", target.identity())));
}

/// To the dialect's probes, a solver that does not start would only seem to lack everything.
pub fn ensure_started(targets: &[Target]) -> Result<()> {
    let mut all = targets.iter();
    match all.find_map(|target| Some((target.name(), target.start_failure()?))) {
        Some((name, failure)) => bail!("the solver `{name}` does not start: {failure}"),
        None => Ok(()),
    }
}

/// Says which stored bugs cannot be read. With one of those, a list that looks clean is not.
pub fn report_damage(store: &Store) -> Status {
    for damage in store.damage.iter() {
        note(format_args!("error: {damage}"));
    }
    if store.damage.is_empty() {
        Status::Clean
    } else {
        Status::BadInput
    }
}

/// The solvers that `specs` name, or else those on PATH. Never empty.
pub fn open_or_find(specs: &[String], trusted_options: &[String]) -> Result<Vec<Target>> {
    interrupt::install();
    let mut solvers = if specs.is_empty() {
        on_path()
    } else {
        open_solvers(specs)?
    };
    solvers
        .iter_mut()
        .for_each(|solver| solver.trusted_options = trusted_options.to_vec());
    let targets: Vec<Target> = solvers.into_iter().map(Target::new).collect();
    ensure!(
        !targets.is_empty(),
        "no solver is on PATH; name one with --solver, or run `smtquake solvers install z3@latest`"
    );
    Ok(targets)
}

/// Opens the solvers that were named, if any, and says which they are.
pub fn open_targets(specs: &[String]) -> Result<Vec<Target>> {
    let targets: Vec<Target> = open_solvers(specs)?.into_iter().map(Target::new).collect();
    announce(&targets);
    ensure_started(&targets).map(|()| targets)
}

/// Gives each a name of its own.
fn open_solvers(specs: &[String]) -> Result<Vec<Solver>> {
    let mut solvers: Vec<Solver> = Vec::new();
    for spec in specs {
        let mut solver = Solver::open(spec)?;
        let first_choice = solver.name.clone();
        for number in 2.. {
            if solvers.iter().all(|other| other.name != solver.name) {
                break;
            }
            solver.name = format!("{first_choice}-{number}");
        }
        solvers.push(solver);
    }
    Ok(solvers)
}

pub fn default_limits(targets: &[Target]) -> Limits {
    let builds = || {
        targets
            .iter()
            .filter_map(|it| it.solver().instrumentation())
    };
    let mut limits = Limits::default();
    limits.time *= builds().map(|it| it.slowdown()).max().unwrap_or(1);
    limits.memory *= builds().map(|it| it.memory_factor()).max().unwrap_or(1);
    limits
}

pub fn megabytes(count: NonZeroU32) -> u64 {
    u64::from(count.get()) << 20
}

pub fn cores() -> NonZeroUsize {
    std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}
