//! A script: commands over one arena of terms.

use std::sync::Arc;

use crate::sort::{Group, Name, Sort};
use crate::term::{SymbolId, TermId, Terms};

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    SetLogic(String),
    /// The keyword without its colon, and the value as written.
    SetOption(String, String),
    SetInfo(String, String),
    DeclareSort(Name, usize),
    DeclareSortParameter(Name),
    DefineSort(Name, Vec<Arc<String>>, Sort),
    DeclareDatatypes(Arc<Group>),
    Declare(SymbolId),
    Define(SymbolId),
    DefineRecursive(Vec<SymbolId>),
    Assert(TermId),
    Push(usize),
    Pop(usize),
    Check,
    CheckAssuming(Vec<TermId>),
    /// z3's `check-sat-using`, with its tactic as written.
    CheckUsing(String),
    GetValue(Vec<TermId>),
    Reset,
    ResetAssertions,
    Exit,
    /// Any other command, as written.
    Other(String),
}

impl Command {
    pub fn is_check(&self) -> bool {
        matches!(
            self,
            Command::Check | Command::CheckAssuming(_) | Command::CheckUsing(_)
        )
    }

    /// Whether it brings a sort or a symbol into scope.
    pub fn is_declaration(&self) -> bool {
        use Command::*;
        matches!(
            self,
            DeclareSort(..)
                | DeclareSortParameter(_)
                | DefineSort(..)
                | DeclareDatatypes(_)
                | Declare(_)
                | Define(_)
                | DefineRecursive(_)
        )
    }
}

#[derive(Clone, Debug, Default)]
pub struct Script {
    pub terms: Arc<Terms>,
    pub commands: Vec<Command>,
    /// Why solvers may rightly read this script otherwise than we do. No answer to it can then be judged.
    pub doubt: Option<String>,
}

/// What one check asks.
#[derive(Clone, Debug, Default)]
pub struct Query {
    /// The assertions in scope, then the check's assumptions.
    pub assertions: Vec<TermId>,
    /// The positions of the declaring commands in scope.
    pub declarations: Vec<usize>,
}

impl Script {
    pub fn logic(&self) -> Option<&str> {
        self.commands.iter().find_map(|command| {
            if let Command::SetLogic(logic) = command {
                Some(&**logic)
            } else {
                None
            }
        })
    }

    /// Replaces the logic, if the script sets one.
    pub fn set_logic(&mut self, logic: &str) {
        for command in &mut self.commands {
            if let Command::SetLogic(old) = command {
                logic.clone_into(old);
            }
        }
    }

    /// The commands that a solver runs: those before `exit`.
    pub fn live(&self) -> impl Iterator<Item = &Command> {
        self.commands
            .iter()
            .take_while(|command| !matches!(command, Command::Exit))
    }

    pub fn check_count(&self) -> usize {
        self.live().filter(|command| command.is_check()).count()
    }

    /// What the check of this index asks. Past the last check, it is what stands at the script's end.
    pub fn query(&self, check: usize) -> Query {
        let mut query = Query::default();
        // Each entry is a run of levels pushed at once, and the lengths to go back to.
        let mut levels: Vec<(usize, usize, usize)> = Vec::new();
        let (mut checks, mut global) = (0, false);
        for (position, command) in self.live().enumerate() {
            match command {
                Command::SetOption(name, value) if is_global_declarations(name) => {
                    global = value == "true"
                }
                Command::Assert(term) => query.assertions.push(*term),
                Command::Push(count) => {
                    levels.push((*count, query.assertions.len(), query.declarations.len()))
                }
                Command::Pop(count) => {
                    let mut left = *count;
                    while let (true, Some((pushed, assertions, declarations))) =
                        (left > 0, levels.last_mut())
                    {
                        let popped = left.min(*pushed);
                        (left, *pushed) = (left - popped, *pushed - popped);
                        query.assertions.truncate(*assertions);
                        if !global {
                            query.declarations.truncate(*declarations);
                        }
                        if *pushed == 0 {
                            levels.pop();
                        }
                    }
                }
                Command::ResetAssertions => (query.assertions, levels) = Default::default(),
                Command::Reset => (query, levels, global) = Default::default(),
                _ if command.is_declaration() => query.declarations.push(position),
                _ if command.is_check() && checks < check => checks += 1,
                Command::CheckAssuming(assumptions) => {
                    query.assertions.extend(assumptions);
                    break;
                }
                _ if command.is_check() => break,
                _ => {}
            }
        }
        query
    }

    /// The declared symbols in a query's scope.
    pub fn declared<'s>(&'s self, query: &'s Query) -> impl Iterator<Item = SymbolId> + 's {
        query
            .declarations
            .iter()
            .filter_map(|&position| match self.commands[position] {
                Command::Declare(symbol) => Some(symbol),
                _ => None,
            })
    }

    /// The terms that the commands hold, the bodies of definitions included.
    pub fn roots(&self) -> Vec<TermId> {
        let body = |symbol: &SymbolId| {
            self.terms
                .symbol(*symbol)
                .definition
                .as_ref()
                .map(|definition| definition.body)
        };
        let mut roots = Vec::new();
        for command in &self.commands {
            match command {
                Command::Assert(term) => roots.push(*term),
                Command::CheckAssuming(terms) | Command::GetValue(terms) => roots.extend(terms),
                Command::Define(symbol) => roots.extend(body(symbol)),
                Command::DefineRecursive(symbols) => roots.extend(symbols.iter().filter_map(body)),
                _ => {}
            }
        }
        roots
    }
}

pub(crate) fn is_global_declarations(option: &str) -> bool {
    matches!(option, "global-declarations" | "global-decls")
}
