//! Holds each tier to its share of the solvers' time.

use smtquake_solver::tier::Tier;

use crate::tuning;

/// The seconds so far, by the tier that the cases turned out to have.
#[derive(Default)]
pub struct TierShares([f64; 3]);

impl TierShares {
    pub fn add(&mut self, seconds: [f64; 3]) {
        self.0
            .iter_mut()
            .zip(seconds)
            .for_each(|(sum, more)| *sum += more);
    }

    /// The worst tier that has time to spare.
    pub fn open_tier(&self) -> Tier {
        let [supported, option, experimental] = self.0;
        let all = supported + option + experimental;
        if supported <= tuning::SUPPORTED_SHARE * all {
            Tier::Supported
        } else if experimental >= tuning::EXPERIMENTAL_SHARE * all {
            Tier::Option
        } else {
            Tier::Experimental
        }
    }
}

#[test]
fn turns_that_use_all_that_they_may_keep_to_the_shares() {
    let mut shares = TierShares::default();
    for _ in 0..100 {
        let mut seconds = [0.0; 3];
        seconds[shares.open_tier() as usize] = 1.0;
        shares.add(seconds);
    }
    let [supported, option, experimental] = shares.0;
    assert!(
        supported >= 65.0 && option >= 10.0 && (5.0..=15.0).contains(&experimental),
        "{:?}",
        shares.0
    );
}
