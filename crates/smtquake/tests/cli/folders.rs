//! A campaign's folder: whose files are in it, and what never gets there.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use serde_json::Value;

use crate::support::{EACH_SEED_ONCE, Lab};

fn lab() -> Lab {
    let lab = Lab::new();
    lab.write(
        "a.smt2",
        "(declare-const a Int)(assert (> (abs a) 7))(assert (< 1 2))",
    );
    lab.z3_with(
        "brittle",
        "has '(abs ' && { echo \"key: $PIN\" >&2; kill -SEGV $$; }",
    );
    lab
}

#[test]
fn a_folder_that_is_neither_empty_nor_a_campaign_is_refused_untouched() {
    let lab = lab();
    lab.run(&format!(
        "fuzz a.smt2 --solver z3 {EACH_SEED_ONCE} --out real"
    ));
    lab.write("work/seeds/mine.smt2", "(assert true)");
    lab.write("work/lock", "mine");
    lab.write("ads/campaign.json", r#"{"version": 1, "name": "spring"}"#);
    let state = || lab.shell("find work ads -printf '%p %s\\n' | sort").stdout;
    let before = state();
    for (folder, cause) in [
        ("work", "neither empty nor a campaign"),
        ("ads", "ads/campaign.json"),
    ] {
        lab.run(&format!("fuzz a.smt2 --solver z3 --tests 1 --out {folder}"))
            .assert_error(cause);
        lab.run(&format!("merge {folder} real")).assert_error(cause);
    }
    assert_eq!(state(), before);
}

#[test]
fn a_user_s_files_in_a_campaign_outlast_regrouping_trimming_and_merging() {
    let lab = lab();
    let line = format!("fuzz a.smt2 --solver ./brittle {EACH_SEED_ONCE} --out out --json");
    let id = lab.run(&format!("{line} --no-reduce")).json()["bugs"][0]["id"]
        .as_str()
        .unwrap()
        .to_owned();
    let own = [
        &format!("bugs/{id}/trigger-notes.md"),
        "bugs/NOTES.md",
        "bugs/mine/trigger-0123abcd.smt2",
        "seeds/0123456789ab.smt2",
        "models/weights.bin",
        "queue/list.json",
    ];
    own.iter()
        .for_each(|name| lab.write(&format!("out/{name}"), vec![b';'; 2 << 20]));
    let resumed = lab.run(&format!("{line} --max-disk 1")).json();
    assert_ne!(resumed["bugs"][0]["id"], *id);
    assert_eq!(
        [
            lab.run("merge other out").code,
            lab.run("merge out other").code
        ],
        [0, 0]
    );
    own.iter()
        .for_each(|name| assert_eq!(lab.read(&format!("out/{name}")).len(), 2 << 20, "{name}"));
    assert!(!lab.path("other/models/weights.bin").exists());
}

#[test]
fn a_secret_in_the_command_is_in_no_file_and_no_output() {
    let lab = lab();
    let solver = "--solver 'env PIN=tangerine-42 ./brittle'";
    let fuzzed = lab.run(&format!("fuzz a.smt2 {solver} {EACH_SEED_ONCE} --out out"));
    assert!(fuzzed.stdout.contains(r#"env PIN="$PIN" "#), "{fuzzed:?}");
    let lines = [
        "report out".into(),
        format!("replay out {solver} --json"),
        format!("reduce a.smt2 b.smt2 {solver}"),
    ];
    for output in lines.iter().map(|line| lab.run(line)).chain([fuzzed]) {
        assert!(
            output.code < 2 && !format!("{output:?}").contains("tangerine"),
            "{output:?}"
        );
    }
    assert_eq!(lab.shell("grep -rl tangerine out").stdout, "");
    assert_eq!(lab.run("bugs out --json").json()[0]["reduced"], true);
    let ran = lab.shell("PIN=lime sh out/bugs/*/$(ls out/bugs/*/ | grep -m1 'sh$')");
    assert!(ran.stderr.contains("key: lime"));
}

#[test]
fn a_bug_whose_record_is_lost_is_named_and_keeps_its_files() {
    for damage in ["rm", "truncate -s 0"] {
        let lab = lab();
        let line =
            format!("fuzz a.smt2 --solver ./brittle {EACH_SEED_ONCE} --no-reduce --out out --json");
        let bug = &lab.run(&line).json()["bugs"][0];
        lab.shell(&format!("{damage} out/bugs/*/bug.json"));
        let message = format!("bug {} is left out", bug["id"].as_str().unwrap());
        for line in [
            "bugs out",
            "replay out --solver z3",
            "report out",
            "merge all out",
            &line.replace("./brittle", "z3"),
        ] {
            lab.run(line).assert_error(&message);
        }
        assert!(lab.path(bug["file"].as_str().unwrap()).exists());
    }
}

#[test]
fn a_folder_s_name_need_not_be_utf8() {
    let lab = lab();
    let run = |line: &str| {
        lab.command(line)
            .arg(OsStr::from_bytes(b"caf\xe9"))
            .output()
            .unwrap()
    };
    let fuzzed = run(&format!(
        "fuzz a.smt2 --solver ./brittle {EACH_SEED_ONCE} --json --out"
    ));
    assert_eq!(
        serde_json::from_slice::<Value>(&fuzzed.stdout).unwrap()["bugs"][0]["reduced"],
        true
    );
    let codes = ["report", "replay --solver ./brittle", "replay --solver z3"]
        .map(|line| run(line).status.code());
    assert_eq!(codes, [Some(0), Some(1), Some(0)]);
}

#[test]
fn merged_runs_stand_side_by_side_on_the_time_axis() {
    let lab = lab();
    let fuzz = |out: &str| {
        lab.run(&format!(
            "fuzz a.smt2 --solver z3 --strategy storm --tests 9 --out {out} --json"
        ))
        .json()
    };
    let seconds = ["a", "b"].map(|out| fuzz(out)["totals"]["seconds"].as_f64().unwrap());
    lab.run("merge all a b");
    let last_mark = || {
        let record: Value = serde_json::from_str(&lab.read("all/campaign.json")).unwrap();
        let last_mark = record["timeline"].as_array().unwrap().last().unwrap();
        let mark = last_mark.clone();
        (mark[0].as_f64().unwrap(), mark[1].as_u64().unwrap())
    };
    let (end, tests) = last_mark();
    assert!((end - seconds[0].max(seconds[1])).abs() < 1e-6 && tests == 18);
    fuzz("all");
    assert!(last_mark().0 > end && last_mark().1 == 27);
}
