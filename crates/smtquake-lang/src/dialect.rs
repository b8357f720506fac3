//! What one solver reads, and under which names, learnt by asking it about tiny scripts.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use rustc_hash::FxHashMap;

use crate::domain::float::{Float, Rounding};
use crate::logic::Features;
pub use crate::logic::Syntax;
use crate::printer::{Printer, Spellings};
use crate::rng::Rng;
use crate::sample::{self, Dictionary};
use crate::script::{Command, Script};
use crate::sort::Sort;
use crate::term::{Binder, Head, Symbol, TermId, Terms};
use crate::theory::{self, OpRef};
use crate::value::Value;

impl Syntax {
    /// Its spellings, and a script with `%` for one.
    fn probe(self) -> (&'static [&'static str], &'static str) {
        match self {
            Syntax::Quantifier => (&["forall"], "(assert (% ((p Bool)) (or p (not p))))"),
            Syntax::Datatype => (&["declare-datatypes"], "(% ((D 0)) (((c (s Bool)))))"),
            Syntax::Update => (
                &["update", "update-field"],
                "(declare-datatypes ((D 0)) (((c (s Bool)))))(assert (s ((_ % s) (c false) true)))",
            ),
            Syntax::Match => (
                &["match"],
                "(declare-datatypes ((D 0)) (((c (s Bool)))))(assert (% (c true) (((c p) p))))",
            ),
            Syntax::ArrayLambda => (&["lambda"], "(assert (select (% ((p Bool)) p) true))"),
            Syntax::Comprehension => (
                &["set.comprehension"],
                "(assert (set.member true (% ((p Bool)) p p)))",
            ),
            Syntax::Recursion => (&["define-fun-rec"], "(% f ((p Bool)) Bool p)"),
            Syntax::Choice => (&["choice"], "(assert (% ((p Bool)) p))"),
            Syntax::Apply => (&["@", "select"], "(assert (% (lambda ((p Bool)) p) true))"),
            Syntax::SignedElement => (
                &["(- (/ 1.0 3.0))", "-1/3", "(/ (- 1) 3)"],
                "(declare-const a (Array Int Real))(assert (= a ((as const (Array Int Real)) %)))",
            ),
            Syntax::Currying => (
                &["->"],
                "(declare-const f (% Bool Bool Bool))(assert (= (f true) (f false)))",
            ),
            Syntax::Tactic => (&["check-sat-using"], "(% smt)"),
            Syntax::SetSort => (&["FiniteSet", "Set"], "(declare-const s (% Bool))"),
        }
    }
}

/// Whether the solver reads a script with no complaint. `None` if it did not say.
pub type Accepts = Box<dyn Fn(&str) -> Option<bool> + Send + Sync>;

/// Each question is asked once, when it first comes up.
pub struct Dialect {
    accepts: Option<Accepts>,
    ops: Vec<OnceLock<Option<&'static str>>>,
    answers: Mutex<FxHashMap<String, Option<bool>>>,
    /// Whether the solver reads `\u{…}` and has all the standard's characters. If not, it is sent
    /// only literals that need no escape.
    pub standard_strings: bool,
}

impl Dialect {
    /// Everything, under its first name.
    pub fn standard() -> &'static Dialect {
        static STANDARD: OnceLock<Dialect> = OnceLock::new();
        STANDARD.get_or_init(|| Dialect {
            accepts: None,
            ops: Vec::new(),
            answers: Mutex::default(),
            standard_strings: true,
        })
    }

    pub fn probing(accepts: Accepts, standard_strings: bool) -> Self {
        let ops = theory::all().iter().map(|_| OnceLock::new()).collect();
        Dialect {
            accepts: Some(accepts),
            ops,
            answers: Mutex::default(),
            standard_strings,
        }
    }

    /// Whether it is one real solver's dialect, and not the standard one.
    pub fn is_probed(&self) -> bool {
        self.accepts.is_some()
    }

    /// Whether the solver is known to read this script with no complaint.
    pub fn accepts(&self, script: &str) -> bool {
        self.probe(script) == Some(true)
    }

    fn probe(&self, script: &str) -> Option<bool> {
        let Some(accepts) = &self.accepts else {
            return Some(true);
        };

        let known = self.answers.lock().get(script).copied();
        known.unwrap_or_else(|| {
            let answer = accepts(script);
            self.answers.lock().insert(script.into(), answer);
            answer
        })
    }

    /// What `accepts` has said of this script, without asking the solver.
    pub fn answer(&self, script: &str) -> Option<bool> {
        let answers = self.answers.lock();
        answers.get(script).map(|answer| *answer == Some(true))
    }

    /// The solver's name for the operator, if it has it.
    pub fn op(&self, op: OpRef) -> Option<&'static str> {
        let Some(known) = self.ops.get(op.index) else {
            return Some(op.name());
        };
        *known.get_or_init(|| {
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
        let op = row.copied().unwrap_or(op);
        let mut examples = [Sort::Int, Sort::BitVec(8), Sort::BitVec(32)]
            .into_iter()
            .filter_map(|sort| example(op, sort))
            .take(2)
            .peekable();
        examples.peek().is_none()
            || examples.any(|script| {
                Features::of_script(&script)
                    .sorts
                    .iter()
                    .all(|sort| self.has_sort(sort))
                    && self.accepts(
                        &Printer::probing(&script.terms, self, op, name).script(&script.commands),
                    )
            })
    }

    pub fn syntax(&self, syntax: Syntax) -> Option<&'static str> {
        let (spellings, script) = syntax.probe();
        if self.accepts.is_none() {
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

    pub fn has_logic(&self, logic: &str) -> bool {
        logic == "ALL" || self.accepts(&format!("(set-logic {logic})(check-sat)"))
    }

    pub fn has_sort(&self, sort: &Sort) -> bool {
        let reads = |logic: &str, sort: &str| {
            self.accepts(&format!("(set-logic {logic})(declare-const a {sort})(declare-const b {sort})(assert (distinct a b))(check-sat)"))
        };
        let own = match sort {
            _ if self.accepts.is_none() => return true,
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
            Sort::Array(map) => reads(
                "ALL",
                if map.params.len() == 1 {
                    "(Array (_ BitVec 8) (_ BitVec 8))"
                } else {
                    "(Array Int Int Int)"
                },
            ),
            Sort::Fun(_) => reads("HO_ALL", "(-> Int Int)"),
            Sort::Seq(_) => reads("ALL", "(Seq Int)"),
            Sort::Set(_) => self.syntax(Syntax::SetSort).is_some(),
            Sort::Bag(_) => reads("ALL", "(Bag Int)"),
            Sort::Tuple(parts) if parts.is_empty() => reads("ALL", "(Tuple Int UnitTuple)"),
            Sort::Datatype(_) if sort.is_nullable() => reads("ALL", "(Nullable Int)"),
            Sort::Tuple(_) => reads("ALL", "(Tuple Int Int)"),
            Sort::Uninterpreted(_) => self.accepts("(set-logic ALL)(declare-sort U 0)(check-sat)"),
            Sort::Datatype(_) => self.syntax(Syntax::Datatype).is_some(),
        };
        own && sort.parts().all(|part| self.has_sort(part))
    }

    /// Something in these features that the solver does not read.
    pub fn lacks(&self, features: &Features) -> Option<String> {
        let missing_sorts = features.sorts.iter().filter(|sort| !self.has_sort(sort));
        let sorts = missing_sorts.map(|sort| format!("the sort {sort}"));
        let missing_ops = features.ops.iter().filter(|op| self.op(op).is_none());
        let ops = missing_ops.map(|op| format!("`{}`", op.name()));
        let syntax = features
            .syntax
            .iter()
            .filter(|syntax| self.syntax(**syntax).is_none())
            .map(|syntax| format!("`{}`", syntax.probe().0[0]));
        let escapes = (features.escapes && !self.standard_strings)
            .then(|| "the standard's string escapes".to_string());
        let spellings = features.ops.iter().filter_map(|op| self.op(op));
        let hidden = spellings
            .filter(|name| features.shadowing.contains(*name))
            .map(|name| format!("`{name}` beside a symbol of that name"));
        let first_missing = sorts.min().or_else(|| ops.min()).or_else(|| syntax.min());
        first_missing.or(escapes).or_else(|| hidden.min())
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

/// A script that applies the operator once, to variables where it can; free sorts become `filler`.
fn example(op: OpRef, filler: Sort) -> Option<Script> {
    let mut rng = Rng::new(0);
    let mut supply = [filler, Sort::BitVec(8), Sort::float(8, 24)?]
        .into_iter()
        .cycle();
    let first = supply.next()?;
    let mut asked = 0;
    let mut any_sort = |_: &mut Rng| {
        asked += 1;
        // A letter of a class refuses the filler and asks again.
        if asked % 3 == 0 && op.signature.contains(['V', 'W', 'F', 'G']) {
            supply.next().unwrap_or(Sort::Bool)
        } else {
            first.clone()
        }
    };
    let is_common = |sort: &Sort| {
        !sort.contains(
            &|part| matches!(part, Sort::Float(format) if (format.exponent, format.significand) != (8, 24)),
        )
    };
    let instances = (0..200).filter_map(|_| op.instantiate(None, &mut rng, &mut any_sort));
    let instance = instances.into_iter().find(|instance| {
        let mut sorts = instance.args.iter().chain([&instance.result]);
        sorts.all(is_common)
    })?;

    let (mut terms, mut commands) = (Terms::default(), Vec::new());
    let mut declare = |terms: &mut Terms, sort: &Sort| -> Option<TermId> {
        if *sort == Sort::RegLan {
            return terms.op("re.allchar", &[]);
        }
        let (params, result) = if let Sort::Fun(function) = sort {
            (function.params.clone(), function.result.clone())
        } else {
            (vec![], sort.clone())
        };
        let symbol = terms.add_symbol(Symbol::new(format!("v{}", commands.len()), params, result));
        commands.push(Command::Declare(symbol));
        Some(terms.call(symbol, &[]))
    };
    let mut args = Vec::new();
    for (position, sort) in instance.args.iter().enumerate() {
        args.push(match (op.wants_literal(position), sort) {
            // Float variables would make the probe a hard problem.
            (_, Sort::Float(format)) => {
                terms.constant(Float::zero(*format, false).into(), sort.clone())
            }
            (_, Sort::RoundingMode) => terms.constant(Value::Rounding(Rounding::Rne), sort.clone()),
            (false, _) => declare(&mut terms, sort)?,
            (true, Sort::Fun(function)) => {
                let Head::Call(symbol) =
                    declare(&mut terms, sort).map(|term| terms.node(term).head.clone())?
                else {
                    return None;
                };
                let variables: Vec<TermId> = function
                    .params
                    .iter()
                    .map(|sort| terms.fresh_variable("x", sort.clone()))
                    .collect();
                let body = terms.call(symbol, &variables);
                terms.bind(Binder::Lambda, &variables, &[body], sort.clone())
            }
            (true, Sort::Int) => terms.constant(Value::int(2), Sort::Int),
            (true, Sort::Real) => terms.constant(Value::rational(2), Sort::Real),
            (true, Sort::String) => terms.constant(Value::string("a"), Sort::String),
            (true, _) => sample::literal(&mut terms, sort, &Dictionary::default(), &mut rng)?,
        });
    }
    let applied = terms.apply(op, &instance.indices, &args, Some(&instance.result))?;
    let formula = match &instance.result {
        Sort::Bool => applied,
        Sort::RegLan => declare(&mut terms, &Sort::String)
            .and_then(|word| terms.op("str.in_re", &[word, applied]))?,
        sort => declare(&mut terms, sort).and_then(|other| terms.op("=", &[other, applied]))?,
    };
    commands.extend([Command::Assert(formula), Command::Check]);
    let mut script = Script {
        terms: Arc::new(terms),
        commands,
        doubt: None,
    };
    script.commands.insert(
        0,
        Command::SetLogic(Features::of_script(&script).widest_logic().into()),
    );
    Some(script)
}
