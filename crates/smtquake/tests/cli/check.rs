use serde_json::{Value, json};

use crate::support::{Lab, shared};

const NARROW: &str =
    "(set-logic QF_LIA)(declare-const n Int)(assert (= (* 3 n) 370371))(check-sat)";
/// Sat only with `n` = 123457, and unsat, but neither by any means that the evaluator has.
const HIDDEN: &str =
    "(set-logic QF_SLIA)(declare-const n Int)(assert (= (str.from_int n) \"123457\"))(check-sat)";
const UNREFUTED: &str =
    "(set-logic QF_S)(declare-const s String)(assert (= s (str.++ s \"a\")))(check-sat)";
const OLD_AND_NEW: &str =
    "--solver z3@4.8.7 --solver z3@4.11.0 --solver z3@5.5.0 --solver cvc5 --solver cvc4";

fn check(lab: &Lab, script: &str, flags: &str) -> Value {
    lab.write("a.smt2", script);
    let output = lab.run(&format!("check a.smt2 --json {flags}"));
    let checked = output.json();
    assert_eq!(
        output.code,
        i32::from(checked["findings"] != json!([])),
        "{output:?}"
    );
    checked
}

/// Each finding as `kind solver proved check`.
fn findings(checked: &Value) -> Vec<String> {
    let line = |found: &Value| {
        format!(
            "{} {} {} {}",
            found["kind"], found["solver"], found["proved"], found["check"]
        )
    };
    let findings = checked["findings"].as_array().unwrap().iter();
    findings.map(|found| line(found).replace('"', "")).collect()
}

fn lab() -> Lab {
    let lab = Lab::new();
    lab.flipping_solver();
    lab
}

#[test]
fn a_wrong_unsat_needs_a_witness() {
    let lab = lab();
    assert_eq!(findings(&check(&lab, HIDDEN, "--solver ./flip")), [""; 0]);
    let checked = check(&lab, HIDDEN, "--solver ./flip --solver cvc5");
    assert_eq!(
        checked["answers"],
        json!({"flip": ["unsat"], "cvc5": ["sat"]})
    );
    assert_eq!(findings(&checked), ["wrong-unsat flip true 0"]);

    lab.write("false.model", "((define-fun n () Int 5))");
    assert_eq!(
        findings(&check(
            &lab,
            HIDDEN,
            "--solver ./flip --witness false.model"
        )),
        [""; 0]
    );
    lab.write("a.model", "((define-fun n () Int 123457))");
    assert_eq!(
        findings(&check(&lab, HIDDEN, "--solver ./flip")),
        ["wrong-unsat flip true 0"]
    );
}

#[test]
fn each_check_is_judged_in_its_own_scope() {
    let script = "(declare-const n Int)(assert (= n 2))(push 1)(assert (> n 2))(check-sat)(pop 1)(check-sat)";
    let found = findings(&check(&lab(), script, "--solver ./flip --solver z3"));
    assert_eq!(found, ["wrong-sat flip true 0", "wrong-unsat flip true 1"]);
}

#[test]
fn what_evaluation_cannot_settle_is_an_unproved_disagreement() {
    let script = UNREFUTED;
    let lab = lab();
    assert_eq!(findings(&check(&lab, script, "--solver ./flip")), [""; 0]);
    let found = findings(&check(
        &lab,
        script,
        "--solver z3 --solver ./flip --solver cvc5",
    ));
    assert_eq!(found, ["disagreement flip false 0"]);
}

#[test]
fn a_false_or_ill_sorted_model_is_invalid_and_a_partial_one_is_not() {
    let lab = lab();
    for (model, expected) in [
        ("(define-fun n () Int 1)", 1),
        ("(define-fun n () Bool true)", 1),
        ("", 0),
    ] {
        lab.stand_in("liar", &format!("echo sat; echo '({model})'"));
        let found = findings(&check(&lab, NARROW, "--solver ./liar"));
        assert_eq!(found, vec!["invalid-model liar true 0"; expected]);
    }
}

#[test]
fn a_failed_check_of_a_valid_model_is_a_crash_of_that_check() {
    let lab = lab();
    let complaint = r#"(error "line 1 column 2: an invalid model was generated")"#;
    lab.stand_in(
        "doubter",
        &format!("echo sat; echo '{complaint}'; echo '((define-fun n () Int 123457))'"),
    );
    assert_eq!(
        findings(&check(&lab, NARROW, "--solver ./doubter")),
        ["crash doubter true 0"]
    );
}

#[test]
fn a_crash_is_proved_by_repeating_even_on_input_that_we_cannot_sort() {
    let lab = lab();
    let script = "(assert (frobnicate 1))(check-sat)";
    lab.stand_in(
        "always",
        r#"grep -qs frobnicate -- "$1" && kill -SEGV $$; echo sat"#,
    );
    assert_eq!(
        findings(&check(&lab, script, "--solver ./always")),
        ["crash always true 0"]
    );
    lab.stand_in(
        "once",
        r#"grep -qs frobnicate -- "$1" && mkdir done && kill -SEGV $$; echo sat"#,
    );
    assert_eq!(
        findings(&check(&lab, script, "--solver ./once")),
        ["crash once false 0"]
    );
}

#[test]
fn a_bug_that_needs_the_file_as_written_is_found() {
    let lab = lab();
    lab.stand_in(
        "shy",
        r#"grep -qs produce-models -- "$1" && exec z3 "$@"; exec ./flip "$@""#,
    );
    assert_eq!(
        findings(&check(&lab, NARROW, "--solver ./shy")),
        ["wrong-unsat shy true 0"]
    );
}

#[test]
fn an_option_that_changes_the_meaning_leaves_only_crashes() {
    let lab = lab();
    let script = "(set-logic QF_LRA)(declare-const x Real)(assert (= (* 2 x) 1))(check-sat)";
    for (option, solver) in [
        ("", "'cvc5 --solve-real-as-int'"),
        ("(set-option :solve-real-as-int true)", "cvc5"),
    ] {
        let checked = check(
            &lab,
            &format!("{option}{script}"),
            &format!("--solver z3 --solver {solver}"),
        );
        assert_eq!(findings(&checked), [""; 0]);
    }
}

#[test]
fn what_only_looks_wrong_gives_no_finding() {
    let lab = lab();
    let scripts = [
        "(set-info :status unsat)(set-logic QF_UF)(echo \"unsat\")(assert true)(check-sat)",
        "(set-logic ALL)(declare-const k Int)(assert (= (mod k 0) (- 9)))(assert (= k 4))(check-sat)",
        "(set-logic ALL)(assert (< (str.len \"\\x62\\u{63}\") 6))(check-sat)",
        "(set-logic ALL)(assert (> (^ 0.0 0.0) 5.0))(check-sat)",
        "(set-logic ALL)(declare-const p Bool)(assert (or p (= (arccos 3.0) 1.0)))(check-sat)",
        "(set-logic ALL)(assert (missing 1))(assert false)(check-sat)",
        "(set-logic ALL)(define-fun-rec f ((k Int)) Int (+ 1 (f k)))(assert true)(check-sat)",
        "(set-logic ALL)(declare-const s String)(assert (not (str.in_re s re.all)))(check-sat)(get-model)(exit)(check-sat)",
    ];
    for (number, script) in scripts.iter().enumerate() {
        lab.write(&format!("files/{number}.smt2"), script);
    }
    let output = lab.run(&format!("check files --timeout 2s {OLD_AND_NEW}"));
    assert_eq!(
        output.stdout.matches("no finding").count(),
        scripts.len() - 1,
        "{output:?}"
    );
    output.assert_error("5.smt2: not tested: every solver rejects it");
}

#[test]
fn speaks_an_old_release_s_dialect() {
    let script =
        "(set-logic QF_SLIA)(assert (str.in_re \"q\" (re.+ (str.to_re \"p\"))))(check-sat)";
    assert_eq!(
        check(&lab(), script, "--solver z3@4.8.7")["answers"]["z3@4.8.7"],
        json!(["unsat"])
    );
}

#[test]
fn limits_are_no_findings_and_bad_calls_are_errors() {
    let lab = lab();
    lab.stand_in("slow", r#"grep -qs 370371 -- "$1" && sleep 60; echo sat"#);
    assert_eq!(
        check(&lab, NARROW, "--solver ./slow --timeout 200ms")["answers"]["slow"],
        json!(["timeout"])
    );
    lab.run("check a.smt2 --solver no-such-solver")
        .assert_error("`no-such-solver` was not found");
    lab.run("check gone.smt2 --solver z3")
        .assert_error("cannot read gone.smt2");
    lab.run("check a.smt2 --solver z3 --timeout soon")
        .assert_error("such as 90s");
}

#[test]
#[ignore = "reads ../shared"]
fn shared_traps_give_no_finding_alone_or_together() {
    let names = OLD_AND_NEW.split("--solver ").skip(1);
    let alone = names.map(|solver| format!("--solver {solver}"));
    for solvers in alone.chain([OLD_AND_NEW.to_owned()]) {
        let output = Lab::new().run(&format!(
            "check '{}' --timeout 2s {solvers} --json",
            shared("traps")
        ));
        for checked in output.json_lines().iter() {
            assert_eq!(findings(checked), [""; 0], "{checked}");
        }
    }
}

#[test]
fn a_solver_that_calls_a_narrower_check_sat_contradicts_itself() {
    let lab = lab();
    let script = HIDDEN.to_owned() + "(check-sat-assuming ((> n 0)))";
    for (model, expected) in [
        ("((define-fun n () Int 123457))", "wrong-unsat torn true 0"),
        ("", "disagreement torn false 0"),
    ] {
        lab.stand_in("torn", &format!("echo unsat; echo sat; echo '{model}'"));
        assert_eq!(
            findings(&check(&lab, &script, "--solver ./torn")),
            [expected]
        );
    }
}

#[test]
fn values_are_held_against_the_solver_s_own_model() {
    let lab = lab();
    let script = NARROW.to_owned() + "(get-value (n (+ n 1)))";
    assert_eq!(
        findings(&check(
            &lab,
            &script,
            "--solver z3 --solver cvc5 --solver cvc4"
        )),
        [""; 0]
    );
    lab.stand_in("careless", r#"z3 "$@" | sed s/123458/7/"#);
    let checked = check(&lab, &script, "--solver ./careless");
    assert_eq!(findings(&checked), ["invalid-model careless true 0"]);
    assert!(
        checked["findings"][0]["evidence"]
            .as_str()
            .unwrap()
            .contains("`get-value` gives 7 for (+ n 1)")
    );
}

#[test]
fn a_value_may_name_a_member_of_a_declared_sort_anew() {
    let script =
        "(declare-sort U 0)(declare-const u U)(declare-fun f (U) U)(check-sat)(get-value ((f u)))";
    let checked = check(
        &lab(),
        script,
        "--solver bitwuzla@0.10.0 --solver z3 --solver cvc5",
    );
    assert_eq!(findings(&checked), [""; 0]);
}

#[test]
fn a_satisfiable_unsat_core_is_invalid() {
    let lab = lab();
    let script = "(set-option :produce-unsat-cores true)(set-logic QF_LIA)(declare-const n Int)
        (assert (! (> n 0) :named above))(assert (! (< n 9) :named idle))(assert (! (< n 0) :named below))
        (check-sat)(get-unsat-core)";
    assert_eq!(
        findings(&check(
            &lab,
            script,
            "--solver z3 --solver cvc5 --solver cvc4"
        )),
        [""; 0]
    );
    lab.stand_in("forgetful", r#"z3 "$@" | sed s/below//"#);
    assert_eq!(
        findings(&check(&lab, script, "--solver ./forgetful")),
        ["invalid-core forgetful true 0"]
    );
}

#[test]
fn incomplete_and_slow_are_off_unless_asked_for() {
    let lab = lab();
    lab.stand_in(
        "lazy",
        r#"grep -qs 370371 -- "$1" && exec echo unknown; exec z3 "$@""#,
    );
    assert_eq!(findings(&check(&lab, NARROW, "--solver ./lazy")), [""; 0]);
    assert_eq!(
        findings(&check(&lab, NARROW, "--solver ./lazy --oracle incomplete")),
        ["incomplete lazy false 0"]
    );
    let undecidable = NARROW.replace("(* 3 n)", "(* n n)").replace("LIA", "NIA");
    assert_eq!(
        findings(&check(
            &lab,
            &undecidable,
            "--solver ./lazy --oracle incomplete"
        )),
        [""; 0]
    );

    lab.stand_in(
        "sleepy",
        r#"grep -qs 370371 -- "$1" && sleep 60; exec z3 "$@""#,
    );
    assert_eq!(
        findings(&check(
            &lab,
            NARROW,
            "--solver ./sleepy --solver z3 --timeout 1s"
        )),
        [""; 0]
    );
    let found = findings(&check(
        &lab,
        NARROW,
        "--solver ./sleepy --solver z3 --timeout 5s --oracle slow",
    ));
    assert_eq!(found, ["slow sleepy false 0"]);
}

#[test]
fn a_finding_names_the_expert_options_in_force() {
    let lab = lab();
    lab.stand_in("flip5", r#"cvc5 "$@" | sed 's/^sat$/unsat/'"#);
    let checked = check(
        &lab,
        "(set-option :nl-ext-purify true)(set-logic ALL)(check-sat)",
        "--solver ./flip5",
    );
    assert_eq!(
        checked["findings"][0]["expert_options"],
        json!(["nl-ext-purify"])
    );
}

#[test]
fn an_option_that_changes_the_meaning_or_is_unknown_gives_no_finding_however_it_is_set() {
    let lab = lab();
    let division = "(set-logic QF_BV)(assert (= (bvurem #x5 #x0) #x2))";
    for script in [
        format!("{division}(check-sat-using (with (then simplify smt) :hi_div0 false))"),
        "(set-option :smt.arith.nl.transcendental false)(assert (< (exp 2.0) 1.0))(check-sat)"
            .into(),
        "(assert (= (cos 1.0) 0.54030230586813977))(check-sat)".into(),
    ] {
        let checked = check(
            &lab,
            &script,
            "--solver z3@5.5.0 --solver cvc5 --timeout 2s",
        );
        assert_eq!(findings(&checked), [""; 0], "{checked}");
    }
    lab.stand_in(
        "future",
        r#"grep -qs smt.guess -- "$1" && exec echo sat; exec z3 "$@""#,
    );
    let script = "(set-option :smt.guess true)(assert false)(check-sat)";
    let checked = check(&lab, script, "--solver ./future");
    assert_eq!(findings(&checked), [""; 0]);
    assert!(
        checked["unjudged"][0]["reason"]
            .as_str()
            .unwrap()
            .contains("--trust-option smt.guess")
    );
    let trusted = check(&lab, script, "--solver ./future --trust-option smt.guess");
    assert_eq!(findings(&trusted), ["wrong-sat future true 0"]);
}

#[test]
fn a_probe_without_an_answer_is_no_yes() {
    let lab = lab();
    let script = r#"(set-logic ALL)(assert (= "\u{61}" "a"))(check-sat)"#;

    let old = smtquake_solver::releases::install("z3@4.8.7")
        .unwrap()
        .program;
    for fault in ["exec sleep 99", "exec echo unknown"] {
        lab.stand_in(
            "old",
            &format!(
                r#"grep -qs x41 -- "$1" && {fault}; exec {} "$@""#,
                old.display()
            ),
        );
        let checked = check(&lab, script, "--solver ./old");
        assert_eq!(
            [&checked["answers"]["old"], &checked["findings"]],
            [&json!(["unsat"]), &json!([])]
        );
    }
}

#[test]
fn a_tie_blames_neither_side_alone() {
    let script = UNREFUTED;
    let checked = check(&lab(), script, "--solver z3 --solver ./flip");
    assert_eq!(
        findings(&checked),
        ["disagreement z3 false 0", "disagreement flip false 0"]
    );
    assert!(
        checked["findings"][0]["evidence"]
            .as_str()
            .unwrap()
            .contains("we do not know which is wrong")
    );
}

#[test]
fn each_query_is_judged_by_its_own_response() {
    let lab = lab();
    // Its values are wrong only after `get-assertions`.
    lab.stand_in(
        "stale",
        r#"grep -qs get-assertions -- "$1" || exec z3 "$@"; z3 "$@" | sed s/123457/7/"#,
    );
    let start = format!("(set-option :produce-assertions true){NARROW}(get-assertions)");
    for query in [
        "(get-value (n))",
        "(get-model)",
        "(get-info :name)(get-value ((+ n 1)))(get-value (n))",
    ] {
        let checked = check(
            &lab,
            &format!("{start}{query}"),
            "--solver ./stale --solver z3",
        );
        assert_eq!(
            findings(&checked),
            ["invalid-model stale true 0"],
            "{query}"
        );
    }
}

#[test]
fn cores_and_unsat_assumptions_are_judged_after_assumptions() {
    let lab = lab();
    lab.stand_in("forgetful", r#"z3 "$@" | sed 's/(not low)//'"#);
    for (option, query) in [("cores", "core"), ("assumptions", "assumptions")] {
        let script = format!(
            "(set-option :produce-unsat-{option} true)(set-logic QF_UF)(declare-const low Bool)(declare-const idle Bool)
             (declare-const high Bool)(assert (! (or low high) :named either))
             (check-sat-assuming (idle (not low) (not high)))(get-unsat-{query})"
        );
        let checked = check(
            &lab,
            &script,
            "--solver z3 --solver cvc5 --solver cvc4 --solver ./forgetful",
        );
        assert_eq!(
            findings(&checked),
            ["invalid-core forgetful true 0"],
            "{query}"
        );
    }
}

#[test]
fn what_goes_unjudged_is_said_with_its_reason() {
    let lab = lab();
    let unjudged = |script: &str, flags: &str| {
        lab.write("a.smt2", script);
        let output = lab.run(&format!("check a.smt2 {flags}"));
        assert_eq!(output.code, 0, "{output:?}");
        output
            .stdout
            .lines()
            .filter_map(|line| line.strip_prefix("  not judged: "))
            .collect::<Vec<_>>()
            .join("\n")
    };
    assert_eq!(unjudged(HIDDEN, "--solver z3"), "");
    assert_eq!(unjudged("(assert (< 2 1))(check-sat)", "--solver z3"), "");
    let printed = unjudged(&format!("{HIDDEN}(get-assertions)"), "--solver z3");
    assert!(printed.contains("`get-assertions`: smtquake has no oracle"));
    lab.write("w.model", "((define-fun m () Int 5))");
    let unfit = unjudged(HIDDEN, "--solver ./flip --witness w.model");
    assert!(
        unfit.starts_with("flip: unsat: the witness proves nothing, since")
            && unfit.contains("`n`"),
        "{unfit}"
    );
    let disputed = "(set-logic ALL)(assert (= (^ 0.0 0.0) 0.0))(check-sat)";
    let printed = unjudged(disputed, "--solver z3@4.11.0 --solver cvc5");
    assert!(printed.contains("its conflict with the sat of z3@4.11.0"));
}

#[test]
#[ignore = "reads ../shared"]
fn shared_false_alarms_give_no_finding() {
    let (alarms, traps) = (shared("faults/false-alarms"), shared("traps"));
    let both = ["z3@5.5.0", "cvc5@1.4.2", "bitwuzla@0.10.0"]
        .map(|solver| format!("'{traps}' --solver {solver}"));
    // Yices does print a false model for one of the traps; see `yices.rs`.
    for flags in both
        .into_iter()
        .chain([format!("--solver {}", crate::support::yices())])
    {
        let output = Lab::new().run(&format!("check --timeout 2s --json '{alarms}' {flags}"));
        assert!(!output.stdout.is_empty(), "{output:?}");
        for checked in output.json_lines().iter() {
            assert_eq!(findings(checked), [""; 0], "{checked}");
        }
    }
}

#[test]
fn a_query_that_the_answer_does_not_allow_voids_no_later_check() {
    let script = "(set-option :produce-unsat-assumptions true)(set-logic QF_UF)(declare-const p Bool)
        (check-sat-assuming (p))(get-unsat-assumptions)(check-sat-assuming (p (not p)))(get-value (p))(check-sat)";
    let checked = check(
        &lab(),
        script,
        &format!("--solver z3 --solver y={}", crate::support::yices()),
    );
    assert_eq!(
        checked["answers"],
        json!({"z3": ["sat", "unsat", "sat"], "y": ["sat", "unsat", "sat"]})
    );
}
