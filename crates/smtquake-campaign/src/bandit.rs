//! What each choice has yielded for its time, as a weight for choosing it again.

use crate::cases::LogicCount;
use crate::{Recipe, Rule, tuning};

/// The yields: bugs, new behaviour, tests, and tests of changed code.
const KINDS: usize = 4;

/// What a turn cost and found.
#[derive(Clone, Copy, Debug, Default)]
pub struct TurnYield {
    pub seconds: f64,
    /// The part of them that went to reducing its bugs.
    pub reducing_seconds: f64,
    pub has_tested: bool,
    pub tests: f64,
    pub bugs: f64,
    /// The sums of its cases' observations.
    pub novelties: f64,
    pub nearness: f64,
    /// Whether any feedback had something to go by.
    pub is_watched: bool,
    pub solver_seconds: f64,
    pub timeout_seconds: f64,
    /// The solver time of its tests, by their tier apart from what the user named.
    pub tier_seconds: [f64; 3],
    pub logic_count: LogicCount,
}

impl TurnYield {
    pub fn testing_seconds(&self) -> f64 {
        self.seconds - self.reducing_seconds
    }

    fn yields(&self) -> [f64; KINDS] {
        [self.bugs, self.novelties, self.tests, self.nearness]
    }
}

/// The campaign as a whole, against which arms are measured. Yields fall as it goes on, so an arm is compared
/// with what the campaign yielded at the times when that arm was played.
#[derive(Default)]
pub struct Baseline {
    seconds: f64,
    recent_seconds: [f64; KINDS],
    recent_yield: [f64; KINDS],
    /// The seconds by which time-outs are over their target.
    overrun: f64,
    is_steered_by_edges: bool,
    ignores_yields: bool,
    ignores_timeouts: bool,
}

/// What a turn yielded, beside what its time would usually have yielded.
pub struct RelativeYield {
    turn_yield: TurnYield,
    usual: [f64; KINDS],
}

impl Baseline {
    pub fn new(recipe: &Recipe, is_steered_by_edges: bool) -> Baseline {
        Baseline {
            ignores_yields: !recipe.follows(Rule::Scores),
            ignores_timeouts: !recipe.follows(Rule::TimeoutPenalty),
            is_steered_by_edges,
            ..Baseline::default()
        }
    }

    /// An arm's yield over the usual one: 1 for an arm of which nothing is known.
    pub fn score(&self, arm: &Arm) -> f64 {
        let exponents = if self.ignores_yields {
            [0.0; KINDS]
        } else if self.is_steered_by_edges {
            tuning::EXPONENTS_WITH_EDGES
        } else {
            tuning::EXPONENTS
        };
        let ratio = |kind: usize| {
            (f64::from(arm.found[kind]) + tuning::PRIOR[kind])
                / (f64::from(arm.usual[kind]) + tuning::PRIOR[kind])
        };
        (0..KINDS)
            .map(|kind| ratio(kind).powf(exponents[kind]))
            .product::<f64>()
            .clamp(1.0 / tuning::MOST_SCORE, tuning::MOST_SCORE)
    }

    pub fn compare(&mut self, turn_yield: TurnYield) -> RelativeYield {
        self.seconds += turn_yield.seconds;
        let fading = (-turn_yield.seconds / (5.0 + self.seconds / 4.0)).exp();
        let watched = turn_yield.seconds * f64::from(turn_yield.is_watched);
        let seconds = [turn_yield.seconds, watched, turn_yield.seconds, watched];
        let usual = std::array::from_fn(|kind| {
            self.recent_seconds[kind] = self.recent_seconds[kind] * fading + seconds[kind];
            self.recent_yield[kind] = self.recent_yield[kind] * fading + turn_yield.yields()[kind];
            self.recent_yield[kind] * seconds[kind] / self.recent_seconds[kind].max(1e-9)
        });
        let share = if self.ignores_timeouts {
            1.0
        } else if self.is_steered_by_edges {
            tuning::TIMEOUT_SHARE_WITH_EDGES
        } else {
            tuning::TIMEOUT_SHARE
        };
        let excess = turn_yield.timeout_seconds - share * turn_yield.solver_seconds;
        self.overrun = (self.overrun + excess).clamp(0.0, 4.0 * self.overrun_scale());
        RelativeYield { turn_yield, usual }
    }

    /// The overrun, in seconds, at which the penalty is at its strongest.
    fn overrun_scale(&self) -> f64 {
        0.3 + self.seconds * 0.01
    }

    pub fn is_over_budget(&self) -> bool {
        self.overrun > self.overrun_scale() / 2.0
    }

    /// The factor on the weight of a choice that loses this share of its time to time-outs.
    pub fn timeout_penalty(&self, waste: f64) -> f64 {
        (-tuning::MOST_TIMEOUT_PENALTY * (self.overrun / self.overrun_scale()).min(1.0) * waste)
            .exp()
    }
}

/// One choice: a strategy, a layer or a seed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Arm {
    found: [f32; KINDS],
    usual: [f32; KINDS],
    solver_seconds: f32,
    timeout_seconds: f32,
}

impl Arm {
    pub fn credit(&mut self, RelativeYield { turn_yield, usual }: &RelativeYield) {
        for (kind, found) in turn_yield.yields().into_iter().enumerate() {
            remember(
                [&mut self.usual[kind], &mut self.found[kind]],
                [usual[kind], found],
                tuning::MEMORY[kind],
            );
        }
        let seconds = [turn_yield.solver_seconds, turn_yield.timeout_seconds];
        remember(
            [&mut self.solver_seconds, &mut self.timeout_seconds],
            seconds,
            tuning::MEMORY_SECONDS,
        );
    }

    /// A case that becomes a seed will time out much as its seed did, but has yet to show what it yields.
    pub fn for_offspring(&self) -> Arm {
        let timeout_seconds = (self.waste(0.1) * tuning::PRIOR_SECONDS) as f32;
        Arm {
            solver_seconds: tuning::PRIOR_SECONDS as f32,
            timeout_seconds,
            ..Arm::default()
        }
    }

    /// The share of its solver time that timed out, starting from a guess.
    pub fn waste(&self, guess: f64) -> f64 {
        (f64::from(self.timeout_seconds) + guess * tuning::PRIOR_SECONDS)
            / (f64::from(self.solver_seconds) + tuning::PRIOR_SECONDS)
    }
}

/// Adds to two sums, and scales both so that the first stays within `most`.
fn remember(sums: [&mut f32; 2], new: [f64; 2], most: f64) {
    let scale = (most / (f64::from(*sums[0]) + new[0])).min(1.0);
    for (sum, new) in sums.into_iter().zip(new) {
        *sum = ((f64::from(*sum) + new) * scale) as f32;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: TurnYield = TurnYield {
        seconds: 1.0,
        reducing_seconds: 0.0,
        has_tested: true,
        tests: 0.0,
        bugs: 0.0,
        novelties: 0.0,
        nearness: 0.0,
        is_watched: false,
        solver_seconds: 1.0,
        timeout_seconds: 0.0,
        tier_seconds: [1.0, 0.0, 0.0],
        logic_count: LogicCount { kept: 0, left: 0 },
    };

    #[test]
    fn a_score_follows_yield_for_time_and_forgets() {
        let (mut baseline, mut arms) = (Baseline::default(), [Arm::default(); 2]);
        for (rich, poor) in [(0, 1), (1, 0)] {
            for _ in 0..100 {
                arms[rich].credit(&baseline.compare(TurnYield {
                    bugs: 1.0,
                    ..SECOND
                }));
                arms[poor].credit(&baseline.compare(TurnYield {
                    bugs: 1.0,
                    seconds: 10.0,
                    ..SECOND
                }));
            }
            assert!(
                baseline.score(&arms[rich]) > 4.0 * baseline.score(&arms[poor]),
                "{arms:?}"
            );
        }
    }

    #[test]
    fn the_penalty_holds_time_outs_near_their_target() {
        let (mut baseline, mut rng, mut wasted) =
            (Baseline::default(), smtquake_lang::Rng::new(1), 0.0);
        for _ in 0..2000 {
            let waste = [0.02, 0.7][rng
                .weighted(&[
                    baseline.timeout_penalty(0.02),
                    baseline.timeout_penalty(0.7),
                ])
                .unwrap()];
            baseline.compare(TurnYield {
                timeout_seconds: waste,
                ..SECOND
            });
            wasted += waste / 2000.0;
        }
        assert!((0.08..0.12).contains(&wasted), "{wasted}");
    }
}
