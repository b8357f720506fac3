//! What a model's text says of one check.

use std::sync::Arc;

use smtquake_lang::eval::{DEFAULT_BUDGET, Truth, satisfies_with_tolerance, satisfies_within};
use smtquake_lang::logic::Features;
use smtquake_lang::print::{print_model, print_term};
use smtquake_lang::read::{Escapes, ReadModel, Rounded, read_model, read_rounded_model};

use smtquake_lang::script::Query;
use smtquake_lang::search::{Search, Searched};
use smtquake_lang::theory::Theory;
use smtquake_lang::{Error, Evaluator, Script, Unknown};

/// How exact a solver's makers say that its `sat` answers and models are. The default is exact.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Precision {
    /// Whether it prints an algebraic number as a decimal of six places, with no mark that it is rounded.
    pub rounds_decimals: bool,
    /// How far from the true value it lets a transcendental function be, besides the round-off of doubles.
    pub transcendental_tolerance: Option<f64>,
    /// Whether it may loosen comparisons. Its `sat` is then read as `delta-sat`.
    pub is_delta_complete: bool,
}

pub enum ModelVerdict {
    /// With the model's text in the standard's notation and escapes.
    True(String),
    /// What is wrong, as a clause.
    False(String),
    Unknown {
        reason: String,
        /// Whether it hangs on a point that the standard leaves open or that solvers read differently.
        is_open: bool,
        is_disputed: bool,
    },
}

/// Judges a model as a solver printed it. If its strings may be in the older escapes, it is false
/// only when both readings are.
pub fn judge_model(
    text: &str,
    script: &Script,
    query: &Query,
    maybe_legacy: impl FnOnce() -> bool,
) -> Result<ModelVerdict, Error> {
    judge_model_within(text, script, query, maybe_legacy, DEFAULT_BUDGET)
}

/// As `judge_model`, with this many steps of evaluation.
pub fn judge_model_within(
    text: &str,
    script: &Script,
    query: &Query,
    maybe_legacy: impl FnOnce() -> bool,
    steps: u64,
) -> Result<ModelVerdict, Error> {
    judge_model_at(
        Precision::default(),
        text,
        script,
        query,
        maybe_legacy,
        steps,
    )
}

/// As `judge_model_within`, for a solver of this precision. The model is false only if it is for every
/// value within the rounding and the tolerance, and true only if it is as written.
pub fn judge_model_at(
    precision: Precision,
    text: &str,
    script: &Script,
    query: &Query,
    maybe_legacy: impl FnOnce() -> bool,
    steps: u64,
) -> Result<ModelVerdict, Error> {
    let under = |escapes| {
        let read = read_model(text, script, query, escapes)?;
        let is_standard = escapes == Escapes::Standard && !read.is_nonstandard;
        let standard_text = |read: ReadModel| match is_standard {
            true => text.to_owned(),
            false => print_model(&Arc::new(read.terms), &read.model, |_| true),
        };
        let is_well_sorted = read.ill_sorted.is_none();
        match verdict_of(read, script, query, steps, standard_text) {
            ModelVerdict::False(fault) if is_well_sorted => {
                allow_for(precision, fault, text, escapes, script, query, steps)
            }
            verdict => Ok(verdict),
        }
    };
    let verdict = under(Escapes::Standard)?;
    if matches!(verdict, ModelVerdict::True(_)) || !text.contains('\\') || !maybe_legacy() {
        return Ok(verdict);
    }
    Ok(match (verdict, under(Escapes::Legacy)?) {
        (unknown @ ModelVerdict::Unknown { .. }, ModelVerdict::False(_)) => unknown,
        (_, legacy) => legacy,
    })
}

/// The verdict on a model that has this fault when it is read exactly.
fn allow_for(
    precision: Precision,
    fault: String,
    text: &str,
    escapes: Escapes,
    script: &Script,
    query: &Query,
    steps: u64,
) -> Result<ModelVerdict, Error> {
    let has_transcendentals =
        || Features::of_terms(&script.terms, &query.assertions).has(Theory::Transcendentals);
    let tolerance = precision
        .transcendental_tolerance
        .filter(|_| has_transcendentals());
    if tolerance.is_none() && !precision.rounds_decimals && !text.contains('?') {
        return Ok(ModelVerdict::False(fault));
    }
    let rounded = if precision.rounds_decimals {
        Rounded::IfLong
    } else {
        Rounded::IfMarked
    };
    let read = read_rounded_model(text, script, query, escapes, rounded)?;
    Ok(
        match satisfies_with_tolerance(script, query, &read.terms, &read.model, steps, tolerance) {
            Truth::False(position) => false_assertion(script, query, position),
            // Within a tolerance, one solver's sat and another's unsat are both right.
            _ if tolerance.is_some() => ModelVerdict::Unknown {
                reason: format!(
                    "{fault}, but may be true within the solver's tolerance for transcendental functions"
                ),
                is_open: true,
                is_disputed: true,
            },
            _ => ModelVerdict::Unknown {
                reason: format!("{fault} as written, but may be true if its decimals are rounded"),
                is_open: false,
                is_disputed: false,
            },
        },
    )
}

fn false_assertion(script: &Script, query: &Query, position: usize) -> ModelVerdict {
    ModelVerdict::False(format!(
        "{} is false under the model",
        name_assertion(script, query, position)
    ))
}

fn verdict_of(
    read: ReadModel,
    script: &Script,
    query: &Query,
    steps: u64,
    text: impl FnOnce(ReadModel) -> String,
) -> ModelVerdict {
    if let Some(fault) = &read.ill_sorted {
        return ModelVerdict::False(format!("the model is ill-sorted: {fault}"));
    }
    match satisfies_within(script, query, &read.terms, &read.model, steps) {
        Truth::True => ModelVerdict::True(text(read)),
        Truth::False(position) => false_assertion(script, query, position),
        Truth::Unknown(unknown) => {
            let mut reason = unknown.explain(&read.terms);
            if let (Unknown::Unassigned(_), Some(error)) = (unknown, &read.skipped) {
                reason += &format!(" (line {} of the model: {})", error.line, error.cause);
            }
            let is_disputed = matches!(unknown, Unknown::Disputed(_));
            let is_open = is_disputed || matches!(unknown, Unknown::Unspecified(_));
            ModelVerdict::Unknown {
                reason,
                is_open,
                is_disputed,
            }
        }
    }
}

/// `assertion 2, (= x 1),`, with the term only if it is short.
pub(super) fn name_assertion(script: &Script, query: &Query, position: usize) -> String {
    let assertion = query.assertions[position];
    let text =
        (script.terms.node(assertion).size < 40).then(|| print_term(&script.terms, assertion));
    match text.filter(|text| text.len() <= 100 && !text.contains('\n')) {
        Some(text) => format!("assertion {}, {text},", position + 1),
        None => format!("assertion {}", position + 1),
    }
}

/// Whether some operator is applied, under the model, where it has no agreed meaning. The formula may be
/// true for every value there, but some releases give such a term no value, and then say unsat.
pub(super) fn touches_dispute(text: &str, script: &Script, query: &Query) -> bool {
    let mut applications = script.terms.reachable(&query.assertions);
    applications.retain(|&term| script.terms.node(term).op().is_some_and(|op| op.disputed));
    !applications.is_empty()
        && read_model(text, script, query, Escapes::Standard).is_ok_and(|read| {
            let mut evaluator = Evaluator::new(&read.terms, &read.model);
            let closed = applications
                .iter()
                .filter(|&&term| script.terms.node(term).is_closed());
            closed
                .into_iter()
                .any(|&term| matches!(evaluator.value(term), Err(Unknown::Disputed(_))))
        })
}

/// Whether an assignment of our own proves a check sat.
pub fn is_sampled_sat(script: &Script, check: usize) -> bool {
    let query = script.query(check);

    let Searched::Found(model) =
        Search::new(&script.terms, &query.assertions, &mut { DEFAULT_BUDGET }).afresh(256)
    else {
        return false;
    };
    let verdict = judge_model(
        &print_model(&script.terms, &model, |_| true),
        script,
        &query,
        || false,
    );
    matches!(verdict, Ok(ModelVerdict::True(_)))
}

/// Whether a model's text holds a character past 255, which releases with the older escapes do not have.
pub(super) fn has_wide_character(text: &str) -> bool {
    text.split("\\u").skip(1).any(|rest| {
        let braced = rest
            .strip_prefix('{')
            .and_then(|rest| rest.split('}').next());
        let digits = braced.or(rest.get(..4)).unwrap_or_default();
        u32::from_str_radix(digits, 16).is_ok_and(|code| code > 255)
    }) || text.contains("(_ char ")
}

#[cfg(test)]
mod tests {
    use smtquake_lang::read::read_script;

    use super::*;

    const EXACT: Precision = Precision {
        rounds_decimals: false,
        transcendental_tolerance: None,
        is_delta_complete: false,
    };
    const ROUNDING: Precision = Precision {
        rounds_decimals: true,
        ..EXACT
    };
    const TOLERANT: Precision = Precision {
        transcendental_tolerance: Some(1e-7),
        ..EXACT
    };

    fn script(formula: &str) -> Script {
        read_script(&format!(
            "(declare-const x Real)(declare-const y Real)(assert {formula})"
        ))
        .unwrap()
    }

    /// The formula's truth when `x` and `y` are both printed as `value`.
    fn truth(precision: Precision, formula: &str, value: &str) -> Option<bool> {
        let script = script(formula);
        let model = format!("((define-fun x () Real {value})(define-fun y () Real {value}))");
        match judge_model_at(
            precision,
            &model,
            &script,
            &script.query(0),
            || false,
            DEFAULT_BUDGET,
        )
        .unwrap()
        {
            ModelVerdict::True(_) => Some(true),
            ModelVerdict::False(_) => Some(false),
            ModelVerdict::Unknown { .. } => None,
        }
    }

    #[test]
    fn a_rounded_model_is_false_only_if_all_that_it_may_stand_for_is() {
        let square = "(= (* x x) 2.0)";
        for (precision, formula, value, expected) in [
            (EXACT, square, "1.414214", Some(false)),
            (ROUNDING, square, "1.414214", None),
            (ROUNDING, square, "-1.414214", None),
            (ROUNDING, square, "1.414217", Some(false)),
            (ROUNDING, square, "(/ 1414214 1000000)", Some(false)),
            (ROUNDING, square, "1.0", Some(false)),
            (ROUNDING, "(> x 1.0)", "1.414214", Some(true)),
            (ROUNDING, "(< x 0.0)", "-0.000000", None),
            (ROUNDING, "(distinct x y)", "1.414214", None),
            (ROUNDING, "(distinct x x)", "1.414214", Some(false)),
            (
                ROUNDING,
                "(= (* x x) 20000000000000000000000000000000000000000.0)",
                "141421356237309509632.000000",
                None,
            ),
            (
                ROUNDING,
                "(and (= (* x x) 2.0) (< y 0.0))",
                "1.414214",
                Some(false),
            ),
            (EXACT, square, "(- 1.41?)", None),
            (EXACT, square, "1.51?", Some(false)),
            (EXACT, "(> x 1.0)", "1.41?", Some(true)),
        ] {
            assert_eq!(
                truth(precision, formula, value),
                expected,
                "{formula} at {value}"
            );
        }
    }

    #[test]
    fn a_tolerance_excuses_only_what_is_within_it() {
        for (formula, is_excused) in [
            ("(= (sin 1.0) 0.8414709848078965)", true),
            ("(= (sin 1.0) 0.84147105)", true),
            ("(= (sin 1.0) 0.8414712)", false),
            ("(= (cos 300000000000000.0) 0.0)", true),
            ("(= (cos 300.0) 0.0)", false),
            ("(= (exp 30.0) 10686474581524.46)", true),
            ("(= (exp 30.0) 10686474580000.0)", false),
            ("(< (arctan 0.0) 0.0)", true),
            ("(and (= x 2.0) (< (sin (sin x)) 0.7))", false),
            ("(distinct (sin 2.0) (sin 2.0))", false),
            ("(= (* 2.0 2.0) 4.00000001)", false),
        ] {
            let script = script(formula);
            let is_refuted = |precision: Precision| {
                smtquake_lang::eval::refute_with_tolerance(
                    &script.terms,
                    &script.query(0).assertions,
                    DEFAULT_BUDGET,
                    precision.transcendental_tolerance,
                )
                .is_some()
            };
            assert_eq!(
                (is_refuted(EXACT), is_refuted(TOLERANT)),
                (true, !is_excused),
                "{formula}"
            );
            assert_eq!(
                truth(TOLERANT, formula, "2.0"),
                (!is_excused).then_some(false),
                "{formula}"
            );
        }
        assert_eq!(truth(TOLERANT, "(= (sin x) 0.0)", "0.0"), Some(true));
    }
}
