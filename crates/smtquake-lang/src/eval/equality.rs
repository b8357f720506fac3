//! SMT-LIB's `=` on values, which is more than having the same form.

use super::{Evaluator, Unknown};
use crate::operator::{ILL_SORTED, all_hold};
use crate::theory::compare;
use crate::value::{Fill, Size, Value};

impl Evaluator<'_> {
    pub fn equal(&mut self, a: &Value, b: &Value) -> Result<bool, Unknown> {
        self.spend(a.comparison_steps(b))?;
        if a == b {
            return Ok(true);
        }
        match (a, b) {
            (Value::Real(_), Value::Real(_)) => compare(a, b).map(|order| order.is_eq()),
            (Value::Regex(a), Value::Regex(b)) => {
                a.equivalent(b, &mut self.budget).ok_or(Unknown::Budget)
            }
            _ if a.is_canonical() && b.is_canonical() => Ok(false),
            (Value::Seq(a), Value::Seq(b)) => self.all_equal(a, b),
            (Value::Record(a), Value::Record(b)) => {
                Ok(a.constructor == b.constructor && self.all_equal(&a.fields, &b.fields)?)
            }
            _ => self.nested(|this| this.tables_equal(a, b)),
        }
    }

    fn all_equal(&mut self, a: &[Value], b: &[Value]) -> Result<bool, Unknown> {
        Ok(a.len() == b.len()
            && self.nested(|this| all_hold(a.iter().zip(b).map(|(a, b)| this.equal(a, b))))?)
    }

    fn tables_equal(&mut self, a: &Value, b: &Value) -> Result<bool, Unknown> {
        let (Value::Table(left), Value::Table(right)) = (a, b) else {
            return Err(ILL_SORTED);
        };
        let keys: std::collections::BTreeSet<_> =
            left.entries.keys().chain(right.entries.keys()).collect();
        self.spend(keys.len())?;
        let listed = all_hold(keys.iter().map(|key| {
            let (a, b) = (self.apply(a, key)?, self.apply(b, key)?);
            self.equal(&a, &b)
        }));
        let elsewhere = match (&left.fill, &right.fill, left.domain) {
            (_, _, Size::Exactly(size)) if keys.len() as u64 >= size => Ok(true),
            (a, b, _) if a == b => Ok(true),
            (Fill::Value(a), Fill::Value(b), domain) => match self.equal(a, b) {
                // The listed keys may be the whole universe.
                Ok(false) if keys.len() as u64 >= domain.least() => {
                    Err(Unknown::Undecided("whether a universe has more members"))
                }
                same => same,
            },
            _ => self.equal_pointwise(a, b, [left, right]),
        };
        all_hold([listed, elsewhere])
    }
}
