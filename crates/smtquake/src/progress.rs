//! What a running campaign or build shows: one live line on a terminal, and plain lines in a pipe.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use smtquake_campaign::{Event, Plan, Summary};
use smtquake_files::count;
use smtquake_oracle::Target;
use smtquake_solver::releases::Step;

use crate::console::{COLUMNS, LIVE_LINE, is_quiet, note, say};

const LINE_INTERVAL: Duration = Duration::from_secs(10);

pub struct Progress {
    last_line: Mutex<Instant>,
    /// Whether standard output is kept for something else, such as JSON.
    bugs_to_stderr: bool,
}

impl Progress {
    pub fn new(bugs_to_stderr: bool) -> Progress {
        Progress {
            last_line: Mutex::new(Instant::now()),
            bugs_to_stderr,
        }
    }

    pub fn show(&self, event: Event) {
        match event {
            Event::Started { plan, is_resumed } => note(opening(plan, is_resumed)),
            Event::Progress {
                summary,
                bugs,
                time_left,
            } => self.update(status(summary, bugs, time_left)),
            Event::Bug(bug) if self.bugs_to_stderr => note(format_args!("{bug}\n")),
            Event::Bug(bug) => say(format_args!("{bug}\n")),
            Event::Finished => LIVE_LINE
                .lock()
                .take()
                .iter()
                .for_each(|line| line.finish_and_clear()),
        }
    }

    fn update(&self, line: String) {
        if is_quiet() {
            return;
        }
        let live = LIVE_LINE.lock().get_or_insert_with(spinner).clone();
        let mut last_line = self.last_line.lock();
        if !live.is_hidden() {
            live.set_message(line);
            live.tick();
        } else if last_line.elapsed() >= LINE_INTERVAL {
            *last_line = Instant::now();
            note(line);
        }
    }
}

/// Of other long work. Its line goes when it is dropped.
pub struct TaskProgress(Progress);

impl Default for TaskProgress {
    fn default() -> Self {
        TaskProgress(Progress::new(true))
    }
}

impl TaskProgress {
    pub fn update(&self, line: String) {
        self.0.update(line);
    }

    pub fn show(&self, step: Step) {
        match step {
            Step::Downloading => note("downloading its source"),
            Step::Configuring => {
                note("configuring; the build can take an hour, and the same command resumes it")
            }
            Step::Compiling { done, all } => {
                self.update(format!("compiled {done} of {}", count(all, "file")))
            }
        }
    }
}

impl Drop for TaskProgress {
    fn drop(&mut self) {
        self.0.show(Event::Finished);
    }
}

fn spinner() -> indicatif::ProgressBar {
    let style = indicatif::ProgressStyle::with_template("{spinner} {wide_msg}");
    indicatif::ProgressBar::new_spinner()
        .with_style(style.unwrap_or_else(|_| indicatif::ProgressStyle::default_spinner()))
}

fn opening(
    Plan {
        targets,
        seeds,
        jobs,
        recipe,
        folder,
        ..
    }: &Plan,
    is_resumed: bool,
) -> String {
    let name = |target: &Target| match &target.solver().version {
        Some(version) if !target.name().contains(version) => {
            format!("{} ({version})", target.name())
        }
        _ => target.name().to_owned(),
    };
    format!(
        "{} {} with {} and {},\n  --rng-seed {}, into {}",
        if is_resumed {
            "resuming: fuzzing"
        } else {
            "fuzzing"
        },
        targets.iter().map(name).collect::<Vec<_>>().join(", "),
        count(seeds.len(), "seed"),
        count(*jobs, "job"),
        recipe.rng_seed,
        folder.display(),
    )
}

fn status(summary: &Summary, bugs: usize, time_left: Option<Duration>) -> String {
    let answers = |word| summary.answers.get(word).copied().unwrap_or(0);
    let clock = |seconds: u64| match seconds {
        0..3600 => format!("{}:{:02}", seconds / 60, seconds % 60),
        _ => format!(
            "{}:{:02}:{:02}",
            seconds / 3600,
            seconds / 60 % 60,
            seconds % 60
        ),
    };
    let time = time_left.map_or_else(
        || clock(summary.seconds as u64),
        |left| clock(left.as_secs()) + " left",
    );
    let percent = |number: u64, whole: u64| 100 * number / whole.max(1);
    let edges = summary
        .edges
        .map(|edges| format!(" | {}", count(edges, "edge")))
        .unwrap_or_default();
    let mut line = format!(
        "{time} | {}{edges} | {}, {:.0}/s | {}% unsat, {}% timed out",
        count(bugs, "bug"),
        count(summary.tests, "test"),
        summary.tests as f64 / summary.seconds.max(0.001),
        percent(answers("unsat"), summary.checks),
        percent(
            summary.timeouts,
            summary.tests + summary.batched.checks + summary.batched.questions
        )
    );
    // The spinner takes two columns.
    line.truncate(COLUMNS - 2);
    line
}
