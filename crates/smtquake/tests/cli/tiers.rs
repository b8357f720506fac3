//! Tiers: the rule, the shares, lifting, ranking, and what a report then says.

use serde_json::{Value, json};
use smtquake_oracle::{Kind, rate_text};
use smtquake_solver::tier::Tier;
use smtquake_solver::{Family, Solver};

use crate::gallery::triggers;
use crate::reports::stored::{command, report};
use crate::support::{EACH_SEED_ONCE, Lab};

const CVC5: &str = "cvc5@1.4.2";

fn is_refused_in_stable_mode(lab: &Lab, script: &str) -> bool {
    lab.write("asked.smt2", script);
    let output = lab.shell(&format!(
        "{} --safe-mode=stable --incremental --tlimit=500 asked.smt2",
        command(CVC5)
    ));
    output
        .stdout
        .lines()
        .any(|line| line.starts_with("(error") && !line.to_lowercase().contains("cannot get"))
}

fn own_tier(script: &str, solver: &Solver) -> Tier {
    rate_text(script, Kind::Crash, Family::Cvc5, &[], &|name| {
        solver.is_expert_option(name)
    })
    .0
    .tier
}

#[test]
fn our_own_rule_agrees_with_the_stable_mode_of_cvc5() {
    let (lab, solver) = (Lab::new(), Solver::open(&command(CVC5)).unwrap());
    let gallery = triggers()
        .into_iter()
        .filter(|it| it.solver == CVC5)
        .map(|it| it.text);
    let seeds = lab.generated(&format!("--solver {CVC5} --strategy identity"));
    for script in gallery.chain(seeds) {
        assert_eq!(
            own_tier(&script, &solver) == Tier::Experimental,
            is_refused_in_stable_mode(&lab, &script),
            "{script}"
        );
    }
}

#[test]
fn the_stable_mode_takes_supported_cases() {
    let lab = Lab::new();
    let cases = lab.generated(&format!(
        "--solver {CVC5} --tier supported --layer options,canary --count 60"
    ));
    let refused = Vec::from_iter(
        cases
            .iter()
            .filter(|case| is_refused_in_stable_mode(&lab, case)),
    );
    assert!(cases.len() == 60 && refused.len() <= 1, "{refused:?}");
    lab.run(&format!(
        "fuzz --solver {CVC5} --tier option --theory ff --tests 1"
    ))
    .assert_error("finite fields is experimental");
}

fn gallery_file(name: &str) -> String {
    triggers()
        .into_iter()
        .find(|it| it.path.ends_with(name))
        .unwrap()
        .text
}

fn finding(lab: &Lab, script: &str, solver: &str) -> Value {
    lab.write("a.smt2", script);
    lab.run(&format!("check a.smt2 --solver '{solver}' --json"))
        .json()["findings"][0]
        .clone()
}

#[test]
fn neither_safe_mode_nor_a_needless_flag_is_an_expert_option() {
    let (lab, script) = (Lab::new(), gallery_file("cvc5-get-value-model.smt2"));
    for flags in ["", "--safe-mode=safe", "--fp-exp --dt-binary-split"] {
        let found = finding(&lab, &script, &format!("{CVC5} {flags}"));
        assert_eq!(
            [&found["tier"], &found["mode"], &found["expert_options"]],
            [&json!("supported"), &json!("--safe-mode=safe"), &json!([])],
            "{found}"
        );
    }
    let found = finding(&lab, &gallery_file("cvc5-binary-split-model.smt2"), CVC5);
    assert!(
        found["tier"] == "experimental"
            && found["tier_reason"]
                .as_str()
                .unwrap()
                .contains("dt-binary-split"),
        "{found}"
    );
}

/// `./faulty` is z3, but aborts on `mod` or on sine, and calls any other script with `abs` unsat.
fn faulty_lab() -> Lab {
    let lab = Lab::new();
    lab.z3_with("faulty", r#"if has '(mod ' || has '(sin '; then echo "$file: lost in $PWD/src/a.cpp" >&2; kill -ABRT $$; fi
        has '(abs ' && { z3 "$@" | sed 's/^sat$/unsat/'; exit; }"#);
    lab
}

#[test]
fn the_reducer_takes_the_better_tier_over_the_smaller_trigger() {
    let lab = faulty_lab();
    let assertions = [
        "(assert (< (sin r) r))",
        "(assert (< (mod n (+ n 2)) (* n 3)))",
    ];
    for [first, second] in [assertions, [assertions[1], assertions[0]]] {
        lab.write("big.smt2", format!("(set-option :smt.relevancy 0)(declare-const r Real)(declare-const n Int){first}{second}(check-sat-using (then qe nnf smt))"));
        let found = lab
            .run("reduce big.smt2 small.smt2 --solver ./faulty --json")
            .json()["finding"]
            .clone();
        assert!(
            found["tier"] == "supported" && lab.read("small.smt2").contains("(mod "),
            "{found}"
        );
    }
}

#[test]
fn bugs_are_ranked_and_grouped_and_a_job_chooses_the_tiers_that_fail_it() {
    let lab = faulty_lab();
    for (name, formula) in [
        ("a", "(< (sin r) r)"),
        ("b", "(< (sin r) (* r (cos r)))"),
        ("c", "(< (mod n 3) n)"),
        ("d", "(< (abs n) 3)"),
    ] {
        let folder = if formula.contains("sin") {
            "experimental"
        } else {
            "supported"
        };
        lab.write(
            &format!("{folder}/{name}.smt2"),
            format!("(declare-const r Real)(declare-const n Int)(assert {formula})"),
        );
    }
    lab.write(
        "experimental/e.smt2",
        "(declare-const r Real)(assert (< r 0.0))",
    );
    lab.write("supported/d.smt2", "(assert (< (abs (- 1)) 3))");
    let fuzz = |seeds: &str, flags: &str| {
        lab.run(&format!("fuzz {seeds} --solver ./faulty {flags} --no-reduce --fail-on supported,option --out out"))
    };
    let spared = fuzz("experimental", EACH_SEED_ONCE);
    assert!(
        spared.code == 0
            && spared.stderr.contains("lets 2 bugs of a worse tier pass")
            && spared.stdout.contains("`smtquake report out`"),
        "{spared:?}"
    );
    assert_eq!(
        [
            lab.run("bugs out").code,
            lab.run("bugs out --fail-on option").code
        ],
        [1, 0]
    );
    assert_eq!(fuzz("supported/c.smt2", EACH_SEED_ONCE).code, 1);
    fuzz(
        "supported/d.smt2",
        "--strategy storm --layer none --tests 1 --tier supported",
    );

    let bugs = lab.run("bugs out --json").json();
    let ranks = Vec::from_iter(
        bugs.as_array()
            .unwrap()
            .iter()
            .map(|bug| format!("{} {}", bug["tier"], bug["kind"]).replace('"', "")),
    );
    assert_eq!(
        ranks,
        [
            "supported wrong-unsat",
            "supported crash",
            "experimental crash",
            "experimental crash"
        ]
    );
    assert!(
        lab.run("bugs out")
            .stdout
            .contains("z3, transcendentals: 2 bugs that probably share one broken feature")
    );
    let id = bugs[1]["id"].as_str().unwrap();
    let shown = lab.run(&format!("bugs out {}", &id[..8]));
    assert!(
        shown.stdout.matches("bug ").count() == 1
            && shown.stdout.contains("(assert (< (mod n 3) n))"),
        "{shown:?}"
    );
    lab.run("bugs out 00000000000g").assert_error("has no bug");

    lab.run("report out --fail-on supported");
    assert!(
        lab.read("out/report/junit.xml")
            .contains(r#"failures="2" errors="0" skipped="2""#)
    );
    let text = lab.read(&format!("out/report/bugs/{id}/report.md"));
    for part in [
        "### Bug Category\n\nCrash/Assertion failure",
        "```sh\nz3 bug.smt2\n```",
        "bug.smt2: lost in src/a.cpp",
        "SIGABRT",
        "wrapper named faulty",
    ] {
        assert!(text.contains(part), "{part}: {text}");
    }
    assert!(
        !text.contains(lab.path("").to_str().unwrap()) && !text.contains("/tmp/"),
        "{text}"
    );
}

#[test]
fn a_report_for_cvc5_has_its_tracker_s_form_and_its_safe_mode() {
    let lab = Lab::new();
    crate::reports::stored::store(
        &lab,
        &format!("{CVC5} --incremental"),
        &gallery_file("cvc5-get-value-model.smt2"),
        None,
    );
    let text = lab.read(&format!("{}/report.md", report(&lab)));
    for part in [
        "**Describe the bug**",
        "```sh\ncvc5 --safe-mode=safe bug.smt2\n```",
        "**cvc5 version/commit**: cvc5 1.4.2",
        "The Python bindings stood in",
    ] {
        assert!(text.contains(part), "{part}: {text}");
    }
}

#[test]
fn a_report_speaks_in_the_trigger_s_spellings() {
    let lab = Lab::new();
    lab.flipping_solver();
    let script = r#"(assert (str.in.re (int.to.str 1) (str.to.re "2")))(check-sat)"#;
    crate::reports::stored::store(&lab, lab.path("flip").to_str().unwrap(), script, None);
    let text = lab.read(&format!("{}/report.md", report(&lab)));
    assert!(
        text.contains("assertion 1, (str.in.re (int.to.str 1)") && !text.contains("str.in\\_re"),
        "{text}"
    );
}

#[test]
fn a_default_campaign_keeps_to_the_shares_and_says_what_it_tested() {
    let output = Lab::new()
        .run("fuzz --solver z3@5.5.0 --tests 800 --jobs 1 --no-reduce --rng-seed 1 --json");
    let summary = output.json();
    let tests =
        |table: &str, row: &str| summary["tested"][table][row]["tests"].as_u64().unwrap_or(0);
    let [supported, option, experimental] = Tier::ALL.map(|tier| tests("tiers", tier.name()));
    assert!(
        supported > 400
            && option > 0
            && experimental > 0
            && supported + option + experimental == 800,
        "{summary}"
    );
    assert!(
        tests("logics", "QF_BV") > 0
            && tests("theories", "strings") > 0
            && summary["tiers"]["supported"].as_f64() > Some(0.0)
    );
    assert!(summary["self_checked"].as_u64() > Some(0));
    let mut progress = output.stderr.lines().filter(|line| line.contains(" | "));
    assert!(progress.all(|line| line.len() <= 80));
}
