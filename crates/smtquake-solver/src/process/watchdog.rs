//! A small shell process that cleans up after us however we end, even by SIGKILL.
//!
//! The running groups are listed in a shared in-memory file, so a run never wakes the watchdog.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::SystemTime;

use parking_lot::Mutex;
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::process::Pid;
use tempfile::TempPath;

/// Every run has this in its environment, and its descendants inherit it.
pub const MARK_VARIABLE: &str = "SMTQUAKE_RUN";
const ROW_WIDTH: usize = 12;

/// Starts our marks and temporary files' names, and those of no other process.
static PREFIX: LazyLock<String> = LazyLock::new(|| {
    let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let now = since_epoch.as_nanos();
    format!("smtquake-{}-{now:x}-", std::process::id())
});

static WATCHDOG: Mutex<Watchdog> = Mutex::new(Watchdog {
    process: None,
    table: None,
    rows: 0,
    free_rows: Vec::new(),
});

struct Watchdog {
    process: Option<Child>,
    table: Option<Arc<File>>,
    rows: usize,
    free_rows: Vec<usize>,
}

impl Watchdog {
    /// Starts the process, again if someone killed it, and returns its table.
    fn ensure_running(&mut self) -> io::Result<Arc<File>> {
        let table = match &self.table {
            Some(table) => Arc::clone(table),
            None => Arc::new(File::from(memfd_create(
                "smtquake-groups",
                MemfdFlags::CLOEXEC,
            )?)),
        };
        self.table = Some(Arc::clone(&table));
        let running = self.process.as_mut();
        if !running.is_some_and(|process| matches!(process.try_wait(), Ok(None))) {
            let mut shell = Command::new("/bin/sh");
            shell.args(["-c", include_str!("watchdog.sh"), "watchdog"]);
            shell
                .arg(format!("{MARK_VARIABLE}={}", *PREFIX))
                .arg(std::env::temp_dir().join(&*PREFIX));
            // Whatever kills our group, or the run of an outer smtquake that we are part of, must miss it.
            shell
                .process_group(0)
                .env_remove(MARK_VARIABLE)
                .env("PATH", watchdog_path());
            shell
                .stdin(Stdio::piped())
                .stdout(table.try_clone()?)
                .stderr(Stdio::null());
            self.process = Some(shell.spawn()?);
        }
        Ok(table)
    }
}

/// Finds `grep` and `rm` even when the user's PATH holds only solvers.
fn watchdog_path() -> String {
    format!(
        "/usr/bin:/bin:{}",
        std::env::var("PATH").unwrap_or_default()
    )
}

/// A row of the table, cleared when dropped.
pub struct Registration {
    table: Arc<File>,
    row: usize,
}

impl Registration {
    pub fn reserve() -> io::Result<Registration> {
        let mut watchdog = WATCHDOG.lock();
        let table = watchdog.ensure_running()?;
        let row = watchdog.free_rows.pop().unwrap_or(watchdog.rows);
        watchdog.rows = watchdog.rows.max(row + 1);
        // A row left unwritten would be a hole of zero bytes in the middle of the next line.
        write_row(&table, row, "")?;
        Ok(Registration { table, row })
    }

    pub fn record(&self, group: Pid) -> io::Result<()> {
        write_row(&self.table, self.row, &group.as_raw_nonzero().to_string())
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let _ = write_row(&self.table, self.row, "");
        WATCHDOG.lock().free_rows.push(self.row);
    }
}

fn write_row(table: &File, row: usize, text: &str) -> io::Result<()> {
    table.write_all_at(
        format!("{text:0$}\n", ROW_WIDTH - 1).as_bytes(),
        (row * ROW_WIDTH) as u64,
    )
}

/// A value for [`MARK_VARIABLE`] that no other run has.
pub fn new_mark() -> String {
    static RUNS: AtomicU64 = AtomicU64::new(0);
    format!("{}{}", *PREFIX, RUNS.fetch_add(1, Ordering::Relaxed))
}

/// An empty `.smt2` file, which the watchdog removes if we cannot.
pub fn temporary_script() -> io::Result<TempPath> {
    WATCHDOG.lock().ensure_running()?;
    Ok(tempfile::Builder::new()
        .prefix(&*PREFIX)
        .suffix(".smt2")
        .tempfile()?
        .into_temp_path())
}

/// The same for an empty folder.
pub fn temporary_folder() -> io::Result<tempfile::TempDir> {
    WATCHDOG.lock().ensure_running()?;
    tempfile::Builder::new().prefix(&*PREFIX).tempdir()
}
