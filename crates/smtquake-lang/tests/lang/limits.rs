//! Input that is very deep, or whose value is very large.

use smtquake_lang::eval::Truth;
use smtquake_lang::logic::Features;
use smtquake_lang::print::print_script;
use smtquake_lang::read::read_script;
use smtquake_lang::{Dialect, Unknown};

use crate::text::{assert_unknown, judge, read};

const DEPTH: usize = 100_000;

fn nest(open: &str, core: &str, close: &str) -> String {
    [open.repeat(DEPTH), core.into(), close.repeat(DEPTH)].concat()
}

/// Reads, prints, reads again and evaluates.
fn verdict(text: &str) -> Truth {
    let script = read(text);
    assert!(Features::of_script(&script).fits("ALL"));
    judge(&print_script(&script, Dialect::standard()), "")
}

#[test]
fn deep_terms_are_decided() {
    let formulas = [
        nest("(not ", "true", ")"),
        nest("(! ", "true", " :weight 1)"),
        format!("(let ((n 0)) {})", nest("(let ((n (- n n (- 1)))) ", "(= n 1)", ")")),
        format!("(= 1 {})", nest("(ite false 0 ", "1", ")")),
    ];
    for formula in formulas {
        assert_eq!(verdict(&format!("(assert {formula})")), Truth::True, "{formula:.40}");
    }
}

#[test]
fn deep_binders_and_values_are_never_false() {
    let formulas = [
        nest("(exists ((p Bool)) ", "p", ")"),
        format!("((_ is next) {})", nest("(next ", "zero", ")")),
        format!("(str.in_re \"\" {})", nest("(re.* (re.++ re.allchar ", "re.all", "))")),
        format!("(< 0.0 {})", nest("(sin ", "1.0", ")")),
    ];
    for formula in formulas {
        let text = format!("(declare-datatype N ((zero) (next (before N))))(assert {formula})");
        assert!(!matches!(verdict(&text), Truth::False(_)), "{formula:.40}");
    }
}

#[test]
fn deep_or_doubling_sorts_are_refused() {
    let doubling: String =
        (0..64).map(|n| format!("(define-sort S{} () (Array S{n} S{n}))", n + 1)).collect();
    let texts = [
        format!("(declare-const a {})", nest("(Seq ", "Int", ")")),
        format!("(define-sort S0 () Int){doubling}"),
        format!("(assert (= 1 (seq.len {})))", nest("(seq.unit ", "1", ")")),
        nest("(", "", ")"),
    ];
    for text in texts {
        assert!(read_script(&text).is_err(), "{text:.40}");
    }
}

#[test]
fn values_that_are_too_costly_are_unknown() {
    let doubled = |start: &str, op: &str| {
        format!("(let ((x {start})) {} x {})", format!("(let ((x ({op} x x)))").repeat(80), ")".repeat(80))
    };
    let formulas = [
        "(> (^ 2 99999999999) 0)".into(),
        "(> (^ 1.5 4000000000.0) 0.0)".into(),
        "(> (int.pow2 99999999999) 0)".into(),
        "(> (fib 200) 0)".into(),
        format!("(> {} 0)", doubled("3", "*")),
        format!("(> (str.len {}) 0)", doubled("\"a\"", "str.++")),
    ];
    let fibonacci = "(define-fun-rec fib ((n Int)) Int (ite (< n 2) n (+ (fib (- n 1)) (fib (- n 2)))))";
    assert_unknown(fibonacci, "", &formulas.join("\n"), |reason| reason == Unknown::Budget);
}

#[test]
fn a_model_that_defines_a_symbol_by_itself_is_unknown() {
    let verdict = judge("(declare-const n Int)(assert (> n 0))", "(define-fun n () Int (+ n 1))");
    assert_eq!(verdict, Truth::Unknown(Unknown::Budget));
}
