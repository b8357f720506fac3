//! What one solver did wrong at one check.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The strongest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    WrongUnsat,
    WrongSat,
    InvalidModel,
    Crash,
    Disagreement,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Kind::WrongUnsat => "wrong-unsat",
            Kind::WrongSat => "wrong-sat",
            Kind::InvalidModel => "invalid-model",
            Kind::Crash => "crash",
            Kind::Disagreement => "disagreement",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub kind: Kind,
    pub solver: String,
    pub proved: bool,
    pub check: usize,
    pub evidence: String,
    /// Where a crash happened.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub site: Option<String>,
    /// The model that proves a `wrong-unsat`.
    #[serde(skip)]
    pub witness: Option<String>,
    /// The position of the hearing that shows it.
    #[serde(skip)]
    pub hearing: usize,
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Finding { kind, solver, evidence, .. } = self;
        let proof = if self.proved { "proved" } else { "not proved" };
        write!(formatter, "{} in {solver} ({proof}): {evidence}", kind.name())
    }
}
