//! What an operator's meaning is given: its arguments by type, and the evaluator's services.

use std::collections::{BTreeMap, BTreeSet};

use dashu_int::{IBig, UBig};

use crate::domain::float::{Float, Rounding};
use crate::domain::real::Real;
use crate::domain::regex::Regex;
use crate::id::TermId;
use crate::sort::Sort;
use crate::value::{BitVec, Entries, Fill, Outcome, Record, Table, Unknown, Value};

/// What a meaning asks of the evaluator, whose methods of these names say more.
pub trait Evaluate<'t> {
    fn sort_of(&self, term: TermId) -> &'t Sort;
    fn budget(&mut self) -> &mut u64;
    fn spend(&mut self, steps: usize) -> Result<(), Unknown>;
    fn allocate(&mut self, bytes: usize) -> Result<(), Unknown>;
    fn counted(&mut self, outcome: Outcome) -> Outcome;
    fn equal(&mut self, a: &Value, b: &Value) -> Result<bool, Unknown>;
    fn apply(&mut self, function: &Value, args: &[Value]) -> Outcome;
    fn table(&mut self, sort: &Sort, fill: Fill, entries: Entries) -> Outcome;
    fn store(&mut self, sort: &Sort, array: &Table, key: Vec<Value>, element: Value) -> Outcome;
    fn completion(
        &mut self,
        name: &str,
        sorts: &[Sort],
        result: &Sort,
        args: &[Value],
    ) -> Option<Outcome>;
}

pub struct Call<'c, 't> {
    pub evaluator: &'c mut dyn Evaluate<'t>,
    pub op_name: &'static str,
    pub sort: &'t Sort,
    pub arg_terms: &'t [TermId],
    pub indices: &'t [u32],
    pub args: &'c [Value],
}

/// A value of another sort than its term's cannot arise; if one did, it would decide nothing.
pub(crate) const ILL_SORTED: Unknown = Unknown::Undecided("a value of an unexpected sort");

macro_rules! accessors {
    ($($name:ident: $variant:ident => $type:ty,)*) => {$(
        pub fn $name(&self, position: usize) -> Result<&'c $type, Unknown> {
            if let Some(Value::$variant(inner)) = self.args.get(position) { Ok(inner) } else { Err(ILL_SORTED) }
        }
    )*};
}

impl<'c, 't> Call<'c, 't> {
    accessors! {
        truth: Bool => bool,
        int: Int => IBig,
        real: Real => Real,
        bits: BitVec => BitVec,
        float: Float => Float,
        rounding: Rounding => Rounding,
        field: Field => UBig,
        string: String => [u32],
        regex: Regex => Regex,
        seq: Seq => [Value],
        set: Set => BTreeSet<Value>,
        bag: Bag => BTreeMap<Value, IBig>,
        record: Record => Record,
        table: Table => Table,
    }

    /// Every argument through one accessor.
    pub fn all<T>(
        &self,
        get: impl Fn(&Self, usize) -> Result<T, Unknown>,
    ) -> Result<Vec<T>, Unknown> {
        (0..self.args.len())
            .map(|position| get(self, position))
            .collect()
    }

    pub fn arg_sort(&self, position: usize) -> &'t Sort {
        self.evaluator.sort_of(self.arg_terms[position])
    }

    /// Pays for work that grows with the arguments, before it is done.
    pub fn spend(&mut self, steps: usize) -> Result<(), Unknown> {
        self.evaluator.spend(steps)
    }

    /// The standard leaves the result open. The model may define it under this name, as z3 does.
    pub fn unspecified(&mut self, name_in_model: &str, args: &[Value]) -> Outcome {
        let sorts: Vec<Sort> = args
            .iter()
            .map(|arg| self.args.iter().position(|own| own == arg))
            .map(|position| self.arg_sort(position.unwrap_or(0)).clone())
            .collect();
        let open = Err(Unknown::Unspecified(self.op_name));
        self.evaluator
            .completion(name_in_model, &sorts, self.sort, args)
            .unwrap_or(open)
    }

    /// Solvers' documents differ or are silent on these arguments.
    pub fn disputed(&self) -> Outcome {
        Err(Unknown::Disputed(self.op_name))
    }
}

/// A bounded computation's result as an outcome.
pub(crate) fn decided(result: Option<impl Into<Value>>) -> Outcome {
    result.map(Into::into).ok_or(Unknown::Budget)
}

pub(crate) fn value(result: impl Into<Value>) -> Outcome {
    Ok(result.into())
}

/// Three-valued conjunction: one false decides it.
pub(crate) fn all_hold(
    truths: impl IntoIterator<Item = Result<bool, Unknown>>,
) -> Result<bool, Unknown> {
    let mut result = Ok(true);
    for truth in truths {
        match truth {
            Ok(false) => return Ok(false),
            Err(_) if result.is_ok() => result = truth,
            _ => {}
        }
    }
    result
}
