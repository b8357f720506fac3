//! The tiny scripts that try one construct or operator.

use std::sync::Arc;

use crate::domain::float::{Float, Rounding};
use crate::logic::{Features, Syntax};
use crate::rng::Rng;
use crate::sample::{self, Dictionary};
use crate::script::{Command, Script};
use crate::sort::Sort;
use crate::term::{Binder, Head, Symbol, TermId, Terms};
use crate::theory::OpRef;
use crate::value::Value;

impl Syntax {
    /// Its spellings, and a script with `%` for one.
    pub(super) fn probe(self) -> (&'static [&'static str], &'static str) {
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
            Syntax::Function => (&["declare-fun"], "(% f (Bool) Bool)(assert (f true))"),
            Syntax::Definition => (&["define-fun"], "(% f ((p Bool)) Bool p)(assert (f true))"),
            Syntax::Push => (&["push"], "(% 1)(assert false)(pop 1)"),
            Syntax::Checks => (&["check-sat"], "(%)(assert false)"),
            Syntax::Assumptions => (&["check-sat-assuming"], "(declare-fun p () Bool)(% (p))"),
        }
    }
}

/// A script that applies the operator once, to variables where it can; free sorts become `filler`.
/// An operator that takes any number of arguments gets `count`. Those past the first `variables` are literals.
pub(super) fn example(op: OpRef, filler: Sort, count: usize, variables: usize) -> Option<Script> {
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
    let is_variadic = op.standard && op.signature.contains("...");
    let instance = instances.into_iter().find(|instance| {
        let mut sorts = instance.args.iter().chain([&instance.result]);
        sorts.all(is_common) && (!is_variadic || instance.args.len() == count)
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
        let is_literal =
            op.wants_literal(position) || (position >= variables && *sort != Sort::RegLan);
        args.push(match (is_literal, sort) {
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
