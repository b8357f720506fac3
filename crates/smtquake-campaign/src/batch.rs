//! Runs a batch to its end whatever its parts do, and gives triage each finding with the least history that shows it.

use std::ops::RangeInclusive;
use std::time::Duration;

use anyhow::Result;
use smtquake_lang::logic::Features;
use smtquake_lang::{Command, Rng, Script};
use smtquake_oracle::{
    BatchRun, Execution, Finding, Invocation, Spent, Subject, Target, judge, separator,
};
use smtquake_solver::{Answer, Ending, Pace};
use smtquake_strategy::{Batch, Case, Expect, Outcome};
use smtquake_triage::{Pending, Source};

use crate::test::{SeedSolver, Test};
use crate::worker::Workers;
use crate::{time_limit, tuning};

/// What one solver made of a batch.
pub struct Replies {
    /// For each part that it was given: its execution, and the first part that the same process had.
    pub parts: Vec<Option<(Execution, usize)>>,
    /// One for each call, with no output.
    pub calls: Vec<Execution>,
    /// The flags and settings that it got.
    pub head: String,
    /// If not, it refused the options that were drawn.
    has_options: bool,
}

impl<'c> Workers<'c> {
    /// `parts` are those to be run, each with its number of checks. `None` if the campaign ended first.
    pub(super) fn execute_batch(
        &self,
        test: Test,
        batch: &Batch,
        parts: &[(usize, usize)],
        solver: &SeedSolver,
        may_give_up: bool,
    ) -> Result<Option<Replies>> {
        let (target, (positions, checks)) = (
            solver.target,
            parts.iter().copied().unzip::<_, _, Vec<_>, Vec<_>>(),
        );
        let mut replies = Replies {
            parts: vec![None; batch.part_count()],
            calls: Vec::new(),
            head: String::new(),
            has_options: true,
        };
        let (mut done, mut most, mut answering) = (0, usize::MAX, Duration::ZERO);
        let (mut stops, most_stops) = (0, tuning::MOST_STOPS[usize::from(test.is_self_check)]);
        while done < parts.len()
            && !(may_give_up && stops >= most_stops + done / tuning::PARTS_FOR_A_STOP)
        {
            let next = done..parts.len().min(done.saturating_add(most));
            let script = batch.separated(&positions[next.clone()], &separator());
            let invocation = replies.invocation(script, test, target);
            replies.head = invocation
                .text
                .lines()
                .take_while(|it| it.starts_with("(set-") || it.starts_with(';'))
                .flat_map(|it| [it, "\n"])
                .collect();
            let soft_limit = time_limit::for_seed(target, 0)
                .max(answering / done.max(1) as u32 * tuning::PART_FACTOR);
            let limits = self.limits();
            let BatchRun { whole, parts: run } = invocation.execute_in_parts(
                &checks[next.clone()],
                target,
                &limits,
                Pace {
                    edges: true,
                    ..Pace::within(soft_limit)
                },
            )?;
            let is_cut = whole.run.wall >= limits.time;
            replies.calls.push(whole);
            let is_refused = run
                .as_ref()
                .is_none_or(|run| run[0].reply.rejection.is_some());
            if self.clock.must_stop() {
                return Ok(None);
            } else if is_refused && done == 0 && replies.has_options && test.has_drawn_options() {
                replies.has_options = false;
                continue;
            }
            let Some(mut run) = run else {
                most = next.len() / 2;
                continue;
            };
            // The user's limit is for one check, so it is not the last part's fault that the whole has met it.
            run.truncate(run.len() - usize::from(is_cut && run.len() > 1));
            let first = positions[done];
            for execution in run {
                match execution.run.ending {
                    Ending::Exit(0) => answering += execution.cost(),
                    _ => stops += 1,
                }
                replies.parts[positions[done]] = Some((execution, first));
                done += 1;
            }
            most = most.saturating_mul(2);
        }
        Ok(Some(replies))
    }

    /// Tests the last part of `history`, which has the finding, on its own and then after those that came before it.
    pub(super) fn isolate(
        &self,
        (test, batch, history): (Test, &Batch, RangeInclusive<usize>),
        (finding, execution, replies): (&Finding, &Execution, &Replies),
        solvers: &mut [SeedSolver<'c>],
        new_bugs: &mut Vec<Pending>,
        rng: &mut Rng,
    ) -> Result<()> {
        let (first, part) = history.into_inner();
        let (target, alone) = (self.target_of(execution), batch.slice(part..part + 1));
        let show = |parts, new_bugs: &mut Vec<Pending>, is_last_try: bool| -> Result<bool> {
            let Case { script, .. } = &batch.slice(parts);
            let features = &Features::of_script(script);
            let invocation = replies.invocation(script.clone(), Test { features, ..test }, target);
            let limit = time_limit::for_seed(target, 0)
                .saturating_add(replies.calls.iter().map(Execution::cost).sum::<Duration>() * 2);
            let again = [invocation.execute_at(target, &self.limits(), Pace::within(limit))?];
            let subject = Subject {
                script: Some(script),
                witnesses: finding.witness.as_slice(),
                search_steps: Some(0),
                ..Subject::default()
            };
            let questions = |case: &Script| {
                case.commands
                    .iter()
                    .filter(|it| matches!(it, Command::Ask(_)))
                    .count()
            };
            let (checks_before, questions_before) = (
                script.check_count() - alone.expect.len(),
                questions(script) - questions(&alone.script),
            );
            let is_same = |it: &Finding| {
                it.site == finding.site
                    && (it.site.is_some()
                        || it
                            .question
                            .map_or(it.check >= checks_before, |it| it >= questions_before))
            };
            let source = Source {
                script,
                features,
                origin: test.origin,
            };
            let submitted = match judge(&subject, &again).into_iter().find(is_same) {
                Some(shown) => self.triage.submit(&shown, &again[0], target, source)?,
                // Triage tries a few more times, and counts what never shows again.
                None if is_last_try => {
                    let [Execution { invocation, .. }] = again;
                    self.triage.submit(
                        finding,
                        &Execution {
                            invocation,
                            ..execution.clone()
                        },
                        target,
                        source,
                    )?
                }
                None => return Ok(false),
            };
            new_bugs.extend(submitted);
            Ok(true)
        };
        if !finding.proved {
            // Other solvers are the evidence, so all of them get it.
            let test = Test {
                case: &alone,
                features: &Features::of_script(&alone.script),
                ..test
            };
            let (executions, _) = self.execute_case(test, solvers, rng)?;
            if self.judge_case(test, executions, new_bugs)?.has_finding {
                return Ok(());
            }
        }
        let mut starts = Vec::from_iter(
            [1].into_iter()
                .chain(tuning::HISTORIES)
                .map(|count| (part + 1).saturating_sub(count).max(first)),
        );
        starts.dedup();
        Spent::aside(|| {
            for start in starts {
                if show(start..part + 1, new_bugs, false)? {
                    return Ok(());
                }
            }
            show(part..part + 1, new_bugs, true).map(drop)
        })
    }
}

impl Replies {
    fn invocation(&self, mut script: Script, test: Test, target: &Target) -> Invocation {
        let (models, separator) = (!test.case.expect.is_empty(), separator());
        let is_drawn = |it: &Command| match it {
            Command::SetOption(..) => !test.named.contains(it),
            _ => it.is_side_command() && !matches!(it, Command::Ask(_)) && *it != separator,
        };
        script
            .commands
            .retain(|it| self.has_options || !is_drawn(it));
        Invocation::trusting(&script, test.features, target, test.check_flags, models)
    }
}

impl Test<'_> {
    fn has_drawn_options(&self) -> bool {
        let mut commands = self.case.script.commands.iter();
        commands.any(|it| matches!(it, Command::SetOption(..)) && !self.named.contains(it))
    }
}

/// Before it is judged.
pub fn outcome(case: &Case, executions: &[Execution]) -> Outcome {
    let mut sat = executions
        .iter()
        .filter(|it| it.said(0, Answer::Sat) && matches!(case.expect[..], [Expect::Nothing]));
    Outcome {
        is_judged: false,
        has_timed_out: executions
            .iter()
            .any(|it| it.run.ending == Ending::TimeLimit),
        cost: executions.iter().map(Execution::cost).sum(),
        new_witness: sat.find_map(|it| it.reply.checks[0].model.clone()),
    }
}
