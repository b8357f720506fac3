//! Applications that the standard may leave open. cvc5's models are silent on them, but it answers `get-value`.

use super::{Evaluator, Unknown};
use crate::model::{Model, Point};
use crate::term::{Head, Node, TermId, Terms};
use crate::value::Value;

/// Whether any value at all may stand where the application is unspecified.
fn is_partial(node: &Node) -> bool {
    match node.op_name() {
        // With more arguments these are several applications.
        "/" | "div" => node.args.len() == 2,
        "mod" | "seq.nth" | "fp.to_ubv" | "fp.to_sbv" | "fp.to_real" | "nullable.val" => true,
        _ => matches!(node.head, Head::Select(..)),
    }
}

/// The closed applications under the formulas that are worth a `get-value`, inner ones first.
pub fn partial_applications(terms: &Terms, formulas: &[TermId]) -> Vec<TermId> {
    let mut found = terms.reachable(formulas);
    found.retain(|&term| terms.node(term).is_closed() && is_partial(terms.node(term)));
    found.sort();
    found
}

/// Takes a solver's word for an application's value, if the standard and the model leave it open.
pub(crate) fn state(
    terms: &Terms,
    model: &mut Model,
    application: TermId,
    value: TermId,
) -> Option<()> {
    let node = Some(terms.node(application)).filter(|node| is_partial(node))?;
    let mut evaluator = Evaluator::new(terms, model).with_budget(100_000);
    let args = node
        .args
        .iter()
        .map(|&arg| evaluator.value(arg).and_then(|value| value.key()).ok());
    let args = args.collect::<Option<Vec<_>>>()?;
    matches!(evaluator.combine(node, &args), Err(Unknown::Unspecified(_))).then_some(())?;
    let value = evaluator.value(value).ok()?;
    model.points.push(Point {
        application,
        args,
        value,
    });
    Some(())
}

impl Evaluator<'_> {
    /// The value that was stated for the same function at the same arguments.
    pub(super) fn stated(&self, node: &Node, args: &[Value]) -> Option<Value> {
        let sort = |&arg: &TermId| self.terms.sort(arg);
        let is_here = |point: &&Point| {
            let known = self.terms.node(point.application);
            point.args == args
                && known.head == node.head
                && known.args.iter().map(sort).eq(node.args.iter().map(sort))
        };
        self.model
            .points
            .iter()
            .find(is_here)
            .map(|point| point.value.clone())
    }
}
