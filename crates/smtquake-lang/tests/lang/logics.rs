//! What the name of a logic allows.

use smtquake_lang::logic::{Features, Logic, NAMED_LOGICS};
use smtquake_lang::read::read_script;

#[test]
fn a_logic_allows_what_its_name_says() {
    let declarations = "(declare-fun i () Int)(declare-fun j () Int)";
    for (script, allowing, refusing) in [
        ("(assert (< (- i j) 3))", "QF_IDL", "QF_RDL"),
        ("(assert (< (+ i j) 3))", "QF_LIA", "QF_IDL"),
        ("(assert (< (* i j) 3))", "QF_NIA", "QF_LIA"),
        ("(assert (forall ((k Int)) (< k j)))", "LIA", "QF_LIA"),
        (
            "(declare-fun f (Int) Int)(assert (= (f i) j))",
            "QF_UFLIA",
            "QF_ALIA",
        ),
        (
            "(declare-fun s () String)(assert (= (str.len s) i))",
            "QF_S",
            "QF_LIA",
        ),
        (
            "(declare-fun s () String)(assert (< (str.len s) i))",
            "QF_SLIA",
            "QF_S",
        ),
        (
            "(declare-fun a () (Array Int Bool))(assert (select a i))",
            "ALL",
            "QF_ALIA",
        ),
    ] {
        let features =
            Features::of_script(&read_script(&format!("{declarations}{script}")).unwrap());
        assert!(
            features.fits(allowing) && !features.fits(refusing),
            "{script}"
        );
    }
    assert!(
        NAMED_LOGICS
            .split_whitespace()
            .all(|name| Logic::named(name).is_some())
    );
    assert!(
        ["", "QF_", "qf_bv", "HORN"]
            .iter()
            .all(|name| Logic::named(name).is_none())
    );
}
