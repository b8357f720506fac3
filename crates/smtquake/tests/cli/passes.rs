//! Exit status 0, and the word `fixed`, mean that something was tested.

use serde_json::json;

use crate::support::{EACH_SEED_ONCE, Lab};

fn lab() -> Lab {
    let lab = Lab::new();
    lab.write(
        "a.smt2",
        "(set-logic ALL)(declare-const x Int)(assert (or (= x 5150) (< x 0)))(check-sat)",
    );
    lab.z3_with("brittle", "has 5150 && kill -SEGV $$");
    lab.stand_in(
        "dead",
        "echo 'error while loading shared libraries: libz3.so' >&2; exit 127",
    );
    lab
}

#[test]
fn a_solver_that_does_not_start_is_named_with_its_own_message() {
    let lab = lab();
    for (solver, message) in [
        ("./dead", "libz3.so"),
        ("'z3 smt.arith.slover=2'", "slover"),
        ("true", "prints nothing"),
    ] {
        for command in [
            "fuzz a.smt2 --tests 1",
            "check a.smt2",
            "generate a.smt2 --out cases",
            "grammar check ints",
        ] {
            let output = lab.run(&format!("{command} --solver {solver}"));
            output.assert_error("does not start");
            output.assert_error(message);
        }
    }
}

#[test]
fn a_campaign_with_hardly_an_answer_is_no_pass() {
    let lab = lab();
    for (name, word, counted) in [
        ("shy", "unknown", "4 unknown"),
        ("odd", "perhaps", "4 unreadable"),
    ] {
        lab.z3_with(name, &format!("has ' x ' && exec echo {word}"));
        let output = lab.run(&format!(
            "fuzz a.smt2 --solver ./{name} --strategy opfuzz --layer none --tests 4 --out {name}-out"
        ));
        output.assert_error("answered sat or unsat in only 0 of 4 tests");
        assert!(
            output.stdout.contains(counted) && !output.stdout.contains("no bug found"),
            "{output:?}"
        );
    }
    lab.run("bugs shy-out").assert_error("not tested");
    lab.run("report shy-out");
    let junit = lab.read("shy-out/report/junit.xml");
    assert!(junit.contains(r#"errors="1""#));
    let page = lab.read("shy-out/report/index.html");
    assert!(page.contains("<h1>Not tested</h1>"));
    lab.run("fuzz a.smt2 --solver z3 --strategy identity --shard 2/2")
        .assert_error("no test was run");
}

#[test]
fn a_solver_that_is_deleted_during_the_run_is_no_pass() {
    let lab = lab();
    lab.z3_with(
        "fleeting",
        r#"has '(assert (or' && has get-model && rm "$0""#,
    );
    let output = lab.run(&format!(
        "fuzz a.smt2 --solver ./fleeting {EACH_SEED_ONCE} --tests 1"
    ));
    output.assert_error("fleeting was removed");
}

#[test]
fn a_file_that_every_solver_rejects_is_no_pass() {
    let lab = lab();
    lab.write(
        "bags.smt2",
        "(set-logic ALL)(declare-const b (Bag Int))(check-sat)",
    );
    lab.run("check a.smt2 bags.smt2 --solver z3")
        .assert_error("bags.smt2: not tested: every solver rejects it");
    let output = lab.run("check bags.smt2 --solver z3 --solver cvc5");
    assert!(
        output.code == 0
            && output
                .stdout
                .contains("not judged: z3: the check: it refused"),
        "{output:?}"
    );
}

#[test]
fn every_command_takes_its_solver_from_the_settings_and_names_it() {
    let lab = lab();
    lab.write(
        "smtquake.toml",
        "solver = ['./brittle']\nout = 'kept'\ntests = 1\nstrategy = ['identity']\ntimeout = '20s'",
    );
    let named = format!("solver brittle: {} (z3 4.", lab.path("brittle").display());
    for (line, code) in [
        ("fuzz a.smt2 --no-reduce", 1),
        ("check a.smt2", 1),
        ("reduce a.smt2 b.smt2", 0),
        ("replay kept", 1),
        ("bisect a.smt2", 1),
        ("generate a.smt2 --count 1 --out cases", 0),
    ] {
        let output = lab.run(line);
        assert!(
            output.code == code && output.stderr.contains(&named),
            "{line}: {output:?}"
        );
    }
    assert_eq!([lab.run("bugs").code, lab.run("report").code], [1, 0]);
    assert_eq!(
        [
            lab.run("check a.smt2 --no-config").code,
            lab.run("check a.smt2 --solver z3").code
        ],
        [0, 0]
    );
    assert_eq!(lab.run("reduce a.smt2 c.smt2 grep -c 5150").code, 0);
}

#[test]
fn replay_says_fixed_only_after_the_same_test() {
    let lab = lab();
    lab.z3_with(
        "picky",
        r#"case "$*" in *smt.arith.solver=2*) has 5150 && kill -SEGV $$;; esac"#,
    );
    lab.run(&format!(
        "fuzz a.smt2 --solver './picky smt.arith.solver=2' {EACH_SEED_ONCE} --out out"
    ));
    let replay = |flags: &str| {
        let bug = &lab.run(&format!("replay out {flags} --json")).json()[0];
        format!(
            "{} {}",
            bug["status"].as_str().unwrap(),
            bug["reason"].as_str().unwrap_or("-")
        )
    };
    assert_eq!(
        [replay("--solver ./picky"), replay("--solver z3")],
        ["open -", "fixed -"]
    );
    assert!(replay("--solver cvc5").starts_with("open it is a bug of z3"));
    assert!(replay("").contains("name the build with --solver"));
    lab.z3_with("half", "[ -f \"$file\" ] && exec ./dead");
    assert!(replay("--solver ./half").contains("libz3.so"));
    lab.shell("truncate -s 0 out/bugs/*/*.smt2");
    assert!(replay("--solver z3").contains("is not the script that was stored"));
}

#[test]
fn a_wrong_unsat_whose_witness_is_lost_is_not_fixed() {
    let lab = lab();
    lab.flipping_solver();
    lab.write(
        "narrow.smt2",
        "(set-logic QF_SLIA)(declare-const n Int)(assert (= (str.from_int n) \"123457\"))",
    );
    lab.run(&format!(
        "fuzz narrow.smt2 --solver ./flip {EACH_SEED_ONCE} --no-reduce --out out"
    ));
    lab.shell("truncate -s 0 out/bugs/*/*.model");
    let bug = &lab.run("replay out --solver ./flip --json").json()[0];
    assert_eq!(bug["status"], "open");
    assert!(
        bug["reason"]
            .as_str()
            .unwrap()
            .starts_with("it answers unsat"),
        "{bug}"
    );
}

#[test]
fn a_fault_that_no_release_has_was_fixed_in_none() {
    let lab = lab();
    lab.run("solvers install z3@4.8.7 z3@5.5.0");
    let summary = lab
        .run(&format!(
            "fuzz a.smt2 --solver ./brittle {EACH_SEED_ONCE} --json"
        ))
        .json();
    let bug = &summary["bugs"][0];
    assert_eq!(
        [&bug["reduced"], &bug["fixed_in"]],
        [&json!(true), &json!(null)]
    );
    let releases = bug["releases"].as_array().unwrap();
    assert!(
        releases.len() > 1 && releases.iter().all(|release| release["status"] != "bad"),
        "{bug}"
    );
}
