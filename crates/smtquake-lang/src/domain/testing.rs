//! Seeded randomness for the tests of the domains.

use dashu_int::UBig;

use crate::rng::Rng;

pub struct TestRng(Rng);

impl TestRng {
    pub fn new(seed: u64) -> TestRng {
        TestRng(Rng::new(seed))
    }

    pub fn below(&mut self, bound: u64) -> u64 {
        self.0.word() % bound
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
