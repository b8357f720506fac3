//! A test case: a script, and what is known of each of its checks.

use std::sync::Arc;

use smtquake_lang::print::print_model;
use smtquake_lang::script::Query;
use smtquake_lang::{Command, Model, Script};

#[derive(Clone, Debug)]
pub enum Expect {
    /// Our evaluator found the assertions true under this model, which belongs to the script's arena.
    Sat(Arc<Model>),
    /// Presumed sat: another solver says so of some formulas that our evaluator cannot decide.
    PresumedSat,
    /// Our evaluator refutes it.
    Unsat,
    /// The same, by the instances that this model has.
    Refuted(Arc<Model>),
    /// Presumed unsat: by a solver's word or the `:status` of its seeds, or by how it was made.
    PresumedUnsat,
    Nothing,
}

impl Expect {
    pub fn word(&self) -> &'static str {
        match self {
            Expect::Sat(_) | Expect::PresumedSat => "sat",
            Expect::Unsat | Expect::Refuted(_) | Expect::PresumedUnsat => "unsat",
            Expect::Nothing => "unknown",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Case {
    pub script: Script,
    /// One for each check.
    pub expect: Vec<Expect>,
}

impl Case {
    /// The answer that each check should get. That of a `query` is the other way round.
    pub fn expected_answers(&self) -> Vec<&'static str> {
        let checks = self.script.commands.iter().filter(|it| it.is_check());
        let answer = |(check, expect): (&Command, &Expect)| match (check, expect.word()) {
            (Command::Reach(..), "sat") => "unsat",
            (Command::Reach(..), "unsat") => "sat",
            (_, word) => word,
        };
        checks.zip(&self.expect).map(answer).collect()
    }

    /// The text of a check's witness, or of the instances that refute it.
    pub fn witness(&self, check: usize) -> Option<String> {
        self.witness_for(check, &self.script.query(check))
    }

    /// The same, for a caller that has the check's query.
    pub fn witness_for(&self, check: usize, query: &Query) -> Option<String> {
        let (Expect::Sat(model) | Expect::Refuted(model)) = self.expect.get(check)? else {
            return None;
        };

        let declared: rustc_hash::FxHashSet<_> = self.script.declared(query).collect();
        Some(print_model(&self.script.terms, model, |symbol| {
            declared.contains(&symbol)
        }))
    }
}
