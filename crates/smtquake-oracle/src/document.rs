//! A script as someone wrote it. A solver gets that very text, with as few changes as judging needs.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::ops::Range;

use smtquake_lang::logic::{Features, Syntax};
use smtquake_lang::read::{Source, read_source};
use smtquake_lang::sexpr::{Forest, Sexpr};
use smtquake_lang::{Command, Error, Request, Script};
use smtquake_solver::{Family, Needs, Plan, Solver, commands, options};

use super::invocation::{self, Invocation};
use super::queries::{CORE_REQUESTS, GET_VALUE};
use crate::Target;
use crate::probe::Models;

const PRODUCE_MODELS: &str = "(set-option :produce-models true)";
const GET_MODEL: &str = "(get-model)";
const DECLARES_CONSTANT: &str = "(set-logic ALL)(declare-const p Bool)(assert p)(check-sat)";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    /// A model and any optima are asked for after each check. Unsafe options, questions such as `simplify`, and the
    /// queries that we do not judge are dropped.
    WithModels,
    /// With its own queries and options: some bugs need them, and some hide when models are asked for.
    AsWritten,
    /// As that, and in its own spellings even where the solver lacks them. With `models`, `get-model` follows each check.
    Verbatim { models: bool },
}

impl Variant {
    fn asks_for_models(self) -> bool {
        matches!(
            self,
            Variant::WithModels | Variant::Verbatim { models: true }
        )
    }
}

pub struct Document<'t> {
    forest: Forest<'t>,
    source: Result<(Source, Features), Error>,
}

pub(crate) type Patch = (Range<usize>, String);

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

    /// The sorted script, whether or not its answers can be judged.
    pub fn source(&self) -> Option<(&Script, &Features)> {
        self.source
            .as_ref()
            .ok()
            .map(|(source, features)| (&source.script, features))
    }

    /// Why only a crash can be a finding on this text.
    pub fn doubt(&self) -> Option<String> {
        let source = match &self.source {
            Ok((source, _)) => source,
            Err(error) => return Some(format!("line {}: {}", error.line, error.cause)),
        };
        let mut settings = self.commands().filter_map(setting);
        let changing = settings.find(|(name, value)| options::changes_meaning(name, value));
        let changed =
            changing.map(|(name, _)| format!("the option `{name}` changes the script's meaning"));
        source.script.doubt.clone().or(changed)
    }

    pub fn check_count(&self) -> usize {
        self.commands().filter(|&command| is_check(command)).count()
    }

    /// Of the commands such as `simplify`.
    pub fn question_count(&self) -> usize {
        self.commands()
            .filter(|it| it.head().is_some_and(commands::is_question))
            .count()
    }

    /// What the text asks for as it stands.
    pub fn plan(&self) -> Plan {
        let commands: Vec<Sexpr> = self.commands().collect();
        let with_model = commands
            .windows(2)
            .filter(|pair| is_check(pair[0]) && pair[1].text() == GET_MODEL);
        Plan {
            checks: self.check_count(),
            models: with_model.count() == self.check_count(),
        }
    }

    /// The commands that a solver runs.
    fn commands(&self) -> impl Iterator<Item = Sexpr<'_>> {
        self.forest
            .roots()
            .take_while(|command| command.head() != Some("exit"))
    }

    /// The safe options of the text's first `COMMAND-LINE` comment.
    pub fn flags(&self, target: &Target) -> Vec<String> {
        let mut command_lines = target.solver().seed_arguments(self.text()).into_iter();
        command_lines.next().unwrap_or_default()
    }

    /// Of what its flags and commands set.
    pub fn option_names(&self, target: &Target) -> impl Iterator<Item = String> {
        let flags = self.flags(target).into_iter();
        let flags = flags.map(|flag| flag.split('=').next().unwrap_or_default().to_owned());
        flags.chain(self.commands().filter_map(setting).map(|it| it.0.into()))
    }

    /// With its flags.
    pub fn invocation(&self, target: &Target, variant: Variant) -> Invocation {
        self.invocation_with(target, variant, &self.flags(target))
    }

    pub fn invocation_with(
        &self,
        target: &Target,
        variant: Variant,
        options: &[String],
    ) -> Invocation {
        let solver = target.solver();
        let (mut patches, doubt) = self.command_patches(target, variant);
        let doubt = doubt.or_else(|| self.doubt_about_order(target));
        let so_far = self.doubt().or(doubt);
        let mut doubt = so_far.or_else(|| solver.doubt_about_arguments(options));
        let models = variant.asks_for_models() && target.models() != Models::Never;
        let asks_for_values = self
            .commands()
            .any(|it| matches!(it.head(), Some("get-model" | GET_VALUE)));
        let needs = match &self.source {
            Ok((source, features)) => {
                if !matches!(variant, Variant::Verbatim { .. }) {
                    patches.extend(self.dialect_patches(source, features, target));
                }
                if source.has_escapes && !target.dialect().standard_strings {
                    doubt.get_or_insert(
                        "this release is not known to read string escapes as the standard does"
                            .into(),
                    );
                }
                invocation::needs(&source.script, features)
            }
            Err(_) => self.guessed_needs(),
        };
        Invocation {
            text: patched(self.text(), patches),
            arguments: invocation::arguments(
                target,
                &Needs {
                    models: models || asks_for_values,
                    ..needs
                },
                options,
            ),
            plan: Plan {
                checks: self.check_count(),
                models,
            },
            doubt,
        }
    }

    /// Also says why answers cannot be judged with the commands that stay.
    fn command_patches(&self, target: &Target, variant: Variant) -> (Vec<Patch>, Option<String>) {
        let solver = target.solver();
        let all: Vec<Sexpr> = self.commands().collect();
        let with_models = variant == Variant::WithModels;
        let script = self.source().map(|(script, _)| script);
        let optimizes = script.filter(|it| {
            it.commands
                .iter()
                .any(|it| matches!(it, Command::Objective(_)))
        });
        let optimizing: HashSet<usize> = optimizes
            .iter()
            .flat_map(|it| it.queries())
            .filter(|it| !it.objectives.is_empty())
            .map(|it| it.position)
            .collect();
        let has_answer_as_name =
            LazyCell::new(|| all.iter().any(|&command| could_pass_for_answer(command)));
        let (mut patches, mut first_doubt, mut has_result) = (Vec::new(), None, false);
        for (position, &command) in all.iter().enumerate() {
            let before = position.checked_sub(1).map(|position| all[position]);
            let starts = before.is_none_or(|before| before.head() == Some("reset"));
            let Range { start, end } = command.span();
            if with_models
                && target.models() == Models::OnRequest
                && starts
                && command.text() != PRODUCE_MODELS
            {
                patches.push((start..start, format!("{PRODUCE_MODELS}\n")));
            }
            if variant.asks_for_models()
                && target.models() != Models::Never
                && command.head().is_some_and(|it| it.starts_with("check-sat"))
                && is_check(command)
                && all
                    .get(position + 1)
                    .is_none_or(|next| next.text() != GET_MODEL)
            {
                patches.push((end..end, format!("\n{GET_MODEL}")));
            }
            if with_models && optimizing.contains(&position) {
                let queries = all[position + 1..]
                    .iter()
                    .take_while(|it| it.head().is_some_and(commands::keeps_result));
                if queries
                    .clone()
                    .all(|it| it.head() != Some(Request::Objectives.command()))
                {
                    let model = all
                        .get(position + 1)
                        .filter(|next| next.text() == GET_MODEL);
                    let end = model.map_or(end, |model| model.span().end);
                    patches.push((end..end, format!("\n({})", Request::Objectives.command())));
                }
            }
            let name = command.head().unwrap_or_default();
            has_result = is_check(command) || (has_result && commands::keeps_result(name));
            let doubt = doubt_about(command, solver, &|| *has_answer_as_name);
            let dropped = match setting(command) {
                Some((name, _)) if name.ends_with("-output-channel") => true,
                Some(_) if command.text() == PRODUCE_MODELS => {
                    with_models && (!starts || target.models() != Models::OnRequest)
                }
                Some(_) => with_models && doubt.is_some(),
                // Solvers abort when their answer differs from the stated status.
                None if name == "set-info" => {
                    command.item(1).is_some_and(|key| key.text() == ":status")
                }
                None if name == "echo" => true,
                None if command.text() == GET_MODEL && before.is_some_and(is_check) => {
                    with_models && target.models() == Models::Never
                }
                None if has_result
                    && (name == GET_VALUE
                        || name == Request::Assignment.command()
                        || name == Request::Proof.command()
                        || (name == Request::Objectives.command() && optimizes.is_some())
                        || CORE_REQUESTS.map(Request::command).contains(&name)) =>
                {
                    false
                }
                None => with_models && commands::is_query(name),
            };
            match dropped {
                true => patches.push((start..end, String::new())),
                false => first_doubt = first_doubt.or(doubt),
            }
        }
        (patches, first_doubt)
    }

    /// Some solvers read the whole file, and then answer once for all its assertions.
    fn doubt_about_order(&self, target: &Target) -> Option<String> {
        let mut later = self.commands().skip_while(|&command| !is_check(command));
        let is_in_doubt = target.solver().family == Family::Other
            && later.any(|command| command.head() == Some("assert"))
            && target.dialect().syntax(Syntax::Checks).is_none()
            && target.dialect().answers_probes();
        is_in_doubt.then(|| "this solver does not answer each check where it stands".into())
    }

    /// Puts the solver's own names in place of those that it does not know.
    fn dialect_patches(&self, source: &Source, features: &Features, target: &Target) -> Vec<Patch> {
        let respell = |(span, op): &(Range<usize>, smtquake_lang::theory::OpRef)| {
            let mut spellings = op.names.iter().chain(&op.aliases);
            let written = spellings.find(|name| **name == &self.text()[span.clone()])?;
            let own = target.dialect().op(op).filter(|own| own != written)?;
            (!target.dialect().accepts_op_as(op, written)).then(|| (span.clone(), own.to_owned()))
        };
        let logics = self
            .commands()
            .filter(|command| command.head() == Some("set-logic"));
        let unknown = logics
            .filter_map(|command| command.item(1))
            .filter(|logic| !target.dialect().has_logic(logic.text()));
        let widest = || {
            target
                .dialect()
                .widest_logic(features)
                .filter(|logic| target.dialect().has_logic(logic))
        };
        let widened = unknown.filter_map(|logic| Some((logic.span(), widest()?.to_owned())));
        let lacks_constants = LazyCell::new(|| {
            target.solver().family == Family::Other
                && !target.dialect().accepts(DECLARES_CONSTANT)
                && target.dialect().answers_probes()
        });
        let as_function = |command: Sexpr| {
            let [keyword, name, sort] = command.exactly()?;
            let is_lacking = keyword.text() == "declare-const" && *lacks_constants;
            is_lacking.then(|| {
                (
                    command.span(),
                    format!("(declare-fun {} () {})", name.text(), sort.text()),
                )
            })
        };
        let respelt = source.spellings.iter().filter_map(respell);
        respelt
            .chain(widened)
            .chain(self.commands().filter_map(as_function))
            .collect()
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

/// Why no answer can be judged in a run that has this command.
fn doubt_about(
    command: Sexpr,
    solver: &Solver,
    has_answer_as_name: &dyn Fn() -> bool,
) -> Option<String> {
    let name = command.head()?;
    if let Some((option, value)) = setting(command) {
        // Such a script runs in a folder of its own.
        if solver.family.clause_log_option() == Some(option) && !value.contains('/') {
            return None;
        }
        let may_garble =
            || format!("the option `{option}` may change how the solver reads or prints");
        return solver
            .doubt_about_option(option, value)
            .or_else(|| (!options::is_harmless(option, value)).then(may_garble));
    }
    let words_after =
        |count| Vec::from_iter(command.items().skip(count).map(Sexpr::text)).join(" ");
    match name {
        "check-sat-using" | "apply" | "set-simplifier" => {
            solver.doubt_about_tactic(&words_after(1))
        }
        _ if commands::is_question(name) && !has_answer_as_name() => (name == "simplify")
            .then(|| solver.doubt_about_tactic(&words_after(2)))
            .flatten(),
        _ => (commands::prints_bare(name) || commands::is_question(name))
            .then(|| format!("what `{name}` prints could pass for an answer")),
    }
}

/// Whether a term that is made of the command's symbols and strings could print a line that reads as an answer.
fn could_pass_for_answer(command: Sexpr) -> bool {
    let is_risky = |atom: Sexpr| {
        atom.text().contains('\n') || atom.symbol().is_some_and(commands::is_answer_word)
    };
    !matches!(command.head(), Some("set-info" | "echo"))
        && command
            .descendants()
            .filter(|it| !it.is_list())
            .any(is_risky)
}

pub fn is_check(command: Sexpr) -> bool {
    command.head().is_some_and(commands::is_check)
}

/// The name and value of a `set-option`.
fn setting<'f>(command: Sexpr<'f>) -> Option<(&'f str, &'f str)> {
    let name = command
        .item(1)
        .filter(|_| command.head() == Some("set-option"))?;
    Some((
        name.text().trim_start_matches(':'),
        command.item(2).map_or("", Sexpr::text),
    ))
}

/// A patch inside one that came before is void.
pub(crate) fn patched(text: &str, mut patches: Vec<Patch>) -> String {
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
