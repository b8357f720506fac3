//! The pre-analysis: a constraint and a weight for each occurrence of each term in a true formula.

use smtquake_lang::eval::Valuation;
use smtquake_lang::term::{Args, Binder};
use smtquake_lang::{Evaluator, Head, Model, Rng, Sort, TermId, Terms};

use super::{Constraint, rules};

/// Sharing can make occurrences exponentially many. Those nearest the assertions are kept.
const MAX_SITES: usize = 4000;

/// Steps enough to evaluate every term of the arena once, and a few small quantifiers.
pub(super) fn budget(terms: &Terms) -> u64 {
    1000 + 6 * terms.count() as u64
}

/// One occurrence of a term.
#[derive(Clone, Debug)]
pub struct Site {
    pub term: TermId,
    pub constraint: Constraint,
    /// The site of the application around it. An assertion has none.
    parent: Option<usize>,
    /// Which argument of that it is, or which assertion.
    position: usize,
}

pub struct Analysis {
    sites: Vec<Site>,
    /// The sites that may be replaced, each with the sum of the scores up to and with it.
    targets: Vec<(usize, f64)>,
    pub(super) known: Valuation,
}

impl Analysis {
    /// The assertions are true under the model.
    pub fn new(terms: &Terms, model: &Model, assertions: &[TermId]) -> Self {
        let mut evaluator = Evaluator::new(terms, model).with_budget(2 * budget(terms));
        let roots = assertions
            .iter()
            .map(|&assertion| (assertion, Constraint::Exactly(true.into())));
        let sites = descend(roots, &mut evaluator);
        let mut total = 0.0;
        let numbered = sites.iter().enumerate();
        let targets = numbered.filter(|(_, site)| is_replaceable(terms, site.term));
        let targets = targets.map(|(index, site)| {
            total += site.constraint.score();
            (index, total)
        });
        let targets = targets.collect();
        let mut known = evaluator.into_valuation();
        known.retain(|_, outcome| *outcome != Err(smtquake_lang::Unknown::Budget));
        Analysis {
            sites,
            targets,
            known,
        }
    }

    /// The occurrences inside one term that has to meet a constraint.
    pub(super) fn within(term: TermId, constraint: Constraint, evaluator: &mut Evaluator) -> Self {
        Analysis {
            sites: descend([(term, constraint)], evaluator),
            targets: Vec::new(),
            known: Valuation::default(),
        }
    }

    /// Level by level, from the assertions down.
    pub fn sites(&self) -> &[Site] {
        &self.sites
    }

    /// The chance that the weighted choice takes this site.
    pub fn probability(&self, site: usize) -> f64 {
        match (
            self.targets.binary_search_by_key(&site, |target| target.0),
            self.targets.last(),
        ) {
            (Ok(_), Some(&(_, total))) => self.sites[site].constraint.score() / total,
            _ => 0.0,
        }
    }

    pub fn choose(&self, weighted: bool, rng: &mut Rng) -> Option<usize> {
        if !weighted {
            return rng.pick(&self.targets).map(|target| target.0);
        }
        let point = rng.fraction() * self.targets.last()?.1;
        self.targets
            .get(self.targets.partition_point(|target| target.1 <= point))
            .map(|target| target.0)
    }

    /// The site and those around it, from the inside out.
    fn path(&self, site: usize) -> impl Iterator<Item = &Site> {
        std::iter::successors(Some(&self.sites[site]), |site| {
            site.parent.map(|parent| &self.sites[parent])
        })
    }

    /// The bound variables that a term at this site may use.
    pub(super) fn scope(&self, site: usize, terms: &Terms) -> Vec<TermId> {
        let bound = self.path(site).skip(1).flat_map(|around| {
            let node = terms.node(around.term);
            &node.args[..if let Head::Bind(_, count) = node.head {
                count as usize
            } else {
                0
            }]
        });
        bound.copied().collect()
    }

    /// Which assertion holds the site, and that assertion with `new` at this one occurrence.
    pub fn replace(&self, site: usize, new: TermId, terms: &mut Terms) -> (usize, TermId) {
        self.path(site).fold((0, new), |(_, new), site| {
            let Some(parent) = site.parent.map(|parent| self.sites[parent].term) else {
                return (site.position, new);
            };
            let mut args: Args = terms.node(parent).args.clone();
            args[site.position] = new;
            (0, terms.with_args(parent, &args))
        })
    }
}

fn descend(
    roots: impl IntoIterator<Item = (TermId, Constraint)>,
    evaluator: &mut Evaluator,
) -> Vec<Site> {
    let terms = evaluator.terms();
    let root = |(position, (term, constraint))| Site {
        term,
        constraint,
        parent: None,
        position,
    };
    let mut sites: Vec<Site> = roots.into_iter().enumerate().map(root).collect();
    let mut next = 0;
    while let Some(site) = sites.get(next).filter(|_| sites.len() < MAX_SITES) {
        let node = terms.node(site.term);
        let constraints = match (&site.constraint, node.args.len()) {
            (_, 0) => Vec::new(),
            (Constraint::Any | Constraint::Unknown, count) => vec![site.constraint.clone(); count],
            (allowed, _) => rules::narrow(node, allowed, &evaluator.value(site.term), evaluator),
        };
        let is_open = |position: usize| match node.head {
            Head::Bind(_, count) => position >= count as usize,
            Head::Note(_) => position == 0,
            Head::Op(op, _) => !op.wants_literal(position),
            _ => true,
        };
        let numbered = constraints.into_iter().enumerate();
        let below = numbered.filter(|(position, _)| is_open(*position));
        let site = |(position, constraint)| Site {
            term: node.args[position],
            constraint,
            parent: Some(next),
            position,
        };
        sites.extend(below.map(site));
        next += 1;
    }
    sites
}

fn is_replaceable(terms: &Terms, term: TermId) -> bool {
    let node = terms.node(term);
    !matches!(node.head, Head::Bind(Binder::Case(_), _)) && !matches!(node.sort, Sort::Fun(_))
}
