//! The counts of one run.

use std::collections::{BTreeMap, BTreeSet};

use rustix::time::{ClockId, clock_gettime};
use serde::Serialize;
use smtquake_lang::Command;
use smtquake_lang::logic::Features;
use smtquake_lang::theory::{self, Theory};
use smtquake_oracle::{Execution, StepCounts, Unjudged};
use smtquake_solver::secrets::Secrets;
use smtquake_solver::tier::Tier;
use smtquake_solver::{Ending, rejection_reason};
use smtquake_strategy::{Case, Expect};
use smtquake_triage::store::{Effort, Extent, Tested, Totals};

use super::bandit::TurnYield;
use crate::aim::SolverAim;
use crate::batch_tally::{Batched, JudgedPart, Seen};
use crate::cases::tactic_names;
use crate::reach::ChangedFile;

/// A solver that says sat or unsat in fewer than one test of this many has not been tested.
const LEAST_ANSWERED: u64 = 5;

/// The tests that one solver got, and those in which it said sat or unsat.
#[derive(Clone, Debug, Default, Serialize)]
pub struct SolverTally {
    pub tests: u64,
    pub answered: u64,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    pub tests: u64,
    pub solver_calls: u64,
    /// Cases that no solver would read.
    pub rejected: u64,
    /// Cases whose last check has a known or presumed answer.
    pub expected: u64,
    pub timeouts: u64,
    /// Runs that ended with no answer that we can read, and no reason.
    pub unreadable: u64,
    /// Answers and responses that evaluation could neither confirm nor refute, by what they are.
    pub unjudged: BTreeMap<String, u64>,
    /// Findings that did not repeat, and queued ones for which there was no room.
    pub unconfirmed: u64,
    pub dropped: u64,
    pub solvers: BTreeMap<String, SolverTally>,
    /// Why finding no bug says nothing.
    pub untested: Option<String>,
    pub seconds: f64,
    pub seeds_used: usize,
    pub seeds_skipped: usize,
    /// Those that got no turn because their tier had had its share.
    pub seeds_waiting: usize,
    /// Cases that became seeds.
    pub seeds_kept: u64,
    /// Those that the campaign has reached in its instrumented solvers, in earlier runs too.
    pub edges: Option<u64>,
    /// With `--changed`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changed: Option<Vec<ChangedFile>>,
    /// Checks by the solvers' answer.
    pub answers: BTreeMap<&'static str, u64>,
    /// Tests by their strategy.
    pub strategies: BTreeMap<&'static str, u64>,
    /// The wall time of each strategy's turns, without reduction.
    pub strategy_seconds: BTreeMap<&'static str, f64>,
    /// The answers of all tests. A test may hold many checks or questions, and go to several solvers.
    pub checks: u64,
    pub batched: Batched,
    /// How far `enumerate` has got, in earlier runs too.
    pub enumerated: Vec<Extent>,
    /// Unsat cases that ran again under the solver's own checks.
    pub self_checked: u64,
    /// The steps of the proofs and logs that were read.
    pub reasoning: StepCounts,
    /// Seconds of solver time.
    pub tiers: BTreeMap<Tier, f64>,
    pub tested: Tested,
    /// The CPU time of smtquake itself.
    pub own_cpu_seconds: f64,
    /// The wall time of the solver calls outside reduction, and of those among them that timed out.
    pub solver_seconds: f64,
    pub timeout_seconds: f64,
    /// The wall time that the jobs together spent on reduction.
    pub reduce_seconds: f64,
}

impl Summary {
    /// The part that the folder keeps.
    pub(super) fn totals(&self) -> Totals {
        let owned = |counts: &BTreeMap<&str, u64>| {
            counts
                .iter()
                .map(|(name, count)| (name.to_string(), *count))
                .collect()
        };
        Totals {
            runs: 1,
            tests: self.tests,
            solver_calls: self.solver_calls,
            rejected: self.rejected,
            timeouts: self.timeouts,
            unconfirmed: self.unconfirmed,
            dropped: self.dropped,
            untested: self.untested.clone(),
            seconds: self.seconds,
            answers: owned(&self.answers),
            strategies: owned(&self.strategies),
            tested: self.tested.clone(),
        }
    }

    pub(super) fn why_untested(&self) -> Option<String> {
        if self.tests == 0 {
            return Some("no test was run".into());
        } else if self.solvers.is_empty() {
            return Some("no solver reads any of the cases".into());
        }
        let solvers = self.solvers.iter();
        let mut silent = solvers.filter(|(_, it)| it.answered * LEAST_ANSWERED < it.tests);
        silent
            .next()
            .map(|(name, SolverTally { tests, answered })| {
                format!(
                    "{name} answered sat or unsat in only {answered} of {}",
                    smtquake_files::count(*tests, "test")
                )
            })
    }
}

#[derive(Default)]
pub struct Tally {
    /// Tests that a worker has taken, finished or not.
    begun: u64,
    pub has_warned_of_disk: bool,
    counts: Summary,
    seen: Seen,
}

impl Tally {
    pub fn has_tests_left(&self, most: Option<u64>) -> bool {
        most.is_none_or(|most| self.begun < most)
    }

    pub fn begin_test(&mut self, most: Option<u64>) -> bool {
        let may = self.has_tests_left(most);
        self.begun += u64::from(may);
        may
    }

    pub fn add_test(&mut self, strategy: &'static str, case: &Case, executions: &[Execution]) {
        self.counts.expected +=
            u64::from(!matches!(case.expect.last(), None | Some(Expect::Nothing)));
        self.add_one_test(strategy, executions.iter());
    }

    /// Says whether any solver read any part.
    pub fn add_batch(&mut self, strategy: &'static str, parts: &[JudgedPart]) -> bool {
        let is_read = self.add_one_test(strategy, parts.iter().flat_map(|it| &it.executions));
        for part in parts {
            self.counts.batched.add(part, &mut self.seen);
            self.add_unjudged(part.case, &part.executions, &part.unjudged);
            if is_read && part.executions.iter().all(Execution::is_rejected) {
                self.add_one_unjudged("refused in a batch");
            }
        }
        is_read
    }

    fn add_one_test<'e>(
        &mut self,
        strategy: &'static str,
        executions: impl Iterator<Item = &'e Execution>,
    ) -> bool {
        let (counts, mut is_read, mut has_answered) =
            (&mut self.counts, false, BTreeMap::<&str, bool>::new());
        for execution in executions {
            let words = || (0..execution.invocation.plan.checks).map(|check| execution.word(check));
            *has_answered.entry(&execution.solver.name).or_default() |= words()
                .any(|word| matches!(word, "sat" | "unsat" | "delta-sat"))
                || execution.answered_questions() > 0;
            is_read |= !execution.is_rejected();
            counts.checks += execution.answered_questions() as u64;
            counts.unreadable += u64::from(words().any(|word| word == "none"));
            counts.timeouts += u64::from(execution.run.ending == Ending::TimeLimit);
            for check in (0..execution.reply.checks.len())
                .filter(|&check| execution.reply.checks[check].trusted)
            {
                *counts.answers.entry(execution.word(check)).or_default() += 1;
                counts.checks += 1;
            }
            if let Some(rejection) = execution
                .reply
                .rejection
                .as_ref()
                .filter(|_| execution.is_rejected())
            {
                counts.tested.add_rejection(rejection_reason(
                    &Secrets::of(&execution.solver.command).hide(rejection),
                ));
            }
        }
        for (solver, has_answered) in has_answered {
            let own = counts.solvers.entry(solver.into()).or_default();
            own.tests += 1;
            own.answered += u64::from(has_answered);
        }
        counts.tests += 1;
        *counts.strategies.entry(strategy).or_default() += 1;
        counts.rejected += u64::from(!is_read);
        is_read
    }

    /// Counts a test for all that it has. `sent` is the text that a solver got, and `is_read` whether any read it.
    pub fn add_tested(
        &mut self,
        case: &Case,
        features: &Features,
        sent: &str,
        is_read: bool,
        tier: Tier,
        seconds: f64,
    ) {
        let tested = &mut self.counts.tested;
        let add = |table: &mut BTreeMap<String, Effort>, name: &str| {
            table
                .entry(name.into())
                .or_default()
                .add(Effort { tests: 1, seconds })
        };
        add(&mut tested.tiers, tier.name());
        for line in sent
            .lines()
            .take_while(|line| line.starts_with("(set-") || line.starts_with(';'))
        {
            let mut words = line.split([' ', ')']);
            match (words.next(), words.next()) {
                (Some("(set-logic"), Some(logic)) => add(&mut tested.logics, logic),
                (Some("(set-option"), Some(name)) if !name.starts_with(":produce-") => {
                    add(&mut tested.options, &name[1..])
                }
                (Some(";"), _) => words
                    .filter_map(|flag| flag.trim_start_matches('-').split('=').next())
                    .for_each(|name| add(&mut tested.options, name)),
                _ => {}
            }
        }
        let theories = features
            .theories
            .iter()
            .filter(|it| **it != Theory::Core || features.theories.len() == 1);
        theories.for_each(|theory| add(&mut tested.theories, theory.name()));
        let tactics = BTreeSet::from_iter(tactic_names(&case.script));
        tactics
            .iter()
            .for_each(|name| add(&mut tested.tactics, name));
        for op in features.ops.iter().filter(|_| is_read) {
            if !tested.operators_reached.contains(op.name()) {
                tested.operators_reached.insert(op.name().into());
            }
        }
    }

    /// Of the operators that the user's aim allows, and that we can generate. Constants count as literals.
    pub fn find_unreached(&mut self, aims: &[anyhow::Result<SolverAim>]) {
        let dialects = Vec::from_iter(
            aims.iter()
                .flatten()
                .map(|aim| aim.dialect(aim.most, aim.logic.as_deref()).as_learnt()),
        );
        let tested = &mut self.counts.tested;
        let unreached = theory::all().iter().filter(|op| {
            op.generated
                && !op.signature.starts_with("->")
                && !tested.operators_reached.contains(op.name())
        });
        tested.operators_never_reached = unreached
            .filter(|op| dialects.iter().any(|dialect| dialect.has_use_for(op)))
            .map(|op| op.name().into())
            .collect();
    }

    pub fn add_one_unjudged(&mut self, what: &str) {
        *self.counts.unjudged.entry(what.into()).or_default() += 1;
    }

    pub fn add_steps(&mut self, counts: &StepCounts) {
        self.counts.reasoning.add(counts);
    }

    pub fn add_self_checks(&mut self, count: u64) {
        self.counts.self_checked += count;
    }

    /// Leaves out the answers that the case itself bears out.
    pub fn add_unjudged(&mut self, case: &Case, executions: &[Execution], unjudged: &[Unjudged]) {
        let is_query = matches!(case.script.commands.last(), Some(Command::Reach(..)));
        let mut add = |what: &str| *self.counts.unjudged.entry(what.to_owned()).or_default() += 1;
        for Unjudged {
            check,
            what,
            execution,
            ..
        } in unjudged.iter().filter(|it| it.execution < executions.len())
        {
            match (
                what.as_str(),
                check.and_then(|check| case.expect.get(check)),
            ) {
                _ if check.is_some_and(|check| {
                    case.expect[check].word() != "unknown"
                        && is_query
                        && *what == case.expected_answers()[check]
                }) => {}
                (Unjudged::UNSAT, Some(Expect::Unsat | Expect::Refuted(_))) => {}
                (Unjudged::SAT, Some(Expect::Sat(_)))
                    if !executions[*execution].invocation.plan.models => {}
                (Unjudged::SAT, Some(Expect::Sat(_))) => add("model"),
                (Unjudged::SAT | Unjudged::UNSAT, _) => add(what),
                _ if what.starts_with('`') => add(what.trim_matches('`')),
                _ => add("conflict"),
            }
        }
        let doubted = executions
            .iter()
            .filter(|execution| execution.invocation.doubt.is_some());
        doubted
            .flat_map(|execution| &execution.reply.checks)
            .for_each(|_| add("under an option in doubt"));
    }

    pub fn add_turn(&mut self, strategy: &'static str, turn_yield: &TurnYield) {
        *self.counts.strategy_seconds.entry(strategy).or_default() += turn_yield.testing_seconds();
        self.counts.solver_seconds += turn_yield.solver_seconds;
        self.counts.timeout_seconds += turn_yield.timeout_seconds;
    }

    pub fn add_kept(&mut self) {
        self.counts.seeds_kept += 1;
    }

    /// The calls of solvers that have since been opened anew.
    pub fn add_calls(&mut self, calls: u64) {
        self.counts.solver_calls += calls;
    }

    pub fn summary(&self) -> Summary {
        let cpu = clock_gettime(ClockId::ProcessCPUTime);
        Summary {
            tiers: Tier::ALL
                .map(|tier| {
                    (
                        tier,
                        self.counts
                            .tested
                            .tiers
                            .get(tier.name())
                            .map_or(0.0, |it| it.seconds),
                    )
                })
                .into(),
            own_cpu_seconds: cpu.tv_sec as f64 + cpu.tv_nsec as f64 / 1e9,
            ..self.counts.clone()
        }
    }
}
