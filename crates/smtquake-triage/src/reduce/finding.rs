//! Reduces one finding within a budget: its tier, STORM's minimization, the text, and the flags again.

use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use smtquake_lang::sexpr::{Forest, Sexpr};
use smtquake_oracle::{
    Document, Execution, Finding, Kind, Target, Variant, classify, rate, rate_text,
};
use smtquake_reduce::{Layout, Observer, Progress, Reduction, Settings, Stop, reduce};
use smtquake_solver::{Limits, interrupt};

use super::budget::{Budget, time_limit_after};
use super::lift::{is_experimental, lift};
use super::predicate::{
    Allowed, FindingPredicate, Reproduction, has_literal_zero_divisor, is_beyond_logic,
};
use super::{storm, witness};

const LEAST_SOFT_LIMIT: Duration = Duration::from_millis(20);

/// A finding, and all that it takes to see it again.
pub struct Trigger<'t, 'a> {
    /// Exactly what the solver got.
    pub text: &'t str,
    /// With its witness, if it has one.
    pub finding: &'t Finding,
    pub suspect: &'a Target,
    /// The solvers that contradict it or are quicker. Only a finding without proof needs them.
    pub references: Vec<&'a Target>,
    pub limits: Limits,
    /// Whether STORM's minimization goes first.
    pub storm: bool,
}

/// A reduction under way. Its case always shows the finding.
pub struct Shrinking<'a> {
    predicate: FindingPredicate<'a>,
    /// Without the comment that holds its options.
    text: String,
    shown: Reproduction,
    storm: bool,
}

/// A reduction that has ended. `reduction.text` is the whole file.
pub struct Reduced {
    pub reduction: Reduction<Reproduction>,
    /// A second run of the result, if that showed the finding too.
    pub repeated: Option<Execution>,
}

/// Reduces a finding as far as the budget allows. It is an error if the trigger does not show it again.
pub fn reduce_finding<'a>(trigger: Trigger<'_, 'a>, budget: &'a Budget) -> Result<Reduced> {
    let settings = Settings {
        layout: Layout::Indented,
        ..Settings::default()
    };
    let mut shrinking = Shrinking::start(trigger, budget)?;
    let (text, shown) = (shrinking.text.clone(), shrinking.shown.clone());
    if shrinking.try_reuse()? {
        let reduced = shrinking.run(&settings, &mut Unobserved)?;
        if reduced.repeated.is_some() {
            return Ok(reduced);
        }
        (shrinking.text, shrinking.shown) = (text, shown);
    }
    shrinking.run(&settings, &mut Unobserved)
}

struct Unobserved;

impl Observer<Reproduction> for Unobserved {
    fn improved(&mut self, _: &str, _: &Reproduction) -> Result<(), Stop> {
        Ok(())
    }
}

impl<'a> Shrinking<'a> {
    /// Sees the finding once more, and learns from that run what candidates may do.
    pub fn start(trigger: Trigger<'_, 'a>, budget: &'a Budget) -> Result<Shrinking<'a>> {
        let Trigger {
            text,
            finding,
            suspect,
            references,
            limits,
            storm,
        } = trigger;
        let command_lines = suspect.solver().seed_arguments(text).into_iter().next();
        let options = command_lines.unwrap_or_default();
        let is_option_line =
            |line: &&str| line.trim_start().starts_with(';') && line.contains("COMMAND-LINE:");
        let lines = text.split_inclusive('\n');
        let text: String = lines.filter(|line| !is_option_line(line)).collect();
        // What a reused process was sent may have commands, such as `echo`, that no candidate keeps.
        let text = Document::read(&text)?
            .invocation_with(suspect, Variant::AsWritten, &options)
            .text;
        let document = Document::read(&text)?;
        let strict = Allowed {
            ill_formed: document.script().is_none(),
            beyond_logic: is_beyond_logic(&document),
            literal_zero_divisor: document.script().is_some_and(has_literal_zero_divisor),
            ..Allowed::default()
        };
        for allowed in [
            strict,
            Allowed {
                rejection: true,
                division_by_zero: true,
                ..strict
            },
        ] {
            let mut witnesses: Vec<String> = finding.witness.iter().cloned().collect();
            witnesses
                .iter_mut()
                .filter(|_| !allowed.division_by_zero)
                .for_each(witness::forget_division_by_zero);
            let (finding, options, time) = (finding.clone(), options.clone(), limits.time);
            let experimental_uses =
                usize::from(is_experimental(&document, suspect.solver().family));
            let mut predicate = FindingPredicate {
                suspect,
                references: references.clone(),
                limits,
                soft_limit: None,
                allowed,
                place: None,
                tried_steps: Default::default(),
                budget,
            };
            if let Some((shown, execution)) = predicate.show(
                &text,
                &Reproduction {
                    finding,
                    options,
                    experimental_uses,
                    witnesses,
                    time,
                },
            )? {
                if shown.finding.kind == Kind::Crash && shown.finding.specific_site().is_none() {
                    // A place that varies from run to run would let no candidate pass.
                    let place = || predicate.place_of_fault(&execution);
                    predicate.place = place().filter(|first| place().as_ref() == Some(first));
                }
                predicate.limits.time = time_limit_after(shown.time).min(limits.time);
                return Ok(Shrinking {
                    predicate,
                    text: text.clone(),
                    shown,
                    storm,
                });
            }
        }
        if interrupt::requested() {
            bail!("interrupted");
        }
        bail!(
            "`{}` is flaky: its {} did not show on a second run",
            suspect.name(),
            finding.kind.name()
        )
    }

    /// Lets the candidates of the next `run` share a process, if the finding shows there too.
    fn try_reuse(&mut self) -> Result<bool> {
        if self.predicate.suspect.reuses_processes() && self.shown.finding.kind != Kind::Slow {
            self.predicate.soft_limit = Some(self.shown.time * 2 + LEAST_SOFT_LIMIT);
            let shown = self.predicate.show(&self.text, &self.shown)?;
            if shown.is_none() {
                self.predicate.soft_limit = None;
            }
        }
        Ok(self.predicate.soft_limit.is_some())
    }

    /// Whether another crash by the same signal could take the place of this one.
    pub fn keeps_only_a_signal(&self) -> bool {
        let finding = &self.shown.finding;
        finding.kind == Kind::Crash
            && finding.specific_site().is_none()
            && self.predicate.place.is_none()
    }

    /// Gives each run this long, in place of the limit that came of the first.
    pub fn limit_time(&mut self, time: Duration) {
        self.predicate.limits.time = time;
    }

    /// `observer` is told of each better file, the first one included.
    pub fn run(
        &mut self,
        settings: &Settings,
        observer: &mut dyn Observer<Reproduction>,
    ) -> Result<Reduced> {
        let mut observer = WholeFiles(observer);
        let prepared = self.prepare(settings, &mut observer);
        let (text, evidence, predicate) = (self.text.clone(), self.shown.clone(), &self.predicate);
        let mut reduction = match prepared {
            Ok(()) => reduce(&text, evidence, predicate, settings, &mut observer)
                .map_err(|error| anyhow!(error))?,
            Err(stop) => Reduction {
                text,
                evidence,
                checks: 0,
                statistics: Default::default(),
                stopped: Some(stop),
            },
        };
        (self.text, self.shown) = (reduction.text, reduction.evidence);
        reduction.stopped = reduction
            .stopped
            .or_else(|| self.drop_options(&mut observer).err());

        // With time to spare, so that a busy machine is not taken for a flaky solver.
        self.predicate.limits.time *= 4;
        self.predicate.soft_limit = None;
        let again = self.predicate.show(&self.text, &self.shown)?;
        let repeated = again.map(|(_, execution)| execution);
        let (
            finding,
            FindingPredicate {
                suspect,
                limits,
                budget,
                ..
            },
        ) = (&mut self.shown.finding, &self.predicate);
        match &repeated {
            Some(execution) if budget.has_calls_left() => {
                classify(finding, execution, suspect, limits)?
            }
            Some(execution) => rate(finding, execution, suspect),
            None => {
                (finding.rating, finding.expert_options) = rate_text(
                    &self.text,
                    finding.kind,
                    suspect.solver().family,
                    &self.shown.options,
                    &|name| suspect.solver().is_expert_option(name),
                )
            }
        }
        let (text, evidence) = (self.shown.file(&self.text), self.shown.clone());
        Ok(Reduced {
            reduction: Reduction {
                text,
                evidence,
                ..reduction
            },
            repeated,
        })
    }

    fn prepare(&mut self, settings: &Settings, observer: &mut WholeFiles) -> Result<(), Stop> {
        observer.improved(&self.text, &self.shown)?;
        self.drop_options(observer)?;
        lift(
            &self.predicate,
            settings,
            &mut self.text,
            &mut self.shown,
            observer,
        )?;
        if self.storm {
            observer.checked(Progress {
                bytes: self.text.len(),
                checks: 0,
                pass: "storm",
            });
            let (text, shown) = (self.text.clone(), self.shown.clone());
            storm::minimize(&self.predicate, text, shown, |text, shown| {
                (self.text, self.shown) = (text.to_owned(), shown.clone());
                observer.improved(text, shown)
            })?;
        }
        let bare = without_model_requests(&self.text);
        if self.shown.finding.kind != Kind::InvalidModel
            && bare != self.text
            && let Some(shown) = self.predicate.test(&bare, &self.shown)?
        {
            (self.text, self.shown) = (bare, shown);
            observer.improved(&self.text, &self.shown)?;
        }
        Ok(())
    }

    fn drop_options(&mut self, observer: &mut WholeFiles) -> Result<(), Stop> {
        for position in (0..self.shown.options.len()).rev() {
            let mut fewer = self.shown.clone();
            fewer.options.remove(position);
            observer.checked(Progress {
                bytes: self.text.len(),
                checks: 0,
                pass: "options",
            });
            if let Some(shown) = self.predicate.test(&self.text, &fewer)? {
                self.shown = shown;
                observer.improved(&self.text, &self.shown)?;
            }
        }
        Ok(())
    }
}

/// The reducer works on the text without its options, and the caller wants to know of the file with them.
struct WholeFiles<'o>(&'o mut dyn Observer<Reproduction>);

impl Observer<Reproduction> for WholeFiles<'_> {
    fn improved(&mut self, text: &str, shown: &Reproduction) -> Result<(), Stop> {
        self.0.improved(&shown.file(text), shown)
    }

    fn checked(&mut self, progress: Progress) {
        self.0.checked(progress);
    }
}

/// They have to go all at once: a `get-model` alone would be an error, which voids the later answers.
fn without_model_requests(text: &str) -> String {
    let Ok(forest) = Forest::read(text) else {
        return text.to_owned();
    };
    let is_request = |command: &Sexpr| {
        command.head() == Some("get-model")
            || command
                .item(1)
                .is_some_and(|key| key.text() == ":produce-models")
    };
    let (mut bare, mut from) = (String::new(), 0);
    let requests = forest.roots().filter(is_request);
    for span in requests.map(|request| request.span()) {
        bare += &text[from..span.start];
        from = span.end;
    }
    bare + &text[from..]
}
