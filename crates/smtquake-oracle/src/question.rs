//! One script as one solver gets it, and that solver's reply.

use std::time::Duration;

use anyhow::Result;
use smtquake_lang::logic::Features;
use smtquake_lang::print::print_script;
use smtquake_lang::sexpr::Forest;
use smtquake_lang::theory::{Gate, Theory};
use smtquake_lang::{Command, Dialect, Script, Sort};
use smtquake_solver::{
    Answer, CheckReply, Counter, Ending, Limits, Needs, Pace, Plan, Reply, Run, Served, Transcript,
};

use super::models::Precision;
use crate::Target;

pub(super) const PRODUCE_MODELS: &str = "(set-option :produce-models true)";
pub(super) const GET_MODEL: &str = "(get-model)";

#[derive(Clone, Debug)]
pub struct Question {
    pub text: String,
    /// What follows the solver's own command, before the file.
    pub arguments: Vec<String>,
    pub plan: Plan,
    /// Why the solver may not read the text as we do. Then only a crash is a finding.
    pub doubt: Option<String>,
}

pub struct Hearing<'t> {
    pub target: &'t Target,
    pub question: Question,
    pub run: Run,
    pub reply: Reply,
    /// The solver's statistics, if it was asked for them.
    pub counters: Vec<Counter>,
    /// What a reused process has run, up to this question.
    pub transcript: Transcript,
    /// The run in which a reused process died, before a fresh one gave this reply.
    pub stumble: Option<Run>,
}

impl Question {
    /// Prints a script in the solver's dialect. `options` are the flags that the case asks for.
    pub fn of_script(
        script: &Script,
        features: &Features,
        target: &Target,
        options: &[String],
        models: bool,
    ) -> Question {
        let takes = |name: &str, value: &str| takes_option(target.dialect(), name, value);
        Question::with_options(script, features, target, options, models, &takes)
    }

    /// As `of_script`, but an option that the solver lists is taken on trust until a probe has refused it.
    /// There are thousands, and a probe of one costs as much as a test.
    pub fn trusting(
        script: &Script,
        features: &Features,
        target: &Target,
        options: &[String],
        models: bool,
    ) -> Question {
        let takes = |name: &str, value: &str| {
            let mut listed = target.solver().options().iter();
            match listed.any(|option| option.name == name && option.values.iter().any(|it| it == value)) {
                true => target.dialect().answer(&option_probe(name, value)) != Some(false),
                false => takes_option(target.dialect(), name, value),
            }
        };
        Question::with_options(script, features, target, options, models, &takes)
    }

    fn with_options(
        script: &Script,
        features: &Features,
        target: &Target,
        options: &[String],
        models: bool,
        takes: &dyn Fn(&str, &str) -> bool,
    ) -> Question {
        let dialect = target.dialect();
        let mut commands = Vec::with_capacity(script.commands.len() + 2);
        commands.extend(models.then(|| Command::Other(PRODUCE_MODELS.into())));
        for command in &script.commands {
            if let Command::SetOption(name, value) = command
                && ((models && name == "produce-models")
                    || target.solver().doubt_about_option(name, value).is_some()
                    || !takes(name, value))
            {
                continue;
            }
            commands.push(command.clone());
            commands.extend((models && command.is_check()).then(|| Command::Other(GET_MODEL.into())));
        }
        let mut text = print_script(&Script { terms: script.terms.clone(), commands, doubt: None }, dialect);
        if !options.is_empty() {
            text.insert_str(0, &format!("; COMMAND-LINE: {}\n", options.join(" ")));
        }
        let mut tactics = script
            .commands
            .iter()
            .filter_map(|it| if let Command::CheckUsing(tactic) = it { Some(tactic) } else { None });
        Question {
            text,
            arguments: arguments(target, &Needs { models, ..needs(script, features) }, options),
            plan: Plan { checks: script.check_count(), models },
            doubt: tactics
                .find_map(|tactic| target.solver().doubt_about_tactic(tactic))
                .or_else(|| target.solver().doubt_about_arguments(options)),
        }
    }

    /// A stored trigger, with the arguments that it had.
    pub fn as_saved(document: &super::Document, arguments: Vec<String>) -> Question {
        Question { text: document.text().to_owned(), arguments, plan: document.plan(), doubt: None }
    }

    pub fn ask<'t>(self, target: &'t Target, limits: &Limits) -> Result<Hearing<'t>> {
        self.ask_at(target, limits, Pace::UNHURRIED)
    }

    pub fn ask_at<'t>(self, target: &'t Target, limits: &Limits, pace: Pace) -> Result<Hearing<'t>> {
        let served = target.run(&self.arguments, &self.text, limits, pace)?;
        Ok(self.answered(target, served))
    }

    /// Asks from a file, in a fresh process.
    pub fn ask_afresh<'t>(self, target: &'t Target, limits: &Limits) -> Result<Hearing<'t>> {
        let run = target.run_saved(&self.arguments, &self.text, limits)?;
        Ok(self.answered(target, run))
    }

    pub fn answered(self, target: &Target, served: impl Into<Served>) -> Hearing<'_> {
        let Served { run, counters, transcript, stumble } = served.into();
        let reply = read_reply(&self.text, &run, &self.plan);
        Hearing { target, question: self, run, reply, counters, transcript, stumble }
    }
}

/// Reads a run of this text, and gives each query its response.
pub fn read_reply(text: &str, run: &Run, plan: &Plan) -> Reply {
    let mut reply = Reply::of(run, plan);
    // Most cases ask for models only, and those need no matching.
    if text.matches("get-").count() > if plan.models { plan.checks } else { 0 }
        && let Ok(forest) = Forest::read(text)
    {
        let names: Vec<&str> = forest.roots().map(|command| command.head().unwrap_or_default()).collect();
        reply.match_commands(&names);
    }
    reply
}

impl Hearing<'_> {
    /// How exact its solver's makers say that `sat` and a model are.
    pub(super) fn precision(&self) -> Precision {
        let solver = self.target.solver();
        Precision {
            rounds_decimals: solver.family.rounds_decimals(),
            transcendental_tolerance: solver.tolerance(),
        }
    }

    /// The hearing of the reused process, if that died and the fresh one did not.
    pub fn stumbled(&self) -> Option<Self> {
        let run = self.stumble.clone().filter(|_| self.reply.crash.is_none())?;
        Some(Hearing {
            transcript: self.transcript.clone(),
            ..self.question.clone().answered(self.target, run)
        })
    }

    /// The time that counts against a `Pace`.
    pub fn cost(&self) -> Duration {
        if self.target.reuses_processes() { self.run.cpu } else { self.run.wall }
    }

    /// The reply to a check, if it is about the script as we read it.
    pub fn judged(&self, check: usize) -> Option<&CheckReply> {
        self.reply.checks.get(check).filter(|reply| reply.trusted && self.question.doubt.is_none())
    }

    pub fn said(&self, check: usize, answer: Answer) -> bool {
        self.judged(check).is_some_and(|reply| reply.answer == answer)
    }

    /// The answer to a check, or why there is none.
    pub fn word(&self, check: usize) -> &'static str {
        match (self.reply.checks.get(check), self.run.ending) {
            (Some(reply), _) if !reply.trusted => "rejected",
            (Some(CheckReply { answer: Answer::Sat, .. }), _) => "sat",
            (Some(CheckReply { answer: Answer::Unsat, .. }), _) => "unsat",
            (Some(_), _) => "unknown",
            _ if self.reply.crash.is_some() => "crash",
            _ if self.reply.rejection.is_some() => "rejected",
            (_, Ending::TimeLimit) => "timeout",
            (_, Ending::MemoryLimit) => "memout",
            _ => "none",
        }
    }

    /// What the solver said in place of running the script: that it cannot start, or its first refusal.
    pub fn failure(&self) -> Option<String> {
        let is_silent = self.reply.checks.is_empty() && matches!(self.word(0), "rejected" | "none");
        let rejection = self.reply.rejection.as_deref().filter(|_| self.is_rejected());
        is_silent.then(|| self.target.start_failure()).flatten().or(rejection).map(String::from)
    }

    /// Whether the solver refused the script before it answered the last check.
    pub fn is_rejected(&self) -> bool {
        self.word(self.question.plan.checks.saturating_sub(1)) == "rejected"
    }

    /// The options in force that the solver's makers call expert or experimental.
    pub fn expert_options(&self) -> Vec<String> {
        let set = self
            .question
            .text
            .split("(set-option :")
            .skip(1)
            .filter_map(|rest| rest.split_whitespace().next());
        let command = self.command();
        let flags = command[1..].iter().filter_map(|word| word.trim_start_matches('-').split('=').next());
        let names: Vec<&str> =
            set.chain(flags).filter(|name| !["produce-models", "incremental"].contains(name)).collect();
        if names.is_empty() {
            return Vec::new();
        }
        let is_named =
            |name: &str| names.iter().any(|named| named.strip_prefix("no-").unwrap_or(named) == name);
        let listed = self.target.solver().options().iter();
        listed
            .filter(|option| option.is_expert && is_named(&option.name))
            .map(|option| option.name.clone())
            .collect()
    }

    /// The whole command line, without the file.
    pub fn command(&self) -> Vec<String> {
        [&self.target.solver().command[..], &self.question.arguments].concat()
    }
}

/// The script without its options, and without the queries that need them.
pub fn without_settings(script: &Script) -> Script {
    let is_content = |command: &&Command| {
        !matches!(command, Command::SetOption(..) | Command::GetValue(_) | Command::Other(_))
    };
    Script { commands: script.commands.iter().filter(is_content).cloned().collect(), ..script.clone() }
}

pub fn takes_option(dialect: &Dialect, name: &str, value: &str) -> bool {
    dialect.accepts(&option_probe(name, value))
}

fn option_probe(name: &str, value: &str) -> String {
    format!("(set-option :{name} {value})(set-logic ALL)(check-sat)")
}

pub(super) fn arguments(target: &Target, needs: &Needs, options: &[String]) -> Vec<String> {
    let mut arguments = target.solver().arguments(needs);
    arguments.retain(|flag| !options.contains(flag));
    arguments.extend_from_slice(options);
    arguments
}

pub(super) fn needs(script: &Script, features: &Features) -> Needs {
    let is_odd_float = |sort: &Sort| matches!(sort, Sort::Float(format) if !matches!((format.exponent, format.significand), (8, 24) | (11, 53)));
    let is_scoped = |command: &Command| matches!(command, Command::Push(_) | Command::Pop(_));
    Needs {
        incremental: script.check_count() > 1 || script.commands.iter().any(is_scoped),
        strings: features.has(Theory::Strings) || features.has(Theory::Sequences),
        odd_floats: features.sorts.iter().any(is_odd_float),
        extended_sets: features.needs(Gate::ExtendedSets),
        extended_arrays: features.needs(Gate::ExtendedArrays),
        higher_order: features.has(Theory::HigherOrder),
        ..Needs::default()
    }
}
