//! A script in pieces that the page colours. The pieces, joined, are the text itself.

use smtquake_lang::sexpr::{Forest, Kind};
use smtquake_lang::theory;

/// Past this, a script is shown cut and in one colour: it was not reduced, and nobody will read it.
const MOST_BYTES: usize = 20_000;
const BINDERS: [&str; 8] = ["let", "forall", "exists", "lambda", "match", "as", "_", "!"];

/// Each piece with its class, which is empty for plain text.
pub fn pieces(text: &str) -> Vec<(&'static str, String)> {
    let Some(forest) = Forest::read(text).ok().filter(|_| text.len() <= MOST_BYTES) else {
        let rest = if text.chars().count() > MOST_BYTES {
            "\n…"
        } else {
            ""
        };
        return vec![(
            "",
            super::printable(&text.chars().take(MOST_BYTES).collect::<String>()) + rest,
        )];
    };
    let (mut pieces, mut shown) = (Vec::new(), 0);
    for command in forest.roots() {
        for (position, atom) in command.descendants().enumerate() {
            let class = match atom.kind() {
                Kind::Symbol if position == 1 || BINDERS.contains(&atom.text()) => "k",
                Kind::Symbol if !theory::named(atom.text()).is_empty() => "o",
                Kind::Keyword => "k",
                Kind::Numeral | Kind::Decimal | Kind::Hash | Kind::String => "l",
                Kind::Symbol | Kind::List => continue,
            };
            pieces.extend([("", &text[shown..atom.span().start]), (class, atom.text())]);
            shown = atom.span().end;
        }
    }
    pieces.push(("", text[shown..].trim_end()));
    pieces
        .into_iter()
        .map(|(class, piece)| (class, super::printable(piece)))
        .collect()
}
