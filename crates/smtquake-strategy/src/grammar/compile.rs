//! Sort-checks a grammar. Its productions become one SMT-LIB script, with a constant for each mention of
//! a rule, so that they may use all that the reader knows.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashSet};
use smtquake_lang::logic::Features;
use smtquake_lang::print::foreign_name;
use smtquake_lang::read::read_numbered;
use smtquake_lang::sexpr::{Forest, Sexpr};
use smtquake_lang::term::{Definition, Symbol};
use smtquake_lang::{Command, Error, Head, Script, Sort, SymbolId, Terms};

use super::outline::{MAX_FOREIGN_SORT_NODES, Outline, ProductionText, flatten};
use super::scope::scopes;
use super::{Form, Grammar, Hole, Production, Rule, Template, declared_names};

/// The most productions in a rule's smallest term. It bounds the recursion of a derivation.
const MAX_LEAST: u32 = 200;
/// A grammar's datatypes are numbered from here, clear of a seed's and of the term generator's.
const FIRST_SERIAL: usize = usize::MAX / 8;

pub(super) fn grammar(text: &str) -> Result<Grammar, Error> {
    let forest = Forest::read(text)?;
    let outline = Outline::read(&forest)?;
    let id = FIRST_SERIAL + FxBuildHasher.hash_one(text) as usize % FIRST_SERIAL;
    let writer = Writer::write(&outline)?;
    let script = writer.read(id)?;

    // The script's commands come in the order in which `Writer::write` gave them.
    let mut commands = script.commands.iter().skip(outline.foreign_sorts.len());
    let declaring = commands.by_ref().take(outline.declarations.len());
    let declarations: Vec<Command> = declaring.cloned().collect();
    let of_rules = commands.by_ref().take(outline.rules.len());
    let sorts: Vec<Command> = of_rules.cloned().collect();
    let mut compiler = Compiler {
        terms: Terms::fork(&script.terms),
        commands,
        holes: writer.holes.iter(),
        probes: 0,
    };
    let mut lines = Lines {
        text,
        offset: 0,
        line: 1,
    };
    let mut rules = Vec::new();
    for (rule, declared) in outline.rules.iter().zip(sorts) {
        let Command::Declare(symbol) = declared else {
            return Err(rule.sort.error("expected a sort"));
        };
        let (sort, line) = (script.terms.symbol(symbol).sort(), lines.of(rule.name));
        let texts = rule.productions.iter();
        let compiled = texts.map(|text| compiler.production(text, &sort, lines.of(text.term)));
        let productions = compiled.collect::<Result<_, _>>()?;
        rules.push(Rule {
            name: rule.name.text().into(),
            line,
            sort,
            productions,
            least: u32::MAX,
        });
    }
    if rules[0].sort != Sort::Bool {
        return Err(outline.rules[0]
            .sort
            .error("the first rule gives the formulas, so its sort must be Bool"));
    }
    if let Some(endless) = measure(&mut rules) {
        let name = outline.rules[endless].name;
        return Err(name.error(format!(
            "{} gives no term of at most {MAX_LEAST} productions; give it one that ends, such as :variable",
            name.brief()
        )));
    }

    let of_sorts = declarations
        .iter()
        .filter(|command| !matches!(command, Command::Declare(_)));
    let mut reserved: Vec<_> = of_sorts
        .flat_map(|command| declared_names(&script.terms, command))
        .collect();
    let all_productions = outline.rules.iter().flat_map(|rule| &rule.productions);
    let foreign = all_productions.filter(|text| text.is_foreign);
    let foreign = foreign
        .map(|text| split(text.term).0)
        .chain(outline.foreign_sorts.iter().copied());
    reserved.extend(foreign.filter_map(Sexpr::symbol).map(Into::into));
    Ok(Grammar {
        id,
        terms: Arc::new(compiler.terms),
        declarations,
        reserved,
        rules,
    })
}

/// The line numbers of S-expressions that come in the order of the text.
struct Lines<'t> {
    text: &'t str,
    offset: usize,
    line: usize,
}

impl Lines<'_> {
    fn of(&mut self, sexpr: Sexpr) -> usize {
        self.line += self.text[self.offset..sexpr.span().start]
            .matches('\n')
            .count();
        self.offset = sexpr.span().start;
        self.line
    }
}

/// A foreign production's operator and arguments.
fn split(term: Sexpr) -> (Sexpr, Vec<Sexpr>) {
    let first_item = term.item(0);
    match first_item.filter(|first| !matches!(first.text(), "_" | "as")) {
        Some(operator) => (operator, term.items().skip(1).collect()),
        None => (term, Vec::new()),
    }
}

/// Writes the script, and remembers where in the grammar each command comes from.
struct Writer<'w> {
    outline: &'w Outline<'w>,
    foreign_sorts: FxHashSet<String>,
    text: String,
    /// The lines written so far.
    lines: usize,
    /// Each command's first line, and its source.
    origins: Vec<(usize, Sexpr<'w>)>,
    /// The rule of each mention.
    holes: Vec<usize>,
}

impl<'w> Writer<'w> {
    fn write(outline: &'w Outline) -> Result<Self, Error> {
        let written = outline.foreign_sorts.iter();
        let foreign_sorts = written.map(|&sort| flatten(sort)).collect();
        let (text, lines, origins, holes) = Default::default();
        let mut writer = Writer {
            outline,
            foreign_sorts,
            text,
            lines,
            origins,
            holes,
        };
        for &sort in &outline.foreign_sorts {
            writer.command(
                sort,
                format!("(declare-sort |{}| 0)", foreign_name(&flatten(sort))),
            );
        }
        for &declaration in &outline.declarations {
            let text = writer.respell(declaration, false)?;
            writer.command(declaration, text);
        }
        for (position, rule) in outline.rules.iter().enumerate() {
            let sort = writer.respell(rule.sort, false)?;
            writer.command(
                rule.sort,
                format!("(define-sort <sort>{position} () {sort})"),
            );
            writer.command(
                rule.sort,
                format!("(declare-const <rule>{position} <sort>{position})"),
            );
        }
        for production in outline.rules.iter().flat_map(|rule| &rule.productions) {
            let parts = match production.term.text() {
                ":variable" | ":literal" => continue,
                _ if production.is_foreign => split(production.term).1,
                _ => vec![production.term],
            };
            let respelt = parts.into_iter().map(|part| writer.respell(part, true));
            let parts = respelt.collect::<Result<Vec<_>, _>>()?;
            writer.command(
                production.term,
                format!("(get-value ({}))", parts.join(" ")),
            );
        }
        Ok(writer)
    }

    fn command(&mut self, origin: Sexpr<'w>, text: String) {
        self.origins.push((self.lines + 1, origin));
        self.lines += 1 + text.matches('\n').count();
        self.text += &text;
        self.text.push('\n');
    }

    /// The text with foreign sorts under their inner names, and a newly declared constant for each rule.
    fn respell(&mut self, sexpr: Sexpr<'w>, has_holes: bool) -> Result<String, Error> {
        let (source, start) = (sexpr.text(), sexpr.span().start);
        let (mut text, mut copied) = (String::new(), 0);
        for part in sexpr.descendants() {
            if part.span().start - start < copied {
                continue;
            }
            let replacement = if has_holes && let Some(rule) = self.outline.mentioned(part)? {
                let name = format!("{}!{}", part.text(), self.holes.len());
                self.holes.push(rule);
                self.command(part, format!("(declare-const {name} <sort>{rule})"));
                name
            } else if self.is_foreign_sort(part) {
                format!("|{}|", foreign_name(&flatten(part)))
            } else {
                continue;
            };
            text += &source[copied..part.span().start - start];
            text += &replacement;
            copied = part.span().end - start;
        }
        Ok(text + &source[copied..])
    }

    fn is_foreign_sort(&self, part: Sexpr) -> bool {
        !self.foreign_sorts.is_empty()
            && part.descendants().nth(MAX_FOREIGN_SORT_NODES).is_none()
            && self.foreign_sorts.contains(&flatten(part))
    }

    fn read(&self, first_serial: usize) -> Result<Script, Error> {
        let read = Forest::read(&self.text).and_then(|forest| read_numbered(&forest, first_serial));
        let mut script = read.map_err(|error| self.placed(error))?.script;
        if let Some(doubt) = script.doubt.take() {
            return Err(self.outline.rules[0]
                .name
                .error(format!("solvers may read this grammar otherwise: {doubt}")));
        }
        script
            .commands
            .retain(|command| !matches!(command, Command::DefineSort(..)));
        Ok(script)
    }

    /// An error in the script, at its place in the grammar.
    fn placed(&self, error: Error) -> Error {
        let position = self
            .origins
            .partition_point(|(line, _)| *line <= error.line);
        let hint = match &error.cause {
            cause if cause.contains("known sort") => {
                "; a solver's own sort needs `(foreign-sort SORT)`"
            }
            cause if cause.contains("not declared") || cause.contains("known operator") => {
                "; a solver's own operator needs a production that is marked :foreign"
            }
            _ => "",
        };
        self.origins[position.saturating_sub(1)]
            .1
            .error(error.cause.replace(&foreign_name(""), "") + hint)
    }
}

/// Turns the script's remaining commands into productions.
struct Compiler<'c, Commands> {
    terms: Terms,
    commands: Commands,
    holes: std::slice::Iter<'c, usize>,
    probes: usize,
}

impl<'c, Commands: Iterator<Item = &'c Command>> Compiler<'c, Commands> {
    fn production(
        &mut self,
        text: &ProductionText,
        sort: &Sort,
        line: usize,
    ) -> Result<Production, Error> {
        let mut features = Features::default();
        let form = match text.term.text() {
            ":variable" => Form::Variable,
            ":literal" if has_literals(sort) => Form::Literal,
            ":literal" => {
                return Err(text
                    .term
                    .error(format!("the sort {sort} has no literals that we know")));
            }
            _ => {
                let template = self.template(text, sort)?;
                features = Features::of_terms(&self.terms, &template.nodes);
                Form::Template(template)
            }
        };
        features.add_sort(sort);
        Ok(Production {
            text: flatten(text.term),
            line,
            features,
            weight: text.weight,
            least: u32::MAX,
            form,
        })
    }

    fn template(&mut self, text: &ProductionText, sort: &Sort) -> Result<Template, Error> {
        let mut mentions: Vec<(SymbolId, usize)> = Vec::new();
        let parts = loop {
            match self.commands.next() {
                Some(Command::Declare(symbol)) => {
                    mentions.extend(self.holes.next().map(|&rule| (*symbol, rule)))
                }
                Some(Command::GetValue(parts)) => break parts,
                _ => return Err(text.term.error("expected a term")),
            }
        };
        let terms = &mut self.terms;
        let root = match parts[..] {
            [term] if !text.is_foreign => terms.coerce(term, sort).ok_or_else(|| {
                text.term.error(format!(
                    "this has the sort {}, and its rule has {sort}",
                    terms.sort(term)
                ))
            })?,
            _ => {
                let name = foreign_name(&flatten(split(text.term).0));
                let params = parts.iter().map(|&part| terms.sort(part).clone()).collect();
                let operator = terms.add_symbol(Symbol::new(name, params, sort.clone()));
                terms.call(operator, parts)
            }
        };

        let nodes = terms.postorder(&[root]);
        let mut scopes = scopes(terms, &[root], &nodes);
        let holes = mentions.into_iter().filter_map(|(symbol, rule)| {
            // An unused `let` leaves a mention out of the term.
            let call = nodes
                .iter()
                .find(|&&node| terms.node(node).head == Head::Call(symbol))?;
            let is_once = nodes
                .iter()
                .filter(|&&node| terms.node(node).head == Head::Call(symbol))
                .count()
                == 1;
            Some(Hole {
                symbol,
                rule,
                scope: scopes.remove(call).filter(|_| is_once).unwrap_or_default(),
            })
        });
        let holes = holes.collect();
        self.probes += 1;
        let definition = Some(Definition {
            params: Vec::new(),
            body: root,
        });
        let probe = Symbol {
            definition,
            ..Symbol::new(format!("production!{}", self.probes), vec![], sort.clone())
        };
        Ok(Template {
            nodes,
            holes,
            probe: terms.add_symbol(probe),
        })
    }
}

pub(super) fn has_literals(sort: &Sort) -> bool {
    !sort.contains(&|part| matches!(part, Sort::Uninterpreted(_) | Sort::RegLan | Sort::Fun(_)))
}

/// Finds the smallest term of each rule and production. Gives a rule that has none within the bound.
fn measure(rules: &mut [Rule]) -> Option<usize> {
    // Each round settles the terms of one more level, and no term within the bound is deeper than this.
    for _ in 0..=MAX_LEAST {
        let before: Vec<u32> = rules.iter().map(|rule| rule.least).collect();
        for rule in rules.iter_mut() {
            let productions = rule.productions.iter_mut();
            for production in productions.filter(|production| production.weight > 0) {
                let of_holes = production.holes().iter().map(|hole| before[hole.rule]);
                production.least = of_holes.fold(1, u32::saturating_add);
                rule.least = rule.least.min(production.least);
            }
        }
        if rules.iter().map(|rule| rule.least).eq(before) {
            break;
        }
    }
    // Rules that only wait for another come first in most files, so the last is the likeliest cause.
    rules.iter().rposition(|rule| rule.least > MAX_LEAST)
}
