use serde_json::json;
use smtquake_oracle::Kind;
use smtquake_solver::tier::{Rating, Tier};
use tempfile::TempDir;

use super::{Added, Evidence, Listed, Placing, Store};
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

/// A failed assertion.
fn crash(tier: Tier, bytes: usize) -> Evidence {
    let mut evidence = evidence(bytes);
    let finding = &mut evidence.trigger.finding;
    (finding.kind, finding.site) = (Kind::Crash, Some("a.c: x > 0".into()));
    (finding.rating.tier, finding.rating.tier_reason) = (tier, "A reason.".into());
    evidence
}

#[test]
fn a_larger_trigger_of_a_better_tier_is_kept_and_waits_for_its_reduction() {
    let (folder, id) = (TempDir::new().unwrap(), ids()[0]);
    let mut store = Store::claim(folder.path()).unwrap();
    let reduce = |store: &mut Store, old: &Listed, evidence| {
        let placing = Placing {
            id,
            alias: None,
            signature: Signature::default(),
        };
        store.add_reduced(old, &evidence, Some(placing)).unwrap();
        let bug = store.listed(id).unwrap();
        (bug.bytes, bug.reduced)
    };
    for bytes in 50..55 {
        (store.add(id, &crash(Tier::Experimental, bytes), 0.0)).unwrap();
    }
    let first = store.listed(id).unwrap();
    assert_eq!(
        reduce(&mut store, &first, crash(Tier::Experimental, 5)),
        (5, true)
    );

    assert!(store.count_repeat(id, Some((Tier::Experimental, 900))));
    assert!(!store.count_repeat(id, Some((Tier::Option, 900))));
    store.add(id, &crash(Tier::Option, 900), 0.0).unwrap();
    let second = store.listed(id).unwrap();
    assert_eq!((second.bytes, second.reduced), (900, false));

    store.add(id, &crash(Tier::Supported, 990), 0.0).unwrap();
    assert_eq!(
        reduce(&mut store, &second, crash(Tier::Option, 9)),
        (990, false)
    );
    let third = store.listed(id).unwrap();
    assert_eq!(
        reduce(&mut store, &third, crash(Tier::Supported, 11)),
        (11, true)
    );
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
