//! z3's log of the clauses that it assumes and infers. z3's own checker holds each inferred one against all those
//! before it, so none is promised to hold alone.

use rustc_hash::{FxHashMap, FxHashSet};
use smtquake_lang::sexpr::Forest;

use super::{Node, Notation, Promise, Proof};

/// z3 logs a clause again without the literals that are false in the branch that it is in, even if none is left.
#[derive(Default)]
struct Clauses {
    all: Vec<Vec<Node>>,
    by_literal: FxHashMap<Node, Vec<usize>>,
}

impl Clauses {
    fn add(&mut self, sorted: Vec<Node>) {
        sorted
            .iter()
            .for_each(|&it| self.by_literal.entry(it).or_default().push(self.all.len()));
        self.all.push(sorted);
    }

    fn has_more_than(&self, literals: &[Node]) -> bool {
        let with = |literal| self.by_literal.get(literal).map_or(&[][..], Vec::as_slice);
        let has_all = |&clause: &usize| {
            literals
                .iter()
                .all(|it| self.all[clause].binary_search(it).is_ok())
        };
        literals
            .iter()
            .map(with)
            .min_by_key(|it| it.len())
            .is_none_or(|rarest| rarest.iter().any(has_all))
    }
}

pub fn read<'t>(forest: &'t Forest<'t>) -> Proof<'t> {
    let mut proof = Proof::new(Notation::Z3);
    let (mut seen, mut earlier) = (FxHashSet::default(), Clauses::default());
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
                literals.dedup();
                literals.retain(|&it| proof.dag.text(it) != Some("false"));
                let clause = proof.dag.clause(&literals);
                match hint {
                    _ if !seen.insert(clause) => {}
                    None => proof.assumed.push(clause),
                    // A learnt clause rests on all the others, which the log does not name.
                    Some("rup") => proof.add("infer rup", Promise::Nothing, Vec::new(), clause),
                    Some(hint) if earlier.has_more_than(&literals) => proof.add(
                        &format!("infer {hint}"),
                        Promise::Nothing,
                        Vec::new(),
                        clause,
                    ),
                    Some(hint) => proof.add(
                        &format!("infer {hint}"),
                        Promise::Consequence,
                        Vec::new(),
                        clause,
                    ),
                }
                earlier.add(literals);
            }
            _ => {}
        }
    }
    proof
}
