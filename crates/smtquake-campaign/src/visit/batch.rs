//! A test that is a batch: each of its parts is judged as a case of its own.

use anyhow::Result;
use smtquake_lang::logic::Features;
use smtquake_lang::{Command, Rng};
use smtquake_oracle::{Execution, Judgement, Optional, Subject, assess};
use smtquake_solver::Answer;
use smtquake_strategy::{Batch, Case, Outcome};

use super::{Tested, Visit};
use crate::batch::{Replies, outcome};
use crate::batch_tally::JudgedPart;
use crate::cases::Made;
use crate::test::{SeedSolver, Test};
use crate::worker::Workers;
use crate::{Rule, tuning};

impl<'c> Workers<'c> {
    /// Not where each case is to be timed, or to have a layer that a batch cannot.
    pub(super) fn take_batches(&self, solvers: &[SeedSolver]) -> bool {
        let mut layers = self.plan.recipe.layers.iter();
        !self.plan.oracles.contains(&Optional::Slow)
            && layers.all(|(layer, chance)| *chance < 1.0 || layer.takes_extensions())
            && solvers
                .iter()
                .all(|it| it.target.takes_batches(&self.limits()))
    }

    /// `None` if the campaign ended first.
    pub(super) fn test_batch(
        &self,
        visit: &mut Visit<'_, 'c>,
        made: &Made,
        batch: &Batch,
        may_skip: bool,
        rng: &mut Rng,
    ) -> Result<Option<Tested>> {
        let (origin, own) = (
            self.origin(visit, made),
            &self.plan.targets[visit.turn.target],
        );
        let test = self.as_test(visit, made, &origin);
        let mut cases =
            Vec::from_iter((0..batch.part_count()).map(|part| (part, batch.slice(part..part + 1))));
        if may_skip && self.plan.recipe.follows(Rule::Skipping) && self.triage.has_common_bugs(own)
        {
            cases.retain(|(part, Case { script, .. })| {
                *part == 0
                    || !self
                        .triage
                        .should_skip(script, &Features::of_script(script), own, rng)
            });
        }
        let parts = Vec::from_iter(cases.iter().map(|(part, case)| (*part, case.expect.len())));
        let (mut all, mut tier) = (Vec::<Replies>::new(), made.own_tier);
        for solver in visit.seed_solvers.iter() {
            let Some(own_tier) = solver
                .tier_of(test, &made.case.script, &[])
                .filter(|_| solver.reads(test))
            else {
                continue;
            };
            let Some(replies) = self.execute_batch(test, batch, &parts, solver, may_skip)? else {
                return Ok(None);
            };
            tier = tier.max(own_tier);
            all.push(replies);
        }

        cases.retain(|(part, _)| all.iter().any(|it| it.parts[*part].is_some()));
        let (mut outcomes, mut judged, mut failed) = (
            vec![Outcome::default(); batch.part_count()],
            Vec::new(),
            Vec::new(),
        );
        for (part, case) in &cases {
            let own = all.iter_mut().enumerate().filter_map(|(solver, it)| {
                it.parts[*part]
                    .take()
                    .map(|(execution, first)| (execution, (solver, first)))
            });
            let (executions, places): (Vec<_>, Vec<_>) = own.unzip();
            let Judgement {
                findings, unjudged, ..
            } = self.judge_part(case, &executions, test.samples, !may_skip);
            let is_decided = executions.iter().any(|it| {
                it.answered_questions() > 0
                    || it
                        .reply
                        .checks
                        .iter()
                        .any(|it| it.trusted && it.answer != Answer::Unknown)
            });
            let is_judged = is_decided && unjudged.is_empty();
            let mut outcome = Outcome {
                is_judged,
                ..outcome(case, &executions)
            };
            outcome
                .new_witness
                .take_if(|_| !is_judged || !findings.is_empty());
            failed.extend((!is_decided || !findings.is_empty()).then_some(*part));
            for finding in &findings {
                let (execution, (solver, first)) =
                    (&executions[finding.execution], places[finding.execution]);
                self.isolate(
                    (test, batch, first..=*part),
                    (finding, execution, &all[solver]),
                    visit.seed_solvers,
                    visit.new_bugs,
                    rng,
                )?;
                // Later parts often show the same bug, and can be queued once its signature is known.
                self.settle(visit.new_bugs, visit.turn_yield)?;
            }
            outcomes[*part] = outcome;
            judged.push(JudgedPart {
                case,
                executions,
                unjudged,
            });
        }
        for solver in (0..visit.seed_solvers.len())
            .filter(|_| rng.chance(self.plan.self_check_share))
            .collect::<Vec<_>>()
        {
            let target = visit.seed_solvers[solver].target;
            let is_unsat = |it: &JudgedPart| {
                it.executions
                    .iter()
                    .any(|it| target.ran(it) && it.said(0, Answer::Unsat))
            };
            let unsat = Vec::from_iter(
                cases
                    .iter()
                    .zip(&judged)
                    .filter(|it| is_unsat(it.1))
                    .map(|((part, case), _)| (*part, case.expect.len())),
            );
            self.self_check_batch(visit, test, &unsat, solver, rng)?;
        }
        if visit.turn.asks_for_reasoning {
            let of_part = |part: &JudgedPart| {
                super::reasoning::unsat_checks(
                    part.case,
                    part.executions.iter().find(|it| own.ran(it))?,
                )
            };
            let parts = judged
                .iter()
                .zip(&cases)
                .filter(|(_, (part, _))| !failed.contains(part));
            let mut plain =
                Vec::from_iter(parts.filter_map(|(it, _)| Some((it.case, of_part(it)?))));
            rng.shuffle(&mut plain);
            for (case, is_unsat) in plain.iter().take(tuning::PROOFS_OF_A_BATCH) {
                self.test_reasoning(visit, Test { case, ..test }, is_unsat, rng)?;
            }
        }
        let failures = failed.len();
        let went_well = failures as f64 <= tuning::FAILING_SHARE * cases.len() as f64;
        let timeouts = outcomes.iter().filter(|it| it.has_timed_out).count();
        visit.timeouts += u64::from(timeouts as f64 > tuning::FAILING_SHARE * cases.len() as f64);
        visit.turn_yield.tests += (cases.len() - failures) as f64 / tuning::PARTS_IN_A_TEST;
        let is_read = self
            .tally
            .lock()
            .add_batch(visit.order.strategy.name(), &judged);
        self.charge(
            visit,
            made,
            all.first().map_or("", |it| &it.head),
            is_read,
            tier,
        );
        let mut calls = Vec::from_iter(all.into_iter().flat_map(|it| it.calls));
        // It is too large to become a seed.
        self.take_feedback(visit, made, &self.observe(&made.case, &mut calls), false);
        Ok(Some(Tested {
            went_well,
            outcomes,
        }))
    }

    /// Runs some parts again, under the checks of its proofs and cores that the solver has.
    fn self_check_batch(
        &self,
        visit: &mut Visit<'_, 'c>,
        test: Test,
        parts: &[(usize, usize)],
        solver: usize,
        rng: &mut Rng,
    ) -> Result<()> {
        let own = &visit.seed_solvers[solver];
        let case = self
            .with_self_checks(test.case, own.target, rng)
            .filter(|_| !parts.is_empty());
        let Some((case, batch)) = case
            .as_ref()
            .and_then(|case| Some((case, Batch::of(case)?)))
        else {
            return Ok(());
        };
        // All its options count as named, since a run without them would be in vain.
        let named = &Vec::from_iter(
            case.script
                .commands
                .iter()
                .filter(|it| matches!(it, Command::SetOption(..)))
                .cloned(),
        );
        let test = Test {
            case,
            origin: &test.origin_of_self_check(),
            is_self_check: true,
            check_flags: &own.complete_proof_flags(test),
            named,
            ..test
        };
        let Some(replies) = self.execute_batch(test, &batch, parts, own, true)? else {
            return Ok(());
        };
        for (part, reply) in replies.parts.iter().enumerate() {
            let Some((execution, first)) = reply.as_ref().filter(|it| !it.0.is_rejected()) else {
                continue;
            };
            self.tally.lock().add_self_checks(1);
            for finding in &self
                .judge_part(
                    &batch.slice(part..part + 1),
                    std::slice::from_ref(execution),
                    0,
                    false,
                )
                .findings
            {
                self.isolate(
                    (test, &batch, *first..=part),
                    (finding, execution, &replies),
                    visit.seed_solvers,
                    visit.new_bugs,
                    rng,
                )?;
            }
        }
        Ok(())
    }

    fn judge_part(
        &self,
        case: &Case,
        executions: &[Execution],
        samples: usize,
        is_thorough: bool,
    ) -> Judgement {
        // A search takes about as long as the solver did.
        let microseconds = executions
            .iter()
            .map(|it| it.cost().as_micros() as u64)
            .sum::<u64>();
        let search_steps = if is_thorough {
            tuning::SMALL_SEARCH_STEPS
        } else {
            (2 * microseconds).clamp(tuning::LEAST_PART_STEPS, tuning::SMALL_SEARCH_STEPS)
        };
        let is_denied = |check: &usize| executions.iter().any(|it| it.said(*check, Answer::Unsat));
        let witnesses = Vec::from_iter(
            (0..case.expect.len())
                .filter(is_denied)
                .filter_map(|check| case.witness(check)),
        );
        let subject = Subject {
            script: Some(&case.script),
            witnesses: &witnesses,
            samples,
            steps: Some(tuning::SMALL_SEARCH_STEPS),
            search_steps: Some(search_steps),
            oracles: &self.plan.oracles,
            ..Subject::default()
        };
        assess(&subject, executions)
    }
}
