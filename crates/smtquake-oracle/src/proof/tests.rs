use crate::oracles::testing::found_in;

const INTEGERS: &str = "(declare-const x Int)(declare-const y Int)(assert (< x y))(assert (< y x))(check-sat)(get-proof)";

fn is_false(script: &str, proof: &str) -> bool {
    match &found_in(script, &[&format!("unsat\n{proof}")])[..] {
        [] => false,
        [only] if only == "0 invalid-proof" => true,
        others => panic!("{others:?}"),
    }
}

#[track_caller]
fn assert_false_ones(wrap: impl Fn(&str) -> String, right: &[&str], wrong: &[&str]) {
    right
        .iter()
        .for_each(|it| assert!(!is_false(INTEGERS, &wrap(it)), "a false alarm on {it}"));
    wrong
        .iter()
        .for_each(|it| assert!(is_false(INTEGERS, &wrap(it)), "missed {it}"));
}

#[test]
fn z3_s_steps_are_held_to_what_their_rules_promise() {
    let right = [
        "(rewrite (= (+ x 0) x))",
        "(rewrite (= (div x 0) 0))",
        "(rewrite (~ (< x 0) true))",
        "(rewrite (= x (+ k!0 1)))",
        "((_ th-lemma arith) (< k!0 x))",
        "((_ th-lemma seq) (< (unknown x) x))",
        "(intro-def (= k!0 x))",
        "(new-rule (< x 0))",
        "(lemma (new-rule (hypothesis (< x 0)) (hypothesis (< y 0)) false) (not (< x 0)))",
        "(asserted (> y x))",
        "(lemma ((_ th-lemma arith) (hypothesis (< x x)) false) (not (< x x)))",
        "(quant-intro (proof-bind (lambda ((v Int)) (rewrite (= (< v x) (> x v))))) (= (forall ((v Int)) (< v x)) (forall ((v Int)) (> x v))))",
        // The inner name may be either variable's.
        "(rewrite (= (forall ((v Int)) (forall ((v Int)) (= v v))) false))",
        "(rewrite (= (forall ((x Int)) (= x x)) false))",
    ];
    let wrong = [
        "(let ((?x1 (* x y))) (rewrite (= (+ ?x1 1) ?x1)))",
        "(rewrite (= (+ k!0 1) k!0))",
        "((_ th-lemma arith farkas 1 1) (asserted (< x y)) (<= (+ x 2) y))",
        "(unit-resolution (asserted (< x y)) false)",
        "(asserted (< x 7))",
        "(hypothesis (< x 7))",
        "(lemma ((_ th-lemma arith) (hypothesis (< x 0)) (hypothesis (> x 0)) false) (not (< x 0)))",
        "(proof-bind (lambda ((v Int)) (rewrite (= (< v x) (<= v x)))))",
    ];
    assert_false_ones(
        |it| format!("((declare-fun k!0 () Int) (proof {it}))"),
        &right,
        &wrong,
    );
}

#[test]
fn z3_s_rewriter_may_use_the_values_that_are_asserted() {
    let script = "(declare-const x Int)(declare-const y Int)(declare-const z Int)(assert (= (+ x y) z))(assert (and (= x 0) (= y 1)))(assert (= z 7))(check-sat)(get-proof)";
    let is_false = |equation: &str| is_false(script, &format!("((proof (rewrite {equation})))"));
    assert!(!is_false("(= (= (+ x y) z) (= z 1))"));
    assert!(!is_false(
        "(= (not (and (= (+ x y) z) (= x 0) (= y 1) (= z 7))) false)"
    ));
    assert!(is_false("(= (+ x y) (+ x y 1))"));
}

#[test]
fn an_inner_symbol_has_its_meaning_only_where_that_is_known() {
    let script =
        "(declare-const s String)(declare-const i Int)(assert false)(check-sat)(get-proof)";
    let is_false = |lemma: &str| is_false(script, &format!("((proof ((_ th-lemma seq) {lemma})))"));
    assert!(!is_false("(= (str.len (seq.pre s i)) i)"));
    assert!(is_false("(= (str.len ((_ seq.pre seq.pre) s i)) (+ i 1))"));
}

#[test]
fn cpc_s_trusted_steps_count_only_if_they_are_lemmas() {
    let right = [
        "(step @p1 (= (* -1/2 2/1) -1/1) :rule evaluate)",
        "\n; trust TRUST PREPROCESS_LEARNED_REWRITE\n(step @p1 (= x 0) :rule trust :premises ())",
        "(step @p1 (= (@purify @t1) (+ 1 x)) :rule skolem_intro)",
        "(assume-push @p1 (< x 0)) (step-pop @p2 :rule scope :premises (@p1)) (step @p3 (=> (< x 0) (< x 1)) :rule process_scope :premises (@p2))",
        "(step @p1 (< (@quantifiers_skolemize (forall (@list (@var \"v\" Int)) true) 0) 0) :rule skolemize)",
    ];
    let wrong = [
        "(step @p1 (= @t1 -1) :rule arith_poly_norm)",
        "\n; trust TRUST THEORY_LEMMA\n(step @p1 (= x 0) :rule trust :premises ())",
        "(step @p1 (= (extract 0 0 (@var \"v\" (BitVec 2))) #b0) :rule bv-extract)",
        "(assume @p1 (= x 0))",
    ];
    assert_false_ones(
        |it| format!("((define @t1 () (+ x 1)) (assume @p0 (< x y)) {it})"),
        &right,
        &wrong,
    );
}

#[test]
fn cvc5_s_trees_are_read() {
    let right = [
        "(PREPROCESS :conclusion (= x 0))",
        "(REWRITE :conclusion (= skv_1 0))",
        "(ASSUME :conclusion (= x 0) :args ((= x 0)))",
    ];
    let wrong = ["(REWRITE :conclusion (= (+ x 1) x) :args (x))"];
    assert_false_ones(
        |it| {
            format!(
                "((SCOPE :conclusion true (TRUST :conclusion false {it} :args (NONE)) :args ((< x y))))"
            )
        },
        &right,
        &wrong,
    );
}

#[test]
fn alethe_s_equations_under_a_substitution_are_not_judged() {
    let right = [
        "(anchor :step t1 :args ((w Int) (:= (v Int) w))) (step t1.t0 (cl (= v w)) :rule refl) (step t1 (cl (= (forall ((v Int)) (< v 0)) (forall ((w Int)) (< w 0)))) :rule bind)",
        "(anchor :step t1) (assume t1.a0 (= x 0)) (step t1.t0 (cl (< x 1)) :rule la_generic :premises (t1.a0)) (step t1 (cl (not (= x 0)) (< x 1)) :rule subproof)",
    ];
    let wrong = [
        "(step t1 (cl (not @p_1) (< x 0)) :rule la_generic)",
        "(anchor :step t1 :args ((v Int) (:= (v Int) v))) (step t1.t0 (cl (= (+ v 1) v)) :rule hole :args (\"untranslated rewrite\")) (step t1 (cl true) :rule bind)",
    ];
    assert_false_ones(
        |it| format!("((assume a0 (! (< x y) :named @p_1)) {it})"),
        &right,
        &wrong,
    );
}

#[test]
fn a_logged_clause_may_rest_on_the_assumed_ones() {
    let found = |clause: &str| {
        let log = format!(
            "(declare-fun x () Int)(define-const $1 Bool (< 0 x))(assume $1)(infer {clause} smt)"
        );
        crate::oracles::testing::found_with_log(
            "(declare-const x Int)(assert (< 0 x))(check-sat)",
            "sat",
            &log,
        )
    };
    assert!(found("(<= 0 x)").is_empty());
    assert!(found("(< 1 x) (<= x 1) smt) (infer (< 1 x)").is_empty());
    assert_eq!(found("(not $1) (< 1 x)"), ["0 invalid-proof"]);
}
