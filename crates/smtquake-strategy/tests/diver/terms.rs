use std::collections::BTreeSet;

use smtquake_lang::eval::Valuation;
use smtquake_lang::logic::Features;
use smtquake_lang::print::print_term;
use smtquake_lang::term::Binder;
use smtquake_lang::{Head, Sort, Terms, sample};
use smtquake_strategy::Focus;
use smtquake_strategy::terms::{Maker, Reading, Vocabulary};

use crate::support::{SEEDS, seed, with_context};

#[test]
fn every_kind_of_term_is_generated_and_closed() {
    let mut kinds = BTreeSet::new();
    for seed in [seed(SEEDS[5]), seed(SEEDS[6])] {
        with_context(0, Focus::default(), |context| {
            let vocabulary = Vocabulary::of_seed(&seed, context);
            let mut terms = Terms::fork(&seed.terms);
            for _ in 0..1000 {
                let formula = Maker::new(&mut terms, &vocabulary, context)
                    .term(&Sort::Bool, 6)
                    .unwrap();
                assert!(terms.node(formula).is_closed() && *terms.sort(formula) == Sort::Bool);
                kinds.extend(terms.postorder(&[formula]).into_iter().filter_map(|term| {
                    Some(match terms.node(term).head {
                        Head::Call(_) if !terms.node(term).args.is_empty() => "call",
                        Head::Construct(_) => "constructor",
                        Head::Match => "match",
                        Head::Bind(Binder::Forall, _) => "quantifier",
                        Head::Select(..) => "selector",
                        Head::Test(_) => "tester",
                        Head::Update(..) => "updater",
                        _ => return None,
                    })
                }));
            }
        });
    }
    assert_eq!(
        Vec::from_iter(kinds),
        [
            "call",
            "constructor",
            "match",
            "quantifier",
            "selector",
            "tester",
            "updater"
        ]
    );
}

#[test]
fn variables_in_scope_are_used() {
    with_context(0, Focus::default(), |context| {
        let seed = seed(SEEDS[0]);
        let vocabulary = Vocabulary::of_seed(&seed, context);
        let mut terms = Terms::fork(&seed.terms);
        let bound = terms.fresh_variable("k", Sort::Int);
        let is_open = |_: &u32| {
            let term = Maker::new(&mut terms, &vocabulary, context)
                .within(&[bound])
                .term(&Sort::Int, 3)
                .unwrap();
            !terms.node(term).is_closed()
        };
        assert!((0..100).filter(is_open).count() > 30);
    });
}

#[test]
fn a_linear_logic_gets_products_with_literals_only() {
    with_context(0, Focus::default(), |context| {
        let seed = seed(SEEDS[0]);
        let mut vocabulary = Vocabulary::of_seed(&seed, context);
        let mut terms = Terms::fork(&seed.terms);
        vocabulary.confine("QF_LIA");
        let mut products = 0;
        for _ in 0..500 {
            let term = Maker::new(&mut terms, &vocabulary, context)
                .term(&Sort::Int, 5)
                .unwrap();
            assert!(
                Features::of_terms(&terms, &[term]).fits("QF_LIA"),
                "{}",
                print_term(&terms, term)
            );
            products += usize::from(print_term(&terms, term).contains("(* "));
        }
        assert!(products > 20, "{products}");
    });
}

#[test]
fn aimed_terms_have_the_wanted_value() {
    for seed in SEEDS.iter().map(|text| seed(text)) {
        with_context(0, Focus::default(), |context| {
            let vocabulary = Vocabulary::of_seed(&seed, context);
            let mut terms = Terms::fork(&seed.terms);
            let model = sample::assignment(
                &terms,
                &seed.declared(),
                &seed.sorts(),
                &seed.dictionary,
                context.rng,
            );
            let reading = Reading {
                model: &model,
                known: &Valuation::default(),
            };
            for sort in vocabulary.sorts() {
                let mut hits = 0;
                for _ in 0..50 {
                    let wanted =
                        sample::value(sort, &model, &seed.dictionary, context.rng).unwrap();
                    let aimed = Maker::new(&mut terms, &vocabulary, context)
                        .aimed(sort, &wanted, 3, reading);
                    assert!(aimed.is_none_or(|term| reading.value(&terms, term) == Ok(wanted)));
                    hits += usize::from(aimed.is_some());
                }
                let has_literals =
                    !sort.contains(&|part| matches!(part, Sort::RegLan | Sort::Uninterpreted(_)));
                assert!(hits >= 45 || !has_literals, "{hits} of 50 for {sort}");
            }
        });
    }
}
