//! A tactic expression, as `check-sat-using` takes it.

use std::fmt;

/// It is kept as written, with any keywords after it: solvers differ on what they take.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tactic(String);

impl Tactic {
    pub fn as_written(text: String) -> Tactic {
        Tactic(text)
    }

    /// These tactics in their order, and then the solver's core.
    pub fn before_core(names: &[&str]) -> Tactic {
        Tactic(format!("(then {} smt)", names.join(" ")))
    }

    pub fn text(&self) -> &str {
        &self.0
    }

    /// Its names, keywords and values, short of the words that `before_core` adds.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        let words = self
            .0
            .split(|it: char| it.is_whitespace() || "()".contains(it));
        words.filter(|word| !["", "then", "smt"].contains(word))
    }
}

impl fmt::Display for Tactic {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
