; wrong-sat in yices-smt2
; COMMAND-LINE: --mcsat
(set-logic ALL)
(declare-sort T 0)
(declare-fun f (T) Bool)
(declare-const x T)
(declare-const y T)
(push 1)
(assert (f (ite (f x) x y)))
(pop 1)
(assert (distinct (= (ite (f x) x y) y) (= (ite (f x) y x) x)))
(check-sat)
