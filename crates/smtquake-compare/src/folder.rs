//! A comparison's folder: the log of what has been run, from which a later run goes on, and the results.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result, bail, ensure};
use parking_lot::Mutex;
use rustix::fs::{FlockOperation, flock};
use serde::Serialize;
use serde::de::DeserializeOwned;
use smtquake_files::output::{Readers, replace};
use smtquake_files::records::digest;

use crate::Plan;

pub const PAGE: &str = "index.html";
/// After its first line, each is a key and a JSON value. A line that a kill has cut short is passed over.
const LOG: &str = "runs.log";
const HEADING: &str = "smtquake compare, version ";
const VERSION: u32 = 1;

pub struct Folder {
    path: PathBuf,
    log: Mutex<File>,
    kept: HashMap<String, String>,
    /// The start of the keys of each solver's first runs, and of the results.
    solvers: Vec<String>,
    comparison: String,
    readers: Readers,
    reused: AtomicUsize,
}

impl Folder {
    pub fn claim(plan: &Plan) -> Result<Folder> {
        let (path, log_path) = (&plan.folder, plan.folder.join(LOG));
        let cannot_write = || format!("cannot write to {}", path.display());
        fs::create_dir_all(path).with_context(cannot_write)?;
        let is_empty = fs::read_dir(path)
            .with_context(cannot_write)?
            .next()
            .is_none();
        let not_ours = || {
            format!(
                "{} is neither empty nor the folder of a comparison; name another with --out",
                path.display()
            )
        };
        ensure!(
            is_empty || log_path.symlink_metadata().is_ok_and(|it| it.is_file()),
            not_ours()
        );
        let readers = Readers::of(
            plan.files
                .iter()
                .flat_map(|it| it.path.ancestors().find(|it| it.is_file())),
        );
        if is_empty {
            replace(
                &log_path,
                format!("{HEADING}{VERSION}\n").as_bytes(),
                readers,
            )?;
        }
        let mut log = File::options()
            .read(true)
            .append(true)
            .open(&log_path)
            .with_context(cannot_write)?;
        if flock(&log, FlockOperation::NonBlockingLockExclusive)
            == Err(rustix::io::Errno::WOULDBLOCK)
        {
            bail!("another comparison is running in {}", path.display());
        }

        let mut solvers = Vec::<String>::new();
        for solver in plan.targets.iter().map(|it| it.solver()) {
            let key = digest(
                &format!(
                    "{} {:?} {:?}",
                    solver.fingerprint(),
                    solver.trusted_options,
                    plan.limits
                ),
                16,
            );
            // A build that is held against itself is run twice.
            solvers.push(if solvers.contains(&key) {
                digest(&key, 16)
            } else {
                key
            });
        }
        let names = Vec::from_iter(plan.targets.iter().map(|it| it.name()));
        let comparison = digest(
            &format!(
                "{solvers:?} {names:?} {:?} {}",
                plan.slowdown, plan.variations
            ),
            16,
        );
        let mut lines = BufReader::new(&log)
            .split(b'\n')
            .map_while(Result::ok)
            .map(|it| String::from_utf8_lossy(&it).into_owned());
        let version = lines
            .next()
            .and_then(|it| it.strip_prefix(HEADING)?.trim().parse::<u32>().ok())
            .with_context(not_ours)?;
        ensure!(
            version <= VERSION,
            "{} has format {version}, and this smtquake reads up to {VERSION}; upgrade it",
            path.display()
        );
        let wanted = lines.filter(|line| {
            solvers
                .iter()
                .chain([&comparison])
                .any(|key| line.starts_with(key))
        });
        let kept = wanted
            .filter_map(|line| {
                line.split_once(' ')
                    .map(|(key, value)| (key.into(), value.into()))
            })
            .collect();
        log.write_all(b"\n").with_context(cannot_write)?;
        Ok(Folder {
            path: path.clone(),
            log: Mutex::new(log),
            kept,
            solvers,
            comparison,
            readers,
            reused: 0.into(),
        })
    }

    fn get<T: DeserializeOwned>(&self, prefix: &str, hash: &str) -> Option<T> {
        let value = serde_json::from_str(self.kept.get(&format!("{prefix}-{hash}"))?).ok()?;
        self.reused.fetch_add(
            usize::from(prefix == self.comparison || prefix == self.solvers[0]),
            Ordering::Relaxed,
        );
        Some(value)
    }

    fn keep<T: Serialize>(&self, prefix: &str, hash: &str, value: T) -> Result<T> {
        let line = format!("{prefix}-{hash} {}\n", serde_json::to_string(&value)?);
        self.log
            .lock()
            .write_all(line.as_bytes())
            .with_context(|| format!("cannot write to {}", self.path.display()))?;
        Ok(value)
    }

    /// `hash` is that of the file's text.
    pub fn first_run<T: Serialize + DeserializeOwned>(
        &self,
        side: usize,
        hash: &str,
        run: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        self.get(&self.solvers[side], hash)
            .map_or_else(|| self.keep(&self.solvers[side], hash, run()?), Ok)
    }

    pub fn result<T: DeserializeOwned>(&self, hash: &str) -> Option<T> {
        self.get(&self.comparison, hash)
    }

    pub fn keep_result<T: Serialize>(&self, hash: &str, result: T) -> Result<T> {
        self.keep(&self.comparison, hash, result)
    }

    pub fn reused(&self) -> usize {
        self.reused.load(Ordering::Relaxed)
    }

    /// Of a file in an archive or a pipe, so that other commands can read it.
    pub fn keep_copy(&self, hash: &str, text: &str) -> Result<PathBuf> {
        let name = format!("file-{}.smt2", &hash[..12]);
        self.publish(&name, text).map(|()| self.path.join(name))
    }

    pub fn publish(&self, name: &str, text: &str) -> Result<()> {
        replace(&self.path.join(name), text.as_bytes(), self.readers)
    }
}
