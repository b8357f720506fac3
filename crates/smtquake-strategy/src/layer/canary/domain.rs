//! Partition by numerical domains: intervals (`x ≤ c`), zones (`x − y ≤ c`) and octagons (`±x ± y ≤ c`).

use smtquake_lang::sample::{self, Dictionary};
use smtquake_lang::{Head, Model, Sort, TermId, Terms, Value};

use crate::Context;
use crate::witness::evaluator;

/// A sort's sum, difference and orders.
fn arithmetic(sort: &Sort) -> Option<(&'static str, &'static str, &'static [&'static str])> {
    match sort {
        Sort::Int | Sort::Real => Some(("+", "-", &["<=", "<", ">=", ">"])),
        Sort::BitVec(_) => Some((
            "bvadd",
            "bvsub",
            &["bvule", "bvult", "bvuge", "bvsle", "bvslt", "bvsge"],
        )),
        Sort::Float(_) => Some(("fp.add", "fp.sub", &["fp.leq", "fp.lt", "fp.geq", "fp.gt"])),
        _ => None,
    }
}

/// Bounds of one domain. They pass close by the witness, where there is one.
pub fn constraints(
    terms: &mut Terms,
    subterms: &[TermId],
    witness: Option<&Model>,
    dictionary: &Dictionary,
    context: &mut Context,
) -> Vec<TermId> {
    // Besides variables, terms that arithmetic sees as variables: a length, an element, a function's result.
    let is_variable = |term: &TermId| {
        let node = terms.node(*term);
        let is_opaque = matches!(node.head, Head::Call(_) | Head::Select(..))
            || (node.op().is_some()
                && node
                    .args
                    .first()
                    .is_some_and(|&arg| arithmetic(terms.sort(arg)).is_none()));
        arithmetic(&node.sort).is_some() && node.is_closed() && is_opaque && node.size < 12
    };
    let variables: Vec<TermId> = subterms.iter().copied().filter(is_variable).collect();
    let domain = context.rng.below(3);
    let mut bounds = Bounds {
        terms,
        witness,
        dictionary,
        context,
    };
    (0..bounds.context.rng.between(1, 4))
        .filter_map(|_| bounds.one(&variables, domain))
        .collect()
}

struct Bounds<'b, 'c> {
    terms: &'b mut Terms,
    witness: Option<&'b Model>,
    dictionary: &'b Dictionary,
    context: &'b mut Context<'c>,
}

impl Bounds<'_, '_> {
    /// `domain` counts the relational forms that are allowed: none, the difference, the sum too.
    fn one(&mut self, variables: &[TermId], domain: usize) -> Option<TermId> {
        let x = *self.context.rng.pick(variables)?;
        let sort = self.terms.sort(x).clone();
        let (sum, difference, orders) = arithmetic(&sort)?;
        let others: Vec<TermId> = variables
            .iter()
            .copied()
            .filter(|&y| y != x && *self.terms.sort(y) == sort)
            .collect();
        let bounded = match self
            .context
            .rng
            .pick(&others)
            .copied()
            .filter(|_| domain > 0)
        {
            Some(y) => {
                let form = [difference, sum][self.context.rng.below(domain)];
                self.combine(form, x, y)?
            }
            None => x,
        };
        let bound = self.near(bounded, &sort).or_else(|| self.random(&sort))?;
        let order = *self.context.rng.pick(orders)?;
        self.terms.op(order, &[bounded, bound])
    }

    fn combine(&mut self, name: &str, x: TermId, y: TermId) -> Option<TermId> {
        if !matches!(self.terms.sort(x), Sort::Float(_)) {
            return self.terms.op(name, &[x, y]);
        }
        let rounding = self.random(&Sort::RoundingMode)?;
        self.terms.op(name, &[rounding, x, y])
    }

    fn random(&mut self, sort: &Sort) -> Option<TermId> {
        sample::literal(self.terms, sort, self.dictionary, self.context.rng)
    }

    /// The term's value under the witness, or a step away from it.
    fn near(&mut self, term: TermId, sort: &Sort) -> Option<TermId> {
        let (witness, (sum, difference, _)) = (self.witness?, arithmetic(sort)?);
        let step = match sort {
            Sort::Int => Some(
                self.terms
                    .constant(Value::int(self.context.rng.between(1, 3)), Sort::Int),
            ),
            _ => self.random(sort),
        };
        let shifted = match self.context.rng.below(3) {
            0 => term,
            1 => self.combine(sum, term, step?)?,
            _ => self.combine(difference, term, step?)?,
        };
        let value = evaluator(self.terms, witness).value(shifted).ok()?;
        self.terms.literal(&value, sort)
    }
}
