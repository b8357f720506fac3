use serde_json::json;
use smtquake_solver::tier::{Rating, Tier};
use tempfile::TempDir;

use super::{Added, Evidence, Placing, Store};
use crate::BugId;
use crate::signature::{Signature, headings};
use crate::submit::reward;

fn ids() -> [BugId; 3] {
    ["a", "b", "c"].map(|digit| digit.repeat(12).parse().unwrap())
}

/// A wrong sat whose script has this many bytes.
fn evidence(bytes: usize) -> Evidence {
    let trigger = json!({ "name": format!("trigger-{bytes:08x}"), "bytes": bytes, "kind": "wrong-sat", "solver": "z3",
        "proved": true, "check": 0, "evidence": "", "family": "z3", "command": ["z3"], "has_witness": false });
    Evidence {
        trigger: serde_json::from_value(trigger).unwrap(),
        script: ";".repeat(bytes),
        witness: None,
        output: String::new(),
    }
}

#[test]
fn a_bug_keeps_its_five_smallest_triggers_and_its_count() {
    let folder = TempDir::new().unwrap();
    let mut store = Store::claim(folder.path()).unwrap();
    let added = [70, 10, 60, 20, 50, 30, 40]
        .map(|bytes| store.add(ids()[0], &evidence(bytes), 0.0).unwrap());
    assert_eq!(added.iter().filter(|&&it| it == Added::NewBug).count(), 1);
    let triggers = Store::open(folder.path()).unwrap().triggers(ids()[0]);
    assert_eq!(
        triggers
            .iter()
            .map(|it| (it.bytes, it.count))
            .collect::<Vec<_>>(),
        [10, 20, 30, 40, 50].map(|bytes| (bytes, 7))
    );
}

#[test]
fn bugs_that_reduce_to_one_keep_their_ids_as_aliases() {
    let folder = TempDir::new().unwrap();
    let mut store = Store::claim(folder.path()).unwrap();
    for (id, bytes, expected) in [(ids()[0], 90, Added::NewBug), (ids()[1], 80, Added::Repeat)] {
        store.add(id, &evidence(bytes), 0.0).unwrap();
        let placing = Placing {
            id: ids()[2],
            alias: None,
            signature: Signature::default(),
        };
        assert_eq!(
            store
                .add_reduced(
                    &store.listed(id).unwrap(),
                    &evidence(bytes / 10),
                    Some(placing)
                )
                .unwrap(),
            expected
        );
    }
    let reopened = Store::open(folder.path()).unwrap();
    for id in ids() {
        let bug = reopened.listed(id).unwrap();
        assert_eq!(
            (bug.id, bug.count, bug.bytes, bug.reduced),
            (ids()[2], 2, 8, true)
        );
    }
}

#[test]
fn a_reward_goes_by_tier_and_kind_and_falls_with_each_bug_of_a_feature() {
    let folder = TempDir::new().unwrap();
    let mut store = Store::claim(folder.path()).unwrap();
    for (id, feature) in ids()
        .into_iter()
        .zip([None, Some("finite sets"), Some("finite sets")])
    {
        let mut evidence = evidence(10);
        let tier = if feature.is_some() {
            Tier::Experimental
        } else {
            Tier::Supported
        };
        evidence.trigger.finding.rating = Rating {
            tier,
            tier_reason: "A reason.".into(),
            feature: feature.map(String::from),
        };
        store.add(id, &evidence, 0.0).unwrap();
    }
    let bugs = store.list();
    let [supported, first, second] = [
        reward(&bugs[0], &bugs),
        reward(&bugs[1], &bugs[..2]),
        reward(&bugs[2], &bugs),
    ];
    assert!(supported > 4.0 * first && first >= 2.0 * second && second > 0.0);
    let headings = headings(&bugs).into_iter().map(|it| (it.feature, it.bugs));
    assert!(headings.eq([(None, vec![0]), (Some("finite sets".into()), vec![1, 2])]));
}
