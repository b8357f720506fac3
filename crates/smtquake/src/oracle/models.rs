//! What a model's text says of one check, and the search for a witness of our own.

use std::sync::Arc;

use smtquake_lang::eval::{DEFAULT_BUDGET, Truth, satisfies_within};
use smtquake_lang::logic::Features;
use smtquake_lang::print::{print_model, print_term};
use smtquake_lang::read::{Escapes, ReadModel, read_model};
use smtquake_lang::sample::{self, Palette};
use smtquake_lang::script::Query;
use smtquake_lang::{Error, Evaluator, Model, Rng, Script, Sort, SymbolId, TermId, Terms, Unknown};

/// Each sampled assignment gets few steps, since most checks that we sample really are unsat.
const SAMPLE_BUDGET: u64 = 20_000;

pub enum ModelVerdict {
    /// With the model's text in the standard's escapes.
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
    let standard = read_model(text, script, query, Escapes::Standard)?;
    let verdict = verdict_of(standard, script, query, steps, |_| text.to_owned());
    if matches!(verdict, ModelVerdict::True(_)) || !text.contains('\\') || !maybe_legacy() {
        return Ok(verdict);
    }
    let legacy = read_model(text, script, query, Escapes::Legacy)?;
    let respelt = |read: ReadModel| print_model(&Arc::new(read.terms), &read.model, |_| true);
    Ok(match (verdict, verdict_of(legacy, script, query, steps, respelt)) {
        (unknown @ ModelVerdict::Unknown { .. }, ModelVerdict::False(_)) => unknown,
        (_, legacy) => legacy,
    })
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
        Truth::False(position) => ModelVerdict::False(format!(
            "{} is false under the model",
            name_assertion(script, query, position)
        )),
        Truth::Unknown(unknown) => {
            let mut reason = unknown.explain(&read.terms);
            if let (Unknown::Unassigned(_), Some(error)) = (unknown, &read.skipped) {
                reason += &format!(" (line {} of the model: {})", error.line, error.cause);
            }
            let is_disputed = matches!(unknown, Unknown::Disputed(_));
            let is_open = is_disputed || matches!(unknown, Unknown::Unspecified(_));
            ModelVerdict::Unknown { reason, is_open, is_disputed }
        }
    }
}

/// `assertion 2, (= x 1),`, with the term only if it is short.
pub(super) fn name_assertion(script: &Script, query: &Query, position: usize) -> String {
    let assertion = query.assertions[position];
    let text = (script.terms.node(assertion).size < 40).then(|| print_term(&script.terms, assertion));
    match text.filter(|text| text.len() <= 100 && !text.contains('\n')) {
        Some(text) => format!("assertion {}, {text},", position + 1),
        None => format!("assertion {}", position + 1),
    }
}

/// Tries some assignments, the same ones every time.
pub(super) fn sample_witness(script: &Script, query: &Query, tries: usize) -> Option<String> {
    let terms = &script.terms;
    let declared: Vec<SymbolId> = script.declared(query).collect();
    let mut palette = Palette::default();
    for node in terms.reachable(&query.assertions).into_iter().map(|term| terms.node(term)) {
        palette.add(&node.sort, node.constant().cloned());
    }
    let mut sorts: Vec<Sort> = Features::of_script(script).sorts.into_iter().collect();
    sorts.sort_by_cached_key(Sort::to_string);
    let mut rng = Rng::new(0);
    let mut models = (0..tries).map(|_| sample::assignment(terms, &declared, &sorts, &palette, &mut rng));
    let found = models.find(|model| all_hold(terms, model, &query.assertions))?;
    Some(print_model(terms, &found, |symbol| declared.contains(&symbol)))
}

/// Whether some operator is applied, under the model, where it has no agreed meaning. The formula may be
/// true for every value there, but some releases give such a term no value, and then say unsat.
pub(super) fn touches_dispute(text: &str, script: &Script, query: &Query) -> bool {
    let mut applications = script.terms.reachable(&query.assertions);
    applications.retain(|&term| script.terms.node(term).op().is_some_and(|op| op.disputed));
    !applications.is_empty()
        && read_model(text, script, query, Escapes::Standard).is_ok_and(|read| {
            let mut evaluator = Evaluator::new(&read.terms, &read.model);
            let closed = applications.iter().filter(|&&term| script.terms.node(term).is_closed());
            closed.into_iter().any(|&term| matches!(evaluator.value(term), Err(Unknown::Disputed(_))))
        })
}

/// Whether an assignment of our own proves a check sat.
pub fn is_sampled_sat(script: &Script, check: usize) -> bool {
    let query = script.query(check);
    let verdict =
        sample_witness(script, &query, 256).map(|text| judge_model(&text, script, &query, || false));
    matches!(verdict, Some(Ok(ModelVerdict::True(_))))
}

fn all_hold(terms: &Terms, model: &Model, assertions: &[TermId]) -> bool {
    let mut evaluator = Evaluator::new(terms, model).with_budget(SAMPLE_BUDGET + 4 * terms.count() as u64);
    assertions.iter().all(|&assertion| evaluator.truth(assertion) == Ok(true))
}

/// Whether a model's text holds a character past 255, which releases with the older escapes do not have.
pub(super) fn has_wide_character(text: &str) -> bool {
    text.split("\\u").skip(1).any(|rest| {
        let braced = rest.strip_prefix('{').and_then(|rest| rest.split('}').next());
        let digits = braced.or(rest.get(..4)).unwrap_or_default();
        u32::from_str_radix(digits, 16).is_ok_and(|code| code > 255)
    }) || text.contains("(_ char ")
}
