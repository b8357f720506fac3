//! Changes to a seed's clauses that leave them Horn clauses.

use smtquake_lang::horn::Clause;
use smtquake_lang::{Rng, Terms};

use super::system::{Known, System};
use crate::Seed;
use crate::linear::{Linear, is_linear_sort};

pub fn of(seed: &Seed, clauses: &[Clause], rng: &mut Rng) -> Option<System> {
    let (mut terms, mut clauses) = (Terms::fork(&seed.terms), clauses.to_vec());
    for _ in 0..rng.between(1, 3) {
        let place = rng.below(clauses.len());
        if rng.chance(0.2) {
            clauses.push(clauses[place].clone());
        }
        change(
            &mut clauses[place],
            &mut Linear {
                terms: &mut terms,
                rng,
            },
        )?;
    }
    let (predicates, sorts) = Default::default();
    Some(System {
        terms,
        declarations: seed.declarations.clone(),
        predicates,
        sorts,
        clauses,
        known: Known::Nothing,
    })
}

fn change(clause: &mut Clause, linear: &mut Linear) -> Option<()> {
    let mut leaves = clause.variables.clone();
    leaves.retain(|&variable| is_linear_sort(linear.terms.sort(variable)));
    let place = linear.rng.below(clause.constraints.len());
    match linear.rng.below(6) {
        0 => clause.constraints.push((linear.formula(&leaves, 1)?, true)),
        1 => clause.constraints.get_mut(place)?.1 ^= true,
        2 if place < clause.constraints.len() => drop(clause.constraints.remove(place)),
        way => {
            let applications = clause.head.iter_mut().chain(&mut clause.premises);
            let mut formulas = Vec::from_iter(
                applications.chain(clause.constraints.iter_mut().map(|it| &mut it.0)),
            );
            let formula = formulas.swap_remove(
                linear
                    .rng
                    .below(formulas.len())
                    .min(formulas.len().checked_sub(1)?),
            );
            let mut parts = linear.terms.postorder(&linear.terms.node(*formula).args);
            // A factor or a divisor has to stay a number.
            let is_nonlinear =
                |&part: &_| matches!(linear.terms.node(part).op_name(), "*" | "div" | "mod" | "/");
            let has_factors = parts.iter().any(is_nonlinear);
            parts.retain(|&part| {
                is_linear_sort(linear.terms.sort(part))
                    && !(has_factors && linear.terms.node(part).is_closed())
            });
            parts.retain(|&part| {
                linear
                    .terms
                    .node(part)
                    .free()
                    .iter()
                    .all(|it| linear.terms.variables(&clause.variables).contains(it))
            });
            let old = *linear.rng.pick(&parts)?;
            let sort = linear.terms.sort(old).clone();
            let new = if way == 3 {
                linear.literal(&sort)?
            } else {
                linear.term(&sort, &[&leaves[..], &[old]].concat(), 1)?
            };
            *formula = linear.terms.substitute(*formula, &[(old, new)]);
        }
    }
    Some(())
}
