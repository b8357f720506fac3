//! Reads the lists of options that solvers print.

use std::time::Duration;

use super::tidy;
use crate::Limits;

const HELP_TIME: Duration = Duration::from_secs(5);
const EXPERT_SIGNS: [&str; 3] = ["experts only", "experimental", "preliminary"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Entry {
    pub name: String,
    /// The name and its aliases, tidied.
    spellings: Vec<String>,
    pub heading: String,
    pub description: String,
    pub default: Option<String>,
    pub argument: Argument,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Argument {
    Switch,
    /// A flag that takes no value, and has no `--no-` form.
    None,
    Number,
    OneOf(Vec<String>),
    /// `--NAME=help` lists its modes.
    Mode,
    #[default]
    Other,
}

impl Entry {
    fn new(name: &str, heading: &str, description: &str) -> Entry {
        let default = description
            .rsplit_once("(default: ")
            .and_then(|(_, rest)| rest.split_once(')'));
        Entry {
            name: name.to_owned(),
            spellings: vec![tidy(name)],
            heading: heading.to_owned(),
            description: description.trim().to_owned(),
            default: default.map(|(default, _)| default.to_owned()),
            argument: Argument::Other,
        }
    }

    pub fn is_expert(&self) -> bool {
        let about = format!("{}: {}", self.heading, self.description).to_ascii_lowercase();
        EXPERT_SIGNS.iter().any(|sign| about.contains(sign))
    }

    pub fn has_name(&self, tidied: &str) -> bool {
        self.spellings.iter().any(|spelling| spelling == tidied)
    }
}

/// What the command prints for a flag, on either stream.
pub fn ask(command: &[String], flag: &str) -> String {
    let limits = Limits::default().with_time(HELP_TIME);
    let run = crate::run(&[command, &[flag.to_owned()]].concat(), &limits);
    run.map(|run| String::from_utf8_lossy(&[run.stdout, run.stderr].concat()).into_owned())
        .unwrap_or_default()
}

/// z3's `NAME (TYPE) DESCRIPTION (default: VALUE)`, under `[module] NAME` headings.
pub fn parameters(help: &str) -> Vec<Entry> {
    let (mut entries, mut heading, mut prefix) = (Vec::new(), "", String::new());
    for line in help.lines() {
        if let Some(module) = line.strip_prefix("[module] ") {
            heading = module;
            prefix = format!("{}.", module.split(',').next().unwrap_or_default());
        } else if let Some((name, rest)) = line
            .strip_prefix("    ")
            .and_then(|line| line.split_once(" ("))
            && let Some((kind, description)) = rest.split_once(')')
        {
            let entry = Entry::new(&format!("{prefix}{name}"), heading, description);
            let argument = match kind {
                "bool" => Argument::Switch,
                "unsigned int" => Argument::Number,
                "symbol" => Argument::OneOf(symbols(description, entry.default.as_deref())),
                _ => Argument::Other,
            };
            entries.push(Entry { argument, ..entry });
        }
    }
    entries
}

/// `--NAME[=ARGUMENT] [| --ALIAS] DESCRIPTION`, as cvc5, CVC4 and Yices print it. `[*]` marks a switch.
pub fn flags(help: &str) -> Vec<Entry> {
    let read = |(heading, text): (&str, String)| {
        let split = text.strip_prefix("--")?.split_once(' ');
        let (flag, description) = split.unwrap_or((&text[2..], ""));
        let assignment = flag.trim_end_matches(',').split_once('=');
        let (name, argument) = assignment.unwrap_or((flag, ""));
        let mut entry = Entry::new(name.trim_end_matches(','), heading, description);
        let alternatives = description.split("| --").skip(1);
        let aliases = alternatives.filter_map(|rest| rest.split([' ', '=']).next());
        entry.spellings.extend(aliases.map(tidy));
        entry.argument = match (argument, description.rsplit_once("modes: ")) {
            ("", _) if description.contains("[*]") => Argument::Switch,
            ("", _) => Argument::None,
            ("MODE", Some((_, list))) => {
                Argument::OneOf(symbols(&format!(":{list}"), entry.default.as_deref()))
            }
            ("MODE", None) => Argument::Mode,
            ("N", _) => Argument::Number,
            _ => Argument::Other,
        };
        Some(entry)
    };
    paragraphs(help).into_iter().filter_map(read).collect()
}

/// Bitwuzla's `[-S, ]--NAME [<n>|<M>] [DEFAULT] DESCRIPTION [{MODE, …}]`. Its columns can touch, and its
/// `set-option` takes a mode only as a string.
pub fn columns(help: &str) -> Vec<Entry> {
    let read = |(heading, text): (&str, String)| {
        let flag = text
            .strip_prefix("--")
            .or_else(|| Some(text.split_once(", --")?.1))?;
        let (name, rest) = flag.split_at(flag.find([' ', '[']).unwrap_or(flag.len()));
        let (placeholder, rest) = take_enclosed(rest, '<', '>');
        let (default, description) = take_enclosed(rest, '[', ']');
        let modes = description
            .rsplit_once('{')
            .and_then(|(_, rest)| rest.split_once('}'));
        let argument = match (placeholder, default, modes) {
            (None, Some("true" | "false"), _) => Argument::Switch,
            (Some("n"), ..) => Argument::Number,
            (Some("M"), _, Some((list, _))) => {
                let modes = symbols(&format!(":{list}"), default).into_iter();
                Argument::OneOf(modes.map(|mode| format!("\"{mode}\"")).collect())
            }
            _ => Argument::Other,
        };
        Some(Entry {
            argument,
            default: default.map(String::from),
            ..Entry::new(name, heading, description)
        })
    };
    paragraphs(help).into_iter().filter_map(read).collect()
}

fn take_enclosed(text: &str, open: char, close: char) -> (Option<&str>, &str) {
    let opened = text.trim_start().strip_prefix(open);
    let split = opened.and_then(|inner| inner.split_once(close));
    split.map_or((None, text), |(inner, rest)| (Some(inner), rest))
}

/// Each option's lines as one, with the heading that it stands under.
fn paragraphs(help: &str) -> Vec<(&str, String)> {
    let (mut paragraphs, mut heading): (Vec<(&str, String)>, _) = (Vec::new(), "");
    for line in help.lines() {
        let indent = line.len() - line.trim_start().len();
        if (1..=4).contains(&indent) && line[indent..].starts_with('-') {
            paragraphs.push((heading, line.trim().into()));
        } else if let Some((_, text)) = paragraphs.last_mut().filter(|_| indent >= 4) {
            *text += &format!(" {}", line.trim());
        } else if line.ends_with(':') {
            heading = line.trim_end_matches(':');
        }
    }
    paragraphs
}

/// The values in `…: a, b (remark), 'c'`. A list that leaves out the default is a list of something else.
fn symbols(description: &str, default: Option<&str>) -> Vec<String> {
    let text = description
        .rsplit_once("(default: ")
        .map_or(description, |(text, _)| text);
    let pieces = text.split(['(', ')']).step_by(2).collect::<String>();
    let list = pieces.rsplit_once(':').map_or("", |(_, list)| list);
    let items = list.split(',');
    let items: Vec<&str> = items
        .map(|item| item.trim().trim_matches(['\'', '.']))
        .collect();
    let is_list = default.is_some_and(|default| items.contains(&default));
    let values = items
        .into_iter()
        .filter(|item| is_list && !item.is_empty() && !item.contains(' '));
    values.map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bitwuzlas_columns_are_read_even_where_they_touch_or_wrap() {
        let help = "Usage:\n  bitwuzla [<options>] [<input>]\n\nOptions:\n  \
            <input>                 [<stdin>]  the script \n  \
            -h, --help                         this text \n  \
            -m, --models            [false]    keep models \n  \
            -rw <n>, --rewriting <n>[2]        how much to rewrite (default: all) \n  \
            --engine <M>            [fast]     which engine {fast, \n                   slow} \n  \
            --save <...>            []         where to save \n";
        let entries = columns(help);
        let read: Vec<_> = entries
            .iter()
            .map(|it| (&*it.name, it.default.as_deref(), &it.argument))
            .collect();
        let engines = Argument::OneOf(vec![r#""fast""#.into(), r#""slow""#.into()]);
        let expected = [
            ("help", None, &Argument::Other),
            ("models", Some("false"), &Argument::Switch),
            ("rewriting", Some("2"), &Argument::Number),
            ("engine", Some("fast"), &engines),
            ("save", Some(""), &Argument::Other),
        ];
        assert_eq!(
            (read, &*entries[1].description),
            (expected.to_vec(), "keep models")
        );
    }
}
