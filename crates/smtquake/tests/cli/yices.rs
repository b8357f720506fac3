//! Real Yices 2.

use serde_json::{Value, json};

use crate::support::{Lab, yices};

fn check(lab: &Lab, script: &str, solver: &str) -> Value {
    lab.write("a.smt2", script);
    lab.run(&format!("check a.smt2 --solver '{solver}' --json"))
        .json()
}

#[test]
fn a_rounded_algebraic_number_is_no_invalid_model() {
    let script = "(set-logic QF_NRA)(declare-const r Real)(assert (= (* r r r) 5))(check-sat)(get-value (r (* r r)))";
    let checked = check(&Lab::new(), script, yices());
    assert_eq!(
        [&checked["answers"]["yices-smt2"], &checked["findings"]],
        [&json!(["sat"]), &json!([])]
    );
    assert!(
        checked["unjudged"][0]["reason"]
            .as_str()
            .unwrap()
            .contains("rounded"),
        "{checked}"
    );
}

#[test]
fn its_array_models_are_judged() {
    let lab = Lab::new();
    let script = "(set-logic QF_ALIA)(declare-const a (Array Int Int))(assert (= (select a 3) 5150))(check-sat)";
    let checked = check(&lab, script, yices());
    assert_eq!(
        [&checked["findings"], &checked["unjudged"]],
        [&json!([]); 2],
        "{checked}"
    );
    lab.stand_in("careless", &format!(r#"{} "$@" | sed s/5150/7/"#, yices()));
    assert_eq!(
        check(&lab, script, "./careless")["findings"][0]["kind"],
        "invalid-model"
    );
}

#[test]
fn a_campaign_tests_it() {
    let line = format!(
        "fuzz --solver {} --strategy storm --theory bv --tests 40 --rng-seed 1 --json",
        yices()
    );
    let summary = Lab::new().run(&line).json();
    assert_eq!(
        [&summary["bugs"], &summary["untested"]],
        [&json!([]), &json!(null)]
    );
    assert!(summary["answers"]["sat"].as_u64() > Some(30), "{summary}");
}

#[test]
fn the_options_that_it_takes_only_as_flags_are_drawn_and_can_be_named() {
    let (lab, solver) = (Lab::new(), yices());
    let line = format!(
        "fuzz --solver {solver} --strategy storm --logic QF_BV --layer options --tests 60 --rng-seed 1 --json"
    );
    let summary = lab.run(&line).json();
    let options = summary["tested"]["options"].as_object().unwrap();
    assert!(
        options.keys().any(|it| it.starts_with("mcsat")),
        "{summary}"
    );
    assert_eq!(summary["rejected"], 0, "{summary}");

    lab.run(&format!(
        "generate --solver {solver} --strategy storm --logic QF_BV --option mcsat --count 1 --out cases"
    ));
    let text = lab.shell("cat cases/*.smt2").stdout;
    assert!(text.contains("\n; COMMAND-LINE: --mcsat\n"), "{text}");
    assert!(!text.contains(":mcsat"), "{text}");
}

#[test]
fn its_model_that_gives_a_constant_the_value_of_a_let_s_variable_is_invalid() {
    let script = "(set-logic QF_LIA)(declare-const n Int)(assert (= n 5))(assert (let ((n 7) (m n)) (and (= n 7) (= m 5))))(check-sat)";
    assert_eq!(
        check(&Lab::new(), script, yices())["findings"][0]["kind"],
        "invalid-model"
    );
}

#[test]
fn a_reduced_trigger_stays_within_its_logic() {
    let lab = Lab::new();
    lab.write(
        "a.smt2",
        "(set-logic QF_UFNIA)(declare-fun f (Int) Int)(assert (> (mod (f 0) 2) 0))(check-sat)",
    );
    assert_eq!(
        lab.run(&format!("reduce a.smt2 b.smt2 --solver {}", yices()))
            .code,
        0
    );
    assert!(lab.read("b.smt2").contains("(set-logic QF_UFNIA)"));
}
