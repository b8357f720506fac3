//! Speaking each real release's dialect.

use std::time::Duration;

use smtquake_lang::Dialect;
use smtquake_lang::logic::Features;
use smtquake_lang::print::print_script;
use smtquake_solver::{Answer, Plan};

use crate::support::peer::{NEWEST_CVC5, NEWEST_Z3, Peer, all_needs};
use crate::text::read;

fn lacks(dialect: &Dialect, text: &str) -> Option<String> {
    dialect.lacks(&Features::of_script(&read(text)))
}

#[track_caller]
fn assert_unsat(peer: &Peer, text: &str) {
    assert_eq!(lacks(&peer.dialect, text), None, "{}", peer.name);
    let printed = print_script(
        &read(&format!("(set-logic ALL){text}(check-sat)")),
        &peer.dialect,
    );
    let reply = peer.ask(
        &all_needs(),
        &printed,
        Plan {
            checks: 1,
            models: false,
        },
        Duration::from_secs(20),
    );
    assert_eq!(reply.rejection, None, "{}: {printed}", peer.name);
    assert_eq!(
        reply.checks[0].answer,
        Answer::Unsat,
        "{}: {printed}",
        peer.name
    );
    read(&printed);
}

#[test]
fn an_old_release_gets_its_own_spellings_and_nothing_newer() {
    let z3 = Peer::open("z3@4.8.7");
    assert_unsat(
        &z3,
        r#"(assert (str.in_re (str.from_int 7) (str.to_re "8")))"#,
    );
    assert_eq!(
        lacks(&z3.dialect, r#"(assert (str.is_digit "1"))"#).unwrap(),
        "`str.is_digit`"
    );
    let missing = lacks(&z3.dialect, r#"(assert (= "\u{80}" ""))"#).unwrap();
    assert!(missing.contains("escapes"));
    let missing = lacks(&z3.dialect, "(declare-const b (Bag Int))").unwrap();
    assert!(missing.contains("Bag"));
}

#[test]
fn each_solver_gets_its_own_spellings() {
    for peer in [NEWEST_Z3, NEWEST_CVC5, "cvc5"].map(Peer::open) {
        assert_unsat(
            &peer,
            "(assert (set.member 1 (set.inter (set.singleton 1) (set.singleton 2))))",
        );
        assert_unsat(
            &peer,
            "(declare-datatype D ((c (s Bool))))(assert (s ((_ update s) (c true) false)))",
        );
        assert_unsat(
            &peer,
            "(assert (> (select ((as const (Array Int Real)) (- (/ 2.0 7.0))) 0) 0.0))",
        );
        assert_unsat(
            &peer,
            "(assert (> (select ((as const (Array Int Int)) (- 2)) 0) 0))",
        );
    }
}

#[test]
fn partial_application_goes_only_to_a_solver_that_curries() {
    let (z3, cvc5) = (Peer::open(NEWEST_Z3), Peer::open(NEWEST_CVC5));
    let script = |formula| format!("(declare-fun f (Int) (-> Int Int))(assert {formula})");
    assert_eq!(lacks(&z3.dialect, &script("(= ((f 1) 2) 3)")), None);
    assert!(lacks(&z3.dialect, &script("(= (f 1) (f 2))")).is_some());
    assert_eq!(lacks(&cvc5.dialect, &script("(= (f 1) (f 2))")), None);
}

#[test]
fn an_operator_is_not_sent_beside_a_symbol_that_would_hide_it() {
    let declared = "(declare-fun abs (Bool) Int)(assert (> (abs true) 0))";
    assert_eq!(lacks(Dialect::standard(), declared), None);
    assert!(
        lacks(
            Dialect::standard(),
            &format!("(assert (> (abs 1) 0)){declared}")
        )
        .is_some()
    );
}

#[test]
fn a_script_fits_only_logics_that_allow_it() {
    let features =
        |formula| Features::of_script(&read(&format!("(declare-const n Int)(assert {formula})")));
    assert!(features("(> (* 2 n) 0)").fits("QF_LIA"));
    assert!(!features("(> (* n n) 0)").fits("QF_LIA") && features("(> (* n n) 0)").fits("QF_NIA"));
    assert!(!features("(> (div n 0) 0)").fits("QF_LIA"));
    assert!(!features("(exists ((m Int)) (> m n))").fits("QF_LIA"));
}
