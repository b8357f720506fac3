//! The test that keeps one finding. Every verdict is the oracle's, on the very text that would be saved.

use std::time::Duration;

use anyhow::Result;
use smtquake_lang::horn::Clause;
use smtquake_lang::script::HORN;
use smtquake_lang::{Script, Value};
use smtquake_oracle::{
    Document, Execution, Finding, Invocation, Kind, Optional, Subject, Target, TriedSteps, Variant,
    judge, slow_from,
};
use smtquake_reduce::{Candidate, Predicate, Stop};
use smtquake_solver::{Answer, CheckReply, Ending, FaultPlace, Limits, Pace, Reply, Run};

use super::budget::Budget;
use super::lift::is_experimental;
use super::values::value_of;
use super::witness;

/// A candidate of at most this many bytes that its witness no longer satisfies may find another.
const SMALL: usize = 600;
const SAMPLES: usize = 64;
/// For the search that says whether a candidate could be proved wrong. Most candidates cannot.
const SCREENING_STEPS: u64 = 100_000;
/// A slow candidate has to last this much longer than the oracle asks, or the result would end at the very edge.
const SLOW_MARGIN: f64 = 1.25;

/// What is known of a text that shows the finding.
#[derive(Clone, Debug)]
pub struct Reproduction {
    pub finding: Finding,
    /// The solver options that the case asks for.
    pub options: Vec<String>,
    /// How many of the text's terms and declarations are experimental. Past the lifting, only whether any is.
    pub experimental_uses: usize,
    /// Models that may satisfy a check.
    pub witnesses: Vec<String>,
    pub time: Duration,
}

impl Reproduction {
    /// The text as it is run and saved: with its options, where `check` looks for them.
    pub fn file(&self, text: &str) -> String {
        smtquake_oracle::command_line_comment(&self.options) + text
    }
}

/// What a candidate may do only if the trigger did.
#[derive(Clone, Copy, Debug, Default)]
pub struct Allowed {
    pub ill_formed: bool,
    /// Some solvers take more than the logic allows, but promise nothing for it.
    pub beyond_logic: bool,
    pub rejection: bool,
    pub literal_zero_divisor: bool,
    /// A proof that rests on what a model says of division by zero.
    pub division_by_zero: bool,
}

pub struct FindingPredicate<'a> {
    pub suspect: &'a Target,
    /// The solvers that contradict it or are quicker, for a finding that evaluation cannot prove.
    pub references: Vec<&'a Target>,
    pub limits: Limits,
    /// If candidates share a process, the processor time that each gets.
    pub soft_limit: Option<Duration>,
    pub allowed: Allowed,
    /// Where a crash by a bare signal has to fault. The signal alone would let another crash take its place.
    pub place: Option<FaultPlace>,
    pub budget: &'a Budget,
    pub tried_steps: TriedSteps,
}

impl<'a> FindingPredicate<'a> {
    /// Both parts of the test, for a text that keeps the names of the one before.
    pub fn test(&self, text: &str, base: &Reproduction) -> Result<Option<Reproduction>, Stop> {
        self.proceed()?;
        let screened = self.screen(
            Candidate {
                text,
                renamed: &[],
                introduced: &[],
            },
            base,
        );
        screened.map_or(Ok(None), |screened| self.check(text, screened))
    }

    /// Runs `text` on the suspect, and gives the finding if it is the one to keep.
    pub fn show(
        &self,
        text: &str,
        base: &Reproduction,
    ) -> Result<Option<(Reproduction, Execution)>> {
        let file = base.file(text);
        let Ok(document) = Document::read(&file) else {
            return Ok(None);
        };
        let Some(invocation) = self.invocation(&document, base) else {
            return Ok(None);
        };
        let mut limits = self.limits;
        let mut others = Vec::new();
        if base.finding.kind == Kind::Slow {
            others = self.ask_references(&document, Variant::AsWritten)?;
            let answered = others.iter().filter(|other| {
                matches!(
                    other.word(invocation.plan.checks.max(1) - 1),
                    "sat" | "unsat"
                )
            });
            let Some(quickest) = answered.map(|other| other.run.wall).min() else {
                return Ok(None);
            };
            limits.time = slow_from(quickest).mul_f64(SLOW_MARGIN);
        }
        let mut executions = vec![self.ask(self.suspect, invocation, &limits)?];
        executions.append(&mut others);
        if executions[0].reply.rejection.is_some()
            && base.finding.kind == Kind::Crash
            && !self.allowed.rejection
        {
            return Ok(None);
        }
        let oracles = oracles_for(base.finding.kind);
        let subject = Subject {
            script: document.script(),
            witnesses: &base.witnesses,
            oracles,
            tried_steps: Some(&self.tried_steps),
            ..Subject::default()
        };
        let kept = |executions: &[Execution]| {
            judge(&subject, executions)
                .into_iter()
                .find(|it| is_same(it, &base.finding))
        };
        let mut finding = kept(&executions);
        let mut replies = executions[0].reply.checks.iter();
        let has_answered = replies.any(|check| check.answer != Answer::Unknown);
        if finding.is_none() && is_unproved_answer(&base.finding) && has_answered {
            executions.extend(self.ask_references(&document, Variant::WithModels)?);
            finding = kept(&executions);
        }
        if finding.is_some()
            && self.place.is_some()
            && self.place != self.place_of_fault(&executions[0])
        {
            return Ok(None);
        }
        Ok(finding.map(|mut finding| {
            let tidied = finding
                .witness
                .as_ref()
                .zip(document.script())
                .filter(|_| finding.is_witness_of_check());
            let tidied = tidied
                .and_then(|(witness, script)| witness::tidy(witness, text, script, finding.check));
            finding.witness = tidied.or(finding.witness);

            let witnesses = finding.witness.iter().cloned().collect();
            let experimental_uses = base.experimental_uses;
            let time = executions.iter().map(|it| it.run.wall).max();
            let (options, time) = (base.options.clone(), time.unwrap_or_default());
            (
                Reproduction {
                    finding,
                    options,
                    experimental_uses,
                    witnesses,
                    time,
                },
                executions.swap_remove(0),
            )
        }))
    }

    pub fn place_of_fault(&self, execution: &Execution) -> Option<FaultPlace> {
        self.budget.spend(1);
        let (
            Invocation {
                arguments, text, ..
            },
            limits,
        ) = (
            &execution.invocation,
            self.limits.with_time(self.limits.time * 2),
        );
        self.suspect.place_of_fault(arguments, text, &limits)
    }

    /// `None` if the oracle would first have to change the text, since the result must work as it stands.
    fn invocation(&self, document: &Document, base: &Reproduction) -> Option<Invocation> {
        let mut invocations = [Variant::WithModels, Variant::AsWritten]
            .into_iter()
            .map(|variant| document.invocation_with(self.suspect, variant, &base.options));
        invocations.find(|invocation| invocation.text == document.text())
    }

    fn ask_references(&self, document: &Document, variant: Variant) -> Result<Vec<Execution>> {
        let ask = |&reference| {
            self.ask(
                reference,
                document.invocation_with(reference, variant, &[]),
                &self.limits,
            )
        };
        self.references.iter().map(ask).collect()
    }

    fn ask(&self, target: &Target, invocation: Invocation, limits: &Limits) -> Result<Execution> {
        self.budget.spend(1);
        let mut execution = match self.soft_limit {
            Some(soft_limit) => invocation.execute_at(target, limits, Pace::within(soft_limit))?,
            None => invocation.execute_afresh(target, limits)?,
        };
        if !self.allowed.division_by_zero {
            execution
                .reply
                .checks
                .iter_mut()
                .flat_map(|check| &mut check.model)
                .for_each(witness::forget_division_by_zero);
        }
        Ok(execution)
    }

    /// What the oracle would find if the suspect gave this answer to every check.
    fn supposing(&self, answer: Answer, invocation: Invocation, subject: &Subject) -> Vec<Finding> {
        let check = CheckReply {
            answer,
            trusted: true,
            model: None,
            lists: Vec::new(),
            responses: Vec::new(),
            self_check_failed: false,
        };
        let reply = Reply {
            checks: vec![check; invocation.plan.checks],
            ..Reply::default()
        };
        let (wall, cpu) = Default::default();
        let run = Run {
            stdout: Vec::new(),
            stderr: Vec::new(),
            ending: Ending::Exit(0),
            wall,
            cpu,
        };
        judge(
            subject,
            &[Execution {
                reply,
                ..invocation.answered(self.suspect, run)
            }],
        )
    }
}

impl Predicate for FindingPredicate<'_> {
    type Evidence = Reproduction;

    fn screen(&self, candidate: Candidate, base: &Reproduction) -> Option<Reproduction> {
        let document = Document::read(candidate.text).ok()?;
        let (invocation, script) = (self.invocation(&document, base)?, document.script());
        let is_crash = base.finding.kind == Kind::Crash;
        if (script.is_none() && !self.allowed.ill_formed)
            || (!self.allowed.beyond_logic && is_beyond_logic(&document))
            || (!is_crash
                && (invocation.doubt.is_some()
                    || invocation.plan.checks + document.question_count() == 0))
            || (!is_crash
                && !self.allowed.literal_zero_divisor
                && script.is_some_and(has_literal_zero_divisor))
        {
            return None;
        }
        // A trigger may not sink to a worse tier.
        let experimental_uses =
            usize::from(is_experimental(&document, self.suspect.solver().family));
        if experimental_uses > base.experimental_uses {
            return None;
        }
        let base = &Reproduction {
            experimental_uses,
            ..base.clone()
        };
        let witnesses: Vec<String> = base
            .witnesses
            .iter()
            .map(|it| witness::follow(it, candidate))
            .collect();
        let answer = match base.finding.kind {
            Kind::WrongUnsat if base.finding.proved => Answer::Unsat,
            Kind::WrongSat if base.finding.proved => Answer::Sat,
            _ => {
                return Some(Reproduction {
                    witnesses,
                    ..base.clone()
                });
            }
        };
        let samples = if candidate.text.len() <= SMALL {
            SAMPLES
        } else {
            0
        };
        let subject = Subject {
            script,
            witnesses: &witnesses,
            samples,
            search_steps: Some(if base.finding.kind == Kind::WrongUnsat {
                SCREENING_STEPS
            } else {
                4 * SCREENING_STEPS
            }),
            ..Subject::default()
        };
        let provable = self.supposing(answer, invocation, &subject);
        let witnesses = provable
            .iter()
            .filter_map(|finding| finding.witness.clone())
            .collect();
        (!provable.is_empty()).then(|| Reproduction {
            witnesses,
            ..base.clone()
        })
    }

    fn check(&self, text: &str, screened: Reproduction) -> Result<Option<Reproduction>, Stop> {
        let shown = self
            .show(text, &screened)
            .map_err(|error| Stop::Failed(format!("{error:#}")))?;
        let has_margin = |execution: &Execution| {
            screened.finding.kind != Kind::Slow || execution.run.ending == Ending::TimeLimit
        };
        Ok(shown
            .filter(|(_, execution)| has_margin(execution))
            .map(|(shown, _)| shown))
    }

    fn value(&self, script: &str, term: &str, shown: &Reproduction) -> Option<String> {
        value_of(script, term, shown.finding.witness.as_deref())
    }

    fn proceed(&self) -> Result<(), Stop> {
        self.budget.proceed()
    }
}

/// The oracles that are off by default and that find this kind.
pub fn oracles_for(kind: Kind) -> &'static [Optional] {
    match kind {
        Kind::Incomplete => &[Optional::Incomplete],
        Kind::Slow => &[Optional::SlowerThanAny],
        _ => &[],
    }
}

pub fn needs_references(finding: &Finding) -> bool {
    is_unproved_answer(finding) || finding.kind == Kind::Slow
}

fn is_unproved_answer(finding: &Finding) -> bool {
    !finding.proved
        && matches!(
            finding.kind,
            Kind::Disagreement | Kind::WrongUnsat | Kind::WrongSat
        )
}

/// A finding may gain a proof on the way, and then never loses it.
fn is_same(new: &Finding, old: &Finding) -> bool {
    let is_wrong_answer = matches!(
        new.kind,
        Kind::Disagreement | Kind::WrongUnsat | Kind::WrongSat
    );
    new.execution == 0
        && new.site == old.site
        && new.step.as_ref().map(|it| &it.rule) == old.step.as_ref().map(|it| &it.rule)
        && (new.proved || !old.proved)
        && (new.kind == old.kind || (is_unproved_answer(old) && is_wrong_answer))
}

pub fn is_beyond_logic(document: &Document) -> bool {
    document
        .source()
        .is_some_and(|(script, features)| match script.logic() {
            Some(HORN) => script.queries().any(|query| {
                query
                    .assertions
                    .iter()
                    .any(|&it| Clause::of(&script.terms, it).is_none())
            }),
            logic => logic.is_some_and(|logic| !logic.ends_with("ALL") && !features.fits(logic)),
        })
}

pub fn has_literal_zero_divisor(script: &Script) -> bool {
    let terms = &script.terms;
    let is_zero = |value: &Value| *value == Value::int(0) || *value == Value::rational(0);
    terms
        .reachable(&script.roots())
        .into_iter()
        .map(|term| terms.node(term))
        .any(|node| {
            matches!(node.op_name(), "div" | "mod" | "rem" | "/")
                && node
                    .args
                    .iter()
                    .skip(1)
                    .any(|&divisor| terms.node(divisor).constant().is_some_and(is_zero))
        })
}

/// The solvers whose replies the finding rests on.
pub fn references<'t>(
    finding: &Finding,
    executions: &[Execution],
    targets: &'t [Target],
) -> Vec<&'t Target> {
    let answer = |execution: &Execution| execution.word(finding.check);
    let target_of = |execution: &Execution| targets.iter().find(|target| target.ran(execution));
    let answered = executions
        .iter()
        .filter(|other| needs_references(finding) && matches!(answer(other), "sat" | "unsat"));
    match finding.kind {
        Kind::Slow => answered
            .min_by_key(|other| other.run.wall)
            .and_then(target_of)
            .into_iter()
            .collect(),
        _ => answered
            .filter(|other| answer(other) != answer(&executions[finding.execution]))
            .filter_map(target_of)
            .collect(),
    }
}
