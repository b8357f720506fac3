//! Reduces new bugs within a share of the campaign's time, and regroups them by what is left.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use smtquake_reduce::Stop;

use super::{Campaign, group};
use crate::input::read_text;
use crate::oracle::{Document, Finding, Kind};
use crate::reduce::{Budget, Reduced, Trigger, needs_references, reduce_finding};
use crate::store::{Added, Evidence, Listed, bug_id};
use crate::sync::lock;
use crate::target::Target;

/// A campaign with no `--time` counts as this much longer than it has run, so that short ones reduce too.
const HEAD_START: Duration = Duration::from_secs(60);
const LONGEST: Duration = Duration::from_secs(60);
/// What a reduction reaches in this time is final. A shorter one that is cut off is left to the next run.
const FAIR: Duration = Duration::from_secs(10);
const SHORTEST: Duration = Duration::from_millis(200);
const MOST_REFERENCES: usize = 2;

#[derive(Default)]
pub struct Ledger {
    /// With the whole time of the reductions under way.
    promised: Duration,
    pub spent: Duration,
    /// The bugs that this run has taken up.
    taken: HashSet<String>,
}

impl Campaign<'_> {
    /// Reduces a bug that has just been stored, if there is time, and prints it unless it proves to be known.
    pub(super) fn announce_bug(&self, id: &str) -> Result<()> {
        let bug = lock(&self.store).listed(id);
        let Some(bug) = bug else { return Ok(()) };
        if self.shrink(&bug)? != Some(Added::Repeat) {
            self.print_bug(id);
        }
        Ok(())
    }

    /// Reduces the bugs that had to wait, those of earlier runs included.
    pub(super) fn shrink_backlog(&self) -> Result<()> {
        if self.time_on_offer(&lock(&self.ledger)).is_none() {
            return Ok(());
        }
        let mut waiting = lock(&self.store).unreduced();
        waiting.sort_by_key(|bug| (!bug.finding.proved, bug.bytes));
        for bug in waiting {
            let Some(added) = self.shrink(&bug)? else { continue };
            let now = lock(&self.store).listed(&bug.id).map(|bug| bug.id).filter(|now| *now != bug.id);
            now.into_iter()
                .for_each(|now| self.progress.note(format_args!("bug {} is now bug {now}", bug.id)));
            if added == Added::NewBug {
                self.print_bug(&bug.id);
            }
        }
        Ok(())
    }

    fn print_bug(&self, id: &str) {
        lock(&self.store).listed(id).into_iter().for_each(|bug| self.progress.bug(format_args!("{bug}\n")));
    }

    fn time_on_offer(&self, ledger: &Ledger) -> Option<Duration> {
        let length = self.plan.time.unwrap_or(self.started.elapsed() + HEAD_START);
        let of_one_job = length.mul_f64(self.plan.reduce_share);
        let left = of_one_job.mul_f64(self.plan.jobs as f64).saturating_sub(ledger.promised);
        let time = left.min(of_one_job).min(LONGEST).min(self.time_left().unwrap_or(Duration::MAX));
        // Without an end, more time will come, and it is better to wait for it.
        let least = if self.plan.time.is_some() { SHORTEST } else { FAIR };
        (time >= least && !self.must_stop()).then_some(time)
    }

    /// `None` if the bug stays as it was.
    fn shrink(&self, bug: &Listed) -> Result<Option<Added>> {
        let is_suspect = |target: &&Target| {
            let solver = target.solver();
            solver.name == bug.finding.solver
                && solver.version == bug.release
                && bug.command.starts_with(&solver.command)
        };
        let Some(suspect) = self.plan.targets.iter().find(is_suspect) else { return Ok(None) };
        let mut ledger = lock(&self.ledger);
        let Some(time) = self.time_on_offer(&ledger).filter(|_| ledger.taken.insert(bug.id.clone())) else {
            return Ok(None);
        };
        ledger.promised += time;
        drop(ledger);

        let budget = Budget::new(Some(time), None);
        let reduced = self.reduce(bug, suspect, &budget);
        let mut ledger = lock(&self.ledger);
        (ledger.promised, ledger.spent) =
            (ledger.promised - time + budget.elapsed(), ledger.spent + budget.elapsed());
        drop(ledger);

        let (reduction, hearing) = match reduced {
            Ok(Reduced { reduction, repeated: Some(hearing) }) => (reduction, hearing),
            failed => {
                let reason =
                    failed.map_or_else(|error| format!("{error:#}"), |_| "the result did not repeat".into());
                self.explain("did not reduce", Some(format!("bug {}: {reason}", bug.id)));
                return Ok(None);
            }
        };
        let finding = &reduction.evidence.finding;
        let is_final = reduction.stopped.is_none_or(|stop| stop == Stop::OutOfTime && time >= FAIR);
        let document = Document::read(&hearing.question.text)?;
        let cause = group::reduced_cause(finding, &hearing, document.script());
        let id = is_final.then(|| bug_id(finding.kind, suspect.solver().family, &cause));
        let evidence = Evidence { finding, hearing: &hearing, origin: &bug.origin };
        lock(&self.store).add_reduced(bug, &evidence, id.as_deref()).map(Some)
    }

    fn reduce<'r>(&'r self, bug: &Listed, suspect: &'r Target, budget: &'r Budget) -> Result<Reduced<'r>> {
        let text = read_text(Path::new(&bug.file))?;
        let witness = bug.witness.as_ref().map(|path| read_text(Path::new(path))).transpose()?;
        let finding = Finding { witness, ..bug.finding.clone() };
        let wanted = if needs_references(&finding) { MOST_REFERENCES } else { 0 };
        let is_peer =
            |other: &&Target| finding.kind != Kind::Slow || other.solver().family == suspect.solver().family;
        let references = self.advisers.independent_of(suspect).filter(is_peer).take(wanted).collect();
        let (limits, storm) = (self.limits(Duration::MAX), bug.origin.strategy == "storm");
        reduce_finding(Trigger { text: &text, finding: &finding, suspect, references, limits, storm }, budget)
    }
}
