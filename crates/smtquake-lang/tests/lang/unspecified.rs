//! Values that must stay unknown, as any verdict could be a false alarm.

use smtquake_lang::Unknown;

use crate::text::{assert_true, assert_unknown, is_refuted};

#[test]
fn partial_operators_are_unknown_outside_their_domain() {
    assert_unknown(
        "(declare-datatype Option ((nothing) (just (held Int))))",
        "",
        "(= (div 4 0) 0)
         (= (mod 4 0) 4)
         (= (/ 0.0 0.0) 0.0)
         (= (div 4 0) (div 5 0))
         (= (held nothing) 0)
         (= (seq.nth (seq.unit 1) 1) 0)
         (fp.isNegative (fp.min (_ -zero 5 11) (_ +zero 5 11)))
         (= ((_ fp.to_sbv 4) RTZ (_ NaN 5 11)) #x0)
         (= (fp.to_real (_ +oo 5 11)) 0.0)
         (= (set.choose (set.insert 1 (set.singleton 2))) 1)",
        |reason| matches!(reason, Unknown::Unspecified(_)),
    );
}

#[test]
fn operators_are_unknown_where_solvers_rightly_differ() {
    assert_unknown(
        "",
        "",
        r#"(= (^ 0 0) 1)
           (= (^ 0.0 0.0) 1.0)
           (= (^ 0.0 0.0) (^ 0.0 0.0))
           (= (^ 2 (- 1)) 0)
           (= (^ 4.0 0.5) 2.0)
           (= (rem 1 0) 1)
           (= (int.log2 0) 0)
           (= (sqrt 4.0) 2.0)
           (str.in_re "a" ((_ re.loop 2 1) re.all))
           (= (str.replace_re_all "abab" (re.* (str.to_re "a")) "X") "XbXb")
           (= (str.replace_re_all "c" re.all "X") "c")
           (= (choice ((n Int)) false) 0)
           (fp.isInfinite (fp.roundToIntegral RTP (fp #b0 #b10 #b111)))"#,
        |reason| matches!(reason, Unknown::Disputed(_)),
    );
}

#[test]
fn an_unknown_part_need_not_spoil_the_whole() {
    assert_true(
        "(declare-const n Int)(declare-fun f (Int) Int)",
        "",
        "(or (> n 0) true)
         (not (and (= (div 1 0) 2) false))
         (=> false (> n 0))
         (= (ite (> n 0) 1 1) 1)
         (= (f n) (f n))",
    );
    assert_unknown("(declare-const n Int)", "", "(= n 0)", |reason| {
        matches!(reason, Unknown::Unassigned(_))
    });
}

#[test]
fn arrays_are_not_equal_only_because_a_universe_ends() {
    let model =
        "(declare-fun U!val!0 () U)(forall ((x U)) (= x U!val!0))(define-fun u () U U!val!0)";
    assert_unknown(
        "(declare-sort U 0)(declare-const u U)",
        model,
        "(= (store ((as const (Array U Int)) 0) u 1) ((as const (Array U Int)) 1))",
        |reason| matches!(reason, Unknown::Undecided(_)),
    );
}

#[test]
fn pinned_variables_refute_a_script() {
    assert!(is_refuted(
        "(declare-const a Int)(declare-const b Int)(assert (and (= b (+ a 1)) (= 2 a)))(assert (< b 3))"
    ));
    assert!(is_refuted(
        "(declare-const p Bool)(assert (not p))(assert (or p (> 0 1)))"
    ));
}

#[test]
fn pins_leave_functions_universes_and_partial_operators_open() {
    let satisfiable = [
        "(declare-const d Real)(assert (= d 0.0))(assert (= (/ 3.0 d) 8.0))(assert (= (/ 4.0 d) 1.0))",
        "(declare-fun f (Int) Int)(assert (= (f 0) 1))(assert (= (f 1) 2))",
        "(declare-sort U 0)(assert (forall ((a U) (b U)) (= a b)))",
        "(declare-sort U 0)(assert (exists ((a U) (b U)) (distinct a b)))",
        "(declare-const a Int)(assert (or (= a 1) (= a 2)))(assert (> a 1))",
    ];
    for script in satisfiable {
        assert!(!is_refuted(script), "{script}");
    }
}

#[test]
fn replacing_by_a_language_is_decided_where_every_reading_agrees() {
    crate::text::assert_true(
        "",
        "",
        r#"(= (str.replace_re_all "abab" (re.+ (str.to_re "a")) "X") "XbXb")
           (= (str.replace_re_all "cc" (re.* (str.to_re "a")) "X") "cc")
           (= (str.replace_re "abab" (re.* (str.to_re "a")) "X") "Xabab")"#,
    );
}
