//! The first step: the model sums up the documentation as the grammar's sorts and operators.

use anyhow::Result;
use serde_json::{Value, json};
use smtquake_lang::sexpr::{Forest, Kind, Sexpr};
use smtquake_strategy::grammar::{flatten, rule_name};
use tracing::info;

use super::Validators;
use super::documentation::{Documentation, is_operator_name};
use crate::chat::{Chat, Prompt};

const MAX_SORTS: usize = 8;
const MAX_SORTS_TRIED: usize = 24;
const MAX_SORT_LENGTH: usize = 80;
const MAX_OPERATORS: usize = 200;

pub struct Summary {
    /// Bool first. Some solver has each.
    pub sorts: Vec<String>,
    pub operators: Vec<String>,
    /// How many of the operators the model listed. The text shows the others applied.
    pub listed: usize,
}

pub fn summarise(
    documentation: &Documentation,
    characters: usize,
    chat: &mut Chat,
    validators: &Validators,
    seed: u32,
) -> Result<Summary> {
    let reply = chat
        .ask(&prompt(documentation.digest(characters), seed))?
        .unwrap_or_else(|fault| {
            info!("the model gave no summary ({fault}); using the names that the text shows");
            Value::Null
        });
    let list = |field: &str| {
        let values = reply[field].as_array().into_iter().flatten();
        values.filter_map(Value::as_str).map(str::trim)
    };

    let is_documented = |name: &&str| is_operator_name(name) && documentation.mentions(name);
    let named_sorts: Vec<&str> = list("sorts").take(MAX_SORTS).collect();
    let sorts = choose_sorts(
        named_sorts
            .into_iter()
            .chain(documentation.capitalised.iter().map(String::as_str))
            // Prose says "number", and an operator over any sort needs one to be tried at.
            .chain(["Int"]),
        validators,
    )?;
    let is_sort = |name: &&str| {
        sorts
            .iter()
            .any(|sort| sort.split([' ', '(', ')']).any(|word| word == *name))
    };
    let mut operators = distinct(
        list("operators")
            .take(MAX_OPERATORS)
            .filter(is_documented)
            .filter(|name| !is_sort(name)),
    );
    let listed = operators.len();
    operators = distinct(
        operators
            .iter()
            .chain(&documentation.applied)
            .map(String::as_str),
    );
    Ok(Summary {
        sorts,
        operators,
        listed,
    })
}

/// The first `MAX_OPERATORS` different names.
fn distinct<'n>(names: impl Iterator<Item = &'n str>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    let distinct = names.filter(|name| seen.insert(*name)).take(MAX_OPERATORS);
    distinct.map(String::from).collect()
}

fn prompt(text: String, seed: u32) -> Prompt {
    let task = "Sum up the documentation of an SMT-LIB theory as JSON. \"sorts\" are the sorts that its operators \
        take and give, with every parameter filled in. \"operators\" are the names of its functions and constants.";
    let example = "(box.empty Box) is the empty box.\n(box.all (List E) Box) packs a list.\n\
        (box.size b) is the number of items in b, an Int.";
    let answer = r#"{"operators": ["box.empty", "box.all", "box.size"], "sorts": ["Box", "(List Int)", "Int"]}"#;
    let list =
        |most: usize| json!({ "type": "array", "items": { "type": "string" }, "maxItems": most });
    Prompt {
        messages: vec![
            ("system", task.into()),
            ("user", example.into()),
            ("assistant", answer.into()),
            ("user", text),
        ],
        schema: json!({
            "type": "object",
            "properties": { "operators": list(MAX_OPERATORS), "sorts": list(MAX_SORTS) },
            "required": ["operators", "sorts"],
            "additionalProperties": false,
        }),
        temperature: 0.0,
        seed,
    }
}

/// The candidates of which a solver has an instance.
fn choose_sorts<'c>(
    candidates: impl Iterator<Item = &'c str>,
    validators: &Validators,
) -> Result<Vec<String>> {
    let mut sorts = vec![String::from("Bool")];
    let mut tried = sorts.clone();
    for instances in distinct(candidates)
        .iter()
        .map(|candidate| instances(candidate))
    {
        for sort in instances {
            let mut known_sorts = sorts.iter();
            if known_sorts.any(|known| rule_name(known) == rule_name(&sort)) {
                break;
            }
            if tried.contains(&sort) || tried.len() >= MAX_SORTS_TRIED || sorts.len() >= MAX_SORTS {
                continue;
            }
            tried.push(sort.clone());
            if validators
                .refusal(&format!("(declare-fun x () {sort})"))?
                .is_none()
            {
                sorts.push(sort);
                break;
            }
        }
    }
    Ok(sorts)
}

/// The sort as written, then with something in place of its parameters. None if it is no sort's syntax.
fn instances(written: &str) -> Vec<String> {
    let read = Forest::read(written).ok();
    let Some(forest) = read.filter(|_| written.len() <= MAX_SORT_LENGTH) else {
        return Vec::new();
    };
    let roots: Vec<Sexpr> = forest.roots().collect();
    let is_plain = |part: Sexpr| {
        matches!(part.kind(), Kind::List | Kind::Symbol | Kind::Numeral)
            && !part.text().contains('|')
    };
    let [sort] = roots[..] else { return Vec::new() };
    let head = sort.items().find(|part| part.text() != "_").unwrap_or(sort);
    let name = head.text();
    if !sort.descendants().all(is_plain)
        || !name.starts_with(|first: char| first.is_ascii_alphabetic())
    {
        return Vec::new();
    }
    let count = sort.items().count();
    let filled = match sort.head() {
        // Some sorts need a prime.
        Some("_") => [" 8", " 7"]
            .map(|index| format!("(_ {name}{})", index.repeat(count.saturating_sub(2))))
            .into(),
        Some(_) => vec![format!("({name}{})", " Int".repeat(count - 1))],
        None => Vec::new(),
    };
    [flatten(sort)].into_iter().chain(filled).collect()
}
