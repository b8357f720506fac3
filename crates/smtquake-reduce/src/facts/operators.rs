//! The one place that asks the operator table for the sort of a built-in operator's result.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smtquake_lang::read::read_script;
use smtquake_lang::theory::{self, OpRef};
use smtquake_lang::{Command, Sort as TableSort};

use super::Sort;
use crate::document::Node;

#[derive(Clone)]
pub(super) enum Typing {
    Sort(Sort),
    IllSorted,
    Unknown,
}

#[derive(Default)]
pub(super) struct Operators<'d> {
    /// The sorts that the document declares, which the table sees as uninterpreted.
    pub own_sorts: Vec<&'d str>,
    table_sorts: FxHashMap<Sort, Option<TableSort>>,
    known: FxHashMap<(&'d str, Vec<Option<Sort>>), Typing>,
}

impl<'d> Operators<'d> {
    /// `operator` is a literal, a name or `(_ name index…)`. An argument's sort may be unknown.
    pub fn result_sort(&mut self, operator: Node<'d>, arguments: Vec<Option<Sort>>) -> Typing {
        let spelling = match operator.text() {
            // One literal stands for all of its sort, which keeps the memory of answers small.
            text if text.bytes().all(|byte| byte.is_ascii_digit()) => "0",
            text if text.starts_with('"') => "\"\"",
            text => text,
        };
        let key = (spelling, arguments);
        if let Some(typing) = self.known.get(&key) {
            return typing.clone();
        }
        let typing = if key.1.is_empty() {
            constant(spelling)
        } else {
            self.application(operator, &key.1)
        };
        self.known.insert(key, typing.clone());
        typing
    }

    fn application(&mut self, operator: Node, arguments: &[Option<Sort>]) -> Typing {
        let name = if operator.head() == "_" {
            operator.item(1)
        } else {
            Some(operator)
        };
        let rows = name.and_then(Node::symbol).map_or(&[][..], theory::named);
        let written = operator.items().skip(2);
        let indices: Option<Vec<u32>> = written.map(|index| index.text().parse().ok()).collect();
        let table_sorts = arguments.iter().map(|sort| self.table_sort(sort.as_ref()?));
        let sorts: Option<Vec<TableSort>> = table_sorts.collect();
        let (Some(indices), Some(sorts), false) = (indices, sorts, rows.is_empty()) else {
            return only_result(rows);
        };
        let sorts: Vec<&TableSort> = sorts.iter().collect();
        let check = |row: &OpRef| match sorts[..] {
            [only] if row.allows_single => row.check(&indices, &[only, only], None),
            _ => None,
        };
        let typing = rows
            .iter()
            .find_map(|row| row.check(&indices, &sorts, None).or_else(|| check(row)));
        typing.map_or(Typing::IllSorted, |typing| {
            Typing::Sort(typing.result.to_string().into())
        })
    }

    fn table_sort(&mut self, sort: &Sort) -> Option<TableSort> {
        let read = || {
            let own = self.own_sorts.iter().filter(|name| sort.contains(**name));
            let declarations: String = own
                .flat_map(|name| ["(declare-sort ", name, " 0)"])
                .collect();
            let script = read_script(&format!("{declarations}(declare-const x {sort})")).ok()?;
            let Command::Declare(symbol) = script.commands.last()? else {
                return None;
            };
            Some(script.terms.symbol(*symbol).sort())
        };
        let entry = self.table_sorts.entry(sort.clone()).or_insert_with(read);
        entry.clone()
    }
}

fn constant(spelling: &str) -> Typing {
    let sort = read_script(&format!("(get-value ({spelling}))"))
        .ok()
        .and_then(|script| {
            let term = *script.roots().first()?;
            Some(script.terms.sort(term).to_string())
        });
    sort.map_or(Typing::Unknown, |sort| Typing::Sort(sort.into()))
}

/// The result of an operator that has the same one whatever its arguments are.
fn only_result(rows: &[OpRef]) -> Typing {
    use TableSort::{Bool, Int, Real, RegLan, Seq, String};
    let probes = [Bool, Int, Real, String, RegLan, Seq(Arc::new(Int))];
    let fitting = probes
        .iter()
        .filter(|sort| rows.iter().any(|row| row.may_give(sort)));
    match fitting.collect::<Vec<_>>()[..] {
        [only] if !matches!(only, Seq(_)) => Typing::Sort(only.to_string().into()),
        _ => Typing::Unknown,
    }
}
