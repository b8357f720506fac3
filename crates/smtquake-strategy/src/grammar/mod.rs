//! Generators of formulas as declarative, sorted grammars: reading them, and deriving terms.
//!
//! A file is split into an `outline`, whose productions `compile` sort-checks once. `derive` then copies
//! them into a [`ScriptBuilder`]. The generators of the known theories are files too, written by `built_in`.

mod builder;
mod built_in;
mod compile;
mod derive;
mod outline;
mod reach;
pub(crate) mod scope;

use std::sync::Arc;

pub use builder::ScriptBuilder;
pub use built_in::{built_in, built_in_text};
pub use outline::{VERSION, flatten, rule_name};
pub use reach::Reach;
use rustc_hash::FxHashMap;
use smtquake_lang::logic::Features;
use smtquake_lang::sort::Name;
use smtquake_lang::{Command, Error, Script, Sort, SymbolId, TermId, Terms};

#[derive(Debug)]
pub struct Grammar {
    /// The same for the same text.
    id: usize,
    terms: Arc<Terms>,
    /// Of sorts and functions. Foreign ones have none.
    declarations: Vec<Command>,
    /// The names that cannot be changed to suit a seed: of sorts, constructors and foreign operators.
    reserved: Vec<Name>,
    /// The first gives formulas.
    rules: Vec<Rule>,
}

#[derive(Debug)]
pub struct Rule {
    pub name: String,
    pub line: usize,
    pub sort: Sort,
    pub productions: Vec<Production>,
    /// The fewest productions in a term of this rule.
    least: u32,
}

#[derive(Debug)]
pub struct Production {
    /// As written, on one line.
    pub text: String,
    pub line: usize,
    pub features: Features,
    weight: u32,
    /// The fewest productions in a term that starts with this one.
    least: u32,
    form: Form,
}

#[derive(Debug)]
enum Form {
    Variable,
    Literal,
    Template(Template),
}

#[derive(Debug)]
struct Template {
    /// The term's nodes, arguments first; the term itself is the last.
    nodes: Vec<TermId>,
    holes: Vec<Hole>,
    /// A constant defined as the term, to ask a solver whether it reads it at the rule's sort.
    probe: SymbolId,
}

/// One mention of a rule, which stands in the template as a symbol of its own.
#[derive(Debug)]
struct Hole {
    symbol: SymbolId,
    rule: usize,
    /// The template's variables that are bound around it.
    scope: Vec<TermId>,
}

impl Grammar {
    pub fn read(text: &str) -> Result<Grammar, Error> {
        compile::grammar(text)
    }

    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    pub fn productions(&self) -> impl Iterator<Item = &Production> {
        self.rules.iter().flat_map(|rule| &rule.productions)
    }

    /// The rules that no formula can use.
    pub fn unreachable(&self) -> Vec<&Rule> {
        let mut is_reached = vec![false; self.rules.len()];
        let mut pending = vec![0];
        while let Some(rule) = pending.pop() {
            if !std::mem::replace(&mut is_reached[rule], true) {
                let productions = self.rules[rule].productions.iter();
                let live = productions.filter(|production| production.weight > 0);
                pending.extend(live.flat_map(Production::holes).map(|hole| hole.rule));
            }
        }
        self.rules
            .iter()
            .zip(is_reached)
            .filter(|(_, reached)| !reached)
            .map(|(rule, _)| rule)
            .collect()
    }

    /// A script with no check that uses each of these productions once, on variables.
    pub fn probe<'p>(&self, productions: impl IntoIterator<Item = &'p Production>) -> Script {
        let mut commands = self.declarations.clone();
        for production in productions {
            if let Form::Template(template) = &production.form {
                let holes = template.holes.iter();
                commands.extend(holes.map(|hole| Command::Declare(hole.symbol)));
                commands.push(Command::Define(template.probe));
            }
        }
        with_widest_logic(self.terms.clone(), commands)
    }
}

impl Production {
    fn holes(&self) -> &[Hole] {
        if let Form::Template(template) = &self.form {
            &template.holes
        } else {
            &[]
        }
    }
}

type Renaming = FxHashMap<SymbolId, TermId>;

fn with_widest_logic(terms: Arc<Terms>, commands: Vec<Command>) -> Script {
    let mut script = Script {
        terms,
        commands,
        doubt: None,
    };
    script.commands.insert(
        0,
        Command::SetLogic(Features::of_script(&script).widest_logic().into()),
    );
    script
}

/// The names that a declaration brings in.
fn declared_names(terms: &Terms, command: &Command) -> Vec<Name> {
    match command {
        Command::Declare(symbol) | Command::Define(symbol) => {
            vec![terms.symbol(*symbol).name.clone()]
        }
        Command::DefineRecursive(group) => group
            .iter()
            .map(|&one| terms.symbol(one).name.clone())
            .collect(),
        Command::DeclareSort(name, _) => vec![name.clone()],
        Command::DeclareDatatypes(group) => {
            let constructors = || {
                let datatypes = group.datatypes.iter();
                datatypes.flat_map(|datatype| &datatype.constructors)
            };
            let fields = constructors()
                .flat_map(|constructor| &constructor.fields)
                .map(|field| &field.0);
            let sorts = group.datatypes.iter().map(|datatype| &datatype.name);
            sorts
                .chain(constructors().map(|constructor| &constructor.name))
                .chain(fields)
                .cloned()
                .collect()
        }
        _ => Vec::new(),
    }
}
