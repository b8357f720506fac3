//! The syntax of a grammar file: its parts, before anything is sort-checked.

use rustc_hash::FxHashMap;
use smtquake_lang::Error;
use smtquake_lang::sexpr::{Forest, Kind, Sexpr};

/// The format that this release reads and writes.
pub const VERSION: u32 = 1;
const MAX_WEIGHT: u32 = 1_000_000;
const MAX_PRODUCTIONS: usize = 5000;
const MAX_PRODUCTION_NODES: usize = 1000;
pub(super) const MAX_FOREIGN_SORT_NODES: usize = 32;

#[derive(Default)]
pub(super) struct Outline<'f> {
    pub declarations: Vec<Sexpr<'f>>,
    pub foreign_sorts: Vec<Sexpr<'f>>,
    /// Never empty.
    pub rules: Vec<RuleText<'f>>,
    positions: FxHashMap<&'f str, usize>,
}

pub(super) struct RuleText<'f> {
    pub name: Sexpr<'f>,
    pub sort: Sexpr<'f>,
    pub productions: Vec<ProductionText<'f>>,
}

pub(super) struct ProductionText<'f> {
    /// A term, `:variable` or `:literal`.
    pub term: Sexpr<'f>,
    pub weight: u32,
    pub is_foreign: bool,
}

impl<'f> Outline<'f> {
    pub fn read(forest: &'f Forest) -> Result<Self, Error> {
        let mut entries = forest.roots();
        let header = entries
            .next()
            .filter(|first| first.head() == Some("grammar"));
        let [_, version] = header.and_then(Sexpr::exactly).ok_or_else(|| {
            let start = forest.roots().next().map_or(0, |first| first.span().start);
            Error::at(
                forest.text(),
                start,
                format!("a grammar starts with `(grammar {VERSION})`"),
            )
        })?;
        if version.text() != VERSION.to_string() {
            return Err(version.error(format!(
                "this release reads version {VERSION}, not `{}`",
                version.brief()
            )));
        }
        let (mut outline, mut productions) = (Outline::default(), 0);
        for entry in entries {
            match entry.head().unwrap_or_default() {
                "rule" => productions += outline.add_rule(entry)?,
                "foreign-sort" => outline.foreign_sorts.push(foreign_sort(entry)?),
                "declare-sort" | "declare-datatype" | "declare-datatypes" | "declare-fun"
                | "declare-const" => {
                    outline.declarations.push(entry);
                }
                _ => {
                    let found = entry.brief();
                    return Err(entry.error(format!(
                        "expected a rule, a foreign sort or a declaration, found `{found}`"
                    )));
                }
            }
            if productions + outline.declarations.len() + outline.foreign_sorts.len()
                > MAX_PRODUCTIONS
            {
                return Err(entry.error(format!(
                    "a grammar has at most {MAX_PRODUCTIONS} productions and declarations"
                )));
            }
        }
        if outline.rules.is_empty() {
            Err(version.error("the grammar has no rule"))
        } else {
            Ok(outline)
        }
    }

    /// Gives the number of its productions.
    fn add_rule(&mut self, rule: Sexpr<'f>) -> Result<usize, Error> {
        let mut items = rule.items().skip(1);
        let (Some(name), Some(sort), Some(_)) = (items.next(), items.next(), items.clone().next())
        else {
            return Err(rule.error("expected `(rule <Name> SORT PRODUCTION…)`"));
        };
        if !is_rule_name(name) {
            return Err(name.error(format!(
                "a rule's name looks like `<Name>`, not `{}`",
                name.brief()
            )));
        }
        let earlier = self.positions.insert(name.text(), self.rules.len());
        if earlier.is_some() {
            return Err(name.error(format!("there is already a rule {}", name.brief())));
        }
        let mut productions: Vec<ProductionText> = Vec::new();
        while let Some(item) = items.next() {
            match (item.text(), productions.last_mut()) {
                (":weight", Some(last)) => last.weight = weight(item, items.next())?,
                (":foreign", Some(last)) if last.term.kind() != Kind::Keyword => {
                    last.is_foreign = true
                }
                (":weight" | ":foreign", _) => {
                    return Err(item.error(format!("`{}` must follow a term", item.text())));
                }
                _ => productions.push(production(item)?),
            }
        }
        let count = productions.len();
        self.rules.push(RuleText {
            name,
            sort,
            productions,
        });
        Ok(count)
    }

    /// The position of the rule that this mentions, if it looks like a rule's name.
    pub fn mentioned(&self, atom: Sexpr) -> Result<Option<usize>, Error> {
        let missing = || atom.error(format!("there is no rule {}", atom.brief()));
        is_rule_name(atom)
            .then(|| self.positions.get(atom.text()).copied().ok_or_else(missing))
            .transpose()
    }
}

fn is_rule_name(atom: Sexpr) -> bool {
    let opened = atom.text().strip_prefix('<');
    let inner = opened.and_then(|rest| rest.strip_suffix('>'));
    inner.is_some_and(|inner| inner.starts_with(|first: char| first.is_ascii_alphabetic()))
}

fn production(term: Sexpr) -> Result<ProductionText, Error> {
    if term.kind() == Kind::Keyword && !matches!(term.text(), ":variable" | ":literal") {
        let found = term.brief();
        return Err(term.error(format!(
            "expected a term, :variable, :literal, :weight or :foreign, found `{found}`"
        )));
    }
    if term.descendants().nth(MAX_PRODUCTION_NODES).is_some() {
        return Err(term.error(format!(
            "a production has at most {MAX_PRODUCTION_NODES} parts"
        )));
    }
    match term.descendants().find(|part| part.text() == ":named") {
        Some(named) => {
            Err(named.error("a production is used many times, so it cannot name a term"))
        }
        None => Ok(ProductionText {
            term,
            weight: 1,
            is_foreign: false,
        }),
    }
}

fn weight(keyword: Sexpr, value: Option<Sexpr>) -> Result<u32, Error> {
    let weight = value
        .and_then(|value| value.text().parse().ok())
        .filter(|weight| *weight <= MAX_WEIGHT);
    weight.ok_or_else(|| keyword.error(format!("a weight is a numeral from 0 to {MAX_WEIGHT}")))
}

fn foreign_sort(entry: Sexpr) -> Result<Sexpr, Error> {
    let [_, sort] = entry
        .exactly()
        .ok_or_else(|| entry.error("expected `(foreign-sort SORT)`"))?;
    match sort.descendants().nth(MAX_FOREIGN_SORT_NODES).is_some() || sort.text().contains('|') {
        true => Err(sort.error(format!(
            "a foreign sort has at most {MAX_FOREIGN_SORT_NODES} parts, and no `|`"
        ))),
        false => Ok(sort),
    }
}

/// The S-expression with single spaces and no comments.
pub fn flatten(sexpr: Sexpr) -> String {
    let (mut text, mut ends, mut is_first) = (String::new(), Vec::new(), true);
    for part in sexpr.descendants() {
        while ends.pop_if(|end| *end <= part.span().start).is_some() {
            text.push(')');
            is_first = false;
        }
        text += if is_first { "" } else { " " };
        text += if part.is_list() { "(" } else { part.text() };
        ends.extend(part.is_list().then(|| part.span().end));
        is_first = part.is_list();
    }
    text + &")".repeat(ends.len())
}

/// A name for the rule of a sort: `<Seq-Int>` for `(Seq Int)`.
pub fn rule_name(sort: &str) -> String {
    let sort = sort.replace("->", "Fun");
    let pieces = sort.split(|c: char| !c.is_ascii_alphanumeric());
    let words: Vec<&str> = pieces.filter(|word| !word.is_empty()).collect();
    format!("<{}>", words.join("-"))
}
