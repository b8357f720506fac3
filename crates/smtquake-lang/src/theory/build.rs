//! Building well-sorted terms with the operators of the table.

use super::{OpRef, named};
use crate::sort::Sort;
use crate::term::{Args, Binder, Head, Indices, TermId, Terms};
use crate::value::{Fill, Table, Value};

impl Terms {
    /// Applies an operator if the sorts fit, turning integers into reals where it needs them.
    pub fn apply(
        &mut self,
        op: OpRef,
        indices: &[u32],
        args: &[TermId],
        ascribed: Option<&Sort>,
    ) -> Option<TermId> {
        let typing = match *args {
            [a] => op.check(indices, &[self.sort(a)], ascribed),
            [a, b] => op.check(indices, &[self.sort(a), self.sort(b)], ascribed),
            [a, b, c] => op.check(
                indices,
                &[self.sort(a), self.sort(b), self.sort(c)],
                ascribed,
            ),
            _ => op.check(
                indices,
                &Vec::from_iter(args.iter().map(|&arg| self.sort(arg))),
                ascribed,
            ),
        }?;
        let mut args = Args::from_slice(args);
        for &position in &typing.to_real {
            args[position] = self.coerce(args[position], &Sort::Real)?;
        }
        Some(self.make(
            Head::Op(op, Indices::from_slice(indices)),
            &args,
            typing.result,
        ))
    }

    /// Applies whichever operator of this name takes these arguments.
    pub fn op(&mut self, name: &str, args: &[TermId]) -> Option<TermId> {
        self.op_as(name, args, None)
    }

    pub fn op_as(
        &mut self,
        name: &str,
        args: &[TermId],
        ascribed: Option<&Sort>,
    ) -> Option<TermId> {
        named(name)
            .iter()
            .find_map(|op| self.apply(op, &[], args, ascribed))
    }

    pub fn indexed_op(&mut self, name: &str, indices: &[u32], args: &[TermId]) -> Option<TermId> {
        named(name)
            .iter()
            .find_map(|op| self.apply(op, indices, args, None))
    }

    pub fn not(&mut self, formula: TermId) -> TermId {
        self.connective("not", &[formula])
    }

    pub fn and(&mut self, formulas: &[TermId]) -> TermId {
        match formulas {
            [] => self.boolean(true),
            [only] => *only,
            _ => self.connective("and", formulas),
        }
    }

    pub fn or(&mut self, formulas: &[TermId]) -> TermId {
        match formulas {
            [] => self.boolean(false),
            [only] => *only,
            _ => self.connective("or", formulas),
        }
    }

    pub fn implies(&mut self, premise: TermId, conclusion: TermId) -> TermId {
        self.connective("=>", &[premise, conclusion])
    }

    /// The formula, or else its negation.
    pub fn signed(&mut self, formula: TermId, is_positive: bool) -> TermId {
        if is_positive {
            formula
        } else {
            self.not(formula)
        }
    }

    fn connective(&mut self, name: &str, formulas: &[TermId]) -> TermId {
        self.make(
            Head::Op(named(name)[0], Default::default()),
            formulas,
            Sort::Bool,
        )
    }

    /// The term at the wanted sort: itself, or an integer as a real.
    pub fn coerce(&mut self, term: TermId, wanted: &Sort) -> Option<TermId> {
        let node = self.node(term);
        if node.sort == *wanted {
            return Some(term);
        }
        if (&node.sort, wanted) != (&Sort::Int, &Sort::Real) {
            return None;
        }
        // Numerals stay numerals, as a logic of reals alone has no `to_real`.
        let negated = node.op_name() == "-" && node.args.len() == 1;
        let digits = if negated {
            self.node(node.args[0])
        } else {
            node
        };
        match digits.constant().and_then(Value::as_rational) {
            Some(number) => {
                let real = self.constant(Value::rational(number), Sort::Real);
                if negated {
                    self.op("-", &[real])
                } else {
                    Some(real)
                }
            }
            None => self.op("to_real", &[term]),
        }
    }

    /// A term for a value that a script can state: no irrational, no member of an uninterpreted sort.
    pub fn literal(&mut self, value: &Value, sort: &Sort) -> Option<TermId> {
        self.quote(value, sort, false)
    }

    /// A term for a value; `in_model` allows what only a model can state.
    pub(crate) fn quote(&mut self, value: &Value, sort: &Sort, in_model: bool) -> Option<TermId> {
        match value {
            Value::Member(_) if !in_model => None,
            Value::Real(real)
                if real.as_rational().is_none() && !(in_model && real.as_root().is_some()) =>
            {
                real.to_rational()
                    .map(|number| self.constant(Value::rational(number), Sort::Real))
            }
            Value::Regex(_) if !in_model => None,
            Value::Seq(items) => {
                let units = items.iter().map(|item| {
                    let item = self.quote(item, sort.element()?, in_model)?;
                    self.op("seq.unit", &[item])
                });
                let units = units.collect::<Option<Vec<_>>>()?;
                if units.len() > 1 {
                    self.op("seq.++", &units)
                } else {
                    self.join("seq.empty", "seq.++", units, sort)
                }
            }
            Value::Set(members) => {
                let units = members.iter().map(|member| {
                    let member = self.quote(member, sort.element()?, in_model)?;
                    self.op("set.singleton", &[member])
                });
                let units = units.collect::<Option<Vec<_>>>()?;
                self.join("set.empty", "set.union", units, sort)
            }
            Value::Bag(members) => {
                let units = members.iter().map(|(member, count)| {
                    let member = self.quote(member, sort.element()?, in_model)?;
                    let count = self.constant(Value::Int(count.clone()), Sort::Int);
                    self.op("bag", &[member, count])
                });
                let units = units.collect::<Option<Vec<_>>>()?;
                self.join("bag.empty", "bag.union_disjoint", units, sort)
            }
            Value::Record(record) => match sort {
                Sort::Tuple(parts) if parts.is_empty() => self.op("tuple.unit", &[]),
                Sort::Tuple(parts) => {
                    let fields = self.quote_all(&record.fields, parts, in_model)?;
                    self.op("tuple", &fields)
                }
                _ => {
                    let fields = self.quote_all(
                        &record.fields,
                        &sort.datatype()?.fields(record.constructor),
                        in_model,
                    )?;
                    Some(self.make(Head::Construct(record.constructor), &fields, sort.clone()))
                }
            },
            Value::Table(table) => self.quote_table(table, sort, in_model),
            _ => Some(self.constant(value.clone(), sort.clone())),
        }
    }

    fn quote_all(
        &mut self,
        values: &[Value],
        sorts: &[Sort],
        in_model: bool,
    ) -> Option<Vec<TermId>> {
        values
            .iter()
            .zip(sorts)
            .map(|(value, sort)| self.quote(value, sort, in_model))
            .collect()
    }

    fn join(
        &mut self,
        empty: &str,
        union: &str,
        parts: Vec<TermId>,
        sort: &Sort,
    ) -> Option<TermId> {
        match parts.split_last() {
            None => self.op_as(empty, &[], Some(sort)),
            Some((&last, rest)) => rest
                .iter()
                .rev()
                .try_fold(last, |tail, &part| self.op(union, &[part, tail])),
        }
    }

    fn quote_table(&mut self, table: &Table, sort: &Sort, in_model: bool) -> Option<TermId> {
        let (Fill::Value(default), Some(signature)) = (&table.fill, sort.signature()) else {
            return None;
        };
        let mut term = self.quote(default, &signature.result, in_model)?;
        let mut variables = Vec::new();
        if let Sort::Array(_) = sort {
            term = self.op_as("const", &[term], Some(sort))?;
        } else {
            let named = signature.params.iter().enumerate();
            variables.extend(
                named.map(|(i, sort)| self.fresh_variable(&format!("x!{i}"), sort.clone())),
            );
        }
        for (key, value) in &table.entries {
            let key = self.quote_all(key, &signature.params, in_model)?;
            let value = self.quote(value, &signature.result, in_model)?;
            term = if variables.is_empty() {
                self.op("store", &[&[term], &key[..], &[value]].concat())?
            } else {
                let pairs = variables.iter().zip(key);
                let tests = pairs.map(|(&variable, part)| self.op("=", &[variable, part]));
                let tests = tests.collect::<Option<Vec<_>>>()?;
                let test = self.and(&tests);
                self.op("ite", &[test, value, term])?
            };
        }
        Some(if variables.is_empty() {
            term
        } else {
            self.bind(Binder::Lambda, &variables, &[term], sort.clone())
        })
    }
}
