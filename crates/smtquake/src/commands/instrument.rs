//! `instrument`: runs the user's own build with compilers that add coverage, assertions or sanitizers.

use std::ffi::OsString;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use smtquake_solver::instrument::{Check, Compilers, Instrumentation};
use smtquake_solver::{Family, releases};

use crate::Status;
use crate::console::note;

#[derive(Args)]
#[command(after_help = "Examples:\n  \
    smtquake instrument --assertions -- sh -c 'cmake -B build && cmake --build build -j 8'\n  \
    smtquake instrument --sanitize address,undefined -- make")]
pub struct Arguments {
    #[command(flatten)]
    switches: Switches,
    /// The build, from a clean state. It gets CC and CXX.
    #[arg(required = true, trailing_var_arg = true, value_name = "BUILD COMMAND")]
    command: Vec<OsString>,
}

#[derive(Args)]
pub struct Switches {
    /// Count edges, which steers a campaign. Any of the other switches brings this with it.
    #[arg(long)]
    coverage: bool,
    /// Count no edges
    #[arg(long, conflicts_with = "coverage")]
    no_coverage: bool,
    /// Keep the solver's assertions
    #[arg(long)]
    assertions: bool,
    /// Add these sanitizers. Leaks are reported only with `leak`.
    #[arg(long, value_name = "S,…", value_delimiter = ',', value_parser = sanitizer())]
    sanitize: Vec<Check>,
}

fn sanitizer() -> impl TypedValueParser<Value = Check> {
    PossibleValuesParser::new(Check::SANITIZERS.map(Check::name))
        .try_map(|name| Check::named(&name).context("no such sanitizer"))
}

impl Switches {
    pub fn are_given(&self) -> bool {
        self.coverage || self.no_coverage || self.assertions || !self.sanitize.is_empty()
    }

    pub fn instrumentation(&self) -> Result<Instrumentation> {
        let assertions = self.assertions.then_some(Check::Assertions);
        let instrumentation = Instrumentation {
            has_coverage: !self.no_coverage,
            checks: self.sanitize.iter().copied().chain(assertions).collect(),
        };
        ensure!(
            instrumentation != Instrumentation::default(),
            "--no-coverage leaves nothing to add; give --assertions or --sanitize with it"
        );
        Ok(instrumentation)
    }
}

pub fn run(Arguments { switches, command }: &Arguments) -> Result<Status> {
    let instrumentation = switches.instrumentation()?;
    let folder = releases::home()?
        .join("compilers")
        .join(instrumentation.to_string());
    let compilers = Compilers::write(&instrumentation, &folder)?;
    let library = if compilers.uses_libcxx {
        " and libc++"
    } else {
        ""
    };
    note(format_args!(
        "building with {}{library}, for {instrumentation}",
        compilers.clang.display()
    ));
    if switches.assertions {
        note(
            "Assertions need no switch in the build. Each family's own, which may add more checks, is:",
        );
        for family in Family::KNOWN {
            family
                .assertions()
                .iter()
                .for_each(|it| note(format_args!("  {family:<9} {}", it.own_switch)));
        }
    }

    let mark = tempfile::NamedTempFile::new().context("cannot write a temporary file")?;
    let mut build = Command::new(&command[0]);
    compilers.give_to(build.args(&command[1..]), Some(mark.path()));
    let status = build
        .status()
        .with_context(|| format!("cannot run `{}`", command[0].display()))?;
    ensure!(status.success(), "the build failed ({status})");
    if mark.as_file().metadata()?.len() == 0 {
        note(
            "warning: the build never called our compilers, so it instrumented nothing. \
             If it was configured or built before without them, start it in a clean folder.",
        );
    }
    Ok(Status::Clean)
}
