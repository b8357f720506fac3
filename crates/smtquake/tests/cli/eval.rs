use crate::support::Lab;

fn eval(script: &str, model: &str) -> (String, i32) {
    let lab = Lab::new();
    lab.write("a.smt2", script);
    lab.write("a.model", model);
    let output = lab.run("eval a.smt2 --model a.model --json");
    (output.json()["value"].as_str().unwrap().to_owned(), output.code)
}

#[test]
fn has_three_values() {
    let script = "(declare-const n Int)(declare-const d Int)(assert (= (div n d) 2))(check-sat)";
    let model = |d| format!("sat\n((define-fun n () Int 7) (define-fun d () Int {d}))");
    assert_eq!(eval(script, &model(3)), ("true".into(), 0));
    assert_eq!(eval(script, &model(1)), ("false".into(), 1));
    assert_eq!(eval(script, &model(0)), ("unknown".into(), 0));
    assert_eq!(eval(script, "((define-fun n () Int 7))"), ("unknown".into(), 0));
}

#[test]
fn reads_the_older_escapes_only_in_the_older_form_of_model() {
    let script = "(declare-const s String)(assert (= (str.len s) 1))(check-sat)";
    assert_eq!(eval(script, r#"(model (define-fun s () String "\x00"))"#).0, "true");
    assert_eq!(eval(script, r#"((define-fun s () String "\x00"))"#).0, "false");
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
        assert_eq!(lab.run("eval a.smt2 --model a.model --json").json()["value"], "true", "{solver}");
    }
}

#[test]
fn a_bad_model_is_an_error_with_its_place() {
    let lab = Lab::new();
    lab.write("a.smt2", "(assert true)(check-sat)");
    lab.write("a.model", "sat\n((define-fun");
    lab.run("eval a.smt2 --model a.model").assert_error("a.model:2:1:");
    lab.run("eval a.smt2 --model gone.model").assert_error("cannot read gone.model");
}
