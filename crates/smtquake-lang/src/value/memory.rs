//! Estimates of the memory that values take.

use dashu_base::BitTest;

use super::{Fill, Table, Value};
use crate::memory::if_unshared;

fn unshared_items<'v>(items: impl IntoIterator<Item = &'v Value>) -> usize {
    items
        .into_iter()
        .map(|item| size_of::<Value>() + item.unshared_bytes())
        .sum()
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
            Value::Float(float) => if_unshared(float, |it| {
                size_of_val(it) + it.format().significand as usize / 8
            }),
            Value::String(word) => if_unshared(word, size_of_val),
            Value::Regex(language) => language.unshared_bytes(),
            Value::Seq(items) => if_unshared(items, |items| unshared_items(items)),
            Value::Set(members) => if_unshared(members, |members| unshared_items(members)),
            Value::Bag(members) => if_unshared(members, |members| {
                let counts = members
                    .values()
                    .map(|count| size_of_val(count) + count.bit_len() / 8);
                unshared_items(members.keys()) + counts.sum::<usize>()
            }),
            Value::Record(record) => {
                if_unshared(record, |it| size_of_val(it) + unshared_items(&it.fields))
            }
            Value::Table(table) => if_unshared(table, |table| {
                size_of::<Table>() + unshared_items(Fill::values(&table.fill))
            }),
            _ => self.cloned_bytes(),
        }
    }
}
