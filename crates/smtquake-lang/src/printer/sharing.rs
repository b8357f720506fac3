//! Choosing the subterms to bind with `let`, so that printed size follows the number of nodes.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::term::{Binder, Head, SymbolId, TermId, Terms};

/// A term of at most this many nodes is written out each time.
const SMALL: u32 = 5;
/// In nodes written out. A larger term has `let` even for a solver without it, which then refuses it.
pub(super) const LARGEST_UNSHARED: u32 = 100_000;

/// The terms under the root that are used more than once and are worth a name.
pub(super) fn repeated(terms: &Terms, root: TermId) -> FxHashSet<TermId> {
    let (mut seen, mut repeated) = (FxHashSet::default(), FxHashSet::default());
    let mut stack = vec![root];
    while let Some(term) = stack.pop() {
        let node = terms.node(term);
        if node.args.is_empty() || (node.size <= SMALL && !matches!(node.head, Head::Note(_))) {
            continue;
        }
        // A case is no term of its own, so what it holds is shared in its place.
        if seen.insert(term) || matches!(node.head, Head::Bind(Binder::Case(_), _)) {
            stack.extend(&node.args);
        } else if !matches!(node.head, Head::Note(_)) || node.is_closed() {
            repeated.insert(term);
        } else {
            stack.push(node.args[0]);
        }
    }
    repeated
}

/// The repeated terms to bind around `body`, in rounds that each use only earlier ones: those that
/// depend on the variables just bound (any, with `None`) and on none that are still unbound.
pub(super) fn rounds(
    terms: &Terms,
    body: TermId,
    just_bound: Option<&[SymbolId]>,
    repeated: &FxHashSet<TermId>,
    is_bound: impl Fn(&SymbolId) -> bool,
) -> Vec<Vec<TermId>> {
    let mut rounds: Vec<Vec<TermId>> = Vec::new();
    if repeated.is_empty() {
        return rounds;
    }
    let belongs = |term| {
        let node = terms.node(term);
        !node.args.is_empty()
            && just_bound.is_none_or(|variables| {
                variables
                    .iter()
                    .any(|variable| node.free().binary_search(variable).is_ok())
            })
    };
    let mut needs: FxHashMap<TermId, usize> = FxHashMap::default();
    for term in terms.postorder_where(&[body], belongs) {
        let node = terms.node(term);
        let latest = node.args.iter().filter_map(|arg| needs.get(arg)).copied();
        let mut round = latest.max().unwrap_or(0);
        if term != body && repeated.contains(&term) && node.free().iter().all(&is_bound) {
            rounds.resize(rounds.len().max(round + 1), Vec::new());
            rounds[round].push(term);
            round += 1;
        }
        needs.insert(term, round);
    }
    rounds
}
