//! Values that are decided.

use smtquake_lang::Unknown;
use smtquake_lang::eval::Truth;

use crate::text::{assert_true, assert_unknown, judge};

const LIST: &str = "(declare-datatypes ((List 1)) ((par (T) ((nil) (cons (hd T) (tl (List T)))))))
    (define-fun none () (List Int) (as nil (List Int)))";

#[test]
fn arithmetic_is_euclidean_and_exact() {
    assert_true(
        "",
        "",
        "(= (div (- 9) 4) (- 3))
         (= (mod (- 9) 4) 3)
         (= (div 9 (- 4)) (- 2))
         (= (mod (- 9) (- 4)) 3)
         (= (to_int (- 0.5)) (- 1))
         (= (+ 0.1 0.2) 0.3)
         (= (* 4294967296 4294967296) 18446744073709551616)
         (< 0.5235 (arcsin 0.5) 0.5236)
         (< 2.718 (exp 1.0) 2.719)",
    );
}

#[test]
fn bit_vector_division_by_zero_is_specified() {
    assert_true(
        "",
        "",
        "(= (bvudiv #b010 #b000) #b111)
         (= (bvurem #b010 #b000) (bvsmod #b010 #b000) #b010)
         (= (bvsdiv #b110 #b000) #b001)",
    );
}

#[test]
fn float_identity_is_not_float_equality() {
    assert_true(
        "(define-const nan Float16 (fp #b1 #b11111 #b0000000101))",
        "",
        "(= nan (_ NaN 5 11))
         (not (fp.eq nan nan))
         (distinct (_ +zero 5 11) (_ -zero 5 11))
         (fp.eq (_ +zero 5 11) (_ -zero 5 11))",
    );
}

#[test]
fn a_count_of_zero_is_no_member() {
    assert_true(
        "",
        "",
        "(= (set.inter (set.singleton 1) (set.singleton 2)) (as set.empty (Set Int)))
         (set.is_empty (set.minus (set.singleton 1) (set.singleton 1)))
         (= (bag 1 0) (bag.difference_subtract (bag 2 3) (bag 2 3)))",
    );
}

#[test]
fn arrays_are_equal_by_what_they_hold() {
    assert_true(
        "(define-fun all ((n Int)) (Array Int Int) ((as const (Array Int Int)) n))",
        "",
        "(= (store (store ((as const (Array Bool Int)) 5) true 6) false 6) ((as const (Array Bool Int)) 6))
         (distinct (store (store (all 5) 0 6) 1 6) (all 6))
         (= (store (store (all 0) 1 2) 1 0) (all 0))
         (= (lambda ((i Int)) (ite (= i 3) 4 0)) (store (all 0) 3 4))
         (eqrange (store (store (all 5) 0 6) 1 6) (all 6) 0 1)
         (not (eqrange (store (all 5) 0 6) (all 6) 0 1))",
    );
}

#[test]
fn datatypes_match_test_and_update() {
    assert_true(
        LIST,
        "",
        "(= (match (cons 1 (cons 2 none)) ((nil 0) ((cons h t) (+ h (hd t))))) 3)
         (match none (((cons h t) false) (other (= other none))))
         (match (cons 1 none) ((_ true) ((cons h t) false)))
         ((_ is nil) (tl (cons 1 none)))
         (= ((_ update hd) (cons 1 none) 2) (cons 2 none))
         (= ((_ update hd) none 2) none)",
    );
}

#[test]
fn lambdas_capture_and_apply_in_part() {
    assert_true(
        "(define-fun adder ((n Int)) (-> Int Int) (lambda ((m Int)) (+ n m)))
         (define-fun twice ((f (-> Int Int)) (n Int)) Int (f (f n)))(define-fun less ((a Int) (b Int)) Int (- a b))",
        "",
        "(= (twice (adder 3) 1) 7)
         (= (twice (less 10) 1) 1)
         (= (@ (lambda ((a Int) (b Int)) (- a b)) 5 2) 3)
         (= (lambda ((p Bool)) (not (not p))) (lambda ((q Bool)) q))
         (distinct (adder 1) (adder 2))
         (= (set.map (adder 1) (set.singleton 1)) (set.singleton 2))",
    );
}

#[test]
fn recursion_that_terminates_is_evaluated() {
    let definitions =
        "(define-fun-rec sum ((l (List Int))) Int (ite ((_ is nil) l) 0 (+ (hd l) (sum (tl l)))))
        (define-funs-rec ((even ((n Int)) Bool) (odd ((n Int)) Bool))
          ((ite (<= n 0) true (odd (- n 1))) (ite (<= n 0) false (even (- n 1)))))";
    assert_true(
        &format!("{LIST}{definitions}"),
        "",
        "(= (sum (cons 4 (cons 5 none))) 9)\n(odd 5001)",
    );
}

#[test]
fn a_recursive_definition_that_may_not_terminate_spoils_a_witness() {
    for body in [
        "(+ 1 (f n))",
        "(ite (> n 0) (+ 1 (f (- n 0))) 0)",
        "(+ 1 (f (- n 1)))",
    ] {
        let verdict = judge(
            &format!("(define-fun-rec f ((n Int)) Int {body})(assert true)"),
            "",
        );
        assert!(
            matches!(verdict, Truth::Unknown(Unknown::Recursion(_))),
            "{body}"
        );
    }
}

#[test]
fn quantifiers_are_exact_over_small_domains() {
    assert_true(
        "(declare-datatype Light ((off) (on (bright Bool))))",
        "",
        "(forall ((a (_ BitVec 4))) (exists ((b (_ BitVec 4))) (= (bvadd a b) #x0)))
         (not (exists ((a Light) (b Light) (c Light) (d Light)) (distinct a b c d)))
         (exists ((f (_ FloatingPoint 2 3))) (not (fp.eq f f)))
         (forall ((a (Array Bool Bool))) (= a (store a true (select a true))))",
    );
}

#[test]
fn beyond_arithmetic_only_an_instance_decides() {
    assert_true(
        "",
        "",
        "(exists ((n Int)) (= (+ n 1) 12345))\n(not (forall ((r Real)) (< r 1000.0)))",
    );
    assert_unknown(
        "",
        "",
        "(forall ((n Int) (m Int)) (>= (* n n m m) 0))\n(exists ((b (_ BitVec 32))) (= (bvmul b b) #x09156cb1))",
        |reason| reason == Unknown::Quantifier,
    );
}

#[test]
fn functions_are_equal_only_where_every_point_is_accounted_for() {
    let pick = "(define-fun pick ((a Int) (b Int) (c Int)) Int (ite (= a 1) (ite (= b 7777) 1 0) (ite (= c 2) 3 0)))";
    assert_true(
        pick,
        "",
        "(= (pick 2) (pick 3) (lambda ((b Int) (c Int)) (ite (= 2 c) 3 0)))
         (distinct (pick 1) (lambda ((b Int) (c Int)) 0))",
    );
    assert_unknown(
        "",
        "",
        "(= (lambda ((n Int)) (= (* n n) 152399025)) (lambda ((n Int)) false))",
        |reason| matches!(reason, Unknown::Undecided(_)),
    );
}
