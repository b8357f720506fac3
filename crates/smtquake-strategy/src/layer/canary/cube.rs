//! Partition by cubes: a few of the formula's own atoms.

use smtquake_lang::term::Binder;
use smtquake_lang::theory::Theory;
use smtquake_lang::{Head, Sort, TermId, Terms};

use crate::Context;

const MAX_DIMENSION: u32 = 6;

pub fn atoms(terms: &Terms, subterms: &[TermId], context: &mut Context) -> Vec<TermId> {
    let is_atom = |term: &TermId| {
        let node = terms.node(*term);
        let is_connective = node.op().is_some_and(|op| op.theory == Theory::Core)
            && node.args.iter().all(|&arg| *terms.sort(arg) == Sort::Bool);
        let stands_alone = !matches!(
            node.head,
            Head::Const(_) | Head::Note(_) | Head::Bind(Binder::Case(_), _)
        );
        node.sort == Sort::Bool && node.is_closed() && stands_alone && !is_connective
    };
    let mut atoms: Vec<TermId> = subterms.iter().copied().filter(is_atom).collect();
    context.rng.shuffle(&mut atoms);
    atoms.truncate(context.rng.between(1, MAX_DIMENSION) as usize);
    atoms
}
