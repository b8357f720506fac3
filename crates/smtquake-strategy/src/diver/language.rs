//! Regular constraints on strings. They are kept as pieces, so that one costs nothing until it is
//! used, and can be written in any dialect.

use std::sync::Arc;

use smtquake_lang::domain::regex::Regex;
use smtquake_lang::{Sort, TermId, Value};

use crate::terms::Maker;

const MATCH_BUDGET: u64 = 20_000;

/// The words that are these pieces one after another, or all other words.
#[derive(Clone, Debug, PartialEq)]
pub struct Language {
    pub(super) pieces: Vec<Piece>,
    pub(super) complement: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Piece {
    Word(Arc<[u32]>),
    /// One character of a range.
    Range(u32, u32),
    /// At least and at most so many characters.
    Characters(u32, Option<u32>),
    /// A term of the formula, and its value.
    Term(TermId, Regex),
}

pub(super) const ANYTHING: Piece = Piece::Characters(0, None);

impl Language {
    pub fn contains(&self, word: &[u32]) -> bool {
        let parts: Option<Vec<Regex>> = self.pieces.iter().map(Piece::regex).collect();
        let regex = parts.and_then(|parts| Regex::concat(&parts));
        regex.and_then(|regex| regex.matches(word, &mut { MATCH_BUDGET })) == Some(!self.complement)
    }

    /// The paper's "contains a Kleene star".
    pub fn is_unbounded(&self) -> bool {
        let has_star = |piece: &Piece| match piece {
            Piece::Characters(_, most) => most.is_none(),
            Piece::Term(_, regex) => regex.has_star(),
            _ => false,
        };
        self.complement || self.pieces.iter().any(has_star)
    }

    /// The formula that the word is in this language.
    pub(super) fn state(&self, word: TermId, maker: &mut Maker) -> Option<TermId> {
        let made = self.pieces.iter().map(|piece| piece.term(maker));
        let parts: Vec<TermId> = made.collect::<Option<_>>()?;
        let regex = if let [only] = parts[..] {
            only
        } else {
            maker.op("re.++", &parts)?
        };
        let member = maker.op("str.in_re", &[word, regex])?;
        Some(if self.complement {
            maker.terms.not(member)
        } else {
            member
        })
    }
}

impl Piece {
    fn regex(&self) -> Option<Regex> {
        match self {
            Piece::Word(word) => Some(Regex::word(word)),
            Piece::Range(low, high) => Some(Regex::range(*low, *high)),
            Piece::Characters(least, most) => {
                Regex::all_char().repeat((*least).into(), most.map(u64::from))
            }
            Piece::Term(_, regex) => Some(regex.clone()),
        }
    }

    fn term(&self, maker: &mut Maker) -> Option<TermId> {
        let mut quote = |word: &[u32]| maker.quote(&Value::String(word.into()), &Sort::String);
        match *self {
            Piece::Word(ref word) => quote(word).and_then(|word| maker.op("str.to_re", &[word])),
            Piece::Range(low, high) => {
                let ends = [quote(&[low])?, quote(&[high])?];
                maker.op("re.range", &ends)
            }
            Piece::Characters(0, None) => {
                let one = maker.op("re.allchar", &[])?;
                maker.op("re.*", &[one])
            }
            Piece::Characters(least, None) => {
                let parts = [
                    Piece::Characters(least, Some(least)).term(maker)?,
                    ANYTHING.term(maker)?,
                ];
                maker.op("re.++", &parts)
            }
            // Solvers unroll a loop, so a long one only times out; and some read a loop to 0 as one with no end.
            Piece::Characters(_, Some(0)) => Piece::Word([].into()).term(maker),
            Piece::Characters(least, Some(most @ ..=32)) => {
                let one = maker.op("re.allchar", &[])?;
                maker.indexed("re.loop", &[least, most], &[one])
            }
            Piece::Characters(..) => None,
            Piece::Term(term, _) => Some(term),
        }
    }
}
