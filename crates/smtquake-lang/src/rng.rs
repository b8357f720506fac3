//! Random choices that repeat across releases and platforms.

use dashu_int::UBig;
use rand_chacha::ChaCha8Rng;
use rand_core::{Rng as _, SeedableRng};

#[derive(Clone, Debug)]
pub struct Rng(ChaCha8Rng);

impl Rng {
    pub fn new(seed: u64) -> Self {
        Rng(ChaCha8Rng::seed_from_u64(seed))
    }

    /// One of the independent sequences of a seed.
    pub fn stream(seed: u64, stream: u64) -> Self {
        let mut rng = Self::new(seed);
        rng.0.set_stream(stream);
        rng
    }

    pub fn word(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// A number in `0..bound`; 0 if that is empty.
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.word()) * bound as u128) >> 64) as usize
    }

    /// A number in `low..=high`.
    pub fn between(&mut self, low: u32, high: u32) -> u32 {
        low + self.below(high.saturating_sub(low) as usize + 1) as u32
    }

    /// A number in `0.0..1.0`.
    pub fn fraction(&mut self) -> f64 {
        (self.word() >> 11) as f64 / (1u64 << 53) as f64
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.fraction() < probability
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len()))
    }

    /// A position, drawn by weight. `None` if no weight is above zero.
    pub fn weighted(&mut self, weights: &[f64]) -> Option<usize> {
        let mut rest = self.fraction() * weights.iter().sum::<f64>();
        let drawn = weights.iter().position(|weight| {
            rest -= weight;
            rest < 0.0
        });
        drawn.or_else(|| weights.iter().rposition(|&weight| weight > 0.0))
    }

    pub fn one_of<T: Clone, const N: usize>(&mut self, items: [T; N]) -> T {
        items[self.below(N)].clone()
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }

    /// A number below `2^count`.
    pub fn bits(&mut self, count: u32) -> UBig {
        let bytes: Vec<u8> = (0..count.div_ceil(64))
            .flat_map(|_| self.word().to_le_bytes())
            .collect();
        UBig::from_le_bytes(&bytes) >> (bytes.len() * 8 - count as usize)
    }
}
