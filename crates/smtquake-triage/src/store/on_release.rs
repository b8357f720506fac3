//! What a release build does where a build with assertions or a sanitizer fails a check of its own.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The gravest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    WrongAnswer,
    /// On another input that fails the same check.
    WrongAnswerOnMutant,
    Crash,
    NothingSeen,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct OnRelease {
    pub effect: Effect,
    pub solver: String,
    /// That of the release's own finding, which is stored as a bug too.
    pub evidence: Option<String>,
}

impl OnRelease {
    pub(super) fn gravest(all: impl IntoIterator<Item = Option<OnRelease>>) -> Option<OnRelease> {
        all.into_iter().flatten().min()
    }
}

impl fmt::Display for OnRelease {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let effect = match self.effect {
            Effect::WrongAnswer => "gives a proved wrong answer on this input",
            Effect::WrongAnswerOnMutant => {
                "gives a proved wrong answer on another input that fails the same check"
            }
            Effect::Crash => "crashes on this input",
            Effect::NothingSeen => "shows nothing wrong on this input",
        };
        write!(formatter, "{} {effect}.", self.solver)?;
        self.evidence
            .iter()
            .try_for_each(|evidence| write!(formatter, " {evidence}"))
    }
}
