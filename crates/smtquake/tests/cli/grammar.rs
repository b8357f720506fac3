//! Grammar files with real solvers: `grammar print`, `sample` and `check`, and `--grammar`.

use serde_json::json;

use crate::support::Lab;

const SEED: &str =
    "(set-logic QF_LIA)(declare-const n Int)(assert (or (> n 7) (< n 2)))(check-sat)";
/// z3's characters, which our table does not have.
const CHARACTERS: &str = "(grammar 1)
(foreign-sort Unicode)
(rule <Formula> Bool (char.<= <Char> <Char>) :foreign (= <Char> <Char>) (< <Number> <Number>))
(rule <Char> Unicode :variable (_ Char 65) :foreign)
(rule <Number> Int :variable (char.to_int <Char>) :foreign)";

#[test]
fn a_printed_generator_is_the_built_in_one() {
    let lab = Lab::new();
    lab.write("mine.grammar", lab.run("grammar print strings").stdout);
    assert_eq!(
        lab.run("grammar print strings --json").json()["text"],
        lab.read("mine.grammar")
    );
    let sample = |name: &str| {
        lab.run(&format!(
            "grammar sample {name} --count 30 --rng-seed 3 --json"
        ))
        .json()
    };
    let samples = sample("mine.grammar");
    assert_eq!(samples, sample("strings"));
    assert_eq!(samples["samples"].as_array().unwrap().len(), 30);
    lab.write("first.smt2", samples["samples"][0].as_str().unwrap());
    assert_eq!(lab.run("parse first.smt2").code, 0);
}

#[test]
fn each_solver_reads_the_samples_that_are_made_for_it() {
    let checked = Lab::new()
        .run("grammar check strings --solver z3@4.8.7 --solver cvc5 --count 100 --json")
        .json();
    for solver in checked["solvers"].as_array().unwrap() {
        assert_eq!(
            [&solver["samples"], &solver["valid"]],
            [100, 100],
            "{solver}"
        );
    }
}

#[test]
fn check_names_the_lines_that_are_of_no_use() {
    let lab = Lab::new();
    lab.write(
        "g",
        "(grammar 1)\n(rule <A> Bool :variable\n(no.such <A>) :foreign)\n(rule <Lost> Int 1)",
    );
    let output = lab.run("grammar check g --solver z3 --solve --count 5");
    assert_eq!(output.code, 1);
    for part in [
        "g:3: (no.such <A>): z3: unknown",
        "g:4: <Lost>: no formula",
        "z3 has 2 productions, and reads 5 of 5 samples",
    ] {
        assert!(output.stdout.contains(part), "{output:?}");
    }
}

#[test]
fn check_counts_the_samples_that_a_solver_refuses() {
    let lab = Lab::new();
    lab.write(
        "g",
        "(grammar 1)(rule <A> Bool (< <N> 0))(rule <N> Int 1 1234)",
    );
    lab.stand_in(
        "picky",
        r#"grep -qs '< 1234' -- "$1" && exec echo '(error "line 3 column 9: too big")'; exec z3 "$@""#,
    );
    let output = lab.run("grammar check g --solver ./picky --count 12 --json");
    let solver = &output.json()["solvers"][0];
    let valid = solver["valid"].as_u64().unwrap();
    assert!(output.code == 1 && (1..12).contains(&valid), "{output:?}");
    assert_eq!(
        solver["errors"],
        json!([{ "reason": "too big", "count": 12 - valid }])
    );
}

#[test]
fn a_bad_file_is_an_error_with_its_place() {
    let lab = Lab::new();
    lab.write("g", "(grammar 1)\n(rule <A> Bool\n  (not <B>))");
    for command in [
        "grammar check g",
        "grammar sample g",
        "generate --out . --grammar g",
        "fuzz --grammar g",
    ] {
        lab.run(command).assert_error("g:3:8: there is no rule <B>");
    }
    lab.run("grammar sample missing")
        .assert_error("cannot read missing");
    lab.run("generate --out . --strategy storm --grammar ints")
        .assert_error("only the strategy once4all");
}

#[test]
fn foreign_cases_raise_no_false_alarm_and_still_find_disagreements_and_crashes() {
    let lab = Lab::new();
    lab.write("seed.smt2", SEED);
    lab.write("g", CHARACTERS);
    let fuzz = |out: &str, solvers: &str| {
        let flags = "--strategy once4all --grammar g --layer none --tests 8 --jobs 1 --rng-seed 1 --no-reduce --json";
        lab.run(&format!(
            "fuzz seed.smt2 --solver z3@5.5.0 {solvers} --out {out} {flags}"
        ))
        .json()
    };
    let sound = fuzz("sound", "--solver cvc5");
    assert_eq!(
        [&sound["tests"], &sound["rejected"], &sound["bugs"]],
        [&json!(8), &json!(0), &json!([])]
    );

    let z3 = smtquake_solver::releases::install("z3@5.5.0")
        .unwrap()
        .program;
    for (fault, kind) in [
        ("exec echo unsat", "disagreement"),
        ("kill -SEGV $$", "crash"),
    ] {
        let is_hit = r#"grep -qs 'assert.*(char\.' -- "$1""#;
        lab.stand_in(
            "faulty",
            &format!("{is_hit} && {fault}; exec {} \"$@\"", z3.display()),
        );
        let summary = fuzz(kind, "--solver ./faulty");
        let bugs = summary["bugs"].as_array().unwrap();
        let is_fair = |bug: &serde_json::Value| {
            bug["solver"] == "faulty"
                || bug["evidence"]
                    .as_str()
                    .unwrap()
                    .contains("we do not know which")
        };
        assert!(
            !bugs.is_empty() && bugs.iter().all(|bug| bug["kind"] == kind && is_fair(bug)),
            "{summary}"
        );
        assert_eq!(summary["unconfirmed"], 0);
    }
}

#[test]
fn a_file_of_known_operators_gets_proofs() {
    let lab = Lab::new();
    lab.write("seed.smt2", SEED);
    lab.write(
        "g",
        "(grammar 1)(rule <A> Bool (>= (abs <N>) 0))(rule <N> Int :variable)",
    );
    lab.flipping_solver();
    let summary = lab.run("fuzz seed.smt2 --solver ./flip --strategy once4all --grammar g --layer none --tests 3 --no-reduce --json").json();
    assert_eq!(
        [&summary["bugs"][0]["kind"], &summary["bugs"][0]["proved"]],
        [&json!("wrong-unsat"), &json!(true)]
    );
}

#[test]
fn with_no_solver_named_both_z3_and_cvc5_read_the_cases() {
    let lab = Lab::new();
    assert_eq!(
        lab.run("generate --strategy once4all --count 40 --rng-seed 2 --out . --json")
            .json()["written"],
        40
    );
    let read =
        "for f in *.smt2; do grep -v check-sat $f > s; z3 -smt2 s; cvc5 --lang smt2 s; done 2>&1";
    assert_eq!(lab.shell(read).stdout, "");
}
