//! One script as one solver gets it.

use std::time::Duration;

use anyhow::Result;
use smtquake_lang::logic::Features;
use smtquake_lang::print::print_script;
use smtquake_lang::question::Question;
use smtquake_lang::theory::{Gate, Theory};
use smtquake_lang::{Command, Dialect, Request, Script, Sort};
use smtquake_solver::{Limits, Needs, Pace, Plan, Served};

use crate::probe::Models;
use crate::{Execution, Target};

#[derive(Clone, Debug)]
pub struct Invocation {
    pub text: String,
    /// What follows the solver's own command, before the file.
    pub arguments: Vec<String>,
    pub plan: Plan,
    /// Why the solver may not read the text as we do. Then only a crash is a finding.
    pub doubt: Option<String>,
}

impl Invocation {
    /// Prints a script in the solver's dialect. `options` are the flags that the case asks for.
    pub fn of_script(
        script: &Script,
        features: &Features,
        target: &Target,
        options: &[String],
        models: bool,
    ) -> Invocation {
        let takes = |name: &str, value: &str| can_set(target, name, value);
        Invocation::with_options(script, features, target, options, models, &takes)
    }

    /// As `of_script`, but an option that the solver lists is taken on trust until a probe has refused it.
    /// There are thousands, and a probe of one costs as much as a test.
    pub fn trusting(
        script: &Script,
        features: &Features,
        target: &Target,
        options: &[String],
        models: bool,
    ) -> Invocation {
        let takes = |name: &str, value: &str| is_thought_to_take(target, name, value);
        Invocation::with_options(script, features, target, options, models, &takes)
    }

    fn with_options(
        script: &Script,
        features: &Features,
        target: &Target,
        options: &[String],
        models: bool,
        takes: &dyn Fn(&str, &str) -> bool,
    ) -> Invocation {
        let dialect = target.dialect();
        let mut commands = Vec::with_capacity(script.commands.len() + 2);
        let models = models && target.models() != Models::Never;
        let needs_request = models && target.models() == Models::OnRequest;
        commands.extend(
            needs_request.then(|| Command::SetOption("produce-models".into(), "true".into())),
        );
        for command in &script.commands {
            if let Command::SetOption(name, value) = command
                && ((models && name == "produce-models")
                    || target.solver().user_has_set(name)
                    || target.solver().doubt_about_option(name, value).is_some()
                    || !takes(name, value))
            {
                continue;
            }
            commands.push(command.clone());
            commands
                .extend((models && command.gives_model()).then_some(Command::Get(Request::Model)));
        }
        let mut sent = Script {
            terms: script.terms.clone(),
            commands,
            doubt: None,
        };
        dialect.lower(&mut sent, features);
        let options = &[options, &take_flags(&mut sent, target)].concat();
        let mut text = print_script(&sent, dialect);
        text.insert_str(0, &command_line_comment(options));
        let mut tactics = script.commands.iter().filter_map(Command::tactic);
        Invocation {
            text,
            arguments: arguments(
                target,
                &Needs {
                    models,
                    ..needs(script, features)
                },
                options,
            ),
            plan: Plan {
                checks: script.check_count(),
                models,
            },
            doubt: tactics
                .find_map(|tactic| target.solver().doubt_about_tactic(tactic.text()))
                .or_else(|| target.solver().doubt_about_arguments(options)),
        }
    }

    /// A stored trigger, with the arguments that it had.
    pub fn as_saved(document: &super::Document, arguments: Vec<String>) -> Invocation {
        Invocation {
            text: document.text().to_owned(),
            arguments,
            plan: document.plan(),
            doubt: None,
        }
    }

    pub fn execute(self, target: &Target, limits: &Limits) -> Result<Execution> {
        self.execute_at(target, limits, Pace::UNHURRIED)
    }

    pub fn execute_at(self, target: &Target, limits: &Limits, pace: Pace) -> Result<Execution> {
        if target.is_logging(&self.text) {
            return self.execute_with_logs(target, limits, pace.soft_limit);
        }
        let served = target.run(&self.arguments, &self.text, limits, pace)?;
        Ok(self.answered(target, served))
    }

    /// Asks from a file, in a fresh process.
    pub fn execute_afresh(self, target: &Target, limits: &Limits) -> Result<Execution> {
        if target.is_logging(&self.text) {
            return self.execute_with_logs(target, limits, Duration::MAX);
        }
        let run = target.run_saved(&self.arguments, &self.text, limits)?;
        Ok(self.answered(target, run))
    }

    fn execute_with_logs(
        self,
        target: &Target,
        limits: &Limits,
        cpu: Duration,
    ) -> Result<Execution> {
        let (run, logs) = target.run_with_logs(&self.arguments, &self.text, limits, cpu)?;
        Ok(Execution {
            logs,
            ..self.answered(target, run)
        })
    }

    pub fn answered(self, target: &Target, served: impl Into<Served>) -> Execution {
        Execution::new(target.profile().clone(), self, served)
    }
}

/// Removes the options that the solver takes only on its command line, and gives their flags.
pub fn take_flags(script: &mut Script, target: &Target) -> Vec<String> {
    let mut flags = Vec::new();
    script.commands.retain(|command| {
        let Command::SetOption(name, value) = command else {
            return true;
        };
        let flag = target.solver().flag_for(name, value);
        flag.map(|flag| flags.push(flag)).is_none()
    });
    flags
}

/// The line by which a script asks for flags. Empty if there are none.
pub fn command_line_comment(flags: &[String]) -> String {
    match flags {
        [] => String::new(),
        _ => format!("; COMMAND-LINE: {}\n", flags.join(" ")),
    }
}

/// The script without the options that it can do without, and without the queries that need those.
pub fn without_settings(script: &Script) -> Script {
    let is_content = |it: &&Command| match it {
        Command::SetOption(..) => it.is_option_of_extension(),
        Command::Ask(_) | Command::Get(Request::Objectives) => true,
        _ => !it.is_side_command(),
    };
    Script {
        commands: script.commands.iter().filter(is_content).cloned().collect(),
        ..script.clone()
    }
}

/// Whether the solver lists the option and no probe has refused it, or else whether a probe takes it.
pub fn is_thought_to_take(target: &Target, name: &str, value: &str) -> bool {
    let mut listed = target.solver().options().iter();
    match listed.any(|option| option.name == name && option.values.iter().any(|it| it == value)) {
        true => target.dialect().answer(&option_probe(name, value)) != Some(false),
        false => can_set(target, name, value),
    }
}

/// Whether a case may set the option, which then reaches the solver as a command or as a flag.
pub fn can_set(target: &Target, name: &str, value: &str) -> bool {
    target.solver().flag_for(name, value).is_some() || takes_option(target.dialect(), name, value)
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
    let is_scoped = |command: &Command| match command {
        Command::Ask(Question::Interpolant(it) | Question::Abduct(it)) => it.is_next,
        _ => matches!(command, Command::Push(_) | Command::Pop(_)),
    };
    Needs {
        incremental: script
            .live()
            .filter(|it| it.is_check() || matches!(it, Command::Ask(_)))
            .count()
            > 1
            || script.commands.iter().any(is_scoped),
        strings: features.has(Theory::Strings) || features.has(Theory::Sequences),
        odd_floats: features.sorts.iter().any(is_odd_float),
        extended_sets: features.needs(Gate::ExtendedSets),
        extended_arrays: features.needs(Gate::ExtendedArrays),
        higher_order: features.has(Theory::HigherOrder),
        proofs: script.commands.contains(&Command::Get(Request::Proof)),
        ..Needs::default()
    }
}
