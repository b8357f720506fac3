//! One of several campaigns that share the work, and are merged afterwards.

use std::str::FromStr;

use smtquake_files::input::SeedFile;

/// With this many seeds for each, shards of an endless campaign share them out. With fewer, each takes all.
const SEEDS_FOR_EACH: usize = 100;

#[derive(Clone, Copy, Debug)]
pub struct Shard {
    /// From 1 to `count`.
    pub number: u16,
    pub count: u16,
}

impl FromStr for Shard {
    type Err = &'static str;

    /// Some tools count from 0 and some from 1, so shard 0 is shard N.
    fn from_str(text: &str) -> Result<Shard, Self::Err> {
        let numbers = text
            .split_once('/')
            .and_then(|(number, count)| number.parse().ok().zip(count.parse().ok()));
        match numbers {
            Some((0, count @ 1..)) => Ok(Shard {
                number: count,
                count,
            }),
            Some((number @ 1.., count)) if number <= count => Ok(Shard { number, count }),
            _ => Err("expected I/N with I at most N, such as 2/8"),
        }
    }
}

impl Shard {
    pub const ONLY: Shard = Shard {
        number: 1,
        count: 1,
    };

    pub fn seeds(self, all: Vec<SeedFile>, is_endless: bool) -> Vec<SeedFile> {
        let count = usize::from(self.count);
        if is_endless && all.len() < SEEDS_FOR_EACH * count {
            return all;
        }
        let from_own = all.into_iter().skip(usize::from(self.number) - 1);
        from_own.step_by(count).collect()
    }
}
