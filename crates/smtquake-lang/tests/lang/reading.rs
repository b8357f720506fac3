//! Reading scripts: errors, scopes and older spellings.

use smtquake_lang::print::{print_script, print_term};
use smtquake_lang::read::read_script;
use smtquake_lang::sexpr::Forest;
use smtquake_lang::{Dialect, Rng};

use crate::printing::SCRIPTS;
use crate::text::{assert_true, read};

#[test]
fn an_error_names_its_line_column_and_cause() {
    let cases = [
        (
            "(assert true)\n  (assert (not true)",
            "2:3: this `(` is never closed",
        ),
        ("(assert true))", "1:14: this `)` closes nothing"),
        ("\n(echo \"a)", "2:7: this string is never closed"),
        ("(assert |a)", "1:9: this quoted symbol is never closed"),
        (
            "; é\n(declare-const |é| Int)(assert y)",
            "2:32: `y` is not declared",
        ),
        (
            "(assert\n (+ 1 true))",
            "2:3: `+` does not take arguments of sorts (Int Bool)",
        ),
        ("(assert 1)", "1:9: expected sort Bool, found Int"),
        (
            "(declare-const x Whole)",
            "1:18: `Whole` is not a known sort",
        ),
        (
            "(declare-const x (_ BitVec 0))",
            "1:28: a width must be from 1",
        ),
        (
            "(assert (= #b1 ((_ extract 4 4) #x0)))",
            "1:17: `(_ extract 4 4)` does not take",
        ),
        ("(assert (= #xg #x0))", "1:12: `#xg` is not a term"),
        ("(assert (let (x 1) x))", "1:15: expected `(name term)`"),
        (
            "(assert (forall ((x Int)) x))",
            "1:9: the body must have sort Bool",
        ),
        ("(push 1)(pop 2)", "1:9: this pops more levels"),
        (
            "(declare-datatype D ((c (s D))))",
            "1:1: the datatype `D` has no finite value",
        ),
        (
            "(declare-datatype D ((c)))(assert (match c (((d x) true))))",
            "1:46: `(d x)` is no pattern for D",
        ),
        (
            "(push)(declare-const p Bool)(pop)(assert p)",
            "1:42: `p` is not declared",
        ),
        (
            "(assert (and (let ((p true)) p) p))",
            "1:33: `p` is not declared",
        ),
        (
            "(define-fun f ((p Bool)) Bool (f p))",
            "1:32: `f` is not declared",
        ),
        (
            "(declare-sort U 0)(reset)(declare-const u U)",
            "1:43: `U` is not a known sort",
        ),
    ];
    for (text, expected) in cases {
        let error = read_script(text).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{text} gives {error}");
    }
}

#[test]
fn a_check_asks_only_what_is_in_scope() {
    let script = read(
        "(declare-const a Bool)(declare-const b Bool)(declare-const c Bool)
         (assert a)(push 2)(assert b)(check-sat-assuming (c))(check-sat)
         (pop 1)(assert c)(check-sat)(pop 1)(check-sat)(reset-assertions)(check-sat)(exit)(check-sat)",
    );
    let asked = |check| {
        script
            .query(check)
            .assertions
            .iter()
            .map(|&term| print_term(&script.terms, term))
            .collect()
    };
    let asked: Vec<String> = (0..script.check_count()).map(asked).collect();
    assert_eq!(asked, ["abc", "ab", "ac", "a", ""]);
    let one_by_one = (0..5).map(|check| script.query(check));
    assert!(script.queries().eq(one_by_one));
}

#[test]
fn global_declarations_outlive_their_level() {
    let script =
        read("(set-option :global-declarations true)(push)(declare-const p Bool)(pop)(assert p)");
    assert_eq!(script.declared(&script.query(0)).count(), 1);
}

#[test]
fn names_resolve_to_the_innermost_binding() {
    assert_true(
        "(define-fun k () Int 10)(define-fun plus-k ((n Int)) Int (+ n k))(define-sort Pair (T) (Array T T))",
        "",
        "(let ((k 1) (old k)) (= (- old k) 9))
         (let ((k 1)) (= (plus-k k) 11))
         (let ((x 1)) (and (let ((x 2)) (= x 2)) (= |x| 1)))
         (forall ((p Bool)) (let ((outer p)) (exists ((p Bool)) (distinct p outer))))
         (and (! (> k 0) :named positive) positive)
         (= (select ((as const (Pair Int)) 4) 0) 4)",
    );
}

#[test]
fn older_spellings_mean_the_standard_operators() {
    assert_true(
        "(declare-datatypes (T) ((Stack bottom (on (top T) (below Stack)))))",
        "",
        r#"(str.in.re "aa" (re.loop (str.to.re "a") 1 2))
           (= (str.to.int (int.to.str 12)) 12)
           (not (str.in.re "" re.nostr))
           (iff (implies false false) true)
           (= (bv2nat ((_ int2bv 4) -1)) 15)
           (= -1/4 (- 0.25))
           (is-on (on 1 (as bottom (Stack Int))))"#,
    );
}

#[test]
fn string_escapes_follow_the_standard() {
    assert_true(
        "",
        "",
        r#"(= "\u{42}\u0043" "BC")
           (= (str.len "\x42") 4)
           (= (str.len "\n") 2)
           (= (str.len "\u004") 5)
           (= (str.to_code """") 34)
           (= (str.to_code "\u{2ffff}") 196607)
           (= (_ char #x42) "B")"#,
    );
}

#[test]
fn what_solvers_read_differently_raises_a_doubt() {
    let doubtful = [
        r#"(assert (= "é" ""))"#,
        r#"(assert (= "\u{30000}" ""))"#,
        "(declare-const x Int)(declare-const x Real)",
        "(push)(reset-assertions)",
        "(define-const p Bool false)(reset-assertions)(assert p)",
        "(declare-const x Int)(minimize x :signed)",
        "(declare-rel p ())(declare-rel q ())(rule (=> (not p) q))(query q)",
        "(declare-rel p ())(assert p)(query p)",
        "(declare-codatatypes ((S 0)) (((more (rest S)))))(declare-const s S)",
        "(set-info :smt-lib-version 2.5)(assert (= (bvudiv #x1 #x0) #xf))",
    ];
    for text in doubtful {
        assert!(read(text).doubt.is_some(), "{text}");
    }
    assert_eq!(
        read("(set-info :smt-lib-version 2.0)(declare-const x Int)(exit)(declare-const x Int)")
            .doubt,
        None
    );
}

#[test]
fn a_damaged_script_is_refused_or_else_prints_readably() {
    let mut rng = Rng::new(5);
    let mut still_sorted = 0;
    for text in SCRIPTS {
        let spans: Vec<_> = Forest::read(text)
            .unwrap()
            .preorder()
            .map(|node| node.span())
            .collect();
        for _ in 0..1500 {
            let [hole, filler] = [(); 2].map(|()| rng.pick(&spans).unwrap().clone());
            let filler = if rng.chance(0.2) {
                rng.one_of(["", "()", "0", "4294967295"])
            } else {
                &text[filler]
            };
            let damaged = format!("{} {filler} {}", &text[..hole.start], &text[hole.end..]);
            if let Some(script) = read_script(&damaged)
                .ok()
                .filter(|script| script.doubt.is_none())
            {
                let printed = print_script(&script, Dialect::standard());
                assert_eq!(
                    read_script(&printed).err(),
                    None,
                    "{damaged}\nprinted as\n{printed}"
                );
                still_sorted += 1;
            }
        }
    }
    assert!(still_sorted > 100);
}
