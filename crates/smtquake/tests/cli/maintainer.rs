//! A maintainer's daily jobs: a pull request, a user's file, and the list of known bugs.

use serde_json::json;

use crate::support::{EACH_SEED_ONCE, Lab};

/// z3 4.8.7 calls it unsat.
const WRONG: &str = "; private\n(declare-const private_x (_ BitVec 4))(declare-const private_y Int)(assert (> private_y 2))
    (assert (bvsmul_noovfl private_x #xf))(assert (= private_x #xf))(check-sat)";
const CRASHES: &str = r#"has 7001 && kill -SEGV $$"#;

#[test]
fn only_what_the_base_lacks_fails_a_pull_request() {
    let lab = Lab::new();
    let seed = |numeral| format!("(declare-const a Int)(assert (> a {numeral}))(check-sat)");
    lab.write("seeds/old.smt2", seed(7001));
    lab.write("seeds/new.smt2", seed(7002));
    lab.z3_with("main", CRASHES);
    lab.z3_with("same", CRASHES);
    lab.z3_with("pr", &format!("{CRASHES}\nhas 7002 && kill -SEGV $$"));
    for reduce in ["", "--no-reduce"] {
        let job = |solver: &str| {
            lab.run(&format!("fuzz seeds --solver ./{solver} --base ./main {EACH_SEED_ONCE} {reduce} --out {solver}{reduce}.out"))
        };
        let (same, changed) = (job("same"), job("pr"));
        assert!(
            same.code == 0 && same.stdout.contains("crash in same and base"),
            "{same:?}"
        );
        assert!(
            changed.code == 1 && changed.stdout.contains("1 new"),
            "{changed:?}"
        );
    }
    let both = lab.run(&format!(
        "fuzz seeds --solver ./main --solver ./same {EACH_SEED_ONCE} --json"
    ));
    assert_eq!(both.json()["bugs"][0]["builds"], json!(["main", "same"]));
    lab.run("fuzz --solver z3 --base cvc5")
        .assert_error("--base is cvc5");
}

#[test]
fn a_file_becomes_a_bug_that_is_accepted_and_dropped_once_fixed() {
    let lab = Lab::new();
    lab.write("user.smt2", WRONG);
    let added = lab.run("add user.smt2 --solver z3@4.8.7 --json");
    let bug = &added.json()["bugs"][0];
    assert_eq!(
        (added.code, &bug["proved"], &bug["reduced"]),
        (1, &json!(true), &json!(true)),
        "{added:?}"
    );
    let id = bug["id"].as_str().unwrap();
    assert_eq!(lab.run("report").code, 0);
    assert!(
        lab.read(&format!("smtquake-out/report/bugs/{id}/report.md"))
            .contains("bvsmul_noovfl")
    );

    assert_eq!(
        lab.run(&format!("known add known.toml smtquake-out {}", &id[..5]))
            .code,
        0
    );
    lab.write(
        "known.toml",
        format!(
            "\u{feff}{}",
            lab.read("known.toml")
                .replace("[[bug]]", "# Seen by us.\n[[bug]]")
                .replace('\n', "\r\n")
        ),
    );
    assert_eq!(lab.run("replay known.toml --solver z3@4.8.7").code, 1);
    lab.run(&format!(
        "known set known.toml {id} --wont-fix --issue https://example.org/7"
    ));
    let list = lab.read("known.toml");
    assert!(
        list.contains("# Seen by us.")
            && list.len() < 1200
            && !list.replace("//example.org/", "").contains('/'),
        "{list}"
    );
    assert_eq!(lab.run("replay known.toml --solver z3@4.8.7").code, 0);
    let again = lab.run("add user.smt2 --solver z3@4.8.7 --known known.toml --out again");
    assert!(
        again.code == 0 && again.stdout.contains("won't fix, https://example.org/7"),
        "{again:?}"
    );

    for (release, left) in [("4.8.7", 1), ("5.5.0", 0)] {
        lab.run(&format!("known prune known.toml --solver z3@{release}"));
        assert_eq!(
            lab.run("known list known.toml --json")
                .json()
                .as_array()
                .unwrap()
                .len(),
            left
        );
    }
    lab.write("bad.toml", "version = 1\n\n[[bug]]\nid = 7");
    lab.run("known list bad.toml").assert_error("bad.toml:4");
}

#[test]
fn a_bug_whose_tactic_is_gone_is_obsolete() {
    let lab = Lab::new();
    lab.write(
        "a.smt2",
        "(declare-const a Int)(assert (> a 7001))(check-sat-using (then reduce-invertible smt))",
    );
    let old = lab.run("solvers install z3@4.8.7 --json").json()[0]["program"].clone();
    lab.z3_with(
        "old",
        &format!("has 7001 && has reduce-invertible && kill -SEGV $$\nexec {old} \"$@\""),
    );
    assert_eq!(lab.run("add a.smt2 --solver ./old").code, 1);
    let replayed = lab.run("replay smtquake-out --solver z3@5.5.0 --json");
    assert_eq!(
        (replayed.code, &replayed.json()[0]["status"]),
        (0, &json!("obsolete")),
        "{replayed:?}"
    );
}

#[test]
fn check_saves_its_witness_and_a_dash_is_a_standard_stream() {
    let (lab, program) = (Lab::new(), env!("CARGO_BIN_EXE_smtquake"));
    lab.write("user.smt2", WRONG);
    let checked = lab.run("check user.smt2 --solver z3@4.8.7 --json").json();
    let witness = checked["findings"][0]["witness_file"].as_str().unwrap();
    assert_eq!(
        lab.shell(&format!(
            "{program} eval - --model {witness} --json < user.smt2"
        ))
        .json()["value"],
        "true"
    );
    let piped = lab.shell(&format!(
        "cat user.smt2 | {program} check - --solver z3@4.8.7 --quiet"
    ));
    assert!(
        piped.code == 1 && piped.stderr.is_empty() && piped.stdout.contains("define-fun private_x"),
        "{piped:?}"
    );
    let reduced = lab.shell(&format!(
        "cat user.smt2 | {program} reduce - - --solver z3@4.8.7 --anonymize --max-calls 1 --quiet"
    ));
    assert!(
        reduced.stdout.contains("(bvsmul_noovfl s1")
            && !reduced.stdout.contains("private")
            && !lab.path("-").exists(),
        "{reduced:?}"
    );
}

#[test]
fn bisect_names_builds_and_stops_at_a_wrong_path() {
    let lab = Lab::new();
    lab.write("user.smt2", WRONG);
    let programs = lab.run("solvers install z3@4.8.7 z3@5.5.0 --json").json();
    let output = lab.run(&format!(
        "bisect user.smt2 --solver {} --solver {}",
        programs[0]["program"], programs[1]["program"]
    ));
    assert!(
        output.stdout.contains("first fixed: z3 5.5.0 at /")
            && output.stdout.contains("the bug may be older"),
        "{output:?}"
    );
    lab.shell("git init -q r && cd r && for n in 1 2 3; do git -c user.name=t -c user.email=t@example.org commit -q --allow-empty -m \"Step $n\"; done");
    let bisect = |build: &str| {
        lab.run(&format!(
            "bisect user.smt2 --git r --cache builds --build '{build}' --solver z3"
        ))
    };
    let wrong = bisect("true");
    wrong.assert_error("has no `z3`");
    assert_eq!(wrong.stderr.matches("building").count(), 1);
    assert!(
        bisect(&format!("ln -s {} z3", programs[0]["program"]))
            .stdout
            .contains("(Step 1)")
    );
}

#[test]
fn the_manual_page_has_every_command() {
    let page = Lab::new().run("man").stdout;
    assert!(
        [
            ".TH smtquake",
            "SMTQUAKE COMPARE",
            "SMTQUAKE KNOWN PRUNE",
            "\\-\\-base"
        ]
        .iter()
        .all(|it| page.contains(it))
    );
}
