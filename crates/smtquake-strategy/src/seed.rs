//! A seed as strategies see it: declarations and assertions, with no scopes, names or side commands.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use smtquake_lang::logic::{Features, is_plain_character};
use smtquake_lang::question::{Extension, Question};
use smtquake_lang::sample::Dictionary;
use smtquake_lang::script::Query;
use smtquake_lang::sexpr::Forest;
use smtquake_lang::term::Attribute;
use smtquake_lang::theory::Theory;
use smtquake_lang::{Command, Dialect, Head, Script, Sort, SymbolId, Tactic, TermId, Terms, Value};

const MOST_QUESTIONS: usize = 64;

#[derive(Debug, Default)]
pub struct Seed {
    pub terms: Arc<Terms>,
    pub logic: Option<String>,
    /// The `set-option` commands.
    pub options: Vec<Command>,
    /// What it checks with, or else applies. `script` leaves it out.
    pub tactic: Option<Tactic>,
    /// Only those that the assertions need.
    pub declarations: Vec<Command>,
    pub assertions: Vec<TermId>,
    /// Its objectives and questions with the options that they need, which `script` leaves out.
    pub requests: Vec<Command>,
    /// Whether it is in the logic `HORN`, or has rules. `logic` is then a wider one.
    pub is_horn: bool,
    pub features: Features,
    /// The seed's literals, for sampling.
    pub dictionary: Dictionary,
    /// Whether its `:status` says unsat, which may be wrong.
    pub is_stated_unsat: bool,
}

impl Seed {
    /// Takes the check that has the most assertions. The caller has removed unsafe options.
    pub fn new(script: &Script, dialect: &Dialect) -> Result<Seed, String> {
        if let Some(doubt) = &script.doubt {
            return Err(doubt.clone());
        }
        let checks = script.check_count();
        let queries = (0..=checks)
            .step_by(1 + checks / 16)
            .map(|check| script.query(check));
        let mut query = queries
            .max_by_key(|query| (query.assertions.len(), query.objectives.len()))
            .unwrap_or_default();
        let mut requests = requests_of(script, &query);
        let mut terms = (*script.terms).clone();
        let mut tidy = |terms: &mut Terms, term| {
            without_escapes(terms, term, dialect).unwrap_or_else(|| unnamed(terms, term))
        };
        let mut assertions = terms.rewrite(&query.assertions, &mut tidy);
        query
            .assertions
            .extend(requests.iter().flat_map(Command::terms));
        let declarations = needed(script, &query);
        let has_assertions = !assertions.is_empty();
        for term in requests.iter_mut().flat_map(Command::terms_mut) {
            *term = terms.rewrite(&[*term], &mut tidy)[0];
            // Strategies work on assertions, and this one says nothing.
            assertions.extend(
                (!has_assertions)
                    .then(|| terms.op("=", &[*term, *term]))
                    .flatten(),
            );
        }
        if assertions.is_empty() {
            return Err("it asserts nothing".into());
        }
        for symbol in declarations.iter().flat_map(symbols_of) {
            if let Some(mut definition) = terms.symbol(symbol).definition.clone() {
                definition.body = terms.rewrite(&[definition.body], &mut tidy)[0];
                terms
                    .symbol_mut(symbol)
                    .into_iter()
                    .for_each(|symbol| symbol.definition = Some(definition.clone()));
            }
        }

        let dictionary = Dictionary::of_literals(&terms, &assertions, dialect.standard_strings);
        let options = script
            .commands
            .iter()
            .filter(|command| {
                matches!(command, Command::SetOption(..)) && !command.is_option_of_extension()
            })
            .cloned()
            .collect();
        let says_unsat = |command: &Command| matches!(command, Command::SetInfo(key, value) if key == "status" && value == "unsat");
        let is_stated_unsat = checks == 1 && script.commands.iter().any(says_unsat);
        let is_horn = script
            .extensions()
            .any(|it| matches!(it, Extension::Horn | Extension::Rules));
        let (terms, logic) = (
            Arc::new(terms),
            script.logic().filter(|_| !is_horn).map(String::from),
        );
        let mut seed = Seed {
            terms,
            logic,
            options,
            tactic: tactic_of(script, &query),
            declarations,
            assertions,
            requests,
            is_horn,
            features: Features::default(),
            dictionary,
            is_stated_unsat,
        };
        seed.features = Features::of_script(&seed.script());
        if seed.logic.is_none() || seed.features.has(Theory::HigherOrder) {
            seed.logic = Some(seed.features.widest_logic().into());
        }
        dialect.lacks(&seed.features).map_or(Ok(seed), |missing| {
            Err(format!("the solver does not have {missing}"))
        })
    }

    /// A seed of the largest subformulas that the dialect has, for a script that is only a source of terms.
    pub fn of_readable_parts(script: &Script, dialect: &Dialect) -> Result<Seed, String> {
        let (terms, query) = (&script.terms, script.query(0));
        let (mut pending, mut parts) = (query.assertions, Vec::new());
        while let Some(formula) = pending.pop() {
            let node = terms.node(formula);
            if dialect
                .lacks(&Features::of_terms(terms, &[formula]))
                .is_none()
            {
                parts.push(formula);
            } else if node.op().is_some() {
                pending.extend(
                    node.args
                        .iter()
                        .filter(|&&arg| *terms.sort(arg) == Sort::Bool),
                );
            }
        }
        let used = Features::of_terms(terms, &parts);
        let has_own_sorts = used.has(Theory::Uninterpreted) || used.has(Theory::Datatypes);
        let declarations = query
            .declarations
            .iter()
            .map(|&position| script.commands[position].clone());
        let needed = declarations
            .filter(|it| has_own_sorts || matches!(it, Command::Declare(_) | Command::Define(_)));
        let commands = needed
            .chain(parts.into_iter().rev().map(Command::Assert))
            .collect();
        Seed::new(
            &Script {
                commands,
                ..script.clone()
            },
            dialect,
        )
    }

    /// The seed itself, with one check.
    pub fn script(&self) -> Script {
        self.script_with(self.terms.clone(), &[], &self.assertions)
    }

    /// The seed's preamble with more declarations, other assertions and one check. `terms` is its arena or a fork.
    pub fn script_with(
        &self,
        terms: Arc<Terms>,
        declarations: &[Command],
        assertions: &[TermId],
    ) -> Script {
        let mut commands = self.options.clone();
        commands.extend(self.logic.clone().map(Command::SetLogic));
        commands.extend(self.declarations.iter().chain(declarations).cloned());
        let asserted = assertions.iter().copied().map(Command::Assert);
        commands.extend(asserted.chain([Command::Check]));
        Script {
            terms,
            commands,
            doubt: None,
        }
    }

    /// The symbols that a model has to interpret.
    pub fn declared(&self) -> Vec<SymbolId> {
        self.declarations
            .iter()
            .filter(|command| matches!(command, Command::Declare(_)))
            .flat_map(symbols_of)
            .collect()
    }

    /// Every sort in the seed, in a fixed order.
    pub fn sorts(&self) -> Vec<Sort> {
        self.features.ordered_sorts()
    }
}

fn tactic_of(script: &Script, query: &Query) -> Option<Tactic> {
    let own = script.commands.get(query.position).into_iter();
    let applied = |command: &Command| match command {
        Command::Ask(Question::Apply(tactic)) => {
            Some(Tactic::before_core(&[Forest::read(tactic.text())
                .ok()?
                .roots()
                .next()?
                .text()]))
        }
        _ => None,
    };
    let checked = own
        .chain(script.live())
        .filter(|it| it.is_check())
        .find_map(Command::tactic)
        .cloned();
    checked.or_else(|| script.live().find_map(applied))
}

/// The query's objectives, the questions that can be put in its scope, and their options.
fn requests_of(script: &Script, query: &Query) -> Vec<Command> {
    let in_scope: FxHashSet<SymbolId> = query
        .declarations
        .iter()
        .flat_map(|&at| symbols_of(&script.commands[at]))
        .collect();
    let is_in_scope = |question: &&Command| {
        let parts = script.terms.postorder(&question.terms()).into_iter();
        parts.into_iter().all(|part| !matches!(script.terms.node(part).head, Head::Call(it) if !in_scope.contains(&it)))
    };
    // A tactic goes its own way, where it is checked to be safe, and so could the keywords of `simplify`.
    let is_plain = |it: &&Command| match it {
        Command::Ask(Question::Simplify(_, keywords)) => keywords.is_empty(),
        Command::Ask(Question::Interpolant(it) | Question::Abduct(it)) => it.grammar.is_empty(),
        // It names assertions, which a case may not have.
        Command::Ask(Question::InterpolantsOfParts { .. }) => false,
        _ => matches!(it, Command::Ask(_)) && it.tactic().is_none(),
    };
    let questions = script
        .live()
        .filter(is_plain)
        .filter(is_in_scope)
        .take(MOST_QUESTIONS);
    let objectives = query.objectives.iter().map(|&at| &script.commands[at]);
    let options = script.live().filter(|it| it.is_option_of_extension());
    options
        .chain(objectives)
        .chain(questions)
        .cloned()
        .collect()
}

pub(crate) fn symbols_of(command: &Command) -> Vec<SymbolId> {
    match command {
        Command::Declare(symbol) | Command::Define(symbol) => vec![*symbol],
        Command::DefineRecursive(symbols) => symbols.clone(),
        _ => Vec::new(),
    }
}

/// The declarations of the query that its assertions need. Sort aliases are spelt out, so none is needed.
fn needed(script: &Script, query: &Query) -> Vec<Command> {
    let terms = &script.terms;
    let commands = || {
        let positions = query.declarations.iter();
        positions.map(|&position| &script.commands[position])
    };
    let recursive = commands()
        .filter(|command| matches!(command, Command::DefineRecursive(_)))
        .flat_map(symbols_of);
    let bodies =
        recursive.filter_map(|symbol| Some(terms.symbol(symbol).definition.as_ref()?.body));
    let roots: Vec<TermId> = query.assertions.iter().copied().chain(bodies).collect();
    let called = |term| {
        if let Head::Call(symbol) = terms.node(term).head {
            Some(symbol)
        } else {
            None
        }
    };
    let subterms = terms.reachable(&roots).into_iter();
    let used: FxHashSet<SymbolId> = subterms.filter_map(called).collect();
    let is_needed = |command: &&Command| match command {
        Command::Declare(symbol) | Command::Define(symbol) => used.contains(symbol),
        _ => !matches!(
            command,
            Command::DefineSort(..) | Command::DeclareVariable(_)
        ),
    };
    commands().filter(is_needed).cloned().collect()
}

/// A name may be given once only, and a strategy may use a term many times.
fn unnamed(terms: &mut Terms, term: TermId) -> TermId {
    let node = terms.node(term).clone();
    let Head::Note(attributes) = &node.head else {
        return term;
    };
    let kept: Vec<Attribute> = attributes
        .iter()
        .filter(|attribute| !matches!(attribute, Attribute::Named(_)))
        .cloned()
        .collect();
    if kept.is_empty() {
        node.args[0]
    } else {
        terms.make(Head::Note(kept.into()), &node.args, node.sort)
    }
}

/// For a solver without the standard's escapes: the literal with letters in place of what needs one.
fn without_escapes(terms: &mut Terms, term: TermId, dialect: &Dialect) -> Option<TermId> {
    let constant = terms.node(term).constant();
    let Value::String(word) = constant.filter(|_| !dialect.standard_strings)? else {
        return None;
    };
    let plain: Vec<u32> = word
        .iter()
        .map(|&code| {
            if is_plain_character(code) {
                code
            } else {
                u32::from(b'a') + code % 26
            }
        })
        .collect();
    Some(terms.constant(plain.into(), Sort::String))
}
