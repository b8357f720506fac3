//! Functions and arrays. One that the model does not give is only known to be a function.

use dashu_ratio::RBig;
use rustc_hash::FxHashMap;

use super::{Bounds, Encoder, Symbolic};
use crate::domain::arithmetic::{Formula, Relation, Sum};
use crate::model::Meaning;
use crate::sort::Sort;
use crate::term::{Head, Node, SymbolId, TermId};
use crate::value::{Fill, Table, Value};

/// A head with the sorts of its arguments and result. With no head it is `select`, and the first sort its array's.
type Function = (Option<Head>, Vec<Sort>);

#[derive(Default)]
pub(super) struct Functions {
    /// The integers that stand for values of other sorts.
    codes: FxHashMap<Value, usize>,
    /// The arguments and the result of each application so far.
    applications: FxHashMap<Function, Vec<(Vec<Symbolic>, Symbolic)>>,
    /// The arguments of each `store`, by the variable that is its result.
    stores: FxHashMap<Sum, Vec<Symbolic>>,
}

impl Functions {
    pub(super) fn code_of(&mut self, value: &Value) -> Option<RBig> {
        let next = self.codes.len();
        value
            .is_canonical()
            .then(|| (*self.codes.entry(value.clone()).or_insert(next)).into())
    }
}

impl Encoder<'_, '_> {
    pub(super) fn call(
        &mut self,
        term: TermId,
        id: SymbolId,
        node: &Node,
        args: &[Symbolic],
    ) -> Option<Symbolic> {
        let symbol = self.evaluator.terms.symbol(id);
        let encoded = match (self.evaluator.definition(id), self.evaluator.model.get(id)) {
            _ if args.len() < symbol.params.len() => None,
            (Some(definition), _) if !symbol.recursive => {
                return self.body_at(&definition.params, args, definition.body);
            }
            (Some(_), _) if args.iter().all(|arg| arg.known().is_some()) => {
                Some(self.evaluated(term))
            }
            (None, Some(Meaning::Value(Value::Table(table)))) if !args.is_empty() => {
                self.table_at(table, args, &node.sort)
            }
            (None, None) if args.is_empty() => {
                let variable = self.variable(&node.sort, 0);
                self.sought.push((id, variable));
                self.is_approximate = true;
                self.term_of(variable, &node.sort)
            }
            _ => self.uninterpreted(node, args),
        };
        self.formulas
            .spend(1)
            .map(|()| encoded.unwrap_or(Symbolic::Open))
    }

    fn body_at(
        &mut self,
        params: &[SymbolId],
        args: &[Symbolic],
        body: TermId,
    ) -> Option<Symbolic> {
        let bindings = params.iter().copied().zip(args.iter().cloned());
        self.within(bindings.collect(), |this| this.encode(body))
    }

    fn are_equal(&mut self, a: &[Symbolic], b: &[Symbolic]) -> Option<Bounds> {
        let each = a
            .iter()
            .zip(b)
            .map(|(a, b)| self.equal(a, b))
            .collect::<Option<Vec<_>>>()?;
        self.all(&each)
    }

    fn table_at(&mut self, table: &Table, args: &[Symbolic], sort: &Sort) -> Option<Symbolic> {
        let terms = self.evaluator.terms;
        let mut result = match &table.fill {
            Fill::Value(value) => Symbolic::Known(value.clone()),
            Fill::Symbol(symbol) if !terms.symbol(*symbol).recursive => {
                let definition = self
                    .evaluator
                    .definition(*symbol)
                    .filter(|it| it.params.len() == args.len())?;
                self.body_at(&definition.params, args, definition.body)?
            }
            Fill::Lambda(lambda, captured) => {
                let (&body, variables) = terms
                    .node(*lambda)
                    .args
                    .split_last()
                    .filter(|it| it.1.len() == args.len())?;
                let outer = captured
                    .iter()
                    .map(|(variable, value)| (*variable, Symbolic::Known(value.clone())));
                let own = terms
                    .variables(variables)
                    .into_iter()
                    .zip(args.iter().cloned());
                self.within(outer.chain(own).collect(), |this| this.encode(body))?
            }
            _ => return None,
        };
        for (key, element) in &table.entries {
            let is_here = self.are_equal(
                &Vec::from_iter(key.iter().cloned().map(Symbolic::Known)),
                args,
            )?;
            result = self.choice(is_here, &Symbolic::Known(element.clone()), &result, sort)?;
        }
        Some(result)
    }

    pub(super) fn select(&mut self, args: &[Symbolic], array_sort: &Sort) -> Option<Symbolic> {
        let (sort, (mut array, index)) = (
            &array_sort.signature()?.result,
            (args[0].clone(), &args[1..]),
        );
        let mut stores = Vec::new();
        while let Symbolic::Number(cases) = &array
            && let [(_, sum)] = &cases[..]
            && let Some(store) = self.functions.stores.get(sum)
        {
            array = store[0].clone();
            stores.push(store.clone());
        }
        let mut element = match &array {
            Symbolic::Known(Value::Table(table)) => self.table_at(table, index, sort)?,
            _ => self.apply(
                (None, vec![array_sort.clone()]),
                &[&[array], index].concat(),
                sort,
            )?,
        };
        for store in stores.iter().rev() {
            let is_here = self.are_equal(&store[1..], index)?;
            element = self.choice(is_here, store.last()?, &element, sort)?;
        }
        Some(element)
    }

    pub(super) fn store(&mut self, node: &Node, args: &[Symbolic]) -> Option<Symbolic> {
        let (array, (element, rest)) = (self.uninterpreted(node, args)?, args.split_last()?);
        let cell = [std::slice::from_ref(&array), &rest[1..]].concat();
        let read = self.apply(
            (None, vec![node.sort.clone()]),
            &cell,
            &node.sort.signature()?.result,
        )?;
        let is_stored = self.equal(&read, element)?;
        self.levels[0].definitions.push(is_stored.possibly);
        let (_, variable) = self.cases(&array)?.pop()?;
        self.functions.stores.insert(variable, args.to_vec());
        Some(array)
    }

    pub(super) fn uninterpreted(&mut self, node: &Node, args: &[Symbolic]) -> Option<Symbolic> {
        // In some solver it may not even be a function.
        node.op()
            .is_none_or(|op| !op.disputed && op.evaluated)
            .then_some(())?;
        let sorts = node
            .args
            .iter()
            .map(|&arg| self.evaluator.terms.sort(arg))
            .chain([&node.sort]);
        let result = self.apply(
            (Some(node.head.clone()), sorts.cloned().collect()),
            args,
            &node.sort,
        )?;
        if matches!(node.op_name(), "str.len" | "seq.len") {
            let (_, length) = self.cases(&result)?.pop()?;
            let is_negative = self.formulas.atom(Relation::Negative, length)?;
            self.levels[0].definitions.push(!is_negative);
        }
        Some(result)
    }

    /// A variable that equals the other results of the function where the arguments do. `None` if an argument is
    /// open, or under a quantifier, where one variable could not stand for all the results.
    fn apply(&mut self, function: Function, args: &[Symbolic], sort: &Sort) -> Option<Symbolic> {
        for arg in args {
            let cases = match arg {
                Symbolic::Truth(bounds) => vec![(bounds.exact()?, Sum::default())],
                _ => self.cases(arg)?,
            };
            (self.level(&cases) == 0).then_some(())?;
        }
        self.is_approximate = true;
        let mut others = Vec::new();
        for (other_args, other) in self
            .functions
            .applications
            .get(&function)
            .cloned()
            .unwrap_or_default()
        {
            match self.are_equal(args, &other_args)?.surely {
                Formula::TRUE => return Some(other),
                Formula::FALSE => {}
                are_equal => others.push((are_equal, other)),
            }
        }
        let variable = self.variable(sort, 0);
        let result = self.term_of(variable, sort)?;
        for (are_equal, other) in others {
            let is_same = self.equal(&result, &other)?.possibly;
            let congruence = self.formulas.or(&[!are_equal, is_same])?;
            self.levels[0].definitions.push(congruence);
        }
        self.functions
            .applications
            .entry(function)
            .or_default()
            .push((args.to_vec(), result.clone()));
        Some(result)
    }
}
