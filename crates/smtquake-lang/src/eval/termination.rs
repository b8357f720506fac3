//! Shows that recursive definitions terminate, so that as axioms they rule out no model.
//!
//! One parameter must shrink at every recursive call: a datatype by a guarded selector or a `match`,
//! an integer by a constant step under a guard that bounds it from below.

use dashu_int::IBig;

use crate::term::{Binder, Head, SymbolId, TermId, Terms};

const MAX_DEPTH: usize = 200;

pub(super) fn terminates(terms: &Terms, group: &[SymbolId]) -> bool {
    let definitions = || {
        group
            .iter()
            .map(|&symbol| terms.symbol(symbol).definition.as_ref())
    };
    let widest = group
        .iter()
        .map(|&symbol| terms.symbol(symbol).params.len())
        .max()
        .unwrap_or(0);
    (0..widest.max(1)).any(|position| {
        definitions().all(|definition| {
            definition.is_some_and(|definition| {
                let param = definition.params.get(position).copied();
                Walk {
                    terms,
                    group,
                    position,
                    param,
                    facts: Vec::new(),
                    parts: Vec::new(),
                    fuel: 100_000,
                }
                .descends(definition.body, 0)
            })
        })
    })
}

struct Walk<'t> {
    terms: &'t Terms,
    group: &'t [SymbolId],
    position: usize,
    param: Option<SymbolId>,
    /// Conditions known here, with their truth.
    facts: Vec<(TermId, bool)>,
    /// Variables known to be proper parts of the parameter.
    parts: Vec<SymbolId>,
    fuel: u32,
}

impl Walk<'_> {
    fn descends(&mut self, term: TermId, depth: usize) -> bool {
        if depth > MAX_DEPTH || self.fuel == 0 {
            return false;
        }
        self.fuel -= 1;
        let node = self.terms.node(term);
        if matches!(node.head, Head::Call(symbol) if self.group.contains(&symbol))
            && !node
                .args
                .get(self.position)
                .is_some_and(|&arg| self.is_smaller(arg))
        {
            return false;
        }
        let (facts, parts) = (self.facts.len(), self.parts.len());
        let all = node.args.iter().enumerate().all(|(position, &arg)| {
            match (node.op_name(), position) {
                ("ite", 1..) => {
                    self.facts.truncate(facts);
                    self.assume(node.args[0], position == 1, 0);
                }
                ("and" | "=>", 1..) => self.assume(node.args[position - 1], true, 0),
                ("or", 1..) => self.assume(node.args[position - 1], false, 0),
                _ => {}
            }
            let case = self.terms.node(arg);
            if let Head::Bind(Binder::Case(Some(_)), count) = case.head
                && self.is_within(node.args[0])
            {
                self.parts
                    .extend(self.terms.variables(&case.args[..count as usize]));
            }
            self.descends(arg, depth + 1)
        });
        self.facts.truncate(facts);
        self.parts.truncate(parts);
        all
    }

    fn assume(&mut self, condition: TermId, truth: bool, depth: usize) {
        let node = self.terms.node(condition);
        match (node.op_name(), truth) {
            _ if depth > 4 => {}
            ("not", _) => self.assume(node.args[0], !truth, depth + 1),
            ("and", true) | ("or", false) => node
                .args
                .iter()
                .take(16)
                .for_each(|&part| self.assume(part, truth, depth + 1)),
            _ => self.facts.push((condition, truth)),
        }
    }

    fn is_param(&self, term: TermId) -> bool {
        self.param
            .is_some_and(|param| self.terms.node(term).head == Head::Var(param))
    }

    fn is_within(&self, term: TermId) -> bool {
        self.terms.sort(term).datatype().is_some() && (self.is_param(term) || self.is_smaller(term))
    }

    fn is_smaller(&self, term: TermId) -> bool {
        let node = self.terms.node(term);
        match (&node.head, &node.args[..]) {
            _ if node.depth > 32 => false,
            (Head::Var(variable), _) => {
                node.sort.datatype().is_some() && self.parts.contains(variable)
            }
            (Head::Select(constructor, _), &[whole]) => {
                node.sort.datatype().is_some()
                    && self.is_within(whole)
                    && self.is_built_by(whole, *constructor)
            }
            (Head::Op(op, _), &[from, step]) if op.name() == "-" && self.is_param(from) => {
                matches!(self.terms.node(step).constant(), Some(crate::value::Value::Int(step)) if *step > IBig::ZERO)
                    && self.is_bounded_below()
            }
            _ => false,
        }
    }

    fn is_built_by(&self, term: TermId, constructor: u32) -> bool {
        let tested = |&(fact, truth): &(TermId, bool)| {
            let node = self.terms.node(fact);
            match (&node.head, &node.args[..]) {
                (Head::Test(tested), &[arg]) if arg == term => Some((*tested, truth)),
                (_, &[a, b]) if node.op_name() == "=" && (a == term || b == term) => {
                    let other = self.terms.node(if a == term { b } else { a });
                    if let (Head::Construct(tested), []) = (&other.head, &other.args[..]) {
                        Some((*tested, truth))
                    } else {
                        None
                    }
                }
                _ => None,
            }
        };
        let known: Vec<(u32, bool)> = self.facts.iter().filter_map(tested).collect();
        let count = self
            .terms
            .sort(term)
            .datatype()
            .map_or(0, |datatype| datatype.constructors().len() as u32);
        known.contains(&(constructor, true))
            || (0..count).all(|other| other == constructor || known.contains(&(other, false)))
    }

    fn is_bounded_below(&self) -> bool {
        self.facts.iter().any(|&(fact, truth)| {
            let node = self.terms.node(fact);
            let &[a, b] = &node.args[..] else {
                return false;
            };
            let (greater, lesser) = match (node.op_name(), truth) {
                (">" | ">=", true) | ("<" | "<=", false) => (a, b),
                (">" | ">=", false) | ("<" | "<=", true) => (b, a),
                _ => return false,
            };
            self.is_param(greater) && self.terms.node(lesser).constant().is_some()
        })
    }
}
