//! Seeded randomness for the tests of the domains.

use dashu_int::UBig;
use rand_chacha::ChaCha8Rng;
use rand_core::{Rng, SeedableRng};

pub struct Dice(ChaCha8Rng);

impl Dice {
    pub fn new(seed: u64) -> Dice {
        Dice(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn below(&mut self, bound: u64) -> u64 {
        self.0.next_u64() % bound
    }

    /// A number of at most `length` bits, often with the long runs that provoke carries and ties.
    pub fn bits(&mut self, length: usize) -> UBig {
        let flip_odds = [2, 2, 8, 64][self.below(4) as usize];
        let (mut value, mut set) = (UBig::ZERO, self.below(2) == 0);
        for bit in 0..length {
            set ^= self.below(flip_odds) == 0;
            if set {
                value.set_bit(bit);
            }
        }
        value
    }
}
