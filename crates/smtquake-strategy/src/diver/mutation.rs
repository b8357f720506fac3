//! One step from a true formula to another: the paper's GenMutant and Complicate.

use std::sync::Arc;

use smtquake_lang::term::Symbol;
use smtquake_lang::{Command, Evaluator, Head, Model, Sort, TermId, Terms, Value};

use super::analysis::Analysis;
use super::formula::Formula;
use super::{Constraint, Method};
use crate::Context;
use crate::terms::{Maker, Reading, Vocabulary};

/// The paper's bound on random terms tried at one site.
const TRIES: usize = 50;
/// With aiming, how many are tried before the last is repaired.
const TRIES_BEFORE_AIMING: usize = 2;
const COMPLICATE_STEPS: u64 = 1000;
/// The sizes of new terms, in applications. Small ones show most rewriting bugs and solve fastest.
const SIZES: [u32; 10] = [1, 1, 2, 2, 2, 3, 3, 4, 5, 8];

pub(super) struct Mutation<'m> {
    pub parent: &'m Formula,
    pub analysis: &'m Analysis,
    pub vocabulary: &'m Vocabulary,
    pub method: Method,
}

impl Mutation<'_> {
    fn reading(&self) -> Reading<'_> {
        Reading {
            model: &self.parent.model,
            known: &self.analysis.known,
        }
    }

    /// A mutant, with up to that many new statements after its assertions.
    pub fn mutant(&self, statements: usize, context: &mut Context) -> Option<Formula> {
        // Aiming reaches the tight sites too, and a wrong value there is the likeliest to change the answer.
        let weighted = self.method.weighted && !(self.method.aimed && context.rng.chance(0.3));
        let site = self.analysis.choose(weighted, context.rng)?;
        let mut terms = Terms::fork(&self.parent.terms);
        let mut mutant = Formula {
            generation: self.parent.generation + 1,
            statements: 0,
            ..self.parent.clone()
        };
        let mut maker = Maker::new(&mut terms, self.vocabulary, context)
            .allowing(2 * self.analysis.sites().len())
            .within(&self.analysis.scope(site, &self.parent.terms));
        self.offer_neighbours(site, &mut maker);

        let (new, (position, assertion)) = self.replacement(site, &mut maker)?;
        (mutant.assertions[position], mutant.changed) = (assertion, vec![assertion]);
        if maker.rng.chance(0.5) {
            self.complicate(site, new, &mut mutant, &mut maker);
        }
        if self.method.aimed {
            self.add_statements(
                &mut mutant,
                statements,
                &mut Maker::new(&mut terms, self.vocabulary, context),
            );
        }
        Some(Formula {
            terms: Arc::new(terms),
            ..mutant
        })
    }

    /// Lets the new term repeat the old one and a few others.
    fn offer_neighbours(&self, site: usize, maker: &mut Maker) {
        let sites = self.analysis.sites();
        for index in [
            site,
            maker.rng.below(sites.len()),
            maker.rng.below(sites.len()),
        ] {
            let node = maker.terms.node(sites[index].term);
            if node.is_closed() && !matches!(node.head, Head::Bind(..) | Head::Note(_)) {
                maker.offer(sites[index].term);
            }
        }
    }

    /// A new term for the site, and what `Analysis::replace` makes of it, which is true.
    fn replacement(&self, site: usize, maker: &mut Maker) -> Option<(TermId, (usize, TermId))> {
        let old = self.analysis.sites()[site].term;
        let constraint = &self.analysis.sites()[site].constraint;
        let sort = maker.terms.sort(old).clone();
        let checked = |new: TermId, maker: &mut Maker| {
            let replaced = self.analysis.replace(site, new, maker.terms);
            (new != old && maker.evaluate(replaced.1, self.reading()) == Ok(true.into()))
                .then_some((new, replaced))
        };
        if !self.method.aimed {
            return (0..TRIES).find_map(|_| {
                let size = Some(maker.rng.one_of(SIZES)).filter(|_| !maker.is_spent())?;
                checked(maker.term(&sort, size)?, maker)
            });
        }
        let old_value = maker.evaluate(old, self.reading()).ok();
        let wanted = old_value.filter(|_| maker.terms.node(old).is_closed());
        (0..=TRIES_BEFORE_AIMING).find_map(|turn| {
            let size = maker.rng.one_of(SIZES);
            let aims = turn == TRIES_BEFORE_AIMING || matches!(constraint, Constraint::Exactly(_));
            let new = match &wanted {
                Some(wanted) if aims => maker.aimed(&sort, wanted, size, self.reading())?,
                _ => maker.term(&sort, size)?,
            };
            checked(new, maker)
        })
    }

    /// Puts a new variable for a leaf of the new term, and asserts that leaf's constraint of it. The
    /// witness gives it the leaf's value. If any of that fails, the mutant stays as it is.
    fn complicate(
        &self,
        site: usize,
        new: TermId,
        mutant: &mut Formula,
        maker: &mut Maker,
    ) -> Option<()> {
        let mut evaluator = Evaluator::new(maker.terms, &self.parent.model)
            .knowing(&self.analysis.known)
            .with_budget(COMPLICATE_STEPS);
        let value = evaluator.value(new).ok()?;
        let allowed = &self.analysis.sites()[site].constraint;
        let allowed = if allowed.admits(&value) {
            allowed.clone()
        } else {
            Constraint::Exactly(value)
        };
        let inside = Analysis::within(new, allowed, &mut evaluator);
        let is_leaf = |index: &usize| {
            let node = maker.terms.node(inside.sites()[*index].term);
            node.args.is_empty()
                && matches!(node.head, Head::Const(_) | Head::Call(_))
                && !matches!(node.sort, Sort::RegLan | Sort::Fun(_))
        };
        let leaves: Vec<usize> = (0..inside.sites().len()).filter(is_leaf).collect();
        let leaf = *maker.rng.pick(&leaves)?;
        let (old, constraint) = (inside.sites()[leaf].term, &inside.sites()[leaf].constraint);
        let (value, sort) = (evaluator.value(old).ok()?, maker.terms.sort(old).clone());
        // The witness has to be written down.
        if !matches!(value, Value::Member(_)) {
            maker.quote(&value, &sort)?;
        }

        let name = self
            .vocabulary
            .fresh_name("n", maker.terms, self.parent.declarations.len());
        let symbol = maker.terms.add_symbol(Symbol::new(name, Vec::new(), sort));
        let variable = maker.terms.call(symbol, &[]);
        let constraint = if constraint.admits(&value) {
            constraint
        } else {
            &Constraint::Exactly(value.clone())
        };
        let mut changed = constraint.state(variable, maker)?;
        let mut model = Model::clone(&self.parent.model);
        model.assign(symbol, value);
        let (_, new) = inside.replace(leaf, variable, maker.terms);
        let (position, assertion) = self.analysis.replace(site, new, maker.terms);
        changed.insert(0, assertion);

        let reading = Reading {
            model: &model,
            ..self.reading()
        };
        changed
            .iter()
            .all(|&formula| maker.evaluate(formula, reading) == Ok(true.into()))
            .then(|| {
                mutant.assertions[position] = assertion;
                mutant.assertions.extend(&changed[1..]);
                mutant.declarations.push(Command::Declare(symbol));
                (mutant.changed, mutant.model) = (changed, Arc::new(model));
            })
    }

    /// Asserts a few more true statements. Starting a solver costs far more than making one does.
    fn add_statements(&self, mutant: &mut Formula, count: usize, maker: &mut Maker) {
        for _ in 0..count {
            let size = maker.rng.one_of(SIZES);
            if let Some(statement) = maker.aimed(&Sort::Bool, &true.into(), size, self.reading()) {
                mutant.assertions.push(statement);
                mutant.changed.push(statement);
                mutant.statements += 1;
            }
        }
    }
}
