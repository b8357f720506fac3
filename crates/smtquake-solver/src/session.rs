//! Runs one script after another on the same solver.

use std::fs::OpenOptions;
use std::io::{self, Write};

use tempfile::TempPath;

use crate::process::watchdog::temporary_script;
use crate::{Limits, Run, Solver};

/// One thread's line to a solver. Each script gets a fresh process, on a file that is reused.
#[derive(Debug)]
pub struct Session {
    solver: Solver,
    file: TempPath,
}

impl Session {
    pub(crate) fn new(solver: Solver) -> io::Result<Session> {
        Ok(Session { solver, file: temporary_script()? })
    }

    /// Runs `script` from a clean state, with `extra` after the solver's own arguments.
    pub fn run(&mut self, extra: &[String], script: &str, limits: &Limits) -> io::Result<Run> {
        // The last solver, or a cleaner of temporary files, may have removed the file.
        if self.write(script).is_err() {
            self.file = temporary_script()?;
            self.write(script)?;
        }
        self.solver.run_file(extra, &self.file, limits)
    }

    fn write(&self, script: &str) -> io::Result<()> {
        // Cut to length afterwards: emptying a file first makes ext4 flush it to disk on close.
        let mut file = OpenOptions::new().write(true).open(&self.file)?;
        file.write_all(script.as_bytes())?;
        file.set_len(script.len() as u64)
    }
}
