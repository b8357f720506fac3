//! Each regression test fails on a build with the bug and passes on one without it.

use super::stored::{command, read_if_there, report, store};
use super::suites::{bitwuzla_passes, cvc5_passes, test_in, yices_passes, z3_passes};
use crate::support::{Lab, yices};

const MODELS: &str = "(set-option :produce-models true)";
const CORES: &str = "(set-option :produce-unsat-cores true)";

type Passes = fn(&Lab, &str, &str) -> bool;

#[track_caller]
fn assert_told_apart(
    passes: Passes,
    [buggy, fixed]: [&str; 2],
    kind: &str,
    script: &str,
    witness: Option<&str>,
) {
    let lab = Lab::new();
    assert_eq!(
        store(&lab, buggy, script, witness)["kind"],
        kind,
        "{script}"
    );
    let folder = report(&lab);
    let test = test_in(&lab, &folder);
    let program = |solver: &str| command(solver.split(' ').next().unwrap());
    let outcomes = [buggy, fixed].map(|solver| passes(&lab, &program(solver), &test));
    assert_eq!(
        outcomes,
        [false, true],
        "{}",
        lab.read(&format!("{test}.smt2"))
    );
}

#[test]
fn z3s_tests_tell_real_releases_apart() {
    let (old, recent) = (["z3@4.8.7", "z3@5.5.0"], ["z3@4.14.0", "z3@5.5.0"]);
    // This is empty for every word, but z3 4.8.7 takes it for the word without its first two characters.
    let empty = "(str.substr (str.substr w 1 (- (str.len w) 1)) 1 (- (str.len (str.substr w 1 (- (str.len w)))) 1))";
    let word = "(declare-const w String)";
    let spelt =
        r#"(assert (str.prefixof "ab" w))(assert (str.suffixof "k" w))(assert (= (str.len w) 3))"#;
    let witness = Some(r#"((define-fun w () String "abk"))"#);

    let script = format!("{word}{spelt}(assert (= \"\" {empty}))(check-sat)");
    assert_told_apart(z3_passes, old, "wrong-unsat", &script, witness);
    let script = format!(
        "{word}(assert (= \"k\" {empty}))(assert (= (str.len w) 3))(push)(assert (= w \"abk\"))(check-sat)"
    );
    assert_told_apart(z3_passes, old, "wrong-sat", &script, None);
    let script = format!(
        "{MODELS}{word}(declare-const p Bool){spelt}(assert (= p (= \"\" {empty})))(check-sat)(get-model)"
    );
    assert_told_apart(z3_passes, old, "invalid-model", &script, None);
    let script =
        format!("{CORES}(declare-const p Bool)(assert (! p :named a))(check-sat-assuming (false))");
    assert_told_apart(z3_passes, old, "crash", &script, None);

    let ones = "((as const (Array Bool Int)) 1)";
    let filled = "(store (store ((as const (Array Bool Int)) 0) true n) false n)";
    let script = format!(
        "{MODELS}(declare-const n Int)(assert (= n 1))(check-sat)(get-model)(get-value ((= {filled} {ones})))"
    );
    assert_told_apart(z3_passes, recent, "invalid-model", &script, None);

    let script = format!(
        "{CORES}{word}(declare-const n Int)(assert (! (and (= w \"abk\") (= \"\" {empty})) :named holds))
         (assert (! (= (* n n) 2) :named fails))(check-sat)(get-unsat-core)"
    );
    assert_told_apart(z3_passes, old, "invalid-core", &script, witness);
}

#[test]
fn cvc5s_tests_tell_real_releases_apart() {
    let old = ["cvc5 --fp-exp", "cvc5@1.4.2"];
    // −4 is beyond this format, but cvc5 1.0.3 rounds it to a finite number. No script sets a logic.
    let overflows = "(fp.isInfinite ((_ to_fp 2 6) RNE n))";
    let four = "(declare-const n (_ BitVec 3))(assert (= n #b100))";
    let witness = Some("((define-fun n () (_ BitVec 3) #b100))");

    let script = format!("{four}(assert {overflows})(check-sat)");
    assert_told_apart(cvc5_passes, old, "wrong-unsat", &script, witness);
    let script = format!("{four}(assert (not {overflows}))(check-sat)");
    assert_told_apart(cvc5_passes, old, "wrong-sat", &script, None);
    let script = format!(
        "{MODELS}{four}(declare-const p Bool)(assert (= p {overflows}))(check-sat)(get-model)"
    );
    assert_told_apart(cvc5_passes, old, "invalid-model", &script, None);
    let script = format!("{MODELS}{four}(check-sat)(get-model)(get-value ({overflows}))");
    assert_told_apart(cvc5_passes, old, "invalid-model", &script, None);
    let script = format!(
        "{CORES}(declare-const k Int)(assert (! (fp.isInfinite ((_ to_fp 2 6) RNE #b100)) :named holds))
         (assert (! (< (* k k) 0) :named fails))(check-sat)(get-unsat-core)"
    );
    assert_told_apart(
        cvc5_passes,
        old,
        "invalid-core",
        &script,
        Some("((define-fun k () Int 0))"),
    );

    let script = "(set-option :bv-rw-extend-eq true)(declare-fun g (Int) (_ BitVec 8))(assert (= (g 1) #x07))(check-sat)";
    assert_told_apart(cvc5_passes, ["cvc5@1.4.2", "cvc5"], "crash", script, None);
}

/// `./buggy` is the solver with a fault in how it reads the script, or in what it prints.
fn assert_stand_in_told_apart(
    passes: Passes,
    [real, flags]: [&str; 2],
    fault: &str,
    kind: &str,
    script: &str,
) {
    let lab = Lab::new();
    let pass_on = format!(r#"for last; do :; done; [ -f "$last" ] || exec {real} "$@""#);
    lab.stand_in(
        "buggy",
        &format!("{pass_on}\n{}", fault.replace("REAL", real)),
    );
    let witness = (kind == "wrong-unsat").then_some("((define-fun n () (_ BitVec 4) #x3))");
    let solver = format!("{} {flags}", lab.path("buggy").display());
    assert_eq!(
        store(&lab, &solver, script, witness)["kind"],
        kind,
        "{script}"
    );
    let test = test_in(&lab, &report(&lab));
    let outcomes = ["./buggy", real].map(|program| passes(&lab, program, &test));
    assert_eq!(
        outcomes,
        [false, true],
        "{}",
        lab.read(&format!("{test}.smt2"))
    );
}

#[test]
fn bitwuzlas_and_yicess_tests_pass_on_the_real_solvers() {
    let misreads = |edit: &str| {
        format!(
            r#"copy=$(mktemp --suffix .smt2); sed '{edit}' "$last" > "$copy"; flags=$(echo "$*" | sed 's/[^ ]*$//')
               REAL $flags "$copy"; status=$?; rm "$copy"; exit $status"#
        )
    };
    let start = "(set-logic QF_BV)\n(declare-const n (_ BitVec 4))\n";
    let cases = [
        ("wrong-unsat", misreads("s/bvule/bvugt/"), format!("{start}(assert (= n #x3))\n(push 1)\n(assert (bvule n #x5))\n(check-sat)")),
        (
            "wrong-sat",
            misreads("s/bvugt/bvule/"),
            format!("{MODELS}{start}(assert (= n #x3))\n(check-sat)\n(get-model)\n(assert (bvugt n #x5))\n(check-sat)"),
        ),
        ("invalid-model", misreads("s/bvneg/bvnot/"), format!("{MODELS}{start}(assert (= (bvneg n) #x3))\n(check-sat)\n(get-model)")),
        (
            "invalid-model",
            misreads("s/bvneg/bvnot/"),
            format!("{MODELS}{start}(assert (= n #x3))\n(check-sat)\n(get-model)\n(get-value ((bvneg n)))"),
        ),
        (
            "invalid-core",
            r#"REAL "$@" | sed 's/fails//'"#.into(),
            format!("{CORES}{start}(assert (! (= n #x3) :named holds))\n(assert (! (= (bvmul n #x2) #x1) :named fails))\n(check-sat)\n(get-unsat-core)"),
        ),
        (
            "crash",
            r#"grep -q get-model "$last" && grep -q bvneg "$last" && { echo sat; kill -SEGV $$; }; exec REAL "$@""#.into(),
            format!("{MODELS}{start}(assert (= (bvneg n) #x3))\n(check-sat)\n(get-model)"),
        ),
    ];
    let bitwuzla = command("bitwuzla@0.10.0");
    for (passes, solver) in [
        (bitwuzla_passes as Passes, [&*bitwuzla, "--rewrite-level 1"]),
        (yices_passes, [yices(), "--incremental --smt2-model-format"]),
    ] {
        for (kind, fault, script) in &cases {
            assert_stand_in_told_apart(passes, solver, fault, kind, script);
        }
    }
}

#[test]
fn a_wrappers_words_stay_out_of_the_test() {
    let script = "(declare-const n (_ BitVec 3))(assert (= n #b100))(assert (not (fp.isInfinite ((_ to_fp 2 6) RNE n))))(check-sat)";
    let lab = Lab::new();
    store(
        &lab,
        "nice -n 3 env COLOUR=blue cvc5 --fp-exp",
        script,
        None,
    );
    let test = lab.read(&format!("{}.smt2", test_in(&lab, &report(&lab))));
    assert!(
        test.starts_with("; COMMAND-LINE: --fp-exp\n; EXPECT: unsat\n(set-logic ALL)\n"),
        "{test}"
    );
}

#[test]
fn a_test_that_would_pass_on_the_buggy_build_is_not_written() {
    let lab = Lab::new();
    // Only `get-model` is wrong, and z3's suite has no way to judge a printed model.
    lab.stand_in("misprints", r#"z3 "$@" | sed 's/^    5)/    0)/'"#);
    let script = format!("{MODELS}(declare-const n Int)(assert (< 4 n 6))(check-sat)(get-model)");
    store(&lab, lab.path("misprints").to_str().unwrap(), &script, None);
    let folder = report(&lab);
    assert!(!lab.path(&format!("{folder}/regression")).exists());
    let report = lab.read(&format!("{folder}/report.md"));
    assert!(report.contains("There is no regression test: no test that"));
}

#[test]
fn a_test_outlasts_its_build_and_a_program_in_the_campaign_is_not_run() {
    let script = "(declare-const n Int)(assert (> n 1))(check-sat)";
    let witness = Some("((define-fun n () Int 2))");
    for (program, claim) in [
        ("flip", "It was run on this build, and failed."),
        ("out/flip", "It was not run"),
    ] {
        let lab = Lab::new();
        lab.stand_in(
            program,
            &format!(
                r#"touch {}; z3 "$@" | sed 's/^sat$/unsat/'"#,
                lab.path("ran").display()
            ),
        );
        store(&lab, lab.path(program).to_str().unwrap(), script, witness);
        lab.shell("rm ran");
        report(&lab);
        assert_eq!(read_if_there(&lab, "ran").is_some(), program == "flip");
        lab.stand_in(program, r#"exec z3 "$@""#);
        let folder = report(&lab);
        assert!(lab.read(&format!("{folder}/report.md")).contains(claim));
        assert!(z3_passes(&lab, "z3", &test_in(&lab, &folder)));
    }
}
