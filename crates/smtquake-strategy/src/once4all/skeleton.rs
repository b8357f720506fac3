//! A formula's skeleton: its quantifiers and connectives, down to the atoms.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use smtquake_lang::term::{Args, Binder};
use smtquake_lang::theory::Theory;
use smtquake_lang::{Head, Sort, TermId, Terms};

use crate::grammar::scope::scopes;

pub(super) struct Skeleton {
    /// Inner ones first.
    bones: Vec<TermId>,
    pub atoms: Vec<Atom>,
}

pub(super) struct Atom {
    pub term: TermId,
    /// The variables that are bound wherever it occurs.
    pub scope: Vec<TermId>,
}

/// Which of a formula's arguments are its subformulas; none for an atom.
fn subformulas(terms: &Terms, formula: TermId) -> Range<usize> {
    let node = terms.node(formula);
    let is_boolean = || node.args.iter().all(|&arg| *terms.sort(arg) == Sort::Bool);
    match node.head {
        Head::Op(op, _) if op.theory == Theory::Core && is_boolean() => 0..node.args.len(),
        Head::Bind(Binder::Forall | Binder::Exists, count) => count as usize..node.args.len(),
        Head::Note(_) => 0..1,
        _ => 0..0,
    }
}

impl Skeleton {
    pub fn of(terms: &Terms, assertions: &[TermId]) -> Skeleton {
        let bones = terms.postorder_where(assertions, |term| !subformulas(terms, term).is_empty());
        let mut scopes = scopes(terms, assertions, &bones);
        let is_bone: FxHashSet<TermId> = bones.iter().copied().collect();
        let inner = bones
            .iter()
            .flat_map(|&bone| &terms.node(bone).args[subformulas(terms, bone)]);
        let all_terms = assertions.iter().chain(inner);
        let atoms = all_terms.filter(|term| !is_bone.contains(term));
        let atoms = atoms
            .filter_map(|&term| {
                Some(Atom {
                    term,
                    scope: scopes.remove(&term)?,
                })
            })
            .collect();
        Skeleton { bones, atoms }
    }

    /// The assertions with new formulas in place of some atoms. Patterns keep the old ones.
    pub fn fill(
        &self,
        terms: &mut Terms,
        assertions: &[TermId],
        mut new: FxHashMap<TermId, TermId>,
    ) -> Vec<TermId> {
        for &bone in &self.bones {
            let mut args: Args = terms.node(bone).args.clone();
            for arg in &mut args[subformulas(terms, bone)] {
                *arg = new.get(arg).copied().unwrap_or(*arg);
            }
            new.insert(bone, terms.with_args(bone, &args));
        }
        assertions
            .iter()
            .map(|assertion| new.get(assertion).copied().unwrap_or(*assertion))
            .collect()
    }
}
