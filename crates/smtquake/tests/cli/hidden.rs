//! No bug hides behind another, behind `--known`, or behind its own rarity.

use serde_json::{Value, json};

use crate::support::{EACH_SEED_ONCE, Lab};

const SAYS_SAT: &str = "{ echo sat; echo '()'; exit; }";

fn fuzz(lab: &Lab, flags: &str) -> (i32, Value) {
    let output = lab.run(&format!("fuzz {flags} {EACH_SEED_ONCE} --json"));
    (output.code, output.json())
}

fn field(summary: &Value, name: &str) -> Vec<String> {
    let bugs = summary["bugs"].as_array().unwrap().iter();
    let mut all: Vec<String> = bugs.map(|bug| bug[name].to_string()).collect();
    all.sort();
    all
}

#[test]
fn findings_that_look_like_a_wide_bug_wait_on_disk_and_are_told_apart() {
    let lab = Lab::new();
    lab.z3_with(
        "wrong",
        &format!("has '(check-sat' && {{ has 5150 || has 8086 || has '(div '; }} && {SAYS_SAT}"),
    );
    lab.write("first.smt2", "(assert (= 5150 0))");
    (1..=3).for_each(|number| {
        lab.write(
            &format!("later/{number}.smt2"),
            format!("(assert (= 5150 {number}))"),
        )
    });
    lab.write("later/literal.smt2", "(assert (= 8086 1))");
    fuzz(&lab, "first.smt2 --solver ./wrong --out out");
    let (_, unreduced) = fuzz(&lab, "later --solver ./wrong --out out --no-reduce");
    assert_eq!(
        [&unreduced["queued"], &json!(field(&unreduced, "id").len())],
        [4, 1],
        "{unreduced}"
    );
    assert!(lab.run("bugs out").stdout.contains("4 queued findings"));

    // The listed bug is fixed in this build, and a queued finding is not.
    lab.z3_with("mended", &format!("has 8086 && {SAYS_SAT}"));
    let replayed = lab.run("replay out --solver ./mended");
    assert!(
        replayed.code == 1 && replayed.stderr.contains("still open: 1 finding"),
        "{replayed:?}"
    );

    lab.run("merge all out");
    lab.write("rare.smt2", "(assert (= (div 9 2) 0))");
    let (_, resumed) = fuzz(
        &lab,
        "rare.smt2 --solver ./wrong --out all --reduce-share 100",
    );
    assert_eq!(
        field(&resumed, "details"),
        [r#"["5150"]"#, r#"["8086"]"#, "null"],
        "{resumed}"
    );
    assert_eq!(resumed["queued"], 0);
}

#[test]
fn a_known_bug_excuses_only_what_it_can_have_caused() {
    let lab = Lab::new();
    let [small, other, literal] = ["(= (abs 7) 0)", "(< (abs 7) 0)", "(= 5150 0)"];
    for (name, formula) in [
        ("small", small),
        ("other", other),
        ("literal", literal),
        ("new", "(= 8086 0)"),
    ] {
        lab.write(&format!("{name}.smt2"), format!("(assert {formula})"));
    }
    lab.z3_with(
        "old",
        &format!("{{ has '(abs ' && has '(= ' || has 5150 || has 8086; }} && {SAYS_SAT}"),
    );
    lab.z3_with("new", &format!("has '(abs ' && has '(< ' && {SAYS_SAT}"));
    fuzz(&lab, "small.smt2 literal.smt2 --solver ./old --out known");
    assert_eq!(
        fuzz(
            &lab,
            "small.smt2 literal.smt2 --solver ./old --known known --out a"
        )
        .0,
        0
    );
    assert_eq!(
        fuzz(&lab, "new.smt2 --solver ./old --known known --out b").0,
        1
    );
    assert_eq!(
        fuzz(
            &lab,
            "new.smt2 --solver ./old --known known --out c --no-reduce"
        )
        .0,
        1
    );

    let (code, summary) = fuzz(&lab, "other.smt2 --solver ./new --known known --out d");
    assert_eq!(
        (code, field(&summary, "form")),
        (1, vec![r#"["abs"]"#.to_owned()]),
        "{summary}"
    );
    lab.run("report d --known known");
    assert!(lab.read("d/report/junit.xml").contains(r#"failures="1""#));
    // Nor does it join the fixed bug in that one's own campaign.
    assert_eq!(
        field(&fuzz(&lab, "other.smt2 --solver ./new --out known").1, "id").len(),
        3
    );
}

#[test]
fn a_crash_in_one_run_of_three_is_one_flaky_bug_with_its_rate() {
    let lab = Lab::new();
    lab.z3_with(
        "flaky",
        "has 5150 && echo >> runs && [ $(($(wc -l < runs) % 3)) = 0 ] && kill -SEGV $$",
    );
    for (number, term) in ["(abs x)", "(mod x 2)", "(* x x)", "x"]
        .repeat(3)
        .iter()
        .enumerate()
    {
        lab.write(
            &format!("seeds/{number}.smt2"),
            format!("(declare-const x Int)(assert (> {term} 5150))"),
        );
    }
    let (code, summary) = fuzz(&lab, "seeds --solver ./flaky --out out");
    let [bug] = &summary["bugs"].as_array().unwrap()[..] else {
        panic!("{summary}")
    };
    let [shown, runs] = ["shown", "runs"].map(|name| bug["flaky"][name].as_u64().unwrap());
    assert!(
        code == 1 && bug["count"].as_u64() > Some(1) && (3 * shown).abs_diff(runs) <= 3,
        "{bug}"
    );
    for _ in 0..3 {
        assert_eq!(lab.run("replay out --solver ./flaky").code, 1);
    }
    assert_eq!(lab.run("replay out --solver z3").code, 0);
}

#[test]
fn a_crash_whose_script_then_hangs_is_unconfirmed_after_two_more_runs() {
    let lab = Lab::new();
    lab.z3_with(
        "once",
        "has 5150 && has get-model && { echo >> runs; [ $(wc -l < runs) = 1 ] && kill -SEGV $$; exec sleep 100; }",
    );
    lab.write("a.smt2", "(declare-const x Int)(assert (> x 5150))");
    let (_, summary) = fuzz(&lab, "a.smt2 --solver ./once --timeout 1s");
    assert_eq!(
        (&summary["unconfirmed"], lab.read("runs").len()),
        (&json!(1), 3),
        "{summary}"
    );
}

/// z3 behind a native program, which is what gets reused.
const DIES_IN_STATISTICS: &str = r#"
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
int main(int count, char **words) {
    FILE *script = count > 1 ? fopen(words[count - 1], "r") : NULL;
    if (!script) return execvp("z3", words);
    FILE *z3 = popen("z3 -in", "w");
    char line[4096];
    for (int is_armed = 0; fgets(line, sizeof line, script); fflush(z3)) {
        is_armed |= strstr(line, "5150") != NULL;
        if (is_armed && strstr(line, "all-statistics")) pclose(z3), raise(SIGSEGV);
        fputs(line, z3);
    }
    return pclose(z3) != 0;
}"#;

#[test]
fn a_crash_while_a_reused_process_prints_its_statistics_is_a_bug() {
    let lab = Lab::new();
    lab.compile("solver", DIES_IN_STATISTICS);
    lab.write("a.smt2", "(declare-const x Int)(assert (> x 5150))");
    let (code, summary) = fuzz(&lab, "a.smt2 --solver ./solver --no-reduce");
    assert_eq!(
        (code, &summary["bugs"][0]["site"]),
        (1, &json!("SIGSEGV")),
        "{summary}"
    );
    let trigger = lab.read(summary["bugs"][0]["file"].as_str().unwrap());
    assert!(trigger.contains("(get-info :all-statistics)"));
}

#[test]
fn an_assertion_before_a_hang_is_a_bug() {
    let lab = Lab::new();
    lab.z3_with(
        "stuck",
        r#"has 5150 && { echo "s: a.c:7: f: Assertion \`x' failed." >&2; sleep 99; }"#,
    );
    lab.write("a.smt2", "(declare-const x Int)(assert (> x 5150))");
    let (code, summary) = fuzz(&lab, "a.smt2 --solver ./stuck --no-reduce --timeout 500ms");
    assert_eq!(
        (code, &summary["bugs"][0]["site"]),
        (1, &json!("a.c: x")),
        "{summary}"
    );
}

/// Both faults are SIGSEGV. The second needs less of the input than the first.
const TWO_FAULTS: &str = r#"
#include <stdio.h>
#include <string.h>
char text[1 << 16];
int *volatile nowhere;
int main(int count, char **words) {
    FILE *script = fopen(words[count - 1], "r");
    if (!script) return 1;
    fread(text, 1, sizeof text - 1, script);
    if (strstr(text, "(mod ") && strstr(text, "(abs ")) nowhere[1] = 1;
    if (strstr(text, "(abs ")) nowhere[2] = 2;
    puts("unknown");
}"#;

#[test]
fn a_reduction_stays_with_its_own_crash() {
    let lab = Lab::new();
    lab.compile("solver", TWO_FAULTS);
    lab.write(
        "a.smt2",
        "(declare-const x Int)(assert (> (abs x) 1))(assert (> (mod x 5) 2))(assert (< x 9))(check-sat)",
    );
    assert_eq!(lab.run("reduce a.smt2 b.smt2 --solver ./solver").code, 0);
    let reduced = lab.read("b.smt2");
    assert!(
        reduced.contains("(mod ") && !reduced.contains("(< "),
        "{reduced}"
    );
}
