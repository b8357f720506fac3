//! The loop that evaluates a term, with its own stack in place of recursion.

use dashu_base::BitTest;
use smallvec::SmallVec;

use super::{Evaluator, Outcome, SELECTOR, Unknown};
use crate::model::Meaning;
use crate::operator::{ILL_SORTED, Lazy, Theory};
use crate::term::{Binder, Definition, Head, Node, SymbolId, TermId};
use crate::value::Value;

/// How deep calls of defined functions may go.
const MAX_CALL_DEPTH: usize = 20_000;
/// How many arguments' outcomes may wait for their operators.
const MAX_PENDING: usize = 1 << 21;
/// Most evaluations are of this many nodes or fewer, and then allocate only once.
const SMALL_TERM: usize = 14;

struct Frame {
    term: TermId,
    /// Where its arguments' outcomes start on the stack of outcomes.
    base: usize,
    /// Whether it waits for one term whose outcome is its own, and whether in a scope of its own.
    tail: Option<bool>,
}

enum Step {
    /// Evaluate this argument and come back.
    Argument(TermId),
    /// The outcome is this term's.
    Become(TermId),
    /// The outcome is this term's, in the scope that was just entered.
    BecomeInScope(TermId),
    Done(Outcome),
}

impl<'t> Evaluator<'t> {
    pub fn value(&mut self, term: TermId) -> Outcome {
        match self.recall(term) {
            Some(outcome) => self.counted(outcome),
            None => self.nested(|this| this.run(term)),
        }
    }

    fn recall(&self, term: TermId) -> Option<Outcome> {
        let node = self.terms.node(term);
        match &node.head {
            Head::Const(value) => Some(Ok(value.clone())),
            Head::Var(variable) => Some(self.lookup(*variable)),
            _ if node.is_closed() => self
                .known
                .and_then(|known| known.get(&term))
                .or_else(|| self.closed.get(&term))
                .cloned(),
            _ => self.scopes.last()?.memo.get(&term).cloned(),
        }
    }

    fn run(&mut self, root: TermId) -> Outcome {
        let mut frames = Vec::with_capacity(SMALL_TERM);
        frames.push(Frame {
            term: root,
            base: 0,
            tail: None,
        });
        let mut outcomes: Vec<Outcome> = Vec::with_capacity(SMALL_TERM);
        if self.closed.is_empty() {
            self.closed.reserve(SMALL_TERM);
        }
        while let Some(frame) = frames.last_mut() {
            let node = self.terms.node(frame.term);
            let step = match frame.tail {
                Some(in_scope) => {
                    if in_scope {
                        self.leave();
                    }
                    Step::Done(outcomes.pop().unwrap_or(Err(ILL_SORTED)))
                }
                None if outcomes.len() >= MAX_PENDING => Step::Done(Err(Unknown::Budget)),
                None => match self.spend(1) {
                    Ok(()) => self.step(frame.term, node, &outcomes[frame.base..]),
                    Err(reason) => Step::Done(Err(reason)),
                },
            };
            let next = match step {
                Step::Argument(term) => term,
                Step::Become(term) | Step::BecomeInScope(term) => {
                    frame.tail = Some(matches!(step, Step::BecomeInScope(_)));
                    term
                }
                Step::Done(outcome) => {
                    let outcome = self.counted(outcome);
                    let memo = if node.is_closed() {
                        Some(&mut self.closed)
                    } else {
                        self.scopes.last_mut().map(|scope| &mut scope.memo)
                    };
                    if let Some(memo) = memo {
                        memo.insert(frame.term, outcome.clone());
                    }
                    outcomes.truncate(frame.base);
                    outcomes.push(outcome);
                    frames.pop();
                    continue;
                }
            };
            match self.recall(next) {
                Some(outcome) => outcomes.push(self.counted(outcome)),
                None => frames.push(Frame {
                    term: next,
                    base: outcomes.len(),
                    tail: None,
                }),
            }
        }
        outcomes.pop().unwrap_or(Err(ILL_SORTED))
    }

    fn step(&mut self, term: TermId, node: &'t Node, done: &[Outcome]) -> Step {
        match &node.head {
            Head::Note(_) => return Step::Become(node.args[0]),
            Head::Bind(binder, count) => {
                return Step::Done(self.binder(term, *binder, *count as usize));
            }
            Head::Match if !done.is_empty() => return self.choose_case(node, &done[0]),
            Head::Op(op, _) => {
                if let Some(step) = op.lazy.and_then(|lazy| self.shortcut(lazy, node, done)) {
                    return step;
                }
            }
            _ => {}
        }
        if let Some(&argument) = node.args.get(done.len()) {
            return Step::Argument(argument);
        }
        if let Head::Call(symbol) = node.head {
            return self.call(symbol, node, done);
        }
        Step::Done(
            match done
                .iter()
                .cloned()
                .collect::<Result<SmallVec<[Value; 4]>, Unknown>>()
            {
                Ok(args) => self.combine(node, &args),
                // Whatever a term's value is, it equals itself.
                Err(_)
                    if node.op_name() == "="
                        && node.args.iter().all(|&arg| arg == node.args[0])
                        && !self.is_disputed(node) =>
                {
                    Ok(true.into())
                }
                Err(reason) => Err(reason),
            },
        )
    }

    /// Whether an operator under the node may not even be a function in some solver.
    fn is_disputed(&mut self, node: &Node) -> bool {
        let below = self.terms.reachable(&node.args);
        self.spend(below.len()).is_err()
            || below
                .iter()
                .any(|&term| self.terms.node(term).op().is_some_and(|op| op.disputed))
    }

    fn shortcut(&mut self, lazy: Lazy, node: &Node, done: &[Outcome]) -> Option<Step> {
        let latest = done.last()?.as_ref().ok().and_then(Value::as_bool);
        let decided = |truth: bool| Some(Step::Done(Ok(truth.into())));
        match (lazy, done) {
            (Lazy::And, _) if latest == Some(false) => decided(false),
            (Lazy::Or, _) if latest == Some(true) => decided(true),
            (Lazy::Implies, _) if latest == Some(done.len() == node.args.len()) => decided(true),
            (Lazy::Ite, [Ok(_)]) => Some(Step::Become(node.args[if latest? { 1 } else { 2 }])),
            (Lazy::Ite, [Err(_), Ok(then), Ok(otherwise)])
                if self.equal(then, otherwise) == Ok(true) =>
            {
                Some(Step::Done(Ok(then.clone())))
            }
            _ => None,
        }
    }

    fn call(&mut self, id: SymbolId, node: &Node, args: &[Outcome]) -> Step {
        let symbol = self.terms.symbol(id);
        let unknown = args.iter().find_map(|arg| arg.as_ref().err().copied());
        if args.len() < symbol.params.len() {
            return Step::Done(self.symbol_value(id, &node.sort));
        }
        match (self.definition(id), self.model.get(id)) {
            // A macro may ignore an unknown argument; recursion on one would not end.
            (Some(definition), _) if unknown.is_none() || !symbol.recursive => {
                if self.scopes.len() >= MAX_CALL_DEPTH && !args.is_empty()
                    || self.scopes.len() >= 100 * MAX_CALL_DEPTH
                {
                    return Step::Done(Err(Unknown::Budget));
                }
                self.enter(definition.params.iter().copied().zip(args.iter().cloned()));
                Step::BecomeInScope(definition.body)
            }
            (None, Some(Meaning::Value(value))) if args.is_empty() => Step::Done(Ok(value.clone())),
            (None, Some(Meaning::Value(function))) if unknown.is_none() => Step::Done(self.apply(
                function,
                &args.iter().flatten().cloned().collect::<Vec<_>>(),
            )),
            _ => Step::Done(Err(unknown.unwrap_or(Unknown::Unassigned(id)))),
        }
    }

    /// The script's definition of a symbol, or else the model's.
    pub(super) fn definition(&self, symbol: SymbolId) -> Option<&'t Definition> {
        self.terms
            .symbol(symbol)
            .definition
            .as_ref()
            .or(match self.model.get(symbol) {
                Some(Meaning::Defined(definition)) => Some(definition),
                _ => None,
            })
    }

    fn choose_case(&mut self, node: &Node, matched: &Outcome) -> Step {
        let Ok(whole @ Value::Record(record)) = matched else {
            return Step::Done(matched.clone().and(Err(ILL_SORTED)));
        };
        for &case in &node.args[1..] {
            let case = self.terms.node(case);
            let bound = match case.head {
                Head::Bind(Binder::Case(None), _) => std::slice::from_ref(whole),
                Head::Bind(Binder::Case(Some(constructor)), _)
                    if constructor == record.constructor =>
                {
                    &record.fields
                }
                _ => continue,
            };
            let (variables, body) = case.args.split_at(bound.len());
            let declared = self.terms.variables(variables).into_iter();
            self.enter(declared.zip(bound.iter().cloned().map(Ok)));
            return Step::BecomeInScope(body[0]);
        }
        Step::Done(Err(Unknown::Undecided(
            "a `match` with no case for its value",
        )))
    }

    /// What an operator, constructor, selector, tester or updater gives for these arguments.
    pub fn combine(&mut self, node: &'t Node, args: &[Value]) -> Outcome {
        match self.by_meaning(node, args) {
            Err(open @ Unknown::Unspecified(_)) => self.stated(node, args).ok_or(open),
            outcome => outcome,
        }
    }

    fn by_meaning(&mut self, node: &'t Node, args: &[Value]) -> Outcome {
        match (&node.head, args) {
            (Head::Op(op, indices), _) => {
                self.spend(node.sort.width().unwrap_or(0) as usize / 256)?;
                args.iter().try_for_each(|arg| self.spend(weight(arg)))?;
                match (self.tolerance, op.theory, args) {
                    (Some(tolerance), Theory::Transcendentals, [Value::Real(argument)]) => {
                        self.approximately(op, node, argument, tolerance)
                    }
                    _ => self.meaning(op, node, indices, args),
                }
            }
            (Head::Construct(constructor), _) => Value::record(*constructor, args.to_vec()),
            (Head::Test(constructor), [Value::Record(record)]) => {
                Ok((record.constructor == *constructor).into())
            }
            (&Head::Select(constructor, field), [Value::Record(record)]) => {
                if record.constructor == constructor {
                    return Ok(record.fields[field as usize].clone());
                }
                let sort = self.terms.sort(node.args[0]);
                let name = &sort.datatype().ok_or(ILL_SORTED)?.constructors()[constructor as usize]
                    .fields[field as usize]
                    .0;
                let open = Err(Unknown::Unspecified(SELECTOR));
                self.completion(name, std::slice::from_ref(sort), &node.sort, args)
                    .unwrap_or(open)
            }
            (&Head::Update(constructor, field), [Value::Record(record), new]) => {
                let mut fields = record.fields.clone();
                if record.constructor == constructor {
                    fields[field as usize] = new.clone();
                }
                Value::record(record.constructor, fields)
            }
            _ => Err(ILL_SORTED),
        }
    }
}

/// The steps that working on a value costs. They also bound the copies that an operator makes of its parts.
fn weight(value: &Value) -> usize {
    let of_bits = |bits: usize| (bits / 64) + (bits / 1024).pow(2) / 8;
    match value {
        Value::Int(number) => of_bits(number.bit_len()),
        Value::Real(real) => real.as_rational().map_or(200, |number| {
            2 * of_bits(number.numerator().bit_len() + number.denominator().bit_len())
        }),
        Value::BitVec(bits) => of_bits(bits.bits.bit_len()),
        Value::Float(float) => of_bits(float.format().significand as usize),
        Value::String(word) => word.len() / 4,
        Value::Field(residue) => of_bits(residue.bit_len()),
        Value::Seq(items) => items.iter().map(Value::copy_steps).sum(),
        Value::Set(members) => members.iter().map(Value::copy_steps).sum(),
        Value::Bag(members) => members
            .iter()
            .map(|(it, count)| it.copy_steps() + count.bit_len() / 512)
            .sum(),
        Value::Record(record) => record.fields.iter().map(Value::cloned_bytes).sum::<usize>() / 64,
        _ => 0,
    }
}
