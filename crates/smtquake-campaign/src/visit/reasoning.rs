//! Runs a case again for the solver's reasoning: its proofs, its log of clauses, or a proof of how it rewrites.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::Result;
use smtquake_lang::logic::Features;
use smtquake_lang::{Command, Request, Rng, Sort, Terms};
use smtquake_oracle::{Execution, Invocation, StepCounts, TriedSteps};
use smtquake_solver::{Answer, Pace};
use smtquake_strategy::{Case, Expect};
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

/// A case with no proof of its own has one once it is both asserted and denied, and that has the solver's rewrites.
fn contradicted(case: &Case) -> Case {
    let (script, query) = (&case.script, case.script.query(case.expect.len() - 1));
    let mut terms = Terms::fork(&script.terms);
    let assertions = Vec::from_iter(query.assertions.iter().map(|&it| terms.bare(it)));
    // Behind a name the conjunction is not taken apart, so that the proof needs all of it.
    let (all, (symbol, name)) = (
        terms.and(&assertions),
        terms.fresh_constant("all", Sort::Bool),
    );
    let same = terms.op("=", &[name, all]).unwrap_or(all);
    let commands = [
        Command::Declare(symbol),
        Command::Assert(same),
        Command::Assert(terms.not(same)),
    ];
    let mut contradicted = script.restated(&query, terms.into(), commands);
    contradicted.commands.splice(
        0..0,
        script
            .commands
            .iter()
            .filter(|it| matches!(it, Command::SetOption(..)))
            .cloned(),
    );
    Case {
        script: contradicted,
        expect: vec![Expect::Unsat],
    }
}

impl<'c> Workers<'c> {
    /// For the turn's own solver, after a plain run that went well.
    pub(super) fn test_reasoning(
        &self,
        visit: &mut Visit<'_, 'c>,
        test: Test,
        is_unsat: &[bool],
        rng: &mut Rng,
    ) -> Result<()> {
        let Some(solver) = visit
            .seed_solvers
            .iter()
            .find(|it| it.position == visit.turn.target)
        else {
            return Ok(());
        };
        let (target, limits) = (solver.target, self.limits());
        let wants_log = is_unsat == [false] && rng.chance(tuning::LOG_CHANCE);
        let log_setting = wants_log
            .then(|| target.clause_log_setting(&limits))
            .flatten();
        let case = &match log_setting {
            _ if test.features.foreign || is_unsat.is_empty() => return Ok(()),
            Some(_) => test.case.clone(),
            None if is_unsat.contains(&true) => with_proofs(test.case, is_unsat),
            None => with_proofs(&contradicted(test.case), &[true]),
        };
        let features = &Features::of_script(&case.script);
        let mut invocation = Invocation::of_script(&case.script, features, target, &[], false);
        invocation
            .text
            .insert_str(0, &log_setting.unwrap_or_default());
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
