//! Lines for standard output and standard error. A reader that has gone away is no reason to panic.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::ProgressBar;
use parking_lot::Mutex;
use serde::Serialize;

/// The width that progress and summaries keep to.
pub const COLUMNS: usize = 80;

/// The line that a campaign keeps redrawing. Other lines go above it.
pub static LIVE_LINE: Mutex<Option<ProgressBar>> = Mutex::new(None);

static IS_QUIET: AtomicBool = AtomicBool::new(false);

/// A result, on standard output.
pub fn say(line: impl Display) {
    write_line(io::stdout(), line);
}

/// A result as one line of JSON.
pub fn say_json(value: &impl Serialize) {
    say(serde_json::to_string(value).unwrap_or_default());
}

/// Progress or a warning, on standard error.
pub fn note(line: impl Display) {
    let line = line.to_string();
    if !is_quiet() || line.starts_with("error") || line.starts_with("warning") {
        write_line(io::stderr(), line);
    }
}

pub fn set_quiet(is_quiet: bool) {
    IS_QUIET.store(is_quiet, Ordering::Relaxed);
}

pub fn is_quiet() -> bool {
    IS_QUIET.load(Ordering::Relaxed)
}

fn write_line(mut stream: impl Write, line: impl Display) {
    let mut write = || drop(stream.write_all(format!("{line}\n").as_bytes()));
    match LIVE_LINE.lock().as_ref() {
        Some(live) => live.suspend(write),
        None => write(),
    }
}
