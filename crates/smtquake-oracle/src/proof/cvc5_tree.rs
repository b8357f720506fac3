//! cvc5's proofs as it holds them, `(RULE :conclusion F premise… :args (…))`. Older releases print these by default.

use rustc_hash::FxHashSet;
use smtquake_lang::sexpr::Sexpr;

use super::dag::{Dag, Node};
use super::{Notation, Promise, Proof, cvc5_rules};

struct Application<'d, 't> {
    rule: &'t str,
    conclusion: Node,
    premises: &'d [Node],
    arguments: &'d [Node],
}

fn parts<'d, 't>(dag: &'d Dag<'t>, node: Node) -> Option<Application<'d, 't>> {
    let (rule, [keyword, conclusion, rest @ ..]) = dag.application(node) else {
        return None;
    };
    let (premises, arguments) = match rest {
        [premises @ .., keyword, arguments] if dag.text(*keyword) == Some(":args") => {
            (premises, dag.items(*arguments))
        }
        _ => (rest, &[][..]),
    };
    (dag.text(*keyword) == Some(":conclusion")).then_some(Application {
        rule,
        conclusion: *conclusion,
        premises,
        arguments,
    })
}

pub fn read(reply: Sexpr) -> Option<Proof> {
    let mut proof = Proof::new(Notation::Cvc5);
    let mut root = proof.dag.read(reply.items().last()?);
    let mut assumed = Vec::new();
    // The outermost scopes close the script's definitions and assertions.
    while let Application {
        rule: "SCOPE",
        premises: &[inner],
        arguments,
        ..
    } = parts(&proof.dag, root)?
    {
        assumed.extend(arguments);
        root = inner;
    }
    for formula in assumed {
        proof.add("assume", Promise::Asserted, Vec::new(), formula);
    }
    let (mut seen, mut stack) = (FxHashSet::default(), vec![root]);
    while let Some(node) = stack.pop() {
        if seen.insert(node) {
            stack.extend(parts(&proof.dag, node)?.premises);
        }
    }
    let mut all = Vec::from_iter(seen);
    all.sort_unstable();
    for node in all {
        let (dag, step) = (&proof.dag, parts(&proof.dag, node)?);
        let first_argument = step.arguments.first().map_or("", |&it| dag.name(it));
        let (rule, promise) = match step.rule {
            "ASSUME" => continue,
            "TRUST" => cvc5_rules::of_trusted(first_argument),
            "DSL_REWRITE" => (first_argument.into(), Promise::Implication),
            rule => (
                rule.to_lowercase(),
                cvc5_rules::of_rule(&rule.to_lowercase()),
            ),
        };
        let premises = step
            .premises
            .iter()
            .map(|&it| Some(parts(dag, it)?.conclusion))
            .collect::<Option<_>>()?;
        proof.add(&rule, promise, premises, step.conclusion);
    }
    Some(proof)
}
