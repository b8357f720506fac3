//! The command line: reads the arguments, runs one command, and turns its outcome into an exit status.

mod commands;
mod config;
mod console;
mod log;
mod parsers;
mod progress;
mod summary;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

/// Making a case is mostly small allocations.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Finds bugs in SMT solvers, proves that they are bugs, shrinks them and writes the report.
///
/// Exit status: 0 nothing found, 1 a finding, 2 the call or the input was wrong, or nothing could be tested.
#[derive(Parser)]
#[command(version = env!("SMTQUAKE_VERSION"), max_term_width = 110)]
#[command(
    after_help = "Examples:\n  smtquake solvers install z3@4.8.7\n  smtquake fuzz --solver z3@4.8.7 --time 1m\n  \
                        smtquake report smtquake-out"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print no progress and no notes, only results, warnings and errors
    #[arg(long = "quiet", global = true, display_order = 900)]
    is_quiet: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Test solvers on generated cases, and keep their bugs
    Fuzz(Box<commands::fuzz::Arguments>),
    /// List a campaign's bugs, or show one
    Bugs(commands::bugs::Arguments),
    /// Judge the solvers' answers on given files
    Check(commands::check::Arguments),
    /// Say what changes on your own files from one solver to another, or which are unstable on one
    Compare(commands::compare::Arguments),
    /// Prove and reduce the bug in a file, and store it in a campaign
    Add(commands::add::Arguments),
    /// Keep the list of bugs that do not fail a CI job
    Known(commands::known::Arguments),
    /// Shrink a file while it keeps a solver's bug, or a command's behaviour as with ddSMT
    Reduce(Box<commands::reduce::Arguments>),
    /// Write a campaign's page, its reports for a tracker, and files for CI
    Report(commands::report::Arguments),
    /// Find the first release or commit with a bug and the first without it, or the options that avoid it
    Bisect(commands::bisect::Arguments),
    /// Run a campaign's bugs on another build, and say which are fixed
    Replay(commands::replay::Arguments),
    /// Join campaigns into one
    Merge(commands::merge::Arguments),
    /// Run a campaign as a Slurm job array
    Cluster(commands::cluster::Arguments),
    /// Run a solver's own build so that it gets coverage, assertions or sanitizers
    Instrument(commands::instrument::Arguments),
    /// Minimize or export the cases that a campaign has kept
    Corpus(commands::corpus::Arguments),
    /// Measure how much of an instrumented or gcov-built solver each strategy reaches
    Coverage(Box<commands::coverage::Arguments>),
    /// Judge a model
    Eval(commands::eval::Arguments),
    /// Read and sort-check scripts
    Parse(commands::parse::Arguments),
    /// Write cases to files
    Generate(commands::generate::Arguments),
    /// Print, sample, check or learn a generator for the strategy once4all
    Grammar(commands::grammar::Arguments),
    /// List the solvers at hand, or install a release
    Solvers(commands::solvers::Arguments),
    /// Print a shell's completions
    #[command(
        after_help = "Example:\n  smtquake completions bash > ~/.local/share/bash-completion/completions/smtquake"
    )]
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    #[command(after_help = "Example:\n  smtquake man > ~/.local/share/man/man1/smtquake.1")]
    Man,
}

/// How a command ended, short of an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Clean,
    /// It found nothing, but that says nothing. The command has already said why.
    Untested,
    Found,
    /// Some input was wrong. The command has already said which.
    BadInput,
}

fn run() -> Result<Status> {
    let Cli { command, is_quiet } = Cli::parse();
    console::set_quiet(is_quiet);
    match command {
        Command::Compare(arguments) => commands::compare::run(arguments),
        Command::Add(arguments) => commands::add::run(arguments),
        Command::Known(arguments) => commands::known::run(arguments),
        Command::Man => commands::man::run(Cli::command()),
        Command::Reduce(arguments) => commands::reduce::run(*arguments),
        Command::Fuzz(arguments) => commands::fuzz::run(*arguments),
        Command::Bugs(arguments) => commands::bugs::run(arguments),
        Command::Check(arguments) => commands::check::run(arguments),
        Command::Eval(arguments) => commands::eval::run(&arguments),
        Command::Parse(arguments) => commands::parse::run(&arguments),
        Command::Generate(arguments) => commands::generate::run(arguments),
        Command::Grammar(arguments) => commands::grammar::run(&arguments),
        Command::Report(arguments) => commands::report::run(arguments),
        Command::Bisect(arguments) => commands::bisect::run(arguments),
        Command::Replay(arguments) => commands::replay::run(arguments),
        Command::Solvers(arguments) => commands::solvers::run(&arguments),
        Command::Merge(arguments) => commands::merge::run(&arguments),
        Command::Cluster(arguments) => commands::cluster::run(&arguments),
        Command::Instrument(arguments) => commands::instrument::run(&arguments),
        Command::Corpus(arguments) => commands::corpus::run(arguments),
        Command::Coverage(arguments) => commands::coverage::run(*arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "smtquake", &mut script);
            console::say(String::from_utf8_lossy(&script).trim_end());
            Ok(Status::Clean)
        }
    }
}

fn main() -> ExitCode {
    log::install();
    let status = run().unwrap_or_else(|error| {
        console::note(format_args!(
            "error: {}",
            format!("{error:#}").trim_start_matches("error: ")
        ));
        Status::BadInput
    });
    ExitCode::from(match status {
        Status::Clean => 0,
        Status::Found => 1,
        Status::Untested | Status::BadInput => 2,
    })
}
