//! `--logic`, `--tactic` and `--option`, and what a seed or `--solver` has set.

use smtquake_strategy::STRATEGIES;

use crate::reports::stored::command;
use crate::support::Lab;

const Z3: &str = "--solver z3@5.5.0";
const QUANTIFIED: &str = "(set-logic LIA)(declare-const a Int)(declare-const b Int)(assert (forall ((x Int)) (or (< x a) (> x b))))(assert (< b (+ a 9)))";

#[test]
fn a_logic_a_tactic_and_an_option_hold_for_every_case_of_every_strategy() {
    let lab = Lab::new();
    let applied = lab.generated(&format!(
        "{Z3} --strategy rewrite --count 12 --logic QF_NRA --tactic factor"
    ));
    assert!(
        applied
            .iter()
            .all(|case| case.contains("(set-logic QF_NRA)") && case.contains("(apply factor)"))
    );
    let with_checks = STRATEGIES.iter().filter(|it| it.extensions().is_empty());
    for strategy in with_checks.map(|it| it.name()) {
        let cases = lab.generated(&format!("{Z3} --strategy {strategy} --layer canary,incremental,options,scope --count 12 --logic QF_NRA --tactic factor --option 'nlsat.*'"));
        assert_eq!(cases.len(), 12);
        for case in cases {
            let is_aimed = case.contains("(set-logic QF_NRA)")
                && case.contains("(set-option :nlsat.")
                && case.matches("(check-sat").count()
                    == case.matches("(check-sat-using (then factor smt))").count();
            assert!(
                is_aimed
                    && ["Int", "forall", "exists", "BitVec", "String"]
                        .iter()
                        .all(|word| !case.contains(word)),
                "{strategy}: {case}"
            );
        }
    }
}

#[test]
fn a_strict_solver_reads_the_cases_of_each_logic() {
    let lab = Lab::new();
    for logic in [
        "QF_UF",
        "QF_IDL",
        "QF_LRA",
        "QF_AUFLIA",
        "QF_ABV",
        "QF_S",
        "QF_FP",
        "LIA",
        "UFDT",
    ] {
        let cases = lab.generated(&format!("--logic {logic} --count 30 --layer canary"));
        assert!(
            cases.len() == 30
                && cases
                    .iter()
                    .all(|case| case.contains(&format!("(set-logic {logic})")))
        );
        lab.write("all.smt2", cases.join("(reset)\n"));
        let output = lab.shell(&format!(
            "{} --incremental --parse-only all.smt2",
            command("cvc5@1.4.2")
        ));
        assert!(output.code == 0, "{logic}: {output:?}");
    }
}

#[test]
fn an_aim_that_cannot_be_served_is_refused_with_its_cause() {
    let lab = Lab::new();
    lab.write("a.smt2", QUANTIFIED);
    lab.write("p.smt2", "(declare-const p Bool)(assert p)");
    let mixed = lab.run("generate p.smt2 --logic QF_UF --strategy storm,fusion --count 500 --rng-seed 1 --out mixed");
    assert!(
        mixed.code == 0 && mixed.stderr.contains("fusion made no case with this aim"),
        "{mixed:?}"
    );
    for (flags, cause) in [
        ("--solver z3 --logic NOPE", "no logic that smtquake knows"),
        (
            "--solver z3 --logic QF_BV --theory strings",
            "QF_BV does not have `strings`",
        ),
        (
            "a.smt2 --solver z3 --logic QF_BV",
            "it is not in the logic QF_BV",
        ),
        (
            "p.smt2 --solver z3 --logic QF_UF --strategy fusion",
            "no integer, real, string or bit-vector variable",
        ),
        ("--solver cvc5 --tactic qe", "cvc5 has no tactics"),
        (
            "--solver z3 --tactic nope",
            "does not have the tactic `nope`",
        ),
        (
            "--solver z3 --tactic nla2bv",
            "does not keep satisfiability",
        ),
        (
            "--solver z3 --tactic qe --tier supported",
            "beyond the tier `supported`",
        ),
        (
            "--solver z3 --option 'nope.*'",
            "lists no option that matches",
        ),
        (
            "--solver z3 --option rewriter.hi_div0=false",
            "changes the script's meaning",
        ),
        (
            "--solver 'z3 smt.relevancy=0' --option smt.relevancy",
            "--solver sets `smt.relevancy`",
        ),
    ] {
        lab.run(&format!("fuzz {flags} --tests 1"))
            .assert_error(cause);
        lab.run(&format!("generate {flags} --out cases"))
            .assert_error(cause);
    }
}

/// The scripts that z3 got in a campaign, other than probes.
fn sent(lab: &Lab, solver_flags: &str, flags: &str) -> Vec<String> {
    lab.z3_with(
        "logging",
        r#"has '(declare-fun seeded ' && { cat "$file"; echo ';;'; } >> sent"#,
    );
    lab.write("sent", "");
    let output = lab.run(&format!("fuzz seed.smt2 --solver './logging {solver_flags}' {flags} --jobs 1 --rng-seed 1 --no-reduce"));
    assert!(output.code < 2, "{output:?}");
    lab.read("sent")
        .split_terminator(";;\n")
        .map(String::from)
        .collect()
}

#[test]
fn most_cases_keep_their_seed_s_tactic_and_logic_and_none_overrides_the_solver_s_command() {
    let lab = Lab::new();
    for check in ["(check-sat-using (then qe smt))", "(apply qe)"] {
        lab.write(
            "seed.smt2",
            format!(
                "(set-option :smt.relevancy 1){}{check}",
                QUANTIFIED.replace(" a", " seeded")
            ),
        );
        let made = lab.generated("seed.smt2 --count 200");
        for (scripts, percent) in [
            (made, 60),
            (
                sent(
                    &lab,
                    "smt.relevancy=0",
                    "--tests 80 --self-check 0 --without enumerate,optimize,rewrite,horn,interpolate",
                ),
                50,
            ),
        ] {
            let least = scripts.len() * percent / 100;
            let with = |text: &str| {
                scripts
                    .iter()
                    .filter(|script| script.contains(text))
                    .count()
            };
            assert!(
                with("(then qe smt)") > least
                    && with("(set-logic LIA)") > least
                    && with(":smt.relevancy") == 0,
                "{scripts:?}"
            );
        }
    }
    let scripts = sent(&lab, "model=false", "--tests 10");
    assert!(
        scripts
            .iter()
            .all(|script| !script.contains("produce-models")),
        "{scripts:?}"
    );
}

#[test]
fn the_solver_checks_its_proofs_and_cores_on_all_unsat_cases_when_asked() {
    let lab = Lab::new();
    lab.write(
        "seed.smt2",
        "(declare-const seeded Int)(assert (< seeded 1))(assert (> seeded 2))",
    );
    let scripts = sent(&lab, "", "--strategy identity --self-check 100");
    let checked = scripts.iter().filter(|it| {
        it.contains("(set-option :proof true)")
            && it.contains(":smt.core.validate true")
            && it.contains("(get-unsat-core)")
    });
    assert_eq!(checked.count(), 1, "{scripts:?}");
}

#[test]
fn cvc5_s_proofs_have_to_be_complete_only_where_its_makers_promise_that() {
    let lab = Lab::new();
    let bugs = |out: &str, solver_flags: &str, assertions: &str| {
        lab.write(
            "seed.smt2",
            format!(
                "(declare-const s String)(declare-const n Int){assertions}(assert (str.< s s))"
            ),
        );
        let flags = format!("--strategy identity --self-check 100 --jobs 1 --out {out} --json");
        let summary = lab
            .run(&format!(
                "fuzz seed.smt2 --solver 'cvc5@1.4.2 {solver_flags}' {flags}"
            ))
            .json();
        assert_eq!(summary["self_checked"], 1, "{summary}");
        summary["bugs"].as_array().unwrap().clone()
    };
    let [bug] = &bugs("plain", "", "(assert (> n 2))")[..] else {
        panic!("not one bug");
    };
    assert!(
        bug["tier"] == "supported"
            && bug["mode"] == "--safe-mode=safe"
            && bug["reduced"] == true
            && bug["site"].as_str().unwrap().ends_with("THEORY_STRINGS"),
        "{bug}"
    );
    assert!(bugs("option", "--no-cbqi", "").is_empty());
    assert!(bugs("stable", "--safe-mode=stable", "").is_empty());
    assert!(bugs("experimental", "", "(assert (= n ((_ iand 4) n n)))").is_empty());
    // The safe mode refuses this, so its proof is checked without.
    let recursive =
        "(define-fun-rec f ((x Int)) Int (ite (<= x 0) 0 (f (- x 1))))(assert (= (f n) 0))";
    assert!(bugs("recursive", "", recursive).is_empty());
}

#[test]
fn a_kept_case_keeps_its_options() {
    let lab = Lab::new();
    let summary = lab.run("fuzz --solver z3 --logic QF_LIA --option smt.relevancy=0 --without enumerate,rewrite --tests 1500 --jobs 1 --no-reduce --out out --json").json();
    let kept = lab
        .shell("grep -l ':smt.relevancy 0' out/seeds/*")
        .stdout
        .lines()
        .count();
    assert!(kept > 0 && summary["seeds_kept"] == kept, "{summary}");
}
