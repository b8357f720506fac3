//! Why a solver could not be opened or installed.

use std::io;
use std::path::{Path, PathBuf};

/// Each message is complete, and none holds a credential.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read the solver `{spec}`: {reason}")]
    BadSpec { spec: String, reason: &'static str },
    #[error("the solver `{0}` was not found")]
    NotFound(String),
    #[error("the solver `{}` is not an executable file", .0.display())]
    NotExecutable(PathBuf),
    #[error("cannot start the solver `{program}`: {cause}")]
    CannotStart { program: String, cause: io::Error },
    #[error("{0} is not installed; run `smtquake solvers install {0}`")]
    NotInstalled(String),
    #[error("{release} no longer runs; delete {} and run `smtquake solvers install {release}`", folder.display())]
    BrokenRelease { release: String, folder: PathBuf },
    #[error(
        "`{0}` is not a release; name z3, cvc5 or bitwuzla, as in `z3@4.8.7`, `cvc5@latest` or `z3@5.5.0+assertions`"
    )]
    NotARelease(String),
    #[error("the package index has no {release} for this machine (it has: {available})")]
    NoSuchRelease { release: String, available: String },
    #[error("cannot install {release}: {reason}")]
    Unusable { release: String, reason: String },
    #[error("cannot fetch {location}: {reason}")]
    Fetch { location: String, reason: String },
    #[error("cannot fetch {location}: it answered with status {status}")]
    HttpStatus { location: String, status: u16 },
    #[error("cannot tell which {family} is the latest: {cause}; try again, or name a version")]
    LatestUnknown {
        family: &'static str,
        cause: Box<Error>,
    },
    #[error("will not replace {}: smtquake did not write it; move it away", .0.display())]
    NotOurs(PathBuf),
    #[error("{file} has the SHA-256 hash {actual}, but the package index says {expected}")]
    WrongHash {
        file: String,
        expected: String,
        actual: String,
    },
    #[error("bad package index setting: {0}")]
    IndexSetting(String),
    #[error(
        "this solver is published as a Python library, and needs `python3` (CPython 3.8 or later) on PATH"
    )]
    NoPython,
    #[error(
        "an instrumented build needs the compiler clang, 14 or later, and none is on PATH; on Debian, install clang-19"
    )]
    NoClang,
    #[error("{} cannot build such a program: {reason}; the sanitizers' libraries are a package of their own, such as libclang-rt-19-dev", compiler.display())]
    CannotCompile { compiler: PathBuf, reason: String },
    #[error(
        "building {release} needs `{tool}`, which is not on PATH; `pip install {tool}` gives a recent one"
    )]
    NoBuildTool { release: String, tool: &'static str },
    #[error("the build of {release} failed; {} has all that it printed, and the same command goes on from there:\n{last_lines}", log.display())]
    BuildFailed {
        release: String,
        log: PathBuf,
        last_lines: String,
    },
    #[error(
        "the makers of {0} publish no source in the package index; build it with `smtquake instrument`"
    )]
    NoSource(&'static str),
    #[error("there is no folder for releases; set SMTQUAKE_HOME")]
    NoHome,
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    /// For `map_err`: names the file that an I/O error is about.
    pub(crate) fn at(path: &Path) -> impl Fn(io::Error) -> Error {
        move |cause| Error::File {
            path: path.to_owned(),
            cause,
        }
    }
}
