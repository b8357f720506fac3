//! What `report` claims, the regression tests that it writes, and whose files it replaces.

mod regressions;
pub mod stored;
mod suites;

use std::fs;

use crate::support::Lab;
use stored::{ID, read_if_there, report, store};

/// A campaign `out` with one wrong `unsat`.
fn lab() -> Lab {
    let lab = Lab::new();
    lab.flipping_solver();
    let script = "(declare-const n Int)(assert (> n 1))(check-sat)";
    store(
        &lab,
        lab.path("flip").to_str().unwrap(),
        script,
        Some("((define-fun n () Int 2))"),
    );
    lab
}

/// Gives the campaign a copy of its bug under another id.
fn copy_bug(lab: &Lab, id: &str) {
    lab.shell(&format!(
        "cd out/bugs && cp -r {ID} {id} && sed -i s/{ID}/{id}/ {id}/bug.json"
    ));
}

fn listing(lab: &Lab, folder: &str) -> String {
    lab.shell(&format!(
        "cd {folder} && find . ! -type d -exec cksum {{}} + | sort"
    ))
    .stdout
}

#[test]
fn only_our_own_unedited_files_are_replaced_or_removed() {
    let lab = lab();
    let (noted, bare) = ("aaaaaaaaaaaa", "bbbbbbbbbbbb");
    copy_bug(&lab, noted);
    copy_bug(&lab, bare);
    lab.run("report out");
    let theirs = [
        "notes.md",
        "bugs/x/draft.md",
        &format!("bugs/{ID}/report.md"),
        &format!("bugs/{noted}/input.smt2"),
    ];
    theirs
        .iter()
        .for_each(|name| lab.write(&format!("out/report/{name}"), "mine"));
    lab.shell(&format!("rm -r out/bugs/{noted} out/bugs/{bare}"));

    for _ in 0..2 {
        let output = lab.run("report out --json");
        let ours = format!("out/report/bugs/{ID}/report.new.md");
        assert!(
            output.code == 0 && output.stderr.contains(&format!("ours is {ours}")),
            "{output:?}"
        );
        assert_eq!(output.json()["reports"][0], ours);
        let report = lab.read(&ours);
        assert!(report.starts_with("# Unsat on a satisfiable formula"));
    }
    assert!(
        theirs
            .iter()
            .all(|name| lab.read(&format!("out/report/{name}")) == "mine")
    );
    assert_eq!(
        lab.shell(&format!("ls out/report/bugs/{noted}")).stdout,
        "input.smt2\n"
    );
    assert!(!lab.path(&format!("out/report/bugs/{bare}")).exists());
    assert!(lab.read("out/report/summary.md").contains("1 new bug\n"));
}

#[test]
fn nothing_is_written_through_a_link() {
    let lab = lab();
    lab.write("elsewhere/summary.md", "mine");
    lab.shell("ln -s ../elsewhere out/report");
    lab.run("report out").assert_error("out/report is a link");
    lab.shell("rm out/report; mkdir out/report; cd out/report; ln -s ../../elsewhere bugs; ln -s ../../elsewhere/summary.md");
    lab.run("report out")
        .assert_error("nothing is written in out/report/bugs");
    assert_eq!(
        lab.shell("ls elsewhere; cat elsewhere/*").stdout,
        "summary.md\nmine"
    );
    assert!(
        lab.path("out/report/summary.md").is_symlink()
            && lab.path("out/report/summary.new.md").is_file()
    );
}

#[test]
fn a_report_that_cannot_be_written_leaves_the_old_one() {
    let lab = lab();
    report(&lab);
    let before = listing(&lab, "out/report");
    copy_bug(&lab, "aaaaaaaaaaaa");
    lab.shell(&format!("rm -r out/bugs/{ID}"));
    // No file may pass 4 KiB, and the page does.
    let limited = format!(
        "trap '' XFSZ; ulimit -f 8; exec {} report out",
        env!("CARGO_BIN_EXE_smtquake")
    );
    lab.shell(&limited)
        .assert_error("the old report is as it was");
    assert_eq!(listing(&lab, "out/report"), before);
}

#[test]
fn a_report_with_no_record_is_refreshed_and_nothing_of_it_is_lost() {
    let lab = lab();
    let (drafted, gone) = ("aaaaaaaaaaaa", "bbbbbbbbbbbb");
    copy_bug(&lab, drafted);
    copy_bug(&lab, gone);
    lab.run("report out");
    let old_summary = lab.read("out/report/summary.md");
    lab.shell(&format!("rm -r out/report/.smtquake-report.json out/bugs/{gone}; echo mine >> out/report/bugs/{drafted}/report.md"));
    lab.write(&format!("out/report/bugs/{ID}/notes.md"), "mine");

    let output = lab.run("report out --json");
    assert_eq!(
        output.json()["kept"],
        serde_json::json!([format!("out/report/bugs/{drafted}/report.md")])
    );
    assert!(
        lab.read(&format!("out/report/bugs/{drafted}/report.md"))
            .ends_with("mine\n")
    );
    assert_eq!(lab.read(&format!("out/report/bugs/{ID}/notes.md")), "mine");
    assert!(!lab.path(&format!("out/report/bugs/{gone}")).exists());
    assert!(lab.read("out/report/summary.md").contains("2 new bugs"));
    assert_eq!(lab.read("out/report/previous-1/summary.md"), old_summary);
}

#[test]
fn a_damaged_bug_is_named_and_blocks_no_other() {
    let lab = lab();
    let [lost, emptied, wrong] = ["aaaaaaaaaaaa", "bbbbbbbbbbbb", "cccccccccccc"];
    [lost, emptied, wrong]
        .iter()
        .for_each(|id| copy_bug(&lab, id));
    lab.run("report out");
    fs::remove_file(lab.path(&format!("out/bugs/{lost}/trigger-1.smt2"))).unwrap();
    lab.write(&format!("out/bugs/{emptied}/trigger-1.smt2"), "");
    lab.write(
        &format!("out/bugs/{wrong}/trigger-1.model"),
        "((define-fun n () Int 0))",
    );

    let output = lab.run("report out --json");
    assert_eq!(output.json()["reports"].as_array().unwrap().len(), 4);
    for id in [lost, emptied, wrong] {
        output.assert_error(&format!("bug {id} is damaged: "));
        let text = lab.read(&format!("out/report/bugs/{id}/report.md"));
        assert!(
            text.contains("**Damaged:**") && !text.contains("witness satisfies"),
            "{text}"
        );
    }
    assert_eq!(
        lab.read("out/report/summary.md")
            .matches("its files are damaged")
            .count(),
        3
    );
    let input = lab.read(&format!("out/report/bugs/{lost}/input.smt2"));
    assert!(input.contains("(> n 1)"));
    let report = lab.read(&format!("out/report/bugs/{ID}/report.md"));
    assert!(report.contains("witness satisfies"));
}

#[test]
fn a_wrong_value_is_not_called_a_false_model() {
    let lab = Lab::new();
    lab.stand_in("miscounts", r#"z3 "$@" | sed 's/^((n 5))/((n 6))/'"#);
    let script = "(set-option :produce-models true)(declare-const n Int)(assert (< 4 n 6))(check-sat)(get-model)(get-value (n))";
    store(&lab, lab.path("miscounts").to_str().unwrap(), script, None);
    let folder = report(&lab);
    let text = lab.read(&format!("{folder}/report.md"));
    assert!(
        text.starts_with("# Inconsistent reply to get-value") && !text.contains("unsat"),
        "{text}"
    );
    assert_eq!(
        read_if_there(&lab, &format!("{folder}/asserted.smt2")),
        None
    );
}

#[test]
fn a_model_in_escapes_that_the_solver_misreads_is_not_asserted() {
    let lab = Lab::new();
    let empty = "(str.substr (str.substr w 1 (- (str.len w) 1)) 1 (- (str.len (str.substr w 1 (- (str.len w)))) 1))";
    let script = format!(
        "(set-option :produce-models true)(declare-const w String)(assert (= \"k\" {empty}))(check-sat)(get-model)"
    );
    store(&lab, "z3@4.8.7", &script, None);
    let text = lab.read(&format!("{}/report.md", report(&lab)));
    assert!(
        text.contains(r"\x00")
            && text.contains("no script with the model asserted: the model needs string escapes")
    );
}
