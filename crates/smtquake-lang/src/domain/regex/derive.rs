//! Questions about a regular language, answered by Brzozowski derivatives within a budget.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Kind, MAX_CHAR, Regex, Suffix};

/// Bounds the memory of a search whatever its budget.
const MAX_STATES: usize = 1 << 18;
/// How many transitions one match remembers.
const MAX_REMEMBERED: usize = 1 << 12;
/// The characters that an example prefers, best first.
const READABLE: [(u8, u8); 5] = [
    (b'a', b'z'),
    (b'A', b'Z'),
    (b'0', b'9'),
    (b'!', b'~'),
    (b' ', b' '),
];

impl Regex {
    /// Whether `word` is in the language.
    pub fn matches(&self, word: &[u32], budget: &mut u64) -> Option<bool> {
        Some(self.shortest_prefix(word, word.len(), budget)?.is_some())
    }

    /// The length of the shortest prefix of `word` that is in the language and at least `min_len` long.
    pub fn shortest_prefix(
        &self,
        word: &[u32],
        min_len: usize,
        budget: &mut u64,
    ) -> Option<Option<usize>> {
        let mut transitions: FxHashMap<(Regex, u32), Regex> = FxHashMap::default();
        let mut state = self.clone();
        for (length, &c) in word.iter().enumerate() {
            if length >= min_len && state.nullable() {
                return Some(Some(length));
            }
            if state.is_none() {
                return Some(None);
            }
            if c > MAX_CHAR {
                return None;
            }
            spend(budget, 1)?;
            let key = (state, c);
            state = match transitions.get(&key) {
                Some(next) => next.clone(),
                None => {
                    let next = key.0.derive(c, budget)?;
                    // Keeping one copy of a looping state lets later look-ups compare by address.
                    let next = if next == key.0 { key.0.clone() } else { next };
                    if transitions.len() < MAX_REMEMBERED {
                        transitions.insert(key, next.clone());
                    }
                    next
                }
            };
        }
        Some((word.len() >= min_len && state.nullable()).then_some(word.len()))
    }

    /// Whether both expressions have the same language.
    pub fn equivalent(&self, other: &Regex, budget: &mut u64) -> Option<bool> {
        let mut pairs = vec![(self.clone(), other.clone())];
        let mut seen: FxHashSet<_> = pairs.iter().cloned().collect();
        let mut visited = 0;
        while let Some((left, right)) = pairs.get(visited).cloned() {
            visited += 1;
            if left.nullable() != right.nullable() {
                return Some(false);
            }
            if left == right {
                continue;
            }
            for c in representatives(&[&left, &right], budget)? {
                let next = (left.derive(c, budget)?, right.derive(c, budget)?);
                if seen.insert(next.clone()) {
                    pairs.push(next);
                }
            }
            if pairs.len() > MAX_STATES {
                return None;
            }
        }
        Some(true)
    }

    /// A shortest member, of printable ASCII where there is a choice; `Some(None)` if there is no member.
    pub fn example(&self, budget: &mut u64) -> Option<Option<Vec<u32>>> {
        // Each state with the index of the state and the character that first led to it.
        let mut states = vec![(self.clone(), 0, 0)];
        let mut seen = FxHashSet::from_iter([self.clone()]);
        let mut at = 0;
        while let Some((state, ..)) = states.get(at).cloned() {
            if state.nullable() {
                let mut word = Vec::new();
                while at != 0 {
                    word.push(states[at].2);
                    at = states[at].1;
                }
                word.reverse();
                return Some(Some(word));
            }
            for c in representatives(&[&state], budget)? {
                let next = state.derive(c, budget)?;
                if seen.insert(next.clone()) {
                    states.push((next, at, c));
                }
            }
            if states.len() > MAX_STATES {
                return None;
            }
            at += 1;
        }
        Some(None)
    }

    /// The words that complete `c` to a member.
    fn derive(&self, c: u32, budget: &mut u64) -> Option<Regex> {
        spend(budget, 1)?;
        match self.kind() {
            Kind::Set(ranges) => {
                let candidate = ranges.get(ranges.partition_point(|range| range.1 < c));
                Some(if candidate.is_some_and(|range| range.0 <= c) {
                    Regex::epsilon()
                } else {
                    Regex::none()
                })
            }
            Kind::Word(suffix) if suffix.chars().first() == Some(&c) => {
                Some(Regex::suffix(Suffix {
                    word: suffix.word.clone(),
                    start: suffix.start + 1,
                }))
            }
            Kind::Word(_) => Some(Regex::none()),
            Kind::Concat(parts) => {
                let mut choices = Vec::new();
                for (index, part) in parts.iter().enumerate() {
                    let head = part.derive(c, budget)?;
                    if !head.is_none() {
                        choices.push(head.followed_by(&parts[index + 1..], budget)?);
                    }
                    if !part.nullable() {
                        break;
                    }
                }
                Regex::union(&choices)
            }
            Kind::Union(parts) => Regex::union(&derive_each(parts, c, budget)?),
            Kind::Inter(parts) => Regex::inter(&derive_each(parts, c, budget)?),
            Kind::Complement(inner) => inner.derive(c, budget)?.complement(),
            Kind::Repeat(body, lo, hi) => {
                let rest = if self.is_star() {
                    self.clone()
                } else {
                    body.repeat(lo.saturating_sub(1), hi.map(|hi| hi - 1))?
                };
                body.derive(c, budget)?.followed_by(&[rest], budget)
            }
        }
    }

    /// Distributes over a union, so that equal alternatives meet and states stay small.
    fn followed_by(&self, rest: &[Regex], budget: &mut u64) -> Option<Regex> {
        let mut append = |head: &Regex| {
            let copied = rest.len()
                + if let Kind::Concat(parts) = head.kind() {
                    parts.len()
                } else {
                    0
                };
            spend(budget, 1 + copied / 16)?;
            Regex::concat(&[std::slice::from_ref(head), rest].concat())
        };
        match self.kind() {
            Kind::Union(heads) => {
                Regex::union(&heads.iter().map(append).collect::<Option<Vec<_>>>()?)
            }
            _ => append(self),
        }
    }

    /// Adds each code point at which the derivative may differ from that of the code point before.
    fn class_starts(&self, starts: &mut Vec<u32>, budget: &mut u64) -> Option<()> {
        spend(budget, 1)?;
        match self.kind() {
            Kind::Set(ranges) => {
                spend(budget, ranges.len() / 4)?;
                starts.extend(ranges.iter().flat_map(|&(lo, hi)| [lo, hi + 1]));
            }
            Kind::Word(word) => {
                starts.extend(word.chars().first().into_iter().flat_map(|&c| [c, c + 1]))
            }
            Kind::Concat(parts) | Kind::Union(parts) | Kind::Inter(parts) => {
                for part in parts {
                    part.class_starts(starts, budget)?;
                    if matches!(self.kind(), Kind::Concat(_)) && !part.nullable() {
                        break;
                    }
                }
            }
            Kind::Complement(inner) | Kind::Repeat(inner, ..) => {
                inner.class_starts(starts, budget)?
            }
        }
        Some(())
    }
}

fn derive_each(parts: &[Regex], c: u32, budget: &mut u64) -> Option<Vec<Regex>> {
    parts.iter().map(|part| part.derive(c, budget)).collect()
}

/// One character from each class that the states cannot tell apart, the most readable first.
fn representatives(states: &[&Regex], budget: &mut u64) -> Option<Vec<u32>> {
    let mut starts = vec![0, MAX_CHAR + 1];
    for state in states {
        state.class_starts(&mut starts, budget)?;
    }
    starts.sort_unstable();
    starts.dedup();
    let most_readable = |class: &[u32]| {
        let mut overlaps = READABLE.iter().enumerate().filter_map(|(rank, &(lo, hi))| {
            let c = class[0].max(lo.into());
            (c < class[1] && c <= hi.into()).then_some((rank, c))
        });
        overlaps.next().unwrap_or((READABLE.len(), class[0]))
    };
    let mut ranked: Vec<_> = starts.windows(2).map(most_readable).collect();
    ranked.sort_unstable();
    Some(ranked.into_iter().map(|(_, c)| c).collect())
}

fn spend(budget: &mut u64, cost: usize) -> Option<()> {
    let left = budget.checked_sub(cost as u64);
    *budget = left.unwrap_or(0);
    left.map(drop)
}
