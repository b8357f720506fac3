//! A solver's options as its own help lists them, with the values that are safe to try.

use super::help::{Argument, Entry};
use super::is_harmless;

/// An option is left out if its description has one of these.
const BAD_SIGNS: &str = "unsound|not sound|not safe|unsafe|safety|incorrect|approximat|zero_accuracy|assume|trust|\
                         file|print|output|dump|display|console|stdout| log |_log|logging|trace|tracing|verbos|statistic|\
                         debug|thread|co-processor|parallel|sygus|synthesis|abduct|cegis|deprecated|broken";
/// These belong to the script or to the solver's own checks, not to a random choice.
const RESERVED_STARTS: [&str; 7] = [
    "produce",
    "check",
    "incremental",
    "proof",
    "unsat",
    "global",
    "safe",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listed {
    /// As `set-option` takes it, without the colon.
    pub name: String,
    /// Other values than the default, where the help gives that. Empty if it is not to be set at random.
    pub values: Vec<String>,
    /// The description, with the heading that it stands under.
    pub about: String,
    /// Whether its makers call it expert or experimental.
    pub is_expert: bool,
}

/// `may_set` says whether an option may be given a value, and `ask` gives the solver's reply to a flag.
pub(crate) fn learn(
    entries: &[Entry],
    may_set: impl Fn(&Entry, &str) -> bool,
    ask: impl Fn(&str) -> String,
) -> Vec<Listed> {
    let learnt = entries.iter().map(|entry| listed(entry, &may_set, &ask));
    let mut listed: Vec<Listed> = learnt.collect();
    listed.sort_by(|a, b| a.name.cmp(&b.name));
    listed.dedup_by(|a, b| a.name == b.name);
    listed
}

fn listed(
    entry: &Entry,
    may_set: impl Fn(&Entry, &str) -> bool,
    ask: impl Fn(&str) -> String,
) -> Listed {
    let Entry {
        name,
        heading,
        description,
        ..
    } = entry;
    let about = format!("{heading}: {description}").to_ascii_lowercase();
    let own_words = format!(" {name} {description}").to_ascii_lowercase();
    let is_usable = !BAD_SIGNS.split('|').any(|sign| own_words.contains(sign))
        && !RESERVED_STARTS.iter().any(|start| name.starts_with(start))
        && is_harmless(name, "true");
    let mut values = match &entry.argument {
        _ if !is_usable => Vec::new(),
        Argument::Switch => vec!["true".into(), "false".into()],
        Argument::None => vec!["true".into()],
        Argument::Number => numbers(entry),
        Argument::OneOf(values) => values.clone(),
        Argument::Mode => modes(&ask(&format!("--{name}=help"))),
        Argument::Other => Vec::new(),
    };
    let is_default = |value: &str| Some(value.trim_matches('"')) == entry.default.as_deref();
    values.retain(|value| !is_default(value) && may_set(entry, value));
    values.sort();
    values.dedup();

    Listed {
        name: name.clone(),
        values,
        is_expert: entry.is_expert(),
        about,
    }
}

/// The numbers that a description explains, as in `2 - simplex`, or else some near the default.
fn numbers(entry: &Entry) -> Vec<String> {
    let words: Vec<&str> = entry.description.split([' ', ',']).collect();
    let explained = words
        .windows(2)
        .filter(|pair| pair[1] == "-" && pair[0].parse::<u8>().is_ok());
    let explained: Vec<String> = explained.map(|pair| pair[0].to_owned()).collect();
    match entry
        .default
        .as_ref()
        .and_then(|default| default.parse::<u32>().ok())
    {
        _ if !explained.is_empty() => explained,
        _ if entry.name.contains("seed") => ["1", "7", "42"].map(String::from).into(),
        Some(default @ 2..=100_000) => [1, default / 2, default * 2]
            .map(|number| number.to_string())
            .into(),
        _ => Vec::new(),
    }
}

/// `+ NAME`, then what it does.
fn modes(help: &str) -> Vec<String> {
    let entries = help.split("\n+ ").skip(1).map(str::to_ascii_lowercase);
    let usable = entries.filter(|entry| {
        !entry.contains("(default)") && !BAD_SIGNS.split('|').any(|sign| entry.contains(sign))
    });
    usable
        .filter_map(|entry| entry.split_whitespace().next().map(String::from))
        .collect()
}
