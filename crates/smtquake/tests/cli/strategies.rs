//! What holds of every strategy and layer, and what sets each apart.

use serde_json::json;

use crate::reports::stored::command;
use crate::support::Lab;

const STRATEGIES: [&str; 7] = [
    "storm", "diver", "once4all", "opfuzz", "typefuzz", "fusion", "identity",
];
const SAT: &str = "(set-logic QF_LIA)(declare-const a Int)(declare-const b Int)
                   (assert (or (< a b) (= (+ a 3) b)))(assert (= (* 3 a) 370371))(check-sat)";
const UNSAT: &str = "(set-logic QF_LIA)(declare-const a Int)(declare-const b Int)
                     (assert (< a b))(assert (> a 5))(assert (< b a))(check-sat)";

/// The cases of one seed, joined.
fn cases(seed: &str, flags: &str) -> String {
    let lab = Lab::new();
    lab.write("seed.smt2", seed);
    let output = lab.run(&format!(
        "generate seed.smt2 --count 60 --rng-seed 1 --out cases --json {flags}"
    ));
    assert_eq!(output.json()["written"], 60);
    lab.shell("cat cases/*.smt2").stdout
}

#[test]
fn every_stated_witness_is_true() {
    for strategy in STRATEGIES {
        let lab = Lab::new();
        let layers = "--layer canary,incremental,options";
        lab.run(&format!(
            "generate --strategy {strategy} {layers} --count 25 --rng-seed 5 --out ."
        ));
        let mut witnesses = 0;
        for number in 0..25 {
            let case = lab.read(&format!("{number}.smt2"));
            let words: Vec<&str> = case.lines().next().unwrap().split(' ').skip(2).collect();
            assert_eq!(words.len(), case.matches("(check-sat").count(), "{case}");
            for check in (0..words.len()).filter(|&check| words[check] == "sat") {
                let model = if check == 0 {
                    format!("{number}.model")
                } else {
                    format!("{number}.{check}.model")
                };
                let output = lab.run(&format!(
                    "eval {number}.smt2 --model {model} --check {check} --json"
                ));
                assert_eq!(
                    output.json()["value"],
                    "true",
                    "{strategy}\n{case}{output:?}"
                );
                witnesses += 1;
            }
        }
        assert!(witnesses > 0, "{strategy}");
    }
}

#[test]
fn opfuzz_swaps_operators_and_typefuzz_grows_new_applications() {
    let swapped = cases(SAT, "--strategy opfuzz");
    assert!(
        ["(distinct ", "(>= ", "(and ", "(set-logic ALL)"]
            .iter()
            .all(|part| swapped.contains(part))
    );
    assert!(!swapped.contains("(abs ") && !swapped.contains("(ite "));
    let grown = cases(SAT, "--strategy typefuzz");
    assert!(grown.contains("(abs ") && grown.contains("(ite "));
}

#[test]
fn fusion_conjoins_sat_seeds_and_disjoins_unsat_ones() {
    for (seed, word, shape) in [(SAT, "sat", "370371"), (UNSAT, "unsat", "(assert (or ")] {
        let fused = cases(seed, "--strategy fusion --solver z3");
        assert_eq!(fused.matches(&format!("; expect: {word}\n")).count(), 60);
        assert!(
            fused.contains(shape)
                && fused.contains("(declare-fun fused0 () Int)")
                && fused.contains("r.b")
        );
    }
}

#[test]
fn unsat_fusion_alone_proves_nothing() {
    let lab = Lab::new();
    lab.write("seed.smt2", "(set-logic QF_BV)(declare-const a (_ BitVec 16))(declare-const b (_ BitVec 16))(assert (bvult a b))(assert (bvult b a))(check-sat)");
    lab.stand_in(
        "hopeful",
        r#"grep -qs fused -- "$1" && exec echo sat; exec z3 "$@""#,
    );
    let summary = lab
        .run("fuzz seed.smt2 --solver ./hopeful --strategy fusion --layer none --tests 4 --no-reduce --json")
        .json();
    let bugs = summary["bugs"].as_array().unwrap();
    assert!(
        !bugs.is_empty()
            && bugs
                .iter()
                .all(|bug| bug["kind"] == "wrong-sat" && bug["proved"] == false),
        "{summary}"
    );
}

#[test]
fn canary_narrows_in_each_way_and_keeps_what_is_known() {
    let narrowed = cases(SAT, "--strategy identity --layer canary --solver z3");
    for part in [
        "check-sat-assuming",
        "(forall ",
        "(exists ",
        "(- a b)",
        "; expect: sat",
        "; expect: unknown",
    ] {
        assert!(narrowed.contains(part), "{part}");
    }
    let of_unsat = cases(UNSAT, "--strategy identity --layer canary --solver z3");
    assert!(
        of_unsat.contains("(assert (not (and ") && of_unsat.contains("; expect: unknown unknown")
    );
    assert!(
        !of_unsat.contains("; expect: unsat"),
        "a solver's word is no proof"
    );
}

#[test]
fn negate_makes_cases_that_are_unsat_where_it_says_so() {
    let lab = Lab::new();
    let flags = "--solver z3@5.5.0 --tier supported --strategy storm,diver --layer negate";
    let cases = lab.generated(&format!("{flags} --count 120"));
    let unsat = Vec::from_iter(
        cases
            .iter()
            .filter(|it| it.starts_with("; expect: unsat\n")),
    );
    let split = unsat
        .iter()
        .filter(|it| it.contains("(declare-fun side"))
        .count();
    assert!(
        unsat.len() > 40 && (10..unsat.len()).contains(&split),
        "{cases:?}"
    );
    let mut refuted = 0;
    for case in &unsat {
        lab.write("case.smt2", case);
        let answer = lab
            .shell(&format!("{} -t:200 case.smt2", command("z3@5.5.0")))
            .stdout;
        assert!(
            ["unsat\n", "unknown\n"].contains(&&*answer),
            "{case}{answer}"
        );
        refuted += usize::from(answer == "unsat\n");
    }
    assert!(2 * refuted > unsat.len());
}

#[test]
fn options_come_from_each_solver_s_help_and_keep_the_meaning() {
    for (solver, known) in [
        ("z3@4.8.7", ":smt."),
        ("cvc5", ":arith"),
        ("cvc4", ":arith"),
    ] {
        let set = cases(
            SAT,
            &format!("--strategy storm --layer options --solver {solver}"),
        );
        assert!(
            set.contains(known) && set.contains("(get-value "),
            "{solver}"
        );
        for word in [
            "negate",
            "-as-bv",
            "ignore_int",
            "file",
            "dump",
            "strings",
            "timeout",
        ] {
            assert!(!set.contains(word), "{solver}: {word}");
        }
    }
}

#[test]
fn sound_solvers_pass_every_layer() {
    let lab = Lab::new();
    lab.write("seeds/sat.smt2", SAT);
    lab.write("seeds/unsat.smt2", UNSAT);
    let flags =
        "--strategy identity --layer canary,options --tests 60 --jobs 1 --rng-seed 2 --json";
    for solver in ["z3@5.5.0", "cvc5"] {
        let summary = lab
            .run(&format!(
                "fuzz seeds --solver {solver} --out of-{solver} {flags}"
            ))
            .json();
        assert_eq!(
            [&summary["tests"], &summary["rejected"], &summary["bugs"]],
            [&json!(60), &json!(0), &json!([])]
        );
    }
}

#[test]
fn with_no_solver_named_cases_of_a_standard_seed_are_standard() {
    let lab = Lab::new();
    lab.write("seed.smt2", SAT);
    for strategy in ["diver", "typefuzz"] {
        lab.run(&format!(
            "generate seed.smt2 --strategy {strategy} --count 20 --rng-seed 4 --out cases"
        ));
        let checked = lab.run("check cases --solver z3 --solver cvc5 --timeout 300ms");
        assert!(
            checked.stdout.matches("rejected").count() <= 2,
            "{checked:?}"
        );
    }
}
