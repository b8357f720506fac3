//! A script as someone wrote it. A solver gets that very text, with as few changes as judging needs.

use std::ops::Range;

use smtquake_lang::logic::Features;
use smtquake_lang::read::{Source, read_source};
use smtquake_lang::sexpr::{Forest, Sexpr};
use smtquake_lang::{Error, Script};
use smtquake_solver::{Needs, Plan, options};

use super::queries::GET_UNSAT_CORE;
use super::question::{self, GET_MODEL, PRODUCE_MODELS, Question};
use crate::target::Target;

/// Commands that print a bare word, which could pass for an answer.
const PRINT_BARE: [&str; 6] = ["eval", "simplify", "display", "help", "labels", "get-option"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A model is asked for after each check, and the script's other queries and unsafe options are dropped.
    WithModels,
    /// With its own queries and options: some bugs need them, and some hide when models are asked for.
    AsWritten,
}

pub struct Document<'t> {
    forest: Forest<'t>,
    source: Result<(Source, Features), Error>,
}

type Patch = (Range<usize>, String);

impl<'t> Document<'t> {
    /// Fails only if the text is not S-expressions.
    pub fn read(text: &'t str) -> Result<Self, Error> {
        let forest = Forest::read(text)?;
        let source = read_source(&forest).map(|source| {
            let features = Features::of_script(&source.script);
            (source, features)
        });
        Ok(Document { forest, source })
    }

    pub fn text(&self) -> &'t str {
        self.forest.text()
    }

    /// The sorted script, if its answers can be judged.
    pub fn script(&self) -> Option<&Script> {
        Some(&self.source.as_ref().ok()?.0.script).filter(|_| self.doubt().is_none())
    }

    /// Why only a crash can be a finding on this text.
    pub fn doubt(&self) -> Option<String> {
        let source = match &self.source {
            Ok((source, _)) => source,
            Err(error) => return Some(format!("line {}: {}", error.line, error.cause)),
        };
        let mut settings = self.commands().filter_map(setting);
        let changing = settings.find(|(name, value)| options::changes_meaning(name, value));
        let changed = changing.map(|(name, _)| format!("the option `{name}` changes the script's meaning"));
        source.script.doubt.clone().or(changed)
    }

    pub fn check_count(&self) -> usize {
        self.commands().filter(|&command| is_check(command)).count()
    }

    /// The commands that a solver runs.
    fn commands(&self) -> impl Iterator<Item = Sexpr<'_>> {
        self.forest.roots().take_while(|command| command.head() != Some("exit"))
    }

    /// With the safe options of the text's first `COMMAND-LINE` comment.
    pub fn question(&self, target: &Target, form: Form) -> Question {
        let options = target.solver().seed_arguments(self.text()).into_iter().next().unwrap_or_default();
        self.question_with(target, form, &options)
    }

    pub fn question_with(&self, target: &Target, form: Form, options: &[String]) -> Question {
        let (mut patches, is_plain) = self.command_patches(form);
        let mut judged = is_plain && self.script().is_some() && !target.solver().changes_meaning(options);
        let needs = match &self.source {
            Ok((source, features)) => {
                patches.extend(self.dialect_patches(source, features, target));
                judged &= !source.has_escapes || target.dialect().standard_strings;
                question::needs(&source.script, features)
            }
            Err(_) => self.guessed_needs(),
        };
        Question {
            text: patched(self.text(), patches),
            arguments: question::arguments(
                target,
                &Needs { models: form == Form::WithModels, ..needs },
                options,
            ),
            plan: Plan { checks: self.check_count(), models: form == Form::WithModels },
            judged,
        }
    }

    /// Also says whether the output will hold nothing that could be misread.
    fn command_patches(&self, form: Form) -> (Vec<Patch>, bool) {
        let commands: Vec<Sexpr> = self.commands().collect();
        let with_models = form == Form::WithModels;
        let (mut patches, mut is_plain) = (Vec::new(), true);
        for (position, &command) in commands.iter().enumerate() {
            let before = position.checked_sub(1).map(|position| commands[position]);
            let starts = before.is_none_or(|before| before.head() == Some("reset"));
            let Range { start, end } = command.span();
            if with_models && starts && command.text() != PRODUCE_MODELS {
                patches.push((start..start, format!("{PRODUCE_MODELS}\n")));
            }
            if with_models
                && is_check(command)
                && commands.get(position + 1).is_none_or(|next| next.text() != GET_MODEL)
            {
                patches.push((end..end, format!("\n{GET_MODEL}")));
            }
            let name = command.head().unwrap_or_default();
            let dropped = match setting(command) {
                Some((name, _)) if name.ends_with("-output-channel") => true,
                Some(_) if command.text() == PRODUCE_MODELS => with_models && !starts,
                Some((name, value)) if !options::is_safe(name, value) => {
                    is_plain &= with_models;
                    with_models
                }
                Some(_) => false,
                // Solvers abort when their answer differs from the stated status.
                None if name == "set-info" => command.item(1).is_some_and(|key| key.text() == ":status"),
                None if name == "echo" => true,
                None if command.text() == GET_MODEL && before.is_some_and(is_check) => false,
                // We check the reply to a query that directly follows a check.
                None if (name == "get-value" || command.text() == GET_UNSAT_CORE)
                    && follows_check(&commands[..position]) =>
                {
                    false
                }
                None if PRINT_BARE.contains(&name) => {
                    is_plain &= with_models;
                    with_models
                }
                None => with_models && (name.starts_with("get-") || name == "apply"),
            };
            patches.extend(dropped.then(|| (start..end, String::new())));
        }
        (patches, is_plain)
    }

    /// Puts the solver's own names in place of those that it does not know.
    fn dialect_patches(&self, source: &Source, features: &Features, target: &Target) -> Vec<Patch> {
        let respell = |(span, op): &(Range<usize>, smtquake_lang::theory::OpRef)| {
            let mut spellings = op.names.iter().chain(&op.aliases);
            let written = spellings.find(|name| **name == &self.text()[span.clone()])?;
            let own = target.dialect().op(op).filter(|own| own != written)?;
            (!target.dialect().accepts_op_as(op, written)).then(|| (span.clone(), own.to_owned()))
        };
        let logics = self.commands().filter(|command| command.head() == Some("set-logic"));
        let unknown = logics.filter_map(|command| command.item(1)).filter(|logic| {
            !target.dialect().has_logic(logic.text()) && target.dialect().has_logic(features.widest_logic())
        });
        let widened = unknown.map(|logic| (logic.span(), features.widest_logic().to_owned()));
        source.spellings.iter().filter_map(respell).chain(widened).collect()
    }

    fn guessed_needs(&self) -> Needs {
        let has = |words: &[&str]| words.iter().any(|word| self.text().contains(word));
        Needs {
            incremental: self.check_count() > 1 || has(&["(push"]),
            strings: has(&["String", "Seq", "str."]),
            odd_floats: has(&["FloatingPoint", "Float16", "Float128"]),
            ..Needs::default()
        }
    }
}

fn follows_check(before: &[Sexpr]) -> bool {
    before.iter().rfind(|command| command.text() != GET_MODEL).is_some_and(|&command| is_check(command))
}

pub fn is_check(command: Sexpr) -> bool {
    matches!(command.head(), Some("check-sat" | "check-sat-assuming" | "check-sat-using"))
}

/// The name and value of a `set-option`.
fn setting<'f>(command: Sexpr<'f>) -> Option<(&'f str, &'f str)> {
    let name = command.item(1).filter(|_| command.head() == Some("set-option"))?;
    Some((name.text().trim_start_matches(':'), command.item(2).map_or("", Sexpr::text)))
}

/// A patch inside one that came before is void.
fn patched(text: &str, mut patches: Vec<Patch>) -> String {
    patches.sort_by_key(|(span, _)| (span.start, span.end));
    let (mut out, mut copied) = (String::with_capacity(text.len() + 64), 0);
    for (span, replacement) in patches {
        if span.start >= copied {
            out += &text[copied..span.start];
            out += &replacement;
            copied = span.end;
        }
    }
    out + &text[copied..]
}
