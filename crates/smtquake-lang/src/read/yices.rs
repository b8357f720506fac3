//! The models that Yices prints without `--smt2-model-format`: `(= a @fun_1)` for each symbol, and
//! `(function @fun_1 (type …) (= (@fun_1 0) 5) (default 7))` for each array or function.

use rustc_hash::FxHashMap;

use super::scope::Binding;
use super::{ReadModel, Reader, Result, malformed, parts, symbol};
use crate::sexpr::Sexpr;
use crate::sort::Sort;
use crate::term::{Args, Cases, Definition, SymbolId, TermId};

/// The `function` entries by name, and the arrays that were made of them.
struct Functions<'f> {
    entries: FxHashMap<&'f str, Sexpr<'f>>,
    arrays: FxHashMap<(&'f str, Sort), TermId>,
}

impl Reader {
    pub(super) fn native_entries(&mut self, entries: &[Sexpr], read: &mut ReadModel) -> Result<()> {
        let named = |head| {
            let entries = entries
                .iter()
                .filter(move |entry| entry.head() == Some(head));
            entries.filter_map(|&entry| Some((entry.item(1)?.symbol()?, entry)))
        };
        let mut functions = Functions {
            entries: named("function").collect(),
            arrays: FxHashMap::default(),
        };
        for (name, entry) in named("=").chain(named("function")) {
            read.is_nonstandard = true;
            let Some(&Binding::Symbol(id)) = self.scope.terms.get(name).last() else {
                continue;
            };
            // A `function` entry may bear the name of the symbol itself.
            let Some(value) = entry.item(if entry.head() == Some("=") { 2 } else { 1 }) else {
                continue;
            };
            if self.terms.symbol(id).definition.is_none() {
                match self.native_definition(id, value, &mut functions) {
                    Ok(definition) => read.model.define(id, definition),
                    Err(error) => drop(read.skipped.get_or_insert(error)),
                }
            }
            self.ensure_room(entry)?;
        }
        Ok(())
    }

    fn native_definition<'f>(
        &mut self,
        id: SymbolId,
        value: Sexpr<'f>,
        functions: &mut Functions<'f>,
    ) -> Result<Definition> {
        let declared = self.terms.symbol(id).clone();
        if declared.params.is_empty() {
            return Ok(Definition {
                params: Vec::new(),
                body: self.native_value(value, &declared.result, functions)?,
            });
        }
        let cases = self.native_cases(value, &declared.params, &declared.result, functions)?;
        let params = declared.params.iter().enumerate();
        let variables: Vec<TermId> = params
            .map(|(n, sort)| self.terms.fresh_variable(&format!("x!{n}"), sort.clone()))
            .collect();
        let body = cases
            .listed
            .iter()
            .rev()
            .try_fold(cases.otherwise, |rest, (point, result)| {
                let tests = variables
                    .iter()
                    .zip(point)
                    .map(|(&variable, &part)| self.terms.op("=", &[variable, part]));
                let tests = tests.collect::<Option<Vec<_>>>()?;
                let test = self.terms.and(&tests);
                self.terms.op("ite", &[test, *result, rest])
            });
        Ok(Definition {
            params: self.terms.variables(&variables),
            body: body.ok_or_else(|| value.error("not a function"))?,
        })
    }

    /// It recurses only into the parts of the sort.
    fn native_value<'f>(
        &mut self,
        value: Sexpr<'f>,
        sort: &Sort,
        functions: &mut Functions<'f>,
    ) -> Result<TermId> {
        match (sort, value.symbol()) {
            (Sort::Uninterpreted(_), Some(name)) => self
                .new_member(name, sort.clone())
                .ok_or_else(|| value.error("not a member of its sort")),
            (Sort::Array(map), Some(name)) => {
                if let Some(&array) = functions.arrays.get(&(name, sort.clone())) {
                    return Ok(array);
                }
                let cases = self.native_cases(value, &map.params, &map.result, functions)?;
                let array = self
                    .array_of(&cases, sort)
                    .ok_or_else(|| value.error("not an array"))?;
                functions.arrays.insert((name, sort.clone()), array);
                Ok(array)
            }
            _ => self.term_of(value, sort),
        }
    }

    fn native_cases<'f>(
        &mut self,
        name: Sexpr<'f>,
        params: &[Sort],
        result: &Sort,
        functions: &mut Functions<'f>,
    ) -> Result<Cases> {
        let entry = functions.entries.get(symbol(name)?).copied();
        let entry = entry
            .ok_or_else(|| name.error(format!("the model has no function `{}`", name.brief())))?;
        let (mut listed, mut otherwise) = (Vec::new(), None);
        for part in entry
            .items()
            .skip(2)
            .filter(|part| part.head() != Some("type"))
        {
            if part.head() == Some("default") {
                let [_, value] = parts(part, "(default value)")?;
                otherwise = Some(self.native_value(value, result, functions)?);
                continue;
            }
            let [_, application, value] = parts(part, "(= (name argument…) value)")?;
            if part.head() != Some("=") || application.items().count() != params.len() + 1 {
                return Err(malformed(part, "(= (name argument…) value)"));
            }
            let arguments = application.items().skip(1).zip(params);
            let point = arguments.map(|(it, sort)| self.native_value(it, sort, functions));
            listed.push((
                point.collect::<Result<Args>>()?,
                self.native_value(value, result, functions)?,
            ));
        }
        Ok(Cases {
            listed,
            otherwise: otherwise.ok_or_else(|| entry.error("this function has no default"))?,
        })
    }

    /// The cases as `store`s on a constant array.
    pub(super) fn array_of(&mut self, cases: &Cases, sort: &Sort) -> Option<TermId> {
        let constant = self.terms.op_as("const", &[cases.otherwise], Some(sort))?;
        cases
            .listed
            .iter()
            .rev()
            .try_fold(constant, |array, (index, element)| {
                self.terms
                    .op("store", &[&[array], &index[..], &[*element]].concat())
            })
    }
}
