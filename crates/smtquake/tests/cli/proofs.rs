//! False steps in a solver's reasoning, from `check` to the report.

use std::fs;

use crate::support::{EACH_SEED_ONCE, Lab, shared};

/// z3 4.8.7 takes a substring of a substring for a suffix, though its answer here is right.
const FALSE_STEP: &str = r#"(set-option :produce-proofs true)
(declare-const word String)(declare-const part String)(declare-const other String)(declare-const unused Real)
(assert (> unused 2.0))
(assert (= part (str.substr (str.substr word 1 (- (str.len word) 1)) 1 (- (str.len other) 1))))
(assert (> (str.len part) (str.len word)))
(check-sat)
(get-proof)
"#;

/// It has quantifiers, a definition, a name, division, bit-vectors and a value that z3 puts in without saying so.
const SOUND: &str = "(set-option :produce-proofs true)(set-logic ALL)
(declare-const x Int)(declare-const y Int)(declare-const b (_ BitVec 3))(declare-fun f (Int) Int)
(define-fun next ((a Int)) Int (+ a 1))
(push 1)(assert (= x 0))(check-sat)(get-proof)
(assert (= y 1))(assert (not (not (= x y))))(check-sat)(get-proof)(pop 1)
(assert (! (forall ((v Int)) (> (f v) (next v))) :named all))
(assert (or (bvult (bvor b #b100) #b011) (exists ((z Int)) (< (f (div z 2)) (div z 2)))))
(check-sat)(get-proof)";

#[test]
fn a_false_step_is_proved_reduced_bisected_and_turned_into_a_wrong_answer() {
    let lab = Lab::new();
    lab.write("a.smt2", FALSE_STEP);
    let output = lab.run("check a.smt2 --solver z3@4.8.7 --json");
    let finding = &output.json()["findings"][0];
    assert_eq!(
        (output.code, &finding["kind"], &finding["step"]["rule"]),
        (1, &"invalid-proof".into(), &"rewrite".into())
    );
    assert!(finding["witness"].as_str().unwrap().contains("word"));
    let wrong = lab.run(&format!(
        "check {} --solver z3@4.8.7 --json",
        finding["wrong_answer"]["file"].as_str().unwrap()
    ));
    assert_eq!(wrong.json()["findings"][0]["kind"], "wrong-unsat");

    let reduced = lab.run("reduce a.smt2 small.smt2 --solver z3@4.8.7");
    assert!(
        reduced.stdout.contains("invalid-proof") && !lab.read("small.smt2").contains("Real"),
        "{reduced:?}"
    );
    let bisected = lab.run("bisect small.smt2 --solver z3@4.8.7 --solver z3@5.5.0");
    assert!(
        bisected.stdout.contains("first fixed") && bisected.stdout.contains("5.5.0"),
        "{bisected:?}"
    );
}

#[test]
fn sound_proofs_are_tried_in_every_format_and_give_no_finding() {
    let lab = Lab::new();
    let formats = ["alethe", "none"].map(|it| {
        (
            "cvc5@1.4.2",
            format!("(set-option :proof-format-mode {it})"),
        )
    });
    for (solver, option) in ["z3@4.14.0", "z3@5.5.0", "cvc5@1.4.2", "cvc5"]
        .map(|it| (it, String::new()))
        .into_iter()
        .chain(formats)
    {
        lab.write("a.smt2", format!("{option}{SOUND}"));
        let output = lab.run(&format!("check a.smt2 --solver it={solver} --json"));
        let counts = &output.json()["reasoning"]["it"];
        assert_eq!(
            (output.code, &counts["proofs"]),
            (0, &2.into()),
            "{solver} {option}: {output:?}"
        );
        assert!(
            counts["by_form"].as_u64() > Some(10) && counts["searched"].as_u64() > Some(5),
            "{counts}"
        );
    }
}

#[test]
fn a_log_of_clauses_is_judged_for_sat_and_leaves_no_file() {
    let lab = Lab::new();
    lab.write("a.smt2", "(set-option :solver.proof.log mine.log)(declare-const x Int)(declare-const y Int)(assert (> (* (mod y (* x x)) x) 2))(check-sat)");
    let output = lab.run("check a.smt2 --solver it=z3@5.5.0 --json");
    assert_eq!(output.code, 0, "{output:?}");
    assert!(
        output.json()["reasoning"]["it"]["rules"]["infer smt"]["tried"].as_u64() > Some(10),
        "{output:?}"
    );
    assert_eq!(fs::read_dir(lab.path("")).unwrap().count(), 1);
}

#[test]
fn a_campaign_asks_for_proofs_and_ranks_the_wrong_answer_first() {
    let lab = Lab::new();
    lab.write(
        "a.smt2",
        FALSE_STEP
            .replace("(set-option :produce-proofs true)", "")
            .replace("(get-proof)", ""),
    );
    let fuzz = |flags: &str| {
        lab.run(&format!(
            "fuzz a.smt2 --solver z3@4.8.7 {EACH_SEED_ONCE} {flags}"
        ))
    };
    assert_eq!(fuzz("--out none").code, 0);
    let output = fuzz("--proofs 100");
    assert!(
        output.code == 1
            && output.stdout.contains("in 1 proof, ")
            && output.stdout.contains("monotonicity"),
        "{output:?}"
    );
    let listed = lab.run("bugs smtquake-out --json").json();
    let bugs = listed.as_array().or(listed["bugs"].as_array()).unwrap();
    assert_eq!(
        Vec::from_iter(bugs.iter().map(|it| &it["kind"])),
        ["wrong-unsat", "invalid-proof"]
    );

    lab.run("report smtquake-out");
    let page = lab.read("smtquake-out/report/index.html");
    assert!(
        page.contains("False step in a proof: rewrite, str.substr") && !page.contains("damaged")
    );
    assert_eq!(lab.run("known add known.toml smtquake-out").code, 0);
    assert_eq!(
        lab.run("replay known.toml --solver z3@4.8.7")
            .stdout
            .matches("invalid-proof")
            .count(),
        1
    );
    assert_eq!(
        ["z3@4.8.7", "z3@5.5.0"]
            .map(|it| lab.run(&format!("replay smtquake-out --solver {it}")).code),
        [1, 0]
    );
}

#[test]
#[ignore = "reads ../shared"]
fn the_shared_false_step_is_proved() {
    let output = Lab::new().run(&format!(
        "check {} --solver z3@4.8.7 --json",
        shared("faults/right-answer-false-step.smt2")
    ));
    assert_eq!(output.json()["findings"][0]["kind"], "invalid-proof");
}
