//! `solvers`: lists the solvers at hand and installs releases.

use anyhow::Result;
use clap::{Args, Subcommand};
use serde::Serialize;
use smtquake_solver::releases::{self, Release};
use smtquake_solver::{Family, on_path};

use super::instrument::Switches;
use crate::Status;
use crate::console::{note, say, say_json};
use crate::parsers::installable_family;
use crate::progress::TaskProgress;

#[derive(Args)]
#[command(
    after_help = "Examples:\n  smtquake solvers\n  smtquake solvers install z3@4.8.7 cvc5@latest\n  \
 smtquake solvers install z3@5.5.0 --assertions"
)]
pub struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Action {
    /// List the solvers on PATH and the installed releases (the default)
    List,
    /// Install releases from their makers' wheels, or with a switch build z3 or bitwuzla from their source
    Install {
        /// z3, cvc5 or bitwuzla, with a version or `latest`: z3@4.8.7
        #[arg(required = true, value_name = "RELEASE")]
        releases: Vec<String>,
        #[command(flatten)]
        switches: Switches,
    },
    /// List the versions that can be installed
    Available {
        #[arg(value_parser = installable_family())]
        family: Family,
    },
}

#[derive(Serialize)]
struct Listed {
    /// What `--solver` takes.
    name: String,
    family: Family,
    version: Option<String>,
    program: String,
}

impl From<Release> for Listed {
    fn from(release: Release) -> Listed {
        Listed {
            name: release.name(),
            family: release.family,
            version: Some(release.version),
            program: release.program.display().to_string(),
        }
    }
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    match arguments.action.as_ref().unwrap_or(&Action::List) {
        Action::List => {
            let found = on_path().into_iter().map(|solver| Listed {
                family: solver.family,
                program: solver.command[0].clone(),
                name: solver.name,
                version: solver.version,
            });
            let all: Vec<Listed> = found
                .chain(
                    releases::installed_with_builds()
                        .into_iter()
                        .map(Listed::from),
                )
                .collect();
            if all.is_empty() {
                note(
                    "No solver is on PATH or installed. Try `smtquake solvers install z3@latest`.",
                );
            }
            list(&all, arguments.json);
        }
        Action::Install { releases, switches } => {
            let instrumentation = switches
                .are_given()
                .then(|| switches.instrumentation())
                .transpose()?;
            let install = |release: &String| {
                note(format_args!("installing {release}"));
                let progress = TaskProgress::default();
                releases::install_with(release, instrumentation.as_ref(), &|step| {
                    progress.show(step)
                })
                .map(Listed::from)
            };
            list(
                &releases
                    .iter()
                    .map(install)
                    .collect::<Result<Vec<_>, _>>()?,
                arguments.json,
            );
        }
        Action::Available { family } => {
            let versions = releases::available(*family)?;
            if arguments.json {
                say_json(&versions)
            } else {
                versions.iter().for_each(say)
            }
        }
    }
    Ok(Status::Clean)
}

fn list(solvers: &[Listed], json: bool) {
    if json {
        return say_json(&solvers);
    }
    let width = solvers.iter().map(|it| it.name.len()).fold(16, usize::max);
    for Listed {
        name,
        version,
        program,
        ..
    } in solvers
    {
        say(format_args!(
            "{name:<width$} {:<8} {program}",
            version.as_deref().unwrap_or("?")
        ));
    }
}
