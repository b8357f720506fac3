//! What tells reduced triggers apart when their form names only theories.

use std::collections::BTreeSet;

use smtquake_lang::sexpr::{Forest, Kind};

/// The operators that a form leaves out, other than comparisons, which any formula needs.
const COMMON_OPERATORS: [&str; 8] =
    ["+", "-", "str.++", "str.len", "seq.++", "seq.len", "seq.unit", "str.to_re"];
/// A literal of this many digits or characters outlasts a reduction only if the bug needs it.
const LONG_LITERAL: usize = 3;

/// The script's long numerals and strings, or if it has none its common operators.
pub fn details(text: &str) -> Vec<String> {
    let Ok(forest) = Forest::read(text) else { return Vec::new() };
    let literals = forest.preorder().filter_map(|atom| match atom.kind() {
        Kind::Numeral | Kind::Decimal => {
            Some(atom.text().trim_end_matches(".0")).filter(|digits| digits.len() >= LONG_LITERAL)
        }
        Kind::String => Some(atom.text()).filter(|quoted| quoted.len() >= LONG_LITERAL + 2),
        _ => None,
    });
    let mut found: BTreeSet<&str> = literals.collect();
    if found.is_empty() {
        // A minus before one numeral only spells a constant.
        let applications = forest.preorder().filter(|it| it.head() != Some("-") || it.item(2).is_some());
        found.extend(applications.filter_map(|it| it.head()).filter(|name| COMMON_OPERATORS.contains(name)));
    }
    found.into_iter().map(String::from).collect()
}

pub fn share_a_literal(first: &[String], second: &[String]) -> bool {
    first.iter().any(|detail| !COMMON_OPERATORS.contains(&detail.as_str()) && second.contains(detail))
}

pub fn are_compatible(first: &[String], second: &[String]) -> bool {
    (first.is_empty() && second.is_empty()) || first.iter().any(|detail| second.contains(detail))
}

#[test]
fn long_literals_come_before_operators() {
    assert_eq!(details("(assert (< (+ 4242.0 7) (str.len \"abc\" \"a\")))"), ["\"abc\"", "4242"]);
    assert_eq!(details("(assert (< (+ x 7) (- 1)))"), ["+"]);
    assert!(!are_compatible(&details("(= 4242 0)"), &details("(= 9191 0)")));
    assert!(are_compatible(&details("(= 2 0)"), &details("(< 7 0)")));
}
