//! A script: commands over one arena of terms.

use std::sync::Arc;

use crate::question::{Extension, Objective, Priority, Question};
use crate::sort::{Group, Name, Sort};
use crate::tactic::Tactic;
use crate::term::{SymbolId, TermId, Terms};

/// The logic of Horn clauses.
pub const HORN: &str = "HORN";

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
    /// A check that also lists what each assumption forces on the constants: the assumptions, then those.
    Consequences(Vec<TermId>, Vec<TermId>),
    SetSimplifier(Tactic),
    Objective(Objective),
    Ask(Question),
    /// A constant that stands for any value in a rule.
    DeclareVariable(SymbolId),
    /// A Horn clause, with its variables bound. In a script that has one, every `Declare` is of a relation.
    Rule(TermId),
    /// z3's `query`, with the clause that says that the relation is empty. It answers sat if the rules contradict that.
    Reach(SymbolId, TermId),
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
    Assignment,
    Objectives,
    Proof,
}

impl Request {
    pub const ALL: [Request; 6] = [
        Request::Model,
        Request::UnsatCore,
        Request::UnsatAssumptions,
        Request::Assignment,
        Request::Objectives,
        Request::Proof,
    ];

    pub fn command(self) -> &'static str {
        match self {
            Request::Model => "get-model",
            Request::UnsatCore => "get-unsat-core",
            Request::UnsatAssumptions => "get-unsat-assumptions",
            Request::Assignment => "get-assignment",
            Request::Objectives => "get-objectives",
            Request::Proof => "get-proof",
        }
    }
}

impl Command {
    pub fn is_check(&self) -> bool {
        matches!(
            self,
            Command::Check
                | Command::CheckAssuming(_)
                | Command::CheckUsing(_)
                | Command::Consequences(..)
                | Command::Reach(..)
        )
    }

    /// Whether it is a check that leaves a model when it says sat.
    pub fn gives_model(&self) -> bool {
        matches!(
            self,
            Command::Check | Command::CheckAssuming(_) | Command::CheckUsing(_)
        )
    }

    /// Whether it sets an option that objectives, interpolants or abducts cannot do without.
    pub fn is_option_of_extension(&self) -> bool {
        matches!(self, Command::SetOption(name, _) if [Priority::OPTION, "produce-interpolants", "produce-abducts"].contains(&&**name))
    }

    /// What a solver must have to take it.
    pub fn extension(&self) -> Option<Extension> {
        Some(match self {
            Command::SetLogic(logic) if logic == HORN => Extension::Horn,
            Command::Objective(_) | Command::Get(Request::Objectives) => Extension::Objectives,
            Command::Ask(Question::Simplify(..)) => Extension::Simplify,
            Command::Ask(Question::Apply(_)) => Extension::Apply,
            Command::Ask(Question::Eliminate(_)) => Extension::Eliminate,
            Command::Ask(Question::Interpolant(_)) => Extension::Interpolant,
            Command::Ask(Question::InterpolantOfPair(..)) => Extension::InterpolantOfPair,
            Command::Ask(Question::InterpolantsOfParts { .. }) => Extension::InterpolantsOfParts,
            Command::Ask(Question::Abduct(_)) => Extension::Abduct,
            Command::SetSimplifier(_) => Extension::Simplifier,
            Command::DeclareVariable(_) | Command::Rule(_) | Command::Reach(..) => Extension::Rules,
            Command::Consequences(..) => Extension::Consequences,
            _ => return None,
        })
    }

    pub fn tactic(&self) -> Option<&Tactic> {
        match self {
            Command::CheckUsing(tactic)
            | Command::SetSimplifier(tactic)
            | Command::Ask(Question::Apply(tactic)) => Some(tactic),
            _ => None,
        }
    }

    /// Its own terms, without the bodies of what it defines.
    pub fn terms(&self) -> Vec<TermId> {
        match self {
            _ if self.is_declaration() => Vec::new(),
            _ => self
                .clone()
                .terms_mut()
                .into_iter()
                .map(|term| *term)
                .collect(),
        }
    }

    pub fn terms_mut(&mut self) -> Vec<&mut TermId> {
        match self {
            Command::Assert(term)
            | Command::Rule(term)
            | Command::Reach(_, term)
            | Command::Objective(
                Objective::Maximize(term)
                | Objective::Minimize(term)
                | Objective::Soft { formula: term, .. },
            )
            | Command::Ask(Question::Simplify(term, _) | Question::Eliminate(term)) => vec![term],
            Command::Ask(Question::Interpolant(it) | Question::Abduct(it)) => {
                vec![&mut it.conjecture]
            }
            Command::Ask(Question::InterpolantOfPair(first, second)) => vec![first, second],
            Command::Ask(Question::InterpolantsOfParts { parts, .. }) => {
                parts.iter_mut().flatten().collect()
            }
            Command::CheckAssuming(terms) | Command::GetValue(terms) => terms.iter_mut().collect(),
            Command::Consequences(assumptions, constants) => {
                assumptions.iter_mut().chain(constants).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether it is neither part of the formula nor a setting.
    pub fn is_side_command(&self) -> bool {
        use Command::*;
        matches!(self, GetValue(_) | Get(_) | Ask(_) | Other { .. })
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
                | DeclareVariable(_)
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
    /// Those of the objectives in scope.
    pub objectives: Vec<usize>,
    /// The position of the check's command, or of the script's end.
    pub position: usize,
}

/// What is in scope, as a script's commands are run in their order.
#[derive(Default)]
struct Stack {
    query: Query,
    /// Each entry is a run of levels pushed at once, and the lengths to go back to.
    levels: Vec<(usize, [usize; 3])>,
    has_global_declarations: bool,
}

impl Stack {
    fn run(&mut self, position: usize, command: &Command) {
        let Stack { query, levels, .. } = self;
        match command {
            Command::SetOption(name, value) if is_global_declarations(name) => {
                self.has_global_declarations = value == "true"
            }
            Command::Assert(term) | Command::Rule(term) => query.assertions.push(*term),
            Command::Objective(_) => query.objectives.push(position),
            Command::Push(count) => levels.push((
                *count,
                [
                    query.assertions.len(),
                    query.declarations.len(),
                    query.objectives.len(),
                ],
            )),
            Command::Pop(count) => self.pop(*count),
            Command::ResetAssertions => {
                (query.assertions, query.objectives, *levels) = Default::default()
            }
            Command::Reset => *self = Stack::default(),
            _ if command.is_declaration() => query.declarations.push(position),
            _ => {}
        }
    }

    fn pop(&mut self, mut left: usize) {
        while left > 0
            && let Some((pushed, [assertions, declarations, objectives])) = self.levels.last_mut()
        {
            let popped = left.min(*pushed);
            (left, *pushed) = (left - popped, *pushed - popped);
            self.query.assertions.truncate(*assertions);
            self.query.objectives.truncate(*objectives);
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

    /// Those of its commands, with repeats.
    pub fn extensions(&self) -> impl Iterator<Item = Extension> {
        self.commands.iter().filter_map(Command::extension)
    }

    pub fn has_push(&self) -> bool {
        let mut commands = self.commands.iter();
        commands.any(|command| matches!(command, Command::Push(_)))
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
        self.queries_at(Command::is_check)
    }

    /// What is in scope at each of some commands.
    pub fn queries_at(&self, is_wanted: impl Fn(&Command) -> bool) -> impl Iterator<Item = Query> {
        let mut stack = Stack::default();
        self.live()
            .enumerate()
            .filter_map(move |(position, command)| {
                stack.run(position, command);
                is_wanted(command).then(|| stack.query(self, position))
            })
    }

    /// `None` if it was set before a `reset`, which it outlives in some releases.
    pub fn priority(&self, query: &Query) -> Option<Priority> {
        let mut is_before_reset = false;
        for command in self.commands[..query.position].iter().rev() {
            match command {
                Command::SetOption(name, value) if name.eq_ignore_ascii_case(Priority::OPTION) => {
                    return Priority::of_setting(name, value).filter(|_| !is_before_reset);
                }
                _ => is_before_reset |= *command == Command::Reset,
            }
        }
        Some(Priority::Lexicographic)
    }

    /// A script of the query's declarations, other commands and one check. `terms` is this one's arena or a fork.
    pub fn restated(
        &self,
        query: &Query,
        terms: Arc<Terms>,
        rest: impl IntoIterator<Item = Command>,
    ) -> Script {
        let has_rules = self
            .commands
            .get(query.position)
            .is_some_and(|it| matches!(it, Command::Reach(..)));
        let logic = self
            .logic()
            .or(has_rules.then_some(HORN))
            .map(|logic| Command::SetLogic(logic.into()));
        let declarations = query
            .declarations
            .iter()
            .map(|&position| self.commands[position].clone());
        let declarations = declarations.filter(|it| !matches!(it, Command::DeclareVariable(_)));
        let commands = logic
            .into_iter()
            .chain(declarations)
            .chain(rest)
            .chain([Command::Check]);
        Script {
            terms,
            commands: commands.collect(),
            doubt: None,
        }
    }

    /// The last of a query's assertions, which its check only assumes.
    pub fn assumptions(&self, query: &Query) -> &[TermId] {
        match self.commands.get(query.position) {
            Some(Command::CheckAssuming(assumptions) | Command::Consequences(assumptions, _)) => {
                assumptions
            }
            Some(Command::Reach(_, is_empty)) => std::slice::from_ref(is_empty),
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

                Command::Define(symbol) => roots.extend(body(symbol)),
                Command::DefineRecursive(symbols) => roots.extend(symbols.iter().filter_map(body)),
                _ => roots.extend(command.terms()),
            }
        }
        roots
    }
}

pub(crate) fn is_global_declarations(option: &str) -> bool {
    matches!(option, "global-declarations" | "global-decls")
}
