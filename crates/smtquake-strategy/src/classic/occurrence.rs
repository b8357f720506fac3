//! One place in an assertion. Terms are shared, so a change there rebuilds the path and nothing else.

use smtquake_lang::term::{Args, Binder};
use smtquake_lang::{Head, Rng, Sort, SymbolId, TermId, Terms};

pub struct Occurrence {
    assertion: usize,
    /// Each term on the way down, and which of its arguments comes next.
    path: Vec<(TermId, usize)>,
    pub term: TermId,
}

/// The arguments in whose place any term of the same sort may stand.
fn open_places(terms: &Terms, term: TermId) -> Vec<usize> {
    let node = terms.node(term);
    let is_open = |place: &usize| match &node.head {
        Head::Bind(_, variables) => *place >= *variables as usize,
        Head::Note(_) => *place == 0,
        Head::Op(op, _) => {
            !op.wants_literal(*place) && !matches!(terms.sort(node.args[*place]), Sort::Fun(_))
        }
        _ => true,
    };
    (0..node.args.len()).filter(is_open).collect()
}

/// Whether the term means something apart from the term around it.
pub fn stands_alone(terms: &Terms, term: TermId) -> bool {
    !matches!(
        terms.node(term).head,
        Head::Note(_) | Head::Bind(Binder::Case(_), _)
    )
}

/// A position among `sizes`, each as likely as its size.
fn by_size(sizes: impl Iterator<Item = u32> + Clone, rng: &mut Rng) -> Option<usize> {
    let mut ticket = rng.below(sizes.clone().map(|size| size as usize).sum());
    sizes.into_iter().position(|size| {
        let rest = ticket.checked_sub(size as usize).map(|left| ticket = left);
        rest.is_none()
    })
}

impl Occurrence {
    /// Every place of the formula, written out, is about as likely.
    pub fn draw(terms: &Terms, assertions: &[TermId], rng: &mut Rng) -> Option<Occurrence> {
        let assertion = by_size(assertions.iter().map(|&term| terms.node(term).size), rng)?;
        let (mut path, mut term) = (Vec::new(), assertions[assertion]);
        loop {
            let (node, places) = (terms.node(term), open_places(terms, term));
            // A shared formula can be far larger written out than it is, and its upper terms deserve turns too.
            let stops = places.is_empty() || rng.below(node.size.min(40) as usize) == 0;
            if stops && stands_alone(terms, term) {
                return Some(Occurrence {
                    assertion,
                    path,
                    term,
                });
            }
            let place = places[by_size(
                places
                    .iter()
                    .map(|&place| terms.node(node.args[place]).size),
                rng,
            )?];
            path.push((term, place));
            term = node.args[place];
        }
    }

    /// The bound variables that a term here may use.
    pub fn scope(&self, terms: &Terms) -> Vec<SymbolId> {
        let bound = self
            .path
            .iter()
            .flat_map(|&(term, _)| match &terms.node(term).head {
                Head::Bind(_, count) => terms.variables(&terms.node(term).args[..*count as usize]),
                _ => Vec::new(),
            });
        bound.collect()
    }

    pub fn replace(&self, terms: &mut Terms, assertions: &mut [TermId], new: TermId) {
        assertions[self.assertion] = self.path.iter().rev().fold(new, |below, &(term, place)| {
            let mut args = Args::from(&terms.node(term).args[..]);
            args[place] = below;
            terms.with_args(term, &args)
        });
    }
}
