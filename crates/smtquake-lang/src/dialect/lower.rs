//! Says a script in the plainer terms that a solver takes, with the same meaning.

use std::sync::Arc;

use super::Dialect;
use crate::logic::Features;
use crate::script::{Command, Script};
use crate::term::{TermId, Terms};
use crate::theory::OpRef;

/// Pairs grow with the square of the arguments.
const MOST_DISTINCT: usize = 100;

impl Dialect {
    /// Gives the script a logic in which the solver takes it, and two arguments to each operator that may not
    /// have more. Definitions stay as they are.
    pub fn lower(&self, script: &mut Script, features: &Features) {
        if script
            .logic()
            .is_some_and(|logic| !self.takes_in(logic, features))
            && let Some(logic) = self.widest_logic(features)
        {
            script.set_logic(logic);
        }
        let binary: Vec<OpRef> = features
            .variadic
            .iter()
            .copied()
            .filter(|op| !self.is_variadic(op))
            .collect();
        if binary.is_empty() {
            return;
        }
        let mut terms = Terms::fork(&script.terms);
        let change = |terms: &mut Terms, term: TermId| {
            let node = terms.node(term).clone();
            let op = node
                .op()
                .filter(|op| node.args.len() > 2 && binary.contains(op));
            op.and_then(|op| in_pairs(terms, op, &node.args))
                .unwrap_or(term)
        };
        let roots = Vec::from_iter(script.commands.iter_mut().flat_map(Command::terms_mut));
        let lowered = terms.rewrite(&Vec::from_iter(roots.iter().map(|root| **root)), change);
        roots
            .into_iter()
            .zip(lowered)
            .for_each(|(root, new)| *root = new);
        script.terms = Arc::new(terms);
    }
}

fn in_pairs(terms: &mut Terms, op: OpRef, args: &[TermId]) -> Option<TermId> {
    let mut apply = |left, right| terms.op(op.name(), &[left, right]);
    let links: Option<Vec<TermId>> = match op.name() {
        "=>" => {
            let (last, others) = args.split_last()?;
            return others
                .iter()
                .try_rfold(*last, |right, &left| apply(left, right));
        }
        "distinct" if args.len() > MOST_DISTINCT => return None,
        "distinct" => {
            let pairs = (0..args.len()).flat_map(|right| (0..right).map(move |left| (left, right)));
            pairs
                .map(|(left, right)| apply(args[left], args[right]))
                .collect()
        }
        name if name == "="
            || (op.signature.ends_with("Bool") && !op.signature.starts_with("Bool")) =>
        {
            args.windows(2)
                .map(|pair| apply(pair[0], pair[1]))
                .collect()
        }
        _ => {
            return args[1..]
                .iter()
                .try_fold(args[0], |left, &right| apply(left, right));
        }
    };
    links?
        .into_iter()
        .reduce(|left, right| terms.and(&[left, right]))
}

#[test]
fn a_solver_for_pairs_in_one_logic_gets_pairs_in_that_logic() {
    use crate::read::read_script;
    let accepts = |text: &str| {
        let script = read_script(text).unwrap();
        Some(script.logic() == Some("QF_LRA") && Features::of_script(&script).variadic.is_empty())
    };
    let dialect = Dialect::probing(Box::new(accepts), true);
    for (formula, lowered) in [
        (
            "(< x 1.0 (- x 2.0 3.0))",
            "(and (< x 1.0) (< 1.0 (- (- x 2.0) 3.0)))",
        ),
        (
            "(=> p true (xor p false p))",
            "(=> p (=> true (xor (xor p false) p)))",
        ),
        (
            "(distinct x 1.0 2.0)",
            "(and (and (distinct x 1.0) (distinct x 2.0)) (distinct 1.0 2.0))",
        ),
        ("(= p true false)", "(and (= p true) (= true false))"),
    ] {
        let mut script = read_script(&format!(
            "(set-logic ALL)(declare-const x Real)(declare-const p Bool)(assert {formula})"
        ))
        .unwrap();
        let features = Features::of_script(&script);
        assert_eq!(dialect.lacks(&features), None);
        dialect.lower(&mut script, &features);
        let text = crate::printer::Printer::new(&script.terms, &dialect).script(&script.commands);
        assert!(
            text.starts_with("(set-logic QF_LRA)") && text.contains(lowered),
            "{text}"
        );
    }
}
