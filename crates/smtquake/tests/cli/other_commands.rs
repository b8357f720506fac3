//! Optima, rewrites, Horn clauses and interpolants, from a file or a strategy to a report.

use std::fs;

use serde_json::{Value, json};

use crate::support::{EACH_SEED_ONCE, Lab, shared};

const OPTIMUM: &str = "(set-logic QF_LRA)(declare-const x Real)(declare-const p Bool)(assert (or p (not p)))(assert (> 0.0 x))(maximize x)(check-sat)";
const REWRITE: &str = "(declare-const s String)(simplify (str.len s))(simplify (+ (str.len s) (seq.last_indexof \"c\" \"c\")))";
const RULES: &str = "(declare-rel count (Int))(declare-rel bad ())(declare-var n Int)(rule (count 0))
    (rule (=> (and (count n) (< n 6)) (count (+ n 2))))(rule (=> (and (count n) (= n LAST)) bad))(query bad)";

fn findings(lab: &Lab, text: &str, solver: &str) -> Vec<Value> {
    lab.write("in.smt2", text);
    let checked = lab
        .run(&format!("check in.smt2 --solver {solver} --json"))
        .json();
    let findings = checked["findings"].as_array().unwrap().clone();
    assert!(findings.iter().all(|it| it["proved"] == true), "{checked}");
    findings
}

/// Of a campaign in `out` that tests `in.smt2` as it is.
fn fuzzed_bugs(lab: &Lab, flags: &str) -> Value {
    let line = format!("fuzz in.smt2 {flags} {EACH_SEED_ONCE} --out out --json");
    lab.run(&line).json()["bugs"].clone()
}

fn kinds(lab: &Lab, text: &str, solver: &str) -> Value {
    findings(lab, text, solver)
        .iter()
        .map(|it| it["kind"].clone())
        .collect()
}

#[test]
fn a_wrong_reply_is_proved_reduced_replayed_and_reported() {
    for (text, kind, title, needless) in [
        (OPTIMUM, "wrong-optimum", "Wrong optimum", "Bool"),
        (REWRITE, "wrong-rewrite", "Unsound rewrite", "str.len"),
    ] {
        let lab = Lab::new();
        assert_eq!(
            [kinds(&lab, text, "z3@5.5.0"), kinds(&lab, text, "z3@4.8.7")],
            [json!([]), json!([kind])]
        );
        let bugs = fuzzed_bugs(&lab, "--solver z3@4.8.7");
        assert!(
            bugs[0]["kind"] == kind && bugs[0]["reduced"] == true && bugs[1].is_null(),
            "{bugs}"
        );
        let trigger = lab.read(bugs[0]["file"].as_str().unwrap());
        assert!(!trigger.contains(needless), "{trigger}");
        assert_eq!(kinds(&lab, &trigger, "z3@4.8.7"), json!([kind]));

        let replayed = ["z3@4.8.7", "z3@5.5.0"]
            .map(|solver| lab.run(&format!("replay out --solver {solver}")).code);
        assert_eq!((replayed, lab.run("report out").code), ([1, 0], 0));
        let folder = format!("out/report/bugs/{}", bugs[0]["id"].as_str().unwrap());
        assert!(lab.read(&format!("{folder}/report.md")).contains(title));
        assert!(
            lab.read(&format!("{folder}/asserted.smt2"))
                .starts_with("; Expected sat")
        );
    }
}

#[test]
fn a_query_is_judged_the_other_way_round() {
    let lab = Lab::new();
    lab.flipping_solver();
    let [reached, unreached] = ["6", "9"].map(|last| RULES.replace("LAST", last));
    assert_eq!(
        [
            kinds(&lab, &reached, "z3@5.5.0"),
            kinds(&lab, &unreached, "z3@5.5.0")
        ],
        [json!([]), json!([])]
    );
    assert_eq!(kinds(&lab, &reached, "./flip"), json!(["wrong-unsat"]));
    // The invariant comes from the same solver, which is right about the clauses as assertions.
    lab.z3_with("reaching", "has '(query bad' && { echo sat; exit; }");
    assert_eq!(kinds(&lab, &unreached, "./reaching"), json!(["wrong-sat"]));
}

#[test]
fn a_counterexample_that_a_solver_suggests_is_stored_with_its_finding() {
    let lab = Lab::new();
    lab.z3_with("lying", "has forall && { echo sat; has get-model && echo '((define-fun k () (_ BitVec 32) #x12345679))'; exit; }");
    let text = "(declare-const k (_ BitVec 32))(assert (forall ((b (_ BitVec 32))) (distinct (bvmul b b) k)))(check-sat)";
    assert_eq!(kinds(&lab, text, "./lying"), json!(["invalid-model"]));
    let bugs = fuzzed_bugs(&lab, "--solver ./lying --no-reduce");
    assert!(
        lab.read(bugs[0]["witness"].as_str().unwrap())
            .starts_with("(define-instance (b #x")
    );
    let replayed = lab.run("replay out --solver ./lying --json").json();
    assert!(
        replayed[0]["status"] == "open" && replayed[0]["reason"].is_null(),
        "{replayed}"
    );
}

#[test]
fn interpolants_and_abducts_of_a_real_solver_pass_and_changed_ones_do_not() {
    let lab = Lab::new();
    lab.stand_in(
        "negating",
        r#"cvc5 "$@" | sed 's/^(define-fun I () Bool \(.*\))$/(define-fun I () Bool (not \1))/'"#,
    );
    let start = "(set-logic QF_LIA)(declare-const x Int)(declare-const y Int)(declare-const z Int)(assert (< x y z))";
    for name in ["interpolant", "abduct"] {
        let text = format!(
            "(set-option :produce-{name}s true){start}(get-{name} I (< x {}))",
            if name == "abduct" { "0" } else { "z" }
        );
        assert_eq!(
            [kinds(&lab, &text, "cvc5"), kinds(&lab, &text, "./negating")],
            [json!([]), json!([format!("invalid-{name}")])]
        );
    }
}

#[test]
fn a_failed_tactic_spoils_no_other_answer_and_an_unread_one_is_listed() {
    let lab = Lab::new();
    lab.write("in.smt2", "(declare-const x Int)(assert (> x 0))(apply split-clause)(simplify (+ x 0))(apply nla2bv)(check-sat)");
    assert!(
        lab.run("check in.smt2 --solver z3")
            .stdout
            .contains("the tactic `nla2bv` does not keep satisfiability")
    );
    lab.write("in.smt2", lab.read("in.smt2").replace("(apply nla2bv)", ""));
    let checked = lab.run("check in.smt2 --solver z3 --json").json();
    assert_eq!(
        checked["unjudged"],
        json!([{"solver": "z3", "check": null, "what": "`apply`", "reason": "it gave up"}])
    );
}

#[test]
fn each_strategy_writes_what_its_solver_reads() {
    let lab = Lab::new();
    for (strategy, solver, commands) in [
        (
            "optimize",
            "z3@5.5.0",
            &["(maximize", "(assert-soft", "pareto", "box", "((_ pb"][..],
        ),
        ("rewrite", "z3@5.5.0", &["(simplify", "(apply", "(forall"]),
        ("rewrite", "cvc5", &["(simplify", "(get-qe"]),
        (
            "horn",
            "z3@5.5.0",
            &[
                "HORN",
                "(query",
                "(select",
                "; expect: sat",
                "; expect: unsat",
            ],
        ),
        ("interpolate", "cvc5", &["(get-interpolant", "(get-abduct"]),
        (
            "interpolate",
            "bitwuzla@0.10.0",
            &["(get-interpolant (", "(get-interpolants ("],
        ),
    ] {
        let cases = lab
            .generated(&format!(
                "--strategy {strategy} --solver {solver} --count 80"
            ))
            .concat();
        assert!(
            commands.iter().all(|command| cases.contains(command)),
            "{strategy}"
        );
        let summary = lab.run(&format!("fuzz --strategy {strategy} --solver {solver} --tests 15 --layer none --rng-seed 1 --no-reduce --out {strategy}-{} --json", &solver[..2])).json();
        assert!(
            summary["checks"].as_u64() > Some(0) && summary["rejected"].as_u64() < Some(3),
            "{summary}"
        );
    }
    lab.run("fuzz --strategy horn --solver cvc5 --tests 5")
        .assert_error("none of the commands that horn tests");
}

#[test]
fn the_options_layer_asks_for_assumptions_assignments_and_consequences() {
    let cases = Lab::new()
        .generated("--strategy opfuzz --layer options --solver z3 --count 150")
        .concat();
    for command in [
        "(get-unsat-assumptions",
        "(get-assignment",
        "(get-consequences",
    ] {
        assert!(cases.contains(command), "{command}");
    }
}

#[test]
fn most_options_of_a_case_with_objectives_are_the_optimizers() {
    let cases = Lab::new()
        .generated("--strategy optimize --layer options --solver z3@5.5.0 --count 60")
        .concat();
    let count = |start: &str| cases.matches(&format!("(set-option :{start}")).count();
    let [own, all] = ["opt.", ""].map(|start| count(start) - count("opt.priority"));
    assert!(own > 30 && 2 * own > all, "{own} of {all}");
}

#[test]
fn only_cases_that_ask_for_interpolants_get_the_options_for_those() {
    for (strategy, has_them) in [("interpolate", true), ("storm", false)] {
        let flags = "--layer options --solver bitwuzla@0.10.0 --count 30";
        let cases = Lab::new().generated(&format!("--strategy {strategy} {flags}"));
        let option = "(set-option :interpolants-";
        assert_eq!(cases.concat().contains(option), has_them, "{strategy}");
    }
}

#[test]
#[ignore = "reads ../shared"]
fn shared_bugs_that_were_missed_are_proved_by_the_guilty_solver_alone() {
    for file in fs::read_dir(shared("faults/missed")).unwrap() {
        let text = fs::read_to_string(file.unwrap().path()).unwrap();
        let release = text
            .lines()
            .next()
            .unwrap()
            .trim_start_matches("; solver: ")
            .replace(' ', "@");
        // Debian has that one.
        assert!(
            !findings(&Lab::new(), &text, &release.replace("cvc5@1.0.3", "cvc5")).is_empty(),
            "{text}"
        );
    }
}
