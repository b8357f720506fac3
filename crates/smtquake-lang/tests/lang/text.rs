//! Evaluating scripts and models that are given as text.

use smtquake_lang::eval::{Truth, refute, satisfies};
use smtquake_lang::read::{Escapes, read_model, read_script};
use smtquake_lang::{Script, Unknown};

#[track_caller]
pub fn read(text: &str) -> Script {
    read_script(text).unwrap_or_else(|error| panic!("{error} in {text:.300}"))
}

/// The first check's truth under a model, all of which must be readable.
#[track_caller]
pub fn judge(script: &str, model: &str) -> Truth {
    let script = read(script);
    let query = script.query(0);
    let read = read_model(model, &script, &query, Escapes::Standard).unwrap();
    assert_eq!(read.skipped, None, "{model}");
    satisfies(&script, &query, &read.terms, &read.model)
}

/// A formula's truth after these declarations. Its negation must get the opposite.
#[track_caller]
pub fn truth(declarations: &str, model: &str, formula: &str) -> Result<bool, Unknown> {
    let [plain, negated] = [formula.into(), format!("(not {formula})")]
        .map(|formula: String| judge(&format!("{declarations}(assert {formula})"), model));
    match (plain, negated) {
        (Truth::True, Truth::False(_)) => Ok(true),
        (Truth::False(_), Truth::True) => Ok(false),
        (Truth::Unknown(reason), Truth::Unknown(_)) => Err(reason),
        both => panic!("{formula} and its negation give {both:?}"),
    }
}

/// Each line is a formula.
#[track_caller]
pub fn assert_true(declarations: &str, model: &str, formulas: &str) {
    for formula in formulas.lines() {
        assert_eq!(truth(declarations, model, formula), Ok(true), "{formula}");
    }
}

/// Each line is a formula.
#[track_caller]
pub fn assert_unknown(
    declarations: &str,
    model: &str,
    formulas: &str,
    is_expected: fn(Unknown) -> bool,
) {
    for formula in formulas.lines() {
        let truth = truth(declarations, model, formula);
        assert!(truth.is_err_and(is_expected), "{formula} gives {truth:?}");
    }
}

pub fn is_refuted(script: &str) -> bool {
    let script = read(script);
    refute(&script.terms, &script.query(0).assertions).is_some()
}
