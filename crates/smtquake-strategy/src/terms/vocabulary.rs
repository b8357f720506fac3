//! The sorts, symbols, operators and constants that generated terms may use.

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::Mutex;

use rustc_hash::{FxHashMap, FxHashSet};
use smtquake_lang::logic::{Features, theory_of};
use smtquake_lang::sample::Dictionary;
use smtquake_lang::sort::Name;
use smtquake_lang::theory::{self, OpRef, Theory};
use smtquake_lang::{Command, Dialect, Rng, Sort, SymbolId, Terms};

use crate::grammar::Reach;
use crate::{Context, Focus, Seed};

/// A datatype's fields can bring in sorts without end.
const MAX_SORTS: usize = 48;

pub struct Vocabulary {
    pub(super) theories: BTreeSet<Theory>,
    /// The sorts that terms mostly keep to.
    pub(super) sorts: Vec<Sort>,
    /// Constants and functions, by the sort of their result.
    symbols: FxHashMap<Sort, Symbols>,
    pub(super) dictionary: Dictionary,
    pub(super) focus: Focus,
    /// The logic that terms have to stay in.
    pub(super) logic: Option<String>,
    /// The names of sorts, constructors and selectors, which the arena does not list.
    pub(super) reserved: FxHashSet<Name>,
    /// How often each row of the table is drawn. Each vocabulary has favourites of its own, so that
    /// a few operators meet each other far more often than an even draw would let them.
    shares: Vec<u8>,
    operators: Mutex<FxHashMap<Option<Sort>, Arc<[OpRef]>>>,
    readable: Mutex<FxHashMap<Sort, bool>>,
}

#[derive(Default)]
struct Symbols {
    constants: Vec<SymbolId>,
    functions: Vec<SymbolId>,
}

impl Vocabulary {
    /// Booleans alone.
    pub fn new(context: &mut Context) -> Self {
        Vocabulary::beside(&Features::default(), context)
    }

    fn beside(seed: &Features, context: &mut Context) -> Self {
        let reach = Reach::of(context);
        let mut dictionary = Dictionary::default();
        dictionary.any_character = context.dialect.standard_strings;
        let mut share = |op: &theory::Op| match (op.theory, op.standard) {
            (Theory::Core, false) => u8::from(context.rng.chance(0.15)),
            (Theory::Core, true) => 1,
            _ => context.rng.one_of([1, 1, 1, 2, 2, 3, 12]),
        };
        Vocabulary {
            theories: BTreeSet::from([Theory::Core]),
            sorts: vec![Sort::Bool],
            symbols: FxHashMap::default(),
            dictionary,
            focus: context.settings.focus.clone(),
            logic: None,
            reserved: FxHashSet::default(),
            shares: theory::all()
                .iter()
                .map(|op| {
                    share(op) * u8::from(reach.allows_op(op, seed) && context.dialect.admits_op(op))
                })
                .collect(),
            operators: Mutex::default(),
            readable: Mutex::default(),
        }
    }

    /// The seed's theories, sorts, symbols and literals.
    pub fn of_seed(seed: &Seed, context: &mut Context) -> Self {
        let mut vocabulary = Vocabulary {
            dictionary: seed.dictionary.clone(),
            ..Vocabulary::beside(&seed.features, context)
        };
        vocabulary.theories.extend(&seed.features.theories);
        seed.sorts()
            .iter()
            .for_each(|sort| vocabulary.add_sort(sort));
        seed.declarations
            .iter()
            .for_each(|command| vocabulary.add_declaration(&seed.terms, command));
        vocabulary
    }

    /// Keeps terms within a logic: to its theories, and to linear arithmetic if it says so.
    pub fn confine(&mut self, logic: &str) {
        self.logic = Some(logic.into());
        self.forget();
    }

    /// Lets terms use what the command declares or defines.
    pub fn add_declaration(&mut self, terms: &Terms, command: &Command) {
        match command {
            Command::Declare(symbol) | Command::Define(symbol) => self.add_symbol(terms, *symbol),
            Command::DefineRecursive(group) => {
                group.iter().for_each(|&one| self.add_symbol(terms, one))
            }
            Command::DeclareSort(name, _) => self.reserved.extend([name.clone()]),
            Command::DeclareDatatypes(group) => {
                for datatype in &group.datatypes {
                    self.reserved.insert(datatype.name.clone());
                    for constructor in &datatype.constructors {
                        self.reserved.insert(constructor.name.clone());
                        self.reserved
                            .extend(constructor.fields.iter().map(|field| field.0.clone()));
                    }
                }
            }
            _ => {}
        }
    }

    fn add_symbol(&mut self, terms: &Terms, id: SymbolId) {
        let symbol = terms.symbol(id);
        let own_sort = symbol.sort();
        if own_sort.contains(&|part| matches!(part, Sort::Parameter(_))) {
            return;
        }
        for sort in symbol.params.iter().chain([&symbol.result]) {
            self.add_sort(sort);
        }
        let known = self.symbols.entry(symbol.result.clone()).or_default();
        if symbol.params.is_empty() {
            &mut known.constants
        } else {
            &mut known.functions
        }
        .push(id);
    }

    /// Adds the sort with those that it is built from, and those that its theory's operators need.
    pub fn add_sort(&mut self, sort: &Sort) {
        let mut pending = vec![sort.clone()];
        while let Some(sort) = pending.pop() {
            let is_open =
                sort.contains(&|part| matches!(part, Sort::Parameter(_) | Sort::Sibling(_)));
            if is_open || self.sorts.contains(&sort) || self.sorts.len() >= MAX_SORTS {
                continue;
            }
            pending.extend(sort.parts().cloned());
            match &sort {
                Sort::String => pending.extend([Sort::Int, Sort::RegLan]),
                Sort::Seq(_) | Sort::Set(_) | Sort::Bag(_) => pending.push(Sort::Int),
                Sort::Float(_) => pending.push(Sort::RoundingMode),
                Sort::Datatype(datatype) => pending.extend(
                    (0..datatype.constructors().len() as u32).flat_map(|one| datatype.fields(one)),
                ),
                _ => {}
            }
            self.theories.insert(theory_of(&sort));
            self.sorts.push(sort);
            self.forget();
        }
    }

    pub fn sorts(&self) -> &[Sort] {
        &self.sorts
    }

    pub fn dictionary(&self) -> &Dictionary {
        &self.dictionary
    }

    /// The declared and defined constants of a sort.
    pub fn constants(&self, sort: &Sort) -> &[SymbolId] {
        self.symbols
            .get(sort)
            .map_or(&[], |symbols| &symbols.constants)
    }

    pub(super) fn functions(&self, result: &Sort) -> &[SymbolId] {
        self.symbols
            .get(result)
            .map_or(&[], |symbols| &symbols.functions)
    }

    /// A name that nothing in the arena or in this vocabulary has.
    pub fn fresh_name(&self, stem: &str, terms: &Terms, from: usize) -> Name {
        let mut names = (from..).map(|number| format!("{stem}{number}"));
        names
            .find(|name| !terms.has_name(name) && !self.reserved.contains(&**name))
            .unwrap_or_default()
            .into()
    }

    /// A sort that may be compared, stored and bound. Few solvers allow that for regular expressions.
    pub(super) fn ordinary_sort(&self, rng: &mut Rng) -> Sort {
        let drawn = (0..8).filter_map(|_| rng.pick(&self.sorts));
        // Booleans and rounding modes have too few values to deserve an even share.
        let mut ordinary = drawn.enumerate().filter(|(turn, sort)| match sort {
            Sort::RegLan | Sort::Fun(_) => false,
            Sort::Bool | Sort::RoundingMode => *turn == 1,
            _ => true,
        });
        ordinary.next().map_or(Sort::Bool, |(_, sort)| sort.clone())
    }

    /// The operators that may give the sort, or all; each as often as its share.
    pub(super) fn operators(&self, sort: Option<&Sort>) -> Arc<[OpRef]> {
        let mut known = self.operators.lock();
        if let Some(list) = known.get(&sort.cloned()) {
            return list.clone();
        }
        let all = known.entry(None).or_insert_with(|| {
            let rows = theory::all().iter().filter(|op| self.has_operator(op));
            rows.flat_map(|op| std::iter::repeat_n(op, self.shares[op.index].into()))
                .collect()
        });
        let runs = all
            .chunk_by(|a, b| a == b)
            .filter(|run| sort.is_none_or(|sort| run[0].may_give(sort)));
        let list: Arc<[OpRef]> = runs.flatten().copied().collect();
        known.insert(sort.cloned(), list.clone());
        list
    }

    fn has_operator(&self, op: OpRef) -> bool {
        // The rows of the integers serve reals too.
        let serves_reals = op.theory == Theory::Ints && self.theories.contains(&Theory::Reals);
        let fits = |logic| Features::of_operator(op).fits(logic);
        op.generated
            && (serves_reals || self.theories.contains(&op.theory))
            && self.logic.as_deref().is_none_or(fits)
    }

    /// Whether the solver reads the sort.
    pub fn is_readable(&self, sort: &Sort, dialect: &Dialect) -> bool {
        let mut known = self.readable.lock();
        *known
            .entry(sort.clone())
            .or_insert_with(|| dialect.has_sort(sort))
    }

    pub(super) fn forget(&mut self) {
        self.operators.get_mut().clear();
    }
}
