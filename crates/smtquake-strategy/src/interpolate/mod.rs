//! Pairs that are known to have an interpolant, and conjectures that are known to have an abduct.

mod partition;

use std::sync::Arc;

use smtquake_lang::question::{Extension, Question, Synthesis};
use smtquake_lang::{Command, TermId, Terms};

use crate::independent::{generator, script_of};
use crate::linear::{Constants, Linear, draw_sorts};
use crate::witness::evaluator;
use crate::{Case, Context, Generator, Seed, Strategy};

pub struct Interpolate;

impl Strategy for Interpolate {
    fn name(&self) -> &'static str {
        "interpolate"
    }

    fn about(&self) -> &'static str {
        "pairs that have an interpolant, and conjectures that have an abduct"
    }

    fn default_share(&self) -> u32 {
        1
    }

    fn extensions(&self) -> &'static [Extension] {
        &[
            Extension::Interpolant,
            Extension::InterpolantOfPair,
            Extension::InterpolantsOfParts,
            Extension::Abduct,
        ]
    }

    fn start(&self, _: &Arc<Seed>, context: &mut Context) -> Result<Box<dyn Generator>, String> {
        let ways = Vec::from_iter(
            self.extensions()
                .iter()
                .copied()
                .filter(|&way| context.solvers.has(way)),
        );
        Ok(generator(move |context| match context.rng.pick(&ways)? {
            Extension::InterpolantsOfParts => partition::make(context),
            &way => make(way, context),
        }))
    }
}

fn make(way: Extension, context: &mut Context) -> Option<Case> {
    let (mut terms, sorts) = (Terms::default(), draw_sorts(context.rng));
    let mut linear = Linear {
        terms: &mut terms,
        rng: context.rng,
    };
    let count = linear.rng.between(1, 3);
    let [shared, left, right] = [("s", count), ("a", 2), ("b", 2)]
        .map(|(stem, count)| linear.constants(stem, count, &sorts));
    let (assertions, conjecture) = match way {
        Extension::Abduct => consistent_conjecture(&mut linear, &shared)?,
        // z3 projects, and cvc5 has to enumerate its answer.
        _ => implication(
            &mut linear,
            [&shared, &left, &right],
            u32::from(way == Extension::InterpolantOfPair),
        )?,
    };
    let mut commands = [shared.declarations, left.declarations, right.declarations].concat();
    if way == Extension::InterpolantOfPair {
        commands.push(Command::Ask(Question::InterpolantOfPair(
            terms.and(&assertions),
            terms.not(conjecture),
        )));
    } else {
        let (option, question): (_, fn(_) -> _) = match way {
            Extension::Abduct => ("produce-abducts", Question::Abduct),
            _ => ("produce-interpolants", Question::Interpolant),
        };
        commands.insert(0, Command::SetOption(option.into(), "true".into()));
        commands.extend(assertions.into_iter().map(Command::Assert));
        for is_next in [false]
            .into_iter()
            .chain(context.rng.chance(0.15).then_some(true))
        {
            commands.push(Command::Ask(question(Synthesis {
                name: "answer".into(),
                conjecture,
                grammar: String::new(),
                is_next,
            })));
        }
    }
    Some(Case {
        script: script_of(terms, commands, context),
        expect: Vec::new(),
    })
}

/// Assertions that imply a formula of the shared constants, and a conjecture that this implies.
fn implication(
    linear: &mut Linear,
    [shared, left, right]: [&Constants; 3],
    depth: u32,
) -> Option<(Vec<TermId>, TermId)> {
    let [on_left, on_right] = [left, right].map(|own| [&shared.terms[..], &own.terms].concat());
    let (a, b, sort) = (
        left.terms[0],
        right.terms[0],
        linear.terms.sort(shared.terms[0]).clone(),
    );
    let (mut assertions, mut cases) = if linear.rng.chance(0.5) {
        // The interpolant is `low <= high`, with a constant of one side's own between or before them.
        let (low, high) = (
            linear.term(&sort, &shared.terms, depth)?,
            linear.term(&sort, &shared.terms[1..], depth)?,
        );
        let [first, second] = [(); 2].map(|()| {
            linear
                .rng
                .one_of([["<=", "bvule"], ["<", "bvult"], ["="; 2]])
        });
        let (before, below) = (
            linear.op(first, &[b, low])?,
            linear.op(["<=", "bvule"], &[b, high])?,
        );
        (
            vec![linear.op(first, &[low, a])?, linear.op(second, &[a, high])?],
            vec![linear.terms.not(before), below],
        )
    } else {
        // One side says it of a copy of a shared constant.
        let interpolant = linear.formula(&shared.terms, 2 * depth)?;
        let of_copy = linear
            .terms
            .substitute(interpolant, &[(shared.terms[0], a)]);
        (
            vec![linear.terms.op("=", &[a, shared.terms[0]])?, of_copy],
            vec![interpolant],
        )
    };
    for _ in 0..linear.rng.between(0, 1 + depth) {
        assertions.push(linear.formula(&on_left, depth)?);
    }
    for _ in 0..linear.rng.between(0, 1 + depth) {
        cases.push(linear.formula(&on_right, depth)?);
    }
    linear.rng.shuffle(&mut assertions);
    Some((assertions, linear.terms.or(&cases)))
}

/// One model satisfies them all, so the conjecture is an abduct itself.
fn consistent_conjecture(
    linear: &mut Linear,
    constants: &Constants,
) -> Option<(Vec<TermId>, TermId)> {
    let mut formulas = Vec::new();
    for _ in 0..linear.rng.between(2, 4) {
        let depth = linear.rng.one_of([0, 0, 1]);
        let formula = linear.formula(&constants.terms, depth)?;
        let truth = evaluator(linear.terms, &constants.model)
            .truth(formula)
            .ok()?;
        formulas.push(linear.terms.signed(formula, truth));
    }
    let conjecture = formulas.pop()?;
    Some((formulas, conjecture))
}
