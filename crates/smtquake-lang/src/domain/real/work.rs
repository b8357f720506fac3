//! A deterministic bound on the time that one question about real numbers may take.

/// What is left to spend, roughly in multiplications of machine words.
pub struct Work(u64);

impl Work {
    pub fn new() -> Work {
        Work(200_000_000)
    }

    /// Pays for `count` multiplications of numbers with these many bits.
    pub fn multiply(&mut self, count: usize, left_bits: usize, right_bits: usize) -> Option<()> {
        let words = |bits: usize| bits as u64 / 64 + 4;
        let cost = words(left_bits)
            .saturating_mul(words(right_bits))
            .saturating_mul(count as u64);
        let left = self.0.checked_sub(cost);
        self.0 = left.unwrap_or(0);
        left.map(drop)
    }
}
