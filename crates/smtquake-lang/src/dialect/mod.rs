//! What one solver reads, and under which names, learnt by asking it about tiny scripts.

mod bound;
mod logics;
mod lower;
mod probes;

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::logic::Features;
pub use crate::logic::Syntax;
use crate::printer::{Printer, Spellings};
use crate::script::Script;
use crate::sort::Sort;
use crate::theory::{self, OpRef};
use bound::Bound;
use probes::example;

/// The sorts at which an operator is tried, where it leaves them free.
const FILLERS: [Sort; 5] = [
    Sort::Int,
    Sort::BitVec(8),
    Sort::BitVec(32),
    Sort::Real,
    Sort::Bool,
];

/// Whether the solver reads a script with no complaint. `None` if it did not say.
pub type Accepts = Box<dyn Fn(&str) -> Option<bool> + Send + Sync>;

/// What has been learnt of one solver. Each question is asked once, when it first comes up.
struct Learnt {
    accepts: Accepts,
    ops: Vec<OnceLock<Option<&'static str>>>,
    /// Whether each operator takes more than two arguments.
    variadic: Vec<OnceLock<bool>>,
    is_all_widest: OnceLock<bool>,
    answers: Mutex<FxHashMap<String, Option<bool>>>,
}

/// Clones share what they learn.
#[derive(Clone)]
pub struct Dialect {
    learnt: Option<Arc<Learnt>>,
    bound: Option<Arc<Bound>>,
    /// Whether the solver reads `\u{…}` and has all the standard's characters. If not, it is sent
    /// only literals that need no escape.
    pub standard_strings: bool,
}

impl Dialect {
    /// Everything, under its first name.
    pub fn standard() -> &'static Dialect {
        static STANDARD: OnceLock<Dialect> = OnceLock::new();
        STANDARD.get_or_init(|| Dialect {
            learnt: None,
            bound: None,
            standard_strings: true,
        })
    }

    pub fn probing(accepts: Accepts, standard_strings: bool) -> Self {
        let learnt = Learnt {
            accepts,
            ops: theory::all().iter().map(|_| OnceLock::new()).collect(),
            variadic: theory::all().iter().map(|_| OnceLock::new()).collect(),
            is_all_widest: OnceLock::new(),
            answers: Mutex::default(),
        };
        Dialect {
            learnt: Some(Arc::new(learnt)),
            bound: None,
            standard_strings,
        }
    }

    /// A dialect that asks the solver nothing more, and has all that it is not yet known to lack.
    pub fn as_learnt(&self) -> Dialect {
        let asked = self.clone();
        let accepts = move |script: &str| Some(asked.answer(script).unwrap_or(true));
        Dialect {
            bound: self.bound.clone(),
            ..Dialect::probing(Box::new(accepts), self.standard_strings)
        }
    }

    /// Whether it is one real solver's dialect, and not the standard one.
    pub fn is_probed(&self) -> bool {
        self.learnt.is_some()
    }

    /// Whether the solver is known to read this script with no complaint. In it, `ALL` stands for any logic
    /// that does.
    pub fn accepts(&self, script: &str) -> bool {
        self.probe(script) == Some(true)
    }

    fn probe(&self, script: &str) -> Option<bool> {
        let answer = self.ask(script);
        if answer == Some(true) || !script.contains(logics::SET_ALL) || self.is_all_widest() {
            return answer;
        }
        self.accepts_in_named_logic(script)
            .then_some(true)
            .or(answer)
    }

    /// Sends exactly this script.
    fn ask(&self, script: &str) -> Option<bool> {
        let Some(learnt) = &self.learnt else {
            return Some(true);
        };
        let known = learnt.answers.lock().get(script).copied();
        known.unwrap_or_else(|| {
            let is_hopeless = script.contains(logics::SET_ALL)
                && script != logics::EMPTY_IN_ALL
                && !self.has_logic("ALL");
            let answer = if is_hopeless {
                Some(false)
            } else {
                (learnt.accepts)(script)
            };
            learnt.answers.lock().insert(script.into(), answer);
            answer
        })
    }

    /// What `accepts` has said of this script, without asking the solver.
    pub fn answer(&self, script: &str) -> Option<bool> {
        let answers = self.learnt.as_ref()?.answers.lock();
        answers.get(script).map(|answer| *answer == Some(true))
    }

    /// The solver's name for the operator, if it has it.
    pub fn op(&self, op: OpRef) -> Option<&'static str> {
        if !self.admits_op(op) {
            return None;
        }
        let Some(learnt) = &self.learnt else {
            return Some(op.name());
        };
        *learnt.ops[op.index].get_or_init(|| {
            let mut names = op.names.iter().copied();
            names.find(|name| self.accepts_op_as(op, name))
        })
    }

    /// Whether the solver knows the operator under this name.
    pub fn accepts_op_as(&self, op: OpRef, name: &'static str) -> bool {
        // A row that cannot be generated is a wider form of another, or is left to the solver to refuse.
        let row = if op.generated {
            None
        } else {
            theory::named(op.name())
                .iter()
                .find(|row| row.generated && row.theory == op.theory)
        };
        self.accepts_example(row.copied().unwrap_or(op), name, 2)
    }

    /// Whether it has the operator, and the sorts of some application of it.
    pub fn has_use_for(&self, op: OpRef) -> bool {
        let mut examples = FILLERS
            .into_iter()
            .filter_map(|sort| example(op, sort, 2, usize::MAX));
        let has_sorts = |script: Script| {
            Features::of_script(&script)
                .sorts
                .iter()
                .all(|sort| self.has_sort(sort))
        };
        self.op(op).is_some() && examples.any(has_sorts)
    }

    /// Whether the solver lets the operator have more than two arguments.
    fn is_variadic(&self, op: OpRef) -> bool {
        let ask = || {
            self.op(op)
                .is_none_or(|name| self.accepts_example(op, name, 3))
        };
        self.learnt
            .as_ref()
            .is_none_or(|learnt| *learnt.variadic[op.index].get_or_init(ask))
    }

    fn accepts_example(&self, op: OpRef, name: &'static str, count: usize) -> bool {
        let whole = self.unbounded();
        let ask = |script: &Script| {
            whole.probe(&Printer::probing(&script.terms, &whole, op, name).script(&script.commands))
        };
        let with = |sort: &Sort, variables| example(op, sort.clone(), count, variables);
        let mut examples = FILLERS
            .iter()
            .filter_map(|sort| Some((sort, with(sort, usize::MAX)?)))
            .peekable();
        if examples.peek().is_none() {
            return true;
        }
        let readable = examples.filter(|(_, script)| {
            Features::of_script(script)
                .sorts
                .iter()
                .all(|sort| whole.has_sort(sort))
        });
        readable.take(2).any(|(sort, script)| {
            // A solver for linear arithmetic has `*` too.
            let linear = (op.standard && Features::of_script(&script).nonlinear)
                .then(|| with(sort, 1))
                .flatten();
            // One that has the operator, and is only incomplete for it, can at least compute it.
            ask(&linear.unwrap_or(script)).or_else(|| ask(&with(sort, 0)?)) == Some(true)
        })
    }

    pub fn syntax(&self, syntax: Syntax) -> Option<&'static str> {
        let (spellings, script) = syntax.probe();
        if !self.admits_syntax(syntax) {
            return None;
        }
        if self.learnt.is_none() {
            return Some(if syntax == Syntax::SetSort {
                "Set"
            } else {
                spellings[0]
            });
        }
        let reads = |script: &str, spelling| {
            let logic = if matches!(syntax, Syntax::Apply | Syntax::Currying) {
                "HO_ALL"
            } else {
                "ALL"
            };
            self.probe(&format!(
                "(set-logic {logic}){}(check-sat)",
                script.replace('%', spelling)
            ))
        };
        // z3's `Set` is an array, which may be infinite.
        let may_be_array = |spelling| {
            syntax == Syntax::SetSort
                && reads(
                    "(declare-const s (% Bool))(assert (select s true))",
                    spelling,
                ) != Some(false)
        };
        let mut candidates = spellings.iter().copied();
        candidates.find(|spelling| reads(script, spelling) == Some(true) && !may_be_array(spelling))
    }

    pub fn has_sort(&self, sort: &Sort) -> bool {
        if self.bound.is_some() {
            return self.admits(&Features::of_sort(sort)) && self.unbounded().has_sort(sort);
        }
        let reads = |logic: &str, sort: &str| {
            self.accepts(&format!("(set-logic {logic})(declare-fun a () {sort})(declare-fun b () {sort})(assert (not (= a b)))(check-sat)"))
        };
        let own = match sort {
            _ if self.learnt.is_none() => return true,
            Sort::Bool | Sort::Parameter(_) | Sort::Sibling(_) => true,
            Sort::Int | Sort::Real | Sort::String | Sort::RoundingMode => {
                reads("ALL", &sort.to_string())
            }
            Sort::RegLan => self.has_sort(&Sort::String),
            Sort::BitVec(_) => reads("ALL", "(_ BitVec 8)"),
            Sort::Float(format)
                if matches!((format.exponent, format.significand), (8, 24) | (11, 53)) =>
            {
                reads("ALL", "Float32")
            }
            Sort::Float(format) => reads(
                "ALL",
                &format!(
                    "(_ FloatingPoint {} {})",
                    format.exponent,
                    format.significand.min(12)
                ),
            ),
            Sort::Field(_) => reads("ALL", "(_ FiniteField 5)"),
            Sort::Array(map) if map.params.len() > 1 => reads("ALL", "(Array Int Int Int)"),
            Sort::Array(_) => ["(_ BitVec 8)", "Int"]
                .iter()
                .any(|part| reads("ALL", &format!("(Array {part} {part})"))),
            Sort::Fun(_) => reads("HO_ALL", "(-> Int Int)"),
            Sort::Seq(_) => reads("ALL", "(Seq Int)"),
            Sort::Set(_) => self.syntax(Syntax::SetSort).is_some(),
            Sort::Bag(_) => reads("ALL", "(Bag Int)"),
            Sort::Tuple(parts) if parts.is_empty() => reads("ALL", "(Tuple Int UnitTuple)"),
            Sort::Datatype(_) if sort.is_nullable() => reads("ALL", "(Nullable Int)"),
            Sort::Tuple(_) => reads("ALL", "(Tuple Int Int)"),
            Sort::Uninterpreted(_) => self.accepts("(set-logic ALL)(declare-sort U 0)(declare-fun a () U)(declare-fun b () U)(assert (not (= a b)))(check-sat)"),
            Sort::Datatype(_) => self.syntax(Syntax::Datatype).is_some(),
        };
        own && sort.parts().all(|part| self.has_sort(part))
    }

    /// Asks about every kind of sort that an operator has.
    pub fn learn_sorts(&self) {
        let examples = theory::all()
            .iter()
            .filter_map(|op| example(op, Sort::Int, 2, usize::MAX));
        examples
            .flat_map(|script| Features::of_script(&script).sorts)
            .for_each(|sort| {
                self.has_sort(&sort);
            });
    }

    /// Something in these features that the solver does not read.
    pub fn lacks(&self, features: &Features) -> Option<String> {
        if self.bound.is_some() {
            return self
                .excludes(features)
                .or_else(|| self.unbounded().lacks(features));
        }
        let missing_sorts = features.sorts.iter().filter(|sort| !self.has_sort(sort));
        let sorts = missing_sorts.map(|sort| format!("the sort {sort}"));
        let missing_ops = features.ops.iter().filter(|op| self.op(op).is_none());
        let ops = missing_ops.map(|op| format!("`{}`", op.name()));
        let syntax = features
            .syntax
            .iter()
            .filter(|syntax| self.syntax(**syntax).is_none())
            .map(|syntax| match syntax {
                Syntax::Function => "uninterpreted functions".into(),
                Syntax::Checks => "a second check".into(),
                _ => format!("`{}`", syntax.probe().0[0]),
            });
        let escapes = (features.escapes && !self.standard_strings)
            .then(|| "the standard's string escapes".to_string());
        let spellings = features.ops.iter().filter_map(|op| self.op(op));
        let hidden = spellings
            .filter(|name| features.shadowing.contains(*name))
            .map(|name| format!("`{name}` beside a symbol of that name"));
        let first_missing = sorts.min().or_else(|| ops.min()).or_else(|| syntax.min());
        let logic = || {
            self.widest_logic(features)
                .is_none()
                .then(|| "a logic for all that it uses".into())
        };
        first_missing
            .or(escapes)
            .or_else(|| hidden.min())
            .or_else(logic)
    }
}

impl Spellings for Dialect {
    fn is_probed(&self) -> bool {
        Dialect::is_probed(self)
    }
    fn accepts(&self, script: &str) -> bool {
        Dialect::accepts(self, script)
    }
    fn has_logic(&self, logic: &str) -> bool {
        Dialect::has_logic(self, logic)
    }
    fn op(&self, op: OpRef) -> Option<&'static str> {
        Dialect::op(self, op)
    }
    fn syntax(&self, syntax: Syntax) -> Option<&'static str> {
        Dialect::syntax(self, syntax)
    }
}
