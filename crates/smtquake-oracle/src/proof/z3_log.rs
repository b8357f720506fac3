//! z3's log of the clauses that it assumes and infers. z3's own checker holds each inferred one against all those
//! before it, so none is promised to hold alone.

use smtquake_lang::sexpr::Forest;

use super::{Notation, Promise, Proof};

pub fn read<'t>(forest: &'t Forest<'t>) -> Proof<'t> {
    let mut proof = Proof::new(Notation::Z3);
    let mut seen = rustc_hash::FxHashSet::default();
    for command in forest.roots() {
        match (command.head(), command.exactly()) {
            (Some("declare-fun"), _) => proof.declare(command),
            (Some("define-const"), Some([_, name, _, term])) => {
                let node = proof.dag.read(term);
                proof.dag.abbreviate(name.text(), node);
            }
            (Some(kind @ ("assume" | "infer")), _) => {
                let mut literals =
                    Vec::from_iter(command.items().skip(1).map(|it| proof.dag.read(it)));
                let hint = literals
                    .pop_if(|_| kind == "infer")
                    .map(|it| proof.dag.name(it));
                literals.sort_unstable();
                let clause = proof.dag.clause(&literals);
                match hint {
                    _ if !seen.insert(clause) => {}
                    None => proof.assumed.push(clause),
                    // A learnt clause rests on all the others, which the log does not name.
                    Some("rup") => proof.add("infer rup", Promise::Nothing, Vec::new(), clause),
                    Some(hint) => proof.add(
                        &format!("infer {hint}"),
                        Promise::Consequence,
                        Vec::new(),
                        clause,
                    ),
                }
            }
            _ => {}
        }
    }
    proof
}
