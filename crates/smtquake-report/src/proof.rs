//! The input with a model asserted, which lets a maintainer see the contradiction without trusting us.

use smtquake_lang::logic::Features;
use smtquake_lang::read::read_script;
use smtquake_lang::script::Query;
use smtquake_lang::theory::Gate;
use smtquake_lang::{Command, Script};
use smtquake_solver::{Answer, Family, Needs, Solver};

use super::asserted_model::AssertedModel;
use super::dossier::read_output;
use super::fault::Fault;
use super::trigger::Trigger;
use super::{build, forced};

pub struct Asserted {
    pub text: String,
    /// The commands between its logic and its check.
    pub commands: String,
    /// Whether the solver with the bug has read it without complaint.
    pub is_tried: bool,
}

pub struct Proof<'p> {
    pub trigger: &'p Trigger,
    pub check: usize,
    /// What the model is a model of: the check, or its unsat core.
    pub query: &'p Query,
    pub fault: Fault,
    pub build: Option<&'p Solver>,
    pub flags: &'p [String],
}

impl Proof<'_> {
    /// A script whose heading our evaluator has proved on that very text, or why there is none.
    pub fn asserted(&self, model: &AssertedModel) -> Result<Asserted, &'static str> {
        const UNPROVED: &str = "our evaluator could not prove its answer from its text alone";
        let (answer, heading) = match self.fault {
            Fault::FalseModel => (
                Answer::Unsat,
                "unsat: the solver's own model, asserted, contradicts the input",
            ),
            Fault::SatisfiableCore => (
                Answer::Sat,
                "sat: this is the solver's unsat core, with a witness asserted",
            ),
            Fault::InvalidProof => (
                Answer::Sat,
                "sat: this denies a step of the solver's proof, with a witness asserted",
            ),
            fault if fault.is_of_response() => (
                Answer::Sat,
                "sat: this is what the solver's reply rules out, with a witness asserted",
            ),
            _ => (
                Answer::Sat,
                "sat: this is the input, with a witness asserted",
            ),
        };
        let stated = self.trigger.statement(self.check, &self.query.assertions);
        let statement = stated.ok_or(UNPROVED)?;
        let mut reason = UNPROVED;
        // Closing the universes takes a quantifier, so it is done only where the answer hangs on it.
        for commands in [false, true].map(|is_closed| model.commands(&statement, is_closed)) {
            for preamble in self.preambles(&commands) {
                let text = format!("; Expected {heading}.\n{preamble}{commands}(check-sat)\n");
                if forced::decide(&text) != Some(answer) {
                    continue;
                }
                let run = self
                    .build
                    .map(|solver| build::run(solver, self.flags, &text));
                let mut runs = run.iter().flatten();
                if !runs.any(|run| read_output(run, &text, Family::Other).is_rejected) {
                    return Ok(Asserted {
                        text,
                        commands,
                        is_tried: run.flatten().is_some(),
                    });
                }
                reason = "the solver rejects the model's values as input";
            }
        }
        Err(reason)
    }

    /// The options and the logic to try, plainest first.
    fn preambles(&self, commands: &str) -> Vec<String> {
        let logic = self.trigger.before(self.check, |command| {
            matches!(command, Command::SetLogic(_))
        });
        let Ok(script) = read_script(&format!("{logic}{commands}")) else {
            return Vec::new();
        };
        let features = Features::of_script(&script);
        let mut logics = [logic, format!("(set-logic {})\n", features.widest_logic())];
        if outgrows(&script, &features, &self.trigger.script) {
            logics.reverse();
        }
        let is_needed = |command: &Command| matches!(command, Command::SetOption(..));
        let own = self.trigger.before(self.check, is_needed);
        // A model may hold values, such as constant arrays, that a solver reads only under an option.
        let needs = Needs {
            extended_arrays: features.needs(Gate::ExtendedArrays),
            extended_sets: features.needs(Gate::ExtendedSets),
            ..Needs::default()
        };
        let solvers = self.build.iter();
        let gates = solvers.flat_map(|solver| solver.arguments(&needs));
        let gates = gates
            .filter_map(|flag| Some(format!("(set-option :{} true)\n", flag.strip_prefix("--")?)));
        let mut options = vec![String::new(), gates.collect()];
        options.push(own + &options[1]);
        options.dedup();
        options
            .iter()
            .flat_map(|options| logics.iter().map(move |logic| format!("{options}{logic}")))
            .collect()
    }
}

/// Whether the model has brought in something that the input's logic may not allow.
fn outgrows(script: &Script, features: &Features, input: &Script) -> bool {
    let had = Features::of_script(input);
    let is_same = features.theories.is_subset(&had.theories)
        && features
            .ops
            .iter()
            .all(|op| op.standard || had.ops.contains(op));
    script
        .logic()
        .is_some_and(|logic| !is_same && !features.fits(logic))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn asserted(input: &str, model: &str, fault: Fault) -> Option<String> {
        let trigger = Trigger::read(&format!("{input}(check-sat)"), Family::Z3).unwrap();
        let query = trigger.script.query(0);
        let proof = Proof {
            trigger: &trigger,
            check: 0,
            query: &query,
            fault,
            build: None,
            flags: &[],
        };
        Some(
            proof
                .asserted(&AssertedModel::of(&trigger, &query, model)?)
                .ok()?
                .text,
        )
    }

    #[test]
    fn a_true_or_ill_sorted_model_is_not_said_to_contradict_the_input() {
        let input = "(declare-const x Int)(assert (> x 0))";
        assert_eq!(
            asserted(input, "((define-fun x () Int 1))", Fault::FalseModel),
            None
        );
        assert_eq!(
            asserted(input, "((define-fun x () Real 0.5))", Fault::FalseModel),
            None
        );
        assert_eq!(
            asserted(input, "((define-fun x () Int 0))", Fault::WrongUnsat),
            None
        );
        assert!(asserted(input, "((define-fun x () Int 0))", Fault::FalseModel).is_some());
    }

    #[test]
    fn the_inputs_spellings_stay() {
        let input =
            r#"(declare-const s (FiniteSet Int))(assert (= (set.size s) (str.to.int "\u0031")))"#;
        let model = "((define-fun s () (Set Int) (as set.empty (Set Int))))";
        let text = asserted(input, model, Fault::FalseModel).unwrap();
        assert!(
            text.contains(r#"(assert (= (set.size s) (str.to.int "\u0031")))"#),
            "{text}"
        );
        assert!(
            text.contains("(assert (= s (as set.empty (FiniteSet Int))))"),
            "{text}"
        );
    }

    #[test]
    fn a_parameter_loses_a_reserved_name() {
        let model = "((define-fun f ((@a Int)) Int @a))";
        let text = asserted(
            "(declare-fun f (Int) Int)(assert (> (f 0) 0))",
            model,
            Fault::FalseModel,
        );
        assert!(text.unwrap().contains("(define-fun f ((_a Int)) Int _a)"));
    }

    #[test]
    fn what_a_model_says_of_division_by_zero_is_asserted() {
        let model = "((define-fun x () Int 0) (define-fun div0 ((a Int) (b Int)) Int 3))";
        let text = asserted(
            "(declare-const x Int)(assert (> (div 7 x) 4))",
            model,
            Fault::FalseModel,
        )
        .unwrap();
        assert!(
            text.contains("(assert (= (div 7 0) 3))") && !text.contains("div0"),
            "{text}"
        );
    }

    #[test]
    fn a_definition_comes_after_those_that_it_mentions() {
        let input = "(declare-fun f (Int) Int)(declare-fun g (Int) Int)(assert (> (f 1) (g 1)))";
        let model = "((define-fun f ((a Int)) Int (g a)) (define-fun g ((a Int)) Int (k!0 a))
                      (define-fun k!0 ((a Int)) Int a))";
        let text = asserted(input, model, Fault::FalseModel).unwrap();
        let defined: Vec<_> = text
            .lines()
            .filter_map(|it| it.strip_prefix("(define-fun ")?.split(' ').next())
            .collect();
        assert_eq!(defined, ["k!0", "g", "f"]);
    }

    #[test]
    fn a_universe_is_closed_only_where_the_answer_hangs_on_it() {
        let model = "((declare-fun U!val!0 () U) (forall ((x U)) (= x U!val!0)) (define-fun u () U U!val!0))";
        let closes = |assertion: &str| {
            let input = format!("(declare-sort U 0)(declare-const u U)(assert {assertion})");
            asserted(&input, model, Fault::FalseModel)
                .unwrap()
                .contains("(forall ((x U)) (= x U!val!0))")
        };
        assert!(closes("(exists ((v U)) (distinct u v))") && !closes("(distinct u u)"));
    }
}
