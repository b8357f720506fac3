use serde_json::{Value, json};

use crate::page::browser::Browser;
use crate::support::Lab;

const UNSAT: &str = "(declare-const a Int)(declare-const b Int)(assert (< a b))(assert (> (+ a b) 5))(assert (< b a))";
/// Burns processor time in the shell itself, for as long as it is let.
const BUSY: &str = "while :; do :; done";

/// Each file has a numeral by which `./new` knows it, also when it is shuffled, renamed or reduced.
fn lab(files: &[(&str, u32)], new: &str) -> Lab {
    let lab = Lab::new();
    for (name, numeral) in files {
        lab.write(
            &format!("q/{name}.smt2"),
            format!("{UNSAT}(assert (distinct a {numeral}))(check-sat)"),
        );
    }
    lab.z3_with("new", new);
    lab
}

fn classes(results: &Value) -> Vec<String> {
    let files = results["files"].as_array().unwrap().iter();
    files
        .map(|it| {
            format!(
                "{} {}",
                it["class"].as_str().unwrap(),
                it["file"].as_str().unwrap()
            )
        })
        .collect()
}

#[test]
fn each_change_is_classed_and_its_commands_work() {
    let lab = lab(
        &[
            ("same", 1),
            ("lost", 7001),
            ("crash", 7002),
            ("rejected", 7003),
            ("wrong", 7004),
            ("brittle", 7005),
        ],
        r#"has 7001 && { echo unknown; exit; }
           has 7002 && kill -SEGV $$
           has 7003 && { echo '(error "no such thing")'; exit 1; }
           has 7004 && { echo sat; exit; }
           has "(> (+ a b) 5))(assert (< b a))(assert (distinct a 7005" && { echo unknown; exit; }"#,
    );
    let output = lab.run("compare q --solver old=z3 --solver ./new --json");
    let results = output.json();
    let expected = ["wrong", "crash", "rejected", "lost"].map(|it| format!("{it} q/{it}.smt2"));
    assert_eq!(
        classes(&results),
        [
            &expected[..],
            &["unstable q/brittle.smt2".into(), "same q/same.smt2".into()]
        ]
        .concat()
    );
    assert_eq!(
        (
            output.code,
            &results["files"][0]["checks"][0]["finding"]["solver"]
        ),
        (1, &json!("new"))
    );
    for file in &results["files"].as_array().unwrap()[..4] {
        let [reduced, bisected] = [0, 1].map(|it| {
            lab.run(
                &file["commands"][it]
                    .as_str()
                    .unwrap()
                    .replace("smtquake ", "")
                    .replace("--kind", "--json --kind"),
            )
        });
        assert!(
            reduced.json()["bytes_out"].as_u64() < Some(125),
            "{reduced:?}"
        );
        assert_eq!(bisected.json()["first_bad"], "new", "{bisected:?}");
    }
    assert!(
        lab.read("smtquake-compare/junit.xml")
            .contains(r#"tests="6" failures="4" errors="0" skipped="1""#)
    );
    assert!(
        lab.read("smtquake-compare/results.csv")
            .contains("q/lost.smt2,0,lost,unsat,unknown,")
    );

    let back = lab.run("compare q --solver ./new --solver z3");
    assert!(
        back.code == 0 && back.stdout.contains("fixed: q/wrong.smt2"),
        "{back:?}"
    );
    let alone = lab.run("compare q/brittle.smt2 q/same.smt2 --solver ./new --json");
    assert_eq!(
        classes(&alone.json()),
        ["unstable q/brittle.smt2", "same q/same.smt2"]
    );
}

#[test]
fn a_slowdown_is_reduced_and_bisected_and_waiting_is_none() {
    let lab = lab(
        &[("slow", 7001), ("waits", 7002)],
        &format!("has 7001 && {BUSY}; has 7002 && sleep 0.4"),
    );
    let flags = "--solver z3 --solver ./new --slow-margin 150ms";
    let results = lab
        .run(&format!(
            "compare q {flags} --timeout 0.3s --variations 1 --json"
        ))
        .json();
    assert_eq!(classes(&results), ["lost q/slow.smt2", "same q/waits.smt2"]);
    let reduced = lab.run(&format!(
        "reduce q/slow.smt2 small.smt2 {flags} --kind slow --timeout 0.3s --max-calls 60"
    ));
    assert!(
        reduced.code == 0 && lab.read("small.smt2").len() < 100,
        "{reduced:?}"
    );
    let bisected = lab.run(&format!(
        "bisect small.smt2 {flags} --oracle slow --timeout 0.3s --json"
    ));
    assert_eq!(
        (bisected.code, &bisected.json()["first_bad"]),
        (1, &json!("new"))
    );
}

#[test]
fn files_go_as_they_are_and_nothing_is_run_twice() {
    let lab = Lab::new();
    let text = "; mine\n(set-option :smt.mbqi false)(declare-fun f (Int) Int)\n(assert (forall ((x Int)) (! (> (f x) x) :pattern ((f x)))))\n(assert (< (f 3) 0))";
    lab.write("q/a.smt2", format!("{text}(check-sat)"));
    lab.write("q/broken.smt2", "(assert\n(");
    for name in ["old", "new", "newer"] {
        lab.z3_with(name, &format!(r#"has mine && cat "$file" >> {name}.log"#));
    }
    lab.run("compare q --solver ./old --solver ./new")
        .assert_error("q/broken.smt2:");
    for candidate in ["new", "newer"] {
        let output = lab.run(&format!(
            "compare q/a.smt2 --solver ./old --solver ./{candidate}"
        ));
        assert!(
            output.code == 0
                && output
                    .stdout
                    .contains("1 baseline result from an earlier run"),
            "{output:?}"
        );
    }
    for name in ["old", "new", "newer"] {
        assert_eq!(lab.read(&format!("{name}.log")).matches(text).count(), 1);
    }
    lab.run("compare q --solver z3 --out q")
        .assert_error("neither empty nor");
    lab.write("none.smt2", "(assert p)");
    lab.run("compare none.smt2 --solver z3 --solver z3")
        .assert_error("not tested");
}

#[test]
fn a_real_wrong_answer_is_laid_to_the_guilty_release() {
    let lab = Lab::new();
    lab.write(
        "a.smt2",
        "(declare-const x (_ BitVec 4))(assert (bvsmul_noovfl x #xf))(assert (= x #xf))(check-sat)",
    );
    let class = |old, new| {
        let output = lab.run(&format!(
            "compare a.smt2 --solver {old} --solver {new} --json"
        ));
        let check = &output.json()["files"][0]["checks"][0];
        (
            output.code,
            check["class"].clone(),
            check["finding"]["solver"].clone(),
        )
    };
    assert_eq!(
        class("z3@4.8.7", "z3@5.5.0"),
        (0, json!("fixed"), json!("z3@4.8.7"))
    );
    assert_eq!(
        class("z3@5.5.0", "z3@4.8.7"),
        (1, json!("wrong"), json!("z3@4.8.7"))
    );
}

#[test]
fn the_page_plots_sorts_and_keeps_names_as_text() {
    let lab = lab(
        &[("b<img src=x>", 1), ("c", 7001), ("a", 2)],
        "has 7001 && { echo unknown; exit; }",
    );
    assert_eq!(
        lab.run("compare q --solver z3 --solver ./new --variations 0")
            .code,
        1
    );
    let browser = Browser::start(&lab);
    browser.open(&format!(
        "file://{}",
        lab.path("smtquake-compare/index.html").display()
    ));
    let names = "[...document.querySelectorAll('tbody tr')].map(row => row.cells[1].dataset.key)";
    assert_eq!(browser.value(names)[0], "q/c.smt2");
    browser.value("document.querySelectorAll('th')[1].click()");
    assert_eq!(
        browser.value(names),
        json!(["q/a.smt2", "q/b<img src=x>.smt2", "q/c.smt2"])
    );
    let counts = "['#scatter circle', '#cactus polyline', 'img'].map(it => document.querySelectorAll(it).length)";
    assert_eq!(browser.value(counts), json!([3, 2, 0]));
}
