//! Lines for standard output and standard error. A reader that has gone away is no reason to panic.

use std::fmt::Display;
use std::io::{self, Write};

use indicatif::ProgressBar;
use parking_lot::Mutex;
use serde::Serialize;

/// The width that progress and summaries keep to.
pub const COLUMNS: usize = 80;

/// The line that a campaign keeps redrawing. Other lines go above it.
pub static LIVE_LINE: Mutex<Option<ProgressBar>> = Mutex::new(None);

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
    write_line(io::stderr(), line);
}

fn write_line(mut stream: impl Write, line: impl Display) {
    let mut write = || drop(stream.write_all(format!("{line}\n").as_bytes()));
    match LIVE_LINE.lock().as_ref() {
        Some(live) => live.suspend(write),
        None => write(),
    }
}
