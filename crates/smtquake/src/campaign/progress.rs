//! What a running campaign shows: one live line on a terminal, and plain lines in a pipe.

use std::fmt::Display;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::Summary;
use crate::console::{count, note, say};
use crate::sync::lock;

const LINE_INTERVAL: Duration = Duration::from_secs(10);

pub struct Progress {
    live: ProgressBar,
    last_line: Mutex<Instant>,
    bugs_to_stderr: bool,
}

impl Progress {
    pub fn new(bugs_to_stderr: bool) -> Progress {
        let style = ProgressStyle::with_template("{spinner} {wide_msg}");
        let live =
            ProgressBar::new_spinner().with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
        Progress { live, last_line: Mutex::new(Instant::now()), bugs_to_stderr }
    }

    pub fn show(&self, summary: &Summary, bugs: usize, time_left: Option<Duration>) {
        let answers = |word| summary.answers.get(word).copied().unwrap_or(0);
        let clock = |seconds: u64| humantime::format_duration(Duration::from_secs(seconds)).to_string();
        let time =
            time_left.map_or_else(|| clock(summary.seconds as u64), |left| clock(left.as_secs()) + " left");
        let line = format!(
            "{time} | {} | {}, {:.0}/s | {} sat, {} unsat, {} unknown, {}",
            count(bugs, "bug"),
            count(summary.tests, "test"),
            summary.tests as f64 / summary.seconds.max(0.001),
            answers("sat"),
            answers("unsat"),
            answers("unknown"),
            count(summary.timeouts, "time-out"),
        );
        let mut last_line = lock(&self.last_line);
        if !self.live.is_hidden() {
            self.live.set_message(line);
            self.live.tick();
        } else if last_line.elapsed() >= LINE_INTERVAL {
            *last_line = Instant::now();
            note(line);
        }
    }

    pub fn note(&self, line: impl Display) {
        self.live.suspend(|| note(line));
    }

    /// A result, unless standard output is kept for JSON.
    pub fn bug(&self, bug: impl Display) {
        self.live.suspend(|| if self.bugs_to_stderr { note(bug) } else { say(bug) });
    }

    pub fn finish(&self) {
        self.live.finish_and_clear();
    }
}
