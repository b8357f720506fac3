//! Decides whether a solver's answers under an option are about the script as written.

use std::fmt;

use smtquake_lang::question::Priority;

use super::help::Entry;
use super::review::{Review, Rule, is_same_value};
use super::{Setting, Syntax, canonical_name, normalise, tactic, tidy};
use crate::Family;

/// Why answers cannot be judged. It prints as a clause for the user.
#[derive(Debug, PartialEq, Eq)]
pub enum Doubt {
    ChangingOption(String),
    UnreviewedOption(String),
    ChangingTactic(String),
    UnreviewedTactic(String),
}

impl fmt::Display for Doubt {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (kind, name, property) = match self {
            Doubt::ChangingOption(name) => {
                return write!(
                    formatter,
                    "the option `{name}` changes the script's meaning"
                );
            }
            Doubt::ChangingTactic(name) => {
                return write!(
                    formatter,
                    "the tactic `{name}` does not keep satisfiability"
                );
            }
            Doubt::UnreviewedOption(name) => ("option", name, "the script's meaning"),
            Doubt::UnreviewedTactic(name) => ("tactic", name, "satisfiability"),
        };
        write!(
            formatter,
            "smtquake does not know whether the {kind} `{name}` keeps {property}; \
             pass `--trust-option {name}` if it does"
        )
    }
}

/// What is known of one solver's options.
pub struct Knowledge<'k> {
    pub family: Family,
    /// The names that the user vouches for.
    pub trusted: &'k [String],
    /// Its help. The first call runs the solver, so reviewed options do without it.
    pub help: Box<dyn Fn() -> &'k [Entry] + 'k>,
}

impl Knowledge<'_> {
    /// The reviews of all families, and nothing of a particular solver.
    pub fn general() -> Knowledge<'static> {
        Knowledge {
            family: Family::Other,
            trusted: &[],
            help: Box::new(|| &[]),
        }
    }

    /// For a `set-option`.
    pub fn option(&self, written: &str, value: &str) -> Option<Doubt> {
        let written = written.trim_start_matches(':');
        // The oracles read this one from the script.
        if Priority::of_setting(written, value).is_some() {
            return None;
        }
        let (name, tidied_value) = normalise(written, value);
        // A solver refuses another family's option, unless it has gained one of that name.
        let rule = Review::of(self.family).rule(&name).or_else(|| {
            Review::of(Family::Other)
                .rule(&name)
                .filter(|_| self.entry(&name).is_none())
        });
        match rule {
            Some(rule) => self.apply(rule, &name, written, &tidied_value),
            None => self.unless_trusted(Doubt::UnreviewedOption, written),
        }
    }

    /// For a word of a command line, which may be a wrapper's and no option of the solver at all.
    pub fn argument(&self, setting: &Setting) -> Option<Doubt> {
        let (name, value) = normalise(&setting.name, &setting.value);
        let review = Review::of(self.family);
        if let Some(rule) = review.rule(&name) {
            return self.apply(rule, &name, &setting.name, &value);
        }
        if self.entry(&name).is_some() {
            return self.unless_trusted(Doubt::UnreviewedOption, &setting.name);
        }
        if setting.syntax != Syntax::Flag
            || !self.family.quirks().takes_abbreviations
            || name.is_empty()
        {
            return None;
        }
        let reviewed = review.rules().map(|(whole, _)| whole.to_owned());
        let listed = (self.help)().iter().map(|entry| tidy(&entry.name));
        let all_names = reviewed.chain(listed);
        let mut meant: Vec<String> = all_names.filter(|whole| whole.starts_with(&name)).collect();
        // An ambiguous start is refused, so it can only mean an option that this build has.
        if meant.iter().any(|whole| self.entry(whole).is_some()) {
            meant.retain(|whole| self.entry(whole).is_some());
        }
        meant.iter().find_map(|whole| self.option(whole, &value))
    }

    /// `name` and `value` are tidied, and `written` is the name for a message.
    pub(super) fn apply(
        &self,
        rule: Rule,
        name: &str,
        written: &str,
        value: &str,
    ) -> Option<Doubt> {
        let keeps_meaning = match rule {
            Rule::Always => true,
            Rule::Only(values) => values
                .split_terminator('|')
                .any(|kept| is_same_value(kept, value)),
            Rule::OnlyDefault => {
                let default = self.entry(name).and_then(|entry| entry.default.as_deref());
                default.is_some_and(|default| is_same_value(&tidy(default), value))
            }
            Rule::AsTactic => return tactic::doubt(self, value),
        };
        (!keeps_meaning).then(|| Doubt::ChangingOption(written.to_owned()))
    }

    pub(super) fn unless_trusted(
        &self,
        doubt: fn(String) -> Doubt,
        written: &str,
    ) -> Option<Doubt> {
        let mut trusted_names = self.trusted.iter();
        let is_trusted =
            trusted_names.any(|trusted| canonical_name(trusted) == canonical_name(written));
        (!is_trusted).then(|| doubt(written.to_owned()))
    }

    fn entry(&self, name: &str) -> Option<&Entry> {
        (self.help)().iter().find(|entry| entry.has_name(name))
    }
}
