//! The flags that several commands take.

use std::num::NonZeroUsize;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use smtquake_oracle::{Kind, Optional, Target};
use smtquake_solver::{Family, Limits, Solver, interrupt, on_path};
use smtquake_triage::store::Store;

use crate::Status;
use crate::console::note;

#[derive(Args)]
pub struct SolverFlags {
    /// A solver: a program with its arguments, or an installed release such as z3@4.8.7. May be repeated.
    /// [default: those of smtquake.toml, or else those on PATH]
    #[arg(long = "solver", value_name = "[NAME=]COMMAND")]
    pub solvers: Vec<String>,
    /// An option or tactic that smtquake does not know, and that keeps a script's meaning. May be repeated.
    #[arg(long = "trust-option", value_name = "NAME")]
    pub trusted_options: Vec<String>,
    /// The longest that one solver call may take
    #[arg(long, value_name = "T", value_parser = duration, default_value = "10s")]
    pub timeout: Duration,
    /// The most resident memory that one solver call may take, in megabytes
    #[arg(long, value_name = "MB", default_value_t = 2048, value_parser = clap::value_parser!(u32).range(1..))]
    pub memory: u32,
    /// Also report these, which are no wrong answers
    #[arg(long = "oracle", value_name = "O,…", value_delimiter = ',', value_parser = oracle())]
    pub oracles: Vec<Optional>,
}

impl SolverFlags {
    pub fn limits(&self) -> Limits {
        Limits {
            time: self.timeout,
            memory: u64::from(self.memory) << 20,
            ..Limits::default()
        }
    }

    /// The solvers that were named, or else those on PATH. Never empty.
    pub fn open(&self) -> Result<Vec<Target>> {
        let targets = open_or_find(&self.solvers, &self.trusted_options)?;
        announce(&targets);
        Ok(targets)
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
    match targets
        .iter()
        .find_map(|target| Some((target.name(), target.start_failure()?)))
    {
        Some((name, failure)) => bail!("the solver `{name}` does not start: {failure}"),
        None => Ok(()),
    }
}

/// Says which stored bugs cannot be read. With one of those, a list that looks clean is not.
pub fn report_damage(store: &Store) -> Status {
    store
        .damage
        .iter()
        .for_each(|damage| note(format_args!("error: {damage}")));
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

/// `90s`, `10m`, `2h`, or a bare number of seconds.
pub fn duration(text: &str) -> Result<Duration, String> {
    const LONGEST: Duration = Duration::from_secs(10 * 365 * 24 * 3600);
    let duration = match text.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    duration
        .filter(|duration| !duration.is_zero() && *duration <= LONGEST)
        .ok_or_else(|| "expected a duration above zero, such as 90s, 10m or 2h".into())
}

pub fn cores() -> NonZeroUsize {
    std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}

pub fn installable_family() -> impl TypedValueParser<Value = Family> {
    PossibleValuesParser::new(Family::installable().map(Family::name))
        .map(|name| Family::named(&name))
}

pub fn kind() -> impl TypedValueParser<Value = Kind> {
    let named = |name: String| {
        Kind::ALL
            .into_iter()
            .find(|kind| kind.name() == name)
            .ok_or("no such kind")
    };
    PossibleValuesParser::new(Kind::ALL.map(Kind::name)).try_map(named)
}

fn oracle() -> impl TypedValueParser<Value = Optional> {
    let values = [
        PossibleValue::new("incomplete").help("`unknown` in a decidable logic, with no limit hit"),
        PossibleValue::new("slow")
            .help("a second or more, and ten times what another release of the family takes"),
    ];
    PossibleValuesParser::new(values).map(|name| {
        if name == "slow" {
            Optional::Slow
        } else {
            Optional::Incomplete
        }
    })
}
