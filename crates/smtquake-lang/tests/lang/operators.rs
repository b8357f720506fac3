//! A slice of the `operators` benchmark: each operator's meaning against real solvers'.

use smtquake_lang::theory::{self, OpRef, Theory};
use smtquake_lang::{Dialect, Rng};

use crate::support::agreement::compare;
use crate::support::ground::Ground;
use crate::support::peer::{NEWEST_CVC5, NEWEST_Z3, Peer};

#[test]
fn every_generated_operator_is_applied_and_evaluated() {
    for op in theory::all().iter().filter(|op| op.generated) {
        let mut ground = Ground::new(Dialect::standard(), Rng::new(2));
        assert!((0..200).any(|_| ground.denial(op).is_some()), "{op:?}");
    }
}

/// Leaves out what docs/benchmark.md lists as that release's bugs, and what it cannot decide.
fn assert_agreement(solver: &str, left_out: &[&str]) {
    let peer = Peer::open(solver);
    let is_tried = |op: &OpRef| {
        op.generated && op.theory != Theory::Transcendentals && !left_out.contains(&op.name())
    };
    let ops: Vec<OpRef> = theory::all().iter().filter(is_tried).collect();
    let found = compare(&peer, &ops, 8);
    assert_eq!(found.differences, [""; 0]);
    assert!(found.agreed > 8 * 180, "{found:?}");
}

#[test]
fn operators_agree_with_the_newest_z3() {
    assert_agreement(
        NEWEST_Z3,
        &["subset", "str.replace_re", "str.replace_re_all"],
    );
}

#[test]
fn operators_agree_with_the_newest_cvc5() {
    assert_agreement(NEWEST_CVC5, &["rel.join_image", "bag.all", "bag.some"]);
}
