//! What a finding lets us claim, and the words for it. Without proof, the words say only what was seen.

use smtquake_oracle::{Finding, Kind};

/// Finer than a finding's kind, since one kind covers several claims.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    WrongUnsat,
    WrongSat,
    /// An assertion is false under the model.
    FalseModel,
    IllSortedModel,
    /// `get-value` contradicts the model or the assertions.
    WrongValue,
    /// The solver's own check rejects a model that we cannot evaluate.
    RejectedModel,
    /// The solver's own check rejects a model that we find true.
    RejectedValidModel,
    SatisfiableCore,
    WrongAssignment,
    WrongConsequence,
    WrongRewrite,
    WrongOptimum,
    InvalidInterpolant,
    InvalidAbduct,
    InvalidProof,
    /// `query` says sat of a relation that the rules leave empty.
    WronglyReached,
    WronglyUnreached,
    Crash,
    FlakyCrash,
    /// One of two answers is wrong, and we do not know which.
    Disagreement,
    Incomplete,
    Slow,
}

impl Fault {
    pub fn of(finding: &Finding) -> Fault {
        let says = |words: &str| finding.evidence.contains(words);
        match (finding.kind, finding.proved) {
            (Kind::WrongUnsat, true) if says("`query`") => Fault::WronglyUnreached,
            (Kind::WrongSat, true) if says("`query`") => Fault::WronglyReached,
            (Kind::InvalidModel, true) if says("`get-assignment`") => Fault::WrongAssignment,
            (Kind::InvalidCore, true) if says("`get-consequences`") => Fault::WrongConsequence,
            (Kind::WrongRewrite, true) => Fault::WrongRewrite,
            (Kind::WrongOptimum, true) => Fault::WrongOptimum,
            (Kind::InvalidInterpolant, true) => Fault::InvalidInterpolant,
            (Kind::InvalidAbduct, true) => Fault::InvalidAbduct,
            (Kind::InvalidProof, true) => Fault::InvalidProof,
            (Kind::WrongUnsat, true) => Fault::WrongUnsat,
            (Kind::WrongSat, true) => Fault::WrongSat,
            (Kind::InvalidModel, true) if says("`get-value`") => Fault::WrongValue,
            (Kind::InvalidModel, true) if says("the model is ill-sorted") => Fault::IllSortedModel,
            (Kind::InvalidModel, true) => Fault::FalseModel,
            (Kind::InvalidModel, false) => Fault::RejectedModel,
            (Kind::InvalidCore, true) => Fault::SatisfiableCore,
            (Kind::Crash, true) if says("own check rejects its model") => Fault::RejectedValidModel,
            (Kind::Crash, true) => Fault::Crash,
            (Kind::Crash, false) => Fault::FlakyCrash,
            (Kind::Incomplete, _) => Fault::Incomplete,
            (Kind::Slow, _) => Fault::Slow,
            (_, false) | (Kind::Disagreement, _) => Fault::Disagreement,
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Fault::WrongUnsat => "Unsat on a satisfiable formula",
            Fault::WrongSat => "Sat on an unsatisfiable formula",
            Fault::FalseModel => "Invalid model",
            Fault::IllSortedModel => "Ill-sorted model",
            Fault::WrongValue => "Inconsistent reply to get-value",
            Fault::RejectedModel => "The solver's own check rejects its model",
            Fault::RejectedValidModel => "The solver's own check rejects a valid model",
            Fault::SatisfiableCore => "Satisfiable unsat core",
            Fault::WrongAssignment => "Inconsistent reply to get-assignment",
            Fault::WrongConsequence => "A consequence that does not follow",
            Fault::WrongRewrite => "Unsound rewrite",
            Fault::WrongOptimum => "Wrong optimum",
            Fault::InvalidInterpolant => "Invalid interpolant",
            Fault::InvalidAbduct => "Invalid abduct",
            Fault::InvalidProof => "False step in a proof",
            Fault::WronglyReached => "Sat on an unreachable query",
            Fault::WronglyUnreached => "Unsat on a reachable query",
            Fault::Crash => "Crash",
            Fault::FlakyCrash => "Flaky crash",
            Fault::Disagreement => "Conflicting answers",
            Fault::Incomplete => "Unknown in a decidable logic",
            Fault::Slow => "Slow answer",
        }
    }

    pub fn expected(self) -> &'static str {
        match self {
            Fault::WrongUnsat | Fault::WronglyUnreached => "sat",
            Fault::WrongSat | Fault::WronglyReached => "unsat",
            Fault::WrongConsequence => "only implications that follow from the assertions",
            Fault::WrongRewrite => {
                "a result that keeps the meaning of the term, or the satisfiability of the goal"
            }
            Fault::WrongOptimum => {
                "the best value that a solution has, and a model with that value if one attains it"
            }
            Fault::InvalidInterpolant => {
                "a formula over the shared symbols that lies between the two sides"
            }
            Fault::InvalidAbduct => {
                "a formula that is consistent with the assertions, and with them implies the conjecture"
            }
            Fault::InvalidProof => {
                "steps that follow from their premises, and no assumption but the assertions; the answer itself may be right"
            }
            Fault::FalseModel => "a model that satisfies the assertions, or unsat if there is none",
            Fault::IllSortedModel => {
                "a model whose values have the declared sorts, or unsat if there is none"
            }
            Fault::WrongValue | Fault::WrongAssignment => {
                "values that all come from one model of the assertions"
            }
            Fault::RejectedModel => {
                "a model that passes the solver's own check, or unsat if there is none"
            }
            Fault::RejectedValidModel => "sat, with no complaint about the model",
            Fault::SatisfiableCore => "a core that is unsatisfiable, or sat if there is none",
            Fault::Crash => "an answer or an error message",
            Fault::FlakyCrash => "an answer or an error message in every run",
            Fault::Disagreement => "answers that agree; we do not know which one is right",
            Fault::Incomplete => "sat or unsat",
            Fault::Slow => "an answer about as fast as the other solver gave it",
        }
    }

    /// Whether it lies in a reply other than an answer, a model or a core.
    pub fn is_of_response(self) -> bool {
        use Fault::*;
        matches!(
            self,
            WrongConsequence
                | WrongRewrite
                | WrongOptimum
                | InvalidInterpolant
                | InvalidAbduct
                | InvalidProof
        )
    }

    /// Why it is not proved.
    pub fn caveat(self) -> Option<&'static str> {
        Some(match self {
            Fault::RejectedModel => "either the model or the solver's check of it may be at fault.",
            Fault::FlakyCrash => {
                "it does not crash in every run, so the command may have to be repeated."
            }
            Fault::Disagreement => "this answer may be the right one.",
            Fault::Incomplete => "unknown is never a wrong answer.",
            Fault::Slow => "times vary with the machine and its load.",
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn fault(kind: &str, proved: bool, evidence: &str) -> Fault {
        let finding = json!({ "kind": kind, "solver": "z3", "proved": proved, "check": 0, "evidence": evidence });
        Fault::of(&serde_json::from_value(finding).unwrap())
    }

    #[test]
    fn without_proof_no_side_is_called_right() {
        for kind in ["wrong-unsat", "wrong-sat", "disagreement"] {
            assert_eq!(fault(kind, false, "").title(), "Conflicting answers");
            assert!(
                fault(kind, false, "")
                    .expected()
                    .contains("we do not know which")
            );
        }
        assert_eq!(fault("crash", false, "").title(), "Flaky crash");
        assert_eq!(fault("invalid-model", false, ""), Fault::RejectedModel);
        assert_eq!(
            fault("invalid-model", true, "`get-value` gives 1 for x"),
            Fault::WrongValue
        );
    }
}
