//! The values of terms, by our evaluator: of ground ones, or of any under a witness.

use smtquake_lang::print::print_term;
use smtquake_lang::read::{Escapes, read_model, read_script};
use smtquake_lang::{Command, Evaluator, Model, Terms};

/// A value is asked for at many nodes, so a costly one is not worth having.
const STEPS: u64 = 20_000;

/// The value of `term` after the commands of `declarations`, as a term.
pub fn value_of(declarations: &str, term: &str, witness: Option<&str>) -> Option<String> {
    let script = read_script(&format!("{declarations}(get-value ({term}))")).ok()?;
    let Some(Command::GetValue(asked)) = script.commands.last() else {
        return None;
    };
    let (mut terms, model) = match witness {
        Some(witness) => {
            let read = read_model(witness, &script, &script.query(0), Escapes::Standard).ok()?;
            (read.terms, read.model)
        }
        None => (Terms::fork(&script.terms), Model::default()),
    };
    let (term, steps) = (*asked.first()?, STEPS + 4 * terms.count() as u64);
    let mut evaluator = Evaluator::new(&terms, &model).with_budget(steps);
    let value = evaluator.value(term).ok()?;
    let literal = terms.literal(&value, &script.terms.sort(term).clone())?;
    Some(print_term(&terms, literal))
}
