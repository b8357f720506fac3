//! Saves each better case as it is found, and shows size, calls and the current pass.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use smtquake_reduce::{Observer, Progress, Stop};
use smtquake_triage::reduce::Budget;

use super::arguments::Arguments;
use crate::console::note;

/// Without a terminal, progress is a line this often.
const LINE_INTERVAL: Duration = Duration::from_secs(5);

pub struct Reporter<'a, Save> {
    arguments: &'a Arguments,
    budget: &'a Budget,
    save: Save,
    bar: ProgressBar,
    last_line: Option<Instant>,
    pass: &'static str,
    /// Kept only for `--dump-diffs`.
    previous: Option<String>,
}

impl<'a, Save> Reporter<'a, Save> {
    pub fn new(arguments: &'a Arguments, budget: &'a Budget, original: &str, save: Save) -> Self {
        let bar = if arguments.verbosity() < 0 {
            ProgressBar::hidden()
        } else {
            ProgressBar::new_spinner()
        };
        if let Ok(style) = ProgressStyle::with_template("{elapsed:>4}  {msg}") {
            bar.set_style(style);
        }
        let previous = arguments.dump_diffs.then(|| original.to_owned());
        Reporter {
            arguments,
            budget,
            save,
            bar,
            last_line: None,
            pass: "start",
            previous,
        }
    }

    fn status(&self, bytes: usize) -> String {
        format!(
            "{bytes} bytes, {} calls, {}",
            self.budget.calls(),
            self.pass
        )
    }
}

impl<Evidence, Save: FnMut(&str, &Evidence) -> Result<()>> Observer<Evidence>
    for Reporter<'_, Save>
{
    fn improved(&mut self, text: &str, evidence: &Evidence) -> Result<(), Stop> {
        (self.save)(text, evidence).map_err(|error| Stop::Failed(format!("{error:#}")))?;
        if self.arguments.verbosity() > 0 {
            self.bar.suspend(|| note(self.status(text.len())));
        }
        let stored = self.previous.as_mut();
        if let Some(previous) = stored.map(|it| std::mem::replace(it, text.to_owned())) {
            self.bar.suspend(|| {
                note(format_args!("@@ {}", self.pass));
                for (sign, lines, others) in [('-', &*previous, text), ('+', text, &previous)] {
                    let others: HashSet<&str> = others.lines().collect();
                    for line in lines.lines().filter(|line| !others.contains(line)) {
                        note(format_args!("{sign}{line}"));
                    }
                }
            });
        }
        Ok(())
    }

    fn checked(&mut self, progress: Progress) {
        self.pass = progress.pass;
        if !self.bar.is_hidden() {
            self.bar.set_message(self.status(progress.bytes));
        } else if self.arguments.verbosity() >= 0
            && self
                .last_line
                .is_none_or(|at| at.elapsed() >= LINE_INTERVAL)
        {
            self.last_line = Some(Instant::now());
            note(self.status(progress.bytes));
        }
    }
}

impl<Save> Drop for Reporter<'_, Save> {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
