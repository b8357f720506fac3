//! A script: commands over one arena of terms.

use std::sync::Arc;

use crate::sort::{Group, Name, Sort};
use crate::tactic::Tactic;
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
    CheckUsing(Tactic),
    GetValue(Vec<TermId>),
    Get(Request),
    Reset,
    ResetAssertions,
    Exit,
    /// A command whose arguments we do not read.
    Other {
        name: Name,
        text: String,
    },
}

/// What a command with no argument asks about the last check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Request {
    Model,
    UnsatCore,
    UnsatAssumptions,
}

impl Request {
    pub const ALL: [Request; 3] = [
        Request::Model,
        Request::UnsatCore,
        Request::UnsatAssumptions,
    ];

    pub fn command(self) -> &'static str {
        match self {
            Request::Model => "get-model",
            Request::UnsatCore => "get-unsat-core",
            Request::UnsatAssumptions => "get-unsat-assumptions",
        }
    }
}

impl Command {
    pub fn is_check(&self) -> bool {
        matches!(
            self,
            Command::Check | Command::CheckAssuming(_) | Command::CheckUsing(_)
        )
    }

    pub fn tactic(&self) -> Option<&Tactic> {
        match self {
            Command::CheckUsing(tactic) => Some(tactic),
            _ => None,
        }
    }

    /// Whether it is neither part of the formula nor a setting.
    pub fn is_side_command(&self) -> bool {
        use Command::*;
        matches!(self, GetValue(_) | Get(_) | Other { .. })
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
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Query {
    /// The assertions in scope, then the check's assumptions.
    pub assertions: Vec<TermId>,
    /// The positions of the declaring commands in scope.
    pub declarations: Vec<usize>,
    /// The position of the check's command, or of the script's end.
    pub position: usize,
}

/// What is in scope, as a script's commands are run in their order.
#[derive(Default)]
struct Stack {
    query: Query,
    /// Each entry is a run of levels pushed at once, and the lengths to go back to.
    levels: Vec<(usize, usize, usize)>,
    has_global_declarations: bool,
}

impl Stack {
    fn run(&mut self, position: usize, command: &Command) {
        let Stack { query, levels, .. } = self;
        match command {
            Command::SetOption(name, value) if is_global_declarations(name) => {
                self.has_global_declarations = value == "true"
            }
            Command::Assert(term) => query.assertions.push(*term),
            Command::Push(count) => {
                levels.push((*count, query.assertions.len(), query.declarations.len()))
            }
            Command::Pop(count) => self.pop(*count),
            Command::ResetAssertions => (query.assertions, *levels) = Default::default(),
            Command::Reset => *self = Stack::default(),
            _ if command.is_declaration() => query.declarations.push(position),
            _ => {}
        }
    }

    fn pop(&mut self, mut left: usize) {
        while left > 0
            && let Some((pushed, assertions, declarations)) = self.levels.last_mut()
        {
            let popped = left.min(*pushed);
            (left, *pushed) = (left - popped, *pushed - popped);
            self.query.assertions.truncate(*assertions);
            if !self.has_global_declarations {
                self.query.declarations.truncate(*declarations);
            }
            if *pushed == 0 {
                self.levels.pop();
            }
        }
    }

    fn query(&self, script: &Script, position: usize) -> Query {
        let mut query = self.query.clone();
        query.position = position;
        query.assertions.extend(script.assumptions(&query));
        query
    }
}

impl Script {
    pub fn logic(&self) -> Option<&str> {
        self.commands.iter().find_map(|command| match command {
            Command::SetLogic(logic) => Some(&**logic),
            _ => None,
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
        let (mut stack, mut checks, mut end) = (Stack::default(), 0, 0);
        for command in self.live() {
            checks += usize::from(command.is_check());
            if checks > check {
                break;
            }
            stack.run(end, command);
            end += 1;
        }
        stack.query(self, end)
    }

    /// What each check asks, in one pass over the script.
    pub fn queries(&self) -> impl Iterator<Item = Query> {
        let mut stack = Stack::default();
        self.live()
            .enumerate()
            .filter_map(move |(position, command)| {
                stack.run(position, command);
                command.is_check().then(|| stack.query(self, position))
            })
    }

    /// The last of a query's assertions, which its check only assumes.
    pub fn assumptions(&self, query: &Query) -> &[TermId] {
        match self.commands.get(query.position) {
            Some(Command::CheckAssuming(assumptions)) => assumptions,
            _ => &[],
        }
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
