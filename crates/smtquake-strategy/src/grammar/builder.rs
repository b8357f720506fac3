//! A script being built: its arena, and what it has to declare for the terms that were derived.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smtquake_lang::logic::Features;
use smtquake_lang::print::is_foreign;
use smtquake_lang::term::Symbol;
use smtquake_lang::{Command, Head, Rng, Script, Sort, SymbolId, TermId, Terms};

use super::{Grammar, Reach, declared_names, with_widest_logic};
use crate::terms::Vocabulary;
use crate::{Context, Seed};

/// A sort gets new variables until it has this many. More would seldom meet.
const ENOUGH_VARIABLES: usize = 3;

pub struct ScriptBuilder {
    pub(crate) terms: Terms,
    pub(crate) vocabulary: Vocabulary,
    pub(crate) reach: Reach,
    /// The seed's, then ours.
    declarations: Vec<Command>,
    from_seed: usize,
    /// By a grammar's id: whether its sorts could be declared here.
    admitted: FxHashMap<usize, bool>,
    /// What a grammar's functions are here.
    imported: FxHashMap<(usize, SymbolId), SymbolId>,
}

impl ScriptBuilder {
    pub fn new(reach: Reach, context: &mut Context) -> ScriptBuilder {
        let (terms, declarations, admitted, imported) = Default::default();
        ScriptBuilder {
            terms,
            vocabulary: Vocabulary::new(context),
            reach,
            declarations,
            from_seed: 0,
            admitted,
            imported,
        }
    }

    /// Derived terms will use the seed's variables and literals.
    pub(crate) fn of_seed(seed: &Seed, reach: Reach, context: &mut Context) -> ScriptBuilder {
        ScriptBuilder {
            terms: Terms::fork(&seed.terms),
            vocabulary: Vocabulary::of_seed(seed, context),
            reach,
            declarations: seed.declarations.clone(),
            from_seed: seed.declarations.len(),
            admitted: FxHashMap::default(),
            imported: FxHashMap::default(),
        }
    }

    /// Records declarations that the vocabulary already has.
    pub(crate) fn record(&mut self, declarations: Vec<Command>) {
        self.declarations.extend(declarations);
    }

    /// Declares the grammar's sorts, unless the solver lacks them or their names are taken.
    pub(super) fn admit(&mut self, grammar: &Grammar, context: &Context) -> bool {
        if let Some(&admitted) = self.admitted.get(&grammar.id) {
            return admitted;
        }
        let all_declarations = grammar.declarations.iter();
        let sorts = all_declarations.filter(|command| !matches!(command, Command::Declare(_)));
        let script = Script {
            terms: grammar.terms.clone(),
            commands: sorts.cloned().collect(),
            doubt: None,
        };
        let commands = self.declarations.iter();
        let mut taken = commands.flat_map(|command| declared_names(&self.terms, command));
        let admitted = (grammar.reserved.is_empty()
            || !taken.any(|name| grammar.reserved.contains(&name)))
            && self
                .reach
                .allows(&Features::of_script(&script), context.dialect);
        if admitted {
            for command in script.commands {
                self.declare(command);
            }
        }
        self.admitted.insert(grammar.id, admitted);
        admitted
    }

    fn declare(&mut self, command: Command) {
        self.vocabulary.add_declaration(&self.terms, &command);
        self.declarations.push(command);
    }

    fn declare_symbol(&mut self, params: Vec<Sort>, result: Sort) -> SymbolId {
        let stem = if params.is_empty() { "v" } else { "f" };
        let name =
            self.vocabulary
                .fresh_name(stem, &self.terms, self.declarations.len() - self.from_seed);
        let symbol = self.terms.add_symbol(Symbol::new(name, params, result));
        self.declare(Command::Declare(symbol));
        symbol
    }

    /// A function of the grammar under a name that is free here, or a foreign operator as it is.
    pub(super) fn import(&mut self, grammar: &Grammar, id: SymbolId) -> SymbolId {
        if let Some(&imported) = self.imported.get(&(grammar.id, id)) {
            return imported;
        }
        let symbol = grammar.terms.symbol(id).clone();
        let imported = match is_foreign(&symbol.name) {
            true => self.terms.add_symbol(symbol),
            false => self.declare_symbol(symbol.params, symbol.result),
        };
        self.imported.insert((grammar.id, id), imported);
        imported
    }

    /// A declared constant or function of the sort: mostly one that is there already.
    pub(super) fn variable(&mut self, sort: &Sort, rng: &mut Rng) -> TermId {
        let (known, params, result) = match sort {
            Sort::Fun(function) => (
                self.functions(sort),
                function.params.clone(),
                &function.result,
            ),
            _ => (self.vocabulary.constants(sort).to_vec(), Vec::new(), sort),
        };
        let known = rng
            .pick(&known)
            .filter(|_| known.len() >= ENOUGH_VARIABLES || rng.chance(0.7));
        let symbol = known
            .copied()
            .unwrap_or_else(|| self.declare_symbol(params, result.clone()));
        self.terms.call(symbol, &[])
    }

    fn functions(&self, sort: &Sort) -> Vec<SymbolId> {
        let of_sort = |command: &Command| match *command {
            Command::Declare(symbol) if self.terms.symbol(symbol).sort() == *sort => Some(symbol),
            _ => None,
        };
        self.declarations.iter().filter_map(of_sort).collect()
    }

    /// The arena so far. The builder goes on in a fork of it.
    pub fn freeze(&mut self) -> Arc<Terms> {
        let frozen = Arc::new(std::mem::take(&mut self.terms));
        self.terms = Terms::fork(&frozen);
        frozen
    }

    /// What the formulas need declared, beyond the seed's declarations.
    pub(crate) fn needed(&self, formulas: &[TermId]) -> Vec<Command> {
        let called = |term| {
            if let Head::Call(symbol) = self.terms.node(term).head {
                Some(symbol)
            } else {
                None
            }
        };
        let subterms = self.terms.postorder(formulas).into_iter();
        let used: FxHashSet<SymbolId> = subterms.filter_map(called).collect();
        let is_needed = |command: &&Command| !matches!(command, Command::Declare(symbol) if !used.contains(symbol));
        let needed = self.declarations[self.from_seed..].iter().filter(is_needed);
        needed.cloned().collect()
    }

    /// A script with no check that asserts the formulas. `terms` is what `freeze` gave after they were made.
    pub fn script(&self, terms: &Arc<Terms>, formulas: &[TermId]) -> Script {
        let assertions = formulas.iter().copied().map(Command::Assert);
        with_widest_logic(
            terms.clone(),
            self.needed(formulas)
                .into_iter()
                .chain(assertions)
                .collect(),
        )
    }
}
