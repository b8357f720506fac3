//! What one solver did wrong at one check or question.

use std::fmt;

use serde::{Deserialize, Serialize};
use smtquake_solver::tier::Rating;

use super::Execution;

/// The strongest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    WrongUnsat,
    WrongSat,
    InvalidModel,
    WrongRewrite,
    WrongOptimum,
    InvalidCore,
    InvalidInterpolant,
    InvalidAbduct,
    InvalidProof,
    Crash,
    Disagreement,
    Incomplete,
    Slow,
}

impl Kind {
    pub const ALL: [Kind; 13] = [
        Kind::WrongUnsat,
        Kind::WrongSat,
        Kind::InvalidModel,
        Kind::WrongRewrite,
        Kind::WrongOptimum,
        Kind::InvalidCore,
        Kind::InvalidInterpolant,
        Kind::InvalidAbduct,
        Kind::InvalidProof,
        Kind::Crash,
        Kind::Disagreement,
        Kind::Incomplete,
        Kind::Slow,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Kind::WrongUnsat => "wrong-unsat",
            Kind::WrongSat => "wrong-sat",
            Kind::InvalidModel => "invalid-model",
            Kind::Crash => "crash",
            Kind::Disagreement => "disagreement",
            Kind::InvalidCore => "invalid-core",
            Kind::WrongRewrite => "wrong-rewrite",
            Kind::WrongOptimum => "wrong-optimum",
            Kind::InvalidInterpolant => "invalid-interpolant",
            Kind::InvalidAbduct => "invalid-abduct",
            Kind::InvalidProof => "invalid-proof",
            Kind::Incomplete => "incomplete",
            Kind::Slow => "slow",
        }
    }
}

/// How many of some runs showed a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rate {
    pub shown: u32,
    pub runs: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub kind: Kind,
    pub solver: String,
    pub proved: bool,
    /// For a question, the next check or else the last.
    pub check: usize,
    /// Which of the commands such as `simplify` it is about, from 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub question: Option<usize>,
    /// What the solver said at that check, or why it said nothing.
    #[serde(default)]
    pub answer: String,
    pub evidence: String,
    /// Where a crash happened.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub site: Option<String>,
    /// The signal that ended a crash.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signal: Option<String>,
    /// This and the next three are for `classify` to fill in.
    #[serde(flatten)]
    pub rating: Rating,
    /// The options in force that the solver's makers call expert or experimental.
    #[serde(default)]
    pub expert_options: Vec<String>,
    /// The flags of its command that it does not show without, if that was tried.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub needed_flags: Option<Vec<String>>,
    /// The flag of the strictest of the solver's safe modes in which it shows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<String>,
    /// Only of a finding that does not show in every run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flaky: Option<Rate>,
    /// A script that the witness satisfies, and that would be unsat if the reply were right. It is left out if it is
    /// long, or simply the check itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counterexample: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<crate::FalseStep>,
    /// What its proof needs beside the reply: a model, instances of quantifiers, or both.
    #[serde(skip)]
    pub witness: Option<String>,
    /// The position of the execution that shows it.
    #[serde(skip)]
    pub execution: usize,
}

impl Finding {
    /// What a maintainer would take up first is least.
    pub fn rank(&self) -> impl Ord + use<> {
        (self.rating.tier, self.kind, !self.proved)
    }

    /// Whether its witness is a model of the check's own assertions, or of its core.
    pub fn is_witness_of_check(&self) -> bool {
        matches!(self.kind, Kind::WrongUnsat | Kind::InvalidCore)
            && !self.evidence.contains("`query`")
            && !self.evidence.contains("`get-consequences`")
    }

    /// Whether it counts only if a wrong answer comes of it.
    pub fn is_of_logged_clause(&self) -> bool {
        self.step.as_ref().is_some_and(|it| it.is_logged)
    }

    /// Where it crashed. A bare signal is no site.
    pub fn specific_site(&self) -> Option<&str> {
        self.site.as_deref().filter(|site| !site.starts_with("SIG"))
    }

    /// For a case with operators that only its grammar knows. Its saved text cannot be evaluated again.
    pub fn without_proof_in_text(self) -> Finding {
        let kind = match self.kind {
            Kind::Crash => return self,
            _ if !self.proved => return self,
            Kind::WrongUnsat | Kind::WrongSat => Kind::Disagreement,
            kind => kind,
        };
        let evidence = format!(
            "{} This cannot be checked on its text, which has operators that we do not know.",
            self.evidence
        );
        Finding {
            kind,
            proved: false,
            evidence,
            witness: None,
            ..self
        }
    }

    /// What proves a crash is that it repeats. A wrong answer is proved by evaluation, however rare it is.
    pub(super) fn into_flaky(self, rate: Rate) -> Finding {
        let evidence = format!(
            "{} It is flaky: it showed in {} of {} runs.",
            self.evidence, rate.shown, rate.runs
        );
        Finding {
            proved: self.proved && self.kind != Kind::Crash,
            evidence,
            flaky: Some(rate),
            ..self
        }
    }

    /// A proved one, against the execution at that position.
    pub(super) fn new(
        executions: &[Execution],
        execution: usize,
        check: usize,
        kind: Kind,
        evidence: String,
    ) -> Finding {
        let (solver, expert_options) = (executions[execution].solver.name.clone(), Vec::new());
        Finding {
            kind,
            solver,
            proved: true,
            check,
            question: None,
            counterexample: None,
            step: None,
            answer: executions[execution].word(check).into(),
            evidence,
            site: None,
            signal: None,
            rating: Rating::default(),
            needed_flags: None,
            mode: None,
            expert_options,
            flaky: None,
            witness: None,
            execution,
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (kind, solver, evidence) = (self.kind, &self.solver, &self.evidence);
        let proof = if self.proved { "proved" } else { "not proved" };
        write!(
            formatter,
            "{} in {solver} ({proof}): {evidence}",
            kind.name()
        )?;
        match self.expert_options[..] {
            [] => Ok(()),
            _ => write!(
                formatter,
                " Expert or experimental options: {}.",
                self.expert_options.join(", ")
            ),
        }
    }
}
