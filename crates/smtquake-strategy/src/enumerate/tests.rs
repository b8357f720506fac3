use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use smtquake_lang::print::{print_script, print_term};
use smtquake_lang::read::read_script;
use smtquake_lang::theory::Theory;
use smtquake_lang::{Dialect, Evaluator, Rng, Terms};

use super::listed::Listed;
use super::near_identity::NearIdentities;
use super::space::{FORMULA, Space};
use super::{Enumeration, Share};
use crate::{Batch, Context, Generator, NoSolvers, Outcome, Settings};

fn space(theories: &[Theory]) -> Option<Space> {
    Space::new(theories, Dialect::standard(), &[])
}

fn listing(space: &Space, size: usize) -> Vec<String> {
    let mut terms = Terms::fork(&space.terms);
    let all = (0..space.count(FORMULA, size).unwrap()).map(|it| space.unrank(FORMULA, size, it));
    let text = |it: Vec<u16>| {
        let term = space.build(&it, &mut terms);
        print_term(&terms, term)
    };
    all.filter(|it| space.is_listed(it)).map(text).collect()
}

#[test]
fn the_smallest_formulas_come_once_up_to_renaming_and_commutativity() {
    let listed = listing(&space(&[Theory::Ints]).unwrap(), 3);
    let with = |name: &str| {
        Vec::from_iter(
            listed
                .iter()
                .filter(|it| it.starts_with(&format!("({name} ")))
                .map(String::as_str),
        )
    };
    assert_eq!(
        with("="),
        [
            "(= x0 x0)",
            "(= x0 y0)",
            "(= x0 0)",
            "(= x0 1)",
            "(= x0 (- 1))",
            "(= x0 2)"
        ]
    );
    assert_eq!(with("<").len(), 2 + 2 * 4);
    assert!(!listing(&space(&[Theory::Ints]).unwrap(), 4).contains(&"(< x0 (- 1))".into()));
}

#[test]
fn each_class_of_formulas_has_one_that_is_listed() {
    for (theories, size) in [
        (&[Theory::Strings][..], 5),
        (&[Theory::Ints, Theory::Quantifiers], 6),
        (&[Theory::Core], 6),
    ] {
        let (space, mut classes) = (space(theories).unwrap(), BTreeMap::new());
        let all =
            (0..space.count(FORMULA, size).unwrap()).map(|it| space.unrank(FORMULA, size, it));
        for formula in all.filter(|it| {
            space.is_met_by(it) && space.is_well_bound(it) && !space.spells_a_constant(it)
        }) {
            let class = (0..4)
                .map(|swapped| space.normal_form(&formula, swapped))
                .min();
            *classes.entry(class).or_insert(0) += u32::from(space.is_listed(&formula));
        }
        assert!(classes.len() > 100, "{theories:?}: {}", classes.len());
        assert_eq!(classes.iter().find(|it| *it.1 != 1), None, "{theories:?}");
    }
}

#[test]
fn every_theory_and_pair_gives_well_sorted_formulas_that_commute_as_they_are_said_to() {
    let (all, mut rng, mut pairs) = (Theory::ALL.map(|it| it.0), Rng::new(1), 0);
    for (first, second) in all
        .iter()
        .flat_map(|a| all.iter().filter(move |b| a <= b).map(move |b| (*a, *b)))
    {
        let Some(space) =
            space(&[first, second]).filter(|_| (first == Theory::Core) == (second == Theory::Core))
        else {
            assert!(first != second || first == Theory::Quantifiers, "{first:?}");
            continue;
        };
        pairs += 1;
        let mut terms = Terms::fork(&space.terms);
        let drawn = Vec::from_iter(
            (0..60)
                .filter_map(|it| space.draw(FORMULA, 3 + it % 6, &mut rng))
                .filter(|it| space.is_well_bound(it)),
        );
        let built = Vec::from_iter(drawn.iter().map(|it| {
            [it.clone(), space.normal_form(it, 0)].map(|it| space.build(&it, &mut terms))
        }));
        let mut commands = space.declarations.clone();
        commands.extend(built.iter().map(|it| smtquake_lang::Command::Assert(it[0])));
        let script = smtquake_lang::Script {
            terms: Arc::new(terms),
            commands,
            doubt: None,
        };
        let text = print_script(&script, Dialect::standard());
        read_script(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        let declared = Vec::from_iter(script.declared(&script.query(0)));
        let model = smtquake_lang::sample::assignment(
            &script.terms,
            &declared,
            &[],
            &Default::default(),
            &mut rng,
        );
        for pair in built {
            let truths = pair.map(|it| {
                Evaluator::new(&script.terms, &model)
                    .with_budget(2000)
                    .truth(it)
            });
            assert!(
                !matches!(truths, [Ok(a), Ok(b)] if a != b),
                "{}",
                print_term(&script.terms, pair[0])
            );
        }
    }
    assert!(pairs > 90, "{pairs}");
}

#[test]
fn shards_and_later_runs_go_on_without_a_repeat() {
    let (mut rng, mut seen) = (Rng::new(1), BTreeSet::new());
    let settings = Settings {
        takes_batches: true,
        ..Settings::default()
    };
    let context = &mut Context {
        rng: &mut rng,
        dialect: Dialect::standard(),
        settings: &settings,
        solvers: &NoSolvers,
    };
    for number in 0..2 {
        let (share, mut stored) = (Share { number, count: 2 }, BTreeMap::new());
        for _ in 0..6 {
            let enumeration = Enumeration::new(vec![Dialect::standard().clone()], share, stored);
            let mut listed = Listed::new(
                enumeration.space([Theory::Ints].into(), &[]).unwrap(),
                share,
                false,
            );
            for _ in 0..4 {
                let case = listed.next(context).unwrap();
                for query in case.script.queries() {
                    assert!(seen.insert(print_term(&case.script.terms, query.assertions[0])));
                }
                assert!(Batch::of(&case).is_some() || case.expect.len() == 1);
                listed.learn(&vec![Outcome::default(); case.expect.len()], context);
            }
            // This one is never tested, so it comes again.
            listed.next(context);
            drop(listed);
            stored = enumeration
                .progress()
                .into_iter()
                .map(|it| (it.0, it.2))
                .collect();
        }
    }
    let space = space(&[Theory::Ints]).unwrap();
    assert!(
        (1..=4)
            .flat_map(|size| listing(&space, size))
            .all(|it| seen.contains(&it))
    );
}

#[test]
fn near_identities_have_true_witnesses_and_the_others_have_none_among_the_points() {
    for theory in [Theory::Strings, Theory::BitVectors, Theory::Ints] {
        let (space, mut rng, mut table) = (
            space(&[theory]).unwrap(),
            Rng::new(1),
            NearIdentities::default(),
        );
        let mut terms = Terms::fork(&space.terms);
        let formulas =
            Vec::from_iter((0..12).flat_map(|_| table.grow(128, &space, &mut terms, &mut rng)));
        let (sat, open): (Vec<_>, Vec<_>) = formulas.iter().partition(|it| it.witness.is_some());
        assert!(
            sat.len() > 15 && open.len() > 100,
            "{theory:?}: {} and {}",
            sat.len(),
            open.len()
        );
        let holds = |assertions: &[_], model| {
            assertions
                .iter()
                .all(|&it| Evaluator::new(&terms, model).truth(it) == Ok(true))
        };
        assert!(
            sat.iter()
                .all(|it| holds(&it.assertions, it.witness.as_ref().unwrap()))
        );
        assert!(
            open.iter()
                .filter(|it| holds(&it.assertions, sat[0].witness.as_ref().unwrap()))
                .count()
                == 0
        );
    }
}
