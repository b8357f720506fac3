//! Each mutator, alone, proposes what its help says.

use smtquake_reduce::mutators::{self, Selection};
use smtquake_reduce::{Document, Settings};

use crate::support::shrink;

const DECLARATIONS: &str =
    "(declare-const p Bool) (declare-const q Bool) (declare-const x Int) (declare-const y Int)
    (declare-const a (_ BitVec 4)) (declare-const b (_ BitVec 4)) (declare-const s String)
    (declare-datatype L ((nil) (cons (hd Int) (tl L))))";

/// A mutator, a formula, and what it makes of it.
#[rustfmt::skip]
const FORMULAS: &[(&str, &str, &str)] = &[
    ("binary-reduction", "(or p q p q p q)", "(or p q p)"),
    ("constants", "(< (+ x y) y)", "(< 0 y)"),
    ("substitute-children", "(< (+ x (* y y)) 2)", "(< (* y y) 2)"),
    ("replace-by-variable", "(< (* y y) 2)", "(< y 2)"),
    ("replace-equal-terms", "(< (- x) (- x))", "(< x x)"),
    ("merge-children", "(and p (and q p))", "(and p q p)"),
    ("isolate-subterm", "(< (+ (div x y) 1) 7)", "(= (div x y) 0)"),
    ("sort-children", "(= 1 (+ x 2))", "(= (+ x 2) 1)"),
    ("remove-unused-bindings", "(forall ((u Int) (v Int)) (< u x))", "(forall ((u Int)) (< u x))"),
    ("remove-annotation", "(! p :named n)", "p"),
    ("let-substitution", "(let ((u (+ x 1))) (< u u u u u))", "(< (+ x 1) (+ x 1) (+ x 1) (+ x 1) (+ x 1))"),
    ("let-elimination", "(let ((u x) (v y)) (< u v))", "(< x y)"),
    ("eliminate-variables", "(and (= x 5) (< x y))", "(and true (< 5 y))"),
    ("eliminate-variables", "(and (bvule #xf a) (= a b))", "(and true (= #xf b))"),
    ("simplify-quoted-symbols", "|p|", "p"),
    ("bool-double-negations", "(not (not p))", "p"),
    ("bool-false-eq", "(= false p)", "(not p)"),
    ("bool-xor-constants", "(xor p true q)", "(xor p q)"),
    ("bool-xor-binary", "(xor p q)", "(distinct p q)"),
    ("bool-negate-quants", "(not (forall ((u Int)) (< u x)))", "(exists ((u Int)) (not (< u x)))"),
    ("bool-de-morgan", "(not (and p q))", "(or (not p) (not q))"),
    ("bool-implications", "(=> p q)", "(or (not p) q)"),
    ("arith-negate-relations", "(not (< x y))", "(>= x y)"),
    ("arith-constants", "(< x 1234)", "(< x 100)"),
    ("arith-strengthen-relations", "(<= x y)", "(< x y)"),
    ("arith-split-nary-relations", "(< x y 3)", "(and (< x y) (< y 3))"),
    ("bv-norm-constants", "(= a (_ bv10 4))", "(= a #xa)"),
    ("bv-double-negation", "(= a (bvneg (bvneg b)))", "(= a b)"),
    ("bv-eval-extend", "(= a ((_ sign_extend 2) #b10))", "(= a #xe)"),
    ("bv-extract-constants", "(= a ((_ extract 5 2) #x34))", "(= a #xd)"),
    ("bv-extract-zeroextend", "(= a ((_ extract 3 0) ((_ zero_extend 4) b)))", "(= a b)"),
    ("bv-merge-extend", "(= #x00 ((_ zero_extend 1) ((_ zero_extend 3) a)))", "(= #x00 ((_ zero_extend 4) a))"),
    ("bv-zeroextend-pred", "(bvult ((_ zero_extend 2) a) ((_ zero_extend 2) b))", "(bvult a b)"),
    ("bv-elim-bvcomp", "(= #b0 (bvcomp a b))", "(distinct a b)"),
    ("bv-ite-to-bvcomp", "(= #b0 (ite (= a b) #b1 #b0))", "(= #b0 (bvcomp a b))"),
    ("bv-reflexive-nand", "(= a (bvnand b b))", "(= a (bvnot b))"),
    ("bv-simp-constants", "(= a #xc)", "(= a #x3)"),
    ("bv-to-bool", "(= #b1 (bvnot (bvcomp a b)))", "(not (= (bvcomp a b) #b1))"),
    ("bv-zero-concat", "(= #x00 (concat #x0 a))", "(= #x00 ((_ zero_extend 4) a))"),
    ("dt-rm-identity", "(= x (hd (cons y nil)))", "(= x y)"),
    ("seq-nth-unit", "(= x (seq.nth (seq.unit y) 0))", "(= x y)"),
    ("str-index-not-found", "(= x (str.indexof s s 0))", "(= x (- 1))"),
    ("str-replace-all", "(= s (str.replace_all s s s))", "(= s (str.replace s s s))"),
    ("str-constants", r#"(= s "a""\u{41}b")"#, r#"(= s "\u{41}b")"#),
];

/// A mutator, a script, and what it makes of it.
#[rustfmt::skip]
const SCRIPTS: &[(&str, &str, &str)] = &[
    ("erase-node", "(declare-const p Bool) (assert p) (check-sat)", "(check-sat)"),
    ("introduce-fresh-variables", "(assert (< (+ 1 (* 2 3)) 4))", "(declare-const v0 Int) (assert (< v0 4))"),
    ("free-quantified-variables", "(assert (forall ((u Bool)) u))", "(declare-const v0 Bool) (assert v0)"),
    ("forget-definitions", "(define-fun f ((u Int)) Int u)", "(declare-fun f (Int) Int)"),
    ("inline-functions", "(define-fun f ((u Int)) Bool (< u u)) (assert (f 1))", "(define-fun f ((u Int)) Bool (< u u)) (assert (< 1 1))"),
    ("declare-constants", "(declare-fun x () Int)", "(declare-const x Int)"),
    ("check-sat-assuming", "(check-sat-assuming (true))", "(check-sat)"),
    ("remove-parameters", "(declare-fun f (Int Bool) Bool) (assert (f 1 true))", "(declare-fun f (Bool) Bool) (assert (f true))"),
    ("remove-recursive-function", "(define-funs-rec ((f () Int) (g () Int)) (f 1))", "(define-funs-rec ((f () Int)) (f))"),
    ("remove-scopes", "(push 1) (check-sat) (pop 1)", "(check-sat)"),
    ("merge-assertions", "(assert p) (assert q) (assert r)", "(assert (and p q r))"),
    ("simplify-sorts", "(declare-const m (Array Int Int))", "(declare-const m Int)"),
    ("simplify-logic", "(set-logic QF_UFBV)", "(set-logic QF_BV)"),
    ("sort-commands", "(assert (not p)) (assert p)", "(assert p) (assert (not p))"),
    ("simplify-symbol-names", "(declare-const y Int) (declare-const x Int) (assert (< y x))", "(declare-const x Int) (declare-const y Int) (assert (< x y))"),
    ("bv-merge-reduced-bw",
        "(define-fun u () (_ BitVec 2) ((_ zero_extend 1) #b1)) (define-fun v () (_ BitVec 4) ((_ zero_extend 2) u))",
        "(define-fun u () (_ BitVec 2) ((_ zero_extend 1) #b1)) (define-fun v () (_ BitVec 4) ((_ zero_extend 3) #b1))"),
    ("bv-reduce-bitwidth", "(declare-const a (_ BitVec 8)) (assert (= a #x13))", "(declare-const a (_ BitVec 4)) (assert (= a #x3))"),
    ("dt-rm-datatype", "(declare-datatypes ((A 0) (B 0)) (((a)) ((b))))", "(declare-datatypes ((B 0)) (((b))))"),
    ("dt-rm-constructor", "(declare-datatype A ((a) (b)))", "(declare-datatype A ((b)))"),
    ("dt-rm-selector", "(declare-datatype A ((a (m Int)))) (simplify (a 1))", "(declare-datatype A ((a))) (simplify a)"),
    ("remove-grammars", "(synth-fun f () Int ((I Int)) ((I Int (0))))", "(synth-fun f () Int)"),
    ("remove-nonterminals", "(synth-inv f () ((B Bool) (C Bool)) ((B Bool (true (not C))) (C Bool (B))))",
        "(synth-inv f () ((B Bool)) ((B Bool (true (not B)))))"),
    ("fp-short-sort", "(declare-const x (_ FloatingPoint 8 24))", "(declare-const x Float32)"),
    ("str-contains-to-concat", r#"(assert (str.contains "ab" "a"))"#,
        r#"(declare-const v0 String) (declare-const v1 String) (assert (= "ab" (str.++ v0 "a" v1)))"#),
];

fn assert_makes(mutator: &str, before: &str, after: &str) {
    let mut settings = Settings {
        mutators: Selection::none(),
        ..Settings::default()
    };
    settings.mutators.switch(mutator, true);
    let after = Document::read(after).unwrap().text().to_owned();
    let (result, asked) = shrink(before, &settings, |text| text == after);
    assert_eq!(result, after, "{mutator} proposed {asked:#?}");

    settings.mutators.switch(mutator, false);
    assert_eq!(shrink(before, &settings, |text| text == after).0, before);
}

#[test]
fn each_mutator_rewrites_its_formula() {
    for (mutator, before, after) in FORMULAS {
        let [before, after] =
            [before, after].map(|formula| format!("{DECLARATIONS} (assert {formula})"));
        assert_makes(mutator, &before, &after);
    }
}

#[test]
fn each_mutator_rewrites_its_script() {
    SCRIPTS
        .iter()
        .for_each(|(mutator, before, after)| assert_makes(mutator, before, after));
}

#[test]
fn every_mutator_has_an_example() {
    let has_example = |name: &&str| {
        let mut examples = FORMULAS.iter().chain(SCRIPTS);
        examples.any(|(example, ..)| example == name)
    };
    let names = mutators::all().map(|mutator| mutator.name);
    let missing: Vec<&str> = names.filter(|name| !has_example(name)).collect();
    assert_eq!(
        missing,
        ["replace-by-value"],
        "it needs a witness, and is tested with the hooks"
    );
}

#[test]
fn a_term_to_simplify_gives_way_to_a_part_of_another_sort() {
    let text = "(simplify (str.from_int (str.len \"ab\")))";
    let (result, _) = shrink(text, &Settings::default(), |it| {
        it.contains("(simplify") && it.contains("str.len")
    });
    assert!(result.starts_with("(simplify (str.len"), "{result}");
}
