//! The arguments of `reduce`. ddSMT's flags have its spelling and its meaning.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{ArgAction, Args, ValueEnum};
use smtquake_oracle::Kind;
use smtquake_reduce::{Direction, Layout, Settings, Strategy};
use smtquake_triage::reduce::behaviour::{Expected, Watch};
use smtquake_triage::reduce::files::Paths;

use super::switches::Switches;
use crate::commands::shared::SlowdownFlags;
use crate::config::{ConfigFlags, fill};
use crate::console::is_quiet;
use crate::parsers::duration;

const EXAMPLES: &str = "Examples:
  smtquake reduce big.smt2 small.smt2 --solver z3@4.8.7
  smtquake reduce --ignore-out --match-err 'Fatal failure' big.sy small.sy cvc5 --lang=sygus2";

const COMPARING: &str = "With a COMMAND (its exit status always has to stay the same)";
const DEBUGGING: &str = "Debugging";

#[derive(Args, Debug)]
#[command(
    override_usage = "smtquake reduce [OPTIONS] IN OUT [--solver SOLVER]...\n       \
                      smtquake reduce [OPTIONS] IN OUT COMMAND...",
    after_help = EXAMPLES,
    infer_long_args = true,
    args_override_self = true,
    version
)]
pub struct Arguments {
    /// The file to shrink; it is never changed. `-` is standard input
    #[arg(value_name = "IN")]
    pub input: PathBuf,
    /// Always holds the best result so far. An input or a program is never replaced. `-` prints the result
    #[arg(value_name = "OUT")]
    pub output: PathBuf,
    /// A command whose behaviour to keep; it gets a file as its last argument
    #[arg(trailing_var_arg = true, conflicts_with_all = ["solvers", "witness", "kind", "storm"])]
    pub command: Vec<String>,

    /// `[NAME=]COMMAND [ARGS]`, whose bug to find and keep; repeatable [default: those on PATH]
    #[arg(long = "solver", value_name = "SOLVER")]
    pub solvers: Vec<String>,
    /// An option or tactic that smtquake does not know, and that keeps a script's meaning; repeatable
    #[arg(long = "trust-option", value_name = "NAME")]
    pub trusted_options: Vec<String>,
    /// A model that satisfies IN [default: the .model file beside IN]
    #[arg(long, value_name = "MODEL")]
    pub witness: Option<PathBuf>,
    /// The kind of finding to keep; the last two are only looked for if named [default: the strongest]
    #[arg(long, alias = "oracle", value_parser = Kind::ALL.map(Kind::name))]
    pub kind: Option<String>,
    /// Start with STORM's minimization, which needs a witness
    #[arg(long)]
    pub storm: bool,
    /// Rename all symbols and drop comments first, so that a private file can be reported
    #[arg(long)]
    pub anonymize: bool,
    #[command(flatten)]
    pub slowdown: SlowdownFlags,
    /// How many checks run at once
    #[arg(short, long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    pub jobs: u16,
    /// Time for one run, as 2.5 (seconds) or 90s [default: 1.5 times that of the first run, and half a second]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub timeout: Option<Duration>,
    /// Memory for one run
    #[arg(long, alias = "memory", value_name = "MEGABYTES", value_parser = clap::value_parser!(u64).range(1..1 << 40))]
    pub memout: Option<u64>,
    /// Stop after this long, with the best result so far
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub max_time: Option<Duration>,
    /// Stop after this many solver calls, with the best result so far
    #[arg(long, value_name = "N")]
    pub max_calls: Option<usize>,
    /// The order in which mutators are tried
    #[arg(long, value_enum, default_value_t = StrategyName::Hybrid)]
    strategy: StrategyName,
    /// Indent long terms in OUT [default with --solver]
    #[arg(long)]
    pretty_print: bool,
    /// Wrap long lines in OUT
    #[arg(long)]
    wrap_lines: bool,
    /// Print a summary as JSON
    #[arg(long)]
    pub json: bool,
    /// Report the first run and every step
    #[arg(short, action = ArgAction::Count)]
    verbose: u8,
    /// Report only warnings and errors
    #[arg(short, action = ArgAction::Count)]
    quiet: u8,
    #[arg(long, action = ArgAction::HelpLong, hide = true)]
    help_all: (),
    #[command(flatten)]
    config: ConfigFlags,

    #[command(flatten)]
    pub comparing: Comparing,

    /// Print the settings before starting
    #[arg(long, help_heading = DEBUGGING)]
    pub dump_config: bool,
    /// Only read IN, and print it back
    #[arg(long, help_heading = DEBUGGING)]
    pub parser_test: bool,
    /// Print the lines that each step changed
    #[arg(long, help_heading = DEBUGGING)]
    pub dump_diffs: bool,
    /// Print each mutator's checks and successes at the end
    #[arg(long, help_heading = DEBUGGING)]
    pub profile: bool,
    /// Accepted for ddSMT's sake: no case is ever entered twice
    #[arg(long, help_heading = DEBUGGING)]
    check_loops: bool,

    /// Whether a variable gives way to those with later or with earlier names
    #[arg(long, value_enum, value_name = "MODE", default_value_t = VariableMode::Inc, help_heading = super::switches::HEADING)]
    replace_by_variable_mode: VariableMode,
    #[command(flatten)]
    switches: Switches,
}

#[derive(Args, Debug)]
#[command(next_help_heading = COMPARING)]
#[group(multiple = true, requires = "command", conflicts_with = "solvers")]
pub struct Comparing {
    /// Ignore standard output and standard error
    #[arg(long)]
    pub ignore_output: bool,
    /// Ignore standard output
    #[arg(long)]
    pub ignore_out: bool,
    /// Ignore standard error
    #[arg(long)]
    pub ignore_err: bool,
    /// Standard output only has to contain this text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub match_out: Option<String>,
    /// Standard error only has to contain this text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub match_err: Option<String>,
    /// A second command, whose behaviour is kept too
    #[arg(short, long, value_name = "COMMAND")]
    pub cross_check: Option<String>,
    /// As --timeout, for the cross check
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub timeout_cc: Option<Duration>,
    /// As --ignore-output, for the cross check
    #[arg(long)]
    pub ignore_output_cc: bool,
    /// As --match-out, for the cross check
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub match_out_cc: Option<String>,
    /// As --match-err, for the cross check
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub match_err_cc: Option<String>,
    /// Run nothing, and accept every change
    #[arg(long)]
    pub unchecked: bool,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum StrategyName {
    /// One mutator at a time, on many nodes at once
    Ddmin,
    /// One node at a time, from large to small
    Hierarchical,
    /// Batches for the edits that usually pass, and single nodes for the rest
    Hybrid,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum VariableMode {
    Inc,
    Dec,
}

impl Arguments {
    /// With a COMMAND, the file's solvers and limits are for something else.
    pub fn configure(&mut self) -> Result<()> {
        if self.command.is_empty() {
            let config = self.config.read()?;
            fill(&mut self.solvers, &config.solver.0);
            fill(&mut self.trusted_options, &config.trust_option.0);
            self.timeout = self.timeout.or(config.timeout.0.map(|it| it.0));
            self.memout = self.memout.or(config.memory.0.map(|it| it.get().into()));
        }
        Ok(())
    }

    /// The kind that is only looked for if it is named.
    pub fn optional_kind(&self) -> Option<Kind> {
        [Kind::Incomplete, Kind::Slow]
            .into_iter()
            .find(|kind| self.kind.as_deref() == Some(kind.name()))
    }

    pub fn settings(&self) -> Settings {
        Settings {
            strategy: match self.strategy {
                StrategyName::Ddmin => Strategy::Ddmin,
                StrategyName::Hierarchical => Strategy::Hierarchical,
                StrategyName::Hybrid => Strategy::Hybrid,
            },
            mutators: self.switches.0.clone(),
            jobs: self.jobs.into(),
            direction: match self.replace_by_variable_mode {
                VariableMode::Inc => Direction::Later,
                VariableMode::Dec => Direction::Earlier,
            },
            layout: match (self.pretty_print, self.wrap_lines) {
                (false, true) => Layout::Wrapped,
                (false, false) if !self.command.is_empty() => Layout::Flat,
                _ => Layout::Indented,
            },
        }
    }

    pub fn paths(&self) -> Paths {
        let lines = self.solvers.iter().chain(&self.comparing.cross_check);
        let in_lines = lines.filter_map(|line| shlex::split(line)).flatten();
        let words = in_lines.chain(self.command.clone());
        let in_commands = words
            .map(|word| word.rsplit('=').next().unwrap_or_default().into())
            .collect();
        Paths {
            input: self.input.clone(),
            output: self.output.clone(),
            witness: self.witness.clone(),
            in_commands,
        }
    }

    pub fn watches(&self) -> Result<Vec<Watch>> {
        let flags = &self.comparing;
        let memory = self.memout.map_or(u64::MAX, |megabytes| megabytes << 20);
        if flags.unchecked {
            return Ok(Vec::new());
        }
        let streams = [
            Expected::new(
                flags.ignore_output || flags.ignore_out,
                flags.match_out.as_ref(),
            ),
            Expected::new(
                flags.ignore_output || flags.ignore_err,
                flags.match_err.as_ref(),
            ),
        ];
        let mut watches = vec![Watch {
            command: self.command.clone(),
            streams,
            timeout: self.timeout,
            memory,
        }];
        if let Some(line) = &flags.cross_check {
            let command = shlex::split(line).filter(|words| !words.is_empty());
            let command =
                command.with_context(|| format!("--cross-check `{line}` is not a command"))?;
            let streams = [&flags.match_out_cc, &flags.match_err_cc]
                .map(|text| Expected::new(flags.ignore_output_cc, text.as_ref()));
            watches.push(Watch {
                command,
                streams,
                timeout: flags.timeout_cc,
                memory,
            });
        }
        Ok(watches)
    }

    /// Below 0 it is quiet.
    pub fn verbosity(&self) -> i16 {
        i16::from(self.verbose) - i16::from(self.quiet) - i16::from(is_quiet())
    }
}
