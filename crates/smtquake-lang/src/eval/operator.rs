//! Calls an operator's meaning, and gives it what it asks of the evaluator.

use super::{Evaluator, Outcome, Unknown};
use crate::operator::{Call, Evaluate, OpRef};
use crate::sort::Sort;
use crate::term::{Node, TermId};
use crate::value::{Entries, Fill, Table, Value};

impl<'t> Evaluator<'t> {
    pub(super) fn meaning(
        &mut self,
        op: OpRef,
        node: &'t Node,
        indices: &'t [u32],
        args: &[Value],
    ) -> Outcome {
        let (op_name, sort, arg_terms) = (op.name(), &node.sort, &node.args[..]);
        (op.meaning)(&mut Call {
            evaluator: self,
            op_name,
            sort,
            arg_terms,
            indices,
            args,
        })
    }
}

impl<'t> Evaluate<'t> for Evaluator<'t> {
    fn sort_of(&self, term: TermId) -> &'t Sort {
        self.terms.sort(term)
    }
    fn budget(&mut self) -> &mut u64 {
        &mut self.budget
    }
    fn spend(&mut self, steps: usize) -> Result<(), Unknown> {
        Evaluator::spend(self, steps)
    }
    fn allocate(&mut self, bytes: usize) -> Result<(), Unknown> {
        Evaluator::allocate(self, bytes)
    }
    fn counted(&mut self, outcome: Outcome) -> Outcome {
        Evaluator::counted(self, outcome)
    }
    fn equal(&mut self, a: &Value, b: &Value) -> Result<bool, Unknown> {
        Evaluator::equal(self, a, b)
    }
    fn apply(&mut self, function: &Value, args: &[Value]) -> Outcome {
        Evaluator::apply(self, function, args)
    }
    fn table(&mut self, sort: &Sort, fill: Fill, entries: Entries) -> Outcome {
        Evaluator::table(self, sort, fill, entries)
    }
    fn store(&mut self, sort: &Sort, array: &Table, key: Vec<Value>, element: Value) -> Outcome {
        Evaluator::store(self, sort, array, key, element)
    }
    fn completion(
        &mut self,
        name: &str,
        sorts: &[Sort],
        result: &Sort,
        args: &[Value],
    ) -> Option<Outcome> {
        Evaluator::completion(self, name, sorts, result, args)
    }
}
