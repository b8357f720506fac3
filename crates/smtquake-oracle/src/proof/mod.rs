//! A solver's reasoning, as steps that evaluation may refute. Each format is a module that yields them.

mod alethe;
mod context;
mod counts;
mod cpc;
mod cvc5_rules;
mod cvc5_tree;
mod dag;
mod form;
mod inner_symbols;
mod meaning;
mod refute;
#[cfg(test)]
mod tests;
mod wrong_answer;
mod z3_log;
mod z3_term;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use smtquake_lang::sexpr::{Forest, Sexpr};

pub use counts::{RuleCount, StepCounts};
use dag::{Dag, Node};
pub use refute::TriedSteps;
pub(crate) use refute::{Examined, examine};
pub use wrong_answer::wrong_answer_from_step;

/// What tells one false step from another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FalseStep {
    pub rule: String,
    /// Those that it works on, without those of the terms that it only passes on.
    pub operators: Vec<String>,
    /// z3 may log a clause without the facts of the branch that it is in. So a false one is a finding only
    /// together with a wrong answer that comes of it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_logged: bool,
}

/// What a rule's documentation claims of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Promise {
    /// The script asserts the conclusion.
    Asserted,
    /// The premises imply the conclusion.
    Implication,
    /// They do so where each fresh symbol means what the solver made it for.
    Lemma,
    /// The same, together with all that the solver has assumed.
    Consequence,
    /// It defines a symbol, keeps only satisfiability, or is not documented.
    Nothing,
}

struct Step {
    rule: String,
    promise: Promise,
    premises: Vec<Node>,
    conclusion: Node,
    /// Whether the solver may have simplified it by other assertions, without naming them as premises.
    may_use_assertions: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Notation {
    Z3,
    /// Indices are arguments, and variables are marked as such.
    Cpc,
    /// cvc5's other formats. A variable outside its binder looks like a constant.
    Cvc5,
}

pub(crate) struct Proof<'t> {
    notation: Notation,
    dag: Dag<'t>,
    steps: Vec<Step>,
    /// The symbols that the solver has declared, each with its command.
    declared: FxHashMap<&'t str, Sexpr<'t>>,
    /// Those among them that stand for quantified variables. Only the step that brings one in knows its value.
    skolems: FxHashSet<&'t str>,
    /// What a `Consequence` may rest on.
    assumed: Vec<Node>,
}

impl<'t> Proof<'t> {
    fn new(notation: Notation) -> Self {
        let (dag, steps, declared, skolems, assumed) = Default::default();
        Proof {
            notation,
            dag,
            steps,
            declared,
            skolems,
            assumed,
        }
    }

    /// Reads the reply to `get-proof`. `is_own` says which names the script has declared or defined.
    pub fn of_reply(forest: &'t Forest<'t>, is_own: &dyn Fn(&str) -> bool) -> Result<Self, String> {
        let reply = forest.roots().next().ok_or("it is empty")?;
        let has = |is_sign: &dyn Fn(Sexpr) -> bool| reply.items().any(is_sign);
        let proof = if has(&|it| it.head() == Some("proof")) {
            z3_term::read(reply)
        } else if has(&|it| {
            it.head() == Some("step") && it.item(2).and_then(Sexpr::head) == Some("cl")
        }) {
            alethe::read(reply)
        } else if has(&|it| matches!(it.head(), Some("step" | "assume"))) {
            cpc::read(reply, is_own)
        } else {
            cvc5_tree::read(reply)
        };
        proof
            .filter(|it| !it.steps.is_empty())
            .ok_or_else(|| "it is in no format that we read, or states no conclusions".into())
    }

    pub fn of_log(forest: &'t Forest<'t>) -> Self {
        z3_log::read(forest)
    }

    fn add(&mut self, rule: &str, promise: Promise, premises: Vec<Node>, conclusion: Node) {
        self.steps.push(Step {
            rule: rule.into(),
            promise,
            premises,
            conclusion,
            may_use_assertions: false,
        });
    }

    fn declare(&mut self, command: Sexpr<'t>) {
        self.declared.extend(
            command
                .item(1)
                .and_then(Sexpr::symbol)
                .map(|name| (name, command)),
        );
    }
}

/// What follows a keyword in a command.
fn attribute<'t>(command: Sexpr<'t>, keyword: &str) -> Option<Sexpr<'t>> {
    command.items().skip_while(|it| it.text() != keyword).nth(1)
}

/// The conclusions of the steps that a command names as its premises. `None` if one is missing.
fn premises_of(command: Sexpr, conclusions: &FxHashMap<&str, Node>) -> Option<Vec<Node>> {
    let names = attribute(command, ":premises")
        .into_iter()
        .flat_map(Sexpr::items);
    names
        .map(|name| conclusions.get(name.text()).copied())
        .collect()
}
