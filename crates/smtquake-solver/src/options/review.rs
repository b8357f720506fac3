//! The options whose descriptions have been read, with the values under which each keeps a script's meaning.
//!
//! A review is a text of words in `family/reviews/`. `#` starts a comment, and `[module]` puts `module.` before
//! the names that follow.
//!
//! | Word | The meaning is kept |
//! |---|---|
//! | `name` | with any value |
//! | `name=a\|b` | only with these values |
//! | `name=` | never |
//! | `name=default` | only with the default that the solver's help gives |
//! | `name=tactic` | if the value is a tactic that keeps it |

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::{is_off, is_on, tidy};
use crate::Family;

pub const STANDARD: &str = include_str!("../family/reviews/standard.txt");

/// The values with which an option keeps the meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    Always,
    Only(&'static str),
    OnlyDefault,
    AsTactic,
}

/// Rules by tidied name.
pub struct Review(BTreeMap<String, Rule>);

impl Review {
    pub fn read(texts: &[&'static str]) -> Review {
        let mut rules = BTreeMap::new();
        for text in texts {
            let mut prefix = String::new();
            let lines = text.lines().filter(|line| !line.starts_with('#'));
            for word in lines.flat_map(str::split_whitespace) {
                if let Some(module) = word.strip_prefix('[') {
                    prefix = module.replace(']', ".");
                    continue;
                }
                let (name, rule) = match word.split_once('=') {
                    None => (word, Rule::Always),
                    Some((name, "default")) => (name, Rule::OnlyDefault),
                    Some((name, "tactic")) => (name, Rule::AsTactic),
                    Some((name, values)) => (name, Rule::Only(values)),
                };
                rules.insert(tidy(&format!("{prefix}{name}")), rule);
            }
        }
        Review(rules)
    }

    /// The family's options and the standard's. For a solver of no known family, those of all.
    pub fn of(family: Family) -> &'static Review {
        static REVIEWS: LazyLock<BTreeMap<Family, Review>> = LazyLock::new(|| {
            let text = |family: &Family| family.quirks().review;
            let known = Family::KNOWN.iter();
            let all: Vec<&str> = [STANDARD]
                .into_iter()
                .chain(known.clone().map(text))
                .collect();
            let own = known.map(|family| (*family, Review::read(&[STANDARD, text(family)])));
            own.chain([(Family::Other, Review::read(&all))]).collect()
        });
        &REVIEWS[&family]
    }

    pub fn rule(&self, name: &str) -> Option<Rule> {
        self.0.get(name).copied()
    }

    pub fn rules(&self) -> impl Iterator<Item = (&str, Rule)> {
        self.0.iter().map(|(name, rule)| (name.as_str(), *rule))
    }
}

/// Whether two tidied values are one, as `0` and `false` are, or `0.5` and `0.50`.
pub fn is_same_value(first: &str, second: &str) -> bool {
    let number = |text: &str| text.parse::<f64>().ok();
    first == second
        || (is_off(first) && is_off(second))
        || (is_on(first) && is_on(second))
        || number(first).is_some_and(|first| number(second) == Some(first))
}
