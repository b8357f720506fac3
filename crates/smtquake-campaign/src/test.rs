//! One test: a case goes to the solvers that read it, and their replies are judged.

use std::time::Duration;

use anyhow::Result;
use smtquake_lang::logic::Features;
use smtquake_lang::question::Extension;
use smtquake_lang::theory::Theory;
use smtquake_lang::{Command, Request, Rng, Script};
use smtquake_oracle::{
    Execution, Finding, Helper, Invocation, Judgement, Optional, SameSolver, Spent, StepCounts,
    Subject, Target, Unjudged, assess, core_script, judge, without_settings,
};
use smtquake_solver::tier::Tier;
use smtquake_solver::{Answer, Ending, Limits, Pace};
use smtquake_strategy::{Case, Context, Expect, with_self_checks};
use smtquake_triage::store::Origin;
use smtquake_triage::{Pending, Source};
use tracing::debug;

use crate::aim::Rater;
use crate::helper_solvers::CaseHelpers;
use crate::worker::Workers;
use crate::{Rule, time_limit, tuning};

#[derive(Clone, Copy)]
pub struct Test<'t> {
    pub case: &'t Case,
    pub features: &'t Features,
    pub origin: &'t Origin,
    /// If not, it is a seed as it stands, and gets the user's whole time limit.
    pub is_one_of_many: bool,
    /// The worst tier that it may have for a solver.
    pub tier: Tier,
    /// The tactic and the option that the user named.
    pub named: &'t [Command],
    /// Whether it is a case that has been judged, now under the solver's own checks.
    pub is_self_check: bool,
    /// The flags that go with those checks.
    pub check_flags: &'t [String],
    /// The measure of our own search for a witness against an `unsat` of which nothing is known.
    pub samples: usize,
}

pub struct Judged {
    /// Whether all solvers answered in time and with no finding.
    pub went_well: bool,
    pub has_finding: bool,
    pub leaves_nothing_open: bool,
    /// Of each proof or log.
    pub steps: Vec<StepCounts>,
}

impl Test<'_> {
    pub fn origin_of_self_check(&self) -> Origin {
        Origin {
            layers: [&self.origin.layers[..], &["self-check".into()]].concat(),
            ..self.origin.clone()
        }
    }
}

/// A solver that reads the seed.
pub struct SeedSolver<'r> {
    /// Its place among the plan's solvers.
    pub position: usize,
    pub target: &'r Target,
    /// What it takes for this seed's cases, and for those that are one scope.
    pub usual: [Option<Duration>; 2],
    pub slow_turns: u8,
    pub is_over_budget: bool,
    pub needs_widest_logic: bool,
    /// The options of the seed's `COMMAND-LINE` comments.
    pub command_lines: Vec<Vec<String>>,
}

impl SeedSolver<'_> {
    pub fn reads(&self, Test { case, features, .. }: Test) -> bool {
        let mut extensions = Vec::from_iter(case.script.extensions());
        extensions.dedup();
        self.target.dialect().lacks(features).is_none()
            && extensions.into_iter().all(|it| self.target.has(it))
    }

    /// `None` if it is beyond the test's.
    pub fn tier_of(&self, test: Test, script: &Script, flags: &[String]) -> Option<Tier> {
        Some(Rater(Some(self.target)).tier(script, test.features, flags))
            .filter(|it| *it <= test.tier)
    }

    /// The flags under which its check of a proof also demands a complete one. Its makers promise that only for
    /// supported features under default options.
    pub fn complete_proof_flags(&self, Test { case, features, .. }: Test) -> Vec<String> {
        let solver = self.target.solver();
        let own = solver.family.split_command(&solver.command).2;
        let flags = Vec::from_iter(solver.family.complete_proof_mode().map(String::from));
        let is_promised = !flags.is_empty()
            && !solver.is_in_safe_mode()
            && Rater(Some(self.target)).tier(&case.script, features, own) == Tier::Supported
            && solver.accepts(&flags);
        if is_promised { flags } else { Vec::new() }
    }

    pub fn soft_limit(&self, is_quick: bool) -> Duration {
        time_limit::for_case(
            self.target,
            self.usual[usize::from(is_quick)],
            self.slow_turns,
            self.is_over_budget,
        )
    }
}

impl<'c> Workers<'c> {
    /// Runs the case on each solver that has all that it uses. Also gives the worst tier that it had for those.
    pub(super) fn execute_case(
        &self,
        test: Test,
        seed_solvers: &mut [SeedSolver<'c>],
        rng: &mut Rng,
    ) -> Result<(Vec<Execution>, Tier)> {
        let Test { case, features, .. } = test;
        let is_quick = matches!(
            case.script.commands[..],
            [Command::SetLogic(_), Command::Push(1), ..]
        );
        let is_long = !test.is_one_of_many || self.plan.oracles.contains(&Optional::Slow);
        let is_open =
            |it: &Expect| !matches!(it, Expect::Sat(_) | Expect::Unsat | Expect::Refuted(_));
        let asks_value = |it: &Command| {
            matches!(
                it,
                Command::GetValue(_) | Command::Get(Request::Objectives | Request::Assignment)
            )
        };
        let needs_models =
            case.expect.iter().any(is_open) || case.script.commands.iter().any(asks_value);
        let models = !case.expect.is_empty()
            && (needs_models || is_quick || !rng.chance(tuning::NO_MODEL_CHANCE));
        let has_extensions = case.script.extensions().next().is_some();
        let (mut executions, mut worst) = (Vec::new(), Tier::Supported);
        for seed_solver in seed_solvers.iter_mut().filter(|it| it.reads(test)) {
            let widened = (seed_solver.needs_widest_logic && !has_extensions).then(|| {
                let mut script = case.script.clone();
                script.set_logic(features.widest_logic());
                script
            });
            let script = widened.as_ref().unwrap_or(&case.script);

            let drawn = rng.pick(&seed_solver.command_lines).map(Vec::as_slice);
            let mut ways = drawn.into_iter().chain([&[][..]]);
            let Some((options, tier)) =
                ways.find_map(|flags| Some((flags, seed_solver.tier_of(test, script, flags)?)))
            else {
                continue;
            };
            worst = worst.max(tier);
            let limits = self.limits();
            let soft_limit = if is_long {
                Duration::MAX
            } else {
                seed_solver.soft_limit(is_quick)
            };
            let pace = Pace {
                soft_limit,
                statistics: self.observers[seed_solver.position].wants_statistics(),
                edges: true,
                is_batch: false,
            };
            let mut execution = ask(
                script,
                test,
                seed_solver.target,
                options,
                models,
                &limits,
                pace,
            )?;
            if execution.run.ending == Ending::TimeLimit && execution.reply.crash.is_none() {
                execution = self.retry(execution, seed_solver.target, soft_limit, rng)?;
            } else if is_report_cut_short(&execution) {
                let pace = Pace {
                    soft_limit: Duration::MAX,
                    ..pace
                };
                execution = execution
                    .invocation
                    .execute_at(seed_solver.target, &limits, pace)?;
            } else if !execution.is_rejected() {
                let usual = &mut seed_solver.usual[usize::from(is_quick)];
                *usual = Some(time_limit::blend(*usual, execution.cost()));
            }
            executions.push(execution);
        }
        Ok((executions, worst))
    }

    /// Runs a case again, with the checks of its proofs and cores that a solver which said unsat has. Says whether
    /// that showed nothing.
    pub(super) fn self_check(
        &self,
        test: Test,
        solver: &SeedSolver,
        rng: &mut Rng,
        new_bugs: &mut Vec<Pending>,
    ) -> Result<bool> {
        let (target, soft_limit) = (
            solver.target,
            solver
                .soft_limit(false)
                .saturating_mul(tuning::SELF_CHECK_FACTOR),
        );
        let Some(case) = &self.with_self_checks(test.case, target, rng) else {
            return Ok(true);
        };
        let pace = Pace::within(if test.is_one_of_many {
            soft_limit
        } else {
            Duration::MAX
        });
        let ask = |flags: &[String]| {
            Invocation::of_script(&case.script, test.features, target, flags, false).execute_at(
                target,
                &self.limits(),
                pace,
            )
        };
        let flags = solver.complete_proof_flags(test);
        let mut execution = ask(&flags)?;
        if execution.is_rejected() && !flags.is_empty() {
            execution = ask(&[])?;
        }
        // Some options and tactics rule proofs out.
        if execution.is_rejected() {
            return Ok(true);
        }
        self.tally.lock().add_self_checks(1);
        let origin = &test.origin_of_self_check();
        self.judge_case(
            Test {
                case,
                origin,
                is_self_check: true,
                samples: 0,
                ..test
            },
            vec![execution],
            new_bugs,
        )
        .map(|it| it.went_well)
    }

    pub(super) fn with_self_checks(
        &self,
        case: &Case,
        target: &Target,
        rng: &mut Rng,
    ) -> Option<Case> {
        let solvers = &CaseHelpers::new(&self.helpers, target, Duration::MAX);
        with_self_checks(
            case,
            &Context {
                rng,
                dialect: target.dialect(),
                settings: &self.plan.recipe.settings,
                solvers,
            },
        )
    }

    pub(super) fn target_of(&self, execution: &Execution) -> &Target {
        self.plan
            .targets
            .iter()
            .find(|target| target.ran(execution))
            .expect("a test runs only on the solvers of the plan")
    }

    fn retry(
        &self,
        first: Execution,
        target: &Target,
        soft_limit: Duration,
        rng: &mut Rng,
    ) -> Result<Execution> {
        let limits = self.limits();
        let Some(soft_limit) = self
            .schedule
            .lock()
            .retries
            .take(soft_limit, limits.time, rng)
            .filter(|_| self.plan.recipe.follows(Rule::Retries))
        else {
            return Ok(first);
        };
        let second = first.invocation.execute_at(
            target,
            &limits,
            Pace {
                edges: true,
                ..Pace::within(soft_limit)
            },
        )?;
        self.schedule
            .lock()
            .retries
            .refund(soft_limit.saturating_sub(second.cost()));
        Ok(second)
    }

    /// Hands the findings to triage, and adds the new ones to `new_bugs`.
    pub(super) fn judge_case(
        &self,
        test: Test,
        mut executions: Vec<Execution>,
        new_bugs: &mut Vec<Pending>,
    ) -> Result<Judged> {
        let Test { case, origin, .. } = test;
        let tested = executions.len();
        let is_read = !executions.iter().all(Execution::is_rejected);
        if !is_read {
            let rejection = executions
                .first()
                .and_then(|execution| execution.reply.rejection.as_deref());
            let rejection = rejection.unwrap_or("no solver has all that it uses");
            debug!(
                "rejected a {} case of {}: {rejection}",
                origin.strategy, origin.seed
            );
        }
        let in_time = executions
            .iter()
            .all(|execution| matches!(execution.run.ending, Ending::Exit(_) | Ending::Signal(_)));

        let witnesses = self.witnesses(test, &executions);
        let presumed: Vec<_> = case.expect.iter().map(presumed_answer).collect();
        if !test.is_self_check {
            self.ask_reference(case, &presumed, &mut executions);
        }
        let has_extensions = case.script.extensions().next().is_some();
        let is_open_horn = is_horn(case) && matches!(case.expect[..], [Expect::Nothing]);
        // Asking about each model that a quantifier leaves open would double the cost of such cases.
        let may_ask = has_extensions
            || !test.is_one_of_many
            || test.samples == 0
                && executions
                    .first()
                    .is_some_and(|it| it.invocation.text.len() % tuning::ONE_ASKED_IN == 0);
        let cost = executions.iter().map(Execution::cost).max();
        let time = executions.first().map_or(Duration::ZERO, |it| {
            time_limit::for_case(self.target_of(it), cost, 0, false)
        });
        let helper = SameSolver::quick(&self.plan.targets, &self.limits(), time);
        let subject = Subject {
            script: Some(&case.script),
            witnesses: &witnesses,
            presumed: &presumed,
            samples: if is_open_horn {
                tuning::HORN_SAMPLES
            } else {
                test.samples
            },
            search_steps: Some(search_steps_for(test, &executions)),
            helper: Some(&helper as &dyn Helper).filter(|_| may_ask && !test.is_self_check),
            steps: steps_for(test, &executions),
            oracles: &self.plan.oracles,
            tried_steps: Some(&self.reasoning.tried_steps),
        };
        let Judgement {
            mut findings,
            mut unjudged,
            steps,
        } = assess(&subject, &executions);
        let steps = Vec::from_iter(steps.into_iter().map(|it| it.1));
        steps.iter().for_each(|it| self.tally.lock().add_steps(it));
        unjudged.retain(|it| {
            !test.is_self_check || ![Unjudged::SAT, Unjudged::UNSAT].contains(&&*it.what)
        });
        self.tally
            .lock()
            .add_unjudged(case, &executions[..tested], &unjudged);
        if test.features.foreign {
            let stated = findings.into_iter();
            findings = stated.map(Finding::without_proof_in_text).collect();
        }
        // Later checks of one run mostly repeat its first wrong one.
        findings.retain(|finding| finding.execution < tested);
        for logged in Vec::from_iter(findings.extract_if(.., |it| it.is_of_logged_clause())) {
            let execution = &executions[logged.execution];
            match Spent::aside(|| {
                self.triage.submit_wrong_answer(
                    &logged,
                    &execution.invocation.text,
                    self.target_of(execution),
                    origin,
                )
            })? {
                Some(new_bug) => new_bugs.extend(new_bug),
                None => self
                    .tally
                    .lock()
                    .add_one_unjudged("false in a log of clauses"),
            }
        }
        let mut is_clean = findings.is_empty();
        if case
            .script
            .commands
            .iter()
            .filter(|it| matches!(it, Command::Ask(_)))
            .count()
            > 1
        {
            for finding in std::mem::take(&mut findings) {
                let is_alone =
                    self.shows_alone(test, &finding, &executions[finding.execution], new_bugs)?;
                findings.extend((!is_alone).then_some(finding));
            }
        }
        findings.sort_by_key(|it| (it.execution, it.kind, !it.proved, it.check));
        findings.dedup_by(|later, first| {
            let is_repeat = (later.execution, later.kind) == (first.execution, first.kind);
            if is_repeat {
                debug!("left to the finding at check {}: {later}", first.check);
            }
            is_repeat
        });
        let source = Source {
            script: &case.script,
            features: test.features,
            origin,
        };
        let submit = |finding: &_, execution: &_| {
            Spent::aside(|| {
                self.triage
                    .submit(finding, execution, self.target_of(execution), source)
            })
        };
        for finding in &findings {
            new_bugs.extend(submit(finding, &executions[finding.execution])?);
        }
        self.link_to_wrong_answers(&findings)?;
        let reuse_crashes: Vec<Execution> = executions[..tested]
            .iter()
            .filter_map(Execution::of_reused_process)
            .collect();
        for crash in judge(&Subject::default(), &reuse_crashes) {
            new_bugs.extend(submit(&crash, &reuse_crashes[crash.execution])?);
        }
        is_clean &= reuse_crashes.is_empty();
        Ok(Judged {
            went_well: is_read && in_time && is_clean,
            has_finding: !is_clean,
            leaves_nothing_open: unjudged.is_empty(),
            steps,
        })
    }

    /// Tests the finding's question without the case's others, which may be wrong for other reasons. Says whether
    /// that has a finding.
    fn shows_alone(
        &self,
        test: Test,
        finding: &Finding,
        first: &Execution,
        new_bugs: &mut Vec<Pending>,
    ) -> Result<bool> {
        let (Some(number), mut case) = (finding.question, test.case.clone()) else {
            return Ok(false);
        };
        let mut questions = 0..;
        case.script
            .commands
            .retain(|it| !matches!(it, Command::Ask(_)) || questions.next() == Some(number));
        let (target, features) = (self.target_of(first), &Features::of_script(&case.script));
        let options = target
            .solver()
            .seed_arguments(&first.invocation.text)
            .concat();
        let alone = [
            Invocation::of_script(&case.script, features, target, &options, false)
                .execute(target, &self.limits())?,
        ];
        let subject = Subject {
            script: Some(&case.script),
            witnesses: finding.witness.as_slice(),
            ..Subject::default()
        };
        let Some(again) = judge(&subject, &alone).pop() else {
            return Ok(false);
        };
        let source = Source {
            script: &case.script,
            features,
            origin: test.origin,
        };
        new_bugs.extend(Spent::aside(|| {
            self.triage.submit(&again, &alone[0], target, source)
        })?);
        Ok(true)
    }

    /// For each check that a solver called unsat: the case's witness, and a model of the solver's core. Where
    /// nothing else speaks for or against that answer, one more solver is asked for a model.
    fn witnesses(&self, test: Test, executions: &[Execution]) -> Vec<String> {
        let case = test.case;
        let mut witnesses = Vec::new();
        let is_unjudged = !test.is_self_check
            && test.samples == 0
            && case.script.extensions().next().is_none()
            && matches!((&case.expect[..], executions), ([Expect::Nothing], [_]));
        for (check, query) in case.script.queries().enumerate() {
            // It is also where the search for a better optimum starts, and a trace or an invariant against a `query`.
            if case.script.extensions().next().is_some() {
                let expected = case.expected_answers()[check];
                let is_borne_out = executions.iter().all(|it| it.word(check) == expected);
                let is_needed = !(is_borne_out && is_horn(case));
                witnesses.extend(
                    is_needed
                        .then(|| case.witness_for(check, &query))
                        .flatten()
                        .filter(|it| !witnesses.contains(it)),
                );
                continue;
            }
            for execution in executions.iter().filter(|it| it.said(check, Answer::Unsat)) {
                let (target, reply) = (self.target_of(execution), &execution.reply.checks[check]);
                let limit = match test.is_one_of_many {
                    true => time_limit::for_case(target, Some(execution.cost()), 0, false),
                    false => Duration::MAX,
                };
                witnesses.extend(case.witness_for(check, &query));
                if let Some(core) =
                    core_script(&case.script, &query, reply, execution.solver.family)
                {
                    witnesses.extend(self.helpers.model_text(
                        &core,
                        std::iter::once(target),
                        limit,
                    ));
                }
                if is_unjudged {
                    let outsider = self.helpers.references.outside().take(1);
                    let script = without_settings(&case.script);
                    witnesses.extend(self.helpers.model_text(&script, outsider, limit));
                }
            }
        }
        witnesses
    }

    /// Asks a reference solver if all that answer a check go against its presumed answer.
    fn ask_reference(
        &self,
        case: &Case,
        presumed: &[Option<Answer>],
        executions: &mut Vec<Execution>,
    ) {
        let is_said = |check, answer| executions.iter().any(|it| it.said(check, answer));
        let is_only_contradicted = |(check, presumed): (usize, &Option<Answer>)| {
            let is_answered = is_said(check, Answer::Sat) || is_said(check, Answer::Unsat);
            presumed.is_some_and(|presumed| is_answered && !is_said(check, presumed))
        };
        if presumed.iter().enumerate().any(is_only_contradicted) {
            let script = without_settings(&case.script);
            executions.extend(self.helpers.reference_answer(&script));
        }
    }
}

/// A sanitizer takes a second or so to name the functions of its stack.
fn is_report_cut_short(execution: &Execution) -> bool {
    let has_report = execution.reply.crash.is_some()
        && String::from_utf8_lossy(&execution.run.stderr).contains("Sanitizer");
    execution.run.ending == Ending::TimeLimit && has_report
}

fn presumed_answer(expect: &Expect) -> Option<Answer> {
    match expect {
        Expect::PresumedSat => Some(Answer::Sat),
        Expect::PresumedUnsat => Some(Answer::Unsat),
        _ => None,
    }
}

/// The search for a quantifier's instance mostly finds none, so it gets a twentieth or so of the solvers' time.
fn steps_for(test: Test, executions: &[Execution]) -> Option<u64> {
    let mut expected = test.case.expect.iter();
    let is_refuted = expected.any(|expect| matches!(expect, Expect::Unsat)) || is_horn(test.case);
    let spent: Duration = executions.iter().map(|execution| execution.run.cpu).sum();
    (!is_refuted && test.features.has(Theory::Quantifiers)).then_some(spent.as_micros() as u64 / 4)
}

fn is_horn(case: &Case) -> bool {
    case.script
        .extensions()
        .any(|it| matches!(it, Extension::Horn | Extension::Rules))
}

/// A refutation is rare, so it gets as little as an instance. Where a reply can only be judged by a search, that
/// gets about what the solver took.
fn search_steps_for(Test { case, samples, .. }: Test, executions: &[Execution]) -> u64 {
    if samples > 0 {
        return tuning::SMALL_SEARCH_STEPS;
    }
    let microseconds = executions
        .iter()
        .map(|execution| execution.run.cpu)
        .sum::<Duration>()
        .as_micros() as u64;
    let is_contradicted = |(check, answer): (usize, &&str)| {
        executions
            .iter()
            .any(|it| ["sat", "unsat"].contains(&it.word(check)) && it.word(check) != *answer)
    };
    let expected = case.expected_answers();
    if expected
        .iter()
        .enumerate()
        .filter(|it| case.expect[it.0].word() == "unsat")
        .any(is_contradicted)
    {
        tuning::MOST_SEARCH_STEPS
    } else if case.script.extensions().next().is_some()
        && !(is_horn(case) && expected != ["unknown"])
    {
        (tuning::LEAST_SEARCH_STEPS + microseconds).min(tuning::MOST_SEARCH_STEPS)
    } else if expected.contains(&"unknown") {
        (microseconds / 8).min(tuning::MOST_SEARCH_STEPS)
    } else {
        0
    }
}

/// The script with no options but those among these commands.
pub fn with_only(named: &[Command], script: &Script) -> Script {
    let mut plain = without_settings(script);
    plain
        .commands
        .splice(0..0, named.iter().filter(|it| !it.is_check()).cloned());
    plain
}

/// Options can rule each other out, or what the case uses, and a solver's own check of a model can
/// end it before we see that model. The script then goes again with only those that the user named.
fn ask(
    script: &Script,
    Test {
        features, named, ..
    }: Test,
    target: &Target,
    options: &[String],
    models: bool,
    limits: &Limits,
    pace: Pace,
) -> Result<Execution> {
    let mut execution = Invocation::trusting(script, features, target, options, models)
        .execute_at(target, limits, pace)?;
    if execution.is_rejected() {
        let probed = Invocation::of_script(script, features, target, options, models);
        if probed.text != execution.invocation.text {
            execution = probed.execute_at(target, limits, pace)?;
        }
    }
    let count = |script: &Script| {
        script
            .commands
            .iter()
            .filter(|it| matches!(it, Command::SetOption(..)))
            .count()
    };
    if execution.is_rejected()
        && (!options.is_empty() || count(script) > count(&with_only(named, script)))
    {
        return Invocation::of_script(&with_only(named, script), features, target, &[], models)
            .execute_at(target, limits, pace);
    }
    let crash = execution.reply.crash.as_ref();
    if crash.is_some_and(|crash| crash.self_check)
        && let Some(model_check) = target.solver().family.self_checks().model
    {
        let mut unchecked = script.clone();
        unchecked
            .commands
            .retain(|it| !matches!(it, Command::SetOption(name, _) if name.contains(model_check)));
        let mut options = options.to_vec();
        options.retain(|flag| !flag.contains(model_check));
        let again = [
            Invocation::of_script(&unchecked, features, target, &options, true)
                .execute_at(target, limits, pace)?,
        ];
        let subject = Subject {
            script: Some(script),
            ..Subject::default()
        };
        if !judge(&subject, &again).is_empty() {
            let [again] = again;
            return Ok(again);
        }
    }
    Ok(execution)
}
