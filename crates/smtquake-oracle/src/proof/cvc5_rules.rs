//! What cvc5's rules promise, by `cvc5_proof_rule.h` and `trust_id.h`. A rule of its calculus is an implication.

use super::Promise;

/// These define a symbol. Older releases also have a rule for each kind of trusted step.
const WITHOUT_PROMISE: &str = "skolemize witness_axiom exists_string_length re_unfold_pos sets_ext trust preprocess \
    preprocess_lemma theory_preprocess theory_preprocess_lemma theory_expand_def quantifiers_preprocess trust_subs \
    trust_subs_map trust_subs_eq arith_nl_covering_direct arith_nl_covering_recursive arith_nl_cad_direct \
    arith_nl_cad_recursive arith_trans_sine_shift sat_refutation drat_refutation sat_external_prove ff_diseq lfsc_rule \
    alethe_rule unknown";

/// The starts of the names of the trusted steps that are rewrites or lemmas. Any other may lack its premises.
const TRUSTED_LEMMAS: &str = "theory_lemma theory_inference trust_theory_rewrite macro_theory_rewrite macro_rewrite \
    macro_sr_ ext_theory_rewrite rewrite_no_elaborate flattening_rewrite pp_static_rewrite strings_pp_static_rewrite \
    arith_pred_cast_type arith_nl_compare arith_nl_flatten bv_bitblast_conflict";

fn is_trusted_lemma(name: &str) -> bool {
    TRUSTED_LEMMAS
        .split_whitespace()
        .any(|it| name.starts_with(it))
}

pub fn of_rule(rule: &str) -> Promise {
    match rule {
        _ if WITHOUT_PROMISE.split_whitespace().any(|it| it == rule) => Promise::Nothing,
        _ if is_trusted_lemma(rule) => Promise::Lemma,
        _ => Promise::Implication,
    }
}

/// The rule's name and promise, for a step that cvc5 gives no proof of for this reason.
pub fn of_trusted(reason: &str) -> (String, Promise) {
    let reason = reason.to_lowercase();
    let promise = if is_trusted_lemma(&reason) {
        Promise::Lemma
    } else {
        Promise::Nothing
    };
    (format!("trust {reason}").trim_end().into(), promise)
}
