//! SMT-LIB's regular languages, kept in a normal form by their constructors.

mod derive;
mod print;
#[cfg(test)]
mod tests;

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxBuildHasher;

use crate::memory::if_unshared;

/// The last code point of SMT-LIB's alphabet.
pub const MAX_CHAR: u32 = 0x2FFFF;

/// Bounds every recursion over an expression, including its drop.
const MAX_DEPTH: u32 = 200;
/// Bounds the expression as a tree, so that sharing cannot make comparing or printing exponential.
const MAX_SIZE: u64 = 1 << 20;

/// A regular expression. Equality is structural; [`Regex::equivalent`] compares languages.
#[derive(Clone, Debug)]
pub struct Regex(Arc<Node>);

#[derive(Debug)]
struct Node {
    kind: Kind,
    hash: u64,
    size: u64,
    depth: u32,
    nullable: bool,
    has_star: bool,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Kind {
    /// One character from sorted inclusive ranges that do not touch. No ranges is the empty language.
    Set(Vec<(u32, u32)>),
    /// Never of length one, which is a `Set`.
    Word(Suffix),
    Concat(Vec<Regex>),
    Union(Vec<Regex>),
    Inter(Vec<Regex>),
    Complement(Regex),
    /// The lower bound is zero whenever the body is nullable.
    Repeat(Regex, u64, Option<u64>),
}

/// The end of a shared word, so that a derivative copies nothing.
#[derive(Debug)]
struct Suffix {
    word: Arc<[u32]>,
    start: usize,
}

impl Suffix {
    fn chars(&self) -> &[u32] {
        &self.word[self.start..]
    }
}

impl Regex {
    pub fn none() -> Regex {
        Regex::new(Kind::Set(Vec::new()))
    }

    pub fn all() -> Regex {
        Regex::new(Kind::Repeat(Regex::all_char(), 0, None))
    }

    pub fn all_char() -> Regex {
        Regex::range(0, MAX_CHAR)
    }

    /// The language of one word; empty if the word leaves the alphabet.
    pub fn word(chars: &[u32]) -> Regex {
        if chars.iter().any(|&c| c > MAX_CHAR) {
            return Regex::none();
        }
        Regex::suffix(Suffix {
            word: chars.into(),
            start: 0,
        })
    }

    /// The characters from `lo` to `hi` inclusive.
    pub fn range(lo: u32, hi: u32) -> Regex {
        let hi = hi.min(MAX_CHAR);
        if lo > hi {
            Regex::none()
        } else {
            Regex::new(Kind::Set(vec![(lo, hi)]))
        }
    }

    pub fn concat(parts: &[Regex]) -> Option<Regex> {
        if parts.iter().any(Regex::is_none) {
            return Some(Regex::none());
        }
        let mut flat = flatten(parts, |kind| match kind {
            Kind::Concat(inner) => Some(inner),
            _ => None,
        })?;
        flat.retain(|part| !part.is_epsilon());
        flat.dedup_by(|next, previous| next.is_star() && next == previous);
        Regex::join(flat, Kind::Concat, Regex::epsilon)
    }

    pub fn union(parts: &[Regex]) -> Option<Regex> {
        let mut flat = flatten(parts, |kind| match kind {
            Kind::Union(inner) => Some(inner),
            _ => None,
        })?;
        let mut ranges = Vec::new();
        flat.retain(|part| {
            let Kind::Set(set) = part.kind() else {
                return true;
            };
            ranges.extend_from_slice(set);
            false
        });
        if !ranges.is_empty() {
            flat.push(Regex::new(Kind::Set(merge_ranges(ranges))));
        }
        flat.sort_unstable();
        flat.dedup();
        if flat.iter().any(Regex::is_all) || has_complementary_pair(&flat) {
            return Some(Regex::all());
        }
        Regex::join(flat, Kind::Union, Regex::none)
    }

    pub fn inter(parts: &[Regex]) -> Option<Regex> {
        let mut flat = flatten(parts, |kind| match kind {
            Kind::Inter(inner) => Some(inner),
            _ => None,
        })?;
        flat.retain(|part| !part.is_all());
        flat.sort_unstable();
        flat.dedup();
        if flat.iter().any(Regex::is_none) || has_complementary_pair(&flat) {
            return Some(Regex::none());
        }
        if flat.iter().any(Regex::is_epsilon) {
            return Some(if flat.iter().all(Regex::nullable) {
                Regex::epsilon()
            } else {
                Regex::none()
            });
        }
        Regex::join(flat, Kind::Inter, Regex::all)
    }

    pub fn complement(&self) -> Option<Regex> {
        match self.kind() {
            Kind::Complement(inner) => Some(inner.clone()),
            _ if self.is_none() => Some(Regex::all()),
            _ if self.is_all() => Some(Regex::none()),
            _ => Regex::bounded(Kind::Complement(self.clone())),
        }
    }

    pub fn star(&self) -> Option<Regex> {
        self.repeat(0, None)
    }

    /// From `lo` to `hi` copies, or any number from `lo` up.
    pub fn repeat(&self, lo: u64, hi: Option<u64>) -> Option<Regex> {
        if hi.is_some_and(|hi| lo > hi) {
            return Some(Regex::none());
        }
        if hi == Some(0) || (lo == 0 && self.is_none()) {
            return Some(Regex::epsilon());
        }
        let lo = if self.nullable() { 0 } else { lo };
        let exactly_once = hi == Some(1) && (lo == 1 || self.nullable());
        if exactly_once || self.is_none() || self.is_epsilon() || self.is_star() {
            return Some(self.clone());
        }
        match self.kind() {
            Kind::Repeat(body, 0 | 1, _) if hi.is_none() && lo == 0 => body.star(),
            _ => Regex::bounded(Kind::Repeat(self.clone(), lo, hi)),
        }
    }

    /// The language of the reversed words.
    pub fn reverse(&self) -> Option<Regex> {
        let each = |parts: &[Regex]| {
            let reversed = parts.iter().rev().map(Regex::reverse);
            reversed.collect::<Option<Vec<_>>>()
        };
        match self.kind() {
            Kind::Set(_) => Some(self.clone()),
            Kind::Word(word) => Some(Regex::word(
                &word.chars().iter().rev().copied().collect::<Vec<_>>(),
            )),
            Kind::Concat(parts) => Regex::concat(&each(parts)?),
            Kind::Union(parts) => Regex::union(&each(parts)?),
            Kind::Inter(parts) => Regex::inter(&each(parts)?),
            Kind::Complement(inner) => inner.reverse()?.complement(),
            Kind::Repeat(body, lo, hi) => body.reverse()?.repeat(*lo, *hi),
        }
    }

    /// Whether the normal form holds an unbounded repetition; `re.all` is one.
    pub fn has_star(&self) -> bool {
        self.0.has_star
    }

    /// The heap memory that this expression alone holds.
    pub(crate) fn unshared_bytes(&self) -> usize {
        if_unshared(&self.0, |node| {
            let held = match &node.kind {
                Kind::Set(ranges) => size_of_val(&ranges[..]),
                Kind::Word(suffix) => if_unshared(&suffix.word, size_of_val),
                Kind::Concat(parts) | Kind::Union(parts) | Kind::Inter(parts) => parts
                    .iter()
                    .map(|part| size_of::<Regex>() + part.unshared_bytes())
                    .sum(),
                Kind::Complement(inner) | Kind::Repeat(inner, ..) => inner.unshared_bytes(),
            };
            size_of::<Node>() + held
        })
    }

    fn epsilon() -> Regex {
        Regex::word(&[])
    }

    fn suffix(suffix: Suffix) -> Regex {
        match *suffix.chars() {
            [only] => Regex::range(only, only),
            _ => Regex::new(Kind::Word(suffix)),
        }
    }

    fn join(
        mut parts: Vec<Regex>,
        kind: fn(Vec<Regex>) -> Kind,
        neutral: fn() -> Regex,
    ) -> Option<Regex> {
        match parts.len() {
            0 => Some(neutral()),
            1 => parts.pop(),
            _ => Regex::bounded(kind(parts)),
        }
    }

    fn bounded(kind: Kind) -> Option<Regex> {
        Some(Regex::new(kind))
            .filter(|regex| regex.0.depth <= MAX_DEPTH && regex.0.size <= MAX_SIZE)
    }

    fn new(kind: Kind) -> Regex {
        let children = match &kind {
            Kind::Set(_) | Kind::Word(_) => &[],
            Kind::Concat(parts) | Kind::Union(parts) | Kind::Inter(parts) => parts.as_slice(),
            Kind::Complement(inner) | Kind::Repeat(inner, ..) => std::slice::from_ref(inner),
        };
        let nullable = match &kind {
            Kind::Set(_) => false,
            Kind::Word(word) => word.chars().is_empty(),
            Kind::Concat(parts) | Kind::Inter(parts) => parts.iter().all(Regex::nullable),
            Kind::Union(parts) => parts.iter().any(Regex::nullable),
            Kind::Complement(inner) => !inner.nullable(),
            Kind::Repeat(_, lo, _) => *lo == 0,
        };
        let size = 1 + match &kind {
            Kind::Set(ranges) => ranges.len() as u64 / 2,
            Kind::Word(word) => word.chars().len() as u64 / 32,
            // SMT-LIB has no open loop, so the body is printed twice.
            Kind::Repeat(body, 2.., None) => 2 * body.0.size,
            _ => children.iter().map(|child| child.0.size).sum(),
        };
        let depth = 1 + children
            .iter()
            .map(|child| child.0.depth)
            .max()
            .unwrap_or(0);
        let has_star =
            matches!(kind, Kind::Repeat(_, _, None)) || children.iter().any(Regex::has_star);
        Regex(Arc::new(Node {
            hash: FxBuildHasher.hash_one(&kind),
            kind,
            size,
            depth,
            nullable,
            has_star,
        }))
    }

    fn kind(&self) -> &Kind {
        &self.0.kind
    }

    /// Whether the empty word is in the language.
    pub(crate) fn nullable(&self) -> bool {
        self.0.nullable
    }

    fn is_none(&self) -> bool {
        matches!(self.kind(), Kind::Set(ranges) if ranges.is_empty())
    }

    fn is_epsilon(&self) -> bool {
        matches!(self.kind(), Kind::Word(word) if word.chars().is_empty())
    }

    fn is_star(&self) -> bool {
        matches!(self.kind(), Kind::Repeat(_, 0, None))
    }

    fn is_all_char(&self) -> bool {
        matches!(self.kind(), Kind::Set(ranges) if *ranges == [(0, MAX_CHAR)])
    }

    fn is_all(&self) -> bool {
        matches!(self.kind(), Kind::Repeat(body, 0, None) if body.is_all_char())
    }
}

/// Splices in the operands of the parts that `nested` recognises as the same operator.
fn flatten(parts: &[Regex], nested: fn(&Kind) -> Option<&Vec<Regex>>) -> Option<Vec<Regex>> {
    if parts.iter().map(|part| part.0.size).sum::<u64>() > 4 * MAX_SIZE {
        return None;
    }
    let mut flat = Vec::with_capacity(parts.len());
    for part in parts {
        match nested(part.kind()) {
            Some(inner) => flat.extend_from_slice(inner),
            None => flat.push(part.clone()),
        }
    }
    Some(flat)
}

fn merge_ranges(mut ranges: Vec<(u32, u32)>) -> Vec<(u32, u32)> {
    ranges.sort_unstable();
    ranges.dedup_by(|next, kept| {
        let touches = next.0 <= kept.1 + 1;
        if touches {
            kept.1 = kept.1.max(next.1);
        }
        touches
    });
    ranges
}

fn has_complementary_pair(sorted: &[Regex]) -> bool {
    sorted
        .iter()
        .any(|part| matches!(part.kind(), Kind::Complement(inner) if sorted.binary_search(inner).is_ok()))
}

/// Derives the other comparisons from `Ord`.
macro_rules! compare_by_ord {
    ($name:ident) => {
        impl PartialOrd for $name {
            fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
                Some(self.cmp(other))
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                self.cmp(other).is_eq()
            }
        }

        impl Eq for $name {}
    };
}

compare_by_ord!(Regex);
compare_by_ord!(Suffix);

impl Ord for Regex {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        if Arc::ptr_eq(&self.0, &other.0) {
            return std::cmp::Ordering::Equal;
        }
        let by_hash = self.0.hash.cmp(&other.0.hash);
        by_hash.then_with(|| self.kind().cmp(other.kind()))
    }
}

impl Hash for Regex {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl Ord for Suffix {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        if std::ptr::eq(self.chars(), other.chars()) {
            return std::cmp::Ordering::Equal;
        }
        self.chars().cmp(other.chars())
    }
}

impl Hash for Suffix {
    /// Reads only the ends of the word, so that a derivative takes constant time.
    fn hash<H: Hasher>(&self, state: &mut H) {
        let chars = self.chars();
        let end = chars.len().min(16);
        (chars.len(), &chars[..end], &chars[chars.len() - end..]).hash(state);
    }
}
