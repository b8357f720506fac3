//! Estimates of the memory that values and sorts take, for the limits on evaluating and on reading.
//!
//! A part that has a second owner existed before, and was counted then.

use std::sync::Arc;

use dashu_base::BitTest;

use crate::sort::Sort;
use crate::value::{Fill, Table, Value};

/// What an allocation costs besides its contents, with the counters of an `Arc`.
pub(crate) const ALLOCATION: usize = 32;

/// What `count` gives, and the allocation itself, if nothing else owns it.
pub(crate) fn if_unshared<T: ?Sized>(part: &Arc<T>, count: impl FnOnce(&T) -> usize) -> usize {
    if Arc::strong_count(part) == 1 { ALLOCATION + count(part) } else { 0 }
}

fn unshared_items<'v>(items: impl IntoIterator<Item = &'v Value>) -> usize {
    items.into_iter().map(|item| size_of::<Value>() + item.unshared_bytes()).sum()
}

impl Value {
    /// The heap memory that each clone takes. Only the digits of numbers are not shared.
    pub(crate) fn cloned_bytes(&self) -> usize {
        match self {
            Value::Int(number) => number.bit_len() / 8,
            Value::Real(real) => real.as_rational().map_or(0, |_| real.unshared_bytes()),
            Value::BitVec(bits) => bits.bits.bit_len() / 8,
            Value::Field(residue) => residue.bit_len() / 8,
            _ => 0,
        }
    }

    /// The steps that copying this value into a collection costs.
    pub(crate) fn copy_steps(&self) -> usize {
        1 + self.cloned_bytes() / 64
    }

    /// The heap memory that this value alone holds. A table's entries are counted when they are made.
    pub(crate) fn unshared_bytes(&self) -> usize {
        match self {
            Value::Real(real) => real.unshared_bytes(),
            Value::Float(float) => {
                if_unshared(float, |it| size_of_val(it) + it.format().significand as usize / 8)
            }
            Value::String(word) => if_unshared(word, size_of_val),
            Value::Regex(language) => language.unshared_bytes(),
            Value::Seq(items) => if_unshared(items, |items| unshared_items(items)),
            Value::Set(members) => if_unshared(members, |members| unshared_items(members)),
            Value::Bag(members) => if_unshared(members, |members| {
                let counts = members.values().map(|count| size_of_val(count) + count.bit_len() / 8);
                unshared_items(members.keys()) + counts.sum::<usize>()
            }),
            Value::Record(record) => if_unshared(record, |it| size_of_val(it) + unshared_items(&it.fields)),
            Value::Table(table) => {
                if_unshared(table, |table| size_of::<Table>() + unshared_items(Fill::values(&table.fill)))
            }
            _ => self.cloned_bytes(),
        }
    }
}

impl Sort {
    /// The heap memory that this sort alone holds.
    pub(crate) fn unshared_bytes(&self) -> usize {
        let parts = || self.parts().map(|part| size_of::<Sort>() + part.unshared_bytes()).sum::<usize>();
        match self {
            Sort::Array(map) | Sort::Fun(map) => if_unshared(map, |it| size_of_val(it) + parts()),
            Sort::Seq(element) | Sort::Set(element) | Sort::Bag(element) => if_unshared(element, |_| parts()),
            Sort::Tuple(fields) => if_unshared(fields, |it| size_of_val(it) + parts()),
            Sort::Uninterpreted(applied) => if_unshared(applied, |it| size_of_val(it) + parts()),
            Sort::Sibling(applied) => if_unshared(applied, |it| size_of_val(it) + parts()),
            Sort::Datatype(datatype) => if_unshared(datatype, |it| size_of_val(it) + parts()),
            _ => 0,
        }
    }
}
