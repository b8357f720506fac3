//! Runs a script that makes a solver log its clauses. z3 names further logs by putting a number before the whole
//! path, so only a working folder of its own can hold them.

use std::fs;
use std::io::{self, Read};
use std::time::Duration;

use super::Solver;
use crate::process::watchdog::temporary_folder;
use crate::process::{Launch, run_with};
use crate::{Limits, Run, temporary_script};

impl Solver {
    /// Gives each file that it wrote. Together they are cut at the limit on output.
    pub fn run_with_logs(
        &self,
        extra: &[String],
        script: &str,
        limits: &Limits,
        cpu: Duration,
    ) -> io::Result<(Run, Vec<String>)> {
        let (folder, file) = (temporary_folder()?, temporary_script()?);
        fs::write(&file, script)?;
        let mut command = self.command_for(extra, &file)?;
        if command[0].contains('/') {
            command[0] = std::path::absolute(&command[0])?.display().to_string();
        }
        let launch = Launch {
            command: &command,
            environment: &self.environment,
            folder: Some(folder.path()),
        };
        let run = run_with(launch, limits, cpu)?;
        let mut paths = fs::read_dir(&folder)?
            .map(|it| Ok(it?.path()))
            .collect::<io::Result<Vec<_>>>()?;
        paths.sort();
        let (mut logs, mut room) = (Vec::new(), limits.output);
        for path in paths.iter().filter(|it| it.is_file()) {
            let mut bytes = Vec::new();
            room -= fs::File::open(path)?.take(room).read_to_end(&mut bytes)? as u64;
            logs.push(String::from_utf8_lossy(&bytes).into_owned());
        }
        Ok((run, logs))
    }
}
