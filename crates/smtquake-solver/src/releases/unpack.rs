//! Turns a wheel into a program, and checks that the program answers.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use zip::ZipArchive;

use super::store::replace_file;
use super::{Package, Platform, Version};
use crate::solver::{PROBE, PROBE_PLAN, utf8};
use crate::{Answer, Ending, Error, Limits, reply};

pub const DRIVER_FILE: &str = "main.py";
const LIBRARY: &str = "library";

pub fn set_up(
    package: &Package,
    version: &Version,
    wheel: File,
    platform: &Platform,
    folder: &Path,
) -> Result<(), Error> {
    let unusable = |cause: io::Error| match crate::interrupt::requested() {
        true => Error::Interrupted,
        false => Error::Unusable {
            release: format!("{}@{version}", package.family),
            reason: cause.to_string(),
        },
    };
    let program = folder.join(package.program_name());
    let mut archive = ZipArchive::new(wheel).map_err(|error| unusable(error.into()))?;
    match &platform.python {
        Some(python) => {
            archive
                .extract(folder.join(LIBRARY))
                .map_err(|error| unusable(error.into()))?;
            refresh_driver(package, &program)?;
            replace_file(&program, &launcher(&python.program).map_err(unusable)?)?;
        }
        None => {
            extract_program(&mut archive, package.program_name(), &program).map_err(unusable)?
        }
    }
    fs::set_permissions(&program, Permissions::from_mode(0o755)).map_err(Error::at(&program))?;
    try_out(&program).map_err(unusable)
}

/// Writes the driver beside the program, so that an old install gets this build's driver.
pub fn refresh_driver(package: &Package, program: &Path) -> Result<(), Error> {
    // Without the library it is a program that the user put there.
    let is_ours = program.with_file_name(LIBRARY).is_dir();
    let Some(driver) = package.driver.filter(|_| is_ours) else {
        return Ok(());
    };
    replace_file(
        &program.with_file_name("driver.py"),
        include_str!("../../drivers/driver.py"),
    )?;
    replace_file(&program.with_file_name(DRIVER_FILE), driver)
}

/// Whether an installed release has such an entry in its folder, besides its program.
pub fn is_part_of_release(package: &Package, entry: &Path) -> bool {
    let parts = [LIBRARY, DRIVER_FILE, "driver.py", "__pycache__"];
    package.driver.is_some() && parts.iter().any(|part| entry.ends_with(part))
}

/// `-I -S` skips the user's Python settings and packages, which are most of Python's start-up time.
fn launcher(python: &str) -> io::Result<String> {
    let python = shlex::try_quote(python).map_err(io::Error::other)?;
    Ok(format!(
        "#!/bin/sh\nself=$0\n[ -L \"$self\" ] && self=$(readlink -f \"$self\")\n\
         exec {python} -I -S \"${{self%/*}}/{DRIVER_FILE}\" \"$@\"\n"
    ))
}

fn extract_program(archive: &mut ZipArchive<File>, name: &str, target: &Path) -> io::Result<()> {
    let suffix = format!("/bin/{name}");
    let named = archive.file_names().find(|entry| entry.ends_with(&suffix));
    let entry = named.map(str::to_owned);
    let entry = entry.ok_or_else(|| io::Error::other("its wheel holds no program"))?;
    let mut file = File::create(target)?;
    io::copy(&mut archive.by_name(&entry)?, &mut file)?;
    file.sync_all()
}

pub fn try_out(program: &Path) -> io::Result<()> {
    let script = crate::process::watchdog::temporary_script()?;
    fs::write(&script, PROBE)?;
    let run = crate::run(&[utf8(program)?, utf8(&script)?], &Limits::default())?;
    let reply = reply::read(&run, &PROBE_PLAN);
    if run.ending == Ending::Exit(0) && reply.checks.iter().any(|check| check.answer == Answer::Sat)
    {
        return Ok(());
    }
    let reason = reply.rejection.or(reply.crash.map(|crash| crash.summary));
    Err(io::Error::other(format!(
        "it does not run a file here ({})",
        reason.as_deref().unwrap_or("no answer")
    )))
}
