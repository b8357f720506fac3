//! Builds a release from its makers' source, with instrumentation. A build that was stopped goes on where it was.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::instrument::{Compilers, Instrumentation};
use crate::spec::search_path;
use crate::{Error, interrupt};

/// Of a failed build's output, this many lines are shown.
const LAST_LINES: usize = 12;

/// How a package is built. Its source lies in `source/`, and ninja builds it in `build/`.
pub struct Recipe {
    pub configure: &'static str,
    /// Its path in `build/`.
    pub program: &'static str,
}

/// How far an install from source has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Downloading,
    Configuring,
    /// Of the files that were left when this run began.
    Compiling {
        done: u64,
        all: u64,
    },
}

pub struct SourceBuild<'b> {
    pub name: String,
    pub recipe: &'b Recipe,
    pub instrumentation: &'b Instrumentation,
    /// It is kept until the program is installed.
    pub folder: &'b Path,
    pub on_step: &'b dyn Fn(Step),
}

impl SourceBuild<'_> {
    /// Builds the program, and copies it to `target`.
    pub fn run(
        &self,
        download: impl FnOnce() -> Result<File, Error>,
        target: &Path,
    ) -> Result<(), Error> {
        let configure = Vec::from_iter(self.recipe.configure.split_whitespace());
        let missing = [configure[0], "ninja"]
            .into_iter()
            .find(|tool| search_path(tool).is_none());
        if let Some(tool) = missing {
            return Err(Error::NoBuildTool {
                release: self.name.clone(),
                tool,
            });
        }
        let cxx_script = || fs::read(self.folder.join("compilers/c++")).ok();
        let earlier = cxx_script();
        let compilers = Compilers::write(self.instrumentation, &self.folder.join("compilers"))?;
        if cxx_script() != earlier {
            // ninja would keep the objects of another compiler or C++ library, and fail only when it links them.
            let _ = fs::remove_dir_all(self.folder.join("build"));
        }
        if !self.folder.join("source").is_dir() {
            (self.on_step)(Step::Downloading);
            self.unpack(download()?).map_err(Error::at(self.folder))?;
        }
        if !self.folder.join("build/build.ninja").is_file() {
            (self.on_step)(Step::Configuring);
            // A failed attempt would be remembered, with the tools and libraries that it lacked.
            let _ = fs::remove_dir_all(self.folder.join("build"));
            self.call(&configure, &compilers)?;
        }
        let jobs = std::thread::available_parallelism()
            .map_or(1, usize::from)
            .to_string();
        self.call(
            &["ninja", "-C", "build", "-j", &jobs, self.recipe.program],
            &compilers,
        )?;
        let program = self.folder.join("build").join(self.recipe.program);
        fs::copy(&program, target).map_err(Error::at(&program))?;
        super::unpack::try_out(target).map_err(|cause| Error::Unusable {
            release: self.name.clone(),
            reason: cause.to_string(),
        })
    }

    /// The archive has one folder, which becomes `source/` in one step.
    fn unpack(&self, mut archive: File) -> io::Result<()> {
        let scratch = tempfile::tempdir_in(self.folder)?;
        archive.rewind()?;
        tar::Archive::new(flate2::read::GzDecoder::new(archive)).unpack(scratch.path())?;
        let top = fs::read_dir(scratch.path())?.next();
        let top = top.ok_or_else(|| io::Error::other("the source archive is empty"))??;
        fs::rename(top.path(), self.folder.join("source"))
    }

    fn call(&self, words: &[&str], compilers: &Compilers) -> Result<(), Error> {
        let log = self.folder.join("build.log");
        let run = || {
            let (output, input) = io::pipe()?;
            let mut command = Command::new(words[0]);
            command
                .args(&words[1..])
                .current_dir(self.folder)
                .env("NINJA_STATUS", "[%f/%t] ");
            command
                .stdin(Stdio::null())
                .stdout(input.try_clone()?)
                .stderr(input);
            compilers.give_to(&mut command, None);
            let (mut file, mut child) = (File::create(&log)?, command.spawn()?);
            // It holds the pipe open.
            drop(command);
            for line in BufReader::new(output).split(b'\n').map_while(Result::ok) {
                let line = String::from_utf8_lossy(&line);
                writeln!(file, "{line}")?;
                progress(&line).into_iter().for_each(self.on_step);
            }
            child.wait()
        };
        match run().map_err(Error::at(&log))? {
            status if status.success() => Ok(()),
            _ if interrupt::requested() => Err(Error::Interrupted),
            _ => Err(Error::BuildFailed {
                release: self.name.clone(),
                last_lines: causes(&fs::read_to_string(&log).unwrap_or_default()),
                log,
            }),
        }
    }
}

fn progress(line: &str) -> Option<Step> {
    let (done, all) = line.strip_prefix('[')?.split_once(']')?.0.split_once('/')?;
    Some(Step::Compiling {
        done: done.parse().ok()?,
        all: all.parse().ok()?,
    })
}

/// From the first error on, or else the end.
fn causes(log: &str) -> String {
    let lines = Vec::from_iter(
        log.lines()
            .filter(|it| !it.trim().is_empty())
            .map(crate::reply::site::shorten),
    );
    let is_error = |line: &String| {
        ["error:", "ERROR:", "CMake Error"]
            .iter()
            .any(|it| line.contains(it))
    };
    let start = lines
        .iter()
        .position(is_error)
        .unwrap_or(lines.len().saturating_sub(LAST_LINES));
    lines[start..lines.len().min(start + LAST_LINES)].join("\n")
}

#[test]
fn ninja_s_lines_give_progress_and_the_cause_of_a_failure() {
    assert_eq!(
        progress("[3/908] Building a.o"),
        Some(Step::Compiling { done: 3, all: 908 })
    );
    assert_eq!(progress("[note] a/b"), None);
    assert_eq!(
        causes("[1/2] a\nb.c:1: error: no\n\nninja: stopped\n"),
        "b.c:1: error: no\nninja: stopped"
    );
}
