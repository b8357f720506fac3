//! A bug's script, sort-checked, with the text of each command. What is made of it keeps its spellings.

use std::collections::{BTreeMap, HashMap, HashSet};

use smtquake_lang::print::print_term;
use smtquake_lang::read::read_source;
use smtquake_lang::script::Query;
use smtquake_lang::sexpr::Forest;
use smtquake_lang::{Command, Script, TermId};
use smtquake_oracle::{Document, is_check};
use smtquake_solver::Family;

use super::suite::on_one_line;

/// In bytes. A longer assertion goes by its number alone.
const LONGEST_QUOTE: usize = 160;

pub struct Trigger {
    pub script: Script,
    /// One for each of the script's commands.
    pub texts: Vec<String>,
    /// Where its checks stand among the commands.
    checks: Vec<usize>,
    /// The script's name for each name that we print.
    spellings: HashMap<&'static str, String>,
}

/// One check as a script of its own, in the parts between which a model goes.
#[derive(Default)]
pub struct Statement {
    pub sorts: String,
    /// Each declared symbol's name and declaration.
    pub declared: Vec<(String, String)>,
    /// The definitions and assertions, in their order.
    pub rest: String,
}

impl Trigger {
    /// `None` if its answers cannot be judged.
    pub fn read(text: &str, family: Family) -> Option<Trigger> {
        Document::read(text).ok()?.script()?;
        let forest = Forest::read(text).ok()?;
        let source = read_source(&forest).ok()?;
        let mut spellings: HashMap<_, _> = source
            .spellings
            .iter()
            .map(|(span, op)| (op.name(), text[span.clone()].to_owned()))
            .collect();
        let has = |word: &str| forest.preorder().any(|atom| atom.symbol() == Some(word));
        if (has("FiniteSet") || family.sets_are_arrays()) && !has("Set") {
            spellings.insert("Set", "FiniteSet".into());
        }
        spellings.retain(|name, _| !source.script.terms.has_name(name));
        let texts = forest
            .roots()
            .map(|command| command.text().to_owned())
            .collect();
        let before_exit = forest.roots().take(source.script.live().count());
        let live = before_exit.enumerate();
        let check_commands = live.filter(|(_, command)| is_check(*command));
        let checks = check_commands.map(|(position, _)| position).collect();
        Some(Trigger {
            script: source.script,
            texts,
            checks,
            spellings,
        })
    }

    /// Text that we printed, with the script's names for sorts and operators.
    pub fn respell(&self, text: &str) -> String {
        let Ok(forest) = Forest::read(text) else {
            return text.to_owned();
        };
        let definitions = forest
            .preorder()
            .filter(|list| list.head() == Some("define-fun"));
        let parameters = definitions
            .filter_map(|it| it.item(2))
            .flat_map(|it| it.items())
            .filter_map(|it| it.item(0));
        let parameters: HashSet<&str> = parameters.map(|name| name.text()).collect();
        let (mut respelt, mut copied) = (String::new(), 0);
        for atom in forest.preorder().filter(|atom| !atom.is_list()) {
            // Solvers give such names to the parameters in a model, and refuse them in a script.
            let reserved = atom
                .text()
                .strip_prefix('@')
                .filter(|rest| !rest.is_empty() && parameters.contains(atom.text()));
            let unreserved = reserved.map(|rest| format!("_{rest}"));
            if let Some(spelling) = self.spellings.get(atom.text()).or(unreserved.as_ref()) {
                respelt.extend([&text[copied..atom.span().start], spelling]);
                copied = atom.span().end;
            }
        }
        respelt + &text[copied..]
    }

    /// A sentence of ours, with the script's own text for the assertion that it quotes, and its names for operators.
    pub fn respell_sentence(&self, sentence: &str, check: usize) -> String {
        let assertions = self.script.query(check).assertions;
        let number = sentence
            .split_once("assertion ")
            .and_then(|(_, rest)| rest.split_once(", ")?.0.parse::<usize>().ok());
        let quoted = number
            .and_then(|number| assertions.get(number.checked_sub(1)?))
            .and_then(|&assertion| {
                let printed = format!(", {},", print_term(&self.script.terms, assertion));
                let written = on_one_line(&self.formulas(check, &[assertion])?.pop()?.1);
                let written = if written.len() <= LONGEST_QUOTE {
                    format!(", {written},")
                } else {
                    String::new()
                };
                sentence
                    .contains(&printed)
                    .then(|| sentence.replacen(&printed, &written, 1))
            });
        let respell = |(place, piece): (usize, &str)| match piece.split_once([' ', ')']) {
            Some((head, _)) if place > 0 => {
                format!("{}{}", self.spelling(head), &piece[head.len()..])
            }
            _ => piece.to_owned(),
        };
        quoted.unwrap_or_else(|| {
            sentence
                .split('(')
                .enumerate()
                .map(respell)
                .collect::<Vec<_>>()
                .join("(")
        })
    }

    pub fn spelling<'s>(&'s self, name: &'s str) -> &'s str {
        self.spellings.get(name).map_or(name, String::as_str)
    }

    pub fn position(&self, check: usize) -> Option<usize> {
        self.checks.get(check).copied()
    }

    /// The commands before a check that are of one kind, since the last `reset`.
    pub fn before(&self, check: usize, is_wanted: fn(&Command) -> bool) -> String {
        let earlier = &self.script.commands[..self.position(check).unwrap_or(0)];
        let start = earlier
            .iter()
            .rposition(|command| *command == Command::Reset)
            .unwrap_or(0);
        let wanted = (start..earlier.len()).filter(|&at| is_wanted(&earlier[at]));
        wanted.map(|at| format!("{}\n", self.texts[at])).collect()
    }

    /// Each formula of a check's query, or of a part of it, as written. An assumption has the check's position.
    pub fn formulas(&self, check: usize, assertions: &[TermId]) -> Option<Vec<(usize, String)>> {
        let mut written = HashMap::new();
        let end = self.position(check)?;
        for (position, command) in self.script.commands[..=end].iter().enumerate() {
            let terms = match command {
                Command::Assert(term) => std::slice::from_ref(term),
                Command::CheckAssuming(terms) if position == end => terms,
                _ => continue,
            };
            let forest = Forest::read(&self.texts[position]).ok()?;
            let root = forest.roots().next()?;
            let items: Vec<_> = match root.head() {
                Some("check-sat-assuming") => root.item(1)?.items().collect(),
                _ => root.items().skip(1).collect(),
            };
            for (&term, item) in terms.iter().zip(items) {
                let formula = (position, item.text().to_owned());
                written
                    .entry(self.script.terms.bare(term))
                    .or_insert_with(|| formula.clone());
                written.insert(term, formula);
            }
        }
        assertions
            .iter()
            .map(|term| written.get(term).cloned())
            .collect()
    }

    /// The check with only these of its assertions and assumptions.
    pub fn statement(&self, check: usize, assertions: &[TermId]) -> Option<Statement> {
        let Query { declarations, .. } = self.script.query(check);
        let mut statement = Statement::default();
        let mut rest = BTreeMap::<usize, Vec<String>>::new();
        for position in declarations {
            let line = format!("{}\n", self.texts[position]);
            match &self.script.commands[position] {
                Command::Declare(id) => {
                    statement
                        .declared
                        .push((self.script.terms.symbol(*id).name.to_string(), line));
                }
                Command::Define(_) | Command::DefineRecursive(_) => {
                    rest.entry(position).or_default().push(line)
                }
                _ => statement.sorts += &line,
            }
        }
        for (position, formula) in self.formulas(check, assertions)? {
            let lines = rest.entry(position).or_default();
            let line = format!("(assert {formula})\n");
            if !lines.contains(&line) {
                lines.push(line);
            }
        }
        statement.rest = rest.into_values().flatten().collect();
        Some(statement)
    }
}
