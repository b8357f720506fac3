//! Printing scripts and models so that they read back.

use smtquake_lang::eval::{Truth, satisfies};
use smtquake_lang::print::{print_model, print_script, print_term};
use smtquake_lang::read::{Escapes, read_model};
use smtquake_lang::sample::{self, Dictionary};
use smtquake_lang::{Dialect, Evaluator, Rng};

use crate::same::same_terms;
use crate::text::{judge, read};

pub const SCRIPTS: [&str; 5] = [
    r#"(set-logic ALL)(declare-const |a b| Int)(declare-const ?t1 Real)(declare-const |let| String)
       (assert (let ((s (+ |a b| |a b| 1 2 3 4))) (< s ?t1 (* s s) (- 0.125))))
       (push 1)(assert (! (= |let| "q""\u{5c}u{41}\u{a}") :named n))(check-sat-assuming (n))(pop 1)"#,
    "(declare-datatypes ((L 1) (T 0)) ((par (E) ((nil) (cons (hd E) (tl (L E))))) ((node (kids (L T))))))
     (define-fun-rec len ((l (L T))) Int (match l ((nil 0) ((cons h t) (+ 1 (len t))))))
     (declare-const t T)(assert ((_ is cons) ((_ update tl) (kids t) (as nil (L T)))))(assert (> (len (kids t)) 1))",
    "(declare-sort U 0)(declare-fun f (U U) U)(declare-const x U)
     (assert (let ((outer (f x x))) (forall ((x U)) (! (let ((big (f (f x outer) (f outer x))))
       (exists ((x U)) (distinct big (f big x) outer))) :pattern ((f x x)) :qid q))))",
    "(declare-fun g (Int) Bool)(declare-const a (Array Int Bool))(declare-const v (_ BitVec 5))
     (assert (= ((_ map not) a) (_ as-array g) (lambda ((i Int)) (g (choice ((j Int)) (> j i))))))
     (assert (fp.lt ((_ to_fp 2 3) v) (fp #b1 #b01 #b10) ((_ to_fp 2 3) RTZ ((_ extract 3 1) v))))",
    "(set-logic HO_ALL)(declare-fun h (Int Int) Int)(declare-const s (Set (Tuple Int Int)))
     (assert (= (h 1) (lambda ((y Int)) (@ (ite (> y 0) (h y) (h 0)) y))))
     (assert (set.member (tuple 1 2) (rel.join s (set.filter (lambda ((p (Tuple Int Int))) (> ((_ tuple.select 1) p) 0)) s))))
     (assert (= (ff.add (as ff3 (_ FiniteField 5)) #f4m5) (as ff2 (_ FiniteField 5))))",
];

#[test]
fn a_printed_script_reads_back_as_the_same_terms() {
    for text in SCRIPTS {
        let script = read(text);
        let printed = print_script(&script, Dialect::standard());
        assert_eq!(same_terms(&script, &read(&printed)), Ok(()), "{printed}");
    }
}

#[test]
fn shared_terms_are_printed_once() {
    let lets = "(let ((x (+ x x)))".repeat(200);
    let text = format!(
        "(assert (forall ((x Int)) {lets} (> x 0) {}))",
        ")".repeat(200)
    );
    let script = read(&text);
    let printed = print_script(&script, Dialect::standard());
    assert!(printed.len() < 4 * text.len());
    assert_eq!(same_terms(&script, &read(&printed)), Ok(()));
}

#[test]
fn a_map_of_a_compound_function_is_not_printed_as_a_map_of_its_head() {
    let script = read(
        "(declare-const a (Array Int Int))(assert (= a (map (lambda ((x Int)) (- (* 2 x))) a)))",
    );
    assert!(print_script(&script, Dialect::standard()).contains("(* 2 x)"));
}

#[test]
fn sampled_values_of_every_sort_survive_printing_as_a_model_and_as_a_literal() {
    let sorts = "Bool,Int,Real,String,RoundingMode,(_ BitVec 1),(_ BitVec 300),Float16,(_ FloatingPoint 2 2),\
        (_ FiniteField 7),(Array Bool Real),(Array Int (Array (_ BitVec 2) String)),(Seq Real),(Set (Tuple Int Bool)),\
        (Bag String),(Nullable Int),(-> Int Bool Int),Tree,U,(Array Int U)";
    let mut dictionary = Dictionary::default();
    dictionary.any_character = true;
    let mut rng = Rng::new(3);
    for sort in sorts.split(',') {
        let declarations = format!(
            "(declare-sort U 0)(declare-datatype Tree ((leaf) (fork (l Tree) (r Tree))))(declare-const v {sort})"
        );
        let script = read(&declarations);
        let query = script.query(0);
        let symbols: Vec<_> = script.declared(&query).collect();
        let mut distinct = std::collections::BTreeSet::new();
        for _ in 0..60 {
            let model = sample::assignment(&script.terms, &symbols, &[], &dictionary, &mut rng);
            let printed = print_model(&script.terms, &model, |_| true);
            let mut again = read_model(&printed, &script, &query, Escapes::Standard).unwrap();
            assert_eq!(
                satisfies(&script, &query, &again.terms, &again.model),
                Truth::True
            );
            let term = again.terms.call(symbols[0], &[]);
            let value = Evaluator::new(&again.terms, &model).value(term).unwrap();
            let mut evaluator = Evaluator::new(&again.terms, &again.model);
            let read_back = evaluator.value(term).unwrap();
            assert_eq!(evaluator.equal(&value, &read_back), Ok(true), "{printed}");
            if let Some(literal) = again
                .terms
                .literal(&value, &script.terms.symbol(symbols[0]).sort())
            {
                let pin = format!(
                    "{declarations}(assert (= v {}))",
                    print_term(&again.terms, literal)
                );
                assert_eq!(judge(&pin, &printed), Truth::True, "{pin}");
            }
            distinct.insert(value);
        }
        assert!(distinct.len() > 1, "{sort}");
    }
}
