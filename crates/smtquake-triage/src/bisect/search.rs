//! Binary search for both ends of a run of bad builds, around builds that cannot be tested.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use anyhow::Result;
use smtquake_oracle::Verdict;

/// How many builds are tried for a first bad one before the search gives up.
const MOST_GUESSES: usize = 33;

struct Search<F> {
    test: F,
    known: BTreeMap<usize, Verdict>,
}

/// Gives the verdict on each position that it tested.
pub fn search(
    count: usize,
    test: impl FnMut(usize) -> Result<Verdict>,
) -> Result<BTreeMap<usize, Verdict>> {
    let mut search = Search {
        test,
        known: BTreeMap::new(),
    };
    if let Some(bad) = search.find_bad(count)? {
        let is_clean = |(_, verdict): &(&usize, &Verdict)| matches!(verdict, Verdict::Clean);
        let last_clean = search.known.range(..bad).rfind(is_clean);
        let start = last_clean.map_or(0, |(at, _)| at + 1);
        let next_clean = search.known.range(bad..).find(is_clean);
        let end = next_clean.map_or(count, |(at, _)| *at);
        search.close_in(start..bad, false)?;
        search.close_in(bad + 1..end, true)?;
    }
    Ok(search.known)
}

impl<F: FnMut(usize) -> Result<Verdict>> Search<F> {
    /// `None` for a build that was skipped.
    fn is_bad(&mut self, at: usize) -> Result<Option<bool>> {
        if !self.known.contains_key(&at) {
            self.known.insert(at, (self.test)(at)?);
        }
        Ok(match self.known[&at] {
            Verdict::Shows(_) => Some(true),
            Verdict::Clean => Some(false),
            Verdict::Skipped(_) => None,
        })
    }

    /// The newest, the oldest, and then the middles of ever smaller gaps.
    fn find_bad(&mut self, count: usize) -> Result<Option<usize>> {
        let Some(last) = count.checked_sub(1) else {
            return Ok(None);
        };
        let mut gaps = VecDeque::from([last..count, 0..1, 1..last]);
        while let Some(gap) = gaps.pop_front().filter(|_| self.known.len() < MOST_GUESSES) {
            if !gap.is_empty() {
                let middle = gap.start + gap.len() / 2;
                if self.is_bad(middle)? == Some(true) {
                    return Ok(Some(middle));
                }
                gaps.extend([gap.start..middle, middle + 1..gap.end]);
            }
        }
        Ok(None)
    }

    /// Tests until only skipped builds lie between the bad side of `open` and its good side.
    fn close_in(&mut self, mut open: Range<usize>, bad_comes_first: bool) -> Result<()> {
        // Broken commits come in runs, so each skip doubles the step away from the middle.
        let mut step = 0;
        loop {
            let middle = open.start + open.len() / 2;
            let untested = open.clone().filter(|at| !self.known.contains_key(at));
            let Some(at) = untested.min_by_key(|at| at.abs_diff(middle).abs_diff(step)) else {
                return Ok(());
            };
            match self.is_bad(at)? {
                None => step = (2 * step).max(1),
                Some(is_bad) if is_bad == bad_comes_first => (open.start, step) = (at + 1, 0),
                Some(_) => (open.end, step) = (at, 0),
            }
        }
    }
}
