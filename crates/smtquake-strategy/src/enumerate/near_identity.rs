//! Pairs of small terms that agree under all of many assignments, or under all but one or two.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smtquake_lang::read::{Escapes, read_model};
use smtquake_lang::sample::{self, Dictionary};
use smtquake_lang::{Command, Evaluator, Model, Rng, Script, Sort, TermId, Terms};

use super::space::{Derivation, FORMULA, Space};
use super::timeouts::Timeouts;
use crate::Expect;

/// Terms that differ at fewer points than there are bands agree on a whole band, by which they find each other.
const BANDS: usize = 3;
const POINTS: usize = 48;
/// The table starts anew when it has this many terms, or when this many of the solver's models wait to join it.
const MOST_TERMS: usize = 6000;
const MOST_WAITING: usize = 12;
const MOST_LEARNT: usize = POINTS / 2;
const MOST_IN_GROUP: usize = 6;
/// After this many pairs from one group, such as that of the false formulas, it gives ever fewer.
const FREE_PAIRS: f64 = 8.0;
/// The formulas that are remembered, so that none comes twice.
const MOST_REMEMBERED: usize = 200_000;
const SIZES: [usize; 10] = [1, 2, 3, 3, 4, 4, 5, 5, 6, 7];
/// Of keeping a term with a part that a solver would only compute.
const GROUND_CHANCE: f64 = 0.1;
const CONTEXT_CHANCE: f64 = 0.4;
const STEPS_FOR_A_TERM: u64 = 400;

/// A hash of a term's value at each point, or 0 where it has none.
type Values = [u16; POINTS];

pub struct Formula {
    pub assertions: Vec<TermId>,
    /// The assignment that satisfies it. With none it is probably unsat.
    pub witness: Option<Arc<Model>>,
    /// The terms that it is made of.
    pub terms: Vec<Derivation>,
}

impl Formula {
    pub fn expect(&self) -> Expect {
        self.witness.clone().map_or(Expect::Nothing, Expect::Sat)
    }
}

#[derive(Default)]
struct Group {
    /// Positions in the table. The first is the smallest term.
    members: Vec<usize>,
    pairs: u32,
}

#[derive(Default)]
pub struct NearIdentities {
    points: Vec<Arc<Model>>,
    /// The solver's models, the latest last, and how many of them are no points yet.
    learnt: Vec<Arc<Model>>,
    waiting: usize,
    table: Vec<(Derivation, Values)>,
    known_terms: FxHashSet<u64>,
    groups: FxHashMap<u64, Group>,
    made: FxHashSet<u64>,
    pub timeouts: Timeouts,
}

impl NearIdentities {
    /// Evaluates this many more terms, and gives the formulas that come of them.
    pub fn grow(
        &mut self,
        count: usize,
        space: &Space,
        terms: &mut Terms,
        rng: &mut Rng,
    ) -> Vec<Formula> {
        if self.points.is_empty() || self.table.len() > MOST_TERMS || self.waiting >= MOST_WAITING {
            self.start_anew(space, rng);
        }
        let drawn = Vec::from_iter((0..count).filter_map(|_| draw_term(space, rng)));
        let new = Vec::from_iter(
            drawn
                .into_iter()
                .filter(|it| self.known_terms.insert(FxBuildHasher.hash_one(it))),
        );
        if new.is_empty() {
            self.points.clear();
        }
        let (built, mut values) = (
            Vec::from_iter(new.iter().map(|(_, it)| space.build(it, terms))),
            vec![[0; POINTS]; new.len()],
        );
        for (point, model) in self.points.iter().enumerate() {
            let mut evaluator = Evaluator::new(terms, model);
            for (&term, values) in built.iter().zip(&mut values) {
                *evaluator.budget() = STEPS_FOR_A_TERM;
                values[point] = evaluator
                    .value(term)
                    .and_then(|it| it.key())
                    .map_or(0, |it| (FxBuildHasher.hash_one(it) % 65_521) as u16 + 1);
            }
        }
        let mut formulas = Vec::new();
        for ((nonterminal, derivation), values) in new.into_iter().zip(values) {
            self.table.push((derivation, values));
            let partner = self.join_groups(nonterminal, rng);
            formulas.extend(partner.and_then(|partner| {
                self.formula([self.table.len() - 1, partner], space, terms, rng)
            }));
        }
        formulas
    }

    fn start_anew(&mut self, space: &Space, rng: &mut Rng) {
        self.learnt
            .drain(..self.learnt.len().saturating_sub(MOST_LEARNT));
        let random = (self.learnt.len()..POINTS).map(|_| Arc::new(draw_assignment(space, rng)));
        *self = NearIdentities {
            points: self.learnt.iter().cloned().chain(random).collect(),
            learnt: std::mem::take(&mut self.learnt),
            made: Some(std::mem::take(&mut self.made))
                .filter(|it| it.len() < MOST_REMEMBERED)
                .unwrap_or_default(),
            timeouts: std::mem::take(&mut self.timeouts),
            ..NearIdentities::default()
        };
    }

    /// Files the newest term, and gives one that is nearly or wholly like it.
    fn join_groups(&mut self, nonterminal: usize, rng: &mut Rng) -> Option<usize> {
        let (table, own) = (&self.table, self.table.len() - 1);
        let values = &table[own].1;
        (2 * values.iter().filter(|&&it| it != 0).count() > POINTS).then_some(())?;
        let (mut near, mut equal) = (Vec::new(), Vec::new());
        for (band, part) in values.chunks(POINTS / BANDS).enumerate() {
            let group = self
                .groups
                .entry(FxBuildHasher.hash_one((nonterminal, band, part)))
                .or_default();
            group.pairs += 1;
            for &other in group
                .members
                .iter()
                .filter(|_| rng.chance(FREE_PAIRS / f64::from(group.pairs).sqrt()))
            {
                match table[other]
                    .1
                    .iter()
                    .zip(values)
                    .filter(|(a, b)| a != b)
                    .count()
                {
                    0 => equal.push(other),
                    1..BANDS => near.push(other),
                    _ => {}
                }
            }
            if group.members.len() == MOST_IN_GROUP {
                group.members.swap_remove(1 + rng.below(MOST_IN_GROUP - 1));
            }
            group.members.push(own);
            group.members.sort_by_key(|&it| table[it].0.len());
        }
        let prefers_near = !near.is_empty() && (equal.is_empty() || rng.chance(0.7));
        rng.pick(if prefers_near { &near } else { &equal }).copied()
    }

    /// That two terms of the table differ: alone, inside one term, or beside another assertion.
    fn formula(
        &mut self,
        pair: [usize; 2],
        space: &Space,
        terms: &mut Terms,
        rng: &mut Rng,
    ) -> Option<Formula> {
        let [(first, first_values), (second, second_values)] = pair.map(|it| &self.table[it]);
        let mut sides = [first, second].map(|it| space.build(it, terms));
        let (mut assertions, mut context) = (Vec::new(), Vec::new());
        if rng.chance(CONTEXT_CHANCE)
            && let Some((nonterminal, drawn)) = draw_term(space, rng)
        {
            let around = space.build(&drawn, terms);
            let mut inside = terms.postorder(&[around]);
            inside.retain(|&it| {
                it != around
                    && terms.sort(it) == terms.sort(sides[0])
                    && space.variables.contains(&it)
            });
            if let Some(&hole) = rng.pick(&inside) {
                (sides, context) = (
                    sides.map(|side| terms.substitute(around, &[(hole, side)])),
                    drawn,
                );
            } else if nonterminal == FORMULA {
                assertions.push(around);
                context = drawn;
            }
        }
        space
            .is_met_by(first.iter().chain(second).chain(&context))
            .then_some(())?;
        let parts = vec![
            first.min(second).clone(),
            first.max(second).clone(),
            context,
        ];
        (rng.chance(self.timeouts.acceptance(&parts))
            && self.made.insert(FxBuildHasher.hash_one(&parts)))
        .then_some(())?;
        let differ = match rng.chance(0.5) {
            true => terms.op("distinct", &sides)?,
            false => terms.op("=", &sides).map(|same| terms.not(same))?,
        };
        assertions.push(differ);
        let mut rare = (0..POINTS)
            .filter(|&it| first_values[it] != second_values[it])
            .map(|it| &self.points[it]);
        let witness = rare.find(|model| {
            let mut evaluator = Evaluator::new(terms, model).with_budget(4 * STEPS_FOR_A_TERM);
            assertions.iter().all(|&it| evaluator.truth(it) == Ok(true))
        });
        Some(Formula {
            witness: witness.cloned(),
            assertions,
            terms: parts,
        })
    }

    /// Takes a true model of a formula that no point satisfied. `script` declares the space's symbols.
    pub fn learn(&mut self, text: &str, script: &Script, space: &Space, rng: &mut Rng) {
        let Ok(read) = read_model(text, script, &script.query(0), Escapes::Standard) else {
            return;
        };
        let (mut model, mut evaluator) = (
            draw_assignment(space, rng),
            Evaluator::new(&read.terms, &read.model),
        );
        // Such values may refer to the model that they come from.
        let is_relative = |sort: &Sort| {
            matches!(
                sort,
                Sort::Fun(_) | Sort::Array(_) | Sort::Uninterpreted(_) | Sort::Datatype(_)
            )
        };
        let mut is_new = false;
        for &variable in space
            .variables
            .iter()
            .filter(|&&it| !space.terms.sort(it).contains(&is_relative))
        {
            if let Ok(value) = evaluator.value(variable).and_then(|it| it.key()) {
                space
                    .terms
                    .declared_in(&[variable])
                    .into_iter()
                    .for_each(|symbol| model.assign(symbol, value.clone()));
                is_new = true;
            }
        }
        if is_new && self.waiting < MOST_WAITING {
            self.learnt.push(Arc::new(model));
            self.waiting += 1;
        }
    }
}

/// With its nonterminal.
fn draw_term(space: &Space, rng: &mut Rng) -> Option<(usize, Derivation)> {
    let nonterminal = rng.below(space.sorts.len());
    let drawn = space.draw(nonterminal, rng.one_of(SIZES), rng)?;
    let (nonterminal, drawn) = match space.sorts[nonterminal] {
        Sort::Fun(_) => return None,
        Sort::RegLan => (FORMULA, space.membership(&drawn)?),
        _ => (nonterminal, drawn),
    };
    (space.is_well_bound(&drawn)
        && (!space.has_ground_application(&drawn) || rng.chance(GROUND_CHANCE)))
    .then(|| (nonterminal, space.normal_form(&drawn, 0)))
}

fn draw_assignment(space: &Space, rng: &mut Rng) -> Model {
    let declared = Vec::from_iter(space.declarations.iter().filter_map(|it| match it {
        Command::Declare(symbol) => Some(*symbol),
        _ => None,
    }));
    let dictionary = Dictionary::of_literals(&space.terms, &space.constants, false);
    sample::assignment(&space.terms, &declared, &[], &dictionary, rng)
}
