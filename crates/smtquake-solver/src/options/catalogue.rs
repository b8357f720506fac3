//! A solver's options as its own help lists them, with the values that are safe to try.

use std::time::Duration;

use super::{Syntax, is_safe};
use crate::Limits;

const HELP_TIME: Duration = Duration::from_secs(5);

/// An option is left out if its description has one of these.
const BAD_SIGNS: &str = "unsound|not sound|not safe|unsafe|safety|incorrect|approximat|zero_accuracy|assume|trust|\
                         file|print|output|dump|display|console|stdout| log |_log|logging|trace|tracing|verbos|statistic|\
                         debug|thread|co-processor|parallel|sygus|synthesis|interpol|abduct|cegis|deprecated|broken";
/// These belong to the script or to the solver's own checks, not to a random choice.
const RESERVED_STARTS: [&str; 6] = ["produce", "check", "incremental", "proof", "unsat", "global"];
const EXPERT_SIGNS: [&str; 3] = ["experts only", "experimental", "preliminary"];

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

pub(crate) fn learn(command: &[String], syntax: Syntax) -> Vec<Listed> {
    let ask = |flag: &str| {
        let limits = Limits { time: HELP_TIME, ..Limits::default() };
        let run = crate::run(&[command, &[flag.to_owned()]].concat(), &limits);
        run.map(|run| String::from_utf8_lossy(&[run.stdout, run.stderr].concat()).into_owned())
            .unwrap_or_default()
    };
    let mut listed = match syntax {
        Syntax::Parameter => parameters(&ask("-pd")),
        Syntax::Flag => flags(&ask("--help"), |name| ask(&format!("--{name}=help"))),
    };
    listed.sort_by(|a, b| a.name.cmp(&b.name));
    listed.dedup_by(|a, b| a.name == b.name);
    listed
}

fn listed(name: &str, heading: &str, description: &str, values: impl FnOnce() -> Vec<String>) -> Listed {
    let about = format!("{heading}: {description}").to_ascii_lowercase();
    let own_words = format!(" {name} {description}").to_ascii_lowercase();
    let is_usable = !BAD_SIGNS.split('|').any(|sign| own_words.contains(sign))
        && !RESERVED_STARTS.iter().any(|start| name.starts_with(start))
        && (is_safe(name, "true") || is_safe(name, "false"));
    let mut values = if is_usable { values() } else { Vec::new() };
    values.retain(|value| Some(value.as_str()) != default_of(description) && is_safe(name, value));
    values.sort();
    values.dedup();
    Listed {
        name: name.into(),
        values,
        is_expert: EXPERT_SIGNS.iter().any(|sign| about.contains(sign)),
        about,
    }
}

fn default_of(description: &str) -> Option<&str> {
    Some(description.rsplit_once("(default: ")?.1.split_once(')')?.0)
}

fn switch() -> Vec<String> {
    vec!["true".into(), "false".into()]
}

/// z3's `NAME (TYPE) DESCRIPTION (default: VALUE)`, under `[module] NAME` headings.
fn parameters(help: &str) -> Vec<Listed> {
    let (mut all, mut heading, mut prefix) = (Vec::new(), "", String::new());
    for line in help.lines() {
        if let Some(module) = line.strip_prefix("[module] ") {
            (heading, prefix) = (module, format!("{}.", module.split(',').next().unwrap_or_default()));
        } else if let Some((name, rest)) = line.strip_prefix("    ").and_then(|line| line.split_once(" ("))
            && let Some((kind, description)) = rest.split_once(')')
        {
            all.push(listed(&format!("{prefix}{name}"), heading, description, || match kind {
                "bool" => switch(),
                "unsigned int" => numbers(name, description),
                "symbol" => symbols(description),
                _ => Vec::new(),
            }));
        }
    }
    all
}

/// The numbers that a description explains, as in `2 - simplex`, or else some near the default.
fn numbers(name: &str, description: &str) -> Vec<String> {
    let words: Vec<&str> = description.split([' ', ',']).collect();
    let explained = words.windows(2).filter(|pair| pair[1] == "-" && pair[0].parse::<u8>().is_ok());
    let explained: Vec<String> = explained.map(|pair| pair[0].to_owned()).collect();
    match default_of(description).and_then(|default| default.parse::<u32>().ok()) {
        _ if !explained.is_empty() => explained,
        _ if name.contains("seed") => ["1", "7", "42"].map(String::from).into(),
        Some(default @ 2..=100_000) => [1, default / 2, default * 2].map(|number| number.to_string()).into(),
        _ => Vec::new(),
    }
}

/// The values in `…: a, b (remark), 'c'`. A list that leaves out the default is a list of something else.
fn symbols(description: &str) -> Vec<String> {
    let text = description.rsplit_once("(default: ").map_or(description, |(text, _)| text);
    let pieces = text.split(['(', ')']).step_by(2).collect::<String>();
    let items = pieces.rsplit_once(':').map_or("", |(_, list)| list).split(',');
    let items: Vec<&str> = items.map(|item| item.trim().trim_matches(['\'', '.'])).collect();
    let is_list = default_of(description).is_some_and(|default| items.contains(&default));
    items
        .into_iter()
        .filter(|item| is_list && !item.is_empty() && !item.contains(' '))
        .map(String::from)
        .collect()
}

/// `--NAME[=ARGUMENT] DESCRIPTION` over several lines, as cvc5 and CVC4 print it. `[*]` marks a switch.
fn flags(help: &str, mode_help: impl Fn(&str) -> String) -> Vec<Listed> {
    let (mut entries, mut heading): (Vec<(&str, String)>, _) = (Vec::new(), "");
    for line in help.lines() {
        match (line.strip_prefix("  --"), entries.last_mut()) {
            (Some(entry), _) => entries.push((heading, entry.to_owned())),
            (None, Some((_, entry))) if line.starts_with("    ") => *entry += &format!(" {}", line.trim()),
            _ if line.ends_with(':') => heading = line.trim_end_matches(':'),
            _ => {}
        }
    }
    let read = |(heading, entry): &(&str, String)| {
        let (flag, description) = entry.split_once(' ').unwrap_or((entry, ""));
        let (name, argument) = flag.split_once('=').unwrap_or((flag, ""));
        listed(name, heading, description.trim(), || match argument {
            "" if description.contains("[*]") => switch(),
            "MODE" => match description.split_once("modes: ") {
                Some((_, modes)) => symbols(&format!(": {modes}")),
                None => modes(&mode_help(name)),
            },
            "N" => numbers(name, description),
            _ => Vec::new(),
        })
    };
    entries.iter().map(read).collect()
}

/// `+ NAME`, then what it does.
fn modes(help: &str) -> Vec<String> {
    let entries = help.split("\n+ ").skip(1).map(str::to_ascii_lowercase);
    let usable = entries.filter(|entry| {
        !entry.contains("(default)") && !BAD_SIGNS.split('|').any(|sign| entry.contains(sign))
    });
    usable.filter_map(|entry| entry.split_whitespace().next().map(String::from)).collect()
}
