//! How long a case may take: a little longer than its seed's cases usually do, and now and then much longer.

use std::time::Duration;

use smtquake_lang::Rng;
use smtquake_oracle::Target;

use crate::tuning;

fn least(target: &Target) -> [Duration; 2] {
    let slowdown = target
        .solver()
        .instrumentation()
        .map_or(1, |it| it.slowdown());
    // A time-out also costs a restart, so it is better to wait for part of that.
    if target.reuses_processes() {
        tuning::LEAST_REUSED.map(|least| (least * slowdown).max(target.solver().restart_time() / 2))
    } else {
        tuning::LEAST_FRESH.map(|least| least * slowdown)
    }
}

/// `slow_turns` counts the turns in a row in which the seed's cases mostly timed out.
pub fn for_seed(target: &Target, slow_turns: u8) -> Duration {
    least(target)[1] * (1 << slow_turns.min(12))
}

/// `usual` is `None` if the seed itself timed out. Its cases are often easy all the same.
pub fn for_case(
    target: &Target,
    usual: Option<Duration>,
    slow_turns: u8,
    is_over_budget: bool,
) -> Duration {
    let least = least(target)[0] * (1 << slow_turns.min(12));
    usual.map_or(least, |usual| {
        usual
            .mul_f64(tuning::LIMIT_FACTORS[usize::from(is_over_budget)])
            .max(least)
    })
}

/// A running geometric mean, which a few slow cases hardly move.
pub fn blend(usual: Option<Duration>, latest: Duration) -> Duration {
    let log = |time: Duration| time.as_secs_f64().max(1e-5).ln();
    usual.map_or(latest, |usual| {
        Duration::from_secs_f64((0.95 * log(usual) + 0.05 * log(latest)).exp())
    })
}

/// The time that has been saved up for cases that timed out, so that deep bugs stay within reach.
pub struct Retries {
    credit: f64,
    /// Drawn ahead, or the long ones would never be affordable.
    next_factor: u32,
}

impl Default for Retries {
    fn default() -> Self {
        Retries {
            credit: 0.2,
            next_factor: tuning::RETRY_FACTOR,
        }
    }
}

impl Retries {
    pub fn earn(&mut self, solver_seconds: f64) {
        self.credit += solver_seconds * tuning::RETRY_SHARE;
    }

    /// A longer limit than `first`, up to `most`, if there is time for one. All of it is taken.
    pub fn take(&mut self, first: Duration, most: Duration, rng: &mut Rng) -> Option<Duration> {
        let longer = first.saturating_mul(self.next_factor).min(most);
        if longer <= first || longer.as_secs_f64() > self.credit {
            return None;
        }
        self.credit -= longer.as_secs_f64();
        self.next_factor = tuning::RETRY_FACTOR.pow(
            1 + (0..3)
                .take_while(|_| rng.below(tuning::RETRY_FACTOR as usize) == 0)
                .count() as u32,
        );
        Some(longer)
    }

    /// Hands back the time of one that ended in an answer or a crash.
    pub fn refund(&mut self, unused: Duration) {
        self.credit += unused.as_secs_f64();
    }
}

#[test]
fn retries_reach_the_whole_limit_within_their_share() {
    let (mut retries, mut rng, most) = (Retries::default(), Rng::new(1), Duration::from_secs(10));
    let mut given = Vec::new();
    for _ in 0..10_000 {
        retries.earn(1.0);
        given.extend(retries.take(Duration::from_millis(20), most, &mut rng));
    }
    assert!(given.contains(&most) && given.len() > 100);
    assert!(given.iter().sum::<Duration>().as_secs_f64() < 10_100.0 * tuning::RETRY_SHARE);
}
