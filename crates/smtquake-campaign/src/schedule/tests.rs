use smtquake_strategy::{STRATEGIES, Settings, Strategy};

use super::*;

/// The first turns, if each goes as `outcome` says.
fn turns(
    strategy: &'static dyn Strategy,
    seeds: usize,
    most: usize,
    outcome: impl Fn(&Turn) -> Visited,
) -> Vec<Turn> {
    let recipe = Recipe {
        strategies: vec![(strategy, 1)],
        layers: Vec::new(),
        without_rules: Vec::new(),
        settings: Settings::default(),
        aim: Default::default(),
        rng_seed: 1,
    };
    let seeds = Vec::from_iter((0..seeds).map(|it| SeedFile::at(it.to_string().into())));
    let scope = Scope {
        recipe: &recipe,
        seeds: &seeds,
        solvers: 1,
        reasoning_share: 0.0,
        is_uniform: false,
        is_steered_by_edges: false,
        tests: None,
    };
    let mut schedule = Schedule::new(scope, Vec::new(), Rng::new(1));
    let mut turn_yield = TurnYield::default();
    (turn_yield.seconds, turn_yield.tests) = (0.1, 1.0);
    let next = || {
        let Next::Visit(turn) = schedule.next() else {
            return None;
        };
        let (visited, mut turn_yield) = (outcome(&turn), turn_yield);
        if let Visited::Tested { seed_tier, .. } = visited {
            turn_yield.tier_seconds[seed_tier as usize] = 0.1;
        }
        schedule.record(&turn, visited, turn_yield);
        Some(turn)
    };
    std::iter::from_fn(next).take(most).collect()
}

fn named(name: &str) -> &'static dyn Strategy {
    *STRATEGIES.iter().find(|it| it.name() == name).unwrap()
}

fn tested(mostly_timed_out: bool) -> Visited {
    Visited::Tested {
        trials: vec![None],
        was_wasteful: mostly_timed_out,
        mostly_timed_out,
        seed_tier: Tier::Supported,
    }
}

#[test]
fn each_seed_has_a_turn_before_any_has_a_second_and_a_finite_strategy_ends() {
    for (strategy, most) in [("storm", 5), ("identity", 100)] {
        let mut order = turns(named(strategy), 5, most, |_| tested(false));
        order.sort_by_key(|turn| turn.seed);
        assert!(order.iter().map(|turn| turn.seed).eq(0..5));
    }
}

#[test]
fn a_bad_seed_never_comes_back_and_a_slow_one_seldom() {
    let order = turns(named("storm"), 4, 200, |turn| match turn.seed {
        0 => Visited::BadSeed("bad".into()),
        seed => tested(seed == 1),
    });
    let [bad, slow, good] = [0, 1, 2].map(|seed| order.iter().filter(|it| it.seed == seed).count());
    assert!(bad == 1 && slow < 8 && good > 50, "{bad} {slow} {good}");
}

#[test]
fn experimental_seeds_keep_to_their_share_unless_there_are_no_others() {
    for (supported, expected) in [(2, 20..=40), (0, 250..=300)] {
        let is_deferred = |turn: &Turn| {
            turn.seed >= supported && turn.may_defer && turn.tier < Tier::Experimental
        };
        let order = turns(named("storm"), 10, 300, |turn| {
            let mut visited = tested(false);
            if let Visited::Tested { seed_tier, .. } = &mut visited
                && turn.seed >= supported
            {
                *seed_tier = Tier::Experimental;
            }
            if is_deferred(turn) {
                Visited::Deferred(Tier::Experimental)
            } else {
                visited
            }
        });
        let run = Vec::from_iter(
            order
                .iter()
                .filter(|turn| !is_deferred(turn))
                .map(|turn| turn.seed),
        );
        let experimental = run.iter().filter(|&&seed| seed >= supported).count();
        assert!(
            expected.contains(&experimental) && (0..10).all(|seed| run.contains(&seed)),
            "{run:?}"
        );
    }
}

#[test]
fn a_trigger_gets_its_turns_at_once_and_an_old_corpus_is_measured_within_its_share() {
    let recipe = Recipe {
        strategies: vec![(named("storm"), 1)],
        layers: Vec::new(),
        without_rules: Vec::new(),
        settings: Settings::default(),
        aim: Default::default(),
        rng_seed: 1,
    };
    let files =
        |count: usize| Vec::from_iter((0..count).map(|it| SeedFile::at(it.to_string().into())));
    let seeds = files(3);
    let scope = Scope {
        recipe: &recipe,
        seeds: &seeds,
        solvers: 1,
        reasoning_share: 0.0,
        is_uniform: false,
        is_steered_by_edges: true,
        tests: None,
    };
    let mut schedule = Schedule::new(scope, files(20), Rng::new(1));
    schedule.order_turns(SeedFile::at("trigger".into()), 0);
    let next = || {
        let Next::Visit(turn) = schedule.next() else {
            return None;
        };
        schedule.record(
            &turn,
            tested(false),
            TurnYield {
                seconds: 0.1,
                ..TurnYield::default()
            },
        );
        Some((turn.purpose, turn.file.path.display().to_string()))
    };
    let turns = Vec::from_iter(std::iter::from_fn(next).take(200));
    let (first, later) = turns.split_at(tuning::TRIGGER_TURNS);
    assert!(
        first
            .iter()
            .all(|it| it.0 == Purpose::MutateTrigger && it.1 == "trigger")
    );
    assert!(later.iter().all(|it| it.1 != "trigger"));
    let measured =
        |turns: &[(Purpose, String)]| turns.iter().filter(|it| it.0 == Purpose::Measure).count();
    assert!((8..=10).contains(&measured(&later[..30])));
    assert_eq!(measured(later), 20);
}

/// After many turns, each of which yields what `yield_of` gives for its strategy.
fn seconds_of_two_strategies(shares: [u32; 2], yield_of: fn(usize) -> TurnYield) -> [f64; 2] {
    let recipe = Recipe {
        strategies: vec![(named("storm"), shares[0]), (named("diver"), shares[1])],
        layers: Vec::new(),
        without_rules: Vec::new(),
        settings: Settings::default(),
        aim: Default::default(),
        rng_seed: 1,
    };
    let mut choices = Choices::new(&recipe, false, Baseline::default());
    let mut turn = turns(named("storm"), 1, 1, |_| tested(false)).remove(0);
    let (mut rng, mut spent) = (Rng::new(1), [0.0; 2]);
    for _ in 0..20_000 {
        turn.strategy = choices.strategy(|_| true, &mut rng).unwrap();
        let turn_yield = TurnYield {
            has_tested: true,
            ..yield_of(turn.strategy)
        };
        spent[turn.strategy] += turn_yield.seconds;
        choices.credit(&turn, turn_yield);
    }
    spent
}

#[test]
fn a_strategy_with_long_turns_gets_no_more_than_its_share_of_the_time() {
    let spent = seconds_of_two_strategies([1, 3], |strategy| TurnYield {
        seconds: [1.0, 0.1][strategy],
        ..TurnYield::default()
    });
    assert!((2.5..3.5).contains(&(spent[1] / spent[0])), "{spent:?}");
}

#[test]
fn a_strategy_that_often_times_out_gives_way_but_is_not_starved() {
    let spent = seconds_of_two_strategies([1, 1], |strategy| TurnYield {
        seconds: 0.1,
        solver_seconds: 0.1,
        timeout_seconds: [0.04, 0.015][strategy],
        ..TurnYield::default()
    });
    assert!((2.0..5.0).contains(&(spent[1] / spent[0])), "{spent:?}");
}
