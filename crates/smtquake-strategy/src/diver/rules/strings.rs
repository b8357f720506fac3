//! Regular languages for strings.

use smtquake_lang::domain::regex::MAX_CHAR;
use smtquake_lang::{RBig, Value};

use super::{Place, numbers};
use crate::diver::Constraint;
use crate::diver::language::{ANYTHING, Language, Piece};

pub(super) fn rule(place: &Place) -> Option<Constraint> {
    let words = |pieces, complement| Some(Constraint::Words(Language { pieces, complement }));
    let name = place.node.op_name();
    if name == "str.len" {
        let range = numbers::allowed(place)?.whole();
        let count = |end: RBig| u32::try_from(end.floor().max(0.into())).ok();
        let least = range.low.map_or(Some(0), count)?;
        return words(
            vec![Piece::Characters(
                least,
                range.high.map(|high| count(high).unwrap_or(u32::MAX)),
            )],
            false,
        );
    }
    let truth = place.value.as_bool()?;
    let other = match place.other()? {
        Value::Regex(regex) => {
            return words(vec![Piece::Term(place.node.args[1], regex.clone())], !truth);
        }
        Value::String(other) => other,
        _ => return None,
    };
    let word = Piece::Word(other.clone());
    match (name, place.position) {
        _ if place.sides_are_equal() == Some(false) => words(vec![word], true),
        ("str.prefixof", 1) => words(vec![word, ANYTHING], !truth),
        ("str.suffixof", 1) => words(vec![ANYTHING, word], !truth),
        ("str.contains", 0) => words(vec![ANYTHING, word, ANYTHING], !truth),
        // No word holds a longer one.
        ("str.prefixof" | "str.suffixof" | "str.contains", _) if !truth => words(
            vec![Piece::Characters(
                u32::try_from(other.len() + 1).ok()?,
                None,
            )],
            false,
        ),
        // The paper's rule: the first character alone decides.
        ("str.<" | "str.<=", position) => {
            let first = *other.first()?;
            let range = match truth == (position == 0) {
                true => Piece::Range(0, first.checked_sub(1)?),
                false => Piece::Range(Some(first + 1).filter(|&next| next <= MAX_CHAR)?, MAX_CHAR),
            };
            words(vec![range, ANYTHING], false)
        }
        _ => None,
    }
}
