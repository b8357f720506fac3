use crate::support::{Lab, yices};

fn eval(script: &str, model: &str) -> (String, i32) {
    let lab = Lab::new();
    lab.write("a.smt2", script);
    lab.write("a.model", model);
    let output = lab.run("eval a.smt2 --model a.model --json");
    (
        output.json()["value"].as_str().unwrap().to_owned(),
        output.code,
    )
}

#[test]
fn has_three_values() {
    let script = "(declare-const n Int)(declare-const d Int)(assert (= (div n d) 2))(check-sat)";
    let model = |d| format!("sat\n((define-fun n () Int 7) (define-fun d () Int {d}))");
    assert_eq!(eval(script, &model(3)), ("true".into(), 0));
    assert_eq!(eval(script, &model(1)), ("false".into(), 1));
    assert_eq!(eval(script, &model(0)), ("unknown".into(), 0));
    assert_eq!(
        eval(script, "((define-fun n () Int 7))"),
        ("unknown".into(), 0)
    );
}

#[test]
fn reads_the_older_escapes_only_in_the_older_form_of_model() {
    let script = "(declare-const s String)(assert (= (str.len s) 1))(check-sat)";
    assert_eq!(
        eval(script, r#"(model (define-fun s () String "\x00"))"#).0,
        "true"
    );
    assert_eq!(
        eval(script, r#"((define-fun s () String "\x00"))"#).0,
        "false"
    );
}

#[test]
fn accepts_what_each_solver_prints() {
    let lab = Lab::new();
    lab.write(
        "a.smt2",
        "(set-option :produce-models true)(set-logic ALL)(declare-sort U 0)(declare-const u U)(declare-const v U)
         (declare-fun f (U) Int)(declare-const a (Array Int Int))
         (assert (distinct u v))(assert (< (f u) (select a (f v)) (f v)))(check-sat)(get-model)",
    );
    for solver in ["z3", "cvc5", "cvc4"] {
        lab.shell(&format!("{solver} a.smt2 > a.model"));
        assert_eq!(
            lab.run("eval a.smt2 --model a.model --json").json()["value"],
            "true",
            "{solver}"
        );
    }
}

#[test]
fn a_bad_model_is_an_error_with_its_place() {
    let lab = Lab::new();
    lab.write("a.smt2", "(assert true)(check-sat)");
    lab.write("a.model", "sat\n((define-fun");
    lab.run("eval a.smt2 --model a.model")
        .assert_error("a.model:2:1:");
    lab.run("eval a.smt2 --model gone.model")
        .assert_error("cannot read gone.model");
}

/// What `eval` says of Yices's model of `asserted`, in each of its two forms, against `judged`.
fn on_yices_models(declarations: &str, asserted: &str, judged: &str) -> [String; 2] {
    let lab = Lab::new();
    lab.write(
        "a.smt2",
        format!("{declarations}(assert {asserted})(check-sat)(get-model)"),
    );
    lab.write(
        "b.smt2",
        format!("{declarations}(assert {judged})(check-sat)"),
    );
    ["", "--smt2-model-format"].map(|flag| {
        lab.shell(&format!("{} {flag} a.smt2 > a.model", yices()));
        lab.run("eval b.smt2 --model a.model").stdout
    })
}

#[test]
fn judges_the_arrays_and_functions_of_yices() {
    let declarations = "(set-logic QF_AUFBVLIA)(declare-sort U 0)(declare-const u U)(declare-const v U)
        (declare-const a (Array Int Int))(declare-const b (Array Int Int))(declare-const |m n| (Array U U))
        (declare-const rows (Array Int (Array Int Bool)))(declare-fun f (U Int) U)
        (declare-const p (Array Bool (_ BitVec 2)))(declare-const q (Array Bool (_ BitVec 2)))
        (declare-fun g ((Array Int Int)) Int)(declare-fun h (Int) (Array Int Bool))";
    for formula in [
        "(and (= b (store a 3 (- 4))) (> (g a) (g b)))",
        "(distinct u v (f u 1) (f u 2) (select |m n| u))",
        "(and (select (select rows 1) 2) (not (select (select rows 2) 2)) (select (h 3) 4))",
        "(and (distinct p q) (= (select p true) (select q true)))",
    ] {
        for (judged, value) in [
            (formula.into(), "true"),
            (format!("(not {formula})"), "false"),
        ] {
            let said = on_yices_models(declarations, formula, &judged);
            assert!(
                said.iter().all(|line| line.starts_with(value)),
                "{judged}: {said:?}"
            );
        }
    }
}

#[test]
fn says_when_a_model_is_false_only_by_its_rounding() {
    let declarations = "(set-logic QF_NRA)(declare-const x Real)";
    let root = "(= (* x x) 3.0)";
    for line in on_yices_models(declarations, root, root) {
        assert!(
            line.starts_with("unknown") && line.contains("decimals are rounded"),
            "{line}"
        );
    }
    for line in on_yices_models(declarations, root, "(= (* x x) 3.001)") {
        assert!(
            line.starts_with("false") && !line.contains("rounded"),
            "{line}"
        );
    }
    let script = format!("{declarations}(assert {root})(check-sat)");
    assert_eq!(
        eval(&script, "((define-fun x () Real 1.732051))"),
        ("false".into(), 1)
    );
    assert_eq!(
        eval(&script, "((define-fun x () Real 1.7320?))"),
        ("unknown".into(), 0)
    );
}
