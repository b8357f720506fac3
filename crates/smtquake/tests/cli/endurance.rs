//! Campaigns that are killed, run out of disk, or meet a solver that misbehaves.

use std::process::Stdio;
use std::time::Duration;

use serde_json::Value;
use smtquake_lang::Rng;

use crate::support::{Lab, wait_until};

const SEED: &str =
    "(declare-const a Int)(declare-const b Int)(assert (or (< a b) (= (+ a 3) (* 2 b))))";

fn lab() -> Lab {
    let lab = Lab::new();
    lab.write("seed.smt2", SEED);
    lab.flipping_solver();
    lab
}

fn bugs(lab: &Lab, folder: &str) -> Vec<Value> {
    lab.run(&format!("bugs {folder} --json"))
        .json()
        .as_array()
        .unwrap()
        .clone()
}

fn tests(lab: &Lab) -> u64 {
    let record =
        std::fs::read_to_string(lab.path("smtquake-out/campaign.json")).unwrap_or("{}".into());
    serde_json::from_str::<Value>(&record).unwrap()["totals"]["tests"]
        .as_u64()
        .unwrap_or(0)
}

#[test]
fn kills_lose_no_printed_bug_and_leave_nothing_behind() {
    let (lab, mut rng, mut printed) = (lab(), Rng::new(1), Vec::new());
    std::fs::create_dir(lab.path("tmp")).unwrap();
    for round in 0..6 {
        let mut command =
            lab.command("fuzz seed.smt2 --solver ./flip --solver z3 --reduce-share 10 --time 20s");
        command
            .env("TMPDIR", lab.path("tmp"))
            .stdout(std::fs::File::create(lab.path("printed")).unwrap());
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();
        wait_until("a bug is printed", || {
            round > 0 || lab.read("printed").contains("bug ")
        });
        std::thread::sleep(Duration::from_millis(rng.below(1200) as u64));
        child.kill().and_then(|()| child.wait()).unwrap();
        printed.extend(
            lab.read("printed")
                .lines()
                .filter_map(|line| Some(line.strip_prefix("bug ")?[..12].to_owned())),
        );
        wait_until("the temporary files are gone", || {
            lab.path("tmp").read_dir().unwrap().next().is_none()
        });
        let marker = format!("TMPDIR={}", lab.path("tmp").display());
        wait_until("the solvers are gone", || {
            lab.shell(&format!("grep -lsz '^{marker}$' /proc/[0-9]*/environ"))
                .stdout
                .is_empty()
        });
    }
    lab.run("fuzz seed.smt2 --solver z3 --tests 1");
    let bugs = bugs(&lab, "smtquake-out");
    for id in printed {
        assert!(
            bugs.iter().any(|bug| bug["id"] == *id
                || bug["aliases"]
                    .as_array()
                    .unwrap()
                    .contains(&id.clone().into())),
            "{id}"
        );
    }
    assert!(
        bugs.iter()
            .all(|bug| lab.path(bug["file"].as_str().unwrap()).is_file())
    );
    assert_eq!(lab.shell("find smtquake-out -name '.part-*'").stdout, "");
}

#[test]
fn a_campaign_that_cannot_write_stops_whole_and_resumes() {
    let lab = lab();
    let line = "fuzz seed.smt2 --solver ./flip --strategy storm --layer none --no-reduce --jobs 1";
    lab.run(&format!("{line} --tests 3"));
    let before = bugs(&lab, "smtquake-out");
    // Past this size a write fails as on a full disk.
    let full = lab.shell(&format!(
        "trap '' XFSZ; ulimit -f 1; {} {line} --tests 50",
        env!("CARGO_BIN_EXE_smtquake")
    ));
    full.assert_error("File too large");
    assert_eq!(bugs(&lab, "smtquake-out"), before);
    assert_eq!(
        lab.run(&format!("{line} --tests 3 --json")).json()["totals"]["tests"],
        6
    );
}

#[test]
fn the_disk_cap_drops_all_but_each_bug_s_smallest_trigger() {
    let lab = lab();
    lab.stand_in(
        "wordy",
        r#"./flip "$@"; [ -f "$1" ] && yes ';' | head -c 300000 >&2"#,
    );
    let line =
        "fuzz seed.smt2 --solver ./wordy --strategy storm --layer none --no-reduce --rng-seed 1";
    lab.run(&format!("{line} --tests 15"));
    let before = bugs(&lab, "smtquake-out");
    let triggers = || {
        let listed = lab.shell("ls smtquake-out/bugs/*/*.smt2");
        listed.stdout.lines().count()
    };
    assert!(triggers() > 3);
    lab.run("fuzz seed.smt2 --solver z3 --strategy identity --max-disk 1");
    assert!(triggers() <= 3.max(before.len()));
    assert_eq!(bugs(&lab, "smtquake-out"), before);
    assert!(
        before
            .iter()
            .all(|bug| lab.by_hand(bug).stdout.starts_with("unsat"))
    );
}

#[test]
fn a_solver_that_misbehaves_neither_stops_the_campaign_nor_makes_a_bug() {
    let lab = lab();
    let faults = [
        "exec sleep 999",
        "exec yes sat",
        "setsid sleep 999 & sleep 999 & exec z3 \"$@\"",
        "exec python3 -c 'hog = b\"x\" * (1 << 30); input(open(0).read())'",
        "exec <&- >&- 2>&-; sleep 999",
        "kill -KILL $$",
    ];
    for fault in faults {
        lab.stand_in("moody", &format!("grep -qs '(declare-.* a .*Int)$' -- \"$1\" && grep -qs get-model -- \"$1\" && mkdir done && {{ {fault}; }}\nexec z3 \"$@\""));
        let output = lab.run("fuzz seed.smt2 --solver ./moody --strategy storm --layer none --tests 6 --timeout 500ms --memory 200 --json");
        assert_eq!(
            (output.code, output.json()["tests"].as_u64()),
            (0, Some(6)),
            "{fault}: {output:?}"
        );
        std::fs::remove_dir(lab.path("done")).unwrap();
    }
}

#[test]
fn a_solver_that_is_replaced_is_opened_anew() {
    let lab = lab();
    let [old, new] = ["z3@4.8.14", "z3@5.5.0"]
        .map(|release| smtquake_solver::releases::install(release).unwrap().program);
    std::fs::copy(&new, lab.path("z3")).unwrap();
    let mut command =
        lab.command("fuzz seed.smt2 --solver ./z3 --strategy storm --layer none --json");
    let child = command
        .stdout(Stdio::piped())
        .stderr(std::fs::File::create(lab.path("said")).unwrap())
        .spawn()
        .unwrap();
    wait_until("it has begun", || tests(&lab) > 0);

    // First gone, then half written, as during a build.
    std::fs::rename(lab.path("z3"), lab.path("z3-before")).unwrap();
    wait_until("it has noticed", || {
        lab.read("said").contains("has changed")
    });
    lab.shell(&format!(
        "head -c 1000000 {} >z3 && chmod +x z3 && sleep 1 && rm z3",
        old.display()
    ));
    let before = tests(&lab);
    std::fs::copy(&old, lab.path("z3")).unwrap();
    wait_until("it goes on", || tests(&lab) > before);

    rustix::process::kill_process(
        rustix::process::Pid::from_child(&child),
        rustix::process::Signal::INT,
    )
    .unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(0), "{}", lab.read("said"));
    assert_eq!(
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["tests"],
        tests(&lab)
    );
}

#[test]
fn a_folder_of_format_1_opens_whole_and_resumes() {
    let lab = lab();
    lab.shell(&format!(
        "cp -r '{}/tests/formats/1' smtquake-out",
        env!("CARGO_MANIFEST_DIR")
    ));
    let stored: Value = serde_json::from_str(&lab.read("smtquake-out/listed.json")).unwrap();
    let has_all = |folder: &str| {
        let (listed, stored) = (bugs(&lab, folder), stored.as_array().unwrap());
        assert_eq!(listed.len(), stored.len());
        for (bug, old) in listed.iter().zip(stored) {
            let fields = old.as_object().unwrap().iter();
            for (field, value) in fields.filter(|(field, _)| *field != "aliases") {
                assert_eq!(
                    bug[field].to_string().replace(folder, "smtquake-out"),
                    value.to_string(),
                    "{field}"
                );
            }
        }
    };
    has_all("smtquake-out");
    let before = tests(&lab);
    assert_eq!(
        lab.run("fuzz seed.smt2 --solver z3 --strategy identity --json")
            .json()["totals"]["tests"],
        before + 1
    );
    assert_eq!(
        [
            lab.run("merge joined smtquake-out").code,
            lab.run("report joined").code
        ],
        [0, 0]
    );
    ["smtquake-out", "joined"].into_iter().for_each(has_all);
    let replayed = lab.run("replay joined --solver z3@4.8.7 --json").json();
    let mut verdicts = replayed.as_array().unwrap().iter();
    assert!(verdicts.all(|bug| bug["status"] == "open" && bug["reason"].is_null()));
}
