//! Evaluation with open variables: terms become formulas of arithmetic, which are then decided exactly.
//!
//! What arithmetic cannot say is left open. A function of the outermost variables becomes a variable of its own,
//! and anything else a truth that is neither sure nor impossible. So "no solution" always holds of the terms, and
//! a solution is only a suggestion unless it is marked exact.

mod function;
mod logic;
mod number;

use rustc_hash::FxHashMap;

use super::{Evaluator, Unknown};
use crate::domain::arithmetic::{Formula, Formulas, Relation, Sum, Values, Variable};
use crate::sort::Sort;
use crate::term::{Binder, Head, Node, SymbolId, TermId};
use crate::value::Value;

/// How deep terms are followed, by all the encoders of one evaluator together.
const MAX_DEPTH: u32 = 200;
/// The most instances of a quantifier's variables of other sorts than numbers and Booleans.
const MAX_LISTED: u64 = 256;

/// Sums, each with the condition under which it is the value. Just one of the conditions holds.
type Cases = Vec<(Formula, Sum)>;

/// Where a formula surely holds, and where it may.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Bounds {
    surely: Formula,
    possibly: Formula,
}

#[derive(Clone)]
enum Symbolic {
    Known(Value),
    Truth(Bounds),
    /// A number, or for another sort an integer that stands for the value, of which only equality is known.
    Number(Cases),
    Open,
}

/// The variables of one binder or call, and what is known of the terms that are open in them.
#[derive(Default)]
struct Frame {
    bindings: Vec<(SymbolId, Symbolic)>,
    done: FxHashMap<TermId, Symbolic>,
}

/// The variables of one quantifier, with those that are defined from them.
#[derive(Default)]
struct Level {
    variables: Vec<Variable>,
    definitions: Vec<Formula>,
}

pub enum Solution {
    None,
    /// Values of the variables, and of the constants that the model lacks. Those of other sorts than numbers and
    /// Booleans are missing.
    Some {
        values: Vec<(SymbolId, Value)>,
        is_exact: bool,
    },
}

struct Encoder<'e, 't> {
    evaluator: &'e mut Evaluator<'t>,
    formulas: Formulas,
    frames: Vec<Frame>,
    closed: FxHashMap<TermId, Symbolic>,
    levels: Vec<Level>,
    level_of: FxHashMap<Variable, usize>,
    /// The variable that is the floor of each sum.
    floors: FxHashMap<Sum, Variable>,
    functions: function::Functions,
    /// The symbols whose values a solution gives.
    sought: Vec<(SymbolId, Variable)>,
    /// Whether a variable stands for something that it may not be.
    is_approximate: bool,
}

impl Evaluator<'_> {
    /// Looks for values of the variables that give each formula its truth. It leaves a quarter of the steps.
    pub fn solve(
        &mut self,
        variables: &[SymbolId],
        goals: &[(TermId, bool)],
    ) -> Result<Solution, Unknown> {
        let steps = self.budget - self.budget / 4;
        self.budget -= steps;
        let (frames, closed, level_of, floors, functions, sought) = Default::default();
        let mut encoder = Encoder {
            evaluator: self,
            formulas: Formulas::new(steps),
            frames,
            closed,
            levels: vec![Level::default()],
            level_of,
            floors,
            functions,
            sought,
            is_approximate: false,
        };
        let solution = encoder.solve(variables, goals);
        self.budget += encoder.formulas.steps;
        solution.ok_or(Unknown::Quantifier)
    }
}

impl<'t> Encoder<'_, 't> {
    fn solve(&mut self, variables: &[SymbolId], goals: &[(TermId, bool)]) -> Option<Solution> {
        let bounds = self.some_instance(variables, goals)?;
        let definitions = self.formulas.and(&self.levels[0].definitions)?;
        let possibly = self.formulas.and(&[bounds.possibly, definitions])?;
        let Some(mut values) = self.formulas.solve(possibly)? else {
            return Some(Solution::None);
        };
        let mut is_sure = bounds.surely == bounds.possibly;
        if !is_sure
            && let Some(surely) = self.formulas.and(&[bounds.surely, definitions])
            && let Some(Some(sure)) = self.formulas.solve(surely)
        {
            (values, is_sure) = (sure, true);
        }
        let value = |&(symbol, variable): &(SymbolId, Variable)| {
            Some((symbol, self.value_of(symbol, variable, &values)?))
        };
        Some(Solution::Some {
            values: self.sought.iter().filter_map(value).collect(),
            is_exact: is_sure && !self.is_approximate,
        })
    }

    fn value_of(&self, symbol: SymbolId, variable: Variable, values: &Values) -> Option<Value> {
        let number = values
            .get(&variable)
            .cloned()
            .unwrap_or(dashu_ratio::RBig::ZERO.into());
        match self.evaluator.terms.symbol(symbol).result {
            Sort::Bool => Some(number.sign()?.is_gt().into()),
            Sort::Int => Some(number.floor()?.into()),
            Sort::Real => Some(number.into()),
            _ => None,
        }
    }

    fn variable(&mut self, sort: &Sort, level: usize) -> Variable {
        let variable = self.formulas.variable(*sort != Sort::Real);
        self.level_of.insert(variable, level);
        self.levels[level].variables.push(variable);
        variable
    }

    /// A Boolean is an integer that is above zero or not.
    fn term_of(&mut self, variable: Variable, sort: &Sort) -> Option<Symbolic> {
        Some(match sort {
            Sort::Bool => {
                Bounds::exactly(!self.formulas.atom(Relation::NotPositive, variable.into())?).into()
            }
            _ => Symbolic::Number(vec![(Formula::TRUE, variable.into())]),
        })
    }

    /// The goals at some value of each variable that can be listed. The others become variables of the last level.
    fn some_instance(
        &mut self,
        variables: &[SymbolId],
        goals: &[(TermId, bool)],
    ) -> Option<Bounds> {
        let (terms, level) = (self.evaluator.terms, self.levels.len() - 1);
        let is_used = |variable: &&SymbolId| {
            goals
                .iter()
                .any(|goal| terms.node(goal.0).free().contains(variable))
        };
        let (mut bindings, mut listed, mut sorts) = (Vec::new(), Vec::new(), Vec::new());
        for &symbol in variables.iter().filter(is_used) {
            let sort = &terms.symbol(symbol).result;
            let is_arithmetic = sort.is_numeric() || *sort == Sort::Bool;
            sorts.push(sort.clone());
            if !is_arithmetic
                && matches!(
                    self.evaluator.size(&sorts),
                    crate::value::Size::Exactly(..=MAX_LISTED)
                )
            {
                listed.push(symbol);
                continue;
            }
            sorts.pop();
            let mut term = Symbolic::Open;
            if is_arithmetic || level == 0 {
                let variable = self.variable(sort, level);
                self.sought
                    .extend((level == 0).then_some((symbol, variable)));
                self.is_approximate |= !is_arithmetic;
                term = self.term_of(variable, sort)?;
            }
            bindings.push((symbol, term));
        }
        let mut instances = Vec::new();
        for values in self.evaluator.enumerate(&sorts, MAX_LISTED)? {
            let known = listed
                .iter()
                .copied()
                .zip(values.into_iter().map(Symbolic::Known));
            instances.push(self.within(
                bindings.iter().cloned().chain(known).collect(),
                |this| {
                    let each = goals.iter().map(|&(formula, truth)| {
                        Some(this.encode(formula)?.bounds().signed(truth))
                    });
                    let each = each.collect::<Option<Vec<_>>>()?;
                    this.all(&each)
                },
            )?);
        }
        self.any(&instances)
    }

    fn within<T>(
        &mut self,
        bindings: Vec<(SymbolId, Symbolic)>,
        work: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        self.frames.push(Frame {
            bindings,
            ..Frame::default()
        });
        let result = work(self);
        self.frames.pop();
        result
    }

    fn lookup(&self, variable: SymbolId) -> Symbolic {
        let mut bindings = self.frames.iter().rev().flat_map(|frame| &frame.bindings);
        match bindings.find(|binding| binding.0 == variable) {
            Some((_, term)) => term.clone(),
            None => self
                .evaluator
                .lookup(variable)
                .map_or(Symbolic::Open, Symbolic::Known),
        }
    }

    /// `None` once the steps are spent.
    fn encode(&mut self, term: TermId) -> Option<Symbolic> {
        self.formulas.spend(2)?;
        let node = self.evaluator.terms.node(term);
        if let Some(known) = self.memo(node)?.get(&term) {
            return Some(known.clone());
        }
        let encoded = match node.is_closed().then(|| self.evaluator.value(term)) {
            Some(Ok(value)) => return Some(Symbolic::Known(value)),
            _ if self.evaluator.encoding_depth >= MAX_DEPTH => Symbolic::Open,
            _ => {
                self.evaluator.encoding_depth += 1;
                let encoded = self.by_head(term, node);
                self.evaluator.encoding_depth -= 1;
                encoded?
            }
        };
        self.memo(node)?.insert(term, encoded.clone());
        Some(encoded)
    }

    fn memo(&mut self, node: &Node) -> Option<&mut FxHashMap<TermId, Symbolic>> {
        match node.is_closed() {
            true => Some(&mut self.closed),
            false => self.frames.last_mut().map(|frame| &mut frame.done),
        }
    }

    fn by_head(&mut self, term: TermId, node: &'t Node) -> Option<Symbolic> {
        match node.head {
            Head::Var(variable) => Some(self.lookup(variable)),
            Head::Note(_) => self.encode(node.args[0]),
            Head::Bind(binder @ (Binder::Forall | Binder::Exists), count) => {
                let (variables, body) = node.args.split_at(count as usize);
                let variables = self.evaluator.terms.variables(variables);
                let is_existential = binder == Binder::Exists;
                Some(
                    self.exists(&variables, (body[0], is_existential))?
                        .signed(is_existential)
                        .into(),
                )
            }
            Head::Bind(..) | Head::Match => Some(self.evaluated(term)),
            _ if node.op().is_some_and(|op| op.lazy.is_some()) => self.connective(node),
            _ => {
                let args = node
                    .args
                    .iter()
                    .map(|&arg| self.encode(arg))
                    .collect::<Option<Vec<_>>>()?;
                self.application(term, node, &args)
            }
        }
    }

    /// What the evaluator makes of a term, with those of its variables that are known.
    fn evaluated(&mut self, term: TermId) -> Symbolic {
        let free = self.evaluator.terms.node(term).free().iter();
        let bindings = Vec::from_iter(
            free.map(|&it| (it, self.lookup(it).known().ok_or(Unknown::Quantifier))),
        );
        self.evaluator
            .value_with(bindings, term)
            .map_or(Symbolic::Open, Symbolic::Known)
    }

    fn exists(&mut self, variables: &[SymbolId], goal: (TermId, bool)) -> Option<Bounds> {
        self.levels.push(Level::default());
        let body = self.some_instance(variables, &[goal]);
        let (
            Level {
                variables,
                definitions,
            },
            body,
        ) = (self.levels.pop()?, body?);
        let mut eliminate = |formula| {
            let defined = self
                .formulas
                .and(&[&definitions[..], &[formula]].concat())?;
            self.formulas.exists(&variables, defined)
        };
        let possibly = eliminate(body.possibly);
        let surely = if body.surely == body.possibly {
            possibly
        } else {
            eliminate(body.surely)
        };
        Some(Bounds {
            surely: surely.unwrap_or(Formula::FALSE),
            possibly: possibly.unwrap_or(Formula::TRUE),
        })
    }

    fn application(&mut self, term: TermId, node: &'t Node, args: &[Symbolic]) -> Option<Symbolic> {
        if let Head::Call(symbol) = node.head {
            return self.call(term, symbol, node, args);
        }
        let known = args.iter().map(Symbolic::known).collect::<Option<Vec<_>>>();
        if let Some(Ok(value)) = known.map(|values| self.evaluator.combine(node, &values)) {
            return Some(Symbolic::Known(value));
        }
        let interpreted = match node.op_name() {
            "not" | "xor" | "=" | "distinct" => return self.relation(node, args),
            "select" => self.select(args, self.evaluator.terms.sort(node.args[0])),
            "store" => self.store(node, args),
            _ => self.arithmetic(node, args),
        };
        let encoded = interpreted.or_else(|| self.uninterpreted(node, args));
        self.formulas
            .spend(1)
            .map(|()| encoded.unwrap_or(Symbolic::Open))
    }
}

impl Symbolic {
    fn known(&self) -> Option<Value> {
        match self {
            Symbolic::Known(value) => Some(value.clone()),
            _ => None,
        }
    }
}
