//! The order on cases. It is total and well founded, so steps that go down it cannot cycle.

use crate::document::Document;

/// Fewer tokens, then fewer uses of names, then fewer bytes, then the earlier text.
pub(crate) fn is_simpler(candidate: &Document, than: &Document) -> bool {
    let uses = |document: &Document| {
        let symbols = document.facts().symbols.iter();
        symbols.map(|symbol| symbol.uses.len()).sum::<usize>()
    };
    (candidate.tokens().cmp(&than.tokens()))
        .then_with(|| uses(candidate).cmp(&uses(than)))
        .then_with(|| candidate.text().len().cmp(&than.text().len()))
        .then_with(|| candidate.text().cmp(than.text()))
        .is_lt()
}

/// Which candidates are worth a check. The last two end because no case is entered twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rule {
    Simpler,
    NoMoreTokens,
    AtMostBytes(usize),
}

impl Rule {
    pub fn allows(self, candidate: &Document, base: &Document) -> bool {
        match self {
            Rule::Simpler => is_simpler(candidate, base),
            Rule::NoMoreTokens => candidate.tokens() <= base.tokens(),
            Rule::AtMostBytes(limit) => candidate.text().len() <= limit,
        }
    }
}
