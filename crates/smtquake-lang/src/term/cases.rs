//! Functions that are written as a list of cases: `(ite (= x 1) a (ite (= x 2) b c))`.

use super::{Args, Head, SymbolId, TermId, Terms};

/// Every term here is closed.
pub(crate) struct Cases {
    /// Each point, with a term for each variable, and the result there. The first that fits counts.
    pub listed: Vec<(Args, TermId)>,
    pub otherwise: TermId,
}

impl Terms {
    pub(crate) fn cases(&self, variables: &[SymbolId], body: TermId) -> Option<Cases> {
        let mut cases = Cases {
            listed: Vec::new(),
            otherwise: body,
        };
        while !self.node(cases.otherwise).is_closed() {
            let node = self.node(cases.otherwise);
            let ("ite", &[test, result, rest]) = (node.op_name(), &node.args[..]) else {
                return None;
            };
            self.node(result).is_closed().then_some(())?;
            cases
                .listed
                .push((self.tested_point(variables, test)?, result));
            cases.otherwise = rest;
        }
        Some(cases)
    }

    /// The closed terms of a test such as `(and (= x 1) (= y 2))`, which names each variable in order.
    fn tested_point(&self, variables: &[SymbolId], test: TermId) -> Option<Args> {
        let node = self.node(test);
        let equations = if node.op_name() == "and" {
            &node.args[..]
        } else {
            std::slice::from_ref(&test)
        };
        (equations.len() == variables.len()).then_some(())?;
        let other_side = |(&equation, &variable): (&TermId, &SymbolId)| {
            let node = self.node(equation);
            let ("=", &[left, right]) = (node.op_name(), &node.args[..]) else {
                return None;
            };
            (self.node(left).head == Head::Var(variable) && self.node(right).is_closed())
                .then_some(right)
        };
        equations.iter().zip(variables).map(other_side).collect()
    }
}
