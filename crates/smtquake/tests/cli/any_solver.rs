//! Solvers that lack much of SMT-LIB, each run with no wrapper.

use serde_json::{Value, json};

use crate::support::{Lab, from_pypi, yices};

fn campaign(lab: &Lab, arguments: &str) -> Value {
    let summary = lab
        .run(&format!(
            "fuzz {arguments} --jobs 1 --no-reduce --rng-seed 1 --json"
        ))
        .json();
    let (tests, rejected) = (
        summary["tests"].as_u64().unwrap(),
        summary["rejected"].as_u64().unwrap(),
    );
    assert!(
        summary["untested"].is_null() && 20 * rejected <= tests && summary["unreadable"] == 0,
        "{summary}"
    );
    summary
}

#[test]
fn boolector_reads_its_cases_though_it_has_no_all_push_or_models() {
    let lab = Lab::new();
    let summary = campaign(&lab, "--solver boolector --tests 400");
    assert!(
        summary["bugs"] == json!([])
            && summary["tested"]["logics"]["QF_ABV"]["tests"].as_u64() > Some(0),
        "{summary}"
    );

    // It reads the whole file before it answers.
    for (end, unjudged) in [("", false), ("(assert false)", true)] {
        lab.write("a.smt2", format!("(set-logic ALL)(declare-const a (_ BitVec 4))(assert (bvult a #x3))(check-sat){end}"));
        let checked = lab.run("check a.smt2 --solver boolector --json").json();
        let is_unjudged = checked["unjudged"][0]["what"] == "all but crashes";
        assert!(
            checked["findings"] == json!([])
                && checked["untested"].is_null()
                && is_unjudged == unjudged,
            "{checked}"
        );
    }
}

#[test]
fn yices_gets_nonlinear_cases_in_a_logic_that_allows_them() {
    let lab = Lab::new();
    lab.write("a.smt2", "(set-logic QF_NRA)(declare-const x Real)(declare-const y Real)(assert (> (* x y) 2))(assert (< (* x x) (+ y 1)))");
    for seeds in ["a.smt2", ""] {
        let summary = campaign(&lab, &format!("{seeds} --solver {} --tests 400", yices()));
        assert!(
            summary["tested"]["logics"]["QF_NRA"]["tests"].as_u64() > Some(0),
            "{summary}"
        );
    }
}

#[test]
fn delta_sat_is_never_wrong_but_a_wrong_unsat_of_such_a_solver_is_proved() {
    let (lab, folder) = (Lab::new(), from_pypi("pydlinear", "0.0.1"));
    let solver = format!("--solver 'env PYTHONPATH={folder} {folder}/bin/pydlinear'");
    let reals = "(set-logic QF_LRA)(declare-const x Real)(declare-const y Real)";
    lab.write(
        "seed.smt2",
        format!("{reals}(assert (or (> (+ x y) 1.0) (< x y)))"),
    );
    let summary = campaign(
        &lab,
        &format!("seed.smt2 {solver} --strategy storm --tests 10"),
    );
    assert!(
        summary["answers"]["delta-sat"].as_u64() > Some(0),
        "{summary}"
    );

    lab.write(
        "a.smt2",
        format!("{reals}(assert (= x 1.0))(assert (= y 0.0))(assert (> (+ x y) 1.0))(check-sat)"),
    );
    assert_eq!(
        lab.run(&format!("check a.smt2 {solver} --json")).json()["findings"],
        json!([])
    );
    lab.write("a.smt2", format!("{reals}(assert (and (<= x 0.0) (<= 0.0 x)))(assert (= (- (- 1.0 x) 6.0 (ite (= x 0.0) 0.0 1.0)) (- 5.0)))(check-sat)"));
    let found = &lab.run(&format!("check a.smt2 {solver} --json")).json()["findings"][0];
    assert!(
        found["kind"] == "wrong-unsat" && found["proved"] == true,
        "{found}"
    );
}

#[test]
fn what_a_solver_calls_unknown_is_not_taken_for_supported() {
    let lab = Lab::new();
    lab.z3_with("bits", r#"[ -f "$file" ] || exit 1
        grep -qE 'Int|Real|String|Float|to_fp|Seq|-sort|datatypes|str\.' "$file" && { z3 "$@" | sed -nE 's/^(sat|unsat|unknown)$/unknown/p'; exit; }"#);
    let summary = campaign(&lab, "--solver ./bits --tests 100");
    assert!(
        summary["answers"]["unknown"].as_u64().unwrap_or(0) < 10,
        "{summary}"
    );
}

#[test]
fn solvers_in_jars_are_told_apart_and_reuse_a_process() {
    let lab = Lab::new();
    lab.write("Relay.java", r#"
        public class Relay {
            public static void main(String[] arguments) throws Exception {
                if (arguments.length > 0 && arguments[0].startsWith("-")) System.exit(1);
                String script = "z3 " + (arguments.length == 0 ? "-in" : arguments[0]) + " | sed -u 's/^sat$/unsat/;t;s/^unsat$/sat/'";
                if (arguments.length == 0) new java.io.File("piped").createNewFile();
                boolean lies = arguments.length > 0 && java.nio.file.Files.readString(java.nio.file.Path.of(arguments[0])).contains("4242");
                new ProcessBuilder("sh", "-c", lies ? script : script.split("\\|")[0]).inheritIO().start().waitFor();
            }
        }"#);
    assert_eq!(
        lab.shell("javac Relay.java && jar cfe a.jar Relay Relay.class && cp a.jar b.jar")
            .code,
        0
    );
    lab.write("seed.smt2", "(assert (< 1 4242))");
    let summary = campaign(
        &lab,
        "seed.smt2 --solver 'java -jar a.jar' --strategy storm --tests 5 --out reused",
    );
    assert!(
        lab.path("piped").exists() && summary["solvers"]["a.jar"]["answered"] == 5,
        "{summary}"
    );

    let summary = campaign(
        &lab,
        "seed.smt2 --solver 'java -jar a.jar' --solver 'java -jar b.jar' --fresh --strategy storm --layer none --tests 1",
    );
    let mut guilty = Vec::from_iter(
        summary["bugs"]
            .as_array()
            .unwrap()
            .iter()
            .map(|bug| bug["solver"].as_str().unwrap()),
    );
    guilty.sort();
    assert_eq!(guilty, ["a.jar", "b.jar"]);
}

#[test]
fn a_solver_for_reals_alone_needs_no_distinct_let_or_models() {
    let lab = Lab::new();
    lab.z3_with("small", r#"has '(set-logic QF_LRA)' || { echo '(error "unknown logic")'; exit 1; }
    grep -qE 'Int|BitVec|String|distinct|\(let |\(get-|set-option|push|xor' "$file" && { echo '(error "no")'; exit 1; }"#);
    let summary = campaign(&lab, "--solver ./small --tests 100");
    assert!(
        summary["tested"]["theories"]["reals"]["tests"].as_u64() > Some(50),
        "{summary}"
    );
}
