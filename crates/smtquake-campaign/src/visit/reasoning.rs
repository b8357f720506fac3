//! Runs a case again for the solver's reasoning: its proofs, or else its log of clauses.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::Result;
use smtquake_lang::logic::Features;
use smtquake_lang::{Command, Request};
use smtquake_oracle::{Execution, Invocation, StepCounts, TriedSteps};
use smtquake_solver::{Answer, Pace};
use smtquake_strategy::Case;
use smtquake_triage::store::Origin;

use super::Visit;
use crate::test::Test;
use crate::tuning;
use crate::worker::Workers;

/// What a campaign has seen of its solvers' reasoning.
pub struct Reasoning {
    pub tried_steps: TriedSteps,
    /// Each with its solver's position.
    rules: parking_lot::Mutex<HashSet<(usize, String)>>,
    shapes: parking_lot::Mutex<HashSet<(usize, u64)>>,
}

impl Default for Reasoning {
    fn default() -> Self {
        Reasoning {
            tried_steps: TriedSteps::within(tuning::PROOF_STEPS),
            rules: Default::default(),
            shapes: Default::default(),
        }
    }
}

impl Reasoning {
    /// What the new rules and shapes among these are worth as feedback.
    fn gain(&self, solver: usize, counts: &StepCounts) -> f64 {
        let (mut rules, mut shapes) = (self.rules.lock(), self.shapes.lock());
        let new_rules = counts
            .rules
            .keys()
            .filter(|it| rules.insert((solver, it.to_string())))
            .count();
        let new_shapes = counts
            .shapes
            .iter()
            .filter(|it| shapes.insert((solver, **it)))
            .count();
        (new_rules as f64 * tuning::NEW_RULE_GAIN + new_shapes as f64 * tuning::NEW_SHAPE_GAIN)
            .min(1.0)
    }
}

/// For each check, whether it was answered unsat. `None` unless this is a run whose reasoning could be judged.
pub(super) fn unsat_checks(case: &Case, execution: &Execution) -> Option<Vec<bool>> {
    let is_plain = case.script.extensions().next().is_none()
        && case.script.commands.iter().all(|it| it.tactic().is_none());
    (is_plain && execution.judged(0).is_some()).then(|| {
        (0..case.expect.len())
            .map(|check| execution.said(check, Answer::Unsat))
            .collect()
    })
}

fn with_proofs(case: &Case, is_unsat: &[bool]) -> Case {
    let (mut checks, mut commands) = (
        is_unsat.iter(),
        vec![Command::SetOption("produce-proofs".into(), "true".into())],
    );
    for command in case
        .script
        .commands
        .iter()
        .filter(|it| !it.is_side_command())
    {
        commands.push(command.clone());
        commands.extend(
            (command.is_check() && checks.next() == Some(&true))
                .then_some(Command::Get(Request::Proof)),
        );
    }
    let mut case = case.clone();
    case.script.commands = commands;
    case
}

impl<'c> Workers<'c> {
    /// For the turn's own solver, after a plain run that went well.
    pub(super) fn test_reasoning(
        &self,
        visit: &mut Visit<'_, 'c>,
        test: Test,
        is_unsat: &[bool],
    ) -> Result<()> {
        let Some(solver) = visit
            .seed_solvers
            .iter()
            .find(|it| it.position == visit.turn.target)
        else {
            return Ok(());
        };
        let (target, limits, has_proof) = (solver.target, self.limits(), is_unsat.contains(&true));
        let case = &if has_proof {
            with_proofs(test.case, is_unsat)
        } else {
            test.case.clone()
        };
        let features = &Features {
            foreign: test.features.foreign,
            ..Features::of_script(&case.script)
        };
        let invocation = Some(Invocation::of_script(
            &case.script,
            features,
            target,
            &[],
            false,
        ));
        let invocation = if has_proof {
            invocation
        } else {
            invocation
                .filter(|_| is_unsat.len() == 1)
                .and_then(|it| it.with_clause_log(target, &limits))
        };
        let Some(invocation) = invocation.filter(|_| !features.foreign) else {
            return Ok(());
        };
        let soft_limit = if test.is_one_of_many {
            solver
                .soft_limit(false)
                .saturating_mul(tuning::SELF_CHECK_FACTOR)
        } else {
            Duration::MAX
        };
        let execution = invocation.execute_at(target, &limits, Pace::within(soft_limit))?;
        // Some options and theories rule proofs out.
        if execution.is_rejected() {
            return Ok(());
        }
        let origin = &Origin {
            layers: [&test.origin.layers[..], &["proofs".into()]].concat(),
            ..test.origin.clone()
        };
        let judged = self.judge_case(
            Test {
                case,
                features,
                origin,
                is_self_check: true,
                samples: 0,
                ..test
            },
            vec![execution],
            visit.new_bugs,
        )?;
        for counts in &judged.steps {
            visit.turn_yield.novelties += self.reasoning.gain(visit.turn.target, counts);
            visit.turn_yield.is_watched = true;
        }
        Ok(())
    }
}

#[test]
fn only_a_new_rule_or_shape_is_feedback() {
    let (reasoning, mut counts) = (Reasoning::default(), StepCounts::default());
    counts.rules.insert("rewrite".into(), Default::default());
    assert_eq!(
        [0, 0, 1].map(|solver| reasoning.gain(solver, &counts) > 0.0),
        [true, false, true]
    );
    counts.shapes.push(7);
    assert_eq!(reasoning.gain(0, &counts), tuning::NEW_SHAPE_GAIN);
}
