//! A tactic expression, as `check-sat-using`, `apply` and `set-simplifier` take it.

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

    /// The same without the core solver at its end, which would leave `apply` nothing to show.
    pub fn without_core(&self) -> Tactic {
        match self
            .0
            .strip_prefix("(then ")
            .and_then(|rest| rest.strip_suffix(" smt)"))
        {
            Some(only) if !only.contains(' ') => Tactic(only.into()),
            Some(several) => Tactic(format!("(then {several} skip)")),
            None => self.clone(),
        }
    }

    pub fn text(&self) -> &str {
        &self.0
    }

    /// Its names, keywords and values, short of the words that `before_core` adds.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        let words = self
            .0
            .split(|it: char| it.is_whitespace() || "()".contains(it));
        words.filter(|word| !["", "then", "smt", "skip"].contains(word))
    }
}

impl fmt::Display for Tactic {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
