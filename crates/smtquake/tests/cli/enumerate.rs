use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use crate::support::Lab;

const INTEGERS: &str = "--strategy enumerate --logic QF_LIA --theory ints --layer none --self-check 0 --jobs 1 --rng-seed 1 --json";

/// A z3 that gets as far as one formula and then runs the action, if the script has so many checks.
fn faulty(lab: &Lab, checks: usize, action: &str) {
    let culprit = "(assert (< x0 2))";
    let before = format!(r#"awk 'index($0, "{culprit}") {{ exit }} {{ print }}' "$file""#);
    lab.z3_with("faulty", &format!(r#"if has '{culprit}' && [ "$(grep -c check-sat "$file")" -ge {checks} ]; then {before} | z3 -in; {action}; fi"#));
}

/// The summary of the run in which the listing gets through the formulas of three nodes.
fn list_smallest(lab: &Lab, solver: &str) -> Value {
    let mut runs = (0..30).map(|_| {
        lab.run(&format!(
            "fuzz --solver {solver} {INTEGERS} --tests 3 --no-reduce"
        ))
        .json()
    });
    runs.find(|it| smallest(it).0 >= 3).unwrap()
}

fn smallest(summary: &Value) -> (u64, u64, u64) {
    let extent = &summary["enumerated"][0];
    assert_eq!(extent["formulas"], "integer formulas");
    ["nodes", "tested", "judged"]
        .map(|it| extent[it].as_u64().unwrap())
        .into()
}

#[test]
fn generate_lists_each_formula_once_and_the_smallest_first() {
    let cases =
        Lab::new().generated("--strategy enumerate --theory strings --logic QF_S --count 300");
    let formulas = Vec::from_iter(
        cases
            .iter()
            .map(|it| it.lines().find(|it| it.starts_with("(assert")).unwrap()),
    );
    assert_eq!(BTreeSet::from_iter(&formulas).len(), 300);
    assert!(
        formulas[..20].contains(&"(assert (str.is_digit x0))"),
        "{formulas:?}"
    );
}

#[test]
fn a_campaign_says_how_far_it_got_and_shards_and_later_runs_go_on() {
    let (lab, mut seen) = (Lab::new(), BTreeSet::new());
    for (run, shard) in [1, 1, 2, 2].into_iter().enumerate() {
        let mut command = lab.command(&format!(
            "fuzz --solver z3@5.5.0 {INTEGERS} --tests 1 --shard {shard}/2 --out {shard}"
        ));
        assert!(
            command
                .env("SMTQUAKE_RECORD", format!("calls{run}"))
                .output()
                .unwrap()
                .status
                .success()
        );
        let texts = fs::read_dir(lab.path(&format!("calls{run}")))
            .unwrap()
            .map(|it| fs::read_to_string(it.unwrap().path()).unwrap());
        // On a busy machine a run may send the rest of a batch again.
        let text = String::from_iter(texts.filter(|it| it.contains("x0")));
        for formula in BTreeSet::from_iter(text.lines().filter(|it| it.starts_with("(assert"))) {
            assert!(seen.insert(formula.to_owned()), "{formula} came twice");
        }
    }
    assert!(seen.len() > 30, "{seen:?}");
    assert_eq!(lab.run("merge all 1 2").code, 0);
    assert_eq!(lab.run("report all").code, 0);
    let sentence = "all integer formulas of up to 3 nodes were tested, and 52 of the 52 answers could be judged";
    assert!(
        lab.read("all/report/index.html")
            .contains(&format!("On z3@5.5.0, {sentence}"))
    );
    list_smallest(&lab, "z3@5.5.0");
    let alone = lab.run(&format!(
        "fuzz --solver z3@5.5.0 {} --tests 1",
        INTEGERS.replace("--json", "")
    ));
    assert!(alone.stdout.contains(sentence), "{alone:?}");
}

#[test]
fn a_crash_or_a_hang_costs_only_its_own_check() {
    for (action, bugs) in [("kill -SEGV $$", 1), ("sleep 100", 0)] {
        let lab = Lab::new();
        faulty(&lab, 1, action);
        let summary = list_smallest(&lab, "./faulty");
        assert_eq!(smallest(&summary), (3, 52, 51), "{summary}");
        assert_eq!(summary["bugs"].as_array().unwrap().len(), bugs);
        for bug in summary["bugs"].as_array().unwrap() {
            assert_eq!(
                lab.read(bug["file"].as_str().unwrap())
                    .matches("(check-sat)")
                    .count(),
                1
            );
        }
    }
}

#[test]
fn a_crash_that_needs_earlier_checks_keeps_the_fewest() {
    let lab = Lab::new();
    faulty(&lab, 2, "kill -SEGV $$");
    let summary = list_smallest(&lab, "./faulty");
    let trigger = lab.read(summary["bugs"][0]["file"].as_str().unwrap());
    assert_eq!(trigger.matches("(check-sat)").count(), 2, "{trigger}");
}

#[test]
fn a_wrong_answer_in_a_batch_is_proved_alone() {
    let lab = Lab::new();
    lab.z3_with(
        "faulty",
        r#"has x0 && { sed 's/(assert (< x0 2))/(assert false)/' "$file" | z3 -in; exit; }"#,
    );
    let summary = list_smallest(&lab, "./faulty");
    let [bug] = &summary["bugs"].as_array().unwrap()[..] else {
        panic!("{summary}")
    };
    assert_eq!(
        (&bug["kind"], &bug["proved"]),
        (&"wrong-unsat".into(), &true.into())
    );
    assert!(lab.by_hand(bug).stdout.starts_with("unsat"));
}

#[test]
fn sound_solvers_answer_batches_and_give_no_finding() {
    for solver in ["z3@5.5.0", "cvc5@1.4.2", "bitwuzla@latest"] {
        let output = Lab::new().run(&format!("fuzz --solver {solver} --strategy enumerate --logic QF_BV --layer none --tests 24 --rng-seed 1 --json"));
        let summary = output.json();
        let count = |it: &Value| it.as_u64().unwrap();
        assert_eq!(
            (output.code, count(&summary["rejected"])),
            (0, 0),
            "{output:?}"
        );
        assert!(
            count(&summary["batched"]["distinct_checks"]) > 100
                && count(&summary["answers"]["unsat"]) > 10,
            "{summary}"
        );
    }
}
