; crash in cvc5@1.4.2
(set-logic HO_ALL)
(declare-datatype T (par (A B) ((C (m A) (n B)))))
(declare-fun f ((T Int Bool)) Int)
(declare-const x (Bag Int))
(assert (= (bag.map (lambda ((y Int)) (f (C 0 true))) x) x))
(check-sat)
