; invalid-model in yices-smt2
(set-logic ALL)
(declare-const p Bool)
(declare-const x (_ BitVec 1))
(declare-const y (_ BitVec 1))
(assert (= (ite p #b0 x) y))
(assert (= (bvule (ite p #b0 x) y) (bvsgt #b0 x)))
(check-sat)
(get-model)
