//! Finds the names in a theory's documentation, and the lines about each. It knows no theory.

use std::cmp::Reverse;
use std::collections::HashMap;

use smtquake_lang::sexpr::{Forest, Kind, Sexpr};
use smtquake_strategy::grammar::flatten;

/// The words of the language itself, which are no theory's operators.
const LANGUAGE: &str = "_ ! as let forall exists match par lambda theory logic assert push pop reset exit echo \
    simplify eval apply minimize maximize = distinct not and or xor => ite true false ->";
const COMMANDS: [&str; 5] = ["declare-", "define-", "set-", "get-", "check-"];
const LONGEST_LINE: usize = 200;
const LONGEST_NAME: usize = 60;

pub struct Documentation {
    /// With single spaces. A line of no words, such as a table's border, is empty.
    lines: Vec<String>,
    /// The names that the text shows applied, as in `(name a b)`, in its order.
    pub applied: Vec<String>,
    /// What may be sorts, the commonest first.
    pub capitalised: Vec<String>,
}

impl Documentation {
    pub fn new(text: &str) -> Documentation {
        let tidy = |line: &str| match line.contains(char::is_alphanumeric) {
            true => line
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ")
                .chars()
                .take(LONGEST_LINE)
                .collect(),
            false => String::new(),
        };
        let lines: Vec<String> = text.lines().map(tidy).collect();
        // Each with its count, and its turn.
        let (mut applied, mut sorts) = (HashMap::new(), HashMap::new());
        let add = |names: &mut HashMap<String, (usize, usize)>, name: String| {
            let turn = names.len();
            names.entry(name).or_insert((0, turn)).0 += 1;
        };
        for (group, is_set_apart) in lines.iter().flat_map(|line| groups(line)) {
            let Ok(forest) = Forest::read(group) else {
                continue;
            };
            let Some(list) = forest.roots().next() else {
                continue;
            };
            let name = operator_of(list)
                .filter(|name| is_operator_name(name) && is_code(list, name, is_set_apart));
            if name.is_some() || list.head().is_some_and(|head| head.starts_with("declare-")) {
                for sort in list.items().skip(1).filter(|&item| may_be_sort(item)) {
                    add(&mut sorts, flatten(sort));
                }
            }
            name.into_iter()
                .for_each(|name| add(&mut applied, name.into()));
        }
        let (mut applied, mut sorts): (Vec<_>, Vec<_>) =
            (applied.into_iter().collect(), sorts.into_iter().collect());
        applied.sort_by_key(|(_, (_, turn))| *turn);
        sorts.sort_by_key(|(_, (count, turn))| (Reverse(*count), *turn));
        let names = |counted: Vec<(String, _)>| counted.into_iter().map(|(name, _)| name).collect();
        Documentation {
            lines,
            applied: names(applied),
            capitalised: names(sorts),
        }
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.lines
            .iter()
            .any(|line| words(line).any(|word| word == name))
    }

    /// Whether the text has `(_ name` or `(as name`, for the marker `_` or `as`.
    pub fn shows(&self, marker: &str, name: &str) -> bool {
        let form = format!("({marker} {name} ");
        self.lines.iter().any(|line| line.contains(&form))
    }

    /// Whether the text has the name with indices, and never applied without.
    pub fn needs_indices(&self, name: &str) -> bool {
        let plain = format!("({name} ");
        self.shows("_", name) && !self.lines.iter().any(|line| line.contains(&plain))
    }

    /// The lines around a few mentions of the name. Those that speak of sorts say the most, and come last,
    /// where a small model heeds them best.
    pub fn about(&self, name: &str, sorts: &[String], mentions: usize) -> String {
        let applications = [format!("({name} "), format!("(_ {name} ")];
        let worth = |line: &str| {
            let is_sort =
                |word: &&str| sorts.iter().any(|sort| words(sort).any(|own| own == *word));
            let is_applied = applications.iter().any(|form| line.contains(form));
            (
                words(line).any(|word| is_sort(&word)),
                is_applied,
                words(line).filter(is_sort).count(),
            )
        };
        let numbered = self.lines.iter().enumerate();
        let all = numbered.filter(|(_, line)| words(line).any(|word| word == name));
        let mut found: Vec<(usize, &String)> = all.collect();
        found.sort_by_cached_key(|(_, line)| Reverse(worth(line)));
        let nearest = found.iter().take(mentions).rev();
        let around = nearest.flat_map(|(at, _)| &self.lines[at.saturating_sub(1)..=*at]);
        let mut excerpt: Vec<&str> = Vec::new();
        for line in around.filter(|line| !line.is_empty()) {
            excerpt.retain(|earlier| earlier != line);
            excerpt.push(line);
        }
        excerpt.join("\n")
    }

    /// The text, or as much as fits of it: first each operator's line, then the rest from the top.
    pub fn digest(&self, characters: usize) -> String {
        let first_line = |name: &String| {
            let form = format!("({name} ");
            self.lines.iter().position(|line| line.contains(&form))
        };
        let (mut is_kept, mut size) = (vec![false; self.lines.len()], 0);
        let first_lines = self.applied.iter().filter_map(first_line);
        for at in first_lines.chain(0..self.lines.len()) {
            let line = &self.lines[at];
            if !is_kept[at] && !line.is_empty() {
                size += line.len() + 1;
                if size > characters {
                    break;
                }
                is_kept[at] = true;
            }
        }
        let marked = self.lines.iter().zip(is_kept);
        let kept = marked.filter(|(_, is_kept)| *is_kept);
        kept.map(|(line, _)| line.as_str())
            .collect::<Vec<_>>()
            .join("\n")
    }
}

fn is_symbol_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || "~!@$%^&*_-+=<>.?/".contains(character)
}

/// A full stop that ends a sentence is no part of a word.
fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|character| !is_symbol_character(character))
        .map(|word| word.trim_end_matches('.'))
        .filter(|word| !word.is_empty())
}

/// Whether it could be an operator's name, and nothing but a name.
pub fn is_operator_name(name: &str) -> bool {
    (1..=LONGEST_NAME).contains(&name.len())
        && name.chars().all(is_symbol_character)
        && !name.starts_with(|first: char| first.is_ascii_digit())
        && !name.ends_with('.')
        && !LANGUAGE.split_whitespace().any(|word| word == name)
        && !COMMANDS.iter().any(|prefix| name.starts_with(prefix))
}

/// The balanced parentheses of a line that are no call `f(x)`, and whether each is set apart from the prose.
fn groups(line: &str) -> Vec<(&str, bool)> {
    let (mut open, mut groups) = (Vec::new(), Vec::new());
    for (at, character) in line.char_indices() {
        match character {
            '(' => open.push(at),
            ')' => groups.extend(open.pop().map(|start| (&line[..start], &line[start..=at]))),
            _ => {}
        }
    }
    groups.retain(|(before, _)| before.is_empty() || before.ends_with([' ', '(', '`', '"', '>']));
    groups.sort_by_key(|(before, _)| before.len());
    groups
        .into_iter()
        .map(|(before, group)| (group, before.ends_with(['`', '>'])))
        .collect()
}

/// `name`, of `(name …)`, `(as name …)` or `((_ name …) …)`.
fn operator_of<'f>(list: Sexpr<'f>) -> Option<&'f str> {
    let first = list.item(0)?;
    match (first.head(), first.text()) {
        (Some("_"), _) => first.item(1)?.symbol(),
        (_, "as") => list.item(1)?.symbol(),
        _ => first.symbol(),
    }
}

/// Tells `(bvadd s t)` and `(div Int Int Int)` from `(see below)`.
fn is_code(list: Sexpr, name: &str, is_set_apart: bool) -> bool {
    let is_argument = |item: Sexpr| {
        let is_short =
            item.text().chars().count() <= 2 && item.text().starts_with(char::is_alphabetic);
        item.kind() != Kind::Symbol || is_short || may_be_sort(item)
    };
    let is_word = name
        .chars()
        .all(|character| character.is_ascii_alphabetic() || character == '-')
        && name != "-";
    name.len() > usize::from(is_word)
        && !name.starts_with(char::is_uppercase)
        && !list.text().contains(',')
        && list.item(1).is_some()
        && (is_set_apart
            || (!is_word && name.contains('.'))
            || list.items().skip(1).all(is_argument))
}

/// A capitalised word, or a list that starts with one, perhaps after `_`.
fn may_be_sort(item: Sexpr) -> bool {
    let name = item.items().find(|part| part.text() != "_").unwrap_or(item);
    let is_word = |name: &str| {
        name.len() > 1
            && name
                .chars()
                .all(|character| character.is_ascii_alphanumeric())
    };
    name.symbol()
        .is_some_and(|name| is_word(name) && name.starts_with(char::is_uppercase))
}
