//! Writing scripts, terms and models as SMT-LIB, in a solver's dialect.

mod atom;
mod command;
mod model;
mod sharing;
mod term;

use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use model::write_model;

use crate::logic::Syntax;
use crate::script::Command;
use crate::sort::{Name, symbol};
use crate::term::{SymbolId, TermId, Terms};
use crate::theory::OpRef;

/// What the printer asks of a dialect, whose methods of these names say more.
pub(crate) trait Spellings {
    fn is_probed(&self) -> bool;
    fn accepts(&self, script: &str) -> bool;
    fn has_logic(&self, logic: &str) -> bool;
    fn op(&self, op: OpRef) -> Option<&'static str>;
    fn syntax(&self, syntax: Syntax) -> Option<&'static str>;

    fn has_let(&self) -> bool {
        !self.is_probed() || self.accepts("(set-logic ALL)(assert (let ((p true)) p))(check-sat)")
    }

    /// Whether `ALL` is higher-order already. It is in z3, whose `HO_ALL` lacks some of its own operators.
    fn has_functions_in_all(&self) -> bool {
        self.is_probed() && self.accepts("(set-logic ALL)(declare-const f (-> Int Int))(check-sat)")
    }
}

pub(crate) struct Printer<'p> {
    terms: &'p Terms,
    dialect: &'p dyn Spellings,
    /// The spelling under test, while the dialect is finding it out.
    probed: Option<(OpRef, &'static str)>,
    out: String,
    /// The names that a bound variable must not take: those of the script, and of the variables around it.
    taken: FxHashSet<Name>,
    /// The names of catch-all patterns so far. cvc5 1.0 takes one for a constructor when it comes again.
    catch_alls: FxHashSet<Name>,
    variables: FxHashMap<SymbolId, Name>,
    /// The numbers of the `let` names in scope.
    shared: FxHashMap<TermId, u32>,
    let_prefix: String,
    counter: u32,
    has_rules: bool,
}

impl<'p> Printer<'p> {
    pub fn new(terms: &'p Terms, dialect: &'p dyn Spellings) -> Self {
        let (out, taken, variables, shared) = Default::default();
        Printer {
            terms,
            dialect,
            probed: None,
            out,
            taken,
            catch_alls: FxHashSet::default(),
            variables,
            shared,
            let_prefix: "?t".into(),
            counter: 0,
            has_rules: false,
        }
    }

    pub(crate) fn probing(
        terms: &'p Terms,
        dialect: &'p dyn Spellings,
        op: OpRef,
        name: &'static str,
    ) -> Self {
        Printer {
            probed: Some((op, name)),
            ..Printer::new(terms, dialect)
        }
    }

    /// One command on each line.
    pub fn script(mut self, commands: &[Command]) -> String {
        self.has_rules = commands
            .iter()
            .any(|it| matches!(it, Command::Rule(_) | Command::Reach(..)));
        for command in commands {
            self.command(command, commands);
            self.out.push('\n');
        }
        self.out
    }

    pub fn single_term(mut self, term: TermId) -> String {
        self.term(term);
        self.out
    }

    fn put(&mut self, text: &str) {
        self.out.push_str(text);
    }

    /// Writes a name that the script declares, and keeps bound names clear of it.
    fn declared_name(&mut self, name: &Name) {
        self.reserve(name);
        self.put(&symbol(name));
    }

    fn reserve(&mut self, name: &Name) {
        while name.starts_with(&self.let_prefix) {
            self.let_prefix.push('t');
        }
        self.taken.insert(name.clone());
    }

    fn op_name(&self, op: OpRef) -> &'static str {
        match self.probed {
            Some((probed, name)) if probed == op => name,
            // The operators that frame a probe are asked about in turn, unless that would go round in a circle.
            Some((probed, _)) if probed.name() == "str.in_re" => op.name(),
            _ if op.names.len() == 1 => op.name(),
            _ => self.dialect.op(op).unwrap_or(op.name()),
        }
    }

    /// `(a b c)`.
    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut each: impl FnMut(&mut Self, T)) {
        self.put("(");
        for (position, item) in items.into_iter().enumerate() {
            if position > 0 {
                self.put(" ");
            }
            each(self, item);
        }
        self.put(")");
    }
}
