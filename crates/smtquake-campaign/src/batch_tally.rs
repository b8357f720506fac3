//! The counts of what was tested in batches.

use serde::Serialize;
use smtquake_lang::question::Question;
use smtquake_lang::{Command, Script};
use smtquake_oracle::{Execution, Unjudged};
use smtquake_solver::Answer;
use smtquake_strategy::Case;

/// Of the table of the parts that were seen. As it fills, ever more new ones pass for repeats.
const BITS: usize = 1 << 27;

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Batched {
    pub checks: u64,
    pub questions: u64,
    /// Those that have a variable, came for the first time up to renaming, and were judged. An `unsat` or a rewrite
    /// counts once a witness against it has been searched for.
    pub distinct_checks: u64,
    pub distinct_simplified: u64,
    pub distinct_goals: u64,
}

pub struct JudgedPart<'j> {
    pub case: &'j Case,
    /// One for each solver.
    pub executions: Vec<Execution>,
    pub unjudged: Vec<Unjudged>,
}

#[derive(Default)]
pub struct Seen(Vec<u64>);

impl Seen {
    fn insert(&mut self, hash: u64) -> bool {
        if self.0.is_empty() {
            self.0 = vec![0; BITS / 64];
        }
        let (word, bit) = (&mut self.0[hash as usize % BITS / 64], 1 << (hash % 64));
        std::mem::replace(word, *word | bit) & bit == 0
    }
}

impl Batched {
    pub fn add(
        &mut self,
        JudgedPart {
            case,
            executions,
            unjudged,
        }: &JudgedPart,
        seen: &mut Seen,
    ) {
        let commands = &case.script.commands;
        let question = commands.iter().rev().find_map(|it| {
            if let Command::Ask(question) = it {
                Some(question)
            } else {
                None
            }
        });
        *if question.is_some() {
            &mut self.questions
        } else {
            &mut self.checks
        } += 1;
        let is_answered = executions.iter().any(|it| {
            it.answered_questions() > 0 || it.said(0, Answer::Sat) || it.said(0, Answer::Unsat)
        });
        let is_searched =
            |it: &Unjudged| it.what != Unjudged::SAT && it.reason == Unjudged::NO_WITNESS;
        if is_answered
            && unjudged.iter().all(is_searched)
            && hash_with_variables(&case.script).is_some_and(|hash| seen.insert(hash))
        {
            *match question {
                None => &mut self.distinct_checks,
                Some(Question::Simplify(..)) => &mut self.distinct_simplified,
                Some(_) => &mut self.distinct_goals,
            } += 1;
        }
    }
}

/// The same for scripts whose terms differ only in the names of their symbols. `None` if they have none.
fn hash_with_variables(script: &Script) -> Option<u64> {
    let shape = script.terms.shape(&script.roots());
    (shape.symbols > 0).then_some(shape.hash)
}

#[test]
fn renamed_formulas_count_once_and_ground_ones_never() {
    let hash = |formula| {
        hash_with_variables(
            &smtquake_lang::read::read_script(&format!(
                "(declare-const a Int)(declare-const b Int)(assert {formula})"
            ))
            .unwrap(),
        )
    };
    assert_eq!(hash("(< a (+ b 1))"), hash("(< b (+ a 1))"));
    assert_ne!(hash("(< a (+ b 1))"), hash("(< a (+ a 1))"));
    assert_eq!(hash("(< 0 1)"), None);
}
