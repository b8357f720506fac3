//! Tells new behaviour of a solver from its own statistics.

use smtquake_oracle::Execution;
use smtquake_solver::Counter;

use super::{Feedback, Observation};
use crate::reach::Trace;

const BITS: usize = 1 << 21;
/// Until a solver has given this many statistics, all that it does is new, and none of it is remarkable.
const WARM_UP: u64 = 40;
/// Counters beyond this many are not paired, since pairs grow with the square.
const MOST_PAIRED: usize = 200;

/// The orders of magnitude that each counter has reached, and the counters that have run together, as hashes.
pub struct Statistics {
    seen: Vec<u64>,
    samples: u64,
}

impl Default for Statistics {
    fn default() -> Self {
        Statistics {
            seen: vec![0; BITS / 64],
            samples: 0,
        }
    }
}

impl Feedback for Statistics {
    fn observe(&mut self, execution: &Execution, _: &Trace) -> Option<Observation> {
        let is_new = (!execution.counters.is_empty()).then(|| self.add(&execution.counters))?;
        Some(Observation {
            gain: is_new.into(),
            should_be_kept: is_new,
            ..Observation::default()
        })
    }
}

impl Statistics {
    /// Whether these statistics show something for the first time.
    fn add(&mut self, counters: &[Counter]) -> bool {
        self.samples += 1;
        let mut is_new = false;
        for (position, Counter { name, count }) in counters.iter().enumerate() {
            is_new |= self.mark(name.rotate_left(17) ^ u64::from(count.ilog2()));
            if position < MOST_PAIRED {
                counters[..position]
                    .iter()
                    .for_each(|other| is_new |= self.mark(name ^ other.name));
            }
        }
        is_new && self.samples > WARM_UP
    }

    fn mark(&mut self, hash: u64) -> bool {
        let (word, bit) = (&mut self.seen[hash as usize % BITS / 64], 1 << (hash % 64));
        std::mem::replace(word, *word | bit) & bit == 0
    }
}

#[test]
fn a_new_magnitude_or_pair_is_new_once() {
    let counter = |name: u64, count| Counter {
        name: name.wrapping_mul(0x9e37_79b9_7f4a_7c15),
        count,
    };
    let mut statistics = Statistics::default();
    assert!((0..WARM_UP).all(|sample| !statistics.add(&[counter(1 + sample % 2, 4)])));
    assert!(!statistics.add(&[counter(1, 7)]));
    for new in [&[counter(1, 8)][..], &[counter(1, 4), counter(2, 4)]] {
        assert_eq!([statistics.add(new), statistics.add(new)], [true, false]);
    }
}
