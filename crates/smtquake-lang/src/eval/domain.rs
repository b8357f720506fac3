//! How many values a sort has, and listing them where they are few.

use std::sync::Arc;

use dashu_int::UBig;

use super::Evaluator;
use crate::domain::float::{Float, Rounding};
use crate::model::Model;
use crate::sort::Sort;
use crate::value::{BitVec, Fill, Size, Value};

const VAST_BITS: u64 = 40;

fn bounded(count: Option<u64>) -> Size {
    count
        .filter(|count| count >> VAST_BITS == 0)
        .map_or(Size::Vast, Size::Exactly)
}

/// Every sort has a value, so one vast part makes a sum or a product vast.
fn combine(a: Size, b: Size, arithmetic: fn(u64, u64) -> Option<u64>) -> Size {
    match (a, b) {
        (Size::Exactly(a), Size::Exactly(b)) => bounded(arithmetic(a, b)),
        (Size::Vast, _) | (_, Size::Vast) => Size::Vast,
        _ => Size::Open,
    }
}

fn power(base: Size, exponent: Size) -> Size {
    match (base, exponent) {
        (Size::Exactly(1) | Size::Open, _) => base,
        _ => combine(base, exponent, |base, exponent| {
            base.checked_pow(exponent.try_into().ok()?)
        }),
    }
}

struct Counter<'m> {
    model: &'m Model,
    /// The datatypes being counted: meeting one again means that it is recursive.
    path: Vec<Sort>,
    fuel: u32,
}

impl Counter<'_> {
    fn product(&mut self, sorts: &[Sort]) -> Size {
        let mut total = Size::Exactly(1);
        for sort in sorts {
            if total != Size::Vast {
                total = combine(total, self.count(sort), u64::checked_mul);
            }
        }
        total
    }

    fn count(&mut self, sort: &Sort) -> Size {
        if self.fuel == 0 || self.path.len() > 64 || sort.is_too_large() {
            return Size::Open;
        }
        self.fuel -= 1;
        match sort {
            Sort::Bool => Size::Exactly(2),
            Sort::RoundingMode => Size::Exactly(5),
            Sort::BitVec(width) => bounded(1u64.checked_shl(*width)),
            Sort::Float(format) => {
                let patterns = 1u64.checked_shl(format.exponent + format.significand);
                bounded(patterns.map(|patterns| patterns - (1 << format.significand) + 3))
            }
            Sort::Field(order) => bounded(u64::try_from(&**order).ok()),
            Sort::Array(map) | Sort::Fun(map) => {
                power(self.count(&map.result), self.product(&map.params))
            }
            Sort::Set(element) => power(Size::Exactly(2), self.count(element)),
            Sort::Tuple(parts) => self.product(parts),
            Sort::Uninterpreted(_) => self
                .model
                .universe(sort)
                .map_or(Size::Open, |size| Size::Exactly(size.into())),
            Sort::Datatype(_) if self.path.contains(sort) => Size::Vast,
            Sort::Datatype(datatype) => {
                self.path.push(sort.clone());
                let mut total = Size::Exactly(0);
                for constructor in 0..datatype.constructors().len() as u32 {
                    if total != Size::Vast {
                        total = combine(
                            total,
                            self.product(&datatype.fields(constructor)),
                            u64::checked_add,
                        );
                    }
                }
                self.path.pop();
                total
            }
            Sort::Parameter(_) | Sort::Sibling(_) => Size::Open,
            Sort::Int | Sort::Real | Sort::String | Sort::RegLan | Sort::Seq(_) | Sort::Bag(_) => {
                Size::Vast
            }
        }
    }
}

/// How many tuples of these sorts there are under the model's universes.
pub fn size(sorts: &[Sort], model: &Model) -> Size {
    Counter {
        model,
        path: Vec::new(),
        fuel: 10_000,
    }
    .product(sorts)
}

/// Every way to take one value from each list.
pub(super) fn tuples(lists: &[Vec<Value>]) -> Vec<Vec<Value>> {
    lists.iter().fold(vec![Vec::new()], |prefixes, list| {
        let longer = |prefix: &Vec<Value>| {
            list.iter()
                .map(|value| [prefix, std::slice::from_ref(value)].concat())
                .collect::<Vec<_>>()
        };
        prefixes.iter().flat_map(longer).collect()
    })
}

impl Evaluator<'_> {
    pub fn size(&self, sorts: &[Sort]) -> Size {
        size(sorts, self.model)
    }

    /// Every tuple of these sorts, if there are at most `most`.
    pub fn enumerate(&mut self, sorts: &[Sort], most: u64) -> Option<Vec<Vec<Value>>> {
        let Size::Exactly(count) = self.size(sorts) else {
            return None;
        };
        (count <= most).then_some(())?;
        self.spend(count as usize * sorts.len()).ok()?;
        Some(tuples(
            &sorts
                .iter()
                .map(|sort| self.values_of(sort, most))
                .collect::<Option<Vec<_>>>()?,
        ))
    }

    fn values_of(&mut self, sort: &Sort, most: u64) -> Option<Vec<Value>> {
        let Size::Exactly(count) = self.size(std::slice::from_ref(sort)) else {
            return None;
        };
        Some(match sort {
            Sort::Bool => vec![false.into(), true.into()],
            Sort::RoundingMode => Rounding::ALL.into_iter().map(Value::Rounding).collect(),
            Sort::BitVec(width) => (0..count)
                .map(|bits| BitVec::new(*width, bits.into()).into())
                .collect(),
            Sort::Float(format) => {
                let all = (0..1u64 << (format.exponent + format.significand))
                    .map(|bits| Float::from_bits(*format, &UBig::from(bits)));
                all.filter(|float| !float.is_nan())
                    .chain([Float::nan(*format)])
                    .map(Value::from)
                    .collect()
            }
            Sort::Field(_) => (0..count)
                .map(|residue| Value::Field(residue.into()))
                .collect(),
            Sort::Uninterpreted(_) => (0..count as u32).map(Value::Member).collect(),
            Sort::Tuple(parts) => self
                .enumerate(parts, most)?
                .into_iter()
                .map(|fields| Value::record(0, fields).ok())
                .collect::<Option<_>>()?,
            Sort::Datatype(datatype) => {
                let mut values = Vec::new();
                for constructor in 0..datatype.constructors().len() as u32 {
                    for fields in self.enumerate(&datatype.fields(constructor), most)? {
                        values.push(Value::record(constructor, fields).ok()?);
                    }
                }
                values
            }
            Sort::Set(element) => {
                let members = self.values_of(element, most)?;
                let subset = |mask: u64| {
                    members
                        .iter()
                        .enumerate()
                        .filter(move |(i, _)| mask >> i & 1 == 1)
                        .map(|(_, member)| member.clone())
                };
                (0..count)
                    .map(|mask| Value::Set(Arc::new(subset(mask).collect())))
                    .collect()
            }
            Sort::Array(map) | Sort::Fun(map) => {
                let keys = self.enumerate(&map.params, most)?;
                let elements = self.values_of(&map.result, most)?;
                let fill = Fill::Value(elements.first()?.clone());
                let rows = tuples(&vec![elements; keys.len()]).into_iter();
                rows.map(|row| {
                    self.table(sort, fill.clone(), keys.iter().cloned().zip(row).collect())
                        .ok()
                })
                .collect::<Option<_>>()?
            }
            _ => return None,
        })
    }
}
