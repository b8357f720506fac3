//! z3's proof terms: a rule is applied to the proofs of its premises, and then to its conclusion. The rules are
//! those of `Z3_decl_kind` in `z3_api.h`.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smtquake_lang::sexpr::Sexpr;

use super::dag::{Dag, Node, unquoted};
use super::{Notation, Promise, Proof};

const IMPLICATIONS: &str = "true-axiom mp refl symm trans trans* monotonicity quant-intro distributivity and-elim \
    not-or-elim rewrite rewrite* pull-quant push-quant elim-unused der quant-inst lemma unit-resolution iff-true \
    iff-false commutativity def-axiom";

/// What a proof term proves, and the hypotheses that are open in it.
#[derive(Clone)]
struct Proved {
    conclusion: Node,
    hypotheses: Rc<[Node]>,
}

pub fn read(reply: Sexpr) -> Option<Proof> {
    let mut proof = Proof::new(Notation::Z3);
    reply
        .items()
        .filter(|it| it.head() == Some("declare-fun"))
        .for_each(|it| proof.declare(it));
    let root = proof.dag.read(
        reply
            .items()
            .find(|it| it.head() == Some("proof"))?
            .item(1)?,
    );
    let mut all: FxHashMap<Node, Proved> = FxHashMap::default();
    for node in proof_terms(&proof.dag, root) {
        let premises = subproofs(&proof.dag, node)
            .iter()
            .map(|it| all.get(it))
            .collect::<Option<Vec<_>>>()?;
        let proved = match (proof.dag.name(node), &premises[..]) {
            // The step about a quantifier's body keeps its variables free.
            ("proof-bind" | "lambda", [inner]) => (*inner).clone(),
            _ => add_step(&mut proof, node, &premises)?,
        };
        all.insert(node, proved);
    }
    for &open in all.get(&root)?.hypotheses.iter() {
        proof.add("hypothesis", Promise::Asserted, Vec::new(), open);
    }
    Some(proof)
}

fn subproofs<'d>(dag: &'d Dag, node: Node) -> &'d [Node] {
    match dag.application(node) {
        ("proof-bind", all) => all,
        ("lambda", [_, body @ ..]) | (_, [body @ .., _]) => body,
        _ => &[],
    }
}

/// Each after its premises.
fn proof_terms(dag: &Dag, root: Node) -> Vec<Node> {
    let (mut seen, mut stack) = (FxHashSet::default(), vec![root]);
    while let Some(node) = stack.pop() {
        if seen.insert(node) {
            stack.extend(subproofs(dag, node));
        }
    }
    let mut all = Vec::from_iter(seen);
    all.sort_unstable();
    all
}

fn add_step(proof: &mut Proof, node: Node, proved: &[&Proved]) -> Option<Proved> {
    let dag = &mut proof.dag;
    let (name, conclusion) = (dag.name(node), *dag.application(node).1.last()?);
    let mut premises = Vec::from_iter(proved.iter().map(|it| it.conclusion));
    let mut hypotheses = Vec::from_iter(proved.iter().flat_map(|it| it.hypotheses.iter().copied()));
    hypotheses.sort_unstable();
    hypotheses.dedup();
    let is_implication = IMPLICATIONS.split_whitespace().any(|it| it == name);
    // A rule that is not documented may close hypotheses.
    if !is_implication && name != "th-lemma" {
        hypotheses.clear();
    }
    match (name, dag.application(conclusion)) {
        ("hypothesis", _) => {
            return Some(Proved {
                conclusion,
                hypotheses: [conclusion].into(),
            });
        }
        ("lemma", _) => {
            let negated = Vec::from_iter(hypotheses.drain(..).map(|it| dag.apply("not", &[it])));
            premises = vec![dag.clause(&negated)];
        }
        ("sk", (_, &[before, after])) => {
            let old = FxHashSet::from_iter(dag.below(&[before], |_| true));
            let new = dag.below(&[after], |it| !old.contains(&it));
            proof
                .skolems
                .extend(new.into_iter().filter_map(|it| dag.text(it)).map(unquoted));
        }
        _ => {}
    }
    let keeps_only_satisfiability = premises
        .iter()
        .chain([&conclusion])
        .any(|&it| dag.application(it).0 == "~");
    let promise = match name {
        _ if keeps_only_satisfiability => Promise::Nothing,
        "asserted" | "goal" => Promise::Asserted,
        "th-lemma" => Promise::Lemma,
        _ if is_implication => Promise::Implication,
        _ => Promise::Nothing,
    };
    let theory = dag
        .items(dag.items(node)[0])
        .get(2)
        .filter(|_| name == "th-lemma")
        .and_then(|&it| dag.text(it));
    let rule = theory.map_or(name.into(), |theory| format!("{name} {theory}"));
    // A lemma with a certificate has not been through the rewriter, which knows the values that are asserted.
    let is_rewritten = name.starts_with("rewrite")
        || (name == "th-lemma" && dag.items(dag.items(node)[0]).len() <= 3);
    proof.add(&rule, promise, premises, conclusion);
    proof.steps.last_mut()?.may_use_assertions = is_rewritten;
    Some(Proved {
        conclusion,
        hypotheses: hypotheses.into(),
    })
}
