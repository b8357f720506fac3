//! What a script uses, and which logics allow that.

mod name;

use std::collections::BTreeSet;

use dashu_ratio::RBig;
use rustc_hash::FxHashSet;

use crate::eval::Evaluator;
use crate::model::Model;
use crate::question::Question;
use crate::script::{Command, Script};
use crate::sort::{Name, Sort, is_foreign};
use crate::term::{Binder, Head, Node, TermId, Terms};
use crate::theory::{self, Gate, OpRef, Theory};
use crate::value::Value;

pub use name::{Logic, NAMED_LOGICS};

/// A construct that is no operator, and that not every solver has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Syntax {
    Quantifier,
    Datatype,
    Update,
    Match,
    ArrayLambda,
    Comprehension,
    Recursion,
    Tactic,
    SetSort,
    Choice,
    /// Applying a function that is no symbol.
    Apply,
    /// A negative number as what a constant array holds.
    SignedElement,
    /// Taking a function of two arguments for one that gives a function.
    Currying,
    /// A declared function with parameters.
    Function,
    Definition,
    Push,
    /// A check after another.
    Checks,
    Assumptions,
}

#[derive(Clone, Debug, Default)]
pub struct Features {
    pub theories: BTreeSet<Theory>,
    pub ops: FxHashSet<OpRef>,
    pub sorts: FxHashSet<Sort>,
    pub syntax: BTreeSet<Syntax>,
    pub nonlinear: bool,
    /// Whether it has arithmetic other than comparing a variable, or the difference of two, with a constant.
    pub beyond_differences: bool,
    /// Whether a number is written with a minus or as a fraction.
    pub has_compound_number: bool,
    /// A bit for each theory whose sorts more than literals have.
    pub term_theories: u32,
    /// The standard's operators that it gives more than two arguments, where two would do.
    pub variadic: FxHashSet<OpRef>,
    /// Whether a string literal holds a character that needs an escape.
    pub escapes: bool,
    /// Whether a regular expression is a declared symbol's value.
    pub has_regex_variable: bool,
    /// The script's own symbols that have an operator's name.
    pub shadowing: BTreeSet<Name>,
    /// Whether it uses a solver's sort or operator that we do not know.
    pub foreign: bool,
}

/// Whether every release reads this character of a string literal as itself.
pub fn is_plain_character(code: u32) -> bool {
    (0x20..0x7f).contains(&code) && code != u32::from(b'\\')
}

impl Features {
    pub fn of_script(script: &Script) -> Self {
        let mut features = Self::of_terms(&script.terms, &script.roots());
        for command in &script.commands {
            match command {
                Command::Declare(symbol) | Command::Define(symbol) => {
                    let symbol = script.terms.symbol(*symbol);
                    features.add_name(&symbol.name);
                    for sort in symbol.params.iter().chain([&symbol.result]) {
                        features.add_sort(sort);
                    }
                    if symbol.definition.is_some() {
                        features.syntax.insert(Syntax::Definition);
                    } else if !symbol.params.is_empty() {
                        features.add_function();
                    }
                }
                Command::DeclareDatatypes(group) => {
                    features.theories.insert(Theory::Datatypes);
                    let datatypes = group.datatypes.iter();
                    let constructors = datatypes.flat_map(|datatype| &datatype.constructors);
                    constructors
                        .flat_map(|constructor| &constructor.fields)
                        .for_each(|field| features.add_sort(&field.1));
                }
                Command::DefineRecursive(_) => {
                    features
                        .theories
                        .extend([Theory::Quantifiers, Theory::Uninterpreted]);
                    features.syntax.insert(Syntax::Recursion);
                }
                Command::DeclareSort(..) => features.theories.extend([Theory::Uninterpreted]),
                Command::CheckUsing(_) | Command::Ask(Question::Apply(_)) => {
                    features.syntax.extend([Syntax::Tactic])
                }
                Command::CheckAssuming(_) => features.syntax.extend([Syntax::Assumptions]),
                Command::Push(_) => features.syntax.extend([Syntax::Push]),
                _ => {}
            }
        }
        features
            .syntax
            .extend((script.check_count() > 1).then_some(Syntax::Checks));
        features
    }

    pub fn of_theory(theory: Theory) -> Self {
        Features {
            theories: [theory].into(),
            ..Features::default()
        }
    }

    pub fn of_operator(op: OpRef) -> Self {
        // Rows of the integers serve reals too.
        let theory = if op.theory == Theory::Ints {
            Theory::Core
        } else {
            op.theory
        };
        Features {
            ops: [op].into_iter().collect(),
            ..Features::of_theory(theory)
        }
    }

    pub fn of_sort(sort: &Sort) -> Self {
        let mut features = Features::default();
        features.add_sort(sort);
        features
    }

    pub fn of_node(terms: &Terms, node: &Node) -> Self {
        let mut features = Features::default();
        features.add_node(terms, node);
        features
    }

    /// Of the terms and of the definitions that they call.
    pub fn of_terms(terms: &Terms, roots: &[TermId]) -> Self {
        let mut features = Features::default();
        let all = terms.reachable(roots);
        // The function that `map` or `as-array` takes is written as a name, which needs no higher-order logic.
        let as_index = |&term: &TermId| {
            Some(terms.node(term))
                .filter(|node| matches!(node.op_name(), "map" | "as-array"))
                .map(|node| node.args[0])
        };
        let names: FxHashSet<TermId> = all.iter().filter_map(as_index).collect();
        all.into_iter()
            .filter(|term| !names.contains(term))
            .for_each(|term| features.add_node(terms, terms.node(term)));
        features
    }

    /// Adds what this node uses itself, apart from its arguments.
    pub fn add_node(&mut self, terms: &Terms, node: &Node) {
        let term_theories = self.term_theories;
        self.add_sort(&node.sort);
        if let Some(value) = node.constant() {
            self.term_theories = term_theories;
            self.has_compound_number |= node.sort.is_numeric()
                && value
                    .as_rational()
                    .is_none_or(|it| it < RBig::ZERO || !it.denominator().is_one());
        }
        let is_function = |sort: &Sort| matches!(sort, Sort::Fun(_));
        let curries = match (&node.head, node.args.last()) {
            (Head::Bind(Binder::Lambda, _), Some(&body)) => is_function(terms.sort(body)),
            _ => node.op_name() == "@" && is_function(&node.sort),
        };
        self.syntax.extend(curries.then_some(Syntax::Currying));
        match &node.head {
            Head::Op(op, _) => {
                self.ops.insert(op);
                if node.args.len() > 2 && op.standard && op.signature.contains("...") {
                    self.variadic.insert(op);
                }
                self.beyond_differences = self.beyond_differences || !is_difference(terms, node);
                // Rows of the integers serve reals too; the sorts tell which.
                if op.theory != Theory::Ints {
                    self.theories.insert(op.theory);
                }
                // cvc5 maps a function over the rows.
                if matches!(op.name(), "rel.project" | "table.project") {
                    self.theories.insert(Theory::HigherOrder);
                }
                if op.name() == "const"
                    && numeral(terms, node.args[0]).is_some_and(|number| number < RBig::ZERO)
                {
                    self.syntax.insert(Syntax::SignedElement);
                }
                // A logic of reals alone has no test for integers.
                if op.name() == "is_int" {
                    self.theories.insert(Theory::Ints);
                }
                let varies = |arg: &&TermId| !is_coefficient(terms, **arg);
                self.nonlinear |= match op.name() {
                    "*" => node.args.iter().filter(varies).count() > 1,
                    "/" | "div" | "mod" => {
                        node.args.len() > 2
                            || varies(&&node.args[1])
                            || is_zero(terms, node.args[1])
                    }
                    _ => op.theory == Theory::Ints && !op.standard,
                };
            }
            Head::Const(Value::String(word)) => {
                self.escapes |= !word.iter().copied().all(is_plain_character)
            }
            Head::Call(symbol) => {
                let symbol = terms.symbol(*symbol);
                self.add_name(&symbol.name);
                self.has_regex_variable |= node.sort == Sort::RegLan && symbol.definition.is_none();
                if !node.args.is_empty() && symbol.definition.is_none() {
                    self.add_function();
                }
            }
            Head::Bind(Binder::Forall | Binder::Exists, _) => {
                self.theories.insert(Theory::Quantifiers);
                self.syntax.insert(Syntax::Quantifier);
            }
            Head::Bind(Binder::Lambda, _) if matches!(node.sort, Sort::Array(_)) => {
                self.syntax.extend([Syntax::ArrayLambda])
            }
            Head::Bind(Binder::Comprehension, _) => self.syntax.extend([Syntax::Comprehension]),
            Head::Bind(Binder::Choice, _) => self.syntax.extend([Syntax::Choice]),
            Head::Update(..) => self.syntax.extend([Syntax::Update]),
            Head::Match => self.syntax.extend([Syntax::Match]),
            _ => {}
        }
    }

    fn add_function(&mut self) {
        self.theories.insert(Theory::Uninterpreted);
        self.syntax.insert(Syntax::Function);
    }

    fn add_name(&mut self, name: &Name) {
        self.foreign |= is_foreign(name);
        if !theory::named(name).is_empty() {
            self.shadowing.insert(name.clone());
        }
    }

    pub fn add_sort(&mut self, sort: &Sort) {
        self.term_theories |= 1 << theory_of(sort) as u32;
        if *sort != Sort::Bool && !self.sorts.contains(sort) {
            self.sorts.insert(sort.clone());
            self.foreign |= sort.is_foreign();
            self.theories.insert(theory_of(sort));
            sort.parts().for_each(|part| self.add_sort(part));
        }
    }

    /// The sorts in a fixed order, so that random choices among them repeat.
    pub fn ordered_sorts(&self) -> Vec<Sort> {
        let mut sorts: Vec<Sort> = self.sorts.iter().cloned().collect();
        sorts.sort_by_cached_key(Sort::to_string);
        sorts
    }

    pub fn has(&self, theory: Theory) -> bool {
        self.theories.contains(&theory)
    }

    pub fn needs(&self, gate: Gate) -> bool {
        self.ops.iter().any(|op| op.gate == Some(gate))
            || (gate == Gate::ExtendedSets && self.syntax.contains(&Syntax::Comprehension))
    }

    /// Whether it uses an operator on which solvers may rightly differ.
    pub fn is_disputed(&self) -> bool {
        self.ops.iter().any(|op| op.disputed) || self.syntax.contains(&Syntax::Choice)
    }

    /// Whether an arithmetic objective is optimized exactly. Beside other theories, only arithmetic's view of the
    /// constraints is searched.
    pub fn has_exact_optima(&self) -> bool {
        use Theory::*;
        let exact = [
            Core,
            Ints,
            Reals,
            BitVectors,
            Arrays,
            Uninterpreted,
            Datatypes,
        ];
        !self.nonlinear && self.theories.iter().all(|theory| exact.contains(theory))
    }

    /// The logic that allows everything here.
    pub fn widest_logic(&self) -> &'static str {
        if self.has(Theory::HigherOrder) {
            "HO_ALL"
        } else {
            "ALL"
        }
    }

    /// Whether a strict solver takes all this in the named logic. In doubt, no.
    pub fn fits(&self, logic: &str) -> bool {
        Logic::named(logic).is_some_and(|logic| logic.allows(self))
    }
}

/// Whether a difference logic has this application of an operator.
fn is_difference(terms: &Terms, node: &Node) -> bool {
    if !node.args.iter().any(|&arg| terms.sort(arg).is_numeric()) {
        return true;
    }
    let is_number = |term: &TermId| is_coefficient(terms, *term);
    let is_positive = |term: &TermId| {
        terms
            .node(*term)
            .constant()
            .and_then(Value::as_rational)
            .is_some_and(|number| number > RBig::ZERO)
    };
    let is_whole = |term: &TermId| {
        is_positive(term)
            && numeral(terms, *term).is_some_and(|number| number.denominator().is_one())
    };
    let is_variable =
        |term: &TermId| matches!(terms.node(*term).head, Head::Call(_) | Head::Var(_));
    let is_plain = |term: &TermId| is_variable(term) || is_number(term);
    match (node.op_name(), &node.args[..]) {
        ("-", [negated]) => is_positive(negated),
        ("/", [above, below]) => is_whole(above) && is_whole(below),
        ("-", [left, right]) => is_variable(left) && is_variable(right),
        ("<" | "<=" | ">" | ">=" | "=" | "distinct", [left, right]) => {
            is_number(right) || (is_plain(left) && is_plain(right))
        }
        ("=" | "distinct", args) => args.iter().all(is_variable),
        _ => false,
    }
}

/// Whether z3 takes the term as a factor in a linear logic: `2`, `(- 2)`, `(/ 1 3)` or `(- (/ 1 3))`.
fn is_coefficient(terms: &Terms, term: TermId) -> bool {
    let unsigned = |term| match (terms.node(term).op_name(), &terms.node(term).args[..]) {
        ("-", &[negated]) => terms.node(negated),
        _ => terms.node(term),
    };
    let node = unsigned(term);
    match (node.op_name(), &node.args[..]) {
        ("/", &[above, below]) => {
            unsigned(above).constant().is_some() && unsigned(below).constant().is_some()
        }
        _ => node.constant().is_some(),
    }
}

fn is_numeral(terms: &Terms, term: TermId) -> bool {
    let node = terms.node(term);
    node.constant().is_some()
        || (node.depth < 4
            && matches!(node.op_name(), "-" | "/")
            && node.args.iter().all(|&arg| is_numeral(terms, arg)))
}

/// The value of a number as it is written: `2`, `(- 2)` or `(/ 1 3)`.
pub(crate) fn numeral(terms: &Terms, term: TermId) -> Option<RBig> {
    let is_number = terms.sort(term).is_numeric() && is_numeral(terms, term);
    is_number.then(|| {
        let value = Evaluator::new(terms, &Model::default()).value(term).ok()?;
        value.as_rational()
    })?
}

fn is_zero(terms: &Terms, term: TermId) -> bool {
    terms.postorder(&[term]).iter().any(|&part| {
        let value = terms.node(part).constant().and_then(Value::as_rational);
        value.is_some_and(|number| number.is_zero())
    })
}

pub fn theory_of(sort: &Sort) -> Theory {
    match sort {
        Sort::Bool => Theory::Core,
        Sort::Int => Theory::Ints,
        Sort::Real => Theory::Reals,
        Sort::String | Sort::RegLan => Theory::Strings,
        Sort::BitVec(_) => Theory::BitVectors,
        Sort::Float(_) | Sort::RoundingMode => Theory::Floats,
        Sort::Field(_) => Theory::FiniteFields,
        Sort::Array(_) => Theory::Arrays,
        Sort::Fun(_) => Theory::HigherOrder,
        Sort::Seq(_) => Theory::Sequences,
        Sort::Set(_) => Theory::Sets,
        Sort::Bag(_) => Theory::Bags,
        Sort::Tuple(_) | Sort::Datatype(_) | Sort::Sibling(_) => Theory::Datatypes,
        Sort::Uninterpreted(_) | Sort::Parameter(_) => Theory::Uninterpreted,
    }
}

/// Whether numerals are reals in this logic.
pub(crate) fn has_reals_only(logic: &str) -> bool {
    ["LRA", "NRA", "RDL"]
        .iter()
        .any(|reals| logic.contains(reals))
}
