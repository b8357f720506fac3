//! Arrays and functions as values: making tables of them where that is exact, and applying them.

use super::domain::tuples;
use super::{Evaluator, Outcome, Unknown, random};
use crate::memory::ALLOCATION;
use crate::model::{Meaning, Model};
use crate::operator::ILL_SORTED;
use crate::sort::Sort;
use crate::term::{Head, SymbolId, TermId};
use crate::value::{Entries, Fill, Size, Table, Value, commonest};

/// The most points at which a function is worked out ahead.
const MAX_TABULATED: u64 = 1024;
/// The largest domain over which each `store` looks for the commonest value again. Over a larger one, an
/// array that is more than half listed is compared by its points, and is no key.
const MAX_RELISTED: u64 = 16;
/// The memory for each level of a table's tree, which may be twice as deep as a balanced one.
const TREE_NODE_BYTES: usize = 96;

fn entry_bytes(key: &[Value], element: &Value) -> usize {
    let parts = key.iter().chain([element]);
    let values = parts.map(|value| size_of::<Value>() + value.cloned_bytes());
    TREE_NODE_BYTES + 2 * ALLOCATION + values.sum::<usize>()
}

impl Evaluator<'_> {
    fn domain_of(&self, sort: &Sort) -> Result<Size, Unknown> {
        let params = &sort.signature().ok_or(ILL_SORTED)?.params;
        Ok(match self.size(params) {
            // Solvers compare constant arrays as though a universe went on past the members that they list.
            Size::Exactly(size)
                if matches!(sort, Sort::Array(_))
                    && super::size(params, &Model::default()) == Size::Open =>
            {
                Size::AtLeast(size)
            }
            size => size,
        })
    }

    /// The array with an element stored at a canonical key.
    pub(crate) fn store(
        &mut self,
        sort: &Sort,
        array: &Table,
        key: Vec<Value>,
        element: Value,
    ) -> Outcome {
        let domain = self.domain_of(sort)?;
        if matches!(domain, Size::Exactly(..=MAX_RELISTED)) {
            let entries = array.entries.iter();
            let listed = entries.map(|(key, element)| (key.clone(), element.clone()));
            return self.table(
                sort,
                array.fill.clone(),
                listed.chain([(key, element)]).collect(),
            );
        }
        let copied_path = (array.len() + 1).ilog2() as usize * TREE_NODE_BYTES;
        self.allocate(copied_path + entry_bytes(&key, &element))?;
        array.stored(key, element, domain)
    }

    /// An array or function of this sort, in canonical form if it has one.
    pub fn table(&mut self, sort: &Sort, mut fill: Fill, mut entries: Entries) -> Outcome {
        let params = &sort.signature().ok_or(ILL_SORTED)?.params;
        let domain = self.domain_of(sort)?;
        if let (Fill::Value(default), Size::Exactly(size)) = (&fill, domain)
            && size <= 2 * entries.len() as u64
            && let Some(keys) = self.enumerate(params, size)
        {
            for key in keys {
                entries.entry(key).or_insert_with(|| default.clone());
            }
            fill = Fill::Value(commonest(entries.values()).ok_or(ILL_SORTED)?.0.clone());
        }
        let all_entries = entries.iter();
        self.allocate(
            all_entries
                .map(|(key, element)| entry_bytes(key, element))
                .sum(),
        )?;
        Value::table(fill, entries, domain)
    }

    /// An array's element or a function's result.
    pub fn apply(&mut self, function: &Value, args: &[Value]) -> Outcome {
        let Value::Table(table) = function else {
            return Err(ILL_SORTED);
        };
        self.spend(1)?;
        if !table.entries.is_empty() {
            let key = args.iter().map(Value::key).collect::<Result<Vec<_>, _>>()?;
            if let Some(value) = table.entries.get(&key) {
                return self.counted(Ok(value.clone()));
            }
        }
        self.nested(|this| this.fill_at(&table.fill, args))
    }

    fn fill_at(&mut self, fill: &Fill, args: &[Value]) -> Outcome {
        match fill {
            Fill::Value(value) => self.counted(Ok(value.clone())),
            Fill::Lambda(lambda, captured) => {
                let lambda_parts = self.terms.node(*lambda).args.split_last();
                let (&body, variables) = lambda_parts.ok_or(ILL_SORTED)?;
                self.body_at(captured, &self.terms.variables(variables), body, args)
            }
            Fill::Symbol(symbol) => {
                let definition = self
                    .definition(*symbol)
                    .ok_or(Unknown::Unassigned(*symbol))?;
                self.body_at(&[], &definition.params, definition.body, args)
            }
            Fill::Partial(function, given) => self.apply(function, &[given, args].concat()),
            Fill::Map(function, arrays) => {
                let applied = arrays.iter().map(|array| self.apply(array, args));
                let elements = applied.collect::<Result<Vec<_>, _>>()?;
                self.apply(function, &elements)
            }
        }
    }

    /// A body that is itself a function takes the arguments that are left over.
    fn body_at(
        &mut self,
        captured: &[(SymbolId, Value)],
        params: &[SymbolId],
        body: TermId,
        args: &[Value],
    ) -> Outcome {
        let (own, rest) = args.split_at_checked(params.len()).ok_or(ILL_SORTED)?;
        let outer = captured.iter().cloned();
        let bindings = outer.chain(params.iter().copied().zip(own.iter().cloned()));
        let result = self.value_with(
            bindings.map(|(variable, value)| (variable, Ok(value))),
            body,
        )?;
        if rest.is_empty() {
            Ok(result)
        } else {
            self.apply(&result, rest)
        }
    }

    pub(super) fn lambda_value(
        &mut self,
        lambda: TermId,
        variables: &[SymbolId],
        body: TermId,
    ) -> Outcome {
        let node = self.terms.node(lambda);
        let captured = node
            .free()
            .iter()
            .map(|&variable| Ok((variable, self.lookup(variable)?)))
            .collect::<Result<_, _>>()?;
        self.tabulate(&node.sort, Fill::Lambda(lambda, captured), variables, body)
    }

    pub(super) fn symbol_value(&mut self, symbol: SymbolId, sort: &Sort) -> Outcome {
        match (self.definition(symbol), self.model.get(symbol)) {
            (Some(_), _) if self.terms.symbol(symbol).recursive => {
                self.table(sort, Fill::Symbol(symbol), Entries::new())
            }
            (Some(definition), _) => self.tabulate(
                sort,
                Fill::Symbol(symbol),
                &definition.params,
                definition.body,
            ),
            (None, Some(Meaning::Value(value))) => Ok(value.clone()),
            _ => Err(Unknown::Unassigned(symbol)),
        }
    }

    /// Lists a function if its domain is small or it is constant but for a few points; else keeps its formula.
    fn tabulate(
        &mut self,
        sort: &Sort,
        code: Fill,
        variables: &[SymbolId],
        body: TermId,
    ) -> Outcome {
        let params = &sort.signature().ok_or(ILL_SORTED)?.params;
        let listed = self.nested(|this| {
            let undecided = Unknown::Undecided("a function given by a formula");
            if let Some(table) = this.listed_cases(params, variables, body) {
                return Ok(table);
            }
            let (keys, elsewhere) = match this.enumerate(params, 64) {
                Some(keys) => (keys.clone(), keys[0].clone()),
                None if variables.len() == params.len() => this
                    .special_points(params, variables, body)
                    .ok_or(undecided)?,
                None => return Err(undecided),
            };
            let default = this.fill_at(&code, &elsewhere)?;
            let mut entries = Entries::new();
            for key in keys {
                let value = this.fill_at(&code, &key)?;
                // A key that holds a stand-in speaks for many points, which a table cannot list.
                let is_many = params.len() > 1
                    && key
                        .iter()
                        .zip(&elsewhere)
                        .any(|(part, other)| part == other);
                if is_many && value != default && !matches!(this.size(params), Size::Exactly(..=64))
                {
                    return Err(undecided);
                }
                entries.insert(key, value);
            }
            Ok((default, entries))
        });
        match listed {
            Ok((default, entries)) => self.table(sort, Fill::Value(default), entries),
            Err(_) => self.table(sort, code, Entries::new()),
        }
    }

    /// The default and the entries of a function that is written as a list of cases, as in solvers' models.
    fn listed_cases(
        &mut self,
        params: &[Sort],
        variables: &[SymbolId],
        body: TermId,
    ) -> Option<(Value, Entries)> {
        let table = self.terms.cases(variables, body);
        let cases = table.filter(|_| variables.len() == params.len())?;
        self.spend(cases.listed.len()).ok()?;
        let mut entries = Entries::new();
        for (point, result) in cases.listed.iter().rev() {
            let keys = point.iter().map(|&part| self.value(part)?.key());
            let key = keys.collect::<Result<_, _>>().ok()?;
            entries.insert(key, self.value(*result).ok()?);
        }
        Some((self.value(cases.otherwise).ok()?, entries))
    }

    /// If the body only compares its variables with values: all tuples of those values and of one
    /// stand-in for every other value, and the tuple of stand-ins.
    fn special_points(
        &mut self,
        sorts: &[Sort],
        variables: &[SymbolId],
        body: TermId,
    ) -> Option<(Vec<Vec<Value>>, Vec<Value>)> {
        let (mut lists, mut stand_ins) = (Vec::new(), Vec::new());
        for (&variable, sort) in variables.iter().zip(sorts) {
            let mut points = Vec::new();
            self.compared_values(variable, variables, body, &mut points, 0)?;
            points.sort();
            points.dedup();
            let stand_in = random::other_than(&points, sort, self.model)?;
            points.push(stand_in.clone());
            stand_ins.push(stand_in);
            lists.push(points);
        }
        let count = lists
            .iter()
            .try_fold(1u64, |count, list| count.checked_mul(list.len() as u64))?;
        (count <= MAX_TABULATED).then(|| (tuples(&lists), stand_ins))
    }

    pub(super) fn compared_values(
        &mut self,
        variable: SymbolId,
        all: &[SymbolId],
        body: TermId,
        points: &mut Vec<Value>,
        depth: u32,
    ) -> Option<()> {
        let terms = self.terms;
        let is_variable = |term: TermId| terms.node(term).head == Head::Var(variable);
        if is_variable(body) || depth > 8 {
            return None;
        }
        for term in
            terms.postorder_where(&[body], |term| terms.node(term).free().contains(&variable))
        {
            self.spend(1).ok()?;
            let node = terms.node(term);
            for position in
                (0..node.args.len()).filter(|&position| is_variable(node.args[position]))
            {
                match node.head {
                    Head::Op(op, _) if op.name() == "=" && node.args.len() == 2 => {
                        let other = node.args[1 - position];
                        let mut free_variables = terms.node(other).free().iter();
                        free_variables
                            .all(|free| !all.contains(free))
                            .then_some(())?;
                        points.push(self.value(other).and_then(|value| value.key()).ok()?);
                    }
                    Head::Call(symbol) => {
                        let callee = self.definition(symbol)?;
                        self.compared_values(
                            *callee.params.get(position)?,
                            &callee.params,
                            callee.body,
                            points,
                            depth + 1,
                        )?;
                    }
                    _ => return None,
                }
            }
        }
        Some(())
    }

    /// What the model says that a partial operator gives here, if it says.
    pub(crate) fn completion(
        &mut self,
        name: &str,
        sorts: &[Sort],
        result: &Sort,
        args: &[Value],
    ) -> Option<Outcome> {
        let fits = |id: &&SymbolId| {
            let symbol = self.terms.symbol(**id);
            &*symbol.name == name && symbol.params == sorts && symbol.result == *result
        };
        let symbol = *self.model.helpers().iter().find(fits)?;
        Some(self.nested(|this| this.fill_at(&Fill::Symbol(symbol), args)))
    }
}
