//! From an application's constraint to its arguments': the paper's Tables I and II, and more.
//!
//! Each rule holds the other arguments at their values. Where no rule applies, an argument keeps its own.

mod bits;
mod numbers;
mod strings;

use smtquake_lang::term::Node;
use smtquake_lang::theory::Lazy;
use smtquake_lang::{Evaluator, Head, Outcome, Value};

use super::Constraint;

/// Rules take time in the number of arguments, for each argument. Beyond this only the connectives have one.
const MAX_ARITY: usize = 24;

/// An application whose value and arguments' values are all known, and the argument in question.
struct Place<'p> {
    node: &'p Node,
    allowed: &'p Constraint,
    value: &'p Value,
    args: &'p [Value],
    position: usize,
}

impl Place<'_> {
    fn own(&self) -> &Value {
        &self.args[self.position]
    }

    /// The other argument of two.
    fn other(&self) -> Option<&Value> {
        if self.args.len() == 2 {
            Some(&self.args[1 - self.position])
        } else {
            None
        }
    }

    fn others(&self) -> impl Iterator<Item = &Value> {
        self.args
            .iter()
            .enumerate()
            .filter(|(position, _)| *position != self.position)
            .map(|(_, arg)| arg)
    }

    /// Of an equation or its denial between two terms: whether they are equal.
    fn sides_are_equal(&self) -> Option<bool> {
        self.other()?;
        match self.node.op_name() {
            "=" => self.value.as_bool(),
            "distinct" => self.value.as_bool().map(|truth| !truth),
            _ => None,
        }
    }
}

/// One constraint for each argument of a closed application that meets `allowed`.
pub(super) fn narrow<'t>(
    node: &'t Node,
    allowed: &Constraint,
    value: &Outcome,
    evaluator: &mut Evaluator<'t>,
) -> Vec<Constraint> {
    let all = |constraint: Constraint| vec![constraint; node.args.len()];
    match (allowed, &node.head) {
        (Constraint::Any | Constraint::Unknown, _) | (_, Head::Note(_)) => {
            return all(allowed.clone());
        }
        (_, Head::Bind(..)) => return all(Constraint::Unknown),
        _ => {}
    }
    let is_term = |position| position == 0 || node.head != Head::Match;
    let unknown = Err(smtquake_lang::Unknown::Quantifier);
    let outcomes = node.args.iter().enumerate();
    let outcomes: Vec<Outcome> = outcomes
        .map(|(position, &arg)| {
            if is_term(position) {
                evaluator.value(arg)
            } else {
                unknown.clone()
            }
        })
        .collect();
    let kept = |position: usize| {
        outcomes[position]
            .clone()
            .map_or(Constraint::Unknown, Constraint::Exactly)
    };
    let positions = 0..outcomes.len();
    let is_allowed = |outcome: &Outcome| outcome.as_ref().is_ok_and(|value| allowed.admits(value));

    match (node.op().and_then(|op| op.lazy), &outcomes[..]) {
        (Some(Lazy::Ite), [Ok(test), then, otherwise]) => {
            let test = if is_allowed(then) && is_allowed(otherwise) {
                Constraint::Any
            } else {
                Constraint::Exactly(test.clone())
            };
            let branches = if outcomes[0] == Ok(true.into()) {
                [allowed.clone(), Constraint::Any]
            } else {
                [Constraint::Any, allowed.clone()]
            };
            return [test].into_iter().chain(branches).collect();
        }
        (Some(Lazy::Ite) | None, _) => {}
        // An argument is free where another one decides the connective.
        (Some(connective), _) => {
            let decides = |position: usize| {
                let deciding = connective == Lazy::Or
                    || (connective == Lazy::Implies && position + 1 == outcomes.len());
                outcomes[position] == Ok(deciding.into())
            };
            let deciding = positions.clone().filter(|&position| decides(position));
            let deciders = deciding.count();
            let is_free = |position| deciders > usize::from(decides(position));
            return positions
                .map(|position| {
                    if is_free(position) {
                        Constraint::Any
                    } else {
                        kept(position)
                    }
                })
                .collect();
        }
    }

    let args: Vec<Value> = outcomes.iter().flatten().cloned().collect();
    let has_rules = args.len() == outcomes.len() && args.len() <= MAX_ARITY && node.op().is_some();
    let (Ok(value), true) = (value, has_rules) else {
        return positions.map(kept).collect();
    };
    let rule = |position: usize| {
        let place = Place {
            node,
            allowed,
            value,
            args: &args,
            position,
        };
        match &args[position] {
            Value::Bool(truth) => {
                let mut flipped = args.clone();
                flipped[position] = (!truth).into();
                is_allowed(&evaluator.combine(node, &flipped)).then_some(Constraint::Any)
            }
            Value::Int(_) | Value::Real(_) => numbers::rule(&place),
            Value::BitVec(_) => bits::rule(&place),
            Value::String(_) => strings::rule(&place),
            _ => None,
        }
        .unwrap_or_else(|| kept(position))
    };
    positions.map(rule).collect()
}
