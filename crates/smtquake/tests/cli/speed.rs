//! What makes a campaign fast, seen by what it does and never by a clock.

use crate::reports::stored::store;
use crate::support::Lab;

const SEED: &str = "(set-logic QF_LIA)(declare-const a Int)(declare-const b Int)(assert (or (< a b) (= (+ a 3) (* 2 b))))";

#[test]
fn cases_that_show_new_behaviour_become_seeds_unless_the_choice_is_uniform() {
    let lab = Lab::new();
    lab.write("seed.smt2", SEED);
    let line = "fuzz seed.smt2 --solver z3@5.5.0 --strategy once4all --theory ints,arrays,bv --layer none --no-reduce --json";
    let summary = lab
        .run(&format!("{line} --tests 1000 --out learning"))
        .json();
    let kept = lab.run("parse learning/seeds --json").json_lines();
    assert!(!kept.is_empty() && kept.iter().all(|seed| seed["sorted"] == true));
    assert_eq!(
        [&summary["seeds_kept"], &summary["seeds_used"]],
        [kept.len(), 1]
    );
    assert_eq!(
        lab.run(&format!("{line} --tests 200 --out even --uniform"))
            .json()["seeds_kept"],
        0
    );
}

#[test]
fn a_seed_that_keeps_timing_out_is_dropped() {
    let lab = Lab::new();
    lab.write("seeds/easy.smt2", SEED);
    lab.write(
        "seeds/hard.smt2",
        "(declare-const hard Int)(assert (or (< hard 2) (> hard 7)))",
    );
    lab.stand_in(
        "stuck",
        r#"grep -qs hard -- "$1" && exec sleep 999; echo unknown"#,
    );
    let line = "fuzz seeds --solver ./stuck --strategy storm --layer none --timeout 200ms --jobs 1 --tests 600 --json";
    let summary = lab.run(line).json();
    assert!(
        summary["tests"] == 600 && summary["timeouts"].as_u64() < Some(20),
        "{summary}"
    );
}

#[test]
fn a_crash_that_needs_a_used_process_is_kept_with_its_transcript() {
    let lab = Lab::new();
    lab.write(
        "seed.smt2",
        "(declare-datatypes ((T 0) (U 0)) (((C (m Bool)) (D (n Int))) ((C1) (C2 (m1 T) (m2 Int)))))
         (declare-const x Int)(declare-const y T)(assert (= x 3))(assert (match y (((C w) true) ((D z) true))))",
    );
    let line = "fuzz seed.smt2 --solver z3@4.8.7 --strategy storm --layer none --no-reduce --tests 40 --jobs 1 --rng-seed 1 --json";
    let bug = &lab.run(line).json()["bugs"][0];
    assert!(lab.read(bug["file"].as_str().unwrap()).contains("(reset)"));
    assert!(!(0..=1).contains(&lab.by_hand(bug).code));
    assert_eq!(lab.run(&format!("{line} --fresh --out fresh")).code, 0);
}

#[test]
fn a_stored_transcript_with_the_marks_of_a_batch_is_reduced() {
    let lab = Lab::new();
    let script = "(echo \"mark\")\n(declare-const spare Int)\n(assert (ite true true true))\n(apply nlsat)\n";
    store(&lab, "z3@4.8.7", script, None);
    lab.write("seed.smt2", SEED);
    let line = "fuzz seed.smt2 --solver z3@4.8.7 --strategy identity --layer none --time 5m --out out --json";
    let bug = &lab.run(line).json()["bugs"][0];
    let trigger = lab.read(bug["file"].as_str().unwrap());
    assert!(
        bug["reduced"] == true && !trigger.contains("spare"),
        "{bug}"
    );
}

#[test]
fn another_solver_s_model_proves_an_unsat_that_nothing_was_known_of() {
    let lab = Lab::new();
    lab.write(
        "seed.smt2",
        "(declare-const a Int)(assert (= (* 3 a) 370370367))(check-sat)",
    );
    lab.flipping_solver();
    let bug = &lab
        .run("fuzz seed.smt2 --solver ./flip --strategy identity --no-reduce --json")
        .json()["bugs"][0];
    assert!(
        bug["kind"] == "wrong-unsat" && bug["proved"] == true,
        "{bug}"
    );
    let witness = lab.read(bug["witness"].as_str().unwrap());
    assert!(witness.contains("123456789"));
}

#[test]
fn without_skeletons_nothing_is_left_of_the_seed_s_assertions() {
    let lab = Lab::new();
    lab.write(
        "seed.smt2",
        "(declare-const a Int)(assert (forall ((own Int)) (or (< own a) (>= own a))))",
    );
    let has_skeleton = |flags: &str| {
        lab.run(&format!(
            "generate seed.smt2 --strategy once4all --theory ints --count 20 --rng-seed 1 --out cases {flags}"
        ));
        lab.shell("cat cases/*.smt2")
            .stdout
            .contains("(forall ((own")
    };
    assert_eq!(
        [has_skeleton(""), has_skeleton("--without skeletons")],
        [true, false]
    );
}

#[test]
fn a_listed_option_is_probed_only_once_a_case_with_it_is_refused() {
    let lab = Lab::new();
    lab.write("seed.smt2", SEED);
    lab.stand_in(
        "picky",
        r#"grep -s '^(set-option.*)(set-logic' -- "$1" >> probes
           grep -qs 'set-option :rewriter' -- "$1" && echo '(error "no")'; exec z3 "$@""#,
    );
    let line = "fuzz seed.smt2 --solver ./picky --strategy storm --layer options --tests 60 --rng-seed 1 --jobs 1 --no-reduce --json";
    assert_eq!(lab.run(line).json()["rejected"], 0);
    let probes = lab.read("probes");
    assert!(
        probes.contains("rewriter") && probes.lines().count() < 90,
        "{probes}"
    );
}

#[test]
fn a_bug_names_only_the_layers_that_changed_its_case() {
    let lab = Lab::new();
    lab.write("seed.smt2", SEED);
    lab.flipping_solver();
    let line = "fuzz seed.smt2 --solver ./flip --strategy storm --layer incremental,scope --tests 3 --no-reduce --json";
    assert_eq!(
        lab.run(line).json()["bugs"][0]["layers"],
        serde_json::json!(["incremental"])
    );
}
