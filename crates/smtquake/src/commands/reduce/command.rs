//! The `reduce` command: chooses what to keep, runs the reducer, and says how it went.

use anyhow::{Result, bail, ensure};
use serde::Serialize;
use smtquake_files::count;
use smtquake_files::input::{in_file, is_standard_stream, read_witnesses, witness_path};
use smtquake_lang::sexpr::Forest;
use smtquake_oracle::variation::Renaming;
use smtquake_oracle::{Document, Execution, Finding, Kind, Target, try_document};
use smtquake_reduce::{Reduction, Stop, reduce};
use smtquake_solver::secrets::{shell_words, without_secrets};
use smtquake_solver::{Limits, interrupt};
use smtquake_triage::reduce::behaviour::Behaviour;
use smtquake_triage::reduce::files::{Destination, Input, claim_witness_file};
use smtquake_triage::reduce::{
    Budget, Reduced, Regression, Reproduction, Shrinking, Trigger, oracles_for, references,
};

use super::arguments::Arguments;
use super::progress::Reporter;
use crate::commands::shared::{announce, open_or_find};
use crate::console::{note, say, say_json};
use crate::{Status, log};

#[derive(Default, Serialize)]
struct Summary {
    bytes_in: usize,
    bytes_out: usize,
    solver_calls: u64,
    seconds: f64,
    /// False after Ctrl-C, `--max-time` or `--max-calls`.
    finished: bool,
    flaky: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    finding: Option<Finding>,
    /// The shortest command line that shows the finding, without the file.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    command: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    witness: Option<String>,
}

/// What either way of reducing works with.
struct Job<'a> {
    arguments: &'a Arguments,
    input: Input,
    /// With `--anonymize`.
    renaming: Option<Renaming>,
    output: Destination,
    budget: Budget,
}

pub fn run(mut arguments: Arguments) -> Result<Status> {
    arguments.configure()?;
    let is_piped = is_standard_stream(&arguments.output);
    ensure!(
        !(is_piped && arguments.json),
        "--json needs standard output, so name a file as OUT"
    );
    let scratch = is_piped.then(tempfile::tempdir).transpose()?;
    if let Some(scratch) = &scratch {
        arguments.output = scratch.path().join("reduced.smt2");
    }
    let arguments = &arguments;
    interrupt::install();
    log::set_verbose(arguments.verbosity() > 0);
    if arguments.dump_config {
        note(format_args!("{arguments:#?}"));
    }
    let mut input = Input::read(&arguments.input)?;
    let renaming = arguments.anonymize.then(|| input.anonymize()).transpose()?;
    if arguments.parser_test {
        say(input.document()?.text().trim_end());
        return Ok(Status::Clean);
    }
    let output = Destination::new(&arguments.paths())?;
    let job = Job {
        arguments,
        input,
        renaming,
        output,
        budget: Budget::new(arguments.max_time, arguments.max_calls),
    };
    let summary = if arguments.command.is_empty() {
        job.keep_bug()?
    } else {
        job.keep_behaviour()?
    };
    if is_piped {
        say(std::fs::read_to_string(&arguments.output)?.trim_end());
        if arguments.verbosity() >= 0 {
            note(describe(
                &Summary {
                    witness: None,
                    ..summary
                },
                "-",
            ));
        }
    } else if arguments.json {
        say_json(&summary);
    } else if arguments.verbosity() >= 0 {
        say(describe(&summary, &arguments.output.display().to_string()));
    }
    Ok(Status::Clean)
}

impl Job<'_> {
    fn keep_behaviour(&self) -> Result<Summary> {
        let behaviour = Behaviour::observe(self.arguments.watches()?, &self.input, &self.budget)?;
        let Input { path, text } = &self.input;
        let save = |text: &str, (): &()| self.output.write(text.as_bytes());
        save(text, &())?;
        let settings = self.arguments.settings();
        let reduction = reduce(
            text,
            (),
            &behaviour,
            &settings,
            &mut Reporter::new(self.arguments, &self.budget, text, save),
        )
        .map_err(|error| in_file(path, &error))?;
        let flakiness = if reduction.stopped.is_none() {
            behaviour.confirm(&reduction.text)?
        } else {
            None
        };
        self.summarize(&reduction, flakiness)
    }

    fn keep_bug(&self) -> Result<Summary> {
        let mut targets = open_or_find(&self.arguments.solvers, &self.arguments.trusted_options)?;

        if self.arguments.verbosity() >= 0 {
            announce(&targets);
        }
        if self
            .input
            .path
            .extension()
            .is_some_and(|extension| extension == "sy")
        {
            targets = targets.iter().map(reading_sygus).collect();
        }
        let mut limits = crate::commands::shared::default_limits(&targets);
        limits.time = self.arguments.timeout.unwrap_or(limits.time);
        limits.memory = self.arguments.memout.map_or(limits.memory, |it| it << 20);
        let summary = match self.keep_regression(&targets, limits)? {
            Some(summary) => summary,
            None => self.keep_finding(&targets, limits)?,
        };
        let solver_calls = summary
            .solver_calls
            .max(targets.iter().map(Target::calls).sum());
        Ok(Summary {
            solver_calls,
            seconds: self.budget.elapsed().as_secs_f64(),
            ..summary
        })
    }

    /// `None` unless the user asks for a slowdown or a lost answer, and two of the solvers show one.
    fn keep_regression(&self, targets: &[Target], limits: Limits) -> Result<Option<Summary>> {
        let (arguments, Input { path, text }) = (self.arguments, &self.input);
        let Some(kind) = arguments.optional_kind().filter(|_| targets.len() > 1) else {
            return Ok(None);
        };
        let document = Document::read(text).map_err(|error| in_file(path, &error))?;
        let Some(regression) = Regression::find(
            &document,
            kind,
            targets,
            (limits, arguments.slowdown.get()),
            &self.budget,
        )?
        else {
            return Ok(None);
        };
        self.tell(format_args!(
            "keeping {} in {}",
            kind.name(),
            regression.suspect.name()
        ));
        let save = |text: &str, (): &()| self.output.write(text.as_bytes());
        save(text, &())?;
        let reduction = regression.run(
            text,
            &arguments.settings(),
            &mut Reporter::new(arguments, &self.budget, text, save),
        )?;
        let shown = if interrupt::requested() {
            None
        } else {
            regression.show(&reduction.text, 1.0)?
        };
        let flakiness = (shown.is_none() && !interrupt::requested())
            .then(|| "a second run of the result did not show the same".into());
        let (finding, command) = shown
            .map(|(finding, execution)| (finding, without_secrets(&execution.command())))
            .unzip();
        Ok(Some(Summary {
            finding,
            command: command.unwrap_or_default(),
            ..self.summarize(&reduction, flakiness)?
        }))
    }

    fn keep_finding(&self, targets: &[Target], limits: Limits) -> Result<Summary> {
        let (arguments, path) = (self.arguments, &*self.input.path);
        let document = Document::read(&self.input.text).map_err(|error| in_file(path, &error))?;
        let mut witnesses =
            read_witnesses(path, document.check_count(), arguments.witness.as_deref())?;
        if let Some(renaming) = &self.renaming {
            for witness in &mut witnesses {
                *witness = renaming.apply(&Forest::read(witness)?);
            }
        }
        let oracles = arguments.optional_kind();
        let trial = try_document(
            &document,
            &witnesses,
            targets,
            &limits,
            oracles.map_or(&[], oracles_for),
        )?;
        ensure!(!interrupt::requested(), "interrupted during the first run");
        let is_wanted = |finding: &&Finding| {
            let wanted = arguments.kind.as_ref();
            wanted.is_none_or(|kind| kind == finding.kind.name())
        };
        let wanted_findings = trial.findings.iter().filter(is_wanted);
        let Some(finding) = wanted_findings.min_by_key(|it| (!it.proved, it.kind)) else {
            let wanted = arguments.kind.as_deref().unwrap_or("bug");
            bail!(
                "{}{} shows no {wanted}: {}",
                path.display(),
                if arguments.anonymize {
                    ", with its symbols renamed,"
                } else {
                    ""
                },
                explain(&document, targets, &trial.executions, &trial.findings)
            );
        };
        let execution = &trial.executions[finding.execution];
        ensure!(
            finding.proved || finding.kind != Kind::Crash,
            "`{}` is flaky: its crash did not repeat",
            finding.solver
        );
        self.tell(format_args!("keeping {finding}"));

        let references = references(finding, &trial.executions, targets);
        let text = &*execution.invocation.text;
        let suspect = &targets[finding.execution];
        let storm = arguments.storm;
        let trigger = Trigger {
            text,
            finding,
            suspect,
            references,
            limits,
            storm,
        };
        let mut shrinking = Shrinking::start(trigger, &self.budget)?;
        if shrinking.keeps_only_a_signal() {
            self.tell(format_args!(
                "warning: the place of the fault cannot be traced, so only the signal is kept"
            ));
        }
        if let Some(time) = arguments.timeout {
            shrinking.limit_time(time);
        }

        let model_path = witness_path(&arguments.output, 0);
        ensure!(
            model_path != arguments.output,
            "OUT cannot end in .model, which is the name of its witness"
        );
        let has_witness = finding.witness.is_some() || !finding.proved;
        let model = has_witness
            .then(|| claim_witness_file(&arguments.paths()))
            .transpose()?;
        let save = |file: &str, shown: &Reproduction| {
            if let Some((model, witness)) = model.as_ref().zip(shown.finding.witness.as_ref()) {
                model.write(witness)?;
            }
            self.output.write(file.as_bytes())
        };
        let Reduced {
            reduction,
            repeated,
        } = shrinking.run(
            &arguments.settings(),
            &mut Reporter::new(arguments, &self.budget, text, save),
        )?;
        let flakiness = (repeated.is_none() && !interrupt::requested()).then(|| {
            format!(
                "`{}` is flaky: a second run of the result did not show its bug",
                finding.solver
            )
        });
        let summary = self.summarize(&reduction, flakiness)?;
        let finding = reduction.evidence.finding;
        let has_witness = finding.witness.as_ref();
        let witness = has_witness.map(|_| model_path.display().to_string());
        let mut command = without_secrets(&repeated.as_ref().unwrap_or(execution).command());
        if let Some(needed) = &finding.needed_flags {
            let flags = suspect.solver().family.split_command(&command).2.len();
            command.splice(command.len() - flags.., needed.iter().cloned());
        }
        Ok(Summary {
            finding: Some(finding),
            command,
            witness,
            ..summary
        })
    }

    fn tell(&self, line: std::fmt::Arguments) {
        if self.arguments.verbosity() >= 0 {
            note(line);
        }
    }

    fn summarize<Evidence>(
        &self,
        reduction: &Reduction<Evidence>,
        flakiness: Option<String>,
    ) -> Result<Summary> {
        let kept = format!(
            "{} holds the best result so far",
            self.arguments.output.display()
        );
        match &reduction.stopped {
            Some(Stop::Failed(cause)) => bail!("{cause}"),
            Some(Stop::Interrupted) => note(format_args!("interrupted; {kept}")),
            Some(Stop::OutOfTime) => note(format_args!("the budget ran out; {kept}")),
            None => {}
        }
        if let Some(flakiness) = &flakiness {
            note(format_args!("warning: {flakiness}"));
        }
        let statistics = reduction.statistics.iter();
        for (mutator, counts) in statistics.filter(|_| self.arguments.profile) {
            note(format_args!(
                "{mutator:<28} {:>5} of {:>5} checks passed",
                counts.successes, counts.checks
            ));
        }
        Ok(Summary {
            bytes_in: self.input.text.len(),
            bytes_out: reduction.text.len(),
            solver_calls: self.budget.calls() as u64,
            seconds: self.budget.elapsed().as_secs_f64(),
            finished: reduction.stopped.is_none(),
            flaky: flakiness.is_some(),
            ..Summary::default()
        })
    }
}

fn reading_sygus(target: &Target) -> Target {
    let mut solver = target.solver().clone();
    solver.read_sygus();
    Target::new(solver)
}

/// What the solvers did in place of showing the wanted finding.
fn explain(
    document: &Document,
    targets: &[Target],
    executions: &[Execution],
    findings: &[Finding],
) -> String {
    let replies = targets.iter().zip(executions).map(|(target, execution)| {
        let words: Vec<&str> = (0..document.check_count().max(1))
            .map(|check| execution.word(check))
            .collect();
        let rejection = target.failure(execution);
        let rejection = rejection
            .map(|rejection| format!(" ({rejection})"))
            .unwrap_or_default();
        format!(
            "{}: {}{rejection}",
            execution.solver.name.as_str(),
            words.join(" ")
        )
    });
    let doubt = document
        .doubt()
        .map(|doubt| format!("only crashes were judged: {doubt}"));
    let others = findings
        .iter()
        .map(|finding| format!("there is a {} in {}", finding.kind.name(), finding.solver));
    let parts = replies.chain(doubt).chain(others).collect::<Vec<_>>();
    parts.join("; ")
}

fn describe(summary: &Summary, output: &str) -> String {
    let (bytes_in, bytes_out, seconds) = (summary.bytes_in, summary.bytes_out, summary.seconds);
    let calls = count(summary.solver_calls, "solver call");
    let mut text =
        format!("{output}: {bytes_out} of {bytes_in} bytes, after {calls} in {seconds:.1} s");
    if let Some(finding) = &summary.finding {
        text += &format!(
            "\n  {finding}\n  tier:    {}. {}\n  run:     {}",
            finding.rating.tier,
            finding.rating.tier_reason,
            shell_words(&[&summary.command[..], &[output.to_owned()]].concat())
        );
    }
    text.extend(
        summary
            .witness
            .iter()
            .map(|it| format!("\n  witness: {it}")),
    );
    text
}
