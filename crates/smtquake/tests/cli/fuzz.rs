use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::{Lab, wait_until};

const SEED: &str = "(set-logic QF_LIA)(declare-const a Int)(declare-const b Int)
                    (assert (or (< a b) (= (+ a 3) b) (> (* 2 b) 7)))(check-sat)";
const STORM: &str = "--strategy storm --layer none --no-reduce --rng-seed 1 --json";

fn lab() -> Lab {
    let lab = Lab::new();
    lab.write("seeds/good.smt2", SEED);
    lab.flipping_solver();
    lab
}

#[test]
fn a_solver_that_flips_answers_is_caught_with_proof() {
    let lab = lab();
    let output = lab.run(&format!(
        "fuzz seeds --solver ./flip --tests 12 --out out {STORM}"
    ));
    let summary = output.json();
    assert_eq!(
        (output.code, &summary["tests"], &summary["rejected"]),
        (1, &json!(12), &json!(0))
    );
    let bugs = lab.run("bugs out --json").json();
    assert_eq!(bugs, summary["bugs"]);
    let bugs = bugs.as_array().unwrap();
    assert_eq!(
        bugs.iter()
            .map(|bug| bug["count"].as_u64().unwrap())
            .sum::<u64>(),
        12
    );
    for bug in bugs {
        let file = bug["file"].as_str().unwrap();
        let witness = bug["witness"].as_str().unwrap();
        assert_eq!(
            [&bug["kind"], &bug["proved"], &bug["strategy"]],
            [&json!("wrong-unsat"), &json!(true), &json!("storm")]
        );
        assert!(lab.by_hand(bug).stdout.starts_with("unsat"));
        let ran = lab.shell(&format!("sh {}", file.replace(".smt2", ".sh")));
        assert!(ran.stdout.starts_with("unsat"));
        assert_eq!(
            lab.run(&format!("eval {file} --model {witness} --json"))
                .json()["value"],
            "true"
        );
        assert_eq!(lab.run(&format!("check {file} --solver ./flip")).code, 1);
    }
}

#[test]
fn sound_solvers_read_the_cases_and_give_no_finding() {
    let lab = lab();
    let output = lab
        .run("fuzz seeds --solver z3@5.5.0 --solver cvc5 --strategy storm --tests 40 --rng-seed 1 --json");
    let summary = output.json();
    assert_eq!(
        (output.code, &summary["rejected"], &summary["bugs"]),
        (0, &json!(0), &json!([]))
    );
    assert!(summary["solver_calls"].as_u64() > Some(60));
}

#[test]
fn the_same_folder_resumes_and_ids_hold_across_campaigns() {
    let lab = lab();
    let run = |folder: &str| {
        lab.run(&format!(
            "fuzz seeds --solver ./flip --tests 6 --jobs 1 --out {folder} {STORM}"
        ))
        .json()
    };
    let (first, second, other) = (run("a"), run("a"), run("b"));
    assert_eq!([&second["tests"], &second["totals"]["tests"]], [6, 12]);
    let ids = |summary: &Value| -> Vec<Value> {
        let bugs = summary["bugs"].as_array().unwrap().iter();
        bugs.map(|bug| bug["id"].clone()).collect()
    };
    assert_eq!(ids(&first), ids(&other));
    assert!(ids(&first).iter().all(|id| ids(&second).contains(id)));
}

#[test]
fn crashes_group_by_site_and_one_that_does_not_repeat_is_counted() {
    let lab = lab();
    let abort = r#"echo "solver: main.c:7: solve: Assertion \`x' failed." >&2; kill -ABRT $$"#;
    lab.stand_in(
        "brittle",
        &format!(r#"grep -qs "(not" -- "$1" && {{ {abort}; }}; echo unknown"#),
    );
    let summary = lab
        .run(&format!(
            "fuzz seeds --solver ./brittle --tests 20 --out a {STORM}"
        ))
        .json();
    assert_eq!(summary["bugs"].as_array().unwrap().len(), 1, "{summary}");
    assert!(
        summary["bugs"][0]["count"].as_u64() > Some(5) && summary["bugs"][0]["witness"].is_null()
    );

    lab.stand_in(
        "flaky",
        &format!(r#"grep -qs "(and" -- "$1" && grep -qs "(declare-.* a " -- "$1" && grep -qs get-model -- "$1" && mkdir done && {{ {abort}; }}; exec z3 "$@""#),
    );
    let output = lab.run(&format!(
        "fuzz seeds --solver ./flaky --tests 20 --jobs 1 --out b {STORM}"
    ));
    assert_eq!(
        (output.code, &output.json()["unconfirmed"]),
        (0, &json!(1)),
        "{output:?}"
    );
    let unconfirmed = lab.shell("cat b/unconfirmed/*");
    assert!(unconfirmed.stdout.contains("; crash in flaky"));
}

#[test]
fn what_only_another_solver_can_value_is_never_proved() {
    let lab = lab();
    lab.write(
        "seeds/good.smt2",
        "(set-logic BV)(assert (forall ((k (_ BitVec 32))) (= (bvadd k k) (bvshl k #x00000001))))",
    );
    let summary = lab
        .run(&format!("fuzz seeds --solver ./flip --tests 4 {STORM}"))
        .json();
    let bug = &summary["bugs"][0];
    assert_eq!(
        [&bug["kind"], &bug["proved"]],
        [&json!("wrong-unsat"), &json!(false)],
        "{summary}"
    );
}

#[test]
fn bad_seeds_are_skipped_counted_and_explained() {
    let lab = lab();
    lab.write("seeds/cut.smt2", "(assert\n(> 1");
    lab.write("seeds/empty.smt2", "");
    lab.write(
        "seeds/bags.smt2",
        "(declare-const b (Bag Int))(assert (= (bag.count 1 b) 2))",
    );
    let output = lab.run(&format!(
        "fuzz seeds --solver z3 --tests 30 --jobs 1 --verbose {STORM}"
    ));
    assert_eq!(
        [
            &output.json()["seeds_used"],
            &output.json()["seeds_skipped"]
        ],
        [1, 3]
    );
    for reason in [
        "cut.smt2:1:1: this `(` is never closed",
        "empty.smt2: it asserts nothing",
        "(Bag Int)",
    ] {
        assert!(output.stderr.contains(reason), "{output:?}");
        assert!(lab.read("smtquake-out/debug.log").contains(reason));
    }
}

#[test]
fn a_wrong_call_is_an_error_before_any_work() {
    let lab = lab();
    lab.write("none/notes.txt", "");
    lab.write("broken/a.smt2", "(");
    lab.run("fuzz seeds --solver no-such-solver")
        .assert_error("was not found");
    lab.run("fuzz none --solver z3")
        .assert_error("none holds no .smt2 file");
    lab.run("fuzz gone --solver z3")
        .assert_error("cannot read gone");
    lab.run("fuzz seeds --solver z3 --out seeds/good.smt2/out")
        .assert_error("cannot write to seeds/good.smt2/out");
    assert!(!lab.path("smtquake-out").exists());
    lab.run("fuzz broken --solver z3")
        .assert_error("no seed can be used");
    lab.run("bugs seeds")
        .assert_error("seeds is not a campaign");
    lab.write("future/campaign.json", r#"{"version": 99}"#);
    lab.run("bugs future").assert_error("has format 99");
}

#[test]
fn a_seed_s_safe_options_reach_the_solver_and_its_unsafe_ones_do_not() {
    let lab = lab();
    let options = "; COMMAND-LINE: --ite-simp --global-negate\n(set-option :regular-output-channel \"stolen\")";
    lab.write("seeds/good.smt2", format!("{options}{SEED}"));
    lab.stand_in("logged", r#"echo "$@" >> log; exec cvc5 "$@""#);
    assert_eq!(
        lab.run(&format!("fuzz seeds --solver ./logged --tests 5 {STORM}"))
            .code,
        0
    );
    assert!(
        lab.read("log").matches("--ite-simp").count() > 5 && !lab.read("log").contains("negate")
    );
    assert!(!lab.path("stolen").exists());
}

#[test]
fn ctrl_c_ends_with_a_summary_and_a_second_campaign_is_refused_meanwhile() {
    let lab = lab();
    let line = format!("fuzz seeds --solver ./flip --out out {STORM}");
    let child = lab
        .command(&line)
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_until("a bug is stored", || lab.run("bugs out").code == 1);
    lab.run(&line)
        .assert_error("another campaign is running in out");
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    let output = child.wait_with_output().unwrap();
    let summary: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        (output.status.code(), &summary["bugs"]),
        (Some(1), &lab.run("bugs out --json").json())
    );
}
