//! Which wheels run on this machine.

use std::env::consts::ARCH;

use super::Distribution;
use crate::{Ending, Error, Limits};

/// Prints the real interpreter, because `python3` may be a slow shim or a virtual environment that will go.
const DESCRIBE_PYTHON: &str = "import os, sys
assert sys.implementation.name == 'cpython' and sys.version_info >= (3, 8)
print(sys.version_info[1], os.path.realpath(sys.executable))";

pub struct Platform {
    /// The minor version of glibc 2, if it is known.
    glibc: Option<u32>,
    /// Present only for a package that needs it.
    pub python: Option<Python>,
}

pub struct Python {
    pub program: String,
    minor: u32,
}

impl Platform {
    pub fn detect(needs_python: bool) -> Result<Platform, Error> {
        let glibc = output_of(&["getconf", "GNU_LIBC_VERSION"])
            .and_then(|text| text.split('.').nth(1)?.parse().ok());
        let python = needs_python
            .then(|| find_python().ok_or(Error::NoPython))
            .transpose()?;
        Ok(Platform { glibc, python })
    }

    pub fn runs(&self, wheel: &Distribution) -> bool {
        let mut tags = wheel.file_name.trim_end_matches(".whl").rsplit('-');
        let (Some(systems), Some(abi), Some(interpreters)) =
            (tags.next(), tags.next(), tags.next())
        else {
            return false;
        };
        systems.split('.').any(|system| self.has_system(system))
            && self
                .python
                .as_ref()
                .is_none_or(|python| interpreters.split('.').any(|tag| python.loads(tag, abi)))
    }

    fn has_system(&self, tag: &str) -> bool {
        let needed = match tag
            .strip_suffix(ARCH)
            .and_then(|system| system.strip_suffix('_'))
        {
            Some("linux" | "manylinux1" | "manylinux2010" | "manylinux2014") => Some(0),
            system => system.and_then(|system| system.strip_prefix("manylinux_2_")?.parse().ok()),
        };
        needed.is_some_and(|needed| self.glibc.is_none_or(|present| needed <= present))
    }
}

impl Python {
    fn loads(&self, interpreter: &str, abi: &str) -> bool {
        let minor_version = interpreter.strip_prefix("cp3");
        match minor_version.and_then(|minor| minor.parse::<u32>().ok()) {
            Some(minor) if abi == "abi3" => minor <= self.minor,
            Some(minor) => minor == self.minor && abi == interpreter,
            None => interpreter == "py3",
        }
    }
}

fn find_python() -> Option<Python> {
    let description = output_of(&["python3", "-I", "-S", "-c", DESCRIBE_PYTHON])?;
    let (minor, program) = description.split_once(' ')?;
    Some(Python {
        program: program.to_owned(),
        minor: minor.parse().ok()?,
    })
}

fn output_of(words: &[&str]) -> Option<String> {
    let command: Vec<_> = words.iter().map(|&word| word.to_owned()).collect();
    let run = crate::run(&command, &Limits::default())
        .ok()
        .filter(|run| run.ending == Ending::Exit(0))?;
    Some(String::from_utf8(run.stdout).ok()?.trim().to_owned())
}
