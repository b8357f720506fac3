use serde_json::{Value, json};

use crate::gallery::triggers;
use crate::support::Lab;

const SCRIPT: &str =
    "(set-logic QF_LIA)(declare-const n Int)(assert (= (* 3 n) 370371))(check-sat)";
const GOOD: &str = r#"exec z3 "$@""#;
const BAD: &str = r#"z3 "$@" | sed 's/^sat$/unsat/'"#;
const REJECTING: &str = r#"echo '(error "line 1 column 1: unsupported")'"#;

fn ends(bisected: &Value) -> [&Value; 2] {
    [&bisected["first_bad"], &bisected["first_fixed"]]
}

#[test]
fn goes_through_solvers_in_the_order_given() {
    let lab = Lab::new();
    lab.write("a.smt2", SCRIPT);
    let builds = [GOOD, REJECTING, BAD, REJECTING, BAD, GOOD, BAD];
    for (number, body) in builds.iter().enumerate() {
        lab.stand_in(&format!("v{number}"), body);
    }
    let bisect = |numbers: &[u8]| {
        let solvers: String = numbers
            .iter()
            .map(|number| format!(" --solver ./v{number}"))
            .collect();
        lab.run(&format!("bisect a.smt2 --json{solvers}"))
    };
    let all = bisect(&[0, 1, 2, 3, 4, 5, 6]);
    assert_eq!(
        (all.code, ends(&all.json())),
        (1, [&json!("v2"), &json!("v5")])
    );
    assert_eq!(all.json()["maybe_bad"], json!(["v1"]));
    assert_eq!(ends(&bisect(&[2, 3]).json()), [&json!("v2"), &json!(null)]);
    let none = bisect(&[0, 5]);
    assert_eq!((none.code, ends(&none.json())), (0, [&json!(null); 2]));
    bisect(&[1, 3]).assert_error("every build was skipped");
    bisect(&[]).assert_error("name the builds");
}

#[test]
fn lists_the_options_under_which_a_bug_goes_away() {
    let lab = Lab::new();
    let trigger = |name: &str| triggers().into_iter().find(|it| it.path.ends_with(name));
    lab.write(
        "a.smt2",
        trigger("z3-horn-inlining-model.smt2").unwrap().text,
    );
    let found = lab.run("bisect a.smt2 --solver z3@5.5.0 --options 'fp.xform.inline*' --json");
    assert_eq!(
        (found.code, &found.json()["good"]),
        (
            1,
            &json!([
                "fp.xform.inline_eager=false",
                "fp.xform.inline_linear=false"
            ])
        )
    );
    lab.run("bisect a.smt2 --solver z3@5.5.0 --options nothing")
        .assert_error("lists no option that matches `nothing`");

    lab.write("a.smt2", SCRIPT);
    let right = lab.run("bisect a.smt2 --solver z3@5.5.0 --options");
    assert_eq!((right.code, &*right.stdout), (0, "z3@5.5.0 shows no bug\n"));
}

#[test]
fn an_option_that_only_makes_the_solver_give_up_is_no_way_round() {
    let lab = Lab::new();
    lab.write("a.smt2", SCRIPT);
    lab.z3_with(
        "faulty",
        r#"has 370371 && has relevancy\ 0 && echo unknown && exit
        has 370371 && ! has relevancy\ 1 && kill -SEGV $$"#,
    );
    let found = lab
        .run("bisect a.smt2 --solver ./faulty --options smt.relevancy --json")
        .json();
    assert_eq!(
        [&found["good"], &found["skipped"]],
        [&json!(["smt.relevancy=1"]), &json!(["smt.relevancy=0"])]
    );
}

#[test]
fn finds_the_commits_around_a_broken_one_and_leaves_the_checkout_alone() {
    let lab = Lab::new();
    lab.write("a.smt2", SCRIPT);
    let git = |line: &str| {
        lab.shell(&format!(
            "cd repo && git -c user.name=t -c user.email=t@example.org {line}"
        ))
        .stdout
    };
    let history = [
        GOOD, GOOD, GOOD, GOOD, BAD, BAD, "broken", BAD, BAD, GOOD, GOOD, "broken", GOOD,
    ];
    let mut commits = Vec::new();
    for (number, body) in history.iter().enumerate() {
        lab.write("repo/solver.in", format!("#!/bin/sh\n# {number}\n{body}\n"));
        git("init -q && git add solver.in");
        git("commit -qm next");
        commits.push(json!(git("rev-parse HEAD").trim()));
    }
    lab.write("repo/solver.in", "work in progress");
    let state =
        || git("status --porcelain --branch && git diff && git reflog && git worktree list");
    let before = state();

    let build = format!(
        "echo >> {}; ! grep -q broken solver.in && install solver.in solver",
        lab.path("builds").display()
    );
    let bisect = |flags: &str| {
        lab.run(&format!(
            "bisect a.smt2 --git repo --build '{build}' --cache cache --json {flags}"
        ))
    };
    let output = bisect("--solver ./solver");
    assert_eq!(
        ends(&output.json()),
        [&commits[4], &commits[9]],
        "{output:?}"
    );
    assert!(
        output.stderr.contains("skipped (the build failed"),
        "{output:?}"
    );
    let builds = lab.read("builds").len();
    assert!(builds < history.len());

    assert_eq!(ends(&bisect("").json()), [&commits[4], &commits[9]]);
    assert_eq!((lab.read("builds").len(), state()), (builds, before));
    assert_eq!(
        ends(&bisect("--range HEAD~7..HEAD~4").json()),
        [&commits[5], &json!(null)]
    );
    bisect("--range nowhere").assert_error("nowhere");
}

#[test]
fn a_bug_that_came_back_names_the_build_that_brought_it() {
    let lab = Lab::new();
    lab.flipping_solver();
    lab.write("a.smt2", "(declare-const x Int)(assert (> x 0))(check-sat)");
    let output = lab.run("bisect a.smt2 --solver a=./flip --solver b=z3 --solver c=./flip --solver d=./flip --json").json();
    assert_eq!(
        ["first_bad", "first_fixed", "bad_again"].map(|it| &output[it]),
        ["a", "b", "c"]
    );
}
