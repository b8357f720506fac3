//! What a tracker asks about the build and the machine.

use std::fs;

use smtquake_solver::instrument::{Check, Instrumentation};
use smtquake_solver::secrets::{assignment, shell_words};
use smtquake_solver::{Family, Solver, releases};
use smtquake_triage::store::Listed;

use super::build;
use super::paths::{INPUT_NAME, without_paths};

/// Each is a sentence or a few words, but for the flags and the command.
#[derive(Default)]
pub struct Environment {
    /// Those that the bug needs, after the safe mode in which it shows.
    pub flags: String,
    /// As a maintainer would type it.
    pub command: String,
    pub interface: String,
    pub installation: String,
    /// Of a build with assertions or a sanitizer.
    pub checks: Option<String>,
    pub platform: String,
    pub configuration: Option<String>,
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

impl Environment {
    pub fn of(bug: &Listed, build: Option<&Solver>) -> Environment {
        let (family, finding) = (bug.family, &bug.finding);
        let (launcher, program, all_flags) = family.split_command(&bug.command);
        let needed = finding.needed_flags.as_deref().unwrap_or(all_flags).iter();
        let needed = needed
            .filter(|flag| finding.mode.is_none() || !family.modes().contains(&flag.as_str()));
        let flags = Vec::from_iter(
            finding
                .mode
                .iter()
                .chain(needed)
                .map(|flag| without_paths(flag, "")),
        );
        let start: Vec<String> = match family {
            Family::Other => launcher
                .iter()
                .map(String::as_str)
                .chain([program])
                .map(|word| without_paths(word, ""))
                .collect(),
            // Of a wrapper, only its variables can matter to another build.
            _ => {
                let variables = Vec::from_iter(
                    launcher
                        .iter()
                        .filter(|word| {
                            assignment(word).is_some_and(|(_, value)| !value.contains('/'))
                        })
                        .cloned(),
                );
                let env = (!variables.is_empty()).then(|| "env".to_owned());
                env.into_iter()
                    .chain(variables)
                    .chain([family.program().into()])
                    .collect()
            }
        };
        let is_in_bindings = bug.trigger.is_in_bindings || build.is_some_and(Solver::is_driver);
        let is_renamed =
            family != Family::Other && !file_name(program).starts_with(family.program());
        let interface = match () {
            _ if is_in_bindings => format!(
                "The Python bindings stood in for the program: a small driver gave the file and the flags to the parser of {family}."
            ),
            _ if is_renamed => format!(
                "Command line, through a program or wrapper named {}",
                file_name(program)
            ),
            _ => format!("Command line ({} executable)", file_name(program)),
        };
        let is_release = is_in_bindings
            || releases::installed()
                .iter()
                .any(|release| release.program.as_os_str() == program);
        let installation = match (family.package_name(), &bug.release) {
            _ if bug.trigger.instrumentation.is_some() => "Built from source".into(),
            (Some(package), Some(version)) if is_release => {
                format!("The makers' package {package} {version} from PyPI")
            }
            _ if program.starts_with("/usr/bin/") => "The system's package".into(),
            _ => "A local build or download".into(),
        };
        let flag = family
            .tracker()
            .configuration_flag
            .filter(|_| !is_in_bindings);
        let run = flag
            .zip(build)
            .and_then(|(flag, build)| build::run(build, &[flag.into()], ""));
        let with_flags = shell_words(&[&start[..], &flags].concat());
        Environment {
            command: format!("{with_flags} {INPUT_NAME}"),
            flags: with_flags[shell_words(&start).len()..].trim().into(),
            interface,
            installation,
            checks: bug
                .trigger
                .checking_build()
                .map(|it| built_with(it, family)),
            platform: platform(),
            configuration: run.map(|run| without_paths(&String::from_utf8_lossy(&run.stdout), "")),
        }
    }
}

/// In a maintainer's words.
fn built_with(Instrumentation { checks, .. }: &Instrumentation, family: Family) -> String {
    let describe = |check: &Check| match (check, family.assertions()) {
        (Check::Assertions, Some(own)) => format!("assertions (as by {})", own.own_switch),
        (Check::Assertions, None) => "assertions".into(),
        (sanitizer, _) => format!("-fsanitize={}", sanitizer.name()),
    };
    let parts = checks
        .iter()
        .map(describe)
        .map(|part| format!(" and {part}"));
    format!("clang{}", String::from_iter(parts))
}

/// Of the machine that writes the report.
fn platform() -> String {
    let release = fs::read_to_string("/etc/os-release").unwrap_or_default();
    let name = release
        .lines()
        .find_map(|line| line.strip_prefix("PRETTY_NAME="));
    let name = name.map(|name| format!(", {}", name.trim_matches('"')));
    format!(
        "Linux {}{}",
        std::env::consts::ARCH,
        name.unwrap_or_default()
    )
}
