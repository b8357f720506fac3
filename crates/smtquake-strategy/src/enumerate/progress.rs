//! How far the listing of a space has got.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use smtquake_lang::Rng;

/// For each size, in nodes.
pub type Progress = BTreeMap<usize, Place>;

/// One campaign of `count` takes one of each `count` numbers in a row. They count from 0.
#[derive(Clone, Copy, Debug)]
pub struct Share {
    pub number: u64,
    pub count: u64,
}

/// The numbers of one size are walked in a scattered order, so that any stretch of the walk is an even sample.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// Where the walk starts, so that campaigns sample other formulas.
    pub start: u64,
    pub walked: u64,
    pub length: u64,
    /// The formulas among the numbers that were walked.
    pub tested: u64,
    pub judged: u64,
}

impl Place {
    pub fn new(numbers: u64, share: Share, rng: &mut Rng) -> Place {
        let length = numbers.div_ceil(share.count);
        Place {
            start: rng.below(length as usize) as u64,
            length,
            ..Place::default()
        }
    }

    pub fn is_exhausted(&self) -> bool {
        self.walked >= self.length
    }

    /// Those that are left. The last of all may be past the end.
    pub fn numbers(self, share: Share) -> impl Iterator<Item = u64> {
        // Steps of the golden ratio stay furthest apart. One with no factor of the length meets every number once.
        let mut strides = (self.length as f64 * 0.618_033_988_749_895) as u64..;
        let stride = strides
            .find(|&it| common_divisor(it, self.length) == 1)
            .unwrap_or(1);
        let position = move |step: u64| {
            (u128::from(step) * u128::from(stride) + u128::from(self.start))
                % u128::from(self.length)
        };
        // Always taking the same one of a row would leave a variable or a constant to one share.
        let own = move |row: u64| {
            row * share.count + (share.number + (FxBuildHasher.hash_one(row) >> 8)) % share.count
        };
        (self.walked..self.length).map(move |step| own(position(step) as u64))
    }
}

fn common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}

#[test]
fn shares_together_walk_each_number_once() {
    for (numbers, count) in [(0, 1), (1, 3), (360, 1), (1000, 7)] {
        let walk = |number| {
            let share = Share { number, count };
            Place::new(numbers, share, &mut Rng::new(number)).numbers(share)
        };
        let mut all = Vec::from_iter((0..count).flat_map(walk).filter(|it| *it < numbers));
        all.sort();
        assert!(all.into_iter().eq(0..numbers));
    }
}
