//! How long a case may take: a little longer than its seed's cases usually do, and now and then much longer.

use std::time::Duration;

use smtquake_lang::Rng;
use smtquake_oracle::Target;

/// A case gets this many times what is usual for its seed, and less while time-outs are over their share.
/// Few cases that take longer end at all.
const FACTORS: [f64; 2] = [5.0, 3.0];
/// The least for a case and for a seed's first run, in processor time of a process that is reused. Below that,
/// the noise of a solver's set-up would decide.
const LEAST_REUSED: [Duration; 2] = [Duration::from_millis(12), Duration::from_millis(50)];
/// The same in wall time, for a solver that starts afresh.
const LEAST_FRESH: [Duration; 2] = [Duration::from_millis(200), Duration::from_secs(1)];
/// The share of the solvers' time that may go to retries which time out again. It is small, since most do.
const RETRY_SHARE: f64 = 0.025;
/// A retry is this many times longer, or a power of that. Each power gets the same share of time.
const STEP: u32 = 8;

fn least(target: &Target) -> [Duration; 2] {
    // A time-out also costs a restart, so it is better to wait for part of that.
    if target.reuses_processes() {
        LEAST_REUSED.map(|least| least.max(target.solver().restart_time() / 2))
    } else {
        LEAST_FRESH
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
            .mul_f64(FACTORS[usize::from(is_over_budget)])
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
            next_factor: STEP,
        }
    }
}

impl Retries {
    pub fn earn(&mut self, solver_seconds: f64) {
        self.credit += solver_seconds * RETRY_SHARE;
    }

    /// A longer limit than `first`, up to `most`, if there is time for one. All of it is taken.
    pub fn take(&mut self, first: Duration, most: Duration, rng: &mut Rng) -> Option<Duration> {
        let longer = first.saturating_mul(self.next_factor).min(most);
        if longer <= first || longer.as_secs_f64() > self.credit {
            return None;
        }
        self.credit -= longer.as_secs_f64();
        self.next_factor =
            STEP.pow(1 + (0..3).take_while(|_| rng.below(STEP as usize) == 0).count() as u32);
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
    assert!(given.iter().sum::<Duration>().as_secs_f64() < 10_100.0 * RETRY_SHARE);
}
