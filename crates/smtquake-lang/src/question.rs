//! The commands that ask for more than satisfiability: objectives, and questions whose answer is a formula.

use dashu_ratio::RBig;

use crate::sort::Name;
use crate::tactic::Tactic;
use crate::term::TermId;

#[derive(Clone, Debug, PartialEq)]
pub enum Objective {
    Maximize(TermId),
    Minimize(TermId),
    /// The weights of a group's false formulas add up to a cost, which is minimized.
    Soft {
        formula: TermId,
        weight: RBig,
        group: Option<Name>,
    },
}

/// How several objectives are weighed against each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Priority {
    /// Each counts only among the optima of those before it.
    Lexicographic,
    /// Each on its own.
    Box,
    /// Each check gives one more point that no other beats in all of them.
    Pareto,
}

impl Priority {
    pub const OPTION: &str = "opt.priority";
    pub const ALL: [(Priority, &str); 3] = [
        (Priority::Lexicographic, "lex"),
        (Priority::Box, "box"),
        (Priority::Pareto, "pareto"),
    ];

    pub fn of_setting(name: &str, value: &str) -> Option<Priority> {
        let named = Priority::ALL
            .iter()
            .find(|it| it.1 == value && name == Priority::OPTION);
        named.map(|it| it.0)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Question {
    /// With its keywords and their values, as written.
    Simplify(TermId, String),
    Apply(Tactic),
    /// `get-qe`.
    Eliminate(TermId),
    /// cvc5's: a formula that follows from the assertions, and implies the conjecture.
    Interpolant(Synthesis),
    /// A formula that is consistent with the assertions, and with them implies the conjecture.
    Abduct(Synthesis),
    /// z3's: a formula that follows from the first, and contradicts the second.
    InterpolantOfPair(TermId, TermId),
    /// Bitwuzla's, after `unsat`. Each part is some of the assertions. For each, a formula that follows from it and
    /// the formula before, and contradicts the assertions that no part so far has.
    InterpolantsOfParts {
        parts: Vec<Vec<TermId>>,
        /// If not, there is one part, and the answer is no list.
        is_sequence: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Synthesis {
    pub name: Name,
    pub conjecture: TermId,
    /// As written, or empty.
    pub grammar: String,
    /// Whether it asks for one more answer to the question before it.
    pub is_next: bool,
}

impl Question {
    pub fn command(&self) -> &'static str {
        match self {
            Question::Simplify(..) => "simplify",
            Question::Apply(_) => "apply",
            Question::Eliminate(_) => "get-qe",
            Question::Interpolant(it) if it.is_next => "get-interpolant-next",
            Question::InterpolantsOfParts {
                is_sequence: true, ..
            } => "get-interpolants",
            Question::Interpolant(_)
            | Question::InterpolantOfPair(..)
            | Question::InterpolantsOfParts { .. } => "get-interpolant",
            Question::Abduct(it) if it.is_next => "get-abduct-next",
            Question::Abduct(_) => "get-abduct",
        }
    }
}

/// A group of commands that only some solvers have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extension {
    Objectives,
    Simplify,
    Apply,
    Simplifier,
    Eliminate,
    Horn,
    Rules,
    Interpolant,
    InterpolantOfPair,
    InterpolantsOfParts,
    Abduct,
    Consequences,
}

impl Extension {
    /// A script that a solver which has it takes without complaint.
    pub fn probe(self) -> &'static str {
        match self {
            Extension::Objectives => {
                "(declare-fun p () Bool)(assert-soft p)(check-sat)(get-objectives)"
            }
            Extension::Simplify => "(set-logic ALL)(simplify true)(check-sat)",
            Extension::Apply => "(apply skip)(check-sat)",
            Extension::Simplifier => "(set-simplifier simplify)(check-sat)",
            Extension::Eliminate => "(set-logic LIA)(get-qe (exists ((x Int)) (> x 0)))",
            // cvc5 takes the name of the logic too, but has no procedure for it.
            Extension::Horn => "(set-logic HORN)(check-sat-using horn)",
            Extension::Rules => "(declare-rel r ())(rule r)(query r)",
            Extension::Interpolant => {
                "(set-option :produce-interpolants true)(set-logic ALL)(declare-fun p () Bool)(assert p)(get-interpolant I p)"
            }
            Extension::InterpolantOfPair => "(get-interpolant false true)",
            Extension::InterpolantsOfParts => {
                "(set-option :produce-interpolants true)(set-logic QF_BV)(declare-fun p () Bool)(assert p)(assert (not p))(check-sat)(get-interpolant (p))"
            }
            Extension::Abduct => {
                "(set-option :produce-abducts true)(set-logic ALL)(declare-fun p () Bool)(get-abduct A p)"
            }
            Extension::Consequences => "(declare-fun p () Bool)(get-consequences () (p))",
        }
    }
}
