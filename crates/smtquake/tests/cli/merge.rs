use serde_json::Value;

use crate::support::Lab;

const FUZZ: &str = "fuzz seed.smt2 --solver ./flip --strategy storm,opfuzz --no-reduce --rng-seed 1 --jobs 1 --json";

fn lab() -> Lab {
    let lab = Lab::new();
    lab.write(
        "seed.smt2",
        "(declare-const a Int)(declare-const b Int)(assert (or (< a b) (= (* 2 a) b)))",
    );
    lab.flipping_solver();
    lab
}

/// The findings and the tests.
fn counts(lab: &Lab, folder: &str) -> [u64; 2] {
    let bugs = lab.run(&format!("bugs {folder} --json")).json();
    let record: Value =
        serde_json::from_str(&lab.read(&format!("{folder}/campaign.json"))).unwrap();
    [
        bugs.as_array()
            .unwrap()
            .iter()
            .map(|bug| bug["count"].as_u64().unwrap())
            .sum(),
        record["totals"]["tests"].as_u64().unwrap(),
    ]
}

#[test]
fn merging_gives_the_same_folder_in_any_order_and_after_any_repeat() {
    let lab = lab();
    for shard in 1..=3 {
        assert_eq!(
            lab.run(&format!(
                "{FUZZ} --tests 12 --shard {shard}/3 --out {shard}"
            ))
            .code,
            1
        );
    }
    assert_ne!(
        lab.shell("cat 1/bugs/*/*.smt2").stdout,
        lab.shell("cat 2/bugs/*/*.smt2").stdout
    );
    // The same scripts once more, with other outputs.
    lab.shell("cp -r 1 copy && for file in copy/bugs/*/*.out; do echo other >$file; done");
    lab.run("merge x 1 copy");
    lab.run("merge y copy 1");
    assert_eq!(lab.shell("diff -r x y").code, 0);
    assert_eq!(counts(&lab, "x"), counts(&lab, "1"));
    for line in [
        "a 1 2 3",
        "b 3 1 2 1",
        "c 2",
        "c 3 c",
        "c 1 2",
        "d 1 2",
        "e 2 3",
        "f e d",
    ] {
        assert_eq!(lab.run(&format!("merge {line}")).code, 0, "{line}");
    }
    for other in ["b", "c", "f"] {
        let difference = lab.shell(&format!("diff -r a {other}"));
        assert_eq!(difference.code, 0, "{difference:?}");
    }
    assert_eq!(
        counts(&lab, "a"),
        [
            ["1", "2", "3"]
                .map(|shard| counts(&lab, shard)[0])
                .iter()
                .sum(),
            36
        ]
    );
    assert_eq!(lab.run("replay a --solver z3").code, 0);
}

#[test]
fn a_campaign_that_went_on_and_reduced_its_bugs_is_counted_once() {
    let lab = lab();
    lab.run(&format!("{FUZZ} --tests 3 --out one"));
    lab.run("merge all one");
    lab.run(&format!(
        "{} --tests 3 --out one",
        FUZZ.replace("--no-reduce", "")
    ));
    let merged = lab.run("merge all one --json").json();
    assert_eq!(counts(&lab, "all"), counts(&lab, "one"));
    assert_eq!(
        merged["bugs"].as_array().unwrap().len(),
        lab.run("bugs one --json").json().as_array().unwrap().len()
    );
    lab.run("merge all gone")
        .assert_error("gone is not a campaign");
}

#[test]
fn shards_share_out_seeds_that_are_tested_once() {
    let lab = lab();
    (0..5).for_each(|number| {
        lab.write(
            &format!("seeds/{number}.smt2"),
            format!("(assert (> {number} 2))"),
        )
    });
    let tests = |shard: &str| {
        lab.run(&format!(
            "fuzz seeds --solver z3 --strategy identity --shard {shard} --json"
        ))
        .json()["tests"]
            .clone()
    };
    assert_eq!(
        [tests("1/2"), tests("2/2"), tests("0/2"), tests("7/8")],
        [3, 2, 2, 0]
    );
    assert!(lab.path("smtquake-out-1/campaign.json").exists());
    lab.run("fuzz --shard 3/2").assert_error("expected I/N");
}
