use std::collections::HashSet;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::{Lab, shared, wait_until};

const HAYSTACK: &str =
    "(set-logic ALL)(declare-const first Int)(declare-const second Int)(declare-const word String)
    (assert (> (+ first 7) (* 2 second)))
    (assert (or (= (str.len word) 3) (= (mod (+ first second) 5) (- second 1))))
    (assert (and (< 10 first) (distinct word \"abc\")))
    (check-sat)";
const WITNESS: &str = r#"((define-fun first () Int 14) (define-fun second () Int 2) (define-fun word () String "z"))"#;

/// `./planted` is z3, except that it answers unsat to whatever has a `mod` of a sum.
fn lab() -> Lab {
    let lab = Lab::new();
    lab.write("in.smt2", HAYSTACK);
    let planted = r#"for file; do :; done; if grep -qs '(mod (+' -- "$file"; then echo unsat; else exec z3 "$@"; fi"#;
    lab.stand_in("planted", planted);
    lab
}

fn finding_of(lab: &Lab, line: &str) -> Value {
    lab.run(&format!("check {line} --json")).json()["findings"][0].clone()
}

#[test]
fn a_command_keeps_its_status_and_both_streams_unless_told_otherwise() {
    let lab = lab();
    lab.stand_in(
        "tool",
        r#"echo "$1"; grep -c mod "$1"; grep -o distinct "$1" >&2; grep -q check-sat "$1""#,
    );
    let kept = |flags: &str| {
        assert_eq!(
            lab.run(&format!("reduce {flags} in.smt2 out.smt2 ./tool"))
                .code,
            0
        );
        ["mod", "distinct", "check-sat"].map(|word| lab.read("out.smt2").contains(word))
    };
    assert_eq!(kept("-j 3"), [true, true, true]);
    assert_eq!(kept("--ignore-out --strategy ddmin"), [false, true, true]);
    assert_eq!(
        kept("--ignore-err --strategy hierarchical"),
        [true, false, true]
    );
    assert_eq!(
        kept("--match-out in.smt2 --match-err stinc"),
        [false, true, true]
    );
    assert_eq!(
        kept("--ignore-output --cross-check 'grep -q mod'"),
        [true, false, true]
    );
    assert_eq!(
        kept("--ignore-output -c ./tool --match-out-cc in.smt2"),
        [false, true, true]
    );
    assert_eq!(kept("--ignore-output"), [false, false, true]);
    assert_eq!(
        (&*lab.read("out.smt2"), &*lab.read("in.smt2")),
        ("(check-sat)\n", HAYSTACK)
    );
}

#[test]
fn the_summary_counts_calls_and_only_the_input_and_the_result_run_again() {
    let lab = lab();
    lab.stand_in("logged", r#"cksum < "$1" >> log; grep -q '(mod (+' "$1""#);
    let summary = lab.run("reduce --json in.smt2 out.smt2 ./logged").json();
    let log = lab.read("log");
    assert_eq!(
        [
            &summary["bytes_in"],
            &summary["bytes_out"],
            &summary["solver_calls"]
        ],
        [
            HAYSTACK.len(),
            lab.read("out.smt2").len(),
            log.lines().count()
        ]
    );
    assert_eq!(
        log.lines().collect::<HashSet<_>>().len() + 3,
        log.lines().count()
    );
}

#[test]
fn the_last_switch_wins() {
    let lab = lab();
    lab.write("in.smt2", "(assert (let ((k (not (not p)))) (and k k)))");
    let result = |flags: &str| {
        assert_eq!(
            lab.run(&format!(
                "reduce --unchecked {flags} in.smt2 out.smt2 no-such-solver"
            ))
            .code,
            0
        );
        lab.read("out.smt2")
    };
    assert_eq!(
        result("--disable-all --let-elimination"),
        "(assert (and (not (not p)) (not (not p))))\n"
    );
    assert_eq!(
        result("--disable-all --boolean"),
        "(assert (let ((k p)) (and k k)))\n"
    );
    assert_eq!(
        result("--boolean --disable-all"),
        lab.read("in.smt2") + "\n"
    );
}

#[test]
fn a_hang_is_kept_under_a_time_limit_and_bytes_that_are_not_utf8_are_named() {
    let lab = lab();
    lab.write("in.smt2", "(a)(echo \"\u{e9}\")(b)");
    lab.write("latin.smt2", b"(a)\n(echo \"\xe9\")(b)");
    lab.stand_in("hangs", r#"if grep -q echo "$1"; then sleep 100; fi"#);
    let line = "reduce --timeout 0.5 --disable-all --binary-reduction";
    assert_eq!(lab.run(&format!("{line} in.smt2 out.smt2 ./hangs")).code, 0);
    assert_eq!(lab.read("out.smt2"), "(echo \"\u{e9}\")\n");
    lab.run(&format!("{line} latin.smt2 out.smt2 ./hangs"))
        .assert_error("latin.smt2:2:7: this is not UTF-8");
}

#[test]
fn wrong_calls_are_named_and_write_nothing() {
    let lab = lab();
    lab.write("cut.smt2", "(assert\n(> 1");
    lab.write("in.model", WITNESS);
    lab.stand_in("counting", "echo >> count; wc -l < count");
    std::os::unix::fs::symlink("in.smt2", lab.path("link.smt2")).unwrap();
    for (line, words) in [
        (
            "cut.smt2 out.smt2 z3",
            "cut.smt2:1:1: this `(` is never closed",
        ),
        ("in.smt2 link.smt2 z3", "would change the input in.smt2"),
        (
            "in.smt2 in.small --solver ./planted",
            "would change the input in.model",
        ),
        ("in.smt2 gone/out.smt2 z3", "its folder does not exist"),
        ("in.smt2 . z3", "not a regular file"),
        (
            "in.smt2 out.smt2 no-such-solver",
            "cannot run `no-such-solver`",
        ),
        (
            "--match-out boom in.smt2 out.smt2 z3",
            "its standard output does not contain `boom`",
        ),
        ("in.smt2 out.smt2 ./counting", "`./counting` is flaky"),
        (
            "in.smt2 out.smt2 --solver z3",
            "in.smt2 shows no bug: z3: sat",
        ),
        (
            "in.smt2 out.smt2 --solver ./planted --kind crash",
            "there is a wrong-unsat in planted",
        ),
        (
            "in.smt2 out.smt2 --solver z3 --ignore-output",
            "--ignore-output",
        ),
    ] {
        lab.run(&format!("reduce {line}")).assert_error(words);
    }
    assert!(
        !lab.path("out.smt2").exists()
            && lab.read("in.smt2") == HAYSTACK
            && lab.read("in.model") == WITNESS
    );
}

#[test]
fn a_command_that_turns_flaky_later_is_named_too() {
    let lab = lab();
    lab.stand_in("tiring", r#"sum=$(cksum < "$1"); grep -q mod "$1" || exit 0; cmp -s "$1" in.smt2 || mkdir "$sum" || exit 0; exit 7"#);
    let output = lab.run("reduce --json in.smt2 out.smt2 ./tiring");
    assert!(
        output.json()["flaky"] == true && output.stderr.contains("`./tiring` is flaky"),
        "{output:?}"
    );
}

#[test]
fn ctrl_c_keeps_the_best_so_far() {
    let lab = lab();
    lab.stand_in("stalls", r#"grep -q mod "$1" || exit 1; if [ "$(wc -c < out.smt2)" -lt 200 ]; then touch stalled; sleep 100; fi"#);
    let mut command =
        lab.command("reduce --json --ignore-output --timeout 200 in.smt2 out.smt2 ./stalls");
    let child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_until("it has made progress", || lab.path("stalled").exists());
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    let output = child.wait_with_output().unwrap();
    let summary: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        (output.status.code(), &summary["finished"]),
        (Some(0), &json!(false))
    );
    assert!(lab.read("out.smt2").contains("mod") && lab.read("out.smt2").len() < 200);
}

#[test]
fn a_wrong_unsat_stays_proved_by_the_witness_beside_it() {
    let lab = lab();
    lab.write("in.model", WITNESS);
    for flags in ["", "--storm -j 2"] {
        let summary = lab
            .run(&format!(
                "reduce in.smt2 out.smt2 --solver ./planted --json {flags}"
            ))
            .json();
        assert_eq!(
            [&summary["finding"]["kind"], &summary["witness"]],
            ["wrong-unsat", "out.model"]
        );
        assert!(
            summary["bytes_out"].as_u64() < Some(60),
            "{}",
            lab.read("out.smt2")
        );
        assert_eq!(
            lab.run("eval out.smt2 --model out.model --json").json()["value"],
            "true"
        );
        assert_eq!(
            finding_of(&lab, "out.smt2 --solver ./planted")["proved"],
            true
        );
        assert_eq!(
            lab.shell("z3 out.smt2; ./planted out.smt2").stdout,
            "sat\nunsat\n"
        );
        assert!(
            !lab.read("out.smt2").contains(") 0) "),
            "a division by zero: {}",
            lab.read("out.smt2")
        );
    }
}

#[test]
fn a_universe_that_the_witness_closes_in_a_comment_stays_closed() {
    let lab = lab();
    lab.write(
        "in.smt2",
        "(declare-sort Thing 0)(declare-fun size (Thing) Int)(declare-const n Int)(assert (> n 77))
         (assert (forall ((it Thing)) (= (mod (+ (size it) 1) 7) 5)))(check-sat)",
    );
    lab.write(
        "in.model",
        "(\n; cardinality of Thing is 1\n(declare-fun @Thing_0 () Thing)
         (define-fun size ((a Thing)) Int 4) (define-fun n () Int 78))",
    );
    let summary = lab
        .run("reduce in.smt2 out.smt2 --solver ./planted --no-core --erase-node --no-smtlib --json")
        .json();
    assert!(
        summary["flaky"] == false && !lab.read("out.smt2").contains("77"),
        "{summary}"
    );
    assert_eq!(
        lab.run("eval out.smt2 --model out.model --json").json()["value"],
        "true"
    );
}

#[test]
fn no_candidate_that_is_really_unsat_costs_a_call() {
    let lab = lab();
    lab.write("in.model", WITNESS);
    lab.stand_in("audited", r#"for file; do :; done; grep -qs '(mod (+' -- "$file" && z3 "$file" | head -1 >> truth; exec ./planted "$@""#);
    assert_eq!(
        lab.run("reduce in.smt2 out.smt2 --solver ./audited").code,
        0
    );
    assert!(
        lab.read("truth").lines().count() > 5
            && lab.read("truth").lines().all(|line| line == "sat")
    );
}

#[test]
fn real_bugs_of_an_old_release_shrink_and_keep_their_kind() {
    let lab = lab();
    let ground = "(assert (not (and false true)))(assert (not (and (not (and false true)) false)))";
    for (kind, cause, check) in [
        (
            "wrong-unsat",
            ground,
            "(check-sat-using (then dom-simplify smt))",
        ),
        (
            "wrong-sat",
            r#"(assert (< (seq.last_indexof "9" "9") 0))"#,
            "(check-sat)",
        ),
        (
            "invalid-model",
            "(declare-const b (_ BitVec 1))(assert (not (= b #b0)))",
            "(check-sat-using (then reduce-invertible smt))",
        ),
    ] {
        lab.write(
            "in.smt2",
            format!("(declare-const n Int)(assert (> (* n n) 11)){cause}{check}"),
        );
        let output = lab.run("reduce in.smt2 out.smt2 --solver z3@4.8.7 --json");
        assert_eq!(output.json()["finding"]["kind"], kind);
        let finding = finding_of(&lab, "out.smt2 --solver z3@4.8.7");
        assert_eq!(
            [&finding["kind"], &finding["proved"]],
            [&json!(kind), &json!(true)]
        );
        assert!(!lab.read("out.smt2").contains("Int"));
    }
}

#[test]
fn a_disagreement_is_kept_with_the_other_solver() {
    let lab = lab();
    let formula = "(forall ((k Int)) (exists ((m Int)) (> m (mod (+ k 1) 9) (- 4))))";
    lab.write(
        "in.smt2",
        format!("(declare-const p Bool)(assert p)(assert {formula})(check-sat)"),
    );
    let summary = lab
        .run("reduce in.smt2 out.smt2 --solver ./planted --solver z3 --json")
        .json();
    assert_eq!(summary["finding"]["solver"], "planted");
    assert_eq!(
        lab.shell("z3 out.smt2; ./planted out.smt2").stdout,
        "sat\nunsat\n"
    );
    assert!(
        summary["bytes_out"].as_u64() < Some(90),
        "{}",
        lab.read("out.smt2")
    );
}

#[test]
fn a_crash_keeps_its_site_and_only_the_options_that_it_needs() {
    let lab = lab();
    let brittle = r#"for file; do :; done
        fail() { echo "solver: main.c:$1: solve: Assertion \`x$1' failed." >&2; kill -ABRT $$; }
        case "$*" in *--ite-simp*--seed=2*|*--seed=2*--ite-simp*) grep -qs distinct -- "$file" && fail 7;; esac
        grep -qs '(mod (+' -- "$file" && fail 9
        exec cvc5 "$@""#;
    lab.stand_in("brittle", brittle);
    lab.write(
        "in.smt2",
        format!("; COMMAND-LINE: --repeat-simp --ite-simp\n{HAYSTACK}"),
    );
    let summary = lab
        .run("reduce in.smt2 out.smt2 --solver './brittle --seed=2 --sat-random-seed 3' --json")
        .json();
    let result = lab.read("out.smt2");
    assert!(
        result.starts_with("; COMMAND-LINE: --ite-simp\n") && !result.contains("mod"),
        "{result}"
    );
    assert_eq!(
        summary["command"].as_array().unwrap()[1..],
        ["--seed=2", "--ite-simp"]
    );
    assert_eq!(
        finding_of(&lab, "out.smt2 --solver './brittle --seed=2'")["site"],
        summary["finding"]["site"]
    );
}

#[test]
fn a_slowdown_is_kept_when_asked_for() {
    let lab = lab();
    lab.write("in.smt2", "(assert true)(assert (distinct 1 2))(check-sat)");
    lab.stand_in("quick", "echo sat");
    lab.stand_in(
        "sluggish",
        r#"for file; do :; done; grep -qs '(distinct 1' -- "$file" && sleep 100; echo sat"#,
    );
    let line = "reduce in.smt2 out.smt2 --kind slow --timeout 3 --disable-all --binary-reduction --solver ./quick";
    assert_eq!(lab.run(&format!("{line} --solver ./sluggish")).code, 0);
    assert_eq!(
        lab.read("out.smt2"),
        "(assert (distinct 1 2))\n(check-sat)\n"
    );
    lab.run(&format!("{line} --solver ./quick"))
        .assert_error("shows no slow");
}

#[test]
fn a_campaign_joins_the_triggers_of_one_bug_and_keeps_their_originals() {
    let lab = lab();
    lab.write("seeds/a.smt2", HAYSTACK);
    lab.write(
        "seeds/b.smt2",
        "(declare-const n Int)(assert (> (abs n) (mod (+ n 1) 3)))(check-sat)",
    );
    let line =
        "fuzz seeds --solver ./planted --strategy storm --layer none --rng-seed 1 -j 1 --json";
    let before = lab.run(&format!("{line} --tests 8 --no-reduce")).json()["bugs"].clone();
    let before = before.as_array().unwrap();
    assert!(before.len() > 1 && before.iter().all(|bug| bug["original"].is_null()));

    let after = lab.run(&format!("{line} --tests 4 --time 1h")).json()["bugs"].clone();
    assert_eq!(after, lab.run("bugs smtquake-out --json").json());
    let [bug] = &after.as_array().unwrap()[..] else {
        panic!("{after}")
    };
    assert!(
        before
            .iter()
            .all(|old| bug["aliases"].as_array().unwrap().contains(&old["id"]))
    );
    assert!(
        bug["bytes"].as_u64() < Some(60) && bug["strategy"] == "storm" && bug["reduced"] == true,
        "{bug}"
    );
    assert_eq!(lab.by_hand(bug).stdout, "unsat\n");
    for file in [&bug["file"], &bug["original"]] {
        assert_eq!(
            finding_of(&lab, &format!("{file} --solver ./planted"))["proved"],
            true
        );
    }
    assert_eq!(lab.path("smtquake-out/bugs").read_dir().unwrap().count(), 1);
}

#[test]
fn a_sygus_problem_loses_its_grammar_and_constraints() {
    let lab = lab();
    lab.write(
        "in.sy",
        "(set-logic LIA)(synth-fun larger ((a Int) (b Int)) Int ((I Int) (B Bool))
           ((I Int (a b (ite B I I))) (B Bool ((<= I I)))))
         (declare-var a Int)(declare-var b Int)(constraint (>= (larger a b) a))(check-synth)",
    );
    assert_eq!(
        lab.run("reduce --ignore-err --match-out define-fun --timeout 2 in.sy out.sy cvc5")
            .code,
        0
    );
    assert_eq!(lab.read("out.sy"), "(synth-fun x () Int)\n(check-synth)\n");
}

#[test]
fn a_term_that_the_bug_does_not_need_goes_though_its_first_cut_fails() {
    let lab = Lab::new();
    // cvc5 1.0.3 misreads the power. The other side can go only once `x` has left this one.
    lab.write(
        "in.smt2",
        r#"(set-option :produce-models true)(set-logic QF_SLIA)(declare-fun x () String)
        (assert (not (= (str.in_re x ((_ re.loop 0 1) (re.* re.none)))
          (str.in_re x ((_ re.^ 0) (re.+ ((_ re.loop 0 1) ((_ re.loop 0 2) (re.* (str.to_re "ab"))))))))))
        (check-sat)(get-model)"#,
    );
    assert_eq!(lab.run("reduce in.smt2 out.smt2 --solver cvc5").code, 0);
    let result = lab.read("out.smt2");
    assert_eq!(result.matches("str.in_re").count(), 1, "{result}");
}

#[test]
#[ignore = "reads ../shared"]
fn shared_sygus_files_reduce() {
    let lab = Lab::new();
    for name in [
        "regress0/sygus/issue4790-dtd",
        "regress1/sygus/rec-fun-while-1",
        "regress1/sygus/tl-type",
    ] {
        let file = shared(&format!("corpus/cvc5/{name}.sy"));
        let summary = lab
            .run(&format!(
                "reduce --json --ignore-err --match-out define-fun {file} out.sy cvc5"
            ))
            .json();
        assert!(
            summary["bytes_out"].as_u64() < Some(60),
            "{name}: {}",
            lab.read("out.sy")
        );
        assert!(lab.shell("cvc5 out.sy").stdout.contains("define-fun"));
    }
}

#[test]
fn a_crash_on_a_sygus_file_reduces() {
    let lab = Lab::new();
    // A null pointer, which fails alike in every run. Larger triggers corrupt the heap, and do not.
    lab.write(
        "in.sy",
        "(set-logic ALL)
         (declare-var count Int)
         (declare-var limit Int)
         (define-fun-rec identity ((value Int)) Int value)
         (define-fun within ((low Int) (high Int)) Bool (and (<= 0 low) (<= low high)))
         (define-fun doubled ((value Int)) Int (+ value value))
         (synth-fun holds () Bool)
         (constraint (= (identity (- count)) 0))
         (check-synth)",
    );
    let summary = lab.run("reduce --json in.sy out.sy --solver cvc4").json();
    assert!(
        summary["bytes_out"].as_u64().unwrap() < 150,
        "{}",
        lab.read("out.sy")
    );
    let ran = lab.shell("cvc4 --lang=sygus2 out.sy");
    assert!(ran.stderr.contains("segfault"));
}
